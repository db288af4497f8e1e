"""Evidence for a right side that jumps: its equilibrium, and a norm for the continuous field around it."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.equilibria.points import Point
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.switching import continuous_model
from fracverify.checker.switches import has_signs, switches_of
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search import norms
from fracverify.search.declines import FAILED_ATTEMPT, why_declined
from fracverify.search.equilibria import evidence_of, guessed, nearest_point, zeros_of
from fracverify.search.float_fields import float_field


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    subject, reason = model.about(claim), "the right side has no sign, step or switch"
    for evidence in _equilibria(subject) if has_signs(subject.form) else ():
        try:
            continuous, its_claim, _ = continuous_model(subject, claim, Evidence(evidence), Ledger())
        except FAILED_ATTEMPT as problem:
            reason = why_declined(problem)
            continue
        found = norms.prove(continuous, its_claim, thorough=thorough)
        if found.verdict != "proved":
            return unknown(claim, f"With the jumps counted as slopes: {found.statement}", found.miss)
        return judge(model, claim, {"rule": "switching", **evidence, "network": found.given})
    return unknown(claim, reason)


def _equilibria(model: Model[Dynamics]) -> Iterator[dict[str, Any]]:
    """The origin, which needs no evidence, and then ever wider boxes around a zero."""
    yield {}
    if model.form.classes:
        return
    try:
        written_out = model.with_form(switches_of(model).form)
        field = float_field(written_out.at().form)
        state = zeros_of(field, at_most_one=True, enough=1)[0]
        guess = guessed(state, field, written_out) or nearest_point(state)
    except (*FAILED_ATTEMPT, IndexError):
        return
    tiny = Fraction(f"{1e-9 * (1 + abs(state).max()):.0e}")
    for radius in dict.fromkeys((guess.radius, max(guess.radius, tiny), max(2 * guess.radius, 100 * tiny))):
        yield {"equilibrium": evidence_of(Point(guess.centre, radius))}
