"""A proof by a Lur'e-Postnikov function."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for
from fracverify.checker.loop.links import Loop
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rules.postnikov import corner_loops, corner_values, matrices_of
from fracverify.expressions.tree import Name
from fracverify.models.model import Model
from fracverify.reports import loops
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed
from fracverify.reports.values import LARGEST_SHOWN, own


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    corners = (
        corner_loops(model, outcome.claim) if "corners" in evidence else [loop_for(model, outcome.claim)]
    )
    loop, (least, most) = corners[0], evidence.numbers("norm_between", 2)
    loops.equilibrium(proof, model, outcome, "lure-postnikov-functions")
    loops.centring(
        proof,
        loop,
        "the difference of two states",
        r"Call the remainders $g_l u_l$, so that $|u_l| \le |y_l|$. Then the right side changes by $K e + B "
        "u$, where $K$ holds the linear terms and the weights times the middle slopes, and $B$ holds the "
        "weights times the $g_l$. We apply Lemma @@lure-postnikov-functions. For $e = x - x^*$, and a "
        r"function $\varphi_l$ with the middle slope $m_l$ and the argument $a_l$ at $x^*$, its Lyapunov "
        "function is",
    )
    proof.show(
        r"V = e^\top P e + 2 \sum_l L_l \int_0^{y_l} u_l(z) \, \mathrm{d} z",
        r"g_l u_l(z) = \varphi_l(a_l + z) - \varphi_l(a_l) - m_l z",
    )
    numbers = {"c": evidence.number("c"), "k_1": least, "k_2": most}
    constants = [proof.value(*each) for each in numbers.items()]
    if loops.is_shown(loop) and len(loop.links) <= LARGEST_SHOWN:
        parts = evidence.parts("corners") if "corners" in evidence else [evidence]
        _data(proof, loop, evidence)
        proof.show(*constants)
        for place, (corner, part) in enumerate(zip(corners, parts, strict=True)):
            if "corners" in evidence:
                _corner(proof, corner, part, corner_values(model)[place])
            _eigenvalues(proof, corner, evidence, part, with_forms=not place)
    else:
        proof.lacks_data = True
        proof.say("The matrices are not printed here. The certificate gives $P$, $L$ and $T$, and")
        proof.show(*constants)
    proof.say(
        "The three inequalities @@lure-postnikov-functions:a are decided in exact arithmetic. "
        + r"The last is affine in $K$, $B$ and $T$. It is tested at each corner of the ranges, with a $T$ "
        "of its own, and so holds between them. "
        * ("corners" in evidence)
        + "The lemma gives the bound in the statement, whose gain is $k_2/k_1$, rounded up."
    )
    loops.solutions(proof, model, outcome, "lure-postnikov-functions")
    proof.printed.update(
        each for each in outcome.conditions if each.left is None or each.formula in ("c > 0", "lam <= c")
    )
    proof.printed.add(("lam", numbers["c"]))


def _data(proof: Proof, loop: Loop, evidence: Evidence) -> None:
    names = "L" if "corners" in evidence else "LT"
    matrices = "matrix $L$" if names == "L" else "matrices $L$ and $T$"
    proof.say(f"The remainders, and their entries in the diagonal {matrices}, are")
    weights = zip(*map(evidence.numbers, names), strict=True)
    proof.blocks.append(loops.table(loop, [f"{name}_l" for name in names], [*weights]))
    proof.say("The other data are")
    own = () if "corners" in evidence else _field(loop)
    proof.show(
        *own, enclosed("C =", matrices_of(loop)[1]), enclosed("P =", read_p(evidence, loop.linear.size))
    )


def _corner(proof: Proof, loop: Loop, part: Evidence, values: Mapping[str, Fraction]) -> None:
    proof.say(
        "At the corner " + ", ".join(["$# = #$"] * len(values)) + " of the ranges,",
        *(each for name, value in values.items() for each in (Name(name), value)),
    )
    proof.show(*_field(loop), math(r"T = \diag #", part.numbers("T")))


def _field(loop: Loop) -> tuple[Math, Math]:
    field, size = matrices_of(loop)[0], loop.linear.size
    return enclosed("K =", field[:, :size]), enclosed("B =", field[:, size:])


def _eigenvalues(proof: Proof, loop: Loop, evidence: Evidence, part: Evidence, *, with_forms: bool) -> None:
    """For the reader's own computation. They decide nothing."""
    size, c = loop.linear.size, float(evidence.number("c"))
    field, sources, p = (each.floats[0] for each in (*matrices_of(loop), read_p(evidence, size)))
    integrals, multipliers = (
        np.diag(np.array(each, float)) for each in (evidence.numbers("L"), part.numbers("T"))
    )
    bend, flow = sources.T @ abs(integrals) @ sources, np.vstack([p, integrals @ sources]) @ field
    matrix = flow + flow.T
    matrix[:size, :size] += c * (p + bend) + sources.T @ multipliers @ sources
    matrix[size:, size:] -= multipliers
    ends = np.linalg.eigvalsh(p - bend)[0], np.linalg.eigvalsh(p + bend)[-1], np.linalg.eigvalsh(matrix)[-1]
    lowest, highest, top = (float(f"{end:.6g}") for end in ends)
    least, most = (own(each**2) for each in evidence.numbers("norm_between"))
    proof.say("They give")
    forms = (
        math(r"k_1^2 \approx # \le \lambda_{\min}(P_-) \approx #", least, lowest),
        math(r"\lambda_{\max}(P_+) \approx # \le k_2^2 \approx #", highest, most),
    )
    proof.show(*forms[: 2 * with_forms])
    proof.show(math(r"\lambda_{\max}(\Psi) \approx # \le 0", top))
