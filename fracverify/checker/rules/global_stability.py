"""`locally-stable` follows from `stable`, where the only equilibrium attracts all starts."""

from typing import Any

from fracverify.checker import features
from fracverify.checker.equilibria.linearisation import LINEARISED_FEATURES
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    outcome = judge(model, "stable", evidence.part("stable").data)
    demand(outcome.verdict == "proved", f"`stable` is not proved: {outcome.statement}")
    # Some proofs show only that all solutions converge. An envelope or a small gain shows more.
    envelope = outcome.envelope
    keeps_near = outcome.given["rule"] == "frequency" or (envelope is not None and not envelope.offset)
    demand(keeps_near, "the proof of `stable` does not keep near starts near")
    ledger.adopt(outcome)
    return Finding("proved", outcome.statement, envelope, outcome.figures)


RULE = Rule(
    Basis("global stability", 1, "the definitions of the two claims"),
    Dynamics,
    frozenset({"locally-stable"}),
    (LINEARISED_FEATURES | features.CLASSES | features.SWITCHING | {"terms.read=held"})
    - {"region", "lyapunov"},
    apply,
)
