"""`finite-time-stable`, from a norm V that need not decay.

D V <= -c V + b (sup of V over the lags) + sigma. With g = b - c, V is at most the solution of
D B = g B + sigma from the history's supremum if that rises, and at most that supremum otherwise. Discrete
time needs g < 1. The proof is in docs/rules/finite-time.md.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

from fracverify.checker import features
from fracverify.checker.decay.inequality import ONE, Inequality, power_up
from fracverify.checker.decay.timing import Schedule, Timing
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.field import Field, field_of
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules.network import witness_of
from fracverify.checker.sentences import lower_bound_text, scope_text, upper_bound_text
from fracverify.checker.switches import has_signs, switches_of
from fracverify.exact.balls import to_fraction
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import value_range
from fracverify.expressions.summands import summands
from fracverify.expressions.tree import Name, call, substitute, total
from fracverify.models.claims import Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.finite_time import FiniteTime, Norm
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.recognition import recognise
from fracverify.models.terms import Combination
from fracverify.special.enclosures import decay_enclosure, response_enclosure

CLAIM = "finite-time-stable"
PROOF = "a written proof in docs/rules/finite-time.md"
MOST_RESTARTS = 2000
NORM_NAMES = {"1": "1-norm", "2": "Euclidean norm", "inf": "maximum norm"}
_MOST_CONFINED = 12
_LEAST_RATE = Fraction(1, 10**12)


def limits_of(form: Dynamics) -> FiniteTime:
    if form.finite_time is None:
        raise Rejected("the model has no [finite_time] with `start`, `bound` and `until`")
    return form.finite_time


def field_for(model: Model[Dynamics], *, saturated: bool, confined: bool) -> Field:
    """In continuous time, each sign of the state counts as any value from -1 to 1."""
    free = switches_of(model).free if model.form.time == "continuous" and has_signs(model.form) else model
    free = model.derived(_confined, lambda: _confined(free)) if confined else free
    field = field_of(free, saturated=saturated)
    demand(not field.timing.keeps, 'the rule does not cover jumps with memory = "keep"')
    return field


def _confined(model: Model[Dynamics]) -> Model[Dynamics]:
    """The nonlinear parts see each state cut off at the bound, which changes nothing until one reaches it."""
    demand(model.form.time == "continuous", "an implicit step may leave the bound at once")
    demand(model.form.size <= _MOST_CONFINED, f"over {_MOST_CONFINED} states need slopes that are bounded")
    form, limits = model.form.written_out, limits_of(model.form)
    edge = max(value_range(entry, model.ranges).upper for entry in (limits.bound, limits.start))
    names = {*form.states, *(past.name for past in form.delayed)}
    cut = {name: call("max", -edge, call("min", Name(name), edge)) for name in names}
    rows = tuple(
        total(
            [
                factor * (part if isinstance(part, Name) else substitute(part, cut))
                for part, factor in summands(row, names).items()
            ]
        )
        for row in form.remainder
    )
    typed = Combination(Matrix.identity(form.size), rows)
    return model.with_form(recognise(replace(form, typed=typed), model.ranges))


@dataclass(frozen=True)
class Growth:
    """Bounds the state in the model's norm, from V <= start on the history."""

    inequality: Inequality
    timing: Timing
    start: Fraction
    scale: Fraction
    """The norm of the state is at most this times V."""
    box: Fraction | None
    """If present, V never passes the larger of this and its start."""

    @property
    def level(self) -> Fraction | None:
        """A bound on V for all time."""
        given = self.inequality
        found = [] if self.box is None else [max(self.start, self.box)]
        if given.c >= given.b and given.mu <= 1 and (given.c > given.b or not given.sigma):
            found.append(max(self.start, given.sigma / (given.c - given.b) if given.sigma else self.start))
        return min(found, default=None)

    def peak(self, horizon: Fraction | None) -> Fraction:
        """Up to the horizon, or for ever."""
        given, schedule = self.inequality, self.timing.schedule
        found = [] if self.level is None else [self.level]
        if horizon is None or (found and (self.timing.mixed or min(found) == self.start)):
            demand(bool(found), "V is not proved to stay bounded for ever")
        elif schedule is None:
            found.append(self._risen(self.start, horizon))
        elif self.timing.time == "discrete":
            found.append(
                power_up(given.mu, impulse_count(schedule, horizon)) * self._risen(self.start, horizon)
            )
        elif not found or schedule.gap.lo * MOST_RESTARTS > horizon:
            found.append(self._restarted(schedule, horizon))
        return self.scale * min(found)

    def _risen(self, start: Fraction, length: Fraction) -> Fraction:
        """B = start + (g start + sigma) h, where D h = g h + 1 from 0."""
        g, timing = self.inequality.b - self.inequality.c, self.timing
        is_continuous = timing.time == "continuous"
        demand(is_continuous or g < 1, "V may grow too fast for an implicit step to have one solution")
        if g * start + self.inequality.sigma <= 0:
            return start
        demand(not timing.mixed, "the states have different orders, and a V that may grow needs one order")
        if is_continuous:
            response = response_enclosure(timing.order, -g, length).upper
        else:
            g = _LEAST_RATE if abs(g) < _LEAST_RATE else g
            decay = decay_enclosure("discrete", timing.order, -g, Fraction(length // 1))
            response = ((decay.upper if g > 0 else decay.lower) - 1) / g
        return round_up(start + (g * start + self.inequality.sigma) * response, 12)

    def _restarted(self, schedule: Schedule, horizon: Fraction) -> Fraction:
        """Each stretch starts afresh. The lags may still read what a jump has shrunk."""
        count, given = impulse_count(schedule, horizon), self.inequality
        top = level = self._risen(self.start, Fraction(min(schedule.first.hi, horizon)))
        before = None
        for earlier in range(count):
            demand(earlier < MOST_RESTARTS, f"V may grow through more than {MOST_RESTARTS} impulses")
            level *= max(ONE, given.mu) if given.b else given.mu
            if before is not None and level <= before:
                # No later stretch starts higher, or lasts longer.
                break
            before = level
            left = horizon - schedule.first.lower - earlier * schedule.gap.lower
            level = self._risen(level, Fraction(min(schedule.gap.hi, left)))
            top = max(top, level)
        return top


def impulse_count(schedule: Schedule, horizon: Fraction) -> int:
    """The most impulses up to the horizon."""
    if horizon < schedule.first.lower:
        return 0
    counts = [] if schedule.count is None else [schedule.count]
    counts += [1 + (horizon - schedule.first.lower) // schedule.gap.lower] if schedule.gap.lo > 0 else []
    demand(bool(counts), "impulses may come with no time between them")
    return min(counts)


def growth_of(model: Model[Dynamics], evidence: Evidence, ledger: Ledger) -> Growth:
    limits, part = limits_of(model.form), evidence.part("witness")
    field = field_for(model, saturated=evidence.flag("saturated"), confined=evidence.flag("confined"))
    witness = witness_of(field, Error.STATE, part, ledger)
    given, box = witness.inequality, None
    if witness.floor:
        # The max norm left its forcing out, as it found an invariant box.
        forcing = field.amplification.hi * field.offset.magnitude / part.positive("p", field.size)
        given, box = replace(given, sigma=to_fraction(max(forcing))), witness.floor
    into, out_of = _equivalence(witness, part, limits.norm, field.size)
    return Growth(given, witness.timing, into * value_range(limits.start, model.ranges).upper, out_of, box)


def _equivalence(witness: Witness, evidence: Evidence, norm: Norm, size: int) -> tuple[Fraction, Fraction]:
    """The most V at a unit norm, and the most norm at a unit V."""
    if norm == "2":
        return witness.most, 1 / witness.least
    if evidence.text("norm") == "quadratic":
        root = sqrt_up(Fraction(size))
        return (
            (witness.most, root / witness.least) if norm == "1" else (root * witness.most, 1 / witness.least)
        )
    p = evidence.numbers("p", size)
    widest, total = max(p), sum(p, Fraction(0))
    if evidence.text("norm") == "sum":
        return widest if norm == "1" else total, 1 / min(p)
    return 1 / min(p), total if norm == "1" else widest


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    limits, growth = limits_of(model.form), growth_of(model, evidence, ledger)
    until, bound = (
        value_range(limits.until, model.ranges).upper,
        value_range(limits.bound, model.ranges).lower,
    )
    horizon = None if evidence.flag("for_ever") else evidence.number("horizon")
    given = growth.inequality
    ledger.constants.update(c=given.c, b=given.b, sigma=given.sigma, mu=given.mu, V_0=growth.start)
    if horizon is not None:
        ledger.require("the horizon is long enough", "until <= T", until, "<=", horizon)
    relation = "<" if evidence.flag("confined") else "<="
    ledger.require(
        "the state stays within the bound", f"K*B(T) {relation} bound", growth.peak(horizon), relation, bound
    )
    peak = min(growth.peak(until), bound)
    start = "whose whole history lies" if model.form.has_delays else "that starts"
    text = (
        f"In the {NORM_NAMES[limits.norm]}, every solution {start} within {to_text(limits.start)} of 0 stays "
        f"within {to_text(limits.bound)} of 0 until t = {to_text(limits.until)}.{scope_text(model.form)} "
        f"Until then it stays within {upper_bound_text(peak)}, and the bound is proved "
        + ("for all time." if horizon is None else f"up to t = {lower_bound_text(horizon)}.")
    )
    return Finding(
        "proved", text, figures={"horizon": "inf" if horizon is None else horizon, "peak": round_up(peak)}
    )


RULE = Rule(
    Basis("finite-time", 1, PROOF),
    Dynamics,
    frozenset({CLAIM}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | features.CLASSES
    | features.SWITCHING
    | {"lyapunov", "region", "error"},
    apply,
)
