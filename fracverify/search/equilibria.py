"""Looks for equilibria by Newton's method from many starts, and writes them as evidence."""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.equilibria.points import Point, equilibrium
from fracverify.checker.equilibria.steady import steady_field
from fracverify.checker.equilibria.zeros import krawczyk
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats, frozen, to_floats
from fracverify.exact.numbers import round_up
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED, FAILED_ATTEMPT
from fracverify.search.float_fields import FloatField, float_field
from fracverify.search.neighbours import hints

_SCALES = (0.5, 2.0, 10.0, 1000.0)
_TINY_RADII = (Fraction(1, 10**10), Fraction(1, 10**7))
_WIDENING, _FARTHEST_MOVE = 1.5, 0.25
_MOST_WIDENINGS = 8
_NEWTON_WORK = 10**6
_PATIENCE = 5
"""In a scan, a start is dropped if so many steps do not halve its residual."""
_BASIN = 0.05
_SECANTS_FROM = 300
_SECANT_STEPS, _SECANTS_KEPT = 300, 20
_FLOW_STEPS = 600
_FLOW_FROM = 8
"""From this size on Newton's method rarely converges from afar, so the starts first follow the flow."""


@np.errstate(all="ignore")
def zeros_of(field: FloatField, *, at_most_one: bool = False, enough: float = math.inf) -> list[Floats]:
    """Distinct zeros, the nearest to the origin first. The search may stop once it has `enough`."""
    if at_most_one and field.size >= _SECANTS_FROM and (only := _anderson(field)):
        return only
    if at_most_one and (only := _newton(field, np.zeros((1, field.size)), 1)):
        return only
    before = hints().get((zeros_of, field.size), [])
    found = _newton(field, np.array(before), len(before)) if len(before) > 1 else []
    if len(found) < max(2, len(before)):
        states = _starts(field.size, _NEWTON_WORK if enough == math.inf else _NEWTON_WORK // 3)
        if field.size >= _FLOW_FROM:
            states = np.vstack([states[:1], _flowed(field, states[1:])])
        found = _newton(field, np.vstack([states, *before]), enough)
    hints()[zeros_of, field.size] = found
    return sorted(found, key=lambda state: (float(f"{abs(state).sum():.6e}"), *state))


@np.errstate(all="ignore")
def zeros_near(field: FloatField, centre: Floats, known: list[Floats]) -> list[Floats]:
    """The known zeros, and any more from starts around the centre that are nearer than all of those."""
    reach = min((float(np.linalg.norm(state - centre)) for state in known), default=1 + abs(centre).max())
    offsets = _starts(field.size)
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-300
    shares = np.resize([1, 0.5, 0.1, 0.75, 0.25], len(offsets))[:, None]
    more = _newton(field, centre + reach * shares * offsets / lengths, math.inf)
    return known + [state for state in more if not any(np.allclose(state, old, 1e-6, 1e-11) for old in known)]


def verified(state: Floats, verify: Callable[[Evidence, Ledger], Point]) -> Point | None:
    """A point that `verify` accepts for a zero near the state: a short exact one, or else a tiny box."""
    for point in _options(state, nearness=1e-4):
        with contextlib.suppress(*DECLINED):
            return verify(Evidence(evidence_of(point)), Ledger())
    return None


def sole_equilibrium(model: Model[Any]) -> Floats | None:
    """Where to look for the equilibrium of a model that has one, at the middle of its ranges."""
    try:
        found = zeros_of(float_field(model.at().form), at_most_one=True, enough=1)
    except FAILED_ATTEMPT:
        return None
    return found[0] if found else None


def enclosed_equilibrium(model: Model[Any]) -> dict[str, Any]:
    """The evidence that says where it is, if it can be enclosed."""
    state = sole_equilibrium(model)
    point = None if state is None else verified(state, functools.partial(equilibrium, model))
    return {"equilibrium": evidence_of(point)} if point else {}


def nearest_point(state: Floats) -> Point:
    return _options(state, nearness=1e-13)[0]


def guessed(state: Floats, field: FloatField, model: Model[Any]) -> Point | None:
    """One unverified point, with a box that is wide enough for the zero to move with the model's ranges."""
    point = nearest_point(state)
    if not model.ranges:
        return point
    residual = to_floats(steady_field(model).values(point.middle).magnitude)
    if not residual.any():
        return point
    moved = (abs(np.linalg.inv(field.expansion(state[None])[1][0])) @ residual).max()
    near_enough = moved < _FARTHEST_MOVE * (1 + abs(state).max())
    return Point(point.centre, Fraction(f"{_WIDENING * moved:.2e}")) if near_enough else None


def followed(state: Floats, model: Model[Any]) -> Point | None:
    """A box that holds the zero as it moves with the ranges, widened until Krawczyk's operator keeps it."""
    point, field = nearest_point(state), steady_field(model)
    floor = Fraction(float(abs(state).max()) + 1e-3) / 10**10
    for _ in range(_MOST_WIDENINGS):
        images = zip(point.centre, krawczyk(field, point.box), strict=True)
        needed = [(image - Interval.point(entry)).magnitude for entry, image in images]
        if point.radii and all(map(operator.lt, needed, point.radii)):
            return point
        if max(needed) > 1 + abs(state).max():
            break
        radii = tuple(round_up(need * Fraction(5, 4) + floor, 3) for need in needed)
        point = Point(point.centre, max(radii), radii)
    return None


def evidence_of(point: Point) -> dict[str, Any]:
    return {"point": list(point.centre), "within": point.radius} | (
        {"radii": point.radii} if point.radii else {}
    )


def _options(state: Floats, nearness: float) -> list[Point]:
    digits = math.ceil(math.log10(max(abs(state).max(), 1e-3)))
    unit, entries = Fraction(10) ** digits, state.tolist()
    pairs = ((Fraction(entry).limit_denominator(1000), entry) for entry in entries)
    close = itertools.takewhile(lambda pair: abs(pair[0] - pair[1]) <= nearness * 10.0**digits, pairs)
    short = [fraction for fraction, _ in close]
    scale = unit / 10**12
    centre = tuple(
        Fraction(round(entry * 10.0 ** (12 - digits)) * scale.numerator, scale.denominator)
        for entry in entries
    )
    exact = [Point(tuple(short), Fraction(0))] if len(short) == len(entries) else []
    return exact + [Point(centre, unit * share) for share in _TINY_RADII]


@functools.lru_cache(8)
def _starts(size: int, work: int = _NEWTON_WORK) -> Floats:
    pairs = max(1, min(4 * size + 4, 24, work // size**2 // 4))
    directions = np.random.default_rng(0).normal(size=(pairs, size)).round(1)
    directions[0] = 1
    starts = directions * np.resize(_SCALES, pairs)[:, None]
    return frozen(np.vstack([np.zeros(size), starts, -starts]))


def _flowed(field: FloatField, states: Floats) -> Floats:
    """Euler steps of x' = F(x), with the step set by an estimate of the Jacobian's norm."""
    jacobian, probe = field.expansion(states[:1])[1][0], np.ones(field.size)
    for _ in range(8):
        probe = jacobian.T @ (jacobian @ (probe / np.linalg.norm(probe)))
    step = 1 / np.sqrt(np.linalg.norm(probe))
    for _ in range(_FLOW_STEPS):
        moves = np.nan_to_num(step * field.values(states), nan=0, posinf=0, neginf=0)
        states = states + moves
        if abs(moves).max() < 1e-5 * abs(states).max():
            break
    return states


def _anderson(field: FloatField) -> list[Floats]:
    """Euler steps, each corrected by a least-squares fit to the last few. It needs no Jacobian."""
    state = np.zeros(field.size)
    value = field.values(state[None])[0]
    if not (first := np.linalg.norm(value)):
        return [state]
    step = 1e-6 / np.linalg.norm(field.values(1e-6 / first * value[None])[0] - value)
    moves, changes = np.zeros((2, _SECANTS_KEPT, field.size))
    products = np.zeros((_SECANTS_KEPT, _SECANTS_KEPT))
    for index in np.arange(_SECANT_STEPS) % _SECANTS_KEPT:
        lengths = np.sqrt(products.diagonal()) + 1e-150
        shares = (
            np.linalg.lstsq(products / lengths / lengths[:, None], changes @ value / lengths)[0] / lengths
        )
        moves[index] = step * (value - shares @ changes) - shares @ moves
        state = state + moves[index]
        changes[index] = (following := field.values(state[None])[0]) - value
        value, products[index] = following, changes @ changes[index]
        products[:, index] = products[index]
        if not np.linalg.norm(value) > 1e-13 * first:
            return [state] if np.isfinite(value).all() else []
    return []


def _newton(field: FloatField, states: Floats, enough: float) -> list[Floats]:
    """A step that does not lower the residual is tried again at a third of its length."""
    found: list[Floats] = []
    identity, residuals = np.eye(field.size), np.full(len(states), np.inf)
    steps, steepest = np.zeros_like(states), None
    earlier = residuals
    for count in range(1, 41 if field.size <= 100 else 13):
        values, jacobians = field.expansion(tried := states - steps)
        sizes, slopes = abs(values).max(axis=1), abs(jacobians).max(axis=(1, 2))
        better = (sizes < residuals) & np.isfinite(slopes)
        if steepest is None:
            steepest = np.sort(np.where(np.isfinite(slopes), slopes, 0))[len(slopes) // 2]
        states, residuals = np.where(better[:, None], tried, states), np.where(better, sizes, residuals)
        steps /= 3
        # The shift keeps a singular Jacobian solvable, as on a line of equilibria.
        shifted = jacobians[better] - (1e-13 * slopes[better] + 1e-300)[:, None, None] * identity
        steps[better] = np.linalg.solve(shifted, values[better, :, None])[..., 0]
        lengths, reach, aims = abs(steps).max(axis=1), abs(states).max(axis=1), states - steps
        settled = better & (lengths <= 1e-9 * reach + 1e-14)
        ended = settled | (better & (sizes <= 1e-12 * steepest * reach))
        going = ~ended & (lengths > 1e-9 * reach) & np.isfinite(lengths)
        if ended.any():
            found = _distinct(found, np.vstack([aims[settled], states[ended & ~settled]]))
        if 1 < enough < math.inf:
            # A scan drops a start that is about to reach a known zero, or that makes no headway.
            for known in found:
                going &= abs(aims - known).max(axis=1) > np.minimum(lengths, _BASIN * abs(known).max())
            if count % _PATIENCE == 1:
                going, earlier = going & (2 * residuals < earlier), residuals
        if len(found) >= enough or not going.any():
            break
        states, steps, residuals, earlier = states[going], steps[going], residuals[going], earlier[going]
    return found


def _distinct(known: list[Floats], more: Floats) -> list[Floats]:
    states, found = np.vstack([*known, more[np.isfinite(more).all(axis=1)]]), []
    while len(states):
        found.append(states[0])
        states = states[abs(states - states[0]).max(axis=1) > 1e-6 * abs(states).max(axis=1) + 1e-11]
    return found
