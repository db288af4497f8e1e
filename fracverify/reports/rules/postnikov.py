"""A proof by a Lur'e-Postnikov function."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rules.postnikov import matrices_of
from fracverify.models.model import Model
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.values import LARGEST_SHOWN


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    evidence, loop = Evidence(outcome.evidence), loop_for(model, outcome.claim)
    (field, sources), (least, most) = matrices_of(loop), evidence.numbers("norm_between", 2)
    proof.say(
        "Let $e$ be the state minus the equilibrium. With each slope at its middle, $D e = J z$ for $z = "
        r"(e, u)$, where $|u_l| \le |y_l|$ and $y = C e$. Wherever $L_l \ne 0$, $u_l$ is a fixed function "
        "of $y_l$ with slopes in $[-1, 1]$. Take"
    )
    by_corners = "corners" in evidence
    proof.lacks_data = by_corners or max(field.shape) > LARGEST_SHOWN
    data = (
        []
        if proof.lacks_data
        else [
            enclosed("J =", field),
            enclosed("C =", sources),
            enclosed("P =", read_p(evidence, field.shape[0])),
        ]
    )
    proof.show(
        r"V = e^\top P e + 2 \sum_l L_l \int_0^{y_l} u_l",
        *data,
        *(math(rf"{name} = \diag #", evidence.numbers(name)) for name in ("L" if by_corners else "LT")),
    )
    proof.say(
        r"The slopes of $\nabla V/2$ lie between $P_- = P - C^\top |L| C$ and $P_+ = P + C^\top |L| C$. "
        "Let $F$ be the block $P J$ above the block $L C J$, and let $S$ have the diagonal blocks $c P_+ "
        r"+ C^\top T C$ and $-T$. In the semidefinite order,"
    )
    numbers = {"c": evidence.number("c"), "k_1": least, "k_2": most}
    proof.show(
        r"k_1^2 I \le P_-",
        r"P_+ \le k_2^2 I",
        r"F + F^\top + S \le 0",
        *(proof.value(*each) for each in numbers.items()),
        label="matrix",
    )
    if by_corners:
        proof.say(
            "This is affine in $J$ and the diagonal $T$. It is tested at each corner of the ranges, with "
            "a $T$ of its own, and so holds between them."
        )
    proof.say(
        r"So $V$ is convex, and $k_1^2 \|e\|^2 \le V \le k_2^2 \|e\|^2$. By Lemma @@convexity and "
        r"@matrix, $D V \le z^\top (F + F^\top) z \le -c V - \sum_l T_l (y_l^2 - u_l^2) \le -c V$. By "
        r"Lemmas @@maximum and @@decay, $V \le V(0) E_c$, which is the bound in the statement. By @matrix "
        "the right side also shrinks no distance by more than a fixed factor. So, unless an equilibrium "
        "is given, invariance of domain gives exactly one."
    )
    proof.printed.update(
        each for each in outcome.conditions if each.left is None or each.formula in ("c > 0", "lam <= c")
    )
    proof.printed.add(("lam", numbers["c"]))
