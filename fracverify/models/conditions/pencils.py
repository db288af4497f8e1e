"""A real matrix that is linear in the unknowns, as a constant and a sparse map of the variables."""

import itertools
from typing import NamedTuple

import numpy as np

from fracverify.errors import InputError
from fracverify.expressions.matrix_parser import ROWS
from fracverify.expressions.summands import ONE, affine_parts
from fracverify.expressions.tree import Call, Expr, Name, is_zero
from fracverify.models.conditions.algebra import flattened
from fracverify.models.conditions.evaluator import NOT_LINEAR, ConditionEvaluator, mirrored
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.reals import SCALAR, ZERO, as_matrix
from fracverify.models.matrix import Matrix


class Pencil(NamedTuple):
    constant: Matrix
    slopes: Matrix
    """A row for each entry, row by row, and a column for each variable."""

    @property
    def transposed(self) -> "Pencil":
        places = np.arange(self.slopes.shape[0]).reshape(self.constant.shape)
        return Pencil(self.constant.transposed, self.slopes.take(places.T.ravel().tolist()))

    def __neg__(self) -> "Pencil":
        return Pencil(-self.constant, -self.slopes)


class Pencils:
    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self.evaluator, self.names = evaluator, frozenset(evaluator.variables)
        self.columns: dict[Expr, int] = {Name(name): k for k, name in enumerate(evaluator.variables)}
        self._unknowns: dict[Expr, Pencil | None] = {}

    def split(self, matrix: Matrix) -> Pencil:
        """Of a matrix with the variables in its formulas."""
        (rows, width), constants, slopes = matrix.shape, {}, dict[tuple[int, int], Expr]()
        for (i, j), entry in matrix.formulas.items():
            if (parts := affine_parts(entry, self.names)) is None:
                raise InputError(
                    f"{NOT_LINEAR}, in entry ({i + 1}, {j + 1})",
                    remedy="Fix one factor under [parameters], name the product, or use a Schur complement.",
                )
            constants[i, j] = parts.pop(ONE, ZERO)
            slopes |= {(i * width + j, self.columns[part]): factor for part, factor in parts.items()}
        return Pencil(
            matrix.with_entries(constants), Matrix.from_entries((rows * width, len(self.names)), slopes)
        )

    def of(self, tree: Expr) -> Pencil | None:
        """As `split` of the evaluator's value, with no formula built for each entry.

        None leaves a formula to the evaluator: one that is complex, or whose shapes may not fit.
        """
        match tree if tree.names & self.evaluator.unknowns.keys() else None:
            case Name():
                if tree not in self._unknowns:
                    self._unknowns[tree] = self._evaluated(tree)
                return self._unknowns[tree]
            case Call("neg", (inner,)):
                return (found := self.of(inner)) and -found
            case Call("'" | ".'", (inner,)):
                return (found := self.of(inner)) and found.transposed
            case Call("+" | "-" as sign, (left, right)):
                return self._sum(left, right if sign == "+" else Call("neg", (right,)), is_zero(right))
            case Call("*", (left, right)):
                return self._product(self.of(left), self.of(right))
            case Call(function) as block if function == ROWS:
                return self._blocks([[self.of(entry) for entry in row] for row in mirrored(block)])
        return self._evaluated(tree)

    def _evaluated(self, tree: Expr) -> Pencil | None:
        value = self.evaluator.value(tree)
        return self.split(as_matrix(value.parts[0])) if value.is_real else None

    def _sum(self, left: Expr, right: Expr, adds_nothing: bool) -> Pencil | None:
        if adds_nothing or is_zero(left):
            return self.of(left if adds_nothing else right)
        one, other = self.of(left), self.of(right)
        if not (one and other and one.constant.shape == other.constant.shape):
            return None
        return Pencil(one.constant + other.constant, one.slopes + other.slopes)

    def _product(self, left: Pencil | None, right: Pencil | None) -> Pencil | None:
        if not (left and right and (left.slopes.is_zero or right.slopes.is_zero)):
            return None
        (rows, inner), (other, columns) = left.constant.shape, right.constant.shape
        if SCALAR in (left.constant.shape, right.constant.shape):
            number, matrix = (left, right) if left.constant.shape == SCALAR else (right, left)
            factor = number.constant[0, 0]
            if number.slopes.is_zero:
                return Pencil(matrix.constant * factor, matrix.slopes * factor)
            return Pencil(matrix.constant * factor, flattened(matrix.constant).kron(number.slopes))
        if inner != other:
            return None
        self.evaluator.factors.append(Array.of((left if left.slopes.is_zero else right).constant))
        if left.slopes.is_zero:
            slopes = left.constant.kron(Matrix.identity(columns)) @ right.slopes
        else:
            slopes = Matrix.identity(rows).kron(right.constant.transposed) @ left.slopes
        return Pencil(left.constant @ right.constant, slopes)

    def _blocks(self, given: list[list[Pencil | None]]) -> Pencil | None:
        """Of a regular grid, in which a 0 takes the shape of its place."""
        rows = [[each for each in row if each] for row in given]
        if {*map(len, rows), *map(len, given)} != {len(given[0])}:
            return None
        heights = [max(each.constant.shape[0] for each in row) for row in rows]
        widths = [max(each.constant.shape[1] for each in column) for column in zip(*rows, strict=True)]
        places, start = [[np.empty(0)] * len(widths) for _ in heights], 0
        for (i, height), (j, width) in itertools.product(enumerate(heights), enumerate(widths)):
            block, count = rows[i][j], height * width
            if block.constant.shape != (height, width):
                is_blank = block.constant.shape == SCALAR and block.constant.is_zero and block.slopes.is_zero
                if not is_blank or 1 in (len(heights), len(widths)):
                    return None
                rows[i][j] = Pencil(Matrix.zeros(height, width), Matrix.zeros(count, len(self.names)))
            places[i][j], start = np.arange(start, start + count).reshape(height, width), start + count
        slopes = Matrix.block([[each.slopes] for row in rows for each in row]).take(np.block(places).flat)
        return Pencil(Matrix.block([[each.constant for each in row] for row in rows]), slopes)
