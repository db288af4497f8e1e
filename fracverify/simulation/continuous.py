"""Continuous time: adaptive Radau collocation of x = x(0) + jumps + I^alpha F, from stop to stop."""

import math
from collections.abc import Callable

import numpy as np

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation.breakpoints import Stop, Stops, changes, resolution
from fracverify.simulation.caputo_memory import CaputoMemory
from fracverify.simulation.caputo_step import CaputoStep, Trial
from fracverify.simulation.collocation import collocation
from fracverify.simulation.pieces import Pieces
from fracverify.simulation.problem import Problem, Solution
from fracverify.simulation.request import Request, check_output_size
from fracverify.simulation.scales import Scales
from fracverify.simulation.step_control import StepControl, accurate_times

IMPULSES_AT_ONE_TIME = 10_000
_STEPS_BETWEEN_REVIEWS = 20_000
_OVERFLOW = 1e280
_SCANNED_TIMES = 1024
"""So that a pulse that lasts a thousandth of the run holds one of them."""
_REFUSALS_BEFORE_RELAXING = 7
_LOCAL_SHARE = 0.1
"""The share of the tolerance that one step may use, since errors add up."""
_ROUNDING = 5e-14
_SHORTEST_STEPS = (1e-20, 1e-150)
"""The memory needs more modes for shorter steps, so the second is tried only if the first is too long."""


def solve_continuous(
    problem: Problem, request: Request, report: Callable[[float], None], budget: float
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
    def __init__(self, problem: Problem, request: Request, shortest: float) -> None:
        self._problem, self._request, self._shortest = problem, request, shortest
        self.needs_shorter_steps = False
        tol = max(_LOCAL_SHARE * request.tol, _ROUNDING)
        self._scheme = scheme = collocation(6 if tol > 1e-6 else 8 if tol > 1e-8 else 10)
        self._state = self._start = problem.before(np.zeros(1))[0]
        self._stops = Stops(problem, request.until)
        self._memory = CaputoMemory(scheme, problem.orders, self._state, (shortest, request.until), tol)
        self.pieces = Pieces(problem, scheme)
        self._scales = Scales(self._state, problem.first_rates() * min(1.0, request.until) ** problem.orders)
        scan = (
            np.arange(0.382, _SCANNED_TIMES if problem.hides_pulses else 0) * request.until / _SCANNED_TIMES
        )
        self._step = CaputoStep(problem, scheme, self._memory, self.pieces, tol, self._scales, scan)
        self._control = StepControl(
            problem.orders, len(scheme.nodes), accurate_times(problem.delays, request.times)
        )
        self._surface = problem.jumps.surface if problem.jumps else None
        self._anchor = self._offset = self._shown_from = self._reviewed = 0.0
        self._aim: float | None = None
        """The length that would end the step on a surface."""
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
        start, stop, offset = self._now, self._stops.next_time, self._offset
        remaining = stop - self._anchor - offset
        length = self._aim or self._control.length(remaining)
        shortest = max(self._shortest, 4 * math.ulp(offset))
        if length < min(shortest, remaining) or (offset == 0 and length < shortest):
            self.needs_shorter_steps = shortest == self._shortest
            raise self._breakdown()
        # The field is read just inside the stops, on this side of any jump that it has there.
        times = np.maximum(start + length * self._scheme.points, self._anchor + resolution(self._anchor))
        trial = self._step.attempt(self._state, start, length, np.minimum(times, stop - resolution(stop)))
        error = math.inf if trial is None else self._control.lasting_error(trial.errors, offset, length)
        is_rough = trial is not None and error <= 1 and trial.errors.max() > 1
        if trial is None or not error <= 1 or (is_rough and self._step.hides_growth(trial)):
            self._aim, self._refusals = None, self._refusals + 1
            if trial is not None and self._refusals >= _REFUSALS_BEFORE_RELAXING:
                self._scales.relax(trial.errors.max(axis=0) > 1)
            self._control.refuse(math.inf if error <= 1 else error, offset, length, remaining)
            return
        share = self._share_to_surface(trial, length) if self._surface else None
        if share is not None and share < 1 and length > 2 * shortest:
            self._aim = max(share * length, shortest)
            return
        if is_rough:
            self._shown_from = self._control.layer_end
        if self._aim is None:
            self._control.accept(error, offset, length)
        self._accept(trial, length, lands=length >= remaining - 8 * math.ulp(offset), fires=share is not None)

    def _accept(self, trial: Trial, length: float, *, lands: bool, fires: bool) -> None:
        start, stop = self._now, self._stops.pop() if lands else None
        self._offset += length
        self.pieces.add(start, length, stop.time if stop else self._now, trial.values, self._shown_from)
        self._memory.advance(trial.table, trial.field, trial.values[-1])
        self._step.rescale(trial)
        self._last = trial.values[0], length
        self._state, self._aim, self._refusals = trial.values[-1], None, 0.9 * self._refusals
        if np.abs(self._state).max() > _OVERFLOW:
            raise self._breakdown()
        if fires:
            self._leave(Stop(stop.time if stop else self._now, 0, is_impulse=True))
        elif stop:
            self._reviewed = -math.inf  # To reach a stop is progress, however close the stops are.
            self._leave(stop)

    def _leave(self, stop: Stop) -> None:
        """Apply what happens at a stop, and set out from it."""
        self._anchor, self._offset, self._shown_from = stop.time, 0.0, stop.time
        if stop.is_impulse:
            self._jump()
        room = self._fire_passed_surfaces() if self._surface else math.inf
        if stop.time < self._request.until:
            self._stops.echo(stop)
            self._control.begin(stop.time, min(room, self._stops.next_time - stop.time), stop.generation)

    def _jump(self) -> None:
        jumps, before = self._problem.jumps, self._state
        if jumps is None:
            return
        self._impulses += 1
        self._state = jumps.apply(np.append(self._impulses, before)[None, :])[0]
        if not np.isfinite(self._state).all():
            raise SimulationError(f"the gain of the impulse at t = {self._now:.9g} is not real", self._now)
        self.pieces.add_jump(self._now, before, self._state)
        if jumps.restart:
            self._memory.restart(self._state, slice(jumps.first_state, None))
        else:
            self._memory.shift(self._state - before)

    def _lead(self, times: Floats | float, states: Floats) -> Floats:
        """How far each time is past that which the next surface gives to its state."""
        rows = np.empty((len(states), 1 + states.shape[1]))
        rows[:, 0], rows[:, 1:] = self._impulses + 1, states
        leads = times - self._surface(rows)[:, 0] if self._surface else np.empty(0)
        if np.isnan(leads).any():
            raise SimulationError(
                f"surface {self._impulses + 1} is not real near t = {self._now:.9g}", self._now
            )
        return leads

    def _fire_passed_surfaces(self) -> float:
        """A surface that a jump lands beyond fires at once. Gives the time left to the next one."""
        for _ in range(IMPULSES_AT_ONE_TIME):
            lead = float(self._lead(self._now, self._state[None, :])[0])
            if lead < -resolution(self._now):
                return -lead
            self._jump()
        raise SimulationError(f"the impulses pile up at t = {self._now:.9g}", self._now)

    def _share_to_surface(self, trial: Trial, length: float) -> float | None:
        """The share of the step at which it meets the next surface: 1 if it ends there, to the tolerance."""
        start, basis = self._now, self._scheme.state
        leads = self._lead(start + length * basis.points, trial.values)
        slack = 0.01 * self._request.tol * min(1.0, start + length) + resolution(start + length)
        if leads.max() <= slack:
            return 1.0 if leads[-1] >= -slack else None

        def is_past(shares: Floats) -> Floats:
            return (self._lead(start + length * shares, basis.at(shares) @ trial.values) >= 0).astype(
                np.float64
            )

        found = changes(is_past, basis.points, (leads >= 0).astype(np.float64), 0.1 * slack / length)
        return float(found[0]) if len(found) else 1.0

    def _review(self) -> None:
        check_output_size(
            self.pieces.count * len(self._scheme.nodes), self._problem.size, self._request.until
        )
        advance, self._reviewed = self._now - self._reviewed, self._now
        if advance < max(1e-3 * self._now, 1e-7 * self._request.until) and (
            self._request.until - self._now > 100 * advance
        ):
            raise SimulationError(
                f"the tolerance {self._request.tol:g} cannot be reached past t = {self._now:.9g}: "
                "the steps are too short ever to finish. "
                "The solution may slide along a discontinuity, or impulses may pile up",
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
