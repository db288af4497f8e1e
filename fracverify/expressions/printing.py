"""A formula as plain text that the parser reads back as the same tree."""

import re

from fracverify.exact.numbers import exact_text
from fracverify.expressions.parser import ENTRYWISE_RELATIONS, OWN, RELATIONS
from fracverify.expressions.tree import Call, Expr, Name, Number

_SUM, _PRODUCT, _POWER, _ATOM = 5, 6, 7, 8
_BINDING = {"implies": 0, "or": 1, "and": 2, "not": 3, **dict.fromkeys(RELATIONS + ENTRYWISE_RELATIONS, 4)}
_BINDING |= dict.fromkeys(("+", "-", "neg"), _SUM) | dict.fromkeys(("*", "/", ".*", "./"), _PRODUCT)
_BINDING |= dict.fromkeys(("^", ".^", "'", ".'"), _POWER)
_EXPONENT = re.compile(r"(?<![\w.])([0-9.]+e[-+])([1-9])")


def to_text(expr: Expr, *, in_certificate: bool = False) -> str:
    """A certificate writes -(a*b) as -a*b and -a*b as (-a)*b, which format 1 fixes."""
    text = _written(expr, in_certificate)[0]
    # 3e-07 is a number even beside a name e.
    return text if in_certificate or "e" not in expr.names else _EXPONENT.sub(r"\g<1>0\2", text)


def _written(expr: Expr, in_certificate: bool) -> tuple[str, int]:
    def operand(inner: Expr, least: int) -> str:
        text, own = _written(inner, in_certificate)
        return text if own >= least else f"({text})"

    if isinstance(expr, Name):
        return expr.name, _ATOM
    if isinstance(expr, Number):
        text = exact_text(expr.value)
        return text, _SUM if expr.value < 0 else _PRODUCT if "/" in text else _ATOM
    function, args = expr.function.lstrip(OWN), expr.args
    if expr.function == "[;]":
        return f"[{'; '.join(operand(row, 0)[1:-1] for row in args)}]", _ATOM
    binding = _BINDING.get(expr.function)
    if binding is None:
        listed = ", ".join(operand(arg, 0) for arg in args)
        return f"[{listed}]" if function == "[,]" else f"{function}({listed})" if args else function, _ATOM
    if function == "neg":
        return "-" + operand(args[0], _PRODUCT if in_certificate else _POWER), binding
    if len(args) == 1:
        return f"not {operand(args[0], 4)}" if function == "not" else operand(
            args[0], _ATOM
        ) + function, binding
    first = args[0]
    is_signed = (isinstance(first, Number) and "/" not in exact_text(first.value)) or (
        isinstance(first, Call) and first.function == "neg" and not in_certificate
    )
    least = binding + (function in ("^", ".^", "implies"))
    left = operand(first, _SUM if is_signed and binding == _PRODUCT else least)
    sign = function if binding > _SUM else f" {function} "
    return left + sign + operand(args[1], binding + 1), binding
