"""A proof that a relay brings the error to 0 in a finite time."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.settling import descent_of
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.rules.controlled import pushed_error

_WITH_LAGS = (
    r"Take $B = V_0 \max(1 - t/T, 0)$. Then $D B \ge -V_0 T^{-\alpha}/\Gamma(2 - \alpha)$, and as no lag "
    r"exceeds $\tau$, $B^* \le B + V_0 \min(\tau/T, 1)$. By the condition below, $D B \ge -c B + b B^* - "
    r"\eta$. "
)
_WITHOUT = (
    r"Let $w$ solve $D w = -c w - \eta$ from $V_0$, and take $B = \max(w, 0)$. By the conditions below, "
    r"$w$ falls and reaches 0 by the time $T$. From then on $D B \ge -\eta$, as the kernel of $D$ falls. "
    r"So $D B \ge -c B - \eta$. "
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    subject, part = pushed_error(proof, model, outcome), Evidence(outcome.evidence).part("witness")
    given, start, pull = descent_of(model.about(outcome.claim), subject, part, Ledger())
    proof.say(
        "Every $s_i$ is negative. So wherever the norm $V$ below is positive, $r$ lowers $D V$ by at least"
    )
    weighted = "p_i |s_i|" if part.text("norm") == "sum" else "|s_i|/p_i"
    proof.show(proof.value("eta", pull, rf"\min_i {weighted}"), label="pull")
    norms.inequality(proof, subject.field, Error.STATED, part)
    proof.say(
        "This holds wherever $V > 0$. Let $V_0$ bound $V$ on the model's own history. "
        + (
            (_WITH_LAGS if given.b else _WITHOUT)
            if start
            else "Here $V_0 = 0$, so take $B = 0$ and $T = 0$. "
        )
        + r"By Lemma @@maximum and @scalar, $V \le B$. So $e = 0$ from the time $T$ on. The history and the "
        "numbers are"
    )
    proof.show(math(r"e(t) = # \quad \text{for } t \le 0", subject.field.form.initial))
    proof.constants({"V0": start, **outcome.constants})
    proof.conditions(outcome.conditions, "The conditions are:")
