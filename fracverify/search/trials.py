"""Trying evidence out cheaply."""

from collections.abc import Callable

from fracverify.checker.rule import Ledger


class TrialLedger(Ledger):
    """Skips the matrix tests. It cannot reach a verdict: `judge` uses a ledger of its own."""

    def require_matrix(self, meaning: str, formula: str, holds: Callable[[], bool]) -> None:
        pass
