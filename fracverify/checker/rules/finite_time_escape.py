"""Refutes `finite-time-stable` by one solution that is enclosed, from a constant history within `start`.

Enclosures exist in discrete time, and in continuous time where each D x_i is c_i x_i + d_i. See
docs/rules/finite-time.md.
"""

import dataclasses
from collections.abc import Sequence
from fractions import Fraction

from fracverify.checker.equilibria.choice import in_region
from fracverify.checker.equilibria.points import Point
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.rules.finite_time import CLAIM, NORM_NAMES, PROOF, limits_of
from fracverify.checker.rules.finite_time import RULE as FINITE_TIME
from fracverify.checker.sentences import lower_bound_text
from fracverify.checker.solutions.closed_form import ClosedForm
from fracverify.checker.solutions.problem import EnclosedProblem, problem_of
from fracverify.checker.solutions.stepped import Stepped
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.numbers import exact_text
from fracverify.expressions.enclosure import apply as enclosed
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import number
from fracverify.models.dynamics import Dynamics
from fracverify.models.finite_time import Norm
from fracverify.models.model import Model


def started(model: Model[Dynamics], start: Sequence[Fraction]) -> EnclosedProblem:
    return problem_of(model.with_form(dataclasses.replace(model.form, initial=tuple(map(number, start)))))


def size_of(state: Sequence[Interval], norm: Norm) -> Interval:
    sizes = [enclosed("abs", entry) for entry in state]
    if norm == "inf":
        return Interval(max(size.lo for size in sizes), max(size.hi for size in sizes))
    return sum(sizes, ZERO) if norm == "1" else enclosed("sqrt", sum((size * size for size in sizes), ZERO))


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    demand(not model.ranges, "a refutation must name a value for each range")
    limits, size = limits_of(model.form), model.form.size
    start, time = Point(tuple(evidence.numbers("start", size)), Fraction(0)), evidence.number("time")
    allowed, bound, until = (value_range(entry, {}) for entry in (limits.start, limits.bound, limits.until))
    ledger.require(
        "the start is allowed",
        "norm(x_0) <= start",
        size_of(start.box, limits.norm).upper,
        "<=",
        allowed.lower,
    )
    demand(in_region(model, start.box) is True, "the start is not proved to lie in the region")
    demand(0 <= time <= until.lower, "the time is not within the horizon")
    state = start.box
    if time and model.form.time == "continuous":
        state = ClosedForm(started(model, start.centre)).at(time)
    elif time:
        guesses = [part.numbers("state", size) for part in evidence.parts("steps", int(time) + 1)]
        state = Stepped(started(model, start.centre), guesses).at(time)
    reached = size_of(state, limits.norm).lower
    ledger.require("the solution passes the bound", "norm(x) > bound", reached, ">", bound.upper)
    origin = "constant history" if model.form.has_delays else "start"
    text = (
        f"A solution from the {origin} {start} passes the bound: at t = {exact_text(time)} "
        f"its {NORM_NAMES[limits.norm]} is at least {lower_bound_text(reached)}."
    )
    return Finding("refuted", text, figures={"start": list(start.centre), "time": time})


RULE = Rule(Basis("finite-time-escape", 1, PROOF), Dynamics, frozenset({CLAIM}), FINITE_TIME.covers, apply)
