"""A refutation by two solutions from one start."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.exact.matrices import Bounds, rationals
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.families.memristive.trusted.rules.memristive_fork import first_interval
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    network, evidence = field.enclosed(model), Evidence(outcome.evidence)
    steps.network(proof, network.field)
    proof.say("Take the start $x(0) = #$.", start := evidence.numbers("start"))
    if evidence.text("route") == "threshold":
        proof.say(
            r"Let $v_{\text{in}}$ and $v_{\text{out}}$ bound the speed of $|x_#|$ there, with the inner "
            r"and with the outer weights.",
            evidence.number("neuron"),
        )
        proof.conditions(outcome.conditions, "Lemma @@repelling-threshold gives two solutions, since:")
        return
    proof.say("Consider the field @@two-advanced-states:a, with $h = #$.", network.leads[0])
    advanced = first_interval(network, Bounds(rationals(start), rationals(start)))
    for part in evidence.parts("rests"):
        steps.equilibrium(proof, advanced, part)
    proof.say("These are disjoint, so Lemma @@two-advanced-states gives two solutions.")
