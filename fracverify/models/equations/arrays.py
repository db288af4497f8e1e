"""Real, complex and quaternion arrays, as their real parts. Shapes that do not fit are refused here."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fracverify.errors import InputError
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Number, call, total
from fracverify.models.equations.reals import (
    SCALAR,
    ZERO,
    Real,
    Reals,
    as_matrix,
    check_size,
    entries_of,
    names_of,
    negated,
    shape_of,
    sized,
    vanishes,
)
from fracverify.models.matrix import Matrix, Position
from fracverify.models.terms import Combination

SIGNS = ((1, 1, 1, 1), (1, -1, 1, -1), (1, -1, -1, 1), (1, 1, -1, -1))
"""With 1, i, j, k numbered from 0, unit p times unit q is this sign times unit p xor q."""
_HIGHEST_POWER = 32
_POWER_WORK = 10**9


@dataclass(frozen=True)
class Array:
    parts: tuple[Real, ...]
    """The factors of 1, i, j and k, all of one shape. Those left off at the end are 0."""

    @staticmethod
    def of(*parts: Real) -> "Array":
        while len(parts) > 1 and vanishes(parts[-1]):
            parts = parts[:-1]
        return Array(parts)

    @property
    def shape(self) -> Position:
        return shape_of(self.parts[0])

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*map(names_of, self.parts))

    @property
    def is_real(self) -> bool:
        return len(self.parts) == 1

    def part(self, unit: int) -> Real:
        if unit < len(self.parts):
            return self.parts[unit]
        return ZERO if self.shape == SCALAR else Matrix.zeros(*self.shape)

    def each(self, change: Callable[[Real], Real]) -> "Array":
        return Array.of(*map(change, self.parts))

    def real(self, user: str) -> Real:
        if not self.is_real:
            raise InputError(
                f"{user} needs a real value, and this one is not",
                remedy="Use re, im or abs, or split(f, z) to apply a real function to each part.",
            )
        return self.parts[0]

    def scalar(self, user: str) -> Expr:
        value = self.real(user)
        if isinstance(value, Matrix | Combination):
            raise InputError(f"{user} needs one number, and this is {sized(self.shape)}", remedy="Give one.")
        return value

    @property
    def conjugate(self) -> "Array":
        return Array((self.parts[0], *map(negated, self.parts[1:])))

    def __neg__(self) -> "Array":
        return self.each(negated)


def misfit(operation: str, *values: Array, remedy: str = "") -> InputError:
    shapes = " and ".join(sized(value.shape) for value in values)
    remedy = remedy or "A list is a column, and only a scalar broadcasts."
    return InputError(f"the shapes do not fit for {operation}: {shapes}", remedy=remedy)


def common_shape(operation: str, *values: Array) -> Position:
    shapes = {value.shape for value in values} - {SCALAR}
    if len(shapes) > 1:
        raise misfit(operation, *values)
    return shapes.pop() if shapes else SCALAR


@dataclass(frozen=True)
class Arrays:
    """The operations on arrays. Products keep the order of their factors, as quaternions do not commute."""

    reals: Reals

    def sum(self, left: Array, right: Array, *, subtract: bool = False) -> Array:
        shape = common_shape("a difference" if subtract else "a sum", left, right)
        units = range(max(len(left.parts), len(right.parts)))
        pairs = [(left.part(unit), right.part(unit)) for unit in units]
        if shape == SCALAR and subtract:
            return Array.of(*(self.reals.mapped(_difference, *pair) for pair in pairs))
        return Array.of(*(self.reals.sum(a, negated(b) if subtract else b, shape) for a, b in pairs))

    def entrywise(self, left: Array, right: Array) -> Array:
        common_shape("an entrywise product", left, right)
        return self._bilinear(self.reals.entrywise, left, right)

    def product(self, left: Array, right: Array) -> Array:
        if SCALAR not in (left.shape, right.shape) and left.shape[1] != right.shape[0]:
            remedy = "`*` is the matrix product and a list is a column: use .* or diag(...) for entries."
            raise misfit("a product", left, right, remedy=remedy)
        return self._bilinear(self.reals.product, left, right)

    def kron(self, left: Array, right: Array) -> Array:
        return self._bilinear(self.reals.kron, left, right)

    def quotient(self, left: Array, right: Array) -> Array:
        """Entry by entry, with the inverse on the right."""
        shape = common_shape("a quotient", left, right)
        if not right.is_real:
            return self.quotient(self.entrywise(left, right.conjugate), Array.of(self._square(right)))
        if shape != SCALAR and not self.reals.moves(right.parts[0]):
            return self.entrywise(left, self.applied("/", Array.of(ONE), right))
        divided = functools.partial(self.reals.mapped, functools.partial(call, "/"))
        zero = self.reals.normal(Matrix.zeros(*shape))
        return left.each(
            lambda part: zero if vanishes(part) and not left.is_real else divided(part, right.parts[0])
        )

    def power(self, base: Array, exponent: Array, *, entrywise: bool) -> Array:
        entrywise = entrywise or base.shape == exponent.shape == SCALAR
        if entrywise and base.is_real:
            return self.applied("^", base, exponent)
        if not entrywise and (base.shape[0] != base.shape[1] or exponent.shape != SCALAR):
            raise misfit("a matrix power", base, exponent, remedy="Use .^ for a power of each entry.")
        count = exponent.scalar("the exponent")
        if not (isinstance(count, Number) and count.value in range(1, _HIGHEST_POWER + 1)):
            raise InputError(
                f"a power of a matrix or of a value that is not real must be 1, 2, ..., {_HIGHEST_POWER}",
                remedy="Use .^ for a power of each real entry.",
            )
        filled = max(part.nonzero_count if isinstance(part, Matrix) else 1 for part in base.parts)
        if not entrywise and (count.value - 1) * filled * base.shape[0] > _POWER_WORK:
            raise InputError(
                f"this power of a {sized(base.shape)} matrix is past the limit of {_POWER_WORK:,} products",
                remedy="Compute it beforehand.",
            )
        return functools.reduce(self.entrywise if entrywise else self.product, [base] * int(count.value))

    def applied(self, function: str, *values: Array) -> Array:
        """A real function of each entry."""
        user = f"`{function.removeprefix('@')}`"
        common_shape(user, *values)
        entry = functools.partial(call, function)
        return Array.of(self.reals.mapped(entry, *(value.real(user) for value in values)))

    def modulus(self, value: Array, *, squared: bool = False) -> Array:
        if squared:
            return Array.of(self._square(value))
        return (
            self.applied("abs", value)
            if value.is_real
            else self.applied("sqrt", Array.of(self._square(value)))
        )

    def transposed(self, value: Array) -> Array:
        return value.each(lambda part: self.reals.normal(as_matrix(part).transposed))

    def blocks(self, rows: Sequence[Sequence[Array]]) -> Array:
        """A scalar 0 takes the shape of the blocks beside it and above it."""
        rows = _with_zeros_filled(rows)
        for row in rows:
            if other := next((value for value in row if value.shape[0] != row[0].shape[0]), None):
                raise misfit("blocks side by side", row[0], other)
        shapes = [(row[0].shape[0], sum(value.shape[1] for value in row)) for row in rows]
        if odd := next((shape for shape in shapes if shape[1] != shapes[0][1]), None):
            raise misfit("rows of blocks", *(Array.of(Matrix.zeros(*shape)) for shape in (shapes[0], odd)))
        shape = sum(height for height, _ in shapes), shapes[0][1]
        matrices = (part for row in rows for value in row for part in value.parts if isinstance(part, Matrix))
        check_size(shape, sum(part.nonzero_count for part in matrices))
        units = range(max(len(value.parts) for row in rows for value in row))
        return Array.of(*(self.reals.blocks([[v.part(unit) for v in row] for row in rows]) for unit in units))

    def rows(self, value: Array, rows: Sequence[int]) -> Array:
        return value.each(lambda part: self.reals.rows(part, rows))

    def diagonal(self, value: Array) -> Array:
        """As MATLAB's diag: the matrix with this diagonal, or the diagonal of this matrix."""
        if 1 in value.shape:
            return value.each(lambda part: self.reals.normal(Matrix.from_diagonal(entries_of(part))))
        return value.each(lambda part: self.reals.blocks([[entry] for entry in as_matrix(part).diagonal()]))

    def filled(self, value: Array, shape: Position) -> Array:
        """A scalar in each entry. Any other value stays."""
        if value.shape != SCALAR:
            return value
        return value.each(lambda part: self.reals.normal(as_matrix(part, shape)))

    def interleaved(self, column: Array, dimension: int) -> Combination:
        """A column as a real one, with the parts of each entry side by side."""
        size = column.shape[0]
        parts = self.reals.combination(self.reals.blocks([[column.part(unit)] for unit in range(dimension)]))
        if dimension == 1:
            return parts
        order = (unit * size + row for row in range(size) for unit in range(dimension))
        return Combination(parts.weights.take(order), parts.atoms)

    def _square(self, value: Array) -> Real:
        """The squared modulus of each entry."""
        return self.reals.mapped(lambda *parts: total([part**2 for part in parts]), *value.parts)

    def _bilinear(self, times: Callable[[Real, Real], Real], left: Array, right: Array) -> Array:
        if left.is_real and right.is_real:
            return Array.of(times(left.parts[0], right.parts[0]))
        found: dict[int, Real] = {}
        shape = SCALAR
        for p, first in enumerate(left.parts):
            for q, second in enumerate(right.parts):
                if (vanishes(first) and not left.is_real) or (vanishes(second) and not right.is_real):
                    continue
                term = times(first, second)
                term, shape = term if SIGNS[p][q] > 0 else negated(term), shape_of(term)
                found[p ^ q] = self.reals.sum(found[p ^ q], term, shape) if p ^ q in found else term
        zero = self.reals.normal(Matrix.zeros(*shape))
        return Array.of(*(found.get(unit, zero) for unit in range(max(found) + 1)))


def _difference(left: Expr, right: Expr) -> Expr:
    return left if vanishes(right) else -right if vanishes(left) else left - right


def _with_zeros_filled(rows: Sequence[Sequence[Array]]) -> Sequence[Sequence[Array]]:
    def is_blank(value: Array) -> bool:
        return value.shape == SCALAR and value.is_real and vanishes(value.parts[0])

    if len(set(map(len, rows))) > 1 or len(rows) == 1 or len(rows[0]) == 1:
        return rows
    heights = [max(value.shape[0] for value in row) for row in rows]
    widths = [max(value.shape[1] for value in column) for column in zip(*rows, strict=True)]
    return [
        [
            Array.of(Matrix.zeros(height, width)) if is_blank(value) and height * width > 1 else value
            for value, width in zip(row, widths, strict=True)
        ]
        for row, height in zip(rows, heights, strict=True)
    ]
