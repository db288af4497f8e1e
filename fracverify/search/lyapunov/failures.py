"""Looks for a true point at which a candidate fails, to show in an `unknown`."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fracverify.checker.decay.timing import domain
from fracverify.checker.lyapunov.argument import Argument
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_text, round_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.conditions import truth
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.ranges import enclose
from fracverify.expressions.tree import Expr, Name, call, total
from fracverify.search.declines import DECLINED
from fracverify.search.lyapunov.extremes import Points, hold, lowest

_SEMIDEFINITE = ". The decrease must be strict, as LaSalle's principle fails below order 1 and is not used"


@dataclass(frozen=True)
class FailingPoint:
    words: str
    point: dict[str, Fraction]
    miss: Fraction


def failing_point(argument: Argument, *, in_region: bool) -> FailingPoint | None:
    """For a function about one point. The failure is confirmed in exact arithmetic."""
    form = argument.model.form
    if not argument.centre[0].is_finite or not argument.of_differences:
        return None
    errors = [Name(state) - span.middle for state, span in zip(form.states, argument.centre, strict=True)]
    value, square = argument.at(errors), total([error**2 for error in errors])
    # A constant history is one of those that the inequality must hold for.
    pairs = zip(form.states, form.written_out.steady_remainder, strict=True)
    try:
        flow = total([derivative(value, state) * entry for state, entry in pairs])
        for words, shown, sign in (
            ("V = {} is not positive", value, -1),
            ("V does not decrease: its gradient times the field is {}", flow, 1),
        ):
            point = _where_not_negative(argument, shown * sign, square, value, form.region * in_region)
            if point is not None:
                size = enclose(shown, _box(point)).middle
                where = ", ".join(f"{name} = {decimal_text(entry)}" for name, entry in point.items())
                text = f"at {where}, {words.format(decimal_text(size))}"
                return FailingPoint(
                    text + _SEMIDEFINITE * (sign > 0 and not size), point, round_up(abs(size))
                )
    except DECLINED:
        pass
    return None


def _box(point: Mapping[str, Fraction]) -> dict[str, Interval]:
    return {name: Interval.point(entry) for name, entry in point.items()}


def _where_not_negative(
    argument: Argument, expr: Expr, square: Expr, value: Expr, region: Sequence[Expr]
) -> dict[str, Fraction] | None:
    form = argument.model.form
    given, whole = domain(argument.model, form)
    level = argument.local.level if argument.local else None
    box = dict.fromkeys(form.states, REAL_LINE)
    box |= {
        name: given[name]
        for name in sorted(expr.names.union(value.names, *(each.names for each in region)))
        if name not in box
    }

    def scaled(scale: Expr) -> Callable[[Points], Floats]:
        def values(points: Points) -> Floats:
            counts = (evaluate(square, points) > 1e-8) & (
                level is None or evaluate(value, points) <= 0.999 * float(level)
            )
            # Among points where nothing changes, those at a distance near 1 read best.
            nudge = 1e-12 * np.log(evaluate(square, points)) ** 2
            return np.where(
                counts & hold(region, points) & np.isfinite(evaluate(value, points)),
                evaluate(-expr / scale, points) + nudge,
                np.nan,
            )

        return values

    places_by_scale = {scale: lowest(scaled(scale), box)[1] for scale in ((square + 1) ** 4, square)}
    # The first scale favours points of moderate size; the second finds a failure anywhere.
    for strictly, scale in itertools.product((True, False), places_by_scale):
        found = places_by_scale[scale]
        largest = max(abs(found[state]) for state in form.states) or 1.0
        for digits in (0, 1, 2, 4, 8):
            places = digits - int(np.floor(np.log10(largest)))
            point = {
                n: Fraction(
                    round(
                        Fraction(x),
                        0 if n in whole - set(form.states) else places if n in form.states else digits + 1,
                    )
                )
                for n, x in found.items()
            }
            at = _box(point)
            inside = all(entry in box[name] for name, entry in point.items())
            if (
                inside
                and all(truth(condition, at) for condition in (*region, call("<=", value * 0, 1)))
                and enclose(square, at).lo > 0
                and (enclose(expr, at).lo > 0 if strictly else enclose(expr, at).lo >= 0)
                and (level is None or enclose(value, at).hi <= level)
            ):
                return point
    return None
