"""Two tests of convexity for the cases in which z3 is slow or does not know the function."""

import itertools
from collections.abc import Sequence

from fracverify.expressions.calculus import derivative
from fracverify.expressions.solver import follows
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, call, number, total
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.language import INITIAL, ML, E, F, LemmaStatement, T, all_of, any_of, is_real, uses
from fracverify.lemmas.logic import Gap, all_gaps
from fracverify.lemmas.polynomials import coefficients, multiplied_out

LARGEST_FORM = 4
_NO_SECOND_DERIVATIVE = ("abs", "min", "max", "sign", "floor", "gamma", ML, E, F)


def is_curved(statement: LemmaStatement, known: Sequence[Expr], shape: Expr, name: str, sign: int) -> bool:
    """Whether a smooth formula in one function is convex (1) or concave (-1) within its known bounds."""
    others = {T.name, *statement.functions} - {name}
    if uses(shape, *_NO_SECOND_DERIVATIVE, INITIAL) or not others.isdisjoint(shape.names):
        return False
    # Inequalities that are linear in the function leave it an interval, once any 0/x has been dropped.
    region = [
        Gap(multiplied_out(gap.excess), number(0), gap.strict).condition
        for gap in all_gaps(known)
        if others.isdisjoint(gap.excess.names)
        and not uses(gap.excess, INITIAL)
        and set(coefficients(gap.excess, statement.varies)) <= {ONE, Name(name)}
    ]
    slope = derivative(shape, name)
    bend = call(">=", derivative(slope, name) * sign, 0)
    return follows(all_of([is_real(shape), is_real(slope), bend]), region, Facts(statement))


def semidefinite(form: Expr, variables: Sequence[Expr]) -> Expr | None:
    """For a quadratic form, Sylvester's conditions on its coefficients that keep it from being negative."""
    if len(variables) > LARGEST_FORM:
        return None
    names = frozenset().union(*(variable.names for variable in variables))
    terms = coefficients(form, lambda factor: not names.isdisjoint(factor.names))
    products = [[multiplied_out(x * y) for y in variables] for x in variables]
    if not set(terms) <= {product for row in products for product in row}:
        return None
    matrix = [
        [terms.get(product, number(0)) / (1 if i == j else 2) for j, product in enumerate(row)]
        for i, row in enumerate(products)
    ]

    def minor(chosen: Sequence[int]) -> Expr:
        return multiplied_out(_determinant([[matrix[i][j] for j in chosen] for i in chosen]))

    sizes = range(1, len(matrix) + 1)
    principal = (chosen for size in sizes for chosen in itertools.combinations(range(len(matrix)), size))
    leading = all_of(call(">", minor(range(size)), 0) for size in sizes)
    return any_of([leading, all_of(call(">=", minor(chosen), 0) for chosen in principal)])


def _determinant(rows: list[list[Expr]]) -> Expr:
    if not rows:
        return number(1)
    cofactors = (_determinant([row[:j] + row[j + 1 :] for row in rows[1:]]) for j in range(len(rows)))
    return total([rows[0][j] * cofactor * (-1) ** j for j, cofactor in enumerate(cofactors)])
