"""A proof that a start has one solution."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.models.model import Model
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    steps.network(proof, field.enclosed(model).field)
    proof.say(
        "A solution exists by Lemma @@the-box. No weight jumps, and the constants of @@switched-gains:b are"
    )
    weights = math("p = #", Evidence(outcome.evidence).numbers("weights"))
    proof.show(weights, *(proof.value(*each) for each in outcome.constants.items()))
    proof.conditions(outcome.conditions, "So Lemma @@uniqueness applies:")
