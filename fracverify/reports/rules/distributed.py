"""A proof in which each distributed delay counts as a lag."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.distributed import lagged
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model = model.about(outcome.claim)
    is_endless = "history must be bounded" in outcome.statement
    proof.is_outline |= is_endless
    proof.say(
        "A distributed delay is the mass of its kernel times a mean of past values, with a sign where "
        "the kernel is negative. A norm is convex, so what it proves for every lag in the kernel's range "
        "holds for that mean. Below, each kernel therefore counts as a lag, with its mass in the weights."
        + " Against a power law, a kernel with no end costs no more than its mean lag, by Jensen's "
        "inequality." * is_endless
    )
    proof.within(lagged(model), outcome.claim, outcome.evidence["lagged"])
