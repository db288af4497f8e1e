"""Proves statements about t -> infinity, by passing to the limit at the late peaks of bounded functions.

docs/rules/tactics.md gives the proof, under "limits".
"""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace

from fracverify.exact.intervals import REAL_LINE
from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import Undefined
from fracverify.expressions.enclosure import apply
from fracverify.expressions.solver import TRUE
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Name, call, number, total
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.invariants import invariant_tactic
from fracverify.lemmas.language import (
    DELAYED,
    LIMSUP,
    ML,
    PREV,
    SUP,
    D,
    E,
    F,
    T,
    all_of,
    any_of,
    applied,
    is_real,
    occurrences,
)
from fracverify.lemmas.logic import Gap, all_gaps, gaps, mapped, relations
from fracverify.lemmas.polynomials import coefficients, multiplied_out, same
from fracverify.lemmas.reasoner import Reasoner
from fracverify.lemmas.slope_terms import slope_bounds, slope_terms
from fracverify.lemmas.tactics import at_each_instant, sizes

UP, DOWN = Name("+infinity"), Name("-infinity")
_ZERO = number(0)
_POWERS: dict[int, Expr] = {1: UP, -1: _ZERO}
_ENDS: dict[str, tuple[Expr | None, Expr]] = {
    "exp": (_ZERO, UP),
    "log": (None, UP),
    "sqrt": (None, UP),
    "abs": (UP, UP),
    "tanh": (-ONE, ONE),
}
"""The limits at minus and plus infinity."""
_DATA, _LARGE = Name("a bound on the data"), Name("a large number")
_MARGIN = 1000
"""How far `_LARGE` exceeds the data, for margins of stability that are plain numbers."""


def limit_tactic(reasoner: Reasoner, goal: Expr) -> bool:
    """The goal is a condition on constants and limits."""
    statement = reasoner.statement
    operands = [node.args[0] for node in occurrences([goal], LIMSUP)]
    if statement.varies(goal) or not at_each_instant(reasoner, all_of(map(is_real, operands))):
        return False
    return reasoner.at_start(goal, _Limits(reasoner, operands).facts())


class _Limits:
    """A shape is a formula whose limsup is an unknown of the problem."""

    def __init__(self, reasoner: Reasoner, operands: list[Expr]) -> None:
        self.reasoner, self.statement = reasoner, reasoner.statement
        self.shows = functools.cache(reasoner.at_start)
        self.points: list[_LatePoint] = []
        self.bounded: list[str] = []
        self.receding = list(filter(self._recedes, self.statement.lags))
        self.hypotheses = [] if self.statement.at else [*self.statement.hypotheses(), *self._rates(operands)]
        splits = filter(None, (slope_terms(gap.excess, self.statement) for gap in relations(self.hypotheses)))
        self.driven = list(dict.fromkeys(term.operand for terms, _ in splits for term in terms))
        self.bounded = self._bounded()
        assumed = [node.args[0] for node in occurrences(self.statement.assume, LIMSUP)]
        signed = [x for shape in (*map(Name, self.bounded), *self.driven) for x in (shape, -shape)]
        self.shapes = list(dict.fromkeys([*operands, *assumed, *filter(is_total, signed)]))

    def facts(self) -> list[Expr]:
        found = []
        for shape in self.shapes:
            top, peak = call(LIMSUP, shape), _LatePoint(self)
            found += [call(">=", top + call(LIMSUP, -shape), 0)] * (-shape in self.shapes)
            if height := peak.finite(shape):
                found.append(call("==", top, height))
                passed = functools.partial(peak.passed, top=shape if is_total(shape) else None)
                found += [mapped(item, passed) for item in self.hypotheses if item not in self.reasoner.known]
                continue
            for gap in all_gaps(self.reasoner.known):
                if bound := peak.finite(multiplied_out(shape - gap.excess)):
                    found.append(call("<=", top, bound))
        for point in self.points:
            heights = {shape: point.finite(shape) for shape in self.shapes}
            found += [call("<=", height, call(LIMSUP, shape)) for shape, height in heights.items() if height]
            found += [
                mapped(item, point.passed) for item in filter(self.statement.varies, self.reasoner.known)
            ]
        return found + [fact for point in self.points for fact in point.facts]

    def _recedes(self, lag: Expr) -> bool:
        """Whether t - lag tends to infinity, and the lag is not negative and is bounded on bounded times."""
        bounds = [lag, *(multiplied_out(lag - gap.excess) for gap in all_gaps(self.reasoner.known))]
        if T.name in lag.names and self.reasoner.shows(call("<=", lag, _MARGIN)):
            bounds.append(number(_MARGIN))
        for bound in filter(self.statement.is_operand, bounds):
            terms = coefficients(T - bound, self.statement.varies).items()
            if _LatePoint(self, listed=False).value(total([size * part for part, size in terms])) == UP:
                return self.shows(call(">=", lag, 0)) and at_each_instant(self.reasoner, call(">=", lag, 0))
        return False

    def _rates(self, operands: list[Expr]) -> Iterator[Expr]:
        """Bounds on D of the operands, and of the sum of squares, by the chain rule and the equations."""
        statement = self.statement
        for order in statement.orders:
            rates = {
                bound.operand.name: bound.rate
                for bound in slope_bounds(statement.hypotheses(), statement)
                if isinstance(bound.operand, Name) and bound.order == order and not bound.premises
            }
            squares = total([Name(x) ** 2 for x in rates])
            for shape in dict.fromkeys([*operands, squares]):
                names = sorted(shape.names.intersection(statement.functions))
                if len(names) > 1 and set(names) <= set(rates) and is_total(shape):
                    with contextlib.suppress(Undefined):
                        rate = total([derivative(shape, x) * rates[x] for x in names])
                        bound = call("<=", call(D, shape, order), rate)
                        yield from [bound] * at_each_instant(self.reasoner, bound)

    def _bounded(self) -> list[str]:
        """The functions that are proved to be bounded, with constants that exceed all the data."""
        statement = self.statement

        def is_regular(shape: Expr) -> bool:
            return statement.is_operand(shape) and is_total(shape)

        driven = self.driven or [node.args[0] for node in occurrences(statement.hypotheses(), D)]
        shapes = list(filter(is_regular, dict.fromkeys([*driven, *map(Name, statement.functions)])))
        facts = [
            call(">=", _DATA, 1),
            *(call("<=", call("abs", statement.initial(x)), _DATA) for x in shapes),
        ]
        for gap in all_gaps(statement.assume):
            if isinstance(top := gap.low, Call) and top.function == LIMSUP and is_regular(top.args[0]):
                facts.append(call("<=", top.args[0], _DATA))
        scales = [size for size in dict.fromkeys(sizes(statement)) if self.shows(is_real(size))]
        forcing = _DATA * total([ONE, *(call("abs", size) for size in scales)])
        facts.append(call(">=", _LARGE, forcing * _MARGIN))
        for margin in (gap.excess for gap in all_gaps(statement.restrictions[2:]) if gap.strict):
            facts += [call(">=", -margin * _LARGE, forcing)] * bool(margin.names)
        history = statement.of_history
        if len(self.receding) == len(statement.lags):
            history += [call("<=", call("abs", x), _DATA) for x in shapes if T.name not in x.names]
        wider = Reasoner(replace(statement, history=tuple(history)), self.reasoner.work)
        wider.known = [*self.reasoner.known, *facts]
        sides = [call("<=", x, _LARGE) for shape in filter(is_regular, driven) for x in (shape, -shape)]
        if sides and invariant_tactic(wider, all_of(sides)):
            wider.learn(all_of(sides))
        else:
            for side in sides:
                if invariant_tactic(wider, side):
                    wider.learn(side)
        limit = (_LARGE + 1) ** 2
        return [x for x in statement.functions if wider.shows(call("<=", call("abs", Name(x)), limit))]


class _LatePoint:
    """The limits along a sequence of times that tends to infinity, on which all that is bounded converges."""

    def __init__(self, limits: _Limits, *, listed: bool = True) -> None:
        self.limits, self.label = limits, f"late {len(limits.points)}"
        self.facts: list[Expr] = []
        self._values: dict[Expr, Expr | None] = {T: UP}
        self._windows: dict[Expr, _LatePoint] = {}
        limits.points += [self] * listed

    def passed(self, relation: Call, top: Expr | None = None) -> Expr:
        """What is left of a relation in the limit. `top` is a shape whose D is not negative there."""
        statement = self.limits.statement
        if not statement.varies(relation) and statement.is_pointwise(relation):
            return relation
        return all_of(self._passed(gap, top) for gap in gaps(relation))

    def _passed(self, gap: Gap, top: Expr | None) -> Expr:
        statement = self.limits.statement
        split = slope_terms(gap.excess, statement)
        if split is None or (rest := self.finite(split[1])) is None:
            return TRUE
        escapes = []
        for factor, operand, _ in split[0]:
            signs = [sign for sign in (1, -1) if top and same(operand * sign, top)]
            if not (signs and (size := self.finite(factor))):
                return TRUE
            escapes.append(call("<=" if statement.varies(factor) else "<", size * signs[0], 0))
        return any_of([*escapes, call("<=", rest, 0)])

    def finite(self, expr: Expr) -> Expr | None:
        value = self.value(expr)
        return None if value in (UP, DOWN) else value

    def value(self, expr: Expr) -> Expr | None:
        """The limit, UP or DOWN; None if it is not known. A limit that is not real says nothing."""
        if expr not in self._values:
            self._values[expr] = self._value(expr)
        return self._values[expr]

    def _value(self, expr: Expr) -> Expr | None:
        statement = self.limits.statement
        if not statement.varies(expr):
            return expr if statement.is_pointwise(expr) else None
        if not isinstance(expr, Call):
            return Name(f"{min(expr.names)}@{self.label}") if expr.names <= set(self.limits.bounded) else None
        if expr.function in (SUP, DELAYED, PREV):
            return self._window(expr)
        if expr.function == D:
            return None
        args = [self.value(arg) for arg in expr.args]
        known = [arg for arg in args if arg]
        if len(known) == len(args):
            if UP in known or DOWN in known:
                if found := self._at_infinity(expr, known):
                    return found
            elif self._is_continuous(expr):
                return applied(expr.function, *known)
        return self._any_value(expr, args[0])

    def _is_continuous(self, node: Call) -> bool:
        """In the arguments that vary, at each point of its domain."""
        varies = self.limits.statement.varies
        if node.function == "^" and varies(node.args[1]):
            return not varies(node.args[0]) and self._sign(node.args[0]) == 1
        return node.function not in ("sign", "floor") and not (node.function == ML and varies(node.args[0]))

    def _any_value(self, node: Call, argument: Expr | None) -> Expr | None:
        """A bounded function, such as sin or sign, converges along a subsequence."""
        if node.function not in ("sin", "cos", "tanh", "atan", "erf", "sign"):
            return None
        span, value = apply(node.function, REAL_LINE), Name(f"{self.label} value {len(self.facts)}")
        self.facts.append(call("and", call(">=", value, span.lower), call("<=", value, span.upper)))
        if node.function == "sign" and argument and argument not in (UP, DOWN):
            self.facts.append(call("or", call("==", argument, 0), call("==", value, call("sign", argument))))
        return value

    def _window(self, node: Call) -> Expr | None:
        """Its value is taken at times that tend to infinity too."""
        is_late = self.limits.statement.discrete if node.function == PREV else len(node.args) == 2
        if not (is_late and set(node.args[1:]) <= set(self.limits.receding)):
            return None
        key = node.args[1] if node.function == DELAYED else node
        if key not in self._windows:
            self._windows[key] = _LatePoint(self.limits)
        value, present = self._windows[key].finite(node.args[0]), self.finite(node.args[0])
        if node.function == SUP and value and present:
            self.facts.append(call(">=", value, present))
        return value

    def _sign(self, value: Expr) -> int | None:
        if value in (UP, DOWN):
            return 1 if value == UP else -1
        signs = ((">", 1), ("<", -1), ("==", 0))
        return next((sign for word, sign in signs if self.limits.shows(call(word, value, 0))), None)

    def _at_infinity(self, node: Call, args: list[Expr]) -> Expr | None:
        x, y, sign = args[0], args[-1], self._sign
        infinite = [arg for arg in args if arg in (UP, DOWN)]
        match node.function:
            case "neg":
                return _opposite(x)
            case "+" | "-":
                both = {x, _opposite(y) if node.function == "-" else y} & {UP, DOWN}
                are_real = all(self.limits.shows(is_real(arg)) for arg in args)
                return both.pop() if len(both) == 1 and are_real else None
            case "/" if y in infinite:
                return None if x in infinite else x * 0
            case "*" | "/":
                return {1: UP, -1: DOWN}.get((sign(x) or 0) * (sign(y) or 0))
            case "^" if x == UP and y not in infinite:
                return _POWERS.get(sign(y) or 0)
            case "^" if y in infinite and x not in infinite and sign(x) == 1:
                return _POWERS.get((sign(x - 1) or 0) * (sign(y) or 0))
            case "min" | "max":
                neutral = UP if node.function == "min" else DOWN
                return _opposite(neutral) if _opposite(neutral) in args else x if y == neutral else y
        return self._special(node, args)

    def _special(self, node: Call, args: list[Expr]) -> Expr | None:
        z, statement = args[0], self.limits.statement
        if node.function in (E, F) and args[1] == UP:
            if self._sign(z) == -1:
                return _ZERO if node.function == E else -ONE / z
            rises = call(
                "and", call(">" if node.function == E else ">=", z, 0), call("<", z * statement.discrete, 1)
            )
            return UP if self.limits.shows(rises) else None
        if node.function == ML and args[2] == DOWN and not statement.varies(node.args[0] + node.args[1]):
            return _ZERO if self.limits.shows(call("and", call(">", z, 0), call("<=", z, 1))) else None
        return _ENDS[node.function][z == UP] if node.function in _ENDS else None


def _opposite(value: Expr) -> Expr:
    return DOWN if value == UP else UP if value == DOWN else -value
