"""A proof of synchronization to a polynomial drive that is bounded."""

from typing import Any

from fracverify.checker.error_system import error_system
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge
from fracverify.checker.rules.bounded_drive import drive_model, error_model, reach_of
from fracverify.checker.sentences import proved_text
from fracverify.expressions.tree import Name
from fracverify.models.model import Model
from fracverify.reports import envelopes
from fracverify.reports.document import Text
from fracverify.reports.proofs import Proof
from fracverify.reports.values import own, up


def statement(model: Model[Any], outcome: Outcome) -> Text:
    return proved_text(model.about(outcome.claim).form, outcome.claim)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), outcome.evidence
    drive = judge(drive_model(model), "bounded", evidence["drive"])
    assert drive.envelope is not None
    states = [Name(model.form.states[j]) for j in error_system(model).drives]
    centre = Evidence(evidence["drive"]).numbers("point") if "point" in evidence["drive"] else []
    proof.say(
        "Step 1. The drive $#$ has an equation of its own. We bound it"
        + (" about the centre $#$." if any(centre) else "."),
        states,
        centre,
    )
    proof.of(drive)
    reach, earlier = reach_of(drive), set(proof.printed)
    error = error_model(model, reach)
    proof.say(
        "Step 2. So the drive is bounded, and the upper limit of its norm is at most $#$"
        + ", which includes the distance of the centre from 0" * any(centre)
        + ". From some time on, each of its states is therefore within $#$ of 0. Call them $#$, and consider "
        "the error's equation with any such coefficients.",
        envelopes.printed(drive.envelope, full=True).radius,
        own(reach, up),
        [Name(name) for name in error.ranges if name not in model.ranges],
    )
    proof.within(error, "stable", evidence["error"])
    proof.say(
        "Step 3. The drive enters that equation only through terms of degree 1 in $e$. So by Lemma "
        r"@@polynomial-drive, with the $V$ of step 2, $e \to 0$ from every start. Both $e$ and the drive "
        "stay bounded, so solutions exist for all time."
    )
    proof.printed |= earlier
