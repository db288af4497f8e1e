"""A model's matrix: exact numbers, and formulas in the few entries that are not numbers.

A formula keeps its domain, so no product loses one: a formula that meets only zeros stays as 0*formula.
Shapes that do not fit raise ValueError.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Floats, Rationals, frozen, rationals
from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Expr, Number, is_zero, number, substitute, total

Position = tuple[int, int]
_ZERO, _ONE = number(0), number(1)


@dataclass(frozen=True, eq=False)
class Matrix:
    stored: ExactMatrix
    """The numbers, with zero wherever `formulas` has an entry."""
    formulas: Mapping[Position, Expr]

    def __post_init__(self) -> None:
        object.__setattr__(self, "formulas", MappingProxyType(dict(self.formulas)))

    @staticmethod
    def zeros(rows: int, columns: int | None = None) -> "Matrix":
        return Matrix(ExactMatrix.zeros(rows, rows if columns is None else columns), {})

    @staticmethod
    def identity(size: int) -> "Matrix":
        return Matrix(ExactMatrix.from_diagonal(rationals([1]).repeat(size)), {})

    @staticmethod
    def of(numbers: Rationals, entries: Mapping[Position, Expr]) -> "Matrix":
        """`numbers` with the given entries put in."""
        return Matrix(ExactMatrix.from_dense(numbers), {}).with_entries(entries)

    @staticmethod
    def from_entries(shape: Position, entries: Mapping[Position, Expr]) -> "Matrix":
        return Matrix.zeros(*shape).with_entries(entries)

    @staticmethod
    def from_rows(rows: Sequence[Sequence[Expr]]) -> "Matrix":
        if len({len(row) for row in rows}) != 1:
            raise ValueError("a matrix needs rows of one length")
        entries = {(i, j): entry for i, row in enumerate(rows) for j, entry in enumerate(row)}
        return Matrix.from_entries((len(rows), len(rows[0])), entries)

    @staticmethod
    def from_diagonal(entries: Sequence[Expr]) -> "Matrix":
        numbers = rationals(entry.value if isinstance(entry, Number) else 0 for entry in entries)
        formulas = {(i, i): entry for i, entry in enumerate(entries) if not isinstance(entry, Number)}
        return Matrix(ExactMatrix.from_diagonal(numbers), formulas)

    @staticmethod
    def block(rows: Sequence[Sequence["Matrix"]]) -> "Matrix":
        """[A, B; C, D]. The blocks of a row have one height, and the rows one width in all."""
        placed, top, widths = [], 0, set()
        for row in rows:
            *lefts, width = itertools.accumulate((part.shape[1] for part in row), initial=0)
            widths.add(width)
            if len({part.shape[0] for part in row}) != 1 or len(widths) > 1:
                raise ValueError("the blocks do not fit")
            placed += [((top, left), part) for left, part in zip(lefts, row, strict=True)]
            top += row[0].shape[0]
        shape = top, max(widths, default=0)
        return Matrix(
            ExactMatrix.assembled(shape, [(corner, part.stored) for corner, part in placed]),
            {(y + i, x + j): entry for (y, x), part in placed for (i, j), entry in part.formulas.items()},
        )

    @property
    def shape(self) -> Position:
        return self.stored.shape

    @functools.cached_property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(formula.names for formula in self.formulas.values()))

    @property
    def numbers(self) -> Rationals:
        """A dense array of fractions, with zeros for the formulas. It is slow to make at a large size."""
        return self.stored.dense

    @functools.cached_property
    def floats(self) -> Floats:
        """`numbers` in floating point, for search and simulation."""
        return frozen(np.asarray(self.stored.spread(self.stored.doubles, sparse=False)))

    def sparse_floats(self) -> Any:
        """`floats` as a new `scipy.sparse.csr_array`."""
        return self.stored.spread(self.stored.doubles, sparse=True)

    @property
    def nonzero_count(self) -> int:
        """A formula counts as nonzero, here and below."""
        return len(self.stored.keys) + len(self.formulas)

    @property
    def is_zero(self) -> bool:
        return not self.nonzero_count

    @functools.cached_property
    def is_diagonal(self) -> bool:
        return all(i == j for i, j in self.formulas) and self.stored.is_diagonal

    def nonzero_rows(self) -> list[int]:
        return sorted(
            {*np.flatnonzero(np.bincount(self.stored.rows)).tolist(), *(i for i, _ in self.formulas)}
        )

    def nonzero_columns(self) -> list[int]:
        columns = np.flatnonzero(np.bincount(self.stored.columns)).tolist()
        return sorted({*columns, *(j for _, j in self.formulas)})

    def entries(self) -> Iterator[tuple[Position, Expr]]:
        """The nonzero entries: the numbers row by row, and then the formulas."""
        positions = zip(self.stored.rows.tolist(), self.stored.columns.tolist(), strict=True)
        yield from zip(positions, map(Number, map(to_fraction, self.stored.rationals)), strict=True)
        yield from self.formulas.items()

    def rows(self) -> list[list[Expr]]:
        rows: list[list[Expr]] = [[_ZERO] * self.shape[1] for _ in range(self.shape[0])]
        for (i, j), entry in self.entries():
            rows[i][j] = entry
        return rows

    def diagonal(self) -> tuple[Expr, ...]:
        numbers = enumerate(self.stored.diagonal())
        return tuple(self.formulas.get((i, i)) or Number(to_fraction(value)) for i, value in numbers)

    def evaluated(self, values: Mapping[str, ArrayLike], *samples: int) -> Floats:
        """Every entry in floating point. Where the values are arrays, `samples` is their shape, and leads."""
        entries = np.tile(self.floats, (*samples, 1, 1))
        for (i, j), formula in self.formulas.items():
            entries[..., i, j] = evaluate(formula, values)
        return entries

    def linear_map(self, values: Mapping[str, ArrayLike]) -> Any:
        """As `evaluated`, but read-only, and a `scipy.sparse.csr_array` if it is large and mostly zero."""
        if not self.stored.is_sparse:
            return frozen(self.evaluated(values)) if self.formulas else self.floats
        found = np.array([evaluate(formula, values) for formula in self.formulas.values()], dtype=float)
        places = np.array(list(self.formulas), dtype=int).reshape(-1, 2).T
        numbers = self.sparse_floats()
        return numbers + type(numbers)((found, tuple(places)), shape=self.shape)

    def with_entries(self, entries: Mapping[Position, Expr]) -> "Matrix":
        """With these entries in place of the present ones."""
        numbers = rationals(entry.value if isinstance(entry, Number) else 0 for entry in entries.values())
        formulas = {
            at: entry for at, entry in {**self.formulas, **entries}.items() if type(entry) is not Number
        }
        return Matrix(self.stored.with_entries(list(entries), numbers), formulas)

    def with_formulas(self, change: Callable[[Expr], Expr]) -> "Matrix":
        """With each formula passed through `change`. The numbers stay."""
        return self.with_entries({at: change(entry) for at, entry in self.formulas.items()})

    def substituted(self, values: Mapping[str, Expr]) -> "Matrix":
        if self.names.isdisjoint(values):
            return self
        return self.with_formulas(lambda entry: substitute(entry, values))

    @property
    def transposed(self) -> "Matrix":
        return Matrix(self.stored.transposed, {(j, i): entry for (i, j), entry in self.formulas.items()})

    def take(self, rows: Iterable[int] | None = None, columns: Iterable[int] | None = None) -> "Matrix":
        """These rows and columns, in this order, with repeats allowed. None takes them all."""
        stored, formulas = self.stored, self.formulas
        rows, columns = (
            _unless_all(given, size) for given, size in zip((rows, columns), self.shape, strict=True)
        )
        if rows is not None:
            places = _selection(rows, self.shape[0])
            stored = places.transposed @ stored
            formulas = {(k, j): entry for (i, j), entry in formulas.items() for k, _ in places.row(i)}
        if columns is not None:
            places = _selection(columns, self.shape[1])
            stored = stored @ places
            formulas = {(i, k): entry for (i, j), entry in formulas.items() for k, _ in places.row(j)}
        return Matrix(stored, formulas)

    def row_sums(self, columns: Sequence[int]) -> list[Expr]:
        sums = self.take(columns=columns) @ Matrix.of(rationals([1]).repeat(len(columns))[:, None], {})
        return [row[0] for row in sums.rows()]

    def scaled(self, factors: Sequence[Fraction]) -> "Matrix":
        """With each row multiplied by its factor."""
        formulas = {(i, j): formula * factors[i] for (i, j), formula in self.formulas.items()}
        return Matrix(ExactMatrix.from_diagonal(rationals(factors)) @ self.stored, formulas)

    def kron(self, other: "Matrix") -> "Matrix":
        height, width = other.shape
        own, others = self._factors(), other._factors()
        pairs = itertools.chain(
            itertools.product(self.formulas.items(), others if self.formulas else ()),
            itertools.product(own if other.formulas else (), other.formulas.items()),
        )
        formulas = {(i * height + k, j * width + m): _times(x, y) for ((i, j), x), ((k, m), y) in pairs}
        return Matrix(self.stored.kron(other.stored), formulas)

    def __getitem__(self, position: Position) -> Expr:
        return self.formulas.get(position) or Number(to_fraction(self.stored[position]))

    def __neg__(self) -> "Matrix":
        return Matrix(-self.stored, {at: -entry for at, entry in self.formulas.items()})

    def __add__(self, other: "Matrix") -> "Matrix":
        return self._combined(other, self.stored + other.stored, lambda x, y: total([x, y]))

    def __sub__(self, other: "Matrix") -> "Matrix":
        return self._combined(other, self.stored + -other.stored, lambda x, y: x if is_zero(y) else x - y)

    def __mul__(self, other: "Matrix | Expr | Fraction | int") -> "Matrix":
        """The entrywise product with a matrix of the same shape, or the product with a scalar."""
        if isinstance(other, Matrix):
            return self._combined(other, self.stored * other.stored, _times)
        return self.kron(
            Matrix.from_diagonal([number(other) if isinstance(other, Fraction | int) else other])
        )

    def __matmul__(self, other: "Matrix") -> "Matrix":
        numbers = Matrix(self.stored @ other.stored, {})
        if 0 in numbers.shape:
            return numbers
        summands: dict[Position, list[Expr]] = defaultdict(list)
        by_row, inner = defaultdict(list), {k for _, k in self.formulas}
        for (k, j), right in other.formulas.items():
            by_row[k].append((j, right))
            column = self.stored.transposed.row(k)
            for i, value in column:
                summands[i, j].append(_times(Number(to_fraction(value)), right))
            if not column and k not in inner:
                summands[0, j].append(_ZERO * right)
        for (i, k), left in self.formulas.items():
            row = [(j, Number(to_fraction(value))) for j, value in other.stored.row(k)]
            for j, right in [*row, *by_row[k]] or [(0, _ZERO)]:
                summands[i, j].append(_times(left, right))
        return numbers.with_entries({at: total([*terms, numbers[at]]) for at, terms in summands.items()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.formulas == other.formulas and self.stored == other.stored

    def __hash__(self) -> int:
        return hash((self.shape, self.nonzero_count))

    def __reduce__(self) -> tuple[type["Matrix"], tuple[ExactMatrix, dict[Position, Expr]]]:
        return Matrix, (self.stored, dict(self.formulas))

    def _combined(
        self, other: "Matrix", numbers: ExactMatrix, join: Callable[[Expr, Expr], Expr]
    ) -> "Matrix":
        positions = sorted({*self.formulas, *other.formulas})
        return Matrix(numbers, {}).with_entries({at: join(self[at], other[at]) for at in positions})

    def _factors(self) -> Iterable[tuple[Position, Expr]]:
        return [((0, 0), _ZERO)] if self.is_zero and 0 not in self.shape else self.entries()


def _times(left: Expr, right: Expr) -> Expr:
    return right if left == _ONE else left if right == _ONE else left * right


def _unless_all(indices: Iterable[int] | None, size: int) -> list[int] | None:
    listed = None if indices is None else list(indices)
    return None if listed is not None and len(listed) == size and listed == list(range(size)) else listed


def _selection(indices: Iterable[int], size: int) -> ExactMatrix:
    """Column k has a 1 in row indices[k]."""
    rows = np.arange(size)[np.fromiter(indices, np.int64)]
    ones = rationals([1]).repeat(len(rows))
    return ExactMatrix.from_entries((size, len(rows)), rows, np.arange(len(rows)), ones)
