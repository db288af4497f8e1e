"""Why a point is an equilibrium, or has one beside it."""

from typing import Any

from fracverify.checker.equilibria.points import equilibrium
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger
from fracverify.models.model import Model
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.values import up


def located(proof: Proof, evidence: Evidence, name: str = "x^*", tested: Ledger | None = None) -> None:
    """For evidence with `point` and `within`. `tested` holds the checker's test of that point alone."""
    centre, radius = evidence.numbers("point"), evidence.number("within")
    if not radius:
        proof.say(
            f"The right side vanishes at the constant state ${name} = #$.",
            centre if centre[1:] else centre[0],
        )
        return
    proof.say(
        f"An equilibrium ${name}$ exists by Lemma @@krawczyk-test, applied to the right side on constant "
        "states. The matrix $Y$ is an approximate inverse of its Jacobian, and the box is"
    )
    radii = math("r = #", evidence.numbers("radii")) if "radii" in evidence else equality(math("r_i"), radius)
    proof.show(math("c = #", centre if centre[1:] else centre[0]), radii)
    sides = [each.left for each in (tested.conditions if tested else ()) if each.left is not None]
    if len(sides) == 2:
        kappa, reach = sides
        proof.say(r"There $\kappa \le #$ and $\delta \le #$.", up(kappa, 2), up(reach / radius - kappa, 2))


def checked(proof: Proof, model: Model[Any], evidence: Evidence, name: str = "x^*") -> None:
    """An equilibrium of the whole model, with the numbers of its test."""
    if evidence.flag("trapped"):
        proof.say(f"An equilibrium ${name}$ exists by Lemma @@trap, in the box")
        proof.show(math("c = #", evidence.numbers("point")), math("r = #", evidence.numbers("radii")))
        return
    equilibrium(model, evidence, ledger := Ledger())
    located(proof, evidence, name, ledger)
