"""Guesses at auxiliary bounds. One is used only after it has been proved."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, Number, call, calls, is_zero, number, total
from fracverify.lemmas.closed_forms import in_clocks
from fracverify.lemmas.language import (
    LIMSUP,
    PREV,
    SUP,
    D,
    E,
    F,
    LemmaStatement,
    T,
    at_present,
    occurrences,
    replaced,
    uses,
)
from fracverify.lemmas.logic import Gap, all_gaps, clauses, gaps, relations
from fracverify.lemmas.polynomials import coefficients, multiplied_out
from fracverify.lemmas.reasoner import Reasoner
from fracverify.lemmas.slope_terms import slope_bounds
from fracverify.lemmas.tactics import over_time
from fracverify.lemmas.wording import as_typed


def solutions(statement: LemmaStatement) -> list[Expr]:
    return [
        *_responses(statement, statement.hypotheses()),
        *_drifts(statement),
        *_substitutions(statement),
        *_integral_bounds(statement),
        *_responses(statement, _closed_loops(statement)),
    ]


def _responses(statement: LemmaStatement, conditions: Iterable[Expr]) -> Iterator[Expr]:
    """For each assumption D(f) <= z*f + forcing, the bound by the solution of its case of equality.

    If it is assumed only while f is above a level, the solution is cut off there.
    """
    for f, order, rate, sign, _, premises in slope_bounds(conditions, statement):
        switch = call("sign", f)
        is_guarded, rate = premises or switch in calls(rate), replaced(rate, {switch: number(sign)})
        parts = coefficients(f, statement.varies)
        part, weight = next((pair for pair in parts.items() if pair[0] != ONE), (ONE, ONE))
        z = multiplied_out(coefficients(rate, statement.varies).get(part, number(0)) / weight)
        forcing = multiplied_out(rate - z * f)
        if not statement.varies(forcing):
            start = statement.initial(f)
            free = start if is_zero(z) else start * call(E, z, T, order)
            bound = total([free, forcing if is_zero(forcing) else forcing * call(F, z, T, order)])
            if is_guarded:
                levels = (side for gap in all_gaps(premises) if f in gap for side in (gap.low, gap.high))
                level = next((side for side in levels if not statement.varies(side)), number(0))
                bound = call("max" if sign > 0 else "min", bound, level)
            yield (Gap(f, bound) if sign > 0 else Gap(bound, f)).condition


def _closed_loops(statement: LemmaStatement) -> Iterator[Expr]:
    """Where u <= R is assumed and R holds an integral of u, its derivative with R in place of u."""
    for gap, (name, (integrand, order)) in itertools.product(
        all_gaps(statement.hypotheses()), statement.integrands.items()
    ):
        if isinstance(gap.low, Name) and name in gap.high.names and statement.is_pointwise(gap.high):
            yield call("<=", call(D, Name(name), order), replaced(integrand, {gap.low: gap.high}))


def _substitutions(statement: LemmaStatement) -> Iterator[Expr]:
    """D(f) <= k*g bounds f less k times an integral of g. At order 1, D(f) <= k*f^p bounds f^(1 - p)."""
    for f, order, rate, sign, *_ in slope_bounds(statement.hypotheses(), statement):
        terms = coefficients(rate, statement.varies)
        if len(terms) != 1 or f.names & statement.integrals:
            continue
        ((part, k),) = terms.items()
        for name, pair in statement.integrands.items():
            if pair == (part, order):
                yield call("<=", (f - k * Name(name)) * sign, statement.initial(f) * sign)
        power = ONE / 2 if part == call("sqrt", f) else None
        if isinstance(part, Call) and part.function == "^" and part.args[0] == f:
            power = part.args[1]
        if power and order == ONE and statement.continuous:
            rest = ONE - power
            yield call("<=", f**rest, call("max", statement.initial(f) ** rest + k * rest * T, 0))


def _integral_bounds(statement: LemmaStatement) -> Iterator[Expr]:
    """The signs of the integrals. Then, where u <= R is assumed and u <= S is claimed, R <= S."""
    yield from (call(">=", Name(name), 0) for name in statement.functions if name in statement.integrals)
    assumed = [gap for gap in all_gaps(statement.hypotheses()) if statement.is_pointwise(gap.excess)]
    ceilings: dict[Expr, Expr] = {
        gap.low: gap.high
        for gap in assumed
        if gap.low in set(map(Name, set(statement.functions) - statement.integrals))
        and not statement.varies(gap.high)
    }
    for given, claimed in itertools.product(assumed, relations([statement.claim])):
        if given.excess.names & statement.integrals and statement.is_pointwise(claimed.excess):
            terms, wanted = (coefficients(gap.excess, statement.varies) for gap in (given, claimed))
            for part in terms:
                match terms[part], wanted.get(part):
                    case Number(one), Number(other) if one * other > 0 and part != ONE:
                        excess = multiplied_out(claimed.excess - given.excess * (other / one))
                        yield call("<=", at_present(excess, ceilings), 0)
                    case Number(one), Call() as other if one > 0 and part in set(
                        map(Name, statement.functions)
                    ):
                        yield call("<=", multiplied_out(claimed.excess / other - given.excess / one), 0)


def frozen(reasoner: Reasoner) -> LemmaStatement | None:
    """The lemma up to any one time, with constants for the sups and rising functions of the claim then."""
    statement = reasoner.statement
    tops: dict[Expr, Expr] = {n: n.args[0] for n in occurrences([statement.claim], SUP) if len(n.args) == 1}
    free = statement.claim.names - statement.integrals
    tops |= {x: x for x in reasoner.rising if isinstance(x, Name) and x.name in free}
    if not tops or uses(statement.claim, LIMSUP):
        return None
    names = {top: Name(f"sup({as_typed(f, statement)})") for top, f in tops.items()}
    return replace(
        statement,
        constants=(*statement.constants, *dict.fromkeys(name.name for name in names.values())),
        assume=(*statement.assume, *(call("<=", f, names[top]) for top, f in tops.items())),
        history=tuple(statement.of_history),
        claim=in_clocks(at_present(statement.claim, {**names}), statement),
    )


def _drifts(statement: LemmaStatement) -> Iterator[Expr]:
    """For each assumption that bounds x - prev(x) by a constant, the bound by the sum of the steps."""
    for gap in all_gaps(statement.hypotheses()):
        for x, sign in itertools.product(map(Name, statement.functions), (1, -1)):
            step = multiplied_out(x - call(PREV, x) - gap.excess * sign)
            if not statement.varies(step):
                line = statement.initial(x) + step * T
                yield (Gap(x, line) if sign > 0 else Gap(line, x)).condition


def guesses(statement: LemmaStatement) -> Iterator[Expr]:
    """Signs, bounds by the start and by each E of the claim, and the parts of the claim."""
    operands = [node.args[0] for node in occurrences(statement.hypotheses(), D)]
    decays = [node for node in occurrences([statement.claim], E) if node.args[1] == T]
    for f in map(Name, statement.functions if operands or statement.discrete else ()):
        yield from (call("<=", call("abs", f), call("abs", statement.initial(f)) * decay) for decay in decays)
    for shape in dict.fromkeys([*map(Name, statement.functions), *operands]):
        for bound in (number(0), statement.initial(shape)):
            yield from (call(">=", shape, bound), call("<=", shape, bound))
    for _, relation in clauses(statement.claim) if not uses(statement.claim, LIMSUP) else ():
        for gap in gaps(relation):
            if gap not in gaps(statement.claim) and statement.is_pointwise(gap.excess):
                yield gap.condition
            if gap.strict and statement.is_pointwise(gap.excess):
                yield gap.closed.condition


def invariant_tactic(reasoner: Reasoner, guess: Expr) -> str | None:
    """The tactic that proves a new guess at every instant, time 0 included."""
    if set(all_gaps([guess])) <= set(all_gaps(reasoner.known)):
        return None
    return over_time(reasoner, guess) if reasoner.at_start(guess) else None
