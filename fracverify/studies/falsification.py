"""Tests a theorem as a property: values at which its condition is proved and its conclusion is refuted."""

import contextlib
import functools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fracverify.certification import decide, decide_quickly, prove_quickly
from fracverify.checker.certificate import Result
from fracverify.checker.evidence import to_json
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError
from fracverify.models.model import Model, require_model
from fracverify.models.table import choose
from fracverify.plugins import Displayable
from fracverify.progress import progress
from fracverify.search.conditions.strategy import slack

Point = tuple[Fraction, ...]
TRIALS = 150
_STEPS = 1000
"""Of the grid on each range."""
_HALVINGS = 8


@dataclass(frozen=True)
class Falsification(Displayable):
    """`at` and `result` are None if no counterexample was found, which proves nothing."""

    REPORT = "falsifications"

    model: Model[Any]
    condition: str
    claims: tuple[str, ...]
    tried: int
    """At how many values the condition was proved and the claims were tested."""
    at: Mapping[str, Fraction] | None = None
    result: Result | None = None
    """For the model at those values: the condition proved, and one claim refuted."""

    @property
    def verdict(self) -> str:
        """On the theorem."""
        return "unknown" if self.result is None else "refuted"

    def to_json(self) -> dict[str, Any]:
        found = {key: to_json(getattr(self, key)) for key in ("verdict", "condition", "claims", "at")}
        return found | {"tried": self.tried, "certificate": self.result and self.result.certificate()}


def falsify(
    model: Model[Any], condition: str, claims: Iterable[str] | str | None = None, *, trials: int = TRIALS
) -> Falsification:
    """Seek values in the ranges at which `condition` is proved and one of the claims is refuted.

    The claims are by default the model's own, without its conditions. The search is seeded.
    """
    require_model(model)
    if not model.statements:
        raise InputError("the model has no [conditions]", remedy="Add the theorem's conditions to it.")
    if trials < 1:
        raise InputError("must be at least 1", key="trials", value=trials)
    try:
        condition = choose(condition, model.statements)
    except InputError as error:
        raise error.at(key="condition") from None
    asked = tuple(each for each in model.claims(claims) if claims or each not in model.statements)
    hunt = _Hunt(model, condition, asked or model.default_claims())
    with progress("falsify", trials) as report:
        for count, point in enumerate(hunt.candidates(trials)):
            report(min(count, trials))
            if hunt.breaks(point):
                return hunt.conclusion(hunt.shortened(point))
    return Falsification(model, condition, hunt.claims, hunt.refutation.cache_info().currsize)


class _Hunt:
    def __init__(self, model: Model[Any], condition: str, claims: tuple[str, ...]) -> None:
        self.model, self.condition, self.claims = model, condition, claims
        self.names, self.spans = tuple(model.ranges), tuple(model.ranges.values())
        self.is_read = [name in model.about(condition).ranges for name in self.names]
        self.at, self.is_met = functools.lru_cache(64)(self._at), functools.cache(self._is_met)
        self.refutation = functools.cache(self._refutation)

    def candidates(self, trials: int) -> Iterator[Point]:
        """A draw that misses the condition is pulled back to its edge, where a theorem is weakest."""
        draws = [self._placed([Fraction(1, 2)] * len(self.names)), *self._draws(trials)]
        anchor = next(filter(self.is_met, draws), None) or self._climbed(draws)
        if self.is_met(anchor):
            yield from (draw if self.is_met(draw) else self._edge(anchor, draw) for draw in draws)

    def breaks(self, point: Point) -> bool:
        return self.is_met(point) and self.refutation(point) is not None

    def shortened(self, point: Point) -> Point:
        """Each value in turn with the fewest digits that still break the theorem."""
        for place, span in [*enumerate(self.spans)] * 2:
            value = point[place]
            units = (Fraction(10) ** -power for power in range(-3, 12))
            shorter = dict.fromkeys((value // unit + up) * unit for unit in units for up in (0, 1))
            for each in filter(span.__contains__, shorter):
                if each == value or self.breaks(trial := (*point[:place], each, *point[place + 1 :])):
                    point = point if each == value else trial
                    break
        return point

    def conclusion(self, point: Point) -> Falsification:
        model, refuted = self.at(point), self.refutation(point)
        assert model is not None and refuted is not None
        result = Result(model, {self.condition: decide(model, self.condition), refuted.claim: refuted})
        labels = {self.model.range_name(name): name for name in self.model.written.get("parameters", {})}
        at = {labels.get(name, name): value for name, value in zip(self.names, point, strict=True)}
        tried = self.refutation.cache_info().currsize
        return Falsification(self.model, self.condition, self.claims, tried, at, result)

    def _draws(self, count: int) -> list[Point]:
        from hypothesis import HealthCheck, Phase, configuration, given, settings, strategies

        share = strategies.sampled_from([0, _STEPS]) | strategies.integers(0, _STEPS)
        found: list[Point] = []

        @settings(
            max_examples=count,
            database=None,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(strategies.tuples(*[share] * len(self.names)))
        def note(steps: tuple[int, ...]) -> None:
            found.append(self._placed([Fraction(step, _STEPS) for step in steps]))

        # Hypothesis would leave a cache in the user's folder.
        stored: object = configuration.storage_directory(intent_to_write=False)
        home = str(getattr(stored, "path", stored))
        with tempfile.TemporaryDirectory() as scratch:
            configuration.set_hypothesis_home_dir(scratch)
            try:
                note()
            finally:
                configuration.set_hypothesis_home_dir(home)
        return found

    def _placed(self, shares: list[Fraction]) -> Point:
        return self._whole(
            span.lower + 2 * span.radius * s for span, s in zip(self.spans, shares, strict=True)
        )

    def _whole(self, values: Iterable[Fraction]) -> Point:
        pairs = zip(self.names, values, strict=True)
        return tuple(Fraction(round(value)) if name in self.model.whole else value for name, value in pairs)

    def _edge(self, anchor: Point, draw: Point) -> Point:
        """What the condition does not read stays as it was drawn."""
        inside = tuple(a if read else d for a, d, read in zip(anchor, draw, self.is_read, strict=True))
        for _ in range(_HALVINGS):
            middle = self._whole((one + other) / 2 for one, other in zip(inside, draw, strict=True))
            inside, draw = (middle, draw) if self.is_met(middle) else (inside, middle)
        return inside

    def _climbed(self, draws: list[Point]) -> Point:
        """A compass search for a larger slack, where no draw meets the condition."""

        @functools.cache
        def score(point: Point) -> tuple[bool, Fraction]:
            found = slack(model, self.condition) if (model := self.at(point)) else None
            return found is not None, found or Fraction(0)

        point = max(draws, key=score)
        for halving in range(6 * _HALVINGS if score(point)[0] else 0):
            for place, span in enumerate(self.spans):
                step = span.radius / 2 ** (halving // 2)
                moved = (point[place] + sign * step for sign in (0, -1, 1))
                trials = ((*point[:place], each, *point[place + 1 :]) for each in moved if each in span)
                point = max(map(self._whole, trials), key=score)
            if self.is_met(point):
                break
        return point

    def _at(self, point: Point) -> Model[Any] | None:
        with contextlib.suppress(InputError):
            return self.model.at(dict(zip(self.names, point, strict=True)))
        return None

    def _is_met(self, point: Point) -> bool:
        model = self.at(point)
        return model is not None and prove_quickly(model, self.condition).verdict == "proved"

    def _refutation(self, point: Point) -> Outcome | None:
        model = self.at(point)
        outcomes = (decide_quickly(model, claim) for claim in reversed(self.claims)) if model else ()
        return next((outcome for outcome in outcomes if outcome.verdict == "refuted"), None)
