"""A zeroing network fails: its equation is singular at some time, or its activation is linear.

The resultant of the characteristic polynomials of A and B is exactly 0 at a time, or changes sign between
two times between which the entries are smooth. The proof is in docs/rules/zeroing.md.
"""

import dataclasses
from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import exact_text
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import call, number
from fracverify.families.zeroing.trusted.blocks import Pair, pairs
from fracverify.families.zeroing.trusted.model import Sylvester, Zeroing
from fracverify.families.zeroing.trusted.rules.sylvester import FEATURES, PROOF
from fracverify.families.zeroing.trusted.singularity import changes_sign, is_singular_at
from fracverify.families.zeroing.trusted.smoothness import demand_smooth
from fracverify.models.model import Model

_SINGULAR = "A(t) and B(t) share an eigenvalue {}, so the equation has no unique solution there."


def _apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    demand(not model.ranges, "a refutation must name a value for each range")
    because = evidence.text("because", ("linear", "singular", "crossing"))
    if because == "linear":
        demand(
            claim == "settles" and model.form.activation == "linear", "this refutes only a linear `settles`"
        )
        return Finding(
            "refuted",
            "With the linear activation a residual that does not start at 0 is E(0) exp(-gain t), and never "
            "reaches 0. If the equation is solvable, the claim `converges` gives the rate.",
        )
    candidates = pairs(model.form)
    pair = candidates[evidence.whole("pair", 0, len(candidates) - 1)]
    found = (_singular if because == "singular" else _crossing)(pair, evidence, ledger)
    included = f" The claim `{claim}` includes that it has one at every time." * (claim != "solvable")
    return dataclasses.replace(found, statement=found.statement + included)


def _singular(pair: Pair, evidence: Evidence, ledger: Ledger) -> Finding:
    multiple = evidence.number("time")
    ledger.require("the time is not negative", "t >= 0", multiple, ">=", 0)
    time = number(multiple) * call("pi") if evidence.flag("times_pi") else number(multiple)
    demand(is_singular_at(pair, time), "the equation is not proved to be singular at that time")
    return Finding(
        "refuted", _SINGULAR.format(f"at t = {to_text(time)}"), figures={"singular_at": to_text(time)}
    )


def _crossing(pair: Pair, evidence: Evidence, ledger: Ledger) -> Finding:
    before, after = sorted(evidence.numbers("between", 2))
    ledger.require("the time is not negative", "t >= 0", before, ">=", 0)
    demand_smooth(pair.entries, {"t": Interval(before, after)})
    demand(changes_sign(pair, before, after), "the determinant is not proved to change sign")
    when = f"at some time between t = {exact_text(before)} and {exact_text(after)}"
    return Finding("refuted", _SINGULAR.format(when), figures={"singular_between": [before, after]})


RULE = Rule(
    Basis("failure of a zeroing network", 1, PROOF),
    Sylvester,
    frozenset(Zeroing.CLAIMS),
    FEATURES,
    _apply,
)
