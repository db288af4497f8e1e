"""The cross-check of networks and systems."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from fracverify.checker.certificate import Observation
from fracverify.checker.envelope import AnyEnvelope
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError, SimulationError
from fracverify.models.model import Model
from fracverify.simulation.bounds import Run, as_float, first_crossing, hold
from fracverify.simulation.crosscheck.experiments import Laboratory
from fracverify.simulation.crosscheck.scenarios import scenarios
from fracverify.simulation.crosscheck.wording import describe

_ROWS_FOR_A_TREND = 5
_Measured = tuple[list[Run], list[SimulationError]]


def cross_check(model: Model[Any], outcomes: Mapping[str, Outcome]) -> dict[str, Observation]:
    """What trajectories show about each claim. One that crosses a proved bound raises InternalError."""
    measured = _measure_all(model, list(outcomes.values()))
    return {claim: _observation(model, outcome, *measured[claim]) for claim, outcome in outcomes.items()}


def runs(model: Model[Any], outcome: Outcome) -> list[Run]:
    """The size of the claim's e along each trajectory that the cross-check tries."""
    return _measure_all(model, [outcome])[outcome.claim][0]


def _envelope(model: Model[Any], outcome: Outcome) -> AnyEnvelope | None:
    return outcome.envelope if outcome.verdict == "proved" else None


def _measure_all(model: Model[Any], outcomes: Sequence[Outcome]) -> dict[str, _Measured]:
    measured: dict[str, _Measured] = {}
    for follower in (False, True):
        group = [outcome for outcome in outcomes if (outcome.claim == "synchronizes") == follower]
        if not group:
            continue
        envelopes = [envelope for outcome in group if (envelope := _envelope(model, outcome))]
        # A bound for all starts holds for every solution of the steps, so it needs no search for others.
        are_global = len(envelopes) == len(group) and all(each.starts_within is None for each in envelopes)
        try:
            laboratory = Laboratory(
                scenarios(model, follower=follower, envelopes=envelopes, prove_steps=not are_global)
            )
        except InputError as error:
            measured |= {outcome.claim: ([], [SimulationError(str(error))]) for outcome in group}
            continue
        measured |= {
            outcome.claim: _measure(laboratory, outcome, _envelope(model, outcome)) for outcome in group
        }
    return measured


def _measure(laboratory: Laboratory, outcome: Outcome, envelope: AnyEnvelope | None) -> _Measured:
    found, failures = [], []
    for experiment in laboratory.experiments(outcome):
        run, failure = laboratory.measure(experiment)
        if envelope and (row := first_crossing(envelope, run)) is not None and run.clock == "continuous":
            # A rough run raises no alarm. The bound is judged by a careful one, with room for growth.
            until = float(run.time[min(row + 5, len(run.time) - 1)])
            run, failure = laboratory.measure(experiment, until=until)
            run = dataclasses.replace(run, error=run.error * max(as_float(envelope.gain), 1.0))
        if len(run.time) > (1 if envelope else _ROWS_FOR_A_TREND):
            found.append(run)
        if failure:
            failures.append(failure)
    return found, failures


def _observation(
    model: Model[Any], outcome: Outcome, found: list[Run], failures: list[SimulationError]
) -> Observation:
    envelope, tightness = _envelope(model, outcome), None
    if not found:
        sentences = [] if failures else ["No trajectory could be followed for long enough to compare."]
    elif envelope is None:
        sentences = [describe(outcome.claim, found)]
    else:
        tightness = max(hold(outcome.claim, envelope, run) for run in found)
        until = max(run.time[-1] for run in found)
        sentences = [f"Each simulated trajectory stays within the bound, up to t = {until:.4g}."]
    if failures:
        count = "One run" if len(failures) == 1 else f"{len(failures)} runs"
        sentences.append(f"{count} could not be completed: {str(failures[0]).rstrip('.')}.")
    return Observation(" ".join(sentences), len(found), tightness)
