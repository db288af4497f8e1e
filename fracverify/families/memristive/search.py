"""Decides the claims about a memristive network."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np

from fracverify.checker.envelope import Envelope
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.errors import InputError
from fracverify.exact.intervals import Unbounded
from fracverify.expressions.ranges import Undefined
from fracverify.families.memristive import counterexamples, proofs
from fracverify.models.claims import CLAIMS
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.cases import by_cases
from fracverify.search.declines import FAILED_ATTEMPT, why_declined
from fracverify.search.dispatch import Search

_PROOFS = {
    "bounded": proofs.bounded,
    "rest-point": proofs.stable,
    "stable": proofs.stable,
    "unique": proofs.unique,
    "recalls": proofs.recalls,
}
_COUNTEREXAMPLES = {
    "rest-point": counterexamples.two_equilibria,
    "stable": counterexamples.two_equilibria,
    "unique": counterexamples.two_solutions,
    "recalls": counterexamples.wrong_output,
}
_MOST_CORNERS = 8


def decide(model: Model[Dynamics], claim: str) -> Outcome:
    """By the memristive rules, and then by any general rule that covers the model."""
    own = _decide(model, claim) if claim in _PROOFS else None
    if own and (own.verdict != "unknown" or claim not in CLAIMS):
        return own
    from fracverify.search import dynamics

    general = dynamics.decide(model, claim)
    return own if own and general.verdict == "unknown" else general


def prove_any_kind(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    """A failure gives no miss, so that the rules which know the model's kind of equation explain it."""
    try:
        with np.errstate(all="ignore"):
            outcome = _prove(model, claim, thorough=thorough)
    except FAILED_ATTEMPT as problem:
        return unknown(claim, why_declined(problem))
    return outcome if outcome.verdict == "proved" else unknown(claim, outcome.statement)


def _decide(model: Model[Dynamics], claim: str) -> Outcome:
    try:
        with np.errstate(all="ignore"):
            outcome = _prove(model, claim, thorough=True)
            if outcome.verdict == "proved":
                return outcome
            return _refute(model, claim) or by_cases(model, claim, _prove) or _explained(outcome)
    except (Undefined, InputError) as problem:
        return unknown(claim, str(problem))
    except (Unbounded, OverflowError, np.linalg.LinAlgError):
        return unknown(claim, "an entry of the model has no bound that floating point can hold")


def _prove(model: Model[Any], claim: str, *, thorough: bool) -> Outcome:
    """The best of the first proofs, or else the reason why the plainest attempt failed."""
    tried: list[Outcome] = []
    for evidence in _PROOFS[claim](model.about(claim)):
        tried.append(judge(model, claim, evidence))
        proved = [outcome for outcome in tried if outcome.verdict == "proved"]
        # The first trap often gives a better rate than contraction everywhere.
        if proved and not (thorough and claim == "stable" and "stages" not in evidence):
            break
    return min(proved, key=_time_to_settle, default=tried[0])


def _explained(outcome: Outcome) -> Outcome:
    """A failed inequality is named by what it would have meant."""
    if outcome.miss is None:
        return outcome
    reason = outcome.statement[0].lower() + outcome.statement[1:]
    return unknown(outcome.claim, f"The plainest attempt does not show that {reason}", outcome.miss)


def _time_to_settle(outcome: Outcome) -> float:
    """Until the bound has fallen to a millionth of the start."""
    envelope = outcome.envelope
    if not isinstance(envelope, Envelope):
        return np.inf
    return float(np.log(1e6 * float(envelope.gain)) / float(envelope.rate))


def _refute(model: Model[Dynamics], claim: str) -> Outcome | None:
    for values in _instances(model) if claim in _COUNTEREXAMPLES else ():
        for evidence in _COUNTEREXAMPLES[claim](model.at(values) if values else model):
            whole = {"rule": "instance", "values": values, "evidence": evidence} if values else evidence
            if (outcome := judge(model, claim, whole)).verdict == "refuted":
                return outcome
    return None


def _instances(model: Model[Dynamics]) -> Iterator[dict[str, Fraction]]:
    """The middle of the ranges, and then some of their corners."""
    yield {name: span.middle for name, span in model.ranges.items()}
    if model.ranges:
        corners = product(*((span.lower, span.upper) for span in model.ranges.values()))
        yield {name: span.upper for name, span in model.ranges.items()}
        yield from (dict(zip(model.ranges, ends, strict=True)) for ends in islice(corners, _MOST_CORNERS))


SEARCH = Search(decide)
