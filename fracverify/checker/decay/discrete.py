"""Envelope rules for impulses in discrete time, where a step is (1 + c) V <= mem V + b sup V + sigma."""

from collections.abc import Sequence
from fractions import Fraction

from flint import acb, arb, arb_poly, fmpq

from fracverify.checker.decay.inequality import ONE, Attempt, Decay, power_up
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import Interval
from fracverify.special.weights import lag_weights, tail_weights

LONGEST_PROFILE = 400
BITS = 96


def runs(attempt: Attempt) -> Decay:
    """Any schedule with at most m impulses in a row."""
    given, ledger = attempt.inequality, attempt.ledger
    longest = attempt.schedule("discrete").longest_run
    if longest is None:
        raise Rejected("impulses may follow one another without end, and they do not shrink enough")
    k0, k1 = power_up(given.mu, longest), power_up(given.mu * (1 + attempt.rate), longest)
    ledger.constants.update(m=Fraction(longest), k0=k0, k1=k1)
    formula = f"k1*(1 + {attempt.cost_formula}) <= 1 + c"
    ledger.require(
        "a free step makes up for the impulses", formula, k1 * (1 + attempt.cost), "<=", 1 + given.c
    )
    # The last condition makes this denominator positive, as k0 <= k1 and b < cost.
    return Decay(k1, k0 * given.sigma / (1 + given.c - k0 * (1 + given.b)))


def phases(attempt: Attempt) -> Decay:
    """A period p, with V <= u_r (V0 E + radius) at r steps after an impulse. Impulses may stabilise."""
    schedule = attempt.schedule("discrete")
    demand(schedule.periodic and schedule.gap.is_point, "the rule needs one period")
    profile = _profile(attempt)
    period = len(profile)
    demand(period == schedule.gap.lo, "the profile is not as long as the period")
    with precision(BITS):
        wrapped = _mixed(folded_weights(attempt.timing.order, period), profile, 2 * period)
        memories = [wrapped[phase] + wrapped[phase + period] for phase in range(period)]
        bound = _profile_bound(attempt, profile, memories, before_impulse=profile[-1])
    return (
        bound if schedule.first.hi <= period else _after_free_steps(attempt, bound, int(schedule.first.upper))
    )


def ages(attempt: Attempt) -> Decay:
    """Gaps in a range, with V <= u_r (V0 E + radius) at r steps after an impulse, or the last u beyond."""
    schedule = attempt.schedule("discrete")
    profile = _profile(attempt)
    demand(schedule.first.hi <= schedule.gap.hi, "the first impulse may come later than the longest gap")
    if len(profile) < schedule.gap.hi:
        demand(len(profile) > 1 and profile[-1] == min(profile), "a short profile must end at its lowest")
    with precision(BITS):
        weights, tails = age_weights(attempt.timing.order, len(profile))
        older = to_ball(max(profile) - min(profile))
        recent = _mixed(weights, profile, len(profile))
        memories = [part + tail * older for part, tail in zip(recent, tails, strict=True)]
        youngest = min(max(int(schedule.gap.lower), 1), len(profile)) - 1
        bound = _profile_bound(attempt, profile, memories, before_impulse=max(profile[youngest:]))
    early = schedule.first.lo < schedule.gap.lo
    factor = (
        max(ONE, attempt.inequality.mu * (1 + attempt.rate) * max(profile) / profile[0]) if early else ONE
    )
    return Decay(factor * bound.gain, factor * bound.radius)


def folded_weights(order: Interval, period: int) -> list[arb]:
    """For each r, the sum of the memory's weights w_j over j = r modulo the period."""
    roots = [acb(fmpq(2 * q, period)).exp_pi_i() for q in range(1, period)]
    spectrum = acb.dft([acb(1), *(1 - (1 - root) ** to_ball(order) for root in roots)])
    return [value.real / period for value in spectrum]


def age_weights(order: Interval, length: int) -> tuple[list[arb], list[arb]]:
    """w_0 = 0, w_1, ..., and for each r the weight g_r of all that lies more than r steps back."""
    return lag_weights(to_ball(order), length), tail_weights(to_ball(order), length)


def _profile(attempt: Attempt) -> list[Fraction]:
    profile = attempt.evidence.numbers("profile")
    demand(0 < len(profile) <= LONGEST_PROFILE, f"a profile has 1 to {LONGEST_PROFILE} entries")
    attempt.ledger.require("the profile covers the start", "u_min >= 1", min(profile), ">=", 1)
    return profile


def _mixed(weights: Sequence[arb], profile: Sequence[Fraction], length: int) -> list[arb]:
    """The convolution of the weights with the profile's excess over its lowest value."""
    lowest = min(profile)
    convolution = arb_poly(list(weights)) * arb_poly([to_ball(value - lowest) for value in profile])
    return [convolution[index] for index in range(length)]


def _profile_bound(
    attempt: Attempt, profile: Sequence[Fraction], memories: Sequence[arb], before_impulse: Fraction
) -> Decay:
    """`memories` holds mem u at each position, less the lowest u, which weights that sum to 1 give back."""
    given, ledger, top = attempt.inequality, attempt.ledger, max(profile)
    ledger.constants.update(u_max=top, u_0=profile[0])
    jumped = given.mu * (1 + attempt.rate) * before_impulse
    ledger.require(
        "an impulse step stays under the profile", "mu*(1 + lam)*u_last <= u_0", jumped, "<=", profile[0]
    )
    if len(profile) == 1:
        return Decay(top, Fraction(0))
    taken = min(profile) + attempt.cost * top
    steps = zip(memories[1:], profile[1:], strict=True)
    sides = [(to_interval(memory).upper + taken, (1 + given.c) * value) for memory, value in steps]
    left, right = max(sides, key=lambda pair: pair[0] - pair[1])
    formula = f"mem_u + {'(lam + b/E(tau))' if given.b else 'lam'}*u_max <= (1 + c)*u_r"
    ledger.require(
        "each free step stays under the profile (the tightest is shown)", formula, left, "<=", right
    )
    return Decay(top, given.sigma / attempt.rate)


def _after_free_steps(attempt: Attempt, bound: Decay, first: int) -> Decay:
    """Widen a bound so that it also covers the free steps before a late first impulse."""
    given = attempt.inequality
    attempt.ledger.require("a free step has one solution", "c - b > -1", given.c - given.b, ">", -1)
    grown = power_up(1 / (1 + given.c - given.b), first - 1)
    gain = grown * attempt.timing.growth(attempt.rate, Fraction(first - 1))
    return Decay(bound.gain * gain, max(bound.radius, bound.gain * grown * (first - 1) * given.sigma))
