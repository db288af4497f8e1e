"""Names that an assumption defines. A search need not guess them, and could not if they are irrational."""

from collections.abc import Callable
from dataclasses import replace

from fracverify.expressions.tree import Call, Expr, Name, call, calls
from fracverify.lemmas.language import ALPHA, INITIAL, LIMSUP, LemmaStatement, T, all_of, replaced, uses
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.wording import as_typed

_RATIONAL = ("+", "-", "*", "/", "neg", INITIAL)

Search = Callable[[LemmaStatement], Counterexample | None]


def without_definitions(
    statement: LemmaStatement, search: Search, *, functions: bool
) -> Counterexample | None:
    """Searches with each defined real, and if asked each defined function, replaced by its formula."""
    for item in statement.assume:
        sides = item.args if isinstance(item, Call) and item.function == "==" else ()
        for name, formula in zip(sides, sides[::-1], strict=True):
            if isinstance(name, Name) and _defines(statement, name.name, formula, functions=functions):
                meanings = {name: formula, call(INITIAL, name): statement.initial(formula)}
                shorter = replace(
                    statement.changed(lambda part: replaced(part, meanings)),  # noqa: B023
                    functions=tuple(x for x in statement.functions if x != name.name),
                    constants=tuple(x for x in statement.constants if x != name.name),
                )
                found = without_definitions(shorter, search, functions=functions)
                note = f"`{name.name}` is `{as_typed(formula, statement)}`."
                return found and replace(found, notes=(note, *found.notes))
    return _by_sizes(statement, search) if functions else search(statement)


def _by_sizes(statement: LemmaStatement, search: Search) -> Counterexample | None:
    """In a*x^2 <= V <= b*x^2, where nothing else is said of x, its square is a function like any other."""
    beside = [item.names for item in statement.assume if statement.is_pointwise(item)]
    for x in map(Name, statement.functions):
        is_tied = any(
            x.name in names and len(names.intersection(statement.functions)) > 1 for names in beside
        )
        for size in (x**2, call("abs", x)) if is_tied else ():
            own = Name(as_typed(size, statement))
            meanings = {size: own, statement.initial(size): call(INITIAL, own)}
            changed = statement.changed(lambda part: replaced(part, meanings))  # noqa: B023
            if x.name not in all_of(changed.formulas).names:
                functions = tuple(own.name if each == x.name else each for each in statement.functions)
                return search(
                    replace(changed, functions=functions, assume=(*changed.assume, call(">=", own, 0)))
                )
    return search(statement)


def _defines(statement: LemmaStatement, name: str, formula: Expr, *, functions: bool) -> bool:
    if name in {ALPHA.name, T.name, *formula.names, *statement.integers, *statement.integrals}:
        return False
    if name in statement.functions:
        is_timeless = formula.names.isdisjoint((T.name, *statement.integrals))
        return functions and is_timeless and statement.is_operand(formula)
    is_constant = statement.is_pointwise(formula) and not (statement.varies(formula) or uses(formula, LIMSUP))
    return is_constant and any(node.function not in _RATIONAL for node in calls(formula))
