"""The verdicts over a grid of parameter values."""

import csv
import functools
import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fracverify import plugins
from fracverify.errors import InputError
from fracverify.files import PathLike, check_writable, writing
from fracverify.models.model import Model
from fracverify.models.table import choose
from fracverify.plugins import Displayable
from fracverify.progress import progress
from fracverify.studies.bounds import ROUNDING, USUAL
from fracverify.studies.executors import executor_for, results
from fracverify.studies.grids import Block, Grid, Values, point, size, slices
from fracverify.studies.journal import Journal
from fracverify.studies.tiles import VERDICTS, completed, decide_tile

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES_UP_TO = 100
_LARGEST_TILE = 700
_FEWEST_TILES = 16


@dataclass(frozen=True, eq=False)
class Sweep(Displayable):
    REPORT = "sweeps"

    model: Model[Any]
    grid: Grid
    verdicts: Mapping[str, NDArray[np.str_]]
    """For each claim, an array with one axis per parameter."""
    figures: Mapping[str, Mapping[str, NDArray[np.float64]]] = field(default_factory=dict)
    """For each claim, its rates, radii and times in such arrays. NaN stands where none was proved."""

    @functools.cached_property
    def paper_criterion(self) -> NDArray[np.bool_]:
        """Where a source paper's printed criterion is met. It decides no verdict."""
        from fracverify.studies.criteria import criterion_met

        models = map(self.grid.models(self.model), map(point, np.ndindex(self.grid.shape)))
        return np.array([bool(criterion_met(model)) for model in models]).reshape(self.grid.shape)

    def counts(self, claim: str) -> dict[str, int]:
        return {verdict: int((self.verdicts[claim] == verdict).sum()) for verdict in VERDICTS}

    def table(self) -> Iterator[tuple[str, ...]]:
        """The headings, then a row for each point: its parameters, its verdicts and its figures."""
        named = {
            f"{claim}.{name}": array for claim, own in self.figures.items() for name, array in own.items()
        }
        yield *self.grid.names, *self.verdicts, *named
        verdicts = [array.ravel().tolist() for array in self.verdicts.values()]
        figures = [map(_figure_text, array.ravel().tolist()) for array in named.values()]
        for values, *cells in zip(self.grid.rows(), *verdicts, *figures, strict=True):
            yield *values, *cells

    def to_csv(self, path: PathLike) -> None:
        with writing(path) as stream:
            csv.writer(stream, lineterminator="\n").writerows(self.table())

    def save(self, path: PathLike) -> None:
        """Write the table as the ending says: .csv, .tex (a tabular to \\input) or .md."""
        if (ending := _ending(path)) == "csv":
            self.to_csv(path)
        else:
            with writing(path) as stream:
                stream.writelines(plugins.load("reports", "sweeps").table_lines(self, ending))

    def plot(self, ax: "Axes | None" = None, claim: str | None = None) -> "Axes":
        """Draw the map of one claim, by default the last that is no condition, and give the axes."""
        own = [each for each in self.verdicts if each not in self.model.statements]
        claim = choose(claim or (own or list(self.verdicts))[-1], self.verdicts)
        axes: Axes = plugins.load("reports", "sweeps").plot(self, claim, ax)
        return axes

    def to_json(self) -> dict[str, Any]:
        return {
            "parameters": {
                name: list(map(str, values))
                for name, values in zip(self.grid.names, self.grid.values, strict=True)
            },
            "verdicts": {claim: verdicts.tolist() for claim, verdicts in self.verdicts.items()},
            "figures": {
                claim: {name: np.ma.masked_invalid(array).tolist() for name, array in own.items()}
                for claim, own in self.figures.items()
            },
            "counts": {claim: self.counts(claim) for claim in self.verdicts},
        }


def sweep(
    model: Model[Any],
    vary: Mapping[str, Values],
    claims: Iterable[str] | str | None = None,
    *,
    out: PathLike | None = None,
    figures: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Decide the claims at each point.

    For each name, `vary` gives a list or an array of values, or a tuple (low, high, count).
    With `figures`, the default up to 100 points, each point also gets the bounds that `certify` gives.
    With `out`, the table is written there as .csv, .tex or .md, and an interrupted sweep resumes.
    `jobs` defaults to all cores. `scheduler` is the address of a dask.distributed scheduler.
    """
    grid = Grid.of(vary)
    _check_values(model, grid)
    asked = grid.model_on(model, point([count // 2 for count in grid.shape])).claims(claims)
    keys, total = model.to_dict(), int(np.prod(grid.shape))
    tiles = grid.tiles(min(_LARGEST_TILE, -(-total // _FEWEST_TILES)))
    if out is not None:
        _ending(out)
        check_writable(out)
    figures = total <= FIGURES_UP_TO if figures is None else figures
    identity = hashlib.sha256(
        json.dumps([keys, asked, grid, tiles, figures], default=repr).encode()
    ).hexdigest()
    journal = Journal(
        None if out is None else Path(f"{out}.partial"), identity, asked, list(map(size, tiles))
    )
    work = functools.partial(decide_tile, keys, grid, asked, figures)
    pending = {index: tile for index, tile in enumerate(tiles) if index not in journal.finished}
    with progress("sweep", len(tiles)) as report, executor_for(jobs, scheduler, total) as executor:
        for index, verdicts in results(executor, work, pending):
            journal.record(index, verdicts)
            report(len(journal.finished))
    result = Sweep(
        model,
        grid,
        {claim: completed(model, grid, claim, _letters(grid, tiles, journal, claim)) for claim in asked},
        {claim: _figures(grid, tiles, journal, claim) for claim in asked if figures},
    )
    if out is not None:
        result.save(out)
    journal.discard()
    return result


def _ending(path: PathLike) -> str:
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in ("csv", "tex", "md"):
        raise InputError("is not a kind of table", file=str(path), remedy="End it in .csv, .tex or .md.")
    return ending


def _figure_text(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.9g}"


def _check_values(model: Model[Any], grid: Grid) -> None:
    """Meet a value that makes no model now, not halfway through."""
    if len({model.label_of(name) for name in grid.names}) < len(grid.names):
        raise InputError("one entry is varied twice", key="vary", value=grid.names, remedy="Vary it once.")
    ordered = [sorted(range(len(values)), key=values.__getitem__) for values in grid.values]
    for rank in (0, -1, 1):
        grid.model_on(model, point([indices[rank % len(indices)] for indices in ordered]))


def _letters(grid: Grid, tiles: list[Block], journal: Journal, claim: str) -> NDArray[np.str_]:
    letters = np.full(grid.shape, "u")
    for index, tile in enumerate(tiles):
        letters[slices(tile)].flat[:] = list(journal.finished[index][claim][0])
    return letters


def _figures(grid: Grid, tiles: list[Block], journal: Journal, claim: str) -> dict[str, NDArray[np.float64]]:
    arrays = {name: np.full(grid.shape, np.nan) for name in ROUNDING}
    for index, tile in enumerate(tiles):
        for name, array in arrays.items():
            array[slices(tile)].flat[:] = [
                float(one.get(name, "nan")) for one in journal.finished[index][claim][1]
            ]
    return {
        name: array
        for name, array in arrays.items()
        if (array[~np.isnan(array)] != USUAL.get(name, np.nan)).any()
    }
