"""From the scalar inequality for V to a bound on V, and the words for it."""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Timing
from fracverify.checker.equilibria.points import Point
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.rule import Ledger, demand
from fracverify.checker.sentences import lower_bound_text, proved_text, scope_text
from fracverify.exact.numbers import exact_text, round_up, sqrt_up


@dataclass(frozen=True)
class Bound:
    """V^(1/power) <= (gain * V0)^(1/power) * E_rate + radius^(1/power)."""

    gain: Fraction
    rate: Fraction
    power: int
    radius: Fraction


def for_the_norm(given: Inequality) -> Inequality | None:
    """For a quadratic V with no delays: the inequality of max(sqrt(V) - sqrt(sigma/c), 0)."""
    if given.b or (given.sigma and (given.c <= 0 or given.mu > 1)):
        return None
    return Inequality(given.c / 2, mu=sqrt_up(given.mu))


def delayed_cost(given: Inequality, timing: Timing, rate: Fraction) -> Fraction:
    return 2 * rate + given.b * timing.growth(rate, timing.lag) ** 2


def bound_of(
    given: Inequality, timing: Timing, evidence: Evidence, ledger: Ledger, *, as_norm: bool
) -> Bound:
    if evidence.text("rule") == "razumikhin":
        rate = evidence.number("rate")
        fits = as_norm and timing.schedule is None and not given.sigma and rate > 0
        demand(fits, "the rule needs a quadratic V, a positive rate, no impulses and no constant term")
        ledger.constants.update(lam=rate, c=given.c, b=given.b, tau=timing.lag)
        cost = delayed_cost(given, timing, rate)
        ledger.require("the norm decays at the rate", "2*lam + b/E(tau)^2 < c", cost, "<", given.c)
        return Bound(Fraction(1), rate, 2, Fraction(0))
    norm = for_the_norm(given) if as_norm else None
    rate, decay = decay_of(norm or given, timing, evidence, ledger)
    if norm is None:
        return Bound(decay.gain, rate, 1, decay.radius)
    return Bound(decay.gain**2, rate, 2, given.sigma / given.c if given.sigma else Fraction(0))


def statement_of(argument: Argument, claim: str, bound: Bound, starts: Fraction | None, in_v: bool) -> str:
    """`in_v` says that no envelope is known for the norm, so that the bound is given for V."""
    centre = argument.centre
    point = Point(tuple(span.middle for span in centre), Fraction(0)) if centre[0].is_finite else None
    start = "whose whole history lies" if argument.relaxation.lags else "that starts"
    those = f"every solution {start} within {lower_bound_text(starts or Fraction(0))} of it"
    local = f"There is an equilibrium, and {those} converges to it.{scope_text(argument.model.form)}"
    text = proved_text(argument.model.form, claim) if starts is None else local
    moved = point is None or any(point.centre)
    origin = "the other solution" if claim == "contracting" else point or "the equilibrium"
    text += f" The Lyapunov function is V = {argument.text}"
    text += f", with each state measured from {origin}." if moved else "."
    if in_v:
        gain = "" if bound.gain == 1 else f"{exact_text(round_up(bound.gain))} "
        radius = f" + {exact_text(round_up(bound.radius))}" if bound.radius else ""
        rate = exact_text(bound.rate)
        text += f" The bound is on V itself: V(t) <= {gain}V(0) E(t){radius}, at the rate {rate}."
        text += " V(0) stands for its largest value on the history." * bool(argument.relaxation.lags)
    return text
