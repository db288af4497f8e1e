"""One choice of the constants and functions, on which formulas are evaluated in exact or ball arithmetic."""

import contextlib
import functools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import bits, decimal_text
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.enclosure import apply
from fracverify.expressions.parser import RELATIONS
from fracverify.expressions.tree import Expr, Name, Number, calls
from fracverify.lemmas.enclosures import Truth, applied_to, holds, is_met, truth
from fracverify.lemmas.language import (
    DELAYED,
    INITIAL,
    LIMSUP,
    MEM,
    PREV,
    SUP,
    D,
    LemmaStatement,
    T,
    Values,
    all_of,
    start_of,
)
from fracverify.lemmas.logic import Gap, clauses
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.wording import as_typed

_LONGEST_SHOWN_BITS = 50


class When(NamedTuple):
    time: Fraction
    impulse: bool = False
    """In continuous time, the instant just after an impulse."""


BEGINNING = When(Fraction(0))


class Evaluation:
    """This class knows time 0 alone, which is all that a plain inequality needs."""

    def __init__(self, statement: LemmaStatement, values: Values) -> None:
        self.statement, self.values = statement, values

    def function(self, name: str, when: When) -> Interval:
        return Interval.point(self.values[start_of(name)])

    def slope(self, operand: Expr, order: Fraction, when: When) -> Interval:
        raise Undefined

    def memory(self, operand: Expr, order: Fraction, when: When) -> Interval:
        raise Undefined

    def largest(self, operand: Expr, first: Fraction, when: When) -> Interval:
        if T.name in operand.names:
            raise Undefined
        return self.value(operand, when)

    def value(self, expr: Expr, when: When) -> Interval:
        if isinstance(expr, Number):
            return Interval.point(expr.value)
        if isinstance(expr, Name):
            if expr.name in self.statement.functions:
                return self.function(expr.name, when)
            return Interval.point(when.time if self.statement.varies(expr) else self.values[expr.name])
        function, args = expr.function, expr.args
        if function in (D, MEM):
            order = self.value(args[1], when)
            if not order.is_point:
                raise Undefined
            return (self.slope if function == D else self.memory)(args[0], order.lower, when)
        if function == LIMSUP:
            raise Undefined
        if function in (INITIAL, PREV):
            return self.value(
                args[0], When(when.time - self.statement.discrete) if function == PREV else BEGINNING
            )
        if function in (SUP, DELAYED):
            lag = self.value(args[1], when) if len(args) == 2 else Interval.point(when.time)
            if not (lag.is_point and lag.lo >= 0):
                raise Undefined
            if function == SUP:
                return self.largest(args[0], when.time - lag.lower, when)
            return self.value(args[0], When(when.time - lag.lower) if lag.lower else when)
        return applied_to(function, [self.value(arg, when) for arg in args], discrete=self.statement.discrete)

    def truth(self, conditions: Iterable[Expr], when: When) -> Truth:
        value = functools.cache(lambda expr: self.value(expr, when))
        return truth(all_of(conditions), lambda gap: is_met(gap, value))

    def holds_or_ties(self, condition: Expr, when: When) -> bool:
        """Takes two sides whose finite enclosures overlap for equal. That is evidence, and never proof."""
        value = functools.cache(lambda expr: self.value(expr, when))

        def is_met_or_tied(gap: Gap) -> bool:
            with contextlib.suppress(Undefined):
                low, high = value(gap.low), value(gap.high)
                if not gap.strict and low.is_finite and high.is_finite:
                    return low.lo <= high.hi
            return is_met(gap, value)

        return holds(condition, is_met_or_tied)

    def starts_well(self) -> bool:
        """Whether the assumptions hold at time 0."""
        if any(self.values[name].denominator != 1 for name in self.statement.integers):
            return False
        return self.truth(self.statement.hypotheses(start=True), BEGINNING) is True

    def breaks_claim(self, when: When) -> bool:
        return self.truth([self.statement.goal(self.statement.claim, impulse=when.impulse)], when) is False

    def counterexample(self, instants: Sequence[When], notes: Sequence[str] = ()) -> Counterexample:
        """The table, whose last row is the instant at which the claim fails."""
        statement, last = self.statement, instants[-1]
        failing = (
            relation
            for premises, relation in clauses(statement.goal(statement.claim, impulse=last.impulse))
            if self.truth([relation], last) is False and self.truth(premises, last)
        )
        relation = next(failing, statement.claim)
        sides = [side for node in calls(relation)[:1] if node.function in RELATIONS for side in node.args]
        shown = [*map(Name, statement.functions), *(side for side in sides if not isinstance(side, Number))]
        columns = list(dict.fromkeys(shown))
        rows = [[self._cell(column, when) for column in columns] for when in instants]
        header = [as_typed(column, statement) for column in columns]
        if statement.time:
            header = [T.name, *header]
            rows = [[self._label(when), *row] for when, row in zip(instants, rows, strict=True)]
        used = all_of(statement.formulas[0 if statement.time else 2 :]).names
        return Counterexample(
            {name: self.values[name] for name in statement.constants if name in used},
            last.time if statement.time else None,
            as_typed(relation, statement),
            tuple(header),
            tuple(map(tuple, rows)),
            tuple(notes),
        )

    def _label(self, when: When) -> str:
        return (
            f"{when.time}{' (impulse)' if self.statement.discrete else '+'}"
            if when.impulse
            else str(when.time)
        )

    def _cell(self, expr: Expr, when: When) -> str:
        if when.time <= 0 and not (
            self.statement.is_pointwise(expr) and (when.time == 0 or isinstance(expr, Name))
        ):
            return ""
        try:
            return number_text(self.value(expr, when))
        except Undefined:
            return ""


def number_text(span: Interval) -> str:
    """Exact if it is short. Otherwise digits that the whole interval shares, or else its ends."""
    if span.is_point and bits(span.lower) <= _LONGEST_SHOWN_BITS:
        return str(span.lower)
    if not span.is_finite:
        return ""
    for digits in range(12, 3, -1):
        if (text := decimal_text(span.lower, digits)) == decimal_text(span.upper, digits):
            return f"≈{text}"
    return f"≈{decimal_text(span.lower, 4)} .. {decimal_text(span.upper, 4)}"


def greatest(spans: Iterable[Interval]) -> Interval:
    return functools.reduce(functools.partial(apply, "max"), spans)
