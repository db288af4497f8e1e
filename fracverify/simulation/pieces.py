"""The solution so far, as one polynomial for each step. It serves the delays and the output."""

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation.breakpoints import resolution
from fracverify.simulation.collocation import Collocation
from fracverify.simulation.problem import InitialValueProblem

_NUMBERS_AT_ONCE = 2**20


class Pieces:
    def __init__(self, problem: InitialValueProblem, scheme: Collocation) -> None:
        self._problem, self._scheme = problem, scheme
        self.count = 0
        self._spans = np.empty((4, 64))
        self._values = np.empty((64, len(scheme.state.points), problem.size))
        self._jumps: list[tuple[float, Floats, Floats]] = []

    @property
    def impulse_times(self) -> Floats:
        return np.array([jump[0] for jump in self._jumps])

    def add(self, start: float, length: float, end: float, values: Floats, shown_from: float) -> None:
        """`values` are at the start and the nodes. Those before `shown_from` are too rough for the output."""
        if self.count == len(self._values):
            self._spans = np.hstack([self._spans, np.empty_like(self._spans)])
            self._values = np.concatenate([self._values, np.empty_like(self._values)])
        self._spans[:, self.count], self._values[self.count] = (start, length, end, shown_from), values
        self.count += 1

    def add_jump(self, time: float, before: Floats, after: Floats) -> None:
        self._jumps.append((time, before, after))

    def at(self, times: Floats) -> Floats:
        """The state at times up to the present; at a jump, the state after it."""
        if self.count == 0 or times.max() < 0:
            return self._problem.before(np.minimum(times, 0))
        index = np.maximum(self._spans[0, : self.count].searchsorted(times, side="right") - 1, 0)
        where = (times - self._spans[0, index]) / self._spans[1, index]
        weights = self._scheme.state.at(np.minimum(np.maximum(where, 0), 1))
        states = (weights[:, None, :] @ self._values[index])[:, 0]
        if times.min() < 0:
            states[times < 0] = self._problem.before(times[times < 0])
        return np.asarray(states)

    def output(self, wanted: Floats | None) -> tuple[Floats, Floats]:
        """Times and states: at the wanted times or else at the nodes, and on both sides of each jump."""
        times, states = self._at_nodes() if wanted is None else self._at_wanted(wanted)
        if not self._jumps:
            return times, states
        moments = self.impulse_times
        after = np.minimum(moments.searchsorted(times), len(moments) - 1)
        distance = np.minimum(
            np.abs(moments[after] - times), np.abs(moments[np.maximum(after - 1, 0)] - times)
        )
        apart = distance > resolution(1.0) * times
        sides = np.array([side for jump in self._jumps for side in jump[1:]])
        times, states = np.append(times[apart], moments.repeat(2)), np.concatenate([states[apart], sides])
        order = times.argsort(kind="stable")
        return times[order], states[order]

    def _at_nodes(self) -> tuple[Floats, Floats]:
        starts, lengths, ends, shown_from = self._spans[:, : self.count, None]
        times = np.minimum(starts + lengths * self._scheme.nodes, ends)
        times[:, -1:] = ends
        shown = times >= shown_from
        times = np.append(0.0, times[shown])
        states = np.concatenate([self._problem.before(np.zeros(1)), self._values[: self.count, 1:][shown]])
        distinct = np.append(times[:-1] < times[1:], True)
        return times[distinct], states[distinct]

    def _at_wanted(self, wanted: Floats) -> tuple[Floats, Floats]:
        times = wanted[wanted <= (self._spans[2, self.count - 1] if self.count else 0)]
        batch = max(1, _NUMBERS_AT_ONCE // self._values[0].size)
        parts = [self.at(times[first : first + batch]) for first in range(0, len(times), batch)]
        return times, np.concatenate([np.empty((0, self._problem.size)), *parts])
