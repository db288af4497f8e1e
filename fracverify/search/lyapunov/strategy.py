"""Looks for a Lyapunov function: for every start, for the starts in the region, or near the equilibrium."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.positivity import Undecided, require_all
from fracverify.checker.lyapunov.relaxation import STYLES
from fracverify.checker.lyapunov.subject import ABOUT_A_POINT, MOST_STATES, argument_of
from fracverify.checker.lyapunov.summands import is_algebraic
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.expressions.printing import to_text
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT
from fracverify.search.equilibria import enclosed_equilibrium
from fracverify.search.float_fields import float_field
from fracverify.search.lyapunov import candidates, slow, sublevels
from fracverify.search.lyapunov.candidates import Proposal
from fracverify.search.lyapunov.constants import Trials, constants_of
from fracverify.search.lyapunov.failures import failing_point

_SLOW_UP_TO = 12
_SHARES_OF_THE_LEVEL = (1, Fraction(1, 4), Fraction(1, 100), Fraction(1, 10**4), Fraction(1, 10**8))


def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    search = _search(model, claim, thorough)
    return search.proof() or unknown(claim, search.closest.reason, search.closest.miss)


def prove_globally(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    """Local proofs on parts of the ranges could be about different equilibria."""
    search = _Search(model, claim, thorough=thorough)
    return search.proof(may_be_local=claim == "stable") or unknown(claim, "not proved")


def explanation(model: Model[Dynamics], claim: str) -> Outcome:
    """Why a thorough `prove` has just failed."""
    return _search(model, claim, True).explanation()


def _search(model: Model[Dynamics], claim: str, thorough: bool) -> "_Search":
    return model.derived((_Search, claim, thorough), lambda: _Search(model, claim, thorough=thorough))


@dataclass(frozen=True)
class _Failure:
    argument: Argument | None
    reason: str
    miss: Fraction | None = None


class _Search:
    def __init__(self, model: Model[Dynamics], claim: str, *, thorough: bool) -> None:
        self.typed, self.claim, self.thorough = model, claim, thorough
        self.model = model = model.about(claim)
        self.failures: list[_Failure] = []
        self.trials, self.given = Trials(), model.form.lyapunov
        self.is_covered = False
        """Whether the orders, lags and impulses allow a Lyapunov function at all."""
        with self._noting(None):
            demand(model.form.size <= MOST_STATES, f"the Lyapunov rule takes up to {MOST_STATES} states")
            timing_for(model)
            self.is_covered = True
        self._found: dict[bool, list[Proposal]] = {False: [], True: []}
        """The candidates that were tried for a linear rate, globally and locally."""

    @functools.cached_property
    def rests(self) -> list[Proposal]:
        return candidates.equilibria(self.model, self.claim) if self.is_covered else []

    @property
    def closest(self) -> _Failure:
        return self.failures[0] if self.failures else _Failure(None, "no candidate was found")

    @np.errstate(all="ignore")
    def proof(self, *, may_be_local: bool = True) -> Outcome | None:
        if not self.is_covered:
            return None
        asks_locally = self.claim == "locally-stable" or (
            self.claim == "stable" and bool(self.model.form.region)
        )
        local = may_be_local and asks_locally and bool(self.rests)
        outcome = self._first(self._attempts(local))
        if outcome is None and self.given is not None and not is_algebraic(self.given):
            # Little can be decided of a transcendental function. A proof says what took its place.
            given, failures, self.given = self.given, self.failures, None
            self.failures = []
            outcome = self._first(self._attempts(local))
            self.given, self.failures = given, failures
        return outcome

    def _attempts(self, local: bool) -> Iterator[Proposal]:
        """A linear rate first, and all starts before some."""
        is_plain = self.given is None or is_algebraic(self.given)
        if is_plain:
            yield from self._global()
        if is_plain and local:
            self.failures.clear()
            yield from self._local()
        if self._may_fall_slowly():
            yield from self._slow(local=False)
            yield from self._slow(local=True) if local and is_plain else ()

    def _first(self, attempts: Iterator[Proposal]) -> Outcome | None:
        for evidence in attempts:
            if self.claim == "stable" and self.thorough and "point" not in evidence:
                evidence.update(enclosed_equilibrium(self.model))
            outcome = judge(self.typed, self.claim, {"rule": "lyapunov", **evidence})
            if outcome.verdict == "proved":
                return outcome
            self.failures.insert(0, _Failure(None, outcome.statement, outcome.miss))
        return None

    @np.errstate(all="ignore")
    def explanation(self) -> Outcome:
        form, failure = self.model.form, self.closest
        reason, miss, point = failure.reason, failure.miss, None
        if (argument := failure.argument) is not None:
            if found := failing_point(argument, in_region=self.claim in ABOUT_A_POINT):
                reason, miss, point = found.words, found.miss, found.point
            elif argument.local is not None and argument.local.covers:
                reason = f"on the least sublevel set that holds the region, {reason}"
            name = "The candidate" if self.given else "No Lyapunov function was found. The best candidate,"
            reason = f"{name} V = {to_text(self.given) if self.given else argument.text} fails: {reason}."
            reason += " That rejects the candidate, and does not refute the claim."
        if self.claim in ABOUT_A_POINT and form.region and argument and not self.rests:
            reason += " No equilibrium was found in the region."
        if (
            self.claim == "locally-stable"
            and self.rests
            and not candidates.is_interior(self.model, self.rests[0])
        ):
            reason = "The equilibrium is not proved to lie inside the region, away from its edge. A local "
            reason, point = reason + "proof needs room on every side of it: widen the `region`.", None
        if self.claim == "stable" and (abscissa := self._abscissa()) is not None and abscissa < -1e-7:
            reason += " The Jacobian at the equilibrium looks stable: try the claim `locally-stable`, or "
            reason += "a smaller `region`." if form.region else "give a `region` of starts."
        figures = {"fails_at": point} if point else {}
        return dataclasses.replace(unknown(self.claim, reason, miss), figures=figures)

    def _abscissa(self) -> float | None:
        """The largest real part of an eigenvalue at the equilibrium, along constant histories."""
        with contextlib.suppress(*FAILED_ATTEMPT):
            if self.rests and self.model.form.is_steady:
                point = np.array(self.rests[0]["point"], dtype=float)
                return float(np.linalg.eigvals(float_field(self.model.at().form).jacobian(point)).real.max())
        return None

    def _may_fall_slowly(self) -> bool:
        """A convex V that falls would also fall along the ordinary differential equation."""
        if not self.rests or self.rests[0]["within"]:
            return False
        if self.given is not None:
            return True
        abscissa = self._abscissa()
        return self.model.form.size <= _SLOW_UP_TO and (abscissa is None or abscissa < 1e-7)

    def _subjects(self) -> list[Proposal]:
        if self.claim == "bounded":
            return [{"point": [0] * self.model.form.size}]
        if self.claim == "locally-stable":
            return self.rests[:1]
        # With no point named, the rule shows that any two solutions meet, and that one of them rests.
        return (self.rests[:1] if self.claim == "stable" else []) or [{}]

    def _proposals(self, subjects: list[Proposal], *, local: bool) -> Iterator[tuple[Proposal, Argument]]:
        for subject in subjects:
            fields = []
            for style in reversed(STYLES) if self.claim == "bounded" else STYLES[:2]:
                styled = {**subject, "style": style}
                with self._noting(None):
                    probe = self._argument({**styled, **self._euclidean})
                    probe = sublevels.within(probe, Fraction(1, 10**6)) if local else probe
                    field = ([entry.terms for entry in probe.field], probe.relaxation.unknowns)
                    if field in fields:
                        continue
                    fields.append(field)
                    if self.given is None:
                        functions = candidates.found_functions(self.model, self.claim, styled, local=local)
                    else:
                        functions = iter(
                            [{**styled, **candidates.given_function(self.model, self.claim, styled)}]
                        )
                    for proposal in functions:
                        self._found[local].append(proposal)
                        yield proposal, self._argument(proposal)

    def _global(self) -> Iterator[Proposal]:
        self.trials = Trials()
        for proposal, argument in self._proposals(self._subjects(), local=False):
            with self._noting(argument):
                _require_shape(argument)
                yield self._evidence(proposal, argument)

    def _local(self) -> Iterator[Proposal]:
        """First the candidate whose sublevel set holds the largest ball."""
        self.trials = Trials()
        for rest in self.rests:
            options = []
            for proposal, argument in self._proposals([rest], local=True):
                with self._noting(argument):
                    _require_shape(argument)
                    options += [(proposal, local) for local in self._sublevels(argument)]
            if self.claim != "stable":
                options.sort(key=lambda option: -sublevels.inner_radius(option[1]))
            for proposal, local in options:
                with self._noting(local):
                    yield self._evidence(proposal, local)

    def _sublevels(self, argument: Argument) -> Iterator[Argument]:
        if self.claim == "stable":
            yield sublevels.covering(argument)
            return
        ceiling = sublevels.largest_fitting(argument)
        if self.given is not None and self.model.form.region:
            yield sublevels.within(argument, ceiling)
        with contextlib.suppress(*([Rejected] if self.given and self.model.form.region else [])):
            yield from sublevels.largest_decreasing(argument, ceiling)

    def _slow(self, *, local: bool) -> Iterator[Proposal]:
        self.trials, subject, seen = Trials(), {**self.rests[0], "style": STYLES[0], "strict": {}}, set()
        functions: Iterator[Proposal] = iter([])
        with self._noting(None):
            if self.given is not None:
                functions = iter([candidates.given_function(self.model, self.claim, subject)])
            else:
                probe = self._argument({**subject, **self._euclidean})
                earlier = [
                    {"matrix": proposal["matrix"]} for proposal in self._found[local] if "matrix" in proposal
                ]
                further = slow.further_functions(probe, self.claim, local=local)
                functions = itertools.chain([self._euclidean], further, earlier)
            for function in functions:
                argument = self._argument(proposal := {**subject, **function})
                if argument.text not in seen:
                    seen.add(argument.text)
                    for part in itertools.islice(self._falling_parts(argument, local), 2):
                        yield from self._slowly(proposal, part)

    def _slowly(self, proposal: Proposal, argument: Argument) -> Iterator[Proposal]:
        whole, local = dataclasses.replace(argument, local=None), argument.local is not None
        with self._noting(argument, seemed_to_fall=True):
            _require_shape(whole)
            if "function" in proposal and whole.is_algebraic and self.claim in ABOUT_A_POINT:
                with contextlib.suppress(*FAILED_ATTEMPT):
                    yield self._evidence(
                        {key: proposal[key] for key in proposal if key != "strict"}, argument
                    )
            evidence = {
                **proposal,
                **slow.strict_constants(argument, self.claim, self.trials, thorough=self.thorough),
            }
            yield sublevels.local_evidence(argument, evidence) if local else evidence

    def _falling_parts(self, argument: Argument, local: bool) -> Iterator[Argument]:
        """The sets on which samples show no rise."""
        with self._noting(argument):
            parts: Iterable[Argument] = [argument]
            if local and self.claim == "stable":
                parts = [sublevels.covering(argument)]
            elif local:
                ceiling = sublevels.largest_fitting(argument) if self.model.form.region else Fraction(1)
                parts = (sublevels.within(argument, ceiling * share) for share in _SHARES_OF_THE_LEVEL)
            yield from (part for part in parts if slow.seems_to_fall(part))
            raise Rejected("V does not decrease")

    def _evidence(self, proposal: Proposal, argument: Argument) -> Proposal:
        """With a linear rate."""
        evidence = {**proposal, **constants_of(argument, self.trials, thorough=self.thorough)}
        if argument.local is None:
            return evidence
        if argument.local.covers and (gain := sublevels.gain_of(argument, evidence)) > 1:
            argument = sublevels.covering(dataclasses.replace(argument, local=None), 2 * gain)
            evidence = {**proposal, **constants_of(argument, self.trials, thorough=self.thorough)}
        return sublevels.local_evidence(argument, evidence)

    @property
    def _euclidean(self) -> Proposal:
        return {"matrix": np.eye(self.model.form.size, dtype=int)}

    def _argument(self, proposal: Proposal) -> Argument:
        return argument_of(self.model, self.claim, Evidence(proposal), Ledger())

    @contextlib.contextmanager
    def _noting(self, argument: Argument | None, *, seemed_to_fall: bool = False) -> Iterator[None]:
        try:
            yield
        except FAILED_ATTEMPT as failure:
            reason = str(failure) or "the field has no finite bound that could be proved"
            miss = failure.miss if isinstance(failure, Rejected) else None
            # Then the solver's limit or a far step is the true cause, whatever the sectors gave before.
            is_closest = seemed_to_fall and (isinstance(failure, Undecided) or "implicit step" in reason)
            self.failures.insert(0 if is_closest else len(self.failures), _Failure(argument, reason, miss))


def _require_shape(argument: Argument) -> None:
    if not argument.is_quadratic:
        require_all(argument.convex_and_definite())
