"""Ever sparser pulses: they do not tend to 0, yet each of their integrals of an order below 1 is bounded.

docs/rules/tactics.md proves the bounds, under "Pulses".
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Name, Number, call, number
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.language import (
    DELAYED,
    INITIAL,
    LIMSUP,
    D,
    LemmaStatement,
    is_real,
    occurrences,
    replaced,
)
from fracverify.lemmas.polynomials import coefficients
from fracverify.lemmas.slope_terms import SlopeBound, slope_bounds

_STEEPEST = 4
"""Above pi, the slope of a pulse."""


@dataclass(frozen=True)
class PulseTrain:
    """Each pulsing function is height * P. Each other one is solved from a formula whose D they give."""

    statement: LemmaStatement
    height: Fraction
    pulsing: list[str]
    solved: Mapping[str, SlopeBound]
    starts: Mapping[str, Fraction]

    @staticmethod
    def of(statement: LemmaStatement, starts: Mapping[str, Fraction], height: Fraction) -> "PulseTrain":
        solved: dict[str, SlopeBound] = {}
        for bound in slope_bounds(statement.hypotheses(), statement):
            taken = {name for other in solved.values() for name in other.rate.names | other.operand.names}
            names = sorted(bound.operand.names - bound.rate.names - taken - {"t"})
            if names and bound.rate.names and bound.rate.names.isdisjoint(solved):
                solved[names[-1]] = bound
        pulsing = [x for x in statement.functions if x not in solved]
        return PulseTrain(statement, height, pulsing, solved, {**starts, **dict.fromkeys(pulsing, height)})

    def peak(self, count: int) -> tuple[Fraction, list[Expr]]:
        """The time of the top of one pulse, and what holds then."""
        time = 2**count + Fraction(self.statement.continuous, 2)
        return time, [call(">=", Name(x), self.height) for x in self.pulsing]

    def specification(self) -> LemmaStatement:
        """The statement, assuming all that is known of these functions. May raise Undefined."""
        if not (self.pulsing and self.solved):
            raise Undefined
        starts = [call("==", call(INITIAL, Name(x)), self.starts[x]) for x in self.statement.functions]
        facts = [*starts, *self._of_pulses(), *(fact for x in self.solved for fact in self._of_solved(x))]
        history = (call("==", Name(x), start) for x, start in self.starts.items())
        return replace(self.statement, assume=tuple(facts), history=tuple(history))

    def _of_pulses(self) -> Iterator[Expr]:
        first, height = Name(self.pulsing[0]), self.height
        for x in map(Name, self.pulsing):
            yield from (call(">", x, 0), call("<=", x, 2 * height), call("==", x, first))
            yield from (call("==", call(LIMSUP, x), height), call("==", call(LIMSUP, -x), 0))
            for order in self.statement.orders:
                steepest = _STEEPEST * _mass(ONE - order) * height
                yield call("<=", call("abs", call(D, x, order)), steepest)
            for node in occurrences(self.statement.formulas, DELAYED):
                if node.args[0] == x and isinstance(lag := node.args[1], Number) and lag.value >= 0:
                    yield call("<=", call("abs", x - node), 2 * _STEEPEST * height * lag.value)

    def _of_solved(self, name: str) -> Iterator[Expr]:
        """The operand is its start plus the integral of the rate, which lies between two multiples of P."""
        operand, order, rate, *_ = self.solved[name]
        pulse = Name(self.pulsing[0])
        alike: dict[Expr, Expr] = dict.fromkeys(map(Name, self.pulsing), pulse)
        box = {pulse.name: Interval(Fraction(0), 2 * self.height)}
        own, terms = replaced(rate, alike), coefficients(operand, lambda factor: name in factor.names)
        rest = replaced(terms.pop(ONE, number(0)), alike)
        if (own.names | rest.names) - {pulse.name} or self.statement.may_jump(own + rest):
            raise Undefined
        if enclosure(own, {pulse.name: ZERO}) != ZERO:
            raise Undefined
        x = Name(name)
        square, linear = (terms.pop(part, number(0)) for part in (x**2, x))
        if terms or not (
            isinstance(square, Number) and isinstance(linear, Number) and (square.value or linear.value)
        ):
            raise Undefined
        slopes = enclosure(slope_formula(own, pulse.name), box).hull(ZERO)
        start = enclosure(operand, {each: Interval.point(value) for each, value in self.starts.items()})
        span = start + slopes * Interval.point(self.height * _mass(order))
        yield call("==", call(D, operand, order), rate)
        if square.value:
            # The root stays on the side of the vertex on which it starts.
            vertex = -linear.value / (2 * square.value)
            if ((span - enclosure(rest, box)) * Interval.point(1 / square.value)).lo + vertex**2 <= 0:
                raise Undefined
            yield call(">" if self.starts[name] > vertex else "<", x, vertex)
        elif set(coefficients(rest, self.statement.varies)) <= {ONE, pulse}:
            yield is_real(call(D, x, order))
        yield from (
            call(">=", operand, round_down(span.lower, 6)),
            call("<=", operand, round_up(span.upper, 6)),
        )


def _mass(order: Expr) -> Fraction:
    """A bound on the integral of P of this order in [0, 1)."""
    if not isinstance(order, Number) or order.value >= 1:
        raise Undefined
    return round_up(enclosure(ONE / (ONE - call("^", 2, order - 1)) + 4, {}).upper, 3)
