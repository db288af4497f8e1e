"""With no jumps, and an argument that does not look too far ahead, a start has exactly one solution.

It needs b (1 - exp(-c h))/c < 1, where h is the longest lead and the difference of two solutions obeys
D V <= -c V + b V(gamma). The proof is ours, and is in docs/rules/memristive.md.
"""

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule, demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.numbers import round_up
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.field import enclosed
from fracverify.families.memristive.trusted.gains import BITS, gains
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    network = enclosed(model)
    demand(not network.field.switching.any(), "no rule proves uniqueness for weights that jump")
    found = gains(network.field, evidence.positive("weights", model.form.size), None)
    lead = max(span.upper for span in network.leads)
    ledger.constants |= {"c": found.c, "b": found.b, "h": lead}
    meaning = "The state that an interval reads is fixed by its start"
    if found.c >= found.b:
        ledger.require(meaning, "c >= b", found.c, ">=", found.b)
    elif not found.c * found.b:
        ledger.require(meaning, "b*h < 1", found.b * lead, "<", 1)
    else:
        with precision(BITS):
            feedback = to_interval(-to_ball(-found.c * lead).expm1() * to_ball(found.b / found.c)).upper
        ledger.require(meaning, "b*(1 - exp(-c*h))/c < 1", round_up(feedback, 12), "<", 1)
    return Finding("proved", "Exactly one solution leaves each start x(0), and it exists for all time.")


RULE = Rule(basis("uniqueness", "uniqueness"), Dynamics, frozenset({"unique"}), COVERS, _apply)
