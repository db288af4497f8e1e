"""Tests that no matrix within one interval matrix shares an eigenvalue with any within another.

Floats only propose a change of basis or a shift. Each test is sound whatever they propose.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import acb, acb_mat, arb, arb_mat

from fracverify.checker.definite import is_semidefinite
from fracverify.checker.spectra.discs import discs_of
from fracverify.exact.balls import precision, to_ball, to_fmpq
from fracverify.exact.intervals import INFINITY, End, Interval
from fracverify.exact.matrices import Bounds, Floats, Rationals, diagonal, rationals, to_floats
from fracverify.exact.numbers import sqrt_up

Spans = Sequence[Sequence[Interval]]
_SMALL_KRONECKER = 64
_LARGEST_ENTRY = 10**120


def are_separated(a: Spans, b: Spans) -> bool:
    if _discs_are_apart(a, b):
        return True
    if not all(span.is_finite and span.magnitude < _LARGEST_ENTRY for row in (*a, *b) for span in row):
        return False
    with precision(64):
        left, right = (arb_mat([[to_ball(span) for span in row] for row in spans]) for spans in (a, b))
        try:
            if len(a) * len(b) <= max(_SMALL_KRONECKER, len(a), len(b)):
                return _is_regular(_kronecker(left, right))
            return _a_line_parts(a, b) or _eigenvalue_discs_are_apart(left, right)
        except (np.linalg.LinAlgError, ZeroDivisionError):
            return False


def _discs_are_apart(a: Spans, b: Spans) -> bool:
    """Gershgorin's discs, by rows or by columns. A diagonal entry may be unbounded."""
    of_a, of_b = ([_shadows(spans), _shadows(list(zip(*spans, strict=True)))] for spans in (a, b))
    return any(
        all(one.hi < other.lo or other.hi < one.lo for one in these for other in those)
        for these in of_a
        for those in of_b
    )


def _shadows(spans: Spans) -> list[Interval]:
    """Where each disc meets the real line."""
    shadows = []
    for i, row in enumerate(spans):
        others = [*row[:i], *row[i + 1 :]]
        finite = all(span.is_finite for span in others)
        radius: End = sum((span.magnitude for span in others), Fraction(0)) if finite else INFINITY
        shadows.append(row[i] + Interval(-radius, radius))
    return shadows


def _kronecker(a: arb_mat, b: arb_mat) -> arb_mat:
    """The matrix of X -> a X - X b."""
    left, right = np.array(a.tolist()), np.array(b.tolist())
    identities = np.eye(len(left), dtype=object), np.eye(len(right), dtype=object)
    return arb_mat((np.kron(left, identities[1]) - np.kron(identities[0], right.T)).tolist())


def _is_regular(matrix: arb_mat) -> bool:
    """If R M has a strictly dominant diagonal then M is regular, whatever R is."""
    product = arb_mat(np.linalg.inv(_centre(matrix)).tolist()) * matrix
    return all(abs(centre) > radius for centre, radius in discs_of(acb_mat(product)))


def _eigenvalue_discs_are_apart(a: arb_mat, b: arb_mat) -> bool:
    of_b = _eigenvalue_discs(b)
    return all(abs(z - w) > r + s for z, r in _eigenvalue_discs(a) for w, s in of_b)


def _eigenvalue_discs(matrix: arb_mat) -> list[tuple[acb, arb]]:
    basis = acb_mat(np.linalg.eig(_centre(matrix))[1].tolist())
    return discs_of(basis.inv() * (acb_mat(matrix) * basis))


def _centre(matrix: arb_mat) -> Floats:
    return np.array(matrix.mid().tolist(), dtype=np.float64)


def _a_line_parts(a: Spans, b: Spans) -> bool:
    """Bendixson: the real part of an eigenvalue lies among the eigenvalues of the symmetric part."""
    first, second = _symmetric_part(a), _symmetric_part(b)
    for (upper, above), (lower, below) in ((first, second), (second, first)):
        floor, ceiling = np.linalg.eigvalsh(to_floats(upper))[0], np.linalg.eigvalsh(to_floats(lower))[-1]
        slack = (Fraction(floor) - Fraction(ceiling) - above - below) / 3
        if slack > 0:
            return _is_above(upper, Fraction(floor) - slack) and _is_above(-lower, -Fraction(ceiling) - slack)
    return False


def _symmetric_part(spans: Spans) -> tuple[Rationals, Fraction]:
    """That of the middle, and a bound on its distance in norm from that of any other member."""
    middle = Bounds.of(span for row in spans for span in row).middle.reshape(len(spans), -1)
    squares = sum((span.radius**2 for row in spans for span in row), Fraction(0))
    return (middle + middle.T) / to_fmpq(2), sqrt_up(squares)


def _is_above(symmetric: Rationals, level: Fraction) -> bool:
    return is_semidefinite(symmetric - diagonal(rationals([level] * len(symmetric))))
