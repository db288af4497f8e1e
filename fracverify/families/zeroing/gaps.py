"""Looks in floating point for the times at which A(t) and B(t) share an eigenvalue."""

from collections.abc import Iterator

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.families.zeroing.trusted.blocks import Block, Pair

_ZOOMS = 14
_MOST_DIPS = 6
_CLOSED = 1e-3


def sampled(block: Block, times: Floats) -> Floats:
    """The matrix at each time."""
    values = np.empty((len(times), len(block), len(block[0])))
    for i, row in enumerate(block):
        for j, entry in enumerate(row):
            values[:, i, j] = evaluate(entry, {"t": times})
    return values


def gaps(pair: Pair, times: Floats) -> tuple[Floats, Floats]:
    """The least distance between the two spectra, and the sign of the product of all differences."""
    a, b = sampled(pair.a, times), sampled(pair.b, times)
    real = np.isfinite(a).all(axis=(1, 2)) & np.isfinite(b).all(axis=(1, 2))
    gap, sign = np.full(len(times), np.inf), np.zeros(len(times))
    with np.errstate(all="ignore"):
        differences = np.linalg.eigvals(a[real])[:, :, None] - np.linalg.eigvals(b[real])[:, None, :]
        gap[real] = np.abs(differences).min(axis=(1, 2))
    # The differences that are not real come in conjugate pairs, with equal real parts.
    sign[real] = np.sign(differences.real).prod(axis=(1, 2))
    return gap, sign


def suspects(pair: Pair, times: Floats) -> Iterator[float]:
    """Times at which the gap may close: the first change of sign, and dips that come close to 0."""
    gap, sign = gaps(pair, times)
    for k in np.flatnonzero(sign[:-1] * sign[1:] < 0)[:1]:
        yield _zoom(pair, times[k], times[k + 1])
    padded = np.pad(gap, 1, mode="reflect")
    lower, higher = np.minimum(padded[:-2], padded[2:]), np.maximum(padded[:-2], padded[2:])
    dips = np.flatnonzero((gap <= lower) & (gap <= 0.8 * higher) & np.isfinite(gap))
    deepest = dips[np.argsort(gap[dips], kind="stable")[:_MOST_DIPS]]
    for k in np.union1d(dips[:_MOST_DIPS], deepest):
        time = _zoom(pair, times[max(k - 1, 0)], times[min(k + 1, len(times) - 1)])
        if gaps(pair, np.array([time]))[0][0] <= _CLOSED * max(higher[k], np.median(gap)):
            yield time


def _zoom(pair: Pair, low: float, high: float) -> float:
    for _ in range(_ZOOMS):
        times = np.linspace(low, high, 17)
        gap, sign = gaps(pair, times)
        changes = np.flatnonzero(sign[:-1] * sign[1:] < 0)
        # Near a touch, rounding makes a whole stretch look level; its middle is the best guess.
        level = np.flatnonzero(gap == gap.min())
        first, last = (changes[0], changes[0] + 1) if len(changes) else (level[0] - 1, level[-1] + 1)
        low, high = times[max(first, 0)], times[min(last, 16)]
    return float(low + high) / 2
