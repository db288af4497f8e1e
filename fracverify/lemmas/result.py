"""What `prove` gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from fracverify.checker.rule import Basis
from fracverify.lemmas.lemma import Lemma
from fracverify.plugins import Displayable


@dataclass(frozen=True)
class Counterexample:
    values: Mapping[str, Fraction]
    """alpha, the reals and the integers."""
    time: Fraction | None
    """When the claim fails. None for a plain inequality or a limit."""
    fails: str
    """The relation that does not hold."""
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]
    """How the functions go on, so that the assumptions hold at all times."""

    def to_json(self) -> dict[str, Any]:
        return {
            "values": {name: str(value) for name, value in self.values.items()},
            "time": None if self.time is None else str(self.time),
            "fails": self.fails,
            "columns": list(self.columns),
            "rows": [list(row) for row in self.rows],
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class LemmaResult(Displayable):
    REPORT = "lemmas"

    lemma: Lemma
    verdict: Literal["proved", "refuted", "unknown"]
    statement: str
    """What was established; for `unknown`, what was tried."""
    steps: tuple[str, ...] = ()
    """For `proved`, each condition that was shown on the way, with its tactic."""
    trusts: tuple[Basis, ...] = ()
    counterexample: Counterexample | None = None
    vacuous: bool = False
    """The assumptions, or the claim's premises, were proved never to hold. The verdict is then `unknown`."""
    horizon: int = 0
    """The last step of the longest sequence that was tried."""
    cases: int = 0
    premises: tuple[str, ...] = ()
    """What a proof, or a finding of vacuity, takes for granted beyond the typed conditions."""

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "vacuous": self.vacuous,
            "statement": self.statement,
            "premises": list(self.premises),
            "lemma": dict(self.lemma.written),
            "steps": list(self.steps),
            "trusts": [{"name": b.name, "version": b.version, "rests_on": b.rests_on} for b in self.trusts],
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "horizon": self.horizon,
            "cases": self.cases,
        }


@dataclass(frozen=True)
class Catalogue(Displayable):
    REPORT = "lemmas"

    results: Mapping[str, LemmaResult]

    def to_json(self) -> dict[str, Any]:
        return {"lemmas": [{"name": name, **result.to_json()} for name, result in self.results.items()]}
