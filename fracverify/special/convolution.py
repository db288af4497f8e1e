"""The integral of (t - s)^(order - 1) p(s) up to t, for a piecewise polynomial p, in almost linear time.

The past is kept as a few blocks, each no longer than its distance from t. A block acts through its moments,
by a binomial series whose ratio is at most 1/3. The nearest pieces go by Gauss's rules.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import NDArray

from fracverify.compiled import kernel
from fracverify.special.interpolants import Floats, Interpolant

_MOMENTS = 30
_MOST_BLOCKS = 8192
"""Above two for each binary exponent that a double can have."""


def integral_of(pieces: Interpolant, order: float, times: Floats) -> NDArray[Any]:
    """The Riemann-Liouville integral from the first edge, at rising times. Order 0 gives the values."""
    from scipy.special import binom, roots_jacobi

    if order == 0:
        return pieces(times)
    if pieces.series.dtype.kind == "c":
        parts = (Interpolant(pieces.edges, part) for part in (pieces.series.real, pieces.series.imag))
        real, imag = (integral_of(part, order, times) for part in parts)
        return np.asarray(real + 1j * imag)
    terms, powers = pieces.series.shape[1], np.arange(_MOMENTS)
    values = np.empty(len(times))
    _sweep(
        np.array(pieces.edges),
        np.array(pieces.series, order="C"),
        order,
        np.array(times),
        _moments_of_chebyshev(terms),
        binom(order - 1, powers) * (-1.0) ** powers,
        np.array(legendre.leggauss(10 + terms // 2)),
        np.array(roots_jacobi(terms // 2 + 1, order - 1, 0)),
        values,
    )
    return values / math.gamma(order)


@functools.cache
def _moments_of_chebyshev(terms: int) -> Floats:
    nodes, weights = legendre.leggauss(_MOMENTS + terms)
    return np.asarray(
        (chebyshev.chebvander(nodes, terms - 1).T * weights) @ nodes[:, None] ** np.arange(_MOMENTS)
    )


@kernel()
def _sweep(
    edges: Floats,
    series: Floats,
    order: float,
    times: Floats,
    to_moments: Floats,
    binomials: Floats,
    gauss: Floats,
    jacobi: Floats,
    values: Floats,
) -> None:
    # Block k spans the pieces from first[k] up to first[k + 1], and its moments are in row rows[k].
    room = min(len(series), _MOST_BLOCKS) + 1
    moments, rows, first = np.empty((room, _MOMENTS)), np.arange(room), np.zeros(room + 1, np.int64)
    count = 0
    for i, t in enumerate(times):
        while first[count] < len(series) - 1 and edges[first[count] + 1] < t:
            piece = first[count]
            for k in range(_MOMENTS):
                moment = 0.0
                for j in range(series.shape[1]):
                    moment += series[piece, j] * to_moments[j, k]
                moments[rows[count], k] = moment * (edges[piece + 1] - edges[piece]) / 2
            first[count + 1] = piece + 1
            count = _merged(moments, rows, first, count + 1, edges)
        piece = first[count]
        reach, width = (t - edges[piece]) / 2, edges[piece + 1] - edges[piece]
        total = 0.0
        for j in range(jacobi.shape[1]):
            total += jacobi[1, j] * _clenshaw(series[piece], 2 * reach * (1 + jacobi[0, j]) / width - 1)
        total *= reach**order
        for k in range(count):
            left, right = edges[first[k]], edges[first[k + 1]]
            if t - right < right - left:
                total += _near(series[first[k]], right - left, t - right, order, gauss)
            else:
                distance, block = t - right + (right - left) / 2, 0.0
                ratio = (right - left) / 2 / distance
                for j in range(_MOMENTS - 1, -1, -1):
                    block = block * ratio + binomials[j] * moments[rows[k], j]
                total += block * distance ** (order - 1)
        values[i] = total


@kernel(_nrt=False)
def _merged(
    moments: Floats, rows: NDArray[np.int64], first: NDArray[np.int64], count: int, edges: Floats
) -> int:
    """Joins neighbours that are together no longer than their distance from the newest edge."""
    for k in range(count - 2, -1, -1):
        if k + 2 > count:
            continue
        left, middle, right = edges[first[k]], edges[first[k + 1]], edges[first[k + 2]]
        if right - left <= edges[first[count]] - right:
            share, freed = (middle - left) / (right - left), rows[k + 1]
            _recentre(moments[rows[k]], share, share - 1)
            _recentre(moments[freed], 1 - share, share)
            for j in range(_MOMENTS):
                moments[rows[k], j] += moments[freed, j]
            for j in range(k + 1, count):
                rows[j], first[j] = rows[j + 1], first[j + 1]
            rows[count] = freed
            count -= 1
    return count


@kernel(fastmath={"contract"}, _nrt=False)
def _recentre(moments: Floats, scale: float, shift: float) -> None:
    """From the moments in x to those in scale x + shift."""
    for done in range(1, _MOMENTS):
        for j in range(_MOMENTS - 1, done - 1, -1):
            moments[j] = scale * moments[j] + shift * moments[j - 1]


@kernel(_nrt=False)
def _near(series: Floats, width: float, gap: float, order: float, gauss: Floats) -> float:
    """One piece that ends `gap` before t, in panels that double in length away from t."""
    total, done = 0.0, 0.0
    while done < width:
        end = min(2 * done + gap, width)
        for j in range(gauss.shape[1]):
            back = done + (end - done) * (1 + gauss[0, j]) / 2
            weight = (end - done) / 2 * gauss[1, j] * (gap + back) ** (order - 1)
            total += weight * _clenshaw(series, 1 - 2 * back / width)
        done = end
    return total


@kernel(_nrt=False)
def _clenshaw(series: Floats, x: float) -> float:
    last, before = 0.0, 0.0
    for k in range(len(series) - 1, 0, -1):
        last, before = series[k] + 2 * x * last - before, last
    return float(series[0] + x * last - before)
