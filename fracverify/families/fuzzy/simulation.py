"""Fuzzy networks, by the recursion on the two ends of each cut."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.errors import InternalError, SimulationError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import Expr
from fracverify.families.fuzzy.floats import Numeric
from fracverify.families.fuzzy.trusted.model import FuzzyNetwork
from fracverify.families.fuzzy.trusted.recursion import is_exact
from fracverify.families.fuzzy.trusted.rules.fuzzy import enclosed
from fracverify.files import PathLike
from fracverify.models.model import Model
from fracverify.plugins import Displayable
from fracverify.progress import progress
from fracverify.simulation.dispatch import Simulator
from fracverify.simulation.request import check_output_size, read_request
from fracverify.simulation.trajectory import write_csv

_SAMPLES, _ZOOMS = 257, 4


@dataclass(frozen=True, eq=False, repr=False)
class FuzzyTrajectory(Displayable):
    """A fuzzy solution. `lower` and `upper` are by [cut][time][neuron]."""

    REPORT = "families.fuzzy.simulation_report"

    time: Floats
    cuts: Floats
    lower: Floats
    upper: Floats
    exact: bool
    """Whether the cuts are proved to be the true spread of the outputs. They always hold it."""
    model: Model[FuzzyNetwork]

    def to_json(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("time", "cuts", "lower", "upper")}
        return arrays | {"exact": self.exact}

    def to_csv(self, path: PathLike) -> None:
        """A row for each time, and a column for each end of each cut of each neuron."""
        neurons = range(1, self.lower.shape[2] + 1)
        names = [f"x{i}_{end}_{cut:.6g}" for i in neurons for cut in self.cuts for end in ("lower", "upper")]
        rows = np.stack([self.lower, self.upper]).transpose(2, 3, 1, 0).reshape(len(self.time), -1)
        write_csv(path, ("t", *names), self.time, rows)

    def __repr__(self) -> str:
        cuts, rows, size = self.lower.shape
        return f"<fuzzy solution of {size} states, {cuts} cuts, {rows} rows, until {self.time[-1]:g}>"


def simulate(
    model: Model[FuzzyNetwork], until: float, *, tol: float = 1e-8, times: ArrayLike | None = None
) -> FuzzyTrajectory:
    from fracverify.simulation.nabla_batches import add_memory
    from fracverify.simulation.nabla_memory import nabla_modes

    form, request = model.form, read_request("discrete", until, tol, times)
    steps, numeric = int(request.until), Numeric(form)
    check_output_size(steps + 1, 2 * len(form.cuts) * form.size, request.until)
    directions = {
        formula: enclosed(model).activations[own[0]].direction for formula, own in numeric.groups.items()
    }
    inputs, drive = numeric.ends(form.input), numeric.drive(steps)
    rising, falling = np.maximum(numeric.weights, 0).T, np.minimum(numeric.weights, 0).T
    modes, states = nabla_modes(numeric.orders, steps), np.empty((steps + 1, *inputs.shape))
    sums = np.zeros((form.size, 2 * len(form.cuts), modes.ratios.shape[1]))
    states[0], flat = numeric.ends(form.initial), states.reshape(steps + 1, -1, form.size)
    with progress("Simulating", steps) as report, np.errstate(all="ignore"):
        for step in range(1, steps + 1):
            last, state = states[step - 1], states[step]
            # Both ends take the same operations, so a cut that is one point stays one point.
            z = last @ rising + last[::-1] @ falling + inputs + drive(step)
            for formula, own in numeric.groups.items():
                state[:, :, own] = _image(formula, directions[formula], z[:, :, own])
            state += numeric.orders * last
            if step > 1:
                add_memory(modes, sums, flat[step - 2], flat[step])
            if not np.isfinite(state).all():
                raise SimulationError(f"a cut is no longer a finite real interval at t = {step}", step)
            report(step)
    time = np.arange(steps + 1.0) if request.times is None else request.times
    lower, upper = (states if request.times is None else states[time.astype(int)]).transpose(1, 2, 0, 3)
    return FuzzyTrajectory(
        time, np.array(form.cuts, dtype=np.float64), lower, upper, is_exact(enclosed(model)), model
    )


def _image(formula: Expr, direction: int, ends: Floats) -> Floats:
    """The least and the greatest value of an activation between each pair of ends."""
    if direction:
        return np.broadcast_to(evaluate(formula, {"x": ends}), ends.shape)[::direction]
    signs = np.array([1, -1]).reshape(2, 1, 1, 1)
    low, high = (np.stack([end, end])[..., None] for end in ends)
    best = np.full(ends.shape, np.inf)
    for _ in range(_ZOOMS):
        points = low + (high - low) * np.linspace(0, 1, _SAMPLES)
        values = signs * evaluate(formula, {"x": points})
        best, k = np.minimum(best, values.min(axis=-1)), values.argmin(axis=-1, keepdims=True)
        low, high = (np.take_along_axis(points, np.clip(k + d, 0, _SAMPLES - 1), -1) for d in (-1, 1))
    return np.asarray(signs[..., 0] * best)


def cross_check(model: Model[FuzzyNetwork], outcomes: Mapping[str, Outcome]) -> dict[str, Observation]:
    proved = {claim: outcome for claim, outcome in outcomes.items() if outcome.verdict == "proved"}
    return {claim: _hold(model, outcome) for claim, outcome in proved.items()}


def _hold(model: Model[FuzzyNetwork], outcome: Outcome) -> Observation:
    """Crisp runs from each cut of the data must stay within that cut's bounds."""
    numeric, steps = Numeric(model.at().form), outcome.figures["horizon"]
    lower, upper = (
        np.array(outcome.figures[end], dtype=np.float64)[:, :, None] for end in ("lower", "upper")
    )
    runs = [numeric.sampled(cut, steps) for cut in range(len(lower))]
    for cut, states in enumerate(runs):
        # A sensitive network magnifies rounding, by about as much as it magnifies this nudge.
        nudged = numeric.sampled(cut, steps, nudge=1e-12)
        slack = (
            1e-9 * (1 + np.abs(states))
            + np.maximum.accumulate(np.abs(nudged - states).max(axis=(1, 2)))[:, None, None]
        )
        outside = np.argwhere((states < lower[cut] - slack) | (states > upper[cut] + slack))
        if len(outside):
            raise InternalError(
                f"a crisp run leaves the proved bounds for `{outcome.claim}` at t = {outside[0, 0]}"
            )
    count = sum(states.shape[1] for states in runs)
    inner, outer = np.ptp(runs[0][-1], axis=0), (upper - lower)[0, -1, 0]
    telling = inner > 1e-8 * np.abs(runs[0][-1]).max()
    summary = f"{count} crisp runs stayed within the bounds."
    if not telling.any():
        return Observation(summary, count)
    ratio = float((outer[telling] / inner[telling]).max())
    summary += f" At t = {steps} the widest cut is up to {ratio:.4g} times as wide as their spread."
    return Observation(summary, count, min(1.0, 1 / ratio))


SIMULATION = Simulator(simulate, cross_check)
