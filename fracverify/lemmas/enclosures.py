"""Values and truth in interval arithmetic, which is exact wherever the numbers are rational."""

import functools
from collections.abc import Callable
from fractions import Fraction

from fracverify.exact.balls import precision, to_fraction, to_interval
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, Interval
from fracverify.expressions.elementary import ONE, Undefined
from fracverify.expressions.enclosure import Box, apply
from fracverify.expressions.parser import RELATIONS
from fracverify.expressions.tree import Call, Expr, Number, number
from fracverify.lemmas.language import ALPHA, ML, E, F
from fracverify.lemmas.logic import Gap, gaps, opposite
from fracverify.special.enclosures import decay_enclosure, enclose_mittag_leffler
from fracverify.special.nabla_series import ball_series, exact_series

EXACT_STEPS = 24
LONGEST_SERIES = 4096

Truth = bool | None
"""None where the condition is not real, or the intervals are too wide to tell."""


@functools.lru_cache(maxsize=16384)
def special(function: str, discrete: bool, *args: Interval) -> Interval:
    """ML, E or F."""
    if function == ML:
        order, beta, z = args
        if order.lo <= 0:
            raise Undefined
        if z == ZERO and beta.lo > 0:
            return apply("/", ONE, apply("gamma", beta))
        if beta == ONE and order.lo < order.hi <= 1:
            return _over_orders(order, z)
        return apply("exp", z) if order == beta == ONE else enclose_mittag_leffler(z, order, beta)
    z, time, order = args
    if time.lo < 0 or order.lo <= 0:
        raise Undefined
    if discrete:
        return _discrete_decay(z, time, order)
    power = apply("^", time, order)
    if function == F:
        return power * special(ML, discrete, order, order + ONE, z * power)
    return special(ML, discrete, order, ONE, z * power)


def _over_orders(order: Interval, z: Interval) -> Interval:
    """ML(a, w*gamma(1 + a)) rises with w, and falls as a rises to 1. It tends to 1/(1 - w) at a = 0."""
    w = apply("/", z, apply("gamma", order + ONE))

    def at(a: Fraction, span: Interval) -> Interval:
        return special(ML, False, Interval.point(a), ONE, span * apply("gamma", Interval.point(1 + a)))

    lowest = at(order.upper, Interval(w.lo, INFINITY)).lo
    if order.lo > 0:
        return Interval(lowest, at(order.lower, Interval(-INFINITY, w.hi)).hi)
    return Interval(lowest, 1 / (1 - w.upper) if w.hi < 1 else INFINITY)


def _discrete_decay(z: Interval, steps: Interval, order: Interval) -> Interval:
    if steps == ZERO:
        return ONE
    if 1 in z:
        raise Undefined
    if not (z.is_finite and steps.is_finite) or steps.lower.denominator * steps.upper.denominator > 1:
        return REAL_LINE
    if z.is_point and steps.is_point and order.is_point and steps.lo <= LONGEST_SERIES:
        arguments = z.lower, order.lower, Fraction(1), (count := int(steps.lower))
        if count <= EXACT_STEPS:
            return Interval.point(to_fraction(exact_series(*arguments)[count - 1]))
        with precision(128):
            return to_interval(ball_series(*arguments)[count - 1])
    if z.lo > 1:
        return REAL_LINE
    # Below the pole, E is monotone in the rate and in the step.
    corners = {(-end, step) for end in (z.lower, z.upper) for step in (steps.lower, steps.upper)}
    return functools.reduce(
        Interval.hull, (decay_enclosure("discrete", order, *corner) for corner in corners)
    )


def applied_to(function: str, args: list[Interval], *, discrete: bool) -> Interval:
    return special(function, discrete, *args) if function in (ML, E, F) else apply(function, *args)


def enclosure(expr: Expr, box: Box, *, discrete: bool = False) -> Interval:
    if not isinstance(expr, Call):
        return Interval.point(expr.value) if isinstance(expr, Number) else box[expr.name]
    args = [enclosure(arg, box, discrete=discrete) for arg in expr.args]
    if expr.function == ML and expr.args[:2] == (ALPHA, number(1)) and 0 == args[0].lo < args[0].hi <= 1:
        # alpha is never 0, although its box ends there.
        return _over_orders(args[0], args[2])
    return applied_to(expr.function, args, discrete=discrete)


@functools.lru_cache(maxsize=1024)
def is_total(expr: Expr) -> bool:
    """Whether it is seen to be real for all values of its names."""
    try:
        enclosure(expr, dict.fromkeys(expr.names, REAL_LINE))
    except Undefined:
        return False
    return True


def truth(condition: Expr, is_shown: Callable[[Gap], bool]) -> Truth:
    """`is_shown` tells whether one inequality certainly holds."""
    if holds(condition, is_shown):
        return True
    return False if holds(opposite(condition), is_shown) else None


def holds(condition: Expr, is_shown: Callable[[Gap], bool]) -> bool:
    match condition:
        case Call("!=", (left, right)):
            return is_shown(Gap(left, right, strict=True)) or is_shown(Gap(right, left, strict=True))
        case Call(sign, _) if sign in RELATIONS:
            return all(map(is_shown, gaps(condition)))
        case Call("and", parts):
            return all(holds(part, is_shown) for part in parts)
        case Call("or", parts):
            return any(holds(part, is_shown) for part in parts)
        case Call("implies", (premise, conclusion)):
            return holds(opposite(premise), is_shown) or holds(conclusion, is_shown)
        case Call("not", (inner,)):
            return holds(opposite(inner), is_shown)
    raise TypeError(f"{condition} is not a condition")


def is_met(gap: Gap, value: Callable[[Expr], Interval]) -> bool:
    try:
        low, high = value(gap.low), value(gap.high)
    except Undefined:
        return False
    return low.hi < high.lo if gap.strict else low.hi <= high.lo or gap.low == gap.high
