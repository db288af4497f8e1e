"""An inequality taken apart into its D-terms and the rest."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Number, number, total
from fracverify.lemmas.language import D, LemmaStatement, uses
from fracverify.lemmas.logic import clauses, gaps
from fracverify.lemmas.polynomials import coefficients, multiplied_out


class SlopeTerm(NamedTuple):
    """factor * D(operand, order)."""

    factor: Expr
    operand: Expr
    order: Expr


class SlopeBound(NamedTuple):
    """Where the premises hold, sign * D(operand, order) <= sign * rate."""

    operand: Expr
    order: Expr
    rate: Expr
    sign: int
    strict: bool
    premises: list[Expr]


def slope_terms(excess: Expr, statement: LemmaStatement) -> tuple[list[SlopeTerm], Expr] | None:
    """None unless it is affine in its D-terms. Those of one order with constant factors are merged."""
    products = coefficients(excess, lambda factor: uses(factor, D))
    rest = products.pop(ONE, number(0))
    groups: dict[Expr, list[SlopeTerm]] = {}
    for node, factor in products.items():
        if not (isinstance(node, Call) and node.function == D):
            return None
        groups.setdefault(node.args[1], []).append(SlopeTerm(factor, *node.args))
    terms = []
    for order, group in groups.items():
        if len(group) > 1 and not any(statement.varies(term.factor) for term in group):
            merged = multiplied_out(total([term.factor * term.operand for term in group]))
            terms.append(SlopeTerm(ONE, merged, order))
        else:
            terms += group
    return terms, rest


def slope_bounds(conditions: Iterable[Expr], statement: LemmaStatement) -> Iterator[SlopeBound]:
    """Each inequality with one D-term, whose factor is a number, solved for that term."""
    for premises, relation in (clause for condition in conditions for clause in clauses(condition)):
        for gap in gaps(relation):
            match slope_terms(gap.excess, statement):
                case [SlopeTerm(Number(scale), operand, order)], rest:
                    rate = multiplied_out(rest / -scale)
                    yield SlopeBound(operand, order, rate, 1 if scale > 0 else -1, gap.strict, premises)
