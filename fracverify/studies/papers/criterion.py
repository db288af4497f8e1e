"""A paper's criterion, and each of its hypotheses, on one model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fracverify.checker.evidence import to_json
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.conditions import Truth, conjunction
from fracverify.expressions.parser import parse_condition
from fracverify.expressions.tree import Expr, Name
from fracverify.search.declines import DECLINED, why_declined

Status = Literal["met", "not met", "undecided"]
Check = tuple[Truth, str]
"""Whether one part of a hypothesis holds, and what is wrong if it may not."""

STATUS: dict[Truth, Status] = {True: "met", False: "not met", None: "undecided"}
_MOST_REASONS = 6


@dataclass(frozen=True)
class Hypothesis:
    label: str
    holds: Truth
    """For every value of the model's ranges. None if that is undecided."""
    reason: str
    formula: str = ""
    """In the syntax of a model file, for a condition on the criterion's figures."""

    @property
    def status(self) -> Status:
        return STATUS[self.holds]


@dataclass(frozen=True)
class Criterion:
    paper: str
    name: str
    hypotheses: tuple[Hypothesis, ...]
    figures: Mapping[str, Interval] = field(default_factory=dict)
    uncounted: frozenset[str] = frozenset()
    """The hypotheses that speak of the unknown solution, and so do not count towards the status."""

    @property
    def holds(self) -> Truth:
        return conjunction(*(one.holds for one in self.hypotheses if one.label not in self.uncounted))

    @property
    def status(self) -> Status:
        return STATUS[self.holds]

    def to_sympy(self) -> dict[str, Any]:
        """Each condition on the figures as a sympy relation, by its label."""
        from fracverify.expressions.symbolic import to_sympy

        names = {name: Name(name) for name in self.figures}
        return {
            one.label: to_sympy(parse_condition(one.formula, names)) for one in self.hypotheses if one.formula
        }

    def to_json(self) -> dict[str, Any]:
        figures = {
            name: span.lower if span.is_point else [span.lower, span.upper]
            for name, span in self.figures.items()
        }
        return {
            "paper": self.paper,
            "name": self.name,
            "status": self.status,
            "figures": to_json(figures),
            "hypotheses": [
                {"label": one.label, "status": one.status, "reason": one.reason} for one in self.hypotheses
            ],
        }


def hypothesis(label: str, if_met: str, checks: Callable[[], Iterable[Check]]) -> Hypothesis:
    """Met if every check holds. A check that cannot be carried out is undecided."""
    doubts: list[Check] = []
    try:
        for holds, problem in checks():
            if not holds:
                doubts.append((holds, problem))
            if sum(holds is False for holds, _ in doubts) >= _MOST_REASONS:
                break
    except DECLINED as problem:
        doubts.append((None, why_declined(problem)))
    overall = conjunction(*(holds for holds, _ in doubts))
    reasons = list(dict.fromkeys(problem for holds, problem in doubts if holds is overall))
    return Hypothesis(label, overall, "; ".join(reasons[:_MOST_REASONS]) or if_met)


def stated_in(condition: Expr, figures: Mapping[str, Interval]) -> str:
    """The figures that the condition names, each with its value."""
    return ", ".join(stated(name, figures[name]) for name in sorted(condition.names))


def stated(name: str, span: Interval) -> str:
    """A value, with its enclosure where the ends differ in the digits shown."""
    if not span.is_finite:
        return f"{name} has no finite bound"
    low, high = decimal_text(span.lower), decimal_text(span.upper)
    return f"{name} = {low}" if low == high else f"{name} is in [{low}, {high}]"
