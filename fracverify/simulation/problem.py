"""An initial value problem in floats: the one form that both steppers read."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fracverify.errors import InputError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr
from fracverify.models.terms import Kernel
from fracverify.simulation.bytecode import Evaluator, Integers
from fracverify.simulation.switches import Switches

Rows = Callable[[Floats], Floats]
"""A function that is applied to each row of a matrix."""


@dataclass(frozen=True, eq=False)
class Delays:
    """Delayed input d of the field is state `state_of[d]` at t - `lags[lag_of[d]]`."""

    lags: tuple[Expr, ...]
    lag_of: Integers
    state_of: Integers
    neutral: tuple[int, ...] = ()
    """The lags under a derivative, whose echoes grow no smoother."""

    @property
    def vary(self) -> bool:
        return any(lag.names for lag in self.lags)

    def at(self, times: Floats, *, whole: bool = False) -> Floats:
        """A row of lags for each time."""
        values = np.empty((len(times), len(self.lags)))
        if not self.lags:
            return values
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
    """From k, the state, and the change of the first `carried` states, to the state after impulse k."""
    schedule: Callable[[float], Floats]
    """The fixed times up to a horizon."""
    lead: Evaluator | None = None
    """From (t, k, state) to a number that reaches 0 from below when impulse k is due."""
    is_trigger: bool = False
    """Whether `lead` is the margin of a condition. Otherwise it is the time past a surface."""
    restart: bool = False
    carried: int = 0
    """How many of the first states take their ordinary discrete step at an impulse."""


@dataclass(frozen=True, eq=False)
class Convolution:
    """Each of these states is the kernel's integral over the past of its entry in the field."""

    kernel: Kernel
    states: Integers
    integrands: Rows
    """From the model's own states."""


@dataclass(frozen=True, eq=False)
class InitialValueProblem:
    """D x = field(t, x, delayed inputs, coefficients of the switches).

    The model's own states come first. A state of order 0 equals its entry in the field, unless a convolution
    names it. The last states are the levels of the switches, whose entries in the field are to vanish.
    """

    time: str
    orders: Floats
    names: tuple[str, ...]
    """Of the first states, which are shown."""
    field: Rows
    history: Rows
    """From t <= 0 to the model's own states."""
    delays: Delays
    jumps: Jumps | None
    neutral: Integers = dataclasses.field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The states x that are z + N x(t - lag), where their z are the first states after the model's own."""
    convolutions: tuple[Convolution, ...] = ()
    switches: Switches | None = None
    sharp_times: tuple[Expr, ...] = ()
    """Formulas in t whose whole part changes wherever the field may jump or turn sharply."""
    breaks: tuple[float, ...] = ()
    hides_pulses: bool = False
    """Whether the field is to be read on a fine grid as well, for pulses that no stop foresees."""
    unique_steps: bool = False
    """Whether each implicit discrete step is known to have one solution at most."""
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def size(self) -> int:
        return len(self.orders)

    @functools.cached_property
    def least_order(self) -> float:
        """Of the states that have a derivative."""
        return float(self.orders.min(where=self.orders > 0, initial=1))

    @functools.cached_property
    def first_level(self) -> int:
        return self.size - (len(self.switches.rest) if self.switches else 0)

    @functools.cached_property
    def own_size(self) -> int:
        return self.first_level - len(self.neutral) - sum(len(each.states) for each in self.convolutions)

    @functools.cached_property
    def past(self) -> slice:
        """The delayed inputs among all inputs. Those after them are the coefficients of the switches."""
        return slice(1 + self.size, 1 + self.size + len(self.delays.lag_of))

    @functools.cached_property
    def width(self) -> int:
        return int(self.past.stop) + 4 * (self.size - self.first_level)

    @functools.cached_property
    def masses(self) -> Floats:
        """The factor of each state in its own implicit equation."""
        return (np.arange(self.size) < self.first_level).astype(np.float64)

    def before(self, times: Floats) -> Floats:
        """The state at times up to 0, as far as a delay may read it."""
        states = self.history(np.ascontiguousarray(times[:, None], dtype=np.float64))
        if not np.isfinite(states).all():
            moment = times[np.argwhere(~np.isfinite(states))[0, 0]]
            remedy = "It must be real at 0, and as far back as the lags reach."
            raise InputError(f"is not a finite number at t = {moment:.6g}", key="initial", remedy=remedy)
        if self.own_size == self.size:
            return states
        rows = np.zeros((len(times), self.width))
        rows[:, 0], rows[:, 1 : 1 + self.own_size] = times, states
        self._add_levels(rows)
        return rows[:, 1 : 1 + self.size]

    def first_inputs(self, integrals: Floats | float = 0.0) -> Floats:
        """The field's inputs at time 0, as one row. `integrals` are the values of the convolutions."""
        row, delays, own = np.zeros((1, self.width)), self.delays, self.own_size
        row[0, 1 : 1 + self.size] = self.before(np.zeros(1))[0]
        row[0, 1 + own + len(self.neutral) : 1 + self.first_level] = integrals
        if delays.lags:
            is_whole = self.time == "discrete"
            # A discrete lag need not be defined at 0, unless it is a neutral one.
            lags = delays.at(np.zeros(1), whole=is_whole)[0] if len(self.neutral) or not is_whole else 0.0
            row[0, self.past] = self.before(-lags * np.ones(len(delays.lags)))[delays.lag_of, delays.state_of]
        if len(self.neutral):
            moved = row[0, 1 + self.neutral] - self.field(row)[0, self.neutral]
            row[0, 1 + own : 1 + own + len(moved)] = moved
        self._add_levels(row)
        return row

    def input_sizes(self, row: Floats, scales: Floats) -> Floats:
        """For each state and delayed state among the inputs, the size that its errors are judged by."""
        states = np.append(np.arange(self.size), self.delays.state_of)
        return np.asarray((scales[states] + np.abs(row[1 : self.past.stop])) * self.masses[states])

    def _add_levels(self, rows: Floats) -> None:
        if self.switches:
            levels = self.switches.plain_levels(self.switches.gaps(rows))
            rows[:, 1 + self.first_level : 1 + self.size] = np.nan_to_num(levels)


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
