"""The linear equation of small errors, and where its roots lie. The proofs are in docs/rules/roots.md."""

import functools
from collections.abc import Collection
from typing import Any

from fracverify.checker import features
from fracverify.checker.decay.timing import domain
from fracverify.checker.equilibria.points import FIELD_FEATURES, Point, synchronized
from fracverify.checker.equilibria.steady import (
    OUTSIDE_THE_FIELD,
    State,
    SteadyField,
    kernels_of,
    steady_field,
)
from fracverify.checker.equilibria.zeros import tightened
from fracverify.checker.error_system import error_system
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.spectra.characteristic import Characteristic, Delay
from fracverify.checker.spectra.criterion import Spectrum, examine, with_critical_order
from fracverify.checker.spectra.kernels import kernel_transform
from fracverify.checker.spectra.order_use import uses_order_elsewhere
from fracverify.checker.spectra.period_map import LARGEST_PERIOD_MAP, has_invertible_flow, spectral_radius
from fracverify.checker.spectra.roots import has_stable_neutral_part, place_roots
from fracverify.checker.spectra.squares import is_invertible, is_singular
from fracverify.checker.spectra.sweeping import Ranges
from fracverify.checker.spectra.wording import figures_of
from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval, Unbounded
from fracverify.exact.matrices import Bounds
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.summands import ONE
from fracverify.expressions.wholeness import is_whole
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import STARTS, Dynamics
from fracverify.models.impulses import Impulses
from fracverify.models.model import Model
from fracverify.models.terms import Kernel, Lag, Read

LINEARISED_FEATURES = (
    FIELD_FEATURES
    | features.DELAYS
    | features.KERNELS
    | features.NEUTRAL
    | {"auxiliary", "impulses.add", "region"}
)
LARGEST_DELAYED = 1000
Slopes = dict[Read | None, Bounds]


def linearisation(model: Model[Dynamics], claim: str, point: Point | None = None) -> "Linearisation":
    """At the equilibrium in the box, which for a stated error is the drive's. With none, it must be exact."""
    stated = CLAIMS[claim].error is Error.STATED
    return model.derived((Linearisation, stated, point), lambda: Linearisation(model, stated, point))


def critical_order(model: Model[Dynamics], point: Point) -> dict[str, Any]:
    """The figure, for a verdict that does not rest on it. It is empty if there is none."""
    form = model.form
    if model.ranges or form.has_delays or form.impulses or form.order is None:
        return {}
    try:
        spectrum = linearisation(model, "locally-stable", point).spectrum
    except (Rejected, Undefined, Unbounded, InputError):
        return {}
    # With an eigenvalue 0 the higher terms decide at every order.
    return figures_of(spectrum) if spectrum.critical_order and spectrum.critical_order.lower else {}


class Linearisation:
    def __init__(self, model: Model[Dynamics], stated: bool, point: Point | None) -> None:
        self._model, self._point = model, point
        self._system = error_system(model) if stated else None
        self.form = self._system.increments if self._system else model.form
        """Has the orders and the jumps of the error."""
        own = self._own_field(model.ranges)
        self.is_exact = own.is_affine and not own.form.amplification
        demand(
            self.is_exact or point is not None, "the field is not affine in the state, with constant factors"
        )
        field = own if self.is_exact else steady_field(model)
        if point is None or self.is_exact:
            self._state: State = [ZERO] * field.size
        else:
            self._state = synchronized(model, point) if stated else point.box
        demand(field.is_smooth(self._state), "the field may have a kink at the equilibrium")
        demand(field.has_one_jacobian, "the Jacobian may depend on t")
        lags = field.form.names(ignoring=(*STARTS, "input", "typed", "remainder", "impulses"))
        demand("t" not in lags, "a lag varies in time, and characteristic roots need constant ones")
        if self._system:
            self._system.require_no_mismatch()
        used = field.form.names(ignoring=(*OUTSIDE_THE_FIELD, *(["input"] if self.is_exact else [])))
        self._in_slopes = used.union(*(kernel.names() for kernel in kernels_of(field.form)))
        self._matter = self._in_slopes | lags
        self._states: list[tuple[Ranges, State]] = [({}, self._state)]
        self._slopes = functools.cache(self._slopes_within)

    @functools.cached_property
    def spectrum(self) -> Spectrum:
        """What holds at every value of the ranges. A root that is reported is one that some start excites."""
        return self.spectrum_with(uncut=())

    def spectrum_with(self, *, uncut: Collection[str]) -> Spectrum:
        """These ranges are tested whole, which is quicker and may decide less."""
        if self.form.impulses is not None:
            return self._of_period_map(self.form.impulses)
        model, shared = self._model, self.form.order is not None
        demand(
            self.form.size <= LARGEST_DELAYED or not self.form.has_delays,
            f"with delays, roots are counted for up to {LARGEST_DELAYED} states",
        )
        spectrum = Spectrum("undecided")
        if not self.form.has_delays:
            rough = self._slopes_at(model.ranges, self._state)[None]
            spectrum = examine(rough, self._orders(model.ranges), self.form.time, shared=shared)
        ranges = {name: span for name, span in model.ranges.items() if name in self._matter}
        if spectrum.side == "undecided" and (self.form.has_delays or ranges or not rough.is_exact):
            spectrum = place_roots(self.characteristic, ranges, {*uncut, *model.whole}, shared=shared)
        is_plain = not (model.form.has_delays or model.form.auxiliary) and spectrum.noun == "eigenvalue"
        if is_plain and spectrum.clusters and not uses_order_elsewhere(model):
            spectrum = with_critical_order(spectrum, self.form.time)
        return self._excited(spectrum) if spectrum.side in ("inside", "edge") else spectrum

    def characteristic(self, part: Ranges) -> Characteristic:
        """Enclosed for these parts of the ranges."""
        ranges = {**self._model.ranges, **part}
        slopes = self._slopes(tuple(item for item in ranges.items() if item[0] in self._in_slopes))
        present, delays = slopes[None], []
        for read, weights in slopes.items():
            if isinstance(read, Kernel):
                demand(self.form.time == "continuous", "a distributed delay needs continuous time")
                delays.append(Delay(weights, kernel_transform(read.density, read.start, read.end, ranges)))
            elif isinstance(read, Lag) and (lag := self._lag(read, ranges)) != ZERO:
                delays.append(Delay(weights, lag))
            elif read is not None:
                present += weights
        for each in self.form.neutral:
            weights = self._own_field(ranges).enclose(each.weights)
            delays.append(Delay(weights, self._lag(Lag(each.lag), ranges), neutral=True))
        return Characteristic(self.form.time, self._orders(ranges), present, tuple(delays))

    def _excited(self, spectrum: Spectrum) -> Spectrum:
        if not (self.form.neutral or self._model.form.auxiliary):
            return spectrum
        whole = self.characteristic({})
        lags_are_positive = all(
            isinstance(delay.read, Interval) and delay.read.lo > 0 for delay in whole.delays if delay.neutral
        )
        demand(
            (self.is_exact and lags_are_positive) or has_stable_neutral_part(whole),
            "the neutral term is not proved to have a spectral radius below 1",
        )
        if not self._model.form.auxiliary:
            return spectrum
        demand(whole.ends_in_links(self._links), "the error's lower derivatives do not form a chain")
        if is_singular(whole.at_rest):
            return Spectrum("edge", noun=spectrum.noun)
        demand(is_invertible(whole.at_rest), "no start of the equation is proved to excite its unstable root")
        return spectrum

    def _of_period_map(self, impulses: Impulses) -> Spectrum:
        form, ranges = self.form, self._model.ranges
        orders = self._orders(ranges)
        restarts = impulses.memory == "restart" or set(form.orders) == {ONE}
        demand(
            form.time == "continuous" and restarts and not form.has_delays and form.order is not None,
            "with impulses, roots decide only under `restart`, with one order and no delays",
        )
        if impulses.every is None or impulses.first is None or "k" in impulses.gain.names:
            raise Rejected("with impulses, roots decide only for one period and one gain")
        demand(form.size <= LARGEST_PERIOD_MAP, f"the period map is limited to {LARGEST_PERIOD_MAP} states")
        matrix, gain = self.characteristic({}).present, self._own_field(ranges).enclose(impulses.gain)
        radius = spectral_radius(matrix, orders[0], value_range(impulses.every, ranges), gain)
        if radius is None or 1 in radius:
            return Spectrum("undecided", noun="multiplier")
        if radius.lo > 1:
            demand(
                not self._model.form.auxiliary or form.order == ONE,
                "no start of the equation is proved to excite its growing multiplier",
            )
            demand(
                impulses.first == impulses.every
                or has_invertible_flow(matrix, orders[0], value_range(impulses.first, ranges)),
                "the first stretch may wipe out the growing direction",
            )
        return Spectrum("inside" if radius.lo > 1 else "outside", noun="multiplier", period_radius=radius)

    @property
    def _links(self) -> int:
        """How many of the last entries of the error are links of a chain."""
        form = self._model.form
        if self._system is None:
            return form.auxiliary
        typed = self._system.error.take(columns=range(form.size - form.auxiliary)).nonzero_rows()
        demand(list(typed) == list(range(len(typed))), "the error's lower derivatives do not come last")
        return self.form.size - len(typed)

    def _own_field(self, ranges: Ranges) -> SteadyField:
        if self._system is None:
            return self._whole_field(ranges)
        box, whole = domain(self._model, self.form)
        drives = dict.fromkeys({name for entry in self.form.remainder for name in entry.names}, REAL_LINE)
        return SteadyField(self.form, {**drives, **box, **ranges}, whole)

    def _whole_field(self, ranges: Ranges) -> SteadyField:
        return steady_field(self._model, ranges)

    def _slopes_within(self, spans: tuple[tuple[str, Interval], ...]) -> Slopes:
        part = dict(spans)
        if self.is_exact or self._system or self._point is None or not self._point.radius:
            return self._slopes_at(part, self._state)
        # The equilibrium moves with the ranges, so a narrow part of them has a narrow box.
        wider = (state for within, state in reversed(self._states) if _covers(within, part))
        state = tightened(self._whole_field(part), next(wider))
        self._states.append((part, state))
        return self._slopes_at(part, state)

    def _slopes_at(self, ranges: Ranges, state: State) -> Slopes:
        if self.is_exact or self._system is None:
            return self._own_field(ranges).jacobians(state)
        field = self._whole_field(ranges)
        left, right = field.enclose(self._system.error), field.enclose(self._system.along_error)
        return {read: left @ (slopes @ right) for read, slopes in field.jacobians(state).items()}

    def _orders(self, ranges: Ranges) -> tuple[Interval, ...]:
        spans = {order: value_range(order, ranges) for order in set(self.form.orders)}
        demand(all(0 < span.lo <= span.hi <= 1 for span in spans.values()), "an order is not within (0, 1]")
        return tuple(spans[order] for order in self.form.orders)

    def _lag(self, read: Lag, ranges: Ranges) -> Interval:
        span = value_range(read.length, ranges, self._model.whole)
        demand(span.lo >= 0 and span.is_finite, "a lag is not proved to be finite and at least 0")
        is_whole_enough = self.form.time == "continuous" or is_whole(read.length, self._model.whole)
        demand(is_whole_enough, "a lag is not proved to be whole")
        return span


def _covers(wider: Ranges, part: Ranges) -> bool:
    return all(span.covers(part[name]) for name, span in wider.items())
