"""Fuzzy incommensurate nabla networks: crisp weights, and fuzzy starts and inputs."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

from fracverify.expressions.tree import Expr, Number
from fracverify.models.dynamics_keys import enclosure
from fracverify.models.form import Form
from fracverify.models.keys import Array, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.table import Table

MOST_CUTS = 1001
MOST_WORK = 50_000_000
"""Bounds the rigorous recursion, in the units of `_work`."""
_USUAL_HORIZON = 10

Corners = tuple[Expr, ...]
"""A trapezoid: the ends of the support and, between them, of the core. All four are equal if it is crisp."""


@dataclass(frozen=True)
class FuzzyNetwork(Form):
    """nabla^orders[i] x_i(t) = activation[i]((weights x(t-1) + input)_i), in the Riemann-Liouville sense."""

    orders: tuple[Expr, ...]
    weights: Matrix
    activation: tuple[Expr, ...]
    input: tuple[Corners, ...]
    initial: tuple[Corners, ...]
    cuts: tuple[Fraction, ...]
    horizon: int
    """The last step for which a certificate holds cuts."""

    @property
    def size(self) -> int:
        return len(self.orders)


class Fuzzy(Model[FuzzyNetwork]):
    """nabla^order_i x_i(t) = activation_i(sum_j weights[i][j] x_j(t - 1) + input_i), with each x_i fuzzy."""

    kind = "fuzzy"
    NAME = "Fuzzy network"
    CLAIMS = ("well-posed", "spread")

    order: Vector = key("From 0 to 1, of each neuron's Riemann-Liouville difference.")
    weights: Array = key("A crisp square matrix.")
    activation: Vector = key('A name such as "tanh", or a formula in x.')
    input: Array = key("For each neuron a number, a formula in t, [l, m, u] or [l, m1, m2, u].", default=0)
    initial: Array = key("For each neuron a number, [l, m, u] or [l, m1, m2, u].", default=1)
    cuts: Vector = key("How many cuts, or their levels rising from 0 to 1.", default=11)
    horizon: int | None = key("The last step that `certify` encloses; at most 10 by default.", default=None)
    time: Literal["discrete"] = key("Always discrete.", default="discrete")

    @classmethod
    def read(cls, table: Table) -> FuzzyNetwork:
        table.choice("time", ("discrete",), "discrete")
        weights = table.matrix("weights")
        size, cuts = weights.shape[0], _read_cuts(table)
        orders = table.vector("order", size)
        if not all(0 <= (span := enclosure(table, order)).lo <= span.hi <= 1 for order in set(orders)):
            table.fail("order", "is outside [0, 1]", "Give orders with 0 <= order <= 1.")
        table.scope.order = orders[0] if len(set(orders)) == 1 else None
        return FuzzyNetwork(
            orders=orders,
            weights=weights,
            activation=table.functions("activation", size),
            input=_read_numbers(table, "input", size, ("t",), default=0),
            initial=_read_numbers(table, "initial", size, (), default=1),
            cuts=cuts,
            horizon=_read_horizon(table, size, len(cuts)),
        )

    def default_claims(self) -> tuple[str, ...]:
        return self.CLAIMS if "horizon" in self._written else ("well-posed",)


def _read_numbers(
    table: Table, key: str, size: int, variables: tuple[str, ...], default: int
) -> tuple[Corners, ...]:
    items = _entries(table, key, size, default)
    labels = [f"{key}[{i + 1}]" for i in range(size)] if len(items) > 1 else [key]
    numbers = []
    for item, label in zip(items, labels, strict=True):
        if not isinstance(item, list) or len(item) == 1:
            crisp = item[0] if isinstance(item, list) else item
            numbers.append((table.scope.entry(crisp, label, variables),) * 4)
            continue
        if len(item) not in (3, 4):
            table.fail(key, f"has an entry of {len(item)} numbers", "Write [l, m, u] or [l, m1, m2, u].")
        corners = [table.scope.entry(corner, f"{label}[{k + 1}]") for k, corner in enumerate(item)]
        if any(low != high and enclosure(table, high - low).lo < 0 for low, high in pairwise(corners)):
            table.fail(key, f"the corners of {label} do not rise", "Put the smallest first.")
        numbers.append((corners[0], corners[1], corners[-2], corners[-1]))
    return tuple(numbers) * (size // len(numbers))


def _entries(table: Table, key: str, size: int, default: int) -> list[Any]:
    """One entry for each neuron, or one for all."""
    given = table.array(key, default)
    if not isinstance(given, list) or (size == 1 and len(given) in (3, 4)):
        return [given]
    if len(given) == 1 and isinstance(given[0], list) and len(given[0]) == size > 1:
        if size in (3, 4):
            remedy = f"Give a list of {size} entries, one for each neuron."
            table.fail(key, "could be one fuzzy number, or a crisp value for each neuron", remedy)
        return list(given[0])
    if len(given) != size and not (len(given) == 1 and isinstance(given[0], list)):
        table.fail(
            key, f"has {len(given)} entries, not {size}", "One triangle for all neurons is [[l, m, u]]."
        )
    return given


def _read_cuts(table: Table) -> tuple[Fraction, ...]:
    remedy = f"Give a count from 2 to {MOST_CUTS}, or that many levels rising from 0 to 1."
    if not isinstance(table.items("cuts", 11), list):
        count = table.number("cuts", 11)
        if count % 1 or not 2 <= count <= MOST_CUTS:
            table.fail("cuts", "is not a number of cuts", remedy)
        return tuple(k / (count - 1) for k in range(int(count)))
    entries = table.vector("cuts", None)
    levels = tuple(entry.value for entry in entries if isinstance(entry, Number))
    rising = len(levels) == len(entries) and all(low < high for low, high in pairwise(levels))
    if not (2 <= len(levels) <= MOST_CUTS and rising and levels[0] == 0 == 1 - levels[-1]):
        table.fail("cuts", "is not a list of levels", remedy)
    return levels


def _read_horizon(table: Table, size: int, cuts: int) -> int:
    if "horizon" not in table:
        return max(steps for steps in range(_USUAL_HORIZON + 1) if _work(size, cuts, steps) <= MOST_WORK)
    steps = table.number("horizon")
    if steps % 1 or steps < 1:
        table.fail("horizon", "is not a whole number of steps", "Give 1 or more.")
    if _work(size, cuts, int(steps)) > MOST_WORK:
        remedy = "Shorten it, or use fewer cuts. `simulate` is not bound by this limit."
        table.fail("horizon", "is past the limit on rigorous cuts for a network of this size", remedy)
    return int(steps)


def _work(size: int, cuts: int, steps: int) -> int:
    return size * cuts * steps * (200 + steps + size // 4)


MODEL = Fuzzy

STARTER = """\
# A fuzzy network with an order per neuron, in discrete time (Riemann-Liouville nabla):
#   nabla^order_i x_i(t) = q_i(sum_j weights[i][j] x_j(t-1) + input_i)
# Next: fracverify certify fuzzy.toml, or fracverify simulate fuzzy.toml --until 20 --plot fan.png

kind = "fuzzy"
order = [0.5, 0.8]           # 0 <= order <= 1; a list, or one value for every neuron
weights = [[-0.4, 0.3], [0.2, -0.5]]   # crisp; or "W.csv"
activation = "tanh"          # saturation, sigmoid, relu, ...; a formula in x; or a list
# An entry is a number, a triangle [l, m, u] or a trapezoid [l, m1, m2, u].
initial = [[0.4, 0.5, 0.6], [-0.5, -0.3, -0.1]]
input = [[0.05, 0.1, 0.15], -0.2]      # default 0; a crisp entry may use t
cuts = 11                    # levels 0, 0.1, ..., 1; or a list of levels
horizon = 10                 # `certify` encloses the cuts, and the true spread, up to this step
# claims = ["well-posed", "spread"]
"""
