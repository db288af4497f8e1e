"""Looks for the norm that proves `finite-time-stable` longest, or for a solution that leaves the bound."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.network.field import Field
from fracverify.checker.rule import demand
from fracverify.checker.rules.finite_time import Growth, field_for, growth_of, limits_of
from fracverify.checker.rules.finite_time_escape import size_of, started
from fracverify.checker.sentences import lower_bound_text, upper_bound_text
from fracverify.checker.solutions.closed_form import ClosedForm
from fracverify.checker.solutions.problem import EnclosedProblem, fixed_times
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_below, round_down
from fracverify.expressions.numeric import evaluate, float_of
from fracverify.expressions.ranges import value_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT, why_declined
from fracverify.search.trials import TrialLedger
from fracverify.search.witnesses.perron import weighted_norms

_LONGEST = Fraction(10**9)
_HAIR = Fraction(1, 10**9)
_MOST_STEPS = 200
_TIMES = 8


@dataclass(frozen=True)
class _Candidate:
    evidence: dict[str, Any]
    growth: Growth
    horizon: Fraction | None
    """None for all time."""


@np.errstate(all="ignore")
def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    limits, reasons = model.form.finite_time, list[str]()
    if limits is None:
        return judge(model, claim, {"rule": "finite-time"})
    bound, until = (
        value_range(limits.bound, model.ranges).lower,
        value_range(limits.until, model.ranges).upper,
    )
    found = list(_candidates(model.about(claim), bound, until, reasons))
    found.sort(key=lambda each: -8 * _LONGEST if each.horizon is None else -each.horizon)
    for each in found:
        if each.horizon is not None and each.horizon < until:
            return _escape(model, claim) or _shortfall(claim, each.growth, each.horizon, bound, until)
        reach = {"for_ever": True} if each.horizon is None else {"horizon": each.horizon}
        outcome = judge(model, claim, each.evidence | reach)
        if outcome.verdict == "proved":
            return outcome
        reasons.insert(0, outcome.statement)
    return _escape(model, claim) or unknown(claim, reasons[0])


def _shortfall(claim: str, growth: Growth, horizon: Fraction, bound: Fraction, until: Fraction) -> Outcome:
    reason = f"The norms reach only t = {lower_bound_text(horizon)}, short of {upper_bound_text(until)}."
    with contextlib.suppress(*FAILED_ATTEMPT):
        allowed = upper_bound_text(growth.peak(until))
        reason += f" By then they allow {allowed}, against the bound {lower_bound_text(bound)}."
    return dataclasses.replace(unknown(claim, reason, until - horizon), figures={"horizon": horizon})


def _candidates(
    model: Model[Dynamics], bound: Fraction, until: Fraction, reasons: list[str]
) -> Iterator[_Candidate]:
    """The states are confined only where their slopes have no bound."""
    has_any = False
    for confined, saturated in itertools.product((False, True), repeat=2):
        if confined and not saturated and has_any:
            return
        flags = {name: True for name, on in (("confined", confined), ("saturated", saturated)) if on}
        try:
            for witness in _witnesses(field_for(model, saturated=saturated, confined=confined)):
                evidence = {"rule": "finite-time", "witness": witness, **flags}
                try:
                    growth = growth_of(model, Evidence(evidence), TrialLedger())
                    yield _Candidate(
                        evidence, growth, _longest(growth, bound * (1 - confined * _HAIR), until)
                    )
                    has_any = True
                except FAILED_ATTEMPT as problem:
                    reasons.append(why_declined(problem))
        except FAILED_ATTEMPT as problem:
            reasons.append(why_declined(problem))


def _witnesses(field: Field) -> Iterator[dict[str, Any]]:
    """The plain norms, which lose nothing at the start, and those that grow least."""
    yield from (
        proposal.evidence
        for proposal in weighted_norms(field, for_radius=False)
        if "wide" not in proposal.evidence
    )
    if field.size > 1 and not (field.form.amplification or field.timing.mixed):
        from fracverify.search.witnesses.quadratic import euclidean_norm, quadratic_norms

        yield euclidean_norm(field).evidence
        yield from (proposal.evidence for proposal in quadratic_norms(field, thorough=True))


def _longest(growth: Growth, bound: Fraction, until: Fraction) -> Fraction | None:
    """To about four digits. None stands for all time."""

    def holds(horizon: Fraction | None) -> bool:
        with contextlib.suppress(*FAILED_ATTEMPT):
            return growth.peak(horizon) <= bound
        return False

    if holds(None):
        return None
    growth.peak(Fraction(0))
    low, high = Fraction(0), until
    while holds(high) and low < _LONGEST:
        low, high = high, 4 * high
    while high - low > high / 10**4 and high > until / 10**9:
        middle = decimal_below((low + high) / 2, 7)
        low, high = (middle, high) if holds(middle) else (low, middle)
    if growth.timing.time == "discrete":
        steps = Fraction(high // 1 if holds(Fraction(high // 1)) else low // 1)
        return max(steps, until) if low >= until else steps
    return low


def _escape(model: Model[Dynamics], claim: str) -> Outcome | None:
    """Tries the starts on the axes and on some diagonals, at the ends of any ranges."""
    ends = [{name: getattr(span, end) for name, span in model.ranges.items()} for end in ("lower", "upper")]
    for values in ends[: 2 if model.ranges else 1]:
        point = model.at(values)
        with contextlib.suppress(*FAILED_ATTEMPT):
            for found in _escapes(point.about(claim)):
                evidence: dict[str, Any] = {"rule": "finite-time-escape", **found}
                named = {"rule": "instance", "values": values, "evidence": evidence}
                outcome = judge(model, claim, named if model.ranges else evidence)
                if outcome.verdict == "refuted":
                    return outcome
    return None


def _escapes(model: Model[Dynamics]) -> Iterator[dict[str, Any]]:
    limits, size = limits_of(model.form), model.form.size
    radius, bound, until = (
        value_range(entry, {}).lower for entry in (limits.start, limits.bound, limits.until)
    )
    if radius > bound:
        yield {"start": [radius, *[0] * (size - 1)], "time": 0}
    order = float(limits.norm)
    for direction in _directions(size):
        scale = np.linalg.norm(direction, order)
        start = [
            radius * entry if scale == 1 else round_down(radius / Fraction(scale * 1.000001)) * entry
            for entry in direction
        ]
        problem = started(model, start)
        if model.form.time == "discrete":
            states = _stepped(problem, start, min(int(until), _MOST_STEPS), float(bound), order)
            if np.linalg.norm(states[-1], order) > bound:
                yield {
                    "start": start,
                    "time": len(states) - 1,
                    "steps": [{"state": x.tolist()} for x in states],
                }
            continue
        solution = ClosedForm(problem)
        for time in (until * k / _TIMES for k in range(_TIMES, 0, -1)):
            with contextlib.suppress(*FAILED_ATTEMPT):
                if size_of(solution.at(time), limits.norm).lo > bound:
                    yield {"start": start, "time": time}


def _directions(size: int) -> Iterator[Sequence[int]]:
    axes = np.eye(size, dtype=int)[:4].tolist() if size > 1 else []
    corners = itertools.islice(itertools.product((1, -1), repeat=size), 4)
    for direction in [*corners, *axes]:
        yield direction
        yield [-entry for entry in direction]


def _stepped(
    problem: EnclosedProblem, start: Sequence[Fraction], steps: int, bound: float, order: float
) -> list[Floats]:
    """Guesses at the steps, up to the first beyond the bound."""
    from scipy.optimize import fsolve

    form, past = problem.form, [np.array(start, dtype=float)]
    orders, impulses = np.array([float_of(entry) for entry in form.orders]), form.impulses
    jumps = [int(span.lower) for span in itertools.islice(fixed_times(impulses), steps)] if impulses else []
    weights = np.cumprod(1 - orders / np.arange(1, steps + 1)[:, None], axis=0)
    for step in range(1, steps + 1):
        if impulses and step in jumps:
            gain = [
                [evaluate(entry, {"k": jumps.index(step) + 1}) for entry in row]
                for row in impulses.gain.rows()
            ]
            past.append(np.array(gain) @ past[-1])
        else:
            memory = past[-1] - (weights[: step - 1] * np.diff(past, axis=0)[::-1]).sum(axis=0)
            lags = [int(evaluate(one.lag, {"t": step})) for one in problem.delayed]
            demand(min(lags, default=1) >= 1, "a lag is 0")
            known = {
                one.name: past[max(step - lag, 0)][one.state]
                for one, lag in zip(problem.delayed, lags, strict=True)
            }

            def residual(state: Floats, values: dict[str, Any], memory: Floats) -> Floats:
                values = values | dict(zip(problem.states, state, strict=True))
                return np.asarray(
                    state - memory - np.array([evaluate(entry, values) for entry in problem.field])
                )

            past.append(
                fsolve(residual, past[-1], ({**known, "t": step}, memory), xtol=1e-13, full_output=True)[0]
            )
        if not np.linalg.norm(past[-1], order) <= bound:
            break
    return past
