"""The least control that makes a claim provable: the sparsest or gentlest impulses, or the least feedback."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from fracverify.certification import certify, prove_quickly
from fracverify.checker.certificate import Result
from fracverify.checker.evidence import to_json
from fracverify.checker.kernel import Verdict
from fracverify.errors import InputError
from fracverify.exact.numbers import exact_text
from fracverify.files import PathLike, write_text
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.plugins import Displayable
from fracverify.search.neighbours import warm_starts
from fracverify.studies.bisection import LARGE, TOLERANCE, TOLERANCE_IF_LARGE, edge, shortest_between

LONGEST_PERIOD = 256
_SCHEDULE_KEYS = ("every", "first", "times", "min_gap", "max_gap", "surface")


@dataclass(frozen=True)
class Design(Displayable):
    REPORT = "designs"

    key: str
    value: Fraction | None
    """None if no value was proved, or if no control is needed."""
    summary: str
    result: Result
    """For the designed model or, if there is none, for the strongest control that was tried."""
    values: Mapping[str, Fraction] = field(default_factory=dict)
    """Of each gain, where gains were designed by name."""
    meets_aims: bool = True

    @property
    def verdict(self) -> Verdict:
        """`unknown` where the claims are proved but an aim is missed."""
        return "unknown" if self.result.verdict == "proved" and not self.meets_aims else self.result.verdict

    @property
    def model(self) -> Model[Any]:
        return self.result.model

    def save(self, path: PathLike) -> None:
        """Write the designed model as a model file."""
        if self.verdict != "proved":
            raise InputError("no design was proved, so there is no model to write", file=str(path))
        write_text(path, f"# {self.summary}\n{self.model.to_toml()}")

    def to_json(self) -> dict[str, Any]:
        summary = {"key": self.key, "value": to_json(self.value), "summary": self.summary}
        return summary | {
            "values": to_json(self.values),
            "verdict": self.verdict,
            "certificate": self.result.certificate(),
        }


def design_impulses(
    model: Model[Any],
    *,
    gain: object = None,
    every: object = None,
    memory: str | None = None,
    claims: Iterable[str] | str | None = None,
) -> Design:
    """Given `gain`, the longest period that is proved; given `every`, the gain nearest to 1.

    Given neither, the model's own gain is kept and the period is designed.
    """
    _require_table(model, "impulses")
    if gain is not None and every is not None:
        raise InputError("`gain` and `every` are both given", remedy="Give one; the other is designed.")
    keys = model.to_dict()
    impulses = {key: value for key, value in keys.get("impulses", {}).items() if key not in _SCHEDULE_KEYS}
    impulses |= {
        key: value
        for key, value in (("gain", gain), ("every", every), ("memory", memory))
        if value is not None
    }
    key = "every" if every is None else "gain"
    if key == "every" and "gain" not in impulses:
        raise InputError("the model has no impulses to start from", remedy="Give `gain` or `every`.")

    @functools.lru_cache(1)
    def build(value: Fraction) -> Model[Any]:
        return model.from_keys(keys | {"impulses": impulses | {key: exact_text(value)}}, None)

    search = _Search(build, key, build(Fraction(1, 1 if key == "every" else 2)).claims(claims))
    free = {name: value for name, value in keys.items() if name != "impulses"}
    if "controller" in free:
        free["controller"] = free["controller"] | {"impulses": False}
    if search.holds_for(uncontrolled := model.from_keys(free, None)):
        return search.finish(
            uncontrolled, None, "No impulses are needed: the claims are proved without them."
        )
    if key == "gain":
        return search.run("The gentlest gain", [Fraction(0)], Fraction(1), origin=Fraction(1))
    discrete = keys.get("time") == "discrete"
    periods = [Fraction(1, 4**power) for power in range(1 if discrete else 11)]
    return search.run("The longest period", periods, Fraction(LONGEST_PERIOD + 1), whole=discrete)


def design_feedback(model: Model[Any]) -> Design:
    """The least feedback, one number for all neurons, under which `synchronizes` is proved."""
    _require_table(model, "controller")
    keys = model.to_dict()

    @functools.lru_cache(1)
    def build(value: Fraction) -> Model[Any]:
        return model.from_keys(
            keys | {"controller": keys.get("controller", {}) | {"feedback": exact_text(value)}}, None
        )

    search = _Search(build, "feedback", ("synchronizes",))
    if search.holds(Fraction(0)):
        return search.finish(
            build(Fraction(0)), Fraction(0), "No feedback is needed: the copy synchronizes with none."
        )
    return search.run("The least feedback", [Fraction(4**power) for power in range(16)], Fraction(0))


def _require_table(model: Model[Any], table: str) -> None:
    if table not in model.TABLES:
        raise InputError(f"a {model.kind} model has no [{table}]", key="kind", remedy="Use a network model.")


def _is_large(model: Model[Any]) -> bool:
    return isinstance(model.form, Dynamics) and model.form.size > LARGE


@dataclass(frozen=True)
class _Search:
    build: Callable[[Fraction], Model[Any]]
    key: str
    claims: tuple[str, ...]

    def holds_for(self, model: Model[Any]) -> bool:
        return all(prove_quickly(model, claim).verdict == "proved" for claim in reversed(self.claims))

    def holds(self, value: Fraction) -> bool:
        return self.holds_for(self.build(value))

    def is_likely(self, value: Fraction) -> bool:
        from fracverify.search.frequency import looks_provable

        model = self.build(value)
        return all(looks_provable(model, claim) for claim in self.claims) or self.holds_for(model)

    def confirmed(self, guess: Fraction, sure: Fraction) -> Fraction:
        """The guess, or the first value that holds as ever longer steps go from it to a sure one."""
        step = TOLERANCE * (abs(guess) or abs(sure)) * (1 if sure > guess else -1)
        while guess != sure and not self.holds_for(self.named(self.build(guess))):
            guess = (
                shortest_between(guess + step, guess + 2 * step)
                if 2 * abs(step) < abs(sure - guess)
                else sure
            )
            step *= 2
        return guess

    def run(
        self,
        title: str,
        trials: list[Fraction],
        bad: Fraction,
        *,
        whole: bool = False,
        origin: Fraction = Fraction(0),
    ) -> Design:
        """`trials` are ever stronger controls, and `bad` is one that is too weak."""
        for trial in trials:
            if self.holds(trial):
                holds = self.holds if whole else self.is_likely
                tolerance = TOLERANCE_IF_LARGE if _is_large(self.build(trial)) else TOLERANCE
                with warm_starts():
                    value = edge(holds, trial, bad, whole=whole, origin=origin, tolerance=tolerance)
                value = self.confirmed(value, trial)
                return self.finish(
                    self.build(value), value, f"{title} that is proved is {exact_text(value)}."
                )
            bad = trial
        return self.finish(
            self.build(bad), None, f"No design is proved, even with {self.key} = {exact_text(bad)}."
        )

    def finish(self, model: Model[Any], value: Fraction | None, summary: str) -> Design:
        named = self.named(model)
        # Tuning an envelope at the very edge of what a large network allows takes long and gives little.
        if value is not None and _is_large(named):
            outcomes = {claim: prove_quickly(named, claim) for claim in self.claims}
            return Design(self.key, value, summary, Result(named, outcomes))
        return Design(self.key, value, summary, certify(named, cross_check=False))

    def named(self, model: Model[Any]) -> Model[Any]:
        return model.derived(
            _Search, lambda: model.from_keys(model.to_dict() | {"claims": list(self.claims)}, None)
        )
