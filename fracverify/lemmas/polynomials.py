"""Formulas multiplied out into sums of products. The result equals the formula wherever that is real."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.expressions.polynomials import Monomial, Polynomial, combined, is_arithmetic, written
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, is_zero, total

_MOST_TERMS = 500


@functools.lru_cache(maxsize=4096)
def polynomial(expr: Expr) -> Mapping[Monomial, Fraction]:
    """A factor is whatever cannot be multiplied out, or would give too many terms."""
    if isinstance(expr, Call) and expr.function == "/" and expr.args[0] != ONE and not is_zero(expr.args[1]):
        return polynomial(expr.args[0] * (ONE / expr.args[1]))
    if isinstance(expr, Call) and is_arithmetic(expr):
        with contextlib.suppress(InputError):
            terms = combined(expr, lambda part: Polynomial(polynomial(part).items())).terms
            if len(terms) <= _MOST_TERMS or expr.function in ("+", "-", "neg"):
                return terms
    return Polynomial.of(expr).terms


def coefficients(expr: Expr, is_variable: Callable[[Expr], bool]) -> dict[Expr, Expr]:
    """The coefficient of each product of the factors that count as variables. The rest is under ONE."""
    terms: dict[Expr, list[Expr]] = {}
    for monomial, value in polynomial(expr).items():
        variables = frozenset(pair for pair in monomial if is_variable(pair[0]))
        terms.setdefault(written(variables, Fraction(1)), []).append(written(monomial - variables, value))
    return {product: total(summands) for product, summands in terms.items()}


def multiplied_out(expr: Expr) -> Expr:
    return total([written(monomial, value) for monomial, value in polynomial(expr).items()])


def same(one: Expr, other: Expr) -> bool:
    return polynomial(one) == polynomial(other)
