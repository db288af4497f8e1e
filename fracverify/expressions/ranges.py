"""Proved ranges and slopes of formulas, over boxes that may be unbounded. See docs/formulas.md."""

import contextlib
import functools
import math
from collections.abc import Collection
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, ZERO, End, Interval
from fracverify.exact.numbers import bits
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import NONNEGATIVE, Undefined, floor, meet
from fracverify.expressions.enclosure import Box, Pass, apply, enclose, not_real, prepared
from fracverify.expressions.phases import frequency, in_phases
from fracverify.expressions.pieces import DIGITS, Piece, SharedWork, may_jump
from fracverify.expressions.subdivision import decade, subdivide
from fracverify.expressions.tree import Call, Expr, Name, Number, calls, substitute
from fracverify.expressions.wholeness import is_whole

__all__ = ["Box", "Undefined", "enclose", "require_real", "sector_range", "slope_range", "value_range"]

_Spans = tuple[tuple[str, Interval], ...]
_JUMP = Name("the slope of a jump")
_SHORT_BITS = 100
_ALWAYS_REAL = frozenset(("+", "-", "*", "neg", "abs", "min", "max", "tanh", "atan", "erf", "sin", "cos"))


def value_range(expr: Expr, box: Box, whole: Collection[str] = (), *, digits: int = DIGITS) -> Interval:
    """An interval that holds every value on the box. The names in `whole` take whole values only."""
    if isinstance(expr, Number):
        return Interval.point(expr.value)
    return _values(expr, *_relevant(expr, box, whole), digits)


def require_real(expr: Expr, box: Box, whole: Collection[str] = ()) -> None:
    """Raises Undefined where `value_range` would. It is cheaper, since it tightens nothing."""
    if not _is_always_real(expr):
        _require_real(expr, *_relevant(expr, box, whole))


def slope_range(expr: Expr, variable: str, box: Box, whole: Collection[str] = ()) -> Interval:
    """An interval that holds every difference quotient in `variable`, the other names being held fixed.

    Where the variable's interval is a point, it holds the derivative there.
    """
    require_real(expr, box, whole)
    return _slopes(expr, variable, *_relevant(expr, box, whole)) if variable in expr.names else ZERO


def sector_range(
    expr: Expr, variable: str, pivot: Interval, box: Box, whole: Collection[str] = ()
) -> Interval:
    """An interval that holds each difference quotient with one of its two points in `pivot`."""
    span = box[variable].hull(pivot)
    slopes = slope_range(expr, variable, {**box, variable: span}, whole)
    narrow = slopes.is_finite and 20 * slopes.radius <= max(slopes.magnitude, Fraction(1, 10))
    if narrow or not pivot.is_point or span.is_point or frequency(expr, variable):
        return slopes
    point = pivot.lower
    near = min(span.radius if span.is_finite else Fraction(1), Fraction(1)) / 16
    found = slope_range(
        expr, variable, {**box, variable: meet(span, Interval(point - near, point + near))}, whole
    )
    try:
        quotient = (expr - substitute(expr, {variable: Number(point)})) / (Name(variable) - point)
        for side in (Interval(span.lo, point - near), Interval(point + near, span.hi)):
            if side.lo <= side.hi:
                found = found.hull(value_range(quotient, {**box, variable: side}, whole))
    except (Undefined, InputError):
        return slopes
    return meet(slopes, found)


@functools.lru_cache(maxsize=4096)
def _is_always_real(expr: Expr) -> bool:
    return all(node.function in _ALWAYS_REAL for node in calls(expr))


def _relevant(expr: Expr, box: Box, whole: Collection[str]) -> tuple[_Spans, frozenset[str]]:
    counted = expr.names.intersection(whole)
    spans = ((name, _whole_part(box[name]) if name in counted else box[name]) for name in sorted(expr.names))
    return tuple(spans), counted


def _whole_part(span: Interval) -> Interval:
    inner = Interval(-floor(-span).hi, floor(span).hi)
    return inner if inner.lo <= inner.hi else Interval(inner.hi, inner.lo)


@functools.lru_cache(maxsize=16384)
def _values(expr: Expr, spans: _Spans, whole: frozenset[str], digits: int) -> Interval:
    try:
        span = _range(prepared(expr, whole), dict(spans), SharedWork(whole, digits))
    except (Undefined, InputError):
        raise not_real(expr, dict(spans)) from None
    return _whole_part(span) if whole and is_whole(expr, whole) else _shortened(span)


@functools.lru_cache(maxsize=16384)
def _require_real(expr: Expr, spans: _Spans, whole: frozenset[str]) -> None:
    try:
        enclose(expr, dict(spans), whole)
    except (Undefined, InputError):
        _values(expr, spans, whole, DIGITS)


@functools.lru_cache(maxsize=16384)
def _slopes(expr: Expr, variable: str, spans: _Spans, whole: frozenset[str]) -> Interval:
    box, others, slopes = dict(spans), whole - {variable}, REAL_LINE
    if variable in whole:
        values = _values(expr, spans, whole, DIGITS)
        slopes = values - values
    with contextlib.suppress(Undefined, InputError):
        # The mean value theorem needs the formula between whole points too.
        _require_real(expr, spans, others)
        formula, space = prepared(expr, others), SharedWork(others)
        if may_jump(formula, variable):
            formula = Piece(box, space).resolved(formula)
        if may_jump(formula, variable):
            found = Pass({**box, _JUMP.name: NONNEGATIVE})(slope_formula(formula, variable, _JUMP))
        else:
            found = _range(slope_formula(formula, variable), box, space)
        slopes = meet(slopes, _shortened(found))
    return slopes


def _range(expr: Expr, box: Box, space: SharedWork) -> Interval:
    """Arguments with no free name in common vary independently, so each is enclosed by itself."""
    free = [name for name in sorted(expr.names) if not box[name].is_point]
    if not isinstance(expr, Call) or not free:
        return Pass(box)(expr)
    if sum(name in arg.names for arg in expr.args for name in free) == len(free):
        args = [_range(arg, box, space) for arg in expr.args]
        with contextlib.suppress(Undefined):
            return apply(expr.function, *args)
    known = None
    for name in free:
        if not box[name].is_finite and (periodic := in_phases(expr, name)):
            with contextlib.suppress(Undefined):
                known = _range(periodic[0], {**box, **periodic[1]}, space)
                if name not in periodic[0].names:
                    return known
            break
    return subdivide(expr, {name: box[name] for name in sorted(expr.names)}, space, known)


def _shortened(span: Interval) -> Interval:
    """Rounds long ends outwards, by much less than the interval's width."""
    if span.is_point:
        return span
    width = 2 * span.radius if span.is_finite else math.inf

    def up(end: End) -> End:
        if isinstance(end, float) or bits(end) <= _SHORT_BITS:
            return end
        unit = decade(max(min(width, abs(end)) / 10**8, abs(end) / 10**32))
        unit = max(unit, Fraction(1, 10**400))
        return math.ceil(end / unit) * unit

    return Interval(-up(-span.lo), up(span.hi))
