"""The untrusted numbers that a search, or a certificate, hands to a rule."""

import functools
import math
import numbers
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from fracverify.checker.rule import Rejected
from fracverify.errors import InputError
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Rationals, rationals
from fracverify.exact.numbers import exact
from fracverify.exact.shared import distinct

_LONGEST_ENTRY = 2000
"""In bits."""
_remembered = functools.lru_cache(maxsize=1024)(exact)


def to_json(value: object) -> Any:
    """Lists, dicts and texts only: each number becomes its exact text."""
    if isinstance(value, str | bool) or value is None:
        return value
    if isinstance(value, list) and set(map(type, value)) in ({float}, {int}):
        texts = {item: to_json(item) for item in set(value)}
        return list(map(texts.__getitem__, value))
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [to_json(item) for item in value]
    return str(value if isinstance(value, fmpq | numbers.Rational) else exact(value))


class Evidence:
    """Reads evidence by key. Whatever is missing or malformed is `Rejected`."""

    def __init__(self, data: object) -> None:
        if not isinstance(data, Mapping):
            raise Rejected("the evidence is not a table")
        self.data: Mapping[str, Any] = data

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def part(self, key: str) -> "Evidence":
        return Evidence(self._value(key))

    def parts(self, key: str, count: int | None = None) -> list["Evidence"]:
        return [Evidence(item) for item in _list(self._value(key), key, count)]

    def text(self, key: str, options: Collection[str] | None = None) -> str:
        value = self._value(key)
        if not isinstance(value, str) or (options is not None and value not in options):
            raise Rejected(f"the evidence's `{key}` is not one that this version knows")
        return value

    def flag(self, key: str) -> bool:
        return self.data.get(key) is True

    def number(self, key: str) -> Fraction:
        return _number(self._value(key), key)

    def whole(self, key: str, lowest: int, highest: int) -> int:
        value = self.number(key)
        if value.denominator != 1 or not lowest <= value <= highest:
            raise Rejected(f"the evidence's `{key}` is not a whole number from {lowest} to {highest}")
        return int(value)

    def numbers(self, key: str, count: int | None = None) -> list[Fraction]:
        return [_number(item, key) for item in _list(self._value(key), key, count)]

    def positive(self, key: str, count: int | None = None) -> Rationals:
        values = _array(_list(self._value(key), key, count), key)
        if not len(values) or min(distinct(values.tolist())) <= 0:
            raise Rejected(f"the evidence's `{key}` is not positive")
        return values

    def matrix(self, key: str, rows: int, columns: int) -> Rationals:
        listed = _list(self._value(key), key, rows)
        return _array([item for row in listed for item in _list(row, key, columns)], key).reshape(
            rows, columns
        )

    def _value(self, key: str) -> Any:
        if key not in self.data:
            raise Rejected(f"the evidence has no `{key}`")
        return self.data[key]


def _array(items: list[Any], key: str) -> Rationals:
    """Each number is read once. Its type counts, since a float means its decimal."""
    typed = list(zip(map(type, items), items, strict=True))
    try:
        known = dict.fromkeys(typed)
    except TypeError:
        raise Rejected(f"the evidence's `{key}` is not a number within the limits") from None
    values = dict(zip(known, _compact([_number(item, key) for _, item in known], key), strict=True))
    return np.fromiter(map(values.__getitem__, typed), object, len(typed))


def _compact(values: list[Fraction], key: str) -> Rationals:
    """Matrix arithmetic slows down with the common denominator, so that is limited."""
    common = 1
    for value in values:
        common = math.lcm(common, value.denominator)
        if max(common.bit_length(), value.numerator.bit_length()) > _LONGEST_ENTRY:
            raise Rejected(f"the evidence's `{key}` has numbers that are too long")
    return rationals(values)


def _list(value: object, key: str, count: int | None) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray) or count not in (None, len(value)):
        raise Rejected(f"the evidence's `{key}` has the wrong shape")
    return list(value)


def _number(value: object, key: str) -> Fraction:
    if isinstance(value, Fraction):
        return value
    try:
        if isinstance(value, str | float):
            return _remembered(value)
        return to_fraction(value) if isinstance(value, fmpq) else exact(value)
    except InputError:
        raise Rejected(f"the evidence's `{key}` is not a number within the limits") from None
