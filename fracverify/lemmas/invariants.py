"""Guesses at auxiliary bounds. One is used only after it has been proved."""

import itertools
from collections.abc import Iterator

from fracverify.expressions.tree import Call, Expr, Name, Number, call, is_zero, number, total
from fracverify.lemmas.language import PREV, D, E, F, LemmaStatement, T, occurrences, uses
from fracverify.lemmas.logic import Gap, all_gaps, clauses, gaps
from fracverify.lemmas.polynomials import ONE, coefficients, multiplied_out
from fracverify.lemmas.reasoner import Reasoner
from fracverify.lemmas.tactics import over_time


def solutions(statement: LemmaStatement) -> list[Expr]:
    return [*_responses(statement), *_drifts(statement)]


def _responses(statement: LemmaStatement) -> Iterator[Expr]:
    """For each assumption D(f) <= z*f + forcing, the bound by the solution of its case of equality."""
    for gap in all_gaps(statement.hypotheses()):
        terms = coefficients(gap.excess, lambda factor: uses(factor, D))
        rest = terms.pop(ONE, number(0))
        match list(terms.items()):
            case [(Call(function, (f, order)), Number(scale))] if function == D:
                parts = coefficients(f, statement.varies)
                part, weight = next((pair for pair in parts.items() if pair[0] != ONE), (ONE, ONE))
                z = multiplied_out(
                    coefficients(rest, statement.varies).get(part, number(0)) / weight / -scale
                )
                forcing = multiplied_out(rest / -scale - z * f)
                if not statement.varies(forcing):
                    start = statement.initial(f)
                    free = start if is_zero(z) else start * call(E, z, T, order)
                    bound = total([free, forcing if is_zero(forcing) else forcing * call(F, z, T, order)])
                    yield (Gap(f, bound) if scale > 0 else Gap(bound, f)).condition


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
    for _, relation in clauses(statement.claim):
        for gap in gaps(relation):
            if gap not in gaps(statement.claim) and statement.is_pointwise(gap.excess):
                yield gap.condition
            if gap.strict and statement.is_pointwise(gap.excess):
                yield gap.closed.condition


def invariant_tactic(reasoner: Reasoner, guess: Expr) -> str | None:
    """The tactic that proves a new guess at every instant, time 0 included."""
    if set(gaps(guess)) <= set(all_gaps(reasoner.known)):
        return None
    return over_time(reasoner, guess) if reasoner.at_start(guess) else None
