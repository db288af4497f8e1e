"""An exponential rate, from a verdict on `stable`.

At order 1 a Mittag-Leffler envelope is an exponential. So is the decay of a linear model whose roots are
stable, and that of a model which restarts with one period, does not depend on t and has no delays: an
envelope that falls below 1 at some multiple of the period repeats from there. What refutes `stable` refutes
this too.
"""

from fracverify.checker import features
from fracverify.checker.envelope import Envelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.rules.controlled import COVERS, PROOF
from fracverify.expressions.ranges import value_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    inner = evidence.part("stable")
    demand(inner.text("rule") != "exponential", "the evidence refers to itself")
    stable = judge(model, "stable", inner.data)
    demand(stable.verdict != "unknown", stable.statement)
    ledger.adopt(stable)
    if stable.verdict == "refuted":
        return Finding("refuted", stable.statement, figures=stable.figures)
    form, bound = model.form, stable.envelope
    is_global = (
        isinstance(bound, Envelope) and not (bound.radius or bound.offset) and bound.starts_within is None
    )
    if all(value_range(order, model.ranges).lo == 1 for order in set(form.orders)):
        is_linear = inner.text("rule") == "spectrum" and not form.has_delays
        demand(is_global or is_linear, "the proof of `stable` gives no exponential envelope")
        return Finding("proved", f"{stable.statement} The rate is exponential.", bound, stable.figures)
    demand(is_global and _repeats(form), "below order 1 an exponential rate needs restarts with one period")
    text = f"{stable.statement} Each period starts afresh, so the bound repeats and the rate is exponential."
    return Finding("proved", text, bound, stable.figures)


def _repeats(form: Dynamics) -> bool:
    impulses = form.impulses
    if impulses is None or impulses.memory != "restart" or form.has_delays or not form.is_autonomous:
        return False
    return impulses.every is not None and impulses.first == impulses.every and "k" not in impulses.names()


RULE = Rule(
    Basis("exponential", 1, PROOF),
    Dynamics,
    frozenset({"exponentially-stable"}),
    COVERS
    | features.JUMPS
    | features.SWITCHING
    | {"terms.read=held", "impulses.add", "auxiliary", "lyapunov"},
    apply,
    refutes_throughout=True,
)
