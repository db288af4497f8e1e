"""Encloses every solution of a system in continuous time, cell by cell, from its integral equation.

docs/rules/tactics.md gives the formula, under "Solutions of equations".
"""

import contextlib
import functools
import math
from collections.abc import Iterator
from fractions import Fraction

from flint import arb

from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import Undefined, meet
from fracverify.expressions.enclosure import Box
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, number
from fracverify.lemmas.enclosures import enclosure, special
from fracverify.lemmas.evaluation import Evaluation, When, greatest
from fracverify.lemmas.language import DELAYED, WINDOWS, F, LemmaStatement, T, Values, occurrences, replaced
from fracverify.lemmas.polynomials import coefficients, multiplied_out
from fracverify.lemmas.systems import EqualityCase

HISTORY_RAMP = Fraction(1, 8)
_BITS = 50
_WIDENINGS = 10
_LEAST_WIDTH = Fraction(1, 2**30)


class EnclosedSolution(Evaluation):
    """Knows the functions up to the end of the last cell that `advance` has enclosed."""

    def __init__(self, statement: LemmaStatement, values: Values, case: EqualityCase, step: Fraction) -> None:
        super().__init__(statement, values)
        self.case, self.step = case, step
        self.cells: list[Box] = []
        self.points: list[Box] = [{x: Interval.point(start) for x, start in case.starts.items()}]
        windows = occurrences(case.fields.values(), *WINDOWS)
        self._windows = {f"window {i}": node for i, node in enumerate(windows)}
        names: dict[Expr, Expr] = {node: Name(name) for name, node in self._windows.items()}
        self._states = {x: _State(x, replaced(field, names), case, step) for x, field in case.fields.items()}
        self._over_cell = functools.cache(lambda operand, k: enclosure(operand, self.cells[k]))

    def advance(self) -> When:
        """Raises Undefined or Unbounded if no box is found that the integral equation maps into itself."""
        times = Interval(len(self.cells) * self.step, (len(self.cells) + 1) * self.step)
        earlier = {name: self._earlier(node, times) for name, node in self._windows.items()}
        bases = {x: state.base() for x, state in self._states.items()}

        def image(box: Box) -> tuple[Box, Box]:
            known = {**box, T.name: times}
            for name, node in self._windows.items():
                known[name] = _window(node, enclosure(node.args[0], box), *earlier[name])
            drives = {x: state.drive(known) for x, state in self._states.items()}
            return {x: state.within(bases[x], drives[x]) for x, state in self._states.items()}, drives

        box = image(self.points[-1])[0]
        for _ in range(_WIDENINGS):
            wide = {x: _widened(span) for x, span in box.items()}
            box = image(wide)[0]
            if all(wide[x].lo < span.lo and span.hi < wide[x].hi for x, span in box.items()):
                break
        else:
            raise Undefined
        box, drives = image(image(box)[0])
        self.cells.append(box)
        self.points.append({x: state.end(drives[x]) for x, state in self._states.items()})
        return When(times.upper)

    def _earlier(self, node: Call, times: Interval) -> tuple[Interval | None, bool]:
        """What the finished cells and the history give a window, and whether it meets the present cell."""
        first = enclosure(multiplied_out(T - node.args[1]), {T.name: times}) if node.args[1:] else ZERO
        if first.lo > times.lo:
            return None, True
        last = min(first.upper, times.lower) if node.function == DELAYED else times.lower
        whole = functools.reduce(Interval.hull, self._pieces(node.args[0], first.lower, last))
        if node.function == DELAYED:
            return whole, first.hi > times.lo
        lowest = self._top(node.args[0], first.upper, last).lo if first.hi <= last else REAL_LINE.lo
        return Interval(lowest, whole.hi), True

    def _pieces(self, operand: Expr, first: Fraction, last: Fraction) -> Iterator[Interval]:
        """Enclosures that cover these times, each of which holds the value at one of them at least."""
        yield from (enclosure(operand, self._at(time)) for time in {first, last})
        if first < 0:
            early, late = self._at(first), self._at(min(last, Fraction(0)))
            yield enclosure(operand, {x: span.hull(late[x]) for x, span in early.items()})
        for k in range(max(math.floor(first / self.step), 0), math.ceil(last / self.step)):
            yield self._over_cell(operand, k)

    def _top(self, operand: Expr, first: Fraction, last: Fraction) -> Interval:
        spans = list(self._pieces(operand, first, last))
        return Interval(max(span.lo for span in spans), max(span.hi for span in spans))

    def _at(self, time: Fraction) -> Box:
        if time < 0:
            part, levels = min(-time / HISTORY_RAMP, Fraction(1)), self.case.levels
            return {x: Interval.point(x0 + (levels[x] - x0) * part) for x, x0 in self.case.starts.items()}
        whole, rest = divmod(time, self.step)
        if time > len(self.cells) * self.step:
            raise Undefined
        return self.cells[whole] if rest else self.points[whole]

    def _in_states(self, expr: Expr) -> Expr:
        meanings: dict[Expr, Expr] = {Name(x): number(self.values[x]) for x in self.statement.constants}
        return replaced(expr, meanings | {Name(x): rule for x, rule in self.case.formulas.items()})

    def function(self, name: str, when: When) -> Interval:
        box = {**self._at(when.time), T.name: Interval.point(max(when.time, Fraction(0)))}
        return enclosure(self._in_states(Name(name)), box)

    def slope(self, operand: Expr, order: Fraction, when: When) -> Interval:
        found = ZERO
        for part, factor in coefficients(self._in_states(operand), self.statement.varies).items():
            if isinstance(part, Name) and self.case.orders.get(part.name) == order:
                found += self.value(factor * self.case.fields[part.name], when)
            elif part != ONE:
                raise Undefined
        return found

    def largest(self, operand: Expr, first: Fraction, when: When) -> Interval:
        return self._top(self._in_states(operand), first, when.time)


class _State:
    """x - x(0) is the convolution of F(-damping)' with the drive, which is field + damping (x - x(0))."""

    def __init__(self, name: str, field: Expr, case: EqualityCase, step: Fraction) -> None:
        self.name, self.start, self.order, self.step = name, case.starts[name], case.orders[name], step
        self.damping = Fraction(0)
        for span in (Interval.point(self.start), Interval.point(self.start).hull(ZERO)):
            with contextlib.suppress(Undefined, ArithmeticError):
                slope = enclosure(slope_formula(field, name), dict.fromkeys(field.names, span))
                self.damping = Fraction(max(math.ceil(-slope.lower * 64), 0), 64)
        self.formula = multiplied_out(field + (Name(name) - self.start) * self.damping)
        self.steepness = slope_formula(self.formula, name)
        self.drives: list[arb] = []

    def _response(self, cells: int) -> arb:
        return _response(self.damping, self.order, cells * self.step)

    def drive(self, box: Box) -> Interval:
        """It nearly rises with the state, so the ends of the state's range nearly give its ends."""
        found, span = enclosure(self.formula, box), box[self.name]
        with contextlib.suppress(Undefined):
            if self.name in self.formula.names:
                fall = Interval(min(enclosure(self.steepness, box).lo, ZERO.lo), ZERO.hi)
                fall *= Interval.point(2 * span.radius)
                low, high = (
                    enclosure(self.formula, {**box, self.name: Interval(x, x)}) for x in (span.lo, span.hi)
                )
                return meet(found, Interval((low + fall).lo, (high - fall).hi))
        return found

    def base(self) -> tuple[arb, arb]:
        """What the finished cells give on the next one, summed by parts, and the middle of the last drive."""
        found, before, k = arb(self.start.numerator) / self.start.denominator, arb(0), len(self.drives)
        with precision(_BITS):
            for j, drive in enumerate(self.drives):
                late, later = self._response(k - j), self._response(k - j + 1)
                found += (drive.mid() - before) * late.union(later)
                found += (drive - drive.mid()) * (late - self._response(k - j - 1))
                before = drive.mid()
        return found, before

    def within(self, base: tuple[arb, arb], drive: Interval) -> Interval:
        with precision(_BITS):
            rise = to_interval(to_ball(drive) - base[1]).hull(ZERO) * to_interval(self._response(1))
            return to_interval(base[0] + to_ball(rise))

    def end(self, drive: Interval) -> Interval:
        """Takes the drive on one more cell, and gives the state at its end."""
        with precision(_BITS):
            self.drives.append(to_ball(drive))
            terms = (
                drive * (self._response(age + 1) - self._response(age))
                for age, drive in enumerate(reversed(self.drives))
            )
            return to_interval(sum(terms, to_ball(self.start)))


@functools.lru_cache(maxsize=4096)
def _response(damping: Fraction, order: Fraction, time: Fraction) -> arb:
    span = special(F, False, *map(Interval.point, (-damping, time, order)))
    with precision(_BITS):
        return to_ball(span)


def _window(node: Call, present: Interval, earlier: Interval | None, is_near: bool) -> Interval:
    if earlier is None:
        return present
    if node.function == DELAYED:
        return earlier.hull(present) if is_near else earlier
    return greatest([earlier, present])


def _widened(span: Interval) -> Interval:
    room = span.radius / 2 + _LEAST_WIDTH
    return Interval(span.lower - room, span.upper + room)
