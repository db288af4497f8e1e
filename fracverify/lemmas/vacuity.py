"""Detects assumptions that contradict each other, from which any claim would follow."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from fracverify.expressions.elementary import Undefined
from fracverify.expressions.solver import FALSE, solve
from fracverify.expressions.tree import Call, Expr, Name, call, number, rewrite, total
from fracverify.lemmas.evaluation import Evaluation
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.instants import START, Instants
from fracverify.lemmas.invariants import invariant_tactic, solutions
from fracverify.lemmas.language import (
    INITIAL,
    LIMSUP,
    PREV,
    WINDOWS,
    D,
    E,
    F,
    LemmaStatement,
    T,
    all_of,
    occurrences,
)
from fracverify.lemmas.limits import limit_tactic
from fracverify.lemmas.logic import conjuncts, opposite
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.starting_values import default, short_solution, unknowns
from fracverify.lemmas.subdivision import EFFORT, Subdivision
from fracverify.lemmas.tactics import over_time, sizes
from fracverify.lemmas.unrolling import Unrolled

_STEPS = 4
_LATE = Name("a large number")


def has_constant_example(statement: LemmaStatement, work: Work) -> bool:
    """Whether functions that never change meet all the assumptions, between impulses and at them."""

    def resting(node: Call) -> Expr:
        if node.function == D:
            return node.args[0] * 0
        return node.args[0] if node.function in (PREV, INITIAL, LIMSUP, *WINDOWS) else node

    if statement.varies(T) and T.name in all_of([*statement.formulas[:-1], *statement.span]).names:
        return False
    still = replace(statement, assume=statement.formulas[:-1], between=(), at=())
    lags = [
        call(">=", node.args[1], 0) for node in occurrences(still.assume, *WINDOWS) if len(node.args) == 2
    ]
    still = replace(still, assume=(*still.assume, *lags)).changed(lambda item: rewrite(item, resting))
    instants = Instants(still, start=True)
    found = short_solution(still, [instants.at(item, START) for item in still.assume], work)
    if found is None:
        return False
    return Evaluation(still, {name: found.get(name, default(name)) for name in unknowns(still)}).starts_well()


def contradiction(statement: LemmaStatement, work: Work) -> str | None:
    """Where the assumptions are proved never to hold together."""
    reasoner = Reasoner(statement, work)
    if reasoner.at_start(FALSE):
        return " at time 0" if statement.time else ""
    ranged = replace(statement, assume=(*statement.assume, *statement.span), claim=FALSE)
    if Subdivision(ranged, work, EFFORT // 20).proves():
        return ""
    if statement.time is None:
        return None
    if statement.span and reasoner.shows(FALSE, statement.span):
        return " at any time after 0"
    if reasoner.shows(FALSE, statement.hypotheses()):
        return " between impulses" if statement.at else " after time 0"
    if statement.at and reasoner.shows(FALSE, statement.hypotheses(impulse=True)):
        return " at an impulse"
    with contextlib.suppress(Undefined):
        if (
            statement.discrete
            and solve(Unrolled(statement).assumptions(_STEPS), Facts(statement)).status == "unsat"
        ):
            return f" for the first {_STEPS} steps"
    return " at late times" if _fails_late(reasoner) or limit_tactic(reasoner, FALSE) else None


def never_met(reasoner: Reasoner) -> Iterator[Expr | None]:
    """For each conclusion of the claim, its premise if that is proved to fail at every time after 0."""
    statement = reasoner.statement
    for premises in _premises(statement.claim):
        denial = opposite(all_of(premises))
        is_never_met = bool(premises) and (
            over_time(reasoner, denial) is not None
            or Subdivision(replace(statement, claim=denial), reasoner.work, EFFORT // 100).proves()
        )
        yield all_of(premises) if is_never_met else None


def _premises(claim: Expr) -> Iterator[list[Expr]]:
    for part in conjuncts(claim):
        if isinstance(part, Call) and part.function == "implies":
            yield from ([part.args[0], *more] for more in _premises(part.args[1]))
        else:
            yield []


def _fails_late(reasoner: Reasoner) -> bool:
    """Past some time, t and F(0) exceed any constant, and so does E or its reciprocal."""
    statement = reasoner.statement
    for bound in solutions(statement):
        if invariant_tactic(reasoner, bound):
            reasoner.learn(bound)
    constants = [*sizes(statement), *(call(INITIAL, Name(x)) for x in statement.functions)]
    size = total([number(1), *(call("abs", constant) for constant in dict.fromkeys(constants))])
    facts = [call(">=", T, _LATE), call(">=", _LATE, size)]
    facts += [call(">=", _LATE, size / call("abs", constant)) for constant in dict.fromkeys(constants)]
    for clock in occurrences([*reasoner.known, *statement.hypotheses()], E, F):
        if clock.args[1] == T:
            z = clock.args[0]
            grows = call("==", z, 0) if clock.function == F else call("and", call(">", z, 0), call("<", z, 1))
            facts.append(call("implies", grows, call(">", clock, _LATE)))
            facts.append(call("implies", call("<", z, 0), call("<", call(E, *clock.args) * _LATE**2, 1)))
    return all(reasoner.shows(FALSE, statement.hypotheses(impulse=kind), facts) for kind in statement.kinds)
