"""Numbers, formulas and matrices as mathematics."""

import decimal
import numbers
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import exact_text
from fracverify.expressions.parser import OWN, RELATIONS
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Name, Number
from fracverify.models.matrix import Matrix
from fracverify.reports.document import printable
from fracverify.reports.mathtree import (
    GREEK,
    Atom,
    Fenced,
    Marked,
    Math,
    MathMatrix,
    Ratio,
    Script,
    Typed,
    row,
)

LONGEST_EXACT = 32
LONGEST_FORMULA = 1000
LARGEST_SHOWN = 8
"""A matrix with more rows or columns, or a list with more entries, is cut down to its corners."""

COMMA, MINUS, THIN = Atom(",", "sign"), Atom("-", "sign"), Atom("\u2009", "space")
_SHORT_NAMES = {"ast": "∗", "inf": "∞", "lam": "λ", "eps": "ε", **GREEK}
_SUBSCRIPTED = re.compile(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))")
_DELAYED = re.compile(r"(\w+)\((t - .+)\)")
_INTERVAL = re.compile(r"\[(-?[0-9][-+0-9./e]*), (-?[0-9][-+0-9./e]*)\]")
_OPERATORS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠", "implies": "⇒"}
_BINDING = {"implies": 0, "or": 1, "and": 2, "not": 3, **dict.fromkeys(RELATIONS, 4)}
_BARS = {"abs": "|", OWN + "abs": "|", OWN + "norm": "‖"}
_SUM, _PRODUCT, _POWER, _ATOM = 5, 6, 7, 8


def up(value: Fraction, digits: int = 4) -> Fraction:
    """Rounded up, as an upper bound must be."""
    return _rounded(value, digits, decimal.ROUND_CEILING)


def down(value: Fraction, digits: int = 4) -> Fraction:
    return _rounded(value, digits, decimal.ROUND_FLOOR)


def near(value: Fraction, digits: int = 6) -> Fraction:
    return _rounded(value, digits, decimal.ROUND_HALF_EVEN)


def own(value: Fraction, rounded: Callable[[Fraction, int], Fraction] = near) -> Fraction:
    """As a full report prints it: the number itself, unless that is long."""
    is_short = max(abs(value.numerator), value.denominator) < 10**4 or near(value, 10) == value
    return value if is_short else rounded(value, 9)


def outward(span: Interval) -> Interval:
    return Interval(own(span.lower, down), own(span.upper, up))


def _rounded(value: Fraction, digits: int, rounding: str) -> Fraction:
    return Fraction(decimal.Context(digits, rounding).divide(value.numerator, value.denominator))


def typeset(value: object) -> Math:
    """A number, interval, formula, list or matrix. Exact numbers stay exact, and a `str` is upright text."""
    if isinstance(value, Math):
        return value
    if isinstance(value, str):
        return Atom(printable(value), "text")
    if isinstance(value, Name | Call):
        text = printable(to_text(value))
        return Typed(
            _formula(value)[0] if len(text) <= LONGEST_FORMULA else typeset(f"{text[:60]} ..."), text
        )
    if isinstance(value, Interval):
        return typeset(value.lo) if value.is_point else listed((value.lo, value.hi), "[", "]")
    if isinstance(value, Matrix):
        return grid(value.shape, lambda i, j: value[i, j])
    if isinstance(value, list | tuple | np.ndarray):
        if len(value) and isinstance(value[0], list | tuple | np.ndarray):
            return grid((len(value), len(value[0])), lambda i, j: value[i][j])
        return listed(value)
    return _number(value.value if isinstance(value, Number) else value)


def listed(values: Sequence[Any] | np.ndarray[Any, Any], left: str = "(", right: str = ")") -> Math:
    entries = [Atom("…", "sign") if i is None else typeset(values[i]) for i in shown(len(values))]
    return Fenced(left, _commas(entries), right)


def shown(count: int) -> Sequence[int | None]:
    """The positions to show out of `count`, with None for those left out."""
    return range(count) if count <= LARGEST_SHOWN else (0, 1, 2, None, count - 1)


def symbol(name: str) -> Math:
    """A name such as g, lam, x1, L_hat, P_T for a transpose, or [0, 1] for a range."""
    stem = name.rstrip("'")
    if stem != name:
        return Script(symbol(stem), above=Atom("′", "sign"))
    if name.endswith("_hat") and len(name) > 4:
        return Typed(Marked("hat", symbol(name.removesuffix("_hat"))), printable(name))
    if name.endswith("_T") and len(name) > 2:
        return Script(symbol(name.removesuffix("_T")), above=Atom("⊤", "sign"))
    if past := _DELAYED.fullmatch(name):
        from fracverify.reports.notation import formula

        if isinstance(time := formula(past[2]), Math):
            return Typed(row(symbol(past[1]), Fenced("(", time, ")")), printable(name))
    if ends := _INTERVAL.fullmatch(name):
        return listed([numeral(end) for end in ends.groups()], "[", "]")
    if parts := _SUBSCRIPTED.fullmatch(name):
        return Script(symbol(parts[1]), symbol(parts[2] or parts[3]))
    name = _SHORT_NAMES.get(name, name)
    if name.isascii() and name.isdigit():
        return Atom(name, "number")
    if name == "∞":
        return Atom(name, "sign")
    is_letter = len(name) == 1 and (name in GREEK.values() or (name.isascii() and name.isalpha()))
    return Atom(printable(name), "variable" if is_letter else "text")


def numeral(text: str) -> Math:
    """A number that is already written, such as -1.5e-07 or 2/3."""
    mantissa, _, exponent = text.lower().partition("e")
    top, _, bottom = mantissa.removeprefix("-").partition("/")
    items: list[Math] = [MINUS] if text.startswith("-") else []
    items.append(Atom("∞", "sign") if top == "inf" else Atom(top, "number"))
    if bottom:
        items += [Atom("/", "sign"), Atom(bottom, "number")]
    if exponent:
        items += [Atom("×", "operator"), Script(Atom("10", "number"), above=numeral(str(int(exponent))))]
    return Typed(row(*items), text)


def _number(value: object) -> Math:
    if isinstance(value, fmpq):
        value = to_fraction(value)
    if not isinstance(value, numbers.Rational):
        return numeral(format(value, ".6g"))
    exact = Fraction(int(value.numerator), int(value.denominator))
    if max(abs(exact.numerator), exact.denominator) < 10**LONGEST_EXACT:
        return numeral(exact_text(exact))
    short = decimal.Context(12).divide(exact.numerator, exact.denominator).normalize()
    digits = numeral(f"{short:g}")
    return digits if Fraction(short) == exact else row(Atom("≈", "sign"), digits)


def _commas(entries: Sequence[Math]) -> Math:
    return row(*[piece for entry in entries for piece in (COMMA, entry)][1:])


def grid(shape: tuple[int, int], entry: Callable[[int, int], object]) -> MathMatrix:
    def cell(i: int | None, j: int | None) -> Math:
        if i is None or j is None:
            return Atom("⋱" if i == j else "⋮" if i is None else "⋯", "sign")
        return typeset(entry(i, j))

    return MathMatrix(tuple(tuple(cell(i, j) for j in shown(shape[1])) for i in shown(shape[0])))


def _operand(expr: Expr, binding: int) -> Math:
    math, own = _formula(expr)
    return math if own >= binding else Fenced("(", math, ")")


def _formula(expr: Expr) -> tuple[Math, int]:
    """The layout, and how tightly it holds together."""
    if isinstance(expr, Name):
        return symbol(expr.name), _ATOM
    if isinstance(expr, Number):
        number = _number(expr.value)
        plain = isinstance(number, Typed) and isinstance(number.body, Atom)
        return number, _ATOM if plain else _SUM if expr.value < 0 else _PRODUCT
    function, args = expr.function, expr.args
    if function in ("+", "-"):
        return row(_operand(args[0], _SUM), Atom(function, "operator"), _after_sign(args[1])), _SUM
    if function == "neg":
        return row(MINUS, _after_sign(args[0])), _SUM
    if function == "*":
        return _product(args[0], args[1])
    if function == "/":
        return Ratio(*(_formula(arg)[0] for arg in args)), _PRODUCT
    if function == "^":
        return Script(_operand(args[0], _ATOM), above=_formula(args[1])[0]), _POWER
    if matrix_form := _matrix_form(expr):
        return matrix_form
    if function == "and" and (chain := _chain(*args)):
        return chain, _BINDING["<"]
    if function in _BINDING:
        word = Atom(f" {function} ", "text")
        sign = (
            word if function in ("and", "or", "not") else Atom(_OPERATORS.get(function, function), "operator")
        )
        *before, last = (_operand(arg, _BINDING[function] + (function != "and")) for arg in args)
        return row(*before, sign, last), _BINDING[function]
    return _application(function, [_formula(arg)[0] for arg in args]), _ATOM


def _matrix_form(expr: Call) -> tuple[Math, int] | None:
    """What the matrix language adds."""
    match expr.function.removeprefix(OWN), expr.args:
        case "'" | ".'", (base,):
            return Script(
                _operand(base, _ATOM), above=Atom("′" if expr.function == "'" else "⊤", "sign")
            ), _POWER
        case ".*", (left, right):
            return _product(left, right, Atom("⊙", "operator"))
        case "./", (top, bottom):
            return Ratio(_formula(top)[0], _formula(bottom)[0]), _PRODUCT
        case ".^", (base, power):
            return Script(_operand(base, _ATOM), above=row(Atom("∘", "sign"), _operand(power, _ATOM))), _POWER
        case "[;]", rows:
            cells = [getattr(each, "args", ()) for each in rows]
            shape = len(cells), max(map(len, cells))
            return grid(shape, lambda i, j: cells[i][j] if j < len(cells[i]) else ""), _ATOM
        case "kron", (left, right):
            return Fenced(
                "(", row(_operand(left, _POWER), Atom("⊗", "operator"), _operand(right, _POWER)), ")"
            ), _ATOM
        case "D", (operand, order):
            return row(Script(symbol("D"), above=_formula(order)[0]), _operand(operand, _ATOM)), _PRODUCT
        case "frac_integral", (operand, *orders):
            above = _formula(orders[0])[0] if orders else symbol("alpha")
            return row(Script(symbol("I"), above=above), _operand(operand, _ATOM)), _PRODUCT
        case "integral", (integrand, variable, low, high):
            sign = Script(Atom("∫", "function"), _formula(low)[0], _formula(high)[0])
            return row(sign, _after_sign(integrand), THIN, Atom("d", "text"), _formula(variable)[0]), _PRODUCT
        case ".<" | ".<=" | ".>=" | ".>" as sign, sides:
            return _formula(Call(sign[1:], sides))
    return None


def _chain(left: Expr, right: Expr) -> Math | None:
    """a < b < c, which the parser reads as two relations."""
    match left, right:
        case Call(first, (_, end)), Call(second, (start, last)) if {first, second} <= {
            *RELATIONS
        } and end == start:
            return row(_formula(left)[0], Atom(_OPERATORS.get(second, second), "operator"), _formula(last)[0])
    return None


def _after_sign(expr: Expr) -> Math:
    return _operand(expr, _PRODUCT)


def _product(left: Expr, right: Expr, sign: Atom | None = None) -> tuple[Math, int]:
    """With a dot wherever two factors side by side could be misread."""
    if left == Number(Fraction(-1)) and sign is None:
        return _formula(Call("neg", (right,)))
    first = right
    while isinstance(first, Call) and first.function in ("^", "*"):
        first = first.args[0]
    needs_dot = isinstance(first, Number) or (isinstance(first, Call) and first.function == "/")
    is_signed = isinstance(left, Number) or (isinstance(left, Call) and left.function in ("neg", "*"))
    factor, binding = _formula(left) if is_signed else (_operand(left, _PRODUCT), _PRODUCT)
    if isinstance(left, Number) and "/" in exact_text(left.value):
        factor, binding = Fenced("(", factor, ")"), _PRODUCT
    # Entrywise and matrix products do not associate, so either stands in brackets within the other.
    is_mixed = sign is not None or getattr(right, "function", "") == ".*"
    second = _operand(right, _PRODUCT + (isinstance(right, Number) or is_mixed))
    if getattr(left, "function", "") == ("*" if sign else ".*"):
        factor, binding = Fenced("(", _formula(left)[0], ")"), _PRODUCT
    return row(factor, sign or (Atom("⋅", "operator") if needs_dot else THIN), second), min(binding, _PRODUCT)


def _application(function: str, args: list[Math]) -> Math:
    if function == "pi":
        return symbol(function)
    if function == "sqrt":
        return Marked("sqrt", args[0])
    if function in _BARS and len(args) == 1:
        return Fenced(_BARS[function], args[0], _BARS[function])
    if function == OWN + "norm" and len(args) == 2:
        return Script(Fenced("‖", args[0], "‖"), below=args[1])
    if function in (OWN + "eigmax", OWN + "eigmin"):
        return row(Script(symbol("lambda"), below=Atom(function[-3:], "function")), Fenced("(", args[0], ")"))
    if function == "ML":
        return row(Script(symbol("E"), below=_commas(args[:2])), Fenced("(", args[2], ")"))
    own = symbol(function.removeprefix(OWN) if function != "gamma" else "Gamma")
    name = Atom(own.text, "function") if isinstance(own, Atom) and own.role == "text" else own
    return row(name, Fenced("(", _commas(args), ")"))
