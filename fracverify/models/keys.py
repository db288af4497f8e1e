"""A kind declares each key of its file once, with a type and a meaning.

That makes an argument of the constructor, a line of its docstring, and an attribute with the value.
"""

import dataclasses
import inspect
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, SupportsFloat

from numpy.typing import NDArray

from fracverify import limits
from fracverify.exact.numbers import literal_ratio
from fracverify.exact.storage import ExactMatrix

Scalar = SupportsFloat | str
"""A number, a sympy expression, or a text with a formula or a range."""
Vector = Scalar | Sequence[Scalar] | NDArray[Any] | os.PathLike[str]
"""One entry for each state, one for all of them, or a data file."""
Array = Vector | Sequence[Vector]
Section = Mapping[str, object]
"""A [table] of the file."""


@dataclasses.dataclass
class Key:
    meaning: str
    default: object
    name: str | None

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.name = self.name or attribute
        self.annotation = inspect.get_annotations(owner)[attribute]

    def __get__(self, model: Any, owner: type) -> object:
        if model is None:
            return self
        default = None if self.default is inspect.Parameter.empty else self.default
        return _numbers(model.written.get(self.name, default))

    def parameter(self) -> inspect.Parameter:
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(str(self.name), kind, default=self.default, annotation=self.annotation)


def key(meaning: str, *, default: object = inspect.Parameter.empty, alias: str | None = None) -> Any:
    """With no default the key is required. `alias` is its name, where the attribute needs another."""
    return Key(meaning, default, alias)


def declared(kind: type) -> dict[str, Key]:
    """The required keys first, and then the kind's own before those that it inherits."""
    found = (member for base in kind.__mro__ for member in vars(base).values() if isinstance(member, Key))
    keys: dict[str, Key] = {}
    for each in found:
        keys.setdefault(str(each.name), each)
    return dict(sorted(keys.items(), key=lambda item: item[1].default is not inspect.Parameter.empty))


def _numbers(value: object) -> object:
    """A copy in which each plain number is an int, a float that prints as it, or else a Fraction.

    A matrix too large to write out becomes a NumPy or a SciPy array of doubles.
    """
    if isinstance(value, ExactMatrix):
        from fracverify.models.datafiles.packed import to_rows

        if max(value.shape) <= limits.NEURONS:
            return _numbers(to_rows(value))
        return value.spread(value.doubles.copy(), sparse=value.is_sparse)
    if isinstance(value, dict):
        return {name: _numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_numbers(item) for item in value]
    if not isinstance(value, str) or (ratio := literal_ratio(value)) is None:
        return value
    if value.lstrip("+-").isdigit():
        return int(value)
    number = Fraction(*ratio)
    return (
        float(number)
        if "/" not in value and abs(number) < 1e300 and Fraction(repr(float(number))) == number
        else number
    )
