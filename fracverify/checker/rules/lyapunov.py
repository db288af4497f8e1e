"""Claims from a convex Lyapunov function V of the error, for any right side of up to 30 states.

Convexity gives D V <= grad V . D e (Tuan and Trinh, 2018), and the rule decides that this is at most
-c V + b (sup of V over the lags) + sigma. Or it decides only that this is below 0. It needs one order.
The proofs are in docs/rules/lyapunov.md and docs/rules/power-laws.md.
"""

import dataclasses
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from fracverify.checker import features
from fracverify.checker.decay.inequality import Decay, Inequality
from fracverify.checker.decay.rules import SLOW_PROOF
from fracverify.checker.decay.timing import Timing, timing_of
from fracverify.checker.envelope import AnyEnvelope
from fracverify.checker.equilibria.points import Point, equilibrium, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_continuous_steps
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.conclusion import Bound, bound_of, bound_text, replacement_text, statement_of
from fracverify.checker.lyapunov.positivity import Positivity, Steps, require_all
from fracverify.checker.lyapunov.strict import Descent, SlowRate
from fracverify.checker.lyapunov.subject import ABOUT_A_POINT, argument_of
from fracverify.checker.rule import Basis, Condition, Finding, Ledger, Rule, demand
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import round_down, round_up, sqrt_up
from fracverify.expressions.elementary import rational_power
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

HIGHEST_DEGREE = 12
_SOLVER = Basis("z3", 1, "the z3 solver, for polynomial inequalities")
_INSIDE = Fraction(9999, 10000)
"""Solutions must keep strictly inside the sublevel set."""
Bounds = tuple[Fraction, Fraction, int]
"""m, M and d, with m |e|^d <= V <= M |e|^d."""
Require = Callable[[Steps, str], None]


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    def require(steps: Steps, formula: str) -> None:
        meaning, used_solver = require_all(steps)
        ledger.trust(*[_SOLVER] * used_solver)
        ledger.conditions.append(Condition(meaning, formula, None, "<=", None))

    return _finding(model, claim, evidence, ledger, require)


def obligations(model: Model[Dynamics], claim: str, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    import z3

    statements: list[Positivity] = []
    _finding(
        model.about(claim),
        claim,
        evidence,
        Ledger(),
        lambda steps, _: statements.extend(step[0] for step in steps),
    )
    for statement in statements:
        yield (
            statement.meaning,
            z3.And(z3.parse_smt2_string(statement.smt)),
        )


def _finding(
    model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger, require: Require
) -> Finding:
    argument = argument_of(model, claim, evidence, ledger)
    timing = timing_for(model)
    if not argument.is_quadratic:
        require(argument.convex_and_definite(), "2*V(e) <= V(e + h) + V(e - h)")
    bounds = (
        _bounds(argument, evidence, ledger, require) if argument.is_quadratic or "least" in evidence else None
    )
    slow = None
    if "strict" in evidence:
        ledger.trust(Basis("strict descent", 1, SLOW_PROOF))
        slow = _strictly(argument, claim, timing, evidence.part("strict"), require)
        bound = Bound(Fraction(1), Fraction(0), 1, Fraction(0))
    else:
        bound = _proportionally(argument, claim, timing, evidence, ledger, require)
    figures: dict[str, Any] = {"lyapunov": argument.text}
    if claim in ABOUT_A_POINT and "point" in evidence:
        figures["rest_point"] = [span.middle for span in argument.centre]
    if bounds is None and bound.falls_by_e:
        figures["bound_on_V"] = {"gain": bound.gain, "rate": bound.rate, "radius": bound.radius}
    starts, offset = None, Fraction(0)
    if argument.local is not None:
        figures["level"] = argument.local.level
        require(argument.fits(), "V(e) <= level")
        if model.form.time == "discrete":
            require(argument.cannot_escape(), "V(e - D(e)) <= level implies V(e) <= level")
        starts = _starts(argument, bound, bounds, evidence, require)
    if slow is not None and bounds is not None and claim in ABOUT_A_POINT:
        offset = min(starts or Fraction(1), Fraction(1))
        bound = dataclasses.replace(bound, law=slow.power(timing, bounds[1] * offset ** bounds[2]))
    envelope = bounds and _envelope(argument, bound, bounds, offset=offset, starts_within=starts)
    text = statement_of(argument, claim, starts)
    text += replacement_text(argument) if "matrix" in evidence or "function" in evidence else ""
    text += bound_text(argument, bound, has_envelope=envelope is not None)
    point = _equilibrium(argument, evidence, ledger) if claim in ABOUT_A_POINT else None
    if claim == "locally-stable" and point is not None:
        from fracverify.checker.equilibria.linearisation import critical_order

        figures = {**figures, **critical_order(model, point)}
    return located(Finding("proved", text, envelope, figures), point and point.typed(model.form))


def timing_for(model: Model[Dynamics]) -> Timing:
    """Of a model whose orders, impulses and steps allow a Lyapunov function at all."""
    timing = timing_of(model, model.form, (past.lag for past in model.form.reads), slow=True)
    demand(not timing.mixed, "the states have different orders, and a Lyapunov function needs one order")
    demand(not timing.keeps, 'no Lyapunov rule holds across jumps with memory = "keep"')
    require_continuous_steps(model)
    return timing


def _proportionally(
    argument: Argument, claim: str, timing: Timing, evidence: Evidence, ledger: Ledger, require: Require
) -> Bound:
    inequality = _inequality(argument, timing, evidence, require)
    demand(claim == "bounded" or not inequality.sigma, "a constant term leaves a radius above 0")
    if claim == "stable" and "point" not in evidence:
        ledger.require("there is an equilibrium", "b < c", inequality.b, "<", inequality.c)
    return bound_of(inequality, timing, evidence.part("decay"), ledger, as_norm=argument.is_quadratic)


def _strictly(
    argument: Argument, claim: str, timing: Timing, evidence: Evidence, require: Require
) -> SlowRate | None:
    slow = (
        SlowRate(evidence.number("c"), evidence.number("p"), evidence.flag("damped"))
        if "p" in evidence
        else None
    )
    for steps, formula in Descent(argument).hypotheses(claim, timing, slow):
        require(steps, formula)
    return slow


def _equilibrium(argument: Argument, evidence: Evidence, ledger: Ledger) -> Point | None:
    if "point" in evidence:
        box = argument.centre
        return Point(tuple(span.middle for span in box), max(span.radius for span in box))
    return (
        equilibrium(argument.model, evidence.part("equilibrium"), ledger)
        if "equilibrium" in evidence
        else None
    )


def _bounds(argument: Argument, evidence: Evidence, ledger: Ledger, require: Require) -> Bounds:
    least, most = evidence.number("least"), evidence.number("most")
    exponent = 2 if argument.is_quadratic else evidence.whole("degree", 1, HIGHEST_DEGREE)
    ledger.constants.update(m=least, M=most)
    ledger.require("V is definite", "0 < m", 0, "<", least)
    ledger.require("the bounds on V are in order", "m <= M", least, "<=", most)
    require(argument.between(least, most, exponent), f"m*abs(e)^{exponent} <= V(e) <= M*abs(e)^{exponent}")
    return least, most, exponent


def _inequality(argument: Argument, timing: Timing, evidence: Evidence, require: Require) -> Inequality:
    c, sigma = evidence.number("c"), evidence.number("sigma")
    b = evidence.numbers("b", len(argument.relaxation.lags))
    mu = Fraction(0) if timing.schedule is None else evidence.number("mu")
    demand(min(sigma, mu, *b) >= 0, "b, sigma and mu cannot be negative")
    require(
        argument.decreases(c, b, sigma), f"D(V) <= -c*V{' + b*sup(V)' * any(b)}{' + sigma' * bool(sigma)}"
    )
    if timing.schedule is not None:
        require(argument.jumps(mu), "V(G*e) <= mu*V(e)")
    return Inequality(c, sum(b, Fraction(0)), sigma, mu)


def _root(value: Fraction, exponent: int) -> Interval:
    return rational_power(Interval.point(value), Fraction(1, exponent))


def _envelope(
    argument: Argument, bound: Bound, bounds: Bounds, **limits: Fraction | None
) -> AnyEnvelope | None:
    """From V(t) <= (gain * V0) E^n + radius or its sharper form for a norm, as roots are subadditive."""
    least, most, exponent = bounds
    gain = _root(bound.gain * most / least, exponent).upper
    radius = _root(bound.radius / least, exponent).upper
    if not argument.of_differences:
        radius += (1 + gain) * sqrt_up(sum((span.magnitude**2 for span in argument.centre), Fraction(0)))
    shape, power = Decay(bound.gain, bound.radius, bound.law), Fraction(bound.power, exponent)
    return shape.envelope(bound.rate, power, gain=round_up(gain), radius=round_up(radius), **limits)


def _starts(
    argument: Argument,
    bound: Bound,
    bounds: Bounds | None,
    evidence: Evidence,
    require: Require,
) -> Fraction:
    """The radius of a ball from which the bound keeps V below the level."""
    lowered = argument.sublevel.level * _INSIDE / max(bound.gain, Fraction(1))
    if argument.sublevel.covers:
        require(argument.covers(lowered), "x in region implies K*V(e) < level")
    if argument.is_quadratic and bounds is not None:
        return round_down(_root(lowered / bounds[1], 2).lower)
    radius = evidence.part("local").number("starts_within")
    demand(radius > 0, "the ball of starts is empty")
    require(argument.holds_ball(radius, lowered), "abs(e) <= r implies K*V(e) < level")
    return radius


RULE = Rule(
    Basis("lyapunov", 1, "a written proof in docs/rules/lyapunov.md"),
    Dynamics,
    frozenset({*ABOUT_A_POINT, "bounded", "contracting"}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | {"lyapunov", "region", "equilibrium", "auxiliary", "error"},
    apply,
)
