"""The characteristic matrix of a linear equation with delays, enclosed over many values of s at once."""

import functools
from dataclasses import dataclass

import numpy as np

from fracverify.checker.graphs import components
from fracverify.checker.spectra.float_balls import PI, FloatBalls, above, around_zero
from fracverify.checker.spectra.invertible import MatrixSets
from fracverify.checker.spectra.transforms import KernelTransform, delayed, moment
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Floats
from fracverify.models.dynamics import Time


@dataclass(frozen=True, eq=False)
class Delay:
    """The term `weights` times the state, read at a constant lag or through a kernel."""

    weights: Bounds
    read: Interval | KernelTransform
    neutral: bool = False
    """Whether the term is subtracted under the derivative. It then has a lag above 0."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Balls, in a row for each set of values of w."""

    w: FloatBalls
    powers: FloatBalls
    """s^order, in a column for each state."""
    reads: FloatBalls
    """The transform, in a column for each delay."""


@dataclass(frozen=True, eq=False)
class Characteristic:
    """M = diag(s^orders) (I - the neutral terms) - present - the other terms, for Re w >= 0.

    Each term is its weights times the transform of its read at w. In continuous time s is w. In discrete
    time s = 1 - z with z = exp(-w), and the reads are lags. The axis is w = i e^u for all real u in
    continuous time, and w = i pi e^u for u <= 0 in discrete time. The data are real, so that half is enough.
    """

    time: Time
    orders: tuple[Interval, ...]
    present: Bounds
    delays: tuple[Delay, ...] = ()

    @property
    def size(self) -> int:
        return len(self.orders)

    @property
    def at_rest(self) -> Bounds:
        """-M at w = 0."""
        total = self.present
        for delay in self.delays:
            if isinstance(delay.read, KernelTransform):
                total += delay.weights * Bounds.of([delay.read.integral])
            elif not delay.neutral:
                total += delay.weights
        return total

    def ends_in_links(self, count: int) -> bool:
        """Whether each of the last `count` states is the whole right side of some earlier state."""
        plain = {}
        for row in range(self.size):
            used = np.flatnonzero(self.present.magnitude[row])
            is_undelayed = not any(delay.weights.magnitude[row].any() for delay in self.delays)
            if is_undelayed and len(used) == 1 and self.present.lo[row, used[0]] > 0 and used[0] > row:
                plain[int(used[0])] = row
        return plain.keys() >= set(range(self.size - count, self.size))

    def blocks(self) -> list[list[int]]:
        """The rows of each block of the finest block triangular form. det M is the product of theirs."""
        matrices = (self.present, *(delay.weights for delay in self.delays))
        return components(np.any([end.astype(bool) for each in matrices for end in (each.lo, each.hi)], 0))

    def block(self, rows: list[int]) -> "Characteristic":
        def part(matrix: Bounds) -> Bounds:
            low = matrix.lo[np.ix_(rows, rows)]
            return Bounds(low, low if matrix.lo is matrix.hi else matrix.hi[np.ix_(rows, rows)])

        if rows == list(range(self.size)):
            return self
        delays = (Delay(part(delay.weights), delay.read, delay.neutral) for delay in self.delays)
        return Characteristic(
            self.time,
            tuple(self.orders[row] for row in rows),
            part(self.present),
            tuple(delay for delay in delays if delay.weights.lo.any() or delay.weights.hi.any()),
        )

    def on_axis(self, low: Floats, high: Floats) -> Samples:
        """For u from `low` to `high`. Either may be -inf, which stands for w = 0."""
        ends = np.stack([low, high])
        at_zero = ends == -np.inf
        exponents = FloatBalls.exact(np.where(at_zero, 0, ends))
        frequencies = exponents.exp()
        if self.time == "discrete":
            frequencies, exponents = frequencies * PI, exponents + _log_pi()
        frequencies = frequencies.replaced(at_zero, FloatBalls.exact(0))
        sizes = (exponents[..., None] * self._orders).exp().replaced(at_zero[..., None], FloatBalls.exact(0))
        w = _hull(frequencies) * 1j
        # |w|^order rises with u at each order, so it lies between its values at the ends.
        return self._samples(w, _hull(sizes) * self._quarter_turns)

    def near(self, logarithm: FloatBalls) -> Samples:
        """For w = exp(logarithm). The caller keeps to |Im logarithm| < pi/2."""
        return self._samples(logarithm.exp(), (logarithm[:, None] * self._orders).exp())

    def matrices(self, samples: Samples) -> MatrixSets:
        """Convex sets that hold M."""
        diagonal = samples.powers[:, :, None]
        centres = diagonal * FloatBalls.exact(np.eye(self.size)) - self._present
        directions = []
        for column, (delay, weights) in enumerate(zip(self.delays, self._weights, strict=True)):
            directions.append(diagonal * weights if delay.neutral else weights[None])
            centres -= samples.reads[:, column, None, None].centre * directions[-1]
        return MatrixSets(centres, directions, samples.reads.radius)

    def beyond(self, starts: Floats) -> MatrixSets:
        """In continuous time, sets that hold I, and diag(s^-orders) M wherever Re s >= 0 and |s| >= e^start.

        They still hold it if any lag's transform is moved towards 0. Each start is at least 0.
        """
        inverses = (FloatBalls.exact(-starts[:, None]) * self._orders).exp().magnitude
        neutral, total = [], around_zero(self._present.magnitude)
        for delay, weights in zip(self.delays, self._weights, strict=True):
            if delay.neutral:
                neutral.append(weights[None])
            else:
                total += weights * around_zero(np.array(_mass(delay)))
        radii = above(inverses[:, :, None] * total.magnitude)
        centres = FloatBalls(np.broadcast_to(np.eye(self.size) + 0j, radii.shape), radii)
        return MatrixSets(centres, neutral, np.ones((len(starts), len(neutral))))

    @property
    def total_order(self) -> FloatBalls:
        return self._orders.sum(0)

    def _samples(self, w: FloatBalls, powers: FloatBalls) -> Samples:
        if self.time == "discrete":
            powers *= (moment(0, w).log()[:, None] * self._orders).exp()
        reads = delayed(w[:, None], self._lags)
        for column, delay in enumerate(self.delays):
            if isinstance(delay.read, KernelTransform):
                transform = delay.read.at(w)
                reads.middle[:, column], reads.radius[:, column] = transform.middle, transform.radius
        return Samples(w, powers, reads)

    @functools.cached_property
    def _orders(self) -> FloatBalls:
        return FloatBalls.of(self.orders)

    @functools.cached_property
    def _quarter_turns(self) -> FloatBalls:
        return (self._orders * PI * 0.5j).exp()

    @functools.cached_property
    def _lags(self) -> FloatBalls:
        return FloatBalls.of(
            delay.read if isinstance(delay.read, Interval) else Interval.point(0) for delay in self.delays
        )

    @functools.cached_property
    def _present(self) -> FloatBalls:
        return FloatBalls.within(self.present)

    @functools.cached_property
    def _weights(self) -> list[FloatBalls]:
        return [FloatBalls.within(delay.weights) for delay in self.delays]


def _mass(delay: Delay) -> float:
    return delay.read.mass if isinstance(delay.read, KernelTransform) else 1.0


@functools.cache
def _log_pi() -> FloatBalls:
    return PI.log()


def _hull(ends: FloatBalls) -> FloatBalls:
    """Holds the real numbers from one in the first row to one in the second, which is no smaller."""
    return FloatBalls.between(ends.middle[0].real - ends.radius[0], ends.middle[1].real + ends.radius[1])
