"""A claim about a class of functions is about each member, so what refutes it for one member refutes it."""

from fracverify.checker import features
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.expressions.printing import to_text
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import MEMBERS


def with_members(model: Model[Dynamics], choice: str) -> Model[Dynamics]:
    return model.derived(
        (with_members, choice),
        lambda: model.with_form(recognise(model.form.with_members(choice), model.ranges)),
    )


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    demand(bool(model.form.classes), "the model has no class of functions")
    choice = evidence.text("member", MEMBERS)
    inner = judge(with_members(model, choice), claim, evidence.part("evidence").data)
    demand(inner.verdict != "unknown", inner.statement)
    demand(inner.verdict == "refuted", "one member of a class proves nothing about the others")
    ledger.adopt(inner)
    named = ", ".join(f"{each.name}(x) = {to_text(each.member(choice))}" for each in model.form.classes)
    return Finding("refuted", f"For {named}: {inner.statement}", figures=inner.figures)


RULE = Rule(
    Basis("member", 1, "the definition of a class of functions"),
    Dynamics,
    frozenset({"stable", "locally-stable", "bounded", "contracting", "synchronizes"}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.KERNELS
    | features.NEUTRAL
    | features.CLASSES
    | features.STATED_ERROR
    | {"auxiliary", "impulses.add", "lyapunov", "region"},
    apply,
    refutes_throughout=True,
)
