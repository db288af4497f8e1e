"""Envelope rules for jumps of any size in continuous time, where the memory restarts at each."""

from fractions import Fraction

from flint import arb

from fracverify.checker.decay.inequality import ONE, Attempt, Decay
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.special.enclosures import response_enclosure

_FINEST_STRETCH = Fraction(11, 10)
_MOST_STRETCHES = 200
_DOUBLINGS = 60


def bounded_gaps(attempt: Attempt) -> Decay:
    """Every gap lies in [t1, t2]. The network may be unstable if the jumps shrink, or the reverse."""
    given, timing, ledger = attempt.inequality, attempt.timing, attempt.ledger
    schedule = attempt.schedule("continuous")
    demand(schedule.gap.is_finite, "the rule needs a longest gap between impulses")
    shortest, longest = schedule.gap.lower, schedule.gap.upper
    overshoot, response = _stretch(attempt, longest)
    q = given.mu * max(timing.decay(given.c, shortest).upper, timing.decay(given.c, longest).upper)
    kept = 1 / timing.growth(attempt.rate, longest)
    echo = response * (attempt.cost - attempt.rate)
    ledger.constants.update(t1=shortest, t2=longest, q=q, A=overshoot, h=response)
    if given.b:
        ledger.require("the delays add little within a gap", "h*b/E(tau) < E(t2)", echo, "<", kept)
    gain = ONE if not given.b and attempt.rate <= given.c else overshoot / (kept - echo)
    formula = "q + mu*K*h*b/E(tau) <= E(t2)" if given.b else "q <= E(t2)"
    ledger.constants["K"] = gain
    ledger.require("V shrinks from one impulse to the next", formula, q + given.mu * gain * echo, "<=", kept)
    # E(t2) < 1, so q < 1; and the last condition also gives spread * b < 1.
    spread = response * (1 + overshoot * given.mu / (1 - q))
    bound = Decay(gain, spread * given.sigma / (1 - spread * given.b))
    return (
        bound
        if schedule.gap.covers(schedule.first)
        else _after_first_gap(attempt, bound, schedule.first.upper)
    )


def long_gaps(attempt: Attempt) -> Decay:
    """A network that decays, with expanding jumps at least t1 apart and no longest gap."""
    given, timing, ledger = attempt.inequality, attempt.timing, attempt.ledger
    schedule = attempt.schedule("continuous")
    demand(not given.b, "with delays, expanding jumps need a longest gap between them")
    attempt.require_rate_within_c()
    mu, shortest = max(ONE, given.mu), schedule.gap.lower
    q = mu * timing.decay(given.c, shortest).upper
    demand(shortest > 0, "impulses may come with no time between them")
    turn = shortest if timing.order.lo == 1 else _tail_start(attempt, mu)
    ledger.constants.update(t1=shortest, T=turn, q=q)
    if turn >= shortest:
        start, end = _tightest_stretch(attempt, mu, shortest, turn)
        ledger.constants.update(s1=start, s2=end)
        ledger.require(
            "V shrinks over each gap from t1 to T (the tightest stretch is shown)",
            "mu*E_c(s1) <= E(s2)",
            mu * timing.decay(given.c, start).upper,
            "<=",
            1 / timing.growth(attempt.rate, end),
        )
    ledger.require("V shrinks over the shortest gap", "q < 1", q, "<", 1)
    return Decay(mu if schedule.first.lo < shortest else ONE, mu * given.sigma / (given.c * (1 - q)))


def _tightest_stretch(
    attempt: Attempt, mu: Fraction, start: Fraction, end: Fraction
) -> tuple[Fraction, Fraction]:
    """Cuts [start, end] into stretches with mu E_c(s1) <= E(s2). Gives the tightest, or one that fails."""
    timing, waiting, passed = attempt.timing, [(start, end)], []
    while waiting:
        start, end = waiting.pop()
        slack = timing.decay(attempt.rate, end).lower - mu * timing.decay(attempt.inequality.c, start).upper
        if slack >= 0:
            passed.append((slack, start, end))
        elif end <= start * _FINEST_STRETCH or len(passed) + len(waiting) > _MOST_STRETCHES:
            return start, end
        else:
            middle = round_up(sqrt_up(start * end))
            waiting += [(middle, end), (start, middle)]
    return min(passed)[1:]


def _tail_start(attempt: Attempt, mu: Fraction) -> Fraction:
    """A time beyond which mu E_c <= E_rate."""
    c, rate = attempt.inequality.c, attempt.rate
    if mu == 1:
        return Fraction(0)
    attempt.ledger.require("the tails are ordered", "mu*lam < c", mu * rate, "<", c)
    with precision(64):
        order, constants = to_ball(attempt.timing.order), [to_ball(value) for value in (mu, c, rate)]
        found = (bound(order, *constants) for bound in (_by_rational_bounds, _by_the_integral))
        times = [to_interval(power.upper() ** (1 / order)) for power in found if power is not None]
    if not any(time.is_finite for time in times):
        raise Rejected("the tails of the two decays could not be compared over the range of the order")
    return round_up(min(time.upper for time in times if time.is_finite))


def _by_rational_bounds(order: arb, mu: arb, c: arb, rate: arb) -> arb | None:
    """T^alpha, from Simon's two-sided bounds on E. They part as the order nears 1."""
    spare = c / (1 + order).gamma() - mu * rate * (1 - order).gamma()
    return (mu - 1) / spare.lower() if spare > 0 else None


def _by_the_integral(order: arb, mu: arb, c: arb, rate: arb) -> arb | None:
    """T^alpha, from E as a mixture of exponentials: E_c is below an algebraic plus an exponential part."""
    r = (mu * rate / c).root(6)
    fall, power = (1 - r) * c, r / ((1 - r) * rate)
    for _ in range(_DOUBLINGS):
        # Two bounds on exp(-fall x)/E_rate, which fall from here on. Only the second is finite at order 1.
        by_tail = (-fall * power).exp() * (1 + (1 - order).gamma() * rate * power)
        by_tangent = ((8 * rate / 7 - fall) * power).exp()
        if mu * by_tail < 1 - r * r or mu * by_tangent < 1 - r * r:
            return power
        power *= 2
    return None


def _stretch(attempt: Attempt, length: Fraction) -> tuple[Fraction, Fraction]:
    """Within `length` of a restart, the most that V grows, and the most that a unit forcing adds."""
    c, timing = attempt.inequality.c, attempt.timing
    return max(ONE, timing.decay(c, length).upper), response_enclosure(timing.order, c, length).upper


def _after_first_gap(attempt: Attempt, bound: Decay, first: Fraction) -> Decay:
    """Widen a bound so that it also covers a first gap unlike the others."""
    given = attempt.inequality
    overshoot, response = _stretch(attempt, first)
    if given.b:
        attempt.ledger.require(
            "the delays add little in the first gap", "h_0*b < 1", response * given.b, "<", 1
        )
    factor = bound.gain * max(ONE, given.mu) / (1 - response * given.b)
    gain = factor * overshoot * attempt.timing.growth(attempt.rate, first)
    return Decay(gain, bound.radius + factor * response * given.sigma)
