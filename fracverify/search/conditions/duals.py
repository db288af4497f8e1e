"""Proposes exact duals, which show that no unknowns meet some linear matrix inequalities.

If the margin is 0, some x has F(x) semidefinite, and each dual Z has Z F(x) = 0. So Z = U W U' for a basis U
of the kernel, and W is a dual of U'FU (facial reduction; Borwein and Wolkowicz, 1981). A kernel that is not
rational is tried as an eigenvector's, and then as one that poor scaling only makes appear.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.checker.conditions.eigenvectors import MOST_ROWS, restricted
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Rejected
from fracverify.exact.matrices import (
    Floats,
    Rationals,
    from_flint,
    identity,
    product,
    to_flint,
    to_floats,
    zeros,
)
from fracverify.expressions.ranges import Box
from fracverify.models.conditions.algebra import shares
from fracverify.models.conditions.statement import Statement
from fracverify.models.matrix import Matrix
from fracverify.search.conditions import cones
from fracverify.search.conditions.cones import Constraint
from fracverify.search.lmi import Optimum, widest_margin

EDGE = 1e-6
"""The margin that counts as 0."""
_SEEN = 1e-4
_MOST_PROJECTED = 7000
_MOST_ROUNDS, _MOST_RESCALINGS = 10, 3
_MOST_EIGENVECTORS = 4


def interior(system: list[Constraint], duals: list[Floats]) -> Iterator[list[Rationals]]:
    """First as they are, since the checker can often take up what is left, and then projected."""
    ends, whole = np.cumsum([len(each) for each in duals]), np.concatenate(duals)
    columns = np.vstack([each.columns.floats for each in system])
    span = _span(columns)
    whole = whole - span @ (whole @ span)
    least = min(each.least(z) for each, z in zip(system, np.split(whole, ends[:-1]), strict=True))
    if least <= 1e-13 * max(map(np.linalg.norm, duals)):
        return
    spread = np.abs(whole).max() * max(1, np.abs(columns).max()) / least
    parts = [z.reshape(each.shape) for each, z in zip(system, np.split(whole, ends[:-1]), strict=True)]
    even = [(z + z.T) / 2 if each.is_definite else z for each, z in zip(system, parts, strict=True)]
    rounded = cones.decimals(np.concatenate(even, axis=None), min(15, 5 + math.ceil(math.log10(spread))))
    yield np.split(rounded, ends[:-1])
    if len(whole) <= _MOST_PROJECTED:
        exact = cones.projected(np.vstack([each.columns.numbers for each in system]).T, rounded)
        if exact is not None:
            yield np.split(exact, ends[:-1])


def _span(columns: Floats) -> Floats:
    """An orthonormal basis."""
    vectors, sizes, _ = np.linalg.svd(columns / np.fmax(np.abs(columns).max(axis=0), 1e-300), False)
    return np.asarray(vectors[:, sizes > 1e-14 * sizes[0]] * columns.any(axis=1, keepdims=True))


def on_a_face(system: list[Constraint], solution: Optimum, rescalings: int) -> Iterator[list[Rationals]]:
    """`solution` is that of `system`."""
    bases = [identity(each.shape[0] if each.is_definite else math.prod(each.shape)) for each in system]
    kept, reduced = list(range(len(system))), system
    for _ in range(_MOST_ROUNDS):
        if not solution.margin < EDGE:
            return
        for found in interior(reduced, solution.duals) if solution.margin < 0 else ():
            inner = dict(zip(kept, found, strict=True))
            yield [_lifted(each, bases[k], inner.get(k)) for k, each in enumerate(system)]
        if solution.margin < -1e-3:
            return
        steps = _kernels(reduced, solution.slacks)
        if all(step.shape[0] == step.shape[1] for step in steps):
            if (rescalings := rescalings - 1) < 0:
                return
            steps = list(map(_root, reduced, solution.duals))
        left = [(k, each, step) for k, each, step in zip(kept, reduced, steps, strict=True) if step.size]
        if not any(each.strict for _, each, _ in left):
            return
        for k, _, step in left:
            bases[k] = product(bases[k], step)
        kept, reduced = [k for k, _, _ in left], [_congruent(each, step) for _, each, step in left]
        span = _span(np.vstack([each.columns.floats for each in reduced]))
        blocks = np.split(span, np.cumsum([each.columns.shape[0] for each in reduced])[:-1])
        solution = widest_margin([(x, each.is_definite) for x, each in zip(blocks, reduced, strict=True)])


def _kernels(system: list[Constraint], slacks: list[Floats]) -> list[Rationals]:
    """The directions that leave the same rows zero as the slack does give exact vectors in its range."""
    scale = max(np.abs(slack).max() for slack in slacks) or 1
    slacks, zero = [slack / scale for slack in slacks], list[Rationals]()
    for each, slack in zip(system, slacks, strict=True):
        is_zero = slack < _SEEN
        if each.is_definite:
            is_zero = np.abs(slack.reshape(each.shape)).max(axis=1).repeat(each.shape[0]) < _SEEN / 10
        zero.append(each.columns.numbers[is_zero])
    directions = Matrix.of(_null_space(np.vstack(zero)), {})
    return [
        _kernel(each.columns @ directions, slack.reshape(each.shape))
        if each.is_definite
        else identity(len(slack))[:, slack < _SEEN]
        for each, slack in zip(system, slacks, strict=True)
    ]


def _kernel(directions: Matrix, slack: Floats) -> Rationals:
    """What is orthogonal to the exact vectors that are found in the range of the slack."""
    size, (values, vectors) = len(slack), np.linalg.eigh(slack)
    seen, null = vectors[:, values > _SEEN], vectors[:, values <= _SEEN]
    if not (seen.size and null.size):
        return identity(size)[:, : null.shape[1]]
    if len(exact := cones.rational_rows(null.T)) == null.shape[1]:
        return np.array(exact).T
    candidates = [row for row, part in zip(identity(size), null, strict=True) if np.linalg.norm(part) < _SEEN]
    # A free gain Y stands in B Y + Y'B', whose columns are those of B with one entry doubled.
    for divisors in (np.ones((size, size), int), 1 + np.eye(size, dtype=int)):
        rows = directions.floats.T.reshape(-1, size, size) / divisors
        for k, j in np.argwhere(np.linalg.norm(rows @ null, axis=2) < 1e-3 * np.linalg.norm(rows, axis=2)):
            candidates.append(directions.numbers[j * size : (j + 1) * size, k] / divisors[j])
    candidates += cones.rational_rows(seen.T)
    units = [(each := to_floats(vector / abs(vector).max())) / np.linalg.norm(each) for vector in candidates]
    chosen, rest = zeros(0, size), np.eye(size)
    for k in np.argsort([np.linalg.norm(unit @ null) for unit in units], kind="stable"):
        if len(chosen) < seen.shape[1] and np.linalg.norm(fresh := rest @ units[k]) > 1e-2:
            chosen, rest = np.vstack([chosen, candidates[k]]), rest - np.outer(fresh, fresh) / (fresh @ fresh)
    return _null_space(chosen)


def _null_space(rows: Rationals) -> Rationals:
    """A basis, as columns."""
    basis, rows = identity(rows.shape[1]), rows[rows.astype(bool).any(axis=1)]
    if not len(rows):
        return basis
    echelon, rank = to_flint(rows).rref()
    independent = from_flint(echelon)[:rank]
    leading = [int(np.flatnonzero(row)[0]) for row in independent]
    basis[leading] -= independent
    return np.delete(basis, leading, axis=1)


def _root(constraint: Constraint, dual: Floats) -> Rationals:
    """A basis in which the dual is nearer to the identity."""
    values, vectors = (
        np.linalg.eigh(dual.reshape(constraint.shape))
        if constraint.is_definite
        else (dual, np.eye(len(dual)))
    )
    root = vectors * np.sqrt(np.fmax(values / np.abs(values).max(initial=1e-300), 1e-7))
    return np.asarray(cones.decimals(root, 7) / 10**7) if root.any() else identity(len(root))


def _congruent(constraint: Constraint, basis: Rationals) -> Constraint:
    (size, rank), columns = basis.shape, constraint.columns.numbers
    columns = product(basis.T, columns.reshape(size, -1))
    if constraint.is_definite:
        columns = product(basis.T, columns.reshape(rank, size, -1).swapaxes(0, 1).reshape(size, -1))
    shape = rank, rank if constraint.is_definite else 1
    matrix = Matrix.of(columns.reshape(math.prod(shape), -1), {})
    return Constraint(matrix, shape, constraint.is_definite, constraint.strict)


def _lifted(constraint: Constraint, basis: Rationals, inner: Rationals | None) -> Rationals:
    if inner is None:
        return Matrix.zeros(*constraint.shape).numbers
    half = product(basis, inner.reshape(basis.shape[1], -1))
    return product(half, basis.T) if constraint.is_definite else half


def evidence(given: list[Constraint], found: Iterable[list[Rationals]]) -> Iterator[dict[str, Any]]:
    """Without the weight of x0 > 0, and only those that a certificate can hold. Whole numbers read faster."""
    for weights in found:
        parts = [z.reshape(each.shape) for each, z in zip(given, weights, strict=False)]
        if max(x.height_bits() for z in parts for x in z.flat) <= 3 * limits.NUMBER_DIGITS:
            yield {
                "dual": [{"weights": [[int(x) if x.q == 1 else x for x in row] for row in z]} for z in parts]
            }


def at_an_edge(
    statement: Statement, box: Box, given: list[Constraint], solution: Optimum
) -> Iterator[dict[str, Any]]:
    system = cones.homogeneous(given)
    yield from evidence(given, on_a_face(system, solution, 0))
    for part in _eigenvectors(statement, given, solution.duals):
        try:
            small = cones.constraints(*restricted(statement, Evidence(part), box))
        except Rejected:
            continue
        whole = cones.homogeneous(small)
        for each in evidence(small, on_a_face(whole, cones.solved(whole), 0)):
            yield {"eigenvector": part, **each}
    yield from evidence(given, on_a_face(system, solution, _MOST_RESCALINGS))


def _eigenvectors(statement: Statement, given: list[Constraint], duals: list[Floats]) -> list[dict[str, Any]]:
    """For each matrix that the text multiplies by an unknown: the eigenvector on which a dual lies most."""
    matrices = [share for each in statement.factors for share in shares(each).values()]
    found = []
    for matrix in dict.fromkeys([*matrices, *_expanded_flows(statement, given)]):
        size = matrix.shape[0]
        for a, parts in itertools.product(dict.fromkeys((matrix, matrix.transposed)), (1, 2)):
            if matrix.is_diagonal or size > MOST_ROWS or (parts > 1 and not _is_complex(a.floats)):
                continue
            corners = [
                z.reshape(each.shape)[np.ix_(*[_leading(each.shape[0], size, parts)] * 2)]
                for each, z in zip(given, duals, strict=False)
                if each.is_definite and each.shape[0] >= size
            ]
            if not corners:
                continue
            values, vectors = np.linalg.eigh(sum(corners))
            roots, columns = np.linalg.eig(a.floats)
            null = vectors[:, values < EDGE * values[-1]]
            misses = np.linalg.norm(null.T @ columns, axis=0) + (not null.size)
            for k in np.flatnonzero((misses < 1e-2) & (roots.imag >= 0)):
                near = [Fraction(f"{x:.12g}") for x in (roots[k].real, roots[k].imag)]
                part = {"size": size, "complex": parts > 1, "matrix": a.numbers.tolist(), "near": near}
                found.append((misses[k], part))
    return [part for _, part in sorted(found, key=lambda pair: pair[0])[:_MOST_EIGENVECTORS]]


def _leading(rows: int, size: int, parts: int) -> Any:
    return (np.arange(parts)[:, None] * (rows // parts) + np.arange(size // parts)).ravel()


def _is_complex(a: Floats) -> bool:
    half = len(a) // 2
    return np.array_equal(a[:half], np.hstack([a[half:, half:], -a[half:, :half]]))


def _expanded_flows(statement: Statement, given: list[Constraint]) -> Iterator[Matrix]:
    """The A of a leading block A'P + PA that is written term by term. P's diagonal holds it, row by row."""
    for unknown, relation in itertools.product(statement.unknowns, statement.relations):
        (size, width), rows = unknown.parts[0].shape, relation.matrix.shape[0]
        if relation.slopes and relation.kind == "definite" and 1 < size == width <= rows:
            places = [
                statement.variables.index(str(*x.names)) for x in unknown.parts[0].diagonal() if x.names
            ]
            for share in shares(relation.slopes).values() if places else ():
                a = [share.numbers[j * rows : j * rows + size, k] for j, k in enumerate(places)]
                yield Matrix.of(np.array(a) / (1 + np.eye(size, dtype=int)), {})
