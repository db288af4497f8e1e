"""One formula at many exact points, such as a large network's activation. `value_range` is far slower."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from fracverify.exact.balls import precision, to_fmpq
from fracverify.exact.matrices import Bounds, Rationals
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, Number, calls

_PRECISION = 128
_SMOOTH = ("tanh", "atan", "erf", "exp", "sin", "cos", "sqrt")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "abs": abs,
    "min": lambda x, y: min(x, y) if type(x) is type(y) is fmpq else arb(x).min(arb(y)),
    "max": lambda x, y: max(x, y) if type(x) is type(y) is fmpq else arb(x).max(arb(y)),
    **{name: lambda x, name=name: getattr(arb(x), name)() for name in _SMOOTH},
}
"""On fractions and balls. A result stays a fraction for as long as it can."""


def values_at(formula: Expr, name: str, points: Rationals) -> Bounds | None:
    """None if the formula has other names or rarer functions, or if a value is extreme or may not be real."""

    def evaluate(node: Expr) -> list[Any]:
        if isinstance(node, Call):
            values = list(map(_FUNCTIONS[node.function], *map(evaluate, node.args)))
            if not all(isinstance(value, fmpq) or value.is_finite() for value in values):
                raise ArithmeticError
            return values
        return [to_fmpq(node.value)] * len(points) if isinstance(node, Number) else list(points)

    formula = expand(formula)
    if not formula.names <= {name} or any(node.function not in _FUNCTIONS for node in calls(formula)):
        return None
    try:
        with precision(_PRECISION):
            lo, hi = np.array(list(map(_ends, evaluate(formula))), dtype=object).T
    except ArithmeticError:
        return None
    return Bounds(lo, hi)


def _ends(value: fmpq | arb) -> tuple[fmpq, fmpq]:
    if isinstance(value, fmpq):
        return value, value
    middle, radius = value.mid(), value.rad()
    if not all(part.is_zero() or 1e-300 < abs(float(part)) < 1e300 for part in (middle, radius)):
        raise ArithmeticError
    centre, width = middle.fmpq(), radius.fmpq()
    return centre - width, centre + width
