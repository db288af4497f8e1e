"""Proposes evidence for the rules by characteristic roots."""

import contextlib
import functools

import numpy as np

from fracverify.checker.equilibria.choice import holds_equilibrium, in_region, requested_point
from fracverify.checker.equilibria.linearisation import linearisation
from fracverify.checker.equilibria.points import Point, equilibrium
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.spectra.guesses import root_on_axis
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Call, Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT, why_declined
from fracverify.search.equilibria import (
    enclosed_equilibrium,
    evidence_of,
    followed,
    nearest_point,
    verified,
    zeros_near,
    zeros_of,
)
from fracverify.search.float_fields import float_field
from fracverify.search.neighbours import hints

_MOST_NAMED = 5
_OWN_FUNCTION = "the given Lyapunov function is to be tested"


def by_spectrum(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    if model.form.lyapunov is not None:
        return unknown(claim, _OWN_FUNCTION)
    subject = model.about(claim)
    # Under impulses the equilibrium is part of the proof. Otherwise it is only for the reader.
    if claim == "stable" and (thorough or subject.form.impulses) and _has_stable_roots(subject):
        return judge(model, claim, {"rule": "spectrum", **enclosed_equilibrium(subject)})
    return judge(model, claim, {"rule": "spectrum"})


def by_linearisation(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    if model.form.lyapunov is not None:
        return unknown(claim, _OWN_FUNCTION)
    try:
        point = chosen_point(model.about(claim))
    except FAILED_ATTEMPT as problem:
        return unknown(claim, why_declined(problem))
    return judge(model, claim, {"rule": "linearisation", **evidence_of(point)})


def chosen_point(model: Model[Dynamics]) -> Point:
    """A box for the equilibrium that `locally-stable` is about. Raises Rejected if there is no such one."""
    return model.derived(chosen_point, lambda: _chosen_point(model))


def crossing_frequency(outcome: Outcome) -> float | None:
    """Of a root next to the axis, if the outcome is by characteristic roots and has one."""
    model, given = outcome.model, outcome.given
    if given.get("rule") == "instance" and model is not None:
        model, given = model.at(given["values"]), given["evidence"]
    if model is None or given.get("rule") not in ("spectrum", "linearisation", "unstable-rest-point"):
        return None
    point = Point(tuple(given["point"]), given["within"]) if "point" in given else None
    with contextlib.suppress(*FAILED_ATTEMPT), np.errstate(all="ignore"):
        linear = linearisation(
            (model.at() if model.ranges else model).about(outcome.claim), outcome.claim, point
        )
        frequency = None if linear.form.impulses else root_on_axis(linear.characteristic({}))
        return frequency and float(f"{frequency:.8g}")
    return None


def is_linear(model: Model[Dynamics], claim: str) -> bool:
    """Whether the error obeys a linear equation with constant factors."""
    with contextlib.suppress(*FAILED_ATTEMPT):
        return linearisation(model.about(claim), claim).is_exact
    return False


def _has_stable_roots(model: Model[Dynamics]) -> bool:
    with contextlib.suppress(*FAILED_ATTEMPT):
        return linearisation(model, "stable").spectrum.side == "outside"
    return False


@np.errstate(all="ignore")
def _chosen_point(model: Model[Dynamics]) -> Point:
    wanted, origin = requested_point(model), Point.origin(model.form.size)
    first = wanted or origin
    if in_region(model, first.box) is not False and holds_equilibrium(model, first):
        return first
    demand(model.form.is_steady, f"the field depends on t, and is not proved to vanish at {first}")
    middle = model.at() if model.ranges else model
    field = float_field(middle.form)
    if first is origin and in_region(middle, origin.box) is not False and holds_equilibrium(middle, origin):
        states: list[Floats] = [np.zeros(field.size)]
    else:
        key = (_candidates, middle.form, wanted)
        states = hints()[key] = hints().get(key) or _candidates(middle, wanted)
    demand(bool(states), f"no equilibrium was found{' in the region' if model.form.region else ''}")
    if wanted is None and len(states) > 1:
        named = ", ".join(str(nearest_point(state)) for state in states[:_MOST_NAMED])
        raise Rejected(
            f"there are several equilibria, such as {named}; choose one with the key `equilibrium`"
        )
    point = _enclosed(states[0], model)
    if point is None:
        raise Rejected(
            f"the equilibrium near {nearest_point(states[0])} could not be enclosed: it is degenerate, "
            "or it moves too far over the ranges"
        )
    _require_chosen_at_ends(model, point)
    return point


def _enclosed(state: Floats, model: Model[Dynamics]) -> Point | None:
    """Next to a bifurcation, the round number that is close to the state may be another equilibrium."""
    point = verified(state, functools.partial(equilibrium, model))
    if point and not point.radius and point != nearest_point(state):
        with contextlib.suppress(*FAILED_ATTEMPT):
            own = followed(state, model)
            return own if own and own.is_apart_from(point) else point
    return point or followed(state, model)


def _require_chosen_at_ends(model: Model[Dynamics], point: Point) -> None:
    """Another equilibrium may appear, or come nearer, in a part of the ranges."""
    if model.form.names(ignoring=("orders", "terms.read.length", "delayed.lag")).isdisjoint(model.ranges):
        return
    for end in ("lower", "upper"):
        there = _chosen_point(model.at({name: getattr(span, end) for name, span in model.ranges.items()}))
        demand(not there.is_apart_from(point), "which equilibrium is meant changes within the ranges")


def _candidates(model: Model[Dynamics], wanted: Point | None) -> list[Floats]:
    """The equilibria in the region, the nearest to the wanted point first."""
    form, field = model.form, float_field(model.form)
    centre = _middle_of_region(form) if wanted is None else np.array(wanted.centre, dtype=float)
    states = zeros_near(field, centre, zeros_of(field)) if centre.any() or wanted else zeros_of(field)
    states = [state for state in states if in_region(model, nearest_point(state).box) is not False]
    if form.impulses:
        states = [state for state in states if verified(state, functools.partial(equilibrium, model))]
    return sorted(states, key=lambda state: float(np.linalg.norm(state - centre)))


def _middle_of_region(form: Dynamics) -> Floats:
    """From the conditions that bound one state by a number."""
    ends: dict[str, list[float]] = {state: [] for state in form.states}
    for condition in form.region:
        sides = condition.args if isinstance(condition, Call) and len(condition.args) == 2 else ()
        for state, end in (sides, sides[::-1]) if sides else ():
            if isinstance(state, Name) and state.name in ends and not end.names:
                ends[state.name].append(float_of(end))
    return np.array([np.mean(found or 0) for found in ends.values()])
