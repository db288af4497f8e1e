"""Characteristic roots by Newton's method in floats. They are hints, and decide nothing."""

import math

import numpy as np

from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, cover, invertibility, top_of_axis
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.float_balls import Complexes, FloatBalls
from fracverify.checker.spectra.invertible import inverses
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats

_RIGHT = math.pi / 2
_HIGHEST_START, _STEPS = 20.0, 40
_ON_AXIS, _ROUNDING = 1e-3, 1e-12
_MOST_DIPS = 24


def unstable_guesses(characteristic: Characteristic) -> list[tuple[complex, float]]:
    """log w for roots with Re w > 0, each with the half width of a square to enclose it in."""
    roots = _polished(characteristic, _starts(characteristic))
    radii = np.minimum((_RIGHT - abs(roots.imag)) / 2, 0.03 * _scales(characteristic, roots.real))
    return [(complex(roots[k]), float(radii[k])) for k in np.argsort(-radii) if radii[k] > 0]


def root_on_axis(characteristic: Characteristic) -> float | None:
    """Im w of a root that has only just crossed the axis. A mode that is lightly damped has not."""
    blocks = map(characteristic.block, characteristic.blocks())
    crossings = [each for block in blocks for each in _crossings(block)]
    return max(crossings)[1] if crossings else None


def _crossings(block: Characteristic) -> list[tuple[float, float]]:
    """How far each such root is past the axis, and its Im w."""
    try:
        cells = cover(
            invertibility(block), Cells.up_to(top_of_axis(block)), block.size, Budget.for_size(block.size)
        )
        # The cells are narrowest next to a root.
        widths = np.pad(cells.high - cells.low, 1, constant_values=np.inf)
        dips = cells[(widths[1:-1] < widths[:-2]) & (widths[1:-1] <= widths[2:])]
        heights = dips.middles.low[np.argsort(dips.high - dips.low)[:_MOST_DIPS]]
        starts = heights + math.log(math.pi) * (block.time == "discrete") + 1j * _RIGHT
    except Uncovered:
        starts = _starts(block)
    roots = _polished(block, starts)
    past = _RIGHT - roots.imag
    crossed = (past > -_ROUNDING) & (past < _ON_AXIS * _scales(block, roots.real))
    return list(zip(past[crossed].tolist(), np.exp(roots[crossed]).imag.tolist(), strict=True))


def _starts(characteristic: Characteristic) -> Complexes:
    """Values of log w just right of the axis, and on the real line."""
    count = max(8, min(64, 10**7 // characteristic.size**3))
    highest = _HIGHEST_START if characteristic.time == "continuous" else math.log(math.pi)
    heights = -5 + (highest + 5) * np.linspace(0, 1, count) ** (1.5 if highest > 2 else 0.5)
    slanted = heights + 1j * (_RIGHT - 0.3 * _scales(characteristic, heights))
    return np.concatenate([slanted, np.linspace(-12, 12, count // 4)])


def _scales(characteristic: Characteristic, heights: Floats) -> Floats:
    """How far log w may move before a lag has turned by a radian."""
    lags = (delay.read.upper if isinstance(delay.read, Interval) else 1 for delay in characteristic.delays)
    return np.asarray(1 / (1 + np.exp(heights) * float(max(lags, default=0))))


def _polished(characteristic: Characteristic, logarithms: Complexes) -> Complexes:
    def matrices(points: Complexes) -> Complexes:
        return characteristic.matrices(characteristic.near(FloatBalls.exact(points))).centres.middle

    found = [logarithms[:0]]
    for _ in range(_STEPS):
        scales = _scales(characteristic, logarithms.real)
        here, there = np.split(matrices(np.concatenate([logarithms, logarithms + 1e-5 * scales])), 2)
        steps = 1e-5 * scales / np.einsum("kij,kji->k", inverses(here), there - here)
        lengths = np.where(np.linalg.slogdet(here)[0] == 0, 0, abs(steps))
        longest = np.where(_RIGHT - abs(logarithms.imag) > 0.5, 1, 2 * scales)
        logarithms = logarithms - np.where(lengths > 0, steps * np.minimum(1, longest / lengths), 0)
        settled = lengths < 1e-8 * scales + 1e-14
        found.append(logarithms[settled])
        logarithms = logarithms[
            ~settled & np.isfinite(lengths) & (abs(logarithms.imag) < _RIGHT + 4 * scales)
        ]
        if not len(logarithms):
            break
    return np.concatenate(found)
