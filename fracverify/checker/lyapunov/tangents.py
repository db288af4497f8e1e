"""What z3 is told of the transcendental functions in a Lyapunov function or a field: signs and tangents."""

import functools
from collections.abc import Iterator, Sequence

from fracverify.expressions.parser import parse_condition
from fracverify.expressions.solver import Theory
from fracverify.expressions.tree import Call, Expr, Name, substitute

_SQUASHES = "sign(u) == sign(x) and (x == 0 or abs(u) < abs(x))"
_FACTS = {
    "exp": "u > 0 and sign(u - 1) == sign(x) and (x == 0 or (u > 1 + x and u*(1 - x) < 1))",
    "log": "sign(u) == sign(x - 1) and (x == 1 or (u < x - 1 and x*u > x - 1))",
    "tanh": f"abs(u) < 1 and {_SQUASHES}",
    "atan": f"abs(u) < 1.571 and {_SQUASHES}",
    "erf": "abs(u) < 1 and sign(u) == sign(x) and abs(u) <= 1.129*abs(x)",
    "sinh": "sign(u) == sign(x) and (x == 0 or abs(u) > abs(x))",
    "cosh": "u >= 1 + x^2/2 and (x != 0 or u == 1)",
    "sin": "abs(u) <= 1 and (abs(x) > 3.14 or sign(u) == sign(x)) and (x == 0 or abs(u) < abs(x))",
    "cos": "abs(u) <= 1 and u >= 1 - x^2/2",
}
"""u is the function's value at x."""


class Tangents(Theory):
    def facts(self, nodes: Sequence[Call]) -> Iterator[Expr]:
        for node in nodes:
            if node.function in _FACTS:
                yield substitute(_fact(node.function), {"x": node.args[0], "u": node})


@functools.cache
def _fact(function: str) -> Expr:
    return parse_condition(_FACTS[function], {name: Name(name) for name in "xu"})
