"""Real scalars, columns and matrices, and their arithmetic.

A column that depends on the state is kept as weights @ atoms, so A*tanh(x) stays one matrix and n formulas.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.summands import ONE, scaled, summands
from fracverify.expressions.tree import Call, Expr, Number, is_zero, number, substitute, total
from fracverify.models.matrix import Matrix, Position
from fracverify.models.terms import Combination, products

Real = Expr | Matrix | Combination
"""One entry is always an `Expr`."""
SCALAR = (1, 1)
ZERO = number(0)


def shape_of(value: Real) -> Position:
    if isinstance(value, Combination):
        return value.weights.shape[0], 1
    return value.shape if isinstance(value, Matrix) else SCALAR


def sized(shape: Position) -> str:
    return f"{shape[0]} by {shape[1]}"


def names_of(value: Real) -> frozenset[str]:
    if isinstance(value, Combination):
        return value.weights.names.union(*(atom.names for atom in value.atoms))
    return value.names


def vanishes(value: Real) -> bool:
    """Whether it is 0 as written."""
    return value.is_zero if isinstance(value, Matrix) else isinstance(value, Number) and is_zero(value)


def check_size(shape: Position, entries: int, *, formulas: bool = False) -> None:
    most = limits.FORMULA_ENTRIES if formulas else limits.NEURONS**2
    if entries > most or max(shape) > limits.MATRIX_SIDE:
        raise InputError(
            f"a {sized(shape)} matrix is past the size limit of {limits.MATRIX_SIDE:,} rows or columns and "
            f"{most:,} {'formulas' if formulas else 'nonzero entries'}",
            remedy="Use a smaller model.",
        )


def entries_of(value: Real, shape: Position | None = None) -> list[Expr]:
    """Row by row. A scalar fills the shape."""
    rows, columns = shape = shape or shape_of(value)
    check_size(shape, rows * columns, formulas=True)
    if isinstance(value, Combination):
        return products(value.weights, value.atoms)
    if isinstance(value, Matrix):
        return [entry for row in value.rows() for entry in row]
    return [value] * (rows * columns)


def as_matrix(value: Real, shape: Position | None = None) -> Matrix:
    """A scalar fills the shape."""
    if isinstance(value, Matrix):
        return value
    if isinstance(value, Combination):
        return Matrix.from_rows([[entry] for entry in entries_of(value)])
    rows, columns = shape = shape or SCALAR
    if is_zero(value):
        check_size(shape, 0)
        return Matrix.zeros(rows, columns)
    check_size(shape, rows * columns, formulas=not isinstance(value, Number))
    return Matrix.from_rows([[value]] * rows).kron(Matrix.from_rows([[ONE] * columns]))


def column_of(atoms: Sequence[Expr]) -> Combination:
    return Combination(Matrix.identity(len(atoms)), tuple(atoms))


def whole_entries(value: Real) -> Real:
    """With each entry of a column as one formula, if it is not linear, so that an activation stays whole."""
    is_linear = not isinstance(value, Combination) or not any(isinstance(atom, Call) for atom in value.atoms)
    return value if is_linear else column_of(entries_of(value))


def stacked(columns: Sequence[Combination]) -> Combination:
    width, left, rows = sum(len(column.atoms) for column in columns), 0, []
    for column in columns:
        height, own = column.weights.shape
        rows.append([Matrix.zeros(height, left), column.weights, Matrix.zeros(height, width - left - own)])
        left += own
    return _distinct(Matrix.block(rows), [atom for column in columns for atom in column.atoms])


def respread(column: Combination, parts: Callable[[Expr], Mapping[Expr, Expr]]) -> Combination:
    """The same column in other atoms. `parts` writes an atom as a sum: the factor of each new atom."""
    places: dict[Expr, int] = {}
    entries = {
        (row, places.setdefault(part, len(places))): factor
        for row, atom in enumerate(column.atoms)
        for part, factor in parts(atom).items()
    }
    spread = Matrix.from_entries((len(column.atoms), len(places)), entries)
    return Combination(column.weights @ spread, tuple(places))


def split_entries(matrix: Matrix, names: Collection[str]) -> dict[Expr, dict[Position, Expr]]:
    """The formulas of a matrix as a sum of parts that hold these names, each times entries that hold none."""
    found: dict[Expr, dict[Position, Expr]] = defaultdict(dict)
    for position, entry in matrix.formulas.items():
        for part, factor in summands(entry, names).items():
            found[part][position] = factor
    return found


def substituted(value: Real, values: Mapping[str, Expr]) -> Real:
    return value.substituted(values) if isinstance(value, Matrix | Combination) else substitute(value, values)


def negated(value: Real) -> Real:
    return Combination(-value.weights, value.atoms) if isinstance(value, Combination) else -value


def _distinct(weights: Matrix, atoms: Sequence[Expr]) -> Combination:
    column = Combination(weights, tuple(atoms))
    return column if len(set(atoms)) == len(atoms) else respread(column, lambda atom: {atom: ONE})


@dataclass(frozen=True)
class Reals:
    """The operations that must know which names stand for the state. The caller has checked the shapes."""

    moving: Collection[str]

    def moves(self, value: Real) -> bool:
        return any(name in self.moving for name in names_of(value))

    def normal(self, value: Real) -> Real:
        """As a formula if it has one entry, and as a combination if it is a column that moves."""
        rows, columns = shape_of(value)
        if (rows, columns) == SCALAR:
            return entries_of(value)[0]
        return self.combination(value) if columns == 1 and self.moves(value) else value

    def combination(self, value: Real, rows: int = 1) -> Combination:
        """Of a column, or of a scalar that fills `rows` rows."""
        if isinstance(value, Combination):
            return value
        if not self.moves(value):
            return Combination(as_matrix(value, (rows, 1)), (ONE,))
        if isinstance(value, Matrix):
            return column_of(entries_of(value))
        return Combination(as_matrix(ONE, (rows, 1)), (value,))

    def sum(self, left: Real, right: Real, shape: Position) -> Real:
        if shape == SCALAR:
            return total([*entries_of(left), *entries_of(right)])
        if shape[1] == 1 and (self.moves(left) or self.moves(right)):
            first, second = (self.combination(value, shape[0]) for value in (left, right))
            return _distinct(Matrix.block([[first.weights, second.weights]]), first.atoms + second.atoms)
        return as_matrix(left, shape) + as_matrix(right, shape)

    def entrywise(self, left: Real, right: Real) -> Real:
        """The product entry by entry, where a scalar fills the other's shape."""
        if not isinstance(left, Matrix | Combination) and not isinstance(right, Matrix | Combination):
            return scaled(left, right)
        for factor, other in ((left, right), (right, left)):
            if isinstance(other, Combination) and not self.moves(factor):
                if not isinstance(factor, Matrix | Combination):
                    return Combination(other.weights * factor, other.atoms)
                return Combination(Matrix.from_diagonal(entries_of(factor)) @ other.weights, other.atoms)
            if isinstance(other, Matrix) and not isinstance(factor, Combination):
                if not isinstance(factor, Matrix | Number):
                    check_size(other.shape, other.nonzero_count, formulas=True)
                return self.normal(other * factor)
        return self.mapped(scaled, left, right)

    def product(self, left: Real, right: Real) -> Real:
        """The matrix product."""
        if SCALAR in (shape_of(left), shape_of(right)):
            return self.entrywise(left, right)
        matrix = as_matrix(left)
        shape = matrix.shape[0], shape_of(right)[1]
        if not isinstance(right, Combination):
            other = as_matrix(right)
            check_size(shape, min(shape[0] * shape[1], matrix.nonzero_count * other.nonzero_count))
            work = len(matrix.formulas) * other.nonzero_count + len(other.formulas) * matrix.nonzero_count
            check_size(shape, work // matrix.shape[1], formulas=True)
            return self.normal(matrix @ other)
        if not self.moves(matrix):
            if len(right.atoms) > matrix.shape[1] and matrix.nonzero_count > right.weights.nonzero_count * 8:
                # A*(abs(x + 1) - abs(x - 1)) would otherwise hold A twice.
                right = self.combination(whole_entries(right))
            return self.normal(Combination(matrix @ right.weights, right.atoms))
        if matrix.is_diagonal:
            return self.entrywise(column_of(matrix.diagonal()), right)
        if shape == SCALAR:
            return total(list(map(scaled, entries_of(matrix), entries_of(right))))
        return self._with_moving_weights(matrix, right)

    def mapped(self, function: Callable[..., Expr], *values: Real) -> Real:
        """A function of each entry, where a scalar fills the others' shape."""
        rows, columns = shape = max(map(shape_of, values))
        results = list(map(function, *(entries_of(value, shape) for value in values)))
        if shape == SCALAR:
            return results[0]
        if columns == 1 and any(map(self.moves, values)):
            return column_of(results)
        return Matrix.from_rows([results[i * columns : (i + 1) * columns] for i in range(rows)])

    def blocks(self, rows: Sequence[Sequence[Real]]) -> Real:
        if all(shape_of(value) == SCALAR for row in rows for value in row):
            return self.normal(Matrix.from_rows([[entries_of(value)[0] for value in row] for row in rows]))
        firsts = [row[0] for row in rows]
        if all(len(row) == 1 == shape_of(row[0])[1] for row in rows) and any(map(self.moves, firsts)):
            return stacked([self.combination(value) for value in firsts])
        return self.normal(Matrix.block([[as_matrix(value) for value in row] for row in rows]))

    def rows(self, value: Real, rows: Sequence[int]) -> Real:
        if isinstance(value, Combination):
            return self.normal(Combination(value.weights.take(rows), value.atoms))
        return self.normal(as_matrix(value).take(rows))

    def kron(self, left: Real, right: Real) -> Real:
        first, second = as_matrix(left), as_matrix(right)
        shape = first.shape[0] * second.shape[0], first.shape[1] * second.shape[1]
        check_size(shape, first.nonzero_count * second.nonzero_count)
        formulas = len(first.formulas) * second.nonzero_count + len(second.formulas) * first.nonzero_count
        check_size(shape, formulas, formulas=True)
        return self.normal(first.kron(second))

    def _with_moving_weights(self, matrix: Matrix, column: Combination) -> Combination:
        """With the matrix as W0 + sum of g_k(x) W_k, the product is W0 column + sum of W_k (g_k column)."""
        split = split_entries(matrix, self.moving)
        fixed = matrix.with_entries(dict.fromkeys(matrix.formulas, ZERO) | split.pop(ONE, {}))
        outputs, places, weights = entries_of(column), dict[tuple[Expr, int], int](), {}
        for part, factors in split.items():
            for (i, j), factor in factors.items():
                weights[i, places.setdefault((part, j), len(places))] = factor
        varying = Matrix.from_entries((matrix.shape[0], len(places)), weights)
        atoms = [*column.atoms, *(scaled(part, outputs[j]) for part, j in places)]
        return _distinct(Matrix.block([[fixed @ column.weights, varying]]), atoms)
