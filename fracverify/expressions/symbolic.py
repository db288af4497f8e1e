"""Formulas to and from sympy. No text reaches its parser, which would execute it."""

import operator
import re
from collections.abc import Callable
from typing import Any

from fracverify.errors import InputError
from fracverify.exact.numbers import exact, exact_text
from fracverify.expressions.functions import PRIMITIVE, expand
from fracverify.expressions.parser import OWN
from fracverify.expressions.tokens import plain
from fracverify.expressions.tree import Expr, Name, Number

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
}
_SYMPY_NAMES = {
    **{name: name for name in PRIMITIVE if name not in ("softplus", "pi", "ML")},
    "abs": "Abs",
    "min": "Min",
    "max": "Max",
    "and": "And",
    "or": "Or",
    "not": "Not",
    "implies": "Implies",
    "<": "StrictLessThan",
    "<=": "LessThan",
    ">": "StrictGreaterThan",
    ">=": "GreaterThan",
    "==": "Equality",
    "!=": "Unequality",
}
_FROM_SYMPY = {
    "Exp1": "exp(1)",
    "ImaginaryUnit": "i",
    "GoldenRatio": "((1 + sqrt(5))/2)",
    # The second argument is the value at 0, which is 1/2 unless it is given. That of step is 1.
    "Heaviside": "({1}*step{0} + (1 - {1})*(1 - step(-{0})))",
    "Mod": "mod({0}, {1})",
    "frac": "mod({0}, 1)",
    "ceiling": "ceil{0}",
    "conjugate": "conj{0}",
    "factorial": "gamma({0} + 1)",
    "erfc": "(1 - erf{0})",
    "cot": "(cos{0}/sin{0})",
    "sec": "(1/cos{0})",
    "csc": "(1/sin{0})",
    "coth": "(1/tanh{0})",
    "csch": "(1/sinh{0})",
    "Equality": "{0} == {1}",
    "Unequality": "{0} != {1}",
    "Not": "not {0}",
    "Implies": "{0} implies {1}",
}


def to_sympy(expr: Expr) -> Any:
    """The formula or condition in sympy. Each name becomes a real symbol.

    sympy simplifies as it builds, so the result may be real where the formula is not.
    """
    import sympy

    def convert(node: Expr) -> Any:
        if isinstance(node, Number):
            return sympy.Rational(node.value.numerator, node.value.denominator)
        if isinstance(node, Name):
            return sympy.Symbol(node.name, real=True)
        args = [convert(arg) for arg in node.args]
        if node.function == "pi":
            return sympy.pi
        if node.function == "softplus":
            return sympy.log(1 + sympy.exp(*args))
        if node.function.startswith(OWN) or node.function == "ML":
            return sympy.Function(node.function.removeprefix(OWN), real=True)(*args)
        return (_OPERATORS.get(node.function) or getattr(sympy, _SYMPY_NAMES[node.function]))(*args)

    return convert(expand(expr))


def sympy_text(expr: Any, *, imaginary: bool = False) -> str:
    """A user's sympy expression as a formula of the same meaning. `imaginary` admits I, as `i`."""
    import sympy
    from sympy.printing.str import StrPrinter

    if not imaginary and isinstance(expr, sympy.Basic) and expr.has(sympy.I):
        raise InputError("is not real", value=expr, remedy='Type the equations with numbers = "complex".')

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print(self, node: Any, **options: Any) -> str:
            text = _spelled(node, self._print) if isinstance(node, sympy.Basic) else None
            return text or str(super()._print(node, **options))

    return str(Printer().doprint(expr))


def _spelled(node: Any, show: Callable[[Any], str]) -> str | None:
    """The text of a node that sympy prints with another meaning. None where its own text serves."""
    import sympy
    from sympy.core.function import Application, AppliedUndef

    name = type(node).__name__
    if node.is_Symbol:
        if not plain(node.name).isidentifier() or plain(node.name) == "pi":
            raise InputError(
                "is a sympy symbol whose name reads as a formula", value=node.name, remedy="Rename it."
            )
        return None
    if node.is_Float:
        text = exact_text(exact(node))
        return text if re.fullmatch(r"-?[0-9.]+", text) else f"({exact(node)})"
    if isinstance(node, AppliedUndef):
        return None
    if name == "Heaviside" and node.args[1] == sympy.S.Half:
        return f"((1 + sign({show(node.args[0])}))/2)"
    if name in _FROM_SYMPY:
        return _FROM_SYMPY[name].format(*(f"({show(arg)})" for arg in node.args))
    if name in ("And", "Or"):
        return f" {name.lower()} ".join(f"({show(arg)})" for arg in node.args)
    if name == "log" and len(node.args) == 2:
        return f"(log({show(node.args[0])})/log({show(node.args[1])}))"
    foreign = isinstance(node, Application) or (node.is_Atom and not node.is_Rational and node != sympy.pi)
    if foreign and name not in (*_SYMPY_NAMES.values(), "sech", "re", "im") and not node.is_Matrix:
        raise InputError(
            f"holds sympy's `{node if node.is_Atom else name}`, which a formula cannot",
            remedy="Write it with the functions of a formula; step(...) makes a switch.",
        )
    return None
