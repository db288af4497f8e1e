"""The functions that a formula may use. Evaluators know the primitive ones; `expand` removes the rest."""

import functools
from collections.abc import Callable

from fracverify.expressions.tree import Call, Expr, call, number, rewrite

PRIMITIVE = {
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"), 1),
    **dict.fromkeys(("exp", "log", "sqrt", "softplus", "erf", "gamma", "abs", "sign", "floor"), 1),
    "min": 2,
    "max": 2,
    "ML": 3,
    "pi": 0,
}
"""Each function with its number of arguments. softplus(x) is log(1 + exp(x)); ML(a, b, z) is E_(a,b)(z)."""

_DERIVED: dict[str, Callable[..., Expr]] = {
    "identity": lambda x: x,
    "saturation": lambda x: call("max", -1, call("min", x, 1)),
    "sigmoid": lambda x: (call("tanh", x / 2) + 1) / 2,
    "relu": lambda x: call("max", x, 0),
    "leaky_relu": lambda x: call("max", x, x / 100),
    "elu": lambda x: call("max", x, call("exp", call("min", x, 0)) - 1),
    "softsign": lambda x: x / (call("abs", x) + 1),
    "silu": lambda x: x * (call("tanh", x / 2) + 1) / 2,
    "gelu": lambda x: x * (call("erf", x / call("sqrt", 2)) + 1) / 2,
    "gaussian": lambda x: call("exp", -(x**2)),
    "sech": lambda x: number(1) / call("cosh", x),
    "log10": lambda x: call("log", x) / call("log", 10),
    "step": lambda x: call("min", call("sign", x) + 1, 1),
    "ceil": lambda x: -call("floor", -x),
    "round": lambda x: call("floor", x + number(1) / 2),
    "mod": lambda x, period: x - period * call("floor", x / period),
}

ARITY = PRIMITIVE | {name: definition.__code__.co_argcount for name, definition in _DERIVED.items()}

ALIASES = {
    "ml": "ML",
    "ln": "log",
    "sgn": "sign",
    "arctan": "atan",
    "arcsin": "asin",
    "arccos": "acos",
    "heaviside": "step",
    "sat": "saturation",
    "satlins": "saturation",
    "logistic": "sigmoid",
    "logsig": "sigmoid",
    "tansig": "tanh",
    "linear": "identity",
    "swish": "silu",
}


def known_function(word: str) -> str | None:
    """The function that a word names, in any letter case."""
    name = word.lower().replace("-", "_")
    name = ALIASES.get(name, name)
    return name if name in ARITY else None


@functools.lru_cache(maxsize=4096)
def expand(expr: Expr) -> Expr:
    """The same formula in operators and primitive functions."""

    def define(node: Call) -> Expr:
        return _DERIVED[node.function](*node.args) if node.function in _DERIVED else node

    return rewrite(expr, define)
