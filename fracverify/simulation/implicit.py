"""Solves the implicit equation of a step, in either time.

Small models with formulas go to the compiled Newton iteration. Python functions, large nets and
delays that reach into the step itself go to an accelerated iteration on NumPy's linear algebra.
"""

from typing import NamedTuple

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation import newton, preconditioners
from fracverify.simulation.anderson import Anderson, measure
from fracverify.simulation.bytecode import Evaluator, Integers, Program
from fracverify.simulation.caputo_kernel import mix_nodes
from fracverify.simulation.derivatives import dense_jacobian, has_roots, sparse_jacobian
from fracverify.simulation.preconditioners import Constrained, Preconditioner, Slopes
from fracverify.simulation.problem import InitialValueProblem

MOST_WEIGHED = 64
"""Up to this many states, the Jacobian is in the delayed inputs too."""
DENSE_STATES = 300
_DENSE_UNKNOWNS = 160
_ITERATIONS = 60
_PATIENCE = 6


class Step(NamedTuple):
    """masses x[i] = known[i] + sum_j coupling[i, j] F(inputs[j] with x[j] put in), state by state."""

    inputs: Floats
    known: Floats
    coupling: Floats
    overlap: Floats | None = None
    """If present, sum_j overlap[i, lag, j] x[j] is added to the state that row i reads at that lag."""


class ImplicitSolver:
    def __init__(self, problem: InitialValueProblem, nodes: int, scales: Floats) -> None:
        """`scales` are the states' typical sizes. The caller may change them in place."""
        self._problem, self._scales = problem, scales
        self._is_small = nodes * max(problem.first_level, problem.size / 2) <= _DENSE_UNKNOWNS
        self.compiled: tuple[Program, newton.Workspace] | None = None
        if self._is_small and isinstance(problem.field, Evaluator):
            self.compiled = (
                problem.field.program,
                newton.workspace(problem.field.program, problem.masses, nodes),
            )
        self._renews_jacobian = nodes > 1 and (
            self._is_small or (isinstance(problem.field, Evaluator) and has_roots(problem.field.program))
        )
        """For a small model a new Jacobian costs less than the iterations that it saves."""
        self.extra_work = 0.0
        """What large Jacobians and inverses have cost so far, roughly, in ordinary steps."""
        self._jacobian: Slopes | None = None
        self._held: Integers = np.empty(0, dtype=np.int64)
        self._is_coupled, self._least_root = self._is_small, 1e-12
        self._prepared: tuple[Floats, Preconditioner] | None = None
        self._constrained: Constrained | None = None
        self._last_compiled: newton.Workspace | None = None

    def solve(self, step: Step, guess: Floats, accuracy: float, floors: Floats) -> Floats | None:
        """A solution to within accuracy (|x| + floors), if one is found from the guess."""
        self._least_root = newton.ROOT_SHARE * accuracy
        if self.compiled is None or step.overlap is not None:
            self._last_compiled = None
            return self._solve_in_numpy(step, guess, accuracy, floors)
        x, self._last_compiled = guess.copy(), self.compiled[1]
        self._last_compiled.pivots[0] = -1
        return x if newton.newton(*self.compiled, *step[:3], x, accuracy, floors, self._scales) else None

    def hold(self, multipliers: Integers) -> None:
        """The equations have changed: these multipliers now hold the state on their surfaces."""
        self._held, self._jacobian, self._prepared = multipliers, None, None

    def response(self, disturbance: Floats) -> Floats:
        """About how far the last solution would move if `known` moved by this much, which is overwritten."""
        if self._last_compiled is not None:
            newton.back_substitute(
                self._last_compiled.factors, self._last_compiled.pivots, disturbance.ravel()
            )
            return disturbance
        return self._prepared[1](disturbance) if self._prepared else disturbance

    def slopes(self) -> Slopes:
        """The field's Jacobian near the last solution."""
        if self._last_compiled is not None:
            return self._last_compiled.slopes
        size = self._problem.size
        return np.zeros((size, size)) if self._jacobian is None else self._jacobian[:, :size]

    def total_slopes(self, step: Step, x: Floats) -> Floats:
        """The Jacobian of a step with one node, through any lag that is 0 too."""
        jacobian, size, delays = self.jacobian(step, x), x.shape[1], self._problem.delays
        slopes = jacobian[:, :size].copy() if isinstance(jacobian, np.ndarray) else jacobian.toarray()
        if step.overlap is not None and jacobian.shape[1] > size:
            np.add.at(slopes.T, delays.state_of, (jacobian[:, size:] * step.overlap[0, delays.lag_of, 0]).T)
        return slopes

    def filled(self, inputs: Floats, overlap: Floats | None, states: Floats, x: Floats) -> Floats:
        """The field's inputs with `states` put in, where x is the solution at the step's nodes."""
        rows, delays = inputs.copy(), self._problem.delays
        rows[:, 1 : 1 + x.shape[1]] = states
        if overlap is not None:
            rows[:, self._problem.past] += (overlap @ x)[:, delays.lag_of, delays.state_of]
        return rows

    def _solve_in_numpy(self, step: Step, x: Floats, accuracy: float, floors: Floats) -> Floats | None:
        """Tries what is at hand, then a new Jacobian, and at last all of its entries."""
        for attempt in range(3):
            is_fresh = False
            if attempt == 2 and not self._is_coupled:
                self._is_coupled, self._prepared = True, None
            elif attempt or self._jacobian is None or self._renews_jacobian:
                self._jacobian, is_fresh = self.jacobian(step, x), True
                self._prepared = self._constrained = None
            try:
                x, converged = self._iterate(step, x, accuracy, floors, is_fresh=is_fresh)
            except np.linalg.LinAlgError:
                continue
            if converged:
                return x
        return None

    def _iterate(
        self, step: Step, x: Floats, accuracy: float, floors: Floats, *, is_fresh: bool
    ) -> tuple[Floats, bool]:
        """Anderson's acceleration. Gives the solution, or else the point with the least residual."""
        if step.overlap is not None or self._prepared is None or self._prepared[0] is not step.coupling:
            self._prepared = step.coupling, self._preconditioner(step, x)
        units = self._scales + np.abs(step.known) + np.minimum(np.abs(x), np.abs(step.known).max())
        anderson = Anderson(units)
        best, least, idle, stiffness, last, before = x, np.inf, 0, 1.0, None, 0.0
        for _ in range(_ITERATIONS):
            field = self._problem.field(self.filled(step.inputs, step.overlap, x, x))
            residual = step.known - self._problem.masses * x
            mix_nodes(step.coupling, field, residual)
            if last is None:
                units += np.minimum(np.abs(residual), 1)
            move = self._prepared[1](residual)
            norm, length = measure(x, move, floors, units, residual)
            if not length < np.inf:
                break
            # What is left after this move, where the moves and the residuals both shrink fast.
            left = min(1.0, 8 * max(norm / least, length / before)) if before and least else 1.0
            best, least, idle = (x, norm, 0) if norm < least else (best, least, idle + 1)
            if left * length <= (1e3 if idle > 2 else 1) * accuracy or (idle > 2 and norm < 1e-15):
                allowed = 100 * accuracy * np.minimum((np.abs(x) + floors) / units, 1).sum()
                # A Jacobian from elsewhere may be far too steep, and make every move look small.
                if (
                    left * norm > allowed * stiffness
                    and last
                    and (moved := np.abs((x - last[0]) / units).sum())
                ):
                    stiffness = max(stiffness, float(np.abs(residual - last[1]).sum() / moved))
                # A level's move does not count towards the length, and reaches the states only later.
                is_trusted = is_fresh and last is None and not self._problem.switches
                if is_trusted or left * norm <= allowed * stiffness + 1e-15:
                    return x + move, True
            if idle > _PATIENCE:
                break
            x, last, before = anderson.following(x, move), (x, residual), length
        return best, False

    def jacobian(self, step: Step, x: Floats) -> Slopes:
        """At the middle node; for a model of moderate size it is dense, and in the delayed inputs too."""
        problem, centre = self._problem, self.filled(step.inputs, step.overlap, x, x)[len(x) // 2]
        is_dense = problem.size <= DENSE_STATES
        count = problem.size + (
            len(problem.delays.state_of) if self._is_small or problem.size <= MOST_WEIGHED else 0
        )
        if isinstance(problem.field, Evaluator):
            chain_rule = dense_jacobian if is_dense else sparse_jacobian
            self.extra_work += 0 if self._is_small else 0.5
            return chain_rule(problem.field.program, centre, count, self._least_root * self._scales.min())
        scales = np.concatenate([self._scales, self._scales[problem.delays.state_of]])
        shifts = 1.5e-8 * (np.abs(centre[1 : 1 + count]) + 0.1 * scales[:count])
        rows = centre[None, :].repeat(count + 1, axis=0)
        rows.reshape(-1)[len(centre) + 1 :: len(centre) + 1] += shifts
        values = problem.field(rows)
        slopes = (values[1:] - values[0]).T / shifts
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def _preconditioner(self, step: Step, x: Floats) -> Preconditioner:
        nodes, size = step.known.shape
        slopes, masses = self.slopes(), self._problem.masses
        if not self._is_coupled:
            if len(self._held):
                if self._constrained is None:
                    self._constrained = Constrained(masses, slopes, self._held, self._problem.neutral)
                return self._constrained.at(step.coupling)
            return preconditioners.diagonal(masses, step.coupling, slopes)
        units = self._scales + np.abs(x).max(axis=0)
        if not self._is_small:
            self.extra_work += nodes * size / 300
            return preconditioners.node_by_node(masses, step.coupling, slopes, units)
        matrix = np.einsum("ija,ab->iajb", step.coupling, np.asarray(slopes), order="C")
        if step.overlap is not None and self._jacobian is not None:
            delays = self._problem.delays
            delayed = np.zeros((len(delays.lags), size, size))
            np.add.at(delayed, (delays.lag_of, delays.state_of), np.asarray(self._jacobian)[:, size:].T)
            weights = np.einsum("ija,jlk->ikal", step.coupling, step.overlap)
            matrix += np.einsum("ikal,lba->iakb", weights, delayed)
        return preconditioners.whole(masses, matrix, units)
