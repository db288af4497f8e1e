"""Chooses step lengths, and decides which errors are acceptable.

After the start, a jump or an echo of one, the solution behaves like t^alpha, and no polynomial step
from there is accurate within itself. But an error made over a short length h fades like
(h/distance)^(1 - alpha). So each such point opens a thin layer, in which steps grow geometrically
and are judged by what is left of their error at its far edge. No output is taken from a rough layer.
"""

import math

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation.breakpoints import resolution
from fracverify.simulation.caputo_step import Trial
from fracverify.simulation.problem import Delays, InitialValueProblem

_LAYER_SHARE = 1e-3
_RUNGS_PER_DOUBLING = 4
_UNFORESEEN = -1
_READINGS_TRACED, _NEUTRAL_READINGS_TRACED, _MOST_READINGS = 3, 200, 10**6
SWITCHED = -2
"""In place of a generation: a switch has made the field jump."""


def accurate_times(delays: Delays, wanted: Floats | None) -> Floats:
    """Times that no rough layer may cover: those wanted, and the past that they read through the delays."""
    if wanted is None:
        return np.empty(0)
    found = [wanted]
    depth = _NEUTRAL_READINGS_TRACED if delays.neutral else _READINGS_TRACED
    while (
        len(found) <= depth
        and len(found[-1]) > 0
        and sum(map(len, found)) * len(delays.lags) <= _MOST_READINGS
    ):
        read = found[-1][:, None] - delays.at(found[-1])
        found.append(np.unique(read[read > resolution(1.0) * found[-1][:, None]]))
    return np.unique(np.concatenate(found))


class StepControl:
    """Positions are offsets from the last stop, since the first steps can be too short for absolute time."""

    def __init__(self, problem: InitialValueProblem, nodes: int, wanted: Floats) -> None:
        self._fading, self._least_order, self._nodes = 1 - problem.orders, problem.least_order, nodes
        for convolution in problem.convolutions:
            self._fading[convolution.states] = 0
        self._wanted = wanted
        self._openings: dict[int, float] = {}
        self._length = self._typical = self._anchor = self._origin = self._depth = self._room = 0.0
        self._generation, self._was_refused = 0, False

    @property
    def layer_end(self) -> float:
        return self._anchor + self._origin + self._depth

    def begin(self, anchor: float, room: float, generation: int) -> None:
        """Start from a stop, with the next one expected after `room`."""
        self._anchor, self._room = anchor, min(room, 1.0)
        self._open(0.0, _LAYER_SHARE * self._room, generation)
        self._length = self._openings.get(generation, self._depth * 0.01 ** (1 - generation / 2))

    def shorten(self, longest: float) -> None:
        self._length = min(self._length, longest)

    def length(self, remaining: float) -> float:
        """The next step's length. Lengths come from a fixed ladder, so that their tables can be reused."""
        if remaining <= 1.05 * self._length:
            return remaining
        return float(2 ** (math.floor(_RUNGS_PER_DOUBLING * math.log2(self._length)) / _RUNGS_PER_DOUBLING))

    def lasting_error(self, trial: Trial, offset: float, length: float) -> float:
        """The error of a step in tolerances, after any fading that its place in a layer allows."""
        inside = offset - self._origin
        distance = self._depth - inside - length
        if distance <= length or length < 0.3 * inside:
            return trial.error
        at_nodes = (trial.errors[0] * (length / distance) ** self._fading).max()
        return float(max(at_nodes, trial.errors[1].max() * length / self._room))

    def accept(self, error: float, offset: float, length: float) -> None:
        inside, error = offset - self._origin, max(error, 1e-30)
        if inside == 0:
            self._openings[self._generation] = length * min(30.0, self._opening_factor(error))
            factor = 2.0 if self._was_refused else max(2.0, min(8.0, error**-0.1))
        else:
            # The scale of the solution grows with the distance from the layer's origin.
            factor = 0.8 * error ** (-1 / self._nodes) * (1 + length / inside) ** 0.8
            factor = min(factor, 1.0 if self._was_refused and length < 0.3 * inside else 10.0)
        self._length, self._was_refused = length * factor, False
        self._typical = max(length, 0.97 * self._typical)

    def refuse(self, error: float, offset: float, length: float, remaining: float) -> None:
        """`error` is infinite or NaN if the step could not be solved."""
        inside = offset - self._origin
        if not error < math.inf:
            factor = 0.25 if inside else 0.01
        elif inside == 0 and self._generation != _UNFORESEEN:
            factor = max(1e-4, min(0.5, self._opening_factor(error)))
        else:
            factor = max(0.15, min(0.5 if self._was_refused else 0.7, 0.8 * error ** (-1 / self._nodes)))
        self._length, self._was_refused = length * factor, True
        depth = min(_LAYER_SHARE * self._room, 0.01 * self._typical, remaining)
        if self._length < 0.01 * depth and self._length < 0.3 * inside:
            # Steps that collapse like this have met a discontinuity that no stop foresaw.
            self._open(offset, depth, _UNFORESEEN)

    def _opening_factor(self, error: float) -> float:
        return float(0.6 * error ** (-1 / (1 + self._least_order)))

    def _open(self, offset: float, depth: float, generation: int) -> None:
        now = self._anchor + offset
        following = self._wanted.searchsorted(now + resolution(now), side="right")
        if following < len(self._wanted):
            depth = min(depth, float(self._wanted[following]) - now)
        self._origin, self._depth, self._generation = offset, depth, generation
