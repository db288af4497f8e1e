"""Finds the envelope rule and the rate that make the most of a scalar inequality."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.checker.decay.inequality import Attempt, Decay, Inequality
from fracverify.checker.decay.rules import WITH_POWER_LAWS, decay_of
from fracverify.checker.decay.timing import Timing
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Unbounded
from fracverify.exact.numbers import decimal_below, round_down
from fracverify.search.profiles import age_profile, phase_profile
from fracverify.search.trials import TrialLedger
from fracverify.search.usefulness import Curve

_PROFILES = {"phases": phase_profile, "ages": age_profile}
_WITHIN_THE_MARGIN = ("comparison", "finitely-many", "runs", "long-gaps")
_GAIN_GROWS_WITH_RATE = ("finitely-many", "phases", "ages", "bounded-gaps")


@dataclass(frozen=True)
class Choice:
    evidence: dict[str, Any]
    """For `checker.decay.rules.decay_of`."""
    rate: Fraction
    decay: Decay

    @property
    def looseness(self) -> float:
        gain, radius, power = self.decay.gain, self.decay.radius, self.decay.power
        if power is not None:
            return Curve(gain, 1 / power.scale, radius, exponent=power.exponent).looseness
        return Curve(gain, self.rate, radius).looseness


def best_decay(
    inequality: Inequality, timing: Timing, *, only: str | None = None, thorough: bool = True
) -> Choice:
    """The most useful envelope or, if not `thorough`, the first that is found.

    Raises the `Rejected` of the rule that fits the schedule best, if none holds.
    """
    if timing.pace == 0 and inequality.b:
        return _attempt({"rule": "no-rate"}, inequality, timing, Fraction(0))
    choices: list[Choice] = []
    refusal = Rejected("no envelope rule fits the schedule")
    rules = [only] if only else list(_fitting_rules(inequality, timing))
    shapes: list[dict[str, Any]] = [{"rule": rule} for rule in rules]
    if not timing.is_plain:
        exponents = _exponents(inequality, timing)
        shapes = [{"rule": r, "exponent": e} for r in rules if r in WITH_POWER_LAWS for e in exponents]
    for shape in shapes:
        try:
            choices += _choices(shape, inequality, timing, thorough)
        except Rejected as rejection:
            refusal = rejection
        if choices and not thorough:
            break
    if not choices:
        raise refusal
    return min(choices, key=lambda choice: choice.looseness)


def _exponents(given: Inequality, timing: Timing) -> list[Fraction]:
    """The least order; or less, as an unbounded lag multiplies b by pace^-exponent."""
    highest = timing.order.lower
    if timing.pace == 1 or not 0 < given.b < given.c:
        return [highest]
    edge = Fraction(math.log1p(min(given.c / given.b - 1, Fraction(10**300))) / -math.log(timing.pace))
    found = {min(highest, decimal_below(edge * share / 100, 3)) for share in (95, 80, 50)}
    return sorted(filter(None, found)) or [highest]


def _fitting_rules(given: Inequality, timing: Timing) -> Iterator[str]:
    """From the most general to the most particular."""
    yield "comparison"
    schedule = timing.schedule
    if schedule is None:
        return
    if schedule.count is not None:
        yield "finitely-many"
    if timing.time == "discrete":
        if schedule.longest_run is not None:
            yield "runs"
        if schedule.periodic and schedule.gap.is_point:
            yield "phases"
        elif schedule.gap.is_finite or schedule.gap.lo > 2:
            yield "ages"
    elif not timing.keeps and schedule.gap.lo > 0:
        if given.mu > 1:
            yield "long-gaps"
        # Shrinking jumps are worth a larger gain only if they do more than the network itself.
        if schedule.gap.is_finite and (
            given.mu > 1 or 1 - given.mu > (given.c - given.b) * schedule.gap.upper
        ):
            yield "bounded-gaps"


def _choices(shape: dict[str, Any], given: Inequality, timing: Timing, thorough: bool) -> list[Choice]:
    rule, margin = shape["rule"], given.c - given.b
    highest = margin if rule in _WITHIN_THE_MARGIN else 1000 * (1 + abs(margin))
    if rule == "long-gaps" and timing.order.lo < 1:
        # The tails allow up to c/mu, but the last of that takes long to check.
        highest = decimal_below(margin / given.mu * Fraction(17, 20), 3)
    may_reach = rule in ("comparison", "long-gaps") and margin > 0 and not given.b
    if may_reach and (best := _try(shape, given, timing, round_down(highest))):
        return [best]
    lowest = decimal_below(min(abs(margin), Fraction(1)) / 10**7, 1) or Fraction(1, 10**9)
    best = _attempt(shape, given, timing, lowest)
    if not thorough:
        return [best]
    while highest > best.rate * Fraction(201, 200):
        middle = _geometric_mean(best.rate, highest)
        accepted = _try(shape, given, timing, middle)
        best, highest = (accepted, highest) if accepted else (best, middle)
    choices = [best]
    # The area under the bound falls to one lowest point as the rate is lowered.
    while rule in _GAIN_GROWS_WITH_RATE and choices[-1].looseness <= choices[-2:][0].looseness:
        share = Fraction(9, 10) if len(choices) == 1 else Fraction(3, 4)
        gentler = _try(shape, given, timing, decimal_below(choices[-1].rate * share, 3))
        if gentler is None or gentler.rate < lowest:
            break
        choices.append(gentler)
    return choices


def _geometric_mean(low: Fraction, high: Fraction) -> Fraction:
    return decimal_below(low * Fraction(math.sqrt(min(high / low, Fraction(10**300)))), 5)


def _try(shape: dict[str, Any], given: Inequality, timing: Timing, rate: Fraction) -> Choice | None:
    try:
        return _attempt(shape, given, timing, rate)
    except Rejected:
        return None


def _attempt(shape: dict[str, Any], given: Inequality, timing: Timing, rate: Fraction) -> Choice:
    rule, evidence = shape["rule"], {**shape, "rate": rate}
    try:
        if rule in _PROFILES:
            evidence["profile"] = _PROFILES[rule](Attempt(given, timing, rate, Evidence({}), TrialLedger()))
        return Choice(evidence, *decay_of(given, timing, Evidence(evidence), TrialLedger(), slow=True))
    except (Unbounded, OverflowError):
        raise Rejected("the bound would be too large to write down") from None
