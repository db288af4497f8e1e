"""Python's values as the lists, dicts and texts of a model file, with their meaning kept."""

import numbers
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.numbers import exact, exact_text
from fracverify.exact.storage import ExactMatrix
from fracverify.models.datafiles.shape import check_size, too_large

_EXPONENT = re.compile(r"(?<=[0-9.])[eE]([-+]?)(?=[1-9])")


def plain_data(value: object, depth: int = 0, *, imaginary: bool = False, packing: bool = False) -> Any:
    """Each number becomes its exact text. `imaginary` says that the model knows `i` as the unit.

    With `packing`, a large matrix of numbers becomes or stays an `ExactMatrix`.
    """
    if isinstance(value, str | bool):
        return value
    if type(value) is float:
        return padded(repr(value))
    if depth > 6:
        raise InputError("is nested too deeply", remedy="A matrix is a list of rows.")
    if isinstance(value, Mapping):
        given = {str(key): item for key, item in value.items() if item is not None}
        return {
            key: plain_data(item, depth + 1, imaginary=imaginary, packing=packing)
            for key, item in given.items()
        }
    if isinstance(value, list | tuple | range):
        if set(map(type, value)) == {str}:
            return list(value)
        return [plain_data(item, depth + 1, imaginary=imaginary, packing=packing) for item in value]
    return _foreign(value, depth, imaginary, packing)


def _foreign(value: Any, depth: int, imaginary: bool, packing: bool) -> Any:
    if isinstance(value, ExactMatrix) or (packing and getattr(value, "ndim", None) == 2):
        from fracverify.models.datafiles import packed

        if isinstance(value, ExactMatrix):
            return value if packing else packed.to_plain(value)
        if packed.is_packable(value):
            return packed.pack(value)
    if isinstance(value, np.ndarray):
        return _array(value, depth, imaginary)
    library = type(value).__module__
    if library.startswith("scipy.sparse") and hasattr(value, "toarray") and hasattr(value, "shape"):
        check_size(*(1, *value.shape)[-2:])
        return _array(value.toarray(), depth, imaginary)
    if library.startswith(("sympy.", "mpmath.")) and hasattr(value, "tolist"):
        return plain_data(value.tolist(), depth, imaginary=imaginary)
    if library.startswith("sympy.") or hasattr(value, "free_symbols"):
        from fracverify.expressions.symbolic import sympy_text

        return sympy_text(value, imaginary=imaginary)
    return _scalar(value, imaginary)


def padded(number: str) -> str:
    """With a zero before its exponent, so that beside a name `e` it cannot be taken for 1*e - 7."""
    if "e" not in number and "E" not in number:
        return number
    return _EXPONENT.sub(lambda found: f"e{found[1] or '+'}0", number)


def _array(array: Any, depth: int, imaginary: bool) -> Any:
    if np.ma.is_masked(array):
        raise InputError("has masked entries", remedy="Say what they stand for, as in `array.filled(0)`.")
    array = np.asarray(array)
    if array.size > limits.NEURONS**2:
        raise too_large(" by ".join(map(str, array.shape)))
    if array.dtype == np.float64 and array.ndim == 1:
        return [padded(repr(item)) for item in array.tolist()]
    if array.dtype.kind == "b" and array.ndim:
        array = array.astype(np.int8)
    return plain_data(list(array) if array.ndim else array[()], depth, imaginary=imaginary)


def _scalar(value: object, imaginary: bool) -> str | bool:
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Decimal):
        return padded(str(value))
    # NumPy counts a duration among the integers, whatever its unit.
    if not isinstance(value, numbers.Complex) or isinstance(value, np.timedelta64):
        raise InputError("is not a number, a text or a list", value=value, remedy="Give a real number.")
    if isinstance(value, numbers.Rational):
        return str(exact(value))
    if isinstance(value, float):
        return padded(float.__repr__(value))
    if isinstance(value, numbers.Real):
        return padded(exact_text(exact(value)))
    real = _scalar(value.real, imaginary)
    if value.imag and not imaginary:
        raise InputError("is not real", value=value, remedy='Type the equations with numbers = "complex".')
    return f"{real} + ({_scalar(value.imag, imaginary)})*i" if value.imag else real
