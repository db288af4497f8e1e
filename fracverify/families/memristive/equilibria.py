"""Finds equilibria in floating point, and boxes around them that the checker will accept."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fracverify.exact.matrices import (
    Bounds,
    Floats,
    Rationals,
    diagonal,
    from_flint,
    rationals,
    to_flint,
    zeros,
)
from fracverify.exact.matrices import to_floats as floats
from fracverify.exact.numbers import exact
from fracverify.families.memristive.trusted.equilibria import are_apart, clearance, is_outside, outflow
from fracverify.families.memristive.trusted.field import SwitchedField, Synapses

_MOST_FAILURES = 8
_LARGEST_EXACT = 30
"""Up to this many neurons, an equilibrium is solved for exactly."""


def dense(synapses: Synapses, values: Floats) -> Floats:
    matrix = np.zeros((synapses.size, synapses.size))
    matrix[synapses.targets, synapses.sources] = values
    return matrix


def middle(bounds: Bounds) -> Floats:
    lo, hi = bounds.floats
    return (lo + hi) / 2


def short(values: Floats, digits: int = 15) -> Rationals:
    return rationals(exact(f"{value:.{digits}g}") for value in values)


def as_evidence(box: Bounds) -> dict[str, Rationals]:
    return {"low": box.lo, "high": box.hi}


class EquilibriumSearch:
    """The field at the middle of its bounds. It is linear between its corners and thresholds."""

    def __init__(self, field: SwitchedField) -> None:
        self.field = field
        self.decay, self.slope = middle(field.decay), middle(field.slope)
        self.corner, self.threshold = middle(field.corner), middle(field.threshold)
        self.inner = sum(dense(synapses, middle(synapses.inner)) for synapses in field.both)
        self.outer = sum(dense(synapses, middle(synapses.outer)) for synapses in field.both)
        self.switches = np.zeros((len(self.decay),) * 2, dtype=np.intp)
        for synapses in field.both:
            self.switches[synapses.targets, synapses.sources] = synapses.switches

    def weights(self, state: Floats) -> Floats:
        return np.where((abs(state) > self.threshold)[self.switches], self.outer, self.inner)

    def output(self, state: Floats) -> Floats:
        return self.slope * np.clip(state, -self.corner, self.corner)

    def boxes(self, drive: Bounds) -> Iterator[Bounds]:
        """Boxes around different equilibria, the likeliest first."""
        tried: list[Floats] = []
        found: list[Bounds] = []
        failures = 0
        for start in self._starts(middle(drive)):
            point = self._settle(start, middle(drive))
            if (failures := failures + (point is None)) > _MOST_FAILURES:
                return
            if point is None or any(np.allclose(point, other, 1e-9, 1e-12) for other in tried):
                continue
            tried.append(point)
            box = self._enclose(point, drive)
            if box and all(are_apart(box, other) for other in found):
                found.append(box)
                yield box
            elif len(tried) - len(found) > 3:
                return

    def _starts(self, drive: Floats) -> Iterator[Floats]:
        centre, reach = drive / self.decay, floats(self.field.reach) / self.decay
        yield from (centre, centre + reach, centre - reach)
        random = np.random.default_rng(0)
        for attempt in range(max(4, min(200, 4000 // len(centre)))):
            spread = random.uniform(-1, 1, len(centre))
            yield centre + reach * (spread if attempt % 2 else np.sign(spread))

    def _settle(self, state: Floats, drive: Floats) -> Floats | None:
        """Newton's method, which ends exactly. Relaxation takes it out of a cycle."""
        for attempt in range(24):
            weights = self.weights(state)
            velocity = drive + weights @ self.output(state) - self.decay * state
            scale = abs(drive) + abs(weights) @ abs(self.output(state))
            if (abs(velocity) <= 1e-13 * scale).all():
                return state
            if attempt % 6 == 5:
                speed = self.decay + abs(weights) @ self.slope
                for _ in range(20):
                    state = (
                        state
                        + (drive + self.weights(state) @ self.output(state) - self.decay * state) / speed
                    )
                continue
            jacobian = np.diag(self.decay) - weights * self.slope * (abs(state) < self.corner)
            step = solved(jacobian, velocity)
            state = state + (velocity / self.decay if step is None else step)
        return None

    def _enclose(self, point: Floats, drive: Bounds) -> Bounds | None:
        field, size = self.field.driven_by(drive), len(point)
        centre = self._exactly(point, drive) if size <= _LARGEST_EXACT else short(point)
        box, radius = Bounds(centre, centre), np.zeros(size)
        for _ in range(12):
            if (clearance(field, box)[field.switching] <= 0).any():
                return None
            excess = outflow(field, box)
            if (excess <= 0).all():
                return box
            coupling = self.weights(point) * self.slope * (abs(point) - radius < self.corner)
            comparison = -abs(coupling)
            np.fill_diagonal(comparison, self.decay - coupling.diagonal())
            needed = 1.05 * np.maximum(floats(excess), 0) + 1e-13 * self.decay * (abs(point) + self.corner)
            growth = solved(comparison, needed)
            radius += needed / self.decay if growth is None or growth.min() <= 0 else growth
            box = Bounds(short(point - radius), short(point + radius))
        return None

    def _exactly(self, point: Floats, drive: Bounds) -> Rationals:
        """The solution of the linear equations that hold around the point."""
        field, near = self.field, short(point)
        linear, outside = abs(point) < self.corner, is_outside(field, Bounds(near, near))
        weights = zeros(len(point), len(point))
        for synapses in field.both:
            weights[synapses.targets, synapses.sources] += synapses.weights(outside).middle
        matrix = diagonal(field.decay.middle) - weights * np.where(linear, field.slope.middle, 0)
        constant = drive.middle + weights @ np.where(linear, 0, field.outputs(Bounds(near, near)).middle)
        try:
            solution = from_flint(to_flint(matrix).solve(to_flint(constant[:, None])))[:, 0]
        except ZeroDivisionError:
            return rationals(Fraction(value).limit_denominator(10**6) for value in point)
        return solution if max(entry.height_bits() for entry in solution) < 1000 else near


def solved(matrix: Floats, right: Floats) -> Floats | None:
    try:
        solution = np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return None
    return np.asarray(solution) if (abs(solution) < 1e150).all() else None
