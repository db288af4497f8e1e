"""Proposes quadratic forms e' P e: those that cancel the field's cross terms, any, and diagonal ones."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from fracverify.checker.lyapunov.polynomials import Monomial, Polynomial, degree, is_square
from fracverify.checker.lyapunov.relaxation import Relaxation
from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Floats, Rationals, rationals, to_floats, zeros
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Name
from fracverify.search.usefulness import WORTH_A_SLOWER_RATE, Curve, ranked

_MOST_CORNERS = 128
_MOST_FREE_ENTRIES = 36
_FAST, _TIGHT = 0.4, 1.0
"""Powers of the gain by which the rate is divided."""
Score = Callable[[Floats, Floats], float]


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
    values = dict.fromkeys(relaxation.box, np.zeros(len(picks)))
    for column, name in enumerate(names):
        span = relaxation.unknowns[name]
        ends = [float(end) for end in (span.lo, span.hi) if isinstance(end, Fraction)] or [0.0]
        values[name] = np.resize(ends, 2)[picks[:, column]]
    groups = [relaxation.now, *relaxation.past]
    parts = np.zeros((len(picks), len(groups), len(field), len(field)))
    for (g, group), (i, entry) in itertools.product(enumerate(groups), enumerate(field)):
        for j, error in enumerate(group):
            parts[:, g, i, j] = evaluate(entry.split(error)[1].to_expr(), values)
    return parts


def growth(matrix: Floats, parts: Floats) -> float:
    """The rate at which the norm of P can grow under the linear parts, with each delay at its worst."""
    root = np.linalg.cholesky(matrix).T
    seen = root @ parts @ np.linalg.inv(root)
    rates = np.linalg.eigvalsh(seen[:, 0] + seen[:, 0].swapaxes(1, 2))[:, -1] / 2
    if parts.shape[1] > 1:
        rates += np.linalg.norm(seen[:, 1:], 2, axis=(2, 3)).sum(axis=1)
    return float(rates.max())


def best_form(basis: Rationals, score: Score, extras: int = 0) -> tuple[Rationals, Floats] | None:
    """A definite matrix in the span with a low score and a moderate gain, and the best further arguments."""

    def curve(found: tuple[Rationals, Floats]) -> Curve:
        matrix = to_floats(found[0])
        return Curve(float(np.linalg.cond(matrix)) ** 0.5, -score(matrix, found[1]))

    fast = _form(basis, score, extras, _FAST)
    if fast is None or curve(fast).gain <= WORTH_A_SLOWER_RATE or curve(fast).rate <= 0:
        return fast
    return ranked(filter(None, [fast, _form(basis, score, extras, _TIGHT)]), curve)[0]


def _form(basis: Rationals, score: Score, extras: int, price: float) -> tuple[Rationals, Floats] | None:
    floats = to_floats(basis)
    size, count = floats.shape[1], len(floats)
    start = np.linalg.lstsq(floats.reshape(count, -1).T, np.eye(size).ravel())[0]

    def objective(point: Floats) -> float:
        matrix = np.tensordot(point[:count], floats, 1)
        least, most = np.linalg.eigvalsh(matrix)[[0, -1]]
        if not least > 1e-9 * most:
            return float(1e9 * (1 - least / (abs(matrix).max() + 1e-300)))
        value = score(matrix, point[count:])
        return (
            float(value * (most / least) ** (-price / 2 if value < 0 else 0)) if np.isfinite(value) else 1e9
        )

    point = _descend(objective, np.concatenate([start, np.zeros(extras)]))
    if objective(point) >= 1e9:
        return None
    point[:count] /= np.diagonal(np.tensordot(point[:count], floats, 1)).min()
    for digits in range(1, 12):
        short = np.concatenate([point[:count].round(digits), point[count:]])
        if objective(short) <= objective(point) + 0.003 * abs(objective(point)):
            break
    weights = rationals(Fraction(f"{value:.{digits}f}") for value in short[:count])
    return np.tensordot(weights, basis, 1), point[count:]


def _descend(objective: Callable[[Floats], float], point: Floats) -> Floats:
    """BFGS with a weak line search, which copes with the kinks of a largest eigenvalue."""

    def gradient(at: Floats, value: float) -> Floats:
        steps = 1e-7 * (abs(at) + 1e-2)
        return np.asarray(np.array([objective(at + step) - value for step in np.diag(steps)]) / steps)

    # A slight tilt moves the start off the kinks on which symmetric problems put it.
    point = point + 1e-3 * np.sin(1 + np.arange(len(point)))
    value = objective(point)
    slope = gradient(point, value)
    inverse = np.eye(len(point)) / (np.linalg.norm(slope) + 1e-12) / 2
    for _ in range(60):
        direction = -inverse @ slope
        lengths = (
            length for length in 0.4 ** np.arange(-1, 14) if objective(point + length * direction) < value
        )
        if (length := next(lengths, None)) is None:
            break
        step, before = length * direction, value
        point, value = point + step, objective(point + step)
        change, slope = (new := gradient(point, value)) - slope, new
        if step @ change > 1e-14:
            turn = np.eye(len(point)) - np.outer(step, change) / (step @ change)
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
        if before - value < 1e-7 * abs(value):
            break
    return point
