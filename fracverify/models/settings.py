"""Finds and replaces the entry that a NAME in `--set`, `margin` or `--vary` stands for."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fracverify.errors import InputError, suggestion
from fracverify.expressions.tokens import plain
from fracverify.models.table import fold

Path = tuple[str | int, ...]


def label(path: Path) -> str:
    """As in error messages: `order`, `impulses.every`, `delays[2].lag`."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def locate(
    written: Mapping[str, Any], name: str, keys: Collection[str], tables: Mapping[str, Collection[str]]
) -> Path:
    """A parameter comes first, then a key. An inner key needs its table only if it is ambiguous."""
    parameters = written.get("parameters", {})
    if plain(name) in parameters:
        return "parameters", plain(name)
    paths: list[Path] = [(key,) for key in keys]
    for table, inner_keys in tables.items():
        given = written.get(table, [])
        places: list[Path] = (
            [(table,)] if isinstance(given, dict) else [(table, i) for i in range(len(given))]
        )
        paths += [(*place, key) for place in places for key in inner_keys]
    wanted = fold("order" if plain(name) == "alpha" else name)
    found = [path for path in paths if fold(label(path)) == wanted] or [
        path for path in paths if wanted in (path[-1], f"{path[0]}.{path[-1]}")
    ]
    if len(found) > 1:
        raise InputError("is ambiguous", key=name, remedy=f"Write {' or '.join(map(label, found))}.")
    if not found:
        known = [*parameters, *map(label, paths)]
        raise InputError(
            "is neither a parameter nor a key of the model", key=name, remedy=suggestion(name, known)
        )
    return found[0]


def value_at(written: Any, path: Path) -> object:
    for step in path:
        if isinstance(step, str) and step not in written:
            raise InputError("is not in the model", key=label(path), remedy="Give it a value to start from.")
        written = written[step]
    return written


def assign(written: Any, path: Path, value: object) -> Any:
    """A copy of `written` with the value at `path`."""
    step, *rest = path
    changed = written.copy()
    changed[step] = assign(written[step], tuple(rest), value) if rest else value
    return changed


def entry_path(written: Mapping[str, Any], name: str) -> Path | None:
    """Where the entry with this label is. A row may have been written as a column, or with no brackets."""
    paths = [path for key, value in written.items() if name.startswith(key) for path in _paths(value, (key,))]
    exactly = (path for path in paths if label(path) == name)
    loosely = (path for path in paths if label(path).replace("[1]", "") == name.replace("[1]", ""))
    return next(exactly, None) or next(loosely, None)


def _paths(value: object, path: Path) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths(item, (*path, step))
    else:
        yield path
