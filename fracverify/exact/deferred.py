"""Bounds on large matrices. They act as any `Bounds`, but make their fractions only if those are read.

What a rule for large networks reads instead is `scaled(bounds)` and the exact `bounds.diagonal()`.
"""

import abc
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.exact.intervals import Unbounded
from fracverify.exact.matrices import Bounds, Floats, Rationals, frozen, zeros
from fracverify.exact.scaled import Grid, Scaled, beyond, dense, fractions, off_diagonal, read_only
from fracverify.exact.storage import ExactMatrix, Position, require_size

_SMALL = 32


def bounds_of(matrix: ExactMatrix) -> Bounds:
    return _Stored(matrix, matrix) if max(matrix.shape) > _SMALL else Bounds(matrix.dense, matrix.dense)


def bounds_with(matrix: ExactMatrix, positions: Sequence[Position], entries: Bounds) -> Bounds:
    """The matrix, with bounds in place of its entries at these positions."""
    if max(matrix.shape) > _SMALL:
        return bounds_of(matrix.with_entries(positions, zeros(len(positions)))) + _Stored(
            *(
                ExactMatrix.zeros(*matrix.shape).with_entries(positions, end)
                for end in (entries.lo, entries.hi)
            )
        )
    lo, hi, index = matrix.dense.copy(), matrix.dense.copy(), tuple(zip(*positions, strict=True))
    lo[index], hi[index] = entries.lo, entries.hi
    return Bounds(lo, hi)


def scaled(bounds: Bounds) -> Scaled:
    return bounds.scaled() if isinstance(bounds, Deferred) else Scaled.around(bounds.lo, bounds.hi)


def rounded_product(matrix: Bounds, vector: Bounds) -> Bounds:
    """matrix @ vector, wider by rounding if the matrix is large."""
    if not isinstance(matrix, Deferred):
        return matrix @ vector
    sums = (matrix.scaled() * scaled(vector)).row_sums()
    return Bounds(fractions(sums.lo), fractions(sums.hi))


class Deferred(Bounds, abc.ABC):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape

    @abc.abstractmethod
    def scaled(self) -> Scaled:
        """An enclosure that is wider by rounding."""

    @abc.abstractmethod
    def exactly(self) -> Bounds:
        """The same bounds as dense arrays of fractions."""

    @property
    def lo(self) -> Rationals:
        return self._exact.lo

    @property
    def hi(self) -> Rationals:
        return self._exact.hi

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @functools.cached_property
    def floats(self) -> tuple[Floats, Floats]:
        require_size(self.shape, limits.DENSE_NEURONS)
        try:
            ends = self.scaled()
        except Unbounded:
            return self._exact.floats
        lo = frozen(dense((ends.lo + ends.hi) / 2 if self.is_exact else ends.lo))
        return lo, lo if self.is_exact else frozen(dense(ends.hi))

    @functools.cached_property
    def off_diagonal_sizes(self) -> Grid:
        """Upper bounds on the absolute values, with zeros on the diagonal."""
        return read_only(off_diagonal(self.scaled().magnitude))

    def plus_diagonal(self, entries: Bounds) -> Bounds:
        lo = ExactMatrix.from_diagonal(entries.lo)
        return self + _Stored(lo, lo if entries.is_exact else ExactMatrix.from_diagonal(entries.hi))

    def __neg__(self) -> Bounds:
        return _Combined(operator.neg, self)

    def __add__(self, other: Bounds) -> Bounds:
        return _Combined(operator.add, self, other)

    def __mul__(self, other: Bounds) -> Bounds:
        return _Combined(operator.mul, self, other)

    def __matmul__(self, other: Bounds) -> Bounds:
        """Exact, as far as dense fractions reach."""
        if len(other.shape) == 1 and other.shape == self.shape[1:] and not other.magnitude.any():
            return Bounds(*[zeros(self.shape[0])] * 2)
        if len(other.shape) == 1 and max(self.shape) > limits.NEURONS:
            return rounded_product(self, other)
        return super().__matmul__(other)

    __radd__, __rmul__ = __add__, __mul__

    @functools.cached_property
    def _exact(self) -> Bounds:
        require_size(self.shape, limits.NEURONS)
        return self.exactly()


class _Stored(Deferred):
    def __init__(self, lo: ExactMatrix, hi: ExactMatrix) -> None:
        super().__init__(lo.shape)
        self._lo, self._hi = lo, hi

    def scaled(self) -> Scaled:
        sparse = self._lo.is_sparse and self._hi.is_sparse
        try:
            ends = [(self._lo, -1), (self._hi, 1)]
            return Scaled(*(end.spread(beyond(end.doubles, side), sparse=sparse) for end, side in ends))
        except OverflowError:
            raise Unbounded from None

    def exactly(self) -> Bounds:
        return Bounds(self._lo.dense, self._hi.dense)

    @functools.cached_property
    def is_exact(self) -> bool:
        return self._lo is self._hi or self._lo == self._hi

    @functools.cached_property
    def floats(self) -> tuple[Floats, Floats]:
        lo = frozen(self._lo.spread(self._lo.doubles, sparse=False))
        return lo, lo if self.is_exact else frozen(self._hi.spread(self._hi.doubles, sparse=False))

    @functools.cached_property
    def _diagonal(self) -> Bounds:
        lo = self._lo.diagonal()
        return Bounds(lo, lo if self.is_exact else self._hi.diagonal())


class _Combined(Deferred):
    """An entrywise operation, which commutes with taking the diagonal."""

    def __init__(self, operation: Callable[..., Any], *operands: Bounds) -> None:
        super().__init__(np.broadcast_shapes(*(operand.shape for operand in operands)))
        self._operation, self._operands = operation, operands

    def scaled(self) -> Scaled:
        result: Scaled = self._operation(*map(scaled, self._operands))
        return result

    def exactly(self) -> Bounds:
        result: Bounds = self._operation(*(Bounds(operand.lo, operand.hi) for operand in self._operands))
        return result

    @functools.cached_property
    def is_exact(self) -> bool:
        if all(operand.is_exact for operand in self._operands):
            return True
        if self._operation is not operator.mul:
            return False
        # A wide factor gives an exact product if it meets only zeros. Rounding widens far less than this.
        ends = self.scaled()
        if (ends.hi - ends.lo - ends.magnitude * 2.0**-40).max() > 2.0**-100:
            return False
        return max(self.shape) <= limits.NEURONS and self._exact.is_exact

    @functools.cached_property
    def _diagonal(self) -> Bounds:
        result: Bounds = self._operation(*map(self._along_diagonal, self._operands))
        return result

    def _along_diagonal(self, operand: Bounds) -> Bounds:
        if operand.shape == self.shape:
            return operand.diagonal()
        lo = np.broadcast_to(operand.lo, self.shape).diagonal()
        return Bounds(
            lo, lo if operand.lo is operand.hi else np.broadcast_to(operand.hi, self.shape).diagonal()
        )
