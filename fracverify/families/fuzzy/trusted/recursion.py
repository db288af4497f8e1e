"""The recursion by cuts, rounded outwards, and the sign pattern under which it is exact."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb_mat
from numpy.typing import NDArray

from fracverify.exact.balls import precision, to_ball, to_fraction, to_interval
from fracverify.exact.intervals import Interval
from fracverify.expressions.ranges import Box, value_range
from fracverify.families.fuzzy.trusted.activations import Activation
from fracverify.families.fuzzy.trusted.model import Corners, FuzzyNetwork
from fracverify.special.weights import lag_weights

BITS = 128
_LARGEST_VALUE = 10**100
Balls = NDArray[Any]
Spans = NDArray[Any]
"""An array of `Interval`s."""
Entrywise = Callable[..., NDArray[Any]]

balls: Entrywise = np.frompyfunc(to_ball, 1, 1)
between: Entrywise = np.frompyfunc(
    lambda low, high: Interval(to_interval(low).lo, to_interval(high).hi), 2, 1
)
_lower = np.frompyfunc(lambda span: to_ball(span.lower), 1, 1)
_upper = np.frompyfunc(lambda span: to_ball(span.upper), 1, 1)


@dataclass(frozen=True, eq=False)
class FuzzyData:
    """A network's data as intervals and balls, which hold them for every value of the ranges."""

    form: FuzzyNetwork
    ranges: Box

    @functools.cached_property
    def activations(self) -> list[Activation]:
        distinct = {formula: Activation(formula, self.ranges) for formula in self.form.activation}
        return [distinct[formula] for formula in self.form.activation]

    @functools.cached_property
    def weights(self) -> Spans:
        matrix = self.form.weights
        spans = np.frompyfunc(lambda value: Interval.point(to_fraction(value)), 1, 1)(matrix.numbers)
        for position, formula in matrix.formulas.items():
            spans[position] = value_range(formula, self.ranges)
        return np.asarray(spans)

    @functools.cached_property
    def lags(self) -> Balls:
        """c_j(order_i), by [j][i]."""
        with precision(BITS):
            orders = [to_ball(value_range(order, self.ranges)) for order in self.form.orders]
            return np.array([lag_weights(order, self.form.horizon + 1) for order in orders]).T

    def cut(self, numbers: tuple[Corners, ...], level: Fraction, step: int = 0) -> list[Interval]:
        box = {**self.ranges, "t": Interval.point(step)}
        return [
            Interval(
                value_range(low if low == rise else low * (1 - level) + rise * level, box).lower,
                value_range(high if high == fall else high * (1 - level) + fall * level, box).upper,
            )
            for low, rise, fall, high in numbers
        ]


def recursion(data: FuzzyData) -> Spans:
    """The cuts by [time][neuron][cut], up to the horizon or to the last step with moderate values."""
    form = data.form
    with precision(BITS):
        rising, falling = (
            arb_mat(
                [
                    [to_ball(Interval(part(w.lower, Fraction(0)), part(w.upper, Fraction(0)))) for w in row]
                    for row in data.weights
                ]
            )
            for part in (max, min)
        )
        cuts = [np.array([data.cut(form.initial, level) for level in form.cuts]).T]
        lows, highs = [_lower(cuts[0])], [_upper(cuts[0])]
        for step in range(1, form.horizon + 1):
            inputs = np.array([data.cut(form.input, level, step) for level in form.cuts]).T
            sums = between(
                times(rising, lows[-1]) + times(falling, highs[-1]) + _lower(inputs),
                times(rising, highs[-1]) + times(falling, lows[-1]) + _upper(inputs),
            )
            images = np.array(
                [list(map(q.image, row)) for q, row in zip(data.activations, sums, strict=True)]
            )
            if not is_moderate(images):
                break
            lags = data.lags[step:0:-1, :, None]
            cuts.append(
                between((lags * lows).sum(0) + _lower(images), (lags * highs).sum(0) + _upper(images))
            )
            lows.append(_lower(cuts[-1]))
            highs.append(_upper(cuts[-1]))
    return np.array(cuts)


def times(matrix: arb_mat, columns: Balls) -> Balls:
    return np.array((matrix * arb_mat(columns.tolist())).tolist())


def is_moderate(spans: Spans) -> bool:
    return all(span.is_finite and span.magnitude <= _LARGEST_VALUE for span in spans.flat)


def is_exact(data: FuzzyData) -> bool:
    """Whether nothing is fuzzy, or signs s exist with s_i e_i w_ij s_j >= 0, e_i being q_i's direction."""
    if all(len(set(corners)) == 1 for corners in (*data.form.initial, *data.form.input)):
        return True
    directions = np.array([[q.direction] for q in data.activations])
    may_rise = np.array([[w.hi > 0 for w in row] for row in data.weights])
    may_fall = np.array([[w.lo < 0 for w in row] for row in data.weights])
    alike, opposite = (
        np.where(directions > 0, may_rise, may_fall),
        np.where(directions > 0, may_fall, may_rise),
    )
    signs = _two_colouring(alike | alike.T, opposite | opposite.T)
    products = np.outer(signs, signs)
    return bool(directions.all() and (products[alike] > 0).all() and (products[opposite] < 0).all())


def _two_colouring(alike: NDArray[np.bool_], opposite: NDArray[np.bool_]) -> NDArray[np.int_]:
    """The only candidate, up to the sign of each connected part."""
    signs = np.zeros(len(alike), dtype=int)
    for root in range(len(signs)):
        pending = [] if signs[root] else [root]
        signs[pending] = 1
        while pending:
            i = pending.pop()
            fresh = np.flatnonzero((alike[i] | opposite[i]) & (signs == 0))
            signs[fresh] = np.where(alike[i, fresh], signs[i], -signs[i])
            pending += fresh.tolist()
    return signs
