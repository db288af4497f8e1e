"""The operators of a lemma, and the lemma as trees. docs/lemmas.md defines what each one means."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from fracverify.exact.intervals import Interval
from fracverify.expressions.parser import OWN
from fracverify.expressions.solver import FALSE, TRUE
from fracverify.expressions.tree import Call, Expr, Name, Number, call, calls, number
from fracverify.lemmas.logic import conjuncts

D, PREV, INITIAL, SUP, DELAYED = (OWN + word for word in ("D", "prev", "initial", "sup", "delayed"))
MEM = OWN + "mem"
"""f - D f in discrete time, which depends on the past alone. Like D, it takes f and the order."""
LIMSUP = OWN + "limsup"
"""It may be infinite, and is only ever compared with a constant."""
ML = OWN + "ML"
E, F = OWN + "E", OWN + "F"
"""With arguments (z, time, order): D E = z E from 1, and D F = z F + 1 from 0."""
WINDOWS = (SUP, DELAYED)
T, ALPHA = Name("t"), Name("alpha")

Values = Mapping[str, Fraction]


@dataclass(frozen=True)
class LemmaStatement:
    """Each tuple of conditions is a conjunction. Without `at`, there are no impulses and no `between`."""

    time: str | None
    memory: str | None
    functions: tuple[str, ...]
    constants: tuple[str, ...]
    """alpha, the reals and the integers."""
    integers: frozenset[str]
    assume: tuple[Expr, ...]
    """In a lemma as it was read, the first two give the range of alpha."""
    between: tuple[Expr, ...] = ()
    at: tuple[Expr, ...] = ()
    claim: Expr = FALSE
    order: Expr = ALPHA
    span: tuple[Expr, ...] = ()
    """The range of a declared t. The claim has it as a premise."""
    integrals: frozenset[str] = frozenset()
    """Functions that stand for an integral, and are named by its text. `assume` gives their start and D."""
    history: tuple[Expr, ...] | None = None
    """If given, what holds before time 0, whatever the assumptions are."""

    @property
    def discrete(self) -> bool:
        return self.time == "discrete"

    @property
    def continuous(self) -> bool:
        return self.time == "continuous"

    @property
    def whole(self) -> frozenset[str]:
        return self.integers | {T.name} if self.discrete else self.integers

    @property
    def formulas(self) -> tuple[Expr, ...]:
        return (*self.assume, *self.between, *self.at, self.claim)

    @functools.cached_property
    def orders(self) -> list[Expr]:
        """The order of each D."""
        return list(dict.fromkeys(node.args[1] for node in occurrences(self.formulas, D))) or [self.order]

    @functools.cached_property
    def integrands(self) -> dict[str, tuple[Expr, Expr]]:
        """For each integral, its integrand and its order."""
        found: dict[str, tuple[Expr, Expr]] = {}
        for item in self.assume:
            match item:
                case Call("==", (Call(function, (Name(name), order)), integrand)) if function == D:
                    found.setdefault(name, (integrand, order))
        # An integral's own equation is the first about it.
        return {name: pair for name, pair in found.items() if name in self.integrals}

    @property
    def lags(self) -> list[Expr]:
        """The lags of the windows that reach into the history."""
        windows = occurrences(self.formulas, *WINDOWS)
        return list(dict.fromkeys(node.args[1] for node in windows if len(node.args) == 2))

    @property
    def restrictions(self) -> list[Expr]:
        """The assumptions on the constants alone."""
        return [item for item in self.assume if item.names <= set(self.constants) and self.is_pointwise(item)]

    @property
    def of_history(self) -> list[Expr]:
        """The assumptions that also hold before time 0."""
        if self.history is not None:
            return list(self.history)
        timeless = (item for item in self.assume if item.names.isdisjoint((T.name, *self.integrals)))
        return list(filter(self.is_pointwise, timeless))

    @property
    def kinds(self) -> tuple[bool, ...]:
        """For each kind of instant after 0, whether it is an impulse."""
        return (False, True) if self.at else (False,)

    def hypotheses(self, *, impulse: bool = False, start: bool = False) -> list[Expr]:
        """The assumptions at one instant. A continuous D does not exist just after an impulse."""
        absent = (D, PREV) if start else (D,) if impulse and self.continuous else ()
        own = self.at if impulse else self.between
        return [item for item in (*self.assume, *own) if not uses(item, *absent)]

    def premises(self, *, impulse: bool) -> list[Expr]:
        """What a proof may use after time 0. The instant before a continuous jump lies between impulses."""
        before = filter(self.is_pointwise, self.between if impulse and self.continuous else ())
        return [*self.hypotheses(impulse=impulse), *(call(PREV, item) for item in before)]

    def goal(self, condition: Expr, *, impulse: bool) -> Expr:
        """What a claim asserts at one instant."""
        if not (impulse and self.continuous):
            return condition
        return all_of(part for part in conjuncts(condition) if not uses(part, D))

    def varies(self, expr: Expr) -> bool:
        if isinstance(expr, Call):
            return expr.function not in (INITIAL, LIMSUP) and any(map(self.varies, expr.args))
        return bool(self.time) and not expr.names.isdisjoint((T.name, *self.functions))

    def limits_time(self, condition: Expr) -> bool:
        return self.varies(condition) and condition.names.isdisjoint(self.functions)

    def is_pointwise(self, expr: Expr) -> bool:
        """Whether it looks at no instant but the present one, the start and infinity."""
        if not isinstance(expr, Call) or expr.function in (INITIAL, LIMSUP):
            return True
        return expr.function not in (D, PREV, MEM, *WINDOWS) and all(map(self.is_pointwise, expr.args))

    def is_operand(self, expr: Expr) -> bool:
        """Whether D applies to it: in continuous time it must not jump while the functions do not."""
        return self.is_pointwise(expr) and (self.discrete or not self.may_jump(expr))

    def may_jump(self, expr: Expr) -> bool:
        return any(self._may_jump(node) for node in calls(expr) if self.varies(node))

    def _may_jump(self, node: Call) -> bool:
        if node.function == "^" and self.varies(node.args[1]):
            return not (isinstance(node.args[0], Number) and node.args[0].value > 0)
        return node.function in ("sign", "floor")

    def changed(self, change: Callable[[Expr], Expr]) -> "LemmaStatement":
        assume, between, at = (tuple(map(change, part)) for part in (self.assume, self.between, self.at))
        return replace(self, assume=assume, between=between, at=at, claim=change(self.claim))

    @property
    def fixed(self) -> dict[str, Interval]:
        """The constants that an assumption equates with a number."""
        found = {}
        for item in self.assume:
            match item:
                case Call("==", (Name(name), Number(value))) if name in self.constants:
                    found[name] = Interval.point(value)
        return found

    def pinned(self, values: Values) -> "LemmaStatement":
        """With numbers for the constants among the values."""
        numbers = numbers_for({name: values[name] for name in self.constants if name in values})
        return replace(
            self.changed(lambda item: replaced(item, numbers)), order=replaced(self.order, numbers)
        )

    def initial(self, expr: Expr) -> Expr:
        """The value at time 0, with `initial` moved onto the functions and windows."""
        if not self.varies(expr):
            return expr
        if isinstance(expr, Call) and expr.function not in WINDOWS:
            return applied(expr.function, *map(self.initial, expr.args))
        return number(0) if expr == T else call(INITIAL, expr)


def applied(function: str, *args: Expr) -> Expr:
    """A call. Unlike `tree.call` it takes a division by 0, which in a lemma is merely not real."""
    match function, args:
        case ("/", (_, Number(bottom))) if bottom == 0:
            return call("sqrt", -1)
        case ("^", (Number(base), Number(power))) if base == 0 and power < 0:
            return call("sqrt", -1)
    return call(function, *args)


def replaced(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replaces names and whole calls, outermost first."""
    # A look-up hashes the whole subformula, so most calls are ruled out by their function.
    heads = {key.function for key in values if isinstance(key, Call)}

    def visit(node: Expr) -> Expr:
        if not isinstance(node, Call):
            return values.get(node, node) if isinstance(node, Name) else node
        if node.function in heads and node in values:
            return values[node]
        return applied(node.function, *map(visit, node.args))

    return visit(expr)


def at_present(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replaces present values, and leaves alone whatever looks at another instant."""
    others = occurrences([expr], D, MEM, PREV, INITIAL, LIMSUP, *WINDOWS)
    return replaced(expr, {**{node: node for node in others}, **values})


def numbers_for(values: Values) -> dict[Expr, Expr]:
    return {Name(name): number(value) for name, value in values.items()}


def occurrences(exprs: Iterable[Expr], *functions: str) -> list[Call]:
    return list(dict.fromkeys(node for expr in exprs for node in calls(expr) if node.function in functions))


def uses(expr: Expr, *functions: str) -> bool:
    return any(node.function in functions for node in calls(expr))


def all_of(conditions: Iterable[Expr]) -> Expr:
    return _joined("and", list(conditions)) or TRUE


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _joined("or", list(conditions)) or FALSE


def _joined(word: str, parts: list[Expr]) -> Expr | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    half = len(parts) // 2
    return call(word, *filter(None, (_joined(word, parts[:half]), _joined(word, parts[half:]))))


def start_of(function: str) -> str:
    """The name under which `Values` hold a function's value at time 0."""
    return f"{function}@0"


def is_real(expr: Expr) -> Expr:
    return call("==", expr, expr)
