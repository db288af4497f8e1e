"""The verdicts over a grid of parameter values."""

import csv
import functools
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import InputError
from fracverify.files import PathLike, check_writable, writing
from fracverify.models.model import Model
from fracverify.plugins import Displayable
from fracverify.progress import progress
from fracverify.studies.executors import executor_for, results
from fracverify.studies.grids import Block, Grid, Values, point, size, slices
from fracverify.studies.journal import Journal
from fracverify.studies.tiles import VERDICTS, decide_tile

_LARGEST_TILE = 700
_FEWEST_TILES = 16


@dataclass(frozen=True, eq=False)
class Sweep(Displayable):
    REPORT = "sweeps"

    model: Model[Any]
    grid: Grid
    verdicts: Mapping[str, NDArray[np.str_]]
    """For each claim, an array with one axis per parameter."""

    @functools.cached_property
    def paper_criterion(self) -> NDArray[np.bool_]:
        """Where a source paper's printed criterion is met. It decides no verdict."""
        from fracverify.studies.criteria import criterion_met

        models = map(self.grid.models(self.model), map(point, np.ndindex(self.grid.shape)))
        return np.array([bool(criterion_met(model)) for model in models]).reshape(self.grid.shape)

    def counts(self, claim: str) -> dict[str, int]:
        return {verdict: int((self.verdicts[claim] == verdict).sum()) for verdict in VERDICTS}

    def to_csv(self, path: PathLike) -> None:
        """A column per parameter, then one per claim."""
        columns = zip(*(verdicts.ravel().tolist() for verdicts in self.verdicts.values()), strict=True)
        with writing(path) as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow((*self.grid.names, *self.verdicts))
            writer.writerows((*values, *row) for values, row in zip(self.grid.rows(), columns, strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "parameters": {
                name: list(map(str, values))
                for name, values in zip(self.grid.names, self.grid.values, strict=True)
            },
            "verdicts": {claim: verdicts.tolist() for claim, verdicts in self.verdicts.items()},
            "counts": {claim: self.counts(claim) for claim in self.verdicts},
        }


def sweep(
    model: Model[Any],
    vary: Mapping[str, Values],
    claims: Iterable[str] | str | None = None,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Decide the claims at each point.

    For each name, `vary` gives a list or an array of values, or a tuple (low, high, count).
    With `out`, the table is written there as CSV, and an interrupted sweep resumes where it stopped.
    `jobs` defaults to all cores. `scheduler` is the address of a dask.distributed scheduler.
    """
    grid = Grid.of(vary)
    _check_values(model, grid)
    asked = grid.model_on(model, point([count // 2 for count in grid.shape])).claims(claims)
    keys, total = model.to_dict(), int(np.prod(grid.shape))
    tiles = grid.tiles(min(_LARGEST_TILE, -(-total // _FEWEST_TILES)))
    if out is not None:
        check_writable(out)
    identity = hashlib.sha256(json.dumps([keys, asked, grid, tiles], default=repr).encode()).hexdigest()
    journal = Journal(
        None if out is None else Path(f"{out}.partial"), identity, asked, list(map(size, tiles))
    )
    work = functools.partial(decide_tile, keys, grid, asked)
    pending = {index: tile for index, tile in enumerate(tiles) if index not in journal.finished}
    with progress("sweep", len(tiles)) as report, executor_for(jobs, scheduler, total) as executor:
        for index, letters in results(executor, work, pending):
            journal.record(index, letters)
            report(len(journal.finished))
    result = Sweep(model, grid, {claim: _assembled(grid, tiles, journal, claim) for claim in asked})
    if out is not None:
        result.to_csv(out)
    journal.discard()
    return result


def _check_values(model: Model[Any], grid: Grid) -> None:
    """Meet a value that makes no model now, not halfway through."""
    if len({model.label_of(name) for name in grid.names}) < len(grid.names):
        raise InputError("one entry is varied twice", key="vary", value=grid.names, remedy="Vary it once.")
    ordered = [sorted(range(len(values)), key=values.__getitem__) for values in grid.values]
    for rank in (0, -1, 1):
        grid.model_on(model, point([indices[rank % len(indices)] for indices in ordered]))


def _assembled(grid: Grid, tiles: list[Block], journal: Journal, claim: str) -> NDArray[np.str_]:
    verdicts, words = np.full(grid.shape, "unknown"), {verdict[0]: verdict for verdict in VERDICTS}
    for index, tile in enumerate(tiles):
        verdicts[slices(tile)].flat[:] = [words[letter] for letter in journal.finished[index][claim]]
    return verdicts
