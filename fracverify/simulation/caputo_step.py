"""One trial step of continuous time: solves the collocation equations and estimates their error."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracverify.exact.matrices import Floats
from fracverify.simulation.breakpoints import resolution
from fracverify.simulation.caputo_kernel import judge_step, weigh_step
from fracverify.simulation.caputo_memory import CaputoMemory, StepTable
from fracverify.simulation.collocation import collocation
from fracverify.simulation.convolution import ConvolutionMemory
from fracverify.simulation.implicit import MOST_WEIGHED, ImplicitSolver, Step
from fracverify.simulation.pieces import Pieces
from fracverify.simulation.problem import InitialValueProblem
from fracverify.simulation.scales import Scales
from fracverify.simulation.uniqueness import is_positive_definite

_SCANNED_TIMES = 1024
"""So that a pulse that lasts a thousandth of the run holds one of them."""
_NODES_TO_SCAN, _SCAN_PHASE = 3.5, 0.382
_MOST_EIGENVALUES = 2000


class Trial(NamedTuple):
    start: float
    length: float
    bounds: tuple[float, float]
    """The field is read between these times, on this side of any jump that it has at a stop."""
    table: StepTable
    step: Step
    values: Floats
    """The state at the start and at the nodes."""
    field: Floats
    sizes: Floats
    errors: Floats
    """For each state, in tolerances: a row for the error at the nodes, and one for that between them."""
    size: float
    error: float
    """The greatest of the `sizes`, and of the `errors`."""


class CaputoStep:
    """Holds the state's past, in the forms that the derivative and the delays need."""

    def __init__(self, problem: InitialValueProblem, tol: float, shortest: float, until: float) -> None:
        self._problem, self._tol = problem, tol
        self._scheme = scheme = collocation(6 if tol > 1e-6 else 8 if tol > 1e-8 else 10)
        self.nodes, self.pieces = len(scheme.nodes), Pieces(problem, scheme)
        self._convolutions = [
            ConvolutionMemory(each, problem.history, scheme, until, tol) for each in problem.convolutions
        ]
        integrals = np.concatenate([np.empty(0), *(each.at_start() for each in self._convolutions)])
        self.first_inputs = problem.first_inputs(integrals)
        start, own = self.first_inputs[0, 1 : 1 + problem.size], slice(problem.first_level)
        self.memory = CaputoMemory(scheme, problem.orders, start, (shortest, until), tol)
        rates = problem.field(self.first_inputs)[0]
        moves = np.where(np.isfinite(rates), rates, 0) * min(1.0, until) ** problem.orders
        self.scales = Scales(start[own], moves[own], problem.size - problem.first_level)
        self.solver = ImplicitSolver(problem, self.nodes, self.scales.values)
        self._scan_gap = until / _SCANNED_TIMES if problem.hides_pulses else np.inf
        self._node_spacing = self.nodes**-problem.orders
        self._constant_lags = None if problem.delays.vary else problem.delays.at(np.zeros(1))
        self._coefficients, self._slides = np.zeros(problem.width - problem.past.stop), False

    def set_switches(self, coefficients: Floats, sliding: NDArray[np.bool_]) -> None:
        self._coefficients, self._slides = coefficients.ravel(), bool(sliding.any())
        self.solver.hold(self._problem.first_level + np.flatnonzero(sliding))

    def attempt(
        self, state: Floats, start: float, length: float, bounds: tuple[float, float]
    ) -> Trial | None:
        """None if the equations could not be solved."""
        nodes, scheme, problem = self.nodes, self._scheme, self._problem
        table = self.memory.table(length)
        known = self.memory.known(table)
        if self._convolutions:
            table = self._with_convolutions(table, known, start, length)
        shares = self._shares(start, length)
        inputs, overlap = self._known_inputs(state, start, length, bounds, shares)
        at_nodes, at_probes = (None, None) if overlap is None else (overlap[:nodes], overlap[nodes:])
        values = state[None, :].repeat(nodes + 1, axis=0)
        step, floors = Step(inputs[:nodes], known, table.coupling, at_nodes), self.scales.values
        if problem.switches:
            floors = floors / problem.masses  # A level matters only through what it does to the states.
        x = self.solver.solve(step, values[1:], max(0.03 * self._tol, 2e-15), floors)
        if x is None:
            return None
        values[1:] = x
        field = self.memory.field(table, x - known)
        if self._convolutions:
            direct = problem.field(self.solver.filled(step.inputs, at_nodes, x, x))
            for each in self._convolutions:
                field[:, each.states] = direct[:, each.states]
        probes = shares[nodes:]
        probed = self.solver.filled(inputs[nodes:], at_probes, scheme.state.at(probes).dot(values), x)
        defects = problem.field(probed) - scheme.field.at(probes).dot(field)
        weighed, push = np.zeros((3, len(state))), np.zeros(x.shape)
        if self._slides:
            weighed[1] = self._surface_noise()
        spread = table.powers * self._node_spacing
        weigh_step(
            values, scheme.at_start, floors, self._tol, defects, spread[: problem.first_level], weighed, push
        )
        # A surface takes up any defect, but its level must be right all the same, to leave it in time.
        least = (
            push[0] / (1 + table.powers * np.abs(self.solver.slopes().diagonal())) if self._slides else None
        )
        # A stiff state yields little to a defect, and Newton's matrix says how little.
        effects = self.solver.response(push)
        size, error = judge_step(effects if least is None else np.vstack([effects, least]), weighed)
        return Trial(start, length, bounds, table, step, values, field, weighed[0], weighed[1:], size, error)

    def advance(self, trial: Trial, end: float, shown_from: float) -> None:
        self.pieces.add(trial.start, trial.length, end, trial.values, shown_from)
        self.memory.advance(trial.table, trial.field, trial.values[-1])
        for each in self._convolutions:
            each.advance(end, trial.field[:, each.states])
        self._rescale(trial)

    def states_within(self, trial: Trial, shares: Floats) -> Floats:
        states, levels = self._scheme.state.at(shares) @ trial.values, self._problem.first_level
        if self._problem.switches:
            # A level may have jumped at the start.
            states[:, levels:] = self._scheme.field.at(shares) @ trial.values[1:, levels:]
        return states

    def inputs_within(self, trial: Trial, shares: Floats) -> Floats:
        inputs, overlap = self._known_inputs(trial.values[0], trial.start, trial.length, trial.bounds, shares)
        return self.solver.filled(inputs, overlap, self.states_within(trial, shares), trial.values[1:])

    def inputs_after(self, time: float, state: Floats) -> Floats:
        """Those of the field just after a stop."""
        moment = time + resolution(time)
        inputs, _ = self._known_inputs(state, time, 1.0, (moment, moment), np.zeros(1))
        inputs[0, 1 : 1 + len(state)] = state
        return np.asarray(inputs[0])

    def level_effects(self, trial: Trial) -> Floats:
        """How many tolerances the states would move in this step for each unit of each level."""
        allowed = self._tol * (self.scales.values + trial.sizes)
        weights = self._problem.masses * trial.table.powers / allowed
        slopes: Any = self.solver.slopes()
        return np.asarray(weights @ abs(slopes))[self._problem.first_level :]

    def _with_convolutions(self, table: StepTable, known: Floats, start: float, length: float) -> StepTable:
        coupling, powers = table.coupling.copy(), table.powers.copy()
        for each in self._convolutions:
            known[:, each.states], weights = each.step(start, length)
            coupling[:, :, each.states], powers[each.states] = weights[..., None], each.greatest_mass(length)
        return table._replace(coupling=coupling, powers=powers)

    def _shares(self, start: float, length: float) -> Floats:
        """Of the step: the nodes, the probes, and the times of the scan unless the nodes are as close."""
        if length < _NODES_TO_SCAN * self._scan_gap:
            return self._scheme.points
        gap = self._scan_gap / length
        scanned = np.arange((_SCAN_PHASE - start / self._scan_gap) % 1 * gap, 1, gap)
        return np.concatenate([self._scheme.points, scanned])

    def _surface_noise(self) -> Floats:
        """What the give of the surfaces does to the states: much, to one that is a gap's rate."""
        is_sliding, give = self._coefficients.reshape(4, -1)[:2]
        push = np.zeros((self.nodes, self._problem.size))
        push[:, self._problem.first_level :] = np.outer((-1.0) ** np.arange(self.nodes), is_sliding * give)
        return np.asarray(np.abs(self.solver.response(push)).max(axis=0))

    def _rescale(self, trial: Trial) -> None:
        problem, size = self._problem, self._problem.first_level
        sizes = trial.sizes[:size]
        self.scales.grow(sizes)
        if size > 1 and problem.size <= MOST_WEIGHED and self.scales.are_apart(sizes):
            slopes = np.abs(np.asarray(self.solver.jacobian(trial.step, trial.values[1:])))
            pulls = slopes[:, : problem.size].copy()
            if problem.delays.lags:
                np.add.at(pulls.T, problem.delays.state_of, slopes[:, problem.size :].T)
            pulls /= (1 / trial.table.powers + slopes.diagonal())[:, None]
            pulls.flat[:: problem.size + 1] = 0
            self.scales.weigh(sizes, pulls[:size, :size], self._tol)

    def hides_growth(self, trial: Trial) -> bool:
        """Whether a mode grows within the step faster than it can follow: an implicit step would damp it."""
        slopes = self.solver.slopes() * (trial.table.powers * (self._problem.orders > 0))[:, None]
        own = slopes.diagonal()
        magnitudes: Any = abs(slopes)
        if (magnitudes.sum(axis=1) - np.abs(own) + own).max() < 1:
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

    def _known_inputs(
        self, state: Floats, start: float, length: float, bounds: tuple[float, float], shares: Floats
    ) -> tuple[Floats, Floats | None]:
        """The inputs but for the state, and the weights of the nodes for the delayed ones within the step."""
        problem, delays = self._problem, self._problem.delays
        inputs, times = np.zeros((len(shares), problem.width)), start + length * shares
        inputs[:, 0] = times = np.minimum(np.maximum(times, bounds[0]), bounds[1])
        if problem.switches:
            inputs[:, problem.past.stop :] = self._coefficients
        if not delays.lags:
            return inputs, None
        lags = delays.at(times) if self._constant_lags is None else self._constant_lags
        moments = times[:, None] - lags
        past = self.pieces.at(np.minimum(moments, start).ravel()).reshape(*moments.shape, -1)
        where, overlap = shares[:, None] - lags / length, None
        if where.max() > 0:
            inside = where > 0
            weights = self._scheme.state.at(np.maximum(where, 0)) * inside[..., None]
            past[inside] = weights[inside][:, :1] * state
            overlap = weights[..., 1:]
        inputs[:, problem.past] = past[:, delays.lag_of, delays.state_of]
        return inputs, overlap
