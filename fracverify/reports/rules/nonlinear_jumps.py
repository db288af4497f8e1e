"""A proof in which a nonlinear jump counts as a linear one with an uncertain gain."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.nonlinear_jumps import with_linear_jumps
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.say(
        "By Lemma @@nonlinear-jumps, an impulse multiplies the error by a matrix $G$, whose entries lie in "
        "the ranges of the jump's slopes."
    )
    linear = with_linear_jumps(model.about(outcome.claim), outcome.claim)
    proof.within(linear, outcome.claim, outcome.evidence["linear"])
