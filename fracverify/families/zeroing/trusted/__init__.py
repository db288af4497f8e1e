"""What the rules for zeroing networks compute. The proofs are in docs/rules/zeroing.md. Trusted."""
