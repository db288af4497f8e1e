"""Proved enclosures of Mittag-Leffler functions, for the checker. Trusted.

An enclosure always holds the value. Where nothing better is known, an end is infinite.
"""

import math
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import pairwise

from flint import acb, arb

from fracverify.errors import InputError
from fracverify.exact.balls import precision, to_ball, to_fraction, to_interval
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, End, Interval, at_least, meet
from fracverify.exact.numbers import bits
from fracverify.special.nabla_series import ball_series, exact_series

LARGEST_ORDER = 10
LARGEST_BETA = 10**6
SUMMED_STEPS = 20_000

_BITS, _MOST_BITS = 64, 400
_EXACT_STEPS, _EXACT_BITS = 16, 64
_MOST_PIECES, _PIECE_WIDTH = 8, Fraction(1, 32)
_ONE = Interval.point(1)


def enclose_mittag_leffler(z: Interval, alpha: Interval, beta: Interval) -> Interval:
    """An interval that holds E_(alpha,beta)(z) for all real arguments in the given intervals."""
    if not (alpha.lo > 0 and alpha.hi <= LARGEST_ORDER and max(-beta.lo, beta.hi) <= LARGEST_BETA):
        return REAL_LINE
    value = _hull([_over_z(z, part, other) for part, other in _boxes(alpha, beta)])
    if value.is_finite or not z.is_finite or beta.lo < 1:
        return value
    # Over x >= 1, 1/Gamma(x) never rises by a factor of 8/7, so the least parameters nearly bound every term.
    bound = _box(*map(Interval.point, (z.magnitude, alpha.lower, beta.lower))) * Interval.point(
        Fraction(8, 7)
    )
    return meet(value, Interval(-bound.hi, bound.hi))


@lru_cache(maxsize=1024)
def decay_enclosure(time: str, order: Interval, rate: Fraction, t: Fraction) -> Interval:
    """E_rate(t), the solution of D E = -rate E with E(0) = 1, over an interval of orders in (0, 1]."""
    _check(order, t)
    if time == "discrete":
        if rate <= -1 or t.denominator != 1:
            raise InputError("the discrete decay needs a rate above -1 and a whole number of steps")
    elif time != "continuous":
        raise InputError("is neither discrete nor continuous", key="time", value=time)
    if t == 0 or rate == 0:
        return _ONE
    if time == "discrete":
        # The decay is monotone in the order.
        values = [_discrete_decay(alpha, rate, int(t)) for alpha in {order.lower, order.upper}]
    else:
        values = [_continuous_decay(part, rate, t) for part in _pieces(order)]
    return meet(_hull(values), Interval(Fraction(0), Fraction(1)) if rate > 0 else at_least(1))


@lru_cache(maxsize=1024)
def response_enclosure(order: Interval, rate: Fraction, t: Fraction) -> Interval:
    """t^alpha E_(alpha,alpha+1)(-rate t^alpha), the solution of D h = 1 - rate h with h(0) = 0."""
    _check(order, t)
    if t == 0:
        return ZERO
    parts = _pieces(order)
    direct = _hull([_power(t, part) * _over_z(_argument(part, rate, t), part, part + _ONE) for part in parts])
    if rate == 0 or order.is_point:
        return direct
    return meet(
        direct, (_ONE - decay_enclosure("continuous", order, rate, t)) * Interval.point(1 / Fraction(rate))
    )


def _check(order: Interval, t: Fraction) -> None:
    if not (0 < order.lo <= order.hi <= 1 and t >= 0):
        raise InputError("a decay needs orders in (0, 1] and a time that is not negative")


def _hull(intervals: list[Interval]) -> Interval:
    return reduce(Interval.hull, intervals)


def _pieces(whole: Interval, width: Fraction = _PIECE_WIDTH, most: int = _MOST_PIECES) -> list[Interval]:
    count = min(most, max(1, math.ceil(2 * whole.radius / width)))
    return [
        Interval(*ends)
        for ends in pairwise(whole.lower + 2 * whole.radius * k / count for k in range(count + 1))
    ]


def _boxes(alpha: Interval, beta: Interval) -> list[tuple[Interval, Interval]]:
    orders = _pieces(alpha)
    others = _pieces(beta, 4 * _PIECE_WIDTH, max(2, _MOST_PIECES // len(orders)))
    return [(part, other) for part in orders for other in others]


def _power(t: Fraction, order: Interval) -> Interval:
    with precision(2 * _BITS):
        return _hull([to_interval(to_ball(t) ** to_ball(end)) for end in {order.lower, order.upper}])


def _argument(order: Interval, rate: Fraction, t: Fraction) -> Interval:
    return Interval.point(-rate) * _power(t, order)


def _over_z(z: Interval, alpha: Interval, beta: Interval) -> Interval:
    if z.lo >= 0 and z.is_finite and beta.is_point and alpha.hi > alpha.lo >= Fraction(3, 2) - beta.lower:
        # Gamma rises from 3/2 on, so each term after the first is positive, and falls as the order rises.
        lowest = _at(z.lo, Interval.point(alpha.upper), beta)
        return Interval(lowest.lo, _at(z.hi, Interval.point(alpha.lower), beta).hi)
    # Right of 0 the series has no negative term. Left of 0, E(-x) is completely monotone (Schneider, 1996).
    rises_on_the_left = alpha.hi <= 1 and beta.lo >= alpha.hi
    if rises_on_the_left or (z.lo >= 0 and beta.lo >= 0):
        if z.is_finite and z.radius <= z.magnitude / 2**_BITS:
            return meet(_box(z, alpha, beta), at_least(0))
        lowest = ZERO if z.lo == -INFINITY else _at(z.lo, alpha, beta)
        highest = REAL_LINE if z.hi == INFINITY else _at(z.hi, alpha, beta)
        return Interval(max(lowest.lo, Fraction(0)), highest.hi)
    if z.lo < 0 < z.hi:
        halves = (Interval(z.lo, Fraction(0)), Interval(Fraction(0), z.hi))
        return _hull([_over_z(half, alpha, beta) for half in halves])
    if not z.is_finite:
        return REAL_LINE
    return _hull([_box(part, alpha, beta) for part in _pieces(z, Fraction(1, 8))])


def _at(z: End, alpha: Interval, beta: Interval) -> Interval:
    return _box(Interval(z, z), alpha, beta)


@lru_cache(maxsize=4096)
def _box(z: Interval, alpha: Interval, beta: Interval) -> Interval:
    def arguments() -> tuple[acb, arb, arb]:
        return acb(to_ball(z)), to_ball(alpha), to_ball(beta)

    width = max(z.radius / (z.magnitude or 1), alpha.radius, beta.radius)
    from fracverify.special import classical_balls

    if width <= Fraction(1, 2**_BITS):
        value = classical_balls.refined(arguments, _BITS, _MOST_BITS)
    else:
        value = classical_balls.evaluated(arguments, 16 + int(1 / width).bit_length())
    with precision(2 * _BITS):
        return to_interval(value.real)


def _continuous_decay(order: Interval, rate: Fraction, t: Fraction) -> Interval:
    z = _argument(order, rate, t)
    value = _over_z(z, order, _ONE)
    if rate < 0 or not z.is_finite:
        return value
    # For wide orders: E(-x) is log-convex with slope above -8/7 at 0, and at most 1/(1 + x) (Simon, 2014).
    with precision(2 * _BITS):
        lowest = to_interval(to_ball(z.lower * 8 / 7).exp()).lo
    return meet(value, Interval(lowest, 1 / (1 - min(z.upper, Fraction(0)))))


def _discrete_decay(alpha: Fraction, rate: Fraction, steps: int) -> Interval:
    if steps <= _EXACT_STEPS and max(bits(alpha), bits(rate)) <= _EXACT_BITS:
        return Interval.point(to_fraction(exact_series(-rate, alpha, Fraction(1), steps)[steps - 1]))
    with precision(2 * _BITS):
        geometric = to_interval((-steps * to_ball(1 + rate).log()).exp())
        if alpha == 1:
            return geometric
        if steps <= SUMMED_STEPS:
            return to_interval(ball_series(-rate, alpha, Fraction(1), steps)[steps - 1])
    if rate < 0:
        return Interval(Fraction(1), geometric.hi)
    with precision(2 * _BITS + steps.bit_length()):
        n, a, c = arb(steps), to_ball(alpha), to_ball(rate)
        tail = ((n - a).lgamma() - n.lgamma()).exp() * to_ball(1 - alpha).rgamma()
        mass = ((n + a).lgamma() - n.lgamma()).exp() * (1 + a).rgamma()
        return Interval(to_interval(tail / (c + tail)).lo, to_interval(1 / (1 + c * mass)).hi)
