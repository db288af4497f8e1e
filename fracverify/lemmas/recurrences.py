"""Guesses at how a sequence can go on. `SequenceExample.keeps_assumptions` decides whether one is right."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, Number, call, number, total
from fracverify.lemmas.language import (
    INITIAL,
    MEM,
    PREV,
    WINDOWS,
    D,
    LemmaStatement,
    T,
    Values,
    applied,
    uses,
)
from fracverify.lemmas.logic import all_gaps, gaps
from fracverify.lemmas.polynomials import coefficients, multiplied_out
from fracverify.lemmas.sequences import Recurrence


def recurrences(statement: LemmaStatement, values: Values, kinds: Sequence[bool]) -> Iterator[Recurrence]:
    """The assumptions' case of equality, then their equations alone, then the first with some slack."""
    pinned, seen = statement.pinned(values), []
    order, pasts = pinned.orders[0], {T.name, *statement.integrals}
    idles: list[Callable[[Expr], Expr]] = [
        lambda x: call(PREV, x),
        lambda x: number(0),
        lambda x: call(MEM, x, order),
    ]
    for impulse in kinds:
        hypotheses = pinned.hypotheses(impulse=impulse)
        equations = [gaps(item)[0].excess for item in hypotheses if len(gaps(item)) == 2]
        excesses = (gap.excess for gap in all_gaps(hypotheses))
        tight = [excess for excess in excesses if uses(excess, D, PREV) or excess.names & pasts]
        slacks = [ONE, *(call(MEM, Name(x), order) / 4 for x in statement.functions[:1])]
        if len(statement.functions) == len(equations) == 1 and not _solved(pinned, equations):
            yield Recurrence({}, impulse, _in_memories(pinned, equations[0]))
        for chosen in (tight, [], *([excess + slack for excess in tight] for slack in slacks)):
            solved = _solved(pinned, equations + chosen)
            for idle in idles:
                rest = {x: idle(Name(x)) for x in statement.functions if x not in solved}
                formulas = {
                    x: multiplied_out(_now(solved.get(x, Name(x)), rest)) for x in statement.functions
                }
                if (law := Recurrence(formulas, impulse)) not in seen:
                    seen.append(law)
                    yield law


def _solved(statement: LemmaStatement, zeros: list[Expr]) -> dict[str, Expr]:
    """Elimination, with each formula that is linear in the present value of one more function."""
    solved: dict[str, Expr] = {}
    for zero in zeros:
        equation = _now(_in_memories(statement, zero), solved)
        for name in statement.functions:
            terms = coefficients(equation, lambda factor: _now(factor, {name: ONE}) != factor)  # noqa: B023
            rest, scale = terms.pop(ONE, number(0)), terms.pop(Name(name), None)
            if (
                scale is not None
                and not terms
                and all(_now(scale, {x: ONE}) == scale for x in statement.functions)
            ):
                value = multiplied_out(-rest / scale) if isinstance(scale, Number) else -rest / scale
                solved = {x: _now(rule, {name: value}) for x, rule in solved.items()} | {name: value}
                break
    return solved


def _in_memories(statement: LemmaStatement, expr: Expr) -> Expr:
    """With D split into the present and the memory, and each window taken for its present value."""
    if not isinstance(expr, Call) or not statement.varies(expr):
        return expr
    operand = expr.args[0]
    if expr.function == D:
        parts = coefficients(operand, statement.varies).items()
        return total(
            [factor * (part - call(MEM, part, expr.args[1])) for part, factor in parts if part != ONE]
        )
    if expr.function in WINDOWS:
        return operand
    return applied(expr.function, *(_in_memories(statement, arg) for arg in expr.args))


def _now(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replaces the present values of functions, and leaves their past alone."""
    if isinstance(expr, Name):
        return values.get(expr.name, expr)
    if isinstance(expr, Number) or expr.function in (MEM, PREV, INITIAL):
        return expr
    return applied(expr.function, *(_now(arg, values) for arg in expr.args))
