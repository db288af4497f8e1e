"""A test that a formula is real and continuously differentiable in t."""

import contextlib
from collections.abc import Iterable

from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Interval
from fracverify.expressions.functions import expand
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Box, Undefined, enclose, value_range
from fracverify.expressions.structure import is_positive
from fracverify.expressions.tree import Call, Expr, calls, number
from fracverify.expressions.wholeness import is_whole

_SMOOTH_WHERE_REAL = {
    *("+", "-", "*", "/", "neg", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"),
    *("exp", "log", "softplus", "erf", "gamma"),
}


def span_of(formula: Expr, box: Box) -> Interval:
    """The cheap enclosure where it is finite, otherwise the careful one. Raises Undefined as they do."""
    with contextlib.suppress(Undefined):
        span = enclose(formula, box)
        if span.is_finite:
            return span
    return value_range(formula, box)


def demand_smooth(formulas: Iterable[Expr], box: Box) -> None:
    for formula in dict.fromkeys(formulas):
        span_of(formula, box)
        for node in calls(expand(formula)):
            if "t" in node.names and not _keeps_smoothness(node, box):
                raise Rejected(f"{to_text(formula)} is not proved to be continuously differentiable in t")


def _keeps_smoothness(node: Call, box: Box) -> bool:
    """Whether the function is continuously differentiable on the values that its arguments take."""
    first, last = node.args[0], node.args[-1]
    match node.function:
        case "abs":
            return _keeps_its_sign(first, box)
        case "min" | "max":
            return _keeps_its_sign(first - last, box)
        case "sign" | "floor":
            return value_range(node, box).is_point
        case "sqrt":
            return is_positive(first, box)
        case "asin" | "acos":
            return is_positive(number(1) - first, box) and is_positive(first + 1, box)
        case "^":
            if is_whole(last, ()) or is_positive(first, box):
                return True
            # The power is real, so its base is negative only under a whole exponent.
            return "t" not in last.names and value_range(last, box).lo >= 1
    return node.function in _SMOOTH_WHERE_REAL


def _keeps_its_sign(formula: Expr, box: Box) -> bool:
    span = value_range(formula, box)
    return span.lo >= 0 or span.hi <= 0
