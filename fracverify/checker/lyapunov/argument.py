"""The inequalities that make a function V a Lyapunov function, as statements for the solver."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.timing import domain
from fracverify.checker.lyapunov.positivity import Positivity, Steps, sign_statements
from fracverify.checker.lyapunov.relaxation import Relaxation
from fracverify.checker.lyapunov.summands import Summands, is_algebraic, summands_of
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import round_down, round_up, sqrt_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.conditions import truth
from fracverify.expressions.polynomials import Polynomial, degree, is_arithmetic, polynomial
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
    covers: bool = False
    """Whether the set is to hold the model's region. Otherwise it lies within it."""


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
    of_the_state: Expr | None = None
    """V before the centre was moved to 0, if that is how it is shown."""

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

    @functools.cached_property
    def is_algebraic(self) -> bool:
        return is_algebraic(self.function)

    @functools.cached_property
    def summands(self) -> Summands:
        if self.is_algebraic:
            return Summands(self.function, {}, [])
        return summands_of(self.function, self.model.form.states)

    @property
    def text(self) -> str:
        shown = polynomial(self.function).to_expr() if self.is_quadratic else self.function
        return to_text(self.of_the_state or shown, in_certificate=True)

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
        """For a V that is not quadratic. A transcendental one is definite once it falls strictly."""
        states = self.model.form.states
        demand(all(is_continuous(self.function, state) for state in states), "V may jump")
        if self.is_algebraic:
            origin = self.at([number(0)] * len(states))
            yield Positivity("V is 0 at the centre", call("==", origin, 0), self._box), False
            yield Positivity("V is positive", call(">", self.function, 0), self._box, [self.moved]), False
        else:
            self.summands.require_convex_curves(self.model.ranges)
            real = call("==", self.function, self.function)
            yield Positivity("V is real", real, self._box, self.inside([self.relaxation.now])), False
        algebraic = self.summands.algebraic
        for split in (_summands, self._by_degree):
            parts = [self._midpoint_convex(part) for part in split(algebraic)]
            if len(parts) > 1 and all(part.holds() for part in parts):
                yield from ((part, True) for part in parts)
                return
        yield self._midpoint_convex(algebraic), False

    def between(self, least: Fraction, most: Fraction, exponent: int) -> Steps:
        """least |e|^exponent <= V <= most |e|^exponent. For an odd exponent, V >= 0 is known."""
        twice = 1 + exponent % 2
        size, value = polynomial(self.square ** (exponent * twice // 2)), polynomial(self.function**twice)
        inside = [] if self.is_quadratic else self.inside([self.relaxation.now])
        for slack in (value - size * least**twice, size * most**twice - value):
            yield from sign_statements("V lies between its bounds", slack, self.model.ranges, {}, inside)

    def decreases(self, c: Fraction, b: Sequence[Fraction], sigma: Fraction) -> Steps:
        relaxation = self.relaxation
        pasts = (polynomial(self.at(past)) * weight for past, weight in zip(relaxation.past, b, strict=True))
        slack = Polynomial.sum(pasts) + Polynomial.of(sigma) - polynomial(self.function) * c - self.flow
        assumptions = self.inside([relaxation.now, *relaxation.past])
        assumptions += [] if self.is_quadratic else [self.moved]
        return sign_statements("V decreases", slack, relaxation.unknowns, relaxation.box, assumptions)

    def jumps(self, mu: Fraction) -> Steps:
        slack = polynomial(self.function) * mu - polynomial(self.at(self.relaxation.jumped()))
        return sign_statements("impulses keep V within mu*V", slack, self.relaxation.unknowns, {})

    def fits(self) -> Steps:
        """The sublevel set lies within its reach and, unless it covers it, within the model's region."""
        local = self.sublevel
        states, inside = self.model.form.states, [call("<=", self.function, local.level)]
        for error, size in zip(map(Name, states), local.reach, strict=True):
            meaning = "the sublevel set lies within its box"
            if self.is_quadratic:
                slack = polynomial(self.function * size**2 - error**2 * local.level)
                yield from sign_statements(meaning, slack, {}, {})
            else:
                yield Positivity(meaning, call("<=", call("abs", error), size), self._box, inside), False
        if local.covers:
            return
        # x - middle is e plus the centre's own offset, and the root of a quadratic V is a norm.
        offsets = {state: Interval(-c.radius, c.radius) for state, c in zip(states, self.centre, strict=True)}
        if any(span.radius for span in self.centre):
            demand(self.is_quadratic, "a local proof about an inexact equilibrium needs a quadratic V")
            root = sqrt_up(local.level) + sqrt_up(enclose(self.function, offsets).upper)
            inside = [call("<=", self.function, round_up(root**2))]
        reach = {s: Interval(-size, size) + offsets[s] for s, size in zip(states, local.reach, strict=True)}
        box = {**self.model.ranges, **reach}
        for shifted in self.region:
            settled = truth(shifted, box) is True
            yield Positivity("the sublevel set fits the region", shifted, box, inside), settled

    def covers(self, level: Fraction) -> Steps:
        """V is at most the level at every state of the region."""
        form = self.model.form
        if any(span.radius for span in self.centre):
            offsets = {
                s: Interval(-c.radius, c.radius) for s, c in zip(form.states, self.centre, strict=True)
            }
            demand(self.is_quadratic, "a local proof about an inexact equilibrium needs a quadratic V")
            root = level / sqrt_up(level) - sqrt_up(enclose(self.function, offsets).upper)
            demand(root > 0, "the equilibrium is not enclosed closely enough")
            level = round_down(root**2)
        claim = call("<=", self.function, level)
        yield Positivity("the sublevel set holds the region", claim, self._box, self.region), False

    def has_region_in_domain(self) -> Steps:
        for condition in self.inside([self.relaxation.now]):
            yield (
                Positivity(
                    "V is finite on all of the region, its edge included", condition, self._box, self.region
                ),
                False,
            )

    @property
    def region(self) -> list[Expr]:
        """The conditions, on the state less the middle of the centre."""
        pairs = zip(self.model.form.states, self.centre, strict=True)
        shift = {state: Name(state) + span.middle for state, span in pairs}
        return [substitute(condition, shift) for condition in self.model.form.region]

    def holds_ball(self, radius: Fraction, level: Fraction) -> Steps:
        ball = [call("<=", self.square, radius**2)]
        yield Positivity("V is small on the starts", call("<=", self.function, level), self._box, ball), False

    def cannot_escape(self) -> Steps:
        """In discrete time: e - D e is the memory, a mean of past errors, so it lies in the sublevel set."""
        level = self.sublevel.level
        everywhere = Relaxation(self.model, self.centre, self._everywhere, self.style)
        pairs = zip(everywhere.now, everywhere.differences(), strict=True)
        memory = self.at([error - change.to_expr() for error, change in pairs])
        box, whole = domain(self.model, self.model.form)
        lags = zip(everywhere.lags, everywhere.past, strict=True)
        earlier = [past for lag, past in lags if value_range(lag, box, whole).lo >= 1]
        assumptions = [call("<=", memory, level), *self.inside(earlier)]
        meaning = "the implicit step has no further solution outside the sublevel set"
        yield Positivity(meaning, call("<=", self.function, level), everywhere.unknowns, assumptions), False

    @property
    def _everywhere(self) -> list[Interval]:
        return [REAL_LINE] * len(self.centre)

    @property
    def _box(self) -> dict[str, Interval]:
        return {**self.model.ranges, **dict.fromkeys(self.model.form.states, REAL_LINE)}

    @property
    def square(self) -> Expr:
        return total([error**2 for error in self.relaxation.now])

    @property
    def moved(self) -> Expr:
        return functools.reduce(
            functools.partial(call, "or"), (call("!=", e, 0) for e in self.relaxation.now)
        )

    def inside(self, groups: Sequence[Sequence[Expr]]) -> list[Expr]:
        """Each group of errors lies where V is finite, and in the sublevel set if there is one."""
        states, barriers = self.model.form.states, self.summands.barriers
        finite = [one.inside(group[states.index(one.state)]) for group in groups for one in barriers]
        return finite + [call("<=", self.at(group), self.local.level) for group in groups if self.local]

    def _by_degree(self, expr: Expr) -> list[Expr]:
        """The terms up to degree 2 together, and each other by itself."""
        if not all(map(is_arithmetic, calls(expr))):
            return []
        terms = polynomial(expr).terms.items()
        low = Polynomial(term for term in terms if degree(term[0], self.relaxation.now) <= 2)
        return [low.to_expr(), *(Polynomial([term]).to_expr() for term in terms if term[0] not in low.terms)]

    def _midpoint_convex(self, part: Expr) -> Positivity:
        sides = (
            substitute(part, {s: Name(s) + Name(f"the step in {s}") * sign for s in self.model.form.states})
            for sign in (1, -1)
        )
        return Positivity("V is convex", call("<=", part * 2, total(list(sides))), self._box)


def _summands(expr: Expr) -> list[Expr]:
    if isinstance(expr, Call) and expr.function == "+":
        return [part for arg in expr.args for part in _summands(arg)]
    return [expr]
