"""What the rule for fuzzy networks computes. The proofs are in docs/rules/fuzzy.md. Trusted."""
