"""Given functions, on which a formula of a lemma can be evaluated, integrals included."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.intervals import ZERO, Interval
from fracverify.expressions.tree import Expr
from fracverify.lemmas.curves import CurveExample
from fracverify.lemmas.evaluation import Evaluation, When
from fracverify.lemmas.language import LemmaStatement, T, Values
from fracverify.lemmas.paths import LinearPiece, PiecewisePath, ramp
from fracverify.lemmas.quadrature import integral_part
from fracverify.lemmas.sequences import SequenceExample
from fracverify.special.weights import tail_weights


def _integrand(sample: Evaluation, name: str, when: When) -> tuple[Expr, Fraction]:
    integrand, order = sample.statement.integrands[name]
    return integrand, sample.value(order, when).lower


class SampledSequences(SequenceExample):
    def function(self, name: str, when: When) -> Interval:
        if name not in self.statement.integrals:
            return super().function(name, when)
        (integrand, order), last = _integrand(self, name, when), int(when.time)
        weights = enumerate(tail_weights(1 - order, last))
        terms = (Interval.point(w) * self.value(integrand, When(Fraction(last - age))) for age, w in weights)
        return sum(terms, ZERO)


class SampledCurves(CurveExample):
    """A list of values is joined by straight lines, and a formula holds throughout."""

    def __init__(
        self,
        statement: LemmaStatement,
        values: Values,
        times: Sequence[Fraction],
        functions: Mapping[str, Sequence[Fraction] | Expr],
    ) -> None:
        knots, stay = list(map(When, times)), LinearPiece(Fraction(1), Fraction(0))
        paths = {
            x: ramp(knots, given, stay)
            if isinstance(given, Sequence)
            else PiecewisePath([given] * len(knots))
            for x, given in functions.items()
        }
        super().__init__(statement, values, knots, paths)

    def function(self, name: str, when: When) -> Interval:
        if name not in self.statement.integrals:
            return super().function(name, when)
        (integrand, order), found = _integrand(self, name, when), ZERO
        for i, first, last in self._stretches(Fraction(0), when):
            formula = self._in_time(integrand, i)
            found += integral_part(formula, Interval(first, last), when.time, order, self.cells)
        return found

    def _in_time(self, expr: Expr, piece: int) -> Expr:
        formula = super()._in_time(expr, piece)
        if formula.names - {T.name} or not self.statement.is_pointwise(formula):
            raise InputError(
                "in continuous time, an integral cannot be sampled inside or around another operator",
                remedy="Use `assert_proved`, or pass the inner part as a function.",
            )
        return formula
