"""No root meets the axis, for any value of some ranges. Then all values have equally many unstable roots."""

from collections.abc import Callable, Mapping

import numpy as np

from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, in_batches, invertibility, top_of_axis
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.exact.intervals import Interval

Ranges = Mapping[str, Interval]
Family = Callable[[Ranges], Characteristic]
"""Encloses the data for all values within the given parts of the ranges."""

MOST_PARTS = 2500
MOST_CUT_RANGES = 6
_DEEPEST, _WIDEST = 48, 64
_ROOM = 0.7
"""A cell whose middle alone spreads more than this is left to the halves of the ranges."""


def require_axis_clear(family: Family, ranges: Ranges, budget: Budget) -> None:
    """Each part of the ranges tests only the cells that failed on the wider part. Raises Uncovered."""
    whole = family(ranges)
    room = _ROOM if 0 < len(ranges) <= MOST_CUT_RANGES else 1
    level, parts = [(ranges, whole, Cells.up_to(top_of_axis(whole)))], Budget(MOST_PARTS)
    for _ in range(_DEEPEST):
        parts.spend(len(level))
        found = ((part, _failing(data, cells, room, budget)) for part, data, cells in level)
        failing = [(part, cells) for part, cells in found if len(cells)]
        if not failing:
            return
        if room == 1 or len(failing) > _WIDEST:
            break
        level = [
            (half, data, cells) for part, cells in failing for half, data in _best_halves(family, part, cells)
        ]
    raise Uncovered


def _failing(characteristic: Characteristic, cells: Cells, room: float, budget: Budget) -> Cells:
    """The cells that no cut along the axis is likely to mend. All else passes."""
    test, left = invertibility(characteristic), []
    while len(cells):
        budget.spend(len(cells))
        points = cells.middles.low
        both = Cells(np.append(cells.low, points), np.append(cells.high, points))
        figures, middles = np.split(in_batches(test, both, characteristic.size), 2)
        fails, has_room = ~(figures < 1), middles < room
        left.append(cells[fails & ~has_room])
        cells = cells[fails & has_room].cut(((figures - middles) / (1 - middles))[fails & has_room])
    return Cells.joined([cells, *left])


def _best_halves(family: Family, ranges: Ranges, cells: Cells) -> list[tuple[Ranges, Characteristic]]:
    """The halves share their cut, so the parts are linked. The range is the one that matters most."""

    def ends(name: str, low: bool, high: bool) -> Ranges:
        span = ranges[name]
        return {**ranges, name: Interval(span.lo if low else span.middle, span.hi if high else span.middle)}

    def spread_without(name: str) -> float:
        pinned = family(ends(name, False, False))
        sample = cells[:: 1 + len(cells) // 16].middles
        return float(np.minimum(invertibility(pinned)(sample), 1e9).sum())

    name = min(ranges, key=spread_without) if len(ranges) > 1 else next(iter(ranges))
    return [(half, family(half)) for half in (ends(name, True, False), ends(name, False, True))]
