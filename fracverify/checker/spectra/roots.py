"""Where the worst characteristic root lies, for any orders, delays and ranges."""

import contextlib
import itertools
from collections.abc import Collection

import numpy as np

from fracverify.checker.spectra.axis import Budget, OutOfWork, Uncovered, top_of_axis
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.counting import roots_around, unstable_roots
from fracverify.checker.spectra.criterion import Spectrum, examine
from fracverify.checker.spectra.guesses import unstable_guesses
from fracverify.checker.spectra.squares import is_invertible, is_singular
from fracverify.checker.spectra.sweeping import Family, Ranges, require_axis_clear
from fracverify.checker.spectra.unstable_set import Side
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import minus_identity

LARGEST_COUNTED = 200
_FIRST_TRY, _MOST_GUESSES = 1500, 3
_WORST_FIRST: tuple[Side, ...] = ("inside", "edge", "undecided", "outside")


@np.errstate(all="ignore")
def place_roots(family: Family, ranges: Ranges, whole: Collection[str] = (), *, shared: bool) -> Spectrum:
    """What holds at every value of the ranges. With `shared`, all states have one order.

    The ranges in `whole` count steps, and are not cut.
    """
    wide = family(ranges)
    if not wide.delays:
        spectrum = examine(wide.present, wide.orders, wide.time, shared=shared)
        if spectrum.side != "undecided" or not ranges:
            return spectrum
    corners, sides = list(map(family, _corners(ranges))) if ranges else [wide], set()
    for rows in wide.blocks():
        found = (_side(corner.block(rows), shared) for corner in corners)
        side, count = next(found)
        # If two corners differ, no sweep is worth its time.
        is_open = side in ("outside", "inside") and all(
            other == side and (its == count or None in (its, count)) for other, its in found
        )
        if ranges and not (is_open and _keeps_side(family, ranges, whole, rows)):
            side = "edge" if is_singular(wide.block(rows).at_rest) else "undecided"
        sides.add(side)
        if side == "inside":
            break
    worst = next(side for side in _WORST_FIRST if side in sides)
    if wide.time == "discrete" and worst in ("inside", "edge") and not _has_unique_steps(wide):
        return Spectrum("ill-posed")
    return Spectrum(worst)


@np.errstate(all="ignore")
def has_stable_neutral_part(characteristic: Characteristic) -> bool:
    """Whether I - the neutral terms is proved to have a stable inverse, whatever their lags."""
    if characteristic.time == "discrete" or not any(delay.neutral for delay in characteristic.delays):
        return True
    with contextlib.suppress(Uncovered, OverflowError):
        for rows in characteristic.blocks():
            top_of_axis(characteristic.block(rows))
        return True
    return False


def _corners(ranges: Ranges) -> list[Ranges]:
    """All of them for two ranges, and two for more."""
    ends = [(Interval.point(span.upper), Interval.point(span.lower)) for span in ranges.values()]
    chosen = itertools.product(*ends) if len(ends) <= 2 else zip(*ends, strict=True)
    return [dict(zip(ranges, corner, strict=True)) for corner in chosen]


def _side(block: Characteristic, shared: bool) -> tuple[Side, int | None]:
    """With the number of unstable roots, where they were counted."""
    if not block.delays:
        side = examine(block.present, block.orders, block.time, shared=shared).side
        return "undecided" if side == "ill-posed" else side, None
    if block.size <= LARGEST_COUNTED:
        with contextlib.suppress(Uncovered, OverflowError):
            count = _counted(block)
            return "outside" if count == 0 else "inside", count
    return "edge" if is_singular(block.at_rest) else "undecided", None


def _counted(block: Characteristic) -> int | None:
    """A delay may put very many roots near the axis. If one unstable root is enclosed instead, it is None."""
    budget = Budget.for_size(block.size)
    try:
        return unstable_roots(block, Budget(min(_FIRST_TRY, budget.left)))
    except Uncovered as failure:
        for logarithm, radius in unstable_guesses(block)[:_MOST_GUESSES] if _roots_are_excited(block) else ():
            with contextlib.suppress(Uncovered):
                if roots_around(block, logarithm, radius, Budget(_FIRST_TRY)) > 0:
                    return None
        if not isinstance(failure, OutOfWork) or budget.left <= _FIRST_TRY:
            raise
    return unstable_roots(block, budget)


def _roots_are_excited(block: Characteristic) -> bool:
    """In discrete time a lag of 1 reads the start itself. Beside a root at 0, that may cancel a pole."""
    if block.time == "continuous" or is_invertible(block.at_rest):
        return True
    skip_the_start = all(isinstance(delay.read, Interval) and delay.read.lo > 1 for delay in block.delays)
    is_neutral = any(delay.neutral for delay in block.delays)
    return not is_neutral and (skip_the_start or not block.present.magnitude.any())


def _keeps_side(family: Family, ranges: Ranges, whole: Collection[str], rows: list[int]) -> bool:
    def block(part: Ranges) -> Characteristic:
        return family({**ranges, **part}).block(rows)

    if len(rows) <= LARGEST_COUNTED:
        with contextlib.suppress(Uncovered, OverflowError):
            cut = {name: span for name, span in ranges.items() if name not in whole}
            require_axis_clear(block, cut, Budget.for_size(len(rows)))
            return True
    return False


def _has_unique_steps(characteristic: Characteristic) -> bool:
    """Whether det M is not 0 at z = 0. A range of lags that starts at 0 leaves that open."""
    behind = all(isinstance(delay.read, Interval) and delay.read.lo > 0 for delay in characteristic.delays)
    return behind and is_invertible(minus_identity(characteristic.present))
