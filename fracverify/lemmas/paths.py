"""The closed forms that continuous counterexamples are made of. Each jumps at impulses only."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from fracverify.expressions.calculus import derivative
from fracverify.expressions.tree import Expr, Name, call, number
from fracverify.lemmas.evaluation import When
from fracverify.lemmas.language import E, F, T, replaced
from fracverify.lemmas.polynomials import multiplied_out


@dataclass(frozen=True)
class PiecewisePath:
    formulas: Sequence[Expr]
    """A formula in t for each piece."""
    driven: Expr | None = None
    """The function, or the power of it, whose D is known."""
    rates: Sequence[Expr] = ()
    order: Fraction = Fraction(1)
    """The order of that D."""


class LinearPiece(NamedTuple):
    slope: Fraction
    offset: Fraction

    def times(self, factor: int) -> "LinearPiece":
        return LinearPiece(self.slope * factor, self.offset * factor)

    def of(self, value: Expr) -> Expr:
        return multiplied_out(value * self.slope + self.offset)


def ramp(
    knots: Sequence[When], levels: Sequence[Fraction], jump: LinearPiece, smooth: str = ""
) -> PiecewisePath:
    """Straight from each knot to the level at the next, and constant after the last.

    If `smooth` names the function, each piece is a cubic with level ends, so that there is no kink.
    """
    formulas = []
    for i, knot in enumerate(knots):
        start = jump.of(number(levels[i])) if knot.impulse else number(levels[i])
        if i + 1 < len(knots):
            part = (T - knot.time) / (knots[i + 1].time - knot.time)
            start += (number(levels[i + 1]) - start) * (part**2 * 3 - part**3 * 2 if smooth else part)
        formulas.append(multiplied_out(start))
    if smooth:
        return PiecewisePath(
            formulas, Name(smooth), [multiplied_out(derivative(x, T.name)) for x in formulas]
        )
    return PiecewisePath(formulas)


@dataclass(frozen=True)
class Equation:
    """D y = rate*y + forcing for y = x^power, with one forcing for each piece."""

    rate: Fraction
    forcings: Sequence[Fraction]
    order: Fraction
    restarts: bool
    power: int = 1

    def solution(self, name: str, knots: Sequence[When], start: Fraction, jump: LinearPiece) -> PiecewisePath:
        formula = self._response(Fraction(0), number(start**self.power), self.forcings[0])
        formulas = [formula]
        for i, knot in enumerate(knots[1:], 1):
            before = replaced(formula, {T: number(knot.time)})
            after = jump.of(before) if knot.impulse else before
            if knot.impulse and self.restarts:
                formula = self._response(knot.time, after, self.forcings[i])
            else:
                change = self.forcings[i] - self.forcings[i - 1]
                formula = multiplied_out(formula + self._response(knot.time, after - before, change))
            formulas.append(formula)
        driven = Name(name) if self.power == 1 else Name(name) ** self.power
        rates = [LinearPiece(self.rate, forcing).of(driven) for forcing in self.forcings]
        return PiecewisePath(
            [y if self.power == 1 else y ** Fraction(1, self.power) for y in formulas],
            driven,
            rates,
            self.order,
        )

    def _response(self, time: Fraction, start: Expr, forcing: Fraction) -> Expr:
        """The solution from a lower limit at `time`."""
        arguments = self.rate, T - time if time else T, self.order
        if self.rate == 0:
            return multiplied_out(start + call(F, *arguments) * forcing)
        rest = -forcing / self.rate
        return multiplied_out((start - rest) * call(E, *arguments) + rest)
