"""The trees of a lemma as text that a user could type."""

from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Number, call, is_zero, number, rewrite
from fracverify.lemmas.closed_forms import in_classical
from fracverify.lemmas.language import ALPHA, MEM, ML, D, E, F, LemmaStatement, T


def as_typed(expr: Expr, statement: LemmaStatement) -> str:
    def shown(node: Call) -> Expr:
        if node.function == F:
            return rewrite(_response(node, statement), shown)
        if node.function in (D, MEM) and node.args[1] in (ALPHA, statement.order):
            return Call(node.function, node.args[:1])
        if node.function == E and node.args[2] in (ALPHA, statement.order):
            return Call(E, node.args[: 1 if node.args[1] == T else 2])
        if node.function == E and statement.continuous:
            return rewrite(in_classical(node), shown)
        if node.function == ML and node.args[1] == ONE:
            return Call(ML, node.args[::2])
        return _tidy(node)

    return to_text(rewrite(expr if statement.time else in_classical(expr), shown))


def _response(node: Call, statement: LemmaStatement) -> Expr:
    z, time, order = node.args
    if is_zero(z):
        power = call("gamma", time + order) / call("gamma", time) if statement.discrete else time**order
        return power / call("gamma", order + 1)
    return (Call(E, node.args) - 1) / z if statement.discrete else in_classical(node)


def _tidy(node: Call) -> Expr:
    """Without factors of 1, and with a - b for a + (-b)."""
    match node:
        case Call("*", (left, right)) if ONE in node.args:
            return right if left == ONE else left
        case Call("*", (left, Call("*", (middle, right)))):
            return _tidy(Call("*", (left * middle, right)))
        case Call("*", (left, right)) if left == number(-1):
            return -right
        case Call("*", (Call("neg", (left,)), right)):
            return -(left * right)
        case Call("+", (left, Call("+" | "-" as sign, (middle, right)))):
            return Call(sign, (_tidy(Call("+", (left, middle))), right))
        case Call("+", (left, right)) if size := _without_minus(right):
            return left - size
    return node


def _without_minus(expr: Expr) -> Expr | None:
    match expr:
        case Number(value) if value < 0:
            return number(-value)
        case Call("neg", (size,)):
            return size
        case Call("*" | "/" as sign, (left, right)) if factor := _without_minus(left):
            return Call(sign, (factor, right))
    return None
