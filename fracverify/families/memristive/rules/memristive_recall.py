"""A proof that each probe recalls its pattern."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.exact.balls import to_fmpq
from fracverify.families.memristive import steps
from fracverify.families.memristive.trusted import field
from fracverify.families.memristive.trusted.memory import stored
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof

_NOISE = (
    r"The input is $I = g T u$. So noise of the size $\varepsilon$ in $u$ moves $I_i$ by at most "
    r"$\varepsilon |g| \sum_j |T_{ij}|$, and a change of sign in one entry by at most $2 |g| \max |u| "
    r"\max_j |T_{ij}|$."
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    network, evidence = field.enclosed(model), Evidence(outcome.evidence)
    proof.say("The model is a network as in Definition @@memristive-network. " + _NOISE)
    if evidence.text("route") == "saturation":
        proof.conditions(
            outcome.conditions, "Over all neurons and all stored patterns $s$, with $I$ from the probe:"
        )
        proof.say(
            "So Lemma @@recall-by-saturation applies, and @@recall-by-saturation:a is the time. The "
            "margins in the statement are those that keep this inequality."
        )
        return
    noise, pairs = evidence.number("noise"), evidence.parts("pairs")
    proof.say(
        r"Take $\varepsilon = #$, and count the noise as a range of $I$. For the first of the # probes, "
        r"the proof is as follows.",
        noise,
        len(pairs),
    )
    drive = field.widened(network.drives(stored(network).probes)[0], network.noise_gain * to_fmpq(noise))
    driven = network.field.driven_by(drive)
    steps.network(proof, driven)
    steps.converges(proof, driven, network.longest, pairs[0])
    proof.say(
        r"Throughout that box, each $s_i x_i^* - \rho_i$ is at least some $r > 0$, where $s$ is the "
        r"pattern. So the output is $s$ "
        r"once this bound is below $r$. Any other probes differ only in their numbers, which the "
        r"certificate holds."
    )
    proof.printed.update([*outcome.conditions, *outcome.constants.items()])
