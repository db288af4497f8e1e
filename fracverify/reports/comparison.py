"""The cross-check's trajectories in a picture, under the proved bound where there is one."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fracverify.checker.envelope import AnyEnvelope
from fracverify.checker.kernel import Outcome
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.reports.document import Block, Figure, Text
from fracverify.reports.notation import words
from fracverify.reports.plots import BLUE, GREY, VERMILION, mark_impulses, thinned
from fracverify.simulation.bounds import Run, bound, hold
from fracverify.simulation.dispatch import simulator_for

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_RUNS, _MOST_IMPULSES, _LAST_STEP, _DECADES = 16, 12, 60, 4
_SEEN = {"bounded": "the state", "synchronizes": "the synchronization error"}


def picture(model: Model[Any], outcome: Outcome) -> list[Block]:
    envelope = outcome.envelope
    # An almost periodic solution cannot be simulated, so the runs for that claim only stand in for its e.
    if outcome.claim == "almost-periodic":
        return []
    if envelope is None and not isinstance(model.form, Dynamics):
        return []
    runs = [run for run in simulator_for(model).runs(model, outcome) if run.start > 0 and len(run.time) > 1]
    if not runs:
        return []
    runs.sort(key=lambda run: -run.time[-1])
    if envelope is None:
        seen = words("Here $e$ is #.", _SEEN.get(outcome.claim, "the difference of two solutions"))
        caption: Text = ["Simulated trajectories, which are evidence only. ", seen]
        return [Figure(caption, lambda canvas: _draw(canvas, runs[:_MOST_RUNS], None))]
    chosen = _under_one_bound(outcome.claim, envelope, runs)
    caption = [
        "The proved bound over simulated trajectories",
        ", each divided by its start"
        if _scales(envelope)
        else words(r" with $\|e(0)\| \le #$", chosen[0].start),
        words(r", at $\alpha = #$", chosen[0].order) if len({run.order for run in runs}) > 1 else "",
        ".",
    ]
    return [Figure(caption, lambda canvas: _draw(canvas, chosen, envelope))]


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


def _draw(canvas: "matplotlib.figure.Figure", runs: Sequence[Run], envelope: AnyEnvelope | None) -> None:
    """The first run stands out, and its impulses are marked."""
    axes, (first, *others) = canvas.subplots(), runs
    last, is_discrete = float(first.time[-1]), first.clock == "discrete"
    if envelope is not None:
        second = first.impulse_times[1:2].sum()
        last = min(
            last, *first.impulse_times[_MOST_IMPULSES:][:1], max(_LAST_STEP, second) if is_discrete else last
        )

    def draw(run: Run, **style: Any) -> None:
        early = slice(np.searchsorted(run.time, last, "right") + 1)
        sizes = np.where(run.size > 0, run.size / (run.start if _scales(envelope) else 1), np.nan)
        axes.plot(*thinned(run.time[early], sizes[early]), **{"linestyle": "-", **style})

    axes.set(xlabel="t", ylabel="‖e(t)‖ / ‖e(0)‖" if _scales(envelope) else "‖e(t)‖", yscale="log")
    if envelope is not None:
        times = (
            np.arange(last + 1) if is_discrete else np.union1d(first.time, last * np.linspace(0, 1, 300) ** 2)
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
    axes.set_xlim(0, last)
    canvas.legend(loc="outside upper center", ncols=4)
