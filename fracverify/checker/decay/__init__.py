"""Envelope rules: from a scalar inequality for V to a bound on V. Proofs: docs/rules/envelopes.md."""
