"""The one form that Hopfield, Cohen-Grossberg and linear models are lowered to."""

import dataclasses
import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar

from fracverify import limits
from fracverify.errors import InputError
from fracverify.exact.intervals import ZERO, Interval
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Expr, Name, is_zero, number, substitute, total
from fracverify.models.dynamics import (
    IMPULSE_KEYS,
    Dynamics,
    Time,
    check_lag,
    read_impulses,
    read_initial,
    read_orders,
)
from fracverify.models.form import Form
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.table import Table

NETWORK_KEYS = ("time", "order", "input", "initial")
_DELAY_KEYS = ("weights", "lag", "activation")
_CONTROLLER_KEYS = ("feedback", "impulses", "initial")


@dataclass(frozen=True)
class Term(Form):
    """sum_j weights[i][j] activation[j](x_j(t - lag)). With no lag it reads the present state."""

    weights: Matrix
    activation: tuple[Expr, ...]
    lag: Expr | None = None

    def __post_init__(self) -> None:
        if self.lag is not None and is_zero(self.lag):
            object.__setattr__(self, "lag", None)


@dataclass(frozen=True)
class Controller(Form):
    """A copy y of the network, with -feedback (y - x) added to its equation, outside any amplification."""

    feedback: Matrix
    impulses: bool
    """Whether impulses multiply y - x and leave x alone. Otherwise they multiply both x and y."""
    initial: tuple[Expr, ...]


@dataclass(frozen=True)
class Network(Dynamics):
    """D x_i = amplification_i(x_i) [(linear x)_i - behaviour_i(t, x_i) + the terms + input_i]."""

    linear: Matrix
    terms: tuple[Term, ...]
    input: tuple[Expr, ...]
    controller: Controller | None
    amplification: tuple[Expr, ...] = ()
    behaviour: tuple[Expr, ...] = ()

    @property
    def has_delays(self) -> bool:
        return any(term.lag is not None for term in self.terms)

    @functools.cached_property
    def drive(self) -> "Network":
        """The network x alone, with no follower."""
        if self.controller is None:
            return self
        impulses = None if self.controller.impulses else self.impulses
        return dataclasses.replace(self, controller=None, impulses=impulses)

    @functools.cached_property
    def bracket_at_zero(self) -> tuple[Expr, ...]:
        """The square bracket where the state, and its past, are 0."""
        summands = [[entry] for entry in self.input]
        for row, behaviour in zip(summands, self.behaviour, strict=False):
            row.append(-_at_zero(behaviour))
        for term in self.terms:
            outputs = [_at_zero(function) for function in term.activation]
            for output in (output for output in dict.fromkeys(outputs) if not is_zero(output)):
                weights = term.weights.row_sums([j for j, other in enumerate(outputs) if other == output])
                for row, weight in zip(summands, weights, strict=True):
                    row.append(weight * output)
        return tuple(map(total, summands))

    def rests_at_zero(self, box: Mapping[str, Interval], whole: Collection[str] = ()) -> bool:
        """Whether 0 is proved to be a rest point, for every value in `box`."""
        try:
            return all(value_range(entry, box, whole) == ZERO for entry in self.bracket_at_zero)
        except (Undefined, InputError):
            return False


@functools.lru_cache(maxsize=1024)
def _at_zero(function: Expr) -> Expr:
    value = substitute(function, {"x": number(0)})
    try:
        span = None if value.names else value_range(value, {})
    except Undefined:
        return value
    return number(span.lower) if span and span.is_point else value


class NetworkModel(Model[Network]):
    TABLES: ClassVar = {"delays": _DELAY_KEYS, "impulses": IMPULSE_KEYS, "controller": _CONTROLLER_KEYS}
    CLAIMS = ("bounded", "stable", "contracting", "synchronizes", "almost-periodic")

    def default_claims(self) -> tuple[str, ...]:
        network = self.form
        if network.controller is not None:
            return ("synchronizes",)
        if network.is_autonomous and (network.impulses is None or network.rests_at_zero(self.ranges)):
            return "bounded", "stable"
        if network.impulses is not None and network.impulses.depend_on_state:
            return ("bounded",)
        return "bounded", "contracting"


def read_network(
    table: Table, time: Time, orders: tuple[Expr, ...], linear: Matrix, present: Term | None
) -> Network:
    """The parts that every kind of network has, around its linear part and its undelayed term."""
    size = len(orders)
    activation = present.activation if present else (Name("x"),) * size
    delays = [
        _read_delay(delay, time, activation) for delay in table.tables("delays", _DELAY_KEYS, limits.DELAYS)
    ]
    return Network(
        time=time,
        orders=orders,
        initial=read_initial(table, size),
        impulses=read_impulses(table, size, time),
        linear=linear,
        terms=(present, *delays) if present else tuple(delays),
        input=table.vector("input", size, ("t",), default=0),
        controller=_read_controller(table, size),
    )


def read_square(table: Table, key: str) -> tuple[Matrix, tuple[Expr, ...]]:
    """The matrix that sets the number of neurons, and the orders, which it may use as `alpha`."""
    rows = table.array(key)
    orders = read_orders(table, min(len(rows), limits.NEURONS) or 1 if isinstance(rows, list) else 1)
    return table.matrix(key, None, ("t",)), orders


def _read_delay(table: Table, time: Time, activation: tuple[Expr, ...]) -> Term:
    size = len(activation)
    weights, lag = table.matrix("weights", (size, size), ("t",)), table.scalar("lag", ("t",))
    check_lag(table, "lag", lag, time, "A lag cannot look ahead. If it never does, write max(0, ...).")
    if "activation" in table:
        activation = table.functions("activation", size)
    return Term(weights, activation, lag)


def _read_controller(model: Table, size: int) -> Controller | None:
    table = model.table("controller", _CONTROLLER_KEYS)
    if table is None:
        return None
    on_error = table.flag("impulses", False)
    if on_error and "impulses" not in model:
        table.fail("impulses", "needs an [impulses] table", "Add one, with a schedule and a gain.")
    feedback = table.multiplier("feedback", size, ("t",), default=0)
    return Controller(feedback, on_error, table.vector("initial", size, ("t",), default=0))
