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

    def add(node: Expr, factor: Expr) -> None:
        if node.names.isdisjoint(names):
            found.setdefault(ONE, []).append(scaled(factor, node))
            return
        fixed = [arg.names.isdisjoint(names) for arg in node.args] if isinstance(node, Call) else []
        match node:
            case Call("+" | "-" as sign, (left, right)):
                add(left, factor)
                add(right, factor if sign == "+" else -factor)
            case Call("neg", (inner,)):
                add(inner, -factor)
            case Call("*", (left, right)) if any(fixed):
                add(*((right, scaled(factor, left)) if fixed[0] else (left, scaled(factor, right))))
            case Call("/", (left, right)) if fixed[1]:
                add(left, factor / right)
            case _:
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
    return formula if factor == ONE else factor if formula == ONE else factor * formula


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
