"""The one measure by which every search compares bounds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from fracverify.checker.envelope import AnyEnvelope, PowerLaw

WORTH_A_SLOWER_RATE = 2.0
"""How many times tighter a bound must be, to replace the fastest. So a gain below this is final."""
_SAME_RATE = 0.96
Size = Fraction | float
T = TypeVar("T")


@dataclass(frozen=True)
class Curve:
    """gain * (a tail like 1/(rate t))^exponent + radius, for the starts within `reach`."""

    gain: Size
    rate: Size
    radius: Size = 0
    reach: Size = 1
    exponent: Size = 1

    @staticmethod
    def of(envelope: AnyEnvelope | None) -> "Curve":
        if envelope is None:
            return Curve(1, 0)
        reach = 1 if envelope.one_start_within is None else envelope.one_start_within
        if isinstance(envelope, PowerLaw):
            return Curve(envelope.gain, 1 / envelope.scale, envelope.radius, reach, envelope.exponent)
        return Curve(envelope.gain, envelope.rate, envelope.radius, reach, envelope.power)

    @property
    def looseness(self) -> float:
        """The logarithm of the area under the curve, over t^alpha: at every order that goes as gain/rate.

        Tails with other exponents are compared by the time at which they fall to a hundredth.
        A radius is a further factor. Sixteen times the reach is worth half the rate.
        """
        if self.rate <= 0 or self.reach <= 0:
            return math.inf
        fall = (_log(self.gain) + math.log(100)) / float(self.exponent) - math.log(100)
        return fall - _log(self.rate) + _log(self.radius or 1e-300) - _log(self.reach) / 4


def ranked(options: Iterable[T], curve: Callable[[T], Curve]) -> list[T]:
    """The most useful first. Readers compare rates, so the fastest bounds count as tighter than they are."""
    curves = [(curve(option), option) for option in options]
    fastest = max((one.rate for one, _ in curves), default=0)

    def rank(one: Curve) -> float:
        leads = not one.radius and one.reach == 1 and one.rate > 0 and one.rate / fastest >= _SAME_RATE
        return one.looseness - leads * math.log(WORTH_A_SLOWER_RATE)

    return [option for _, option in sorted(curves, key=lambda pair: rank(pair[0]))]


def _log(size: Size) -> float:
    """For fractions beyond the range of floats too."""
    if isinstance(size, Fraction):
        return math.log(size.numerator) - math.log(size.denominator)
    return math.log(size)
