"""A verdict by eigenvalues or characteristic roots."""

from typing import Any

import numpy as np

from fracverify.checker.equilibria.linearisation import Linearisation, linearisation
from fracverify.checker.kernel import Outcome
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.wording import described
from fracverify.exact.intervals import Interval
from fracverify.models.model import Model
from fracverify.reports.notation import math, prose
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.values import LARGEST_SHOWN

_RESTARTED = (
    "The derivative restarts at each impulse, with the period $T$ and the gain $G$. So from one jump to "
    r"the next, a solution of $D e = J e$ is multiplied by $G E_\alpha(J T^\alpha)$, and in between it "
    "grows by a bounded factor. The checker encloses the spectral radius of that matrix in ball "
    "arithmetic. #"
)
_CLAIMS = {
    "stable": " As $s = 0$ is no zero, there is exactly one equilibrium.",
    "bounded": " A bounded input passes through the summable kernel, so it keeps the state bounded.",
}


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    linear = linearisation(model.about(outcome.claim), outcome.claim)
    error = (
        "the synchronization error" if outcome.claim == "synchronizes" else "the difference of two solutions"
    )
    proof.say("Let $e$ be #. It obeys a linear equation with no input.", error)
    roots(proof, linear)
    if linear.form.impulses is None and outcome.verdict == "proved":
        proof.say("So $e$ tends to 0, by Lemma @@roots." + _CLAIMS.get(outcome.claim, ""))
    elif linear.spectrum.side == "edge":
        proof.say(
            "The transform of some solution has a pole on the edge, which that of one that tends to 0 "
            "cannot have."
        )
    elif linear.form.impulses is None:
        proof.say("So some $e$ grows exponentially, by Lemma @@roots.")


def roots(proof: Proof, linear: Linearisation) -> None:
    found, form = prose(described(linear.spectrum)), linear.form
    if form.auxiliary and linear.spectrum.side != "outside":
        proof.say(
            "The root is one that a start of the typed equation excites, not only one of its chain of states."
        )
    if form.impulses is not None:
        proof.is_outline = True
        proof.say(_RESTARTED, found)
        return
    equation = linear.characteristic({})
    characteristic_matrix(proof, equation)
    is_plain = not equation.delays and form.order is not None
    proof.say(
        r"The unstable set holds the powers $s^\alpha$ for $s$ in the set $\Omega$ of Lemma @@roots, and "
        r"$\det M(s) = 0$ says that $s^\alpha$ is an eigenvalue of $J$. The checker places them in ball "
        "arithmetic. #"
        if is_plain
        else r"The unstable set is $\Omega$ of Lemma @@roots. The checker places the zeros of $\det M$ "
        "in ball arithmetic, and counts them where it must by the argument principle. #",
        found,
    )
    if is_plain and form.size <= LARGEST_SHOWN:
        values = np.sort_complex(np.linalg.eigvals(np.mean(equation.present.floats, axis=0)))
        texts = [
            math(r"# \pm # \mathrm{i}", z.real, z.imag) if z.imag else z.real for z in values if z.imag >= 0
        ]
        proof.say("At the middle of any intervals, the eigenvalues are about $#$.", texts)


def characteristic_matrix(proof: Proof, equation: Characteristic) -> None:
    is_discrete, terms, neutral = equation.time == "discrete", "", ""
    matrices, lags = {"J": equation.present}, []
    for k, delay in enumerate(equation.delays, 1):
        name, lag = f"{'N' if delay.neutral else 'U'}_{{{k}}}", rf"\tau_{{{k}}}"
        read = f"(1 - s)^{{{lag}}}" if is_discrete else rf"\exp(-s {lag})"
        term = f" - {name} " + (read if isinstance(delay.read, Interval) else f"K_{{{k}}}(s)")
        terms, neutral = (terms, neutral + term) if delay.neutral else (terms + term, neutral)
        matrices[name] = delay.weights
        lags += [math(f"{lag} = #", delay.read)] if isinstance(delay.read, Interval) else []
    proof.say(
        "Its characteristic matrix"
        + ", where each $K_k$ is the Laplace transform of a kernel of the model," * ("K_" in terms)
        + " is"
    )
    proof.show(r"M(s) = \diag(s^{\alpha_i})" + f" (I{neutral})" * bool(neutral) + f" - J{terms}")
    if len(equation.orders) <= LARGEST_SHOWN:
        proof.say("with these entries, or entries in these intervals:")
        shown = (enclosed(f"{name} =", matrix) for name, matrix in matrices.items())
        proof.show(math(r"\alpha = #", equation.orders), *shown, *lags)
