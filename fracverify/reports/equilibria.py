"""Why a point is an equilibrium, or has one beside it."""

from fracverify.checker.evidence import Evidence
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.values import up


def located(proof: Proof, evidence: Evidence, name: str = "x^*") -> None:
    """For evidence with `point` and `within`."""
    centre, radius = evidence.numbers("point"), evidence.number("within")
    if not radius:
        proof.say(
            f"The right side vanishes at the constant state ${name} = #$.",
            centre if centre[1:] else centre[0],
        )
        return
    proof.say(
        f"An equilibrium ${name}$ exists by Lemma @@krawczyk-test, applied to the right side on constant "
        "states. The matrix $C$ is an approximate inverse of its Jacobian, and the box is"
    )
    radii = (
        math("r = #", evidence.numbers("radii"))
        if "radii" in evidence
        else math(r"r_i \approx #", up(radius))
    )
    proof.show(math("c = #", centre if centre[1:] else centre[0]), radii)
