"""Proofs over all time: at each instant alone, by induction, and by comparison at the first excess."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, number, total
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.integrals import claimed_integrands, integrals_leave_0_continuously
from fracverify.lemmas.language import (
    LIMSUP,
    PREV,
    WINDOWS,
    D,
    LemmaStatement,
    T,
    all_of,
    any_of,
    is_real,
    occurrences,
    replaced,
    uses,
)
from fracverify.lemmas.logic import Gap, all_gaps, clauses, conjuncts, gaps, opposite, relations
from fracverify.lemmas.polynomials import coefficients
from fracverify.lemmas.reasoner import Reasoner, Work

_EXCESS, _GROWTH, _ANY_TIME = Name("the excess"), Name("the growth"), Name("any time")
_SLIGHT = call(">", _EXCESS, 0), call("<=", _EXCESS, 1)


def cases(statement: LemmaStatement, work: Work) -> Iterator[LemmaStatement]:
    """The claim in parts, with each premise that does not vary with time moved to the assumptions."""
    plain: list[Expr] = []
    limits: list[Expr] = []
    for part in conjuncts(statement.claim):
        premise = part.args[0] if isinstance(part, Call) and part.function == "implies" else None
        if (
            isinstance(part, Call)
            and premise
            and not statement.varies(premise)
            and statement.is_pointwise(premise)
            and Reasoner(statement, work).at_start(any_of([premise, opposite(premise)]))
        ):
            assume = (*statement.assume, *conjuncts(premise))
            yield from cases(replace(statement, assume=assume, claim=part.args[1]), work)
        else:
            (limits if uses(part, LIMSUP) else plain).append(part)
    yield from (replace(statement, claim=all_of(parts)) for parts in (plain, limits) if parts)


def has_real_operands(statement: LemmaStatement, work: Work, goal: Expr) -> bool:
    """A proof sees few instants, but D, sup and integrals in a goal need a real operand at all of them."""
    statement, integrands = claimed_integrands(statement)
    if integrands:
        are_real = all_of(map(is_real, integrands))
        if not at_each_instant(Reasoner(statement, work), are_real):
            return False
        goal = all_of([goal, are_real])
    windows = occurrences([goal], *WINDOWS)
    needs = [is_real(node.args[0]) for node in occurrences([goal], D) if not is_total(node.args[0])]
    needs += [call(">=", node.args[1], 0) for node in windows if len(node.args) == 2]
    reasoner = Reasoner(statement, work)
    if needs and not (reasoner.at_start(all_of(needs)) and reasoner.shows(all_of(needs))):
        return False
    # Before time 0 fewer assumptions hold, and t is negative.
    partial = [replaced(node.args[0], {T: _ANY_TIME}) for node in windows if not is_total(node.args[0])]
    free = Reasoner(replace(statement, assume=tuple(statement.of_history)), work)
    return not partial or free.shows(all_of(map(is_real, partial)))


def at_each_instant(reasoner: Reasoner, goal: Expr, past: Sequence[Expr] = ()) -> bool:
    """The goal after time 0, between impulses and at them."""
    statement = reasoner.statement
    return all(
        reasoner.shows(statement.goal(goal, impulse=impulse), statement.premises(impulse=impulse), past=past)
        for impulse in statement.kinds
    )


def two_point(reasoner: Reasoner, goal: Expr, given: Sequence[Expr]) -> bool:
    """Each clause of the goal is an inequality or an equation that is affine in its D-terms."""
    for premises, relation in clauses(goal):
        sides = gaps(relation)
        if not (sides and all(reasoner.two_point(gap, premises, given) for gap in sides)):
            return False
    return True


def induction(reasoner: Reasoner, goal: Expr) -> bool:
    """Discrete time: the goal at a step, given all of it that also holds at time 0 at each earlier one."""
    statement, past = reasoner.statement, []
    for part in filter(statement.is_pointwise, conjuncts(goal)):
        closed = all_of(gap.closed.condition for gap in gaps(part))
        if reasoner.at_start(part):
            past.append(part)
            continue
        past.append(any_of([call("==", T, 0), part]))
        if any(gap.strict for gap in gaps(part)) and reasoner.at_start(closed):
            past.append(closed)
    return at_each_instant(reasoner, goal, past)


def comparison(reasoner: Reasoner, goal: Expr) -> bool:
    """Continuous time: no side of the goal can be the first to cross its bound."""
    statement, sides = reasoner.statement, all_gaps([goal])
    if not all(map(gaps, conjuncts(goal))) or not all(statement.is_operand(gap.excess) for gap in sides):
        return False
    strict = any(gap.strict for gap in sides)
    if (strict and not all(gap.strict for gap in sides)) or not integrals_leave_0_continuously(reasoner):
        return False
    excesses = [gap.excess for gap in sides]
    if not (reasoner.at_start(goal) and reasoner.shows(all_of(map(is_real, excesses)))):
        return False
    if statement.at and not reasoner.shows(goal, statement.premises(impulse=True), past=[goal]):
        return False
    if not all(reasoner.never_jumps_up(excess, [goal]) for excess in excesses):
        return False
    return all(_cannot_peak(reasoner, excess, excesses, strict=strict) for excess in excesses)


def _cannot_peak(reasoner: Reasoner, excess: Expr, excesses: list[Expr], *, strict: bool) -> bool:
    """At the first zero of a strict bound, or the highest point above a weak one, each D would be positive.

    At order 1, D may be 0 at such a zero.
    """
    statement, height = reasoner.statement, number(0) if strict else _EXCESS
    lower = [Gap(other, height).condition for other in excesses]
    given = [*statement.hypotheses(), *lower, call("==", excess, height), *_SLIGHT]

    def is_at_most(bound: Expr, facts: Sequence[Expr] = ()) -> bool:
        ways = []
        for order in statement.orders:
            slope = call(D, excess, order)
            weakly = call("<=", slope, bound)
            ways += (
                [call("<", slope, bound), call("and", weakly, call("<", order, 1))] if strict else [weakly]
            )
        return reasoner.shows(any_of(ways), given, facts, lower)

    if is_at_most(number(0)):
        return True
    # Measured against E(growth), the peak also outruns any rate of growth that is bounded beforehand.
    return not strict and any(
        is_at_most(_GROWTH * height, [call("==", _GROWTH, total([ONE, *(call("abs", x) for x in rates)]))])
        for rates in dict.fromkeys((tuple(sizes(statement)), (*sizes(statement), *_varying_rates(statement))))
    )


def _varying_rates(statement: LemmaStatement) -> list[Expr]:
    """The slopes of the assumptions in each function, where they are continuous."""
    found = []
    for gap, name in itertools.product(relations(statement.hypotheses()), statement.functions):
        with contextlib.suppress(Undefined):
            rest = replaced(gap.excess, dict.fromkeys(occurrences([gap.excess], D, *WINDOWS), number(0)))
            found.append(derivative(rest, name))
    return [
        x for x in dict.fromkeys(found) if statement.varies(x) and statement.is_operand(x) and is_total(x)
    ]


def sizes(statement: LemmaStatement) -> list[Expr]:
    """The coefficients in the assumptions."""
    excesses = [gap.excess for gap in relations(statement.hypotheses()) if statement.varies(gap.excess)]
    parts = (size for excess in excesses for size in coefficients(excess, statement.varies).values())
    return [size for size in parts if not uses(size, D, PREV)]


def over_time(reasoner: Reasoner, goal: Expr) -> str | None:
    """The name of a tactic that proves the goal at every instant after 0."""
    statement = reasoner.statement
    if uses(goal, D) and two_point(reasoner, goal, [item for item in statement.assume if not uses(item, D)]):
        return "two-point"
    if statement.varies(goal) and any(map(statement.is_pointwise, conjuncts(goal))):
        if statement.discrete:
            return "induction" if induction(reasoner, goal) else None
        if comparison(reasoner, goal):
            return "comparison"
    return "pointwise" if at_each_instant(reasoner, goal) else None
