"""switch(condition, a, b), as the mean of a and b plus half their difference times a sign."""

from collections.abc import Callable

from fracverify.errors import InputError
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, call, calls, number
from fracverify.models.equations.arrays import Array, Arrays, common_shape, misfit
from fracverify.models.equations.reals import SCALAR, as_matrix

_LEVEL_PARTS = ("sign", "floor", "min", "max")
"""With one of these a formula may be 0 on an open set."""


def truth(arrays: Arrays, condition: Expr, value: Callable[[Expr], Array], sliding: frozenset[str]) -> Array:
    """1 where the condition holds and -1 where it fails.

    On a surface in the `sliding` states the value is left open, as it is for Filippov's solutions. A past
    state cannot slide: a history may lie on the threshold.
    """
    relation = condition.function.lstrip(".") if isinstance(condition, Call) else ""
    if not isinstance(condition, Call) or relation not in ("<", "<=", ">=", ">", "not", "and", "or"):
        raise InputError("`switch` starts with an inequality", remedy="Write switch(abs(x) <= 1, A1, A2).")
    if relation in ("not", "and", "or"):
        signs = [truth(arrays, each, value, sliding=sliding) for each in condition.args]
        return (
            -signs[0] if relation == "not" else arrays.applied("min" if relation == "and" else "max", *signs)
        )
    greater, lesser = map(value, condition.args if ">" in relation else condition.args[::-1])

    def sign(gap: Expr) -> Expr:
        if not gap.names.isdisjoint(sliding) and not _may_be_level(gap):
            return call("sign", gap)
        return call("step", gap) * 2 - 1 if "=" in relation else number(1) - call("step", -gap) * 2

    gaps = arrays.sum(greater, lesser, subtract=True).real("an inequality")
    return Array.of(arrays.reals.mapped(sign, gaps))


def switched(arrays: Arrays, signs: Array, first: Array, second: Array) -> Array:
    """A column of signs switches the rows, and a row switches the columns."""
    shape, half = common_shape("`switch`", first, second), Array.of(number(1) / 2)
    if SCALAR not in (shape, signs.shape) and signs.shape != shape:
        if signs.shape not in ((shape[0], 1), (1, shape[1])):
            raise misfit("`switch`", signs, arrays.filled(first, shape))
        places = (
            [k if own > 1 else 0 for k in range(size)] for own, size in zip(signs.shape, shape, strict=True)
        )
        signs = Array.of(as_matrix(signs.parts[0]).take(*places))
    mean, spread = (
        arrays.product(half, arrays.sum(first, second, subtract=minus)) for minus in (False, True)
    )
    return arrays.sum(mean, arrays.entrywise(spread, signs))


def _may_be_level(gap: Expr) -> bool:
    nodes = calls(expand(gap))
    return any(node.function in _LEVEL_PARTS for node in nodes) or sum(n.function == "abs" for n in nodes) > 1
