"""Covers the whole axis with cells, on each of which a test passes. See `Characteristic` for u."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.float_balls import Flags
from fracverify.exact.matrices import Floats

MOST_CELLS = 60_000
MOST_WORK = 6 * 10**9
"""The limit on the sets of matrices that are tested, times the cube of their rows."""
_TAIL_STARTS = np.concatenate([np.arange(0.0, 8), 8 * 1.25 ** np.arange(36)])
_FIRST_CUTS = np.array([-np.inf, -16, -8, -6, -5, -4, -3, -2.5, -2, -1.5, -1, -0.5, 0])
_MOST_PARTS = 12
_PROBED_FROM, _PROBES = 64, 8
_BATCH_ENTRIES = 2**16
_NARROWEST = 2.0**-44


class Uncovered(Exception):
    """A root lies on the axis or very near it, or the work is past its limit."""


class OutOfWork(Uncovered):
    """The work is past its limit."""


@dataclass
class Budget:
    """How many more sets of matrices may be tested."""

    left: int

    @staticmethod
    def for_size(size: int) -> "Budget":
        return Budget(min(MOST_CELLS, MOST_WORK // size**3))

    def spend(self, count: int) -> None:
        self.left -= count
        if self.left < 0:
            raise OutOfWork


@dataclass(frozen=True, eq=False)
class Cells:
    """Closed intervals of u."""

    low: Floats
    high: Floats

    @staticmethod
    def up_to(top: float) -> "Cells":
        cuts = _FIRST_CUTS + top
        return Cells(cuts[:-1], cuts[1:])

    @staticmethod
    def joined(parts: "list[Cells]") -> "Cells":
        low, high = (np.concatenate(ends) for ends in zip(*((p.low, p.high) for p in parts), strict=True))
        order = np.argsort(low)
        return Cells(low[order], high[order])

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, rows: Flags | slice) -> "Cells":
        return Cells(self.low[rows], self.high[rows])

    @property
    def middles(self) -> "Cells":
        """A point of each."""
        middle = (self.low + self.high) / 2
        return Cells(middle, middle)

    def cut(self, spreads: Floats) -> "Cells":
        """The same intervals, each in so many parts that its spread is likely to fall below 1."""
        if (self.high - self.low < _NARROWEST * np.maximum(1, abs(self.high))).any() or (
            self.high < -1e6
        ).any():
            raise Uncovered
        counts = np.clip(np.ceil(1.5 * np.nan_to_num(spreads, nan=np.inf)), 2, _MOST_PARTS).astype(int)
        lasts = np.cumsum(counts) - 1
        firsts = lasts - counts + 1
        bottom = np.where(self.low == -np.inf, self.high - np.maximum(8, 2 * abs(self.high)), self.low)
        places = np.arange(counts.sum()) - np.repeat(firsts, counts)
        low = np.repeat(bottom, counts) + places * np.repeat((self.high - bottom) / counts, counts)
        high = np.roll(low, -1)
        low[firsts], high[lasts] = self.low, self.high
        return Cells(low, high)


Test = Callable[[Cells], Floats]
"""A cell passes if its figure is below 1. The figure should be about proportional to the cell's width."""


def in_batches(test: Test, cells: Cells, size: int) -> Floats:
    """For matrices of `size` rows, so that the arrays stay small."""
    step = max(1, _BATCH_ENTRIES // size**2)
    return np.concatenate([test(cells[start : start + step]) for start in range(0, len(cells), step)])


def cover(test: Test, cells: Cells, size: int, budget: Budget) -> Cells:
    """Cells in rising order that pass the test and have the same union. Raises Uncovered."""
    passed = []
    while True:
        budget.spend(len(cells))
        figures = in_batches(test, cells, size)
        good = figures < 1
        passed.append(cells[good])
        if good.all():
            return Cells.joined(passed)
        cells = cells[~good]
        # Where the data are too loose even at one point, cuts would only use up the budget.
        if len(cells) > _PROBED_FROM:
            probes = cells[:: len(cells) // _PROBES].middles
            if not (in_batches(test, probes, size) < 1).all():
                raise Uncovered
        cells = cells.cut(figures[~good])


def invertibility(characteristic: Characteristic) -> Test:
    return lambda cells: characteristic.matrices(characteristic.on_axis(cells.low, cells.high)).spreads()


def top_of_axis(characteristic: Characteristic) -> float:
    """The u at which the axis ends. In continuous time the sets `beyond` it are invertible."""
    if characteristic.time == "discrete":
        return 0.0
    for starts in np.array_split(_TAIL_STARTS, 4):
        good = characteristic.beyond(starts).spreads() < 1
        if good.any():
            return float(starts[good.argmax()])
    raise Uncovered
