"""Simulates a memristive network, and holds its solutions against what was proved."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, InternalError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import floats_of
from fracverify.families.memristive.stepper.intervals import Stepper
from fracverify.families.memristive.trusted.network import MemristiveDynamics
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.model import Model
from fracverify.progress import progress
from fracverify.simulation.bounds import Run, hold
from fracverify.simulation.crosscheck import observe
from fracverify.simulation.dispatch import Simulator
from fracverify.simulation.request import check_output_size, read_request
from fracverify.simulation.trajectory import Trajectory

_ROWS = 1001
_CHECK_TOL = 1e-8
_CHECK_ERROR = 1e-5
_LONGEST_CHECK = 200
"""In intervals."""


def simulate(
    model: Model[MemristiveDynamics], until: float, *, tol: float = 1e-8, times: ArrayLike | None = None
) -> Trajectory:
    request = read_request("continuous", until, tol, times)
    grid = np.linspace(0, request.until, _ROWS) if request.times is None else request.times
    check_output_size(len(grid), model.form.size, request.until)
    stepper = Stepper(model.form.network, request.tol)
    with progress("simulating", request.until) as report:
        state = stepper.run(stepper.initial, stepper.input, grid, report)
    names = tuple(f"x{i + 1}" for i in range(model.form.size))
    note = "Where weights jump, a start may have several solutions. This is one of them."
    return Trajectory(grid, state, names, model=model, notes=(note,) * model.form.network.switches)


class _Trials:
    """Solutions at the middle of the ranges, from `initial` and from starts in and around the box."""

    def __init__(self, model: Model[MemristiveDynamics]) -> None:
        self.network = model.at().form.network
        self.stepper = stepper = Stepper(self.network, _CHECK_TOL)
        self.random, self.count = np.random.default_rng(0), 6 if self.network.size <= 30 else 1
        self.horizon = _LONGEST_CHECK * (stepper.lengths.mean() if stepper.deviates else np.inf)
        self.horizon = min(self.horizon, 100 * _LONGEST_CHECK * stepper.neurons.longest_step)
        self.times = np.linspace(0, min(12 / stepper.decay.min(), self.horizon), 301)
        self.extent = (
            2 * (abs(stepper.transform @ stepper.input) + stepper.reach) / stepper.decay + stepper.corner
        )
        starts = [stepper.initial, *(self.start() for _ in range(self.count - 1))]
        self.states = [stepper.run(start, stepper.input, self.times) for start in starts]

    def start(self) -> Floats:
        return np.asarray(self.extent * self.random.uniform(-1, 1, len(self.extent)))


def _trials(model: Model[MemristiveDynamics]) -> _Trials:
    return model.derived(_Trials, lambda: _Trials(model))


def runs(model: Model[MemristiveDynamics], outcome: Outcome) -> list[Run]:
    """The sizes that a claim's envelope bounds."""
    if _is_general(model, outcome):
        return observe.runs(model, outcome)
    if outcome.envelope is None:
        return []
    trials, centre, width = _trials(model), np.zeros(model.form.size), 0.0
    if CLAIMS[outcome.claim].error is not Error.STATE:
        if "equilibrium" not in outcome.figures:
            return []
        centre = np.array(outcome.figures["equilibrium"], dtype=np.float64)
        width = float(outcome.figures["equilibrium_within"]) * model.form.size**0.5
    sizes = [np.linalg.norm(state - centre, axis=1) for state in trials.states]
    error = width + _CHECK_ERROR * float(np.linalg.norm(trials.extent))
    return [Run(trials.times, size, size[0] + width, "continuous", 1.0, error) for size in sizes]


def cross_check(model: Model[MemristiveDynamics], outcomes: Mapping[str, Outcome]) -> dict[str, Observation]:
    observations = {}
    for claim, outcome in outcomes.items():
        try:
            if (seen := _observe(model, outcome)) is not None:
                observations[claim] = seen
        except (SimulationError, InputError) as problem:
            observations[claim] = Observation(f"No solution could be computed: {problem}.")
    return observations


def _observe(model: Model[MemristiveDynamics], outcome: Outcome) -> Observation | None:
    if _is_general(model, outcome):
        return observe.cross_check(model, {outcome.claim: outcome}).get(outcome.claim)
    if outcome.verdict == "refuted" or outcome.claim == "unique":
        return None
    if outcome.claim == "recalls":
        return _observe_recall(_trials(model), outcome) if model.form.network.memory else None
    trials = _trials(model)
    count, until = len(trials.states), trials.times[-1]
    if "box" in outcome.figures:
        _hold_in_box(trials, *_box(outcome.figures["box"]))
    if outcome.envelope is not None and (found := runs(model, outcome)):
        tightness = max(hold(outcome.claim, outcome.envelope, run) for run in found)
        return Observation(f"{count} solution(s) up to t = {until:.3g} keep to the bound.", count, tightness)
    if outcome.verdict == "proved" or count == 1:
        return None
    spread = np.ptp([state[-1] for state in trials.states], axis=0).max()
    return Observation(f"At t = {until:.3g}, {count} solutions lie within {spread:.2g} of each other.", count)


def _is_general(model: Model[MemristiveDynamics], outcome: Outcome) -> bool:
    """Whether a general rule gave the verdict, on a model that the general simulator can run."""
    network, rules = model.form.network, [basis.name for basis in outcome.trusts]
    by_general_rule = bool(rules) and not any(name.startswith("memristive") for name in rules)
    return by_general_rule and not (network.switches or network.deviates)


def _box(figure: Mapping[str, Any]) -> tuple[Floats, Floats]:
    return np.array(figure["low"], dtype=np.float64), np.array(figure["high"], dtype=np.float64)


def _hold_in_box(trials: _Trials, low: Floats, high: Floats) -> None:
    fading = np.exp(-np.outer(trials.times, trials.stepper.decay))
    for state in trials.states:
        distance = np.maximum(np.maximum(low - state, state - high), 0)
        if (distance > distance[0] * fading + _CHECK_ERROR * (trials.extent + abs(state))).any():
            raise InternalError("a simulated trajectory does not approach the proved invariant box")


def _observe_recall(trials: _Trials, outcome: Outcome) -> Observation:
    promised = float(outcome.figures.get("time", np.inf))
    times = np.linspace(0, min(2 * promised or 1, trials.times[-1]), 101)
    recalled = []
    for pattern, probe in _noisy_probes(trials):
        state = trials.stepper.run(trials.stepper.initial, probe, times)
        right = (pattern * state / trials.stepper.corner).min(axis=1) >= 1 - _CHECK_ERROR
        if not right[times >= promised].all():
            raise InternalError("a simulated trajectory misses its pattern after the proved time of recall")
        recalled.append(right[-1])
    summary = f"{sum(recalled)} of {len(recalled)} probe(s) gave their pattern by t = {times[-1]:.3g}."
    return Observation(summary, len(recalled))


def _noisy_probes(trials: _Trials) -> Iterator[tuple[Floats, Floats]]:
    if (memory := trials.network.memory) is not None:
        noise, patterns, probes = (
            floats_of([memory.noise]),
            memory.patterns.evaluated({}),
            memory.probes.evaluated({}),
        )
        for pattern, probe in zip(patterns[: trials.count], probes, strict=False):
            yield pattern, probe + noise * trials.random.choice((-1, 1), len(probe))


SIMULATION = Simulator(simulate, cross_check, runs)
