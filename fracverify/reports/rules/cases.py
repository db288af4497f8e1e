"""A proof on each part of the ranges."""

from collections.abc import Iterator
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, parts
from fracverify.models.model import Model
from fracverify.reports.document import joined
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.values import symbol

_MOST_PARTS = 4


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    cases = list(_leaves(model, Evidence(outcome.evidence)))
    shown = (
        cases
        if len(cases) <= _MOST_PARTS
        else [*{each.text("rule"): (part, each) for part, each in reversed(cases)}.values()]
    )
    proof.say(
        f"Each range is a constant, so we may cut the ranges into {len(cases)} parts, and prove each by "
        f"itself."
        + " The bound in the statement is the weakest of theirs."
        * (outcome.envelope is not None)
        + " One proof of each kind follows. The others differ only in their numbers, which the "
        "certificate holds." * (len(shown) < len(cases))
    )
    for place, (part, evidence) in enumerate(shown, 1):
        cut = [
            math(r"# \in #", symbol(name), span)
            for name, span in part.ranges.items()
            if span != model.ranges[name]
        ]
        proof.say(f"Case {place}: #.", [joined(cut)])
        proof.within(part, outcome.claim, evidence.data)


def _leaves(model: Model[Any], evidence: Evidence) -> Iterator[tuple[Model[Any], Evidence]]:
    if evidence.text("rule") != "cases":
        yield model, evidence
    else:
        for half in parts(model, evidence):
            yield from _leaves(*half)
