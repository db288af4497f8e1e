"""The parts of a right side, enclosed over all time, all states and all values of the ranges."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fracverify.checker.decay.timing import domain
from fracverify.checker.entries import enclose_matrix, require_bounded, spread
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, Interval
from fracverify.exact.matrices import Bounds
from fracverify.exact.shared import distinct, map_shared
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, Number
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.terms import Term


@dataclass(frozen=True)
class Coupling:
    """It adds weights diag(slopes) times the error."""

    weights: Bounds
    slopes: Bounds

    @functools.cached_property
    def product(self) -> Bounds:
        return self.weights * self.slopes


class Enclosures:
    """With `saturated`, each bounded activation counts as an input of unknown value, with slope 0."""

    def __init__(self, model: Model[Any], form: Dynamics, *, saturated: bool = False) -> None:
        self.form, self.size, self.saturated = form, form.size, saturated
        self.box, self.whole = domain(model, form)
        self.box["x"] = REAL_LINE
        free = {name for entry in form.remainder for name in entry.names} - {"t", *model.ranges}
        self.everywhere = self.box | dict.fromkeys(free, REAL_LINE)
        """The box for the remainder, whose states may bear any name."""
        self.counts = self.whole - free

    def values(self, formula: Expr) -> Interval:
        if isinstance(formula, Number):
            return Interval.point(formula.value)
        if (members := self.form.class_of(formula)) and members.bound is not None:
            bound = self.values(members.bound).hi
            return Interval(-bound, bound)
        return (
            REAL_LINE if members else value_range(self.form.require_no_class(formula), self.box, self.whole)
        )

    def slopes(self, function: Expr) -> Interval:
        if members := self.form.class_of(function):
            return Interval(self.values(members.low).lo, self.values(members.high).hi)
        return slope_range(self.form.require_no_class(function), "x", self.box, self.whole)

    def enclose(self, matrix: Matrix) -> Bounds:
        return enclose_matrix(matrix, self.box, self.whole)

    def saturates(self, function: Expr) -> bool:
        return self.saturated and self.values(function).is_finite and is_continuous(function, "x")

    def coupling(self, term: Term) -> Coupling:
        slopes = {
            function: ZERO
            if self.saturates(function)
            else require_bounded(self.slopes(function), function, "slope")
            for function in dict.fromkeys(distinct(term.activation))
        }
        spans = Bounds.of(map_shared(slopes.__getitem__, term.activation))
        if term.argument is None:
            return Coupling(self.enclose(term.weights), spans)
        return self._as_coupling((self.enclose(term.weights) * spans) @ self.enclose(term.argument))

    @functools.cached_property
    def remainder_slopes(self) -> dict[Expr | None, dict[Position, Interval]]:
        """For the present (None) and each lag: the remainder's slopes, as one state after another moves."""
        sources: dict[str, tuple[Expr | None, int]] = {
            name: (None, j) for j, name in enumerate(self.form.states)
        }
        sources |= {past.name: (past.lag, past.state) for past in self.form.delayed}
        found: dict[Expr | None, dict[Position, Interval]] = {None: {}}
        for i, entry in enumerate(map(self.form.require_no_class, self.form.remainder)):
            value_range(entry, self.everywhere, self.counts)
            for name in sorted(entry.names & sources.keys()):
                (lag, j), span = sources[name], slope_range(entry, name, self.everywhere, self.counts)
                is_own_decay = lag is None and i == j and span.hi < INFINITY and is_continuous(entry, name)
                spans = found.setdefault(lag, {})
                spans[i, j] = spans.get((i, j), ZERO) + (
                    span if is_own_decay else require_bounded(span, entry, "slope")
                )
        return found

    def remainder_coupling(self, lag: Expr | None) -> Coupling:
        """A decay with no upper bound counts as its least."""
        spans = self.remainder_slopes[lag].items()
        finite = {at: span if span.is_finite else Interval.point(span.upper) for at, span in spans}
        return self._as_coupling(spread(self.size, finite))

    def _as_coupling(self, matrix: Bounds) -> Coupling:
        return Coupling(matrix, Bounds.of([Interval.point(1)] * self.size))


def may_jump(form: Dynamics, reads: Sequence[Expr | None] | None = None) -> bool:
    """Whether the right side is not proved continuous in the state: at these lags, or at every read."""
    terms = (term for term in form.terms if reads is None or term.lag in reads)
    functions = {*form.amplification, *form.behaviour, *(each for term in terms for each in term.activation)}
    names = {*form.states, *(past.name for past in form.delayed if reads is None or past.lag in reads)}
    return not all(is_continuous(function, "x") for function in functions) or not all(
        is_continuous(entry, name) for entry in form.remainder for name in entry.names & names
    )
