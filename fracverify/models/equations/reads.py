"""Gives a name to each value of the state that the equations read: now, at a lag, or under a derivative."""

import functools
import math
from dataclasses import dataclass, replace

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import affine_parts, summands, summed
from fracverify.expressions.tree import Expr, Name, is_zero, substitute
from fracverify.models.dynamics import Time
from fracverify.models.dynamics_keys import check_lag, enclosure, over_time
from fracverify.models.equations.reals import ZERO, Real, Reals, names_of, respread, stacked, substituted
from fracverify.models.table import Table
from fracverify.models.terms import Combination, Distributed

T = Name("t")
DUMMY = Name("the variable of integration")


@dataclass(frozen=True)
class Reading:
    """State number `state` at t - lag. With an order, the derivative of that function of t."""

    state: int
    lag: Expr = ZERO
    order: Expr | None = None


def collected(formula: Expr) -> Expr:
    """With like terms added up, so that t - (t - tau) is tau."""
    return summed(summands(formula, formula.names))


def derivative_name(state: str, order: Expr) -> str:
    return f"D({state}, {_text(order)})"


@functools.lru_cache(maxsize=64)
def _moment_text(lag: Expr) -> str:
    return f"({to_text(T - lag)})"


_text = functools.lru_cache(maxsize=64)(to_text)


class Reads:
    def __init__(self, table: Table, time: Time, states: tuple[str, ...], moving: set[str]) -> None:
        """Each new name is added to `moving`."""
        self.table, self.time, self.states, self.moving = table, time, states, moving
        self.readings = {state: Reading(index) for index, state in enumerate(states)}
        self.integrals: dict[str, Distributed] = {}
        self._lags: set[Expr] = {ZERO}
        moving.update(states)

    def name(self, reading: Reading) -> Name:
        name = self.states[reading.state]
        if not is_zero(reading.lag):
            name += _moment_text(reading.lag)
        if reading.order is not None:
            name = derivative_name(name, reading.order)
        self.readings[name] = reading
        self.moving.add(name)
        return Name(name)

    def check_moment(self, written: str, moment: Expr) -> None:
        """`written(moment)` must be the past, for it could also be a product or an entry."""
        text = to_text(moment)[:60]
        remedy = f"Write {written}*({text}) for a product, or {written}(t - lag) with lag >= 0 for a delay."
        if not moment.names:
            remedy += f" An entry is {written}_1."
        if DUMMY.name in moment.names and moment.names.isdisjoint(self.moving):
            return
        if not moment.names.isdisjoint(self.moving) or over_time(self.table, moment, self.time).hi < math.inf:
            raise InputError(f"`{written}({text})` must be a delayed value", remedy=remedy)
        try:
            self._check_lag(collected(T - moment))
        except InputError as error:
            raise InputError(f"in `{written}({text})`, {error.problem}", remedy=remedy) from None

    def shifted(self, value: Real, moment: Expr, *, checked: bool = True) -> Real:
        """The value with `moment` in the place of t."""
        if moment == T:
            return value
        meanings: dict[str, Expr] = {T.name: moment}
        lags: dict[Expr, Expr] = {}
        for name in sorted(names_of(value) & self.moving):
            reading = self.readings.get(name)
            if reading is None or reading.order is not None:
                raise InputError(
                    "a derivative or an integral cannot be read at another time",
                    remedy="Put the lag inside it, as in D(x(t - 1)).",
                )
            if reading.lag not in lags:
                lags[reading.lag] = collected(T - moment + substitute(reading.lag, {T.name: moment}))
            meanings[name] = self.name(replace(reading, lag=lags[reading.lag]))
        for lag in lags.values():
            if checked and DUMMY.name not in lag.names:
                self._check_lag(lag)
        return substituted(value, meanings)

    def derivative(self, reals: Reals, value: Real, orders: list[Expr] | None, usual: list[Expr]) -> Real:
        """D of a column, with an order for each row, or else the `usual` order of the states in that row."""
        column = respread(reals.combination(value), self._linear)
        if not column.weights.names <= self.table.scope.ranges.keys():
            raise _not_linear()
        readings = [self.readings.get(getattr(atom, "name", "")) for atom in column.atoms]
        orders = orders or self._usual_orders(column, readings, usual)
        groups: dict[Expr, list[int]] = {}
        for row, order in enumerate(map(functools.cache(collected), orders)):
            groups.setdefault(order, []).append(row)
        pieces = []
        for order, rows in groups.items():
            self.check_order(order)
            weights = column.weights.take(rows)
            used = {j: each for j in weights.nonzero_columns() if (each := readings[j])}
            atoms = tuple(self.name(replace(each, order=order)) for each in used.values())
            pieces.append(Combination(weights.take(columns=used), atoms))
        place = {row: k for k, row in enumerate(row for rows in groups.values() for row in rows)}
        return reals.rows(stacked(pieces), [place[row] for row in range(len(orders))])

    def _linear(self, atom: Expr) -> dict[Expr, Expr]:
        parts = affine_parts(atom, self.moving)
        readings = [self.readings.get(name) for name in atom.names & self.moving]
        if parts is None or any(each is None or each.order is not None for each in readings):
            raise _not_linear()
        return parts

    def _usual_orders(
        self, column: Combination, readings: list[Reading | None], usual: list[Expr]
    ) -> list[Expr]:
        if not usual:
            raise InputError("a bare D(...) needs `order`", remedy="Add `order = 0.9`, or write D(x, 0.9).")
        rows = column.weights.shape[0]
        if len(set(usual)) == 1:
            return usual[:1] * rows
        now: list[set[Expr]] = [set() for _ in range(rows)]
        past: list[set[Expr]] = [set() for _ in range(rows)]
        for (i, j), _ in column.weights.entries():
            if reading := readings[j]:
                (now if is_zero(reading.lag) else past)[i].add(usual[reading.state])
        found = [own or earlier for own, earlier in zip(now, past, strict=True)]
        if any(len(orders) != 1 for orders in found):
            raise InputError("D(...) is ambiguous, as its states differ in order", remedy="Write D(..., q).")
        return [orders.pop() for orders in found]

    def check_order(self, order: Expr) -> None:
        highest = 1 if self.time == "discrete" else 2
        is_constant = order.names <= self.table.scope.ranges.keys()
        if not (is_constant and 0 < (span := enclosure(self.table, order)).lo <= span.hi <= highest):
            raise InputError(
                f"the order {to_text(order)[:40]} is outside (0, {highest}]",
                remedy=f"In {self.time} time, give a constant with 0 < order <= {highest}.",
            )

    def _check_lag(self, lag: Expr) -> None:
        if lag not in self._lags:
            try:
                check_lag(self.table, "", lag, self.time, "A lag cannot look ahead.")
            except InputError as error:
                subject = "" if error.problem.startswith("the") else f"the lag {to_text(lag)[:40]} "
                raise InputError(subject + error.problem, remedy=error.remedy) from None
            self._lags.add(lag)
            if len(self._lags) > limits.NEURONS:
                raise InputError(f"the lags are past the limit of {limits.NEURONS}", remedy="Use fewer.")


def _not_linear() -> InputError:
    return InputError(
        "D takes states and delayed states with constant factors",
        remedy="Write D(x), D(x, q) or D(x - N*x(t - 1)), with any other factor outside.",
    )
