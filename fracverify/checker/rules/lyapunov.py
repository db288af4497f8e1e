"""Claims from a convex Lyapunov function V of the error, for any right side of up to 30 states.

Convexity gives D V <= grad V . D e (Tuan and Trinh, 2018), and the rule decides that this is at most
-c V + b (sup of V over the lags) + sigma. It needs one order. The proofs are in docs/rules/lyapunov.md.
"""

import dataclasses
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from fracverify.checker import features
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.timing import Timing, timing_of
from fracverify.checker.envelope import Envelope
from fracverify.checker.equilibria.points import Point, equilibrium, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_continuous_steps
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.conclusion import Bound, bound_of, statement_of
from fracverify.checker.lyapunov.positivity import Statement, Steps, require_all
from fracverify.checker.lyapunov.subject import argument_of
from fracverify.checker.rule import Basis, Condition, Finding, Ledger, Rule, demand
from fracverify.exact.intervals import Interval
from fracverify.exact.numbers import round_down, round_up, sqrt_up
from fracverify.expressions.elementary import rational_power
from fracverify.expressions.solver import smt_text
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

HIGHEST_DEGREE = 12
_SOLVER = Basis("z3", 1, "the z3 solver, for polynomial inequalities")
_INSIDE = Fraction(9999, 10000)
"""Solutions must keep strictly inside the sublevel set."""
Require = Callable[[Steps, str], None]


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    demand(
        "local" not in evidence or bool(model.form.region), "with no `region` the claim is for every start"
    )
    return establish(model, claim, evidence, ledger)


def establish(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    """What the evidence proves, even if that is local where the model asks for more."""

    def require(steps: Steps, formula: str) -> None:
        meaning, used_solver = require_all(steps)
        ledger.trust(*[_SOLVER] * used_solver)
        ledger.conditions.append(Condition(meaning, formula, None, "<=", None))

    return _finding(model, claim, evidence, ledger, require)


def obligations(model: Model[Dynamics], claim: str, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    import z3

    statements: list[Statement] = []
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
            z3.And(z3.parse_smt2_string(smt_text(statement.conditions, unless=statement.claim))),
        )


def _finding(
    model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger, require: Require
) -> Finding:
    argument = argument_of(model, claim, evidence, ledger)
    timing = timing_of(model, model.form, argument.relaxation.lags)
    demand(not timing.keeps, "no Lyapunov rule holds across jumps where continuous time keeps its memory")
    require_continuous_steps(model)
    if not argument.is_quadratic:
        require(argument.convex_and_definite(), "2*V(e) <= V(e + h) + V(e - h)")
    bounds = (
        _bounds(argument, evidence, ledger, require) if argument.is_quadratic or "least" in evidence else None
    )
    inequality = _inequality(argument, timing, evidence, require)
    demand(claim == "bounded" or not inequality.sigma, "a constant term leaves a radius above 0")
    if claim == "stable" and "point" not in evidence:
        ledger.require("there is an equilibrium", "b < c", inequality.b, "<", inequality.c)
    bound = bound_of(inequality, timing, evidence.part("decay"), ledger, as_norm=argument.is_quadratic)
    envelope = None if bounds is None else _envelope(argument, bound, *bounds)
    figures: dict[str, Any] = {"lyapunov": argument.text}
    if claim == "stable" and "point" in evidence:
        figures["rest_point"] = [span.middle for span in argument.centre]
    if envelope is None:
        figures["bound_on_V"] = {"gain": bound.gain, "rate": bound.rate, "radius": bound.radius}
    starts = None
    if argument.local is not None:
        figures["level"] = argument.local.level
        require(argument.fits(), "V(e) <= level")
        if model.form.time == "discrete":
            require(argument.cannot_escape(), "V(e - D(e)) <= level implies V(e) <= level")
        starts = _starts(argument, bound, bounds, evidence, require)
        envelope = envelope and dataclasses.replace(envelope, starts_within=starts)
    finding = Finding(
        "proved", statement_of(argument, claim, bound, starts, bounds is None), envelope, figures
    )
    return located(finding, _equilibrium(argument, evidence, ledger) if claim == "stable" else None)


def _equilibrium(argument: Argument, evidence: Evidence, ledger: Ledger) -> Point | None:
    if "point" in evidence:
        return Point(tuple(span.middle for span in argument.centre), argument.centre[0].radius)
    return (
        equilibrium(argument.model, evidence.part("equilibrium"), ledger)
        if "equilibrium" in evidence
        else None
    )


def _bounds(
    argument: Argument, evidence: Evidence, ledger: Ledger, require: Require
) -> tuple[Fraction, Fraction, int]:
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


def _envelope(argument: Argument, bound: Bound, least: Fraction, most: Fraction, exponent: int) -> Envelope:
    """From V(t) <= (gain * V0) E^n + radius or its sharper form for a norm, as roots are subadditive."""
    gain = _root(bound.gain * most / least, exponent).upper
    radius = _root(bound.radius / least, exponent).upper
    if not argument.of_differences:
        radius += (1 + gain) * sqrt_up(sum((span.magnitude**2 for span in argument.centre), Fraction(0)))
    return Envelope(round_up(gain), bound.rate, Fraction(bound.power, exponent), round_up(radius))


def _starts(
    argument: Argument,
    bound: Bound,
    bounds: tuple[Fraction, Fraction, int] | None,
    evidence: Evidence,
    require: Require,
) -> Fraction:
    """The radius of a ball from which the bound keeps V below the level."""
    lowered = argument.sublevel.level * _INSIDE / max(bound.gain, Fraction(1))
    if argument.is_quadratic and bounds is not None:
        return round_down(_root(lowered / bounds[1], 2).lower)
    radius = evidence.part("local").number("starts_within")
    demand(radius > 0, "the ball of starts is empty")
    require(argument.holds_ball(radius, lowered), "abs(e) <= r implies K*V(e) < level")
    return radius


RULE = Rule(
    Basis("lyapunov", 1, "a written proof in docs/rules/lyapunov.md"),
    Dynamics,
    frozenset({"stable", "bounded", "contracting"}),
    features.CLOCK
    | features.JUMPS
    | features.AFFINE
    | features.NONLINEAR
    | features.DELAYS
    | {"lyapunov", "region", "auxiliary", "error"},
    apply,
)
