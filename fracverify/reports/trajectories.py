"""A simulated solution: its plot, and a few of its rows."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fracverify.errors import InputError, suggestion
from fracverify.exact.matrices import Floats
from fracverify.files import PathLike, replacing
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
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
from fracverify.reports.plots import mark_impulses, picture_format, rendered, thinned
from fracverify.reports.values import shown, symbol, typeset
from fracverify.simulation.trajectory import Trajectory

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

VIEWS = ("states", "errors", "phase")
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
    plot(run, canvas.subplots(), "states")


def save_view(run: Trajectory, path: PathLike, show: str) -> None:
    """At the width of a journal's column."""

    def draw(canvas: "matplotlib.figure.Figure") -> None:
        plot(run, canvas.subplots(), show)

    picture = rendered(Figure(show, draw), picture_format(path), column=True)
    with replacing(path) as scratch:
        scratch.write_bytes(picture)


def check_view(model: Model[Any] | None, show: str) -> None:
    """Refuses a view that the model does not have."""
    form = model and model.about("synchronizes").form
    _view(show, form.states[: form.size - form.auxiliary] if isinstance(form, Dynamics) else None)
    if show == "errors" and _error_matrix(model) is None:
        remedy = "Give the model an `error` or a [controller], or show its states."
        raise InputError("needs a synchronization error", key="show", value=show, remedy=remedy)


def _view(show: str, names: Sequence[str] | None) -> tuple[str, list[int]]:
    """One of VIEWS, and the states that were chosen, as in "x1,y1" or "phase:x1,x3"."""
    if show in VIEWS or names is None:
        return show, []
    view, chosen = (
        ("phase" if show.startswith("phase:") else "states"),
        show.removeprefix("phase:").split(","),
    )
    for name in map(str.strip, chosen):
        if name not in names:
            remedy = suggestion(name, [*VIEWS, *names])
            raise InputError("is not a view, or a list of states", key="show", value=show, remedy=remedy)
    if view == "phase" and len(chosen) != 2:
        raise InputError("needs two states", key="show", value=show, remedy="Write phase:x1,x2.")
    return view, [names.index(name.strip()) for name in chosen]


def plot(run: Trajectory, axes: "Axes | None", show: str) -> "Axes":
    show, chosen = _view(show, run.names)
    check_view(run.model, show)
    if chosen:
        run = dataclasses.replace(run, names=tuple(run.names[i] for i in chosen), state=run.state[:, chosen])
    if show == "phase" and len(run.names) < 2:
        raise InputError("needs two states", key="show", value=show, remedy="Show the states instead.")
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    error = _error_matrix(run.model)
    if show == "phase":
        _draw_phase(axes, run, is_pair=error is not None and 2 * error.shape[0] == error.shape[1])
    elif show == "errors" and error is not None:
        # Rows on the links of a chain are errors of rates, which a trajectory does not hold.
        hidden = set(error.take(columns=range(len(run.names), error.shape[1])).nonzero_rows())
        rows = [row for row in range(error.shape[0]) if row not in hidden][:_MOST_CURVES]
        values = error.take(rows, range(len(run.names))).linear_map({}) @ run.state.T
        _draw_courses(axes, run, [f"e{row + 1}" for row in range(len(rows))], values, "error")
    else:
        _draw_courses(axes, run, run.names, run.state.T, "state")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, columnspacing=1, handlelength=1.8)
    return axes


def _error_matrix(model: Model[Any] | None) -> Matrix | None:
    form = model and model.about("synchronizes").form
    return form.error if isinstance(form, Dynamics) else None


def _label(name: str) -> str:
    return printable(name).lstrip("_")[:24]


def _draw_courses(axes: "Axes", run: Trajectory, names: Sequence[str], curves: Floats, what: str) -> None:
    form = run.model and run.model.form
    dotted = isinstance(form, Dynamics) and form.time == "discrete" and len(run.time) <= _MOST_DOTS
    for name, values in zip(names[:_MOST_CURVES], curves, strict=False):
        (curve,) = axes.plot(*thinned(run.time, values), marker="." if dotted else "")
        curve.set_label(_label(name) if len(names) <= _MOST_NAMED else None)
    mark_impulses(axes, run.impulse_times)
    axes.set(xlabel="t", ylabel=what)
    axes.margins(x=0.01)


def _draw_phase(axes: "Axes", run: Trajectory, *, is_pair: bool) -> None:
    """The first two states, and those of a response beside them. A dot marks the start."""
    half = len(run.names) // 2
    firsts = (0, half) if is_pair and half > 1 else (0,)
    for first in firsts:
        names, values = run.names[first : first + 2], run.state[:, first : first + 2].T
        label = ", ".join(map(_label, names)) if len(firsts) > 1 else None
        axes.plot(*values, label=label, marker="o", markevery=[0], markersize=4, linewidth=0.9)
    axes.set(xlabel=_label(run.names[0]), ylabel=_label(run.names[1]))
