"""A proof that the state stays within a bound up to a horizon."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.finite_time import field_for, growth_of
from fracverify.models.claims import Error
from fracverify.models.model import Model
from fracverify.reports import norms
from fracverify.reports.proofs import Proof


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    field = field_for(model, saturated=evidence.flag("saturated"), confined=evidence.flag("confined"))
    growth = growth_of(model, evidence, Ledger())
    if evidence.flag("confined"):
        proof.say(
            "Cut each state off at the bound in the nonlinear terms. That changes nothing until a "
            "solution reaches it."
        )
    norms.error_system(proof, field, "the state", forced=True)
    norms.inequality(proof, field, Error.STATE, evidence.part("witness"))
    proof.is_outline |= bool(field.timing.schedule or growth.box)
    proof.say(
        r"For $V$ itself that holds with $\sigma = \max_i \overline{r}_i/p_i$, times any amplification. "
        * bool(growth.box)
        + "Let $V_0$ bound $V$ on the histories of the statement, and let the state's norm be at most $K "
        r"V$. With $g = b - c$, let $h$ solve $D h = g h + 1$ from $h(0) = 0$. Then $B = V_0 + \max(g V_0 "
        r"+ \sigma, 0) h$ does not fall, so $B^* = B$ and $D B \ge g B + \sigma$. By Lemma @@maximum and "
        r"@scalar, $V$ never meets such a curve from a larger $V_0$ and $\sigma$. So $V \le B$. "
        + r"If $c > b$, the constant $\max(V_0, \sigma/(c - b))$ serves as $B$ too. "
        * (growth.inequality.c > growth.inequality.b)
        + r"So does $\max(V_0, R)$. " * bool(growth.box)
        + r"Each impulse multiplies $B$ by at most $\max(1, \mu)$, and at a restart $B$ begins afresh. "
        * bool(field.timing.schedule)
        + "Write $B(T)$ for the largest value of the best such $B$ up to the horizon $T$, which may be "
        "infinite. The numbers are"
    )
    proof.printed.add(("mu", growth.inequality.mu))
    proof.constants({"K": growth.scale, **outcome.constants})
