"""A proof for a right side that jumps, by a norm of a field that does not."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.switching import continuous_model, crossings
from fracverify.checker.switches import switches_of
from fracverify.expressions.tree import Name, substitute
from fracverify.models.model import Model
from fracverify.reports.document import Tabular, Text
from fracverify.reports.equilibria import located
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.values import LARGEST_SHOWN, down, outward, own

_MOST_SIGNS = 2 * LARGEST_SHOWN


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    continuous, claim, _ = continuous_model(model, outcome.claim, evidence, ledger := Ledger())
    is_shown = free_signs(proof, model)
    if claim == "contracting":
        located(proof, evidence.part("equilibrium"), tested=ledger)
        _crossings(proof, model, evidence, is_shown)
    inner = judge(continuous, claim, {"rule": "network", **evidence.part("network").data})
    proof.of(inner)
    if claim == "contracting":
        proof.say(
            "By Lemma @@switches, this bound holds for $e = x - x^*$. So there is no other equilibrium."
        )


def free_signs(proof: Proof, model: Model[Any]) -> bool:
    """Returns whether the signs are few enough to be listed."""
    switches = switches_of(model)
    is_shown = len(switches.surfaces) <= _MOST_SIGNS and model.form.size <= LARGEST_SHOWN
    proof.say(
        r"Write the right side as $F(x, s)$, with the signs $s_m = \sign g_m(x)$" + (":" if is_shown else ".")
    )
    if is_shown:
        names = {name: Name(f"s_{m}") for m, name in enumerate(switches.surfaces, 1)}
        proof.show(*(math("F_# = #", i, substitute(row, names)) for i, row in enumerate(switches.rows, 1)))
        proof.show(*(math("g_# = #", m, each) for m, each in enumerate(switches.surfaces.values(), 1)))
    proof.say("By Lemma @@free-signs, each $s_m$ counts as a coefficient that varies within $[-1, 1]$.")
    return is_shown


def _crossings(proof: Proof, model: Model[Any], evidence: Evidence, is_shown: bool) -> None:
    found, places = crossings(model, evidence, Ledger())[1], [*switches_of(model).surfaces]
    is_shown = is_shown and 0 < len(found) <= _MOST_SIGNS
    proof.say(
        "Apply Lemma @@switches, with each surface and each slope enclosed at $x^*$. "
        + ("The slopes that are not 0 are" if is_shown else "")
    )
    rows: list[list[Text]] = [
        [
            math("#", cell)
            for cell in (
                each.row + 1,
                places.index(each.sign) + 1,
                outward(each.jump),
                own(each.gap, down),
                outward(each.gain),
            )
        ]
        for each in found
    ]
    proof.blocks += [Tabular([*map(math, ("i", "m", "C_{im}", r"\delta_m", "k_{im}"))], rows)] * is_shown
    proof.say("It remains to consider its field $H$, for all such $s$ and $k$.")
