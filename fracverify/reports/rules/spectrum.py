"""A verdict by eigenvalues or characteristic roots."""

from typing import Any

import numpy as np

from fracverify.checker.equilibria.linearisation import Linearisation, linearisation
from fracverify.checker.kernel import Outcome
from fracverify.checker.spectra.characteristic import Characteristic
from fracverify.checker.spectra.wording import described
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Floats
from fracverify.expressions.numeric import float_of
from fracverify.models.impulses import Impulses
from fracverify.models.model import Model
from fracverify.reports import eigenvalues, root_plots
from fracverify.reports.notation import math, prose
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.rules.network import lasts
from fracverify.reports.values import LARGEST_SHOWN
from fracverify.special.matrix_function import matrix_mittag_leffler

_MOST_DRAWN = 200
_CLAIMS = {
    "stable": " As $s = 0$ is no root, a constant input has exactly one equilibrium.",
    "bounded": " A bounded input passes through the summable kernel $R$, so it keeps the state bounded.",
}


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, stated = model.about(outcome.claim), outcome.claim == "synchronizes"
    linear = linearisation(model, outcome.claim)
    error = "the synchronization error" if stated else "the difference of two solutions"
    proof.say("Let $e$ be #. It obeys a linear equation with no input.", error)
    roots(proof, linear, has_ranges=bool(model.ranges))
    if linear.form.impulses is None and outcome.verdict == "proved":
        proof.say("So $e$ tends to 0, by Lemma @@roots." + _CLAIMS.get(outcome.claim, ""))
    elif linear.form.impulses is None:
        fate = "does not tend to 0" if linear.spectrum.side == "edge" else "grows exponentially"
        proof.say(f"So some $e$ {fate}, by Lemma @@unstable-root.")
    if stated and outcome.verdict == "proved":
        lasts(proof, model)


def roots(proof: Proof, linear: Linearisation, *, has_ranges: bool) -> None:
    form, side, equation = linear.form, linear.spectrum.side, linear.characteristic({})
    if form.impulses is not None:
        _period_map(proof, linear, equation, form.impulses)
        return
    characteristic_matrix(proof, equation)
    if not equation.delays and form.order is not None:
        _eigenvalues(proof, equation)
        # A linear network's own picture stands under its verdict.
        if equation.size <= _MOST_DRAWN and not has_ranges and (form.typed or not linear.is_exact):
            values = np.linalg.eigvals(_middle(equation.present)).astype(complex).tolist()
            proof.blocks.append(eigenvalues.picture(values, float(equation.orders[0].middle), equation.time))
    elif side == "edge":
        proof.say("A root lies on the edge of $\\Omega$, which the checker decides exactly.")
    else:
        root_plots.explain(proof, equation, is_stable=side == "outside", has_ranges=has_ranges)
    proof.say(
        "The checker decides this in exact or ball arithmetic"
        + ", for every value of the ranges" * has_ranges
        + ". #",
        prose(described(linear.spectrum)),
    )
    if form.auxiliary and side != "outside":
        proof.say("By Lemma @@chains, a solution of the equation as it was typed excites that root.")


def _eigenvalues(proof: Proof, equation: Characteristic) -> None:
    is_continuous = equation.time == "continuous"
    test = (
        r"$|\arg z| \le \alpha \pi/2$ (see also @matignon)"
        if is_continuous
        else r"$|\arg z| \le \alpha \pi/2$ and $|z| \le (2 \cos(\arg z/\alpha))^\alpha$"
    )
    proof.say(
        rf"So $s$ is a root just if $z = s^\alpha$ is an eigenvalue of $J$. It lies in $\Omega$ just if "
        rf"$z = 0$, or {test}."
    )
    if equation.size <= LARGEST_SHOWN:
        values = [z for z in np.sort_complex(np.linalg.eigvals(_middle(equation.present))) if z.imag >= 0]
        proof.say(
            "The eigenvalues" + ", at the middle of the intervals," * (not equation.present.is_exact) + " are"
        )
        proof.show(
            math(r"z \approx #", [*map(root_plots.conjugates, values)]),
            math(r"|\arg z| \approx #", [float(np.angle(z)) for z in values]),
            math(r"\alpha \pi/2 \approx #", float(equation.orders[0].middle) * np.pi / 2),
        )


def _period_map(proof: Proof, linear: Linearisation, equation: Characteristic, impulses: Impulses) -> None:
    proof.say("We apply Lemma @@period-map.")
    names = impulses.gain.names | (impulses.every.names if impulses.every else set())
    if equation.size <= LARGEST_SHOWN and impulses.every is not None and not names:
        order, period = float(equation.orders[0].middle), float_of(impulses.every)
        flow = matrix_mittag_leffler(_middle(equation.present) * period**order, order)
        proof.say(
            "Its matrix @@period-map:a"
            + ", at the middle of the intervals," * (not equation.present.is_exact)
            + " comes from"
        )
        proof.show(
            enclosed("J =", equation.present),
            math("G = #", impulses.gain),
            math("T = #", impulses.every),
            math(r"\Phi \approx #", impulses.gain.evaluated({}) @ np.real(flow)),
        )
    proof.say(
        "The checker encloses $\\Phi$ and its eigenvalues in ball arithmetic. # So the lemma gives the "
        "statement.",
        prose(described(linear.spectrum)),
    )


def _middle(matrix: Bounds) -> Floats:
    return np.asarray(np.mean(matrix.floats, axis=0))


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
        "In the terms of Definition @@characteristic-matrix"
        + ", and with $K_k$ for the Laplace transform of a kernel of the model" * ("K_" in terms)
        + ", it has the characteristic matrix"
    )
    proof.show(r"M(s) = \diag(s^{\alpha_i})" + f" (I{neutral})" * bool(neutral) + f" - J{terms}")
    if len(equation.orders) <= LARGEST_SHOWN:
        proof.say(
            "where $J$ is its matrix at the present"
            + ", and each $U_k$ that of a delay" * ("U_" in terms)
            + ":"
        )
        shown = (enclosed(f"{name} =", matrix) for name, matrix in matrices.items())
        proof.show(
            math(r"\alpha = #", equation.orders if len(set(equation.orders)) > 1 else equation.orders[0]),
            *shown,
            *lags,
        )
