"""Functions of continuous time in pieces, each with a closed form, and their D in ball arithmetic."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from fracverify.exact.intervals import Interval
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.solver import TRUE
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, call, number, total
from fracverify.lemmas.closed_forms import clock_rate, in_classical
from fracverify.lemmas.derivatives import slope_of
from fracverify.lemmas.enclosures import enclosure, is_total
from fracverify.lemmas.evaluation import Evaluation, When, greatest
from fracverify.lemmas.language import (
    INITIAL,
    PREV,
    D,
    LemmaStatement,
    T,
    Values,
    all_of,
    any_of,
    is_real,
    numbers_for,
    replaced,
    uses,
)
from fracverify.lemmas.paths import PiecewisePath
from fracverify.lemmas.polynomials import coefficients
from fracverify.lemmas.quadrature import CELLS, at_time, slope_part
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.tactics import has_real_operands, two_point
from fracverify.lemmas.wording import as_typed


class CurveExample(Evaluation):
    """A piece starts at each knot, the first at time 0. Before time 0 the functions are constant."""

    cells = CELLS

    def __init__(
        self,
        statement: LemmaStatement,
        values: Values,
        knots: Sequence[When],
        paths: Mapping[str, PiecewisePath],
    ) -> None:
        super().__init__(statement, values)
        self.knots, self.paths = knots, paths
        self._pinned = statement.pinned(values)

    def function(self, name: str, when: When) -> Interval:
        return at_time(self.paths[name].formulas[self._piece(when)], max(when.time, Fraction(0)))

    def slope(self, operand: Expr, order: Fraction, when: When) -> Interval:
        if when.impulse or when.time <= 0:
            raise Undefined
        piece = self._piece(when)
        restarts = [
            i for i in range(piece + 1) if self.knots[i].impulse and self.statement.memory == "restart"
        ]
        closed: list[Expr] = []
        rest: list[Expr] = []
        if not is_total(operand):
            # Raises Undefined unless the operand is real throughout.
            self.largest(operand, Fraction(0), when)
        for part, factor in coefficients(operand, self.statement.varies).items():
            rate = self._rates(piece).get(call(D, part, order))
            rate = rate or (
                None if restarts else clock_rate(self._numeric(part), number(order), self._pinned)
            )
            if part != ONE:
                (closed if rate else rest).append(factor * (rate or part))
        found = self.value(total(closed), when)
        if order == 1:
            return found + at_time(
                slope_of(in_classical(self._in_time(total(rest), piece)), T.name), when.time
            )
        for i, first, last in self._stretches(self.knots[max(restarts, default=0)].time, when):
            found += slope_part(
                self._in_time(total(rest), i), Interval(first, last), when.time, order, self.cells
            )
        return found

    def largest(self, operand: Expr, first: Fraction, when: When) -> Interval:
        lows, highs = [self.value(operand, When(first))], [self.value(operand, When(first))]
        if first < 0 and T.name in operand.names:
            raise Undefined
        for i, start, end in self._stretches(first, when):
            formula = self._in_time(operand, i)
            lows += [at_time(formula, start), at_time(formula, end)]
            highs.append(enclosure(formula, {T.name: Interval(start, end)}))
        return Interval(greatest(lows).lo, greatest(highs).hi)

    def keeps_assumptions(self, work: Work) -> bool:
        """Proves that the assumptions hold at every instant."""
        statement, pieces = self._pinned, range(len(self.knots))
        bare = Reasoner(replace(statement, assume=(), between=(), at=()), work)
        for i in pieces:
            formulas = [path.formulas[i] for path in self.paths.values()]
            if not bare.shows(all_of(map(is_real, formulas)), self._times(i)):
                return False
        shapes = [[*self._times(i), *self._equations(i)] for i in pieces]
        jumps = any(knot.impulse for knot in self.knots)
        known = replace(statement, assume=(any_of(map(all_of, shapes)),), between=(), at=(TRUE,) * jumps)
        known = known if jumps else replace(known, memory=None)
        if not (self.starts_well() and has_real_operands(known, work, all_of(statement.formulas[:-1]))):
            return False
        reasoner = Reasoner(known, work)
        return all(self._keeps(reasoner, i, shapes[i]) for i in pieces)

    def _keeps(self, reasoner: Reasoner, piece: int, shape: list[Expr]) -> bool:
        statement, knot = self._pinned, self.knots[piece]
        if knot.impulse:
            before = [
                call("==", call(PREV, Name(x)), path.formulas[piece - 1]) for x, path in self.paths.items()
            ]
            moment = [replaced(item, {T: number(knot.time)}) for item in (*self._equations(piece), *before)]
            if not reasoner.shows(
                all_of(statement.hypotheses(impulse=True)), [call("==", T, knot.time), *moment]
            ):
                return False
        rates = [call("==", *pair) for pair in self._rates(piece).items()]
        for x, path in self.paths.items() if len(self.knots) == 1 else ():
            others = (order for order in statement.orders if call(D, Name(x), order) not in self._rates(0))
            rates += [call("==", call(D, Name(x), q), call(D, path.formulas[0], q)) for q in others]
        return all(
            reasoner.shows(goal, shape, rates) or (uses(goal, D) and two_point(reasoner, goal, shape))
            for goal in statement.hypotheses()
            if goal.names or uses(goal, D, PREV)
        )

    def shown(self, failure: When) -> Counterexample:
        instants = {When(knot.time, after) for knot in self.knots for after in (False, knot.impulse)}
        notes, typed = [], functools.partial(as_typed, statement=self._pinned)
        for i, knot in enumerate(self.knots if self.paths else ()):
            span = f"to {self.knots[i + 1].time}" if i + 1 < len(self.knots) else "on"
            formulas = [f"`{x} = {typed(path.formulas[i])}`" for x, path in self.paths.items()]
            formulas += [f"`{typed(slope)} = {typed(rate)}`" for slope, rate in self._rates(i).items()]
            opening = f"From {'the impulse at ' if knot.impulse else ''}t = {knot.time} {span}"
            notes.append(f"{opening}: {', '.join(formulas)}.")
        notes += ["The assumptions are proved to hold at every time."] * bool(self.paths)
        return self.counterexample(sorted({failure, *(when for when in instants if when < failure)}), notes)

    def _piece(self, when: When) -> int:
        passed = [knot.time < when.time or (knot == when and when.impulse) for knot in self.knots]
        return max(sum(passed) - 1, 0)

    def _stretches(self, first: Fraction, when: When) -> Iterator[tuple[int, Fraction, Fraction]]:
        """The part of each piece that lies between a time and an instant."""
        ends = [*(knot.time for knot in self.knots[1 : self._piece(when) + 1]), when.time]
        for i, (knot, end) in enumerate(zip(self.knots, ends, strict=False)):
            if end >= max(first, knot.time):
                yield i, max(first, knot.time), end

    def _rates(self, piece: int) -> dict[Expr, Expr]:
        return {
            call(D, path.driven, path.order): path.rates[piece] for path in self.paths.values() if path.driven
        }

    def _numeric(self, expr: Expr) -> Expr:
        return replaced(expr, numbers_for({name: self.values[name] for name in self.statement.constants}))

    def _times(self, piece: int) -> list[Expr]:
        later = [call("<=", T, knot.time) for knot in self.knots[piece + 1 : piece + 2]]
        return [call(">=", T, self.knots[piece].time), *later]

    def _equations(self, piece: int) -> list[Expr]:
        return [call("==", Name(x), path.formulas[piece]) for x, path in self.paths.items()]

    def _in_time(self, expr: Expr, piece: int) -> Expr:
        """A formula in t alone."""
        meanings: dict[Expr, Expr] = {}
        for x, path in self.paths.items():
            meanings[Name(x)] = path.formulas[piece]
            meanings[call(INITIAL, Name(x))] = replaced(path.formulas[0], {T: number(0)})
        return replaced(self._numeric(expr), meanings)
