"""The cross-check of `settles`: runs from the model's own `initial`, past the proved time."""

import dataclasses
from typing import Any

import numpy as np

from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, InternalError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.models.model import Model
from fracverify.simulation.bounds import as_float
from fracverify.simulation.crosscheck.equilibria import equilibrium
from fracverify.simulation.crosscheck.scenarios import scenarios
from fracverify.simulation.problem import InitialValueProblem, Solution, natural_scale
from fracverify.simulation.request import Request
from fracverify.simulation.running import run

_TOL, _ERROR = 1e-6, 1e-4
_STEPS, _OUTPUT_TIMES = 1600, 151
_LONGEST_UNPROVED = 100.0


def observe_settling(model: Model[Any], outcome: Outcome) -> Observation:
    try:
        tried = scenarios(model, outcome.claim, envelopes=(), prove_steps=False)
    except InputError as error:
        return Observation(f"The runs could not be completed: {str(error).rstrip('.')}.")
    deadline = as_float(exact(outcome.figures["time"])) if outcome.verdict == "proved" else None
    times, unsettled = [], []
    for scenario in tried:
        centre = np.zeros(scenario.form.size) if scenario.form.error else equilibrium(outcome, scenario)
        until = min(scenario.until, _LONGEST_UNPROVED) if deadline is None else 1.5 * deadline or 1.0
        solution = _solve(scenario.problem, until, len(tried))
        if centre is None or solution is None:
            continue
        size = np.linalg.norm(scenario.error_of(solution.state - centre), axis=1)
        is_off = size > scenario.error_gain * _error(solution)
        last = float(solution.time[is_off].max(initial=0))
        if deadline is not None and last > deadline:
            raise InternalError(
                f"a trajectory has not settled at t = {last:.6g}, after the proved time {deadline:.6g}"
            )
        if is_off[-1]:
            unsettled.append((float(size[-1]), float(solution.time[-1])))
        else:
            times.append(last)
    count = len(times) + len(unsettled)
    if unsettled:
        return Observation(
            "From `initial`, the error is still {:.3g} at t = {:.4g}.".format(*max(unsettled)), count
        )
    if not times:
        return Observation("No trajectory could be followed for long enough to compare.")
    text = f"From `initial`, the error is too small to tell from 0 after about t = {max(times):.3g}."
    return Observation(text, count, max(times) / deadline if deadline else None)


def _solve(problem: InitialValueProblem, until: float, runs: int) -> Solution | None:
    budget = max(24, _STEPS * min(1, 8 / problem.own_size) ** 0.7 / runs)
    until = float(np.clip(until, 1e-100, 1e100))
    if problem.time == "discrete":
        request = Request(float(np.clip(np.floor(until), 1, 10 * budget)), _TOL, None)
    else:
        request = Request(until, _TOL, np.linspace(0, until, _OUTPUT_TIMES))
    try:
        solution = run(problem, request, budget=budget)
    except (InputError, SimulationError):
        return None
    kept = solution.time <= until
    return (
        dataclasses.replace(solution, time=solution.time[kept], state=solution.state[kept])
        if kept.sum() > 1
        else None
    )


def _error(solution: Solution) -> Floats:
    """A generous bound on the error of each row."""
    sizes = np.maximum.accumulate(np.linalg.norm(solution.state, axis=1))
    return np.asarray(_ERROR * (sizes + natural_scale(solution.state[0])))
