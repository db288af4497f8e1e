"""Clocks: the functions of time alone whose D is known in closed form."""

from collections.abc import Callable

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Number, call, calls, is_zero, number, rewrite
from fracverify.lemmas.language import ALPHA, ML, D, E, F, LemmaStatement, T, replaced
from fracverify.lemmas.polynomials import same


def in_clocks(expr: Expr, statement: LemmaStatement) -> Expr:
    """For each order q, writes ML(q, z*s^q) as E, and s^q*ML(q, q + 1, z*s^q) as F."""
    for order in dict.fromkeys((statement.order, *statement.orders)) if not statement.discrete else ():
        expr = _in_clocks_of(order, expr, statement)
    return expr


def _in_clocks_of(order: Expr, expr: Expr, statement: LemmaStatement) -> Expr:
    # At order 1 a negative base has a real power, but is no time for E.
    may_be_one = order != ALPHA and not (isinstance(order, Number) and order.value < 1)

    def arguments(node: Expr, beta: Expr) -> tuple[Expr, ...] | None:
        if (
            isinstance(node, Call)
            and node.function == ML
            and node.args[0] == order
            and same(node.args[1], beta)
        ):
            for power in calls(node.args[2]):
                exponent = {"^": power.args[-1], "sqrt": ONE / 2}.get(power.function) if power.args else None
                if exponent == order and (power.args[0] == T or not may_be_one):
                    z = replaced(node.args[2], {power: ONE})
                    if not statement.varies(z) and same(z * power, node.args[2]):
                        return z, power.args[0], order
        return None

    def recognised(node: Call) -> Expr:
        if args := arguments(node, ONE):
            return call(E, *args)
        for factor in calls(node) if node.function == "*" else ():
            if args := arguments(factor, order + 1):
                rest = _swapped(node, args[1] ** order, ONE)
                if merged := rest and _swapped(rest, factor, call(F, *args)):
                    return merged
        return call("exp", node.args[2]) if node.function == ML and node.args[:2] == (ONE, ONE) else node

    return rewrite(expr, recognised)


def _swapped(product: Expr, old: Expr, new: Expr) -> Expr | None:
    """The product with one of its factors exchanged, if it has that factor."""
    if product == old:
        return new
    if isinstance(product, Call) and product.function in ("*", "/", "neg"):
        for i, factor in enumerate(product.args[: 2 if product.function == "*" else 1]):
            if swapped := _swapped(factor, old, new):
                return Call(product.function, (*product.args[:i], swapped, *product.args[i + 1 :]))
    return None


def in_classical(expr: Expr) -> Expr:
    """The continuous E and F in terms of ML."""

    def written(node: Call) -> Expr:
        if node.function not in (E, F):
            return node
        z, time, order = node.args
        power = time**order
        if node.function == E:
            return call(ML, order, 1, z * power)
        return power * call(ML, order, order + 1, z * power)

    return rewrite(expr, written)


def clock_rate(clock: Expr, order: Expr, statement: LemmaStatement) -> Expr | None:
    """D of a clock, taken from time 0. It is not real where the clock has no D."""
    if isinstance(clock, Call) and clock.function in (E, F) and clock.args[1:] == (T, order):
        return clock.args[0] * clock if clock.function == E else call(E, *clock.args)
    power = _power_of_time(clock, statement.varies) if statement.continuous else None
    if power is None:
        return None
    if same(power, order):
        return ONE if order == ONE else call("gamma", order + 1)
    # power/sqrt(power)^2 is 1 for a positive power, and not real for any other.
    guard = ONE if isinstance(power, Number) and power.value > 0 else power / call("sqrt", power) ** 2
    return guard * call("gamma", power + 1) / call("gamma", power + 1 - order) * T ** (power - order)


def _power_of_time(expr: Expr, varies: Callable[[Expr], bool]) -> Expr | None:
    match expr:
        case Call("^", (base, power)) if base == T and not varies(power):
            return power
        case Call("sqrt", (base,)) if base == T:
            return ONE / 2
    return ONE if expr == T else None


def clock_facts(clock: Expr, order: Expr, statement: LemmaStatement) -> list[Expr]:
    slope, rate = call(D, clock, order), clock_rate(clock, order, statement)
    if rate is None:
        return [call(">=", slope, 1), call("<=", slope, T)] if clock == T else []
    if statement.memory != "restart" or is_zero(rate):
        return [call("==", slope, rate)]
    # A clock is monotone, so a later lower limit leaves out a part that has the sign of the whole.
    zero = number(0)
    return [call(">=", slope, call("min", rate, zero)), call("<=", slope, call("max", rate, zero))]
