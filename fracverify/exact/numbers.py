"""Exact scalars: reading, printing and directed rounding."""

import math
import numbers
import re
import sys
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Any

from fracverify import limits
from fracverify.errors import InputError

_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?")
_RATIO = re.compile(r"([+-]?[0-9]+)/(0*[1-9][0-9]*)")


class Formattable(Fraction):
    """A fraction that takes a float's formats, such as .3f, as all do from Python 3.12 on."""

    __slots__ = ()

    def __format__(self, spec: str, /) -> str:
        if sys.version_info >= (3, 12):
            return super().__format__(spec)
        if not spec.endswith(tuple("eEfFgG%")):
            return format(str(self), spec)
        is_float = spec[-1] in "eEgG" and 1e-300 < abs(self) < 1e300
        return format(float(self) if is_float or not self else _decimal(self, 400), spec)

    def __repr__(self) -> str:
        return repr(Fraction(self))


def formattable(value: Any) -> Any:
    """With each fraction in it, however deep in lists and dicts, as a `Formattable`."""
    if isinstance(value, dict):
        return {key: formattable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(formattable, value))
    return Formattable(value) if isinstance(value, Fraction) else value


def literal_ratio(text: str) -> tuple[int, int] | None:
    """The numerator and denominator of a plain decimal or fraction; None for any other text."""
    if len(text) > limits.NUMBER_BITS // 3:
        return None
    if "/" in text:
        ratio = _RATIO.fullmatch(text)
        return (int(ratio[1]), int(ratio[2])) if ratio else None
    decimal = _DECIMAL.fullmatch(text)
    if decimal is None:
        return None
    sign, whole, places, exponent = decimal.groups()
    power = int(exponent or 0)
    if abs(power) > limits.DECIMAL_EXPONENT or len(whole) + len(places) > limits.NUMBER_DIGITS:
        raise InputError(
            f"the number is past the limit of {limits.NUMBER_DIGITS} digits "
            f"and exponents up to {limits.DECIMAL_EXPONENT}",
            remedy="Rescale or round it.",
        )
    digits, shift = int(sign + whole + places), power - len(places)
    return (digits * 10**shift, 1) if shift >= 0 else (digits, 10**-shift)


def exact(value: object) -> Fraction:
    """A number, or its text, as a fraction. A float means the decimal that it prints as."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return within_limit(Fraction(int(value.numerator), int(value.denominator)))
    if hasattr(value, "_mpf_"):
        return _long_float(value)
    if isinstance(value, numbers.Real | Decimal | str):
        text = float.__repr__(value) if isinstance(value, float) else str(value)
        ratio = literal_ratio(text.strip().replace("−", "-"))
        if ratio is not None:
            return Fraction(*ratio)
    raise InputError("is not a finite number", value=value, remedy="Write a decimal or a fraction.")


def _long_float(value: Any) -> Fraction:
    """An mpmath or sympy float, which may hold more digits than it prints.

    It means the decimal that it would print at its own precision if that reads back, and else its bits.
    """
    from mpmath import libmp

    sign, mantissa, exponent, length = raw = value._mpf_
    if not mantissa:
        return exact(libmp.to_str(raw, 1))
    binary = int(-mantissa if sign else mantissa) * within_limit(Fraction(2), exponent)
    precision = max(length, getattr(value, "_prec", 0) or value.context.prec)
    text = libmp.to_str(raw, libmp.prec_to_dps(precision))
    return exact(text) if libmp.from_str(text, precision, libmp.round_nearest) == raw else binary


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def within_limit(value: Fraction, power: int = 1) -> Fraction:
    """`value ** power`, refused before it is computed if it would be too long."""
    if (bits(value) - 1) * abs(power) > limits.NUMBER_BITS:
        raise InputError(
            f"the number is past the limit of {limits.NUMBER_BITS} bits", remedy="Rescale or round it."
        )
    return value**power


def decimal_below(value: Fraction, digits: int) -> Fraction:
    """A decimal of about `digits` digits that is at most `value`."""
    magnitude = (value.numerator.bit_length() - value.denominator.bit_length()) * 30103 // 100000
    unit = Fraction(10) ** (magnitude - digits + 1)
    return math.floor(value / unit) * unit


def round_down(value: Fraction, digits: int = 6) -> Fraction:
    """As `decimal_below`, but a fraction that is already short is kept."""
    return value if bits(value) <= 3 * digits else decimal_below(value, digits)


def round_up(value: Fraction, digits: int = 6) -> Fraction:
    return -round_down(-value, digits)


def sqrt_up(value: Fraction, digits: int = 12) -> Fraction:
    """An upper bound on the square root, exact for the square of a short fraction."""
    scale = 10**digits
    square = value.numerator * value.denominator * scale**2
    root = math.isqrt(square)
    return round_up(Fraction(root + (root * root < square), value.denominator * scale), digits)


def _decimal(value: Fraction, digits: int) -> Decimal:
    """In a context of its own, as the caller's may round otherwise or trap."""
    return Context(digits, ROUND_HALF_EVEN, traps=[]).divide(value.numerator, value.denominator)


def decimal_text(value: Fraction, digits: int = 6) -> str:
    """For reading only: the nearest decimal of `digits` digits, at any magnitude."""
    if value and not Fraction(1, 10**300) < abs(value) < 10**300:
        return f"{_decimal(value, digits):.{digits}g}"
    return f"{float(value):.{digits}g}"


def exact_text(value: Fraction) -> str:
    """The value without loss: as a decimal where a short one exists, otherwise as a fraction."""
    if value.denominator == 1:
        return str(value)
    decimal = _decimal(value, 28)
    return f"{decimal:g}" if abs(decimal.adjusted()) < 100 and Fraction(decimal) == value else str(value)
