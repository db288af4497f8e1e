"""Gershgorin's discs, after a change of basis that is only a hint: any invertible one is sound."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import acb, acb_mat, arb, ctx

from fracverify.checker.graphs import components
from fracverify.checker.spectra.float_balls import FloatBalls, above
from fracverify.checker.spectra.squares import to_balls
from fracverify.exact.balls import precision, to_ball, to_fraction
from fracverify.exact.deferred import scaled
from fracverify.exact.intervals import Unbounded
from fracverify.exact.matrices import Bounds, Floats, to_flint, to_floats
from fracverify.exact.scaled import dense

Cluster = list[acb]
"""Boxes that hold at least one eigenvalue between them."""

LARGEST_DISCS = 500
_LARGEST_PRECISE_HINT = 40
_LARGEST_WITHOUT_FLOATS = 12
_SHARP = 1e-6
"""At most 1/2. With a larger E, the basis is worth more than double precision."""


def disc_enclosures(matrix: Bounds) -> Iterator[list[Cluster]]:
    """Attempts, each of which holds every eigenvalue of every matrix within the bounds."""
    if matrix.shape[0] > LARGEST_DISCS:
        return
    in_floats = _float_discs(matrix) if matrix.shape[0] > _LARGEST_WITHOUT_FLOATS else None
    if in_floats:
        yield in_floats
    for basis, bits in _bases(matrix, from_floats=not in_floats or matrix.is_exact):
        try:
            with precision(bits):
                similar = basis.solve(acb_mat(to_balls(matrix)) * basis)
        except ZeroDivisionError:
            continue
        boxes = [_box(*disc) for disc in discs_of(similar)]
        touching = np.array([[box.overlaps(other) for other in boxes] for box in boxes])
        yield [[boxes[index] for index in group] for group in components(touching)]


def discs_of(matrix: acb_mat) -> list[tuple[acb, arb]]:
    """The centre and the radius of each row's disc."""
    return [(row[i], sum(map(abs, row[:i] + row[i + 1 :]), arb(0))) for i, row in enumerate(matrix.tolist())]


def nudged(matrix: Bounds, nudge: Fraction) -> acb_mat:
    """An exact matrix near the middle. The nudge splits Jordan blocks."""
    pattern = acb_mat(_pattern(len(matrix.lo)).tolist())
    return (acb_mat(to_flint(matrix.middle)) + pattern * to_ball(nudge)).mid()


def nudged_eigenvectors(matrix: Bounds, nudge: Fraction) -> acb_mat:
    """A hint, at the precision in force."""
    basis: acb_mat = nudged(matrix, nudge).eig(right=True, algorithm="approx")[1]
    return basis.mid()


@np.errstate(all="ignore")
def _float_discs(matrix: Bounds) -> list[Cluster] | None:
    """With hints V, L and Y, and E = I - Y V: V^-1 A V = L + G, where G = Y (A V - V L) + E G.

    So the row sums g of |G| obey g <= s + e max(g), with s and e those of the first term and of E.
    """
    try:
        ends = scaled(matrix)
        balls = FloatBalls.between(dense(ends.lo), dense(ends.hi))
        values, vectors = np.linalg.eig(balls.middle.real)
        basis, inverse = FloatBalls.exact(vectors), FloatBalls.exact(np.linalg.inv(vectors))
    except (np.linalg.LinAlgError, OverflowError, Unbounded):
        return None
    size, centres = len(values), FloatBalls.exact(values[None])
    parts = inverse @ (balls @ basis - basis * centres), inverse @ basis - FloatBalls.exact(np.eye(size))
    sums, errors = (above(part.magnitude.sum(axis=1), size) for part in parts)
    radii = above(sums + 2 * errors * sums.max())
    if not (errors.max() < _SHARP and np.isfinite(radii).all()):
        return None
    boxes = [_box(acb(centre), arb(radius)) for centre, radius in zip(centres.middle[0], radii, strict=True)]
    # Discs that meet are never kept apart: the factor is far above the rounding.
    touching = abs(values[:, None] - values) <= 1.001 * (radii[:, None] + radii)
    return [[boxes[index] for index in group] for group in components(touching)]


def _pattern(size: int) -> Floats:
    return np.array([pow(7, 1 + place, 10007) / 10007 - 0.5 for place in range(size**2)]).reshape(size, size)


def _box(centre: acb, radius: arb) -> acb:
    spread = arb(0, radius.upper())
    return centre + acb(spread, spread)


def _bases(matrix: Bounds, *, from_floats: bool) -> Iterator[tuple[acb_mat, int]]:
    """Eigenvectors of nearby matrices, and the bits to use them with."""
    size = len(matrix.lo)
    if from_floats and size > _LARGEST_WITHOUT_FLOATS:
        with contextlib.suppress(np.linalg.LinAlgError, OverflowError):
            middle = to_floats(matrix.middle)
            yield acb_mat(np.linalg.eig(middle + 1e-15 * abs(middle).max() * _pattern(size))[1].tolist()), 64
    if size <= _LARGEST_PRECISE_HINT and not matrix.is_exact:
        least = to_fraction(matrix.magnitude.max()) / Fraction(2) ** 100
        for nudge in sorted({least, max(least, 8 * to_fraction(matrix.radius.max()))}):
            yield nudged_eigenvectors(matrix, nudge), ctx.prec
    if not matrix.is_exact:
        # Wide bounds around a repeated eigenvalue are best left in their own basis.
        yield acb_mat(np.eye(size).tolist()), 64
