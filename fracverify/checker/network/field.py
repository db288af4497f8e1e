"""The equation of a claim's error, enclosed over all time, all states and all values of the ranges.

Along any solutions, the error e obeys D e = a (J e + sum of U e(t - lag) + offset), where J and
each U are weights times a diagonal matrix of slopes, and a is the amplification.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence

from fracverify import limits
from fracverify.checker.decay.timing import Timing, timing_of
from fracverify.checker.enclosures import Coupling, Enclosures
from fracverify.checker.entries import require_bounded
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.deferred import rounded_product
from fracverify.exact.intervals import INFINITY, Interval
from fracverify.exact.matrices import Bounds, minus_identity
from fracverify.exact.shared import distinct, map_shared
from fracverify.expressions.printing import to_text
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, number
from fracverify.models.controller import with_constant_amplification_absorbed
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Term


class Field(Enclosures):
    """The slopes of `form`, which are those of the error, over the model's ranges."""

    needs_diagonal = False
    """Whether only norms that weigh each entry by itself may be used."""

    def __init__(self, model: Model[Dynamics], form: Dynamics, *, saturated: bool = False) -> None:
        super().__init__(model, form, saturated=saturated)
        self.dissipative: dict[str, bool] = {}
        self.timing: Timing = timing_of(model, form, form.lags, slow=True)
        # An input cancels from a difference, but only if it is real at all times.
        map_shared(self.values, (*form.input, *(form.impulses.add if form.impulses else ())))
        undelayed = [term for term in form.terms if term.lag is None]
        nothing = Term(Matrix.zeros(self.size), (number(0),) * self.size)
        self.main_term = next((term for term in undelayed if term.argument is None), nothing)
        self._further_terms = [term for term in undelayed if term is not self.main_term]

    @functools.cached_property
    def main(self) -> Coupling:
        return self.coupling(self.main_term)

    @functools.cached_property
    def delayed(self) -> list[Coupling]:
        terms = [self.coupling(term) for term in self.form.terms if term.lag is not None]
        return terms + [self.remainder_coupling(lag) for lag in self.remainder_slopes if lag is not None]

    @functools.cached_property
    def is_steep(self) -> bool:
        """Whether a neuron's own decay has no upper bound. Then `base` bounds it from one side only."""
        decays = (
            *map(self.slopes, distinct(self.form.behaviour)),
            *(self.values(entry) for (i, j), entry in self.form.linear.formulas.items() if i == j),
            *self.remainder_slopes[None].values(),
        )
        return not all(span.is_finite for span in decays)

    @functools.cached_property
    def base(self) -> Bounds:
        """J, less its main term."""
        return self.base_with(self.form.linear)

    @functools.cached_property
    def jacobians(self) -> tuple[Bounds, ...]:
        """J with all slopes at their lowest, and at their highest. Each column is convex in its own slope."""
        weights, slopes = self.main.weights, self.main.slopes
        return tuple(
            self.base + weights * Bounds(end, end) if end.any() else self.base
            for end in (slopes.lo, slopes.hi)
        )

    def base_with(self, linear: Matrix) -> Bounds:
        spans = {(i, j): self.values(entry) for (i, j), entry in linear.formulas.items() if i == j}
        caps = {
            at: number(span.upper) for at, span in spans.items() if span.lo == -INFINITY < span.hi < INFINITY
        }
        base = self.enclose(linear.with_entries(caps) if caps else linear)
        for coupling in map(self.coupling, self._further_terms):
            base += coupling.product
        if self.form.remainder:
            base += self.remainder_coupling(None).weights
        if self.form.behaviour:
            slopes = map_shared(self.slopes, self.form.behaviour)
            _require_continuous(self.form.behaviour)
            demand(all(span.lo > -INFINITY for span in distinct(slopes)), "a behaviour has no least slope")
            own = map_shared(lambda span: span if span.is_finite else Interval.point(span.lower), slopes)
            base = base.plus_diagonal(-Bounds.of(own))
        return base

    @functools.cached_property
    def offset(self) -> Bounds:
        """The bracket at the state 0, which drives the state itself."""
        if self.size > limits.NEURONS:
            return self.rounded_offset
        return self._by_terms(operator.matmul) if self.saturated else self._finite(self.form.bracket_at_zero)

    @functools.cached_property
    def rounded_offset(self) -> Bounds:
        return self._by_terms(rounded_product)

    @functools.cached_property
    def amplification(self) -> Bounds:
        spans = map_shared(self._finite_value, self.form.amplification)
        for index, span in enumerate(spans, start=1):
            if span.lo <= 0:
                raise Rejected(f"amplification {index} must stay above 0, but its proved range is {span}")
        _require_continuous(self.form.amplification)
        return Bounds.of(spans or [Interval.point(1)] * self.size)

    @functools.cached_property
    def gain(self) -> Bounds:
        impulses = self.form.impulses
        return self.enclose(impulses.gain if impulses else Matrix.zeros(self.size))

    @functools.cached_property
    def jump(self) -> Bounds:
        """The matrix whose induced norm is mu."""
        return minus_identity(self.gain) if self.timing.keeps else self.gain

    def _by_terms(self, times: Callable[[Bounds, Bounds], Bounds]) -> Bounds:
        def output(function: Expr) -> Interval:
            return self.values(function if self.saturates(function) else self.form.at_zero(function))

        offset = self._finite(dataclasses.replace(self.form, terms=()).bracket_at_zero)
        for term in self.form.terms:
            outputs = Bounds.of(map_shared(output, term.activation))
            if outputs.magnitude.any():
                demand(not isinstance(term.read, Kernel), "a kernel's mass is not enclosed")
                offset += times(self.enclose(term.weights), outputs)
        return offset

    def _finite(self, formulas: Sequence[Expr]) -> Bounds:
        return Bounds.of(map_shared(self._finite_value, formulas))

    def _finite_value(self, formula: Expr) -> Interval:
        return require_bounded(self.values(formula), formula, "value")


def field_of(model: Model[Dynamics], *, stated: bool = False, saturated: bool = False) -> Field:
    """With `stated`, of the model's own `error`. Otherwise of the state, or of a difference of two."""

    def built() -> Field:
        if not stated:
            return Field(model, with_constant_amplification_absorbed(model.form), saturated=saturated)
        from fracverify.checker.error_system import error_system

        return Field(model, error_system(model).increments, saturated=saturated)

    return model.derived((Field, stated, saturated), built)


def _require_continuous(functions: tuple[Expr, ...]) -> None:
    for function in distinct(functions):
        demand(is_continuous(function, "x"), f"{to_text(function)} could not be proved continuous")
