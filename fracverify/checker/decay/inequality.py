"""The scalar inequality that a witness proves, and the bound that an envelope rule makes of it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.checker.decay.power_laws import Power
from fracverify.checker.decay.timing import Schedule, Timing
from fracverify.checker.envelope import AnyEnvelope, Envelope, PowerLaw
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.models.dynamics import Time

ONE = Fraction(1)


@dataclass(frozen=True)
class Inequality:
    """D V <= -c V + b (sup of V over [t - lag, t]) + sigma, and V(after) <= mu V(before) at impulses.

    Where continuous time keeps its memory, mu bounds the jump instead: V(after - before) <= mu V(before).
    """

    c: Fraction
    b: Fraction = Fraction(0)
    sigma: Fraction = Fraction(0)
    mu: Fraction = Fraction(0)


@dataclass(frozen=True)
class Decay:
    """V(t) <= gain * V0 * E_rate(t) + radius, where V0 is the sup of V over the history.

    A power law may take the place of E. At the rate 0, all that is known besides is limsup V <= radius.
    """

    gain: Fraction
    radius: Fraction
    power: Power | None = None

    def envelope(self, rate: Fraction, power: Fraction = ONE, **sizes: Any) -> AnyEnvelope | None:
        """Of this shape, raised to a power. `sizes` holds the gain and any further numbers."""
        if self.power is not None:
            return PowerLaw(scale=self.power.scale, exponent=self.power.exponent * power, **sizes)
        return Envelope(rate=rate, power=power, **sizes) if rate else None


@dataclass(frozen=True)
class Attempt:
    """What an envelope rule is given."""

    inequality: Inequality
    timing: Timing
    rate: Fraction
    evidence: Evidence
    ledger: Ledger
    power: Power | None = None
    """If present, it stands for E: it has D B >= -rate B."""

    @property
    def cost(self) -> Fraction:
        """rate + b/E_rate(lag): what decaying at this rate takes from c."""
        b, timing = self.inequality.b, self.timing
        if not b:
            return self.rate
        return self.rate + b * (
            self.power.lag_cost(timing) if self.power else timing.growth(self.rate, timing.lag)
        )

    @property
    def cost_formula(self) -> str:
        if not self.inequality.b:
            return "lam"
        return "lam + b*((1 + tau/T)/q)^beta" if self.power else "lam + b/E(tau)"

    def require_rate_within_c(self) -> None:
        c, b = self.inequality.c, self.inequality.b
        self.ledger.require("V decays", "c > b" if b else "c > 0", c, ">", b)
        formula = f"{self.cost_formula} <= c"
        self.ledger.require("V decays at the stated rate", formula, self.cost, "<=", c)

    def schedule(self, time: Time) -> Schedule:
        """The schedule, for a rule that is about `time` and needs V to obey the inequality across jumps."""
        demand(self.timing.time == time and not self.timing.keeps, "the rule is for another kind of time")
        if self.timing.schedule is None:
            raise Rejected("the rule needs impulses")
        return self.timing.schedule


def power_up(base: Fraction, exponent: int) -> Fraction:
    """An upper bound on max(1, base)^exponent."""
    if base <= 1 or exponent <= 8:
        return max(ONE, base) ** exponent if base > 1 else ONE
    with precision(64):
        return to_interval(to_ball(base) ** exponent).upper
