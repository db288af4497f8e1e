"""Looks for evidence on errors under a mismatch or a nonlinear control, and on finite times and rates."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.control.subject import Subject, drive_field, subject_of
from fracverify.checker.enclosures import Enclosures
from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, covers, judge, unknown
from fracverify.checker.network.weighted import max_norm
from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.rules import controlled, network, settling
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import decimal_below
from fracverify.expressions.ranges import value_range
from fracverify.expressions.summands import ONE, affine_parts
from fracverify.expressions.tree import Name, Number, calls, is_zero, number
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.corners import is_network
from fracverify.search.declines import DECLINED, FAILED_ATTEMPT, why_declined
from fracverify.search.equilibria import nearest_point, sole_equilibrium
from fracverify.search.norms import norm_proposals
from fracverify.search.rates import best_decay
from fracverify.search.trials import TrialLedger
from fracverify.search.usefulness import Curve, ranked
from fracverify.search.witnesses.perron import weighted_norms

_Evidence = dict[str, Any]
_Completion = Callable[[Model[Dynamics], str, Subject, _Evidence, bool], Iterator[_Evidence]]
_SMALL = 100
_ROOM = Fraction(1001, 1000)
_LATEST = Fraction(10) ** 60
_WORTH_A_CONDITION = 2
"""A bound on the drive limits the envelope's starts, so it must at least halve the radius."""


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    subject = model.about(claim)
    if claim == "stable" and not (
        subject.form.remainder or subject.form.behaviour or _has_steep_terms(subject)
    ):
        return unknown(claim, "")
    if claim == "synchronizes" and _is_for_the_norms(model, claim):
        return unknown(claim, "")
    outcomes = list(_outcomes(model, claim, _with_envelope, thorough))
    proved = [outcome for outcome in outcomes if outcome.verdict == "proved"]
    if not proved:
        return _closest(outcomes)
    least = min(map(_weighed_radius, proved))
    near = [outcome for outcome in proved if _weighed_radius(outcome) <= least * Fraction(21, 20)]
    return ranked(near, lambda outcome: Curve.of(outcome.envelope))[0]


@np.errstate(all="ignore")
def prove_settling(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    outcomes = list(_outcomes(model, claim, _with_time, thorough))
    proved = [outcome for outcome in outcomes if outcome.verdict == "proved"]
    return min(proved, key=lambda outcome: outcome.figures["time"]) if proved else _closest(outcomes)


def _is_for_the_norms(model: Model[Dynamics], claim: str) -> bool:
    """With no control law and no mismatch, this search would only repeat theirs."""
    subject = model.about(claim)
    if is_network(subject.form) and not _has_steep_terms(subject) and covers(network.RULE, model, claim):
        with contextlib.suppress(*FAILED_ATTEMPT):
            return bool(network.field_for(subject, claim).jacobians)
    return False


def _outcomes(model: Model[Dynamics], claim: str, complete: _Completion, thorough: bool) -> Iterator[Outcome]:
    about = model.about(claim)
    for setting in _settings(about, claim):
        is_exact = False
        try:
            subject = subject_of(about, claim, Evidence(setting), Ledger())
            for evidence in complete(about, claim, subject, setting, thorough):
                yield (outcome := judge(model, claim, evidence))
                is_exact |= outcome.verdict == "proved" and not (outcome.envelope and outcome.envelope.radius)
                if outcome.verdict == "proved" and not thorough:
                    return
        except FAILED_ATTEMPT as problem:
            yield unknown(
                claim, why_declined(problem), problem.miss if isinstance(problem, Rejected) else None
            )
        if is_exact:
            return


def _settings(model: Model[Dynamics], claim: str) -> Iterator[_Evidence]:
    """What to measure the error from, and which bound on the drive to use."""
    is_stated = CLAIMS[claim].error is Error.STATED and model.form.error is not None
    # Without a box, an amplification that varies has no slopes, and it takes long to learn that.
    yield from () if is_stated and _is_amplified(model) else [{}]
    if is_stated:
        boxes = [box for saturated in (True, False) for box in _drive_boxes(model, claim, saturated)]
        yield from ({"drive": box} for box in sorted(boxes, key=_breadth)[:1])
        yield from [{}] if not boxes and _is_amplified(model) else ()
    elif any(targets := _relay_targets(model.form)):
        yield {"centre": targets}
    elif not model.form.classes and (state := sole_equilibrium(model)) is not None:
        point = nearest_point(state)
        yield from [{"centre": list(point.centre)}] * (any(point.centre) and not point.radius)


def _is_amplified(model: Model[Dynamics]) -> bool:
    with contextlib.suppress(*FAILED_ATTEMPT):
        return bool(drive_field(model, saturated=False).form.amplification)
    return False


def _relay_targets(form: Dynamics) -> list[Fraction]:
    """For each state, where a sign of that state alone in its own equation changes."""
    targets = [Fraction(0)] * form.size
    for i, (state, entry) in enumerate(
        zip(form.states, form.field if form.size <= _SMALL else (), strict=False)
    ):
        for node in calls(entry):
            parts = (
                affine_parts(node.args[0], [state])
                if node.function == "sign" and node.names == {state}
                else None
            )
            if not parts or is_zero(slope := parts[Name(state)]):
                continue
            if isinstance(target := -parts.get(ONE, number(0)) / slope, Number):
                targets[i] = target.value
    return targets


def _drive_boxes(model: Model[Dynamics], claim: str, saturated: bool) -> Iterator[_Evidence]:
    with contextlib.suppress(*FAILED_ATTEMPT):
        field = drive_field(model, saturated=saturated)
        for proposal in weighted_norms(field, for_radius=True):
            if proposal.evidence["norm"] != "max" or proposal.margin <= 0:
                continue
            evidence = Evidence(proposal.evidence)
            level = max_norm(field, Error.STATE, evidence, TrialLedger()).floor or Fraction(1)
            if claim == "settles":
                history = {**model.ranges, "t": Interval(-field.timing.lag, Fraction(0))}
                starts = (value_range(model.form.initial[j], history) for j in error_system(model).drives)
                weights = map(to_fraction, evidence.positive("p"))
                level = max(
                    level, *(Fraction(span.magnitude) / p for span, p in zip(starts, weights, strict=True))
                )
            yield {**proposal.evidence, "saturated": saturated, "level": -decimal_below(-level * _ROOM, 5)}


def _breadth(box: _Evidence) -> Fraction:
    return Fraction(box["level"]) * sum(map(to_fraction, Evidence(box).positive("p")))


def _with_envelope(
    model: Model[Dynamics], claim: str, subject: Subject, setting: _Evidence, thorough: bool
) -> Iterator[_Evidence]:
    for_radius, failure, is_found = (
        not CLAIMS[claim].vanishes,
        Rejected("no norm was found that decays"),
        False,
    )
    if not for_radius:
        controlled.require_outweighed(subject, "<=", TrialLedger())
    for proposal in norm_proposals(model, subject.field, for_radius, thorough):
        try:
            witness = controlled.forced_witness(subject, claim, Evidence(proposal.evidence), TrialLedger())
            decay = best_decay(witness.inequality, witness.timing, thorough=thorough).evidence
        except Rejected as rejection:
            is_nearer = failure.miss is None or (rejection.miss is not None and rejection.miss < failure.miss)
            failure = rejection if is_nearer else failure
            continue
        is_found = True
        yield {"rule": "controlled", **setting, "witness": proposal.evidence, "decay": decay}
    if not is_found:
        raise failure


def _with_time(
    model: Model[Dynamics], claim: str, subject: Subject, setting: _Evidence, thorough: bool
) -> Iterator[_Evidence]:
    field = subject.field
    controlled.require_outweighed(subject, "<", TrialLedger())
    pulls = [-Fraction(end) for end in field.outward]
    # Weights that even out the relays serve where the decay does little.
    even = {"sum": [1 / pull for pull in pulls], "max": pulls}
    witnesses: list[_Evidence] = [
        {"norm": norm, "p": [decimal_below(x, 6) for x in p]} for norm, p in even.items()
    ]
    witnesses += [proposal.evidence for proposal in weighted_norms(field, for_radius=False)]
    for witness in witnesses:
        given, start, pull = settling.descent_of(model, subject, Evidence(witness), TrialLedger())
        require = functools.partial(
            settling.require_zero_by, given=given, timing=field.timing, start=start, pull=pull
        )
        yield {"rule": "settling", **setting, "witness": witness, "time": _earliest(require) if start else 0}


def _earliest(require: Callable[..., None]) -> Fraction:
    """To five digits, or a late time that fails too."""

    def suffices(time: Fraction) -> bool:
        with contextlib.suppress(*DECLINED):
            require(time, ledger=TrialLedger())
            return True
        return False

    late = Fraction(1)
    while not suffices(late):
        if late >= _LATEST:
            return Fraction(10**6)
        late *= late if late > 1000 else Fraction(4)
    early = late / 4
    while suffices(early) and early > 1 / _LATEST:
        late, early = early, early / 16
    while late > early * Fraction(10001, 10000):
        middle = decimal_below(Fraction(float(early) ** 0.5 * float(late) ** 0.5), 6)
        early, late = (early, middle) if suffices(middle) else (middle, late)
    return late


def _has_steep_terms(model: Model[Dynamics]) -> bool:
    parts = Enclosures(model, model.form)
    with contextlib.suppress(*DECLINED):
        return not all(
            parts.slopes(each).is_finite for term in model.form.terms for each in set(term.activation)
        )
    return False


def _weighed_radius(outcome: Outcome) -> Fraction:
    radius = outcome.envelope.radius if outcome.envelope else Fraction(0)
    return radius * (_WORTH_A_CONDITION if "drive" in outcome.given else 1)


def _closest(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: (outcome.miss is None, outcome.miss or 0))
