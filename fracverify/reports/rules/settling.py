"""A proof that a relay brings the error to 0 in a finite time."""

from dataclasses import replace
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.settling import descent_of
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.document import Label
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.controlled import pushed_error
from fracverify.reports.rules.network import lasts

_DECAY = "ML(alpha, -c*T^alpha)"


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, part = pushed_error(proof, model, outcome), Evidence(outcome.evidence).part("witness")
    given, start, pull = descent_of(model.about(outcome.claim), subject, part, Ledger())
    proof.say(r"Every $s_i$ is negative. So by Lemma @@push, $r$ adds only a term $-\eta$ below.")
    proof.labels["pull"] = Label()
    norms.inequality(proof, subject.field, Error.STATED, part)
    weighted = "p_i |s_i|" if part.text("norm") == "sum" else "|s_i|/p_i"
    proof.say("at the times with $V > 0$, where")
    proof.show(proof.value("eta", pull, rf"\min_i {weighted}"))
    proof.say(
        "The drive starts in its box. " * bool(subject.box)
        + "On the history $e = #$, so there $V$ is at most $V_0$"
        + (", where" if start else " $= 0$. By Lemma @@comparison, $V = 0$ at all times."),
        subject.field.form.initial,
    )
    if start:
        proof.constants({"V0": start, **outcome.constants})
        tested = [each for each in outcome.conditions if each not in proof.printed]
        renamed = (replace(each, formula=each.formula.replace(_DECAY, "E_c(T)")) for each in tested)
        proof.conditions(renamed, "These numbers meet the conditions:")
        proof.printed.update(tested)
        proof.say(
            f"That is {'@@settling:a' if given.b else 'the condition on @@settling:b'}. So by Lemma "
            "@@settling, $e = 0$ from the time $T$ on."
        )
    if not subject.is_stated:
        proof.say(
            "Likewise a solution that starts with $e = 0$ stays there, so that point is an equilibrium."
        )
    lasts(proof, model.about(outcome.claim), stated=subject.is_stated)
