"""A proof by the recursion on cuts."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    proof.say(
        "Each activation is continuous, so Lemma @@fuzzy-recursion gives exactly one solution. The "
        "checker runs "
        "@@fuzzy-recursion:a on the ends of each cut, in ball arithmetic, and rounds them outwards."
    )
    if outcome.claim == "spread" and any("grid" in part for part in Evidence(outcome.evidence).parts("cuts")):
        proof.say(
            "It also divides a cut of the data into boxes, and encloses the runs from each by Lemma "
            "@@affine-forms. "
            "The data of a cut lie within those of each lower cut. So the hull over its boxes may be "
            "intersected with "
            "the recursion's cut, and with the bounds for the lower cuts."
        )
    if outcome.figures["exact"]:
        proof.say("The data meet Lemma @@exact-cuts, so the cuts are the true spread.")
