"""Polynomials with rational coefficients, whose variables are names or other formulas."""

from collections.abc import Callable, Collection, Iterable
from fractions import Fraction

from fracverify.errors import InputError
from fracverify.exact.numbers import within_limit
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Expr, Number, call, number, total

MOST_TERMS = 3000
HIGHEST_POWER = 24
_RUN = 24
Monomial = frozenset[tuple[Expr, int]]


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        summed: dict[Monomial, Fraction] = {}
        for monomial, factor in terms:
            summed[monomial] = summed[monomial] + factor if monomial in summed else factor
        self.terms = {monomial: factor for monomial, factor in summed.items() if factor}
        if len(self.terms) > MOST_TERMS:
            raise InputError(f"a polynomial is past the limit of {MOST_TERMS} terms")

    @staticmethod
    def of(value: Expr | Fraction | int) -> "Polynomial":
        """A constant, or a single variable."""
        if isinstance(value, Fraction | int | Number):
            return Polynomial([(frozenset(), value.value if isinstance(value, Number) else Fraction(value))])
        return Polynomial([(frozenset({(value, 1)}), Fraction(1))])

    @staticmethod
    def sum(parts: Iterable["Polynomial"]) -> "Polynomial":
        return Polynomial(term for part in parts for term in part.terms.items())

    @property
    def variables(self) -> set[Expr]:
        return {variable for monomial in self.terms for variable, _ in monomial}

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.sum((self, other))

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * -1

    def __mul__(self, other: "Polynomial | Fraction | int") -> "Polynomial":
        if not isinstance(other, Polynomial):
            return Polynomial((monomial, factor * other) for monomial, factor in self.terms.items())
        if len(self.terms) * len(other.terms) > 20 * MOST_TERMS:
            raise InputError("a product has too many terms")
        return Polynomial(
            (_times(left, right), within_limit(first * second))
            for left, first in self.terms.items()
            for right, second in other.terms.items()
        )

    def holding(self, variables: Collection[Expr]) -> "Polynomial":
        """The terms in which one of the variables occurs."""
        return Polynomial(term for term in self.terms.items() if degree(term[0], variables))

    def split(self, variable: Expr) -> tuple["Polynomial", "Polynomial"]:
        """p and q, where this is p + variable * q and the variable occurs to no higher power."""
        once, terms = (variable, 1), self.terms.items()
        return (
            Polynomial(term for term in terms if once not in term[0]),
            Polynomial((monomial - {once}, factor) for monomial, factor in terms if once in monomial),
        )

    def to_expr(self) -> Expr:
        """Short runs of terms are chained with signs, to read well; the runs form a shallow tree."""
        terms = list(self.terms.items())
        runs = []
        for start in range(0, len(terms), _RUN):
            (monomial, factor), *rest = terms[start : start + _RUN]
            run = written(monomial, factor)
            for monomial, factor in rest:
                run = call("+" if factor > 0 else "-", run, written(monomial, abs(factor)))
            runs.append(run)
        return total(runs)


def written(monomial: Monomial, factor: Fraction) -> Expr:
    product: Expr = number(factor)
    for variable, power in sorted(monomial, key=lambda item: to_text(item[0])):
        raised = variable if power == 1 else variable**power
        product = raised if product == number(1) else product * raised
    return product


def degree(monomial: Monomial, variables: Collection[Expr]) -> int:
    return sum(power for variable, power in monomial if variable in variables)


def is_square(monomial: Monomial) -> bool:
    return all(power % 2 == 0 for _, power in monomial)


def is_arithmetic(node: Expr) -> bool:
    """Whether the node makes a polynomial of polynomial arguments."""
    if not isinstance(node, Call):
        return False
    last = node.args[-1] if node.args else None
    if node.function == "^":
        return isinstance(last, Number) and last.value.denominator == 1 and 0 <= last.value <= HIGHEST_POWER
    return node.function in ("+", "-", "*", "neg") or (node.function == "/" and isinstance(last, Number))


def combined(node: Call, convert: Callable[[Expr], Polynomial]) -> Polynomial:
    """An arithmetic node as a polynomial, given how to convert its arguments."""
    first, last = convert(node.args[0]), node.args[-1]
    if node.function == "neg":
        return first * -1
    if isinstance(last, Number) and node.function == "/":
        if not last.value:
            raise InputError("a formula divides by zero")
        return first * (1 / last.value)
    if isinstance(last, Number) and node.function == "^":
        result = Polynomial.of(1)
        for _ in range(int(last.value)):
            result *= first
        return result
    second = convert(last)
    return first * second if node.function == "*" else first + second * (1 if node.function == "+" else -1)


def polynomial(expr: Expr) -> Polynomial:
    """The formula multiplied out. Each part that is not arithmetic becomes a variable."""
    return (
        combined(expr, polynomial) if isinstance(expr, Call) and is_arithmetic(expr) else Polynomial.of(expr)
    )


def _times(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for variable, power in right:
        powers[variable] = powers.get(variable, 0) + power
    return frozenset(powers.items())
