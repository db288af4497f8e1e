"""Proves a condition on numbers by cutting their ranges into boxes, on each of which intervals decide it."""

import contextlib
import math
from collections import deque
from collections.abc import Mapping
from fractions import Fraction

from fracverify.exact.intervals import INFINITY, REAL_LINE, End, Interval, at_least
from fracverify.expressions.elementary import Undefined, meet
from fracverify.expressions.enclosure import Box
from fracverify.expressions.solver import TRUE, follows
from fracverify.expressions.tree import Call, Expr, Name, Number, call, calls, total
from fracverify.lemmas.closed_forms import in_classical
from fracverify.lemmas.derivatives import slope_of
from fracverify.lemmas.enclosures import enclosure, holds
from fracverify.lemmas.facts import Facts
from fracverify.lemmas.language import ALPHA, ML, E, LemmaStatement, T, all_of, uses
from fracverify.lemmas.logic import Gap, all_gaps, clauses, gaps, opposite
from fracverify.lemmas.reasoner import Work

EFFORT = 150_000
"""Operations on intervals. One on a Mittag-Leffler function counts as `_SPECIAL_COST` of them."""
DEEPEST = 200
_SPECIAL_COST = 40
_DERIVATIVES = 7
_SOLVER_CALLS, _SOLVER_EFFORT = 12, 50_000


class Subdivision:
    """For a claim that looks at no function. Points at which it fails are left among the hints."""

    def __init__(self, statement: LemmaStatement, work: Work, effort: int = EFFORT) -> None:
        self.statement = statement if statement.discrete else statement.changed(in_classical)
        self.work, self.effort = work, effort * work.patience
        self._premise, self._solver_calls = TRUE, _SOLVER_CALLS
        self._box: Box = {}
        self._slopes: dict[tuple[Expr, str], Expr | None] = {}

    def proves(self) -> bool:
        statement = self.statement
        numbers = {*statement.constants, T.name}
        usable = [item for item in statement.assume if item.names <= numbers and statement.is_pointwise(item)]
        if not (statement.claim.names <= numbers and statement.is_pointwise(statement.claim)):
            return False
        usable += [call(">", T, 0)] * (statement.continuous and T.name in statement.claim.names)
        return all(
            self._covered(usable + premises, relation) for premises, relation in clauses(statement.claim)
        )

    def _covered(self, premises: list[Expr], relation: Expr) -> bool:
        names = set(relation.names) or set(all_of(premises).names) - {ALPHA.name}
        for _ in premises:
            names.update(*(item.names for item in premises if item.names & names))
        premise = self._premise = all_of(item for item in premises if item.names <= names)
        whole = self._bounds(sorted(names), premises)
        boxes = deque([(whole, 0)] if all(span.lo <= span.hi for span in whole.values()) else [])
        while boxes:
            self.work.go_on()
            box, depth = boxes.popleft()
            self._box = box
            if self._holds(opposite(premise), box, 0) or self._holds(relation, box, _DERIVATIVES):
                continue
            if depth >= 2 * len(box) and self._at_open_end(relation, premises, box):
                continue
            point = {name: _inner(span) for name, span in box.items()}
            point |= {name: Fraction(math.floor(point[name])) for name in self.statement.whole & set(box)}
            spot = {name: Interval.point(value) for name, value in point.items()}
            if self._holds(premise, spot, 0) and not self._holds(relation, spot, 0):
                self.work.hints.append(point)
                return False
            free = [name for name, span in box.items() if not span.is_point]
            if self.effort < 0 or not free or depth > DEEPEST:
                return False
            name = free[depth % len(free)]
            below = Interval(box[name].lo, point[name])
            above = Interval(point[name] + (name in self.statement.whole), box[name].hi)
            boxes += [({**box, name: half}, depth + 1) for half in (below, above)]
        return True

    def _at_open_end(self, relation: Expr, premises: list[Expr], box: Box) -> bool:
        """z3, on a box whose edge leaves the domain, as alpha = 0 does."""
        with contextlib.suppress(Undefined):
            self._value(total([gap.excess for gap in gaps(relation)]), box)
            return False
        if not self._solver_calls:
            return False
        self._solver_calls -= 1
        ends = [(name, *end) for name, span in box.items() for end in ((">=", span.lo), ("<=", span.hi))]
        inside = [call(sign, Name(name), end) for name, sign, end in ends if isinstance(end, Fraction)]
        return follows(relation, inside, Facts(self.statement, premises), effort=_SOLVER_EFFORT)

    def _bounds(self, names: list[str], premises: list[Expr]) -> Box:
        """A box around all the values at which no premise fails."""
        box = dict.fromkeys(names, REAL_LINE)
        if T.name in box and self.statement.time:
            box[T.name] = at_least(int(self.statement.discrete))
        for gap in all_gaps(premises) * 2:
            for side, other, sign in ((gap.low, gap.high, 1), (gap.high, gap.low, -1)):
                folded = sign == 1 and isinstance(side, Call) and side.function == "abs"
                variable = side.args[0] if folded and isinstance(side, Call) else side
                if isinstance(variable, Name) and variable.name in box and other.names <= set(box):
                    with contextlib.suppress(Undefined):
                        top = self._value(other * sign, box).hi
                        limit = Interval(-top if folded else -INFINITY, top)
                        box[variable.name] = meet(box[variable.name], limit if sign == 1 else -limit)
                    if box[variable.name].lo > box[variable.name].hi:
                        return box
        for name in self.statement.whole.intersection(box):
            box[name] = Interval(-_floor(-box[name].lo), _floor(box[name].hi))
        return box

    def _holds(self, condition: Expr, box: Box, derivatives: int) -> bool:
        return holds(condition, lambda gap: self._is_negative(gap, box, derivatives))

    def _is_negative(self, gap: Gap, box: Box, derivatives: int) -> bool:
        """By the enclosure; or on a face, where the sign of a derivative is proved in the same way.

        A strict inequality may be an equation on a face at which the premise fails. That must be a face of
        the box in hand, and not of one of its faces: other points are compared with those.
        """
        excess = gap.excess
        try:
            span = self._value(excess, box)
        except Undefined:
            return False
        if span.hi < 0 or (span.hi == 0 and not gap.strict):
            return True
        if not derivatives or span.lo > 0 or self.effort < 0 or uses(excess, "pole", "choice"):
            return False
        free = [name for name in sorted(excess.names) if not box[name].is_point]
        slopes = {name: slope for name in free if (slope := self._slope(excess, name))}
        if slopes and self._centred(excess, slopes, box).hi < 0:
            return True
        for name, slope in slopes.items():
            for end, sign in ((box[name].lo, 1), (box[name].hi, -1)):
                if isinstance(end, Fraction):
                    face = {**box, name: Interval.point(end)}
                    # Where the two sides do not touch, smaller boxes are cheaper than higher derivatives.
                    touches = len(free) == 1 and self._value(excess, face).hi == 0
                    edge = {**self._box, name: face[name]}
                    is_open = touches and gap.strict and self._holds(opposite(self._premise), edge, 0)
                    falls = Gap(slope * sign, Number(Fraction(0)), is_open)
                    if self._is_negative(falls, box, (derivatives - 1) * touches) and (
                        self._is_negative(gap.closed if is_open else gap, face, derivatives)
                    ):
                        return True
        return False

    def _centred(self, expr: Expr, slopes: Mapping[str, Expr], box: Box) -> Interval:
        """The mean value form in the names with a slope. Its width shrinks with the square of theirs."""
        middle = {**box, **{name: Interval.point(_inner(box[name])) for name in slopes}}
        try:
            span = self._value(expr, middle)
            for name, slope in slopes.items():
                span += self._value(slope, box) * (box[name] - middle[name])
        except Undefined:
            return REAL_LINE
        return span

    def _slope(self, expr: Expr, name: str) -> Expr | None:
        if (expr, name) not in self._slopes:
            self._slopes[expr, name] = None
            with contextlib.suppress(Undefined):
                self._slopes[expr, name] = slope_of(expr, name)
        return self._slopes[expr, name]

    def _value(self, expr: Expr, box: Box) -> Interval:
        self.effort -= sum(_SPECIAL_COST if node.function in (ML, E) else 1 for node in calls(expr))
        return enclosure(expr, box, discrete=self.statement.discrete)


def _floor(end: End) -> End:
    return end if isinstance(end, float) else Fraction(math.floor(end))


def _inner(span: Interval) -> Fraction:
    """A short number near the middle. Cuts at such numbers find the points where an inequality is tight."""
    if span.is_point or span.lo < 0 < span.hi:
        return span.lower if span.is_point else Fraction(0)
    if not span.is_finite:
        return 2 * span.lower + 1 if span.hi == INFINITY else 2 * span.upper - 1
    unit = Fraction(2) ** (span.radius.numerator.bit_length() - span.radius.denominator.bit_length() - 1)
    return span.middle // unit * unit
