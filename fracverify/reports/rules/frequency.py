"""A proof by a small gain at every frequency."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for
from fracverify.checker.loop.gain import ScaledGain, Transfer
from fracverify.checker.loop.links import Loop
from fracverify.checker.rules.frequency import scaled_gain
from fracverify.checker.spectra.axis import Cells
from fracverify.exact.balls import to_fraction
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
from fracverify.reports.values import near, own, up
from fracverify.search.scalings import first_grid

_POINTS, _LARGEST_LOG = 2000, 50


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    claim, evidence = outcome.claim, Evidence(outcome.evidence)
    loop = loop_for(model.about(claim), claim, saturated=evidence.flag("saturated"))
    scalings, gamma = evidence.positive("scalings", len(loop.links)), outcome.constants["gamma"]
    loops.centring(
        proof,
        loop,
        "the difference of two solutions" if claim == "stable" else CLAIMS[claim].error.value,
        "Then $e$ obeys the loop @@loop:a. Its $K$ holds the linear terms and the weights times the middle "
        "slopes, its links are the remainders, and $B$ holds their weights. "
        + (r"The input $\xi$ is bounded." if claim == "bounded" else r"The input $\xi$ cancels."),
    )
    characteristic_matrix(proof, loop.linear)
    if loops.is_shown(loop):
        _links(proof, loop, scalings)
    else:
        proof.lacks_data = True
        proof.say("The links are too many to print. The certificate gives their scalings.")
    _covering(proof, loop, scaled_gain(model.about(claim), loop, evidence))
    proof.printed.update([("gamma", gamma), *(c for c in outcome.conditions if c.formula == "gamma < 1")])
    if loops.is_shown(loop):
        proof.say(
            r"For comparison, in floating point the left side peaks at about $#$ near $\omega = #$, and "
            r"$|f|$ is least, at about $#$, near $\omega = #$.",
            *_extremes(loop, scalings),
        )
    proof.say(
        r"By Lemma @@small-gain, $\limsup \|e\|$ is at most a constant that does not depend on the start."
        if claim == "bounded"
        else r"By Lemma @@small-gain, $e \to 0$."
    )
    if claim == "stable":
        loops.equilibrium(proof, model, outcome, "small-gain")
    loops.solutions(proof, model, outcome, "small-gain")


def _covering(proof: Proof, loop: Loop, gain: ScaledGain) -> None:
    is_continuous = loop.linear.time == "continuous"
    bound, (end, tail) = _below_one(gain.bound), gain.tail
    proof.say(
        r"The edge of $\Omega$ is $s = #$, and by symmetry it is enough to take $#$. The next two steps are "
        r"computations in ball arithmetic. First, the function $f$ of Lemma @@argument-principle has no zero "
        r"there and makes no turn around 0, so $\det M$ has no zero in $\Omega$. "
        + r"The neutral term is stable, as $\sum_k |N_k|$ has a spectral radius below 1. "
        * (is_continuous and any(each.neutral for each in loop.linear.delays))
        + "Second, enclose the matrices on each of $#$ intervals of $\\omega$"
        + (
            r", which end at about $#$. Beyond that, $s^{\alpha_i}$ outweighs the other terms of $M$, and "
            "their moduli give the bound $#$. Together,"
            if is_continuous
            else ". That gives"
        ),
        math(r"\mathrm{i} \omega" if is_continuous else r"1 - \exp(-\mathrm{i} \omega)"),
        math(r"\omega \ge 0" if is_continuous else r"0 \le \omega \le \pi"),
        gain.cells,
        math(r"\exp(#)", end) if end > _LARGEST_LOG else near(Fraction(np.exp(end)), 4),
        _below_one(Fraction(tail)),
    )
    proof.show(math(r"\|Q C M(s)^{-1} B(s) P\| \le \gamma = #", bound), label="gain")


def _below_one(bound: Fraction) -> Fraction:
    return next(each for digits in itertools.count(3) if (each := up(bound, digits)) < 1)


def _links(proof: Proof, loop: Loop, scalings: Rationals) -> None:
    proof.say("The links are")
    ends = [(link.source + 1, link.target + 1, each) for link, each in zip(loop.links, scalings, strict=True)]
    proof.blocks.append(loops.table(loop, ["j", "i", r"\theta_l"], ends))
    used = [k for k, each in enumerate(loop.targets) if each.magnitude.any() or not k]
    proof.say(
        r"where link $l$ has the gain $g_l$ and the scaling $\theta_l$, and leads from $y_j$ to $v_i$. So"
    )
    q, p = [Fraction(0)] * loop.sources.shape[0], [Fraction(0)] * loop.targets[0].shape[1]
    for link, scaling in zip(loop.links, map(to_fraction, scalings), strict=True):
        q[link.source] += scaling**2
        p[link.target] += (link.gain / scaling) ** 2
    proof.show(_squared("Q", q), _squared("P", p))
    proof.say("The links act through")
    proof.show(
        "B(s) = " + " + ".join(f"B_{{{k}}} {_factor(loop, k)}" for k in used),
        enclosed("C =", loop.sources),
        *(enclosed(f"B_{{{k}}} =", loop.targets[k]) for k in used),
        *(_transform(k, read) for k, read in enumerate(loop.reads) if isinstance(read, Kernel)),
    )


def _squared(name: str, diagonal: list[Fraction]) -> Math:
    relation = "=" if [*map(own, diagonal)] == diagonal else r"\approx"
    return math(rf"{name}^2 {relation} \diag #", [*map(own, diagonal)])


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
def _extremes(loop: Loop, scalings: Rationals) -> list[Fraction]:
    """The largest gain and the least |f| on a grid, each with its frequency. They decide nothing."""
    transfer, linear, is_discrete = Transfer(loop), loop.linear, loop.linear.time == "discrete"
    grid = first_grid(transfer)
    places = np.append(-np.inf, np.linspace(grid.min(), 0 if is_discrete else grid.max() + 1, _POINTS))
    sets, right = transfer.equations(Cells(places, places))
    q, p = transfer.weights(to_floats(scalings))
    responses = transfer.sources.middle @ np.linalg.solve(sets.centres.middle, right.middle)
    gains = np.linalg.norm(q[:, None] * responses * p, 2, axis=(1, 2))
    sizes, samples = abs(np.linalg.det(sets.centres.middle)), linear.on_axis(places, places)
    if not is_discrete:
        reads = zip(linear.delays, samples.reads.middle.T, strict=True)
        neutral = sum(read[:, None, None] * each.weights.floats[0] for each, read in reads if each.neutral)
        sizes /= abs((samples.powers.middle + 1).prod(axis=1) * np.linalg.det(np.eye(linear.size) - neutral))
    frequencies = np.exp(places) * (np.pi if is_discrete else 1)
    found = gains.max(), frequencies[gains.argmax()], sizes.min(), frequencies[sizes.argmin()]
    return [Fraction(f"{each:.3g}") for each in found]
