"""The numbers that the memristive rules read, and the passage between them and the one form."""

import functools
from dataclasses import dataclass

from fracverify import limits
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.switches import has_signs, switches_of
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, Interval
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.summands import ONE, scaled, summands
from fracverify.expressions.tree import Call, Expr, Name, Number, call, is_zero, number
from fracverify.models.dynamics import Dynamics
from fracverify.models.form import Form
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.terms import Held, Switching, Term

_X = Name("x")


@dataclass(frozen=True)
class SwitchedWeights(Form):
    """A weight is `inner` below the threshold, `outer` above it, and anything between the two on it."""

    inner: Matrix
    outer: Matrix

    @property
    def switches(self) -> bool:
        return self.inner != self.outer


@dataclass(frozen=True)
class StoredPatterns(Form):
    """With row k of `probes` as the input, give or take `noise`, the output is to be row k of `patterns`."""

    patterns: Matrix
    probes: Matrix
    noise: Expr


@dataclass(frozen=True)
class MemristiveNetwork(Form):
    """x' = -decay x + present f(x(t)) + deviating f(x(gamma(t))) + gain transform input.

    f_j(x) is slope_j clip(x, -corner_j, corner_j). Time is cut into intervals whose lengths repeat
    `intervals`, and on each of them gamma(t) is the point at the share `advances` of its length.
    """

    decay: tuple[Expr, ...]
    present: SwitchedWeights
    deviating: SwitchedWeights
    threshold: tuple[Expr, ...]
    by_target: bool
    """Whether weight (i, j) switches on x_i. Otherwise it switches on x_j."""
    slope: tuple[Expr, ...]
    corner: tuple[Expr, ...]
    intervals: tuple[Expr, ...]
    advances: tuple[Expr, ...]
    gain: Expr
    transform: Matrix
    input: tuple[Expr, ...]
    initial: tuple[Expr, ...]
    memory: StoredPatterns | None

    @property
    def size(self) -> int:
        return len(self.decay)

    @property
    def switches(self) -> bool:
        return self.present.switches or self.deviating.switches

    @property
    def deviates(self) -> bool:
        return not (self.deviating.inner.is_zero and self.deviating.outer.is_zero)


@dataclass(frozen=True, kw_only=True)
class MemristiveDynamics(Dynamics):
    """It keeps the keys as they were typed: recall is about g, T and u, of which `input` is the product."""

    RESTATED = (*Dynamics.RESTATED, "network")

    network: MemristiveNetwork


def lowered(network: MemristiveNetwork, states: tuple[str, ...]) -> MemristiveDynamics:
    pairs = zip(network.slope, network.corner, strict=True)
    activation = tuple(
        scaled(slope, call("max", -corner, call("min", _X, corner))) for slope, corner in pairs
    )

    def term(weights: SwitchedWeights, read: Held | None) -> Term:
        switching = Switching(weights.outer, network.threshold, network.by_target)
        return Term(weights.inner, activation, read, switching=switching if weights.switches else None)

    held = [term(network.deviating, Held(network.intervals, network.advances))] * network.deviates
    drive = network.transform @ Matrix.from_rows([[entry] for entry in network.input])
    return MemristiveDynamics(
        time="continuous",
        orders=(ONE,) * network.size,
        states=states,
        initial=network.initial,
        linear=Matrix.from_diagonal([-decay for decay in network.decay]),
        terms=(term(network.present, None), *held),
        input=tuple(scaled(network.gain, row[0]) for row in drive.rows()),
        network=network,
    )


def network_of(model: Model[Dynamics]) -> MemristiveNetwork:
    """Raises Rejected unless the model is such a network, whatever its kind."""
    form = model.form
    return (
        form.network
        if isinstance(form, MemristiveDynamics)
        else model.derived(_recognised, lambda: _recognised(model))
    )


def _recognised(model: Model[Dynamics]) -> MemristiveNetwork:
    demand(model.form.order == ONE and model.form.is_autonomous, "the rule needs order 1 and constant data")
    demand(model.form.size <= limits.NEURONS, f"the rule covers at most {limits.NEURONS} neurons")
    switches = switches_of(model) if has_signs(model.form) else None
    form, surfaces = (switches.free.form, switches.surfaces) if switches else (model.form, {})
    size, decay = form.size, tuple(-entry for entry in form.linear.diagonal())
    demand(
        not (form.remainder or form.behaviour or form.amplification or form.has_delays)
        and [term.argument for term in form.terms] == [None]
        and form.linear.is_diagonal
        and form.linear.names.union(*(entry.names for entry in form.input)).isdisjoint(surfaces)
        and all(value_range(entry, model.ranges).lo > 0 for entry in set(decay)),
        "the right side is not a decay, an input and one weighted activation",
    )
    slopes, corners = zip(*map(_saturation, form.terms[0].activation), strict=True)
    weights = form.terms[0].weights @ Matrix.from_diagonal(slopes)
    sides = {name: _threshold(surface, form.states) for name, surface in surfaces.items()}
    thresholds = {neuron: level for neuron, level, _ in sides.values()}
    demand(
        all(
            thresholds[neuron] == level and value_range(level, model.ranges).lo > 0
            for neuron, level, _ in sides.values()
        ),
        "each neuron needs one positive threshold",
    )
    switched = [
        (at, sides[name][0]) for at, entry in weights.formulas.items() for name in entry.names & sides.keys()
    ]
    by_target = any(j != neuron for (_, j), neuron in switched)
    demand(all(at[not by_target] == neuron for at, neuron in switched), "the weights follow several neurons")
    inner, outer = (
        weights.substituted({name: number(side * outwards) for name, (_, _, outwards) in sides.items()})
        for side in (-1, 1)
    )
    nothing, ones = Matrix.zeros(size), (ONE,) * size
    return MemristiveNetwork(
        decay=decay,
        present=SwitchedWeights(inner, outer),
        deviating=SwitchedWeights(nothing, nothing),
        threshold=tuple(thresholds.get(neuron, ONE) for neuron in range(size)),
        by_target=by_target,
        slope=ones,
        corner=corners,
        intervals=(ONE,),
        advances=(number(0),),
        gain=ONE,
        transform=Matrix.identity(size),
        input=form.input,
        initial=(number(0),) * size,
        memory=None,
    )


@functools.lru_cache(maxsize=256)
def _saturation(function: Expr) -> tuple[Expr, Expr]:
    """L and rho, if the function is L clip(x, -rho, rho)."""
    if is_zero(function):
        return function, ONE
    if function.names == {"x"}:
        level, slope = value_range(function, {"x": REAL_LINE}), slope_range(function, "x", {"x": ZERO})
        if level.is_finite and level.hi > 0 and slope.is_point and slope.lo:
            corner = level.upper / abs(slope.lower)
            top = number(slope.lower * corner)
            pieces = (
                (-INFINITY, -corner, -top),
                (-corner, corner, _X * slope.lower),
                (corner, INFINITY, top),
            )
            if all(value_range(function - line, {"x": Interval(lo, hi)}) == ZERO for lo, hi, line in pieces):
                return number(slope.lower), number(corner)
    raise Rejected("the activation is not a saturation")


def _threshold(surface: Expr, states: tuple[str, ...]) -> tuple[int, Expr, int]:
    """For a multiple of |x_k| - T: k, T, and the sign of the multiple."""
    parts = summands(surface, states)
    offset = parts.pop(ONE, number(0))
    match list(parts.items()):
        case [(Call("abs", (Name(state),)), Number(factor))] if factor and state in states:
            return states.index(state), offset / -factor, 1 if factor > 0 else -1
    raise Rejected("a switch is not a threshold on the size of a state")
