"""A sweep as tables, and as a map of the verdicts with each condition, or the paper's criterion, marked."""

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fracverify.exact.matrices import Floats
from fracverify.reports import models
from fracverify.reports.document import (
    Badge,
    Block,
    Code,
    Details,
    Document,
    Figure,
    Paragraph,
    Section,
    Tabular,
    Text,
    joined,
)
from fracverify.reports.notation import words
from fracverify.reports.plots import INK, VERDICT_COLOURS
from fracverify.reports.writers.texmath import escaped
from fracverify.studies.sweeps import Sweep
from fracverify.studies.tiles import VERDICTS

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes


_MARKERS = {"proved": "o", "refuted": "X", "unknown": "s"}
_DENSE = 30
"""With this many even steps along each axis, cells are no larger than markers."""
_WIDE = 5
"""In inches. A narrower figure is for a journal's column, or with several claims for two."""
_PRINTED_POINTS = 40
_CRITERION = "the paper's criterion"
_RINGS = "osD^v"
_DASHES: tuple[Any, ...] = ("--", ":", "-.", "-")


def document(sweep: Sweep) -> Document:
    grid = sweep.grid
    axes = (
        words("# at # values from $#$ to $#$", Code(name), str(len(values)), min(values), max(values))
        for name, values in zip(grid.names, grid.values, strict=True)
    )
    counts: list[list[Text]] = [
        [Code(claim), *map(str, sweep.counts(claim).values())] for claim in sweep.verdicts
    ]
    blocks: list[Block] = [
        Paragraph(["Varying ", joined(axes, " and "), "."]),
        Tabular(["claim", *map(Badge, VERDICTS)], counts),
        *(_points(sweep, claim) for claim in sweep.verdicts if np.prod(grid.shape) <= _PRINTED_POINTS),
        Figure("The verdict at each point that was decided.", functools.partial(_draw, sweep)),
        Details(lambda: [Section("Equation", models.statement(sweep.model))]),
    ]
    return Document(f"Sweep: {models.title(sweep.model)}", blocks, models.subtitle(sweep.model))


def _points(sweep: Sweep, claim: str) -> Tabular:
    figures = {claim: sweep.figures.get(claim, {})}
    head, *rows = Sweep(sweep.model, sweep.grid, {claim: sweep.verdicts[claim]}, figures).table()
    return Tabular(
        [Code(name.removeprefix(f"{claim}.")) for name in head],
        [[Badge(cell) if cell in VERDICTS else cell for cell in row] for row in rows],
    )


def table_lines(sweep: Sweep, ending: str) -> Iterator[str]:
    """As Markdown, or as LaTeX that needs no package."""
    rows = sweep.table()
    head = next(rows)
    if ending == "md":
        yield "| " + " | ".join(f"`{name}`" for name in head) + " |\n|" + "---|" * len(head) + "\n"
        yield from ("| " + " | ".join(row) + " |\n" for row in rows)
        return
    yield f"\\begin{{tabular}}{{{'r' * len(head)}}}\n\\hline\n"
    only = f"{next(iter(sweep.verdicts))}." * (len(sweep.verdicts) == 1)
    yield " & ".join(escaped(name.removeprefix(only)) for name in head) + " \\\\\n\\hline\n"
    yield from (" & ".join(map(_tex_cell, row)) + " \\\\\n" for row in rows)
    yield "\\hline\n\\end{tabular}\n"


def _tex_cell(cell: str) -> str:
    if not cell or cell in VERDICTS:
        return cell or "--"
    digits, _, power = cell.replace("inf", r"\infty").partition("e")
    return f"${digits} \\times 10^{{{int(power)}}}$" if power else f"${digits}$"


def plot(sweep: Sweep, claim: str, axes: "Axes | None") -> "Axes":
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    axes.legend(handles=list(_draw_map(axes, sweep, claim).values()), loc="upper left", bbox_to_anchor=(1, 1))
    return axes


def _draw(sweep: Sweep, figure: "matplotlib.figure.Figure") -> None:
    claims = [claim for claim in sweep.verdicts if claim not in sweep.model.statements] or [*sweep.verdicts]
    flat = len(sweep.grid.names) == 1
    if figure.get_figwidth() < _WIDE:
        figure.set_size_inches(figure.get_figwidth() * min(len(claims), 2), 1.4 if flat else 2.9)
    else:
        figure.set_size_inches(min(3.2 * len(claims) + 2.6, 9.6), 1.9 if flat else 4.0)
    handles: dict[str, Any] = {}
    for axes, claim in zip(
        figure.subplots(1, len(claims), sharey=True, squeeze=False)[0], claims, strict=True
    ):
        handles |= _draw_map(axes, sweep, claim)
        axes.label_outer()
    drawn = [handles[name] for name in sorted(handles, key=lambda name: name not in VERDICTS)]
    figure.legend(handles=drawn, loc="outside lower center", ncols=min(len(drawn), 4))


def _draw_map(axes: "Axes", sweep: Sweep, claim: str) -> dict[str, Any]:
    """Gives the legend's entry for each thing that it drew."""
    grid = sweep.grid
    given: list[Floats] = [np.array(values, dtype=np.float64) for values in (*grid.values, (0,))[:2]]
    places, rising = [np.sort(values) for values in given], np.ix_(*map(np.argsort, given))
    verdicts, conditions = _plane(sweep.verdicts[claim])[rising], sweep.model.statements
    met = {name: own == "proved" for name, own in sweep.verdicts.items() if name in conditions}
    if not met and claim not in conditions:
        met = {_CRITERION: sweep.paper_criterion}
    regions = {name: _plane(where)[rising] for name, where in met.items() if name != claim and where.any()}
    dense = all(
        len(values) > 1 and np.diff(values).max() * (_DENSE - 0.5) < np.ptp(values) for values in places
    )
    handles = (_draw_cells if dense else _draw_markers)(axes, places, verdicts, regions)
    fixed = [
        f"{name} = {float(values[len(values) // 2]):g}"
        for name, values in zip(grid.names[2:], grid.values[2:], strict=True)
    ]
    axes.set_title(", ".join([claim, *fixed]), pad=9)
    axes.set_xlabel(grid.names[0])
    for axis, values in zip((axes.xaxis, axes.yaxis), places, strict=True):
        if len(values) > 1:
            (axes.set_xlim if axis is axes.xaxis else axes.set_ylim)(values[0], values[-1])
        else:
            axis.set_ticks(values)
    if len(grid.names) > 1:
        axes.set_ylabel(grid.names[1])
    else:
        axes.set_yticks([])
    return handles


def _draw_markers(
    axes: "Axes", places: list[Floats], verdicts: NDArray[Any], regions: dict[str, NDArray[Any]]
) -> dict[str, Any]:
    across, upwards = np.meshgrid(*places, indexing="ij")
    size = np.clip(120 / max(verdicts.shape), 2, 7) ** 2
    styles: dict[str, tuple[Any, dict[str, Any]]] = {
        name: (verdicts == name, {"s": size, "marker": _MARKERS[name], "color": VERDICT_COLOURS[name]})
        for name in VERDICTS
    }
    for count, ((name, where), ring) in enumerate(zip(regions.items(), itertools.cycle(_RINGS))):
        styles[name] = where, {"s": (2.6 + count) * size, "marker": ring, "color": "none"}
    shared: dict[str, Any] = {
        "edgecolors": INK,
        "linewidths": 0.4,
        "clip_on": False,
        "zorder": 3,
        "rasterized": verdicts.size > 5000,
    }
    return {
        name: axes.scatter(across[where], upwards[where], label=name, **style, **shared)
        for name, (where, style) in styles.items()
        if where.any()
    }


def _draw_cells(
    axes: "Axes", places: list[Floats], verdicts: NDArray[Any], regions: dict[str, NDArray[Any]]
) -> dict[str, Any]:
    from matplotlib.colors import ListedColormap
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch
    from matplotlib.patheffects import withStroke

    edges = [np.r_[values[0], (values[:-1] + values[1:]) / 2, values[-1]] for values in places]
    codes = sum(code * (verdicts == verdict) for code, verdict in enumerate(VERDICTS))
    colours = ListedColormap([VERDICT_COLOURS[verdict] for verdict in VERDICTS])
    axes.pcolormesh(*edges, np.transpose(codes), cmap=colours, vmin=0, vmax=2, rasterized=True)
    handles: dict[str, Any] = {
        name: Patch(facecolor=VERDICT_COLOURS[name], edgecolor=INK, linewidth=0.4, label=name)
        for name in VERDICTS
        if (verdicts == name).any()
    }
    for (name, where), dashes in zip(regions.items(), itertools.cycle(_DASHES)):
        padded = [np.r_[values[0], values, values[-1]] for values in places]
        outline = axes.contour(
            *padded, np.pad(where, 1).T, [0.5], colors=INK, linestyles=dashes, linewidths=1.2
        )
        outline.set_path_effects([withStroke(linewidth=2.8, foreground="white")])
        handles[name] = Line2D([], [], color=INK, linestyle=dashes, label=name)
    return handles


def _plane(values: NDArray[Any]) -> NDArray[Any]:
    """Over the first two parameters, with any others at their middles."""
    return values[:, None] if values.ndim == 1 else values[:, :, *(count // 2 for count in values.shape[2:])]
