"""Proposes a V of degree 2, 4 or 6 for a polynomial field, whether or not it falls in proportion to itself.

A term of the flow that takes both signs must cancel exactly, unless the even terms dominate it: its
exponents then lie in their convex hull (Newton's polytope). Of the V that are left, a linear program picks
one on samples.
"""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Floats
from fracverify.expressions.calculus import derivative
from fracverify.expressions.polynomials import Monomial, Polynomial, is_square, polynomial
from fracverify.expressions.tree import Expr, Name

_MOST_STATES = 8
_MOST_WITH_CROSS_TERMS = 4
_SAMPLES = 400
_ROUNDS = 6


def polynomial_functions(
    errors: Sequence[Name], field: Sequence[Polynomial], *, local: bool
) -> Iterator[Expr]:
    """Sums of even powers, and then those with products of two errors too."""
    if len(errors) > _MOST_STATES:
        return
    crossed = [a * b for a, b in itertools.combinations(errors, 2)]
    families = [[], crossed] if crossed and len(errors) <= _MOST_WITH_CROSS_TERMS else [[]]
    for further, highest in itertools.product(families, (2, 4, 6)):
        powers = [error**power for power in range(2, highest + 1, 2) for error in errors]
        basis = [*powers, *further]
        flows = [
            Polynomial.sum(
                polynomial(derivative(part, e.name)) * f for e, f in zip(errors, field, strict=True)
            )
            for part in basis
        ]
        space = _cancelling(flows, errors, local)
        weights = _weights(space, flows, errors, len(powers), local) if space else None
        if weights is not None:
            yield Polynomial.sum(
                polynomial(part) * w for part, w in zip(basis, weights, strict=True)
            ).to_expr()


def _combined(weights: Sequence[Fraction], flows: Sequence[Polynomial]) -> Polynomial:
    return Polynomial.sum(flow * weight for flow, weight in zip(flows, weights, strict=True))


def _exponents(monomial: Monomial, errors: Sequence[Name]) -> tuple[int, ...]:
    return tuple(dict(monomial).get(error, 0) for error in errors)


def _cancelling(flows: Sequence[Polynomial], errors: Sequence[Name], local: bool) -> list[list[Fraction]]:
    """A basis of the weights whose flow has no undominated term of both signs."""
    cancelled: list[Monomial] = []
    space = [[Fraction(i == j) for j in range(len(flows))] for i in range(len(flows))]
    for _ in range(_ROUNDS):
        present = list(dict.fromkeys(term for weights in space for term in _combined(weights, flows).terms))
        even = np.array([_exponents(term, errors) for term in present if is_square(term)])
        loose = [
            term
            for term in present
            if not (is_square(term) or _is_dominated(_exponents(term, errors), even, local))
        ]
        if not loose:
            return space
        cancelled += loose
        entries = [to_fmpq(flow.terms.get(term, 0)) for term in cancelled for flow in flows]
        kernel, count = fmpq_mat(len(cancelled), len(flows), entries).numer_denom()[0].nullspace()
        columns = [[int(value) for value in row] for row in kernel.transpose().tolist()[:count]]
        space = [[Fraction(value, max(map(abs, column))) for value in column] for column in columns]
    return []


def _is_dominated(exponents: tuple[int, ...], even: Floats, local: bool) -> bool:
    """Near 0, a higher power is dominated too."""
    from scipy.optimize import nnls

    if not len(even):
        return False
    rays = np.eye(len(exponents) + 1, len(exponents) * local)
    corners = np.hstack([np.vstack([even.T, np.ones(len(even))]), rays])
    return bool(nnls(corners, np.array([*exponents, 1.0]))[1] < 1e-9)


def _weights(
    space: list[list[Fraction]], flows: Sequence[Polynomial], errors: Sequence[Name], powers: int, local: bool
) -> list[Fraction] | None:
    """The widest margin on the samples, where the first `powers` weights are at least 0 and add up to 1."""
    from scipy.optimize import linprog

    spanned = [_combined(weights, flows) for weights in space]
    terms = list(dict.fromkeys(term for flow in spanned for term in flow.terms))
    if not any(map(is_square, terms)):
        return None
    random, shape = np.random.default_rng(0), (_SAMPLES * len(errors), len(errors))
    decades = random.uniform(-4, 0 if local else 4, (shape[0], 1)) * random.choice([0.5, 1, 1, 2], shape)
    points = random.normal(size=shape) * 10 ** (decades - local)
    values = np.prod(points[:, None, :] ** np.array([_exponents(term, errors) for term in terms]), axis=2)
    factors = np.array([[float(flow.terms.get(term, 0)) for flow in spanned] for term in terms])
    sizes = values[:, [is_square(term) for term in terms]].sum(axis=1, keepdims=True)
    signs = np.array(space, dtype=float).T[:powers]
    # Each state needs a power of its own, for V to be definite.
    own = signs.reshape(-1, len(errors), len(space)).sum(axis=0)
    rows = [(values @ factors / sizes / abs(factors).max(), 1.0), (-own, 1e-3), (-signs, 0.0)]
    limits = np.vstack([np.hstack([block, np.full((len(block), 1), margin)]) for block, margin in rows])
    goal, total = -np.eye(len(space) + 1)[-1], np.append(signs.sum(axis=0), 0)[None]
    found = linprog(goal, limits, np.zeros(len(limits)), total, np.ones(1), bounds=(-1e3, 1e3))
    if found.x is None or found.x[-1] < -1e-9 or (own @ found.x[:-1]).min() < 1e-9:
        return None
    shares = [
        Fraction(f"{value:.3g}") * (abs(value) > 1e-7) for value in found.x[:-1] / abs(found.x[:-1]).max()
    ]
    return [
        sum((share * column[k] for share, column in zip(shares, space, strict=True)), Fraction(0))
        for k in range(len(flows))
    ]
