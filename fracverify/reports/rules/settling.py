"""A proof that a relay brings the error to 0 in a finite time."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.settling import descent_of
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.controlled import pushed_error
from fracverify.reports.rules.network import lasts


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, part = pushed_error(proof, model, outcome), Evidence(outcome.evidence).part("witness")
    given, start, pull = descent_of(model.about(outcome.claim), subject, part, Ledger())
    proof.say(
        "Every $s_i$ is negative. So by Lemma @@push, wherever the norm $V$ below is positive, $r$ lowers "
        "the bound on $D V$ by"
    )
    weighted = "p_i |s_i|" if part.text("norm") == "sum" else "|s_i|/p_i"
    proof.show(proof.value("eta", pull, rf"\min_i {weighted}"), label="pull")
    norms.inequality(proof, subject.field, Error.STATED, part)
    proof.say(
        "This holds wherever $V > 0$. "
        + "The drive starts in its box. " * bool(subject.box)
        + "On the history, $e = #$, and $V$ is at most $V_0$."
        + " As $V_0 = 0$, Lemma @@comparison gives $V = 0$ at all times." * (not start),
        subject.field.form.initial,
    )
    if start:
        proof.say("The numbers are")
        proof.constants({"V0": start, **outcome.constants})
        proof.conditions(outcome.conditions, "and the conditions are:")
        proof.say(
            f"That is {'@@settling:a' if given.b else 'the condition on @@settling:b'}. So by Lemma "
            "@@settling, $e = 0$ from the time $T$ on."
        )
    lasts(proof, model.about(outcome.claim), stated=subject.is_stated)
