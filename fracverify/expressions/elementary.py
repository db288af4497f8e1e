"""Each operator and function on intervals. A result holds every value, and is exact where it can be."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpz

from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, End, Interval, at_least
from fracverify.exact.intervals import meet as meet
from fracverify.exact.numbers import bits

_PRECISION = 128
_EXACT_BITS = 3000
_GAMMA_LEAST = Fraction("0.8856031944")
_GAMMA_TURNS = Interval(Fraction("1.4616321"), Fraction("1.4616322"))

ONE = Interval.point(1)
UNIT = Interval(Fraction(0), Fraction(1))
SWING = Interval(Fraction(-1), Fraction(1))
NONNEGATIVE = at_least(0)
with precision(_PRECISION):
    PI = to_interval(arb.pi())
_HALF_TURN = Interval(-PI.upper / 2, PI.upper / 2)


class Undefined(ArithmeticError):
    """A formula could not be proved to be real everywhere on a box."""


def trimmed(span: Interval) -> Interval:
    """Rounds long ends outwards, so that a chain of operations cannot make them grow without limit."""
    if _is_short(span.lo) and _is_short(span.hi):
        return span
    return _rising(lambda ball: ball, REAL_LINE, span)


def _is_short(end: End) -> bool:
    return isinstance(end, float) or (abs(end.numerator) | end.denominator).bit_length() <= _EXACT_BITS


def product(left: Interval, right: Interval) -> Interval:
    """The same as left * right, but by the signs of the ends, which is several times faster."""
    a, b, c, d = left.lo, left.hi, right.lo, right.hi
    if isinstance(a, float) or isinstance(b, float) or isinstance(c, float) or isinstance(d, float):
        return left * right
    if a is b and c is d:
        return Interval(value := a * c, value)
    if a.numerator >= 0:
        return Interval((a if c.numerator >= 0 else b) * c, (b if d.numerator >= 0 else a) * d)
    if b.numerator <= 0:
        return Interval((a if d.numerator >= 0 else b) * d, (b if c.numerator >= 0 else a) * c)
    return Interval(min(a * d, b * c), max(a * c, b * d))


@functools.lru_cache(maxsize=1024)
def _at(function: Callable[[arb], arb], point: Fraction) -> Interval:
    with precision(_PRECISION):
        return to_interval(function(to_ball(point)))


def _rising(function: Callable[[arb], arb], limits: Interval, span: Interval) -> Interval:
    """An increasing function, whose values lie within `limits`."""
    low = limits if isinstance(span.lo, float) else _at(function, span.lo)
    high = low if span.is_point else limits if isinstance(span.hi, float) else _at(function, span.hi)
    return meet(Interval(low.lo, high.hi), limits)


def _within(domain: Interval, span: Interval) -> Interval:
    if not domain.covers(span):
        raise Undefined
    return span


def _positive(span: Interval) -> Interval:
    if span.lo <= 0:
        raise Undefined
    return span


def _inverse(end: End) -> Fraction:
    return Fraction(0) if isinstance(end, float) else 1 / end


def reciprocal(span: Interval) -> Interval:
    if 0 in span:
        raise Undefined
    return Interval(_inverse(span.hi), _inverse(span.lo))


def _pole(span: Interval) -> Interval:
    """1/u at the points where u > 0, for a quantity u that is never negative."""
    if span.lo > 0:
        return reciprocal(span)
    return at_least(_inverse(span.hi)) if span.hi > 0 else NONNEGATIVE


def absolute(span: Interval) -> Interval:
    return Interval(max(span.lo, -span.hi, Fraction(0)), max(span.hi, -span.lo))


def exp(span: Interval) -> Interval:
    # Arb gives up on huge arguments, and the result would be cut to this size in any case.
    far = Fraction(3000)
    held = Interval(
        -INFINITY if span.lo < -far else min(span.lo, far), INFINITY if span.hi > far else max(span.hi, -far)
    )
    return _rising(arb.exp, NONNEGATIVE, held)


def log(span: Interval) -> Interval:
    return _rising(arb.log, REAL_LINE, _positive(span))


def _end_power(end: End, exponent: Fraction) -> Interval:
    """For an end of at least 0 and an exponent above 0."""
    if isinstance(end, float) or end in (0, 1):
        return Interval(end, end)
    if bits(end) * exponent.numerator <= _EXACT_BITS and exponent.denominator <= 64:
        degree = exponent.denominator
        root = end if degree == 1 else Fraction(*(int(fmpz(n).root(degree)) for n in end.as_integer_ratio()))
        if degree == 1 or root**degree == end:
            return Interval.point(root**exponent.numerator)
    return exp(log(Interval.point(end)) * Interval.point(exponent))


def rational_power(base: Interval, exponent: Fraction) -> Interval:
    if exponent == 0:
        return ONE
    if exponent < 0:
        return rational_power(reciprocal(base), -exponent)
    if base.lo >= 0:
        return Interval(_end_power(base.lo, exponent).lo, _end_power(base.hi, exponent).hi)
    if exponent.denominator != 1:
        raise Undefined
    if exponent % 2 == 0:
        return rational_power(absolute(base), exponent)
    below = -rational_power(Interval(max(-base.hi, Fraction(0)), -base.lo), exponent)
    return below if base.hi <= 0 else Interval(below.lo, _end_power(base.hi, exponent).hi)


def power(base: Interval, exponent: Interval) -> Interval:
    if exponent.is_point:
        return rational_power(base, exponent.lower)
    if base.lo == 0 and exponent.lo > 0:
        return ZERO if base.hi == 0 else ZERO.hull(power(Interval(min(base.hi, ONE.hi), base.hi), exponent))
    # The power is monotone in each argument, so rational corners give exact ends.
    estimate = exp(log(base) * exponent)
    for end in (exponent.lo, exponent.hi):
        if isinstance(end, Fraction) and (base.lo >= 1 or base.hi <= 1):
            corner = rational_power(base, end)
            is_least = (end == exponent.lo) == (base.lo >= 1)
            bound = Interval(corner.lo, INFINITY) if is_least else Interval(-INFINITY, corner.hi)
            estimate = meet(estimate, bound)
    return estimate


def _whole_power(base: Interval, exponent: Interval) -> Interval:
    """A power whose exponent is known to be a whole number, so that the base may be negative."""
    if base.lo > 0 or (exponent.is_point and exponent.lower.denominator == 1):
        return power(base, exponent)
    size = absolute(base)
    if size.lo == 0 and exponent.lo >= 0:
        largest = Interval(size.hi, size.hi) if size.is_finite and size.hi > 0 else ONE.hull(size)
        size = ZERO.hull(power(largest, exponent))
    else:
        size = power(size, exponent)
    return size if base.lo >= 0 else size.hull(-size)


def _half_turns(span: Interval, shift: Fraction) -> range:
    """Holds each whole n for which (n + shift) * pi may lie in a finite interval."""
    turns = span * reciprocal(PI)
    return range(math.ceil(turns.lower - shift), math.floor(turns.upper - shift) + 1)


def _wave(function: Callable[[arb], arb], shift: Fraction, span: Interval) -> Interval:
    """A sine or cosine, which is (-1)^n at (n + shift) * pi and monotone in between."""
    if not span.is_finite or span.upper - span.lower > 7:
        return SWING
    values = _at(function, span.lower)
    if not span.is_point:
        values = values.hull(_at(function, span.upper))
        for turn in _half_turns(span, shift)[:2]:
            values = values.hull(Interval.point(-1 if turn % 2 else 1))
    return meet(values, SWING)


def _tan(span: Interval) -> Interval:
    if not span.is_finite or _half_turns(span, Fraction(1, 2)):
        raise Undefined
    return _rising(arb.tan, REAL_LINE, span)


def _gamma(span: Interval) -> Interval:
    if -100 < span.lo <= 0:
        return reciprocal(span) * _gamma(span + ONE)
    ends = [
        _at(arb.gamma, end) if isinstance(end, Fraction) else at_least(_GAMMA_LEAST)
        for end in (_positive(span).lo, span.hi)
    ]
    if span.lo >= _GAMMA_TURNS.hi:
        return Interval(max(ends[0].lo, _GAMMA_LEAST), ends[1].hi)
    if span.hi <= _GAMMA_TURNS.lo:
        return Interval(max(ends[1].lo, _GAMMA_LEAST), ends[0].hi)
    return Interval(_GAMMA_LEAST, max(ends[0].hi, ends[1].hi))


def _softplus(span: Interval) -> Interval:
    def at(end: End) -> Interval:
        if isinstance(end, float):
            return NONNEGATIVE
        rest = _rising(arb.log1p, NONNEGATIVE, exp(Interval.point(-abs(end))))
        return rest + Interval.point(max(end, Fraction(0)))

    return Interval(at(span.lo).lo, at(span.hi).hi)


def _sign(span: Interval) -> Interval:
    return Interval(*(Fraction((end > 0) - (end < 0)) for end in (span.lo, span.hi)))


def floor(span: Interval) -> Interval:
    return Interval(*(end if isinstance(end, float) else Fraction(end // 1) for end in (span.lo, span.hi)))


def _remainder(value: Interval, period: Interval) -> Interval:
    count = floor(value * reciprocal(period))
    return meet(value - period * count, period * UNIT)


def _choice(switch: Interval, above: Interval, below: Interval) -> Interval:
    return above if switch.lo > 0 else below if switch.hi < 0 else above.hull(below)


def _asin(span: Interval) -> Interval:
    return _rising(arb.asin, _HALF_TURN, _within(SWING, span))


@functools.lru_cache(maxsize=1024)
def _mittag_leffler(alpha: Interval, beta: Interval, z: Interval) -> Interval:
    from fracverify.special.enclosures import LARGEST_ORDER, enclose_mittag_leffler

    if alpha.hi > LARGEST_ORDER:
        raise Undefined
    return enclose_mittag_leffler(z, _positive(alpha), beta)


FUNCTIONS: dict[str, Callable[..., Interval]] = {
    "+": Interval.__add__,
    "-": Interval.__sub__,
    "*": product,
    "/": lambda left, right: product(left, reciprocal(right)),
    "^": power,
    "neg": Interval.__neg__,
    "pi": lambda: PI,
    "abs": absolute,
    "min": lambda left, right: Interval(min(left.lo, right.lo), min(left.hi, right.hi)),
    "max": lambda left, right: Interval(max(left.lo, right.lo), max(left.hi, right.hi)),
    "sign": _sign,
    "floor": floor,
    "sqrt": lambda span: rational_power(span, Fraction(1, 2)),
    "exp": exp,
    "log": log,
    "softplus": _softplus,
    "sin": functools.partial(_wave, arb.sin, Fraction(1, 2)),
    "cos": functools.partial(_wave, arb.cos, Fraction(0)),
    "tan": _tan,
    "asin": _asin,
    "acos": lambda span: _rising(lambda ball: (-ball).acos(), PI * UNIT, -_within(SWING, span)),
    "atan": functools.partial(_rising, arb.atan, _HALF_TURN),
    "sinh": lambda span: (exp(span) - exp(-span)) * Interval.point(Fraction(1, 2)),
    "cosh": lambda span: _rising(arb.cosh, at_least(1), absolute(span)),
    "tanh": functools.partial(_rising, arb.tanh, SWING),
    "erf": functools.partial(_rising, arb.erf, SWING),
    "gamma": _gamma,
    "ML": _mittag_leffler,
    # No formula can name the rest: `enclosure.prepared` and `calculus.slope_formula` bring them in.
    "remainder": _remainder,
    "whole_power": _whole_power,
    "choice": _choice,
    "pole": _pole,
    "digamma": lambda span: _rising(arb.digamma, REAL_LINE, _positive(span)),
}
