"""Enclosures of large matrices, dense or sparse, at the speed of floats (docs/rules/matrices.md).

Each end of an entry is a 53-bit integer with its own binary scale, that is, a double. One operation on two
of them is rounded outwards. A sum of many is never rounded: its terms go to whole multiples of one scale,
the error of that goes to a radius, and doubles add such integers exactly, in any order, below 2^53.
This assumes IEEE 754 doubles, and a classical matrix product (not Strassen's).
"""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from fracverify.exact.intervals import Unbounded
from fracverify.exact.matrices import frozen

Grid = Any
"""A NumPy array or a SciPy sparse array of doubles. The functions below hide where they differ."""

_SMALLEST, _LARGEST = 2.0**-450, 2.0**450
"""Ends stay within these sizes or at 0, near enough, so that no product underflows or overflows."""
_CHUNK = 2**15


@dataclass(frozen=True, eq=False)
class Scaled:
    """Every matrix, or vector, between `lo` and `hi`. With too large an end, operations raise `Unbounded`."""

    lo: Grid
    hi: Grid
    __array_ufunc__ = None

    def __post_init__(self) -> None:
        for end in (self.lo, self.hi):
            read_only(end)

    @staticmethod
    def around(lo: NDArray[Any], hi: NDArray[Any]) -> "Scaled":
        """From arrays of `fmpq`, with 0 kept exact."""
        below = _doubles(lo), lo.astype(bool)
        above = below if hi is lo else (_doubles(hi), hi.astype(bool))
        return Scaled(beyond(below[0], -1) * below[1], beyond(above[0], 1) * above[1])

    @staticmethod
    def near(hint: Grid) -> "Scaled":
        """One known matrix, within rounding of a new array, which it takes over."""
        point = _outwards(hint, 1)
        return Scaled(point, point)

    @property
    def T(self) -> "Scaled":
        return Scaled(self.lo.T, self.hi.T)

    @property
    def magnitude(self) -> Grid:
        return greatest(-self.lo, self.hi)

    def centred(self) -> tuple["Scaled", "Scaled"]:
        """A middle and a radius whose ball covers the enclosure. Each is one known matrix."""
        middle = Scaled.near((self.lo + self.hi) / 2)
        radius = _outwards(greatest(self.hi - middle.lo, middle.lo - self.lo), 1)
        return middle, Scaled(radius, radius)

    def plus_diagonal(self, entries: object) -> "Scaled":
        size, added = self.lo.shape[0], _scaled(entries)
        ends = [np.broadcast_to(end, size) for end in (added.lo, added.hi)]
        return self + Scaled(*(diagonal_like(self.lo, end) for end in ends))

    def __neg__(self) -> "Scaled":
        return Scaled(-self.hi, -self.lo)

    def __add__(self, other: "Scaled") -> "Scaled":
        return Scaled(_outwards(self.lo + other.lo, -1), _outwards(self.hi + other.hi, 1))

    def __sub__(self, other: "Scaled") -> "Scaled":
        return Scaled(_outwards(self.lo - other.hi, -1), _outwards(self.hi - other.lo, 1))

    def __mul__(self, other: object) -> "Scaled":
        """The entrywise product, with broadcasting."""
        factor = _scaled(other)
        if (_stored(factor.lo) >= 0).all() and (_stored(self.lo) >= 0).all():
            return Scaled(_outwards(self.lo * factor.lo, -1), _outwards(self.hi * factor.hi, 1))
        pairs = [(own, end) for own in (self.lo, self.hi) for end in (factor.lo, factor.hi)]
        lo, hi = (functools.reduce(pick, (x * y for x, y in pairs)) for pick in (_least, greatest))
        return Scaled(_outwards(lo, -1), _outwards(hi, 1))

    def __matmul__(self, other: "Scaled") -> "Scaled":
        if self._is_diagonal:
            return other * Scaled(self.lo.diagonal()[:, None], self.hi.diagonal()[:, None])
        if other._is_diagonal:
            return self * Scaled(other.lo.diagonal(), other.hi.diagonal())
        return _inner_products(_Limbs(self), _Limbs(other.T))

    def gram(self) -> "Scaled":
        """The matrix times its transpose."""
        if self._is_diagonal:
            return self * self
        limbs = _Limbs(self)
        return _inner_products(limbs, limbs)

    def row_sums(self) -> "Scaled":
        return Scaled(-_by_rows(lambda rows: _upper_sums(-rows), self.lo), _by_rows(_upper_sums, self.hi))

    def sqrt(self) -> "Scaled":
        """Of a vector that is at least 0."""
        return Scaled(_outwards(np.sqrt(np.maximum(self.lo, 0)), -1), _outwards(np.sqrt(self.hi), 1))

    @functools.cached_property
    def _is_diagonal(self) -> bool:
        return self.lo.shape[0] == self.lo.shape[1] and all(
            np.count_nonzero(_stored(end)) == np.count_nonzero(end.diagonal()) for end in (self.lo, self.hi)
        )


def upper_product(sizes: Grid, weights: NDArray[Any]) -> NDArray[np.float64]:
    """An upper bound on sizes @ weights, where both are ends of enclosures."""
    return _by_rows(lambda rows: _upper_sums(_outwards(rows * weights, 1)), sizes)


def _by_rows(function: Callable[[Grid], Any], grid: Grid) -> NDArray[np.float64]:
    step = max(1, 8 * _CHUNK // grid.shape[1]) if isinstance(grid, np.ndarray) else grid.shape[0]
    return np.concatenate([function(grid[i : i + step]) for i in range(0, grid.shape[0], step)])


def _upper_sums(terms: Grid) -> NDArray[np.float64]:
    """Of each row. They are the same on every machine, as a certificate needs."""
    # Each of a row's k terms becomes an integer of size at most 2^53/k, so their sum is exact.
    scales = np.ldexp(1.0, 53 - _row_length(terms).bit_length() - np.frexp(_row_maxima(abs(terms)))[1])
    return np.asarray(_outwards(_mapped(np.ceil, terms * scales[:, None]).sum(axis=1) / scales, 1))


def read_only(grid: Grid) -> Grid:
    if isinstance(grid, np.ndarray):
        return frozen(grid)
    # SciPy sorts in place at the first need, so that is done now.
    grid.sum_duplicates()
    for part in (grid.data, grid.indices, grid.indptr):
        frozen(part)
    return grid


def _doubles(values: NDArray[Any]) -> NDArray[np.float64]:
    try:
        return values.astype(np.float64)
    except OverflowError:
        raise Unbounded from None


def beyond(nearest: NDArray[Any], side: int) -> NDArray[np.float64]:
    """A bound from above (1) or below (-1) on numbers, given the doubles nearest to them."""
    return np.asarray(_outwards(np.where(nearest == 0, side * _SMALLEST, nearest), side))


def fractions(values: NDArray[np.float64]) -> NDArray[Any]:
    ratios = map(float.as_integer_ratio, values.tolist())
    return np.fromiter(itertools.starmap(fmpq, ratios), object, len(values))


def greatest(left: Grid, right: Grid) -> Grid:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.maximum(dense(left), dense(right))
    return left.maximum(right)


def dense(grid: Grid) -> NDArray[np.float64]:
    return grid if isinstance(grid, np.ndarray) else np.asarray(grid.toarray())


def diagonal_like(grid: Grid, entries: NDArray[Any]) -> Grid:
    """A diagonal matrix, which is sparse if `grid` is."""
    if isinstance(grid, np.ndarray):
        return np.diag(entries)
    from scipy.sparse import diags_array

    return diags_array(np.array(entries), format="csr")


def off_diagonal(grid: Grid) -> Grid:
    return grid - diagonal_like(grid, grid.diagonal())


class _Limbs:
    """Row i of a matrix as (high + low*unit + error)/scales[i], with integers in `high` and `low`."""

    def __init__(self, matrix: Scaled) -> None:
        self.pattern = None if isinstance(matrix.lo, np.ndarray) else _mapped(np.sign, matrix.magnitude)
        count = max(_row_length(matrix.lo if self.pattern is None else self.pattern), 1)
        root_bits = (count.bit_length() + 1) // 2
        lengths = np.sqrt((matrix.lo * matrix.lo).sum(axis=1))
        self.scales = np.ldexp(1.0, 25 - np.maximum(np.frexp(lengths)[1], -400))
        self.unit = 2.0 ** (root_bits - 28)
        scaled = matrix.lo * self.scales[:, None]
        self.high = _mapped(np.rint, scaled)
        self.low = _mapped(np.rint, (scaled - self.high) / self.unit)
        del scaled
        # Rows of `low` are at most 2^27 long. By Cauchy-Schwarz no partial sum then reaches 2^53.
        if not (self.high * self.high).sum(axis=1).max() <= 2.0**51:
            raise Unbounded
        error = math.sqrt(count) * (self.unit / 2 + _row_maxima(matrix.hi - matrix.lo) * self.scales)
        self.radii = 1.01 * (count / 8 + error * (2.0**26 + error / 2) + 2)


def _inner_products(left: _Limbs, right: _Limbs) -> Scaled:
    """Of each row of one matrix with each row of the other."""
    middle = left.high @ right.low.T * right.unit
    middle = middle + (middle.T if left is right else left.low @ right.high.T * left.unit)
    middle += left.high @ right.high.T
    if left.pattern is None or right.pattern is None:
        radius = left.radii[:, None] + right.radii
    else:
        meeting = left.pattern @ right.pattern.T != 0
        radius = meeting * left.radii[:, None] + meeting * right.radii
    rows, columns = 1 / left.scales[:, None], 1 / right.scales
    lo = _outwards((middle - radius) * rows * columns, -1)
    middle += radius
    del radius
    return Scaled(lo, _outwards(middle * rows * columns, 1))


def _outwards(grid: Grid, side: int) -> Grid:
    """Moves each nonzero entry of a new array up (1) or down (-1), by more than one rounding."""
    grid = np.asarray(grid) if isinstance(grid, np.ndarray | np.generic) else grid.tocsr()
    if isinstance(grid, np.ndarray) and not grid.flags.forc:
        grid = grid.copy()
    entries = _stored(grid).ravel("K")
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        step = np.abs(chunk)
        if not step.max() <= _LARGEST:
            raise Unbounded
        step *= side * 2.0**-51
        step += (chunk != 0) * (side * _SMALLEST)
        chunk += step
    return grid


def _scaled(value: object) -> Scaled:
    if isinstance(value, Scaled):
        return value
    exact = np.atleast_1d(np.asarray(value, dtype=object))
    return Scaled.around(exact, exact)


def _least(left: Grid, right: Grid) -> Grid:
    return np.minimum(left, right) if isinstance(left, np.ndarray) else left.minimum(right)


def _stored(grid: Grid) -> NDArray[np.float64]:
    entries: NDArray[np.float64] = grid if isinstance(grid, np.ndarray) else grid.data
    return entries


def _mapped(function: Callable[[Any], Any], grid: Grid) -> Grid:
    """For a function that keeps 0."""
    if isinstance(grid, np.ndarray):
        return function(grid)
    result = grid.tocsr(copy=True)
    result.data = function(result.data)
    return result


def _row_maxima(grid: Grid) -> NDArray[np.float64]:
    return dense(grid.max(axis=1))


def _row_length(grid: Grid) -> int:
    """A bound on the number of nonzero entries in a row."""
    return int(grid.shape[1] if isinstance(grid, np.ndarray) else grid.count_nonzero(axis=1).max())
