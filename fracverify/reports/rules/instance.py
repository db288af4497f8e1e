"""A refutation at one value of the ranges."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, parts
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    ((point, evidence),) = parts(model, Evidence(outcome.evidence))
    proof.say("Fix the ranges at the values in the statement.")
    proof.within(point, outcome.claim, evidence.data)
