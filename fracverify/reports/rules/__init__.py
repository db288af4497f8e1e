"""One module for each rule with a text of its own: `prove(proof, model, outcome)` writes it down."""
