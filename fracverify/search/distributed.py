"""Proves a claim with distributed delays by the norms, with a lag in the place of each."""

from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rules.distributed import INNER_RULES, lagged
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search import dynamics
from fracverify.search.declines import DECLINED, why_declined


def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    try:
        inner = dynamics.prove(lagged(model.about(claim)), claim, thorough=thorough, only=INNER_RULES)
    except DECLINED as problem:
        return unknown(claim, why_declined(problem))
    return (
        judge(model, claim, {"rule": "distributed", "lagged": inner.given})
        if inner.verdict == "proved"
        else inner
    )
