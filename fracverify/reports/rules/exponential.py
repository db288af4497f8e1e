"""An exponential rate, from a verdict on stability."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.within(model.about(outcome.claim), "stable", outcome.evidence["stable"])
    if outcome.verdict == "refuted":
        proof.say("What is not stable is not exponentially stable.")
    elif "starts afresh" in outcome.statement:
        proof.say(
            "The model starts afresh with each period, so by Lemma @@repeating-bound the decay is "
            "exponential."
        )
    else:
        proof.say(
            r"At order 1, $E_\lambda$ is an exponential, and so is each mode of a linear equation with no "
            r"lags."
        )
