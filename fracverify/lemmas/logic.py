"""Takes conditions apart. Each step keeps the three values of a condition: holds, fails, not real."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fracverify.expressions.tree import Call, Expr, Number, call, calls

_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}


class Gap(NamedTuple):
    """The inequality low <= high, or low < high."""

    low: Expr
    high: Expr
    strict: bool = False

    @property
    def excess(self) -> Expr:
        return self.low - self.high

    @property
    def condition(self) -> Expr:
        return call("<" if self.strict else "<=", self.low, self.high)

    @property
    def closed(self) -> "Gap":
        return Gap(self.low, self.high)


def opposite(condition: Expr) -> Expr:
    match condition:
        case Call("not", (inner,)):
            return inner
        case Call("and" | "or" as word, (one, other)):
            return call("or" if word == "and" else "and", opposite(one), opposite(other))
        case Call("implies", (one, other)):
            return call("and", one, opposite(other))
        case Call(sign, sides):
            return call(_OPPOSITE[sign], *sides)
    raise TypeError(f"{condition} is not a condition")


def conjuncts(condition: Expr) -> list[Expr]:
    match condition:
        case Call("and", (one, other)):
            return conjuncts(one) + conjuncts(other)
        case Call("not", (inner,)):
            return conjuncts(opposite(inner))
    return [condition]


def clauses(condition: Expr) -> list[tuple[list[Expr], Expr]]:
    """Premises and a relation. The condition holds if each relation does wherever no premise fails."""
    found: list[tuple[list[Expr], Expr]] = []
    for part in conjuncts(condition):
        if isinstance(part, Call) and part.function in ("implies", "or"):
            first, last = part.args
            # In `D(V) <= -c or V == 0`, the equation is the exception.
            if part.function == "or" and len(gaps(last)) == 2 > len(gaps(first)):
                first, last = last, first
            premise = first if part.function == "implies" else opposite(first)
            found += [(conjuncts(premise) + more, relation) for more, relation in clauses(last)]
        else:
            found.append(([], part))
    return found


def gaps(condition: Expr) -> list[Gap]:
    """The inequalities that a relation amounts to. Any other condition gives none."""
    match condition:
        case Call("<" | "<=" as sign, (low, high)) | Call(">" | ">=" as sign, (high, low)):
            return [Gap(low, high, strict=len(sign) == 1)]
        case Call("==", (left, right)):
            return [Gap(left, right), Gap(right, left)]
    return []


def all_gaps(conditions: Iterable[Expr]) -> list[Gap]:
    return [gap for condition in conditions for part in conjuncts(condition) for gap in gaps(part)]


def thresholds(condition: Expr, variable: Expr) -> list[Number]:
    """The numbers with which it compares the variable."""
    pairs = (node.args for node in calls(condition) if node.function in ("<", "<=", "==", ">=", ">"))
    return list(dict.fromkeys(x for pair in pairs if variable in pair for x in pair if isinstance(x, Number)))


def relations(conditions: Iterable[Expr]) -> list[Gap]:
    """The inequalities of all clauses, whatever their premises."""
    return all_gaps(relation for condition in conditions for _, relation in clauses(condition))


def mapped(condition: Expr, change: Callable[[Call], Expr]) -> Expr:
    """The condition in `and` and `or` alone, with each relation then passed through `change`."""
    match condition:
        case Call("not", (inner,)):
            return mapped(opposite(inner), change)
        case Call("implies", (premise, conclusion)):
            return mapped(call("or", opposite(premise), conclusion), change)
        case Call("and" | "or" as word, parts):
            return call(word, *(mapped(part, change) for part in parts))
        case Call():
            return change(condition)
    raise TypeError(f"{condition} is not a condition")
