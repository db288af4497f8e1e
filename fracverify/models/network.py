"""The keys that Hopfield, Cohen-Grossberg and linear models share."""

from collections.abc import Sequence
from typing import ClassVar

from fracverify import limits
from fracverify.expressions.tree import Expr, Name
from fracverify.models.dynamics import Controller, Dynamics, Time, numbered
from fracverify.models.dynamics_keys import (
    IMPULSE_KEYS,
    check_lag,
    read_equilibrium,
    read_impulses,
    read_initial,
    read_orders,
)
from fracverify.models.dynamics_model import DynamicsModel
from fracverify.models.function_classes import read_activation
from fracverify.models.keys import Section, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table
from fracverify.models.terms import Lag, Term

_DELAY_KEYS = ("weights", "lag", "activation")
_CONTROLLER_KEYS = ("feedback", "impulses", "initial")


class NetworkModel(DynamicsModel):
    TABLES: ClassVar = {"delays": _DELAY_KEYS, "impulses": IMPULSE_KEYS, "controller": _CONTROLLER_KEYS}

    time: Time = key('"continuous" (Caputo) or "discrete" (Caputo nabla).')
    order: Vector = key("Of the derivative.")
    input: Vector = key("Numbers, or formulas in t.", default=0)
    initial: Vector = key("The start for simulation; a formula in t is also the history.", default=1)
    equilibrium: Vector | None = key("`locally-stable` is about the one nearest to this.", default=None)
    delays: Sequence[Section] | Section | None = key("A term for each lag.", default=None)
    impulses: Section | None = key("When the state jumps, and how.", default=None)
    controller: Section | None = key("Adds a response y that is to follow x.", default=None)


def read_network(
    table: Table, time: Time, orders: tuple[Expr, ...], linear: Matrix, present: Term | None
) -> Dynamics:
    """The parts that every kind of network has, around its linear part and its undelayed term."""
    size = len(orders)
    activation = present.activation if present else (Name("x"),) * size
    tables = table.tables("delays", _DELAY_KEYS, limits.DELAYS)
    delays = [_read_delay(delay, time, activation, f"h{place}_") for place, delay in enumerate(tables, 1)]
    states = numbered("x", size, list(table.scope))
    return Dynamics(
        time=time,
        orders=orders,
        states=states,
        initial=read_initial(table, size),
        equilibrium=read_equilibrium(table, size),
        impulses=read_impulses(table, time, states),
        linear=linear,
        terms=(present, *delays) if present else tuple(delays),
        input=table.vector("input", size, ("t",), default=0),
        controller=_read_controller(table, size),
        classes=tuple(table.scope.classes.values()),
    )


def read_square(table: Table, key: str, highest_order: int = 1) -> tuple[Matrix, tuple[Expr, ...]]:
    """The matrix that sets the number of neurons, and the orders, which it may use as `alpha`."""
    rows = table.stored(key)
    size = min(len(rows), limits.NEURONS) or 1 if isinstance(rows, list) else getattr(rows, "shape", (1,))[0]
    orders = read_orders(table, size, highest_order)
    return table.matrix(key, None, ("t",)), orders


def _read_delay(table: Table, time: Time, activation: tuple[Expr, ...], name: str) -> Term:
    size = len(activation)
    weights, lag = table.matrix("weights", (size, size), ("t",)), table.scalar("lag", ("t",))
    check_lag(table, "lag", lag, time, "A lag cannot look ahead. If it never does, write max(0, ...).")
    if "activation" in table:
        activation = read_activation(table, size, name)
    return Term(weights, activation, Lag(lag))


def _read_controller(model: Table, size: int) -> Controller | None:
    table = model.table("controller", _CONTROLLER_KEYS)
    if table is None:
        return None
    on_error = table.flag("impulses", False)
    if on_error and "impulses" not in model:
        table.fail("impulses", "needs an [impulses] table", "Add one, with a schedule and a gain.")
    if "when" in model.raw("impulses", {}):
        model.fail(
            "impulses",
            "`when` is ambiguous beside a [controller]: it may watch the drive, the response or the error",
            "Type both networks as the `equations` of a `system`.",
        )
    feedback = table.multiplier("feedback", size, ("t",), default=0)
    return Controller(feedback, on_error, table.vector("initial", size, ("t",), default=0))
