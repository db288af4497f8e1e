"""Proves a claim with nonlinear jumps by the norms, with an uncertain gain in their place."""

from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rules.nonlinear_jumps import with_linear_jumps
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search import norms
from fracverify.search.declines import DECLINED, why_declined


def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    try:
        inner = norms.prove(with_linear_jumps(model.about(claim), claim), claim, thorough=thorough)
    except DECLINED as problem:
        return unknown(claim, why_declined(problem))
    evidence = {"rule": "nonlinear-jumps", "linear": inner.given}
    return judge(model, claim, evidence) if inner.verdict == "proved" else inner
