"""The table of envelope rules, and the one way to apply them."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction

from fracverify.checker.decay import comparison, continuous, discrete
from fracverify.checker.decay.inequality import Attempt, Decay, Inequality
from fracverify.checker.decay.power_laws import power_law
from fracverify.checker.decay.timing import Timing
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Ledger, demand

_WRITTEN = "a written proof in docs/rules/envelopes.md"
SLOW_PROOF = "a written proof in docs/rules/power-laws.md"
_MACHINE = "a machine proof in proofs/rules"
_MIXED = f"{_WRITTEN}, whose discrete induction step has {_MACHINE}"
_RULES: dict[str, tuple[Callable[[Attempt], Decay], str]] = {
    "comparison": (comparison.comparison, _MACHINE),
    "finitely-many": (comparison.finitely_many, _MIXED),
    "runs": (discrete.runs, _MIXED),
    "phases": (discrete.phases, _MIXED),
    "ages": (discrete.ages, _MIXED),
    "bounded-gaps": (continuous.bounded_gaps, _WRITTEN),
    "long-gaps": (continuous.long_gaps, _WRITTEN),
    "no-rate": (comparison.without_rate, SLOW_PROOF),
}
WITH_POWER_LAWS = ("comparison", "finitely-many", "runs")


def decay_of(
    inequality: Inequality, timing: Timing, evidence: Evidence, ledger: Ledger, *, slow: bool = False
) -> tuple[Fraction, Decay]:
    """The rate that the evidence names, and the bound on V that its rule then gives.

    Only with `slow` may that be a power law, or have the rate 0.
    """
    name, rate, power = evidence.text("rule", _RULES), evidence.number("rate"), None
    rule, rests_on = _RULES[name]
    demand(slow or not (name == "no-rate" or "exponent" in evidence), "the rule needs a Mittag-Leffler bound")
    demand(
        rate == 0 if name == "no-rate" else rate > 0, "the rate must be positive, or 0 for the rule no-rate"
    )
    if "exponent" in evidence:
        demand(name in WITH_POWER_LAWS, f"the rule {name} gives no power law")
        power = power_law(timing, rate, evidence.number("exponent"))
        ledger.trust(Basis("power law", 1, SLOW_PROOF))
        ledger.constants.update(T=power.scale, beta=power.exponent, q=timing.pace)
    elif rate:
        timing.require_plain()
    demand(min(inequality.b, inequality.sigma, inequality.mu) >= 0, "b, sigma and mu cannot be negative")
    ledger.trust(Basis(f"{name} envelope", 1, rests_on))
    ledger.constants.update(lam=rate, c=inequality.c)
    if inequality.sigma:
        ledger.constants["sigma"] = inequality.sigma
    if inequality.b:
        ledger.constants.update(b=inequality.b, tau=timing.lag)
    if timing.schedule is not None:
        ledger.constants["mu"] = inequality.mu
    decay = rule(Attempt(inequality, timing, rate, evidence, ledger, power))
    return rate, dataclasses.replace(decay, power=power)
