"""A proof by a weighted maximum norm."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    network = field.enclosed(model)
    steps.network(proof, network.field)
    steps.converges(proof, network.field, network.longest, Evidence(outcome.evidence))
    proof.say(
        r"In the Euclidean norm of $n$ neurons the gain is at most $C \sqrt{n}$. "
        * (outcome.envelope is not None)
        + "Solutions exist by Lemma @@the-box. Any other equilibrium would be one of them, so there is none."
    )
