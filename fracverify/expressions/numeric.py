"""Formulas in floating point, on arrays. For search, simulation and plots: it decides nothing."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.exact.matrices import Floats
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Expr, Name, Number


def _gamma(values: Floats) -> Any:
    from scipy.special import gamma

    return gamma(values)


def _mittag_leffler(alpha: Floats, beta: Floats, z: Floats) -> Any:
    from fracverify.special.classical import mittag_leffler
    from fracverify.special.enclosures import LARGEST_ORDER

    return mittag_leffler(
        np.asarray(z), np.where((alpha > 0) & (alpha <= LARGEST_ORDER), alpha, np.nan), beta
    )


_UFUNCS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "pi": lambda: math.pi,
    "gamma": _gamma,
    "ML": _mittag_leffler,
    "softplus": lambda values: np.logaddexp(0, values),
    "erf": np.vectorize(math.erf, otypes=[float]),
}


def evaluate(expr: Expr, values: Mapping[str, ArrayLike]) -> Floats:
    """The formula's values, broadcast over the names that it uses. NaN marks where it is not real."""
    with np.errstate(all="ignore"):
        return np.asarray(_evaluate(expand(expr), values), dtype=np.float64)


def float_of(constant: Expr) -> float:
    """The value of a formula that has no names."""
    return float(_evaluate(constant, {}) if isinstance(constant, Number) else evaluate(constant, {}))


def floats_of(constants: Iterable[Expr]) -> Floats:
    return np.array([float_of(constant) for constant in constants])


def _evaluate(expr: Expr, values: Mapping[str, ArrayLike]) -> Any:
    if isinstance(expr, Number):
        top, bottom = expr.value.as_integer_ratio()
        return top / bottom if abs(top) < bottom << 1023 else math.inf * (1 if top > 0 else -1)
    if isinstance(expr, Name):
        return np.asarray(values[expr.name], dtype=np.float64)
    function = _UFUNCS.get(expr.function) or getattr(np, expr.function)
    return function(*(_evaluate(arg, values) for arg in expr.args))
