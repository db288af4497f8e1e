"""Neurons often share one formula or one interval. Work on it is then done once, without hashing it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def distinct(items: Sequence[Item]) -> Iterable[Item]:
    """Each object once, in order. Equal objects may remain."""
    return dict(zip(map(id, items), items, strict=True)).values()


def map_shared(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    values = {id(item): function(item) for item in distinct(items)}
    return list(map(values.__getitem__, map(id, items)))
