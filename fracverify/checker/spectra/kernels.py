"""From the formula of a distributed delay's kernel to its transform."""

import functools
import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import acb

from fracverify.checker.rule import demand
from fracverify.checker.spectra.float_balls import FloatBalls, above
from fracverify.checker.spectra.transforms import (
    CutGammaKernel,
    GammaKernel,
    KernelPieces,
    KernelTransform,
    Part,
)
from fracverify.exact.balls import precision, to_ball
from fracverify.exact.intervals import INFINITY, ZERO, Interval, at_least
from fracverify.exact.numbers import round_up
from fracverify.expressions.functions import expand
from fracverify.expressions.phases import frequency
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, require_real, slope_range, value_range
from fracverify.expressions.tree import Call, Expr, Name, number, substitute

MOST_PIECES = 192
_FARTHEST = 2**40
_MOST_TERMS, _HIGHEST_POWER = 32, 12
_WAVES: dict[str, list[tuple[complex, complex]]] = {
    "exp": [(1, 1)],
    "cosh": [(0.5, 1), (0.5, -1)],
    "sinh": [(0.5, 1), (-0.5, -1)],
    "cos": [(0.5, 1j), (0.5, -1j)],
    "sin": [(-0.5j, 1j), (0.5j, -1j)],
}
"""Each function of x as a sum of a exp(b x)."""
_Box = Mapping[str, Interval]


class _NoClosedForm(Exception):
    pass


@dataclass(frozen=True)
class _Term:
    """factor s^power exp(-rate s)."""

    factor: acb
    power: Interval
    rate: acb


def kernel_transform(density: Expr, start: Expr, end: Expr | None, ranges: _Box) -> KernelTransform:
    """Of density(s) from `start` to `end`, where None is infinity. It is also proved to be integrable."""
    names = density.names | start.names | (end.names if end else frozenset())
    demand(names <= {"s", *ranges}, f"the kernel {to_text(density)} varies in time")
    return _transform(density, start, end, tuple(item for item in ranges.items() if item[0] in names))


@functools.lru_cache(maxsize=256)
def _transform(
    density: Expr, start: Expr, end: Expr | None, spans: tuple[tuple[str, Interval], ...]
) -> KernelTransform:
    box = dict(spans)
    first, last = value_range(start, box), None if end is None else value_range(end, box)
    demand(
        first.lo >= 0 and (end is None or value_range(end - start, box).lo >= 0),
        "the limits of a distributed delay are not proved to rise from 0 or above",
    )
    try:
        with precision(64), np.errstate(all="ignore"):
            terms = _terms(expand(density), box)
            return KernelTransform(tuple(part for term in terms for part in _parts(term, first, last)))
    except _NoClosedForm:
        return _in_pieces(density, first, last, box)


def _terms(formula: Expr, box: _Box) -> list[_Term]:
    """The formula as a sum, for s > 0."""
    if "s" not in formula.names:
        return [_Term(_constant(formula, box), ZERO, acb(0))]
    if not isinstance(formula, Call):
        return [_Term(acb(1), Interval.point(1), acb(0))]
    left, right = formula.args[0], formula.args[-1]
    match formula.function:
        case "+":
            return _terms(left, box) + _terms(right, box)
        case "-":
            return _terms(left + -right, box)
        case "neg":
            return _terms(left * -1, box)
        case "*":
            return _product(_terms(left, box), _terms(right, box))
        case "/":
            return _product(_terms(left, box), _raised(_terms(right, box), Interval.point(-1)))
        case "sqrt":
            return _raised(_terms(left, box), Interval.point(Fraction(1, 2)))
        case "^" if "s" not in right.names:
            return _raised(_terms(left, box), value_range(right, box))
        case name if name in _WAVES and (slope := frequency(left, "s")) is not None:
            shift, rate = _constant(substitute(left, {"s": number(0)}), box), _constant(slope, box)
            return [_Term((shift * b).exp() * a, ZERO, -rate * b) for a, b in _WAVES[name]]
    raise _NoClosedForm


def _constant(formula: Expr, box: _Box) -> acb:
    return acb(to_ball(value_range(formula, box)))


def _product(left: list[_Term], right: list[_Term]) -> list[_Term]:
    if len(left) * len(right) > _MOST_TERMS:
        raise _NoClosedForm
    return [_Term(a.factor * b.factor, a.power + b.power, a.rate + b.rate) for a in left for b in right]


def _raised(terms: list[_Term], exponent: Interval) -> list[_Term]:
    if _is_small_whole(exponent):
        return functools.reduce(_product, [terms] * int(exponent.lower), [_Term(acb(1), ZERO, acb(0))])
    (term, *others), ball = terms, to_ball(exponent)
    if others or not (term.factor.real > 0 and term.factor.imag.is_zero() and term.rate.imag.is_zero()):
        raise _NoClosedForm
    return [_Term(acb(term.factor.real**ball), term.power * exponent, term.rate * ball)]


def _is_small_whole(span: Interval) -> bool:
    return span.is_point and span.lower.denominator == 1 and 0 <= span.lower <= _HIGHEST_POWER


def _parts(term: _Term, first: Interval, last: Interval | None) -> Iterator[Part]:
    """The term from 0 to `last`, less the term from 0 to `first`."""
    rate = FloatBalls.holding(term.rate)
    if not term.power.lo > -1 or (last is None and not term.rate.real > 0):
        raise _NoClosedForm
    if last is None:
        yield GammaKernel(term.power, FloatBalls.holding(term.factor), rate)
    for end, factor in ((last, term.factor), (first, -term.factor)):
        if end is None or end == ZERO:
            continue
        if _is_small_whole(term.power):
            start, length = FloatBalls.exact([0]), FloatBalls.of([end])
            yield KernelPieces(int(term.power.lower), FloatBalls.holding(factor), rate, start, length)
        else:
            yield CutGammaKernel(term.power, factor, term.rate, end)


@dataclass(frozen=True, order=True)
class _Chord:
    """On `start` to `end` the kernel is near a straight line. The worst comes first."""

    accuracy: Fraction | float
    """Minus a bound on the integral of the difference."""
    start: Fraction
    end: Fraction | float
    at_start: Fraction = Fraction(0)
    slope: Fraction = Fraction(0)


def _in_pieces(density: Expr, first: Interval, last: Interval | None, box: _Box) -> KernelTransform:
    """Straight pieces, and a bound on what they leave out."""
    start, end = first.upper, INFINITY if last is None else max(first.upper, last.lower)
    slivers = [span for span in (first, last) if span is not None and not span.is_point]
    error = sum(value_range(density, {**box, "s": span}).magnitude * 2 * span.radius for span in slivers)
    require_real(density, {**box, "s": Interval(start, end)})
    chords = [_chord(density, start, end, box)]
    while len(chords) < MOST_PIECES and chords[0].accuracy < 0 and chords[0].start < _FARTHEST:
        worst = heapq.heappop(chords)
        cut = 2 * worst.start + 1 if isinstance(worst.end, float) else (worst.start + worst.end) / 2
        for ends in ((worst.start, cut), (cut, worst.end)):
            heapq.heappush(chords, _chord(density, *ends, box))
    demand(chords[0].accuracy > -INFINITY, f"the kernel {to_text(density)} is not proved to be integrable")
    total = float(above(np.array(float(error - sum(chord.accuracy for chord in chords)))))
    finite = [chord for chord in chords if not isinstance(chord.end, float)]

    def column(values: Iterator[Fraction | float]) -> FloatBalls:
        return FloatBalls.of(Interval.point(Fraction(value)) for value in values)

    starts, lengths = column(c.start for c in finite), column(c.end - c.start for c in finite)
    factors = column(c.at_start for c in finite), column(c.slope for c in finite)
    rates = FloatBalls.exact(np.zeros(len(finite)))
    return KernelTransform(
        tuple(
            KernelPieces(power, factor, rates, starts, lengths)
            for power, factor in enumerate(factors)
            if finite
        ),
        total,
    )


def _chord(density: Expr, start: Fraction, end: Fraction | float, box: _Box) -> _Chord:
    if isinstance(end, float):
        return _Chord(-min(_tail(density, start, power, box) for power in (2, Fraction(5, 4))), start, end)
    length, span = end - start, {**box, "s": Interval(start, end)}
    values = value_range(density, span)
    if not values.is_finite:
        return _Chord(-INFINITY, start, end)
    flat = _Chord(-round_up(values.radius * length), start, end, values.middle)
    slopes = slope_range(density, "s", span)
    if not slopes.is_finite:
        return flat
    middle = value_range(density, {**box, "s": Interval.point((start + end) / 2)})
    error = round_up(middle.radius * length + slopes.radius * length**2 / 4)
    return max(flat, _Chord(-error, start, end, middle.middle - slopes.middle * length / 2, slopes.middle))


def _tail(density: Expr, start: Fraction, power: Fraction | int, box: _Box) -> Fraction | float:
    """Bounds the integral of |k| from `start` on, through the supremum of |k| s^power."""
    if start == 0:
        return INFINITY
    try:
        weighted = value_range(density * Name("s") ** power, {**box, "s": at_least(start)})
    except Undefined:
        return INFINITY
    share = value_range(number(start) ** (1 - power) / (power - 1), {}).upper
    return round_up(weighted.magnitude * share) if weighted.is_finite else INFINITY
