"""Convex sets of matrices: whether all their members are invertible, and the phase of a determinant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fracverify.checker.spectra.float_balls import Complexes, FloatBalls, above
from fracverify.exact.matrices import Floats

_POWER_STEPS = 8
PHASE_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class MatrixSets:
    """Set j holds centres[j] + the sum of d_k directions[k][j], for all complex |d_k| <= radii[j, k].

    A direction with one row serves every set.
    """

    centres: FloatBalls
    directions: Sequence[FloatBalls]
    radii: Floats

    def __getitem__(self, rows: np.ndarray) -> "MatrixSets":
        directions = [direction if len(direction) == 1 else direction[rows] for direction in self.directions]
        return MatrixSets(self.centres[rows], directions, self.radii[rows])

    def spreads(self) -> Floats:
        """Where this is below 1, every member of the set is invertible.

        It bounds the spectral radius of I - X M T, for two matrices X and T that are only hints.
        """
        left = inverses(self.centres.middle)
        spreads = self._spreads(left, None)
        # Moduli overstate a direction that turns full circle, unless it is made diagonal first.
        again = np.flatnonzero(~(spreads < 1) & (self.radii == 1).any(axis=1))
        if len(again) and left.shape[-1] > 1:
            part = self[again]
            moves = sum(part.radii[:, k, None, None] * each.middle for k, each in enumerate(part.directions))
            basis = _eigenvectors(left[again] @ moves)
            spreads[again] = np.fmin(spreads[again], part._spreads(inverses(basis) @ left[again], basis))
        return spreads

    def _spreads(self, left: Complexes, right: Complexes | None) -> Floats:
        def changed(matrices: FloatBalls) -> FloatBalls:
            product = FloatBalls.exact(left) @ matrices
            return product if right is None else product @ FloatBalls.exact(right)

        majorant = off_identity(changed(self.centres)).magnitude
        for k, direction in enumerate(self.directions):
            majorant += self.radii[:, k, None, None] * changed(direction).magnitude
        majorant = above(majorant, len(self.directions) + 1)
        vector = perron_vectors(majorant)
        ratios = above(majorant @ vector / vector, left.shape[-1] + 2)
        return np.asarray(np.nan_to_num(ratios, nan=np.inf, posinf=np.inf).max(axis=(1, 2)))


def off_identity(matrices: FloatBalls) -> FloatBalls:
    return FloatBalls.exact(np.eye(matrices.middle.shape[-1])) - matrices


def inverses(matrices: Complexes | Floats) -> Complexes:
    """Hints. A singular matrix gets a useless one."""
    try:
        return np.asarray(np.linalg.inv(matrices), dtype=np.complex128)
    except np.linalg.LinAlgError:
        usable = abs(np.linalg.slogdet(matrices)[0]) > 0
        identity = np.eye(matrices.shape[-1])
        return np.asarray(np.linalg.inv(np.where(usable[:, None, None], matrices, identity)), np.complex128)


def perron_vectors(majorants: Floats) -> Floats:
    """Positive columns, near the top eigenvector of each nonnegative matrix. They are hints."""
    vector = np.ones((*majorants.shape[:2], 1))
    for _ in range(_POWER_STEPS):
        vector = majorants @ vector + 0.125 * vector
        vector = vector / vector.max(axis=1, keepdims=True) + 1e-60
    return vector


def frobenius_norms(majorants: Floats) -> Floats:
    """Bounds on the Frobenius norm, after a diagonal similarity that brings it down."""
    scales = np.sqrt(perron_vectors(majorants) / perron_vectors(majorants.swapaxes(1, 2)))
    squares = (majorants * scales.swapaxes(1, 2) / scales) ** 2
    return above(np.sqrt(above(squares.sum(axis=(1, 2)), majorants[0].size + 8)))


def phases(matrices: FloatBalls) -> Floats:
    """For each ball, an angle within PHASE_ERROR of the argument of every determinant in it, or nan.

    Elimination suggests X = U L P: triangular, unit triangular and a permutation. So det X is known. If
    X M = I - E, and E has the spectral radius r < 1, then |arg det(I - E)| <= n asin(r) <= 2 n r.
    """
    size = matrices.middle.shape[-1]
    lower, upper, order, signs = _eliminated(matrices.middle)
    lower, upper = np.tril(inverses(lower), -1) + np.eye(size), np.triu(inverses(upper))
    permuted = matrices[np.arange(len(matrices))[:, None], order]
    errors = off_identity(FloatBalls.exact(upper) @ (FloatBalls.exact(lower) @ permuted)).magnitude
    vector = perron_vectors(errors)
    ratios = above(errors @ vector / vector, size + 2).max(axis=(1, 2))
    turn = FloatBalls.exact(signs)
    for pivot in upper.diagonal(axis1=1, axis2=2).T:
        turn *= FloatBalls.exact(pivot) * FloatBalls.exact(1 / abs(pivot))
    angles = -np.angle(turn.middle)
    misses = (turn * FloatBalls.exact(1j * angles).exp() - 1).magnitude
    return np.where(2 * (size * ratios + misses) < 0.99 * PHASE_ERROR, angles, np.nan)


def _eliminated(matrices: Complexes) -> tuple[Complexes, Complexes, np.ndarray, Floats]:
    """L and U with L U = M[order] but for rounding, the order, and its sign."""
    count, size, _ = matrices.shape
    work, each = matrices.copy(), np.arange(count)
    order, signs = np.tile(np.arange(size), (count, 1)), np.ones(count)
    for k in range(size - 1):
        best = k + abs(work[:, k:, k]).argmax(axis=1)
        for rows in (work, order):
            rows[each, k], rows[each, best] = rows[each, best], rows[each, k]
        signs[best != k] *= -1
        work[:, k + 1 :, k] /= work[:, k, k, None]
        work[:, k + 1 :, k + 1 :] -= work[:, k + 1 :, k, None] * work[:, k, None, k + 1 :]
    return np.tril(work, -1) + np.eye(size), np.triu(work), order, signs


def _eigenvectors(matrices: Complexes) -> Complexes:
    """Of slightly nudged matrices, as that splits Jordan blocks."""
    size = matrices.shape[-1]
    finite = np.nan_to_num(matrices, nan=0, posinf=0, neginf=0)
    nudged = finite + 1e-9 * np.cos(np.arange(size * size) ** 2).reshape(size, size)
    try:
        return np.asarray(np.linalg.eig(nudged)[1], dtype=np.complex128)
    except np.linalg.LinAlgError:
        return np.broadcast_to(np.eye(size) + 0j, matrices.shape)
