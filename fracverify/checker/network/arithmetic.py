"""The two arithmetics in which one matrix inequality is built: fractions, and scaled integers with radii."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fracverify.checker.definite import is_definite, is_semidefinite
from fracverify.exact.deferred import scaled
from fracverify.exact.matrices import Bounds, Rationals, plus_diagonal, product
from fracverify.exact.scaled import Scaled, fractions, upper_product

Square = Any
"""A matrix of an arithmetic: `Rationals` or `Scaled`. Both have +, -, entrywise *, and T."""

SCALED_FROM = 25
"""Rows."""


@dataclass(frozen=True)
class Arithmetic:
    middle: Callable[[Bounds], Square]
    radius: Callable[[Bounds], Square]
    """With `middle`, a ball that covers the bounds."""
    product: Callable[[Square, Square], Square]
    plus_diagonal: Callable[[Square, object], Square]
    weighted_square: Callable[[Square, Rationals], Square]
    """M diag(d) M', where d >= 0."""
    sizes_times: Callable[[Square, Rationals], Rationals]
    """An upper bound on |M| v, where v >= 0."""


EXACT = Arithmetic(
    middle=lambda bounds: bounds.middle,
    radius=lambda bounds: bounds.radius,
    product=product,
    plus_diagonal=plus_diagonal,
    weighted_square=lambda matrix, d: product(matrix * d, matrix.T),
    sizes_times=lambda matrix, v: np.abs(matrix) @ v,
)
SCALED = Arithmetic(
    middle=lambda bounds: scaled(bounds) if bounds.is_exact else scaled(bounds).centred()[0],
    radius=lambda bounds: scaled(bounds).centred()[1],
    product=Scaled.__matmul__,
    plus_diagonal=Scaled.plus_diagonal,
    weighted_square=lambda matrix, d: (matrix * Scaled.around(d, d).sqrt()).gram(),
    sizes_times=lambda matrix, v: fractions(upper_product(matrix.magnitude, Scaled.around(v, v).hi)),
)


def holds(p: Bounds, slack: Callable[[Arithmetic, Square], Square]) -> bool:
    """Whether the symmetric matrix that `slack` builds from P is semidefinite. Fractions settle the edge."""
    verdict = is_definite(lambda: slack(SCALED, scaled(p))) if p.shape[0] >= SCALED_FROM else None
    return is_semidefinite(slack(EXACT, p.lo)) if verdict is None else verdict
