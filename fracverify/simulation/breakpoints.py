"""The times at which a continuous solution is known not to be smooth, so that steps can end on them."""

import dataclasses
import functools
import heapq
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.functions import expand
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Expr, call, calls, is_zero
from fracverify.simulation.problem import InitialValueProblem

SWITCHES_IN_A_RUN = 2_000_000
_CELLS = (2**13, 2**22)
_CELLS_PER_UNIT = 256
_ECHOES_OF_ONE_SOURCE = 64
_SMOOTH_ENOUGH = 5
_SHARP_AT_ZERO = ("sign", "abs", "tanh", "erf", "atan", "cosh", "^")


class Stop(NamedTuple):
    time: float
    generation: int
    """0 for the start or a jump of the state, 1 for a jump of the field, and one more for each echo."""
    is_impulse: bool = False


def resolution(time: float) -> float:
    """Times that are closer than this count as one."""
    return 32 * math.ulp(time)


def sharp_times_in(formulas: Iterable[Expr]) -> tuple[Expr, ...]:
    """Formulas in t whose whole part changes where one of the given formulas jumps, bends or peaks."""
    found = []
    for formula in dict.fromkeys(formula for formula in formulas if "t" in formula.names):
        for node in calls(expand(formula)):
            if node.names != {"t"}:
                continue
            if node.function == "floor":
                found.append(node.args[0])
            elif node.function in ("min", "max"):
                found.append(call("sign", node.args[0] - node.args[1]) / 2)
            elif node.function in _SHARP_AT_ZERO and node.args[0].names:
                found.append(call("sign", node.args[0]) / 2)
    return tuple(dict.fromkeys(found))


def changes(label: Callable[[Floats], Floats], grid: Floats, labels: Floats, width: float = 0.0) -> Floats:
    """The times at which a piecewise constant function changes, to within `width` or the last digit."""
    cells, values, found = grid[None, :], labels[None, :], []
    while len(cells):
        differ = (values[:, :-1] != values[:, 1:]) & np.isfinite(values[:, :-1] + values[:, 1:])
        low, high = cells[:, :-1][differ], cells[:, 1:][differ]
        if len(low) > SWITCHES_IN_A_RUN:
            problem = f"would take more than the limit of {SWITCHES_IN_A_RUN:,} switches of the field"
            raise InputError(problem, key="until", remedy="Shorten the run.")
        narrow = high - low <= np.maximum(np.spacing(high), max(width, 1e-30 * grid[-1]))
        found.append(high[narrow])
        low, high = low[~narrow], high[~narrow]
        cells = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, 65 if len(low) < 50 else 5)
        cells[:, -1] = high
        values = label(cells.ravel()).reshape(cells.shape)
    return np.sort(np.concatenate(found))


def _grid(until: float, refinement: int = 1) -> Floats:
    return np.linspace(0, until, int(min(refinement * max(_CELLS[0], _CELLS_PER_UNIT * until), _CELLS[1])))


@functools.lru_cache(maxsize=64)
def _switch_times(switch: Expr, until: float) -> Floats:
    def label(times: Floats) -> Floats:
        return np.floor(evaluate(switch, {"t": times}))

    for refinement in (1, 8, 64, 512):
        grid = _grid(until, refinement)
        labels = label(grid)
        if np.count_nonzero(np.diff(labels)) < len(grid) / 16 or len(grid) == _CELLS[1]:
            break
    return changes(label, grid, labels)


def _generations(lags: int, order: float) -> int:
    """How many echoes to follow. Each is smoother by the order; the rest are left to the error control."""
    count = 1
    while (
        lags and count * order < _SMOOTH_ENOUGH and math.comb(count + 1 + lags, lags) <= _ECHOES_OF_ONE_SOURCE
    ):
        count += 1
    return count


class Stops:
    """The stops of one run, in order. Each one that is passed sends its echoes down the delays."""

    def __init__(self, problem: InitialValueProblem, until: float) -> None:
        limits = [end for each in problem.convolutions for end in (each.kernel.start, each.kernel.end)]
        lags = (*problem.delays.lags, *(end for end in limits if end and not is_zero(end)))
        self._until, self._delays = (
            until,
            dataclasses.replace(problem.delays, lags=tuple(dict.fromkeys(lags))),
        )
        impulses = problem.jumps.schedule(until).tolist() if problem.jumps else []
        switches = (_switch_times(switch, until).tolist() for switch in problem.sharp_times)
        breaks = [moment for times in (*switches, problem.breaks) for moment in times]
        self._heap = [Stop(moment, 0, True) for moment in impulses] + [Stop(until, 1)]
        self._heap += [Stop(moment, 1) for moment in breaks if 1e-20 * until < moment < until]
        heapq.heapify(self._heap)
        self._generations = _generations(len(self._delays.lags), problem.least_order)
        self._grid = _grid(until) if self._delays.vary else np.zeros(1)
        self._lags = self._delays.at(self._grid)
        self._longest = self._lags.max(axis=0)

    @property
    def next_time(self) -> float:
        return self._heap[0].time

    def pop(self) -> Stop:
        """The next stop, merged with those that cannot be told from it. An impulse keeps its exact time."""
        stop = heapq.heappop(self._heap)
        while self._heap and self._heap[0].time - stop.time <= resolution(stop.time):
            if stop.is_impulse and self._heap[0].is_impulse:
                break
            other = heapq.heappop(self._heap)
            time = other.time if other.is_impulse or other.time == self._until else stop.time
            stop = Stop(time, min(stop.generation, other.generation), stop.is_impulse or other.is_impulse)
        return stop

    def echo(self, source: Stop) -> None:
        for index, lag in enumerate(self._delays.lags):
            generation = source.generation + (index not in self._delays.neutral)
            if generation > self._generations:
                continue
            moments = self._reading(index, source.time) if lag.names else [source.time + self._longest[index]]
            for moment in moments:
                if source.time + resolution(moment) < moment < self._until:
                    heapq.heappush(self._heap, Stop(float(moment), generation))

    def _reading(self, index: int, source: float) -> list[float]:
        """The times at which a varying lag passes over `source`."""
        first, last = np.searchsorted(self._grid, [source, source + self._longest[index]])
        window = slice(max(first - 1, 0), last + 2)

        def label(times: Floats) -> Floats:
            return (times - evaluate(self._delays.lags[index], {"t": times}) >= source).astype(np.float64)

        return list(changes(label, self._grid[window], label(self._grid[window])))
