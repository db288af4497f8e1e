"""Formulas as small immutable trees.

Nothing is simplified but arithmetic on numbers, so a formula keeps its domain: sqrt(x)^2 is not x.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.numbers import within_limit


class _Arithmetic:
    __slots__ = ()

    def __add__(self, other: "Operand") -> "Expr":
        return call("+", self, other)

    def __sub__(self, other: "Operand") -> "Expr":
        return call("-", self, other)

    def __mul__(self, other: "Operand") -> "Expr":
        return call("*", self, other)

    def __truediv__(self, other: "Operand") -> "Expr":
        return call("/", self, other)

    def __pow__(self, other: "Operand") -> "Expr":
        return call("^", self, other)

    def __neg__(self) -> "Expr":
        return call("neg", self)


@dataclass(frozen=True, slots=True)
class Number(_Arithmetic):
    value: Fraction
    names: ClassVar[frozenset[str]] = frozenset()

    def __hash__(self) -> int:
        """A fraction's own hash takes a modular inverse."""
        return hash(self.value.as_integer_ratio())


@dataclass(frozen=True, slots=True)
class Name(_Arithmetic):
    name: str
    names: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", frozenset((self.name,)))


@dataclass(frozen=True, slots=True)
class Call(_Arithmetic):
    """An operator (+ - * / ^ neg), a relation (< <= == != >= > and or not implies) or a function."""

    function: str
    args: tuple["Expr", ...]
    names: frozenset[str] = field(init=False, compare=False, repr=False)
    size: int = field(init=False, compare=False, repr=False)
    depth: int = field(init=False, compare=False, repr=False)
    _hash: int | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        names, size, depth = Number.names, 1, 1
        for arg in self.args:
            if not arg.names <= names:
                names = names | arg.names if names else arg.names
            if type(arg) is Call:
                size, depth = size + arg.size, max(depth, arg.depth + 1)
        object.__setattr__(self, "names", names)
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "depth", depth)
        if size > limits.FORMULA_SIZE or depth > limits.FORMULA_DEPTH:
            raise InputError(
                f"the formula is past the limit of {limits.FORMULA_SIZE} operations, "
                f"{limits.FORMULA_DEPTH} of them in a chain",
                remedy="Simplify it.",
            )

    def __hash__(self) -> int:
        """Kept, because formulas are looked up often and a tree is hashed whole."""
        if (found := self._hash) is None:
            object.__setattr__(self, "_hash", found := hash((self.function, self.args)))
        return found

    def __reduce__(self) -> tuple[type["Call"], tuple[str, tuple["Expr", ...]]]:
        """Without the hash, which differs between processes."""
        return Call, (self.function, self.args)


Expr = Number | Name | Call
_NODES = (Call, Number, Name)
Operand = _Arithmetic | Fraction | int


def number(value: Fraction | int) -> Number:
    return Number(Fraction(value))


def call(function: str, *operands: Operand) -> Expr:
    """Apply a function. Rational arithmetic on numbers is done at once."""
    args = tuple([item if isinstance(item, _NODES) else _constant(item) for item in operands])
    values = [arg.value for arg in args if type(arg) is Number]
    if len(values) == len(args) and function in _RATIONAL:
        try:
            value = _RATIONAL[function](*values)
        except ZeroDivisionError:
            raise InputError("divides by zero", remedy="Change the denominator.") from None
        if value is not None:
            return Number(within_limit(value))
    return Call(function, args)


def is_zero(expr: Expr) -> bool:
    return isinstance(expr, Number) and expr.value == 0


def total(summands: list[Expr]) -> Expr:
    """A sum as a balanced tree, which stays shallow."""
    if len(summands) < 2:
        return summands[0] if summands else number(0)
    middle = len(summands) // 2
    left, right = total(summands[:middle]), total(summands[middle:])
    return right if is_zero(left) else left if is_zero(right) else call("+", left, right)


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Name):
        return values.get(expr.name, expr)
    if isinstance(expr, Number) or values.keys().isdisjoint(expr.names):
        return expr
    return call(expr.function, *[substitute(arg, values) for arg in expr.args])


def rewrite(expr: Expr, change: Callable[[Call], Expr]) -> Expr:
    """Rebuild a formula from its leaves up, passing each call through `change`."""
    if not isinstance(expr, Call):
        return expr
    args = [rewrite(arg, change) for arg in expr.args]
    rebuilt = expr if expr.names and all(map(operator.is_, args, expr.args)) else call(expr.function, *args)
    return change(rebuilt) if isinstance(rebuilt, Call) else rebuilt


def calls(expr: Expr) -> list[Call]:
    """Every call in the formula, outermost first."""
    found, waiting = [], [expr]
    while waiting:
        if isinstance(node := waiting.pop(), Call):
            found.append(node)
            waiting += node.args[::-1]
    return found


def _constant(value: object) -> Number:
    if not isinstance(value, Fraction | int):
        raise TypeError(f"a formula cannot hold {value!r}")
    return number(value)


_RATIONAL: dict[str, Callable[..., Fraction | None]] = {
    "+": lambda left, right: left + right,
    "-": lambda left, right: left - right,
    "*": lambda left, right: left * right,
    "/": lambda left, right: left / right,
    "^": lambda base, power: within_limit(base, int(power)) if power.denominator == 1 else None,
    "neg": lambda value: -value,
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda value: Fraction((value > 0) - (value < 0)),
    "floor": lambda value: Fraction(value // 1),
}
