"""Decides the points of one tile of a sweep. A block that is decided as a whole decides each point in it."""

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.certification import decide, decide_quickly, prove_quickly, refute_throughout
from fracverify.errors import InputError
from fracverify.models.loading import from_keys
from fracverify.models.model import Model
from fracverify.search.dispatch import search_for
from fracverify.search.neighbours import warm_starts
from fracverify.studies.bounds import bounds_of
from fracverify.studies.grids import Block, Grid, halves, point, slices

VERDICTS = ("proved", "refuted", "unknown")
_PENDING, _PASSED = "-", "?"
LETTERS = "pru" + _PASSED
_FINE_FROM, _WIDEST_GAP, _GAPS_ALONG_AN_AXIS = 2500, 6, 16
"""In a grid of so many points, an `unknown` area is searched at gaps of some steps."""
_COST_OF_A_BLOCK = 2
"""In single points."""


Verdicts = dict[str, tuple[str, list[dict[str, str]]]]
"""For each claim, the first letter of each point's verdict, and each point's bounds if asked for."""


def decide_tile(
    keys: Mapping[str, Any], grid: Grid, claims: tuple[str, ...], figures: bool, tile: Block
) -> Verdicts:
    """The arguments travel between machines."""
    model_on = functools.cache(grid.models(base := from_keys(keys, None)))
    found: Verdicts = {}
    for claim in claims:
        if figures and search_for(base, claim).has_bounds:
            outcomes = [decide(model_on(point(indices)), claim) for indices in itertools.product(*tile)]
            found[claim] = "".join(outcome.verdict[0] for outcome in outcomes), list(map(bounds_of, outcomes))
        else:
            letters = _Tile(model_on, claim, np.full(grid.shape, _PENDING)).decide(tile)
            found[claim] = letters, [{} for _ in letters if figures]
    return found


def completed(model: Model[Any], grid: Grid, claim: str, letters: NDArray[np.str_]) -> NDArray[np.str_]:
    """The verdicts of the whole grid from its tiles' letters. A border may run on into the next tile."""
    if (letters == _PASSED).any():
        with warm_starts():
            _Tile(grid.models(model), claim, letters).follow_borders(tuple(map(range, grid.shape)))
    return np.select([letters == each[0] for each in VERDICTS], VERDICTS, "unknown")


@dataclass
class _Tile:
    model_on: Callable[[Block], Model[Any]]
    claim: str
    letters: NDArray[np.str_]
    records: dict[tuple[str, int], list[bool]] = field(default_factory=dict)
    """How blocks of each verdict and size have fared, which says whether the next is worth a try."""

    def decide(self, tile: Block) -> str:
        with warm_starts():
            self._fill(tile)
            self.follow_borders(tile)
        return "".join(self.letters[slices(tile)].ravel())

    def _fill(self, block: Block) -> None:
        """Try a block whole only if all that is known of it agrees. Halves share their corners."""
        corners = {
            self._at(indices) for indices in itertools.product(*((part[0], part[-1]) for part in block))
        }
        inside = self.letters[slices(block)]
        pending, letter = np.count_nonzero(inside == _PENDING), corners.pop()
        if not pending:
            return
        if letter == "u" and self._is_dull(block):
            inside[inside == _PENDING] = _PASSED
            return
        agrees = letter != "u" and pending + np.count_nonzero(inside == letter) == inside.size
        record = self.records.setdefault((letter, inside.size.bit_length()), [True, False])
        if agrees and pending * sum(record) >= _COST_OF_A_BLOCK * len(record):
            record.append(self._holds_throughout(block, letter))
            if record[-1]:
                inside[...] = letter
                return
        for half in halves(block, overlap=1):
            self._fill(half)

    def _is_dull(self, block: Block) -> bool:
        """Whether it is a small part of a fine grid, and `unknown` at its corners and its middle."""
        gaps = (min(_WIDEST_GAP, count // _GAPS_ALONG_AN_AXIS) for count in self.letters.shape)
        if self.letters.size < _FINE_FROM or any(
            len(part) > 1 + gap for part, gap in zip(block, gaps, strict=True)
        ):
            return False
        self._at(tuple(part[len(part) // 2] for part in block))
        return not np.isin(self.letters[slices(block)], ("p", "r")).any()

    def follow_borders(self, tile: Block) -> None:
        """Searches each point that was passed over and lies next to a verdict, until there is none."""
        inside, corner = self.letters[slices(tile)], [part.start for part in tile]
        while (is_passed := inside == _PASSED).any():
            from scipy.ndimage import maximum_filter

            places = np.argwhere(is_passed & maximum_filter(np.isin(inside, ("p", "r")), 3))
            if not [self._at(tuple(place)) for place in (places + corner).tolist()]:
                return

    def _at(self, indices: tuple[int, ...]) -> str:
        if self.letters[indices] in (_PENDING, _PASSED):
            self.letters[indices] = decide_quickly(self.model_on(point(indices)), self.claim).verdict[0]
        return str(self.letters[indices])

    def _holds_throughout(self, block: Block, letter: str) -> bool:
        try:
            model = self.model_on(block)
        except InputError:
            return False
        if letter == "p":
            return prove_quickly(model, self.claim).verdict == "proved"
        return refute_throughout(model, self.claim) is not None
