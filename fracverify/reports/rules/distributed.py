"""A proof in which each distributed delay counts as a lag."""

from typing import Any

from fracverify.checker.kernel import Outcome
from fracverify.checker.rules.distributed import kernel_sizes, lagged
from fracverify.models.model import Model
from fracverify.reports.document import Tabular, Text
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof
from fracverify.reports.values import outward, own, up

_ENDLESS = (
    r" A kernel with no end is treated below as a lag that reads from $q t - \tau$ on, with $\tau$ at least "
    "its mean lag. That enters only through the bound on the past of a power law, which the same lemma gives "
    "for the kernel."
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, rows, has_means = model.about(outcome.claim), list[list[Text]](), False
    for kernel, (mass, lag, growth) in kernel_sizes(model).items():
        limits = (
            math(r"[#, \infty)", kernel.start)
            if kernel.end is None
            else math("[#, #]", kernel.start, kernel.end)
        )
        reach = (
            "no finite mean"
            if growth and not lag.hi
            else words("at most $#$" + " in the mean" * bool(growth), own(lag.upper, up))
        )
        has_means |= bool(growth and lag.hi and "decay" in outcome.evidence["lagged"])
        rows.append(
            [math("#", len(rows) + 1), math("#", kernel.density), limits, math("#", outward(mass)), reach]
        )
    proof.say("By Lemma @@kernels, each distributed delay is a mean of terms with a lag and a weight:")
    proof.blocks.append(
        Tabular(
            [math("j"), words("Kernel $k(s)$"), "Limits", words("Weight $m_j$"), words("Lag $h_j$")], rows
        )
    )
    proof.say(
        "So it counts below as a delayed term, whose matrix includes that weight, and $V^*$ also bounds the "
        "means of $V$ under the kernels." + _ENDLESS * has_means
    )
    proof.within(lagged(model), outcome.claim, outcome.evidence["lagged"])
