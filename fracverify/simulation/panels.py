"""Functions of a lag as polynomials on panels, which are halved until they fit."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation.collocation import Interpolation

TERMS = 12
CHEBYSHEV_POINTS: Floats = (1 + chebyshev.chebpts1(TERMS)) / 2
_CHECKS: Floats = (1 + chebyshev.chebpts1(5 * TERMS + 1)) / 2
_MOST_PANELS = 20_000
_OCTAVES = 2.0 ** np.arange(-1000, 1001)
_LANDMARKS = 512

Function = Callable[[Floats], Floats]
"""From a vector of lags to a row of values for each."""


class Panels(NamedTuple):
    edges: Floats
    values: Floats
    """By panel, point and component."""


def fit(
    function: Function, span: tuple[float, float], points: Floats, allowed: Callable[[Floats, Floats], Floats]
) -> Panels:
    """`allowed` gives the mean error that a panel may have, from its two ends."""
    at_checks, basis = Interpolation(points).at(_CHECKS), Interpolation(points)
    # These catch what is narrow beside the whole span, as exp(-1000 s) is.
    marks = span[0] + (span[1] - span[0]) * np.union1d(
        0.5 ** np.arange(0.3, 60), np.arange(0.3, _LANDMARKS) / _LANDMARKS
    )
    at_marks = function(marks)
    lows, highs, done, count = np.array(span[:1]), np.array(span[1:]), [], 0
    while len(lows):
        widths, count = highs - lows, count + len(lows)
        if count > 2 * _MOST_PANELS:
            raise SimulationError(
                f"a distributed delay cannot reach the tolerance with {_MOST_PANELS:,} polynomials: "
                "its kernel or the history swings too often. Loosen `tol`, or shorten the range"
            )
        values, checks = (
            function((lows[:, None] + widths[:, None] * shares).ravel()).reshape(len(lows), len(shares), -1)
            for shares in (points, _CHECKS)
        )
        errors = np.abs(at_checks @ values - checks).max(axis=2).mean(axis=1)
        place = np.maximum(lows.searchsorted(marks, "right") - 1, 0)
        inside = np.flatnonzero((marks >= lows[place]) & (marks < highs[place]))
        shares = (marks[inside] - lows[place[inside]]) / widths[place[inside]]
        misses = np.abs(np.einsum("ij,ijc->ic", basis.at(shares), values[place[inside]]) - at_marks[inside])
        np.maximum.at(errors, place[inside], misses.max(axis=1) * np.minimum(shares, 1 / _LANDMARKS))
        noise = 1e-14 * np.abs(checks).max(axis=(1, 2))
        fits = ~(errors > allowed(lows, highs) + noise) | (widths < 1e-13 * highs + 1e-280)
        done.append((lows[fits], values[fits]))
        middles = (lows + widths / 2)[~fits]
        lows, highs = np.sort(np.append(lows[~fits], middles)), np.sort(np.append(middles, highs[~fits]))
    starts, values = (np.concatenate(parts) for parts in zip(*done, strict=True))
    order = starts.argsort()
    return Panels(np.append(starts[order], span[1]), values[order])


def masses_by_octave(function: Function, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """Edges that double their distance from the start, and about the integral of |function| between."""
    edges = np.unique(np.minimum(span[0] + np.append(0, _OCTAVES), span[1]))
    widths = np.diff(edges)
    sizes = np.abs(function((edges[:-1, None] + widths[:, None] * CHEBYSHEV_POINTS).ravel())).max(axis=1)
    return edges, widths * sizes.reshape(len(widths), TERMS).mean(axis=1)


@functools.cache
def to_chebyshev(points: tuple[float, ...]) -> Floats:
    """From values at these points of [0, 1] to the coefficients of a Chebyshev series."""
    return np.asarray(
        np.linalg.inv(chebyshev.chebvander(2 * np.array(points) - 1, len(points) - 1)), np.float64
    )
