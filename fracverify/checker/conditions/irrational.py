"""Infeasible inequalities that may have no rational dual, as Lyapunov's has none at most saddles."""

import functools
import itertools

import numpy as np

from fracverify.checker.conditions.matrices import eigenvalues, is_positive
from fracverify.checker.rule import demand
from fracverify.exact.matrices import Rationals, product
from fracverify.expressions.ranges import Box
from fracverify.expressions.solver import solve
from fracverify.expressions.tree import Expr, Name, call, total
from fracverify.models.conditions.statement import Relation
from fracverify.models.terms import products

SOLVER_ROWS, SOLVER_VARIABLES = 4, 8


def require_unstable(positive: Relation, decay: Relation, a: Rationals, *, in_steps: bool) -> None:
    """They give P > 0 and A'P + PA <= 0, or A'PA <= P `in_steps`, though A has an unstable eigenvalue.

    Of `decay` only the leading block counts.
    """
    size, blocks = len(a), []
    for relation in (positive, decay):
        rows, slopes = relation.matrix.shape[0], relation.slopes
        assert slopes is not None
        is_exact = not (relation.matrix.formulas or slopes.formulas)
        demand(relation.kind == "definite" and is_exact and rows >= size, "Lyapunov's theorem does not apply")
        constant = relation.matrix.numbers[:size, :size]
        is_enough = is_positive(-constant, strict=relation is positive and not relation.strict)
        demand(is_enough is True, "a constant term spoils Lyapunov's inequality")
        blocks.append(slopes.numbers.T.reshape(-1, rows, rows)[:, :size, :size])
    for p, found in zip(*blocks, strict=True):
        pa = product(p, a)
        demand(
            np.array_equal(found, p - product(a.T, pa) if in_steps else -pa - pa.T),
            "it is another inequality",
        )
    demand(
        any((real * real + square).lo > 1 if in_steps else real.lo > 0 for real, square in eigenvalues(a)),
        "the matrix has no unstable eigenvalue",
    )


def require_unsatisfiable(relations: list[Relation], variables: tuple[str, ...], box: Box) -> None:
    """By z3, from the principal minors. It takes small problems only."""
    demand(len(variables) <= SOLVER_VARIABLES, "there are too many unknowns for z3")
    facts = [
        call(sign, Name(name), end)
        for name, span in box.items()
        for sign, end in ((">=", span.lower), ("<=", span.upper))
    ]
    for relation in relations:
        assert relation.slopes is not None
        shares = products(relation.slopes, [Name(name) for name in variables])
        entries = [
            one + other for one, other in zip(itertools.chain(*relation.matrix.rows()), shares, strict=True)
        ]
        if relation.kind == "definite":
            size = relation.matrix.shape[0]
            demand(size <= SOLVER_ROWS, "a matrix has too many rows for z3")
            chosen = (
                [tuple(range(k))] if relation.strict else itertools.combinations(range(size), k)
                for k in range(1, size + 1)
            )
            minor = functools.partial(_minor, tuple(entries), size)
            entries = [minor(rows, rows) for rows in itertools.chain(*chosen)]
        facts += [call(">" if relation.strict else ">=", entry, 0) for entry in entries]
    demand(solve(facts).status == "unsat", "z3 does not show it to be infeasible")


def _minor(entries: tuple[Expr, ...], size: int, rows: tuple[int, ...], columns: tuple[int, ...]) -> Expr:
    if len(rows) == 1:
        return entries[rows[0] * size + columns[0]]
    terms = (
        entries[rows[0] * size + j]
        * _minor(entries, size, rows[1:], columns[:k] + columns[k + 1 :])
        * (-1) ** k
        for k, j in enumerate(columns)
    )
    return total(list(terms))
