"""A fuzzy network has one H-differenceable solution. Its cuts, and the true spread, are enclosed.

The solution is x(t) = sum_(s<t) c_(t-s) x(s) + q(W x(t - 1) + p), with c >= 0. It needs orders in [0, 1] and
activations that are continuous on the whole line. The recursion is that of IJOCTA 15(4); the proof is in
docs/rules/fuzzy.md.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.exact.intervals import REAL_LINE, at_least
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.elementary import meet
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import value_range
from fracverify.expressions.structure import is_continuous
from fracverify.families.fuzzy.trusted import affine
from fracverify.families.fuzzy.trusted.model import Fuzzy, FuzzyNetwork
from fracverify.families.fuzzy.trusted.recursion import FuzzyData, Spans, is_exact, recursion
from fracverify.models.model import Model

_DIGITS = 10
_meets = np.frompyfunc(meet, 2, 1)
_EXACT = "The recursion is exact{}: its cuts, which the bounds enclose, are the true spread of the outputs."


def enclosed(model: Model[FuzzyNetwork]) -> FuzzyData:
    return model.derived("enclosed", lambda: FuzzyData(model.form, model.ranges))


def cuts(model: Model[FuzzyNetwork]) -> Spans:
    return model.derived("cuts", lambda: recursion(enclosed(model)))


def spread(model: Model[FuzzyNetwork], cut: int, grid: tuple[int, ...] | None) -> Spans:
    """For one cut, by [time][neuron]. With no grid it is the recursion's, which always holds the spread."""
    if grid is None:
        return np.asarray(cuts(model)[:, :, cut])
    level = model.form.cuts[cut]
    by_forms = model.derived((cut, grid), lambda: affine.spread(enclosed(model), level, grid))
    return np.asarray(_meets(by_forms, cuts(model)[:, :, cut]))


def _apply(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    form: FuzzyNetwork = model.form
    for activation in dict.fromkeys(form.activation):
        value_range(activation, {**model.ranges, "x": REAL_LINE})
        demand(is_continuous(activation, "x"), f"{to_text(activation)} is not proved to be continuous")
    for corners in form.input:
        value_range(corners[0], {**model.ranges, "t": at_least(1)}, whole=("t",))
    exact, spans = is_exact(enclosed(model)), cuts(model)
    exactness = _EXACT.format(" at each value of the ranges" if model.ranges else " here")
    if claim == "well-posed":
        statement = (
            "From `initial` there is exactly one fuzzy solution for all time; it is H-differenceable. "
        )
        remark = exactness if exact else "Its cuts hold the true spread, but may be much wider: see `spread`."
        return Finding("proved", statement + remark, figures=_figures(form, spans, exact))
    demand(len(spans) > form.horizon, f"the cuts pass 1e100 at step {len(spans)}, before the horizon")
    grids = [_read_grid(part, form) for part in evidence.parts("cuts", len(form.cuts))]
    boxes = sum(math.prod(grid) for grid in grids if grid is not None)
    demand(boxes * affine.work_per_box(form) <= affine.MOST_WORK, "the subdivision is past the limit")
    # A cut's data lie within those of the cut below it, and so does its spread.
    spans = _meets.accumulate(np.stack([spread(model, k, grid) for k, grid in enumerate(grids)], 2), axis=2)
    statement = (
        f"Up to step {form.horizon}, every crisp run whose start and input lie in a cut of the data "
        "stays within the bounds for that cut."
    )
    return Finding(
        "proved", f"{statement} {exactness}" if exact else statement, figures=_figures(form, spans, exact)
    )


def _read_grid(evidence: Evidence, form: FuzzyNetwork) -> tuple[int, ...] | None:
    if "grid" not in evidence:
        return None
    counts = evidence.numbers("grid", len(affine.fuzzy_data(form)))
    whole = all(1 <= count <= affine.MOST_WORK and count.denominator == 1 for count in counts)
    demand(whole, "a grid has whole numbers of parts, within the limit")
    return tuple(map(int, counts))


def _figures(form: FuzzyNetwork, spans: Spans, exact: bool) -> dict[str, Any]:
    """The bounds by [cut][time][neuron], as `simulate` gives them."""

    def rounded(end: str, outwards: Any) -> list[list[list[Fraction]]]:
        ends = np.frompyfunc(lambda span: outwards(getattr(span, end), _DIGITS), 1, 1)(
            spans.transpose(2, 0, 1)
        )
        return list(ends.tolist())

    return {
        "exact": exact,
        "horizon": len(spans) - 1,
        "cuts": list(form.cuts),
        "lower": rounded("lower", round_down),
        "upper": rounded("upper", round_up),
    }


RULE = Rule(
    Basis("fuzzy recursion", 1, "a written proof in docs/rules/fuzzy.md"),
    FuzzyNetwork,
    frozenset(Fuzzy.CLAIMS),
    frozenset(("orders", "weights", "activation", "input", "initial", "cuts", "horizon")),
    _apply,
)
