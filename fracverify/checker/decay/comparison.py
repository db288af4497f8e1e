"""Rules for both times, for a network that decays between its impulses."""

from fracverify.checker.decay.inequality import ONE, Attempt, Decay, power_up
from fracverify.checker.rule import Rejected, demand


def comparison(attempt: Attempt) -> Decay:
    """No impulses, or impulses at any times that keep V under the decaying bound."""
    given, timing = attempt.inequality, attempt.timing
    attempt.require_rate_within_c()
    if timing.schedule is not None:
        demand(not timing.keeps, 'with memory = "keep", even shrinking jumps can destabilise')
        if timing.time == "discrete":
            attempt.ledger.require("an impulse shrinks V", "mu < 1", given.mu, "<", 1)
            shrunk = given.mu * (1 + attempt.rate)
            attempt.ledger.require("an impulse step decays too", "mu*(1 + lam) <= 1", shrunk, "<=", 1)
        else:
            attempt.ledger.require("no jump expands", "mu <= 1", given.mu, "<=", 1)
    return Decay(ONE, given.sigma / (given.c - given.b))


def without_rate(attempt: Attempt) -> Decay:
    """c > b, however slowly the lags leave the start behind. No jump expands, or a last one comes."""
    given, timing, ledger = attempt.inequality, attempt.timing, attempt.ledger
    ledger.require("V decays", "c > b", given.c, ">", given.b)
    demand(not timing.keeps, 'with memory = "keep", a lag must stay below a fixed share of t')
    gain = ONE
    if timing.schedule is not None and timing.schedule.count is not None:
        gain = power_up(given.mu, timing.schedule.count)
    elif timing.schedule is not None:
        relation = "<" if timing.time == "discrete" else "<="
        ledger.require("no jump expands", f"mu {relation} 1", given.mu, relation, 1)
    return Decay(gain, gain * given.sigma / (given.c - given.b))


def finitely_many(attempt: Attempt) -> Decay:
    """A finite list of impulses of any size: each costs a constant factor."""
    given, timing = attempt.inequality, attempt.timing
    if timing.schedule is None or timing.schedule.count is None:
        raise Rejected("the rule needs a finite list of impulses")
    demand(
        not (timing.keeps and attempt.power),
        'with memory = "keep", the rule needs one order and bounded lags',
    )
    attempt.require_rate_within_c()
    factor = 1 + given.mu if timing.keeps else given.mu
    lost_step = 1 + attempt.rate if timing.time == "discrete" else 1
    count = timing.schedule.count
    radius = power_up(factor, count) * given.sigma / (given.c - given.b)
    return Decay(power_up(factor * lost_step, count), radius)
