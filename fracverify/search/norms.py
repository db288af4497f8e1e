"""Looks for a norm of the error that decays, and for the most useful envelope that it gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.checker.envelope import AnyEnvelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.network.claims import rests_at_zero
from fracverify.checker.network.field import Field
from fracverify.checker.rule import Rejected
from fracverify.checker.rules.network import apply, field_for, witness_of
from fracverify.exact.numbers import decimal_text
from fracverify.models.claims import CLAIMS
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED, FLOAT_FAILURES, why_declined
from fracverify.search.equilibria import enclosed_equilibrium, nearest_point, sole_equilibrium
from fracverify.search.rates import best_decay
from fracverify.search.trials import TrialLedger
from fracverify.search.usefulness import Curve, ranked
from fracverify.search.witnesses.perron import Proposal, contenders, weighted_norms

_BOTH_ROUTES_UP_TO = 300
_TUNED_UP_TO = 900
_SCREEN_FROM = 40
"""From this size on, the exact pass over a weighted norm is skipped if floats show that it has lost."""


@dataclass(frozen=True)
class _Candidate:
    evidence: dict[str, Any]
    envelope: AnyEnvelope | None

    @property
    def radius(self) -> Fraction:
        return self.envelope.radius if self.envelope else Fraction(0)


@dataclass(frozen=True)
class _Failure:
    reason: str
    miss: Fraction | None = None
    margin: float = -np.inf


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool = True, tuned: bool = True) -> Outcome:
    """The most useful envelope from one witness or, if not `thorough`, the first that holds.

    If not `tuned`, the only quadratic norm is the Euclidean one.
    """
    failures = [_Failure("no norm was found that decays")]
    routes = []
    for saturated in (False, True) if claim == "bounded" else (False,):
        candidates = []
        for candidate in _candidates(model.about(claim), claim, saturated, thorough, tuned, failures):
            if not thorough and (outcome := judge(model, claim, candidate.evidence)).verdict == "proved":
                return outcome
            candidates.append(candidate)
        routes.append(ranked(candidates, lambda candidate: Curve.of(candidate.envelope)))
        if routes[-1] and (not routes[-1][0].radius or model.form.size > _BOTH_ROUTES_UP_TO):
            break
    for route in sorted(filter(None, routes), key=lambda route: route[0].radius):
        for candidate in route:
            outcome = judge(model, claim, candidate.evidence)
            if outcome.verdict == "proved":
                return outcome
            failures.append(_Failure(outcome.statement, outcome.miss))
    closest = max(reversed(failures), key=lambda failure: (failure.margin, failure.miss is not None))
    return unknown(claim, closest.reason, closest.miss)


def _candidates(
    model: Model[Dynamics], claim: str, saturated: bool, thorough: bool, tuned: bool, failures: list[_Failure]
) -> Iterator[_Candidate]:
    try:
        field = field_for(model, claim, saturated=saturated)
        for proposal in norm_proposals(model, field, claim == "bounded", thorough, tuned):
            tried = _tried(model, claim, field, proposal, thorough)
            if isinstance(tried, _Failure):
                failures.append(tried)
            else:
                yield tried
    except DECLINED as problem:
        failures.append(_Failure(why_declined(problem)))
    except FLOAT_FAILURES:
        failures.append(_Failure("the model's numbers are too far apart for the search, which uses floats"))


def norm_proposals(
    model: Model[Dynamics], field: Field, for_radius: bool, thorough: bool, tuned: bool = True
) -> Iterator[Proposal]:
    needs_decay = not thorough and field.timing.schedule is None
    weighted = [
        one
        for one in weighted_norms(field, for_radius=for_radius)
        if (not needs_decay or one.margin > -1e-9)
        and not (field.timing.mixed and one.evidence["norm"] == "sum")
    ]
    if field.size < _SCREEN_FROM:
        yield from weighted
    seen = [*weighted]
    # At this size a matrix inequality costs many times what a weighted norm does.
    suffices = field.size > limits.NEURONS and any(one.margin > 0 for one in weighted)
    if not suffices and _may_gain_from_a_quadratic_norm(field):
        if field.size > _TUNED_UP_TO or not tuned:
            from fracverify.search.witnesses.level import quadratic_norms
        else:
            from fracverify.search.witnesses.quadratic import quadratic_norms

        quadratic: Iterable[Proposal] = quadratic_norms(field, thorough=thorough)
        for proposal in (
            model.derived((quadratic_norms, field), lambda: list(quadratic)) if thorough else quadratic
        ):
            seen.append(proposal)
            yield proposal
    if suffices and field.timing.schedule is None and not (for_radius or field.delayed):
        # The margin is then the rate, so floats can choose.
        yield ranked([one for one in weighted if one.margin > 0], lambda one: one.curve)[0]
    elif field.size >= _SCREEN_FROM:
        yield from contenders(weighted, seen, keeps=field.timing.keeps)


def _may_gain_from_a_quadratic_norm(field: Field) -> bool:
    network = field.form
    if network.amplification or field.timing.keeps_for_ever or field.timing.mixed:
        return False
    if field.size == 1:
        # Only its test at vertices knows that two entries share a range.
        return bool(network.linear.names & field.main_term.weights.names)
    coupled = any(field.main.slopes.magnitude) or not network.linear.is_diagonal
    return coupled or bool(field.delayed or field.timing.schedule)


def _whereabouts(model: Model[Dynamics], thorough: bool) -> dict[str, Any]:
    """Evidence on the equilibrium. The proof needs it only if t or the impulses could move one."""
    form = model.form
    if form.classes:
        return {}
    if not form.is_steady or (
        form.impulses and (form.impulses.add or form.impulses.gain != Matrix.identity(form.size))
    ):
        return enclosed_equilibrium(model)
    state = sole_equilibrium(model) if thorough else None
    return {} if state is None else {"near": list(nearest_point(state).centre)}


def _tried(
    model: Model[Dynamics], claim: str, field: Field, proposal: Proposal, thorough: bool
) -> _Candidate | _Failure:
    norm, found = proposal.evidence["norm"], ""
    try:
        witness = witness_of(field, CLAIMS[claim].error, Evidence(proposal.evidence), TrialLedger())
        given = witness.inequality
        constants = (
            {"c": given.c} | ({"b": given.b} if given.b else {}) | ({"mu": given.mu} if given.mu else {})
        )
        found = ", with " + ", ".join(
            f"{name} = {decimal_text(value, 4)}" for name, value in constants.items()
        )
        only = "comparison" if claim == "almost-periodic" else None
        choice = best_decay(given, witness.timing, only=only, thorough=thorough)
        evidence: dict[str, Any] = {"rule": "network", "witness": proposal.evidence, "decay": choice.evidence}
        evidence |= {"saturated": True} if field.saturated else {}
        if claim == "stable" and not rests_at_zero(field):
            evidence |= model.derived((_whereabouts, thorough), lambda: _whereabouts(model, thorough))
        envelope = apply(model, claim, Evidence(evidence), TrialLedger()).envelope if thorough else None
    except Rejected as rejection:
        attempt = f"The {norm.replace('keep', 'max')} norm came closest"
        if field.timing.mixed:
            attempt = "Among the norms only the max norm covers several orders. It was tried"
        reason = f"{attempt}{found}. It does not show that {rejection.reason}"
        return _Failure(
            reason if rejection.miss is not None else rejection.reason, rejection.miss, proposal.margin
        )
    return _Candidate(evidence, envelope)
