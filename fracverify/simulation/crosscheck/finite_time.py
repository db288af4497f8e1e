"""The cross-check of `finite-time-stable`: runs from the edge of the allowed starts, up to the horizon."""

import dataclasses
from typing import Any

import numpy as np

from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, InternalError, SimulationError
from fracverify.expressions.numeric import float_of
from fracverify.models.model import Model
from fracverify.simulation.bounds import as_float
from fracverify.simulation.crosscheck.scenarios import LARGE, Scenario, scenarios
from fracverify.simulation.crosscheck.starts import Start
from fracverify.simulation.request import Request
from fracverify.simulation.running import run

_TOL, _ALLOWANCE, _BUDGET = 1e-6, 1e-3, 600


def observe_finite_time(model: Model[Any], outcome: Outcome) -> Observation:
    try:
        found = scenarios(model, outcome.claim, envelopes=[], prove_steps=False)
        reached = [each for scenario in found for each in _peaks(scenario, max(4 // len(found), 1))]
    except (InputError, SimulationError) as error:
        return Observation(f"The runs could not be completed: {str(error).rstrip('.')}.")
    if not reached:
        return Observation("No trajectory could be followed for long enough to compare.")
    highest, until = max(size for size, _ in reached), max(time for _, time in reached)
    summary = f"From the edge of the allowed starts, the norm reaches {highest:.4g} by t = {until:.4g}."
    if outcome.verdict != "proved" or not outcome.figures.get("peak"):
        return Observation(summary, len(reached))
    share = highest / as_float(outcome.figures["peak"])
    if share > 1 + _ALLOWANCE:
        raise InternalError(
            f"a simulated trajectory crosses the proved bound for `{outcome.claim}`. {summary}"
        )
    return Observation(summary, len(reached), min(share, 1.0))


def _peaks(scenario: Scenario, count: int) -> list[tuple[float, float]]:
    """The largest norm of each run, and the time that it got to."""
    limits, size, found = scenario.form.finite_time, scenario.problem.own_size, []
    if limits is None:
        return []
    until, order = float_of(limits.until), float(limits.norm)
    until = until // 1 if scenario.form.time == "discrete" else until
    for index in range(min(count, 2 if size > LARGE else count) * (until > 0)):
        direction = (np.random.default_rng(index).normal(size=size) if index > 1 else np.ones(size)) * (
            -1
        ) ** index
        point = direction * float_of(limits.start) / np.linalg.norm(direction, order)
        problem = dataclasses.replace(scenario.problem, history=Start(point, point))
        solution = run(problem, Request(until, _TOL, None), budget=_BUDGET)
        if len(solution.time) > 1:
            found.append(
                (float(np.nanmax(np.linalg.norm(solution.state, order, axis=1))), float(solution.time[-1]))
            )
    return found
