"""One way to write each formula, so that equal parts cancel. It may be real where the given one is not."""

import contextlib
import functools
from collections.abc import Collection
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.expressions.parser import OWN
from fracverify.expressions.polynomials import polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.summands import ONE, Summands, content, factors, product, scaled, summands, summed
from fracverify.expressions.tree import Call, Expr, Number, call, calls, is_zero, number, total

_ODD = ("tanh", "sin", "tan", "asin", "atan", "sinh", "erf", "sign", "saturation", "softsign")
_EVEN = ("abs", "cos", "cosh", "sech", "gaussian")


def normal_parts(expr: Expr, names: Collection[str]) -> Summands:
    """The summands in the names, sorted, with no factor 0 and no sign in a factor or a symmetric function."""
    found: dict[Expr, list[Expr]] = {}
    moving = expr.names.intersection(names)
    for part, factor in summands(expr, moving).items():
        for piece, share in _pieces(part, part.names & moving):
            found.setdefault(piece, []).append(_times(factor, share))
    parts = ((part, total(found[part])) for part in sorted(found, key=_place))
    return {part: factor for part, factor in parts if not _vanishes(factor)}


def normal(expr: Expr, names: Collection[str]) -> Expr:
    return summed(normal_parts(expr, names))


@functools.lru_cache(maxsize=16384)
def _pieces(part: Expr, names: frozenset[str]) -> tuple[tuple[Expr, Expr], ...]:
    """Kept, as the rows of a network share their parts."""
    return tuple(summands(_normal_call(part, names), names).items())


@functools.lru_cache(maxsize=16384)
def _place(part: Expr) -> tuple[bool, str]:
    return part == ONE, to_text(part)


def _vanishes(factor: Expr) -> bool:
    """Also as a - a does, where a is a range."""
    if isinstance(factor, Call):
        with contextlib.suppress(InputError):
            return not polynomial(factor).terms
    return is_zero(factor)


def _leads_with_minus(formula: Expr, names: Collection[str]) -> bool:
    return content(next(iter(summands(formula, names).values())))[0] < 0


def _unsigned(factor: Expr, names: Collection[str]) -> tuple[Fraction, Expr]:
    """A number and a formula whose product is the factor, so that a sum and its negative share one."""
    size, core = content(normal(factor, names))
    is_turned = not core.names.isdisjoint(names) and _leads_with_minus(core, names)
    return (-size, normal(-core, names)) if is_turned else (size, core)


def _times(left: Expr, right: Expr) -> Expr:
    return number(0) if is_zero(left) or is_zero(right) else scaled(left, right)


def _normal_call(part: Expr, names: Collection[str]) -> Expr:
    if not isinstance(part, Call):
        return part
    if part.function == "*":
        sizes, cores = zip(*(_unsigned(each, names) for each in factors(part)), strict=True)
        core = product(sorted((each for core in cores for each in factors(core)), key=to_text))
        return _times(product([*map(Number, sizes)]), core)
    first, *others = (normal(arg, names) for arg in part.args)
    if part.function == "identity":
        return first
    power = others[0].value if part.function == "^" and isinstance(others[0], Number) else None
    is_odd = part.function in _ODD or (power is not None and power % 2 == 1)
    is_even = part.function in _EVEN or (power is not None and power % 2 == 0)
    if (is_odd or is_even) and _leads_with_minus(first, names):
        turned = call(part.function, normal(-first, names), *others)
        return _folded(turned if is_even else -turned)
    return _folded(call(part.function, first, *others))


@functools.lru_cache(maxsize=1024)
def _folded(expr: Expr) -> Expr:
    """A constant such as tanh(0) as the number that it is."""
    if expr.names or any(node.function.startswith(OWN) for node in calls(expr)):
        return expr
    try:
        span = value_range(expr, {})
    except Undefined:
        return expr
    return number(span.lower) if span.is_point else expr
