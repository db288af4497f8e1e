"""Whether a model uses its order anywhere but in the derivative. If so, a critical order would mislead."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from fracverify.expressions.tokens import plain
from fracverify.models.model import Model

_NAME = re.compile(r"[^\W\d]\w*")
_DERIVATIVE = re.compile(r"\bD\s*\(")


def uses_order_elsewhere(model: Model[Any]) -> bool:
    """Numbers lose their names in the form, so this reads the keys. It errs towards True."""
    # Narrowing adds no name, and writing its keys takes far longer than this test.
    return model.derived(uses_order_elsewhere, lambda: _is_used(model.as_typed) and _is_used(model.written))


def _is_used(keys: Mapping[str, Any]) -> bool:
    definitions = {plain(name): _names(value) for name, value in keys.get("parameters", {}).items()}
    in_orders, elsewhere = _names(keys.get("order")) | {"alpha"}, set[str]()
    for text in _texts(
        {key: keys[key] for key in keys.keys() - {"order", "parameters", "title", "claims", "narrowed"}}
    ):
        rest, orders = _without_orders(plain(text))
        in_orders, elsewhere = in_orders | _names(orders), elsewhere | _names(rest)
    return not _reached(in_orders, definitions).isdisjoint(_reached(elsewhere, definitions))


def _reached(names: set[str], definitions: Mapping[str, set[str]]) -> set[str]:
    """`alpha` and the parameters among the names, with those that they are defined by."""
    while not (more := set().union(*(definitions.get(name, ()) for name in names))) <= names:
        names = names | more
    return names & {"alpha", *definitions}


def _without_orders(text: str) -> tuple[str, list[str]]:
    """The text less the q of each D(x, q), and those."""
    orders = []
    for opening in reversed(list(_DERIVATIVE.finditer(text))):
        depth, comma = 0, None
        for place in range(opening.end(), len(text)):
            depth += (text[place] in "([") - (text[place] in ")]")
            comma = place if text[place] == "," and depth == 0 else comma
            if depth < 0:
                if comma is not None:
                    orders.append(text[comma:place])
                    text = text[:comma] + text[place:]
                break
    return text, orders


def _names(value: object) -> set[str]:
    return set(_NAME.findall(plain(" ".join(_texts(value)))))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif isinstance(value, str) and _NAME.search(value):
        yield value
