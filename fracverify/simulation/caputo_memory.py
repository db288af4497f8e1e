"""The fractional integral over all earlier steps, at a cost that does not grow with their number.

    t^(alpha - 1)/Gamma(alpha) = sin(pi alpha)/pi * integral over r > 0 of r^-alpha exp(-r t)

The trapezoid rule in log r makes the kernel a sum of exponentials, and each of these needs only
its running integral against the field.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.caputo_kernel import mix_nodes, remember_step
from fracverify.simulation.collocation import Collocation


class StepTable(NamedTuple):
    """What depends on a step's length alone."""

    fading: Floats
    """Each mode's decay from the start of the step to each node."""
    intake: Floats
    """From the field at the nodes to what each mode gains over the step."""
    powers: Floats
    """The length to the power of each state's order."""
    coupling: Floats
    """From the field at the nodes to the step's own part of the integral there, for each state."""


class CaputoMemory:
    def __init__(
        self, scheme: Collocation, orders: Floats, start: Floats, span: tuple[float, float], tol: float
    ) -> None:
        """`span` holds the shortest step and the horizon. A state of order 0 is its own field."""
        self._scheme, self._orders, self._base = scheme, orders, start * (orders > 0)
        self._rates, self._weights = _modes(orders, scheme.nodes[0] * span[0], span[1], tol)
        self._sums = np.zeros_like(self._weights)
        self._forgetful = np.flatnonzero(orders == 1)
        distinct = sorted(set(orders.tolist()))
        integrals = np.array([_integrals(scheme, order) for order in distinct]).transpose(1, 2, 3, 0)
        self._integrals, self._inverses = integrals.take(np.searchsorted(distinct, orders), axis=3)
        self.table = functools.lru_cache(maxsize=min(256, 2 + 10**5 // len(orders)))(self._table)

    def known(self, table: StepTable) -> Floats:
        """The state at the nodes of the next step, were the field 0 on it."""
        known: Floats = table.fading.dot(self._sums)
        known += self._base
        return known

    def field(self, table: StepTable, change: Floats) -> Floats:
        """The field that moves the state by `change`. Evaluating it would magnify errors in a stiff model."""
        field = np.zeros(change.shape)
        mix_nodes(self._inverses, change, field)
        field /= table.powers
        return field

    def advance(self, table: StepTable, field: Floats, state: Floats) -> None:
        remember_step(self._sums, table.fading[-1], self._weights, table.intake.dot(field))
        if len(self._forgetful):
            # Order 1 has no memory, and to start afresh spares it the rounding of a large start.
            self.restart(state, self._forgetful)

    def shift(self, jump: Floats) -> None:
        self._base += jump * (self._orders > 0)

    def restart(self, state: Floats, which: slice | Integers) -> None:
        """Move the lower limit of these states to the present."""
        self._base[which], self._sums[:, which] = state[which] * (self._orders[which] > 0), 0

    def _table(self, length: float) -> StepTable:
        powers = length**self._orders
        return StepTable(*self._scheme.fading(self._rates, length), powers, self._integrals * powers)


@functools.lru_cache(maxsize=64)
def _integrals(scheme: Collocation, order: float) -> Floats:
    """The matrix of the fractional integral at the nodes, and its inverse."""
    matrix = scheme.integrals(order) if order else np.eye(len(scheme.nodes))
    return np.array([matrix, np.linalg.inv(matrix)])


def _modes(orders: Floats, nearest: float, farthest: float, tol: float) -> tuple[Floats, Floats]:
    """Rising rates, and a column of weights for each order, for the kernel between the two distances."""
    if not np.any(orders % 1):
        return np.zeros(1), orders[None, :].copy()
    spacing = math.pi**2 / math.log(1e4 / tol)
    slowest = 0.03 * math.sqrt(tol) / farthest
    rates = np.exp(np.arange(math.log(slowest), math.log(40 / nearest) + spacing, spacing))
    rest = np.maximum(1 - orders, 1e-30)
    weights = spacing * np.sin(np.pi * np.minimum(orders, rest)) / np.pi * rates[:, None] ** rest
    # All slower modes are replaced by the rates 0 and `slowest`, with the same total and mean.
    total, moment = weights[0] / np.expm1(spacing * rest), weights[0] / np.expm1(spacing * (rest + 1))
    weights[0] += moment
    return np.concatenate([[0.0], rates]), np.concatenate([[total - moment], weights])
