"""One initial value problem, written as a formula for each state."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.checker import features
from fracverify.checker.features import require_features
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.intervals import ZERO, Interval
from fracverify.expressions.enclosure import apply
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr
from fracverify.models.dynamics import Dynamics
from fracverify.models.impulses import Impulses
from fracverify.models.model import Model
from fracverify.models.terms import DelayedState

LARGEST_PROBLEM = 20
_COVERS = (
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | {"lyapunov", "region", "error"}
)
State = list[Interval]


@dataclass(frozen=True)
class EnclosedProblem:
    form: Dynamics
    states: Sequence[str]
    field: Sequence[Expr]
    delayed: Sequence[DelayedState]

    @property
    def orders(self) -> State:
        return [value_range(order, {}) for order in self.form.orders]

    def history(self, time: Fraction) -> State:
        return [value_range(entry, {"t": Interval.point(time)}) for entry in self.form.initial]


def problem_of(model: Model[Any]) -> EnclosedProblem:
    form = model.form
    demand(not model.ranges, "a model with ranges has no single trajectory; give each a value with `set`")
    demand(isinstance(form, Dynamics), f"no rule encloses a trajectory of a {model.kind} model")
    demand(form.size <= LARGEST_PROBLEM, f"a trajectory is enclosed for at most {LARGEST_PROBLEM} states")
    require_features(form.features(), _COVERS, "enclosure of a trajectory")
    return EnclosedProblem(form, form.states, form.field, form.reads)


def fixed_times(impulses: Impulses) -> Iterator[Interval]:
    if impulses.every is not None and impulses.first is not None:
        return (value_range(impulses.first + impulses.every * count, {}) for count in itertools.count())
    if not impulses.times:
        raise Rejected("a family of schedules has no single trajectory; give `every` or `times`")
    return (value_range(time, {}) for time in impulses.times)


def jumped(impulses: Impulses, number: int, state: State) -> State:
    box = {"k": Interval.point(number)}
    return [
        sum((value_range(gain, box) * entry for gain, entry in zip(row, state, strict=True)), ZERO)
        for row in impulses.gain.rows()
    ]


def named(state: State) -> dict[str, Interval]:
    """x1, x2, ..., and the Euclidean `norm`."""
    squares = sum((apply("^", entry, Interval.point(2)) for entry in state), ZERO)
    return {f"x{row + 1}": entry for row, entry in enumerate(state)} | {"norm": apply("sqrt", squares)}


def as_written(form: Dynamics, state: State) -> dict[str, Interval]:
    """The names in a user's condition. A system's own names win: its x1 need not be its first state."""
    own = zip(form.states, state, strict=True)
    return named(state) | dict(own)
