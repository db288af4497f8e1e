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
            "After each period the solution is again one that starts at 0. The bound is below its start "
            "at some multiple of the period, so it repeats from there, and the decay is exponential."
        )
    else:
        proof.say("At order 1 this decay is exponential.")
