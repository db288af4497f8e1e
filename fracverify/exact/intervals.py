"""Closed intervals of real numbers with rational ends. An end may be infinite."""

import math
from dataclasses import dataclass
from fractions import Fraction

from fracverify.exact.numbers import exact_text

INFINITY = math.inf
End = Fraction | float
"""A fraction, or plus or minus INFINITY. No other float is ever an end."""


class Unbounded(ArithmeticError):
    """A finite bound was asked of an interval that has none."""


@dataclass(frozen=True, slots=True)
class Interval:
    lo: End
    hi: End

    @staticmethod
    def point(value: Fraction | int) -> "Interval":
        end = value if isinstance(value, Fraction) else Fraction(value)
        return Interval(end, end)

    @property
    def is_point(self) -> bool:
        return self.lo == self.hi

    @property
    def is_finite(self) -> bool:
        return not (isinstance(self.lo, float) or isinstance(self.hi, float))

    @property
    def lower(self) -> Fraction:
        """The lower end, which must be finite."""
        return _finite(self.lo)

    @property
    def upper(self) -> Fraction:
        """The upper end, which must be finite."""
        return _finite(self.hi)

    @property
    def middle(self) -> Fraction:
        return (self.lower + self.upper) / 2

    @property
    def radius(self) -> Fraction:
        return (self.upper - self.lower) / 2

    @property
    def magnitude(self) -> Fraction:
        return max(-self.lower, self.upper)

    def covers(self, other: "Interval") -> bool:
        return self.lo <= other.lo and other.hi <= self.hi

    def hull(self, other: "Interval") -> "Interval":
        return Interval(min(self.lo, other.lo), max(self.hi, other.hi))

    def __contains__(self, value: Fraction | int) -> bool:
        return self.lo <= value <= self.hi

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo)

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(_plus(self.lo, other.lo), _plus(self.hi, other.hi))

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        products = [_times(left, right) for left in (self.lo, self.hi) for right in (other.lo, other.hi)]
        return Interval(min(products), max(products))

    def __str__(self) -> str:
        lo, hi = (str(end) if isinstance(end, float) else exact_text(end) for end in (self.lo, self.hi))
        return lo if self.is_point else f"{lo} .. {hi}"


ZERO = Interval.point(0)
REAL_LINE = Interval(-INFINITY, INFINITY)


def meet(first: Interval, second: Interval) -> Interval:
    """The common part of two enclosures of the same values."""
    return Interval(max(first.lo, second.lo), min(first.hi, second.hi))


def at_least(lowest: Fraction | int) -> Interval:
    return Interval(Fraction(lowest), INFINITY)


def _finite(end: End) -> Fraction:
    if isinstance(end, float):
        raise Unbounded
    return end


# Python would turn the fraction into a float, which can overflow or underflow.
def _plus(left: End, right: End) -> End:
    if isinstance(left, float):
        return left
    return right if isinstance(right, float) else left + right


def _times(left: End, right: End) -> End:
    if left == 0 or right == 0:
        return Fraction(0)
    if isinstance(left, float) or isinstance(right, float):
        return INFINITY if (left > 0) == (right > 0) else -INFINITY
    return left * right
