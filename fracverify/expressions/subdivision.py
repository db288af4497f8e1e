"""Tightens an enclosure by splitting the box where its ends come from.

The result is the hull over pieces that cover the box, so it is sound wherever the splitting stops.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from fracverify.exact.intervals import INFINITY, REAL_LINE, End, Interval
from fracverify.exact.numbers import bits
from fracverify.expressions.elementary import Undefined, meet
from fracverify.expressions.enclosure import Box
from fracverify.expressions.pieces import Piece, SharedWork
from fracverify.expressions.tree import Expr

WORK = 8000
"""Interval operations that may go into tightening one enclosure."""
WORK_IN_ALL = 40_000
"""The same for all parts of a formula together, and for proving that it is real."""
_FAR = 2**40
_NARROWEST = Fraction(1, 2**40)


@dataclass(frozen=True, eq=False)
class _Part:
    piece: Piece
    expr: Expr
    span: Interval | None
    """None if the formula is not proved real on the piece."""


def decade(value: End) -> Fraction:
    """A power of ten within a factor of about ten of a positive fraction."""
    top, bottom = value.as_integer_ratio()
    return Fraction(10) ** math.floor(math.log10(top) - math.log10(bottom))


def subdivide(expr: Expr, box: Box, space: SharedWork, known: Interval | None) -> Interval:
    """`known` is an enclosure that is already proved, if there is one."""
    return _Search(expr, box, space, known).run()


class _Search:
    def __init__(self, expr: Expr, box: Box, space: SharedWork, known: Interval | None) -> None:
        self._box, self._space = box, space
        self._reached: dict[int, End] = {-1: -INFINITY, 1: -INFINITY}
        """The largest values of -f and of f that samples have shown."""
        self._parts = [self._part(expr, box, known)]

    def run(self) -> Interval:
        while doubtful := next((part for part in reversed(self._parts) if part.span is None), None):
            if self._space.work > WORK_IN_ALL or not self._split(doubtful):
                raise Undefined
        sides, budget = [-1, 1], min(self._space.work + WORK, WORK_IN_ALL)
        while sides and self._space.work < WORK_IN_ALL:
            side = sides.pop(0)
            worst = max(self._parts, key=lambda part: _end(part, side))
            end = _end(worst, side)
            # Cuts at kinks are few and make a piecewise linear formula exact, so they go on for longer.
            refine = end > self._goal(side) and self._space.work < budget
            if end > self._reached[side] and self._split(worst, kinks_only=not refine):
                sides.append(side)
        return Interval(-self._result(-1), self._result(1))

    def _result(self, side: int) -> End:
        end = max(_end(part, side) for part in self._parts)
        if isinstance(end, float) or bits(end) <= 12 or end == self._reached[side]:
            return end
        unit = min(self._tolerance(side, end), decade(abs(end))) / 10
        return math.ceil(end / unit) * unit

    def _goal(self, side: int) -> End:
        """A little beyond the samples; but a sign, and a round value that is taken, are kept exactly."""
        reached = self._reached[side]
        if isinstance(reached, float):
            return reached
        unit = self._tolerance(side, reached)
        return Fraction(0) if -unit < reached <= 0 else reached + (unit / 2 if reached % unit else 0)

    def _tolerance(self, side: int, end: Fraction) -> Fraction:
        """Small beside both the end itself and the spread of the values."""
        size, other = max(abs(end), Fraction(1, 100)), self._reached[-side]
        spread = size if isinstance(other, float) else max(end + other, size / 10**26)
        return decade(min(size, spread)) / Fraction(10) ** self._space.digits

    def _part(self, expr: Expr, box: Box, known: Interval | None) -> _Part:
        piece = Piece(box, self._space)
        try:
            branch = piece.resolved(expr)
            # Extremes often lie at 0 or 1, where only the second derivative shows them exactly.
            is_round = len(box) == 1 and any({0, 1} & {abs(span.lo), abs(span.hi)} for span in box.values())
            span = piece.bound(branch, order=2 if is_round else 1)
        except Undefined:
            return _Part(piece, expr, known)
        finally:
            self._space.work += piece.work
        for sample in (*piece.samples, *piece.limits(branch)):
            self._reached = {-1: max(self._reached[-1], -sample.hi), 1: max(self._reached[1], sample.lo)}
        return _Part(piece, branch, meet(span, known or REAL_LINE))

    def _split(self, part: _Part, *, kinks_only: bool = False) -> bool:
        box, marks = part.piece.box, sorted(part.piece.landmarks(part.expr, kinks_only))
        cut = marks[len(marks) // 2] if marks else None if kinks_only else self._halving(part)
        if cut is None:
            return False
        name, point = cut
        below, above = point, point
        if name in self._space.whole:
            below = Fraction(point // 1)
            above = below + 1
        self._parts.remove(part)
        for half in (Interval(box[name].lo, below), Interval(above, box[name].hi)):
            self._parts.append(self._part(part.expr, {**box, name: half}, part.span))
        return True

    def _halving(self, part: _Part) -> tuple[str, Fraction] | None:
        """Cuts the name that has been narrowed least."""
        cuts = []
        for name, span in part.piece.box.items():
            if name in part.expr.names and not span.is_point:
                share, point = _share(span, self._box[name]), _cut_point(span)
                if share > _NARROWEST and (span.is_finite or abs(point) <= _FAR):
                    cuts.append((share, name, point))
        return max(cuts)[1:] if cuts else None


def _end(part: _Part, side: int) -> End:
    span = part.span or REAL_LINE
    return span.hi if side > 0 else -span.lo


def _share(span: Interval, whole_span: Interval) -> Fraction:
    """How much of its first interval a name still covers, on a scale that shrinks far from 0."""
    if span.is_finite:
        return span.radius / (whole_span.radius if whole_span.is_finite else 1 + span.magnitude)
    nearest = max(span.lo, -span.hi, Fraction(0))
    return Fraction(2, 2 + int(nearest).bit_length())


def _cut_point(span: Interval) -> Fraction:
    """0 if it is inside, then points that reach far magnitudes in few steps, then the middle."""
    if span.lo < 0 < span.hi:
        return Fraction(0)
    if span.hi <= 0:
        return -_cut_point(-span)
    if not span.is_finite:
        return Fraction(1) if span.lo < 1 else Fraction(max(4, math.ceil(span.lower) ** 2))
    if span.upper > 8 * max(span.lower, Fraction(1)):
        return Fraction(2 ** ((int(span.lower).bit_length() + int(span.upper).bit_length() - 1) // 2))
    return span.middle
