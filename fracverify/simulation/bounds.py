"""Holds a simulated run against a proved envelope."""

import functools
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from fracverify.checker.envelope import AnyEnvelope
from fracverify.errors import InternalError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of
from fracverify.expressions.tree import Number

_DECAY_ERROR = 1e-11


@dataclass(frozen=True, eq=False)
class Run:
    """The size of a claim's e along one simulation, or one pair of them."""

    time: Floats
    size: Floats
    """|e| at each time."""
    start: float
    """|e(0)|; with delays, its supremum over the history."""
    clock: str
    """The model's time: "discrete" or "continuous"."""
    order: float
    error: Floats | float = 0.0
    """A generous bound on what rounding and integration may have added to `size`."""
    impulse_times: Floats = field(default_factory=lambda: np.empty(0))
    origin: "Origin | None" = None


@dataclass(frozen=True, eq=False)
class Origin:
    """How a run was made, for a report to state."""

    point: Floats
    partner: Floats | None
    """The start of the solution that is subtracted, if one is."""
    swings: bool
    """Whether the history oscillates. Otherwise it is constant."""
    tolerance: float


def as_float(value: Fraction) -> float:
    """Infinite where `float` would raise an error."""
    return float_of(Number(value))


@functools.lru_cache(maxsize=8)
def _falling(envelope: AnyEnvelope, clock: str, order: float, times: bytes) -> Floats:
    """The runs of a claim mostly share their times."""
    return envelope.falling(np.frombuffer(times), clock, order)


def bound(envelope: AnyEnvelope, run: Run, decay_error: float = 0.0) -> Floats:
    """The envelope at the run's times, in floats."""
    falling = _falling(envelope, run.clock, run.order, run.time.astype(np.float64).tobytes())
    power = min(as_float(envelope.numbers.get("power", Fraction(1))), 1.0)
    return envelope.scaled(falling + decay_error**power, run.start)


def first_crossing(envelope: AnyEnvelope, run: Run) -> int | None:
    """The first row at which the run is above the bound by more than its error."""
    limit = bound(envelope, run, _DECAY_ERROR)
    with np.errstate(all="ignore"):
        crossed = np.flatnonzero(np.isfinite(run.size) & (run.size - run.error > limit * (1 + 1e-9)))
    return int(crossed[0]) if len(crossed) else None


def hold(claim: str, envelope: AnyEnvelope, run: Run) -> float:
    """The largest share of the bound that the run reaches after its start. A crossing is an InternalError."""
    limit, row = bound(envelope, run, _DECAY_ERROR), first_crossing(envelope, run)
    if row is not None:
        raise InternalError(
            f"a simulated trajectory crosses the proved bound for `{claim}`: at t = {run.time[row]:.6g} "
            f"its size is {run.size[row]:.6g}, and the bound is {limit[row]:.6g}"
        )
    telling = (run.time > 0) & (limit > 10 * run.error) & np.isfinite(run.size)
    return min(1.0, float((run.size[telling] / limit[telling]).max(initial=0.0)))
