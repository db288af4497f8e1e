"""Evidence for the claims about a fuzzy network: how finely to subdivide each cut of its data."""

import math
from typing import Any

import numpy as np

from fracverify.checker.kernel import Outcome, judge
from fracverify.exact.matrices import Floats
from fracverify.families.fuzzy.floats import Numeric
from fracverify.families.fuzzy.trusted import affine
from fracverify.families.fuzzy.trusted.model import FuzzyNetwork
from fracverify.families.fuzzy.trusted.rules.fuzzy import spread
from fracverify.models.model import Model
from fracverify.search.dispatch import Search

_TIGHT_ENOUGH = 1.2
_FIRST_WORK = 30_000_000
_REFINING_WORK = 12_000_000


def decide(model: Model[FuzzyNetwork], claim: str, *, thorough: bool = True) -> Outcome:
    """Subdivision tightens the bounds and changes no verdict, so it is only done if `thorough`."""
    posed = model.derived("well-posed", lambda: judge(model, "well-posed", {"rule": "fuzzy"}))
    if claim == "well-posed":
        return posed
    parts: list[dict[str, Any]] = [{} for _ in model.form.cuts]
    if thorough and posed.verdict == "proved" and posed.figures["horizon"] == model.form.horizon:
        exact = posed.figures["exact"]
        # An exact recursion still counts each occurrence of a range by itself.
        grids = [] if exact and not model.ranges else _grids(model, 0 if exact else _REFINING_WORK)
        parts[: len(grids)] = [{"grid": grid} for grid in grids]
    return judge(model, claim, {"rule": "fuzzy", "cuts": parts})


def _grids(model: Model[FuzzyNetwork], work: int) -> list[tuple[int, ...]]:
    """From the widest cut inwards, each with half of the work that is left. The rest keep the recursion."""
    form, numeric = model.form, Numeric(model.at().form)
    cost = affine.work_per_box(form)
    grids, boxes_left = [], work // cost
    for cut in range(min(len(form.cuts), _FIRST_WORK // cost)):
        grid, allowance = (1,) * len(affine.fuzzy_data(form)), boxes_left // 2
        while 2 * math.prod(grid) <= allowance and not _is_tight(model, numeric, cut, grid):
            k = int(np.argmax(_influences(numeric, cut)[affine.fuzzy_data(form)] / grid))
            grid = (*grid[:k], 2 * grid[k], *grid[k + 1 :])
            allowance, boxes_left = allowance - math.prod(grid), boxes_left - math.prod(grid)
        grids.append(grid)
    return grids


def _is_tight(model: Model[FuzzyNetwork], numeric: Numeric, cut: int, grid: tuple[int, ...]) -> bool:
    inner = np.ptp(numeric.sampled(cut, model.form.horizon), axis=1)
    outer = np.array([[2 * float(span.radius) for span in row] for row in spread(model, cut, grid)])
    return bool(inner.max() == 0 or np.all(outer <= _TIGHT_ENOUGH * inner + 1e-3 * inner.max()))


def _influences(numeric: Numeric, cut: int) -> Floats:
    """How far each datum alone can move the run."""
    (low, high), steps = numeric.box(cut), numeric.form.horizon
    middle, moves = (low + high) / 2, np.diag(high - low) / 2
    with np.errstate(all="ignore"):
        changes = np.abs(numeric.runs(middle + moves, steps) - numeric.runs(middle - moves, steps))
    return np.asarray(np.nan_to_num(changes).max(axis=(0, 2)))


SEARCH = Search(decide, decide, lambda model, claim, *, thorough: None, has_bounds=False)
