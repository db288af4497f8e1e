"""A discrete lemma written out for its first few steps, as a problem for z3."""

from fractions import Fraction

from flint import fmpq_poly

from fracverify.exact.balls import to_fraction
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.tree import Call, Expr, Name, Number, call, number, total
from fracverify.lemmas.language import (
    DELAYED,
    INITIAL,
    LIMSUP,
    PREV,
    WINDOWS,
    D,
    E,
    LemmaStatement,
    T,
    all_of,
    any_of,
    applied,
)
from fracverify.special.weights import mem

LONGEST_LAG = 8
_WRITTEN_OUT = 6


class Unrolled:
    """x(k) is the name "x@k". Raises Undefined for a lag that is long, or is not a number."""

    def __init__(self, statement: LemmaStatement) -> None:
        self.statement, self.first = statement, 0

    def assumptions(self, last: int) -> list[Expr]:
        statement = self.statement
        found = [self.at(item, 0) for item in statement.hypotheses(start=True)]
        for step in range(1, last + 1):
            found.append(
                any_of(self.at(all_of(statement.hypotheses(impulse=kind)), step) for kind in statement.kinds)
            )
        return found + [self.at(item, step) for step in range(self.first, 0) for item in statement.of_history]

    def at(self, expr: Expr, step: int) -> Expr:
        if not isinstance(expr, Call):
            if not self.statement.varies(expr):
                return expr
            self.first = min(self.first, step)
            return number(step) if expr == T else Name(f"{min(expr.names)}@{step}")
        function, args = expr.function, expr.args
        if function == D:
            return self.at(args[0], step) - _memory([self.at(args[0], k) for k in range(step)], args[1])
        if function == LIMSUP:
            raise Undefined
        if function in (PREV, INITIAL):
            return self.at(args[0], step - 1 if function == PREV else 0)
        if function in WINDOWS:
            return self._window(expr, step)
        args = tuple(self.at(arg, step) for arg in args)
        if function == E and isinstance(args[1], Number) and 0 <= args[1].value <= _WRITTEN_OUT:
            decay: list[Expr] = [args[0] * 0 + 1]
            for _ in range(int(args[1].value)):
                decay.append(applied("/", _memory(decay, args[2]), number(1) - args[0]))
            return decay[-1]
        return applied(function, *args)

    def _window(self, node: Call, step: int) -> Expr:
        lag = self.at(node.args[1], step) if len(node.args) == 2 else number(step)
        if not (isinstance(lag, Number) and 0 <= lag.value <= LONGEST_LAG):
            raise Undefined
        value = self.at(node.args[0], step - int(lag.value))
        for later in () if node.function == DELAYED else range(int(lag.value)):
            value = call("max", value, self.at(node.args[0], step - later))
        return value


def _memory(past: list[Expr], order: Expr) -> Expr:
    terms = []
    for k, value in enumerate(past):
        weight = mem(fmpq_poly([0, 1]), [int(j == k) for j in range(len(past))])
        powers: list[tuple[int, Fraction]] = list(enumerate(map(to_fraction, weight.coeffs())))
        terms.append(total([order**power * size for power, size in powers if size]) * value)
    return total(terms)
