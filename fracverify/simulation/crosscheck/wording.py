"""Says what trajectories did, for a claim that has no bound to hold them against."""

from collections.abc import Sequence

import numpy as np

from fracverify.models.claims import CLAIMS, Error
from fracverify.simulation.bounds import Run

_SUBJECTS = {
    Error.STATE: "|x|",
    Error.STATED: "the synchronization error",
    Error.FROM_EQUILIBRIUM: "the distance from the equilibrium",
    Error.PAIR: "the distance between two solutions",
}
_GROWS, _RISES, _PERSISTS = "grows", "rises slowly", "does not settle"
_FALLS, _SETTLES = "falls slowly", "settles towards 0"
_WORST_FIRST = (_GROWS, _RISES, _PERSISTS, _FALLS, _SETTLES)


def describe(claim: str, runs: Sequence[Run], *, is_paired: bool) -> str:
    subject = _SUBJECTS[Error.PAIR if is_paired else CLAIMS[claim].error]
    trends = [_trend(run) for run in runs]
    worst = min(trends, key=_WORST_FIRST.index)
    if not CLAIMS[claim].vanishes and worst not in (_GROWS, _RISES):
        late, until = max(map(_late, runs)), min(run.time[-1] for run in runs)
        return f"Up to t = {until:.4g} or more, {subject} shows no growth, and ends within {late:.3g}."
    chosen = [run for run, trend in zip(runs, trends, strict=True) if trend == worst]
    share = "every run" if len(chosen) == len(runs) else f"{len(chosen)} of {len(runs)} runs"
    run = max(chosen, key=lambda run: _late(run) / (run.start or 1.0))
    is_split = worst == _PERSISTS and is_paired
    return (
        f"In {share}, {subject} {worst}: in the worst, "
        f"from {run.start:.3g} to {_late(run):.3g} by t = {run.time[-1]:.4g}."
        f"{' This suggests two regimes, or a long oscillation.' if is_split else ''}"
    )


def _late(run: Run) -> float:
    return float(run.size[run.time >= 0.7 * run.time[-1]].max())


def _trend(run: Run) -> str:
    """Compares the end of a run with much earlier parts, since fractional decay is slow."""
    end, late = run.time[-1], _late(run)
    first, last = run.time.searchsorted([end / 32, end / 8])
    earlier = float(run.size[first : last + 1].max())
    if late > 2 * max(earlier, run.start):
        return _GROWS
    if late <= np.max(run.error) or late < 0.8 * earlier:
        return _SETTLES
    # A steady change that gathers pace, on a logarithmic clock, is not an approach to a limit.
    moves = np.diff(run.size[first:])
    before, after = np.diff(np.interp([end / 16, end / 4, end], run.time, run.size))
    if (np.all(moves < 0) or np.all(moves > 0)) and abs(after) > abs(before):
        return _FALLS if after < 0 else _RISES
    return _PERSISTS
