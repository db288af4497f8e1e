"""Local stability, from a bound for all starts."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.say("We prove the bound for every start. It keeps near starts near.")
    proof.within(model.about(outcome.claim), "stable", outcome.evidence["stable"])
