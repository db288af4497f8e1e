"""A condition on an enclosed solution: `at` one time, or at every time, of which those `until` are tried."""

import re
from fractions import Fraction
from typing import Any

from fracverify.checker.solutions.closed_form import ClosedForm
from fracverify.checker.solutions.problem import State, as_written, named, problem_of
from fracverify.checker.solutions.stepped import MOST_STEPS, Stepped
from fracverify.errors import SimulationError
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.numbers import decimal_text
from fracverify.expressions.conditions import truth
from fracverify.expressions.enclosure import Box, OwnFunctions, enclose
from fracverify.expressions.parser import RELATIONS
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Expr, Number, calls
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED
from fracverify.special.enclosures import decay_enclosure
from fracverify.studies.papers.criterion import stated
from fracverify.studies.statement import MODEL_KEYS, Decision, Entry

KEYS = (*MODEL_KEYS, "at", "until", "versus")
_CONTINUOUS_TIMES = 50
_SECOND_NAMES = re.compile(r"gap|y[1-9]\d*")


def decide(entry: Entry) -> Decision:
    models = _models(entry)
    form, times = models[0].form, _times(entry, models[0].form)
    names = _named(form, [[ZERO] * form.size for _ in models], Fraction(0))
    condition = entry.condition("trajectory", names, {"E": (1,)} if form.order else {})
    try:
        solutions = [_solution(model, times[-1]) for model in models]
        for time in times:
            box, own = _named(form, [solution.at(time) for solution in solutions], time), _decay(form, time)
            holds = truth(condition, box, own)
            found = f"at t = {decimal_text(time)}, where {_sides(condition, box, own)}"
            if holds is False:
                return Decision("refuted", f"On the enclosed solution it fails {found}.")
    except (*DECLINED, SimulationError) as problem:
        return Decision(
            "unknown", f"The solution could not be enclosed: {str(problem) or 'it has no bound'}."
        )
    if "until" in entry.table:
        return Decision(
            "unknown", f"No failure was found up to t = {decimal_text(time)}, which proves nothing."
        )
    if holds and all(solution.is_unique for solution in solutions):
        return Decision("proved", f"On the enclosed solution it holds {found}.")
    doubt = (
        "It holds on one solution, which is not proved the only one," if holds else "It is too close to tell"
    )
    return Decision("unknown", f"{doubt} {found}.")


def _models(entry: Entry) -> list[Model[Any]]:
    versus = entry.table.table("versus", MODEL_KEYS)
    models = [entry.model(), *([entry.model(versus.written)] if versus else [])]
    if not all(isinstance(model.form, Dynamics) for model in models):
        entry.table.fail("trajectory", "needs a network or a `system` model", "Use `claim` or `simulated`.")
    if len({(model.form.size, model.form.time) for model in models}) > 1:
        entry.table.fail("versus", "differs in its size or its kind of time", "Compare like with like.")
    own = models[0].form.states if versus and models[0].form.typed else ()
    for name in filter(_SECOND_NAMES.fullmatch, own):
        entry.table.fail("versus", f"gives `{name}` a second meaning", "Rename that state of the model.")
    return models


def _times(entry: Entry, form: Dynamics) -> list[Fraction]:
    if ("at" in entry.table) == ("until" in entry.table):
        entry.table.fail("trajectory", "needs exactly one of `at` and `until`", "Write, say, until = 10.")
    key = "at" if "at" in entry.table else "until"
    last = entry.time(key)
    if form.time == "discrete" and (last.denominator != 1 or last > MOST_STEPS):
        entry.table.fail(
            key, f"is not a whole number of steps up to {MOST_STEPS}", "For more, use `simulated`."
        )
    count = int(last) if form.time == "discrete" else _CONTINUOUS_TIMES
    return [last] if key == "at" else [last * index / count for index in range(count + 1)]


def _solution(model: Model[Any], until: Fraction) -> Stepped | ClosedForm:
    from fracverify.simulation.api import simulate

    problem = problem_of(model)
    if model.form.time == "continuous":
        return ClosedForm(problem)
    return Stepped(problem, [list(map(Fraction, row)) for row in simulate(model, int(until)).state.tolist()])


def _named(form: Dynamics, states: list[State], time: Fraction) -> dict[str, Interval]:
    """With a second solution, its entries are y1, y2, ..., and `gap` is the norm of the difference."""
    box = as_written(form, states[0]) | {"t": Interval.point(time)}
    for other in states[1:]:
        box |= {f"y{row + 1}": entry for row, entry in enumerate(other)}
        box["gap"] = named([own - its for own, its in zip(states[0], other, strict=True)])["norm"]
    return box


def _decay(form: Dynamics, time: Fraction) -> OwnFunctions:
    """E(z), which rises with z."""
    order = value_range(form.orders[0], {})

    def over(z: Interval) -> Interval:
        least, most = (decay_enclosure(form.time, order, -end, time) for end in (z.lower, z.upper))
        return least.hull(most)

    return {"E": over}


def _sides(condition: Expr, box: Box, own: OwnFunctions) -> str:
    relations = [node for node in calls(condition) if node.function in RELATIONS]
    sides = dict.fromkeys(side for node in relations for side in node.args if not isinstance(side, Number))
    return ", ".join(stated(f"`{to_text(side)}`", enclose(side, box, own=own)) for side in list(sides)[:4])
