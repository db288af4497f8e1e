"""Exact matrices, held as NumPy arrays of FLINT rationals so that slicing and broadcasting work."""

import functools
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.shared import map_shared

Rationals = NDArray[Any]
"""An array whose every entry is an `fmpq`."""
Floats = NDArray[np.floating[Any]]
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """The array, made read-only together with any array that it is a view of."""
    array.flags.writeable = False
    if isinstance(array.base, np.ndarray):
        array.base.flags.writeable = False
    return array


def rationals(values: Iterable[Fraction | int]) -> Rationals:
    return np.fromiter(map(to_fmpq, values), dtype=object)


def zeros(*shape: int) -> Rationals:
    return np.full(shape, fmpq(), dtype=object)


def diagonal(entries: Rationals) -> Rationals:
    matrix = zeros(len(entries), len(entries))
    np.fill_diagonal(matrix, entries)
    return matrix


def identity(size: int) -> Rationals:
    return diagonal(rationals([1] * size))


def is_diagonal(matrix: Rationals) -> bool:
    rows, columns = matrix.shape
    return rows == columns and not any(any(row[:i]) or any(row[i + 1 :]) for i, row in enumerate(matrix))


def to_flint(matrix: Rationals) -> fmpq_mat:
    return fmpq_mat(matrix.shape[0], matrix.shape[1], matrix.ravel().tolist())


def from_flint(matrix: fmpq_mat) -> Rationals:
    return np.fromiter(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def to_floats(values: Rationals) -> Floats:
    return values.astype(np.float64)


def dot(left: Rationals, right: Rationals) -> Fraction:
    return to_fraction((left * right).sum())


def product(left: Rationals, right: Rationals) -> Rationals:
    if is_diagonal(left):
        return np.asarray(left.diagonal()[:, None] * right)
    if is_diagonal(right):
        return np.asarray(left * right.diagonal())
    return from_flint(to_flint(left) * to_flint(right))


class Bounds:
    """Entrywise lower and upper bounds on a matrix or a vector. All its arrays are read-only."""

    def __init__(self, lo: Rationals, hi: Rationals) -> None:
        self._ends = frozen(lo), frozen(hi)

    @staticmethod
    def of(intervals: Iterable[Interval]) -> "Bounds":
        spans = list(intervals)
        each: Any = map_shared if len(spans) > 32 else map
        lo = np.fromiter(each(lambda span: to_fmpq(span.lower), spans), object)
        if all(span.lo is span.hi for span in spans):
            return Bounds(lo, lo)
        return Bounds(lo, np.fromiter(each(lambda span: to_fmpq(span.upper), spans), object))

    @property
    def lo(self) -> Rationals:
        return self._ends[0]

    @property
    def hi(self) -> Rationals:
        return self._ends[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lo.shape

    @functools.cached_property
    def is_exact(self) -> bool:
        return self.lo is self.hi or np.array_equal(self.lo, self.hi)

    @functools.cached_property
    def middle(self) -> Rationals:
        return self.lo if self.lo is self.hi else frozen(np.asarray((self.lo + self.hi) / 2))

    @functools.cached_property
    def radius(self) -> Rationals:
        return frozen(zeros(*self.shape) if self.lo is self.hi else np.asarray((self.hi - self.lo) / 2))

    @functools.cached_property
    def floats(self) -> tuple[Floats, Floats]:
        """For search only."""
        lo = frozen(to_floats(self.lo))
        return lo, lo if self.lo is self.hi else frozen(to_floats(self.hi))

    @functools.cached_property
    def magnitude(self) -> Rationals:
        return frozen(np.abs(self.lo) if self.lo is self.hi else np.asarray(np.maximum(-self.lo, self.hi)))

    def diagonal(self) -> "Bounds":
        return self._diagonal

    def __getitem__(self, index: Any) -> "Bounds":
        lo = self.lo[index]
        return Bounds(lo, lo if self.is_exact else self.hi[index])

    def __add__(self, other: "Bounds") -> "Bounds":
        lo = self.lo + other.lo
        return Bounds(lo, lo if self.lo is self.hi and other.lo is other.hi else self.hi + other.hi)

    def __neg__(self) -> "Bounds":
        lo = -self.hi
        return Bounds(lo, lo if self.lo is self.hi else -self.lo)

    def __sub__(self, other: "Bounds") -> "Bounds":
        return self + -other

    def __mul__(self, other: "Bounds") -> "Bounds":
        """The entrywise product, with broadcasting."""
        products = [own * end for own in self._distinct_ends for end in other._distinct_ends]
        if len(products) == 1:
            return Bounds(products[0], products[0])
        return Bounds(functools.reduce(np.minimum, products), functools.reduce(np.maximum, products))

    def plus_diagonal(self, entries: "Bounds") -> "Bounds":
        lo = plus_diagonal(self.lo, entries.lo)
        is_point = self.lo is self.hi and entries.lo is entries.hi
        return Bounds(lo, lo if is_point else plus_diagonal(self.hi, entries.hi))

    def __matmul__(self, other: "Bounds") -> "Bounds":
        """The matrix product. The other factor may be a vector."""
        if other.lo.ndim == 1 and not self.is_exact:
            parts = self * other
            return Bounds(parts.lo.sum(axis=1), parts.hi.sum(axis=1))
        middle = self.middle @ other.middle
        radius = abs(self.middle) @ other.radius
        if not self.is_exact:
            radius = radius + self.radius @ other.magnitude
        return Bounds(middle - radius, middle + radius)

    @functools.cached_property
    def _diagonal(self) -> "Bounds":
        lo = self.lo.diagonal()
        return Bounds(lo, lo if self.lo is self.hi else self.hi.diagonal())

    @property
    def _distinct_ends(self) -> tuple[Rationals, ...]:
        return (self.lo,) if self.is_exact else (self.lo, self.hi)


def plus_diagonal(matrix: Rationals, entries: object) -> Rationals:
    result = matrix.copy()
    np.fill_diagonal(result, matrix.diagonal() + entries)
    return result


def minus_identity(matrix: Bounds) -> Bounds:
    ones = rationals([-1]).repeat(matrix.shape[0])
    return matrix.plus_diagonal(Bounds(ones, ones))
