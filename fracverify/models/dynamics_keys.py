"""Reads the keys that all dynamics share: the kind of time, the orders, lags and the impulses."""

import functools
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Literal, NamedTuple

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval, at_least
from fracverify.exact.shared import distinct
from fracverify.expressions.elementary import NONNEGATIVE
from fracverify.expressions.functions import expand
from fracverify.expressions.parser import OWN, parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, slope_range, value_range
from fracverify.expressions.tree import Call, Expr, Name, calls, is_zero, rewrite, substitute
from fracverify.expressions.wholeness import is_whole
from fracverify.models.dynamics import Time
from fracverify.models.impulses import Impulses
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table

_SCHEDULES = ("every", "times", "min_gap", "surface", "when")
IMPULSE_KEYS = (*_SCHEDULES, "first", "max_gap", "gain", "add", "memory")
JUMP_KEYS = (*IMPULSE_KEYS, "jump")


class Jump(NamedTuple):
    """An impulse takes x to gain x + add + formulas."""

    gain: Matrix
    add: tuple[Expr, ...] = ()
    formulas: tuple[Expr, ...] = ()


def enclosure(table: Table, entry: Expr) -> Interval:
    """The values that a constant entry can take."""
    try:
        return value_range(entry, table.scope.ranges)
    except Undefined:
        return REAL_LINE


def read_time(table: Table) -> Time:
    return "discrete" if table.choice("time", ("discrete", "continuous")) == "discrete" else "continuous"


def read_orders(table: Table, size: int, highest: int = 1) -> tuple[Expr, ...]:
    """Also gives `alpha` its meaning, so entries that are read later may use it."""
    orders = table.vector("order", size)
    for order in set(distinct(orders)):
        span = enclosure(table, order)
        if not 0 < span.lo <= span.hi <= highest:
            remedy = f"Give an order with 0 < order <= {highest}."
            if highest < span.hi <= 2:
                remedy += " In continuous time, a `system` or a `linear` model takes orders up to 2."
            table.fail("order", f"is outside (0, {highest}]", remedy)
    table.scope.order = orders[0] if len(set(distinct(orders))) == 1 else None
    return orders


def read_initial(table: Table, size: int) -> tuple[Expr, ...]:
    return table.vector("initial", size, ("t",), default=1)


def read_equilibrium(table: Table, size: int) -> tuple[Expr, ...]:
    return table.vector("equilibrium", size) if "equilibrium" in table else ()


def check_duration(table: Table, key: str, duration: Expr, time: Time, *, may_be_zero: bool = False) -> Expr:
    """A constant length of time: positive, and a whole number of steps in discrete time."""
    span = enclosure(table, duration)
    if not span.is_finite or span.lo < 0 or (span.lo == 0 and not may_be_zero):
        table.fail(key, "is not a positive length of time", "Give a value above 0.")
    if time == "discrete":
        if isinstance(duration, Name) and not (span.lower % 1 or span.upper % 1):
            table.scope.whole.add(duration.name)
        if not is_whole(duration, table.scope.whole):
            table.fail(key, "is not a whole number of steps", "Discrete time counts in whole steps.")
    return duration


def over_time(table: Table, entry: Expr, time: Time) -> Interval:
    """The values that an entry in t can take wherever the equation is read."""
    try:
        box = {**table.scope.ranges, "t": at_least(1 if time == "discrete" else 0)}
        return value_range(entry, box, {*table.scope.whole, "t"} if time == "discrete" else ())
    except Undefined:
        return REAL_LINE


def _grows_from_zero(table: Table, lag: Expr) -> bool:
    """Whether the lag starts at 0 or above and never falls, with each floor(u) as u - some part of 1.

    That proves the lag of sampled data, t - h floor(t/h), whose two terms are unbounded.
    """
    box = {**table.scope.ranges, "t": NONNEGATIVE}

    def unfloor(node: Call) -> Expr:
        if node.function != "floor":
            return node
        box[part := f"the fractional part of {to_text(node.args[0])}"] = Interval(Fraction(0), Fraction(1))
        return node.args[0] - Name(part)

    smooth = rewrite(expand(lag), unfloor)
    try:
        return value_range(smooth, {**box, "t": ZERO}).lo >= 0 and slope_range(smooth, "t", box).lo >= 0
    except Undefined:
        return False


def check_lag(table: Table, key: str, lag: Expr, time: Time, remedy: str) -> None:
    if "t" not in lag.names:
        check_duration(table, key, lag, time, may_be_zero=True)
    elif over_time(table, lag, time).lo < 0 and not _grows_from_zero(table, lag):
        table.fail(key, f"the lag {to_text(lag)} is not proved to be at least 0 for all t >= 0", remedy)


def read_impulses(
    model: Table,
    time: Time,
    states: tuple[str, ...],
    keys: tuple[str, ...] = IMPULSE_KEYS,
    read_jump: Callable[[Table, bool], Jump] | None = None,
    read_trigger: Callable[[object], Expr] | None = None,
) -> Impulses | None:
    """Typed equations bring their own readers. `read_jump` is told whether the memory restarts."""
    table = model.table("impulses", keys)
    if table is None:
        return None
    given = [key for key in _SCHEDULES if key in table]
    if len(given) != 1:
        model.fail("impulses", "needs exactly one schedule", f"Give one of: {', '.join(_SCHEDULES)}.")
    for key, partner in (("first", "every"), ("max_gap", "min_gap")):
        if key in table and partner not in table:
            table.fail(key, f"has no meaning without `{partner}`", f"Add `{partner}`, or remove `{key}`.")
    memory = _read_memory(table, time)
    gain, add, formulas = (
        read_jump(table, memory == "restart") if read_jump else _read_gain(table, len(states))
    )
    scheduled = functools.partial(Impulses, gain, memory, add=add, formulas=formulas)
    if "when" in table:
        text = table.raw("when")
        try:
            trigger = read_trigger(text) if read_trigger else _read_trigger(table, states)
        except InputError as error:
            raise error.at(key="impulses.when", value=text) from None
        if any(node.function in ("==", "!=") for node in calls(trigger)):
            table.fail(
                "when", "is ambiguous: the level may be met from below or from above", "Write >= or <=."
            )
        return scheduled(when=trigger)
    if "times" in table:
        times = _read_times(table, time)
        return scheduled(times=times) if times else None
    if "surface" in table:
        if time == "discrete":
            table.fail("surface", "needs continuous time", "Use `every`, `times` or `min_gap`.")
        return scheduled(surface=_read_surface(table, states, named="states" in model))
    every, first, min_gap, max_gap = (
        check_duration(table, key, table.scalar(key), time) if key in table else None
        for key in ("every", "first", "min_gap", "max_gap")
    )
    if min_gap and max_gap and min_gap != max_gap and enclosure(table, max_gap - min_gap).lo < 0:
        table.fail("max_gap", "is below `min_gap`", "No schedule fits; raise it.")
    return scheduled(every=every, first=first or every, min_gap=min_gap, max_gap=max_gap)


def _read_gain(table: Table, size: int) -> Jump:
    gain = table.multiplier("gain", size, ("k",), default=1 if "add" in table else None)
    add = table.vector("add", size, ("k",), default=0)
    return Jump(gain, () if all(map(is_zero, add)) else add)


def _read_trigger(table: Table, states: tuple[str, ...]) -> Expr:
    """A state may be called by its name, or as x1, x_1, ..."""
    text = table.text("when")
    places = {f"x{gap}{i + 1}": state for i, state in enumerate(states) for gap in ("", "_")}
    places |= {"x": states[0]} if len(states) == 1 else {}
    meanings = {name: state for name, state in places.items() if name not in table.scope} | dict(
        zip(states, states, strict=True)
    )
    names = table.scope.names_in(text, ("t", *meanings)) | {
        name: Name(state) for name, state in meanings.items()
    }
    return parse_condition(text, names)


def _read_memory(table: Table, time: Time) -> Literal["keep", "restart"]:
    if time == "continuous" and "memory" not in table:
        table.fail(
            "memory",
            "is missing, and its two meanings give different trajectories",
            'Write "restart" if the lower limit moves to each impulse, or "keep" if it stays at 0.',
        )
    if table.choice("memory", ("keep", "restart"), "keep") == "keep":
        return "keep"
    if time == "discrete":
        table.fail("memory", "discrete time always keeps its memory", "Remove the key.")
    return "restart"


def _read_times(table: Table, time: Time) -> tuple[Expr, ...]:
    times = tuple(check_duration(table, "times", entry, time) for entry in table.vector("times", None))
    if any(enclosure(table, later - earlier).lo <= 0 for earlier, later in pairwise(times)):
        table.fail("times", "must rise strictly", "Sort them, and give each once.")
    return times


def _read_surface(table: Table, states: tuple[str, ...], *, named: bool) -> Expr:
    """`named` says that the states' names are the user's own."""
    size = len(states)
    meanings: dict[str, Expr] = {
        f"x{gap}{i + 1}": Name(f"x{i + 1}") for i in range(size) for gap in ("", "_")
    }
    meanings |= {state: Name(f"x{i + 1}") for i, state in enumerate(states) if named and state != "k"}
    if size == 1:
        meanings.setdefault("x", Name("x1"))
    written = table.raw("surface")
    surface = table.scope.entry(written, "impulses.surface", ("k", "x", *meanings), {"norm": (1,)})
    if any(node.function == OWN + "norm" and node.args != (Name("x"),) for node in calls(surface)):
        table.fail("surface", "`norm` takes the whole state", "Write norm(x).")

    def name_the_norm(node: Call) -> Expr:
        return Name("norm") if node.function == OWN + "norm" else node

    surface = rewrite(substitute(surface, meanings), name_the_norm)
    if "x" in surface.names or "k" not in surface.names:
        remedy = 'Use k with norm(x) or x1, x2, ..., as in "norm(x) + k".'
        raise InputError("is not a surface for each k", key="impulses.surface", value=written, remedy=remedy)
    return surface
