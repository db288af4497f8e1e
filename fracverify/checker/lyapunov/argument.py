"""The inequalities that make a function V a Lyapunov function, as statements for the solver."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.timing import domain
from fracverify.checker.lyapunov.polynomials import Polynomial, degree, is_arithmetic, polynomial
from fracverify.checker.lyapunov.positivity import Statement, Steps, sign_statements
from fracverify.checker.lyapunov.relaxation import Relaxation
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.conditions import truth
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import enclose, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Call, Expr, Name, call, calls, number, substitute, total
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


@dataclass(frozen=True)
class Sublevel:
    """The set V <= level, on which each error is at most its `reach` in size."""

    level: Fraction
    reach: Sequence[Fraction]


@dataclass(frozen=True)
class Argument:
    """V is a function of the error e = x - centre, whose entries bear the names of the states."""

    model: Model[Dynamics]
    function: Expr
    centre: Sequence[Interval]
    style: str
    of_differences: bool
    """Whether the centre is itself a solution, so that D e is a difference of two values of the field."""
    local: Sublevel | None = None

    @functools.cached_property
    def relaxation(self) -> Relaxation:
        reach = [Interval(-size, size) for size in self.local.reach] if self.local else self._everywhere
        return Relaxation(self.model, self.centre, reach, self.style)

    @functools.cached_property
    def field(self) -> list[Polynomial]:
        return self.relaxation.differences() if self.of_differences else self.relaxation.field()

    @functools.cached_property
    def is_quadratic(self) -> bool:
        own, errors = polynomial(self.function), self.relaxation.now
        plain = self.function.names.issubset(self.model.form.states)
        arithmetic = plain and all(map(is_arithmetic, calls(self.function)))
        return arithmetic and all(degree(term, errors) == 2 for term in own.terms)

    @property
    def text(self) -> str:
        shown = polynomial(self.function).to_expr() if self.is_quadratic else self.function
        return to_text(shown, in_certificate=True)

    @functools.cached_property
    def flow(self) -> Polynomial:
        """The gradient of V times the field, which bounds D V."""
        slopes = (polynomial(derivative(self.function, state)) for state in self.model.form.states)
        return Polynomial.sum(map(Polynomial.__mul__, slopes, self.field))

    @property
    def sublevel(self) -> Sublevel:
        if self.local is None:
            raise Rejected("the evidence names no sublevel set")
        return self.local

    def at(self, errors: Sequence[Expr]) -> Expr:
        return substitute(self.function, dict(zip(self.model.form.states, errors, strict=True)))

    def convex_and_definite(self) -> Steps:
        """For a V that is not quadratic."""
        states = self.model.form.states
        demand(all(is_continuous(self.function, state) for state in states), "V may jump")
        origin = self.at([number(0)] * len(states))
        yield Statement("V is 0 at the centre", call("==", origin, 0), self._box), False
        yield Statement("V is positive", call(">", self.function, 0), self._box, [self._moved]), False
        parts = [self._midpoint_convex(part) for part in _summands(self.function)]
        if len(parts) > 1 and all(part.holds() for part in parts):
            yield from ((part, True) for part in parts)
        else:
            yield self._midpoint_convex(self.function), False

    def between(self, least: Fraction, most: Fraction, exponent: int) -> Steps:
        """least |e|^exponent <= V <= most |e|^exponent. For an odd exponent, V >= 0 is known."""
        twice = 1 + exponent % 2
        size, value = polynomial(self._square ** (exponent * twice // 2)), polynomial(self.function**twice)
        inside = [] if self.is_quadratic else self._inside([self.relaxation.now])
        for slack in (value - size * least**twice, size * most**twice - value):
            yield from sign_statements("V lies between its bounds", slack, self.model.ranges, {}, inside)

    def decreases(self, c: Fraction, b: Sequence[Fraction], sigma: Fraction) -> Steps:
        relaxation = self.relaxation
        pasts = (polynomial(self.at(past)) * weight for past, weight in zip(relaxation.past, b, strict=True))
        slack = Polynomial.sum(pasts) + Polynomial.of(sigma) - polynomial(self.function) * c - self.flow
        assumptions = self._inside([relaxation.now, *relaxation.past])
        assumptions += [] if self.is_quadratic else [self._moved]
        return sign_statements("V decreases", slack, relaxation.unknowns, relaxation.box, assumptions)

    def jumps(self, mu: Fraction) -> Steps:
        slack = polynomial(self.function) * mu - polynomial(self.at(self.relaxation.jumped()))
        return sign_statements("impulses keep V within mu*V", slack, self.relaxation.unknowns, {})

    def fits(self) -> Steps:
        """The sublevel set lies within its reach, and within the model's region."""
        local = self.sublevel
        states, inside = self.model.form.states, [call("<=", self.function, local.level)]
        for error, size in zip(map(Name, states), local.reach, strict=True):
            meaning = "the sublevel set lies within its box"
            if self.is_quadratic:
                slack = polynomial(self.function * size**2 - error**2 * local.level)
                yield from sign_statements(meaning, slack, {}, {})
            else:
                yield Statement(meaning, call("<=", call("abs", error), size), self._box, inside), False
        # x - middle is e plus the centre's own offset, and the root of a quadratic V is a norm.
        offsets = {state: Interval(-c.radius, c.radius) for state, c in zip(states, self.centre, strict=True)}
        if any(span.radius for span in self.centre):
            demand(self.is_quadratic, "a local proof about an inexact equilibrium needs a quadratic V")
            root = sqrt_up(local.level) + sqrt_up(enclose(self.function, offsets).upper)
            inside = [call("<=", self.function, round_up(root**2))]
        shift = {state: Name(state) + span.middle for state, span in zip(states, self.centre, strict=True)}
        reach = {s: Interval(-size, size) + offsets[s] for s, size in zip(states, local.reach, strict=True)}
        box = {**self.model.ranges, **reach}
        for condition in self.model.form.region:
            shifted = substitute(condition, shift)
            settled = truth(shifted, box) is True
            yield Statement("the sublevel set fits the region", shifted, box, inside), settled

    def holds_ball(self, radius: Fraction, level: Fraction) -> Steps:
        ball = [call("<=", self._square, radius**2)]
        yield Statement("V is small on the starts", call("<=", self.function, level), self._box, ball), False

    def cannot_escape(self) -> Steps:
        """In discrete time: e - D e is the memory, a mean of past errors, so it lies in the sublevel set."""
        level = self.sublevel.level
        everywhere = Relaxation(self.model, self.centre, self._everywhere, self.style)
        pairs = zip(everywhere.now, everywhere.differences(), strict=True)
        memory = self.at([error - change.to_expr() for error, change in pairs])
        box, whole = domain(self.model, self.model.form)
        lags = zip(everywhere.lags, everywhere.past, strict=True)
        earlier = [past for lag, past in lags if value_range(lag, box, whole).lo >= 1]
        assumptions = [call("<=", memory, level), *self._inside(earlier)]
        meaning = "the implicit step has no further solution outside the sublevel set"
        yield Statement(meaning, call("<=", self.function, level), everywhere.unknowns, assumptions), False

    @property
    def _everywhere(self) -> list[Interval]:
        return [REAL_LINE] * len(self.centre)

    @property
    def _box(self) -> dict[str, Interval]:
        return {**self.model.ranges, **dict.fromkeys(self.model.form.states, REAL_LINE)}

    @property
    def _square(self) -> Expr:
        return total([error**2 for error in self.relaxation.now])

    @property
    def _moved(self) -> Expr:
        return functools.reduce(
            functools.partial(call, "or"), (call("!=", e, 0) for e in self.relaxation.now)
        )

    def _inside(self, groups: Sequence[Sequence[Expr]]) -> list[Expr]:
        return [call("<=", self.at(group), self.local.level) for group in groups] if self.local else []

    def _midpoint_convex(self, part: Expr) -> Statement:
        sides = (
            substitute(part, {s: Name(s) + Name(f"the step in {s}") * sign for s in self.model.form.states})
            for sign in (1, -1)
        )
        return Statement("V is convex", call("<=", part * 2, total(list(sides))), self._box)


def _summands(expr: Expr) -> list[Expr]:
    if isinstance(expr, Call) and expr.function == "+":
        return [part for arg in expr.args for part in _summands(arg)]
    return [expr]
