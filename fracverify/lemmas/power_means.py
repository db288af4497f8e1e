"""Proves inequalities between products of powers of sums, in logarithms, from the power-mean inequality.

docs/rules/tactics.md gives the proof, under "power means".
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence

from flint import fmpz

from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import bits, round_down, round_up
from fracverify.expressions import elementary
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, Number, call, is_zero, number, total
from fracverify.lemmas.language import is_real, occurrences, uses
from fracverify.lemmas.logic import Gap, clauses, gaps
from fracverify.lemmas.polynomials import multiplied_out, same
from fracverify.lemmas.reasoner import Reasoner

MOST_PERMUTED = 4
_FACTORED_BITS = 40
_ZERO = number(0)

Powers = Mapping[Expr, Expr]
"""A product, as the exponent of each base."""


def power_means(reasoner: Reasoner, goal: Expr) -> bool:
    """The goal at every instant after 0, from what is known of all instants."""
    powers = [node for node in occurrences([goal], "^") if not _is_whole_number(node.args[1])]
    if not (powers and uses(goal, "+") and reasoner.statement.is_pointwise(goal)):
        return False
    return all(
        gaps(relation) and all(not gap.strict and _follows(reasoner, gap, premises) for gap in gaps(relation))
        for premises, relation in clauses(goal)
    )


def _follows(reasoner: Reasoner, gap: Gap, premises: list[Expr]) -> bool:
    logs = _Logarithms(functools.cache(lambda goal: reasoner.shows(goal, facts=premises)))
    signed = list(_summands(gap.excess))
    low, high = (total([term for term, sign in signed if sign == side]) for side in (1, -1))
    try:
        goal = call("<=", logs.written(logs.of(low)), logs.written(logs.of(high)))
    except Undefined:
        return False
    facts = [*premises, *logs.means(), *logs.facts]
    return reasoner.shows(goal, facts=facts) and logs.shows(is_real(gap.excess))


class _Logarithms:
    """A base is a prime, a sum of products, or any other formula that is proved not to be negative."""

    def __init__(self, shows: Callable[[Expr], bool]) -> None:
        self.shows = shows
        self.facts: list[Expr] = []
        self._names: dict[Expr, Name] = {}
        self._sums: dict[Expr, list[Powers]] = {}

    def of(self, expr: Expr) -> Powers:
        """Raises Undefined unless every base is one of the three kinds."""
        match expr:
            case Number(value) if value > 0 and bits(value) <= _FACTORED_BITS:
                top, bottom = (fmpz(part).factor() for part in value.as_integer_ratio())
                return {
                    number(int(p)): number(k * sign)
                    for sign, part in ((1, top), (-1, bottom))
                    for p, k in part
                }
            case Call("*" | "/" as sign, (left, right)):
                return _product(self.of(left), self.of(right), ONE if sign == "*" else -ONE)
            case Call("^", (base, power)):
                is_even = _is_whole_number(power / 2)
                return _product({}, self._of_size(base) if is_even else self.of(base), power)
            case Call("sqrt", (base,)):
                return _product({}, self.of(base), ONE / 2)
            case Call("abs", (inner,)):
                return self._of_size(inner)
            case Call("+", _) if all(sign > 0 for _, sign in _summands(expr)):
                return self._sum([self.of(term) for term, _ in _summands(expr)])
        if is_zero(expr) or not self.shows(call(">=", expr, 0)):
            raise Undefined
        return {expr: ONE}

    def _of_size(self, expr: Expr) -> Powers:
        terms = [term for term, _ in _summands(expr)]
        if self.shows(call(">=", expr, 0)):
            return self.of(expr)
        if len(terms) > 1:
            size = {call("abs", expr): ONE}
            bound = self._sum([self._of_size(term) for term in terms])
            self.facts.append(call("<=", self.written(size), self.written(bound)))
            return size
        match terms[0]:
            case Call("*" | "/" as sign, (left, right)):
                return _product(self._of_size(left), self._of_size(right), ONE if sign == "*" else -ONE)
        return self.of(terms[0]) if self.shows(call(">=", terms[0], 0)) else {call("abs", terms[0]): ONE}

    def _sum(self, terms: list[Powers]) -> Powers:
        name = Name(f"sum {len(self._sums)}")
        self._sums[name] = terms
        self.facts += [call(">=", self.written({name: ONE}), self.written(term)) for term in terms]
        return {name: ONE}

    def written(self, product: Powers) -> Expr:
        """Its logarithm."""
        for base in product:
            if base not in self._names:
                name = self._names[base] = Name(f"log {len(self._names)}")
                if isinstance(base, Number):
                    span = elementary.log(Interval.point(base.value))
                    self.facts.append(call(">=", name, round_down(span.lower, 12)))
                    self.facts.append(call("<=", name, round_up(span.upper, 12)))
        return total([power * self._names[base] for base, power in product.items()])

    def means(self) -> list[Expr]:
        found: list[Expr] = []
        for one, other in itertools.combinations(list(self._sums), 2):
            terms = self._sums[other]
            if len(terms) == len(self._sums[one]):
                orders = itertools.permutations(terms) if len(terms) <= MOST_PERMUTED else [tuple(terms)]
                found += next((facts for order in orders for facts in self._means(one, other, order)), [])
        return found

    def _means(self, one: Expr, other: Expr, images: Sequence[Powers]) -> Iterator[list[Expr]]:
        """Jensen's inequality, if each image is its term to the power s/r, up to a weight and one factor."""
        pairs = list(zip(self._sums[one], images, strict=True))
        exponents = [(a[base], b[base]) for a, b in pairs for base in a if base in b]
        for r, s in sorted(dict.fromkeys(exponents), key=lambda pair: same(*pair)):
            weighted = [
                {y: power for y, power in a.items() if not (same(power, r) and same(b.get(y, _ZERO), s))}
                for a, b in pairs
            ]
            plain: list[dict[Expr, Expr]] = [{}] * len(pairs)
            for weights in (plain, weighted):
                shifts = [
                    r * self.written(b) - s * self.written(a) + (s - r) * self.written(weight)
                    for (a, b), weight in zip(pairs, weights, strict=True)
                ]
                if all(same(shift, shifts[0]) for shift in shifts):
                    power, mass = s / r if not is_zero(r) else None, self._mass(weights)
                    if power is not None:
                        excess = self.written({other: ONE}) - power * self.written({one: ONE}) - shifts[0] / r
                        yield _jensen(power, excess, mass, is_plain=not any(weights))

    def _mass(self, weights: Sequence[Powers]) -> Expr:
        """The logarithm of the sum of the weights."""
        bases = [base for weight in weights for base in weight]
        if not any(
            base in self._sums or uses(base, "abs") or not self.shows(call(">", base, 0)) for base in bases
        ):
            factors = ([base**power for base, power in weight.items()] for weight in weights)
            mass = multiplied_out(total([functools.reduce(operator.mul, row, ONE) for row in factors]))
            if isinstance(mass, Number) and bits(mass.value) <= _FACTORED_BITS:
                return self.written(self.of(mass))
            if self.shows(call("==", mass, 1)):
                return _ZERO
        for name, terms in self._sums.items():
            if terms == list(weights):
                return self.written({name: ONE})
        return self.written(self._sum(list(weights)))


def _jensen(power: Expr, excess: Expr, mass: Expr, *, is_plain: bool) -> list[Expr]:
    """With excess = log(sum w z^power) - power log(sum w z), and mass = log(sum w)."""
    gain, is_concave = excess - (ONE - power) * mass, call("and", call(">=", power, 0), call("<=", power, 1))
    facts = [
        call("implies", call("or", call(">=", power, 1), call("<=", power, 0)), call(">=", gain, 0)),
        call("implies", is_concave, call("<=", gain, 0)),
    ]
    if is_plain:
        facts.append(call("implies", call(">=", power, 1), call("<=", excess, 0)))
        facts.append(call("implies", call("<=", power, 1), call(">=", excess, 0)))
    return facts


def _product(one: Powers, other: Powers, power: Expr) -> Powers:
    """one * other^power."""
    bases = dict.fromkeys([*one, *other])
    return {y: multiplied_out(one.get(y, _ZERO) + other.get(y, _ZERO) * power) for y in bases}


def _summands(expr: Expr, sign: int = 1) -> Iterator[tuple[Expr, int]]:
    """The terms of a sum, each without its minus sign."""
    match expr:
        case Call("+" | "-" as word, (left, right)):
            yield from _summands(left, sign)
            yield from _summands(right, sign if word == "+" else -sign)
        case Call("neg", (inner,)):
            yield from _summands(inner, -sign)
        case Call("*" | "/" as word, (left, right)) if len(factor := list(_summands(left))) == 1:
            yield Call(word, (factor[0][0], right)), sign * factor[0][1]
        case Number(value):
            yield from [(number(abs(value)), sign if value > 0 else -sign)] * (value != 0)
        case _:
            yield expr, sign


def _is_whole_number(expr: Expr) -> bool:
    return isinstance(expr, Number) and expr.value.denominator == 1
