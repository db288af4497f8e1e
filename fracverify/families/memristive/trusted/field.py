"""A memristive network's numbers, enclosed over all values of its ranges."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from fracverify.checker.entries import enclose_matrix
from fracverify.errors import InputError
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Rationals, product, zeros
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr
from fracverify.families.memristive.trusted.network import SwitchedWeights, network_of
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.scope import check_magnitude

Indices = NDArray[np.intp]


def take(bounds: Bounds, index: Any) -> Bounds:
    lo = bounds.lo[index]
    return Bounds(lo, lo if bounds.lo is bounds.hi else bounds.hi[index])


def widened(bounds: Bounds, radius: Rationals | fmpq) -> Bounds:
    return Bounds(bounds.lo - radius, bounds.hi + radius)


def least(values: Rationals) -> Fraction:
    return to_fraction(values.min())


def largest(values: Rationals) -> Fraction:
    return to_fraction(values.max())


@dataclass(frozen=True, eq=False)
class Synapses:
    """The weights that are not always zero, one position of each array apiece."""

    size: int
    targets: Indices
    sources: Indices
    switches: Indices
    """The neuron whose state switches the weight."""
    inner: Bounds
    outer: Bounds
    jump: Rationals
    """At least |inner - outer|."""

    @functools.cached_property
    def either(self) -> Bounds:
        return Bounds(np.minimum(self.inner.lo, self.outer.lo), np.maximum(self.inner.hi, self.outer.hi))

    @functools.cached_property
    def magnitude(self) -> Rationals:
        return self.either.magnitude

    @functools.cached_property
    def jumps(self) -> NDArray[np.bool_]:
        return self.jump.astype(bool)

    def weights(self, outside: NDArray[np.bool_]) -> Bounds:
        """Where just the given neurons are above their thresholds."""
        chosen = outside[self.switches]
        lo = np.where(chosen, self.outer.lo, self.inner.lo)
        crisp = self.inner.lo is self.inner.hi and self.outer.lo is self.outer.hi
        return Bounds(lo, lo if crisp else np.where(chosen, self.outer.hi, self.inner.hi))

    def only(self, kept: NDArray[np.bool_]) -> "Synapses":
        places = self.targets[kept], self.sources[kept], self.switches[kept]
        return Synapses(self.size, *places, take(self.inner, kept), take(self.outer, kept), self.jump[kept])

    def total(self, values: Rationals, among: Any = slice(None)) -> Rationals:
        """For each neuron, the sum of the values at the synapses that lead to it."""
        sums = zeros(self.size)
        np.add.at(sums, self.targets[among], values)
        return sums

    def enclose_total(self, values: Bounds, among: Any = slice(None)) -> Bounds:
        lo = self.total(values.lo, among)
        return Bounds(lo, lo if values.is_exact else self.total(values.hi, among))


@dataclass(frozen=True, eq=False)
class SwitchedField:
    decay: Bounds
    present: Synapses
    deviating: Synapses
    threshold: Bounds
    slope: Bounds
    corner: Bounds
    drive: Bounds
    """The constant input, g T u."""

    @property
    def both(self) -> tuple[Synapses, Synapses]:
        return self.present, self.deviating

    @property
    def level(self) -> Rationals:
        """At least |f|."""
        return np.asarray(self.slope.hi * self.corner.hi)

    @functools.cached_property
    def switching(self) -> NDArray[np.bool_]:
        """The neurons at whose threshold a weight may jump."""
        neurons = np.concatenate([synapses.switches[synapses.jumps] for synapses in self.both])
        return np.isin(np.arange(self.present.size), neurons)

    def reach_of(self, synapses: Synapses) -> Rationals:
        """At least the size of their term in each neuron's equation."""
        return synapses.total(synapses.magnitude * self.level[synapses.sources])

    @functools.cached_property
    def reach(self) -> Rationals:
        return np.asarray(self.reach_of(self.present) + self.reach_of(self.deviating))

    @property
    def inverse_decay(self) -> Bounds:
        return Bounds(1 / self.decay.hi, 1 / self.decay.lo)

    @property
    def box(self) -> Bounds:
        """Holds the invariant box, from (I - R)/d to (I + R)/d."""
        return widened(self.drive, self.reach) * self.inverse_decay

    def driven_by(self, drive: Bounds) -> "SwitchedField":
        return dataclasses.replace(self, drive=drive)

    def outputs(self, box: Bounds) -> Bounds:
        """The values of f."""
        corners = (self.corner.lo, self.corner.hi)
        lo, hi = ([np.minimum(np.maximum(end, -at), at) for at in corners] for end in (box.lo, box.hi))
        clipped = Bounds(np.minimum(*lo), np.maximum(*hi))
        return (Bounds(clipped.lo, clipped.lo) if clipped.is_exact else clipped) * self.slope


class EnclosedNetwork:
    """The field, and the parts of the model around it."""

    def __init__(self, model: Model[Dynamics]) -> None:
        self.network = network = network_of(model)
        self._ranges = model.ranges
        self.values: Callable[[Expr], Interval] = functools.cache(functools.partial(_values, model))
        self.gain, self.transform = self.vector([network.gain]), self.matrix(network.transform)
        self._transform_size = self.transform.magnitude
        self.initial = self.vector(network.initial)
        self.longest = max(self.values(length).upper for length in network.intervals)
        pairs = zip(network.intervals, network.advances, strict=True)
        self.leads = [self.values(length) * self.values(share) for length, share in pairs]
        """From the start of each interval to the point whose state it reads."""
        self.field = SwitchedField(
            self.vector(network.decay),
            self._synapses(network.present),
            self._synapses(network.deviating),
            self.vector(network.threshold),
            self.vector(network.slope),
            self.vector(network.corner),
            self.drives(take(self.vector(network.input), None))[0],
        )

    def vector(self, entries: Iterable[Expr]) -> Bounds:
        bounds = Bounds.of(map(self.values, entries))
        return Bounds(bounds.lo, bounds.lo) if bounds.is_exact else bounds

    def matrix(self, matrix: Matrix) -> Bounds:
        bounds = enclose_matrix(matrix, self._ranges)
        if matrix.formulas:
            _require_moderate(largest(bounds.magnitude))
        return bounds

    def drives(self, inputs: Bounds) -> list[Bounds]:
        """g T u for each row u."""
        middle, radius = product(self.transform.middle, inputs.middle.T), zeros(1, 1)
        if inputs.radius.any():
            radius = radius + product(self._transform_size, inputs.radius.T)
        if self.network.transform.formulas:
            radius = radius + product(self.transform.radius, abs(inputs.middle.T))
        drives = widened(Bounds(middle, middle), radius) * self.gain
        return [take(drives, (slice(None), k)) for k in range(len(inputs.lo))]

    @functools.cached_property
    def noise_gain(self) -> Rationals:
        """How far each drive moves when every entry of the input moves by 1."""
        return np.asarray(self._transform_size.sum(axis=1) * self.gain.magnitude)

    @functools.cached_property
    def entry_gain(self) -> Rationals:
        """How far each drive moves when one entry of the input moves by 1."""
        return np.asarray(self._transform_size.max(axis=1) * self.gain.magnitude)

    def _synapses(self, weights: SwitchedWeights) -> Synapses:
        inner, outer = self.matrix(weights.inner), self.matrix(weights.outer)
        used = weights.inner.numbers.astype(bool) | weights.outer.numbers.astype(bool)
        same = np.zeros_like(used)
        for position in {*weights.inner.formulas, *weights.outer.formulas}:
            used[position], same[position] = True, weights.inner[position] == weights.outer[position]
        targets, sources = np.nonzero(used)
        inner, outer = take(inner, used), take(outer, used)
        jump = np.maximum(inner.hi - outer.lo, outer.hi - inner.lo)
        jump[same[used]] = to_fmpq(0)
        switches = targets if self.network.by_target else sources
        return Synapses(self.network.size, targets, sources, switches, inner, outer, jump)


def _values(model: Model[Dynamics], formula: Expr) -> Interval:
    span = value_range(formula, model.ranges)
    _require_moderate(span.magnitude)
    return span


def _require_moderate(size: Fraction) -> None:
    try:
        check_magnitude(size)
    except InputError as error:
        raise error.at(key="an entry of the model") from None


def enclosed(model: Model[Dynamics]) -> EnclosedNetwork:
    return model.derived(EnclosedNetwork, lambda: EnclosedNetwork(model))
