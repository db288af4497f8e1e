"""Which starts are tried for a claim."""

from dataclasses import dataclass

import numpy as np

from fracverify.checker.kernel import Outcome
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact
from fracverify.models.claims import CLAIMS, Error
from fracverify.simulation.bounds import as_float
from fracverify.simulation.crosscheck.equilibria import equilibrium
from fracverify.simulation.crosscheck.scenarios import Scenario

_SIZES = (1.0, 10.0, 0.1, 300.0)
_SHARES_OF_REACH = (0.999, 0.9, 0.1, 0.999)
_SMALL_START = 0.01
_LOCAL_REACH = 3e-3
"""For a local claim with no proved radius, as a share of 1 + |equilibrium|."""
_TRIES = 400
_DENSE_ERROR = 1000


@dataclass(frozen=True, eq=False)
class Start:
    """A history that swings about `centre` with frequency `wave`, and is farthest from it at `point`."""

    centre: Floats
    point: Floats
    wave: float = 0.0

    def __call__(self, times: Floats) -> Floats:
        return np.asarray(self.point + (self.point - self.centre) * (np.cos(self.wave * times) - 1))


def centre_for(outcome: Outcome, scenario: Scenario, place: int) -> tuple[Floats | None, bool]:
    """What the starts are offset from, and whether a trajectory from there is subtracted."""
    error, envelope, size = CLAIMS[outcome.claim].error, outcome.envelope, scenario.form.size
    is_seen_in_pairs = outcome.claim != "locally-stable" and not (envelope or scenario.form.region)
    if error is Error.STATE:
        return np.zeros(size), False
    if error is Error.STATED:
        return _synchronized(outcome, scenario, place), False
    if error is Error.FROM_EQUILIBRIUM and not is_seen_in_pairs:
        found = equilibrium(outcome, scenario)
        if found is not None or envelope:
            return found, False
    within = (
        as_float(envelope.one_start_within) if envelope and envelope.one_start_within is not None else 1.0
    )
    return _inside(scenario, -min(_SMALL_START, within / 2) * _direction(scenario, place), None), True


def start_for(outcome: Outcome, scenario: Scenario, centre: Floats, index: int) -> Start | None:
    """None if no start was found in the region."""
    problem, direction = scenario.problem, _direction(scenario, index)
    is_stated = CLAIMS[outcome.claim].error is Error.STATED
    if is_stated:
        direction = _least_state_with_error(scenario, scenario.error_of(direction), _drives(outcome))
        direction /= np.linalg.norm(scenario.error_of(direction)) or 1.0
    if outcome.envelope and outcome.envelope.starts_within is not None:
        point = (
            centre + _SHARES_OF_REACH[index] * min(as_float(outcome.envelope.starts_within), 1e6) * direction
        )
    elif outcome.claim == "locally-stable" and not outcome.envelope:
        point = centre + _SHARES_OF_REACH[index] * _LOCAL_REACH * (1 + np.abs(centre).max()) * direction
    else:
        point = _SIZES[index] * direction + (centre if is_stated or scenario.form.region else 0)
        own = problem.history(np.zeros((1, 1)))[0]
        is_usable = 0 < np.abs(scenario.error_of(own) if is_stated else own - centre).max() < 1e100
        point = own if index == 0 and is_usable and not _drives(outcome) else point
    inside = _inside(scenario, point, centre)
    may_swing = scenario.may_swing and not scenario.form.region
    return None if inside is None else Start(centre, inside, 2.0 * (index % 2) * may_swing)


def _synchronized(outcome: Outcome, scenario: Scenario, place: int) -> Floats:
    """A state with no error. What the error does not read, such as a gain, starts as in the model."""
    form, envelope = scenario.form, outcome.envelope
    state = _without_links(scenario, np.random.default_rng(place).normal(size=form.size))
    state -= _least_state_with_error(scenario, scenario.error_of(state), [])
    is_unread = np.ones(form.size, dtype=np.bool_)
    is_unread[form.error.nonzero_columns() if form.error else slice(None)] = False
    state[is_unread] = scenario.problem.history(np.zeros((1, 1)))[0, is_unread]
    if envelope and envelope.one_start_within is not None:
        state *= min(1.0, 0.9 * as_float(envelope.one_start_within) / (float(np.linalg.norm(state)) or 1.0))
    for name, least in outcome.figures.get("gains_from", {}).items():
        state[form.states.index(name)] = as_float(exact(least))
    return state


def _drives(outcome: Outcome) -> list[int]:
    """The states that an envelope of a synchronization error confines at the start, if it does."""
    if outcome.model is None or not outcome.envelope or outcome.envelope.one_start_within is None:
        return []
    from fracverify.checker.error_system import error_system

    model = outcome.model.about(outcome.claim)
    return error_system(model).drives if CLAIMS[outcome.claim].error is Error.STATED else []


def _inside(scenario: Scenario, point: Floats, centre: Floats | None) -> Floats | None:
    """The point, or the first in the region on the way to the centre, or any that is no farther from it."""
    if not scenario.form.region:
        return point
    random, origin = np.random.default_rng(0), 0 * point if centre is None else centre
    offset, shares = point - origin, 0.7 ** np.arange(40)[:, None]
    scattered = _without_links(scenario, random.normal(size=(_TRIES, len(point))))
    scattered /= np.linalg.norm(scattered, axis=1, keepdims=True)
    if centre is None:
        own = scenario.problem.history(np.zeros((1, 1)))
        tries = np.vstack(
            [point, np.abs(point), 1.01 * own, np.geomspace(0.1, 1e3, _TRIES)[:, None] * scattered]
        )
    else:
        radii = np.linalg.norm(offset) * np.geomspace(1, 1e-4, _TRIES)[:, None]
        tries = origin + np.vstack([shares * offset, np.abs(offset), radii * scattered])
    inside = scenario.is_inside(tries)
    return np.asarray(tries[inside.argmax()]) if inside.any() else None


def _direction(scenario: Scenario, index: int) -> Floats:
    """A unit vector. The second is the first reversed."""
    direction = np.random.default_rng(max(index, 1)).normal(size=scenario.form.size) * (-1) ** index
    direction = _without_links(scenario, direction)
    return np.asarray(direction / np.linalg.norm(direction))


def _without_links(scenario: Scenario, states: Floats) -> Floats:
    """A chain has more starts than its equation. Those whose links are 0 are surely the equation's."""
    states[..., scenario.form.size - scenario.form.auxiliary :] = 0
    return states


def _least_state_with_error(scenario: Scenario, error: Floats, fixed: list[int]) -> Floats:
    """Among those that are 0 in the `fixed` places."""
    matrix = scenario.form.error
    if matrix is None:
        return error
    is_free = np.ones(matrix.shape[1])
    is_free[fixed] = 0
    if matrix.shape[1] <= _DENSE_ERROR:
        rows = matrix.floats * is_free
        gram = rows @ rows.T
        gram.flat[:: len(gram) + 1] += 1e-14 * np.trace(gram) + 1e-300
        return np.asarray(rows.T @ np.linalg.solve(gram, error))
    from scipy.sparse.linalg import lsqr

    return np.asarray(lsqr(matrix.sparse_floats() * is_free, error, atol=1e-13, btol=1e-13, iter_lim=200)[0])
