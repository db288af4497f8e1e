"""Piecewise polynomials that follow a function to rounding error, or that pass through samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Function = Callable[[Floats], NDArray[Any]]

DEGREE = 16
MOST_PIECES = 50_000
_LOCAL, _OVERALL = 3e-15, 3e-14
_NARROWEST, _LEAST = 1e-14, 1e-280


class Interpolant(NamedTuple):
    edges: Floats
    series: NDArray[Any]
    """A row of Chebyshev coefficients for each piece."""

    def derivative(self, count: int = 1) -> "Interpolant":
        series = self.series
        for _ in range(count):
            series = chebyshev.chebder(series, axis=1) * (2 / np.diff(self.edges))[:, None]
        return Interpolant(self.edges, series)

    def ends(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The values at the left and at the right of each piece."""
        return self.series @ (-1.0) ** np.arange(self.series.shape[1]), self.series.sum(axis=1)

    def holding(self, points: Floats) -> NDArray[np.intp]:
        """An edge counts to the piece on its left."""
        return np.clip(np.searchsorted(self.edges, points) - 1, 0, len(self.series) - 1)

    def __call__(self, points: Floats) -> NDArray[Any]:
        index = self.holding(points)
        x = 2 * (points - self.edges[index]) / np.diff(self.edges)[index] - 1
        return np.asarray(chebyshev.chebval(x, self.series[index].T, tensor=False))


def following(function: Function, edges: Floats, *, relative: bool = False) -> Interpolant | None:
    """Halves the stretches between `edges` until each is resolved. None if that takes too many pieces.

    The error is relative to the largest value so far from the left; with `relative`, and in the first piece,
    to the values nearby. Interpolant shrink towards a kink, a jump or a singularity.
    """
    nodes = chebyshev.chebpts2(DEGREE + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, DEGREE)).T
    lefts, rights, overall = edges[:-1], edges[1:], None
    done: list[tuple[Floats, NDArray[Any]]] = []
    while len(lefts):
        if len(lefts) + sum(len(kept) for kept, _ in done) > MOST_PIECES:
            return None
        widths, places = rights - lefts, np.maximum(abs(lefts), abs(rights))
        points = np.minimum(lefts[:, None] + np.outer(widths, (nodes + 1) / 2), rights[:, None])
        values = function(points.ravel()).reshape(points.shape)
        series = (values - values[:, :1]) @ to_series
        sizes, changes = abs(values).max(axis=1), abs(series[:, 1:]).sum(axis=1)
        series[:, 0] += values[:, 0]
        # The median passes over a singularity.
        typical = np.median(abs(values), axis=1)
        overall = np.maximum.accumulate(typical) if overall is None else np.maximum(overall, typical)
        # The rounding of the argument shows in the values.
        allowed = _LOCAL * (sizes + changes * places / widths) + _LEAST
        allowed += _OVERALL * (abs(values).min(axis=1) if relative else overall * (lefts > edges[0]))
        good = (abs(series[:, -3:]).max(axis=1) <= allowed) | (widths <= _NARROWEST * places + _LEAST)
        if relative:
            good &= (sizes <= 100 * abs(values[:, [0, -1]]).min(axis=1) + _LEAST) | (
                np.ptp(np.sign(values), axis=1) > 0
            )
        done.append((lefts[good], series[good]))
        lefts, rights, overall = lefts[~good], rights[~good], np.tile(overall[~good], 2)
        middles = (lefts + rights) / 2
        lefts, rights = np.r_[lefts, middles], np.r_[middles, rights]
    starts, rows = (np.concatenate(parts) for parts in zip(*done, strict=True))
    order = np.argsort(starts)
    return Interpolant(np.r_[starts[order], edges[-1]], rows[order])


def through(times: Floats, values: NDArray[Any], degree: int, derivative: int) -> Interpolant:
    """A derivative of the interpolating spline of an odd degree."""
    from scipy.interpolate import make_interp_spline

    nodes = chebyshev.chebpts1(degree - derivative + 1)
    spline = make_interp_spline(times - times[0], values, degree).derivative(derivative)
    points = (times - times[0])[:-1, None] + np.outer(np.diff(times), (nodes + 1) / 2)
    return Interpolant(times, spline(points) @ np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1)).T)
