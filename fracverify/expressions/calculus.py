"""Derivatives of formulas, as trees."""

from collections.abc import Callable

from fracverify.errors import InputError
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, Number, call, number, rewrite

_ZERO, _ONE = number(0), number(1)


def derivative(expr: Expr, variable: str) -> Expr:
    """The derivative, in the primitive functions. At a kink it is the mean of the two sides; a jump adds 0.

    Raises Undefined if the variable stands inside gamma, a parameter of ML or a caller's own function.
    """

    def in_primitives(node: Call) -> Expr:
        if node.function == "choice":
            switch, above, below = node.args
            return _plus(_plus(above, below) / 2, _times(call("sign", switch), _minus(above, below) / 2))
        if node.function == "digamma":
            raise Undefined("the derivative of gamma cannot be written as a formula")
        return _ONE / node.args[0] if node.function == "pole" else node

    return rewrite(slope_formula(expand(expr), variable), in_primitives)


def slope_formula(expr: Expr, variable: str, jump: Expr = _ZERO) -> Expr:
    """The derivative of a prepared formula, with `jump` standing for the slope of sign and floor.

    choice(u, a, b) is a where u > 0, b where u < 0, and either of them where u = 0. pole(u) is 1/u for
    a u >= 0 that may vanish although the formula itself is real, as in the derivative of a root.
    """
    known: dict[int, Expr] = {}

    def of(node: Expr) -> Expr:
        if variable not in node.names:
            return _ZERO
        if not isinstance(node, Call):
            return _ONE
        if id(node) not in known:
            raised = _power_below(node) if jump == _ZERO else None
            if raised is None or variable not in raised[0].names:
                known[id(node)] = _chain(node, [of(arg) for arg in node.args], jump)
            else:
                # The quotient rule would double the power each time, and with it the overestimate.
                top, (base, power) = node.args[0], raised
                slope = _minus(_times(of(top), base), _times(top, _times(power, of(base))))
                known[id(node)] = _ZERO if slope == _ZERO else slope / base ** (power + 1)
        return known[id(node)]

    try:
        return of(expr)
    except InputError as error:
        raise Undefined(f"the derivative {error.problem.removeprefix('the formula ')}") from None


def _power_below(node: Call) -> tuple[Expr, Expr] | None:
    """v and n, if the node is u/v^n for a whole n >= 2."""
    bottom = node.args[-1]
    if node.function == "/" and isinstance(bottom, Call) and bottom.function == "^":
        base, power = bottom.args
        if isinstance(power, Number) and power.value.denominator == 1 and power.value >= 2:
            return base, power
    return None


def _chain(node: Call, slopes: list[Expr], jump: Expr) -> Expr:
    function = node.function
    if function in ("sign", "floor"):
        return _times(jump, slopes[0])
    if function == "abs":
        return _times(_choice(node.args[0], _ONE, -_ONE), slopes[0])
    if function == "remainder":
        ratio = call("/", *node.args)
        count_slope = _times(jump, _quotient(ratio, *node.args, *slopes))
        return _minus(slopes[0], _product(node, node.args[1], call("floor", ratio), slopes[1], count_slope))
    if function == "ML" and slopes[0] == slopes[1] == _ZERO:
        alpha, beta, z = node.args
        rest = _times(_ONE - beta, call("ML", alpha, alpha + beta, z))
        return _times(_plus(call("ML", alpha, _plus(alpha, beta - 1), z), rest) / alpha, slopes[2])
    if function in _OUTER:
        return _times(_OUTER[function](node, node.args[0]), slopes[0])
    if function in _BINARY:
        return _BINARY[function](node, *node.args, *slopes)
    raise Undefined(f"the derivative of {function} is not known")


def _plus(left: Expr, right: Expr) -> Expr:
    return right if left == _ZERO else left if right == _ZERO else left + right


def _minus(left: Expr, right: Expr) -> Expr:
    return left if right == _ZERO else -right if left == _ZERO else left - right


def _times(left: Expr, right: Expr) -> Expr:
    if _ZERO in (left, right):
        return _ZERO
    return right if left == _ONE else left if right == _ONE else left * right


def _choice(switch: Expr, above: Expr, below: Expr) -> Expr:
    return above if above == below else call("choice", switch, above, below)


def _product(_: Expr, left: Expr, right: Expr, left_slope: Expr, right_slope: Expr) -> Expr:
    return _plus(_times(left_slope, right), _times(left, right_slope))


def _quotient(_: Expr, top: Expr, bottom: Expr, top_slope: Expr, bottom_slope: Expr) -> Expr:
    if bottom_slope == _ZERO:
        return _ZERO if top_slope == _ZERO else top_slope / bottom
    return _minus(_times(top_slope, bottom), _times(top, bottom_slope)) / bottom**2


def _power(node: Call, base: Expr, exponent: Expr, base_slope: Expr, exponent_slope: Expr) -> Expr:
    if exponent_slope != _ZERO:
        logarithm = call("log", base)
        inner = _product(node, exponent, logarithm, exponent_slope, _times(base_slope, _ONE / base))
        return _times(node, inner)
    if isinstance(exponent, Number) and 0 < exponent.value < 1:
        lowered = call("pole", base ** (_ONE - exponent))
    else:
        rest = exponent - 1
        lowered = _ONE if rest == _ZERO else base if rest == _ONE else call(node.function, base, rest)
    return _times(_times(exponent, lowered), base_slope)


def _arc(u: Expr) -> Expr:
    return call("pole", call("sqrt", _ONE - u**2))


_OUTER: dict[str, Callable[[Expr, Expr], Expr]] = {
    "neg": lambda _, u: -_ONE,
    "sqrt": lambda root, u: call("pole", root) / 2,
    "exp": lambda value, u: value,
    "log": lambda _, u: _ONE / u,
    "softplus": lambda _, u: (call("tanh", u / 2) + 1) / 2,
    "sin": lambda _, u: call("cos", u),
    "cos": lambda _, u: -call("sin", u),
    "tan": lambda value, u: value**2 + 1,
    "asin": lambda _, u: _arc(u),
    "acos": lambda _, u: -_arc(u),
    "atan": lambda _, u: _ONE / (u**2 + 1),
    "sinh": lambda _, u: call("cosh", u),
    "cosh": lambda _, u: call("sinh", u),
    "tanh": lambda value, u: _ONE - value**2,
    "erf": lambda _, u: call("exp", -(u**2)) * 2 / call("sqrt", call("pi")),
    "gamma": lambda value, u: value * call("digamma", u),
    "pole": lambda _, u: -_ONE / u**2,
}
"""The derivative of f(u) in u, from the call f(u) and from u."""

_BINARY: dict[str, Callable[..., Expr]] = {
    "+": lambda _, u, v, du, dv: _plus(du, dv),
    "-": lambda _, u, v, du, dv: _minus(du, dv),
    "*": _product,
    "/": _quotient,
    "^": _power,
    "whole_power": _power,
    "max": lambda _, u, v, du, dv: _choice(_minus(u, v), du, dv),
    "min": lambda _, u, v, du, dv: _choice(_minus(u, v), dv, du),
}
