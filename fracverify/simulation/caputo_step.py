"""One trial step of continuous time: solves the collocation equations and estimates their error."""

from typing import NamedTuple

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation.caputo_memory import CaputoMemory, StepTable
from fracverify.simulation.collocation import Collocation
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.pieces import Pieces
from fracverify.simulation.problem import Problem
from fracverify.simulation.scales import Scales
from fracverify.simulation.uniqueness import is_positive_definite

_INTERPOLATION_SHARE = 0.05
_MOST_WEIGHED = 64
_MOST_EIGENVALUES = 2000


class Trial(NamedTuple):
    table: StepTable
    values: Floats
    """The state at the start and at the nodes."""
    field: Floats
    errors: Floats
    """For each state, in tolerances: a row for the error at the nodes, and one for that between them."""
    step: Step


class CaputoStep:
    def __init__(
        self,
        problem: Problem,
        scheme: Collocation,
        memory: CaputoMemory,
        pieces: Pieces,
        tol: float,
        scales: Scales,
        scan: Floats,
    ) -> None:
        """`scan` holds times at which the field is read, whatever the steps."""
        self._problem, self._scheme, self._memory, self._pieces = problem, scheme, memory, pieces
        self._tol, self._scales, self._scan, self._nodes = tol, scales, scan, len(scheme.nodes)
        self.solver = ImplicitSolver(problem, self._nodes, scales.values)
        self._node_spacing = self._nodes**-problem.orders
        self._inputs = np.zeros((len(scheme.points), 1 + problem.size + len(problem.delays.lag_of)))
        self._constant_lags = None if problem.delays.vary else problem.delays.at(np.zeros(1))

    def attempt(self, state: Floats, start: float, length: float, times: Floats) -> Trial | None:
        """`times` are those of the scheme's points. None if the equations could not be solved."""
        nodes, scheme, inputs = self._nodes, self._scheme, self._inputs
        table = self._memory.table(length)
        inputs[:, 0] = times
        overlap = self._read_past(inputs, state, start, length, scheme.points)
        at_nodes, at_probes = (None, None) if overlap is None else (overlap[:nodes], overlap[nodes:])
        known = self._memory.known(table)
        values = state[None, :].repeat(nodes + 1, axis=0)
        step = Step(inputs[:nodes], known, table.coupling, at_nodes)
        x = self.solver.solve(step, values[1:], max(0.03 * self._tol, 2e-15), self._scales.values)
        if x is None:
            return None
        values[1:] = x
        field = self._memory.field(table, x - known)
        probed = self.solver.filled(inputs[nodes:], at_probes, scheme.state_at_probes @ values, x)
        defects = self._problem.field(probed) - scheme.field_at_probes @ field
        allowed = self._tol * (self._scales.values + np.abs(values).max(axis=0))
        errors = np.empty((2, len(state)))
        errors[0] = self._effect(defects, table, allowed)
        errors[1] = _INTERPOLATION_SHARE * np.abs(scheme.at_start @ x - state) / allowed
        first, last = self._scan.searchsorted((times[nodes], times[nodes - 1]))
        if last > first and errors[0].max() <= 1:
            defects = self._defects_at(self._scan[first:last], start, length, values, field)
            errors[0] = np.maximum(errors[0], self._effect(defects, table, allowed))
        return Trial(table, values, field, errors, step)

    def _effect(self, defects: Floats, table: StepTable, allowed: Floats) -> Floats:
        """The error that the worst row of defects causes in each state, in tolerances."""
        worst = defects[(np.abs(defects) / allowed).argmax() // len(allowed)]
        # A stiff state yields little to a defect, and Newton's matrix says how little.
        push = (worst * table.powers * self._node_spacing)[None, :].repeat(self._nodes, axis=0)
        return np.asarray(np.abs(self.solver.response(push)).max(axis=0) / allowed)

    def _defects_at(
        self, times: Floats, start: float, length: float, values: Floats, field: Floats
    ) -> Floats:
        shares, inputs = (times - start) / length, np.empty((len(times), self._inputs.shape[1]))
        inputs[:, 0] = times
        overlap = self._read_past(inputs, values[0], start, length, shares)
        rows = self.solver.filled(inputs, overlap, self._scheme.state.at(shares) @ values, values[1:])
        return self._problem.field(rows) - self._scheme.field.at(shares) @ field

    def rescale(self, trial: Trial) -> None:
        """Suit the scales to an accepted step."""
        sizes, size = np.abs(trial.values).max(axis=0), self._problem.size
        self._scales.grow(sizes)
        if 1 < size <= _MOST_WEIGHED and self._scales.are_apart(sizes):
            slopes = np.abs(self.solver.jacobian(trial.step, trial.values[1:]))
            pulls = slopes[:, :size].copy()
            if slopes.shape[1] > size:
                np.add.at(pulls.T, self._problem.delays.state_of, slopes[:, size:].T)
            pulls /= (1 / trial.table.powers + slopes.diagonal())[:, None]
            pulls.flat[:: size + 1] = 0
            self._scales.weigh(sizes, pulls, self._tol)

    def hides_growth(self, trial: Trial) -> bool:
        """Whether a mode grows within the step faster than it can follow: an implicit step would damp it."""
        slopes = self.solver.slopes() * trial.table.powers[:, None]
        own = slopes.diagonal()
        if (abs(slopes).sum(axis=1) - np.abs(own) + own).max() < 1:
            return False
        if not isinstance(slopes, np.ndarray):
            if len(own) > _MOST_EIGENVALUES:
                return True
            slopes = slopes.toarray()
        if is_positive_definite(2 * np.eye(len(slopes)) - slopes - slopes.T):
            return False
        values = np.linalg.eigvals(slopes)
        return bool(
            np.any((values.real > 1) & (np.abs(np.angle(values)) < self._problem.orders.max() * np.pi / 2))
        )

    def _read_past(
        self, inputs: Floats, state: Floats, start: float, length: float, shares: Floats
    ) -> Floats | None:
        """Fills in the delayed inputs, and gives the weights of the nodes for those within the step."""
        delays, times = self._problem.delays, inputs[:, 0]
        if not delays.lags:
            return None
        lags = delays.at(times) if self._constant_lags is None else self._constant_lags
        moments = times[:, None] - lags
        past = self._pieces.at(np.minimum(moments, start).ravel()).reshape(*moments.shape, -1)
        where, overlap = shares[:, None] - lags / length, None
        if where.max() > 0:
            inside = where > 0
            weights = self._scheme.state.at(np.maximum(where, 0)) * inside[..., None]
            past[inside] = weights[inside][:, :1] * state
            overlap = weights[..., 1:]
        inputs[:, 1 + len(state) :] = past[:, delays.lag_of, delays.state_of]
        return overlap
