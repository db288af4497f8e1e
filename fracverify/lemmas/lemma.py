"""A lemma, read from a file or from keywords."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fracverify.errors import InputError
from fracverify.expressions.functions import expand
from fracverify.expressions.parser import OWN, RELATIONS, ambiguous, parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Name, call, calls, number, rewrite
from fracverify.expressions.wholeness import is_whole
from fracverify.files import PathLike, read_toml
from fracverify.lemmas.closed_forms import in_clocks
from fracverify.lemmas.language import (
    ALPHA,
    DELAYED,
    INITIAL,
    LIMSUP,
    ML,
    PREV,
    SUP,
    WINDOWS,
    D,
    E,
    LemmaStatement,
    T,
    all_of,
    occurrences,
    uses,
)
from fracverify.lemmas.logic import Gap, all_gaps, clauses, conjuncts, gaps, opposite
from fracverify.lemmas.orders import over_orders
from fracverify.lemmas.polynomials import multiplied_out
from fracverify.lemmas.wording import as_typed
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
    "D": (1, 2),
    "frac_integral": (1, 2),
    "integral": (1,),
    **dict.fromkeys(("limit", "limsup", "liminf"), (1,)),
    "prev": (1,),
    "initial": (1,),
    "sup": (1, 2),
    "delayed": (2,),
    "E": (1, 2),
    "ML": (2, 3),
}
_FRACTIONAL, _ORDINARY = OWN + "frac_integral", OWN + "integral"
_LIMITS = _LIMIT, _, _LIMINF = OWN + "limit", LIMSUP, OWN + "liminf"
_MIRRORED = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}


class Lemma(Displayable):
    """Takes the keys of a lemma file, as in Lemma(reals=["x"], claim="x^2 >= 0")."""

    REPORT = "lemmas"

    def __init__(self, /, **keys: object) -> None:
        table = Table(keys, _KEYS)
        self.title = table.text("title", "")
        self.readings = _readings(_typed(table))
        """A statement for each meaning of an impulse that is left open, and one for order 1 if admitted."""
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


def as_written(**keys: object) -> LemmaStatement:
    """A lemma with no range of orders, for a caller who gives each constant a value."""
    return _typed(Table(keys, _KEYS))


def _typed(table: Table) -> LemmaStatement:
    blank = _declarations(table)
    if not _listed(table.raw("claim")):
        table.fail("claim", "is empty", "State what is to be proved.")
    reader = _Reader(blank, has_impulses=bool(table.raw("at_impulses", [])))
    assume, between, at, claim = (reader.conditions(table, key) for key in CONDITION_KEYS)
    blank = reader.blank
    if blank.time and any(T.name in _listed(table.raw(key, [])) for key in NAME_KEYS):
        # A declared t has a range, like any real: the times for which the claim is made.
        span = tuple(filter(blank.limits_time, assume))
        blank = replace(blank, span=span)
        assume = tuple(item for item in assume if item not in span)
        claim = tuple(call("implies", all_of(span), part) for part in claim) if span else claim
    # An assumption is not real where a lag in it is negative.
    windows = occurrences((item for item in assume if gaps(item)), *WINDOWS)
    lags = (lag for node in windows for lag in node.args[1:] if lag.names and not blank.varies(lag))
    assume = (*blank.assume, *assume, *dict.fromkeys(call(">=", lag, 0) for lag in lags))
    typed = replace(blank, assume=assume, between=between, at=at, claim=all_of(claim))
    if not at:
        typed = replace(typed, assume=assume + between, between=(), memory=None)
    return replace(typed, assume=tuple(part for item in typed.assume for part in _on_history(item, typed)))


def _on_history(item: Expr, typed: LemmaStatement) -> list[Expr]:
    """Reads `-tau <= t <= 0 implies f <= g` as a bound on the history, initial(sup(f - g, tau)) <= 0."""
    found: list[Expr] = []
    for premises, relation in clauses(item):
        bounds = all_gaps(premises)
        if not (typed.lags and any(gap.closed == Gap(T, number(0)) for gap in bounds)):
            return [item]
        own = [-gap.low for gap in bounds if gap.high == T]
        lags, is_plain = own or typed.lags, len(premises) == len(bounds) == 1 + len(own[:1])
        sides = [
            gap for gap in gaps(relation) if typed.is_operand(gap.excess) and T.name not in gap.excess.names
        ]
        if not (is_plain and sides) or any(map(typed.varies, lags)) or any(gap.strict for gap in bounds):
            raise InputError(
                "this condition on the history is not understood",
                key="assume",
                value=as_typed(item, typed),
                remedy='Write it as "-tau <= t <= 0 implies x <= y", or "initial(sup(x - y, tau)) <= 0".',
            )
        for gap, lag in itertools.product(sides, map(multiplied_out, lags)):
            _check_duration(lag, typed)
            found.append(Gap(call(INITIAL, call(SUP, gap.excess, lag)), number(0), gap.strict).condition)
    return found


def _readings(typed: LemmaStatement) -> tuple[LemmaStatement, ...]:
    readings = []
    for statement in over_orders(typed):
        statement = statement.changed(functools.partial(in_clocks, statement=statement))
        statement = replace(statement, span=tuple(in_clocks(item, statement) for item in statement.span))
        is_open = typed.at and statement.continuous and statement.memory is None and statement.order == ALPHA
        readings += [replace(statement, memory=memory) for memory in MEMORIES] if is_open else [statement]
    return tuple(readings)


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


def _without_time(node: Call) -> Expr:
    """x(t) is x."""
    name = node.function.removeprefix(OWN)
    if not node.function.startswith(OWN) or name in _ARITIES:
        return node
    if node.args != (T,):
        raise ambiguous(f"{name}(...)", f"{name}*(...) for a product: only {name}(t) is a value")
    return Name(name)


class _Reader:
    """Reads conditions. Each integral becomes a function of `blank`, which assumes its start and D."""

    def __init__(self, blank: LemmaStatement, *, has_impulses: bool) -> None:
        self.blank, self.has_jumps = blank, has_impulses and blank.continuous
        declared = (*blank.functions, *blank.constants, *([T.name] if blank.time else []))
        self.names: dict[str, Expr] = {name: Name(name) for name in declared}
        self.arities = {**dict.fromkeys(blank.functions, (1,)), **_ARITIES}

    def conditions(self, table: Table, key: str) -> tuple[Expr, ...]:
        texts = _listed(table.raw(key, []))
        if len(texts) > MOST_CONDITIONS:
            table.fail(key, f"is past the limit of {MOST_CONDITIONS} formulas", "Split the lemma.")
        found: list[Expr] = []
        room = MOST_OPERATIONS
        for text in texts:
            try:
                if not isinstance(text, str):
                    raise InputError("must be a formula in quotes", remedy='Write, say, "V >= 0".')
                tree = expand(rewrite(parse_condition(text, self.names, self.arities), _without_time))
                room -= getattr(tree, "size", 0)
                if room < 0:
                    raise InputError(
                        f"is past the limit of {MOST_OPERATIONS} operations", remedy="Simplify it."
                    )
                found += conjuncts(rewrite(tree, functools.partial(self._canonical, key=key)))
            except InputError as error:
                raise error.at(key=key, value=text) from None
        return tuple(found)

    def _canonical(self, node: Call, key: str) -> Expr:
        blank, function, args = self.blank, node.function, node.args
        if any(isinstance(arg, Call) and arg.function in _LIMITS for arg in args):
            return _about_limit(node, blank)
        if function == ML:
            return call(ML, args[0], 1, args[1]) if len(args) == 2 else node
        if not function.startswith(OWN):
            return node
        if blank.time is None:
            raise InputError(
                f"`{function[1:]}` needs a time", remedy='Add time = "discrete" or "continuous".'
            )
        if function in (_FRACTIONAL, _ORDINARY):
            return self._integral(node)
        if len(args) == 2 and function != D:
            _check_duration(args[1], blank)
        if function == E:
            if blank.varies(args[0]):
                raise InputError("the rate in E(...) must not vary with time", remedy="Use one of the reals.")
            return call(E, args[0], args[1] if len(args) == 2 else T, ALPHA)
        if blank.continuous:
            _check_place(function, key)
        _check_operand(node, blank)
        if function == D:
            return call(D, args[0], self._order(node))
        return blank.initial(args[0]) if function == INITIAL else node

    def _order(self, node: Call) -> Expr:
        order = node.args[1] if len(node.args) == 2 else number(1) if node.function == _ORDINARY else ALPHA
        if not order.names <= set(self.blank.constants):
            raise InputError("an order must not vary with time", remedy="Use a number or one of the reals.")
        if self.has_jumps and (node.function != D or order != ALPHA):
            raise InputError(
                "in continuous time, a lemma with impulses has no integrals and no order but `alpha`",
                remedy="Declare a function for an integral, and say what its D and its jumps are.",
            )
        return order

    def _integral(self, node: Call) -> Expr:
        blank, integrand = self.blank, node.args[0]
        if blank.continuous and blank.may_jump(integrand):
            raise InputError(
                "the formula inside an integral may jump",
                remedy="Keep sign, step and floor outside it, and write a varying power with exp.",
            )
        order = self._order(node)
        shown = Call(node.function, (integrand,) if order == ALPHA else node.args)
        name = as_typed(shown, blank)
        if name not in blank.integrals:
            self.blank = replace(
                blank,
                functions=(*blank.functions, name),
                integrals=blank.integrals | {name},
                assume=(
                    *blank.assume,
                    call("==", call(INITIAL, Name(name)), 0),
                    call("==", call(D, Name(name), order), integrand),
                ),
            )
        return Name(name)


def _about_limit(node: Call, blank: LemmaStatement) -> Expr:
    """A relation in terms of limsup alone. `limit(f) <= c` bounds the limsup, and `>=` the liminf."""
    sign, sides = node.function, node.args
    if sign in RELATIONS and uses(sides[1], *_LIMITS):
        sign, sides = _MIRRORED.get(sign, sign), sides[::-1]
    limit = sides[0]
    if (
        sign not in RELATIONS
        or uses(sides[1], *_LIMITS)
        or blank.varies(sides[1])
        or not isinstance(limit, Call)
    ):
        raise InputError(
            "a limit must stand alone on one side of a relation, with a constant on the other",
            remedy="Write, say, limit(x - y) == 0.",
        )
    if sign == "!=":
        return opposite(_about_limit(Call("==", sides), blank))
    (operand,), bound = limit.args, sides[1]
    if not blank.varies(operand):
        return call(sign, operand, bound)
    upper, lower = call(LIMSUP, operand), call(LIMSUP, -operand)
    if limit.function == _LIMIT and sign == "==":
        return call("and", call("<=", upper, bound), call("<=", lower, -bound))
    if limit.function == _LIMINF or (limit.function == _LIMIT and sign.startswith(">")):
        return call(_MIRRORED.get(sign, sign), lower, -bound)
    return call(sign, upper, bound)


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
    if node.function in WINDOWS and len(node.args) == 2 and operand.names & blank.integrals:
        raise InputError(
            f"an integral has no history for `{word}` to read",
            remedy="Declare a function for the integral, and assume that the two are equal.",
        )
    if node.function in (D, SUP) and not blank.is_operand(operand):
        raise InputError(
            f"the formula inside `{word}` may jump between impulses",
            remedy="Keep sign, step and floor outside it, and write a varying power with exp.",
        )
