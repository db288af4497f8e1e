"""The orders that a lemma admits. Those in (0, 1) and order 1 are decided apart, and any other is refused."""

from collections.abc import Iterator
from dataclasses import replace

from fracverify.errors import InputError
from fracverify.expressions.parser import RELATIONS
from fracverify.expressions.printing import to_text
from fracverify.expressions.solver import FALSE, TRUE, algebraic_exponent, follows
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, calls
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.language import ALPHA, LemmaStatement, all_of, any_of, replaced
from fracverify.lemmas.logic import clauses, conjuncts, mapped, opposite

_POSITIVE, _FRACTIONAL = call(">", ALPHA, 0), call("<", ALPHA, 1)
_ALGEBRAIC = ("+", "-", "*", "/", "neg", "abs", "min", "max", "floor")
_OTHER = Name("another order")


def over_orders(typed: LemmaStatement) -> list[LemmaStatement]:
    """The lemma for alpha in (0, 1), at alpha = 1, or both.

    An end of the range that the lemma leaves unstated, as `alpha > 1/2` does, is that of (0, 1).
    """
    ranges = list(_ranges(typed))
    fractional = replace(typed, assume=(_POSITIVE, _FRACTIONAL, *typed.assume))
    readings = [fractional]
    if sum(_admits_one(typed, *stated) for stated in ranges):
        at_one: dict[Expr, Expr] = {ALPHA: ONE}
        classical = typed.changed(lambda item: replaced(item, at_one))
        classical = replace(
            classical,
            assume=(_POSITIVE, call("==", ALPHA, 1), *classical.assume),
            span=tuple(replaced(item, at_one) for item in typed.span),
            order=ONE,
            memory=None,
        )
        is_alone = all(follows(FALSE, [stated, _FRACTIONAL], Facts(typed)) for _, stated in ranges)
        readings = [classical] if is_alone else [fractional, classical]
    for reading in readings:
        for order in reading.orders:
            inside = call("and", call(">", order, 0), call("<=", order, 1))
            if order not in (ALPHA, ONE) and not follows(inside, reading.restrictions, Facts(reading)):
                raise InputError(
                    f"the order `{to_text(order)}` is not seen to lie in (0, 1]",
                    key="assume",
                    remedy=f'Other orders are not decided. If it does, assume "0 < {to_text(order)} <= 1".',
                )
    return readings


def _ranges(typed: LemmaStatement) -> Iterator[tuple[str, Expr]]:
    """For each clause of the claim, what it and the assumptions say of the orders, with the key to blame."""

    def about_constants(relation: Call) -> Expr:
        is_plain = relation.names <= set(typed.constants) and typed.is_pointwise(relation)
        return (
            relation if is_plain and (ALPHA.name not in relation.names or _limits(relation, typed)) else TRUE
        )

    kinds = any_of(all_of(typed.hypotheses(impulse=kind)) for kind in typed.kinds)
    assumed = mapped(kinds, about_constants)
    for premises, relation in clauses(typed.claim):
        # `A or alpha <= 1` has the premise alpha > 1.
        is_escape = bool(premises) and isinstance(relation, Call) and ALPHA in relation.args
        escapes = [opposite(relation)] * (is_escape and relation.names == {ALPHA.name})
        own = mapped(all_of([*premises, *escapes]), about_constants)
        yield "claim" if ALPHA.name in own.names else "assume", call("and", assumed, own)


def _limits(relation: Call, typed: LemmaStatement) -> bool:
    """Whether it states a range of alpha, unlike a bound on a rate with gamma(alpha) or tau^alpha."""
    if relation.function not in RELATIONS or relation.function == "!=":
        return False
    inner = (node for side in relation.args for node in calls(side) if ALPHA.name in node.names)
    is_algebraic = all(node.function in _ALGEBRAIC or algebraic_exponent(node) is not None for node in inner)
    return is_algebraic or relation.names <= {ALPHA.name, *typed.integers}


def _admits_one(typed: LemmaStatement, key: str, stated: Expr) -> bool:
    """Raises InputError if an order outside (0, 1] may be meant."""
    if ALPHA.name not in stated.names:
        return False

    def excludes(*conditions: Expr) -> bool:
        whole = [
            any_of([call("<=", Name(name), k), call(">=", Name(name), k + 1)])
            for name in sorted(typed.integers & stated.names)
            for k in (-1, 0, 1)
        ]
        return follows(FALSE, [*conjuncts(stated), *whole, *conditions], Facts(typed))

    def is_unstated(direction: str) -> bool:
        """Whether, from an order in (0, 1), it admits every order in that direction."""
        further = call(direction, _OTHER, ALPHA), opposite(replaced(stated, {ALPHA: _OTHER}))
        return not excludes(_POSITIVE, _FRACTIONAL) and excludes(_POSITIVE, _FRACTIONAL, *further)

    has_top = not is_unstated(">")
    is_above = has_top and not excludes(call(">", ALPHA, 1))
    if is_above or not (excludes(opposite(_POSITIVE)) or is_unstated("<")):
        raise InputError(
            f"admits an order {'above 1' if is_above else 'of 0 or less'}, but `alpha` must lie in (0, 1]",
            key=key,
            remedy='Assume "0 < alpha <= 1". For any other number, declare a real with another name.',
        )
    return has_top and not excludes(call("==", ALPHA, 1))
