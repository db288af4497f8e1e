"""Laplace transforms of the ways to read the past, enclosed for Re w >= 0.

A lag has the transform exp(-w lag), and a kernel k the integral of k(s) exp(-w s).
"""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import acb, arb

from fracverify.checker.spectra.float_balls import FloatBalls, above, around_zero
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.matrices import Floats

_SERIES_TERMS, _SERIES_REACH = 48, 8


def delayed(w: FloatBalls, lags: FloatBalls) -> FloatBalls:
    """exp(-w lag) at the points of w with Re w >= 0. Once it may have turned far, it is the unit disc."""
    exponent = -(w * lags)
    centre = exponent.centre.exp()
    # Both the true exponent and the centre lie in the left half plane, where exp has a slope of at most 1.
    by_slope = centre.widened(np.where(exponent.middle.real <= 0, exponent.radius, np.inf))
    by_growth = centre.widened(
        np.where(exponent.radius < 1, above(2 * centre.magnitude * exponent.radius), np.inf)
    )
    return by_slope.tighter(by_growth).tighter(around_zero(np.ones(centre.radius.shape)))


def moment(power: int, z: FloatBalls) -> FloatBalls:
    """The integral of v^power exp(-z v) over 0 <= v <= 1."""
    largest = (-z).real.centre.exp().magnitude
    # The slope in z is at most this bound on |exp(-z v)|, times the integral of v^(power + 1).
    height = above(np.maximum(largest, 1) * around_zero(z.radius).exp().magnitude)
    return (
        _by_series(power, z.centre)
        .widened(above(z.radius * height / (power + 2)))
        .tighter(_by_parts(power, z, (-z).exp()))
    )


def _by_series(power: int, z: FloatBalls) -> FloatBalls:
    near, value = z.magnitude <= _SERIES_REACH, np.zeros_like(z.middle)
    point = np.where(near, z.middle, 0)
    for term in range(_SERIES_TERMS, -1, -1):
        value = 1 / (power + term + 1) - value * point * (1 / (term + 1))
    # Term j has j + 1 roundings of 2^-50 at most, which sum to (1 + |z|) e^|z| of them. The tail is far less.
    errors = (
        2.0**-49
        * (1 + z.magnitude)
        * np.ldexp(1.0, np.ceil(1.5 * np.where(near, z.magnitude, 0)).astype(int))
    )
    return FloatBalls(value, np.where(near, errors, np.inf))


def _by_parts(power: int, z: FloatBalls, at_end: FloatBalls) -> FloatBalls:
    inverse = z.reciprocal()
    value = (-at_end + 1) * inverse
    for lower in range(1, power + 1):
        value = (value * lower - at_end) * inverse
    return value


@dataclass(frozen=True, eq=False)
class KernelPieces:
    """The kernels factor v^power exp(-rate v), for 0 <= v = s - start <= length. One entry for each."""

    power: int
    factor: FloatBalls
    rate: FloatBalls
    start: FloatBalls
    length: FloatBalls

    def at(self, w: FloatBalls) -> FloatBalls:
        column = w[:, None]
        z = (column + self.rate) * self.length
        at_end = (-(self.rate * self.length)).exp() * delayed(column, self.length)
        shape = moment(self.power, z).tighter(_by_parts(self.power, z, at_end))
        return (self._scale * shape * delayed(column, self.start)).sum(1)

    @property
    def mass(self) -> Floats:
        shape = moment(self.power, (self.rate.real * self.length))
        return around_zero((self._scale * shape).magnitude).sum(0).magnitude

    @property
    def _scale(self) -> FloatBalls:
        return math.prod([self.length] * (self.power + 1), start=self.factor)


@dataclass(frozen=True, eq=False)
class GammaKernel:
    """factor s^power exp(-rate s) for all s > 0, where power > -1 and the rate has a positive real part."""

    power: Interval
    factor: FloatBalls
    rate: FloatBalls

    def at(self, w: FloatBalls) -> FloatBalls:
        return self._with(w + self.rate)

    @property
    def mass(self) -> Floats:
        return self._with(self.rate.real).magnitude

    def _with(self, shifted: FloatBalls) -> FloatBalls:
        with precision(64):
            gamma = to_interval((to_ball(self.power) + arb(1)).gamma())
        constants = FloatBalls.of([self.power, gamma])
        return self.factor * constants[1] * (-(constants[0] + 1) * shifted.log()).exp()


@dataclass(frozen=True, eq=False)
class CutGammaKernel:
    """factor s^power exp(-rate s) for 0 < s <= end, where power > -1. Its transform is Kummer's function."""

    power: Interval
    factor: acb
    rate: acb
    end: Interval

    def at(self, w: FloatBalls) -> FloatBalls:
        with precision(96):
            values = [self._with(self.factor, self.rate + complex(middle)) for middle in w.middle]
        # Between two points with Re w >= 0, the slope in w is at most the mass times the end.
        moves = around_zero(w.radius) * around_zero(self.mass) * FloatBalls.of([self.end])
        return FloatBalls.joined(map(FloatBalls.holding, values)).widened(
            np.where(w.middle.real >= 0, moves.magnitude, np.inf)
        )

    @functools.cached_property
    def mass(self) -> Floats:
        with precision(96):
            return FloatBalls.holding(self._with(acb(abs(self.factor)), acb(self.rate.real))).magnitude

    def _with(self, factor: acb, shifted: acb) -> acb:
        power, end = to_ball(self.power) + 1, to_ball(self.end)
        return factor * end**power / power * (-shifted * end).hypgeom_1f1(power, power + 1)


Part = KernelPieces | GammaKernel | CutGammaKernel


@dataclass(frozen=True, eq=False)
class KernelTransform:
    """Of a real kernel that differs from the sum of its parts by at most `error`, in the integral."""

    parts: tuple[Part, ...]
    error: float = 0.0

    def at(self, w: FloatBalls) -> FloatBalls:
        total = sum((part.at(w) for part in self.parts), around_zero(np.full(len(w), self.error)))
        return total.tighter(around_zero(np.full(len(w), self.mass)))

    @functools.cached_property
    def integral(self) -> Interval:
        with np.errstate(all="ignore"):
            value = self.at(FloatBalls.exact([0]))
        if not np.isfinite(value.radius[0]):
            return REAL_LINE
        middle, radius = Fraction(value.middle[0].real), Fraction(value.radius[0])
        return Interval(middle - radius, middle + radius)

    @functools.cached_property
    def mass(self) -> float:
        """A bound on the integral of the kernel's modulus."""
        return float(
            above(np.hstack([self.error, *(part.mass for part in self.parts)]).sum(), len(self.parts) + 1)
        )
