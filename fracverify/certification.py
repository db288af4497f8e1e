"""Search, check, cross-check."""

import functools
from collections.abc import Iterable
from typing import Any

from fracverify.checker.certificate import Result
from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model, require_model
from fracverify.search.dispatch import search_for
from fracverify.search.neighbours import hints
from fracverify.simulation.dispatch import simulator_for


def certify(
    model: Model[Any], claims: Iterable[str] | str | None = None, *, cross_check: bool = True
) -> Result:
    """Prove or refute each claim, by default those of the model file or of the model's structure.

    With `cross_check`, trajectories are held against each proved bound; a crossing raises
    InternalError. They also supply what was seen for each `unknown`.
    """
    require_model(model)
    outcomes = {claim: decide(model, claim) for claim in model.claims(claims)}
    moving = {claim: outcome for claim, outcome in outcomes.items() if claim not in model.statements}
    seen = simulator_for(model).cross_check(model, moving) if cross_check and moving else {}
    return Result(model, outcomes, seen)


def decide(model: Model[Any], claim: str) -> Outcome:
    return search_for(model, claim).decide(model, claim)


def prove_quickly(model: Model[Any], claim: str) -> Outcome:
    """For scans over many models: any proof will do, and no time goes into explaining a failure."""
    prove = search_for(model, claim).prove
    return prove(model, claim, thorough=False) if prove else decide(model, claim)


def prove_thoroughly(model: Model[Any], claim: str) -> Outcome:
    """The proof that `decide` would give, with no time spent on a counterexample."""
    prove = search_for(model, claim).prove
    return prove(model, claim, thorough=True) if prove else decide(model, claim)


def decide_quickly(model: Model[Any], claim: str) -> Outcome:
    """The verdict of `decide`, with less care for the envelope."""
    refute = search_for(model, claim).refute
    if model.ranges or refute is None:
        return decide(model, claim)
    refutation = functools.cache(lambda: refute(model, claim, thorough=False))
    # In a scan, the last verdict is the likeliest.
    outcome = (hints().get((decide_quickly, claim)) and refutation()) or prove_quickly(model, claim)
    if outcome.verdict == "unknown":
        outcome = refutation() or outcome
    hints()[decide_quickly, claim] = outcome.verdict == "refuted"
    return outcome


def refute_throughout(model: Model[Any], claim: str) -> Outcome | None:
    """A refutation that holds at every value of the model's ranges, if its kind can look for one."""
    refute = search_for(model, claim).refute_throughout
    return refute(model, claim) if refute else None
