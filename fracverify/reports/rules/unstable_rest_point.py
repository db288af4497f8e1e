"""A refutation by an unstable equilibrium, whose proof is that of its linearisation."""

from fracverify.reports.rules.linearisation import prove

__all__ = ["prove"]
