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
from fracverify.simulation.discrete_kernel import Impulse, Memory, Stretch, march
from fracverify.simulation.discrete_steps import OverBudget, StepSolver
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.nabla_memory import nabla_modes
from fracverify.simulation.problem import Problem, Solution
from fracverify.simulation.request import Request, check_output_size
from fracverify.simulation.scales import Scales

STEPS_IN_A_RUN = 10**10
_NUMBERS_IN_A_STRETCH = 2**16
_OVERFLOW = 1e300
_SEARCHED = "No test shows that each implicit step has one solution; a search found no second one."


def solve_discrete(
    problem: Problem, request: Request, report: Callable[[float], None], budget: float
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
    rows, impulses = (times.searchsorted(done, "right") for times in (stepper.time, stepper.impulse_steps))
    notes = () if problem.unique_steps else (stepper.steps.note or _SEARCHED,)
    return Solution(
        stepper.time[:rows], stepper.output[:rows], stepper.impulse_steps[:impulses], failure, notes
    )


class _Stepper:
    def __init__(self, problem: Problem, request: Request, budget: float) -> None:
        size, jumps, steps = problem.size, problem.jumps, int(request.until)
        start = problem.before(np.zeros(1))[0]
        self._problem, self._scales, self._floors = problem, Scales(start), np.empty(size)
        self.longest_stretch = max(1, _NUMBERS_IN_A_STRETCH // (size + len(problem.delays.lag_of)))
        self.impulse_steps: NDArray[Any] = np.rint(jumps.schedule(steps) if jumps else []).astype(np.int64)
        self._allocate(request)
        self._state[0] = self.output[0] = start
        modes = nabla_modes(problem.orders, steps)
        self._memory = Memory(problem.orders, modes, np.zeros_like(modes.weights), start, np.ones(size))
        nothing = assemble([], [])
        jump, first_state = (jumps.apply.program, jumps.first_state) if jumps else (nothing, 0)
        couplings = np.ones((2, 1, 1, size))
        couplings[1, ..., first_state:] = 0
        self._impulse = Impulse(jump, jump.registers.copy(), first_state, couplings)
        self._couplings = list(couplings)
        solver = ImplicitSolver(problem, 1, self._scales.values)
        self._compiled = solver.compiled or (nothing, newton.workspace(nothing, np.empty(0), 1))
        self.steps = StepSolver(solver, self._scales.values, budget)

    def take(self, first: int, count: int) -> int:
        """Take up to `count` steps, and say how many. One that left its branch is mended, and is the last."""
        stretch, state, mask = self._stretch(first, count), self._state, self._mask
        saved = self._memory.sums.copy(), self._memory.start_weights.copy()
        solved = self._march(stretch)
        if (stray := self._examine(stretch, solved)) is not None:
            self._memory.sums[:], self._memory.start_weights[:] = saved
            count = solved = stray[0] + 1
            self._march(stretch._replace(impulses=stretch.impulses[:count]), stray[1])
        if solved < count:
            raise self._unsolved(stretch, solved)
        self._scales.grow(np.abs(state[(first + count - 1) & mask]))
        return count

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
            state[(first + row) & mask] = solution
            row = resume(row + 1)
        if last is not None:
            state[(first + count - 1) & mask] = last
        if self.output is not state:
            wanted = slice(*self.time.searchsorted([first, first + row]))
            self.output[wanted] = state[self.time[wanted] & mask]
        return row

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
        self.time = np.union1d(request.times.astype(np.int64), [self.impulse_steps - 1, self.impulse_steps])
        check_output_size(len(self.time), size, request.until)
        self.output = np.empty((len(self.time), size))

    def _stretch(self, first: int, count: int) -> Stretch:
        problem, delays = self._problem, self._problem.delays
        steps = np.arange(first, first + count)
        numbers = np.arange(*np.searchsorted(self.impulse_steps, [first, first + count]))
        impulses = np.zeros(count, dtype=np.int64)
        impulses[self.impulse_steps[numbers] - first] = numbers + 1
        inputs = np.zeros((count, 1 + problem.size + len(delays.lag_of)))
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
        steps = stretch.first + np.arange(count)
        state = self._state[steps & self._mask]
        if count and not np.abs(state).max() < _OVERFLOW:
            row = int(np.argmin(np.abs(state).max(axis=1) < _OVERFLOW))
            if (stray := self._examine(stretch, row)) is None:
                raise self._unsolved(stretch, row)
            return stray
        if self._problem.unique_steps:
            return None
        rows = np.flatnonzero((stretch.impulses[:count] == 0) | (self._impulse.first_state > 0))
        for index in self.steps.worth_searching(steps[rows], stretch.known[rows], state[rows]):
            row = int(rows[index])
            previous = self._state[(steps[row] - 1) & self._mask]
            better = self.steps.on_branch(self._step(stretch, row), previous, state[row])
            if better is not None:
                return row, better
        return None

    def _unsolved(self, stretch: Stretch, row: int) -> SimulationError:
        k = stretch.first + row
        if (
            np.abs(self._state[(k - 1) & self._mask]).max() > 1e200
            or np.abs(stretch.known[row]).max() > 1e200
        ):
            return SimulationError(f"the solution blows up: it leaves the range of floats at step {k}", k)
        if stretch.impulses[row] and not np.isfinite(stretch.known[row]).all():
            return SimulationError(f"the gain of the impulse at step {k} is not a real number", k)
        return SimulationError(
            f"the implicit equation of step {k} has no unique solution: none was found. "
            "The field may be undefined there, or its slope may cancel that of the step",
            k,
        )
