"""What reading the past does to a signal: its transform if the read is fixed, and its L2 gain."""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.lags import reach_of
from fracverify.checker.enclosures import Enclosures
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.spectra.kernels import kernel_transform
from fracverify.checker.spectra.masses import masses
from fracverify.checker.spectra.transforms import KernelTransform
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.numbers import sqrt_up
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import slope_range
from fracverify.expressions.tree import Expr, Name, is_zero
from fracverify.expressions.wholeness import is_whole
from fracverify.models.terms import Held, Kernel, Lag, Read


@dataclass(frozen=True)
class BoundedRead:
    read: Read | None
    gain: Fraction
    transform: Interval | KernelTransform | None
    """A lag or a kernel. None if the read varies in time."""

    @property
    def is_fixed(self) -> bool:
        return self.transform is not None


def reading_of(parts: Enclosures, read: Read | None) -> BoundedRead:
    if isinstance(read, Held):
        raise Rejected("a piecewise constant argument is not covered here")
    if isinstance(read, Kernel):
        return _of_kernel(parts, read)
    span = ZERO if read is None else lag_range(parts, read.length)
    if read is None or span == ZERO:
        return BoundedRead(None, Fraction(1), ZERO)
    if "t" not in read.length.names:
        return BoundedRead(read, Fraction(1), span)
    return BoundedRead(read, sqrt_up(_crowding(parts, read, span)), None)


def lag_range(parts: Enclosures, lag: Expr) -> Interval:
    pace, longest = reach_of(lag, parts.box, parts.whole)
    demand(pace == 1, f"the lag {to_text(lag)} is not proved to be bounded")
    demand(parts.form.time == "continuous" or is_whole(lag, parts.whole), "a lag is not proved to be whole")
    return Interval(max(parts.values(lag).lo, Fraction(0)), longest)


def _crowding(parts: Enclosures, lag: Lag, span: Interval) -> Fraction:
    """The most time that can be spent in reading one unit of the past. It is at least 1."""
    if parts.form.time == "discrete":
        return Fraction(1 + (span.upper - span.lower) // 1)
    pace = slope_range(lag.length, "t", parts.box, parts.whole).hi
    demand(pace < 1, f"the lag {to_text(lag.length)} is not proved to grow more slowly than t")
    return 1 / (1 - Fraction(max(pace, 0)))


def _of_kernel(parts: Enclosures, kernel: Kernel) -> BoundedRead:
    """An integral from 0 to t differs from one to infinity by a part of the history that dies out."""
    demand(parts.form.time == "continuous", "a distributed delay needs continuous time")
    start, end = kernel.start, None if is_zero(kernel.start) and kernel.end == Name("t") else kernel.end
    reach = parts.values(start).hull(parts.values(start if end is None else end))
    demand(reach.lo >= 0, "the limits of a distributed delay are not proved to be at least 0")
    last = reach.upper if end is not None and reach.is_finite else None
    gain = masses(kernel.density, reach.lower, last, parts.box)[1]
    if "t" in start.names or (end is not None and "t" in end.names):
        return BoundedRead(kernel, gain, None)
    constants = {name: span for name, span in parts.box.items() if name != "t"}
    return BoundedRead(kernel, gain, kernel_transform(kernel.density, start, end, constants))
