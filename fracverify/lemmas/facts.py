"""What z3 is told about the functions that it does not know. docs/rules/tactics.md gives the grounds.

Each fact is a formula in `x`, `y`, ..., the arguments of one, two or three calls, and in `u`, `v`, `w`,
their values. A fact says nothing where a part of it is not real.
"""

import contextlib
import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence

from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.parser import parse_condition
from fracverify.expressions.solver import TRUE, Theory, algebraic_exponent
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, calls, is_zero
from fracverify.expressions.wholeness import is_whole
from fracverify.lemmas.closed_forms import in_classical
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.language import ML, E, F, LemmaStatement, all_of, any_of, occurrences, replaced
from fracverify.lemmas.polynomials import same

MOST_PAIRED = 12
MOST_TRIPLED = 5

_ODD = "x + y == 0 implies u + v == 0"
_EVEN = "x + y == 0 implies u == v"
_RISING = "x < y implies u < v"
_GENTLE = "x < y implies x - y < v - u < y - x"
_SHRINKS = "x > 0 implies 0 < u < x; x < 0 implies x < u < 0; x == 0 implies u == 0"
_STRETCHES = "x > 0 implies u > x; x < 0 implies u < x; x == 0 implies u == 0"

_OF_ONE = {
    "exp": "u > 0; x == 0 implies u == 1; x != 0 implies u > 1 + x and u*(1 - x) < 1;"
    "x > 0 implies u > 1 + x + x^2/2",
    "log": "x == 1 implies u == 0; x != 1 implies u < x - 1 and x*u > x - 1",
    "softplus": "u > 0; u > x",
    "cosh": "u >= 1 + x^2/2; x == 0 implies u == 1; u^2 == 1 + sinh(x)^2",
    "sinh": _STRETCHES,
    "asin": _STRETCHES,
    "tan": "0 < x < 1.57 implies u > x; -1.57 < x < 0 implies u < x; x == 0 implies u == 0",
    "tanh": f"-1 < u < 1; {_SHRINKS}",
    "atan": f"-1.571 < u < 1.571; {_SHRINKS}",
    "erf": "-1 < u < 1; sign(u) == sign(x)",
    "sin": "u^2 + cos(x)^2 == 1; x == 0 implies u == 0; x != 0 implies abs(u) < abs(x);"
    "0 < x <= 3.14 implies u > 0; -3.14 <= x < 0 implies u < 0",
    "cos": "-1 <= u <= 1; u >= 1 - x^2/2",
    "floor": "u <= x < u + 1; x >= 0 implies u >= 0; x >= 1 implies u >= 1",
    "gamma": "x > 0 implies u > 0.885; 1 < x < 2 implies u < 1; 0 < x < 1 or x > 2 implies u > 1;"
    "x == 1 or x == 2 implies u == 1; 0 < x < 1 implies 0.885 < x*u < 1",
    "^": "x > 0 implies u > 0; x == 0 and p > 0 implies u == 0; x == 1 or p == 0 implies u == 1;"
    "x > 0 implies sign(u - x) == sign(x - 1)*sign(p - 1) and sign(u - 1) == sign(x - 1)*sign(p);"
    "x >= 0 and p >= 1 implies u >= 1 + p*(x - 1); x >= 0 and 0 <= p <= 1 implies u <= 1 + p*(x - 1)",
    ML: "0 < x <= 1 and p >= x implies u > 0; x == 1 and p == 1 implies u == exp(a);"
    "p == 1 and a == 0 implies u == 1; p == 1 and x <= 1 and a < 0 implies u < 1;"
    "p == 1 and a > 0 implies u > 1",
    E: "x == 0 or p == 0 implies u == 1; x < 0 and p > 0 implies 0 < u < 1;"
    "0 < x < pole and p > 0 implies u > 1",
    F: "p == 0 implies u == 0; x < pole and p > 0 implies u > 0",
}
"""The arguments of the first call are x, p, a; of the second y, q, b; of the third z, r, c."""

_OF_TWO = {
    "exp": "x != y implies u > v*(1 + x - y); x + y == 0 implies u*v == 1",
    "log": "x != y implies y*(u - v) < x - y; x*y == 1 implies u + v == 0",
    "softplus": "u >= v + (x - y)*(1 + tanh(y/2))/2; x < y implies 0 < v - u < y - x",
    "cosh": f"u >= v + (x - y)*sinh(y); {_EVEN}",
    "sinh": f"x < y implies v - u > y - x; {_ODD}; x >= 0 and y >= 0 implies u >= v + (x - y)*cosh(y)",
    "tanh": f"{_RISING}; {_GENTLE}; {_ODD}; x >= 0 and y >= 0 implies u <= v + (x - y)*(1 - v^2)",
    "atan": f"{_RISING}; {_GENTLE}; {_ODD}",
    "erf": f"{_RISING}; {_ODD}",
    "asin": f"{_RISING}; {_ODD}",
    "sin": f"{_GENTLE}; {_ODD}",
    "cos": f"{_GENTLE}; {_EVEN}",
    "floor": "x <= y implies u <= v",
    "gamma": "y == x + 1 implies v == x*u; x > 0 and y > 0 and x + y == 2 implies u*v >= 1",
    "^": "x == y and q == p + 1 implies v == u*x;"
    "x == y and x > 0 and p + q == 0 implies u*v == 1;"
    "p*q == 1 and p > 0 and x >= 0 and y >= 0 implies sign(v - x) == sign(y - u);"
    "x == y and x > 0 and p < q implies sign(v - u) == sign(x - 1);"
    "p == q and 0 <= x < y implies sign(v - u) == sign(p);"
    "p == q and x >= 0 and y > 0 and (p >= 1 or p <= 0) implies y*u >= v*(y + p*(x - y));"
    "p == q and x >= 0 and y > 0 and 0 <= p <= 1 implies y*u <= v*(y + p*(x - y))",
    ML: "x == y and p == q and a < b and (x <= 1 and p >= x or a >= 0 and p >= 0) implies u < v",
    E: "x == y and p < q implies (x < 0 implies v < u) and (0 < x < pole implies u < v);"
    "p == q and p > 0 and x < y < pole implies u < v",
    F: "x == y and x < pole and p < q implies u < v",
}
_OF_THREE = {
    "exp": "sign(u*v - w) == sign(x + y - z)",
    "log": "x*y == z implies u + v == w",
    E: "x == y and y == z and x <= 0 and r <= p + q implies u*v <= w",
    ML: "x == y == z <= 1 and p == q == r == 1 and a*b >= 0 and a + b <= c implies u*v <= w",
}
_FIRST_STEP = "p == 1 implies (1 - x)*u == 1; p >= 1 and x <= 0 implies (1 - x)*u <= 1"
_NEXT_STEP = "x <= 0 implies u <= (1 - x)*v; 0 <= x < 1 implies u >= (1 - x)*v"
_RISING_INTEGRAL = "x >= 0 and p >= 0 implies u*gamma(1 + a) <= p^a*(1 + x*u)"
_YOUNG = "x >= 0 and y >= 0 and p > 1 and 1/p + 1/q == 1 implies x*y <= u/p + v/q"
_OF_ML = {
    ML: "p == 1 and x < 1 and a < 0 implies u*(1 - a*gamma(1 - x)) > 1;"
    "p == 1 and x <= 1 and a < 0 implies u*(gamma(1 + x) - a) < gamma(1 + x);"
    "p == 1 and x <= 1 implies (u - 1)*gamma(1 + x) >= a;"
    "p > 0 and (a >= 0 or x <= 1 and p >= x) implies sign(u*gamma(p) - 1) == sign(a)",
    "exp": "p == 1 and x <= 1 implies u >= exp(a/gamma(1 + x)) and (a <= -1 implies u >= exp(a))",
    "pi": "x == 1/2 implies 2*gamma(1 + x) == sqrt(pi)",
    "erf": "x == 1/2 and p == 1 implies u == exp(a^2)*(1 + erf(a))",
}
"""Facts about ML that bring in further calls, each under the function that must be present."""
_LETTERS = ("uxpa", "vyqb", "wzrc")


class Facts(Theory):
    """The table above, and the further facts of one proof."""

    def __init__(self, statement: LemmaStatement, further: Iterable[Expr] = ()) -> None:
        self.discrete, self.further = statement.discrete, list(further)
        self.whole, self.fixed = statement.whole, statement.fixed

    def domain(self, node: Call) -> tuple[Expr, Expr]:
        enough, needed = super().domain(node)
        if node.function == ML:
            enough = call(">", node.args[0], 0)
        elif node.function in (E, F):
            enough = needed = self._stated("p >= 0 and (p == 0 or x != pole)", node)[0]
        elif node.function == "^" and is_whole(node.args[1], self.whole):
            enough = needed
        return enough, needed

    def facts(self, nodes: Sequence[Call]) -> Iterator[Expr]:
        nodes = list(dict.fromkeys([*nodes, *(node for fact in self.further for node in calls(fact))]))
        present = {node.function for node in filter(_is_unknown_to_z3, nodes)}
        links = [link for node in nodes for link in self._links(node, present)]
        classical = occurrences([*nodes, *links], ML)
        for node, (function, texts) in itertools.product(classical, _OF_ML.items()):
            links += self._stated(texts, node) if function in (ML, *present) else []
        yield from (*self.further, *links)
        known = dict.fromkeys([*nodes, *(node for link in links for node in calls(link))])
        groups: dict[str, list[Call]] = {}
        for node in filter(_is_unknown_to_z3, known):
            groups.setdefault(node.function, []).append(node)
            yield from self._of_one(node)
        bases = {node.args[0] for node in groups.get("^", ())}
        groups.get("^", []).extend(
            node
            for node in nodes
            if node.function == "^" and node.args[0] in bases and not _is_unknown_to_z3(node)
        )
        for function, group in groups.items():
            for pair in itertools.permutations(group[:MOST_PAIRED], 2):
                if function not in (E, F) or pair[0].args[2] == pair[1].args[2]:
                    yield from self._of_two(*pair)
            if len(group) <= MOST_TRIPLED:
                for pair, third in itertools.product(
                    itertools.combinations_with_replacement(group, 2), group
                ):
                    if third not in pair and (function != E or _share_rate(*pair, third)):
                        yield from self._stated(_OF_THREE.get(function, ""), *pair, third)

    def _links(self, node: Call, present: set[str]) -> Iterator[Expr]:
        """Equations that bring in calls of another kind."""
        if node.function == F:
            yield call("==", node.args[0] * node + 1, call(E, *node.args))
        if node.function in (E, F) and (node.args[2] == ONE or is_zero(node.args[0])):
            yield from self._elementary(node)
        elif node.function in (E, F) and not self.discrete and present & {ML, "gamma", "^"}:
            yield call("==", node, in_classical(node))
        if node.function == F and not self.discrete and {"gamma", "^"} <= present:
            yield from self._stated(_RISING_INTEGRAL, node)
        if node.function == ML and same(node.args[1], node.args[0] + 1):
            yield call("==", node.args[2] * node + 1, call(ML, node.args[0], 1, node.args[2]))
        if node.function == "tanh" and "cosh" in present:
            yield call("==", node * call("cosh", *node.args), call("sinh", *node.args))
        if node.function == "log" and "exp" in present:
            yield call("==", call("exp", node), node.args[0])
        if node.function == "^" and _is_unknown_to_z3(node):
            base, power = node.args
            for shift, sign in ((0, ONE), (1, call("sign", base))):
                if is_whole((power + shift) / 2, self.whole):
                    yield call("==", node, sign * call("abs", base) ** power)

    def _elementary(self, node: Call) -> Iterator[Expr]:
        """E and F at order 1, and F at the rate 0."""
        z, time, order = node.args
        if order == ONE:
            decay = call("^", ONE - z, time) if self.discrete else call("exp", -z * time)
            yield call("==", call(E, *node.args) * decay, 1)
            yield call("implies", call("==", z, 0), call("==", node, time if node.function == F else ONE))
        elif node.function == F and not self.discrete:
            yield call("==", node * call("gamma", order + 1), call("^", time, order))

    def _of_one(self, node: Call) -> Iterator[Expr]:
        yield from self._stated(_OF_ONE.get(node.function, ""), node)
        if node.function == E and self.discrete:
            yield from self._stated(_FIRST_STEP, node)
        if node.names <= self.fixed.keys():
            with contextlib.suppress(Undefined):
                span = enclosure(node, self.fixed, discrete=self.discrete)
                if span.is_finite:
                    others = [call("!=", Name(name), self.fixed[name].lower) for name in sorted(node.names)]
                    yield any_of([*others, call(">=", node, round_down(span.lower, 20))])
                    yield any_of([*others, call("<=", node, round_up(span.upper, 20))])

    def _of_two(self, one: Call, other: Call) -> Iterator[Expr]:
        yield from self._stated(_OF_TWO.get(one.function, ""), one, other)
        if one.function == "^" and all(map(operator.ne, one.args, other.args)):
            yield from self._stated(_YOUNG, one, other)
        if (
            one.function == E
            and self.discrete
            and _share_rate(one, other)
            and same(one.args[1] + 1, other.args[1])
        ):
            yield from self._stated(_NEXT_STEP, one, other)

    def _stated(self, texts: str, *nodes: Call) -> list[Expr]:
        meanings: dict[Expr, Expr] = {
            Name(letter): part
            for letters, node in zip(_LETTERS, nodes, strict=False)
            for letter, part in zip(letters, (node, *node.args), strict=False)
        }
        return [replaced(fact, meanings) for fact in _parsed(texts, self.discrete)]


@functools.cache
def _parsed(texts: str, discrete: bool) -> tuple[Expr, ...]:
    """The discrete E has a pole at the rate 1; the continuous one has none."""
    pole = Name("pole")
    names: dict[str, Expr] = {name: Name(name) for name in (*"".join(_LETTERS), pole.name)}
    facts = [parse_condition(text, names) for text in texts.split(";") if text]
    if discrete:
        return tuple(replaced(fact, {pole: ONE}) for fact in facts)
    limits: dict[Expr, Expr] = {node: TRUE for node in calls(all_of(facts)) if pole in node.args}
    return tuple(replaced(fact, limits) for fact in facts)


def _is_unknown_to_z3(node: Call) -> bool:
    if node.function == "^":
        return algebraic_exponent(node) is None
    return node.function in _OF_ONE or node.function in ("pi", "acos")


def _share_rate(*nodes: Call) -> bool:
    return all(same(nodes[0].args[0], node.args[0]) and nodes[0].args[2] == node.args[2] for node in nodes)
