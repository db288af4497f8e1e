"""What the envelope rules know of a model: its time, order, longest lag and impulse schedule."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any

from fracverify.checker.rule import Rejected, demand
from fracverify.exact.intervals import INFINITY, REAL_LINE, ZERO, Interval, at_least
from fracverify.expressions.ranges import require_real, slope_range, value_range
from fracverify.expressions.tree import Expr, Name, number, substitute
from fracverify.expressions.wholeness import is_whole
from fracverify.models.dynamics import Dynamics, Time
from fracverify.models.impulses import Impulses
from fracverify.models.model import Model
from fracverify.special.enclosures import decay_enclosure


@dataclass(frozen=True)
class Schedule:
    first: Interval
    gap: Interval
    """The time from any impulse to the next. It has no upper end if there may be no next."""
    periodic: bool = False
    count: int | None = None
    """The number of impulses, if it is finite."""
    longest_run: int | None = None
    """In discrete time, the most impulses at successive steps, if there is a most."""


@dataclass(frozen=True)
class Timing:
    time: Time
    order: Interval
    lag: Fraction
    schedule: Schedule | None
    keeps: bool
    """Whether continuous time keeps its memory across jumps. At order 1 there is none to keep."""
    mixed: bool = False
    """Whether the states have different orders, all within `order`."""
    pace: Fraction = Fraction(1)
    """Each lag reads from pace*t - lag on. Below 1 a lag is unbounded; at 0, what it reads only diverges."""

    def require_plain(self) -> None:
        """What a Mittag-Leffler bound needs."""
        demand(not self.mixed, "the states have different orders, and the rule needs one order")
        demand(self.pace == 1, "a lag could not be proved to stay below a finite bound")

    @property
    def is_plain(self) -> bool:
        return not self.mixed and self.pace == 1

    @property
    def keeps_for_ever(self) -> bool:
        """Whether it keeps its memory across jumps that never end."""
        return self.keeps and self.schedule is not None and self.schedule.count is None

    def decay(self, rate: Fraction, elapsed: Fraction) -> Interval:
        """E_rate(elapsed), over the whole range of the order."""
        self.require_plain()
        return decay_enclosure(self.time, self.order, rate, elapsed)

    def growth(self, rate: Fraction, elapsed: Fraction) -> Fraction:
        """An upper bound on 1/E_rate(elapsed), which bounds E_rate(t - elapsed)/E_rate(t)."""
        self.require_plain()
        lowest = self.decay(rate, elapsed).lower if elapsed else Fraction(1)
        demand(lowest > 0, "the decay over a lag or a gap is too small to be enclosed")
        return 1 / lowest


def domain(model: Model[Any], dynamics: Dynamics) -> tuple[dict[str, Interval], frozenset[str]]:
    """The box of every range, time and impulse number, and the names in it that are whole."""
    discrete = dynamics.time == "discrete"
    listed = len(dynamics.impulses.times) if dynamics.impulses else 0
    numbers = Interval(Fraction(1), Fraction(listed)) if listed else at_least(1)
    box = {**model.ranges, "t": at_least(1 if discrete else 0), "k": numbers}
    return box, model.whole | {"k", *(["t"] if discrete else [])}


def timing_of(model: Model[Any], dynamics: Dynamics, lags: Iterable[Expr], *, slow: bool = False) -> Timing:
    """With `slow`, the orders may differ and the lags may be unbounded."""
    box, whole = domain(model, dynamics)
    orders = set(dynamics.orders)
    order = functools.reduce(Interval.hull, (value_range(one, box, whole) for one in orders))
    demand(0 < order.lo <= order.hi <= 1, "the order is not within (0, 1]")
    pace, longest, discrete = Fraction(1), Fraction(0), dynamics.time == "discrete"
    for lag in lags:
        from fracverify.checker.decay.lags import reach_of

        its_pace, reach = reach_of(lag, box, whole)
        demand(not discrete or is_whole(lag, whole), "a lag could not be proved to be whole")
        pace = min(pace, its_pace)
        longest = max(longest, Fraction(reach // 1) if discrete and its_pace == 1 else reach)
    impulses = dynamics.impulses
    schedule = None if impulses is None else _schedule(impulses, dynamics.time, box)
    keeps = impulses is not None and not discrete and impulses.memory == "keep" and order.lo < 1
    timing = Timing(dynamics.time, order, longest, schedule, keeps, len(orders) > 1, pace)
    if not slow:
        timing.require_plain()
    return timing


def _schedule(impulses: Impulses, time: Time, box: dict[str, Interval]) -> Schedule:
    if impulses.times:
        times = [value_range(moment, box) for moment in impulses.times]
        gaps = [(later - earlier).lower for earlier, later in pairwise(times)]
        runs = (len(list(run)) for adjacent, run in groupby(gap <= 1 for gap in gaps) if adjacent)
        gap = at_least(max(min(gaps, default=times[0].lower), Fraction(0)))
        return Schedule(times[0], gap, count=len(times), longest_run=1 + max(runs, default=0))
    if impulses.surface is not None:
        return _surface_schedule(impulses, impulses.surface, box)
    if impulses.every is not None and impulses.first is not None:
        first, gap = value_range(impulses.first, box), value_range(impulses.every, box)
    elif impulses.min_gap is not None:
        longest = value_range(impulses.max_gap, box).hi if impulses.max_gap else INFINITY
        # Nothing says that the first impulse waits for `min_gap`.
        first = Interval(Fraction(time == "discrete"), longest)
        gap = Interval(value_range(impulses.min_gap, box).lo, longest)
    else:
        raise Rejected("the impulses have no schedule")
    return Schedule(first, gap, periodic=impulses.every is not None, longest_run=1 if gap.lo > 1 else None)


def _surface_schedule(impulses: Impulses, surface: Expr, box: dict[str, Interval]) -> Schedule:
    """A gap is the surface's slope in k, plus whatever a change of the state can add or take."""
    states = {name: at_least(0) if name == "norm" else REAL_LINE for name in impulses.state_names}
    box = box | states | {f"{name} later": span for name, span in states.items()}
    require_real(surface, box, ("k",))
    from fracverify.checker.decay.divergence import diverges

    # The bounds keep a solution in a bounded set for as long as it exists.
    demand(
        diverges(surface, "k", states, box, ("k",)),
        "the impulses may pile up before a finite time, where a solution would end: "
        "the surface is not proved to tend to infinity with k at every state",
    )
    other_state = substitute(surface, {name: Name(f"{name} later") for name in states})
    first = value_range(substitute(surface, {"k": number(1)}), box)
    gap = slope_range(surface, "k", box, ("k",))
    gap += value_range(other_state - surface, box, ("k",)) if states else ZERO
    return Schedule(first, gap) if first.lo > 0 and gap.lo > 0 else Schedule(at_least(0), at_least(0))
