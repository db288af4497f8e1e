"""An initial value problem in floats: the one form that both steppers read."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fracverify.errors import InputError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr
from fracverify.simulation.bytecode import Evaluator, Integers

Rows = Callable[[Floats], Floats]
"""A function that is applied to each row of a matrix."""


@dataclass(frozen=True, eq=False)
class Delays:
    """Delayed input d of the field is state `state_of[d]` at t - `lags[lag_of[d]]`."""

    lags: tuple[Expr, ...]
    lag_of: Integers
    state_of: Integers

    @property
    def vary(self) -> bool:
        return any(lag.names for lag in self.lags)

    def at(self, times: Floats, *, whole: bool = False) -> Floats:
        """A row of lags for each time."""
        values = np.empty((len(times), len(self.lags)))
        for column, lag in enumerate(self.lags):
            values[:, column] = evaluate(lag, {"t": times})
        rounded = np.rint(values) if whole else np.maximum(values, 0)
        with np.errstate(invalid="ignore"):
            valid = (rounded >= 0) & (np.abs(values - rounded) <= (1e-9 if whole else 1e-12))
        if not valid.all():
            row, column = np.argwhere(~valid)[0]
            wanted = "a whole number of steps, 0 or more" if whole else "a number, 0 or more"
            raise InputError(
                f"is {values[row, column]:.6g} at t = {times[row]:.6g}",
                key="lag",
                value=to_text(self.lags[column]),
                remedy=f"At every time a lag must be {wanted}.",
            )
        return rounded


@dataclass(frozen=True, eq=False)
class Jumps:
    apply: Evaluator
    """From (k, x) to the state after impulse k."""
    schedule: Callable[[float], Floats]
    """The fixed times up to a horizon."""
    surface: Evaluator | None = None
    """From (k, x) to the time of impulse k."""
    restart: bool = False
    first_state: int = 0
    """The states before this one are left alone, with their memory."""


@dataclass(frozen=True, eq=False)
class Problem:
    """D x = field(t, x, delayed inputs). With a response y, the state is x and then the error y - x."""

    time: str
    orders: Floats
    names: tuple[str, ...]
    field: Rows
    history: Rows
    """From t <= 0 to the state."""
    delays: Delays
    jumps: Jumps | None
    has_follower: bool = False
    switches: tuple[Expr, ...] = ()
    """Formulas in t whose whole part changes wherever the field may jump or turn sharply."""
    breaks: tuple[float, ...] = ()
    hides_pulses: bool = False
    """Whether the field is to be read on a fine grid as well, for pulses that no stop foresees."""
    unique_steps: bool = False
    """Whether each implicit discrete step is known to have one solution at most."""
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.orders)

    @functools.cached_property
    def masses(self) -> Floats:
        """The factor of each state in its own implicit equation."""
        return np.ones(self.size)

    def before(self, times: Floats) -> Floats:
        """The state at times up to 0."""
        states = self.history(np.ascontiguousarray(times[:, None], dtype=np.float64))
        if not np.isfinite(states).all():
            moment = times[np.argwhere(~np.isfinite(states))[0, 0]]
            remedy = "It must be real at 0, and as far back as the lags reach."
            raise InputError(f"is not a finite number at t = {moment:.6g}", key="initial", remedy=remedy)
        return states

    def first_rates(self) -> Floats:
        """Roughly the field at time 0, with 0 where it is not finite."""
        start = self.before(np.zeros(1))[0]
        rates = self.field(np.concatenate([[1e-30], start, start[self.delays.state_of]])[None, :])[0]
        return np.where(np.isfinite(rates), rates, 0.0)


@dataclass(frozen=True, eq=False)
class Solution:
    """As much of a solution as could be computed, in the problem's own coordinates."""

    time: Floats
    state: Floats
    impulse_times: Floats
    failure: SimulationError | None = None
    notes: tuple[str, ...] = ()


def natural_scale(start: Floats) -> float:
    """The size under which errors count as absolute: 1, or less if the whole start is smaller."""
    return min(1.0, float(np.abs(start).max(initial=0))) or 1.0
