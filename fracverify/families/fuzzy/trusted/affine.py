"""The true spread of the outputs, enclosed by affine forms.

A form is a row: its centre, then its coefficient for each symbol that ranges over [-1, 1]. Each fuzzy
datum is one symbol for the whole run, so its repeated occurrences cancel as they really do.
"""

import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat

from fracverify.exact.balls import precision, to_ball
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.families.fuzzy.trusted.activations import even_nodes
from fracverify.families.fuzzy.trusted.model import FuzzyNetwork
from fracverify.families.fuzzy.trusted.recursion import (
    BITS,
    Balls,
    Entrywise,
    FuzzyData,
    Spans,
    balls,
    between,
    is_moderate,
    times,
)

MOST_WORK = 50_000_000
_middles: Entrywise = np.frompyfunc(arb.mid, 1, 1)
_radii: Entrywise = np.frompyfunc(arb.rad, 1, 1)
_hulls = np.frompyfunc(Interval.hull, 2, 1)


def fuzzy_data(form: FuzzyNetwork) -> list[int]:
    """Which of the starts, followed by the inputs, are not crisp."""
    return [k for k, corners in enumerate((*form.initial, *form.input)) if len(set(corners)) > 1]


def work_per_box(form: FuzzyNetwork) -> int:
    steps = max(form.horizon, 1)
    symbols = len(fuzzy_data(form)) + form.size * steps // 2
    return form.size * steps * (2000 + symbols * (steps // 2 + 8 + form.size // 20))


def spread(data: FuzzyData, level: Fraction, grid: Sequence[int]) -> Spans:
    """By [time][neuron], from a run on each box of a grid with that many parts along each fuzzy datum."""
    form = data.form
    whole = [*data.cut(form.initial, level), *data.cut(form.input, level, 1)]
    parts = [_parts(whole[k], count) for k, count in zip(fuzzy_data(form), grid, strict=True)]
    with precision(BITS):
        weights = arb_mat(balls(data.weights).tolist())
        runs = [_run(data, weights, level, box) for box in itertools.product(*parts)]
    return np.asarray(_hulls.reduce(np.array(runs)))


def _parts(span: Interval, count: int) -> list[Interval]:
    return [Interval(*ends) for ends in itertools.pairwise(even_nodes(span, count))]


def _run(data: FuzzyData, weights: arb_mat, level: Fraction, box: Sequence[Interval]) -> Spans:
    form, size = data.form, data.form.size
    states = [_given(data, level, box, 0)[:size]]
    spans = np.full((form.horizon + 1, size), REAL_LINE)
    spans[0] = _spans(states[0])
    for step in range(1, form.horizon + 1):
        state = times(weights, states[-1])
        state[:, : len(box) + 1] += _given(data, level, box, step)[size:]
        sums = _spans(state)
        if not is_moderate(sums):
            break
        for row, activation, span in zip(state, data.activations, sums, strict=True):
            if not is_moderate(np.array([activation.image(span)])):
                return spans
            slope, rest = activation.line(span)
            row *= to_ball(slope)
            row[0] += to_ball(rest)
        for lags, past in zip(data.lags[step:0:-1], states, strict=True):
            state[:, : past.shape[1]] += lags[:, None] * past
        # All that the balls' radii hold becomes one fresh symbol for each neuron.
        states.append(np.hstack([_middles(state), np.diag(_radii(state).sum(axis=1))]))
        spans[step] = _spans(states[-1])
    return spans


def _given(data: FuzzyData, level: Fraction, box: Sequence[Interval], step: int) -> Balls:
    """The forms of the starts, followed by those of the inputs at a step. Step 0 has no input."""
    form = data.form
    forms = np.full((2 * form.size, len(box) + 1), arb(0))
    forms[:, 0] = balls(np.array([*data.cut(form.initial, level), *data.cut(form.input, level, step or 1)]))
    for symbol, (k, span) in enumerate(zip(fuzzy_data(form), box, strict=True), 1):
        forms[k, 0], forms[k, symbol] = to_ball(span.middle), to_ball(span.radius)
    return forms


def _spans(forms: Balls) -> Spans:
    reaches = np.abs(forms[:, 1:]).sum(axis=1)
    return between(forms[:, 0] - reaches, forms[:, 0] + reaches)
