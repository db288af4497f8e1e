"""An implicit discrete step whose field jumps: x - m lies in Filippov's set of the field's values."""

import itertools

import numpy as np
from numpy.typing import NDArray

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.discrete_kernel import ACCURACY
from fracverify.simulation.discrete_steps import StepSolver
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.problem import InitialValueProblem
from fracverify.simulation.switches import Positions, Switches

_LEVEL_WEIGHT = 1e9
_FLIPS_IN_BULK, _MOST_CHOICES = 10, 3**7


class DiscreteSwitches:
    def __init__(
        self,
        problem: InitialValueProblem,
        switches: Switches,
        solver: ImplicitSolver,
        steps: StepSolver,
        scales: Floats,
        first_inputs: Floats,
    ) -> None:
        self._problem, self._gaps, self._solver, self._steps = problem, switches.gaps, solver, steps
        self._scales, self._positions = scales, Positions(switches, ACCURACY, float(scales.min()))
        gaps = self._measure(first_inputs[0])
        self._positions.start(gaps, np.zeros_like(gaps))
        self._hold()

    @property
    def coefficients(self) -> Floats:
        return self._positions.coefficients.ravel()

    def first_astray(self, inputs: Floats) -> int | None:
        """The first of these solved steps at which a switch is not where it was taken to be."""
        is_astray = self._overdue(inputs, is_first=True).any(axis=1)
        return int(is_astray.argmax()) if is_astray.any() else None

    def solve(self, step: Step, previous: Floats, x: Floats) -> Floats:
        """From a solution x with a switch astray. If moving those astray cycles, try all positions."""
        step, k = step._replace(inputs=step.inputs.copy()), int(step.inputs[0, 0])
        gaps, edges = self._astray(step, x, is_first=True)
        for count in range(-_FLIPS_IN_BULK, _FLIPS_IN_BULK + 10 * len(gaps)):
            if count <= 0:
                # At first a switch may go back to where it has been, since the others have moved too.
                self._positions.accept()
            self._positions.flip(edges if count < _FLIPS_IN_BULK else edges[:1], gaps, crossing_first=False)
            if (placed := self._solve_as_placed(step, previous)) is None:
                break
            x, gaps, edges = placed
            if len(edges) == 0:
                return x
        for _ in range(3):
            for _ in itertools.islice(self._positions.choices(), _MOST_CHOICES):
                if placed := self._solve_as_placed(step, previous):
                    if len(placed[2]) == 0:
                        return placed[0]
                    self._positions.include(placed[2])
        raise SimulationError(
            f"the implicit equation of step {k} has no unique solution: none was found on or off its jumps", k
        )

    def _solve_as_placed(self, step: Step, previous: Floats) -> tuple[Floats, Floats, Integers] | None:
        """A solution, with what `_astray` gives. If no switch is astray, the positions are accepted."""
        self._hold()
        step.inputs[0, self._problem.past.stop :] = self.coefficients
        if (x := self._steps.solve(step, previous)) is None:
            return None
        gaps, edges = self._astray(step, x)
        if len(edges) == 0:
            self._positions.accept()
        return x, gaps, edges

    def _astray(self, step: Step, x: Floats, *, is_first: bool = False) -> tuple[Floats, Integers]:
        """The gaps, and the edges that they are past."""
        inputs = self._solver.filled(step.inputs, step.overlap, x[None, :], x[None, :])
        return self._measure(inputs[0]), np.flatnonzero(self._overdue(inputs, is_first=is_first)[0])

    def _overdue(self, inputs: Floats, *, is_first: bool) -> NDArray[np.bool_]:
        gaps, levels = self._gaps(inputs), inputs[:, 1 + self._problem.first_level : 1 + self._problem.size]
        is_overdue = self._positions.leads(gaps, levels, _LEVEL_WEIGHT) > 1
        return is_overdue | self._positions.is_on_a_surface(gaps) if is_first else is_overdue

    def _measure(self, row: Floats) -> Floats:
        return self._positions.measure(row, self._problem.input_sizes(row, self._scales))

    def _hold(self) -> None:
        self._solver.hold(self._problem.first_level + np.flatnonzero(self._positions.sliding))
