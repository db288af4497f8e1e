"""Looks for a Lyapunov function: for every start, or else for a local proof in the region."""

import contextlib
import dataclasses
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fracverify.checker.decay.timing import timing_of
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_continuous_steps
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.positivity import require_all
from fracverify.checker.lyapunov.relaxation import STYLES
from fracverify.checker.lyapunov.subject import MOST_STATES, argument_of
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.checker.rules import lyapunov
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.printing import to_text
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import FAILED_ATTEMPT
from fracverify.search.equilibria import enclosed_equilibrium
from fracverify.search.lyapunov import candidates, sublevels
from fracverify.search.lyapunov.candidates import Proposal
from fracverify.search.lyapunov.constants import Trials, constants_of
from fracverify.search.lyapunov.failures import failing_point


def prove(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    search = _search(model, claim, thorough)
    return search.proof() or unknown(
        claim, search.failures[0][1] if search.failures else "no candidate was found"
    )


def prove_globally(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    """Local proofs on parts of the ranges could be about different equilibria."""
    return _Search(model, claim, thorough=thorough).proof(may_be_local=False) or unknown(claim, "not proved")


def explanation(model: Model[Dynamics], claim: str) -> Outcome:
    """Why a thorough `prove` has just failed."""
    return _search(model, claim, True).explanation()


def _search(model: Model[Dynamics], claim: str, thorough: bool) -> "_Search":
    return model.derived((_Search, claim, thorough), lambda: _Search(model, claim, thorough=thorough))


class _Search:
    def __init__(self, model: Model[Dynamics], claim: str, *, thorough: bool) -> None:
        self.typed, self.claim, self.thorough = model, claim, thorough
        self.model = model = model.about(claim)
        self.failures: list[tuple[Argument | None, str]] = []
        """Each candidate that failed, and why."""
        self.trials = Trials()
        self.given = candidates.usable_function(model.form)
        self.is_covered = False
        """Whether the orders, lags and impulses allow a Lyapunov function at all."""
        with self._noting(None):
            timing = timing_of(model, model.form, model.form.lags)
            demand(model.form.size <= MOST_STATES, f"the Lyapunov rule takes up to {MOST_STATES} states")
            require_continuous_steps(model)
            demand(not timing.keeps, 'no Lyapunov rule holds across jumps with memory = "keep"')
            self.is_covered = True
        self.rests = candidates.equilibria(model) if claim == "stable" and self.is_covered else []

    @np.errstate(all="ignore")
    def proof(self, *, may_be_local: bool = True) -> Outcome | None:
        self.trials = Trials()
        outcome = self._judged(next(self._global(), None)) if self.is_covered else None
        if outcome is None and may_be_local and self.model.form.region and self.rests:
            self.failures.clear()
            outcome = self._judged(self._local(whole_region=self.given is not None))
        return outcome

    def _judged(self, evidence: Proposal | None) -> Outcome | None:
        if evidence is None:
            return None
        if self.claim == "stable" and self.thorough and "point" not in evidence:
            evidence = evidence | enclosed_equilibrium(self.model)
        outcome = judge(self.typed, self.claim, {"rule": "lyapunov", **evidence})
        if outcome.verdict != "proved":
            self.failures.insert(0, (None, outcome.statement))
        return outcome if outcome.verdict == "proved" else None

    @np.errstate(all="ignore")
    def explanation(self) -> Outcome:
        argument, reason = self.failures[0] if self.failures else (None, "no candidate was found")
        given, point = self.given, None
        if argument is not None:
            reason, point = failing_point(argument) or (reason, None)
            name = (
                "No quadratic Lyapunov function was found. The best candidate,"
                if given is None
                else "The candidate"
            )
            reason = f"{name} V = {to_text(given) if given else argument.text} fails: {reason}."
            reason += " That rejects the candidate, and does not refute the claim."
        if self.claim == "stable" and self.model.form.region and argument and not self.rests:
            reason += " No equilibrium was found in the region."
        if self.rests and not any(candidates.is_interior(self.model, rest) for rest in self.rests):
            reason = "The equilibrium is not proved to lie inside the region, away from its edge. A local "
            reason, point = reason + "proof needs room on every side of it: widen the `region`.", None
        if given != self.model.form.lyapunov:
            reason += (
                " The given `lyapunov` was set aside: z3 decides only fractions, roots, abs, min and max."
            )
        if self.rests and (given or not self.model.form.region):
            reason += self._local_hint()
        return dataclasses.replace(unknown(self.claim, reason), figures={"fails_at": point} if point else {})

    def _local_hint(self) -> str:
        evidence = self._local(whole_region=False)
        with contextlib.suppress(*FAILED_ATTEMPT):
            if evidence is not None:
                finding = lyapunov.establish(self.model, self.claim, Evidence(evidence), Ledger())
                where = f"{finding.figures['lyapunov']} <= {decimal_text(finding.figures['level'])}"
                moved = ", measured from the equilibrium" if any(evidence["point"]) else ""
                return (
                    f" A local proof holds where {where}{moved}: give a `region` inside that to certify it."
                )
        return ""

    def _subjects(self) -> list[Proposal]:
        if self.claim == "bounded":
            return [{"point": [0] * self.model.form.size}]
        # With no point named, the rule shows that any two solutions meet, and that one of them rests.
        return self.rests[:1] or [{}]

    def _proposals(self, subjects: list[Proposal], *, local: bool) -> Iterator[tuple[Proposal, Argument]]:
        for subject in subjects:
            fields = []
            for style in reversed(STYLES) if self.claim == "bounded" else STYLES[:2]:
                styled = {**subject, "style": style}
                with self._noting(None):
                    probe = self._argument({**styled, "matrix": np.eye(self.model.form.size, dtype=int)})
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
                    yield from ((proposal, self._argument(proposal)) for proposal in functions)

    def _global(self) -> Iterator[Proposal]:
        for proposal, argument in self._proposals(self._subjects(), local=False):
            with self._noting(argument):
                _require_shape(argument)
                yield {**proposal, **constants_of(argument, self.trials, thorough=self.thorough)}

    def _local(self, *, whole_region: bool) -> Proposal | None:
        """The candidate whose sublevel set holds the largest ball, among those that pass."""
        self.trials = Trials()
        for rest in self.rests:
            options = []
            for proposal, argument in self._proposals([rest], local=True):
                with self._noting(argument):
                    _require_shape(argument)
                    ceiling = sublevels.largest_fitting(argument)
                    sets = (
                        [sublevels.within(argument, ceiling)]
                        if whole_region
                        else sublevels.largest_decreasing(argument, ceiling)
                    )
                    options += [(proposal, local) for local in sets]
            for proposal, local in sorted(options, key=lambda option: -sublevels.inner_radius(option[1])):
                with self._noting(local):
                    return sublevels.local_evidence(
                        local, {**proposal, **constants_of(local, self.trials, thorough=self.thorough)}
                    )
        return None

    def _argument(self, proposal: Proposal) -> Argument:
        return argument_of(self.model, self.claim, Evidence(proposal), Ledger())

    @contextlib.contextmanager
    def _noting(self, argument: Argument | None) -> Iterator[None]:
        try:
            yield
        except FAILED_ATTEMPT as failure:
            known = isinstance(failure, Rejected) or str(failure)
            self.failures.append(
                (argument, str(failure) if known else "the field has no finite bound that could be proved")
            )


def _require_shape(argument: Argument) -> None:
    if not argument.is_quadratic:
        require_all(argument.convex_and_definite())
