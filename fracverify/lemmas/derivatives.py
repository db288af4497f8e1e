"""Ordinary derivatives of formulas that may hold Mittag-Leffler functions."""

from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.tree import Expr, Name, call, calls, is_zero, total
from fracverify.lemmas.language import ML, occurrences, replaced


def slope_of(expr: Expr, name: str) -> Expr:
    """The derivative of a continuous formula, through ML in its last argument."""
    if any(node.function in ("sign", "floor") and name in node.names for node in calls(expr)):
        raise Undefined
    inner = [node for node in occurrences([expr], ML) if name in node.names]
    hidden: dict[Expr, Expr] = {node: Name(f"part {i}") for i, node in enumerate(inner)}
    shell = replaced(expr, hidden)
    terms = [slope_formula(shell, name)]
    for node in inner:
        a, b, z = node.args
        if name in a.names | b.names:
            raise Undefined
        # a E'(a, b) = E(a, a + b - 1) - (b - 1) E(a, a + b), term by term.
        lowered = b - 1
        top = total(
            [call(ML, a, a + lowered, z), lowered if is_zero(lowered) else -lowered * call(ML, a, a + b, z)]
        )
        terms.append(slope_formula(shell, min(hidden[node].names)) * top / a * slope_of(z, name))
    return replaced(total(terms), {part: node for node, part in hidden.items()})
