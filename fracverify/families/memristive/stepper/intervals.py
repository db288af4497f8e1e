"""A memristive network, interval by interval."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fracverify.errors import InputError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of, floats_of
from fracverify.families.memristive.stepper import flow
from fracverify.families.memristive.stepper.deviation import Deviation
from fracverify.families.memristive.trusted.network import (
    MemristiveNetwork,
    SwitchedWeights,
)

MOST_INTERVALS = 10**6
MOST_STEPS = 10**8
_FAULTS = {
    flow.CHATTERING: "the weights switch without end",
    flow.OVERFLOWED: "the sizes in the model are too far apart for floating point",
    flow.UNDETERMINED: "the state slides along several thresholds, with weights that this does not determine",
}


def _inner_and_jump(weights: SwitchedWeights) -> tuple[Floats, Floats]:
    inner, outer = weights.inner.evaluated({}), weights.outer.evaluated({})
    if not (np.isfinite(inner).all() and np.isfinite(outer).all()):
        raise SimulationError("a weight is not a finite real number")
    return inner, outer - inner


class _Output(NamedTuple):
    times: Floats
    rows: Floats
    report: Callable[[float], None]


class Stepper:
    """For a network with no ranges."""

    def __init__(self, network: MemristiveNetwork, tol: float) -> None:
        self.decay, self.slope, self.corner, self.threshold, self.lengths, self.advances, self.initial = map(
            floats_of,
            (
                *(network.decay, network.slope, network.corner, network.threshold),
                *(network.intervals, network.advances, network.initial),
            ),
        )
        self.transform = network.transform.evaluated({}) * float_of(network.gain)
        self.input, self.by_target, self.tol = floats_of(network.input), network.by_target, tol
        inner, jump = _inner_and_jump(network.present)
        past, past_jump = _inner_and_jump(network.deviating)
        self.deviates, level = bool(past.any() or past_jump.any()), self.slope * self.corner
        jump_reach = abs(past_jump) @ level
        self.deviation = Deviation(past, past_jump, self.threshold, self.by_target, self.output, jump_reach)
        present = abs(inner) + abs(jump)
        self.reach = (present + abs(past)) @ level + jump_reach
        speed = (self.decay + present @ self.slope).max()
        if not np.isfinite(speed + (self.reach + self.transform @ self.input + self.initial).sum()):
            raise SimulationError("an entry of the model is not a finite real number")
        unit = min(1.0, self.corner.min(), self.threshold.min())
        if unit < np.finfo(float).smallest_normal:
            raise SimulationError(_FAULTS[flow.OVERFLOWED])
        threshold = np.where(jump.any(axis=int(self.by_target)), self.threshold, np.inf)
        self.neurons = flow.Neurons(
            *(self.decay, self.slope, self.corner, threshold, inner.T.copy(), jump.T.copy()),
            by_target=self.by_target,
            longest_step=2 / speed,
            precision=max(tol / 100, 1e-14),
            unit=unit,
        )

    def output(self, state: Floats) -> Floats:
        return self.slope * np.clip(state, -self.corner, self.corner)

    def run(
        self, start: Floats, probe: Floats, times: Floats, report: Callable[[float], None] = lambda time: None
    ) -> Floats:
        """The states at the given times, which rise from 0."""
        until, drive = float(times[-1]), self.transform @ probe
        self._check_length(until)
        state = start.astype(np.float64)
        output, unforeseen = _Output(times, np.tile(state, (len(times), 1)), report), np.zeros(len(state))
        if not self.deviates:
            self._flow(drive, state, 0.0, until, output)
            return output.rows
        for begin, read, end in self._intervals(until):
            if read > begin:
                # The weights will have about the effect that they had on the last interval.
                unweighted = state + self._response(read - begin) * (drive - self.decay * state)
                forcing = self._look_ahead(drive, state, unweighted + unforeseen, (begin, read), output)
                unforeseen = state - unweighted
            else:
                forcing = drive + self.deviation.term(state, 1.0 * (abs(state) > self.threshold))
            self._flow(forcing, state, read, min(end, until), output)
        return output.rows

    def _intervals(self, until: float) -> Iterator[tuple[float, float, float]]:
        """The start of each, the time that it reads, and its end."""
        ends, begin = np.cumsum(self.lengths).tolist(), 0.0
        for cycle in itertools.count():
            for offset, advance in zip(ends, self.advances.tolist(), strict=True):
                end = cycle * ends[-1] + offset
                yield begin, min(end, begin + advance * (end - begin)), end
                if (begin := end) >= until:
                    return

    def _check_length(self, until: float) -> None:
        too_many = self.deviates and until > MOST_INTERVALS * self.lengths.mean()
        span = max(until, (self.lengths * self.advances).max() * self.deviates)
        if too_many or span > MOST_STEPS * self.neurons.longest_step:
            raise InputError(
                f"the run is past the limit of {MOST_INTERVALS} intervals and {MOST_STEPS} steps",
                key="until",
                value=until,
                remedy="Shorten it.",
            )

    def _flow(self, forcing: Floats, state: Floats, time: float, end: float, output: _Output) -> None:
        steps = max(500, 500_000 // len(state))
        while time < end:
            first = output.times.searchsorted(time, side="right")
            times, rows = output.times[first:], output.rows[first:]
            time, status = flow.advance(self.neurons, forcing, state, time, end, times, rows, steps)
            status = status if np.isfinite(state).all() else flow.OVERFLOWED
            if status != flow.RUNNING:
                raise SimulationError(f"near t = {time:.6g}, {_FAULTS[status]}", time)
            output.report(time)

    def _look_ahead(
        self, drive: Floats, state: Floats, guess: Floats, span: tuple[float, float], output: _Output
    ) -> Floats:
        """Moves `state` to the point that the interval reads, and gives the interval's forcing."""
        start, forcing = state.copy(), np.full(len(state), np.nan)

        def arrive(term: Floats) -> Floats:
            if not np.array_equal(drive + term, forcing):
                forcing[:], state[:] = drive + term, start
                self._flow(forcing, state, *span, output)
            return state

        allowed = self.tol / 10 * np.maximum(np.maximum(abs(start), abs(guess)), self.neurons.unit)
        error = self.deviation.solve(arrive, guess, self._response(span[1] - span[0]), allowed)
        if error is not None:
            raise SimulationError(
                f"the advanced argument did not converge on the interval from t = {span[0]:.6g} "
                f"(residual {error:.2g}). Shorten `interval`, or lower `advance`",
                span[0],
            )
        return forcing

    def _response(self, duration: float) -> Floats:
        return np.asarray(-np.expm1(-self.decay * duration) / self.decay)
