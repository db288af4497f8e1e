"""The hard cases of an implicit discrete step: finding a solution, and choosing among several.

The branch of a step x = m + F(x) is the path of solutions of x = (1 - s) x(k - 1) + s (m + F(x)), as s goes
from 0 to 1. A solution attracts if the Jacobian of F there has no real eigenvalue of 1 or more, as none
that is on an unbroken branch has.
"""

from collections.abc import Iterator

import numpy as np

from fracverify.errors import SimulationError
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.discrete_kernel import ACCURACY, FLOOR_SHARE, LEAST_FLOOR, set_floors
from fracverify.simulation.implicit import ImplicitSolver, Step

_ALWAYS_SEARCHED = 32
_CELL = 0.02
_DISTINCT = 1e-4
_FAR = 2.0
"""A solution is far if it is more than this many times as far from the last state as the branch is."""
_LONGEST_MOVE = 0.25
_RADII = (0.3, 1.0, 3.0, 30.0, 1e4, 1e8)
_FLIPPED_STATES = 24


class OverBudget(SimulationError):
    """A run with a budget of work has used it up."""


class StepSolver:
    def __init__(self, solver: ImplicitSolver, scales: Floats, budget: float) -> None:
        self._solver, self._size, self._scales, self._budget = solver, len(scales), scales, budget
        self._random = np.random.default_rng(0)
        self._searched: set[int] = set()
        self.note = ""
        """About the first step at which the branch was chosen over another solution."""

    def solve(self, step: Step, previous: Floats) -> Floats | None:
        """From the last state; else along the branch; else from scattered starts; else to fewer digits."""
        found = self._from(step, previous)
        if found is None:
            found = self._along_branch(step, previous, is_strict=False)
        starts = self._starts(step, previous)
        while found is None and (start := next(starts, None)) is not None:
            found = self._from(step, start)
        return self._from(step, previous, is_noisy=True) if found is None else found

    def worth_searching(self, steps: Integers, known: Floats, state: Floats) -> Iterator[int]:
        """Which of these steps to search: all early ones, the last, and each that is unlike those before."""
        cells = np.rint(np.arcsinh(np.hstack([known, state]) / self._scales.max()) / _CELL).astype(np.int32)
        for row, cell in enumerate(cells):
            key = hash(cell.tobytes())
            if key not in self._searched or steps[row] <= _ALWAYS_SEARCHED or row == len(cells) - 1:
                yield row
                self._searched.add(key)

    def on_branch(self, step: Step, previous: Floats, solution: Floats) -> Floats | None:
        """The solution to take in place of this one, if any. Raises an error where there is no telling."""
        starts = list(self._starts(step, solution))
        if self._solver.compiled is None and step.inputs[0, 0] > _ALWAYS_SEARCHED:
            # Each try is dear here, so the steps take the starts in turn.
            starts = [starts[0], starts[self._random.integers(1, len(starts))]]
        roots = [solution]
        for start in starts:
            other = self._from(step, start)
            if other is not None and all(self._differ(other, root) for root in roots):
                roots.append(other)
        if len(roots) == 1 and (self._size > _FLIPPED_STATES or self._attracts(step, solution)):
            return None
        chosen = self._along_branch(step, previous, is_strict=True)
        if chosen is None:
            if len(roots) == 1:
                return None
            raise self._ambiguous(step, roots[0], roots[1], "no branch continues from the last state")
        others = [root for root in roots if self._differ(root, chosen)]
        reach = _FAR * np.linalg.norm(chosen - previous)
        for other in others:
            if np.linalg.norm(other - previous) <= reach and self._attracts(step, other):
                raise self._ambiguous(step, chosen, other, "neither is far from the last state")
        if others and not self.note:
            state = int(np.abs(others[0] - chosen).argmax())
            self.note = (
                f"The implicit equation of step {step.inputs[0, 0]:.0f} has another solution, where state "
                f"{state + 1} is {others[0][state]:.6g} and not {chosen[state]:.6g}. "
                "The run follows the branch that continues from the last state."
            )
        return chosen if self._differ(chosen, solution) else None

    def _differ(self, one: Floats, other: Floats) -> bool:
        return bool(np.any(np.abs(one - other) > _DISTINCT * (np.abs(one) + self._scales)))

    @staticmethod
    def _ambiguous(step: Step, one: Floats, other: Floats, why: str) -> SimulationError:
        k, state = int(step.inputs[0, 0]), int(np.abs(other - one).argmax())
        return SimulationError(
            f"the implicit equation of step {k} has no unique solution: state {state + 1} can be "
            f"{one[state]:.6g} or {other[state]:.6g}, and {why}",
            k,
        )

    def _from(self, step: Step, start: Floats, *, is_noisy: bool = False) -> Floats | None:
        """If `is_noisy`, each state may carry the rounding of the largest."""
        if self._solver.extra_work > self._budget:
            raise OverBudget(f"step {step.inputs[0, 0]:.0f} took too much work", int(step.inputs[0, 0]))
        floors = np.full(self._size, FLOOR_SHARE * float(np.abs(step.known).max()) + LEAST_FLOOR)
        if not is_noisy:
            set_floors(step.known[0], self._scales, floors)
        found = self._solver.solve(step, start[None, :], ACCURACY, floors)
        return None if found is None else found[0]

    def _attracts(self, step: Step, x: Floats) -> bool:
        slopes = step.coupling[0, 0][:, None] * self._solver.total_slopes(step, x[None, :])
        if np.abs(slopes).sum(axis=1).max() < 1:
            return True
        values = np.linalg.eigvals(slopes)
        return not np.any((values.real > 1 - 1e-6) & (np.abs(values.imag) < 1e-6 * values.real))

    def _along_branch(self, step: Step, previous: Floats, *, is_strict: bool) -> Floats | None:
        """Unless `is_strict`, it may pass over to another branch where this one breaks."""
        x, share, stride = previous, 0.0, 0.5
        for _ in range(400 if is_strict or self._size <= _FLIPPED_STATES else 30):
            trial = min(1.0, share + stride)
            known = previous + trial * (step.known - previous)
            partial = step._replace(known=known, coupling=trial * step.coupling)
            found = self._from(partial, x)
            if found is None or (is_strict and not self._continues(partial, x, found)):
                stride /= 4
            else:
                x, share, stride = found, trial, 2 * stride
            if share == 1 or stride < 1e-9 * max(share, 1e-9):
                break
        return x if share == 1 else None

    def _continues(self, step: Step, before: Floats, after: Floats) -> bool:
        is_near = np.all(np.abs(after - before) <= _LONGEST_MOVE * (np.abs(before) + self._scales.max()))
        return bool(is_near) and self._attracts(step, after)

    def _starts(self, step: Step, near: Floats) -> Iterator[Floats]:
        """Where another solution is likely to be reached from."""
        reach = max(float(np.abs(near).max()), 1.0)
        yield from (-near, np.zeros_like(near), step.known[0])
        for radius in _RADII if self._size <= _FLIPPED_STATES else _RADII[2:3]:
            offset = radius * reach * self._random.uniform(0.5, 1, self._size)
            offset *= self._random.choice((-1, 1), self._size)
            yield from (near + offset, near - offset)
        # A neuron that excites itself can switch alone.
        for state in np.argsort(np.abs(near))[: _FLIPPED_STATES if self._size <= _FLIPPED_STATES else 4]:
            start = near.copy()
            start[state] = -np.copysign(3 * reach, near[state])
            yield start
