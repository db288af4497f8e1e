"""Convergence from a convex V that falls strictly, though not in proportion to itself.

The field is taken as it stands, with no sectors. Compactness turns a sign into a uniform decrease, so the
field and the gradient must be continuous. The proofs are in docs/rules/power-laws.md.
"""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.power_laws import Power, power_law
from fracverify.checker.decay.timing import Timing, domain
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.positivity import Positivity, Steps, is_evident
from fracverify.checker.lyapunov.summands import is_algebraic
from fracverify.checker.rule import demand
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import round_down, round_up
from fracverify.expressions.calculus import derivative
from fracverify.expressions.elementary import rational_power
from fracverify.expressions.functions import expand
from fracverify.expressions.polynomials import Polynomial, polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, enclose, value_range
from fracverify.expressions.structure import is_continuous
from fracverify.expressions.tree import Call, Expr, Name, call, number, substitute, total

_MARGIN = Fraction(1, 10**12)


@dataclass(frozen=True)
class SlowRate:
    """D V <= -c V^p, or with `damped` -c V^p/(1 + V)^(p - 1), which is linear for large V."""

    c: Fraction
    p: Fraction
    damped: bool

    def least_fall(self, function: Expr) -> tuple[Expr, Expr]:
        """The numerator and the denominator."""
        return function**self.p * self.c, (function + 1) ** (self.p - 1) if self.damped else number(1)

    def power(self, timing: Timing, level: Fraction) -> Power:
        """The B with V <= max(V0, level) B."""
        size = level / (1 + level) if self.damped else level
        rate = round_down(self.c * rational_power(Interval.point(size), self.p - 1).lower)
        demand(rate > 0, "the rate is too small to be enclosed")
        if timing.time == "continuous" and timing.order.lo == 1:
            return Power(round_up(1 / (rate * (self.p - 1))), 1 / (self.p - 1))
        return power_law(timing, rate, timing.order.lower / self.p)


class Descent:
    """The gradient of V times the field, about an exact equilibrium."""

    def __init__(self, argument: Argument) -> None:
        form = argument.model.form
        demand(all(span.is_point for span in argument.centre), "the rule needs an exact equilibrium")
        demand(not form.classes, "a class of functions needs a V that falls in proportion to itself")
        self.argument, self.unknowns = argument, dict(argument.model.ranges)
        self._constants = domain(argument.model, form)
        self._errors = {error.name for error in argument.relaxation.errors}
        self.field = [self._bounded_in_time(expand(entry)) for entry in argument.relaxation.shifted_field()]

    @functools.cached_property
    def flow(self) -> Polynomial:
        parts, states = self.argument.summands, self.argument.model.form.states
        smooth = total([parts.algebraic, *parts.curves.values()])
        entries = dict(zip(states, self.field, strict=True))
        products = [polynomial(derivative(smooth, state)) * polynomial(entries[state]) for state in states]
        return Polynomial.sum([*products, *(one.flow(entries[one.state]) for one in parts.barriers)])

    def hypotheses(self, claim: str, timing: Timing, slow: SlowRate | None) -> Iterator[tuple[Steps, str]]:
        """Each with its formula."""
        argument, form = self.argument, self.argument.model.form
        if argument.summands.barriers:
            demand(form.time == "continuous", "an implicit step may leave the set on which V is finite")
            if claim != "locally-stable":
                covered = claim == "stable" and bool(form.region)
                demand(
                    covered,
                    'V is not finite for every start: give a `region` on which it is, such as "x > 0"',
                )
                yield argument.has_region_in_domain(), "x in region implies V(e) < M"
        if slow is None:
            yield self.has_a_gradient(), "q == gradient"
        yield self.is_real(), "D(e) == F"
        if slow is None:
            yield self.falls(), "D(V) < 0"
        else:
            yield self.falls_at(slow), f"D(V) <= -c*V^p{'/(1 + V)^(p - 1)' * slow.damped}"
        if timing.schedule is not None:
            demand(
                form.time == "continuous",
                "impulses in discrete time need a V that falls in proportion to itself",
            )
            yield argument.jumps(Fraction(1)), "V(G*e) <= V(e)"

    def is_real(self) -> Steps:
        for entry in self.field:
            jumps = not all(is_continuous(entry, name) for name in entry.names)
            demand(not jumps, "where V does not fall in proportion to itself, the field must be continuous")
            yield self._real("the field is real", entry)

    def has_a_gradient(self) -> Steps:
        """It is continuous, and 0 at the centre."""
        argument, states = self.argument, self.argument.model.form.states
        for slope in (derivative(argument.function, state) for state in states):
            has_kink = not all(is_continuous(slope, state) for state in states)
            demand(not has_kink, "a V with a kink must fall as a power of itself")
            yield self._real("the gradient of V is real", slope)
            if not argument.is_algebraic:
                at_centre = call("==", substitute(slope, dict.fromkeys(states, number(0))), 0)
                yield Positivity("V is least at the equilibrium", at_centre, self.unknowns), False

    def falls(self) -> Steps:
        """Razumikhin's condition: V falls wherever it is at least its delayed values."""
        argument = self.argument
        apart = self._falls_state_by_state()
        if len(apart) > 1 and all(statement.holds() for statement in apart):
            yield from ((statement, False) for statement in apart)
            return
        earlier = [call("<=", argument.at(past), argument.function) for past in argument.relaxation.past]
        claim = call("<", self.flow.to_expr(), 0)
        statement = Positivity("V decreases", claim, self.unknowns, [*self._inside, *earlier, argument.moved])
        yield statement, is_evident(polynomial(argument.square) * -_MARGIN - self.flow, self.unknowns)

    def _falls_state_by_state(self) -> list[Positivity]:
        """Enough, where no term couples two states. z3 decides these at once, and may stall on their sum."""
        argument, now = self.argument, self.argument.relaxation.now
        parts: dict[frozenset[str], Polynomial] = {frozenset({error.name}): Polynomial() for error in now}
        for term in (Polynomial([item]) for item in self.flow.terms.items()):
            used = term.to_expr().names & self._errors
            if used not in parts:
                return []
            parts[used] += term
        statements = []
        for error, part in zip(now, (part.to_expr() for part in parts.values()), strict=True):
            claim = call("or", call("<", part, 0), call("and", call("==", error, 0), call("==", part, 0)))
            finite = [one.inside(error) for one in argument.summands.barriers if one.state == error.name]
            statements.append(
                Positivity("V decreases", claim, self.unknowns | argument.relaxation.box, finite)
            )
        return statements

    def falls_at(self, rate: SlowRate) -> Steps:
        demand(not self.argument.relaxation.lags, "a rate for slow decay needs a field with no delays")
        demand(self.argument.is_algebraic, "a rate for slow decay needs a V that z3 reads exactly")
        demand(rate.c > 0 and 1 < rate.p <= 8, "slow decay needs c > 0 and a power p from above 1 to 8")
        top, bottom = rate.least_fall(self.argument.function)
        claim = call("<=", self.flow.to_expr() * bottom + top, 0)
        yield Positivity("V decreases", claim, self.unknowns, [*self._inside, self.argument.moved]), False

    @property
    def _inside(self) -> Sequence[Expr]:
        return self.argument.inside([self.argument.relaxation.now, *self.argument.relaxation.past])

    def _real(self, meaning: str, expr: Expr) -> tuple[Positivity, bool]:
        settled = False
        with contextlib.suppress(Undefined):
            enclose(expr, {**self.unknowns, **dict.fromkeys(self._errors, REAL_LINE)})
            settled = True
        return Positivity(meaning, call("==", expr, expr), self.unknowns, self._inside), settled

    def _bounded_in_time(self, expr: Expr) -> Expr:
        """Makes each coefficient in t, and each irrational one, an unknown in a closed interval."""
        if not expr.names.isdisjoint(self._errors):
            return (
                call(expr.function, *map(self._bounded_in_time, expr.args))
                if isinstance(expr, Call)
                else expr
            )
        if "t" not in expr.names and is_algebraic(expr):
            return expr
        span = value_range(expr, *self._constants)
        demand(span.is_finite, f"the coefficient {to_text(expr)} has no bound")
        self.unknowns[name := f"#{to_text(expr)}"] = span
        return Name(name)
