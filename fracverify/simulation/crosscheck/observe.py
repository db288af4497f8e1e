"""The cross-check of any dynamics."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from fracverify.checker.certificate import Observation
from fracverify.checker.envelope import AnyEnvelope
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, SimulationError
from fracverify.models.claims import CLAIMS
from fracverify.models.model import Model
from fracverify.simulation.bounds import Run, as_float, first_crossing, hold
from fracverify.simulation.crosscheck.experiments import Laboratory
from fracverify.simulation.crosscheck.finite_time import observe_finite_time
from fracverify.simulation.crosscheck.scenarios import scenarios
from fracverify.simulation.crosscheck.settling import observe_settling
from fracverify.simulation.crosscheck.wording import describe
from fracverify.simulation.lowering import member_notes

_WITH_A_DEADLINE = {"finite-time-stable": observe_finite_time, "settles": observe_settling}
_ROWS_FOR_A_TREND = 5
_Measured = tuple[list[Run], list[SimulationError], bool]
"""The runs, why some ended early, and whether they are of pairs of solutions."""


def cross_check(model: Model[Any], outcomes: Mapping[str, Outcome]) -> dict[str, Observation]:
    """What trajectories show about each claim. One that crosses a proved bound raises InternalError."""
    followed = {claim: outcome for claim, outcome in outcomes.items() if _is_followed(claim)}
    measured = _measure_all(model, list(followed.values()))
    seen = {claim: _observation(model, outcome, *measured[claim]) for claim, outcome in followed.items()}
    timed = {claim: check for claim, check in _WITH_A_DEADLINE.items() if claim in outcomes}
    return seen | {claim: check(model, outcomes[claim]) for claim, check in timed.items()}


def runs(model: Model[Any], outcome: Outcome) -> list[Run]:
    """The size of the claim's e along each trajectory that the cross-check tries."""
    return _measure_all(model, [outcome])[outcome.claim][0] if _is_followed(outcome.claim) else []


def _is_followed(claim: str) -> bool:
    """Whether the claim is about how an error behaves in the long run."""
    return claim in CLAIMS and claim not in _WITH_A_DEADLINE


def _envelope(outcome: Outcome) -> AnyEnvelope | None:
    return outcome.envelope if outcome.verdict == "proved" else None


def _measure_all(model: Model[Any], outcomes: Sequence[Outcome]) -> dict[str, _Measured]:
    measured: dict[str, _Measured] = {}
    groups: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(id(model.about(outcome.claim)), []).append(outcome)
    for group in groups.values():
        envelopes = [envelope for outcome in group if (envelope := _envelope(outcome))]
        # A bound for all starts holds for every solution of the steps, so it needs no search for others.
        are_global = len(envelopes) == len(group) and all(each.starts_within is None for each in envelopes)
        try:
            laboratory = Laboratory(
                scenarios(model, group[0].claim, envelopes=envelopes, prove_steps=not are_global)
            )
        except InputError as error:
            measured |= {outcome.claim: ([], [SimulationError(str(error))], False) for outcome in group}
            continue
        measured |= {outcome.claim: _measure(laboratory, outcome, _envelope(outcome)) for outcome in group}
    return measured


def _measure(laboratory: Laboratory, outcome: Outcome, envelope: AnyEnvelope | None) -> _Measured:
    found, failures, is_paired = [], [], False
    for experiment in laboratory.experiments(outcome):
        (run, failure), is_paired = laboratory.measure(experiment), experiment.paired
        if envelope and (row := first_crossing(envelope, run)) is not None and run.clock == "continuous":
            # A rough run raises no alarm. The bound is judged by a careful one, with room for growth.
            until = float(run.time[min(row + 5, len(run.time) - 1)])
            run, failure = laboratory.measure(experiment, until=until)
            run = dataclasses.replace(run, error=run.error * max(as_float(envelope.gain), 1.0))
        if len(run.time) > (1 if envelope else _ROWS_FOR_A_TREND):
            found.append(run)
        if failure:
            failures.append(failure)
    return found, failures, is_paired


def _observation(
    model: Model[Any], outcome: Outcome, found: list[Run], failures: list[SimulationError], is_paired: bool
) -> Observation:
    envelope, tightness = _envelope(outcome), None
    if not found:
        sentences = [] if failures else ["No trajectory could be followed for long enough to compare."]
    elif envelope is None:
        sentences = [describe(outcome.claim, found, is_paired=is_paired)]
    else:
        tightness = max(hold(outcome.claim, envelope, run) for run in found)
        until = max(run.time[-1] for run in found)
        sentences = [f"Each simulated trajectory stays within the bound, up to t = {until:.4g}."]
    if failures:
        count = "One run" if len(failures) == 1 else f"{len(failures)} runs"
        sentences.append(f"{count} could not be completed: {str(failures[0]).rstrip('.')}.")
    if found:
        sentences += member_notes(model.about(outcome.claim).form)
    return Observation(" ".join(sentences), len(found), tightness)
