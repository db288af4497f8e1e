"""The zeros of det M, counted by the argument principle. The proofs are in docs/rules/roots.md."""

import math

import numpy as np

from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, cover, invertibility, top_of_axis
from fracverify.checker.spectra.characteristic import Characteristic, Samples
from fracverify.checker.spectra.float_balls import PI, FloatBalls, around_zero
from fracverify.checker.spectra.invertible import (
    PHASE_ERROR,
    frobenius_norms,
    inverses,
    off_identity,
    phases,
)
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats

_LARGEST_CHANGE = 0.9
_CURVATURE = 1.41
"""At least -log(1 - 0.9) - 0.9, which bounds |log det(I - E) + trace E| at a Frobenius norm of 0.9."""
_BELOW_RIGHT_ANGLE = 1.570796326794896
_MOST_HALVINGS = 60
_BATCH_ENTRIES = 2**15


def counted(characteristic: Characteristic) -> int | None:
    """As `unstable_roots`, within the usual limit on work. None if that fails."""
    try:
        with np.errstate(all="ignore"):
            return unstable_roots(characteristic, Budget.for_size(characteristic.size))
    except (Uncovered, OverflowError):
        return None


def unstable_roots(characteristic: Characteristic, budget: Budget) -> int:
    """How many roots have Re w > 0. An answer also proves that none is on the axis. Raises Uncovered."""
    top = top_of_axis(characteristic)
    cells = cover(invertibility(characteristic), Cells.up_to(top), characteristic.size, budget)
    cuts = np.append(cells.low, top)
    corners = characteristic.on_axis(cuts, cuts)
    # Where the cells on both sides hold the unit disc for a lag, its turns can be pulled in to 0.
    reads = characteristic.on_axis(cells.low, cells.high).reads
    lags = np.array([isinstance(delay.read, Interval) for delay in characteristic.delays], dtype=bool)
    full = (reads.middle == 0) & (reads.radius == 1) & lags
    continuous = characteristic.time == "continuous"
    idle = np.vstack([np.zeros_like(lags), full & np.vstack([full[1:], lags & continuous])])
    pulled = Samples(corners.w, corners.powers, corners.reads.replaced(idle, FloatBalls.exact(0)))
    path = _matrices(characteristic, pulled)
    if not continuous:
        return _whole(-change_of_phase(path, budget), math.pi)
    diagonal = corners.powers[-1:, :, None] * FloatBalls.exact(np.eye(characteristic.size))
    change = change_of_phase(FloatBalls.joined([path, diagonal]), budget)
    return _whole((characteristic.total_order * PI * 0.5).real - change, math.pi)


def roots_around(characteristic: Characteristic, logarithm: complex, radius: float, budget: Budget) -> int:
    """How many roots have log w in a square with this centre and half width. Raises Uncovered."""
    if not (radius > 0 and abs(logarithm.imag) + radius < _BELOW_RIGHT_ANGLE):
        raise Uncovered
    turns = np.array([1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])

    def on_square(cells: Cells) -> Samples:
        """Side k is run from u = k to k + 1. No cell goes round a corner."""
        side = np.minimum(cells.low, 3).astype(int)
        along = FloatBalls.between(cells.low, cells.high) - FloatBalls.exact(side)
        offset = along * FloatBalls.exact(turns[side + 1] - turns[side]) + FloatBalls.exact(turns[side])
        return characteristic.near(offset * radius + logarithm)

    quarters = np.arange(17) / 4
    cells = cover(
        lambda cells: characteristic.matrices(on_square(cells)).spreads(),
        Cells(quarters[:-1], quarters[1:]),
        characteristic.size,
        budget,
    )
    cuts = np.append(cells.low, 4.0)
    path = _matrices(characteristic, on_square(Cells(cuts, cuts)))
    return _whole(change_of_phase(path, budget), 2 * math.pi)


def change_of_phase(path: FloatBalls, budget: Budget) -> FloatBalls:
    """The change of arg det along the straight lines from each matrix to the next."""
    step = max(1, _BATCH_ENTRIES // path.middle[0].size)
    angles = np.concatenate([phases(path[start : start + step]) for start in range(0, len(path), step)])
    turns = sum(
        _turns(path[start : start + step + 1], angles[start : start + step + 1], budget)
        for start in range(0, len(path) - 1, step)
    )
    return (PI * (2 * turns) + float(angles[-1]) - float(angles[0])).widened(2 * PHASE_ERROR)


def _turns(path: FloatBalls, angles: Floats, budget: Budget) -> int:
    """The whole turns that the phase makes, beyond the differences of the angles."""
    starts, ends, before, after, turns = path[:-1], path[1:], angles[:-1], angles[1:], 0
    for _ in range(_MOST_HALVINGS):
        budget.spend(len(starts))
        if np.isnan(before + after).any():
            break
        middles = (starts + ends) * 0.5
        hints = FloatBalls.exact(inverses(middles.middle))
        first, last = off_identity(hints @ starts), off_identity(hints @ ends)
        index = np.arange(path.middle.shape[-1])
        # Within twice the curvature, its imaginary part is the change of phase.
        traces = (first - last)[:, index, index].sum(1)
        short = (frobenius_norms(np.maximum(first.magnitude, last.magnitude)) <= _LARGEST_CHANGE) & (
            traces.radius + 2 * (_CURVATURE + PHASE_ERROR) < 3.14
        )
        turns += int(np.rint((traces.middle.imag - (after - before))[short] / (2 * math.pi)).sum())
        if short.all():
            return turns
        middles, between = middles[~short], phases(middles[~short])
        starts, ends = (
            FloatBalls.joined([starts[~short], middles]),
            FloatBalls.joined([middles, ends[~short]]),
        )
        before, after = np.append(before[~short], between), np.append(between, after[~short])
    raise Uncovered


def _matrices(characteristic: Characteristic, samples: Samples) -> FloatBalls:
    sets = characteristic.matrices(samples)
    terms = (around_zero(sets.radii[:, k, None, None]) * each for k, each in enumerate(sets.directions))
    return sum(terms, sets.centres)


def _whole(angle: FloatBalls, unit: float) -> int:
    """The angle is known to be a whole multiple of the unit."""
    if not angle.radius < 1:
        raise Uncovered
    return round(float(angle.middle.real) / unit)
