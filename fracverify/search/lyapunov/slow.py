"""Evidence that a candidate falls strictly, and the further candidates that may do only that."""

import contextlib
import functools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.positivity import Undecided
from fracverify.checker.lyapunov.strict import Descent, SlowRate
from fracverify.checker.lyapunov.summands import is_algebraic
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import REAL_LINE
from fracverify.exact.matrices import Floats, diagonal, identity
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.polynomials import Polynomial, polynomial
from fracverify.expressions.tree import Expr, Name, call, number, substitute, total
from fracverify.search.float_fields import float_field
from fracverify.search.lyapunov import sublevels
from fracverify.search.lyapunov.candidates import Proposal, spelled
from fracverify.search.lyapunov.constants import Estimates, Trials, bounds_of, matrix_of
from fracverify.search.lyapunov.extremes import Points, below, hold, lowest
from fracverify.search.lyapunov.higher_degrees import polynomial_functions
from fracverify.search.lyapunov.quadratics import best_form, growth

_POWERS = (Fraction(3, 2), Fraction(2), Fraction(3), Fraction(4))
_BOX_UP_TO = 3


def strict_constants(argument: Argument, claim: str, trials: Trials, *, thorough: bool) -> dict[str, Any]:
    """The evidence's bounds on V, and its rate if it has one."""
    descent, timing = Descent(argument), timing_for(argument.model)
    bounds = (
        bounds_of(Estimates(argument))
        if argument.is_quadratic or (thorough and argument.is_algebraic)
        else {}
    )
    has_kink = any(node in argument.text for node in ("abs", "min", "max", "sqrt"))
    may_have_rate = argument.is_algebraic and not argument.relaxation.lags
    rates = _rates(descent) if may_have_rate and ((bounds and thorough) or has_kink) else ()
    for rate in rates:
        try:
            for steps, _ in descent.hypotheses(claim, timing, rate):
                Trials().require(steps)
            return {**bounds, "strict": {"c": rate.c, "p": rate.p, "damped": rate.damped}}
        except Undecided:
            break
        except Rejected:
            continue
    for steps, _ in descent.hypotheses(claim, timing, None):
        trials.require(steps)
    return {**bounds, "strict": {}}


def seems_to_fall(argument: Argument) -> bool:
    """z3 knows little more of a transcendental function than its sectors, and gives up on many states."""
    form = argument.model.form
    is_exact = form.size <= _BOX_UP_TO and all(map(is_algebraic, form.field)) and not form.terms
    parts = None if is_exact else Estimates(argument).linear
    if parts is not None and growth(matrix_of(argument), parts) > 1e-9:
        return False
    descent = Descent(argument)
    sizes = total([call("abs", Polynomial([term]).to_expr()) for term in descent.flow.terms.items()])
    return bool(descent.flow.terms) and _least(descent, -descent.flow.to_expr() / sizes) > -1e-9


def _least(descent: Descent, ratio: Expr) -> float:
    argument = descent.argument
    earlier = [call("<=", argument.at(past), argument.function) for past in argument.relaxation.past]
    conditions = [
        *argument.inside([argument.relaxation.now]),
        *earlier,
        call(">", argument.square, Fraction(1, 10**12)),
    ]
    names = ratio.names.union(*(condition.names for condition in conditions))

    def values(points: Points) -> Floats:
        return np.where(hold(conditions, points), evaluate(ratio, points), np.nan)

    return lowest(values, {name: descent.unknowns.get(name, REAL_LINE) for name in sorted(names)})[0]


def _rates(descent: Descent) -> Iterator[SlowRate]:
    """For the least power that seems to fit. A tiny constant may tend to 0 beyond the samples."""
    noise = 1e-3 * float(min(map(abs, descent.flow.terms.values())))
    for p in _POWERS:
        for damped in (False, True):
            top, bottom = SlowRate(Fraction(1), p, damped).least_fall(descent.argument.function)
            c = _least(descent, -descent.flow.to_expr() * bottom / top)
            if noise < c < np.inf:
                yield from (SlowRate(below(c, share), p, damped) for share in (0, 0.05))
                return


def further_functions(probe: Argument, claim: str, *, local: bool) -> Iterator[Proposal]:
    """Of degree 4 and 6, Volterra's, and one whose sublevel set is a box. `probe` has the centre."""
    form = probe.model.form
    if local and claim == "stable" and form.size <= _BOX_UP_TO:
        with contextlib.suppress(Rejected):
            yield spelled(_gauge(probe), form)
    descent, relaxation = Descent(probe), probe.relaxation
    # A constant history, and the middle of each range, stand for all.
    values: dict[str, Expr] = {name: number(span.middle) for name, span in descent.unknowns.items()}
    values |= {
        old.name: new for past in relaxation.past for old, new in zip(past, relaxation.now, strict=True)
    }
    field = [polynomial(substitute(entry, values)) for entry in descent.field]
    if all(entry.variables <= set(relaxation.now) for entry in field):
        yield from (
            spelled(found, form) for found in polynomial_functions(relaxation.now, field, local=local)
        )
    if not local and form.region and form.time == "continuous" and all(span.lo > 0 for span in probe.centre):
        yield from _volterra(probe)


def _gauge(probe: Argument) -> Expr:
    """It is 1 on the edge of the least box that holds the region."""
    faces = []
    for error in probe.relaxation.now:
        for sign in (1, -1):
            reach = sublevels.extent(probe, error * sign)
            demand(reach > 0, "the equilibrium is not inside the region")
            faces.append(error / (sign * Fraction(f"{reach:.3g}")))
    return functools.reduce(functools.partial(call, "max"), faces)


def _volterra(probe: Argument) -> Iterator[Proposal]:
    """The weights make the interactions, per head, diagonally stable."""
    form, centre = probe.model.form, [span.lower for span in probe.centre]
    point = np.array(centre, dtype=float)
    interactions = float_field(probe.model.at().form).jacobian(point) / point[:, None]
    basis = np.array([diagonal(row) for row in identity(form.size)])
    found = best_form(basis, interactions[None, None]) if form.size > 1 else None
    weights = [Fraction(1)] * form.size if found is None else list(map(to_fraction, found.diagonal()))
    terms = []
    for state, rest, weight in zip(map(Name, form.states), centre, weights, strict=True):
        term = (
            state - 1 - call("log", state)
            if rest == 1
            else state - rest - number(rest) * call("log", state / rest)
        )
        terms.append(term if weight == 1 else number(weight) * term)
    yield {**spelled(total(terms), form), "shifted": True}
