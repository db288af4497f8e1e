"""A grid of parameter values, and its rectangular blocks."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.errors import InputError
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import exact, exact_text
from fracverify.models.model import Model
from fracverify.models.values import plain_data

MOST_POINTS = 4_000_000
MOST_ALONG_ONE = 100_000
Values = str | Iterable[object]
"""A list, an array or "0.1,0.5,2" holds the values. A tuple or "LO:HI:COUNT" spaces them evenly."""
Block = tuple[range, ...]
"""The indices along each parameter."""


@dataclass(frozen=True)
class Grid:
    names: tuple[str, ...]
    values: tuple[tuple[Fraction, ...], ...]

    @staticmethod
    def of(vary: Mapping[str, Values]) -> "Grid":
        if not vary:
            raise InputError("nothing is varied", key="vary", remedy="Give NAME=LO:HI:COUNT.")
        axes = [_axis(name, given) for name, given in vary.items()]
        if math.prod(map(len, axes)) > MOST_POINTS:
            raise InputError(
                f"the grid is past the limit of {MOST_POINTS} points", remedy="Lower the counts."
            )
        return Grid(tuple(vary), tuple(axes))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.values))

    def tiles(self, most: int) -> list[Block]:
        """Blocks of at most `most` points that make up the grid."""
        return list(_pieces(tuple(map(range, self.shape)), most))

    def model_on(self, model: Model[Any], block: Block) -> Model[Any]:
        """With each parameter as the range, or the number, that the block gives it."""
        return model.updated(
            {name: str(span) for name, span in zip(self.names, self._spans(block), strict=True)}
        )

    def models(self, model: Model[Any]) -> Callable[[Block], Model[Any]]:
        """As `model_on`. Where the grid is a box of ranges, narrowing them saves reading the model again."""
        try:
            wide = self.model_on(model, tuple(map(range, self.shape)))
        except InputError:
            return functools.partial(self.model_on, model)
        names = list(map(wide.range_name, self.names))

        def narrowed(block: Block) -> Model[Any]:
            spans = zip(names, self._spans(block), strict=True)
            return wide.narrowed(
                {name: span for name, span in spans if name is not None and name in wide.ranges}
            )

        return narrowed

    def _spans(self, block: Block) -> Iterator[Interval]:
        for values, part in zip(self.values, block, strict=True):
            inside = values[part.start : part.stop]
            yield Interval(min(inside), max(inside))

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Each point as texts, with the last parameter changing fastest."""
        return itertools.product(*([exact_text(value) for value in values] for values in self.values))


def size(block: Block) -> int:
    return math.prod(map(len, block))


def point(indices: Sequence[int]) -> Block:
    return tuple(range(index, index + 1) for index in indices)


def slices(block: Block) -> tuple[slice, ...]:
    return tuple(slice(part.start, part.stop) for part in block)


def halves(block: Block, overlap: int = 0) -> list[Block]:
    axis = max(range(len(block)), key=lambda axis: len(block[axis]))
    cut = len(block[axis]) // 2
    return [
        (*block[:axis], part, *block[axis + 1 :])
        for part in (block[axis][: cut + overlap], block[axis][cut:])
    ]


def _pieces(block: Block, most: int) -> Iterator[Block]:
    if size(block) <= most:
        yield block
    else:
        for half in halves(block):
            yield from _pieces(half, most)


def _axis(name: str, given: Values) -> tuple[Fraction, ...]:
    try:
        if isinstance(given, tuple):
            return _spaced(*_ends_and_count(given))
        if isinstance(given, str):
            if ":" in given:
                return _spaced(*_ends_and_count(given.split(":")))
            given = given.strip().removeprefix("[").removesuffix("]").split(",")
        if isinstance(given, Sized) and getattr(given, "ndim", 1) != 0 and len(given) > MOST_ALONG_ONE:
            raise InputError(f"is past the limit of {MOST_ALONG_ONE} values", remedy="List fewer.")
        listed = plain_data(given)
        values = tuple(map(exact, listed if isinstance(listed, list) else [listed]))
        if not values or len(set(values)) < len(values):
            raise InputError(
                "lists a value twice" if values else "lists no value",
                remedy="List each value once. For a grid write LO:HI:COUNT, or the tuple (low, high, count).",
            )
    except InputError as error:
        raise error.at(key=name, value=given) from None
    return values


def _ends_and_count(parts: Sequence[object]) -> tuple[Fraction, Fraction, int]:
    if len(parts) != 3:
        raise InputError(
            "is not LO:HI:COUNT", remedy="Write a grid such as 0:2:50, or a list such as [0.1, 0.5, 2]."
        )
    low, high, count = map(exact, parts)
    if count.denominator != 1 or not 1 <= count <= MOST_ALONG_ONE:
        raise InputError("has a bad COUNT", remedy=f"Give a whole number from 1 to {MOST_ALONG_ONE}.")
    if (low == high) != (count == 1):
        raise InputError("COUNT must be 1 exactly when LO equals HI", remedy="Change one of them.")
    return low, high, int(count)


def _spaced(low: Fraction, high: Fraction, count: int) -> tuple[Fraction, ...]:
    """Inner values are rounded to decimals, so that the value in the table is the one that was decided."""
    if count == 1:
        return (low,)
    step = (high - low) / (count - 1)
    places = 9 - (abs(step.numerator).bit_length() - step.denominator.bit_length()) * 3 // 10
    return (low, *(round(low + index * step, max(places, 0)) for index in range(1, count - 1)), high)
