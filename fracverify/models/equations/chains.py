"""Several orders of one state, and orders above 1, as a chain of states whose orders are at most 1.

The chain breaks at each order that occurs and at each whole number. The link at order q is D^q x. A link at a
fractional order starts from 0, as that derivative of a smooth function does, and the link at 1 from x'(0).
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fracverify.errors import InputError
from fracverify.expressions.printing import to_text
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, is_zero, number
from fracverify.models.dynamics_keys import enclosure
from fracverify.models.equations.reads import collected, derivative_name
from fracverify.models.equations.reals import ZERO, column_of, stacked
from fracverify.models.matrix import Matrix
from fracverify.models.table import Table
from fracverify.models.terms import Combination


def breaks(table: Table, orders: Collection[Expr]) -> tuple[Expr, ...]:
    """These orders and the whole numbers below the highest, rising."""
    highest = max(enclosure(table, order).hi for order in orders)
    every = {*orders, *map(number, range(1, math.ceil(highest)))}
    rising = sorted(every, key=lambda order: (enclosure(table, order).middle, to_text(order)))
    for lower, higher in pairwise(rising):
        if enclosure(table, collected(higher - lower)).lo <= 0:
            raise InputError(
                f"the orders {to_text(lower)} and {to_text(higher)} are not proved to stay apart",
                remedy="Keep each range of orders on one side of the other orders, and of 1.",
            )
    return tuple(rising)


@dataclass(frozen=True)
class Chains:
    states: tuple[str, ...]
    levels: tuple[tuple[Expr, ...], ...]
    """For each state, the `breaks` of its orders."""

    @property
    def links(self) -> list[tuple[int, Expr]]:
        """The state and the order of each added state."""
        return [(state, order) for state, own in enumerate(self.levels) for order in own[:-1]]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.states, *(derivative_name(self.states[state], order) for state, order in self.links))

    @property
    def orders(self) -> tuple[Expr, ...]:
        steps = (collected(higher - lower) for own in self.levels for lower, higher in pairwise(own))
        return (*(own[0] for own in self.levels), *steps)

    def initial(self, starts: Sequence[Expr], rates: Sequence[Expr]) -> tuple[Expr, ...]:
        return (*starts, *(rates[state] if order == ONE else ZERO for state, order in self.links))

    def check_rates(self, table: Table, rates: Sequence[Expr]) -> None:
        with_rates = {state for state, order in self.links if order == ONE}
        for state, rate in enumerate(rates):
            if state not in with_rates and not is_zero(rate):
                problem = f"`{self.states[state]}` has no order above 1, so it takes no rate"
                table.fail("initial_rate", problem, "Leave it at 0.")

    @property
    def sources(self) -> list[int]:
        """What drives each state of the chain: the next link, or else its state's highest derivative."""
        size, links = len(self.states), self.links
        sources, last = [*range(size), *(state for state, _ in links)], list(range(size))
        for place, (state, _) in enumerate(links, size):
            sources[last[state]], last[state] = place, place
        return sources

    def right_side(self, highest: Combination) -> Combination:
        if not self.links:
            return highest
        whole = stacked([highest, column_of([*map(Name, self.names[len(self.states) :])])])
        return Combination(whole.weights.take(self.sources), whole.atoms)

    def error(self, stated: Matrix) -> Matrix:
        """The error, and each derivative of it whose links all exist."""
        size, places = len(self.states), {link: k for k, link in enumerate(self.links, len(self.states))}
        entries, rows = dict(stated.entries()), dict[int, dict[int, Expr]]()
        for (i, j), entry in entries.items():
            rows.setdefault(i, {})[j] = entry
        height = stated.shape[0]
        for row in rows.values() if places else ():
            for order in self.levels[next(iter(row))][:-1]:
                if all((j, order) in places for j in row):
                    entries |= {(height, places[j, order]): entry for j, entry in row.items()}
                    height += 1
        return Matrix.from_entries((height, size + len(places)), entries)

    def kept_links(self, *, restart: bool) -> list[Expr]:
        """The gain of an impulse on each link. A derivative of fractional order starts again from 0."""
        return [ZERO if restart and order != ONE else ONE for _, order in self.links]


def chains_of(table: Table, states: tuple[str, ...], orders: Sequence[Collection[Expr]]) -> Chains:
    levels = {own: breaks(table, own) for own in set(map(frozenset, orders))}
    return Chains(states, tuple(levels[frozenset(own)] for own in orders))
