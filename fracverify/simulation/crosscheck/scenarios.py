"""The instances of a model that are simulated: corners of its ranges, with schedules and a horizon."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.checker.envelope import AnyEnvelope
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate, float_of
from fracverify.expressions.tree import Call, Expr, rewrite
from fracverify.models.dynamics import Dynamics
from fracverify.models.impulses import Impulses
from fracverify.models.model import Model
from fracverify.simulation.assembler import assemble
from fracverify.simulation.bytecode import Evaluator
from fracverify.simulation.impulses import margin
from fracverify.simulation.lowering import lower
from fracverify.simulation.problem import InitialValueProblem

_MOST_GAPS = 200
_MOST_STEPS = 20_000
LARGE = 100
"""Above this many states there are fewer runs, and no search for a second solution of a step."""


@dataclass(frozen=True, eq=False)
class Scenario:
    form: Dynamics
    problem: InitialValueProblem
    until: float

    def error_of(self, states: Floats) -> Floats:
        """The synchronization error of a state, or of each row. With none, the state itself."""
        return states if self.form.error is None else np.asarray((self._error_map @ states.T).T)

    @property
    def error_gain(self) -> float:
        return float(abs(self._error_map).sum(axis=1).max()) if self.form.error else 1.0

    @property
    def may_swing(self) -> bool:
        """Whether a history that oscillates would be read, and only over a finite stretch."""
        ends = [each.kernel.end for each in self.problem.convolutions]
        return bool(self.problem.delays.lags or ends) and None not in ends

    def is_inside(self, states: Floats) -> NDArray[np.bool_]:
        """Whether each row is in the region."""
        return np.asarray((self._margins(np.ascontiguousarray(states)) >= 0).all(axis=1))

    @functools.cached_property
    def _error_map(self) -> Any:
        return self.form.error and self.form.error.linear_map({})

    @functools.cached_property
    def _margins(self) -> Evaluator:
        margins = [margin(rewrite(condition, _as_inequalities)) for condition in self.form.region]
        return Evaluator(assemble(margins, self.form.states))


def _as_inequalities(node: Call) -> Expr:
    if node.function not in ("==", "!="):
        return node
    equal = Call("and", (Call("<=", node.args), Call(">=", node.args)))
    return equal if node.function == "==" else Call("not", (equal,))


def scenarios(
    model: Model[Any], claim: str, *, envelopes: Sequence[AnyEnvelope], prove_steps: bool
) -> list[Scenario]:
    """The middle of the ranges and some corners; of a family of schedules, the densest and some others."""
    impulses = model.about(claim).form.impulses
    has_family = impulses is not None and impulses.min_gap is not None
    count = 1 if not (model.ranges or has_family) else 2 if model.form.size > LARGE else 4
    random = np.random.default_rng(1)
    found: list[Scenario] = []
    for index in range(count):
        if index == 0 or model.ranges:
            form = _instance(model, index, random).about(claim).form
            problem = lower(form, assume_unique=not prove_steps or form.size > LARGE)
            until = _horizon(form, problem, envelopes)
        varied = problem
        if index and problem.jumps and form.impulses.min_gap is not None:
            schedule = functools.partial(_admissible_times, form.impulses, form.time == "discrete", index)
            varied = dataclasses.replace(problem, jumps=dataclasses.replace(problem.jumps, schedule=schedule))
        found.append(Scenario(form, varied, until))
    return found


def _instance(model: Model[Any], index: int, random: np.random.Generator) -> Model[Any]:
    if index == 0:
        return model.at()
    count = len(model.ranges)
    is_high = {1: np.ones(count), 2: np.zeros(count)}.get(index, random.integers(2, size=count))
    ends = zip(model.ranges.items(), is_high, strict=True)
    return model.at({name: span.upper if high else span.lower for (name, span), high in ends})


def _admissible_times(impulses: Impulses, whole: bool, index: int, until: float) -> Floats:
    """Schedule 1 has the longest gaps, if there is such a thing. The others mix long and short ones."""
    shortest = float_of(impulses.min_gap) if impulses.min_gap else until
    longest = float_of(impulses.max_gap) if impulses.max_gap else 8 * shortest
    count, random = int(until / shortest) + 1, np.random.default_rng(index)
    shares = np.clip(random.uniform(-1, 1.5, count), 0, 1) if index > 1 else np.ones(count)
    gaps = shortest + shares * (longest - shortest)
    times = np.cumsum(np.rint(gaps) if whole else gaps)
    return times[times <= until]


def _horizon(form: Dynamics, problem: InitialValueProblem, envelopes: Sequence[AnyEnvelope]) -> float:
    """Long enough for the bounds to fall and for impulses and delays to act, as far as that is affordable."""
    ends = [each.kernel.end for each in problem.convolutions if each.kernel.end]
    lags = [abs(float(np.nan_to_num(evaluate(lag, {"t": 0.0})))) for lag in (*problem.delays.lags, *ends)]
    impulses, gap = form.impulses, math.inf
    spans = [5 * lag for lag in lags]
    if impulses and (shortest := impulses.every or impulses.min_gap):
        gap = float_of(shortest)
        spans += [6 * float_of(impulses.max_gap or shortest) + float_of(impulses.first or shortest)]
    elif impulses and impulses.times:
        spans += [2 * float_of(impulses.times[min(len(impulses.times), 20) - 1])]
    if form.time == "discrete":
        steps = max(400 if envelopes else 200, *spans, 0)
        return float(int(min(steps, max(40, _MOST_STEPS * (3 / max(3, form.size)) ** 1.5))))
    order = problem.least_order
    fallen = max((envelope.fall_time(order) for envelope in envelopes), default=200 ** (1 / max(order, 0.1)))
    # A field that depends on t costs steps, and a search for its switches, in proportion to the horizon.
    longest = 1e6 if form.is_autonomous else 32.0 if problem.sharp_times else 200.0
    wanted = max(fallen, *spans, 0 if form.is_autonomous and not impulses else min(20, 20 * gap))
    return min(wanted, longest, _MOST_GAPS * gap)
