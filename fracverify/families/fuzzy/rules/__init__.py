"""The proof that a report prints for each rule in `trusted.rules`."""
