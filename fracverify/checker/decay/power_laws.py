"""The supersolution B(t) = (1 + t/scale)^-exponent, which serves several orders and unbounded lags at once.

At every order with 0 < exponent <= alpha <= 1, D B >= -C (scale + t)^-alpha, where C is 1 in continuous time
and 3 in discrete time. The proof is in docs/rules/power-laws.md.
"""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.timing import Timing
from fracverify.checker.rule import demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.numbers import round_up


@dataclass(frozen=True)
class Power:
    scale: Fraction
    exponent: Fraction

    def lag_cost(self, timing: Timing) -> Fraction:
        """An upper bound on B(t - lag)/B(t), where B is 1 before 0."""
        demand(timing.pace > 0, "a lag grows as fast as t, which leaves no power law")
        return _power_up((1 + timing.lag / self.scale) / timing.pace, self.exponent)


def power_law(timing: Timing, rate: Fraction, exponent: Fraction) -> Power:
    """The B with D B >= -rate B^(alpha/exponent) at each order alpha. As B <= 1, also D B >= -rate B."""
    demand(0 < exponent <= timing.order.lo, "the exponent must be positive, and at most every order")
    ratio = (3 if timing.time == "discrete" else 1) / rate
    return Power(_power_up(ratio, 1 / (timing.order.lower if ratio > 1 else timing.order.upper)), exponent)


def _power_up(base: Fraction, exponent: Fraction) -> Fraction:
    if base == 1 or exponent == 1:
        return round_up(base)
    with precision(64):
        return round_up(to_interval(to_ball(base) ** to_ball(exponent)).upper)
