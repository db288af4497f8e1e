"""Continuous time: adaptive Radau collocation of x = x(0) + jumps + I^alpha F, from stop to stop."""

import math
from collections.abc import Callable

import numpy as np

from fracverify.errors import SimulationError
from fracverify.simulation.breakpoints import Stop, Stops, resolution
from fracverify.simulation.caputo_step import CaputoStep, Trial
from fracverify.simulation.events import ImpulseWatch, SwitchWatch
from fracverify.simulation.problem import InitialValueProblem, Solution
from fracverify.simulation.request import Request, check_output_size
from fracverify.simulation.step_control import SWITCHED, StepControl, accurate_times

IMPULSES_AT_ONE_TIME = 10_000
_STEPS_BETWEEN_REVIEWS = 20_000
_OVERFLOW = 1e280
_REFUSALS_BEFORE_RELAXING = 7
_LOCAL_SHARE = 0.1
"""The share of the tolerance that one step may use, since errors add up."""
_ROUNDING = 5e-14
_SHORTEST_STEPS = (1e-20, 1e-150)
"""The memory needs more modes for shorter steps, so the second is tried only if the first is too long."""


def solve_continuous(
    problem: InitialValueProblem, request: Request, report: Callable[[float], None], budget: float
) -> Solution:
    for share in _SHORTEST_STEPS:
        integrator, failure = _Integrator(problem, request, share * min(1.0, request.until)), None
        try:
            integrator.integrate(report, budget)
        except SimulationError as error:
            failure = error
        if not integrator.needs_shorter_steps:
            break
    return Solution(*integrator.pieces.output(request.times), integrator.pieces.impulse_times, failure)


class _Integrator:
    def __init__(self, problem: InitialValueProblem, request: Request, shortest: float) -> None:
        self._problem, self._request, self._shortest = problem, request, shortest
        self.needs_shorter_steps = False
        tol, jumps, switches = max(_LOCAL_SHARE * request.tol, _ROUNDING), problem.jumps, problem.switches
        self._stops = Stops(problem, request.until)
        self._step = step = CaputoStep(problem, tol, shortest, request.until)
        self.pieces = step.pieces
        self._state = self._start = step.first_inputs[0, 1 : 1 + problem.size]
        self._control = StepControl(problem, step.nodes, accurate_times(problem.delays, request.times))
        self._switch_watch = switches and SwitchWatch(problem, switches, step, tol)
        self._impulse_watch = (
            ImpulseWatch(jumps.lead, step, tol, is_trigger=jumps.is_trigger) if jumps and jumps.lead else None
        )
        self._anchor = self._offset = self._shown_from = self._reviewed = 0.0
        self._aim: float | None = None
        """The length that would end the step on an event."""
        self._impulses, self._refusals = 0, 0.0
        self._last = self._state, 1.0
        """The state before the last step, and that step's length."""

    @property
    def _now(self) -> float:
        return self._anchor + self._offset

    def integrate(self, report: Callable[[float], None], budget: float) -> None:
        self._leave(Stop(0.0, 0))
        attempts = 0
        while self._anchor < self._request.until and attempts + self._step.solver.extra_work < budget:
            self._try_step()
            attempts += 1
            if attempts % 16 == 0:
                report(self._now)
            if attempts % _STEPS_BETWEEN_REVIEWS == 0:
                self._review()

    def _try_step(self) -> None:
        stop, offset = self._stops.next_time, self._offset
        remaining = stop - self._anchor - offset
        length = self._aim or self._control.length(remaining)
        shortest = max(self._shortest, 4 * math.ulp(offset))
        if length < min(shortest, remaining) or (offset == 0 and length < shortest):
            self.needs_shorter_steps = shortest == self._shortest
            raise self._breakdown()
        bounds = self._anchor + resolution(self._anchor), stop - resolution(stop)
        trial = self._step.attempt(self._state, self._now, length, bounds)
        error = math.inf if trial is None else self._control.lasting_error(trial, offset, length)
        is_rough = trial is not None and error <= 1 < trial.error
        if trial is None or not error <= 1 or (is_rough and self._step.hides_growth(trial)):
            self._aim, self._refusals = None, self._refusals + 1
            if trial is not None and self._refusals >= _REFUSALS_BEFORE_RELAXING:
                self._step.scales.relax(trial.errors.max(axis=0) > 1)
            self._control.refuse(math.inf if error <= 1 else error, offset, length, remaining)
        elif not self._meets_an_event(trial, max(shortest, resolution(self._now) / 4)):
            if is_rough:
                self._shown_from = self._control.layer_end
            if self._aim is None:
                self._control.accept(error, offset, length)
            self._accept(trial, lands=length >= remaining - 8 * math.ulp(offset))

    def _meets_an_event(self, trial: Trial, shortest: float) -> bool:
        """If so, the next step is aimed at it; or it is now, and has been dealt with."""
        switch = self._switch_watch.first_event(trial) if self._switch_watch else None
        impulse = self._impulse_watch.first_event(trial) if self._impulse_watch else None
        if switch is None and impulse is None:
            return False
        distance = trial.length * min(event.share for event in (switch, impulse) if event)
        self._aim = None
        if distance > shortest:
            self._aim = min(distance, (1 - 1e-14) * trial.length)
        elif self._switch_watch and switch and trial.length * switch.share <= shortest:
            is_untried, is_sharp = self._switch_watch.flip(switch, self._now)
            self._leave(Stop(self._now, 1 if is_sharp else 2), has_switched=True)
            # Where no position will do, a short enough step is right in any.
            self._control.shorten(math.inf if is_untried else max(trial.length / 8, 2 * self._shortest))
        else:
            self._leave(Stop(self._now, 0, is_impulse=True))
        return True

    def _accept(self, trial: Trial, *, lands: bool) -> None:
        stop = self._stops.pop() if lands else None
        self._offset += trial.length
        self._step.advance(trial, stop.time if stop else self._now, self._shown_from)
        fires = self._impulse_watch and self._impulse_watch.accept(was_aimed=self._aim is not None)
        if self._switch_watch:
            self._switch_watch.accept()
        self._last = trial.values[0], trial.length
        self._state, self._aim, self._refusals = trial.values[-1], None, 0.9 * self._refusals
        if trial.size > _OVERFLOW:
            raise self._breakdown()
        if fires:
            self._leave(Stop(stop.time if stop else self._now, 0, is_impulse=True))
        elif stop:
            self._reviewed = -math.inf  # To reach a stop is progress, however close the stops are.
            self._leave(stop)

    def _leave(self, stop: Stop, *, has_switched: bool = False) -> None:
        """Apply what happens at a stop, and set out from it."""
        self._anchor, self._offset = stop.time, 0.0
        self._shown_from = max(stop.time, self._shown_from if has_switched else 0.0)
        if stop.is_impulse:
            self._jump(is_repeat=False)
        room = self._fire_due_impulses(has_jumped=stop.is_impulse)
        if (
            stop.time < self._request.until
            and 0 <= self._stops.next_time - stop.time <= resolution(stop.time)
            and (has_switched or self._impulse_watch)
        ):
            self._leave(self._stops.pop())
        elif stop.time < self._request.until:
            if self._switch_watch:
                self._switch_watch.settle(stop.time, self._state)
            self._stops.echo(stop)
            generation = SWITCHED if has_switched and stop.generation == 1 else stop.generation
            self._control.begin(stop.time, min(room, self._stops.next_time - stop.time), generation)

    def _jump(self, *, is_repeat: bool) -> None:
        jumps, before = self._problem.jumps, self._state
        if jumps is None:
            return
        if self._impulse_watch:
            self._impulse_watch.count(self._now, is_repeat=is_repeat)
        self._impulses += 1
        self._state = jumps.apply(np.append(self._impulses, before)[None, :])[0]
        if not np.isfinite(self._state).all():
            raise SimulationError(f"the jump of the impulse at t = {self._now:.9g} is not real", self._now)
        self.pieces.add_jump(self._now, before, self._state)
        if jumps.restart:
            self._step.memory.restart(self._state, slice(None))
        else:
            self._step.memory.shift(self._state - before)

    def _fire_due_impulses(self, *, has_jumped: bool) -> float:
        """An impulse that a jump makes due fires at once. Gives about the time left to the next one."""
        if self._impulse_watch is None:
            return math.inf
        for count in range(IMPULSES_AT_ONE_TIME):
            is_repeat = has_jumped or count > 0
            if (room := self._impulse_watch.room(self._now, self._state, has_jumped=is_repeat)) > 0:
                return room
            self._jump(is_repeat=is_repeat)
        raise self._impulse_watch.piling_up(self._now)

    def _review(self) -> None:
        check_output_size(self.pieces.count * self._step.nodes, self._problem.size, self._request.until)
        advance, self._reviewed = self._now - self._reviewed, self._now
        if advance < max(1e-3 * self._now, 1e-7 * self._request.until) and (
            self._request.until - self._now > 100 * advance
        ):
            raise SimulationError(
                f"the tolerance {self._request.tol:g} cannot be reached past t = {self._now:.9g}: "
                "the steps are too short ever to finish. "
                "Switches or impulses may pile up, or a Python function may slide along a discontinuity",
                self._now,
            )

    def _breakdown(self) -> SimulationError:
        now, sizes, (before, length) = self._now, np.abs(self._state), self._last
        # A large state is not yet a blow-up: it must be growing on a time scale far shorter than the run's.
        is_racing = (sizes - np.abs(before)) * now > 1e4 * length * sizes
        size = float(sizes.max())
        if size > _OVERFLOW / 1e30 or np.any(is_racing & (sizes > 1e3 * np.maximum(1, np.abs(self._start)))):
            return SimulationError(
                f"the solution blows up near t = {now:.9g}, where it reaches {size:.3g}", now
            )
        return SimulationError(
            f"the tolerance {self._request.tol:g} cannot be reached at t = {now:.9g}, "
            f"where the state's size is {size:.3g}. "
            "The solution may blow up there, or the field may be undefined or discontinuous",
            now,
        )
