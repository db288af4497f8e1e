"""From the scalar inequality for V to a bound on V, and the words for it."""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.power_laws import Power
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Timing
from fracverify.checker.equilibria.points import Point
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.rule import Ledger, demand
from fracverify.checker.sentences import lower_bound_text, proved_text, scope_text
from fracverify.exact.numbers import exact_text, round_up, sqrt_up
from fracverify.expressions.printing import to_text

_NEGLIGIBLE = Fraction(1, 10**6)


@dataclass(frozen=True)
class Bound:
    """V^(1/power) <= (gain * V0)^(1/power) * E_rate + radius^(1/power).

    A power law may take the place of E. With neither that nor a rate, V only converges.
    """

    gain: Fraction
    rate: Fraction
    power: int
    radius: Fraction
    law: Power | None = None

    @property
    def falls_by_e(self) -> bool:
        return bool(self.rate) and self.law is None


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
    rate, decay = decay_of(norm or given, timing, evidence, ledger, slow=True)
    if norm is None:
        return Bound(decay.gain, rate, 1, decay.radius, decay.power)
    return Bound(decay.gain**2, rate, 2, given.sigma / given.c if given.sigma else Fraction(0), decay.power)


def statement_of(argument: Argument, claim: str, starts: Fraction | None) -> str:
    form, centre = argument.model.form, argument.centre
    text = proved_text(form, "stable" if claim == "locally-stable" else claim)
    if (where := _starts_in_words(argument, claim, starts)) is not None:
        start = "whose whole history lies" if argument.relaxation.lags else "that starts"
        text = f"The equilibrium is stable, and every solution {start} {where} converges to it."
        text += scope_text(form)
    is_known = all(span.is_finite and span.radius < _NEGLIGIBLE for span in centre)
    point = Point(tuple(span.middle for span in centre), Fraction(0)) if is_known else None
    moved = (point is None or any(point.centre)) and argument.of_the_state is None
    origin = point or ("the other solution" if claim == "contracting" else "the equilibrium")
    text += f" The Lyapunov function is V = {argument.text}"
    return text + (f", with each state measured from {origin}." if moved else ".")


def _starts_in_words(argument: Argument, claim: str, starts: Fraction | None) -> str | None:
    """None for every start."""
    if claim == "stable" and (starts is not None or argument.summands.barriers):
        return "in the region"
    if starts is not None:
        return f"within {lower_bound_text(starts)} of it"
    middle = dict(zip(argument.model.form.states, argument.centre, strict=True))
    edges = [
        f"{one.state} {'>' if one.edge < 0 else '<'} {exact_text(middle[one.state].lower + one.edge)}"
        for one in argument.summands.barriers
    ]
    return f"where {' and '.join(edges)}" if edges else None


def replacement_text(argument: Argument) -> str:
    given = argument.model.form.lyapunov
    return "" if given is None else f" It takes the place of the given `lyapunov`, {to_text(given)}."


def bound_text(argument: Argument, bound: Bound, *, has_envelope: bool) -> str:
    """What is known of the speed, beyond any envelope."""
    if has_envelope:
        return ""
    if not bound.falls_by_e:
        return " V falls to its limit, but at no rate that bounds the norm, so there is no envelope."
    gain = "" if bound.gain == 1 else f"{exact_text(round_up(bound.gain))} "
    radius = f" + {exact_text(round_up(bound.radius))}" if bound.radius else ""
    text = " There is no envelope for the norm. The bound is on V itself:"
    text += f" V(t) <= {gain}V(0) E(t){radius}, at the rate {exact_text(bound.rate)}."
    return text + " V(0) stands for its largest value on the history." * bool(argument.relaxation.lags)
