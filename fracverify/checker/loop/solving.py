"""Linear systems and spectral norms for whole sets of matrices, in balls (docs/rules/frequency.md)."""

from dataclasses import dataclass

import numpy as np

from fracverify.checker.spectra.float_balls import Complexes, FloatBalls, above
from fracverify.checker.spectra.invertible import MatrixSets, inverses, off_identity
from fracverify.exact.matrices import Floats


@dataclass(frozen=True)
class SolutionBalls:
    """M^-1 B is Y - X Delta Y + a rest, where the diagonal Delta is how far M is from its centre's."""

    whole: FloatBalls
    """Its centre is Y."""
    inverse: FloatBalls
    """X."""
    swings: Floats
    """At least |Delta|, as a column."""
    rest: Floats
    """At least its moduli."""


def solved(sets: MatrixSets, right: FloatBalls, moves: list[FloatBalls] | None) -> SolutionBalls:
    """Holds M^-1 B, where M = centre - sum d_k direction_k and B = right + sum d_k move_k.

    For hints X and Y, the error Z = M^-1 B - Y obeys Z = (I - X M) Z + X (B - M Y). So |Z| is below any
    positive matrix that exceeds |I - X M| times itself, plus |X (B - M Y)|.
    """
    centres, size = sets.centres, sets.centres.middle.shape[-1]
    inverse = FloatBalls.exact(inverses(centres.middle))
    guess = FloatBalls.exact(inverse.middle @ right.middle)
    drift = off_identity(inverse @ centres).magnitude
    swings = centres.radius.diagonal(axis1=1, axis2=2)[:, :, None]
    pinned = FloatBalls(centres.middle, np.where(np.eye(size), 0, centres.radius))
    others = (inverse @ (right - pinned @ guess)).magnitude
    for k, direction in enumerate(sets.directions):
        turned, radii = inverse @ direction, sets.radii[:, k, None, None]
        change = turned @ guess + inverse @ moves[k] if moves else turned @ guess
        drift += radii * turned.magnitude
        others += radii * change.magnitude
    drift, others = (above(each, len(sets.directions) + 1) for each in (drift, others))
    residual = above(others + inverse.magnitude @ (swings * guess.magnitude), size + 2)
    floor = 1e-13 * residual.max(axis=1, keepdims=True) + 1e-100
    radius = np.real(inverses((1 - 1e-6) * np.eye(size) - drift)) @ (residual + floor)
    moved = drift @ radius
    holds = ((radius > 0) & (above(moved + residual, size + 2) < radius)).all(axis=(1, 2), keepdims=True)
    rest = np.where(holds, above(moved + others, size + 2), np.inf)
    return SolutionBalls(FloatBalls(guess.middle, np.where(holds, radius, np.inf)), inverse, swings, rest)


def spectral_norms(matrices: FloatBalls) -> tuple[Floats, Floats]:
    """Upper bounds on the spectral norm of each centre, and of the distance from it within the ball."""
    return norms_by_squaring(matrices.middle, 11), norms_by_squaring(matrices.radius, 3)


def norms_by_squaring(matrices: Complexes | Floats, steps: int) -> Floats:
    """|A|^2 = |A' A|, and rounding moves that product by at most (rows + 4) 2^-50 |A|_F^2 in norm."""
    count = matrices[0].size + 8
    scales, errors = [], []
    for _ in range(steps + 1):
        entries = np.ascontiguousarray(matrices).view(np.float64)
        frobenius = above(np.sqrt(above(np.einsum("kij,kij->k", entries, entries), count)))
        # After division by a power of 2, which is exact but for underflow, the Frobenius norm is below 1.
        scales.append(np.where(frobenius < np.inf, np.ldexp(1.0, np.frexp(frobenius)[1]), np.inf))
        errors.append((matrices.shape[1] + 5) * 2.0**-50)
        if len(scales) <= steps:
            matrices = matrices * (1 / scales[-1])[:, None, None]
            matrices = matrices.conj().swapaxes(1, 2) @ matrices
    bound = frobenius
    for scale, error in zip(scales[-2::-1], errors[-2::-1], strict=True):
        bound = above(scale * np.sqrt(bound + error))
    return bound
