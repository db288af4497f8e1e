"""A refutation by equilibria."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.exact.matrices import Bounds, rationals
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.families.memristive.trusted.memory import stored
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    network, evidence = field.enclosed(model), Evidence(outcome.evidence)
    if outcome.claim != "recalls":
        steps.network(proof, network.field)
        for part in evidence.parts("rests"):
            steps.equilibrium(proof, network.field, part)
        proof.say("These are disjoint, so there are two equilibria.")
        return
    pair, noise = int(evidence.number("pair")), evidence.numbers("noise")
    proof.say("Take probe # as the input, with the noise $#$ added.", pair, noise)
    probe = field.take(stored(network).probes, [pair - 1]) + Bounds(rationals(noise), rationals(noise))
    driven = network.field.driven_by(network.drives(probe)[0])
    steps.network(proof, driven)
    steps.equilibrium(proof, driven, evidence.part("rest"))
    proof.say(
        r"So there is a constant solution there. The neuron in the statement has $s_i x_i < \rho_i$ for "
        r"the pattern $s$, so its output is wrong for ever."
    )
