"""Proposes scalings to the frequency rule. Each frequency at which they fail joins the search's grid."""

import contextlib
import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, covers, judge, unknown
from fracverify.checker.loop.claims import has_constant_data, loop_for, rests_at_zero
from fracverify.checker.loop.gain import TooLarge, Transfer
from fracverify.checker.loop.links import Loop
from fracverify.checker.rule import Rejected
from fracverify.checker.rules.frequency import RULE, require_stable_centre, scaled_gain
from fracverify.exact.matrices import Floats
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED, FAILED_ATTEMPT, FLOAT_FAILURES, why_declined
from fracverify.search.equilibria import enclosed_equilibrium, nearest_point, sole_equilibrium
from fracverify.search.scalings import COMFORTABLE, Peak, Response, first_grid

_ROUNDS, _ENCLOSED_UP_TO, _AT_REST_FIRST_FROM, _GUESSED_FROM = 6, 50, 12, 32
_LARGEST_GAIN, _ROOMY_GAIN, _ROOM_FOR_ROUNDING = 0.9995, 0.99, 0.2


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool = True) -> Outcome:
    subject, outcome = model.about(claim), None
    for saturated in (True, False) if claim == "bounded" else (False,):
        found = _found(subject, claim, saturated)
        if isinstance(found, Rejected):
            # With one order and no delays, the miss of a norm tells a reader more.
            is_plain = subject.form.order is not None and not (
                subject.form.has_delays or subject.form.auxiliary
            )
            outcome = unknown(claim, found.reason, None if is_plain else found.miss)
            continue
        evidence = {"rule": "frequency", "scalings": found, **({"saturated": True} if saturated else {})}
        loop = loop_for(subject, claim, saturated=saturated)
        outcome = judge(model, claim, evidence | whereabouts(subject, claim, loop, thorough))
        if outcome.verdict == "proved":
            break
    assert outcome is not None
    return outcome


def has_too_much_gain(model: Model[Dynamics], claim: str) -> bool:
    """Then no quadratic norm decays either, as one would bound the loop gain (the KYP lemma)."""
    found = _found(model.about(claim), claim, saturated=False)
    return isinstance(found, Rejected) and found.miss is not None


@np.errstate(all="ignore")
def looks_provable(model: Model[Any], claim: str) -> bool:
    """A guess by floats for a large loop. It asks for room, as the exact bound is slow near a gain of 1."""
    if covers(RULE, model, claim) and model.form.size >= _GUESSED_FROM:
        with contextlib.suppress(*FAILED_ATTEMPT):
            subject = model.about(claim)
            loop = loop_for(subject, claim)
            if not isinstance(found := _scalings(subject, loop, checked=False), Rejected):
                return True
            subject.derived((_scalings, loop), lambda: found)
    return False


def _found(model: Model[Dynamics], claim: str, saturated: bool) -> list[Fraction] | Rejected:
    try:
        loop = loop_for(model, claim, saturated=saturated)
        return model.derived((_scalings, loop), functools.partial(_scalings, model, loop))
    except DECLINED as problem:
        return Rejected(why_declined(problem))


def whereabouts(model: Model[Dynamics], claim: str, loop: Loop, thorough: bool) -> dict[str, Any]:
    """Evidence on the equilibrium. A proof needs it only if t could move one."""
    if claim != "stable" or model.form.classes or rests_at_zero(loop):
        return {}
    if not has_constant_data(model.form):
        return enclosed_equilibrium(model)
    if not thorough:
        return {}
    if not model.ranges and model.form.size <= _ENCLOSED_UP_TO and (found := enclosed_equilibrium(model)):
        return found
    state = sole_equilibrium(model)
    return {} if state is None else {"near": list(nearest_point(state).centre)}


def _scalings(model: Model[Dynamics], loop: Loop, *, checked: bool = True) -> list[Fraction] | Rejected:
    try:
        return _exchange(model, loop, checked)
    except Rejected as rejection:
        return rejection
    except FLOAT_FAILURES:
        return Rejected("the model's numbers are too far apart for the search, which uses floats")


def _exchange(model: Model[Dynamics], loop: Loop, checked: bool) -> list[Fraction]:
    transfer = Transfer(loop)
    response, places = Response(transfer), first_grid(transfer)
    largest, enough = (_LARGEST_GAIN, COMFORTABLE) if checked else (_ROOMY_GAIN, _ROOMY_GAIN)
    require_room = functools.partial(_require_room, loop, largest)
    places = places if checked else places[::3]
    if transfer.size < _AT_REST_FIRST_FROM:
        places = np.append(-np.inf, places)
    else:
        response.add(np.array([-np.inf]))
        require_room(response.floor(), "at least")
        require_room(response.lower(enough), "about")
    for attempt in range(_ROUNDS):
        response.add(places)
        require_room(response.floor(), "at least")
        require_stable_centre(model, loop)
        before = response.logs
        require_room(peak := response.lower(enough), "about")
        scalings = _shortened(np.exp(response.logs), peak.gain)
        if not checked:
            return scalings
        try:
            scaled_gain(model, loop, Evidence({"scalings": scalings})).bound  # noqa: B018
        except TooLarge as failure:
            if attempt and response.logs is before:
                raise
            places = failure.places
        else:
            return scalings
    raise TooLarge(places)


def _shortened(scalings: Floats, gain: float) -> list[Fraction]:
    """Only their ratios count. Rounding each by a share x raises the gain by at most 2 x of itself."""
    digits = min(math.ceil(1 - math.log10(_ROOM_FOR_ROUNDING * (1 - gain))), 6)
    return [Fraction(f"{each:.{digits}g}") for each in scalings / scalings.max()]


def _require_room(loop: Loop, largest: float, peak: Peak, relation: str) -> None:
    if not np.isfinite(peak.gain):
        raise OverflowError
    if peak.gain > largest:
        frequency = np.exp(peak.place) * (np.pi if loop.linear.time == "discrete" else 1)
        raise Rejected(
            f"The frequency rule needs a loop gain below 1, but it is {relation} {peak.gain:.4g} "
            f"at the frequency {frequency:.3g}",
            Fraction(f"{peak.gain - largest:.3e}"),
        )
