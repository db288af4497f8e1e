"""A proof that a zeroing network is well defined, and converges."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model
from fracverify.reports.document import Text
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof

_INTEGRANDS = {
    "sign-bi-power": "(1 + u^k)/2",
    "static": r"\max(1, u^k)",
    "power": r"(1 + u)^p \max(1, u^k)",
    "exponential": r"\exp(p u) \max(1, u^k)",
}


def statement(model: Model[Any], outcome: Outcome) -> Text:
    solvable = (
        r"The equation $E = 0$ has exactly one solution $X^*(t)$ at each $t \ge 0$, which is "
        r"continuously differentiable."
    )
    if outcome.claim != "settles":
        return words(solvable)
    times = r" Then $X(t) = X^*(t)$ for $t \ge #$, and from any other start for $t \ge #$."
    return words(solvable + times, outcome.figures["time"], outcome.figures["time_any_start"])


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    activation = model.form.activation
    proof.say(
        "Each entry of $A$, $B$ and $C$ is continuously differentiable. The checker keeps the eigenvalues "
        "of $A(t)$ "
        r"apart from those of $B(t)$ for all $t \ge 0$, by the sign of their resultant or by disjoint "
        r"enclosures on a "
        "finite cover. For large $t$, the cover lets each phase range over a whole turn. So Lemma "
        "@@zeroing-network applies."
    )
    proof.printed.update(outcome.conditions)
    if outcome.claim == "converges":
        share = "s/2" if activation == "sign-bi-power" else "s"
        because = r"As $\max(s^r, s^{1/r}) \ge s$, we" if activation != "linear" else "We"
        proof.say(rf"{because} have $\varphi(s) \ge {share}$ for $s \ge 0$. That gives the rate.")
    elif outcome.claim == "settles":
        proof.say("The substitution $u = s^{1 - r}$ turns @@zeroing-network:a into")
        proof.show(
            r"T = \frac{1}{\gamma (1 - r)} \int_0^U \frac{\mathrm{d} u}{g(u)}",
            f"g(u) = {_INTEGRANDS[activation]}",
            "k = 1 + 1/r",
            "U = e_0^{1 - r}",
        )
        figures = outcome.figures
        proof.say(r"The checker encloses this integral from the model's start, and for $e_0 = \infty$:")
        proof.show(
            math(r"e_0 \le #", figures["initial_error"]),
            math(r"T \le #", figures["time"]),
            math(r"T_\infty \le #", figures["time_any_start"]),
        )
