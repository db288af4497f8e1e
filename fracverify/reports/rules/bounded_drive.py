"""A proof of synchronization to a polynomial drive that is bounded."""

from typing import Any

from fracverify.checker.kernel import Outcome, judge
from fracverify.checker.rules.bounded_drive import drive_model, error_model, reach_of
from fracverify.models.model import Model
from fracverify.reports.notation import prose
from fracverify.reports.proofs import Proof
from fracverify.reports.values import own, up


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), outcome.evidence
    drive = judge(drive_model(model), "bounded", evidence["drive"])
    proof.say("First consider the drive alone. #", prose(drive.statement))
    proof.of(drive)
    reach, earlier = reach_of(drive), set(proof.printed)
    proof.say(
        "So from some time on, each state of the drive is within $#$ of 0. Now consider the error, with "
        "each of those states as an unknown coefficient in that range, and with 0 as its equilibrium.",
        own(reach, up),
    )
    proof.within(error_model(model, reach), "stable", evidence["error"])
    proof.say(
        "Each monomial of the error's equation that holds the drive is of degree 1 in $e$. So before "
        r"that time $V$ stays bounded, and at all times $D V \le -c V + h$, for a bounded $h$ that "
        r"vanishes from then on. Hence $V \to 0$."
    )
    proof.printed |= earlier
