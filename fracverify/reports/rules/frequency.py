"""A proof by a small gain at every frequency."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for
from fracverify.models.claims import CLAIMS
from fracverify.models.model import Model
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.rules.spectrum import characteristic_matrix
from fracverify.reports.values import LARGEST_SHOWN, own, up


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    claim, evidence = outcome.claim, Evidence(outcome.evidence)
    loop = loop_for(model.about(claim), claim, saturated=evidence.flag("saturated"))
    links, proof.is_outline = loop.links, True
    proof.say(
        "Let $e$ be #. With each slope and each uncertain entry at its middle, $e$ obeys a linear equation.",
        "the difference of two solutions" if claim == "stable" else CLAIMS[claim].error.value,
    )
    characteristic_matrix(proof, loop.linear)
    proof.say(
        "What is left reads $y = C e$, and acts as an input $v$ through $B(s)$. This is $B_0$ plus each "
        "$B_k$ times the factor of $U_k$ in $M$. Link $l$ takes entry $j_l$ of $y$ to entry $i_l$ of $v$ "
        r"with an $L^2$ gain of at most $g_l$, and has the scaling $\theta_l$."
    )
    proof.lacks_data |= max(loop.linear.size, len(links)) > LARGEST_SHOWN
    if not proof.lacks_data:
        proof.show(
            enclosed("C =", loop.sources),
            *(enclosed(f"B_{{{k}}} =", each) for k, each in enumerate(loop.targets)),
            math("j = #", [link.source + 1 for link in links]),
            math("i = #", [link.target + 1 for link in links]),
            math("g = #", [own(link.gain, up) for link in links]),
            math(r"\theta = #", evidence.positive("scalings", len(links))),
        )
    edge = r"$\Re s = 0$" if loop.linear.time == "continuous" else "$|s - 1| = 1$"
    proof.say(
        r"Let $Q$ and $P$ be diagonal, where $Q_{jj}^2$ sums $\theta_l^2$ over the links from $j$, and "
        r"$P_{ii}^2$ sums $g_l^2/\theta_l^2$ over those to $i$. The checker shows in ball arithmetic that "
        r"$\det M$ has no zero in the set "
        rf"$\Omega$ of Lemma @@roots, and that wherever {edge},"
    )
    proof.show(
        r"\|Q C M(s)^{-1} B(s) P\| \le \gamma", proof.value("gamma", outcome.constants["gamma"]), label="gain"
    )
    proof.say(
        "By the Cauchy-Schwarz inequality, the links have a gain of at most 1 from $Q y$ to $P^{-1} v$. "
        "So by @gain the loop contracts, also in $L^2$ norms that weigh each time by a slow exponential "
        r"of its distance from $t$. As $M^{-1}$ has a summable kernel, the upper limit of $\|e\|$ is then "
        "at most a constant times the supremum of any input, and is 0 where there is none."
        + " The same contraction on constant states gives exactly one equilibrium, unless one is given."
        * (claim == "stable")
    )
