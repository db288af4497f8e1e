"""A verdict on one equilibrium, by the roots of its linearisation."""

from typing import Any

from fracverify.checker.equilibria.linearisation import linearisation
from fracverify.checker.equilibria.points import drive_equilibrium, equilibrium
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.models.model import Model
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.spectrum import roots

_SPLIT = (
    "The right side is smooth there. So $e = e_0 + R * g$, where $e_0$ solves the linear equation from "
    "the same history, $R$ is its response to an impulse, and $g$ is of second order in the supremum of "
    "$e$ so far. "
)
_SIDES = {
    "outside": (
        r"As $R$ is summable, this map contracts a small ball of functions that tend to 0, if the history is "
        r"small. Its fixed point is the solution, which is at most $2 \sup \|e_0\|$ and tends to 0."
    ),
    "inside": (
        r"Let $\rho$ be the fastest rate of growth, and $\rho/2 < \gamma < \rho$. For a small $\eta$ and "
        r"times $T$ as late as one likes, some $e_0$ has $\|e_0(T)\| = \eta$ and stays under $\eta "
        r"\exp(-\gamma (T - t))$ before. As $R \exp(-2 \gamma t)$ is summable, $\|e(T)\| \ge \eta/2$, "
        "while the history tends to 0 as $T$ grows."
    ),
    "edge": "Here $g = 0$, and a root on the edge leaves a solution that does not tend to 0.",
}


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, stated = model.about(outcome.claim), outcome.claim == "synchronizes"
    point = (drive_equilibrium if stated else equilibrium)(model, Evidence(outcome.evidence), Ledger())
    linear = linearisation(model, outcome.claim, point)
    error = "the error while the drive rests at" if stated else "the distance from"
    proof.say("Let $e$ be # the equilibrium, and linearise its equation at 0.", error)
    roots(proof, linear)
    proof.say(_SPLIT + _SIDES[linear.spectrum.side])
