"""A model's mathematics, as frozen dataclasses that hold formulas and matrices."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

from fracverify.exact.shared import distinct, map_shared
from fracverify.expressions.tree import Call, Expr, Name, Number, substitute
from fracverify.models.matrix import Matrix


@dataclasses.dataclass(frozen=True)
class Form:
    """A field is absent when it is None, False, 0 or an empty tuple."""

    VARIANT: ClassVar[str] = ""
    """Set by each of several classes that may stand in one field. It becomes part of the feature."""
    CHOICES: ClassVar[tuple[str, ...]] = ()
    """The fields whose value, a word, becomes part of the feature."""
    RESTATED: ClassVar[tuple[str, ...]] = ()
    """The fields that only say again what the others say. They are no features."""

    def features(self) -> frozenset[str]:
        """Each field that is present, as "terms.weights" or "time=discrete". A rule must cover them all."""
        return self._features

    @functools.cached_property
    def _features(self) -> frozenset[str]:
        found = set()
        for name, value in self._present:
            if name in self.CHOICES or (isinstance(value, Form) and value.VARIANT):
                found.add(f"{name}={value.VARIANT if isinstance(value, Form) else value}")
            elif name not in self.RESTATED:
                found.add(name)
                inner = value.features() if isinstance(value, Form) else ()
                found.update(f"{name}.{feature}" for feature in inner)
        return frozenset(found)

    def names(self, *, ignoring: tuple[str, ...] = ()) -> frozenset[str]:
        """The variables and ranges that the formulas use, outside ignored fields such as "terms.read"."""
        found: set[str] = set()
        for name, value in self._present:
            if name not in ignoring and isinstance(value, Name | Call | Matrix):
                found |= value.names
            elif name not in ignoring and isinstance(value, Form):
                inner = (path.removeprefix(f"{name}.") for path in ignoring if path.startswith(f"{name}."))
                found |= value.names(ignoring=tuple(inner))
        return frozenset(found)

    def substituted(self, values: Mapping[str, Expr]) -> Self:
        return self._rebuilt(lambda leaf: _substituted(leaf, values))

    def mapped(self, change: Callable[[Expr], Expr]) -> Self:
        """With each formula outside the matrices changed."""

        def changed(leaf: object) -> object:
            if isinstance(leaf, Name | Call):
                return change(leaf)
            return leaf.mapped(change) if isinstance(leaf, Form) else leaf

        return self._rebuilt(changed)

    def _rebuilt(self, change: Callable[[object], object]) -> Self:
        def each(value: object) -> Any:
            return tuple(map_shared(each, value)) if isinstance(value, tuple) else change(value)

        return type(self)(
            **{field.name: each(getattr(self, field.name)) for field in dataclasses.fields(self)}
        )

    @functools.cached_property
    def _present(self) -> list[tuple[str, object]]:
        fields = dataclasses.fields(self)
        return [(field.name, value) for field in fields for value in _leaves(getattr(self, field.name))]


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, tuple):
        # One entry of a list of numbers, or of names, shows all that the list has.
        for item in value[:1] if set(map(type, value)) in ({Number}, {str}) else distinct(value):
            yield from _leaves(item)
    elif value is not None and not (isinstance(value, int) and not value):
        yield value


def _substituted(leaf: object, values: Mapping[str, Expr]) -> object:
    if isinstance(leaf, Name | Call):
        return substitute(leaf, values)
    return leaf.substituted(values) if isinstance(leaf, Form | Matrix) else leaf
