"""A refutation by two constant solutions."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports import statements
from fracverify.reports.document import Text
from fracverify.reports.equilibria import checked, located
from fracverify.reports.proofs import Proof


def statement(model: Model[Any], outcome: Outcome) -> Text:
    """Two are enough, however many were found."""
    if outcome.claim == "synchronizes":
        return statements.statement(outcome)
    return "There are at least two equilibria, and a solution that starts at one stays there."


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    evidence = Evidence(outcome.evidence)
    if outcome.claim == "synchronizes":
        proof.say("First consider the drive alone.")
        located(proof, evidence.part("x"))
        proof.say("Now consider the response, while the drive rests at $x^*$.")
        located(proof, evidence.part("y"), "y^*")
        ending = "Together they are a constant solution, whose error is not 0."
    else:
        for place, part in enumerate(evidence.parts("points")[:2], 1):
            checked(proof, model.about(outcome.claim), part, f"x^{{({place})}}")
        ending = (
            "These are two constant solutions, and they differ. So they converge neither to each other "
            "nor to "
            "one common solution."
        )
    proof.say("Each impulse fixes both. " * bool(model.about(outcome.claim).form.impulses) + ending)
