"""The law e' = -gain phi(e) that each entry of a zeroing network's residual obeys.

In u = |e|^(1-r) it reads u' = -gain (1-r) g(u) with g(0) > 0, so u crosses 0 at a finite speed and nothing
chatters. The time left, the integral of 1/g, is tabulated by quadrature and then inverted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of
from fracverify.families.zeroing.trusted.model import Sylvester

_LEAST_GAIN, _LEAST_SHARE = 1e-100, 1e-7
"""Past these, floats overflow or lose the digits of 1 - r."""
_NODES = 8000
_FOLDS = 40.0
"""Past this many e-foldings of g, no time is left that a float could show."""


@dataclass(frozen=True)
class ResidualLaw:
    activation: str
    gain: float
    power: float
    exponent: float

    @staticmethod
    def of(form: Sylvester) -> "ResidualLaw":
        gain, power, exponent = map(float_of, (form.gain, form.power, form.exponent))
        if gain < _LEAST_GAIN or not _LEAST_SHARE <= power <= 1 - _LEAST_SHARE:
            raise SimulationError(
                f"a simulation needs a gain of at least {_LEAST_GAIN:g}, "
                f"and a power at least {_LEAST_SHARE:g} away from 0 and from 1"
            )
        return ResidualLaw(form.activation, gain, power, exponent)

    def phi(self, errors: Floats) -> Floats:
        if self.activation == "linear":
            return errors
        sizes = np.abs(errors)
        return np.asarray(np.sign(errors) * sizes**self.power * self._speed(sizes ** (1 - self.power)))

    def settling_time(self, error: float) -> float:
        if self.activation == "linear":
            return np.inf if error else 0.0
        return float(self._time_left(np.array([error]), *self._table())[0])

    def flow(self, starts: Floats, times: ArrayLike) -> Floats:
        """By [time][start]."""
        elapsed = np.asarray(times, dtype=np.float64)[:, None]
        if self.activation == "linear":
            return np.asarray(starts * np.exp(-self.gain * elapsed))
        nodes, durations = self._table()
        left = np.maximum(self._time_left(starts, nodes, durations) - elapsed, 0)
        k = np.clip(np.searchsorted(durations, left) - 1, 0, len(nodes) - 2)
        step = durations[k + 1] - durations[k]
        s, rise = (left - durations[k]) / step, nodes[k + 1] - nodes[k]
        slopes = self.gain * (1 - self.power) * self._speed(nodes)
        bend = (1 - s) * (slopes[k] * step - rise) - s * (slopes[k + 1] * step - rise)
        u = np.maximum(nodes[k] + s * (rise + (1 - s) * bend), 0)
        sizes = np.minimum(u ** (1 / (1 - self.power)), np.abs(starts))
        return np.where(elapsed > 0, np.sign(starts) * sizes, starts)

    def _speed(self, u: Floats) -> Floats:
        """g(u)."""
        with np.errstate(over="ignore"):
            steep = u ** (1 + 1 / self.power)
            if self.activation == "sign-bi-power":
                return np.asarray((1 + steep) / 2)
            growth = {"static": 0 * u, "power": np.log1p(u), "exponential": u}[self.activation]
            return np.asarray(np.exp(self.exponent * growth) * np.maximum(steep, 1))

    def _duration(self, low: Floats, high: Floats) -> Floats:
        points, weights = np.polynomial.legendre.leggauss(4)
        u = low[:, None] + np.outer(high - low, (points + 1) / 2)
        return np.asarray((high - low) / 2 * (1 / self._speed(u) @ weights) / (self.gain * (1 - self.power)))

    def _table(self) -> tuple[Floats, Floats]:
        """Rising values of u, and the time left at each. They are dense where g bends, and hold u = 1."""
        small = np.geomspace(1e-4 / max(self.exponent, 1), 1, _NODES)
        around_one = np.exp(_FOLDS * self.power * np.arange(-_NODES, _NODES + 1) / _NODES)
        nodes = np.union1d(np.append(small, 0), around_one)
        durations = np.append(0, np.cumsum(self._duration(nodes[:-1], nodes[1:])))
        distinct = np.append(True, np.diff(durations) > 0)
        return nodes[distinct], durations[distinct]

    def _time_left(self, errors: Floats, nodes: Floats, durations: Floats) -> Floats:
        u = np.minimum(np.abs(errors) ** (1 - self.power), nodes[-1])
        k = np.searchsorted(nodes, u, side="right") - 1
        return np.asarray(durations[k] + self._duration(nodes[k], u))
