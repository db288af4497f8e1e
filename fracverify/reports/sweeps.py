"""A sweep as counts, and as a map of the verdicts with the paper's criterion outlined."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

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
from fracverify.studies.sweeps import Sweep
from fracverify.studies.tiles import VERDICTS

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes


def document(sweep: Sweep) -> Document:
    grid = sweep.grid
    axes = (
        words("# at # values from $#$ to $#$", Code(name), str(len(values)), values[0], values[-1])
        for name, values in zip(grid.names, grid.values, strict=True)
    )
    rows: list[list[Text]] = [
        [Code(claim), *map(str, sweep.counts(claim).values())] for claim in sweep.verdicts
    ]
    caption = (
        "The verdict at each point. A dashed line encloses the points that meet the source paper's criterion."
    )
    blocks: list[Block] = [
        Paragraph(["Varying ", joined(axes, " and "), "."]),
        Tabular(["claim", *map(Badge, VERDICTS)], rows),
        Figure(caption, functools.partial(_draw, sweep)),
        Details(lambda: [Section("Equation", models.statement(sweep.model))]),
    ]
    return Document(f"Sweep: {models.title(sweep.model)}", blocks, models.subtitle(sweep.model))


def _draw(sweep: Sweep, figure: "matplotlib.figure.Figure") -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    claims, flat = list(sweep.verdicts), len(sweep.grid.names) == 1
    figure.set_size_inches(min(3.2 * len(claims) + 2.6, 9.6), 1.9 if flat else 4.0)
    criterion = _plane(sweep.paper_criterion)
    for axes, claim in zip(
        figure.subplots(1, len(claims), sharey=True, squeeze=False)[0], claims, strict=True
    ):
        _draw_map(axes, sweep, claim, criterion)
        axes.label_outer()
    handles: list[Any] = [
        Patch(facecolor=VERDICT_COLOURS[name], edgecolor=INK, linewidth=0.4, label=name) for name in VERDICTS
    ]
    if criterion.any():
        handles.append(Line2D([], [], color=INK, linestyle="--", label="the paper's criterion"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))


def _draw_map(axes: "Axes", sweep: Sweep, claim: str, criterion: NDArray[Any]) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patheffects import withStroke

    grid, verdicts = sweep.grid, _plane(sweep.verdicts[claim])
    across, upwards = _edges(grid.values[0]), _edges(grid.values[1] if len(grid.names) > 1 else (0,))
    codes = sum(code * (verdicts == verdict) for code, verdict in enumerate(VERDICTS))
    colours = ListedColormap([VERDICT_COLOURS[verdict] for verdict in VERDICTS])
    axes.pcolormesh(across, upwards, np.transpose(codes), cmap=colours, vmin=0, vmax=2, rasterized=True)
    if criterion.any():
        centres = [
            (np.r_[2 * ends[0] - ends[1], ends] + np.r_[ends, 2 * ends[-1] - ends[-2]]) / 2
            for ends in (across, upwards)
        ]
        outline = axes.contour(
            *centres, np.pad(criterion, 1).T, [0.5], colors=INK, linestyles="--", linewidths=1.2
        )
        outline.set_path_effects([withStroke(linewidth=2.8, foreground="white")])
    fixed = [
        f"{name} = {float(values[len(values) // 2]):g}"
        for name, values in zip(grid.names[2:], grid.values[2:], strict=True)
    ]
    axes.set(
        title=", ".join([claim, *fixed]), xlabel=grid.names[0], xlim=across[[0, -1]], ylim=upwards[[0, -1]]
    )
    if len(grid.names) > 1:
        axes.set_ylabel(grid.names[1])
    else:
        axes.set_yticks([])


def _plane(values: NDArray[Any]) -> NDArray[Any]:
    """Over the first two parameters, with any others at their middles."""
    return values[:, None] if values.ndim == 1 else values[:, :, *(count // 2 for count in values.shape[2:])]


def _edges(values: tuple[Any, ...]) -> NDArray[np.float64]:
    half = float(values[-1] - values[0]) / (len(values) - 1) / 2 if len(values) > 1 else 0.5
    return np.linspace(float(values[0]) - half, float(values[-1]) + half, len(values) + 1)
