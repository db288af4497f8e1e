"""An exact matrix of any size, stored as the positions and the values of its nonzero entries."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.matrices import Floats, Rationals, frozen, product, zeros
from fracverify.exact.numbers import literal_ratio

_SPARSE_FROM = 500
_REMEMBERED = 2**16
"""A study reads one matrix again for each value that it tries."""
Position = tuple[int, int]
Indices = NDArray[np.integer[Any]]
Values = NDArray[Any]
"""Doubles, each of which means the decimal that it prints as; or objects, each an `fmpq` or a decimal's text.

Making a fraction costs far more than reading a number, so it waits until arithmetic needs one.
"""


@dataclass(frozen=True, eq=False, repr=False)
class ExactMatrix:
    shape: Position
    keys: Indices
    """Row times width plus column, strictly rising."""
    values: Values
    """None of them is zero."""

    def __post_init__(self) -> None:
        if self.shape[0] * self.shape[1] >= 2**63:
            raise OverflowError("the matrix has too many positions")
        frozen(self.keys), frozen(self.values)

    @staticmethod
    def zeros(rows: int, columns: int) -> "ExactMatrix":
        return ExactMatrix((rows, columns), np.empty(0, np.int64), np.empty(0, object))

    @staticmethod
    def from_dense(entries: NDArray[Any]) -> "ExactMatrix":
        """From doubles or from `fmpq`s."""
        keys = np.flatnonzero(entries)
        return ExactMatrix((entries.shape[0], entries.shape[1]), keys, entries.take(keys))

    @staticmethod
    def from_entries(shape: Position, rows: Indices, columns: Indices, values: Values) -> "ExactMatrix":
        """From nonzero values in any order. Those at one position are added."""
        keys = rows.astype(np.int64) * shape[1] + columns
        order = keys.argsort(kind="stable")
        keys, values = keys[order], values[order]
        repeats = keys[1:] == keys[:-1]
        if not repeats.any():
            return ExactMatrix(shape, keys, values)
        # A drive and its response cancel entry for entry, and that needs no fractions.
        alone = np.concatenate([[True], ~repeats, [True]])
        pairs = np.flatnonzero(repeats & alone[:-2] & alone[2:])
        if len(pairs := pairs[values[pairs] == _negated(values[pairs + 1])]):
            kept = np.delete(order, [pairs, pairs + 1])
            return ExactMatrix.from_entries(
                shape, rows[kept], columns[kept], np.delete(values, [pairs, pairs + 1])
            )
        is_first, values = np.append(True, ~repeats), _objects(values)
        shared = ~is_first | np.append(repeats, False)
        sums = np.add.reduceat(_rationals(values[shared]), np.flatnonzero(is_first[shared]))
        values[shared & is_first] = sums
        is_first[shared & is_first] = sums.astype(bool)
        return ExactMatrix(shape, keys[is_first], values[is_first])

    @staticmethod
    def from_diagonal(entries: Rationals) -> "ExactMatrix":
        size, places = len(entries), np.flatnonzero(entries)
        return ExactMatrix((size, size), places * (size + 1), entries[places])

    @staticmethod
    def assembled(shape: Position, parts: Sequence[tuple[Position, "ExactMatrix"]]) -> "ExactMatrix":
        """The sum of the parts, each with its first entry at the given position."""
        parts = [(corner, part) for corner, part in parts if len(part.keys)]
        if not parts:
            return ExactMatrix.zeros(*shape)
        if len(parts) == 1 and parts[0][1].shape == shape:
            return parts[0][1]
        values = [part.values for _, part in parts]
        return ExactMatrix.from_entries(
            shape,
            np.concatenate([part.rows + top for (top, _), part in parts]),
            np.concatenate([part.columns + left for (_, left), part in parts]),
            np.concatenate(_of_one_type(values)),
        )

    @property
    def rows(self) -> Indices:
        return self.keys // (self.shape[1] or 1)

    @property
    def columns(self) -> Indices:
        return self.keys % (self.shape[1] or 1)

    @property
    def is_sparse(self) -> bool:
        """Whether SciPy's storage pays. At a smaller size its import costs more than the zeros do."""
        return max(self.shape) >= _SPARSE_FROM and 10 * len(self.keys) < math.prod(self.shape)

    @functools.cached_property
    def rationals(self) -> Rationals:
        """The values as fractions."""
        return frozen(_rationals(self.values))

    @functools.cached_property
    def doubles(self) -> Floats:
        """The double nearest to each value."""
        return frozen(self.values.astype(np.float64, copy=False))

    @functools.cached_property
    def dense(self) -> Rationals:
        require_size(self.shape, limits.NEURONS)
        entries = zeros(*self.shape)
        entries.put(self.keys, self.rationals)
        return frozen(entries)

    @functools.cached_property
    def is_diagonal(self) -> bool:
        size = self.shape[0]
        return size == self.shape[1] and len(self.keys) <= size and not (self.keys % (size + 1)).any()

    @functools.cached_property
    def transposed(self) -> "ExactMatrix":
        return ExactMatrix.from_entries(self.shape[::-1], self.columns, self.rows, self.values)

    def spread(self, values: Floats, *, sparse: bool) -> Any:
        """A NumPy array, or SciPy's `csr_array`, with one of `values` in the place of each stored value."""
        if sparse:
            from scipy.sparse import csr_array

            return csr_array((values, self.columns, self._row_starts), shape=self.shape, copy=True)
        if len(values) == self.shape[0] * self.shape[1]:
            return values.reshape(self.shape)
        require_size(self.shape, limits.DENSE_NEURONS)
        entries = np.zeros(self.shape)
        entries.put(self.keys, values)
        return entries

    def at(self, keys: Indices) -> Rationals:
        entries = zeros(len(keys))
        places, found = self._find(keys)
        entries[found] = _rationals(self.values[places[found]])
        return entries

    def diagonal(self) -> Rationals:
        return self.at(np.arange(min(self.shape)) * (self.shape[1] + 1))

    def row(self, index: int) -> list[tuple[int, fmpq]]:
        """The column and the value of each nonzero entry."""
        span = slice(*self._row_starts[index : index + 2])
        columns = (self.keys[span] % (self.shape[1] or 1)).tolist()
        return list(zip(columns, _rationals(self.values[span]), strict=True))

    def with_entries(self, positions: Sequence[Position], values: Rationals) -> "ExactMatrix":
        """With `values` in place of what is at these distinct positions."""
        if not positions:
            return self
        keys = np.ravel_multi_index(tuple(np.array(positions).T), self.shape)
        places, found = self._find(keys)
        kept = self
        if found.any():
            places = places[found]
            kept = ExactMatrix(self.shape, np.delete(self.keys, places), np.delete(self.values, places))
        order = np.flatnonzero(values)
        order = order[keys[order].argsort()]
        return kept + ExactMatrix(self.shape, keys[order], values[order])

    def kron(self, other: "ExactMatrix") -> "ExactMatrix":
        own, others = np.indices((len(self.keys), len(other.keys))).reshape(2, -1)
        return ExactMatrix.from_entries(
            (self.shape[0] * other.shape[0], self.shape[1] * other.shape[1]),
            self.rows[own] * other.shape[0] + other.rows[others],
            self.columns[own] * other.shape[1] + other.columns[others],
            self._products(own, other, others),
        )

    def __getitem__(self, position: Position) -> fmpq:
        key = range(self.shape[0])[position[0]] * self.shape[1] + range(self.shape[1])[position[1]]
        place = self.keys.searchsorted(key)
        return _rational(self.values[place]) if place < len(self.keys) and self.keys[place] == key else fmpq()

    def __neg__(self) -> "ExactMatrix":
        return ExactMatrix(self.shape, self.keys, _negated(self.values))

    def __add__(self, other: "ExactMatrix") -> "ExactMatrix":
        _require_fit(self.shape == other.shape, self, other)
        return ExactMatrix.assembled(self.shape, [((0, 0), self), ((0, 0), other)])

    def __mul__(self, other: "ExactMatrix") -> "ExactMatrix":
        """The entrywise product."""
        _require_fit(self.shape == other.shape, self, other)
        places, found = other._find(self.keys)
        values = self._products(np.flatnonzero(found), other, places[found])
        return ExactMatrix(self.shape, self.keys[found], values)

    def __matmul__(self, other: "ExactMatrix") -> "ExactMatrix":
        _require_fit(self.shape[1] == other.shape[0], self, other)
        shape, inner = (self.shape[0], other.shape[1]), self.columns
        starts, counts = other._row_starts[inner], np.diff(other._row_starts)[inner]
        work, room = counts.sum(), shape[0] * shape[1] + self.shape[1] * sum(shape)
        if work > 4 * room or (work > room and room < _REMEMBERED):
            return ExactMatrix.from_dense(product(self.dense, other.dense))
        # Each entry (i, k) meets every entry in row k of the other matrix.
        own = np.repeat(np.arange(len(inner)), counts)
        others = np.arange(len(own)) + (starts + counts - counts.cumsum())[own]
        values = self._products(own, other, others)
        return ExactMatrix.from_entries(shape, self.rows[own], other.columns[others], values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ExactMatrix) or self.shape != other.shape:
            return False
        written_alike = self.values.dtype == other.values.dtype and np.array_equal(self.values, other.values)
        return np.array_equal(self.keys, other.keys) and (
            written_alike or np.array_equal(self.rationals, other.rationals)
        )

    def __repr__(self) -> str:
        return f"<{self.shape[0]} by {self.shape[1]} matrix>"

    def __reduce__(self) -> tuple[type["ExactMatrix"], tuple[Position, Indices, Values]]:
        """Through the constructor, because a copied array would come back writable."""
        return ExactMatrix, (self.shape, self.keys, self.values)

    @functools.cached_property
    def _row_starts(self) -> Indices:
        return frozen(self.keys.searchsorted(np.arange(self.shape[0] + 1) * self.shape[1]))

    def _find(self, keys: Indices) -> tuple[Indices, NDArray[np.bool_]]:
        places = self.keys.searchsorted(keys)
        found = places < len(self.keys)
        found[found] = self.keys[places[found]] == keys[found]
        return places, found

    def _products(self, own: Indices, other: "ExactMatrix", others: Indices) -> Values:
        """A factor of signs only moves the other's values, which then stay as they were written."""
        for (first, places), (second, moved) in itertools.permutations([(self, own), (other, others)]):
            if len(first.keys) <= len(second.keys) and first._has_only_signs:
                values: Values = second.values[moved]
                flipped = first.doubles[places] < 0
                values[flipped] = _negated(values[flipped])
                return values
        return np.asarray(self.rationals[own] * other.rationals[others])

    @functools.cached_property
    def _has_only_signs(self) -> bool:
        return all(abs(_rational(value)) == 1 for value in self.values)


def require_size(shape: tuple[int, ...], most: int) -> None:
    if math.prod(shape) > most**2:
        raise InputError(f"this step needs every entry of a matrix, and its limit is {most} by {most}")


def _require_fit(fits: bool, left: ExactMatrix, right: ExactMatrix) -> None:
    if not fits:
        raise ValueError(f"the shapes {left.shape} and {right.shape} do not fit")


def _rational(value: object) -> fmpq:
    if isinstance(value, fmpq):
        return value
    ratio = literal_ratio(float.__repr__(value) if isinstance(value, float) else str(value))
    if ratio is None:
        raise ValueError(f"{value!r} is not a finite number")
    return fmpq(*ratio)


def negated(value: fmpq | str) -> fmpq | str:
    if isinstance(value, fmpq):
        return -value
    return value[1:] if value.startswith("-") else "-" + value.removeprefix("+")


def _negated(values: Values) -> Values:
    return np.fromiter(map(negated, values), object, len(values)) if values.dtype == object else -values


def _rationals(values: Values) -> Rationals:
    convert = _rational if len(values) > _REMEMBERED else _recalled
    found = (value if type(value) is fmpq else convert(value) for value in values.tolist())
    return np.fromiter(found, object, len(values))


_recalled = functools.lru_cache(_REMEMBERED)(_rational)


def _of_one_type(parts: list[Values]) -> list[Values]:
    """As doubles where that changes no value, since a few fractions would slow down many doubles."""
    objects = [part for part in parts if part.dtype == object]
    if len(objects) in (0, len(parts)):
        return parts
    if 2 * sum(map(len, objects)) < sum(map(len, parts)):
        exact = _rationals(np.array([*{value for part in objects for value in part.tolist()}], object))
        if (abs(exact) < 10**300).all() and (_rationals(exact.astype(np.float64)) == exact).all():
            return [part.astype(np.float64, copy=False) for part in parts]
    return [*map(_objects, parts)]


def _objects(values: Values) -> Values:
    return values if values.dtype == object else np.fromiter(map(str, values.tolist()), object, len(values))
