"""A formula as a sum of parts that hold some names, each times a factor that holds none of them."""

from collections.abc import Collection
from fractions import Fraction

from fracverify.expressions.tree import Call, Expr, Name, Number, is_zero, number, total

ONE = number(1)
Summands = dict[Expr, Expr]
"""The factor of each part. What holds none of the names is the factor of ONE."""


def summands(expr: Expr, names: Collection[str]) -> Summands:
    """No part is dropped, even if its factor is 0, so the sum keeps the formula's domain."""
    found: dict[Expr, list[Expr]] = {}
    moving = names if isinstance(names, set | frozenset) else {name for name in expr.names if name in names}

    def add(node: Expr, factor: Expr) -> None:
        if node.names.isdisjoint(moving):
            found.setdefault(ONE, []).append(scaled(factor, node))
            return
        function, args = (node.function, node.args) if isinstance(node, Call) else ("", ())
        if function in ("+", "-"):
            add(args[0], factor)
            add(args[1], factor if function == "+" else -factor)
        elif function == "neg":
            add(args[0], -factor)
        elif function == "*" and args[0].names.isdisjoint(moving):
            add(args[1], scaled(factor, args[0]))
        elif function in ("*", "/") and args[1].names.isdisjoint(moving):
            add(args[0], scaled(factor, args[1]) if function == "*" else factor / args[1])
        else:
            found.setdefault(node, []).append(factor)

    add(expr, ONE)
    return {part: total(factors) for part, factors in found.items()}


def affine_parts(expr: Expr, names: Collection[str]) -> Summands | None:
    """The summands, if each part is a bare name or ONE."""
    parts = summands(expr, names)
    return None if any(isinstance(part, Call) for part in parts) else parts


def summed(parts: Summands) -> Expr:
    """The formula again. A bare name with the factor 0 has no domain to keep, and is left out."""
    kept = ((part, factor) for part, factor in parts.items() if isinstance(part, Call) or not is_zero(factor))
    return total([scaled(factor, part) for part, factor in kept])


def signed_sum(parts: Summands) -> Expr:
    """The formula as people write it, with a - b for a + (-1) b. It suits short sums only."""
    result: Expr = number(0)
    for part, factor in parts.items():
        size, core = content(factor)
        term = scaled(scaled(Number(abs(size)), core), part)
        if is_zero(result):
            result = -term if size == -1 else scaled(scaled(Number(size), core), part)
        else:
            result = result + term if size > 0 else result - term
    return result


def scaled(factor: Expr, formula: Expr) -> Expr:
    """The product, with no factor 1."""
    return formula if _is_one(factor) else factor if _is_one(formula) else factor * formula


def _is_one(expr: Expr) -> bool:
    return type(expr) is Number and expr.value == 1


def factors(expr: Expr) -> list[Expr]:
    """Formulas whose product is this one."""
    match expr:
        case Call("*", (left, right)):
            return [*factors(left), *factors(right)]
        case Call("neg", (inner,)):
            return [number(-1), *factors(inner)]
        case Call("/", (left, Number() as right)):
            return [*factors(left), ONE / right]
    return [expr]


def product(parts: Collection[Expr]) -> Expr:
    result: Expr = ONE
    for part in parts:
        result = scaled(result, part)
    return result


def content(expr: Expr) -> tuple[Fraction, Expr]:
    """A number, and a formula with no factor that is a number, whose product is this formula."""
    value, others = Fraction(1), list[Name | Call]()
    for part in factors(expr):
        if isinstance(part, Number):
            value *= part.value
        else:
            others.append(part)
    return value, product(others)
