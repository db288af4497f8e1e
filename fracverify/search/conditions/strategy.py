"""Decides a condition: at once, at a value of the ranges where it fails, or part by part."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from fracverify.checker.conditions.truth import Setting
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.errors import InputError
from fracverify.exact.intervals import Interval, Unbounded
from fracverify.expressions.ranges import Undefined
from fracverify.models.conditions.statement import Statement
from fracverify.models.model import Model
from fracverify.search.dispatch import Search

Values = dict[str, Fraction]
_RULE = {"rule": "condition"}
_MOST_CORNERS, _MOST_ROUNDS = 32, 12
_MOST_CUTS = {False: 300, True: 40}
"""Without unknowns, and with them."""
_DEEPEST = 40


def decide(model: Model[Any], claim: str) -> Outcome:
    outcome = attempt(model, claim, thorough=True)
    if not model.about(claim).ranges or outcome.verdict == "proved":
        return outcome
    for values in _suspects(model, claim):
        if (found := _at(model, claim, values, model)).verdict == "refuted":
            return found
    cutter = _Cutter(model, claim)
    if evidence := cutter.proof(model, 0):
        return judge(model, claim, evidence)
    return cutter.refutation or outcome


def attempt(model: Model[Any], claim: str, *, thorough: bool, refutes: bool = True) -> Outcome:
    """For the whole of the ranges at once. Unless it `refutes`, no time goes into a dual."""
    statement: Statement = model.about(claim).form
    outcome = judge(model, claim, _RULE)
    if outcome.verdict == "unknown" and statement.variables:
        outcome = _solved(model, claim, _MOST_ROUNDS if thorough else 0, refutes)
    elif outcome.verdict == "unknown" and thorough:
        outcome = judge(model, claim, {**_RULE, "solver": True})
    return outcome


def slack(model: Model[Any], claim: str) -> Fraction | None:
    """Of the tightest line, with no ranges. With unknowns, the solver's margin. None if undefined."""
    statement: Statement = model.about(claim).form
    with contextlib.suppress(Undefined, Unbounded, InputError):
        setting = Setting(statement, {})
        if not statement.variables:
            return min(setting.slack(line.logic) for line in statement.lines)
        from fracverify.search.conditions import cones

        margin = cones.solved(cones.homogeneous(cones.constraints(statement.relations, setting.box))).margin
        return None if math.isnan(margin) else Fraction(margin)
    return None


def _solved(model: Model[Any], claim: str, rounds: int, refutes: bool) -> Outcome:
    """For some corners of the ranges, and then also for the corner at which the answer fails most."""
    from fracverify.search.conditions.feasibility import proposals

    subject, corners = model.about(claim), _corners(model.about(claim).ranges)
    try:
        for left in range(rounds, -1, -1):
            for evidence in proposals(subject.form, list(map(_points, corners)), refutes=refutes):
                if (outcome := judge(model, claim, {**_RULE, **evidence})).verdict != "unknown":
                    return outcome
                values = evidence.get("variables") if left and subject.ranges else None
                if values and (worst := _failing_corner(subject, values)) and worst not in corners:
                    corners.append(worst)
                    break
            else:
                break
    except (Undefined, InputError) as problem:
        return unknown(claim, str(problem))
    return unknown(claim, "no exact unknowns were found, and no exact proof that there are none")


def _failing_corner(subject: Model[Any], variables: list[Fraction]) -> Values | None:
    setting = Setting(subject.form, subject.ranges)
    setting.assign(variables)

    def score(values: Values) -> Fraction:
        setting.box |= _points(values)
        return min(setting.slack(line.logic) for line in subject.form.lines)

    worst = _descended(subject.ranges, {name: span.middle for name, span in subject.ranges.items()}, score)
    return worst if score(worst) <= 0 else None


def _descended(ranges: Mapping[str, Interval], values: Values, score: Callable[[Values], Fraction]) -> Values:
    for name, span in [*ranges.items()] * 2:
        values = min(({**values, name: end} for end in (span.lower, span.upper)), key=score)
    return values


def _points(values: Values) -> dict[str, Interval]:
    return {name: Interval.point(value) for name, value in values.items()}


def _corners(ranges: Mapping[str, Interval]) -> list[Values]:
    """All of them if they are few, or else a seeded sample."""
    ends = [(span.lower, span.upper) for span in ranges.values()]
    if 2 ** len(ends) <= _MOST_CORNERS:
        return [dict(zip(ranges, corner, strict=True)) for corner in itertools.product(*ends)]
    pick = random.Random(0).choice
    return [dict(zip(ranges, map(pick, ends), strict=True)) for _ in range(_MOST_CORNERS)]


def _suspects(model: Model[Any], claim: str) -> Iterator[Values]:
    """The middle, the corner that descent on the slack reaches, and other corners."""
    ranges, values = model.about(claim).ranges, Values()

    def score(values: Values) -> Fraction:
        try:
            return slack(model.at(values), claim) or Fraction(0)
        except InputError:
            return Fraction(0)

    yield values
    yield _descended(ranges, values, score)
    yield from _corners(ranges)


def _at(model: Model[Any], claim: str, values: Values, part: Model[Any]) -> Outcome:
    """With the other ranges at the middle of `part`. Only a refutation is about the whole of `model`."""
    spans = {**model.ranges, **part.ranges}
    values = {
        name: Fraction(s.middle // 1) if name in model.whole else s.middle for name, s in spans.items()
    } | values
    try:
        found = attempt(model.at(values), claim, thorough=True)
    except InputError as problem:
        return unknown(claim, str(problem))
    if found.verdict != "refuted":
        return found
    return judge(model, claim, {"rule": "instance", "values": values, "evidence": found.given})


class _Cutter:
    """Halves the ranges that the condition reads, and stops at a middle where it fails."""

    def __init__(self, model: Model[Any], claim: str) -> None:
        self.model, self.claim = model, claim
        self.refutation: Outcome | None = None
        self.cuts_left = _MOST_CUTS[bool(model.about(claim).form.variables)]

    def proof(self, part: Model[Any], depth: int, fixed: Values | None = None) -> dict[str, Any] | None:
        ranges, fixed = part.about(self.claim).ranges, fixed or {}
        middle = _at(self.model, self.claim, fixed, part)
        self.refutation = middle if middle.verdict == "refuted" else None
        if middle.verdict != "proved" or not ranges or not self.cuts_left or depth > _DEEPEST:
            return None
        self.cuts_left -= 1
        name = max(ranges, key=lambda name: ranges[name].radius / self.model.ranges[name].radius)
        span, step = ranges[name], int(name in part.whole)
        cut = Fraction(span.middle // 1) if step else span.middle
        evidence: dict[str, Any] = {"rule": "cases", "range": name, "at": cut}
        for side, half in (("below", Interval(span.lo, cut)), ("above", Interval(cut + step, span.hi))):
            try:
                inner = part.narrowed({name: half})
            except InputError:
                return None
            outcome = attempt(inner, self.claim, thorough=False)
            points = {**fixed, name: half.lower} if half.is_point else fixed
            evidence[side] = (
                outcome.given if outcome.verdict == "proved" else self.proof(inner, depth + 1, points)
            )
            if self.refutation or evidence[side] is None:
                return None
        return evidence


def _prove(model: Model[Any], claim: str, *, thorough: bool) -> Outcome:
    return (
        decide(model, claim) if thorough else attempt(model, claim, thorough=not model.ranges, refutes=False)
    )


def _refute_throughout(model: Model[Any], claim: str) -> Outcome | None:
    outcome = judge(model, claim, _RULE)
    return outcome if outcome.verdict == "refuted" else None


SEARCH = Search(decide, _prove, None, _refute_throughout)
