"""Evidence for the claims about a zeroing network."""

import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.checker.rule import Rejected
from fracverify.errors import InputError
from fracverify.expressions.ranges import Box, Undefined
from fracverify.families.zeroing.gaps import suspects
from fracverify.families.zeroing.trusted.blocks import pairs
from fracverify.families.zeroing.trusted.cover import Stuck
from fracverify.families.zeroing.trusted.model import Sylvester
from fracverify.families.zeroing.trusted.rules.sylvester import close_pairs, demand_solvable
from fracverify.models.model import Model
from fracverify.search.dispatch import Search

Proposal = dict[str, Any]
_TAILS = 4
_SCAN = np.concatenate([np.linspace(0, 40, 801), np.geomspace(40.1, 1e9, 400)])
_MOST_CORNERS = 8


def decide(model: Model[Sylvester], claim: str) -> Outcome:
    if claim == "settles" and model.form.activation == "linear":
        return judge(model, claim, _at(model, {}, {"rule": "sylvester-failure", "because": "linear"}))
    found = model.derived("evidence of solvability", lambda: _solvability(model))
    return unknown(claim, found) if isinstance(found, str) else judge(model, claim, found)


def _solvability(model: Model[Sylvester]) -> Proposal | str:
    """Evidence either way, or the reason why there is none."""
    try:
        refutation = _refutation(model, {}, _SCAN) if close_pairs(model) else None
        return refutation or _by_covers(model)
    except (Rejected, Undefined, InputError) as problem:
        return _refutation(model, {}, _SCAN) or _at_corners(model) or str(problem)


def _by_covers(model: Model[Sylvester]) -> Proposal:
    """Where a cover is stuck, the equation is singular, or time itself must be split beyond that place."""
    tail = Fraction(0)
    for attempts_left in reversed(range(_TAILS)):
        try:
            demand_solvable(model, tail)
            break
        except Stuck as stuck:
            if refutation := _near(model, stuck.cell):
                return refutation
            if not attempts_left or "t" not in stuck.cell or not tail <= stuck.cell["t"].lo < 10**4:
                raise
            tail = Fraction(4 * math.ceil(stuck.cell["t"].lower) + 8)
    return {"rule": "sylvester", "tail": tail}


def _near(model: Model[Sylvester], cell: Box) -> Proposal | None:
    values = {name: cell[name].middle.limit_denominator(10**6) for name in model.ranges if name in cell}
    values = {name: value for name, value in values.items() if value in model.ranges[name]}
    time = float(cell["t"].lo) if "t" in cell else 0.0
    offsets = np.geomspace(1e-12 * (1 + time), 10 + time / 10, 100)
    times = np.concatenate([time - offsets, time + offsets, time + np.linspace(0, 40, 801)])
    return _refutation(model, values, np.unique(np.maximum(times, 0)))


def _at_corners(model: Model[Sylvester]) -> Proposal | None:
    ends = ([(name, span.lower), (name, span.upper)] for name, span in model.ranges.items())
    corners = itertools.islice(itertools.product(*ends), _MOST_CORNERS if model.ranges else 0)
    return next(filter(None, (_refutation(model, dict(corner), _SCAN) for corner in corners)), None)


def _refutation(model: Model[Sylvester], values: dict[str, Fraction], times: Any) -> Proposal | None:
    try:
        instance = model.at(values)
    except InputError:
        return None
    for index, pair in enumerate(pairs(instance.form)):
        for witness in _witnesses(suspects(pair, times) if pair.names else [0.0]):
            proposal = {"rule": "sylvester-failure", "pair": index, **witness}
            if judge(instance, "solvable", proposal).verdict == "refuted":
                return _at(model, values, proposal)
    return None


def _witnesses(times: Iterable[float]) -> Iterator[Proposal]:
    for time in times:
        for times_pi, value in ((False, time), (True, time / math.pi)):
            guesses = dict.fromkeys(Fraction(value).limit_denominator(10**digits) for digits in (0, 2, 4, 6))
            for guess in guesses:
                if abs(guess - Fraction(value)) <= 1e-3 * (1 + value):
                    yield {"because": "singular", "time": guess, "times_pi": times_pi}
        for digits in (9, 6, 3, 13):
            unit = Fraction(10) ** (len(str(int(time))) - 1 - digits)
            middle = round(Fraction(time) / unit) * unit
            yield {"because": "crossing", "between": [max(middle - unit, Fraction(0)), middle + unit]}


def _at(model: Model[Sylvester], values: dict[str, Fraction], refutation: Proposal) -> Proposal:
    if not model.ranges:
        return refutation
    middles = {name: span.middle for name, span in model.ranges.items()}
    return {"rule": "instance", "values": middles | values, "evidence": refutation}


SEARCH = Search(decide)
