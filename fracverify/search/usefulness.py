"""The one measure by which every search compares bounds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from fracverify.checker.envelope import Envelope

WORTH_A_SLOWER_RATE = 2.0
"""How many times tighter a bound must be, to replace the fastest. So a gain below this is final."""
_SAME_RATE = 0.96
Size = Fraction | float
T = TypeVar("T")


@dataclass(frozen=True)
class Curve:
    """gain * E_rate(t) + radius, for the starts within `reach`."""

    gain: Size
    rate: Size
    radius: Size = 0
    reach: Size = 1

    @staticmethod
    def of(envelope: Envelope) -> "Curve":
        reach = envelope.one_start_within
        return Curve(envelope.gain, envelope.rate, envelope.radius, 1 if reach is None else reach)

    @property
    def looseness(self) -> float:
        """The logarithm of the area under the curve, over t^alpha: at every order that goes as gain/rate.

        A radius lasts for ever, so it counts twice. A bound for few starts is worth that much less.
        """
        if self.rate <= 0 or self.reach <= 0:
            return math.inf
        return _log(self.gain) - _log(self.rate) + 2 * _log(self.radius or 1e-300) - _log(self.reach)


def ranked(options: Iterable[T], curve: Callable[[T], Curve]) -> list[T]:
    """The most useful first. Readers compare rates, so the fastest bounds count as tighter than they are."""
    curves = [(curve(option), option) for option in options]
    fastest = max((one.rate for one, _ in curves), default=0)

    def rank(one: Curve) -> float:
        leads = not one.radius and one.rate > 0 and one.rate / fastest >= _SAME_RATE
        return one.looseness - leads * math.log(WORTH_A_SLOWER_RATE)

    return [option for _, option in sorted(curves, key=lambda pair: rank(pair[0]))]


def _log(size: Size) -> float:
    """For fractions beyond the range of floats too."""
    if isinstance(size, Fraction):
        return math.log(size.numerator) - math.log(size.denominator)
    return math.log(size)
