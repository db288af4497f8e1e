"""Splits a transcendental V into parts whose convexity can be decided, each in its own way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.rule import demand
from fracverify.exact.intervals import REAL_LINE
from fracverify.expressions.calculus import derivative
from fracverify.expressions.functions import expand
from fracverify.expressions.polynomials import Polynomial, polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Box, slope_range
from fracverify.expressions.solver import algebraic_exponent
from fracverify.expressions.tree import Call, Expr, Name, call, calls, rewrite, substitute

_ALGEBRAIC = ("+", "-", "*", "/", "neg", "abs", "sign", "min", "max")


def is_algebraic(expr: Expr) -> bool:
    """Whether z3 reads the formula exactly."""
    nodes = calls(expand(expr))
    return all(node.function in _ALGEBRAIC or algebraic_exponent(node) is not None for node in nodes)


@dataclass(frozen=True)
class Barrier:
    """-weight*log(1 - e/edge) plus a constant, for the error e of one state. It is infinite at e = edge."""

    state: str
    weight: Fraction
    edge: Fraction

    def inside(self, error: Expr) -> Expr:
        return call(">" if self.edge < 0 else "<", error, self.edge)

    def flow(self, entry: Expr) -> Polynomial:
        """Its derivative times the state's field, in which a factor e - edge cancels."""
        state = Name(self.state)
        moved = polynomial(substitute(entry, {self.state: state + self.edge}))
        if moved.holding([state]).terms != moved.terms:
            return polynomial(entry / (state - self.edge)) * -self.weight
        quotient = Polynomial(
            (
                frozenset((v, power - (v == state)) for v, power in monomial if (v, power) != (state, 1)),
                factor,
            )
            for monomial, factor in moved.terms.items()
        )
        return polynomial(substitute(quotient.to_expr(), {self.state: state - self.edge})) * -self.weight


@dataclass(frozen=True)
class Summands:
    """V is their sum, plus a constant."""

    algebraic: Expr
    curves: Mapping[str, Expr]
    """For some states, a transcendental function of that state alone."""
    barriers: Sequence[Barrier]

    def require_convex_curves(self, ranges: Box) -> None:
        for state, curve in self.curves.items():
            box = {**ranges, state: REAL_LINE}
            slope_range(curve, state, box)
            bend = slope_range(derivative(curve, state), state, box)
            demand(
                bend.lo >= 0, f"it is not proved that V is convex: its part {to_text(curve)} may bend down"
            )


def summands_of(function: Expr, states: Sequence[str]) -> Summands:
    algebraic, curves, barriers = Polynomial(), dict[str, Polynomial](), []
    for monomial, factor in polynomial(rewrite(expand(function), _without_cosh)).terms.items():
        term = Polynomial([(monomial, factor)])
        used = sorted(term.to_expr().names.intersection(states))
        if not used:
            continue
        if is_algebraic(term.to_expr()):
            algebraic += term
            continue
        demand(len(used) == 1, f"the part {to_text(term.to_expr())} of V is transcendental in several states")
        if factor < 0 and len(monomial) == 1 and (edge := _edge(*next(iter(monomial)), used[0])):
            barriers.append(Barrier(used[0], -factor, edge))
        else:
            curves[used[0]] = curves.get(used[0], Polynomial()) + term
    return Summands(algebraic.to_expr(), {state: part.to_expr() for state, part in curves.items()}, barriers)


def _without_cosh(node: Call) -> Expr:
    """log(cosh(u)) in a form whose derivative is tanh(u), and not a ratio that no interval can bound."""
    inner = node.args[0] if node.function == "log" else None
    if not (isinstance(inner, Call) and inner.function == "cosh"):
        return node
    return call("softplus", inner.args[0] * 2) - inner.args[0] - call("log", 2)


def _edge(node: Expr, power: int, state: str) -> Fraction | None:
    """Where the argument vanishes, if the node is log(slope*e + value) with a positive value."""
    if not (isinstance(node, Call) and node.function == "log" and power == 1):
        return None
    terms = dict(polynomial(node.args[0]).terms)
    slope, value = terms.pop(frozenset({(Name(state), 1)}), 0), terms.pop(frozenset(), Fraction(0))
    return -value / slope if slope and value > 0 and not terms else None
