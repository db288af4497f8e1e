"""What a trial step runs into: a surface of the field, or the state that sets an impulse off."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation.breakpoints import resolution
from fracverify.simulation.bytecode import Evaluator, Integers
from fracverify.simulation.caputo_step import CaputoStep, Trial
from fracverify.simulation.problem import InitialValueProblem
from fracverify.simulation.switches import NUDGE, Positions, Switches, nudges

SLACK_SHARE = 0.02
"""The share of a step's tolerance by which an event may be missed."""
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 25))) / 2
_EARLY = _SHARES[1] * np.geomspace(1e-8, 0.5, 16)
_REFINED = np.linspace(0, 1, 33)
_LEAST_RETREAT = 1e3


class Event(NamedTuple):
    share: float
    """Of the step. At 0 the event is now."""
    which: Integers


def first_event(
    leads_at: Callable[[Floats], Floats], leads: Floats, fading: Floats | float = 1.0
) -> Event | None:
    """`leads` is `leads_at` the usual shares: a column for each event, which is due at 0 and overdue at 1.

    `fading` is 0 for a column whose small excess matters only in proportion to how long it lasts.
    """
    is_overdue = leads > 1
    if not is_overdue.any():
        return None
    row = int(is_overdue.any(axis=1).argmax())
    columns = np.flatnonzero(is_overdue[row])
    earlier = leads[: row + 1, columns]
    if (is_now := earlier.min(axis=0) >= -1).any():
        # The state may first have drawn back, for less time than the shares show.
        early = leads_at(_EARLY)[:, columns[is_now]].max(axis=1)
        return Event(0.0 if early.min() >= -1 else float(_EARLY[early.argmin()]), columns[is_now])
    row = int(np.flatnonzero(earlier.max(axis=1) < 0).max(initial=0))
    shares, values = _SHARES[row : row + 2], earlier[row : row + 2].max(axis=1)
    if values[0] >= 0:
        return Event(0.0, columns[earlier[0] >= 0])
    for _ in range(8):
        shares = shares[0] + (shares[1] - shares[0]) * _REFINED
        found = leads_at(shares)[:, columns]
        values = found.max(axis=1)
        row = max(1, int((values >= 0).argmax()) if values.max() >= 0 else len(values) - 1)
        bend = np.abs(np.diff(values[max(row - 2, 0) : row + 2], 2)).max()
        shares, values = shares[row - 1 : row + 1], values[row - 1 : row + 1]
        if bend < 1:
            break
    share, which = float(np.interp(0, values, shares)), columns[found[row] >= min(0, values[1])]
    is_slight = np.broadcast_to(fading, leads[0].shape)[which] == 0
    if (is_slight & (leads[0, which] * share >= -1) & (share < 0.01)).all():
        return Event(0.0, which)
    return Event(max(share, 1e-300), which)


class SwitchWatch:
    """Keeps the positions of the switches right, in continuous time."""

    def __init__(
        self, problem: InitialValueProblem, switches: Switches, step: CaputoStep, tol: float
    ) -> None:
        self._problem, self._step, self._gaps = problem, step, switches.gaps
        self._positions = Positions(switches, max(SLACK_SHARE * tol, 1e-14), float(step.scales.values.min()))
        self._levels = slice(1 + problem.first_level, 1 + problem.size)
        self._at_start, self._last = np.empty(0), np.empty(0)
        row = step.first_inputs
        moved = row.copy()
        gaps = self._measure(row[0])
        rates = np.nan_to_num(problem.field(row)[0]) * (problem.orders > 0)
        rates[problem.neutral] = rates[problem.own_size :][: len(problem.neutral)]
        # Where the state starts on a surface, it sets out to the side that its plain rates point to.
        instant = 1e-7 / max(1.0, float(np.abs(rates).max()))
        moved[0, : 1 + problem.size] += instant * np.append(1, rates)
        self._positions.start(gaps, self._gaps(moved)[0] - gaps)

    def settle(self, time: float, state: Floats) -> None:
        """The state, or what the delays read, may have jumped."""
        row = self._step.inputs_after(time, state)
        # One switch may be in the gap of another.
        for _ in range(3):
            row[self._levels] = self._positions.levels(row[self._levels])
            if not self._positions.settle(self._measure(row)):
                break
        self._step.set_switches(self._positions.coefficients, self._positions.sliding)

    def first_event(self, trial: Trial) -> Event | None:
        positions, rows = self._positions, self._step.inputs_within(trial, _SHARES)
        gaps = self._gaps(rows)
        leads = positions.leads(gaps, rows[:, self._levels], 0.0)
        self._at_start, self._last = gaps[0], leads[-1]
        if not leads.max() > 0:
            return None
        self._measure(rows[-1])
        weights = self._step.level_effects(trial) / SLACK_SHARE if positions.sliding.any() else 0.0

        def leads_at(shares: Floats) -> Floats:
            rows = self._step.inputs_within(trial, shares)
            return positions.leads(self._gaps(rows), rows[:, self._levels], weights)

        leads = positions.leads(gaps, rows[:, self._levels], weights)
        return first_event(leads_at, leads, np.tile(~positions.sliding, 2).astype(np.float64))

    def flip(self, event: Event, time: float) -> tuple[bool, bool]:
        """Whether the new positions are untried here, and whether the field jumps with them."""
        if self._positions.chatters:
            raise SimulationError(
                f"the switching times pile up near t = {time:.9g}, where a jump of the field reaches its "
                "surface only through further derivatives. A looser `tol` may pass this point",
                time,
            )
        was_sliding = self._positions.sliding[event.which % len(self._at_start)].all()
        return self._positions.flip(event.which, self._at_start, crossing_first=True), not was_sliding

    def accept(self) -> None:
        self._positions.accept(self._last)

    def _measure(self, row: Floats) -> Floats:
        return self._positions.measure(row, self._problem.input_sizes(row, self._step.scales.values))


class ImpulseWatch:
    """An impulse is due once the time of its surface has come, or wherever the trigger's condition holds."""

    def __init__(self, lead: Evaluator, step: CaputoStep, tol: float, *, is_trigger: bool) -> None:
        self._lead, self._step, self._tol, self._is_trigger = lead, step, tol, is_trigger
        self._leads: Floats = np.zeros((1, 1))
        self._retreat, self._last_time = np.inf, 0.0
        self._number = 1

    def room(self, time: float, state: Floats, *, has_jumped: bool) -> float:
        """At a stop, about the time left to the next impulse: 0 or less if it is due."""
        lead = float(self._leads_of(np.array([time]), state[None, :])[0])
        if not self._is_trigger:
            return -lead - resolution(time)
        # A jump may leave the state on the edge, as a bounce does. The next step shows where it heads.
        is_due = lead > self._slack(time, state) or (lead >= 0 and time == 0 and not has_jumped)
        return 0.0 if is_due else np.inf

    def first_event(self, trial: Trial) -> Event | None:
        start, length = trial.start, trial.length

        def leads_at(shares: Floats) -> Floats:
            return (
                self._leads_of(start + length * shares, self._step.states_within(trial, shares))[:, None]
                / slack
            )

        slack = self._slack(start + length, trial.values[-1])
        self._leads = leads_at(_SHARES)
        return first_event(leads_at, self._leads)

    def accept(self, *, was_aimed: bool) -> bool:
        """Whether the step that was just taken ends on an impulse. A trigger must have been seen to pass."""
        self._retreat = max(self._retreat, -float(self._leads.min()))
        return (
            bool(self._leads[-1, 0] >= -1) and not self._is_trigger and (was_aimed or self._leads[0, 0] < -1)
        )

    def count(self, time: float, *, is_repeat: bool) -> None:
        is_creeping = self._retreat < _LEAST_RETREAT and time - self._last_time <= 1e-4 * time
        if self._is_trigger and is_creeping and not is_repeat:
            raise self.piling_up(time)
        self._number, self._retreat, self._last_time = self._number + 1, 0.0, time

    def piling_up(self, time: float) -> SimulationError:
        cause = ": the jump does not carry the state away from where `when` holds" if self._is_trigger else ""
        return SimulationError(f"the impulses pile up at t = {time:.9g}{cause}", time)

    def _slack(self, time: float, state: Floats) -> float:
        if not self._is_trigger:
            return 0.1 * self._tol * min(1.0, time) + resolution(time)
        nudged = state + (self._step.scales.values + np.abs(state)) * nudges(len(state))
        leads = self._leads_of(time * np.array([1, 1 + NUDGE, 1, 1, 1]), np.vstack([state, state, nudged]))
        return SLACK_SHARE * self._tol * (float(np.abs(leads - leads[0]).max()) / NUDGE or 1.0)

    def _leads_of(self, times: Floats, states: Floats) -> Floats:
        rows = np.empty((len(states), 2 + states.shape[1]))
        rows[:, 0], rows[:, 1], rows[:, 2:] = times, self._number, states
        leads = self._lead(rows)[:, 0]
        if np.isnan(leads).any():
            subject = "the trigger" if self._is_trigger else f"surface {self._number}"
            raise SimulationError(f"{subject} is not real near t = {times[0]:.9g}", float(times[0]))
        return leads
