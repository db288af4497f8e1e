"""A simulated solution: its plot, and a few of its rows."""

from typing import TYPE_CHECKING

import numpy as np

from fracverify.models.dynamics import Dynamics
from fracverify.reports import models
from fracverify.reports.document import (
    Block,
    Details,
    Document,
    Figure,
    Paragraph,
    Section,
    Tabular,
    Text,
    printable,
)
from fracverify.reports.notation import math, prose, words
from fracverify.reports.plots import mark_impulses, thinned
from fracverify.reports.values import shown, symbol, typeset
from fracverify.simulation.trajectory import Trajectory

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_CURVES, _MOST_NAMED, _MOST_DOTS, _ROWS = 64, 8, 60, 6


def document(run: Trajectory) -> Document:
    model, count = run.model, len(run.impulse_times)
    impulses = f", with {count} impulse{'s' * (count > 1)}" if count else ""
    summary = words("# rows from $t = 0$ to $#$#.", str(len(run.time)), run.time[-1], impulses)
    drawn = "each state" if len(run.names) <= _MOST_CURVES else f"the first {_MOST_CURVES} states"
    blocks: list[Block] = [
        Paragraph(summary),
        *(Paragraph(prose(note)) for note in run.notes),
        Figure(f"The course of {drawn}.", lambda canvas: _draw(canvas, run)),
        _rows(run),
    ]
    if model is None:
        return Document("Trajectory", blocks)
    equation = Details(lambda: [Section("Equation", models.statement(model))])
    return Document(models.title(model), [*blocks, equation], models.subtitle(model))


def _rows(run: Trajectory) -> Tabular:
    moments = np.linspace(run.time[0], run.time[-1], _ROWS)
    rows = np.unique(np.searchsorted(run.time, moments, side="right") - 1)
    columns, gap = shown(len(run.names)), math(r"\cdots")
    header: list[Text] = [math("t"), *(gap if i is None else symbol(run.names[i]) for i in columns)]
    cells = [
        [typeset(run.time[row]), *(gap if i is None else typeset(run.state[row, i]) for i in columns)]
        for row in rows
    ]
    return Tabular(header, cells)


def _draw(canvas: "matplotlib.figure.Figure", run: Trajectory) -> None:
    axes, form = canvas.subplots(), run.model and run.model.form
    dotted = isinstance(form, Dynamics) and form.time == "discrete" and len(run.time) <= _MOST_DOTS
    for name, values in zip(run.names[:_MOST_CURVES], run.state.T, strict=False):
        (curve,) = axes.plot(*thinned(run.time, values), marker="." if dotted else "")
        curve.set_label(printable(name).lstrip("_")[:24] if len(run.names) <= _MOST_NAMED else None)
    mark_impulses(axes, run.impulse_times)
    axes.set(xlabel="t", ylabel="state")
    axes.margins(x=0.01)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
