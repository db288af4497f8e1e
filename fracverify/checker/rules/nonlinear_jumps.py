"""A jump x -> phi(k, x) with finite slopes, read as a linear one whose gain is uncertain.

As one entry after another moves, phi(x) - phi(y) = G (x - y), with each entry of G in the range of a slope.
The norms read a range afresh at each impulse. The proof is in docs/rules/networks.md.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from fracverify.checker.decay.timing import domain
from fracverify.checker.entries import require_bounded
from fracverify.checker.error_system import error_system, moving_names
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules import network
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.normal import normal
from fracverify.expressions.ranges import require_real, slope_range, value_range
from fracverify.expressions.tree import Expr, Name, number, substitute
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.matrix import Matrix, Position
from fracverify.models.model import Model
from fracverify.models.terms import products


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    inner = evidence.part("linear")
    inner.text("rule", ("network",))
    outcome = judge(with_linear_jumps(model, claim), claim, inner.data)
    demand(outcome.verdict == "proved", outcome.statement)
    ledger.adopt(outcome)
    return Finding("proved", outcome.statement, outcome.envelope, outcome.figures)


def obligations(model: Model[Dynamics], claim: str, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    return network.obligations(with_linear_jumps(model.about(claim), claim), claim, evidence.part("linear"))


def with_linear_jumps(model: Model[Dynamics], claim: str) -> Model[Dynamics]:
    stated = CLAIMS[claim].error is Error.STATED
    return model.derived((with_linear_jumps, stated), lambda: _built(model, stated))


def _built(model: Model[Dynamics], stated: bool) -> Model[Dynamics]:
    form, impulses = model.form, model.form.impulses
    if impulses is None or not impulses.formulas:
        raise Rejected("the jumps are affine")
    demand(impulses.gain.is_zero and not impulses.add, "a part of the jump is outside its formulas")
    clock, whole = domain(model, form)
    ranges: dict[str, Interval] = {}

    def slopes(rows: Sequence[Expr], names: Sequence[str]) -> Matrix:
        entries, columns = dict[Position, Expr](), {name: j for j, name in enumerate(names)}
        for i, row in enumerate(rows):
            box = dict.fromkeys(row.names, REAL_LINE) | {n: s for n, s in clock.items() if n not in columns}
            for name in sorted(row.names & columns.keys()):
                span = require_bounded(slope_range(row, name, box, whole - columns.keys()), row, "slope")
                key = f"jump {i + 1},{columns[name] + 1}"
                entries[i, columns[name]] = number(span.lower) if span.is_point else Name(key)
                ranges.update({} if span.is_point else {key: span})
        return Matrix.from_entries((len(rows), len(names)), entries)

    for row in map(form.require_no_class, impulses.formulas):
        require_real(row, clock | dict.fromkeys(form.states, REAL_LINE), whole.difference(form.states))
    if stated:
        demand(form.time == "continuous", "for a stated error, such jumps need continuous time")
        system = error_system(model)
        moved, resting = (_error_after(model, impulses.formulas, with_error=each) for each in (True, False))
        demand(
            all(
                value_range(row, dict.fromkeys(row.names, REAL_LINE) | clock, whole) == ZERO
                for row in resting
            ),
            "an impulse may move an error of 0 away from 0",
        )
        # Where the drive jumps to plays no part, as its growth between impulses is bounded from any start.
        kept = system.along_drives @ Matrix.identity(form.size).take(rows=system.drives)
        gain = kept + system.along_error @ slopes(moved, system.error_names) @ system.error
        add: tuple[Expr, ...] = ()
    else:
        gain, origin = slopes(impulses.formulas, form.states), dict.fromkeys(form.states, number(0))
        at_zero = [substitute(row, origin) for row in impulses.formulas]
        add = () if all(value_range(row, clock, whole) == ZERO for row in at_zero) else tuple(at_zero)
    linear = dataclasses.replace(impulses, gain=gain, add=add, formulas=())
    return model.with_form(dataclasses.replace(form, impulses=linear), ranges)


def _error_after(model: Model[Dynamics], jump: Sequence[Expr], *, with_error: bool) -> list[Expr]:
    """E phi(R e + Q z), or E phi(Q z)."""
    system = error_system(model)
    values = dict(zip(model.form.states, system.states(None, with_error=with_error), strict=True))
    rows = products(system.error, [substitute(row, values) for row in jump])
    return [normal(row, moving_names(*rows)) for row in rows]


RULE = Rule(
    Basis("nonlinear jumps", 1, "a written proof in docs/rules/networks.md"),
    Dynamics,
    frozenset({"bounded", "stable", "contracting", "synchronizes"}),
    network.RULE.covers - {"impulses.surface", "impulses.carried"} | {"impulses.formulas"},
    apply,
)
