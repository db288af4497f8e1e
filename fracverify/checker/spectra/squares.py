"""Square matrices that are known through bounds on their entries."""

import contextlib

import numpy as np
from flint import arb, arb_mat

from fracverify.checker.graphs import components
from fracverify.exact.deferred import Deferred
from fracverify.exact.matrices import Bounds, to_flint


def to_balls(matrix: Bounds) -> arb_mat:
    if matrix.is_exact:
        return arb_mat(to_flint(matrix.lo))
    rows, columns = matrix.lo.shape
    return arb_mat(rows, columns, list(map(arb, matrix.middle.ravel(), matrix.radius.ravel())))


def is_singular(matrix: Bounds) -> bool:
    """True is always right."""
    return matrix.is_exact and to_flint(matrix.lo).rank() < len(matrix.lo)


def is_invertible(matrix: Bounds) -> bool:
    """True is always right, for every matrix within the bounds."""
    return not is_singular(matrix) if matrix.is_exact else bool(abs(to_balls(matrix).det()) > 0)


def diagonal_blocks(matrix: Bounds) -> list[tuple[list[int], Bounds]]:
    """The blocks of the finest block triangular form, each with its rows. They hold all eigenvalues."""
    if isinstance(matrix, Deferred):
        with contextlib.suppress(OverflowError):
            # One block holds all eigenvalues whatever its entries, so floats may decide this.
            if len(groups := components(abs(matrix.floats[0]) + abs(matrix.floats[1]) > 1e-100)) == 1:
                return [(groups[0], matrix)]
    linked = matrix.lo.astype(bool) | matrix.hi.astype(bool)
    return [
        (rows, Bounds(matrix.lo[np.ix_(rows, rows)], matrix.hi[np.ix_(rows, rows)]))
        for rows in components(linked)
    ]
