"""A refutation by one member of a class of functions."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.member import with_members
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.say("Take the member of the class that the statement names.")
    chosen = with_members(model.about(outcome.claim), outcome.evidence["member"])
    proof.within(chosen, outcome.claim, outcome.evidence["evidence"])
