"""What some inequalities imply along an eigenvector v of a rational matrix A. See docs/rules/conditions.md.

A block of a matrix inequality becomes the number v* block v. Where it is made of X, XA, A'X and A'XA,
that is a multiple of v* X v, which becomes one variable. The dual of the large problem may have no
rational point, as Lyapunov's has none at most saddles, while that of the small one is interior.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, fmpq

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Rationals, product, to_flint
from fracverify.expressions.ranges import Box, value_range
from fracverify.expressions.tree import Expr, Name, Number
from fracverify.models.conditions.algebra import shares
from fracverify.models.conditions.statement import Relation, Statement
from fracverify.models.matrix import Matrix, Position

MOST_ROWS = 20
_MOST_BASES, _MOST_BLOCKS = 12, 8
_CONSTANT = -1
_Cell = dict[int, acb]
"""The factor of each variable, and of `_CONSTANT`."""


def restricted(
    statement: Statement, evidence: Evidence, box: Box
) -> tuple[list[Relation], dict[str, Interval]]:
    """Relations that some values meet if the statement's are met, and the box with their coefficients."""
    size, parts = evidence.whole("size", 1, MOST_ROWS), 1 + evidence.flag("complex")
    demand(size % parts == 0, "a complex matrix has an even number of real rows")
    scalars = {name for each in statement.unknowns if each.parts[0].shape == (1, 1) for name in each.names()}
    plain = [k for k, name in enumerate(statement.variables) if name in scalars]
    with precision(256):
        near = acb(*map(to_ball, evidence.numbers("near", 2)))
        view = _View(evidence.matrix("matrix", size, size), near, plain, box)
        grids = []
        # X > 0 comes before the inequalities that are made of X.
        for relation in sorted(statement.relations, key=lambda r: r.slopes.nonzero_count if r.slopes else 0):
            rows, width = relation.matrix.shape[0] // parts, size // parts
            if relation.slopes is None:
                continue
            if relation.kind == "definite" and rows >= width:
                halves = np.arange(parts * rows).reshape(parts, rows)
                blocks = [halves[:, top : top + width].ravel() for top in range(0, rows - width + 1, width)]
                grids.append((relation, view.hermitian(relation, blocks[:_MOST_BLOCKS])))
            elif relation.kind == "entrywise" and set(relation.slopes.nonzero_columns()) <= set(plain):
                grids.append((relation, view.unchanged(relation)))
        demand(bool(grids), "no inequality has blocks of that size")
        return [view.relation(*each) for each in grids], view.box


class _View:
    def __init__(self, a: Rationals, near: acb, plain: list[int], box: Box) -> None:
        self.a, self.plain, self.box = a, plain, dict(box)
        self.root, self.vector = _eigenpair(a, near)
        self.images: list[Rationals] = []
        """X, XA, A'X and A'XA for each new variable's X, with a matrix for each old variable."""
        self.values: list[acb] = []
        """v* image v, over the new variable."""

    def hermitian(self, relation: Relation, blocks: list[Any]) -> dict[Position, _Cell]:
        """The real form of the matrix of the v* block v."""
        count, grid = len(blocks), dict[Position, _Cell]()
        for i, j in sorted(itertools.product(range(count), repeat=2), key=lambda at: abs(at[0] - at[1])):
            places = (blocks[i][:, None] * relation.matrix.shape[0] + blocks[j]).ravel().tolist()
            cell = self._cell(relation, places) if i <= j else {}
            for row, column, sign in {(i, j, 1), (j, i, -1 if i < j else 1)} if cell else ():
                for down, right in itertools.product((0, 1), repeat=2):
                    grid[row + down * count, column + right * count] = {
                        k: acb(z.real if down == right else z.imag * sign * (down - right) * (i != j))
                        for k, z in cell.items()
                    }
        return {(2 * count - 1,) * 2: {}} | grid

    def unchanged(self, relation: Relation) -> dict[Position, _Cell]:
        grid: dict[Position, _Cell] = defaultdict(lambda: defaultdict(acb))
        for factor, constant, slopes in self._shares(relation):
            for row, values in enumerate(np.hstack([slopes.numbers[:, self.plain], constant.numbers])):
                for k, value in zip([*range(len(self.plain)), _CONSTANT], values, strict=True):
                    grid[row, 0][k] += factor * value
        return grid

    def relation(self, like: Relation, grid: dict[Position, _Cell]) -> Relation:
        rows, width = (max(ends) + 1 for ends in zip(*grid, strict=True))
        constant, slopes = {}, {}
        for (i, j), cell in grid.items():
            for k, z in cell.items():
                if k == _CONSTANT:
                    constant[i, j] = self._named(z.real)
                else:
                    slopes[i * width + j, k] = self._named(z.real)
        shape = rows * width, len(self.plain) + len(self.images) // 4
        matrices = Matrix.from_entries((rows, width), constant), Matrix.from_entries(shape, slopes)
        return Relation(like.kind, like.strict, *matrices)

    def _named(self, ball: arb) -> Expr:
        span: Interval = to_interval(ball)
        if span.is_point:
            return Number(span.lower)
        self.box[name := f"#coefficient{len(self.box)}"] = span
        return Name(name)

    def _shares(self, relation: Relation) -> Iterator[tuple[acb, Matrix, Matrix]]:
        for atom, share in shares(relation.columns).items():
            last = share.shape[1] - 1
            factor = acb(to_ball(value_range(atom, self.box)))
            yield factor, share.take(columns=[last]), share.take(columns=range(last))

    def _cell(self, relation: Relation, places: list[int]) -> _Cell:
        size, cell = len(self.a), defaultdict[int, acb](acb)
        for factor, constant, slopes in self._shares(relation):
            tensor = slopes.take(places).numbers.T.reshape(-1, size, size).copy()
            given = [*enumerate(tensor[self.plain]), (_CONSTANT, constant.take(places).numbers)]
            for k, matrix in given:
                value = acb_mat(to_flint(matrix.reshape(size, size))) * self.vector
                cell[k] += factor * (self.vector.conjugate().transpose() * value)[0, 0]
            tensor[self.plain] = fmpq()
            # v* X v is real for a symmetric X, and imaginary for a skew one.
            for sign, unit in ((1, acb(1)), (-1, acb(0, 1))):
                for place, weight in self._expressed((tensor + sign * tensor.swapaxes(1, 2)) / 2, unit):
                    cell[len(self.plain) + place // 4] += factor * weight * self.values[place]
        return cell

    def _expressed(self, tensor: Rationals, unit: acb) -> list[tuple[int, fmpq]]:
        """The weights of the images that add up to it. If there are none, it is the X of a new variable."""
        if not tensor.any():
            return []
        stack = np.stack([*self.images, tensor], axis=-1).reshape(tensor.size, -1)
        echelon, rank = to_flint(stack[stack.astype(bool).any(axis=1)]).rref()
        rows = [[echelon[i, j] for j in range(stack.shape[1])] for i in range(rank)]
        leading = [next(j for j, entry in enumerate(row) if entry) for row in rows]
        if leading[-1] < len(self.images):
            return [(place, row[-1]) for place, row in zip(leading, rows, strict=True) if row[-1]]
        demand(len(self.images) < 4 * _MOST_BASES, "the blocks are not made of a few matrices and A")
        right = self._times(tensor)
        self.images += [
            tensor,
            right,
            *(self._times(x.swapaxes(1, 2)).swapaxes(1, 2) for x in (tensor, right)),
        ]
        root, conjugate = self.root, self.root.conjugate()
        self.values += [unit, unit * root, unit * conjugate, unit * conjugate * root]
        return [(len(self.images) - 4, fmpq(1))]

    def _times(self, tensor: Rationals) -> Rationals:
        return product(tensor.reshape(-1, len(self.a)), self.a).reshape(tensor.shape)


def _eigenpair(a: Rationals, near: acb) -> tuple[acb, acb_mat]:
    """With m the minimal polynomial and m(x) = (x - root) q(x), A q(A) = root q(A), and q(A) is not 0."""
    minimal = to_flint(a).minpoly()
    pairs: list[Any] = minimal.complex_roots()
    root = min((root for root, _ in pairs), key=lambda z: float(abs(z - near)))
    matrix, unit = acb_mat(to_flint(a)), acb_mat(np.eye(len(a), dtype=int).tolist())
    quotient, coefficient = unit * 0, acb()
    for term in reversed(minimal.coeffs()[1:]):
        coefficient = coefficient * root + term
        quotient = quotient * matrix + unit * coefficient
    i, j = max(np.ndindex(a.shape), key=lambda at: float(abs(quotient[at])))
    if not abs(quotient[i, j]) > 0:
        raise Rejected("the eigenvector is not enclosed")
    return root, acb_mat([[quotient[k, j] / quotient[i, j]] for k in range(len(a))])
