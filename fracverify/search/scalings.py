"""Scalings of a loop's links that bring its gain down on a grid of frequencies.

The logarithm of the gain is convex in those of the scalings. A Schatten norm smooths it for L-BFGS.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fracverify.checker.loop.gain import Transfer
from fracverify.checker.spectra.axis import Cells
from fracverify.checker.spectra.float_balls import Complexes
from fracverify.checker.spectra.invertible import inverses
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats
from fracverify.search.lbfgs import minimise
from fracverify.search.neighbours import hints

COMFORTABLE = 0.9
_STAGES = ((3, 1.3), (5, 1.04), (8, 1.01), (10, 1.0))
"""Squarings, and the gain from which a sharper stage is not worth trying."""
_LOG_POINTS, _MOST_EVEN_POINTS, _ACTIVE_ENTRIES, _WIDEST_LOG = 32, 48, 2000, 30.0
_SINGLE_PRECISION_FROM = 32


@dataclass(frozen=True)
class Peak:
    gain: float
    place: float
    """The u of `Characteristic`."""


class Response:
    """A loop's transfer matrix in floats, at the values of u that have been added."""

    def __init__(self, transfer: Transfer) -> None:
        self._transfer, self.places = transfer, np.zeros(0)
        self._matrices: Complexes = np.zeros((0, len(transfer.sources), transfer.ends.max() + 1), complex)
        self._level, self._key = np.log(transfer.gains) / 2, (Response, *transfer.starts, *transfer.ends)
        self.logs: Floats = self._level + hints().get(self._key, 0)
        self._last: tuple[Floats, Floats] = self.logs, np.zeros(0)

    def add(self, places: Floats) -> None:
        sets, right = self._transfer.equations(Cells(places, places))
        found = self._transfer.sources.middle @ inverses(sets.centres.middle) @ right.middle
        self.places, self._matrices = np.append(self.places, places), np.concatenate([self._matrices, found])

    def floor(self) -> Peak:
        """No scalings do better: this is the spectral radius of the loop with each link at its full gain."""
        transfer = self._transfer
        links = np.zeros(self._matrices.shape[:0:-1])
        links[transfer.ends, transfer.starts] = transfer.gains
        rows = self._active(self._gains(self.logs), 3)
        radii = abs(np.linalg.eigvals(self._matrices[rows] @ links)).max(axis=1)
        return Peak(float(radii.max()), float(self.places[rows[radii.argmax()]]))

    def lower(self, enough: float = COMFORTABLE) -> Peak:
        """Moves `logs`, and gives the gain that is left."""
        gains = self._gains(self.logs)
        for squarings, hopeless in _STAGES:
            if gains.max() < enough or len(self.logs) == 1:
                break
            rows = self._active(gains, 10)
            for _ in range(4):
                logs = self._descend(self._matrices[rows], squarings)
                found = self._gains(logs)
                if found.max() < gains.max():
                    self.logs, gains = logs, found
                if found.max() <= found[rows].max() * 1.002 or gains.max() < enough:
                    break
                rows = np.union1d(rows, self._active(found, 6))
            if gains.max() > hopeless or (squarings > 3 and gains.max() < 2 - hopeless):
                break
        if gains.max() < 2:
            hints()[self._key] = self.logs - self._level
        return Peak(float(gains.max()), float(self.places[gains.argmax()]))

    def _active(self, gains: Floats, least: int) -> Any:
        return np.argsort(-gains)[: max(least, _ACTIVE_ENTRIES * least // 10 // self._matrices[0].size)]

    def _weights(self, logs: Floats) -> tuple[Floats, Floats]:
        return self._transfer.weights(np.exp(logs))

    def _gains(self, logs: Floats) -> Floats:
        q, p = self._weights(logs)
        if self._last[0] is not logs or len(self._last[1]) < len(self.places):
            self._last = logs, np.exp(_schatten(q[:, None] * self._matrices * p, 9)[0])
        return self._last[1]

    def _descend(self, matrices: Complexes, squarings: int) -> Floats:
        transfer, power = self._transfer, 2 * (2**squarings + 1)
        ends = self._level - _WIDEST_LOG, self._level + _WIDEST_LOG

        def objective(free: Floats) -> tuple[float, Floats]:
            logs = np.clip(free, *ends)
            q, p = self._weights(logs)
            norms, shares = _schatten(q[:, None] * matrices * p, squarings)
            parts = np.exp(power * (norms - norms.max()))
            shares = np.tensordot(parts / parts.sum(), shares, 1)
            squares = np.exp(2 * logs)
            by_source = squares * (shares.sum(axis=1) / q**2)[transfer.starts]
            by_target = transfer.gains**2 / squares * (shares.sum(axis=0) / p**2)[transfer.ends]
            return float(norms.max() + np.log(parts.sum()) / power), (by_source - by_target) * (logs == free)

        found, _ = minimise(
            objective,
            self.logs,
            60,
            least_fall=0.002 / power,
            least_slope=1e-4,
            is_enough=lambda value: value < np.log(0.9 * COMFORTABLE),
        )
        return np.asarray(np.clip(found, *ends))


def first_grid(transfer: Transfer) -> Floats:
    """Values of u: evenly spaced where s^order is of the matrices' size, and then in step with the lags."""
    linear = transfer.linear
    orders = [float(order.middle) for order in linear.orders]
    centres = (linear.present, *(delay.weights for delay in linear.delays if not delay.neutral))
    size = sum(np.linalg.norm(each.floats[0]) for each in centres) / np.sqrt(linear.size) + 1e-100
    corners = [np.log(size * share) / order for share in (0.03, 3) for order in (min(orders), max(orders))]
    unit, top = (np.pi, 0.0) if linear.time == "discrete" else (1.0, max(corners))
    places = np.linspace(min(*corners, top - 3) - np.log(unit), top, _LOG_POINTS)
    longest = max(
        (float(each.read.hi) for each in linear.delays if isinstance(each.read, Interval)), default=0
    )
    even = np.log(np.arange(1, _MOST_EVEN_POINTS) * 0.4 / unit / longest) if longest else np.zeros(0)
    return np.concatenate([places, even[even < top]])


def _schatten(matrices: Complexes, squarings: int) -> tuple[Floats, Floats]:
    """The logarithm of each norm of order 2^(squarings + 1) + 2, and its slope in those of the moduli."""
    sizes = np.linalg.norm(matrices, axis=(1, 2)) + 1e-150
    units: Any = matrices / sizes[:, None, None]
    units = units if units.imag.any() else units.real
    if units.shape[-1] >= _SINGLE_PRECISION_FROM:
        units = units.astype(np.complex64 if np.iscomplexobj(units) else np.float32)
    power, logs = units @ units.conj().swapaxes(1, 2), np.zeros(len(matrices))
    for _ in range(squarings):
        traces = np.einsum("kii->k", power).real + 1e-30
        power = power * (1 / traces)[:, None, None]
        power, logs = power @ power, 2 * (logs + np.log(traces, dtype=float))
    shares = (units.conj() * (power @ units)).real.astype(float)
    totals = shares.sum(axis=(1, 2)) + 1e-300
    return np.log(sizes) + (logs + np.log(totals)) / (2 * (2**squarings + 1)), shares / totals[:, None, None]
