"""Arrays of complex balls in double precision, for work on many frequencies at once.

Only +, -, *, / and the square root of IEEE 754 are trusted, and a matrix product that sums its terms in
some order. Each radius takes in the rounding errors. An overflow gives inf or nan, which passes no test.
Callers silence NumPy's warnings about those.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import acb
from numpy.typing import NDArray

from fracverify.exact.balls import to_interval
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Floats, to_floats

Complexes = NDArray[np.complex128]
Flags = NDArray[np.bool_]

_ROUNDING = 2.0**-50
"""Eight times the unit roundoff. It bounds the relative error of a complex sum, product or reciprocal."""
_UNDERFLOW = 2.0**-400
_EXP_TERMS, _MOST_SQUARINGS = 16, 42


def above(value: Floats, operations: int = 4) -> Floats:
    """At least the exact value of a sum or product of nonnegative floats, with twice so many operations."""
    return value * (1 + operations * _ROUNDING) + _UNDERFLOW


def modulus(value: Complexes) -> Floats:
    """An upper bound."""
    return above(np.sqrt(value.real**2 + value.imag**2), 1)


@dataclass(frozen=True, eq=False)
class FloatBalls:
    middle: Complexes
    radius: Floats
    """Of the same shape."""

    @staticmethod
    def exact(values: Any) -> "FloatBalls":
        middle = np.asarray(values, dtype=np.complex128)
        return FloatBalls(middle, np.zeros(middle.shape))

    @staticmethod
    def between(low: Floats, high: Floats) -> "FloatBalls":
        """Real balls that hold the intervals, even if each end has been rounded once."""
        radius = above((high - low) / 2 + _ROUNDING * np.maximum(-low, high))
        return FloatBalls(np.asarray((low + high) / 2, dtype=np.complex128), radius)

    @staticmethod
    def of(intervals: Iterable[Interval]) -> "FloatBalls":
        return FloatBalls.within(Bounds.of(intervals))

    @staticmethod
    def within(bounds: Bounds) -> "FloatBalls":
        low = to_floats(bounds.lo)
        return FloatBalls.between(low, low if bounds.lo is bounds.hi else to_floats(bounds.hi))

    @staticmethod
    def holding(value: acb) -> "FloatBalls":
        """One ball, from one of Arb's."""
        spans = [to_interval(value.real), to_interval(value.imag)]
        if not all(span.is_finite and span.magnitude < 10**300 for span in spans):
            return around_zero(np.full(1, np.inf))
        parts = FloatBalls.of(spans)
        return parts[:1] + parts[1:] * 1j

    @staticmethod
    def joined(parts: "Iterable[FloatBalls]", axis: int = 0) -> "FloatBalls":
        middles, radii = zip(*((part.middle, part.radius) for part in parts), strict=True)
        return FloatBalls(np.concatenate(middles, axis), np.concatenate(radii, axis))

    @property
    def magnitude(self) -> Floats:
        """An upper bound on the modulus."""
        return above(modulus(self.middle) + self.radius, 1)

    @property
    def real(self) -> "FloatBalls":
        return FloatBalls(self.middle.real.astype(np.complex128), self.radius)

    @property
    def centre(self) -> "FloatBalls":
        return FloatBalls.exact(self.middle)

    def widened(self, extra: Floats | float) -> "FloatBalls":
        return FloatBalls(self.middle, above(self.radius + extra, 1))

    def replaced(self, where: Flags, other: "FloatBalls") -> "FloatBalls":
        return FloatBalls(
            np.where(where, other.middle, self.middle), np.where(where, other.radius, self.radius)
        )

    def tighter(self, other: "FloatBalls") -> "FloatBalls":
        """Of two enclosures of the same values, the smaller in each entry."""
        return self.replaced(~(self.radius <= other.radius) & np.isfinite(other.radius), other)

    def sum(self, axis: int) -> "FloatBalls":
        count = self.middle.shape[axis]
        errors = self.radius + count * _ROUNDING * modulus(self.middle)
        return FloatBalls(self.middle.sum(axis), above(errors.sum(axis), count + 2))

    def __len__(self) -> int:
        return len(self.middle)

    def __getitem__(self, index: Any) -> "FloatBalls":
        return FloatBalls(self.middle[index], self.radius[index])

    def __neg__(self) -> "FloatBalls":
        return FloatBalls(-self.middle, self.radius)

    def __add__(self, other: "FloatBalls | complex") -> "FloatBalls":
        other = _as_balls(other)
        middle = self.middle + other.middle
        return FloatBalls(middle, above(self.radius + other.radius + _ROUNDING * modulus(middle)))

    def __sub__(self, other: "FloatBalls | complex") -> "FloatBalls":
        return self + -other

    def __mul__(self, other: "FloatBalls | complex") -> "FloatBalls":
        other = _as_balls(other)
        own, its = modulus(self.middle), modulus(other.middle)
        radius = own * (other.radius + _ROUNDING * its) + self.radius * (its + other.radius)
        return FloatBalls(self.middle * other.middle, above(radius))

    def __matmul__(self, other: "FloatBalls") -> "FloatBalls":
        terms, its = self.middle.shape[-1] + 4, modulus(other.middle)
        radius = modulus(self.middle) @ (other.radius + terms * _ROUNDING * its)
        if self.radius.any():
            radius += self.radius @ (its + other.radius)
        return FloatBalls(self.middle @ other.middle, above(radius, terms))

    def reciprocal(self) -> "FloatBalls":
        """With y near 1/z and d = 1 - y z, 1/z is y/(1 - d)."""
        hint = FloatBalls.exact(1 / self.middle)
        return hint.widened(above(hint.magnitude * _geometric((self * hint - 1).magnitude)))

    def exp(self) -> "FloatBalls":
        centre = _exp(self.middle)
        growth: Floats = self.radius / (1 - self.radius / 2)
        if not (self.radius <= 1).all():
            growth = np.where(self.radius <= 1, growth, _exp(self.radius.astype(np.complex128)).magnitude - 1)
        return centre.widened(above(centre.magnitude * growth))

    def log(self) -> "FloatBalls":
        """The principal branch, where the ball lies within 3 radians of the positive axis."""
        hint = FloatBalls.exact(np.log(self.middle))
        error = _geometric((self * (-hint).exp() - 1).magnitude)
        return hint.widened(np.where(abs(hint.middle.imag) + error < 3, error, np.inf))


PI = FloatBalls.exact(math.pi).widened(2.0**-51)


def around_zero(radius: Floats) -> FloatBalls:
    return FloatBalls(np.zeros(radius.shape, dtype=np.complex128), radius)


def _as_balls(value: FloatBalls | complex) -> FloatBalls:
    return value if isinstance(value, FloatBalls) else FloatBalls.exact(value)


def _geometric(ratio: Floats) -> Floats:
    """Bounds the sum of ratio^k over k >= 1."""
    return np.where(ratio < 1, above(ratio / (1 - ratio)), np.inf)


def _exp(point: Complexes) -> FloatBalls:
    """Taylor's polynomial at a modulus of at most 1/2, then k squarings.

    The polynomial is within a relative 2^-48. A squaring doubles that and adds 2^-51, so the result is
    within a relative 2^(k - 46) of the true value, and of itself, for k up to 42.
    """
    size = modulus(point)
    squarings = np.clip(np.frexp(size)[1] + 1, 0, _MOST_SQUARINGS)
    scales = np.ldexp(1.0, -squarings)
    small, value = point * scales, np.ones_like(point)
    for term in range(_EXP_TERMS, 0, -1):
        value = 1 + value * small * (1 / term)
    for step in range(int(squarings.max(initial=0))):
        value = np.where(step < squarings, value * value, value)
    radius = above(modulus(value) * 2.0**-46 / scales)
    return FloatBalls(value, np.where(size * scales <= 0.5, radius, np.inf))
