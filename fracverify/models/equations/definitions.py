"""The [define] table: abbreviations such as e = "y - x", and functions such as "f(s)" = "tanh(s)"."""

import graphlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.functions import ARITY, known_function
from fracverify.expressions.matrix_parser import ROW, ROWS
from fracverify.expressions.parser import OWN, used
from fracverify.expressions.tree import Call, Expr
from fracverify.models.function_classes import read_class
from fracverify.models.scope import read_name
from fracverify.models.table import Table, fold

_HEAD = re.compile(r"\s*([^()]+?)\s*(?:\(([^()]*)\))?\s*")
Parse = Callable[[object, tuple[str, ...]], Expr]
"""Reads a text in which the given arguments are known too."""


@dataclass(frozen=True)
class Head:
    key: str
    arguments: tuple[str, ...]
    """Empty for an abbreviation. As every value may depend on t, "u(t)" is one too."""


def entry_of(word: str, columns: Collection[str]) -> tuple[str, int] | None:
    """The column and the row from 0, if the word names an entry. x12 beside x and x1 has two readings."""
    digits = len(word) - len(word.rstrip("0123456789"))
    splits = ((word[:-count].removesuffix("_"), word[-count:]) for count in range(1, min(digits, 9) + 1))
    found = [(name, int(row) - 1) for name, row in splits if name in columns and row[0] != "0"]
    if len(found) > 1:
        readings = " or ".join(f"{name}_{row + 1}" for name, row in found)
        raise InputError(f"`{word}` is ambiguous", remedy=f"Write {readings}.")
    return found[0] if found else None


def read_heads(table: Table) -> dict[str, Head]:
    written, heads = table.raw("define", {}), dict[str, Head]()
    if not isinstance(written, dict) or len(written) > limits.PARAMETERS:
        remedy = 'Write [define], then a line such as e = "y - x".'
        table.fail("define", f"must be a table of at most {limits.PARAMETERS} entries", remedy)
    for key, body in written.items():
        try:
            if not (found := _HEAD.fullmatch(key[:1000])):
                raise InputError("is not a name or a function", remedy='Write e or "f(s)".')
            name, given = read_name(found[1]), [each.strip() for each in (found[2] or "t").split(",")]
            arguments = tuple(each if each == "t" else read_name(each) for each in given)
            if name in heads or name in table.scope or len(set(arguments)) < len(arguments):
                raise InputError("uses a name twice", remedy="Rename one.")
        except InputError as error:
            raise error.at(key=f"define.{key}") from None
        if fold(name) in table.elsewhere.get("", ()) and not _is_used(table, name):
            remedy = f"Move `{name}` to the top of the file, above every [table]."
            raise InputError("is misplaced", key=f"define.{key}", remedy=remedy)
        is_bare = found[2] is None and all(_is_a_function(table, item) for item in _listed(body))
        heads[name] = Head(key, ("x",) if is_bare else () if arguments == ("t",) else arguments)
    return heads


def read_bodies(
    table: Table, heads: Mapping[str, Head], parse: Parse, states: Collection[str]
) -> dict[str, tuple[Expr, ...]]:
    """One tree for each definition, but one for each entry where a function is given as a list."""
    bodies = {}
    for name, head in heads.items():
        written = table.raw("define")[head.key]
        try:
            if written == [] or [] in _listed(written):
                raise InputError("is empty", remedy="Give a formula.")
            if head.arguments:
                bodies[name] = _function(table, name, head, parse)
            elif isinstance(written, list):
                rows = [Call(ROW, tuple(parse(cell, ()) for cell in _listed(row))) for row in written]
                bodies[name] = (Call(ROWS, tuple(rows)),)
            else:
                bodies[name] = (parse(written, ()),)
        except InputError as error:
            raise error.at(key=f"define.{head.key}", value=written) from None
    _refuse_circles(heads, bodies, {*states, *table.scope, *heads})
    return bodies


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _is_used(table: Table, name: str) -> bool:
    texts = [*table.raw("define").values(), *(table.raw(key, "") for key in ("equations", "field", "error"))]
    return re.search(rf"\b{name}\b", str(texts)) is not None


def _is_a_function(table: Table, body: object) -> bool:
    """A class, or the bare name of a function, as in f = "tanh"."""
    if not isinstance(body, str):
        return isinstance(body, dict)
    is_declared = body in table.scope or body in table.raw("define") or body in _names(table.raw("states"))
    return not is_declared and ARITY.get(known_function(body.strip()) or "") == 1


def _names(states: object) -> Collection[object]:
    return states if isinstance(states, list | dict) else [states]


def _function(table: Table, name: str, head: Head, parse: Parse) -> tuple[Expr, ...]:
    written, bodies = table.raw("define")[head.key], list[Expr]()
    for place, item in enumerate(_listed(written), 1):
        suffix = f"[{place}]" * isinstance(written, list)
        if isinstance(item, dict):
            if len(head.arguments) != 1:
                raise InputError("a class takes one argument", remedy='Write f, or "f(s)".')
            own = name + suffix
            read_class(table.holding(head.key + suffix, item, "define."), head.key + suffix, own)
            bodies.append(Call(f"{OWN}{OWN}{own}", (parse(head.arguments[0], head.arguments),)))
        else:
            is_bare = _is_a_function(table, item) and item not in head.arguments
            bodies.append(parse(f"{item}({head.arguments[0]})" if is_bare else item, head.arguments))
    return tuple(bodies)


def _refuse_circles(
    heads: Mapping[str, Head], bodies: Mapping[str, tuple[Expr, ...]], declared: set[str]
) -> None:
    needs: dict[str, set[str]] = {}
    for name, trees in bodies.items():
        words = set[str]().union(*map(used, trees)) - set(heads[name].arguments)
        entries = (
            entry_of(word, heads) for word in words - declared if not entry_of(word, heads[name].arguments)
        )
        needs[name] = words & heads.keys() | {entry[0] for entry in entries if entry}
    try:
        ordered = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        raise InputError(
            f"the definition is circular: {' uses '.join(circle[:12])}",
            key=f"define.{heads[circle[0]].key}",
            remedy="Write one of them without the others.",
        ) from None
    depths: dict[str, int] = {}
    for name in ordered:
        own = max(getattr(tree, "depth", 0) for tree in bodies[name])
        depths[name] = 2 + own + max((depths[other] for other in needs[name]), default=0)
        if depths[name] > limits.DEFINITION_DEPTH:
            raise InputError(
                f"with its definitions, it has over {limits.DEFINITION_DEPTH} operations in a chain",
                key=f"define.{heads[name].key}",
                remedy="Simplify it.",
            )
