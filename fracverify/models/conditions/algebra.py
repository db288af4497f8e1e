"""Symmetry, determinants, inverses and norms of matrices whose entries may be formulas."""

import dataclasses
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import from_flint, to_flint
from fracverify.expressions.summands import ONE, product, scaled, summands
from fracverify.expressions.tree import Call, Expr, Number, call, total
from fracverify.models.equations.arrays import SIGNS, Array, Arrays
from fracverify.models.equations.reals import as_matrix, sized
from fracverify.models.matrix import Matrix, Position

LARGEST = 400
"""The most rows of a matrix that is tested, or whose eigenvalues are needed."""
_BY_COFACTORS = 5
_MOST_TERMS = 200_000
_Monomial = frozenset[tuple[Expr, int]]
_Polynomial = dict[_Monomial, Fraction]


def real_form(value: Array, user: str) -> Matrix:
    """The real matrix that acts on the parts as this square one does. Hermitian becomes symmetric."""
    if value.shape[0] != value.shape[1]:
        raise InputError(f"{user} needs a square matrix, and this is {sized(value.shape)}", remedy="Mend it.")
    units = range(4 if len(value.parts) > 2 else len(value.parts))
    if len(units) * value.shape[0] > LARGEST:
        raise InputError(f"{user} is past the limit of {LARGEST} real rows", remedy="Use a smaller model.")
    parts = [as_matrix(value.part(unit)) for unit in units]
    return Matrix.block(
        [[parts[r ^ q] if SIGNS[r ^ q][q] > 0 else -parts[r ^ q] for q in units] for r in units]
    )


def flattened(matrix: Matrix) -> Matrix:
    """A column of its entries, row by row."""
    rows, width = matrix.shape
    formulas = {(i * width + j, 0): entry for (i, j), entry in matrix.formulas.items()}
    return Matrix(dataclasses.replace(matrix.stored, shape=(rows * width, 1)), formulas)


def first_difference(left: Matrix, right: Matrix) -> Position | None:
    """An entry in which the two are not the same polynomial in their names and function values."""
    if left == right:
        return None
    entries = sorted((left - right).entries(), key=lambda item: item[0])
    return next((at for at, entry in entries if any(_expanded(entry).values())), None)


def shares(matrix: Matrix) -> dict[Expr, Matrix]:
    """The rational matrix by which each formula is multiplied, that of 1 first. A zero one is kept."""
    return _shares(matrix) if matrix.formulas else {ONE: matrix}


@functools.lru_cache(maxsize=16)
def _shares(matrix: Matrix) -> dict[Expr, Matrix]:
    found: dict[tuple[Expr, _Monomial], dict[Position, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    for at, entry in matrix.formulas.items():
        for part, factor in summands(entry, entry.names).items():
            for monomial, weight in _expanded(factor).items():
                found[part, monomial][at] += weight
    parts: dict[Expr, Matrix] = {ONE: Matrix(matrix.stored, {})}
    for (part, monomial), weights in found.items():
        atom = scaled(product(sorted((x if k == 1 else x**k for x, k in monomial), key=str)), part)
        share = Matrix.from_entries(matrix.shape, {at: Number(weight) for at, weight in weights.items()})
        parts[atom] = parts[atom] + share if atom in parts else share
    return parts


@functools.lru_cache(maxsize=4096)
def _expanded(formula: Expr) -> _Polynomial:
    found: _Polynomial = defaultdict(Fraction)
    match formula:
        case Number(value):
            found[frozenset()] = value
        case Call("+" | "-" | "neg" as sign, args):
            for place, arg in enumerate(reversed(args)):
                for term, factor in _expanded(arg).items():
                    found[term] += factor if place or sign == "+" else -factor
        case Call("/", (top, bottom)) if top != ONE:
            return _expanded(top * (ONE / bottom))
        case Call("^", (base, Number(power))) if power in (2, 3, 4):
            return _expanded(functools.reduce(functools.partial(call, "*"), [base] * int(power)))
        case Call("*", args):
            left, right = map(_expanded, args)
            if len(left) * len(right) > _MOST_TERMS:
                raise InputError("is too long to be multiplied out", remedy="Simplify it.")
            for (one, a), (other, b) in itertools.product(left.items(), right.items()):
                found[frozenset((Counter(dict(one)) + Counter(dict(other))).items())] += a * b
        case _:
            found[frozenset({(formula, 1)})] = Fraction(1)
    return found


def determinant(arrays: Arrays, value: Array) -> Array:
    matrix = real_form(value, "`det`")
    if value.is_real and not matrix.formulas:
        return Array.of(Number(to_fraction(to_flint(matrix.numbers).det())))
    return _minor(arrays, _cells(value, "`det`"))


def inverse(arrays: Arrays, value: Array) -> Array:
    matrix, size = real_form(value, "`inv`"), value.shape[0]
    if matrix.is_diagonal:
        matrix = Matrix.from_diagonal([ONE / entry for entry in matrix.diagonal()])
    elif not matrix.formulas:
        try:
            matrix = Matrix.of(from_flint(to_flint(matrix.numbers).inv()), {})
        except ZeroDivisionError:
            raise InputError("`inv` meets a singular matrix", remedy="Check its entries.") from None
    else:
        cells = _cells(value, "`inv`")
        adjugate = [[_cofactor(arrays, cells, j, i) for j in range(size)] for i in range(size)]
        return arrays.quotient(arrays.blocks(adjugate), _minor(arrays, cells))
    tops = range(0, matrix.shape[0], size)
    return Array.of(*(arrays.reals.normal(matrix.take(range(top, top + size), range(size))) for top in tops))


def _cells(value: Array, user: str) -> list[list[Array]]:
    if value.shape[0] > _BY_COFACTORS or len(value.parts) > 2:
        raise InputError(
            f"{user} of formulas or complex numbers takes up to {_BY_COFACTORS} rows, and no quaternions",
            remedy="Use a Schur complement.",
        )
    parts, places = list(map(as_matrix, value.parts)), range(value.shape[0])
    return [[Array.of(*(part[i, j] for part in parts)) for j in places] for i in places]


def _minor(arrays: Arrays, cells: list[list[Array]]) -> Array:
    terms = [arrays.product(row[0], _cofactor(arrays, cells, i, 0)) for i, row in enumerate(cells)]
    return functools.reduce(arrays.sum, terms) if terms else Array.of(ONE)


def _cofactor(arrays: Arrays, cells: list[list[Array]], i: int, j: int) -> Array:
    minor = _minor(arrays, [row[:j] + row[j + 1 :] for row in cells[:i] + cells[i + 1 :]])
    return -minor if (i + j) % 2 else minor


def block_diagonal(arrays: Arrays, blocks: list[Array]) -> Array:
    def cell(i: int, j: int) -> Array:
        return (
            blocks[i]
            if i == j
            else Array.of(arrays.reals.normal(Matrix.zeros(blocks[i].shape[0], blocks[j].shape[1])))
        )

    return arrays.blocks([[cell(i, j) for j in range(len(blocks))] for i in range(len(blocks))])


def extreme(function: str, entries: Sequence[Expr]) -> Expr:
    """The `min` or the `max`, as a balanced tree."""
    middle = len(entries) // 2
    if not middle:
        return entries[0]
    return call(function, extreme(function, entries[:middle]), extreme(function, entries[middle:]))


def largest_row_sum(arrays: Arrays, value: Array, *, signed: bool) -> Expr:
    """Of the moduli. With `signed`, the diagonal counts by its real part."""
    rows = as_matrix(arrays.modulus(value).parts[0]).rows()
    for i, entry in enumerate(as_matrix(value.parts[0]).diagonal() if signed else ()):
        rows[i][i] = entry
    return extreme("max", list(map(total, rows)))
