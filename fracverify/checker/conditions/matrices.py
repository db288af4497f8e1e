"""Definiteness and eigenvalues of a matrix of formulas, for all values in a box."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb_mat, fmpq

from fracverify.checker.definite import is_definite
from fracverify.exact.balls import precision, to_ball, to_fmpq, to_fraction, to_interval
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Rationals, plus_diagonal, rationals, to_flint, to_floats, zeros
from fracverify.exact.scaled import Scaled
from fracverify.expressions.conditions import Truth
from fracverify.expressions.ranges import Box, Undefined, value_range
from fracverify.expressions.tree import Number
from fracverify.models.conditions.algebra import shares
from fracverify.models.matrix import Matrix

_SMALL, _BY_POLYNOMIAL = 8, 100
"""Rows up to which the characteristic polynomial comes first, and up to which it settles a close case."""
_VERTEX_WORK = 20_000
_BITS = 128


@dataclass(frozen=True)
class Family:
    """The matrices middle + sum s_k directions[k] + E, with |s_k| <= 1 and |E| <= radius entrywise."""

    middle: Rationals
    directions: list[Rationals]
    radius: Rationals

    @staticmethod
    def of(matrix: Matrix, box: Box) -> "Family":
        middle, wide, radius = matrix.numbers.copy(), [], zeros(*matrix.shape)
        for place, (atom, part) in enumerate(shares(matrix).items() if matrix.formulas else ()):
            span, share = value_range(atom, box), part.numbers - (0 if place else matrix.numbers)
            middle += share * rationals([span.middle])
            if span.radius * 2**50 > span.magnitude:
                wide.append(share * rationals([span.radius]))
            elif span.radius:
                radius += abs(share) * rationals([span.radius])
        wide.sort(key=lambda each: -abs(each).sum())
        most = max(1, (_VERTEX_WORK // middle.size).bit_length() - 2)
        return Family(middle, wide[:most], radius + sum(map(abs, wide[most:])))

    @functools.cached_property
    def spread(self) -> Rationals:
        return np.asarray(self.radius + sum(map(abs, self.directions)))

    def __neg__(self) -> "Family":
        return Family(-self.middle, self.directions, self.radius)

    def minorants(self) -> Iterator[Rationals]:
        """Symmetric matrices. Each symmetric member lies above some mean of them."""
        base = plus_diagonal(_symmetric(self.middle), -_symmetric(self.radius).sum(axis=1))
        for steps in itertools.product(*((-each, each) for each in map(_symmetric, self.directions))):
            yield sum(steps, base)

    def majorant(self) -> Rationals:
        """It lies above each symmetric member."""
        return plus_diagonal(_symmetric(self.middle), _symmetric(self.spread).sum(axis=1))


def _symmetric(matrix: Rationals) -> Rationals:
    return np.asarray((matrix + matrix.T) / 2)


def definiteness(family: Family, *, strict: bool) -> Truth:
    if all(is_positive(each, strict=strict) for each in family.minorants()):
        return True
    return False if is_positive(family.majorant(), strict=strict) is False else None


def is_positive(matrix: Rationals, *, strict: bool) -> Truth:
    """Whether a symmetric matrix is positive definite or, if not `strict`, semidefinite."""
    if min(matrix.diagonal()) < 0:
        return False
    if len(matrix) > _SMALL:
        if is_definite(lambda: Scaled.around(matrix, matrix)):
            return True
        if _rayleigh(-matrix) > 0:
            return False
        if len(matrix) > _BY_POLYNOMIAL:
            return None
    # The eigenvalues are real, so the signs of the terms of det(x + matrix) tell theirs.
    terms = (-to_flint(matrix)).charpoly().coeffs()
    return bool(min(terms) > 0 if strict else min(terms) >= 0)


def largest_eigenvalue(family: Family) -> Interval:
    """Of each symmetric member."""
    if not family.spread.any():
        return _top(family.middle)
    upper = max(_top(-each).upper for each in (-family).minorants())
    return Interval(_top(-(-family).majorant()).lower, upper)


def _top(matrix: Rationals) -> Interval:
    if len(matrix) > _SMALL:
        lower = to_fraction(_rayleigh(matrix))
        upper = lower + to_fraction(abs(matrix).sum()) / 2 ** (40 if len(matrix) <= _BY_POLYNOMIAL else 34)
        is_round = (
            abs(lower - lower.limit_denominator(1000)) <= upper - lower and len(matrix) <= _BY_POLYNOMIAL
        )
        if not is_round and is_positive(plus_diagonal(-matrix, to_fmpq(upper)), strict=False):
            return Interval(lower, upper)
    return _highest([real for real, _ in eigenvalues(matrix)])


def _rayleigh(matrix: Rationals) -> fmpq:
    """At most the largest eigenvalue of a symmetric matrix. Floats only choose the vector."""
    hint = np.linalg.eigh(to_floats(matrix / (abs(matrix).max() or 1)))[1][:, -1]
    vector = rationals(np.rint(hint * 2**40).astype(np.int64).tolist())
    return fmpq(vector @ matrix @ vector / (vector @ vector))


def eigenvalues(matrix: Rationals) -> list[tuple[Interval, Interval]]:
    """The real part and the squared imaginary part of each. Both are exact for a rational root or pair."""
    if len(matrix) > _BY_POLYNOMIAL:
        raise Undefined(f"these eigenvalues are enclosed for up to {_BY_POLYNOMIAL} rows")
    found = []
    for factor, _ in to_flint(matrix).charpoly().factor()[1]:
        c = [to_fraction(term / factor.coeffs()[-1]) for term in factor.coeffs()]
        if len(c) == 2:
            found.append((Interval.point(-c[0]), ZERO))
        elif len(c) == 3 and c[1] ** 2 < 4 * c[0]:
            found.append((Interval.point(-c[1] / 2), Interval.point(c[0] - c[1] ** 2 / 4)))
        else:
            with precision(_BITS):
                pairs: list[Any] = factor.complex_roots()
                roots = [root for root, _ in pairs]
                found += [(to_interval(root.real), to_interval(root.imag * root.imag)) for root in roots]
    return found


def _highest(spans: list[Interval]) -> Interval:
    return Interval(max(span.lo for span in spans), max(span.hi for span in spans))


def _isolated(family: Family) -> list[tuple[Interval, Interval]] | None:
    """The real and imaginary parts of the members' eigenvalues, if ball arithmetic parts them."""
    size, ends = len(family.middle), (family.middle - family.spread, family.middle + family.spread)
    with precision(_BITS):
        spans = (Interval(*map(to_fraction, pair)) for pair in zip(*(end.flat for end in ends), strict=True))
        try:
            roots = acb_mat(size, size, list(map(to_ball, spans))).eig()
        except ValueError:
            return None
        return [(to_interval(root.real), to_interval(root.imag)) for root in roots]


def largest_real(family: Family) -> Interval:
    """The largest eigenvalue of members that need not be symmetric. All must be real."""
    if not family.spread.any():
        found = eigenvalues(family.middle)
        if all(square == ZERO for _, square in found):
            return _highest([real for real, _ in found])
    elif isolated := _isolated(family):
        # An eigenvalue that shares its real part with no other is its own conjugate.
        reals = sorted((real for real, _ in isolated), key=lambda span: span.lo)
        if all(one.hi < other.lo for one, other in itertools.pairwise(reals)):
            return reals[-1]
    raise Undefined(
        "eigmax or eigmin meets a matrix that is not symmetric, nor proved to have real eigenvalues"
    )


def spectral_radius(family: Family) -> Interval:
    if not family.spread.any():
        return _modulus(eigenvalues(family.middle))
    low, high = family.middle - family.spread, abs(family.middle) + family.spread
    span = Interval(
        _modulus(eigenvalues(low)).lo if low.min() >= 0 else ZERO.lo, _modulus(eigenvalues(high)).hi
    )
    if low.min() < 0 and (isolated := _isolated(family)):
        near = _modulus([(real, imaginary * imaginary) for real, imaginary in isolated])
        return Interval(near.lo, min(near.hi, span.hi))
    return span


def _modulus(found: list[tuple[Interval, Interval]]) -> Interval:
    square = _highest([real * real + imaginary for real, imaginary in found])
    ends = (
        value_range(Number(max(end, Fraction(0))) ** Fraction(1, 2), {})
        for end in (square.lower, square.upper)
    )
    return Interval.hull(*ends)


def is_m_matrix(family: Family) -> Truth:
    """A nonsingular one: nothing off the diagonal is positive, and it maps a positive vector to another."""
    off = ~np.eye(len(family.middle), dtype=bool)
    low, high = family.middle - family.spread, family.middle + family.spread
    if not (high[off] > 0).any() and _has_positive_solution(low):
        return True
    if (low[off] > 0).any() or not _has_positive_solution(np.where(off & (high > 0), 0 * high, high)):
        return False
    return None


def _has_positive_solution(matrix: Rationals) -> bool:
    try:
        return bool(min(to_flint(matrix).solve(to_flint(zeros(len(matrix), 1) + 1)).entries()) > 0)
    except ZeroDivisionError:
        return False


def m_matrix_slack(matrix: Rationals) -> Fraction:
    """Minus the largest positive entry off the diagonal, or else the least real part of an eigenvalue."""
    worst = max(matrix[~np.eye(len(matrix), dtype=bool)], default=fmpq())
    return -to_fraction(worst) if worst > 0 else Fraction(np.linalg.eigvals(to_floats(matrix)).real.min())
