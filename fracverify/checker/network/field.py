"""A network's field, enclosed over all time, all states and all values of its ranges.

Along any solutions, the error e obeys D e = a (J e + sum of U e(t - lag) + offset), where J and
each U are weights times a diagonal matrix of slopes, and a is the amplification.
"""

import dataclasses
import functools
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.timing import Timing, domain, timing_of
from fracverify.checker.entries import enclose_matrix, require_bounded
from fracverify.checker.rule import demand
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, Interval
from fracverify.exact.matrices import Bounds, diagonal, minus_identity
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Expr, Number, number, substitute
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.network import Network, Term


@dataclass(frozen=True)
class Coupling:
    weights: Bounds
    slopes: Bounds


class Field:
    """With `follower`, of the error y - x under the controller; otherwise of the network x alone.

    With `saturated`, each bounded activation counts as an input of unknown value, with slope 0.
    """

    def __init__(self, model: Model[Network], *, follower: bool, saturated: bool) -> None:
        network = _with_constant_amplification_absorbed(model.form if follower else model.form.drive)
        if network.controller is not None:
            demand(
                not network.amplification,
                "no rule covers a controller with an amplification that is not a number",
            )
            network = dataclasses.replace(network, linear=network.linear - network.controller.feedback)
        self.network, self.size, self.saturated = network, network.size, saturated
        self.box, self.whole = domain(model, network)
        self.box["x"] = REAL_LINE
        self.dissipative: dict[str, bool] = {}
        lags = [term.lag for term in network.terms if term.lag is not None]
        self.timing: Timing = timing_of(model, network, lags)
        # An input cancels from a difference, but only if it is real at all times.
        for entry in set(network.input):
            self.values(entry)
        undelayed = [term for term in network.terms if term.lag is None]
        nothing = Term(Matrix.zeros(self.size), (number(0),) * self.size)
        self.main_term, *self._further_terms = undelayed or [nothing]

    def values(self, formula: Expr) -> Interval:
        return value_range(formula, self.box, self.whole)

    def slopes(self, function: Expr) -> Interval:
        return slope_range(function, "x", self.box, self.whole)

    def enclose(self, matrix: Matrix) -> Bounds:
        return enclose_matrix(matrix, self.box, self.whole)

    @functools.cached_property
    def main(self) -> Coupling:
        return self._coupling(self.main_term)

    @functools.cached_property
    def delayed(self) -> list[Coupling]:
        return [self._coupling(term) for term in self.network.terms if term.lag is not None]

    @functools.cached_property
    def is_steep(self) -> bool:
        """Whether a neuron's own decay has no upper bound. Then `base` bounds it from one side only."""
        decays = (
            *map(self.slopes, self.network.behaviour),
            *map(self.values, self.network.linear.diagonal()),
        )
        return not all(span.is_finite for span in decays)

    @functools.cached_property
    def base(self) -> Bounds:
        """J, less its main term."""
        return self.base_with(self.network.linear)

    def base_with(self, linear: Matrix) -> Bounds:
        spans = {(i, j): self.values(entry) for (i, j), entry in linear.formulas.items() if i == j}
        caps = {
            at: number(span.upper) for at, span in spans.items() if span.lo == -INFINITY < span.hi < INFINITY
        }
        base = self.enclose(linear.with_entries(caps) if caps else linear)
        for coupling in map(self._coupling, self._further_terms):
            base += coupling.weights * coupling.slopes
        if self.network.behaviour:
            slopes = [self.slopes(behaviour) for behaviour in self.network.behaviour]
            _require_continuous(self.network.behaviour)
            demand(all(span.lo > -INFINITY for span in slopes), "a behaviour has no least slope")
            own = Bounds.of(-span if span.is_finite else Interval.point(-span.lower) for span in slopes)
            base += Bounds(diagonal(own.lo), diagonal(own.hi))
        return base

    @functools.cached_property
    def offset(self) -> Bounds:
        """The bracket at the state 0, which drives the state itself."""
        if not self.saturated:
            at_zero = self.network.bracket_at_zero
            return Bounds.of(require_bounded(self.values(entry), entry, "value") for entry in at_zero)
        alone = dataclasses.replace(self.network, terms=()).bracket_at_zero
        offset = Bounds.of(require_bounded(self.values(entry), entry, "value") for entry in alone)
        for term in self.network.terms:
            outputs = Bounds.of(
                self.values(function if self._saturates(function) else substitute(function, {"x": number(0)}))
                for function in term.activation
            )
            parts = self.enclose(term.weights) * outputs
            offset += Bounds(parts.lo.sum(axis=1), parts.hi.sum(axis=1))
        return offset

    @functools.cached_property
    def amplification(self) -> Bounds:
        spans = [require_bounded(self.values(entry), entry, "value") for entry in self.network.amplification]
        for index, span in enumerate(spans, start=1):
            demand(span.lo > 0, f"amplification {index} must stay above 0, but its proved range is {span}")
        _require_continuous(self.network.amplification)
        return Bounds.of(spans or [Interval.point(1)] * self.size)

    @functools.cached_property
    def gain(self) -> Bounds:
        impulses = self.network.impulses
        return self.enclose(impulses.gain if impulses else Matrix.zeros(self.size))

    @functools.cached_property
    def jump(self) -> Bounds:
        """The matrix whose induced norm is mu."""
        return minus_identity(self.gain) if self.timing.keeps else self.gain

    def _saturates(self, function: Expr) -> bool:
        return self.saturated and self.values(function).is_finite and is_continuous(function, "x")

    def _coupling(self, term: Term) -> Coupling:
        slopes = {
            function: ZERO
            if self._saturates(function)
            else require_bounded(self.slopes(function), function, "slope")
            for function in term.activation
        }
        return Coupling(
            self.enclose(term.weights), Bounds.of(slopes[function] for function in term.activation)
        )


def field_of(model: Model[Network], *, follower: bool = False, saturated: bool = False) -> Field:
    return model.derived(
        (Field, follower, saturated), lambda: Field(model, follower=follower, saturated=saturated)
    )


def _require_continuous(functions: tuple[Expr, ...]) -> None:
    for function in functions:
        demand(is_continuous(function, "x"), f"{to_text(function)} could not be proved continuous")


def _with_constant_amplification_absorbed(network: Network) -> Network:
    factors: list[Fraction] = [entry.value for entry in network.amplification if isinstance(entry, Number)]
    if len(factors) < network.size:
        return network
    return dataclasses.replace(
        network,
        amplification=(),
        linear=network.linear.scaled(factors),
        terms=tuple(
            dataclasses.replace(term, weights=term.weights.scaled(factors)) for term in network.terms
        ),
        input=tuple(entry * factor for entry, factor in zip(network.input, factors, strict=True)),
        behaviour=tuple(entry * factor for entry, factor in zip(network.behaviour, factors, strict=False)),
    )
