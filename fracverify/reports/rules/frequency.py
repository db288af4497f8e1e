"""A proof by a small gain at every frequency."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for
from fracverify.checker.loop.gain import Transfer
from fracverify.checker.loop.links import Loop
from fracverify.checker.spectra.axis import Cells
from fracverify.exact.matrices import Rationals, to_floats
from fracverify.expressions.tree import Name, call, substitute
from fracverify.models.claims import CLAIMS
from fracverify.models.model import Model
from fracverify.models.terms import Kernel
from fracverify.reports import loops
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.rules.spectrum import characteristic_matrix
from fracverify.reports.values import up
from fracverify.search.scalings import first_grid

_POINTS = 2000


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    claim, evidence = outcome.claim, Evidence(outcome.evidence)
    loop = loop_for(model.about(claim), claim, saturated=evidence.flag("saturated"))
    scalings, gamma = evidence.positive("scalings", len(loop.links)), outcome.constants["gamma"]
    loops.centring(
        proof,
        loop,
        "the difference of two solutions" if claim == "stable" else CLAIMS[claim].error.value,
        "Then $e$ obeys the loop @@loop:a, whose links are these remainders, "
        + ("and whose input $d$ is bounded." if claim == "bounded" else "with $d = 0$."),
    )
    characteristic_matrix(proof, loop.linear)
    if loops.is_shown(loop):
        _links(proof, loop, scalings)
    else:
        proof.lacks_data = True
        proof.say("The links are too many to print. The certificate gives their scalings.")
    is_continuous = loop.linear.time == "continuous"
    proof.say(
        r"We apply Lemma @@small-gain. In ball arithmetic, Lemma @@argument-principle shows that $\det M$ "
        r"has no zero in $\Omega$"
        + r", and $\sum_k |N_k|$ has a spectral radius below 1"
        * (is_continuous and any(each.neutral for each in loop.linear.delays))
        + r". Enclosures on finitely many intervals of $\omega$"
        + r", with a norm bound for large $\omega$," * is_continuous
        + " show that for all real $\\omega$ and $s = #$,",
        math(r"\mathrm{i} \omega" if is_continuous else r"1 - \exp(-\mathrm{i} \omega)"),
    )
    bound = next(each for digits in itertools.count(3) if (each := up(gamma, digits)) < 1)
    proof.show(math(r"\|Q C M(s)^{-1} B(s) P\| \le \gamma = #", bound), label="gain")
    proof.printed.update([("gamma", gamma), *(c for c in outcome.conditions if c.formula == "gamma < 1")])
    peak = _peak(loop, scalings) if loops.is_shown(loop) else ()
    proof.say(
        r"For comparison, in floating point the left side peaks at about $#$ near $\omega = #$. " * bool(peak)
        + (
            r"By the lemma, $\limsup \|e\|$ is at most a constant that does not depend on the start."
            if claim == "bounded"
            else r"By the lemma, $e \to 0$."
        ),
        *peak,
    )
    loops.remaining(proof, model, outcome, "small-gain")


def _links(proof: Proof, loop: Loop, scalings: Rationals) -> None:
    proof.say("The links are")
    ends = [(link.source + 1, link.target + 1, each) for link, each in zip(loop.links, scalings, strict=True)]
    proof.blocks.append(loops.table(loop, ["j", "i", r"\theta_l"], ends))
    used = [k for k, each in enumerate(loop.targets) if each.magnitude.any() or not k]
    proof.say(
        r"where link $l$ has the gain $g_l$ and the scaling $\theta_l$, and leads from $y_j$ to $v_i$. So"
    )
    weights = zip("QP", Transfer(loop).weights(to_floats(scalings)), strict=True)
    proof.show(*(math(rf"{name} \approx \diag #", each) for name, each in weights))
    proof.say("The links act through")
    proof.show(
        "B(s) = " + " + ".join(f"B_{{{k}}} {_factor(loop, k)}" for k in used),
        enclosed("C =", loop.sources),
        *(enclosed(f"B_{{{k}}} =", loop.targets[k]) for k in used),
        *(_transform(k, read) for k, read in enumerate(loop.reads) if isinstance(read, Kernel)),
    )


def _factor(loop: Loop, k: int) -> str:
    if isinstance(loop.reads[k], Kernel):
        return f"K_{{{k}}}(s)"
    lag = rf"\tau_{{{k}}}"
    return (f"(1 - s)^{{{lag}}}" if loop.linear.time == "discrete" else rf"\exp(-s {lag})") * bool(k)


def _transform(k: int, kernel: Kernel) -> Math:
    end = math(r"\infty") if kernel.end in (None, Name("t")) else kernel.end
    density = substitute(kernel.density, {"s": Name("r")})
    integrand = density * call("exp", -(Name("s") * Name("r")))
    return math(r"K_#(s) = \int_#^# # \, \mathrm{d} r", k, kernel.start, end, integrand)


@np.errstate(all="ignore")
def _peak(loop: Loop, scalings: Rationals) -> tuple[Fraction, Fraction]:
    transfer, is_discrete = Transfer(loop), loop.linear.time == "discrete"
    grid = first_grid(transfer)
    places = np.append(-np.inf, np.linspace(grid.min(), 0 if is_discrete else grid.max() + 1, _POINTS))
    sets, right = transfer.equations(Cells(places, places))
    q, p = transfer.weights(to_floats(scalings))
    responses = transfer.sources.middle @ np.linalg.solve(sets.centres.middle, right.middle)
    gains = np.linalg.norm(q[:, None] * responses * p, 2, axis=(1, 2))
    frequency = np.exp(places[gains.argmax()]) * (np.pi if is_discrete else 1)
    return Fraction(f"{gains.max():.3g}"), Fraction(f"{frequency:.3g}")
