"""A verdict on one equilibrium, by the roots of its linearisation."""

from typing import Any

from fracverify.checker.equilibria.linearisation import linearisation
from fracverify.checker.equilibria.points import drive_equilibrium, equilibrium
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.models.model import Model
from fracverify.reports.equilibria import located
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.spectrum import roots

_SIDES = {
    "outside": "So by Lemma @@stable-linearisation the equilibrium is stable, and attracts all near starts.",
    "inside": "So by Lemma @@unstable-linearisation the equilibrium is unstable.",
    "edge": "The equation is linear, so by Lemma @@unstable-root some small error does not tend to 0.",
}


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, stated = model.about(outcome.claim), outcome.claim == "synchronizes"
    evidence = Evidence(outcome.evidence)
    point = (drive_equilibrium if stated else equilibrium)(model, evidence, ledger := Ledger())
    linear = linearisation(model, outcome.claim, point)
    located(proof, evidence, tested=ledger)
    error = "the error while the drive rests at" if stated else "the state minus"
    proof.say(
        "Let $e$ be # $x^*$. The right side has a Lipschitz derivative there, so $e$ obeys its "
        "linearisation up to terms of second order."
        + " The amplification multiplies a bracket that vanishes at $x^*$, so it only scales the rows."
        * bool(model.form.amplification),
        error,
    )
    roots(proof, linear, has_ranges=bool(model.ranges))
    if linear.form.impulses is None:
        proof.say(_SIDES[linear.spectrum.side])
    if outcome.claim != "locally-stable":
        proof.say("The claim asks that a small error stay small, so it is false.")
