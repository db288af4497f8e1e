"""The links that close the loop of the frequency rule, and of a Lur'e-Postnikov function."""

from collections.abc import Sequence
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.loop.claims import loop_for, rests_at_zero
from fracverify.checker.loop.links import Link, Loop
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Lag
from fracverify.reports.document import Tabular, Text
from fracverify.reports.equilibria import checked
from fracverify.reports.notation import math, words
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.network import lasts
from fracverify.reports.values import LARGEST_SHOWN, outward, own, up

_MOST_LINKS = 2 * LARGEST_SHOWN


def is_shown(loop: Loop) -> bool:
    sizes = (*loop.sources.shape, *loop.targets[0].shape)
    return max(sizes) <= LARGEST_SHOWN and len(loop.links) <= _MOST_LINKS


def centring(proof: Proof, loop: Loop, error: str, closing: str) -> None:
    links = loop.links
    proof.say(
        "Let $e$ be #. A function with slopes from $a$ to $b$ changes by $(a + b)/2$ times the change of "
        "its argument, plus a remainder of at most $(b - a)/2$ times that change. "
        + "Where its lag varies in time, the whole change counts as the remainder. "
        * any(each.read not in loop.reads for each in links)
        + "Likewise, each coefficient that is uncertain or varies, and each slope of any other term, is "
        "its middle value plus a remainder. "
        * any(each.function is None for each in links)
        + "A bounded activation counts as a part of the input, with the slope 0. " * loop.parts.saturated
        + "Let $y = C e$ list the changes of the arguments. "
        + closing,
        error,
    )


def table(loop: Loop, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Tabular:
    """Each link's origin and gain, then the caller's columns."""
    return Tabular(
        [math("l"), "Remainder of", "Slopes", math("g_l"), *map(math, header)],
        [
            [
                math("#", place),
                *_origin(loop, link),
                *(math("#", each) for each in (own(link.gain, up), *row)),
            ]
            for place, (link, row) in enumerate(zip(loop.links, rows, strict=True), 1)
        ],
    )


def _origin(loop: Loop, link: Link) -> tuple[Text, Text]:
    if link.function is None:
        return "coefficients", ""
    read = words(" at the lag $#$", link.read.length) if isinstance(link.read, Lag) else ""
    read = " under a kernel" if isinstance(link.read, Kernel) else read
    return [math("#", link.function), read], math("#", outward(loop.parts.slopes(link.function)))


def equilibrium(proof: Proof, model: Model[Any], outcome: Outcome, lemma: str) -> None:
    model, evidence = model.about("stable"), Evidence(outcome.evidence)
    alone = "Any other would be a solution that converges to it, so there is none."
    if rests_at_zero(loop_for(model, "stable")):
        proof.say(f"The origin is an equilibrium $x^*$. {alone}")
    elif "equilibrium" in evidence:
        checked(proof, model, evidence.part("equilibrium"))
        proof.say(alone)
    else:
        proof.say(f"Lemma @@{lemma} gives exactly one equilibrium $x^*$.")


def solutions(proof: Proof, model: Model[Any], outcome: Outcome, lemma: str) -> None:
    """That they exist for all time."""
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    if model.form.time == "discrete":
        proof.say(
            f"By Lemma @@{lemma} each implicit step has a solution"
            + ", or with the bounded activations by Brouwer's theorem" * evidence.flag("saturated")
            + ", once the drive's has one. For that see Lemma @@lasting-drive"
            * (outcome.claim == "synchronizes")
            + "."
        )
    elif model.form.neutral:
        proof.say("Solutions exist for all time, as in Lemma @@existence, since the neutral term is stable.")
    elif outcome.claim == "synchronizes":
        lasts(proof, model)
    else:
        proof.say(
            "The right side grows at most linearly, so by Lemma @@existence solutions exist for all time."
        )
