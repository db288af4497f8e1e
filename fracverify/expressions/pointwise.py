"""One formula at many points or on tiny intervals, in balls. `value_range` is far slower."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from fracverify.exact.balls import precision, to_fmpq
from fracverify.exact.matrices import Bounds, Rationals
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, Number, calls

_PRECISION, _EXACT_BITS = 128, 4096
_SMOOTH = ("tanh", "atan", "erf", "exp", "sin", "cos", "sqrt")


def _power(base: fmpq | arb, exponent: fmpq | arb) -> fmpq | arb:
    if not (isinstance(exponent, fmpq) and exponent.q == 1 and 0 < exponent <= 8):
        raise ArithmeticError
    # A short fraction stays one, so that an exact equilibrium is seen to be one.
    is_short = isinstance(base, fmpq) and base.height_bits() <= _EXACT_BITS
    return functools.reduce(operator.mul, [base if is_short else arb(base)] * int(exponent))


def _choice(switch: fmpq | arb, above: fmpq | arb, below: fmpq | arb) -> fmpq | arb:
    return above if switch > 0 else below if switch < 0 else arb(above).union(arb(below))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "choice": _choice,
    "neg": operator.neg,
    "abs": abs,
    "min": lambda x, y: min(x, y) if type(x) is type(y) is fmpq else arb(x).min(arb(y)),
    "max": lambda x, y: max(x, y) if type(x) is type(y) is fmpq else arb(x).max(arb(y)),
    **{name: lambda x, name=name: getattr(arb(x), name)() for name in _SMOOTH},
}
"""On fractions and balls. A fraction mostly stays one. All but `choice` are continuous where finite."""


def values_at(formula: Expr, name: str, points: Rationals) -> Bounds | None:
    """None if the formula has other names or rarer functions, or if a value is extreme or may not be real."""
    return _enclosed(expand(formula), name, list(points))


def slopes_on(formula: Expr, name: str, spans: Bounds) -> Bounds | None:
    """Holds the difference quotients on each interval. None as for `values_at`."""
    with precision(_PRECISION):
        balls = [arb(lo).union(arb(hi)) for lo, hi in zip(spans.lo, spans.hi, strict=True)]
    is_real = _enclosed(formula := expand(formula), name, balls) is not None
    return _enclosed(_slope(formula, name), name, balls) if is_real else None


_slope = functools.lru_cache(256)(slope_formula)


@functools.lru_cache(256)
def _is_supported(formula: Expr, name: str) -> bool:
    return formula.names <= {name} and all(node.function in _FUNCTIONS for node in calls(formula))


def _enclosed(formula: Expr, name: str, points: list[Any]) -> Bounds | None:
    def evaluate(node: Expr) -> list[Any]:
        if isinstance(node, Call):
            values = list(map(_FUNCTIONS[node.function], *map(evaluate, node.args)))
            if not all(isinstance(value, fmpq) or value.is_finite() for value in values):
                raise ArithmeticError
            return values
        return [to_fmpq(node.value)] * len(points) if isinstance(node, Number) else points

    if not _is_supported(formula, name):
        return None
    try:
        with precision(_PRECISION):
            ends = list(map(_ends, evaluate(formula)))
    except ArithmeticError:
        return None
    return Bounds(*(np.fromiter(each, object, len(ends)) for each in zip(*ends, strict=True)))


def _ends(value: fmpq | arb) -> tuple[fmpq, fmpq]:
    if isinstance(value, fmpq):
        return value, value
    middle, radius = value.mid(), value.rad()
    if not all(part.is_zero() or 1e-300 < abs(float(part)) < 1e300 for part in (middle, radius)):
        raise ArithmeticError
    centre, width = middle.fmpq(), radius.fmpq()
    return centre - width, centre + width
