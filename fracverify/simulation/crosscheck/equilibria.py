"""The equilibrium that a claim speaks of, in floats."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fracverify.checker.kernel import Outcome
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.expressions.numeric import floats_of
from fracverify.simulation.bounds import as_float
from fracverify.simulation.collocation import collocation
from fracverify.simulation.convolution import ConvolutionMemory
from fracverify.simulation.crosscheck.scenarios import Scenario
from fracverify.simulation.implicit import ImplicitSolver, Step
from fracverify.simulation.problem import InitialValueProblem

_TIMES = np.array([0.0, 1.0, 2.0, 7.0])
_SHARP = 1e-12


def equilibrium(outcome: Outcome, scenario: Scenario) -> Floats | None:
    """The one that the outcome or the model names; else 0 if that is one; else where long steps settle."""
    figures, problem = outcome.figures, scenario.problem
    guess = _named(outcome.given)
    links = [0.0] * scenario.form.auxiliary
    if len(figures.get("equilibrium", ())) + len(links) == problem.own_size:
        guess = np.array([*(as_float(exact(entry)) for entry in figures["equilibrium"]), *links])
        if figures.get("equilibrium_within", 1) <= _SHARP * np.abs(guess).max():
            return guess
    elif guess is None and scenario.form.equilibrium:
        guess = np.append(floats_of(scenario.form.equilibrium), links)
    if (guess is None or not guess.any()) and _is_origin_an_equilibrium(problem):
        return np.zeros(problem.own_size)
    with np.errstate(all="ignore"):
        return _settled(problem, np.zeros(problem.own_size) if guess is None else guess)


def _named(evidence: Mapping[str, Any]) -> Floats | None:
    """The evidence must name the equilibrium where there may be others."""
    while "below" in evidence:
        evidence = evidence["below"]
    point = evidence.get("point")
    return None if point is None else np.array([as_float(exact(entry)) for entry in point])


def _steady_inputs(problem: InitialValueProblem, state: Floats) -> Floats:
    """With each switch fixed at its plain level."""
    steady = dataclasses.replace(problem, history=lambda times: np.tile(state, (len(times), 1)))
    inputs = steady.first_inputs()
    levels = inputs[0, 1 + problem.first_level : 1 + problem.size]
    inputs[0, problem.past] = inputs[0, 1 + problem.delays.state_of]
    inputs[0, problem.past.stop :] = np.concatenate([0 * levels, 1 + 0 * levels, 0 * levels, levels])
    return inputs


def _is_origin_an_equilibrium(problem: InitialValueProblem) -> bool:
    inputs = _steady_inputs(problem, np.zeros(problem.own_size)).repeat(len(_TIMES), axis=0)
    inputs[:, 0] = _TIMES
    return not problem.field(inputs).any()


def _settled(problem: InitialValueProblem, guess: Floats) -> Floats | None:
    """By implicit Euler steps of growing length."""
    own, ones, has_rate = problem.own_size, np.ones(problem.size), problem.orders > 0
    weights = ones.copy()
    for each in problem.convolutions:
        unit = dataclasses.replace(each, integrands=np.ones_like, states=each.states[:1])
        weights[each.states] = ConvolutionMemory(unit, np.ones_like, collocation(6), 1.0, 1e-12).at_start()
    x = _steady_inputs(problem, guess)[:, 1 : 1 + problem.size]
    overlap = np.ones((1, len(problem.delays.lags), 1)) if problem.delays.lags else None
    solver, length = ImplicitSolver(problem, 1, ones), 1e3
    for _ in range(60):
        inputs = _steady_inputs(problem, x[0, :own])
        inputs[:, problem.past] = 0
        coupling = np.where(has_rate, length, weights)[None, None, :]
        found = solver.solve(Step(inputs, x * has_rate, coupling, overlap), x, 1e-13, ones)
        if found is None:
            length /= 30
        elif length >= 1e9 and np.abs(found - x).max() <= 1e-11 * (1 + np.abs(x).max()):
            return np.asarray(found[0, :own])
        else:
            x, length = found, min(length * (1e3 if length >= 1e3 else 4), 1e15)
    return None
