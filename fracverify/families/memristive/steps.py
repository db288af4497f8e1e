"""The steps that the proofs for memristive networks share."""

from fractions import Fraction

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger
from fracverify.exact.matrices import Bounds
from fracverify.families.memristive.trusted.convergence import Convergence, convergence, traps
from fracverify.families.memristive.trusted.equilibria import equilibrium_box
from fracverify.families.memristive.trusted.field import SwitchedField, largest
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed, equality
from fracverify.reports.values import LARGEST_SHOWN


def network(proof: Proof, field: SwitchedField) -> None:
    proof.say("The model is a network as in Definition @@memristive-network, with")
    proof.show(enclosed("I =", field.drive), enclosed("R =", Bounds(field.reach, field.reach)))
    proof.lacks_data |= len(field.reach) > LARGEST_SHOWN


def equilibrium(proof: Proof, field: SwitchedField, evidence: Evidence) -> None:
    equilibrium_box(field, evidence, ledger := Ledger())
    proof.printed.update(ledger.conditions)
    low, high = (evidence.numbers(end) for end in ("low", "high"))
    proof.say(
        "The test of Lemma @@inward-box holds for the " + ("point" if low == high else "box with the corners")
    )
    proof.show(*(math("#", corner) for corner in ([low] if low == high else [low, high])))


def converges(proof: Proof, field: SwitchedField, longest: Fraction, evidence: Evidence) -> Convergence:
    found = convergence(field, longest, evidence, ledger := Ledger())
    equilibrium(proof, field, evidence.part("rest"))
    proof.printed.update(ledger.conditions)
    weights, is_trapped = evidence.numbers("weights"), "stages" in evidence
    proof.say(
        "So there is an equilibrium $x^*$ there. In Lemma @@switched-gains, "
        + "on the last trap of Lemma @@traps, " * is_trapped
        + "the constants of @@switched-gains:b are"
    )
    proof.show(math("p = #", weights), *(proof.value(*each) for each in ledger.constants.items()))
    if is_trapped:
        stages, margin = int(evidence.number("stages")), evidence.number("margin")
        boxes = traps(field, stages, margin)
        proof.say("The traps have")
        width = 2 * max(largest(box.radius) for box in boxes)
        proof.show(
            math("K = #", stages),
            math(r"\eta = #", margin),
            equality(math("W"), width),
            enclosed("T_K =", boxes[-1]),
        )
        proof.say("As $c > b$, the bound @@traps:a gives, in the maximum norm,")
    else:
        proof.say(
            r"As $c > b$, Lemma @@held-argument gives, in the maximum norm and with $C = \max p/\min p$,"
        )
    proof.show(
        r"\|x(t) - x^*\| \le C \|x(0) - x^*\| \exp(-\sigma t)",
        equality(math("C"), found.gain),
        equality(math(r"\sigma"), found.rate),
    )
    return found
