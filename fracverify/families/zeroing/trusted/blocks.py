"""The irreducible diagonal blocks of a matrix. Its eigenvalues are those of its blocks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fracverify.checker.graphs import components
from fracverify.expressions.tree import Expr
from fracverify.families.zeroing.trusted.model import Sylvester
from fracverify.models.matrix import Matrix

Block = tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True)
class Pair:
    """A block of A and a block of B."""

    a: Block
    b: Block

    @property
    def entries(self) -> list[Expr]:
        return list(dict.fromkeys(entry for row in (*self.a, *self.b) for entry in row))

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(entry.names for entry in self.entries))

    def changed(self, change: Callable[[Expr], Expr]) -> "Pair":
        return Pair(*(tuple(tuple(map(change, row)) for row in block) for block in (self.a, self.b)))


def pairs(form: Sylvester) -> list[Pair]:
    """The equation is singular exactly when the two blocks of some pair share an eigenvalue."""
    of_b = _blocks(form.b)
    return [Pair(a, b) for a in _blocks(form.a) for b in of_b]


def _blocks(matrix: Matrix) -> list[Block]:
    linked = np.asarray(matrix.numbers != 0)
    for position in matrix.formulas:
        linked[position] = True
    blocks = (tuple(tuple(matrix[i, j] for j in rows) for i in rows) for rows in components(linked))
    return list(dict.fromkeys(blocks))
