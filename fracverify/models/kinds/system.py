"""General systems: the user's own field."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.parser import OWN, parse, parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.tokens import plain
from fracverify.expressions.tree import Call, Expr, Name, call, is_zero, number, rewrite
from fracverify.models.dynamics import Dynamics, Time
from fracverify.models.dynamics_keys import (
    JUMP_KEYS,
    check_lag,
    enclosure,
    over_time,
    read_equilibrium,
    read_impulses,
    read_initial,
    read_orders,
    read_time,
)
from fracverify.models.dynamics_model import DynamicsModel
from fracverify.models.equations.outline import needs_the_matrix_language, read_sizes
from fracverify.models.keys import Array, Scalar, Section, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.recognition import recognise
from fracverify.models.table import Table
from fracverify.models.terms import Combination, DelayedState

_BY_HAND = 6
"""Up to this many states, a reader wants to see a Lyapunov function."""


class System(DynamicsModel):
    """Equations as a paper prints them, or D states[i] = field[i]. `x(t - 2)` is a delayed state."""

    kind = "system"
    NAME = "System"
    TABLES: ClassVar = {"impulses": JUMP_KEYS}

    time: Literal["continuous", "discrete", "delta"] = key("Caputo, Caputo nabla, or an explicit step.")
    states: Sequence[str] | Section | str = key('Names of scalars, or sizes of columns, as in {"x": 2}.')
    equations: Sequence[str] | str | None = key('In matrices, as in "D(x) = -x + A*tanh(x)".', default=None)
    field: Vector | None = key("In place of `equations`: the right side for each state.", default=None)
    order: Vector | Section | None = key("Of a bare D(x). Up to 2 in continuous time.", default=None)
    numbers: Literal["real", "complex", "quaternion"] | None = key("Real by default.", default=None)
    define: Section | None = key('Abbreviations and functions, as in {"f(s)": "tanh(s)"}.', default=None)
    error: Sequence[str] | str | None = key('What synchronization is about, as in "y - x".', default=None)
    initial: Vector | Section = key("The start, and the history before it as formulas in t.", default=1)
    initial_rate: Vector | Section | None = key("x'(0), above order 1; by default 0.", default=None)
    lyapunov: Scalar | None = key("The function to use, in place of a search.", default=None)
    region: Array | None = key("Conditions on the states, or a range for each.", default=None)
    equilibrium: Vector | Section | None = key(
        "A point near the one that a local claim is about.", default=None
    )
    impulses: Section | None = key("When the state jumps, and where to.", default=None)

    @classmethod
    def read(cls, table: Table) -> Dynamics:
        if needs_the_matrix_language(table) or _passes_order_one(table):
            from fracverify.models.equations.lowering import read_equations
            from fracverify.models.equations.per_state import lyapunov_of, region_of

            form, evaluator = read_equations(table)
            lyapunov = functools.partial(lyapunov_of, evaluator)
            conditions = functools.partial(region_of, evaluator)
        else:
            form = _read_scalars(table)
            lyapunov = functools.partial(table.scalar, "lyapunov", form.states)
            conditions = functools.partial(_condition, table, form.states)
        form = dataclasses.replace(
            form,
            lyapunov=lyapunov() if "lyapunov" in table else None,
            region=_read_region(table, form.states[: form.size - form.auxiliary], conditions),
        )
        return recognise(form, table.scope.ranges)

    def default_claims(self) -> tuple[str, ...]:
        if self.form.error is not None:
            return ("synchronizes",)
        return ("locally-stable",) if self.form.region else ("stable",)

    def preferred_rule(self, claim: str) -> str | None:
        if claim == "locally-stable" and not (self.form.lyapunov or self.form.region):
            return None
        is_small = self.form.size <= _BY_HAND and "field" in self._written
        return "lyapunov" if is_small or self.form.lyapunov or self.form.region else None


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _passes_order_one(table: Table) -> bool:
    orders = table.vector("order", None) if read_time(table) == "continuous" else ()
    return any(enclosure(table, order).hi > 1 for order in set(orders))


def _read_scalars(table: Table) -> Dynamics:
    """A `field` of scalar formulas, each of which may be a range."""
    time = read_time(table)
    table.scope.states = states = tuple(read_sizes(table, limits.NEURONS))
    orders = read_orders(table, len(states))
    field, delayed = _read_field(table, states, time)
    impulses = read_impulses(table, time, states)
    if impulses and "k" in states and "k" in impulses.names(ignoring=("when",)):
        table.fail("states", "under [impulses], `k` is the number of the impulse", "Rename the state.")
    return Dynamics.as_typed(
        time=time,
        orders=orders,
        initial=read_initial(table, len(states)),
        impulses=impulses,
        states=states,
        typed=Combination(Matrix.identity(len(states)), field),
        delayed=delayed,
        equilibrium=read_equilibrium(table, len(states)),
    )


def _read_field(
    table: Table, states: tuple[str, ...], time: Time
) -> tuple[tuple[Expr, ...], tuple[DelayedState, ...]]:
    written = _listed(table.items("field"))
    if len(written) != len(states):
        table.fail("field", f"has {len(written)} entries, not {len(states)}", "Give one per state.")
    delayed: dict[str, DelayedState] = {}

    def name_delay(node: Call) -> Expr:
        if not node.function.startswith(OWN):
            return node
        state, lag = node.function.removeprefix(OWN), _lag(node.args[0])
        if is_zero(lag):
            return Name(state)
        moment = to_text(node.args[0])
        name = f"{state}({moment})"
        remedy = f"Write {state}*({moment}) for a product, or {state}(t - lag) with lag >= 0 for a delay."
        # A moment that never advances, as in x(cos(t) - 2), is a factor rather than a time.
        if (
            not lag.names.isdisjoint((*states, *delayed))
            or over_time(table, node.args[0], time).hi < math.inf
        ):
            table.fail("field", f"`{name}` must be a delayed state", remedy)
        check_lag(table, "field", lag, time, remedy)
        delayed[name] = DelayedState(name, states.index(state), lag)
        return Name(name)

    entries = (
        table.scope.entry(entry, f"field[{i + 1}]", ("t", *states), dict.fromkeys(states, (1,)))
        for i, entry in enumerate(written)
    )
    return tuple(rewrite(entry, name_delay) for entry in entries), tuple(delayed.values())


def _lag(moment: Expr) -> Expr:
    """t - moment, with the two t cancelled where the moment is written t - ... or t + ..."""
    if moment == Name("t"):
        return number(0)
    if isinstance(moment, Call) and moment.function in ("+", "-") and "t" in moment.args[0].names:
        earlier, shift = _lag(moment.args[0]), moment.args[1]
        shift = shift if moment.function == "-" else -shift
        return shift if is_zero(earlier) else earlier + shift
    return Name("t") - moment


def _condition(table: Table, states: tuple[str, ...], text: str) -> list[Expr]:
    return [parse_condition(text, table.scope.names_in(text, states))]


def _read_region(
    table: Table, states: tuple[str, ...], read: Callable[[str], list[Expr]]
) -> tuple[Expr, ...]:
    """Conditions on the states, or one range for each of them."""
    entries = _listed(table.raw("region", []))
    if (
        len(states) == 1
        and len(entries) == 2
        and not any(isinstance(end, list) or _has_relation(end) for end in entries)
    ):
        entries = [entries]
    ranges = [_range_ends(entry) for entry in entries]
    if any(ranges) and (not all(ranges) or len(ranges) != len(states)):
        table.fail("region", "needs one range for each state", 'Write ["-1 .. 1", "-2 .. 2"], or conditions.')
    conditions: list[Expr] = []
    for index, (entry, ends) in enumerate(zip(entries, ranges, strict=True)):
        try:
            if ends:
                conditions += _between(table, Name(states[index]), ends)
            else:
                conditions += read(str(entry))
        except InputError as error:
            raise error.at(key="region", value=entry) from None
    return tuple(conditions)


def _has_relation(entry: object) -> bool:
    return any(sign in plain(str(entry)) for sign in "<=>")


def _range_ends(entry: object) -> list[str]:
    if isinstance(entry, list):
        return [str(end) for end in entry]
    text = plain(str(entry))
    middle, sign, spread = text.partition("+-")
    if sign and not _has_relation(text):
        return [f"{middle or 0} - ({spread})", f"{middle or 0} + ({spread})"]
    return text.split("..") if ".." in text else []


def _between(table: Table, state: Name, ends: list[str]) -> list[Expr]:
    if len(ends) != 2:
        raise InputError("a range has two ends", remedy='Write [-1, 1] or "-1 .. 1".')
    low, high = (parse(end, table.scope.names_in(end, ())) for end in ends)
    if enclosure(table, high - low).hi <= 0:
        raise InputError("the range has no inside", remedy="Put the lower end first.")
    return [call(">=", state, low), call("<=", state, high)]


MODEL = System

STARTER = """\
# A general system, D states[i] = field[i], certified with a Lyapunov function.
# Next: fracverify certify system.toml

kind = "system"
time = "continuous"        # Caputo; or "discrete", Caputo nabla
order = 0.8
states = ["x", "y"]
field = ["-x + a*y - x^3", "-a*x - y + 0.5*tanh(y)"]   # x(t - 2) is a delayed state
initial = [1, -1]          # for simulation only
# lyapunov = "x^2 + y^2"   # default: one is searched for
# region = "x^2 + y^2 <= 4"   # or ["-1 .. 1", "-2 .. 2"]: allows a local proof

[parameters]
a = 2
"""
