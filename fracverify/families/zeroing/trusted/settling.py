"""The time that e' = -gain phi(e) takes to reach 0, bounded from above in closed form.

With u = |e|^(1-r), the equation is u' = -gain (1-r) g(u). `_near` integrates 1/g from 0 to a point
up to 1, and `_far` from a point past 1 to infinity.
"""

from fractions import Fraction
from itertools import pairwise

from flint import arb

from fracverify.checker.rule import Rejected
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import round_up

_PIECES = 128
_EXTREME = 1000
"""Arb's hypergeometric functions slow down past such parameters."""


def settling_time(activation: str, error: Fraction | None, power: Interval, exponent: Fraction) -> Fraction:
    """At gain 1, from |e(0)| <= error (None for every start), for each r in `power` and p >= exponent."""
    if error == 0:
        return Fraction(0)
    if power.lower < Fraction(1, _EXTREME):
        raise Rejected(f"settling times are bounded only for a power of at least 1/{_EXTREME}")
    pieces = 1 if power.is_point else _PIECES
    ends = [power.lower + 2 * power.radius * Fraction(k, pieces) for k in range(pieces + 1)]
    p = min(exponent, Fraction(_EXTREME))
    return round_up(max(_bound(activation, error, low, high, p) for low, high in pairwise(ends)), 9)


def _bound(activation: str, error: Fraction | None, low: Fraction, high: Fraction, p: Fraction) -> Fraction:
    """Each factor is taken at the end of [low, high] where it is largest."""
    for bits in (128, 1024, 8192):
        with precision(bits):
            one = arb(1)
            if error is not None and error <= 1:
                integral = _near(activation, to_ball(error) ** to_ball(1 - high), low, to_ball(p))
            else:
                integral = _near(activation, one, low, to_ball(p)) + _far(activation, one, high, p)
                if error is not None:
                    integral -= _far(activation, to_ball(error) ** to_ball(1 - low), high, p)
            if integral.rel_accuracy_bits() > 50:
                return to_interval(integral).upper / (1 - high)
    raise Rejected("the settling time could not be enclosed")


def _near(activation: str, u: arb, r: Fraction, p: arb) -> arb:
    if activation == "sign-bi-power":
        m = r / (1 + r)
        return 2 * u * _gauss(Fraction(1), m, -(u ** to_ball(1 / m)))
    if activation == "power":
        return u.log1p() if p == 1 else ((1 - p) * u.log1p()).expm1() / (1 - p)
    return -(-p * u).expm1() / p if activation == "exponential" else u


def _far(activation: str, u: arb, r: Fraction, p: Fraction) -> arb:
    static = to_ball(r) * u ** to_ball(-1 / r)
    if activation == "sign-bi-power":
        return 2 * static * _gauss(Fraction(1), 1 / (1 + r), -(u ** to_ball(-1 - 1 / r)))
    if activation == "power":
        return u ** to_ball(-p - 1 / r) / to_ball(p + 1 / r) * _gauss(p, p + 1 / r, -1 / u)
    if activation == "exponential":
        return u ** to_ball(-1 / r) * (to_ball(p) * u).expint(to_ball(1 + 1 / r))
    return static


def _gauss(a: Fraction, b: Fraction, z: arb) -> arb:
    """2F1(a, b; b + 1; z) for z in [-1, 0], by Pfaff's transformation, whose series has positive terms."""
    return (1 - z) ** to_ball(-a) * (z / (z - 1)).hypgeom_2f1(to_ball(a), arb(1), to_ball(b + 1))
