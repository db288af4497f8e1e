"""Runs a problem in its own kind of time, and makes a trajectory of the solution."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.models.model import Model
from fracverify.progress import progress
from fracverify.simulation.continuous import solve_continuous
from fracverify.simulation.discrete import solve_discrete
from fracverify.simulation.lowering import lower
from fracverify.simulation.problem import InitialValueProblem, Solution
from fracverify.simulation.request import Request, read_request
from fracverify.simulation.trajectory import Trajectory

_ALWAYS_SCANNED = 64


def simulate(
    model: Model[Any], until: float, *, tol: float = 1e-8, times: ArrayLike | None = None
) -> Trajectory:
    """A model of dynamics with no ranges. Under a controller the drive and the response run as printed."""
    form = model.about("synchronizes").form
    request = read_request(form.time, until, tol, times)
    problem = lower(form)
    hides_pulses = problem.size <= _ALWAYS_SCANNED or not form.is_autonomous
    return trajectory(dataclasses.replace(problem, hides_pulses=hides_pulses), request, model)


def trajectory(problem: InitialValueProblem, request: Request, model: Model[Any] | None = None) -> Trajectory:
    with progress("simulating", request.until) as report:
        solution = run(problem, request, report)
    if solution.failure is not None:
        raise solution.failure
    state, notes = solution.state[:, : len(problem.names)], problem.notes + solution.notes
    return Trajectory(solution.time, state, problem.names, solution.impulse_times, model, notes)


def run(
    problem: InitialValueProblem,
    request: Request,
    report: Callable[[float], None] = lambda done: None,
    budget: float = math.inf,
) -> Solution:
    """A run ends early, with no failure, once its work passes that of `budget` continuous steps."""
    solve = solve_discrete if problem.time == "discrete" else solve_continuous
    # Trial points may overflow. What is accepted is tested for that.
    with np.errstate(all="ignore"):
        solution = solve(problem, request, report, budget)
    return dataclasses.replace(solution, state=solution.state[:, : problem.own_size])
