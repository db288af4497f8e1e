"""A proof by the box that bounded activations leave."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    steps.network(proof, field.enclosed(model).field)
    proof.say(
        "Lemma @@the-box gives the box. By @@the-box:a and the triangle inequality, the rate is the least "
        "$d_i$, and the "
        "radius is the length of the vector of the $(|I_i| + R_i)/d_i$."
    )
    proof.printed.update(outcome.conditions)
