"""The widest interval of one parameter that is proved as a whole."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.certification import decide, decide_quickly, prove_quickly
from fracverify.checker.certificate import Result
from fracverify.checker.equilibria.steady import kernels_of
from fracverify.checker.evidence import to_json
from fracverify.checker.kernel import Outcome, judge
from fracverify.errors import InputError, InternalError
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import exact_text
from fracverify.models.dynamics import LAGS, Dynamics
from fracverify.models.model import Model
from fracverify.plugins import Displayable
from fracverify.search.neighbours import warm_starts
from fracverify.search.roots import crossing_frequency
from fracverify.studies.bisection import LARGE, TOLERANCE, edge, shortest_between

REACH = 1000
"""The search ends this many times the starting value, or 1 if that is larger, away from the start."""
PRECISION = Fraction(1, 10**6)
"""The most that lies between a proved end and a refuted value, where the rules decide both ways."""
_RESOLUTION = Fraction(1, 10**9)
"""Roots that are counted in floats may not tell two values apart that are relatively nearer than this."""
_MOST_STEPS, _MOST_STALLS = 300, 6


@dataclass(frozen=True)
class Margin(Displayable):
    """`low` and `high` are None if no value was proved."""

    REPORT = "margins"

    name: str
    low: Fraction | None
    high: Fraction | None
    result: Result
    """For the model with the whole interval as a range; or, if there is none, for the model as given."""
    refuted_below: Fraction | None = None
    refuted_above: Fraction | None = None
    cut_short: tuple[str, ...] = ()
    """The ends, "low" or "high", at which the search stopped although the proofs went on."""
    frequency_below: float | None = None
    frequency_above: float | None = None
    """If a pair of roots crosses the axis at that end, their angular frequency. It is not proved."""

    @property
    def frequency(self) -> float | None:
        """At the upper end, or else at the lower."""
        return self.frequency_above or self.frequency_below

    def to_json(self) -> dict[str, Any]:
        keys = ("name", "low", "high", "refuted_below", "refuted_above", "cut_short")
        summary = {key: to_json(getattr(self, key)) for key in keys}
        summary |= {key: getattr(self, key) for key in ("frequency", "frequency_below", "frequency_above")}
        return summary | {"verdict": self.result.verdict, "certificate": self.result.certificate()}


@dataclass(frozen=True)
class _Piece:
    span: Interval
    outcomes: Mapping[str, Outcome]


def margin(model: Model[Any], name: str, claims: Iterable[str] | str | None = None) -> Margin:
    """The widest proved interval of a parameter or a scalar key, around its present value."""
    with warm_starts(splits=model.ranges.keys() <= {model.range_name(name)}):
        return _margin(_Line(model, name, model.claims(claims)))


def _margin(line: "_Line") -> Margin:
    model, name = line.model, line.name
    start = next(filter(line.is_proved, (line.start, *line.outwards(line.start, (1, -1), 64, 2))), None)
    if start is None:
        return Margin(name, None, None, Result(model, {claim: decide(model, claim) for claim in line.claims}))
    pieces = line.covering(start)
    low, high = pieces[0].span.lower, pieces[-1].span.upper
    ends = (("low", low, -1), ("high", high, 1))
    cut_short = tuple(
        end for end, value, side in ends if abs(value - start) >= line.reach or side in line.gave_up
    )
    below, above = line.refuted(low, -1), line.refuted(high, 1)
    frequencies = line.frequency(low, below), line.frequency(high, above)
    return Margin(name, low, high, line.result(pieces), below, above, cut_short, *frequencies)


class _Line:
    """The models along one parameter. Single values guide the search, and only ranges prove the margin."""

    def __init__(self, model: Model[Any], name: str, claims: tuple[str, ...]) -> None:
        self.model, self.name, self.claims = model, name, claims
        self.over, self.is_proved = functools.lru_cache(8)(self._over), functools.cache(self._is_proved)
        self.refutation = functools.cache(self._refutation)
        self._evidence: dict[str, Mapping[str, Any]] = {}
        self.is_large = isinstance(model.form, Dynamics) and model.form.size > LARGE
        self.gave_up: set[int] = set()
        given = model.value_of(name)
        self.whole = any(self._counts_steps(given.lower + shift) for shift in (0, -1))
        self.start = Fraction(given.middle // 1) if self.whole else given.middle
        self.scale = abs(self.start) or Fraction(1)
        self.reach = Fraction(REACH * max(self.scale, Fraction(1)) // (10 if self.whole else 1))

    def outwards(
        self, origin: Fraction, directions: tuple[int, ...], parts: int, growth: int
    ) -> Iterator[Fraction]:
        """The first step is one of so many parts of the scale, and the last is past the reach."""
        step = Fraction(1) if self.whole else self.scale / parts
        while step < self.reach:
            yield from (self._near(origin, direction * step) for direction in directions)
            step *= growth
        yield from (
            self._near(origin, direction * self.reach * (1 if self.whole else 2)) for direction in directions
        )

    def covering(self, start: Fraction) -> list[_Piece]:
        """Adjoining proved pieces, in rising order. Most often one is enough."""
        low, high = self._last_proved(start, -1), self._last_proved(start, 1)
        if whole := self._piece(low, high):
            return [whole]
        below, above = self._stretch(start, low, -1), self._stretch(start, high, 1)
        first = self._piece(start, start) if self.whole or not (below or above) else None
        return [*reversed(below), *filter(None, [first]), *above]

    def result(self, pieces: list[_Piece]) -> Result:
        wide = self.over(pieces[0].span.lower, pieces[-1].span.upper) or self.model
        outcomes: dict[str, Outcome] = {}
        for claim in self.claims:
            outcome = pieces[0].outcomes[claim]
            if len(pieces) > 1:
                outcome = judge(wide, claim, _cases(wide.range_name(self.name), claim, pieces))
            elif outcome.envelope and not self.is_large:
                # Any proof did for the search, but a reader wants a good bound.
                better = decide(wide, claim)
                outcome = better if better.verdict == "proved" else outcome
            if outcome.verdict != "proved":
                raise InternalError(
                    f"the parts of a margin were proved, but not the whole: {outcome.statement}"
                )
            outcomes[claim] = outcome
        return Result(wide, outcomes)

    def refuted(self, end: Fraction, direction: int) -> Fraction | None:
        if abs(end - self.start) >= self.reach or direction in self.gave_up:
            return None
        # Each equilibrium of a large network is costly to enclose, and this value is only for the reader.
        is_large = self.is_large
        may_adjoin = not self.whole and (not is_large or self._is_refuted(self._past(end, direction)))
        if may_adjoin and (found := self._refuted_next_to(end, direction)) is not None:
            return found
        found = next(
            filter(self._is_refuted, self.outwards(end, (direction,), 8 if is_large else 64, 2)), None
        )
        if found is None:
            return None
        floor = abs(found - end) / 3 if is_large else None
        return edge(self._is_refuted, found, end, whole=self.whole, floor=floor)

    def frequency(self, end: Fraction, refuted: Fraction | None) -> float | None:
        """Of the roots that cross the axis between a proved value and a refuted one next to it."""
        if refuted is None or abs(refuted - end) > 100 * max(self._unit(end), _RESOLUTION * abs(end)):
            return None
        outcome = self.refutation(refuted)
        return None if outcome is None else crossing_frequency(outcome)

    def _over(self, low: Fraction, high: Fraction) -> Model[Any] | None:
        """None where the values make no model, such as an order above 1."""
        try:
            return self.model.updated({self.name: " .. ".join(map(exact_text, sorted({low, high})))})
        except InputError:
            return None

    def _piece(self, one: Fraction, other: Fraction) -> _Piece | None:
        span, outcomes = Interval(*sorted((one, other))), {}
        part = self.over(span.lower, span.upper)
        for claim in reversed(self.claims):
            outcome = part and (self._again(part, claim) or self._kept(prove_quickly(part, claim)))
            if not outcome or outcome.verdict != "proved":
                return None
            outcomes[claim] = outcome
        return _Piece(span, outcomes)

    @functools.cached_property
    def _is_only_timing(self) -> bool:
        """Whether the parameter occurs in lags and orders alone."""
        for wider in filter(
            None, (self.over(self.start, self.start + way * self._unit(self.start)) for way in (1, -1))
        ):
            others = wider.form.names(ignoring=("orders", *LAGS, "neutral.lag"))
            return wider.range_name(self.name) not in others and not kernels_of(wider.form)
        return False

    def _kept(self, outcome: Outcome) -> Outcome:
        if outcome.given.get("rule") == "linearisation" and self._is_only_timing:
            self._evidence[outcome.claim] = outcome.given
        return outcome

    def _again(self, model: Model[Any], claim: str) -> Outcome | None:
        """A lag or an order does not move the equilibrium, so the search for it need not be repeated."""
        outcome = judge(model, claim, self._evidence[claim]) if claim in self._evidence else None
        return outcome if outcome and outcome.verdict != "unknown" else None

    def _is_proved(self, value: Fraction) -> bool:
        return self._piece(value, value) is not None

    def _refutation(self, value: Fraction) -> Outcome | None:
        point = self.over(value, value)
        outcomes = (
            self._again(point, claim) or self._kept(decide_quickly(point, claim))
            for claim in reversed(self.claims)
            if point
        )
        return next((outcome for outcome in outcomes if outcome.verdict == "refuted"), None)

    def _is_refuted(self, value: Fraction) -> bool:
        return self.refutation(value) is not None

    def _refuted_next_to(self, end: Fraction, direction: int) -> Fraction | None:
        unit = self._unit(end)
        counts = dict.fromkeys((1, 2, 8, max(8, round(_RESOLUTION * abs(end) / unit))))
        nearest = ((round(end / unit) + direction * count) * unit for count in counts)
        return next(filter(self._is_refuted, nearest), None)

    def _last_proved(self, start: Fraction, direction: int) -> Fraction:
        """Single values can step over a hole, so this is only a guess at the end."""
        good = start
        for value in self.outwards(start, (direction,), 4, 3):
            # A quick search can fail at one value alone, as where a norm just misses.
            if not (
                self.is_proved(value) or (not self.whole and self.is_proved(self._past(value, direction)))
            ):
                bad = value
                if good * bad < 0:
                    good, bad = (Fraction(0), bad) if self.is_proved(Fraction(0)) else (good, Fraction(0))
                floor = TOLERANCE * self.scale / 10
                return self._sharpened(
                    edge(self.is_proved, good, bad, whole=self.whole, floor=floor), direction
                )
            good = value if self.is_proved(value) else good
        return good

    def _past(self, value: Fraction, direction: int) -> Fraction:
        return self._near(value, direction * 6 * TOLERANCE * max(abs(value), self.scale / 10))

    def _sharpened(self, end: Fraction, direction: int) -> Fraction:
        """Where a refuted value is near, the rules may be exact, and the end is worth more digits."""
        unit, beyond = self._unit(end), self._past(end, direction)
        if self.whole or not self._is_refuted(beyond):
            return end
        steps = (Fraction(round(value / unit)) for value in (end, beyond))
        found = unit * edge(lambda count: self.is_proved(count * unit), *steps, whole=True)
        return found if (found - end) * direction > 0 and self.is_proved(found) else end

    def _stretch(self, start: Fraction, goal: Fraction, direction: int) -> list[_Piece]:
        pieces = self._march(start, goal, direction, Fraction(1) if self.whole else self.scale / 2)
        end = start if not pieces else pieces[-1].span.upper if direction > 0 else pieces[-1].span.lower
        if end != goal and not self.whole and direction not in self.gave_up:
            goal = goal if abs(goal - end) <= 6 * TOLERANCE * abs(end) else self._sharpened(end, direction)
            if self._refuted_next_to(goal, direction) is not None:
                pieces += self._march(end, goal, direction, abs(goal - end), self._unit(goal) / 4)
        return pieces

    def _march(
        self,
        start: Fraction,
        goal: Fraction,
        direction: int,
        stride: Fraction,
        finest: Fraction | None = None,
    ) -> list[_Piece]:
        """Adjoining proved pieces, with a stride that grows after a proof and shrinks after a failure."""
        pieces: list[_Piece] = []
        end, failures, growth = start, list[Fraction](), 3
        for _ in range(_MOST_STEPS):
            if end == goal or stride < (1 if self.whole else finest or self._coarse(start, end)):
                return pieces
            # With no edge in sight, ranges that fail only by their width would take very long.
            passed = sum((end - failure) * direction >= 0 for failure in failures)
            if abs(goal - start) >= self.reach and passed >= _MOST_STALLS and abs(goal - end) > 30 * stride:
                break
            target = goal if stride >= abs(goal - end) else self._near(end, direction * stride)
            # Short of an edge that was found, a single value is nearly always proved, and tells nothing.
            is_open = abs(goal - start) < self.reach or self.is_proved(target)
            piece = self._piece(end + direction * self.whole, target) if is_open else None
            if piece is not None:
                pieces.append(piece)
                end, stride, growth = target, stride * growth, min(growth + 1, 3)
            else:
                failures.append(target)
                stride = min(stride, abs(goal - end))
                stride, growth = Fraction(stride // 2) if self.whole else stride / 3, 1
        self.gave_up.add(direction)
        return pieces

    def _coarse(self, start: Fraction, end: Fraction) -> Fraction:
        travelled = abs(end - start)
        return (
            TOLERANCE
            * max(min(abs(end), travelled + self.scale / 10), travelled / 100, self.scale / 10**6)
            / 2
        )

    def _unit(self, value: Fraction) -> Fraction:
        """A power of ten that is at most a tenth of PRECISION, and at most PRECISION times the value."""
        size, unit = max(abs(value), self.scale / 1000), PRECISION / 10
        while unit > PRECISION * size:
            unit /= 10
        return unit

    def _near(self, origin: Fraction, step: Fraction) -> Fraction:
        return (
            origin + step if self.whole else shortest_between(origin + step * Fraction(2, 3), origin + step)
        )

    def _counts_steps(self, value: Fraction) -> bool:
        wider = self.over(value, value + 1)
        return wider is not None and wider.range_name(self.name) in wider.whole


def _cases(name: str | None, claim: str, pieces: list[_Piece]) -> Mapping[str, Any]:
    if len(pieces) == 1:
        return pieces[0].outcomes[claim].given
    below, above = pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]
    halves = {"below": _cases(name, claim, below), "above": _cases(name, claim, above)}
    return {"rule": "cases", "range": name, "at": below[-1].span.upper, **halves}
