"""A lemma, read from a file or from keywords."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fracverify.errors import InputError
from fracverify.expressions.functions import expand
from fracverify.expressions.parser import parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Name, Number, call, calls, rewrite
from fracverify.expressions.wholeness import is_whole
from fracverify.files import PathLike, read_toml
from fracverify.lemmas.closed_forms import in_clocks
from fracverify.lemmas.language import (
    ALPHA,
    DELAYED,
    INITIAL,
    ML,
    PREV,
    SUP,
    WINDOWS,
    D,
    E,
    LemmaStatement,
    T,
    all_of,
    uses,
)
from fracverify.lemmas.logic import conjuncts
from fracverify.models.scope import read_name
from fracverify.models.table import Table
from fracverify.plugins import Displayable

MOST_NAMES = 40
MOST_CONDITIONS = 60
MOST_OPERATIONS = 1000

MEMORIES = ("keep", "restart")
NAME_KEYS = ("functions", "reals", "integers")
CONDITION_KEYS = ("assume", "between_impulses", "at_impulses", "claim")
_KEYS = ("title", "time", "memory", *NAME_KEYS, *CONDITION_KEYS)
_ARITIES = {
    "D": (1,),
    "prev": (1,),
    "initial": (1,),
    "sup": (1, 2),
    "delayed": (2,),
    "E": (1, 2),
    "ML": (2, 3),
}


class Lemma(Displayable):
    """Takes the keys of a lemma file, as in Lemma(reals=["x"], claim="x^2 >= 0")."""

    REPORT = "lemmas"

    def __init__(self, /, **keys: object) -> None:
        table = Table(keys, _KEYS)
        self.title = table.text("title", "")
        self.readings = _read(table)
        """One statement, or one for each meaning of an impulse if `memory` is needed and left out."""
        self.statement = self.readings[0]
        self.written: Mapping[str, Any] = table.written

    @classmethod
    def load(cls, path: PathLike) -> "Lemma":
        try:
            lemma = cls(**read_toml(path))
        except InputError as error:
            raise error.at(file=str(path)) from None
        lemma.title = lemma.title or Path(path).stem
        return lemma

    def texts(self, key: str) -> list[str]:
        """The names or formulas under one key, as they were written."""
        return _listed(self.written.get(key, []))

    def __repr__(self) -> str:
        return f"Lemma({', '.join(f'{key}={value!r}' for key, value in self.written.items())})"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read(table: Table) -> tuple[LemmaStatement, ...]:
    blank = _declarations(table)
    if not _listed(table.raw("claim")):
        table.fail("claim", "is empty", "State what is to be proved.")
    assume, between, at, claim = (_conditions(table, key, blank) for key in CONDITION_KEYS)
    if any(map(_invites_orders_above_one, assume)):
        table.fail(
            "assume", "`alpha` always lies in (0, 1)", "For a wider range, declare a real with another name."
        )
    assume = (call(">", ALPHA, 0), call("<", ALPHA, 1), *assume)
    if blank.time and any(T.name in _listed(table.raw(key, [])) for key in NAME_KEYS):
        # A declared t has a range, like any real: the times for which the claim is made.
        span = tuple(filter(blank.limits_time, assume))
        blank = replace(blank, span=span)
        assume = tuple(item for item in assume if item not in span)
        claim = tuple(call("implies", all_of(span), part) for part in claim) if span else claim
    if not at:
        return (replace(blank, assume=assume + between, claim=all_of(claim), memory=None),)
    statement = replace(blank, assume=assume, between=between, at=at, claim=all_of(claim))
    if blank.continuous and blank.memory is None:
        return tuple(replace(statement, memory=memory) for memory in MEMORIES)
    return (statement,)


def _invites_orders_above_one(condition: Expr) -> bool:
    """As `alpha < 2` does, whose author would take a proof to cover them."""
    match condition:
        case Call("<" | "<=", (order, Number(limit))) | Call(">" | ">=", (Number(limit), order)):
            return order == ALPHA and limit > 1
    return False


def _declarations(table: Table) -> LemmaStatement:
    time = table.choice("time", ("discrete", "continuous")) if "time" in table else None
    memory = table.choice("memory", MEMORIES) if "memory" in table else None
    for key in ("memory", "functions", "between_impulses", "at_impulses"):
        if time is None and table.raw(key, []):
            table.fail(key, "needs a time", 'Add time = "discrete" or "continuous".')
    if time == "discrete" and memory == "restart":
        table.fail("memory", "discrete time always keeps its memory", "Leave the key out.")
    names: dict[str, str] = {}
    for key in NAME_KEYS:
        for text in _listed(table.raw(key, [])):
            if _is_built_in(text, key, time):
                continue
            try:
                name = text if text == T.name and time is None else read_name(text)
            except InputError as error:
                raise error.at(key=key) from None
            if name in names:
                table.fail(key, f"`{name}` is declared twice", "Rename one.")
            if len(names) == MOST_NAMES:
                table.fail(key, f"is past the limit of {MOST_NAMES} names", "Split the lemma.")
            names[name] = key
    functions, reals, integers = (tuple(name for name in names if names[name] == key) for key in NAME_KEYS)
    memory = memory if time == "continuous" else None
    return LemmaStatement(time, memory, functions, (ALPHA.name, *reals, *integers), frozenset(integers), ())


def _is_built_in(text: object, key: str, time: str | None) -> bool:
    """Whether a declaration only repeats what holds anyway."""
    if text == T.name and time:
        return key == "reals" or (key == "integers" and time == "discrete")
    return text == ALPHA.name and key == "reals"


def _conditions(table: Table, key: str, blank: LemmaStatement) -> tuple[Expr, ...]:
    texts = _listed(table.raw(key, []))
    if len(texts) > MOST_CONDITIONS:
        table.fail(key, f"is past the limit of {MOST_CONDITIONS} formulas", "Split the lemma.")
    declared = (*blank.functions, *blank.constants, *([T.name] if blank.time else []))
    found: list[Expr] = []
    room = MOST_OPERATIONS
    for text in texts:
        try:
            if not isinstance(text, str):
                raise InputError("must be a formula in quotes", remedy='Write, say, "V >= 0".')
            tree = expand(parse_condition(text, {name: Name(name) for name in declared}, _ARITIES))
            room -= getattr(tree, "size", 0)
            if room < 0:
                raise InputError(f"is past the limit of {MOST_OPERATIONS} operations", remedy="Simplify it.")
            tree = rewrite(tree, lambda node: _canonical(node, blank, key))
            found += conjuncts(in_clocks(tree, blank))
        except InputError as error:
            raise error.at(key=key, value=text) from None
    return tuple(found)


def _canonical(node: Call, blank: LemmaStatement, key: str) -> Expr:
    if node.function == ML:
        return call(ML, node.args[0], 1, node.args[1]) if len(node.args) == 2 else node
    if node.function not in (D, PREV, INITIAL, E, *WINDOWS):
        return node
    if blank.time is None:
        raise InputError(
            f"`{node.function[1:]}` needs a time", remedy='Add time = "discrete" or "continuous".'
        )
    if len(node.args) == 2:
        _check_duration(node.args[1], blank)
    if node.function == E:
        if blank.varies(node.args[0]):
            raise InputError("the rate in E(...) must not vary with time", remedy="Use one of the reals.")
        return call(E, node.args[0], node.args[1] if len(node.args) == 2 else T, ALPHA)
    if blank.continuous:
        _check_place(node.function, key)
    _check_operand(node, blank)
    return blank.initial(node.args[0]) if node.function == INITIAL else node


def _check_duration(duration: Expr, blank: LemmaStatement) -> None:
    if not blank.is_pointwise(duration):
        raise InputError("a time or lag cannot look at the past", remedy="Give it a name under `functions`.")
    if blank.discrete and not is_whole(duration, blank.whole):
        raise InputError(
            f"in discrete time, {to_text(duration)} must be a whole number",
            remedy="Declare its names under `integers`, or use floor(...).",
        )


def _check_place(function: str, key: str) -> None:
    if function == PREV and key != "at_impulses":
        raise InputError(
            "in continuous time, `prev` is the value just before an impulse",
            remedy="Use it under `at_impulses` only. Elsewhere use delayed(f, lag) or sup(f).",
        )
    if function == D and key == "at_impulses":
        raise InputError("D does not exist just after an impulse", remedy="Use `between_impulses`.")


def _check_operand(node: Call, blank: LemmaStatement) -> None:
    word, operand = node.function[1:], node.args[0]
    inner = (D, PREV) if node.function == INITIAL else (D, PREV, SUP, DELAYED)
    if uses(operand, D, PREV) or (node.function != INITIAL and not blank.is_pointwise(operand)):
        nested = next(item.function[1:] for item in calls(operand) if item.function in inner)
        raise InputError(
            f"`{nested}` cannot stand inside `{word}`",
            remedy="Declare a function for the inner part, and assume that the two are equal.",
        )
    if node.function in (D, SUP) and not blank.is_operand(operand):
        raise InputError(
            f"the formula inside `{word}` may jump between impulses",
            remedy="Keep sign, step and floor outside it, and write a varying power with exp.",
        )
