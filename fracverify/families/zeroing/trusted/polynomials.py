"""Formulas as polynomials in their other parts, so that whatever cancels does so exactly."""

import functools
import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.expressions.functions import expand
from fracverify.expressions.tree import Call, Expr, Number, call, number, total
from fracverify.families.zeroing.trusted.blocks import Block, Pair

_LARGEST_BLOCK = 4
_HIGHEST_POWER = 8
_MOST_TERMS = 200
_HIGHEST_DEGREE = 60
_TOO_LONG = "the formulas are too long to multiply out"


class Ring:
    """Polynomials whose variables are the `atoms` of some formulas, and one more: `spare`."""

    def __init__(self, formulas: Iterable[Expr]) -> None:
        self.atoms = list(dict.fromkeys(atom for formula in formulas for atom in _atoms(expand(formula))))
        self._context = fmpq_mpoly_ctx.get(("v", len(self.atoms) + 1), "lex")
        *variables, self.spare = self._context.gens()
        self._variables = dict(zip(self.atoms, variables, strict=True))

    def polynomial(self, formula: Expr) -> fmpq_mpoly:
        formula = expand(formula)
        if isinstance(formula, Number):
            return self._context.constant(to_fmpq(formula.value))
        if not isinstance(formula, Call) or not _is_polynomial(formula):
            return self._variables[formula]
        first, last = self.polynomial(formula.args[0]), formula.args[-1]
        if formula.function == "neg":
            return -first
        if formula.function == "^" and isinstance(last, Number):
            return functools.reduce(_times, [first] * int(last.value))
        operation = {"+": operator.add, "-": operator.sub, "*": _times, "/": operator.truediv}
        return _short(operation[formula.function](first, self.polynomial(last)))

    def terms(self, polynomial: fmpq_mpoly) -> dict[Expr, Fraction]:
        """The coefficient of each product of atoms."""
        terms = {}
        for powers, coefficient in polynomial.terms():
            factors = [a if k == 1 else a ** int(k) for a, k in zip(self.atoms, powers, strict=False) if k]
            terms[functools.reduce(operator.mul, factors or [number(1)])] = to_fraction(coefficient)
        return terms

    def formula(self, polynomial: fmpq_mpoly) -> Expr:
        return total([product * coefficient for product, coefficient in self.terms(polynomial).items()])

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """With sin^2 + cos^2 = 1 used wherever both stand."""
        for atom, sine in self._variables.items():
            if (
                isinstance(atom, Call)
                and atom.function == "sin"
                and call("cos", *atom.args) in self._variables
            ):
                polynomial %= sine**2 + self._variables[call("cos", *atom.args)] ** 2 - 1
        return polynomial


def resultant_factors(pair: Pair) -> list[Expr]:
    """Formulas whose product is 0 exactly where the two blocks share an eigenvalue."""
    demand(max(len(pair.a), len(pair.b)) <= _LARGEST_BLOCK, _TOO_LONG)
    ring = Ring(pair.entries)
    first, second = (ring.reduced(_characteristic(ring, block)) for block in (pair.a, pair.b))
    demand(len(first) ** len(pair.b) * len(second) ** len(pair.a) <= _MOST_TERMS**3, _TOO_LONG)
    resultant = _short(ring.reduced(first.resultant(second, len(ring.atoms))))
    if resultant.is_zero():
        return [number(0)]
    return [ring.formula(factor) for factor, _ in resultant.factor()[1]]


def _characteristic(ring: Ring, block: Block) -> fmpq_mpoly:
    rows = [[ring.polynomial(entry) for entry in row] for row in block]
    for i, row in enumerate(rows):
        row[i] = row[i] - ring.spare
    return _determinant(rows)


def _determinant(rows: Sequence[list[fmpq_mpoly]]) -> fmpq_mpoly:
    first, *rest = rows
    if not rest:
        return first[0]
    minors = (_determinant([row[:j] + row[j + 1 :] for row in rest]) for j in range(len(first)))
    products = [_times(entry, minor) for entry, minor in zip(first, minors, strict=True)]
    return sum(products[2::2], products[0]) - sum(products[3::2], products[1])


def _times(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    return _short(left * right)


def _short(polynomial: fmpq_mpoly) -> fmpq_mpoly:
    demand(len(polynomial) <= _MOST_TERMS and polynomial.total_degree() <= _HIGHEST_DEGREE, _TOO_LONG)
    return polynomial


def _is_polynomial(node: Call) -> bool:
    last = node.args[-1] if node.args else None
    if node.function == "^":
        return isinstance(last, Number) and last.value in range(1, _HIGHEST_POWER + 1)
    return node.function in ("+", "-", "*", "neg") or (
        node.function == "/" and isinstance(last, Number) and last.value != 0
    )


def _atoms(formula: Expr) -> list[Expr]:
    if isinstance(formula, Call) and _is_polynomial(formula):
        return [atom for arg in formula.args for atom in _atoms(arg)]
    return [] if isinstance(formula, Number) else [formula]
