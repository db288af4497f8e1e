"""Looks for a counterexample: an unstable eigenvalue, two equilibria, or an unstable equilibrium."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fracverify.checker.equilibria.points import (
    Point,
    drive_equilibrium,
    equilibrium,
    response_equilibrium,
)
from fracverify.checker.error_system import ErrorSystem, error_system
from fracverify.checker.kernel import Outcome, covers, judge
from fracverify.checker.rule import demand
from fracverify.checker.rules import linearisation, spectrum, two_rest_points, unstable_rest_point
from fracverify.checker.spectra.discs import LARGEST_DISCS
from fracverify.exact.matrices import Floats
from fracverify.models.model import Model
from fracverify.models.terms import MEMBERS
from fracverify.search.corners import danger, has_one_equilibrium
from fracverify.search.declines import FAILED_ATTEMPT
from fracverify.search.equilibria import evidence_of, guessed, verified, zeros_of
from fracverify.search.float_fields import MOMENT, FloatField, Restricted, float_field
from fracverify.search.roots import chosen_point, is_linear
from fracverify.search.sampling import Sampler
from fracverify.search.traps import traps

_Evidence = Mapping[str, Any]
_RULES = (spectrum.RULE, two_rest_points.RULE, unstable_rest_point.RULE, linearisation.RULE)
_TRIES, _LINEAR_TRIES = 40, 300
_MOST_CANDIDATES, _MOST_GUESSES = 24, 3
_LARGE = 30
"""Past this size, it takes long to learn that a degenerate equilibrium cannot be enclosed."""
_NEAR_EDGE = -1e-4
"""Floats place a repeated eigenvalue only roughly, so the checker is asked about any that is this near."""


def refute(model: Model[Any], claim: str, *, thorough: bool = True) -> Outcome | None:
    """With ranges, it tries their middle, corners and inner values.

    If `thorough`, the result lists the equilibria that were found, each with its critical order.
    """
    if model.form.classes:
        return _by_members(model, claim, thorough)
    if not model.ranges:
        return _refute_as_it_is(model, claim, thorough)
    form = model.form
    budget = _TRIES if form.terms or form.remainder or form.behaviour or form.impulses else _LINEAR_TRIES
    sampler = Sampler(model, max(3, budget * 100 // max(100, model.form.size**2)))
    for values in sampler:
        with contextlib.suppress(*FAILED_ATTEMPT), np.errstate(all="ignore"):
            attempt = _Attempt(model.at(values), claim, thorough)
            named = (
                {"rule": "instance", "values": values, "evidence": found} for found in attempt.proposals()
            )
            if outcome := _first_refutation(model, claim, named):
                return outcome
            sampler.report(attempt.danger)
    return None


def refute_throughout(model: Model[Any], claim: str) -> Outcome | None:
    """One refutation that holds at every value of the ranges."""
    return _refute_as_it_is(model, claim, thorough=False)


def _by_members(model: Model[Any], claim: str, thorough: bool) -> Outcome | None:
    from fracverify.checker.rules import member

    for choice in MEMBERS if covers(member.RULE, model, claim) else ():
        if found := refute(member.with_members(model.about(claim), choice), claim, thorough=thorough):
            evidence = {"rule": "member", "member": choice, "evidence": found.given}
            return _first_refutation(model, claim, [evidence])
    return None


def _refute_as_it_is(model: Model[Any], claim: str, thorough: bool) -> Outcome | None:
    with contextlib.suppress(*FAILED_ATTEMPT), np.errstate(all="ignore"):
        return _first_refutation(model, claim, _Attempt(model, claim, thorough).proposals())
    return None


def _first_refutation(model: Model[Any], claim: str, proposals: Iterable[_Evidence]) -> Outcome | None:
    outcomes = (judge(model, claim, evidence) for evidence in proposals)
    return next((outcome for outcome in outcomes if outcome.verdict == "refuted"), None)


class _Attempt:
    """Floats look at the middle of any ranges. `danger` ends up as how unstable the Jacobians looked."""

    def __init__(self, model: Model[Any], claim: str, thorough: bool) -> None:
        self.thorough = thorough
        self.model, self.claim, self.danger = model.about(claim), claim, -np.inf
        middle = (model.at() if model.ranges else model).about(claim)
        self.rules = [rule for rule in _RULES if covers(rule, model, claim)]
        demand(bool(self.rules), "no rule refutes such a model")
        self.system = error_system(middle) if claim == "synchronizes" else None
        self.whole = middle.form
        self.form = self.system.increments if self.system else self.whole
        impulses = self.whole.impulses
        self.has_spectrum = impulses is None or (impulses.every is not None and not self.whole.has_delays)
        self.size = len(self.system.drives) if self.system else self.form.size
        """Of an equilibrium, which for a stated error is the drive's."""

    @functools.cached_property
    def whole_field(self) -> FloatField:
        return float_field(self.whole)

    @functools.cached_property
    def field(self) -> FloatField:
        if self.system is None:
            return self.whole_field
        return Restricted(self.whole_field, self.system.drives, np.zeros(self.whole.size))

    def proposals(self) -> Iterator[_Evidence]:
        if linearisation.RULE in self.rules:
            point = chosen_point(self.model)
            if self._looks_unstable(np.array(point.centre, dtype=float)):
                yield {"rule": "linearisation", **evidence_of(point)}
            return
        if self._is_linear():
            if self._looks_unstable(np.zeros(self.size)):
                yield {"rule": "spectrum"}
            # Under impulses the period map may be undecided, and two equilibria may still refute.
            if not self.whole.impulses:
                return
        if self.rules != [spectrum.RULE]:
            yield from self._by_equilibria()

    def _by_equilibria(self) -> Iterator[_Evidence]:
        may_be_unstable = self.has_spectrum and unstable_rest_point.RULE in self.rules
        if self._impulses_fix_only_zero():
            yield from self._unstable(np.zeros((int(may_be_unstable), self.size)))
            return
        if may_be_unstable and not self.thorough:
            origin = np.zeros((1, self.size))
            if not self.field.values(origin).any():
                if self._looks_unstable(origin[0]):
                    yield self._as_unstable(Point.origin(self.size))
                # Equilibria that move with the ranges are harder to hold than the origin, which does not.
                may_be_unstable = not (self.model.ranges and self.danger > 0)
        states = self.model.derived((zeros_of, self.thorough), self._rest_states)
        if self.system is not None:
            yield from self._responses(states, self.system)
        elif len(states) > 1 and two_rest_points.RULE in self.rules:
            yield from self._pairs(states)
        if may_be_unstable:
            yield from self._unstable(states)

    def _rest_states(self) -> list[Floats]:
        enough = np.inf if self.thorough or self.form.impulses else _MOST_GUESSES
        return zeros_of(
            self.field, at_most_one=not self.system and has_one_equilibrium(self.model), enough=enough
        )

    def _is_linear(self) -> bool:
        """Whether the eigenvalues say all that the equilibria could."""
        if spectrum.RULE not in self.rules or not self.has_spectrum or self.whole.region:
            return False
        return is_linear(self.model, self.claim)

    def _unstable(self, states: Iterable[Floats]) -> Iterator[_Evidence]:
        for point in self._located(filter(self._looks_unstable, states)):
            yield self._as_unstable(point)

    def _as_unstable(self, point: Point) -> _Evidence:
        """A scan cuts its own ranges, and only where that pays."""
        uncut = {"uncut": True} if self.model.ranges and not self.thorough else {}
        return {"rule": "unstable-rest-point", **evidence_of(point), **uncut}

    def _pairs(self, states: list[Floats]) -> Iterator[_Evidence]:
        described = self.thorough and self.form.size <= two_rest_points.LARGEST_DESCRIBED
        if self.model.ranges and not described:
            boxes = [evidence_of(box) | {"trapped": True} for box in traps(self.model, states)]
            yield from [{"rule": "two-rest-points", "points": boxes[:2]}] * (len(boxes) > 1)
        if not described:
            # The farthest equilibria are the likeliest to be saturated, and so to move little.
            guesses = (guessed(state, self.field, self.model) for state in states[::-1][:_MOST_GUESSES])
            pair = itertools.islice(filter(None, guesses), 2)
            yield {"rule": "two-rest-points", "points": list(map(evidence_of, pair))}
        if not self.model.ranges:
            points = itertools.islice(self._located(states), two_rest_points.MOST_POINTS if described else 2)
            yield {"rule": "two-rest-points", "points": list(map(evidence_of, points)), "spectra": described}

    def _located(self, states: Iterable[Floats]) -> Iterator[Point]:
        seen: list[Point] = []
        verify = functools.partial(drive_equilibrium if self.system else equilibrium, self.model)
        for state in itertools.islice(states, _MOST_CANDIDATES):
            if self.size > _LARGE and state.any() and not np.linalg.cond(self.field.jacobian(state)) < 1e12:
                continue
            # The checker tests it again, and at size that is most of the work.
            on_trust = (self.model.ranges or (self.size > _LARGE and not self.thorough)) and not self.system
            point = guessed(state, self.field, self.model) if on_trust else verified(state, verify)
            if point and all(point.is_apart_from(other) for other in seen):
                seen.append(point)
                yield point

    def _responses(self, states: list[Floats], system: ErrorSystem) -> Iterator[_Evidence]:
        for state in states[:_MOST_GUESSES]:
            agreeing = system.along_drives.evaluated(MOMENT) @ state
            zeros = zeros_of(Restricted(self.whole_field, system.responses, agreeing))
            others = [
                other for other in zeros if not np.allclose(other, agreeing[system.responses], 1e-6, 1e-11)
            ]
            for drive in self._located([state] if others else []):
                verify = functools.partial(response_equilibrium, self.model, drive)
                for point in filter(None, (verified(other, verify) for other in others[:_MOST_CANDIDATES])):
                    yield {"rule": "two-rest-points", "x": evidence_of(drive), "y": evidence_of(point)}

    def _impulses_fix_only_zero(self) -> bool:
        impulses, size = self.form.impulses, self.form.size
        return (
            impulses is not None
            and not impulses.add
            and np.linalg.matrix_rank(impulses.gain.evaluated(MOMENT) - np.eye(size)) == size
        )

    def _looks_unstable(self, rest: Floats) -> bool:
        """With delays, impulses or several orders, only the checker can tell."""
        if self.form.size > LARGEST_DISCS:
            return False
        if self.whole.has_delays or self.whole.impulses:
            return True
        if (system := self.system) is None:
            jacobian = self.field.jacobian(rest)
        else:
            error, along, across = (
                m.evaluated(MOMENT) for m in (system.error, system.along_error, system.along_drives)
            )
            jacobian = error @ self.whole_field.jacobian(across @ rest) @ along
        if not np.isfinite(jacobian).all():
            return False
        depth = danger(np.linalg.eigvals(jacobian).astype(complex), self.form)
        self.danger = max(self.danger, depth)
        return self.form.order is None or depth > _NEAR_EDGE * abs(jacobian).max() - 1e-300
