"""Discrete time: runs the compiled loop in stretches, and deals with the steps that it hands back."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import InputError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation import newton
from fracverify.simulation.assembler import assemble
from fracverify.simulation.discrete_kernel import Impulse, Memory, Stretch, jump, march
from fracverify.simulation.discrete_steps import OverBudget, StepSolver
from fracverify.simulation.discrete_switches import DiscreteSwitches
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.nabla_memory import nabla_modes
from fracverify.simulation.problem import InitialValueProblem, Solution
from fracverify.simulation.request import Request, check_output_size
from fracverify.simulation.scales import Scales

STEPS_IN_A_RUN = 10**10
_NUMBERS_IN_A_STRETCH = 2**16
_OVERFLOW = 1e300
_SEARCHED = "No test shows that each implicit step has one solution; a search found no second one."
_KEPT_SIDES = (
    "No test shows that each implicit step has one solution. "
    "Each function that jumps stays on the side of the last step wherever that solves the step."
)


def solve_discrete(
    problem: InitialValueProblem, request: Request, report: Callable[[float], None], budget: float
) -> Solution:
    steps = int(request.until)
    if steps > STEPS_IN_A_RUN:
        remedy = "Shorten the run."
        raise InputError(
            f"is past the limit of {STEPS_IN_A_RUN:,} steps", key="until", value=steps, remedy=remedy
        )
    stepper = _Stepper(problem, request, budget)
    done, count, failure = 0, 64, None
    try:
        while done < steps:
            # Stretches start short, so that little is computed past an early failure.
            taken = stepper.take(done + 1, min(steps - done, count, stepper.longest_stretch))
            done, count = done + taken, 2 * taken
            report(done)
    except SimulationError as error:
        done, failure = int(error.time or 1) - 1, None if isinstance(error, OverBudget) else error
    notes = () if problem.unique_steps else (stepper.steps.note or _SEARCHED,)
    return Solution(*stepper.rows(done), failure, (_KEPT_SIDES,) if problem.switches and notes else notes)


class _Stepper:
    def __init__(self, problem: InitialValueProblem, request: Request, budget: float) -> None:
        size, jumps, steps, own = problem.size, problem.jumps, int(request.until), problem.first_level
        first_inputs = problem.first_inputs()
        start = first_inputs[0, 1 : 1 + size]
        self._problem, self._floors = problem, np.empty(size)
        self._scales = Scales(start[:own], levels=size - own)
        self.longest_stretch = max(1, _NUMBERS_IN_A_STRETCH // (problem.width - 1))
        self._impulse_steps: NDArray[Any] = np.rint(jumps.schedule(steps) if jumps else []).astype(np.int64)
        self._triggered: dict[int, tuple[Floats, Floats]] = {}
        """For each step at which the trigger fired, the states before and after."""
        self._allocate(request)
        self._state[0] = self.output[0] = start
        modes, remembered = nabla_modes(problem.orders, steps), start * (problem.orders > 0)
        self._memory = Memory(problem.orders, modes, np.zeros_like(modes.weights), remembered, np.ones(size))
        nothing = assemble([], [])
        program, carried = (jumps.apply.program, jumps.carried) if jumps else (nothing, 0)
        couplings = np.ones((2, 1, 1, size))
        couplings[1, ..., carried:own] = 0
        self._impulse = Impulse(program, program.registers.copy(), carried, own, couplings)
        self._couplings = list(couplings)
        solver = ImplicitSolver(problem, 1, self._scales.values)
        self._compiled = solver.compiled or (nothing, newton.workspace(nothing, np.empty(0), 1))
        self.steps = StepSolver(solver, self._scales.values, budget)
        self._switches = problem.switches and DiscreteSwitches(
            problem, problem.switches, solver, self.steps, self._scales.values, first_inputs
        )

    def take(self, first: int, count: int) -> int:
        """Take up to `count` steps, and say how many.

        They are taken as if nothing happened, and then cut back to the first at which something did.
        """
        stretch, state, mask = self._stretch(first, count), self._state, self._mask
        saved = self._memory.sums.copy(), self._memory.start_weights.copy()
        solved = self._march(stretch)
        kept = min(solved, self._first_triggered(first, solved) + 1)
        stray = self._examine(stretch, kept)
        if stray is not None or kept < solved:
            self._memory.sums[:], self._memory.start_weights[:] = saved
            count = solved = stray[0] + 1 if stray else kept
            self._march(stretch._replace(impulses=stretch.impulses[:count]), stray and stray[1])
        if solved < count:
            if not self._first_triggered(first, solved) < solved:
                raise self._unsolved(stretch, solved)
            self._memory.sums[:], self._memory.start_weights[:] = saved
            return self.take(first, solved)
        if stretch.impulses[0] and self._problem.jumps and self._problem.jumps.lead:
            self._triggered[first] = state[(first - 1) & mask].copy(), state[first & mask].copy()
        self._scales.grow(np.abs(state[(first + count - 1) & mask]))
        return count

    def rows(self, done: int) -> tuple[Floats, Floats, Floats]:
        """The times and states of the output up to this step, and the steps of the impulses."""
        rows, impulses = (times.searchsorted(done, "right") for times in (self.time, self._impulse_steps))
        if not self._triggered:
            return self.time[:rows], self.output[:rows], self._impulse_steps[:impulses]
        steps = np.array(list(self._triggered))
        sides = np.array([side for pair in self._triggered.values() for side in pair])
        times, order = np.unique(np.append(self.time[:rows], steps[:, None] - [1, 0]), return_index=True)
        return times, np.concatenate([self.output[:rows], sides])[order], steps

    def _march(self, stretch: Stretch, last: Floats | None = None) -> int:
        """Gives the number of steps that were solved. `last` replaces the last one's solution."""
        state, mask, first, count = self._state, self._mask, stretch.first, len(stretch.impulses)
        fixed = (state, mask, self._memory, stretch, self._impulse, self._problem.delays.state_of)
        resume = functools.partial(march, *fixed, *self._compiled, self._floors, self._scales.values)
        row = resume(0)
        while row < count:
            solution = self.steps.solve(self._step(stretch, row), state[(first + row - 1) & mask])
            if solution is None:
                break
            self._set(stretch, row, solution)
            row = resume(row + 1)
        if last is not None:
            self._set(stretch, count - 1, last)
        if self.output is not state:
            wanted = slice(*self.time.searchsorted([first, first + row]))
            self.output[wanted] = state[self.time[wanted] & mask]
        return row

    def _set(self, stretch: Stretch, row: int, solution: Floats) -> None:
        before, now = (self._state[(stretch.first + row - back) & self._mask] for back in (1, 0))
        now[:] = solution
        if stretch.impulses[row]:
            jump(self._impulse, stretch.impulses[row], before, now, stretch.known[row])

    def _first_triggered(self, first: int, count: int) -> int:
        """The first of these steps, counted from 0, at which the trigger's condition holds; else `count`."""
        jumps = self._problem.jumps
        if jumps is None or jumps.lead is None:
            return count
        steps = np.arange(first, first + count)
        holds = jumps.lead(np.column_stack([steps, steps, self._state[steps & self._mask]]))[:, 0] >= 0
        return int(np.append(holds, True).argmax())

    def _allocate(self, request: Request) -> None:
        """If only some steps are wanted, the others are kept no longer than the lags need them."""
        delays, size, rows = self._problem.delays, self._problem.size, int(request.until) + 1
        self._mask = -1
        if request.times is not None and not delays.vary:
            reach = int(delays.at(np.ones(1), whole=True).max(initial=2)) + self.longest_stretch
            self._mask = 2 ** min(reach, rows).bit_length() - 1
            rows = self._mask + 1
        check_output_size(rows, size, request.until)
        self._state = np.empty((rows, size))
        self.time: NDArray[Any]
        if request.times is None:
            self.time, self.output = np.arange(rows), self._state
            return
        self.time = np.union1d(request.times.astype(np.int64), [self._impulse_steps - 1, self._impulse_steps])
        check_output_size(len(self.time), size, request.until)
        self.output = np.empty((len(self.time), size))

    def _stretch(self, first: int, count: int) -> Stretch:
        problem, delays = self._problem, self._problem.delays
        steps = np.arange(first, first + count)
        numbers = np.arange(*np.searchsorted(self._impulse_steps, [first, first + count]))
        impulses = np.zeros(count, dtype=np.int64)
        impulses[self._impulse_steps[numbers] - first] = numbers + 1
        if self._first_triggered(first - 1, 1) == 0:
            impulses[0] = len(self._triggered) + 1
        inputs = np.zeros((count, problem.width))
        if self._switches:
            inputs[:, problem.past.stop :] = self._switches.coefficients
        inputs[:, 0] = steps
        moments = steps[:, None] - delays.at(inputs[:, 0], whole=True)
        for lag in range(len(delays.lags)):
            rows, columns = np.flatnonzero(moments[:, lag] < 0), np.flatnonzero(delays.lag_of == lag)
            early = problem.before(moments[rows, lag])
            inputs[np.ix_(rows, 1 + problem.size + columns)] = early[:, delays.state_of[columns]]
        sources = np.ascontiguousarray(np.maximum(moments, -1)[:, delays.lag_of], dtype=np.int64)
        return Stretch(first, impulses, sources, inputs, np.empty((count, problem.size)))

    def _step(self, stretch: Stretch, row: int) -> Step:
        delays, overlap = self._problem.delays, None
        present = stretch.sources[row] == stretch.first + row
        if present.any():
            overlap = np.zeros((1, len(delays.lags), 1))
            overlap[0, delays.lag_of[present]] = 1
        coupling = self._couplings[int(stretch.impulses[row] > 0)]
        return Step(stretch.inputs[row : row + 1], stretch.known[row : row + 1], coupling, overlap)

    def _examine(self, stretch: Stretch, count: int) -> tuple[int, Floats] | None:
        """The first of these rows that left its branch, and the solution that is on it.

        Raises an error for an earlier row that overflowed, or that has two solutions with equal claims.
        """
        first = stretch.first
        steps = np.arange(first, first + count)
        state = self._state[first : first + count] if self._mask < 0 else self._state[steps & self._mask]
        if count and not (state.max() < _OVERFLOW and state.min() > -_OVERFLOW):
            row = int(np.argmin(np.abs(state).max(axis=1) < _OVERFLOW))
            if (stray := self._examine(stretch, row)) is None:
                raise self._unsolved(stretch, row)
            return stray
        if self._switches:
            if (astray := self._switches.first_astray(self._inputs(stretch, state))) is None:
                return None
            row = astray
            step, previous = self._step(stretch, row), self._state[(steps[row] - 1) & self._mask]
            return row, self._switches.solve(step, previous, state[row])
        if self._problem.unique_steps:
            return None
        rows = np.flatnonzero((stretch.impulses[:count] == 0) | (self._impulse.carried > 0))
        for index in self.steps.worth_searching(steps[rows], stretch.known[rows], state[rows]):
            row = int(rows[index])
            previous = self._state[(steps[row] - 1) & self._mask]
            better = self.steps.on_branch(self._step(stretch, row), previous, state[row])
            if better is not None:
                return row, better
        return None

    def _inputs(self, stretch: Stretch, state: Floats) -> Floats:
        """Those of the field at the first steps, which are solved."""
        inputs, sources, problem = (
            stretch.inputs[: len(state)].copy(),
            stretch.sources[: len(state)],
            self._problem,
        )
        inputs[:, 1 : 1 + problem.size] = state
        past = self._state[np.maximum(sources, 0) & self._mask, problem.delays.state_of]
        inputs[:, problem.past] = np.where(sources >= 0, past, inputs[:, problem.past])
        return inputs

    def _unsolved(self, stretch: Stretch, row: int) -> SimulationError:
        k = stretch.first + row
        if (
            np.abs(self._state[(k - 1) & self._mask]).max() > 1e200
            or np.abs(stretch.known[row]).max() > 1e200
        ):
            return SimulationError(f"the solution blows up: it leaves the range of floats at step {k}", k)
        if stretch.impulses[row] and not np.isfinite(stretch.known[row]).all():
            return SimulationError(f"the jump of the impulse at step {k} is not a real number", k)
        return SimulationError(
            f"the implicit equation of step {k} has no unique solution: none was found. "
            "The field may be undefined there, or its slope may cancel that of the step",
            k,
        )
