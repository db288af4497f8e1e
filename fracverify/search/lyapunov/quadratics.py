"""Proposes quadratic forms e' P e: those that cancel the field's cross terms, any, and diagonal ones."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from fracverify.checker.lyapunov.relaxation import Relaxation
from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Floats, Rationals, rationals, to_floats, zeros
from fracverify.expressions.polynomials import Monomial, Polynomial, degree, is_square
from fracverify.expressions.tree import Name
from fracverify.search.usefulness import WORTH_A_SLOWER_RATE, Curve, ranked

_MOST_CORNERS = 1024
_ACTIVE_CORNERS, _EXCHANGES = 10, 5
_INDEFINITE = 1e9
_MOST_FREE_ENTRIES = 36
_FAST, _TIGHT = 0.4, 1.0
"""Powers of the gain by which the rate is divided."""
Objective = Callable[[Floats], tuple[float, Floats]]


def families(relaxation: Relaxation, field: Sequence[Polynomial]) -> Iterator[Rationals]:
    """Bases of spaces of symmetric matrices, the most promising first."""
    size = len(field)
    pairs = list(itertools.combinations_with_replacement(range(size), 2))
    every = zeros(len(pairs), size, size)
    for k, (i, j) in enumerate(pairs):
        every[k, i, j] = every[k, j, i] = to_fmpq(1)
    cancelling = _cancelling(relaxation, field, pairs)
    spaces = [np.tensordot(cancelling, every, 1)] if 0 < len(cancelling) < len(pairs) else []
    spaces += [every, every[[i == j for i, j in pairs]]][: 1 + (size > 1)]
    return (basis for basis in spaces if len(basis) <= _MOST_FREE_ENTRIES)


def _cancelling(
    relaxation: Relaxation, field: Sequence[Polynomial], pairs: list[tuple[int, int]]
) -> Rationals:
    """The P for which e' P F has no term that can outgrow the quadratic ones and takes both signs."""
    unbounded = {Name(name) for name, span in relaxation.unknowns.items() if not span.is_finite}
    rows: dict[Monomial, dict[int, Fraction]] = {}
    for k, (i, j) in enumerate(pairs):
        products = (Polynomial.of(relaxation.now[a]) * field[b] for a, b in {(i, j), (j, i)})
        for monomial, factor in Polynomial.sum(products).terms.items():
            errors = frozenset(item for item in monomial if item[0] in relaxation.errors)
            large = degree(monomial, relaxation.errors) > 2 or degree(monomial, unbounded)
            if large and not is_square(errors):
                rows.setdefault(monomial, {})[k] = factor
    entries = [to_fmpq(row.get(k, 0)) for row in rows.values() for k in range(len(pairs))]
    kernel, count = (
        fmpq_mat(len(rows), len(pairs), entries).numer_denom()[0].nullspace() if rows else (None, 0)
    )
    columns = [] if kernel is None else [[int(v) for v in row] for row in kernel.transpose().tolist()[:count]]
    return np.array([rationals(Fraction(v, max(map(abs, c))) for v in c) for c in columns], dtype=object)


def linear_parts(relaxation: Relaxation, field: Sequence[Polynomial]) -> Floats:
    """The terms of degree 1, indexed by corner of the unknowns, lag (none first), row and column."""
    names = sorted(
        {v.name for entry in field for v in entry.variables if isinstance(v, Name)} - set(relaxation.box)
    )
    if 2 ** len(names) <= _MOST_CORNERS:
        picks = np.array(list(itertools.product((0, 1), repeat=len(names))), dtype=int)
    else:
        picks = np.random.default_rng(0).integers(2, size=(_MOST_CORNERS, len(names)))
    values = {}
    for column, name in enumerate(names):
        span = relaxation.unknowns[name]
        ends = [float(end) for end in (span.lo, span.hi) if isinstance(end, Fraction)] or [0.0]
        values[Name(name)] = np.resize(ends, 2)[picks[:, column]]
    groups = [relaxation.now, *relaxation.past]
    places = {error: (g, j) for g, group in enumerate(groups) for j, error in enumerate(group)}
    parts = np.zeros((len(picks), len(groups), len(field), len(field)))
    for i, entry in enumerate(field):
        for monomial, factor in entry.terms.items():
            others = [(variable, power) for variable, power in monomial if variable not in values]
            if len(others) == 1 and others[0][1] == 1 and others[0][0] in places:
                g, j = places[others[0][0]]
                parts[:, g, i, j] += float(factor) * math.prod(
                    values[v] ** n for v, n in monomial if v in values
                )
    return parts


def is_linear(relaxation: Relaxation, field: Sequence[Polynomial]) -> bool:
    """Whether the corners of `linear_parts` tell all about large errors."""
    unknowns = {Name(name) for name, span in relaxation.unknowns.items() if span.is_finite}
    return all(entry.variables <= unknowns | relaxation.errors for entry in field) and all(
        degree(monomial, relaxation.errors) <= 1 and all(power == 1 for _, power in monomial)
        for entry in field
        for monomial in entry.terms
    )


def least_growth(parts: Floats) -> float:
    """No norm grows more slowly than a corner does with its delays in phase, or out of it."""
    some = parts[:: max(len(parts) // 128, 1)]
    matrices = [some[:, 0] + sign * some[:, 1:].sum(axis=1) for sign in (1, -1)[: parts.shape[1]]]
    return float(np.linalg.eigvals(np.concatenate(matrices)).real.max())


def growth(matrix: Floats, parts: Floats) -> float:
    """The rate at which the norm of P can grow under the linear parts, with each delay at its worst."""
    return float(_growths(matrix, parts).max())


def seen_by(matrix: Floats, parts: Floats) -> Floats:
    """In coordinates in which the norm of P is Euclidean."""
    root = np.linalg.cholesky(matrix).T
    return np.asarray(root @ parts @ np.linalg.inv(root))


def _growths(matrix: Floats, parts: Floats) -> Floats:
    seen = seen_by(matrix, parts)
    rates = np.linalg.eigvalsh(seen[:, 0] + seen[:, 0].swapaxes(1, 2))[:, -1] / 2
    squares = np.linalg.eigvalsh(seen[:, 1:].swapaxes(2, 3) @ seen[:, 1:])[..., -1]
    return np.asarray(rates + np.sqrt(np.abs(squares)).sum(axis=1))


def _growth_and_slope(matrix: Floats, parts: Floats) -> tuple[float, Floats]:
    """The slope is in the entries of P, at the worst corner."""
    rates, inverse = _growths(matrix, parts), np.linalg.inv(np.linalg.cholesky(matrix).T)
    corner = parts[rates.argmax()]
    now, *delayed = seen_by(matrix, corner)
    values, vectors = np.linalg.eigh(now + now.T)
    v = inverse @ vectors[:, -1]
    slope = np.outer(corner[0] @ v - values[-1] / 2 * v, v)
    for weights, seen in zip(corner[1:], delayed, strict=True):
        values, vectors = np.linalg.eigh(seen.T @ seen)
        v = inverse @ vectors[:, -1]
        image = weights @ v
        slope += (np.outer(image, image) - values[-1] * np.outer(v, v)) / (
            2 * np.sqrt(abs(values[-1])) + 1e-300
        )
    return float(rates.max()), slope


def best_form(basis: Rationals, parts: Floats, *, must_fall: bool = False) -> Rationals | None:
    """A definite matrix in the span whose norm grows little under the parts, and has a moderate gain."""

    def curve(found: Rationals) -> Curve:
        matrix = to_floats(found)
        return Curve(float(np.linalg.cond(matrix)) ** 0.5, -growth(matrix, parts))

    fast = _form(basis, parts, _FAST, must_fall)
    if fast is None or curve(fast).gain <= WORTH_A_SLOWER_RATE or curve(fast).rate <= 0:
        return fast
    tight = _form(basis, parts, _TIGHT, must_fall)
    return fast if tight is None else ranked([fast, tight], curve)[0]


def best_centred_form(
    basis: Rationals, jacobian: Callable[[Floats], Floats]
) -> tuple[Rationals, Floats] | None:
    """The same, with a centre. Moving that changes the linear part, as for the Lorenz field's ellipsoid."""
    floats = to_floats(basis)
    count = len(floats)

    def value_at(point: Floats) -> float:
        shift = point[count:]
        value = _objective(floats, jacobian(10 * shift)[None, None], _FAST)(point[:count])[0]
        return value + 0.01 * abs(value) * float(np.log1p(shift @ shift))

    def objective(point: Floats) -> tuple[float, Floats]:
        value, steps = value_at(point), 1e-7 * (abs(point) + 1e-2)
        return value, np.array([value_at(point + step) - value for step in np.diag(steps)]) / steps

    point = _descend(
        objective, np.concatenate([_nearest_to_identity(floats), np.zeros(floats.shape[1])]), value_at
    )
    found = _rounded(basis, point[:count], lambda weights: value_at(np.concatenate([weights, point[count:]])))
    return None if found is None else (found, 10 * point[count:])


def _form(basis: Rationals, parts: Floats, price: float, must_fall: bool) -> Rationals | None:
    """Descends on the worst few corners, and adds those that then are worst."""
    floats = to_floats(basis)
    point, matrix, active = _nearest_to_identity(floats), np.eye(floats.shape[1]), set[int]()
    for _ in range(_EXCHANGES):
        worst = np.argsort(-_growths(matrix, parts))[:_ACTIVE_CORNERS].tolist()
        if worst[0] in active:
            break
        active.update(worst)
        objective = _objective(floats, parts[sorted(active)], price)
        point = _descend(objective, point, lambda at, objective=objective: objective(at)[0])  # type: ignore[misc]
        value, matrix = objective(point)[0], np.tensordot(point, floats, 1)
        if value >= _INDEFINITE or (must_fall and value > 1e-3 * abs(parts).max()):
            return None
    whole = _objective(floats, parts[sorted(active)], price)
    return _rounded(basis, point, lambda weights: whole(weights)[0])


def _nearest_to_identity(floats: Floats) -> Floats:
    return np.linalg.lstsq(floats.reshape(len(floats), -1).T, np.eye(floats.shape[1]).ravel())[0]


def _objective(floats: Floats, parts: Floats, price: float) -> Objective:
    flat = floats.reshape(len(floats), -1)

    def objective(point: Floats) -> tuple[float, Floats]:
        matrix = (point @ flat).reshape(floats.shape[1:])
        values, vectors = np.linalg.eigh(matrix)
        (least, most), (low, high) = values[[0, -1]], (np.outer(v, v) for v in vectors.T[[0, -1]])
        if not least > 1e-9 * most:
            size = abs(matrix).max() + 1e-300
            return float(_INDEFINITE * (1 - least / size)), flat @ (-_INDEFINITE / size * low).ravel()
        value, slope = _growth_and_slope(matrix, parts)
        if not np.isfinite(value):
            return _INDEFINITE, 0 * point
        if value < 0:
            discount = (most / least) ** (-price / 2)
            value, slope = (
                value * discount,
                discount * (slope - price / 2 * value * (high / most - low / least)),
            )
        return value, flat @ slope.ravel()

    return objective


def _rounded(basis: Rationals, point: Floats, value_at: Callable[[Floats], float]) -> Rationals | None:
    """With as few digits as keep the value."""
    if not value_at(point) < _INDEFINITE:
        return None
    point = point / np.diagonal(np.tensordot(point, to_floats(basis), 1)).min()
    allowed = value_at(point) + 0.003 * abs(value_at(point))
    digits = next((digits for digits in range(1, 11) if value_at(point.round(digits)) <= allowed), 11)
    return np.tensordot(rationals(Fraction(f"{value:.{digits}f}") for value in point), basis, 1)


def _descend(objective: Objective, point: Floats, value_at: Callable[[Floats], float]) -> Floats:
    """BFGS with a weak line search, which copes with the kinks of a largest eigenvalue."""
    # A slight tilt moves the start off the kinks on which symmetric problems put it.
    point = point + 1e-3 * np.sin(1 + np.arange(len(point)))
    value, slope = objective(point)
    inverse = np.eye(len(point)) / (np.linalg.norm(slope) + 1e-12) / 2
    for _ in range(60):
        direction = -inverse @ slope
        lengths = (
            length for length in 0.4 ** np.arange(0, 14) if value_at(point + length * direction) < value
        )
        if (length := next(lengths, None)) is None:
            break
        step, before = length * direction, value
        point = point + step
        value, new = objective(point)
        change, slope = new - slope, new
        if step @ change > 1e-14:
            turn = np.eye(len(point)) - np.outer(step, change) / (step @ change)
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
        if before - value < 1e-6 * abs(value):
            break
    return point
