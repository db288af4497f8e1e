"""The right side of a model on constant states, enclosed over a box of states and over all time."""

import functools
import operator
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from fracverify.checker.decay.timing import domain
from fracverify.checker.entries import enclose_matrix, spread
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.deferred import rounded_product
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Bounds
from fracverify.expressions.functions import expand
from fracverify.expressions.phases import frequency
from fracverify.expressions.ranges import Box, require_real, slope_range, value_range
from fracverify.expressions.tree import Call, Expr, Number, calls
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Term

State = Sequence[Interval]


@dataclass(frozen=True)
class Formulas:
    """One formula in the states for each state. `box` holds the other names."""

    states: Sequence[str]
    rows: Sequence[Expr]
    box: Box
    whole: Collection[str] = ()

    def values(self, state: State) -> Bounds:
        box = {**self.box, **dict(zip(self.states, state, strict=True))}
        return Bounds.of(value_range(entry, box, self.whole) for entry in self.rows)

    def slopes(self, state: State) -> Bounds:
        box = {**self.box, **dict(zip(self.states, state, strict=True))}
        columns = {name: j for j, name in enumerate(self.states)}
        used = (
            (i, entry, name) for i, entry in enumerate(self.rows) for name in entry.names & columns.keys()
        )
        return spread(
            len(columns),
            {(i, columns[name]): slope_range(entry, name, box, self.whole) for i, entry, name in used},
        )


class SteadyField:
    """The square bracket of the form, whose zeros are equilibria, where the past equals the present."""

    def __init__(self, form: Dynamics, box: Box, whole: Collection[str]) -> None:
        demand(not form.classes, "a class of functions has no single equilibrium")
        demand(
            not any(isinstance(term.read, Kernel) for term in form.terms), "a kernel's mass is not enclosed"
        )
        demand(not any(term.switching for term in form.terms), "the weights switch")
        self.form, self.size, self.box, self.whole = form, form.size, box, set(whole).difference(form.states)
        self._remainder = Formulas(form.states, form.steady_remainder, box, self.whole)

    def values(self, state: State, *, rounded: bool = False) -> Bounds:
        """If `rounded`, large matrices are multiplied quickly, and a value of 0 may not come out as one."""
        form, times = self.form, rounded_product if rounded else operator.matmul
        total = self._each(form.input, state) + times(self._linear, Bounds.of(state))
        if form.behaviour:
            total -= self._each(form.behaviour, state)
        for term in form.terms:
            total += times(
                self.enclose(term.weights), self._each(term.activation, self.arguments(term, state))
            )
        return total + self._remainder.values(state) if form.remainder else total

    def slopes(self, state: State) -> Bounds:
        """The difference quotients of the bracket on the box."""
        form, total = self.form, self._linear
        if form.behaviour:
            own = self._slopes(form.behaviour, state)
            total = total.plus_diagonal(-own)
        for term in form.terms:
            part = self.enclose(term.weights) * self._slopes(term.activation, self.arguments(term, state))
            total += part if term.argument is None else part @ self.enclose(term.argument)
        return total + self._remainder.slopes(state) if form.remainder else total

    def jacobian(self, state: State) -> Bounds:
        """Of the model's right side, at any equilibrium in the box at which it is smooth."""
        if not self.form.amplification:
            return self.slopes(state)
        factors = self._each(self.form.amplification, state)
        return Bounds(factors.lo[:, None], factors.hi[:, None]) * self.slopes(state)

    def arguments(self, term: Term, state: State) -> State:
        if term.argument is None:
            return state
        return intervals(self.enclose(term.argument) @ Bounds.of(state))

    def formulas(self, state: State) -> Iterator[tuple[Expr, Box]]:
        """Each formula of the field, with the values of the state's names in it."""
        form, named = self.form, dict(zip(self.form.states, state, strict=True))
        applied = [(term.activation, self.arguments(term, state)) for term in form.terms]
        for functions, spans in ((form.amplification, state), (form.behaviour, state), *applied):
            yield from ((function, {"x": span}) for function, span in zip(functions, spans, strict=False))
        yield from ((entry, {}) for entry in set(form.input))
        for entry in form.steady_remainder:
            yield entry, {name: named[name] for name in entry.names & named.keys()}

    def require_real(self, state: State) -> None:
        for formula, own in self.formulas(state):
            require_real(formula, {**self.box, **own}, self.whole)

    @property
    def is_affine(self) -> bool:
        """Whether each formula is proved affine in the state, with factors that do not depend on t."""
        for formula, own in self.formulas([ZERO] * self.size):
            factors = (frequency(formula, name) for name in own)
            if not all(factor is not None and factor.names.isdisjoint((*own, "t")) for factor in factors):
                return False
        return True

    def is_smooth(self, state: State) -> bool:
        """Whether the right side is proved continuously differentiable near the whole box."""
        return all(
            self._is_smooth_at(node, {**self.box, **own})
            for formula, own in self.formulas(state)
            for node in calls(expand(formula))
            if not node.names.isdisjoint(own)
        )

    def enclose(self, matrix: Matrix) -> Bounds:
        return enclose_matrix(matrix, self.box, self.whole)

    def _is_smooth_at(self, node: Call, box: Box) -> bool:
        def span(formula: Expr) -> Interval:
            return value_range(formula, box, self.whole)

        first, last = node.args[0], node.args[-1]
        match node.function:
            case "abs" | "sign" | "sqrt":
                return 0 not in span(first)
            case "min" | "max":
                return 0 not in span(first - last)
            case "floor":
                return span(first).upper // 1 < span(first).lower
            case "asin" | "acos":
                return span(first).magnitude < 1
            case "^":
                return (isinstance(last, Number) and last.value.denominator == 1) or span(first).lo > 0
        return True

    @functools.cached_property
    def _linear(self) -> Bounds:
        return self.enclose(self.form.linear)

    def _each(self, functions: Sequence[Expr], state: State) -> Bounds:
        pairs = zip(functions, state, strict=True)
        return Bounds.of(
            Interval.point(function.value)
            if isinstance(function, Number)
            else value_range(function, {**self.box, "x": span}, self.whole)
            for function, span in pairs
        )

    def _slopes(self, functions: Sequence[Expr], state: State) -> Bounds:
        pairs = zip(functions, state, strict=True)
        return Bounds.of(
            slope_range(function, "x", {**self.box, "x": span}, self.whole) for function, span in pairs
        )


def steady_field(model: Model[Dynamics]) -> SteadyField:
    """Formulas that were typed one to a state are enclosed whole, since their parts may cancel."""
    form = model.form
    by_rows = form.typed is not None and form.typed.weights == Matrix.identity(form.size)
    return SteadyField(form.written_out if by_rows else form, *domain(model, form))


def intervals(vector: Bounds) -> list[Interval]:
    return [Interval(to_fraction(lo), to_fraction(hi)) for lo, hi in zip(vector.lo, vector.hi, strict=True)]


def vanishes(bounds: Bounds) -> bool:
    return not (bounds.lo.any() or bounds.hi.any())
