"""The rest point that a proved `stable` speaks of, in floats."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.simulation.bounds import as_float
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.problem import Problem

_TIMES = np.array([0.0, 1.0, 2.0, 7.0])


def named_point(evidence: Mapping[str, Any]) -> Floats | None:
    """The rest point that the evidence names, as it must where there may be others."""
    while "below" in evidence:
        evidence = evidence["below"]
    point = evidence.get("point")
    return None if point is None else np.array([as_float(exact(entry)) for entry in point])


def rest_point(problem: Problem, guess: Floats | None) -> Floats | None:
    """Near the guess if there is one; else 0 if that is at rest; else where implicit Euler steps settle."""
    size, delays = problem.size, problem.delays
    inputs = np.zeros((len(_TIMES), 1 + size + len(delays.lag_of)))
    inputs[:, 0] = _TIMES
    if guess is None and not problem.field(inputs).any():
        return np.zeros(size)
    x = np.zeros((1, size)) if guess is None else guess[None, :]
    overlap = np.ones((1, len(delays.lags), 1)) if delays.lags else None
    ones = np.ones(size)
    solver, length = ImplicitSolver(problem, 1, ones), 1e3
    for _ in range(60):
        with np.errstate(all="ignore"):
            found = solver.solve(Step(inputs[:1], x, np.full((1, 1, size), length), overlap), x, 1e-13, ones)
        if found is None:
            length /= 30
        elif length >= 1e9 and np.abs(found - x).max() <= 1e-11 * (1 + np.abs(x).max()):
            return np.asarray(found[0])
        else:
            x, length = found, min(length * (1e3 if length >= 1e3 else 4), 1e15)
    return None
