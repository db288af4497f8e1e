"""The size of a claim's error along each trajectory that is tried."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.models.claims import CLAIMS, Error
from fracverify.simulation.bounds import Origin, Run
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.crosscheck.scenarios import LARGE, Scenario
from fracverify.simulation.crosscheck.starts import Start, centre_for, start_for
from fracverify.simulation.problem import Solution, natural_scale
from fracverify.simulation.request import Request
from fracverify.simulation.running import run

_STEPS_IN_ALL = 1600
_WORK_IN_ALL = 150_000_000
_OUTPUT_TIMES = 60
_SHORTEST_HORIZON = 1e-100
_ROUGH_TOL, _FINE_TOL = 1e-4, 1e-8


@dataclass(frozen=True, eq=False)
class Experiment:
    """e is the trajectory from `start` minus its centre, or minus the trajectory from there if `paired`."""

    claim: str
    scenario: Scenario
    start: Start
    paired: bool


class Laboratory:
    """Runs experiments on a budget of steps. Claims that ask for the same trajectory share it."""

    def __init__(self, scenarios: list[Scenario]) -> None:
        self._scenarios = scenarios
        problem = scenarios[0].problem
        self._starts_each = max(1, (2 if problem.own_size > LARGE else 4) // len(scenarios))
        work = len(problem.field.program.coefficients) if isinstance(problem.field, Evaluator) else 0
        steps = min(_STEPS_IN_ALL * min(1, 8 / problem.own_size) ** 0.7, _WORK_IN_ALL / (1 + work))
        self._budget = max(24, steps / (len(scenarios) * (self._starts_each + 1)))
        self._solutions: dict[object, Solution] = {}

    def experiments(self, outcome: Outcome) -> Iterator[Experiment]:
        """There are none where an equilibrium, or a start in the region, is needed and was not found."""
        for place, scenario in enumerate(self._scenarios):
            centre, paired = centre_for(outcome, scenario, place)
            for index in range(place * self._starts_each, (place + 1) * self._starts_each):
                if centre is not None and (start := start_for(outcome, scenario, centre, index)):
                    yield Experiment(outcome.claim, scenario, start, paired)

    def measure(
        self, experiment: Experiment, *, until: float | None = None
    ) -> tuple[Run, SimulationError | None]:
        """With `until`, the run goes only that far, with much more care."""
        scenario, start = experiment.scenario, experiment.start
        problem = scenario.problem
        solution = self._solve(scenario, start, until)
        states, failure = solution.state, solution.failure
        others = np.broadcast_to(start.centre, states.shape)
        if experiment.paired:
            partner = self._solve(scenario, Start(start.centre, start.centre), until)
            states, others = _aligned(solution, partner)
            failure = failure or partner.failure
            solution = dataclasses.replace(solution, time=solution.time[_shared(solution, partner)])
        offset = start.point - start.centre
        with np.errstate(all="ignore"):
            magnitude = np.linalg.norm(states, axis=1) + np.linalg.norm(others, axis=1)
            if CLAIMS[experiment.claim].error is Error.STATED:
                size, stretch = np.linalg.norm(scenario.error_of(states), axis=1), scenario.error_gain
                distance = float(
                    np.linalg.norm(scenario.error_of(np.array([offset, start.centre])), axis=1).sum()
                )
            else:
                size, stretch = np.linalg.norm(states - others, axis=1), 1.0
                distance = float(np.linalg.norm(offset))
        share = 1e-9 if problem.time == "discrete" else _ROUGH_TOL if until is None else 100 * _FINE_TOL
        scale = natural_scale(start.point) * np.sqrt(problem.own_size)
        error = share * stretch * (np.maximum.accumulate(magnitude) + scale)
        if experiment.claim == "almost-periodic" and len(size):
            # That solution cannot be simulated. Two others are no farther apart than their bounds' sum,
            # and twice the reach of the one that starts near 0 stands in for its own start.
            reach = 2 * float(np.linalg.norm(others, axis=1).max())
            size, distance = size / 2, distance / 2 + reach
        order = float(next(iter(problem.orders[problem.orders > 0]), 0))
        partner_start = start.centre if experiment.paired else None
        origin = Origin(
            start.point, partner_start, bool(start.wave), _ROUGH_TOL if until is None else _FINE_TOL
        )
        return Run(
            solution.time, size, distance, problem.time, order, error, solution.impulse_times, origin
        ), failure

    def _solve(self, scenario: Scenario, start: Start, until: float | None) -> Solution:
        key = (scenario, start.point.tobytes(), start.wave and start.centre.tobytes(), until)
        if key not in self._solutions:
            problem = dataclasses.replace(scenario.problem, history=start)
            try:
                times = None if problem.time == "discrete" else _output_times(scenario.until, until)
                request = Request(until or scenario.until, _ROUGH_TOL if until is None else _FINE_TOL, times)
                solution = run(problem, request, budget=self._budget * (1 if until is None else 20))
                self._solutions[key] = _within_region(scenario, solution)
            except (InputError, SimulationError) as error:
                nothing, failure = np.empty(0), SimulationError(str(error))
                self._solutions[key] = Solution(nothing, np.empty((0, problem.own_size)), nothing, failure)
        return self._solutions[key]


def _within_region(scenario: Scenario, solution: Solution) -> Solution:
    """Nothing is said of a run beyond where it leaves the region."""
    if not scenario.form.region or (inside := scenario.is_inside(solution.state)).all():
        return solution
    row = int(inside.argmin())
    failure = SimulationError(f"it leaves the region by t = {solution.time[row]:.4g}")
    return Solution(solution.time[:row], solution.state[:row], solution.impulse_times, failure)


def _output_times(horizon: float, until: float | None) -> Floats:
    if horizon < _SHORTEST_HORIZON:
        raise InputError("the model's times are too short for floating point")
    early = np.geomspace(1e-3 * min(horizon, 10), horizon, _OUTPUT_TIMES)
    times = np.union1d(early[:-1], np.linspace(0, horizon, _OUTPUT_TIMES + 1))
    return times if until is None else np.append(times[times < until], until)


def _shared(solution: Solution, other: Solution) -> np.typing.NDArray[np.bool_]:
    """The rows of a solution at times that the other has too, and as often."""
    counts = [
        times.searchsorted(solution.time, "right") - times.searchsorted(solution.time)
        for times in (solution.time, other.time)
    ]
    return np.asarray(counts[0] == counts[1])


def _aligned(solution: Solution, other: Solution) -> tuple[Floats, Floats]:
    return solution.state[_shared(solution, other)], other.state[_shared(other, solution)]
