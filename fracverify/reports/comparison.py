"""The cross-check's trajectories in a picture, under the proved bound where there is one."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fracverify.checker.certificate import Result
from fracverify.checker.envelope import AnyEnvelope, PowerLaw
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, suggestion
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.reports.document import Block, Figure, Paragraph, Text, joined
from fracverify.reports.notation import words
from fracverify.reports.plots import BLUE, GREY, VERMILION, mark_impulses, thinned
from fracverify.reports.values import listed, typeset
from fracverify.simulation.bounds import Run, bound, hold
from fracverify.simulation.dispatch import simulator_for

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

_MOST_RUNS, _MOST_IMPULSES, _LAST_STEP, _DECADES = 16, 12, 60, 4
_DOTS = {"linestyle": "", "marker": ".", "markersize": 3}
_SEEN = {"bounded": "the state", "synchronizes": "the synchronization error"}


def plot(result: Result, axes: "Axes | None", claim: str | None) -> "Axes":
    claim = claim or next((name for name, outcome in result.items() if outcome.envelope), next(iter(result)))
    if claim not in result:
        raise InputError(
            "is not in this result", key="claim", value=claim, remedy=suggestion(claim, list(result))
        )
    if not (runs := _runs(result.model, result[claim])):
        raise InputError(
            "has no simulated error to plot", key="claim", value=claim, remedy="Plot `simulate(model)`."
        )
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    _draw(axes, runs, result[claim].envelope, result.model)
    axes.legend()
    return axes


def picture(model: Model[Any], outcome: Outcome) -> list[Block]:
    """The figure, and how its trajectories were made."""
    envelope, runs = outcome.envelope, _runs(model, outcome)
    if not runs:
        return []
    if envelope is None:
        seen = words("Here $e$ is #.", _SEEN.get(outcome.claim, "the difference of two solutions"))
        caption: Text = ["Simulated trajectories, which are evidence only. ", seen]
    else:
        scaling = words(r" with $\|e(0)\| \le #$", runs[0].start)
        caption = [
            "The proved bound over simulated trajectories",
            ", each divided by its start" if _scales(envelope) else scaling,
            words(r", at $\alpha = #$", runs[0].order)
            if model.ranges and not envelope.order.is_point
            else "",
            ".",
        ]

    def draw(canvas: "matplotlib.figure.Figure") -> None:
        _draw(canvas.subplots(), runs, envelope, model)
        canvas.legend(loc="outside upper center", ncols=4 if canvas.get_figwidth() > 5 else 2)

    return [Figure(caption, draw), Paragraph(_method(model, runs))]


def _method(model: Model[Any], runs: Sequence[Run]) -> Text:
    origins = [run.origin for run in runs if run.origin]
    if not origins:
        return words(
            r"The simulations are in floating point, from starts with $\|e(0)\| \approx #$.",
            [listed([run.start for run in runs], "{", "}")],
        )
    method = words(
        "Radau collocation of the integral equation, with a tolerance of $#$",
        max(each.tolerance for each in origins),
    )
    starts = [
        [typeset(each.point), *([] if each.partner is None else [" against ", typeset(each.partner)])]
        for each in origins
    ]
    return [
        "The simulations are evidence only. They use ",
        method if runs[0].clock == "continuous" else "the equation's own steps, solved in double precision",
        ", and a sum of exponentials for the memory. Their starts are about ",
        joined(starts),
        ".",
        " Each history is constant, or oscillates and is farthest out at its start."
        * (any(each.swings for each in origins) and getattr(model.form, "has_delays", False)),
        " The ranges take their middles, their ends, or a corner." * bool(model.ranges),
    ]


def _runs(model: Model[Any], outcome: Outcome) -> list[Run]:
    """Those that are drawn."""
    envelope = outcome.envelope
    # An almost periodic solution cannot be simulated, so the runs for that claim only stand in for its e.
    if outcome.claim == "almost-periodic":
        return []
    if envelope is None and not isinstance(model.form, Dynamics):
        return []
    runs = [run for run in simulator_for(model).runs(model, outcome) if run.start > 0 and len(run.time) > 1]
    if not runs:
        return []
    # The first stands out. With no bound, that is the one which has fallen least.
    runs.sort(key=lambda run: (-run.time[-1], 0 if envelope else -run.size[-1] / run.start))
    return runs[:_MOST_RUNS] if envelope is None else _under_one_bound(outcome.claim, envelope, runs)


def _scales(envelope: AnyEnvelope | None) -> bool:
    """Whether the bound is proportional to the start."""
    return envelope is not None and not (envelope.radius or envelope.offset)


def _under_one_bound(claim: str, envelope: AnyEnvelope, runs: Sequence[Run]) -> list[Run]:
    """Of runs that come longest first: the one whose bound is drawn, then those with no higher bound."""
    lasting = [run for run in runs if run.time[-1] >= runs[0].time[-1] / 5]
    if _scales(envelope):
        first = max(lasting, key=lambda run: hold(claim, envelope, run))
    else:
        first = sorted(lasting, key=lambda run: run.start)[2 * len(lasting) // 3]
    fitting = (
        run for run in runs if run.order == first.order and (_scales(envelope) or run.start <= first.start)
    )
    return [first, *(run for run in fitting if run is not first)][:_MOST_RUNS]


def _is_undersampled(run: Run) -> bool:
    """Whether it swings about as fast as it was sampled, so that lines between the samples would mislead."""
    slopes = np.sign(np.diff(run.size))
    turns = np.count_nonzero(slopes[1:] * slopes[:-1] < 0)
    return run.clock == "continuous" and not len(run.impulse_times) and bool(4 * turns > len(slopes))


def _draw(axes: "Axes", runs: Sequence[Run], envelope: AnyEnvelope | None, model: Model[Any]) -> None:
    """The first run stands out, and its impulses are marked."""
    first, *others = runs
    last, is_discrete = float(first.time[-1]), first.clock == "discrete"
    # Under a delay the error may fall only after many impulses.
    if envelope is not None and (is_discrete or not getattr(model.form, "has_delays", False)):
        second = first.impulse_times[1:2].sum()
        last = min(
            last, *first.impulse_times[_MOST_IMPULSES:][:1], max(_LAST_STEP, second) if is_discrete else last
        )

    def draw(run: Run, **style: Any) -> None:
        early = slice(np.searchsorted(run.time, last, "right") + 1)
        sizes = np.where(run.size > 0, run.size / (run.start if _scales(envelope) else 1), np.nan)
        line = _DOTS if envelope is None and _is_undersampled(first) else {"linestyle": "-"}
        axes.plot(*thinned(run.time[early], sizes[early]), **{**line, **style})

    axes.set(xlabel="t", ylabel="‖e(t)‖ / ‖e(0)‖" if _scales(envelope) else "‖e(t)‖", yscale="log")
    if envelope is not None:
        times = (
            np.arange(last + 1) if is_discrete else np.union1d(first.time, last * np.linspace(0, 1, 300) ** 4)
        )
        limit = dataclasses.replace(
            first, time=times, size=bound(envelope, dataclasses.replace(first, time=times))
        )
        draw(limit, color=VERMILION, linestyle="--", linewidth=2, label="proved bound")
    draw(first, color=BLUE, zorder=3, label="a trajectory")
    for place, run in enumerate(others):
        draw(run, color=GREY, linewidth=0.7, label=None if place else "others")
    if envelope is not None:
        lowest = np.nanmin(np.asarray(axes.lines[0].get_ydata()))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], lowest / 10**_DECADES))
    mark_impulses(axes, first.impulse_times[first.impulse_times <= last])
    if isinstance(envelope, PowerLaw) and last > 10**_DECADES:
        axes.set(xscale="log", xlim=(1 if is_discrete else 0.01, last))
    else:
        axes.set_xlim(0, last)
