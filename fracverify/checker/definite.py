"""Exact tests that a symmetric rational matrix is positive semidefinite (docs/rules/matrices.md)."""

from collections.abc import Callable

import numpy as np
from flint import fmpq, fmpz_mat

from fracverify import limits
from fracverify.exact.intervals import Unbounded
from fracverify.exact.matrices import Rationals, is_diagonal, to_flint
from fracverify.exact.scaled import Grid, Scaled, dense, diagonal_like, off_diagonal, upper_product

_SMALL = 12
_ENTRY_BITS = 52
_HINT_BITS = 36


def is_semidefinite(matrix: Rationals) -> bool:
    """True is always right. Past 12 rows, False may also mean that the matrix is nearly singular."""
    if not np.array_equal(matrix, matrix.T) or min(matrix.diagonal()) < 0:
        return False
    if is_diagonal(matrix):
        return True
    if len(matrix) <= _SMALL:
        # The eigenvalues are real, so none is negative exactly when det(x + matrix) has no negative term.
        return all(coefficient >= 0 for coefficient in (-to_flint(matrix)).charpoly().coeffs())
    verdict = is_definite(lambda: Scaled.around(matrix, matrix))
    return _dominant_after_congruence(_integer_minorant(matrix)) if verdict is None else verdict


def is_definite(enclose: Callable[[], Scaled]) -> bool | None:
    """True proves that each symmetric matrix in the enclosure is positive definite.

    None means that it is too near the edge, or of too extreme a size, for scaled integers to tell.
    """
    try:
        matrix = enclose()
        diagonal = matrix.lo.diagonal()
        if not diagonal.min() > 0:
            return False if matrix.hi.diagonal().min() < 0 else None
        weights = Scaled.near(diagonal**-0.5).lo
        if _is_dominant(matrix, weights):
            return True
        if len(diagonal) > limits.DENSE_NEURONS:
            return None
        # The shift leaves room on the diagonal for the widths, and for the radius of the product.
        widths = (matrix.hi - matrix.lo) @ weights / weights
        shift = 2 * widths + diagonal * (len(diagonal) + 8) ** 2 * 2.0**-46
        factor = _factor(matrix.lo - diagonal_like(matrix.lo, shift))
        if factor is None:
            return False if _factor(matrix.lo + diagonal_like(matrix.lo, 100 * shift)) is None else None
        square = Scaled.near(factor).gram()
        del factor
        return _is_dominant(matrix - square, weights) or None
    except Unbounded:
        return None


def _is_dominant(matrix: Scaled, weights: Grid) -> bool:
    """Gershgorin's discs after a diagonal similarity: all eigenvalues have positive real parts."""
    diagonal = matrix.lo.diagonal()
    own = Scaled(diagonal, diagonal) * Scaled(weights, weights)
    return bool((own.lo > upper_product(off_diagonal(matrix.magnitude), weights)).all())


def _factor(matrix: Grid) -> Grid | None:
    """A hint: some F with F F' near the matrix, if floats find it positive definite."""
    if not isinstance(matrix, np.ndarray):
        from scipy.sparse.linalg import splu

        try:
            parts = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        except RuntimeError:
            return None
        pivots = parts.U.diagonal()
        if not (pivots.min() > 0 and np.array_equal(parts.perm_r, parts.perm_c)):
            return None
        factor = (type(matrix)(parts.L) * np.sqrt(pivots)).tocsr()[parts.perm_r]
        return factor if 50 * factor.nnz < len(pivots) ** 2 else dense(factor)
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None


def _integer_minorant(matrix: Rationals) -> list[list[int]]:
    """An integer matrix that lies below a congruent copy of `matrix` with a level diagonal."""
    exponents = [
        (_ENTRY_BITS - entry.p.bit_length() + entry.q.bit_length()) // 2 for entry in matrix.diagonal()
    ]
    scales = np.array([fmpq(2) ** exponent for exponent in exponents], dtype=object)
    rows = [
        [int(entry.floor()) for entry in row * scales * scale]
        for row, scale in zip(matrix, scales, strict=True)
    ]
    # Rounding moved each entry by less than 1, and so each eigenvalue by less than the size.
    for index, row in enumerate(rows):
        row[index] -= len(rows)
    return rows


def _dominant_after_congruence(rows: list[list[int]]) -> bool:
    """If C' M C has a positive, strictly dominant diagonal then M is definite, whatever C is."""
    try:
        hint = np.linalg.inv(np.linalg.cholesky(np.array(rows, dtype=np.float64))).T
    except (np.linalg.LinAlgError, OverflowError):
        return False
    change = fmpz_mat(np.rint(hint / np.abs(hint).max() * 2**_HINT_BITS).astype(np.int64).tolist())
    congruent = (change.transpose() * (fmpz_mat(rows) * change)).tolist()
    return all(2 * row[index] > sum(map(abs, row)) for index, row in enumerate(congruent))
