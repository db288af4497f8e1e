"""Whether a function keeps a formula continuously differentiable. False means that it is not proved."""

from collections.abc import Collection

from fracverify.expressions.ranges import Box, value_range
from fracverify.expressions.structure import is_positive
from fracverify.expressions.tree import Call, Expr, number
from fracverify.expressions.wholeness import is_whole

_SMOOTH_WHERE_REAL = {
    *("+", "-", "*", "/", "neg", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"),
    *("exp", "log", "softplus", "erf", "gamma", "ML"),
}


def keeps_smoothness(
    node: Call, moving: Collection[str], box: Box, whole: Collection[str] = (), *, nearby: bool
) -> bool:
    """On the values that its arguments take on the box, or with `nearby` on a neighbourhood of them."""

    def is_above_zero(formula: Expr) -> bool:
        return value_range(formula, box, whole).lo > 0 if nearby else is_positive(formula, box)

    first, last = node.args[0], node.args[-1]
    match node.function:
        case "abs" | "min" | "max":
            span = value_range(first if node.function == "abs" else first - last, box, whole)
            return 0 not in span if nearby else span.lo >= 0 or span.hi <= 0
        case "sign" | "floor" if not nearby:
            return value_range(node, box, whole).is_point
        case "sign":
            return 0 not in value_range(first, box, whole)
        case "floor":
            span = value_range(first, box, whole)
            return span.upper // 1 < span.lower
        case "sqrt":
            return is_above_zero(first)
        case "asin" | "acos":
            return is_above_zero(number(1) - first) and is_above_zero(first + 1)
        case "^":
            if is_whole(last, ()) or is_above_zero(first):
                return True
            # The power is real on the box, so its base is negative only under a whole exponent.
            return not nearby and last.names.isdisjoint(moving) and value_range(last, box, whole).lo >= 1
    return node.function in _SMOOTH_WHERE_REAL
