"""How the public functions read their arguments, and hand back many digits."""

import numbers
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb, arb
from numpy.typing import NDArray

from fracverify.errors import InputError
from fracverify.exact.numbers import exact, within_limit
from fracverify.special.enclosures import LARGEST_ORDER

MOST_DIGITS = 2000

_IMAGINARY = re.compile(r"(.*?)([+-]?(?:[0-9./]+(?:[eE][+-]?[0-9]+)?)?)\*?[ij]")
_LONGEST_TEXT = 1000


def exact_real(key: str, value: Any) -> Fraction:
    """A float means the decimal that it prints as, and an mpmath number its exact binary value."""
    try:
        if hasattr(value, "_mpf_") and value.context.isfinite(value):
            sign, mantissa, exponent, _ = value._mpf_
            return int(-mantissa if sign else mantissa) * within_limit(Fraction(2), exponent)
        return exact(value)
    except InputError as error:
        raise error.at(key=key, value=value) from None


def exact_complex(key: str, value: Any) -> tuple[Fraction, Fraction | None]:
    """The real and imaginary parts. The second is None for a real number. Text may be like -1+2i."""
    if isinstance(value, str) and len(value) < _LONGEST_TEXT:
        text = value.replace("−", "-").strip().strip("()")
        if parts := _IMAGINARY.fullmatch(re.sub(r" *([+-]) *", r"\1", text)):
            real, imag = parts.groups()
            if not real or imag.startswith(("+", "-")):
                imag = imag if imag.strip("+-") else imag + "1"
                return exact_real(key, real or 0), exact_real(key, imag)
    if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
        return exact_real(key, value.real), exact_real(key, value.imag)
    return exact_real(key, value), None


def is_infinite_or_nan(value: Any) -> bool:
    return isinstance(value, numbers.Complex) and any(
        part != part or part in (np.inf, -np.inf) for part in (value.real, value.imag)
    )


def doubles(key: str, value: Any, *, real: bool = True) -> NDArray[Any]:
    """An array of float64, or of complex128 if that is needed and allowed."""
    array = as_array(key, value)
    if array.dtype.kind not in "iufc":
        entries = [_double(key, entry) for entry in array.ravel().tolist()]
        array = np.array(entries).reshape(array.shape)
    if array.dtype.kind != "c":
        return array.astype(np.float64, copy=False)
    if real:
        raise InputError("is not real", key=key, value=value, remedy="Give a real number.")
    return array.astype(np.complex128, copy=False)


def _double(key: str, entry: Any) -> complex:
    if isinstance(entry, float | complex):
        return entry
    if is_infinite_or_nan(entry):
        return complex(entry) if entry.imag else float(entry.real)
    real, imag = exact_complex(key, entry)
    try:
        return float(real) if imag is None else complex(real, imag)
    except OverflowError:
        raise InputError("is too large for a double", key=key, value=entry, remedy="Use `digits`.") from None


def as_array(key: str, value: Any, dtype: type | None = None) -> NDArray[Any]:
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise InputError("has masked entries", key=key, remedy="Fill them in, or leave them out.")
    try:
        return np.asarray(value, dtype)
    except ValueError:
        raise InputError("is not an array", key=key, remedy="Give rows of equal length.") from None


def common_shape(*arrays: NDArray[Any]) -> tuple[int, ...]:
    try:
        return np.broadcast(*arrays).shape
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(f"the shapes {shapes} do not broadcast", remedy="Add axes with None.") from None


def groups(shape: tuple[int, ...], *parameters: NDArray[Any]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """For each combination of the parameters: the index of the part of `shape` that it serves, and itself."""
    combinations = np.broadcast(*parameters)
    sizes = (1,) * (len(shape) - combinations.ndim) + combinations.shape
    for index, combination in zip(np.ndindex(sizes), combinations, strict=True):
        yield (
            (*(i if size > 1 else slice(None) for i, size in zip(index, sizes, strict=True)), ...),
            combination,
        )


def entrywise(function: Callable[..., Any], **arguments: Any) -> Any:
    """`function` of the broadcast entries, as they were given: one result, or an array of objects."""
    arrays = [as_array(key, value, object) for key, value in arguments.items()]
    common_shape(*arrays)
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


def check_order(alpha: Any) -> None:
    """NaN passes, and gives NaN."""
    outside = np.asarray((alpha <= 0) | (alpha > LARGEST_ORDER))
    if outside.any():
        raise InputError(
            f"is not in (0, {LARGEST_ORDER}]",
            key="alpha",
            value=np.asarray(alpha)[outside][0],
            remedy=f"Give a positive order of at most {LARGEST_ORDER}.",
        )


def bits_for(digits: Any) -> int:
    if isinstance(digits, bool) or not (isinstance(digits, int | np.integer) and 1 <= digits <= MOST_DIGITS):
        raise InputError(
            "is out of range",
            key="digits",
            value=digits,
            remedy=f"Give a whole number from 1 to {MOST_DIGITS}.",
        )
    return int(digits) * 10 // 3 + 10


def to_mpmath(ball: arb | acb) -> Any:
    """The midpoint without rounding, whatever mpmath's precision is."""
    import mpmath

    if isinstance(ball, acb):
        return mpmath.mp.make_mpc((to_mpmath(ball.real)._mpf_, to_mpmath(ball.imag)._mpf_))
    return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(*map(int, ball.mid().man_exp())))
