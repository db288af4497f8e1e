"""Proposes what to measure the error from, and which function of it to try."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.equilibria.choice import in_region, requested_point
from fracverify.checker.equilibria.points import Point, equilibrium
from fracverify.checker.evidence import Evidence
from fracverify.checker.lyapunov.positivity import MOST_CORNERS
from fracverify.checker.lyapunov.relaxation import Relaxation
from fracverify.checker.lyapunov.subject import centre_of, placeholders, rests_at_origin
from fracverify.checker.lyapunov.summands import is_algebraic
from fracverify.checker.rule import Ledger
from fracverify.exact.balls import to_fmpq
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.matrices import Floats, Rationals, identity, zeros
from fracverify.expressions.calculus import derivative
from fracverify.expressions.conditions import truth
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.polynomials import Polynomial, polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.solver import algebraic_exponent
from fracverify.expressions.tree import Call, Expr, Name, substitute
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.declines import DECLINED
from fracverify.search.equilibria import evidence_of, guessed, verified, zeros_of
from fracverify.search.float_fields import FloatField, float_field
from fracverify.search.lyapunov.extremes import lowest
from fracverify.search.lyapunov.quadratics import (
    best_centred_form,
    best_form,
    families,
    is_linear,
    least_growth,
    linear_parts,
)

Proposal = dict[str, Any]
_MOST_EQUILIBRIA = 6
_ROOM = Fraction(1, 10**9)
_NEARBY = Interval(Fraction(-1, 1000), Fraction(1, 1000))


def equilibria(model: Model[Dynamics], claim: str) -> list[Proposal]:
    """Those that the claim may be about. The origin, if it is one and lies in the region, alone."""
    form, wanted = model.form, requested_point(model) if claim == "locally-stable" else None
    with contextlib.suppress(*DECLINED):
        if wanted is None and rests_at_origin(model, throughout=True):
            return [{"point": [0] * form.size, "within": 0}]
    found: list[Point] = []
    with contextlib.suppress(*DECLINED, np.linalg.LinAlgError):
        field = float_field(model.at().form)
        states = zeros_of(field)
        if wanted is not None:
            states = sorted(states, key=lambda state: math.dist(state, wanted.centre))
        for state in states[: 4 * _MOST_EQUILIBRIA]:
            if rest := verified(state, functools.partial(equilibrium, model)) or _moving(state, field, model):
                found.append(rest)
    inside = [rest for rest in found if in_region(model, rest.box) is not False]
    if claim == "locally-stable":
        return [evidence_of(rest) for rest in inside[:1] if wanted is not None or len(inside) == 1]
    return [evidence_of(rest) for rest in (inside or found)[:_MOST_EQUILIBRIA]]


def is_interior(model: Model[Dynamics], rest: Proposal) -> bool:
    """Whether the region holds a small box around the point."""
    spans = Point(tuple(map(Fraction, rest["point"])), _ROOM).box
    box = {**model.ranges, **dict(zip(model.form.states, spans, strict=True))}
    return all(truth(condition, box) for condition in model.form.region)


def _moving(state: Floats, field: FloatField, model: Model[Dynamics]) -> Point | None:
    """A box for an equilibrium that moves with the ranges. A global proof does better without one."""
    guess = guessed(state, field, model) if model.ranges and model.form.region else None
    for point in [Point(guess.centre, guess.radius * factor) for factor in (1, 2, 4)] if guess else ():
        with contextlib.suppress(*DECLINED):
            return equilibrium(model, Evidence(evidence_of(point)), Ledger())
    return None


def spelled(function: Expr, form: Dynamics) -> Proposal:
    """Evidence for a function in the names of the states."""
    names: dict[str, Expr] = dict(zip(form.states, map(Name, placeholders(form.size)), strict=True))
    return {"function": to_text(substitute(function, names))}


def given_function(model: Model[Dynamics], claim: str, subject: Proposal) -> Proposal:
    """The model's own function: of the state if it is 0 or level at the centre, else of the error."""
    form, function = model.form, model.form.lyapunov
    if (matrix := _matrix_of_norm(form)) is not None:
        return {**subject, "matrix": matrix}
    if claim == "bounded" and function is not None and form.impulses is None:
        box = dict.fromkeys(form.states, REAL_LINE) | dict(model.ranges)
        at = lowest(lambda points: evaluate(function, points), box)[1]
        centre = [Fraction(at[state]).limit_denominator(12) for state in form.states]
        subject = {"point": centre if polynomial(function).terms.get(frozenset()) else subject["point"]}
    if function is None or not any(subject.get("point", ())):
        return subject
    box = {
        **model.ranges,
        **{s: Interval.point(x) for s, x in zip(form.states, subject["point"], strict=True)},
    }
    try:
        is_level = all(0 in value_range(derivative(function, state), box) for state in form.states)
    except Undefined:
        is_level = False
    return {**subject, "shifted": is_level or not is_algebraic(function) or 0 in value_range(function, box)}


def _matrix_of_norm(form: Dynamics) -> Rationals | None:
    """P, if the model's function is sqrt(x' P x). Its square proves as much, and needs no solver."""
    if not isinstance(form.lyapunov, Call) or algebraic_exponent(form.lyapunov) != Fraction(1, 2):
        return None
    matrix = zeros(form.size, form.size)
    index: dict[Expr, int] = {Name(state): i for i, state in enumerate(form.states)}
    for monomial, factor in polynomial(form.lyapunov.args[0]).terms.items():
        place = sorted(index.get(variable, -1) for variable, power in monomial for _ in range(power))
        if len(place) != 2 or -1 in place:
            return None
        matrix[place[0], place[1]] = to_fmpq(factor)
    return matrix


def found_functions(
    model: Model[Dynamics], claim: str, subject: Proposal, *, local: bool
) -> Iterator[Proposal]:
    """Quadratic forms, each once. `subject` names the centre and the style."""
    size, seen = model.form.size, set()
    for proposal in itertools.chain(
        _optimised(model, claim, subject, local), [{**subject, "matrix": identity(size)}]
    ):
        key = (*proposal["matrix"].ravel(), *proposal.get("point", ()))
        if key not in seen:
            seen.add(key)
            yield proposal


def _optimised(model: Model[Dynamics], claim: str, subject: Proposal, local: bool) -> Iterator[Proposal]:
    size = model.form.size
    centre = centre_of(model, claim, Evidence(subject), Ledger())
    relaxation = Relaxation(model, centre, [_NEARBY if local else REAL_LINE] * size, subject["style"])
    field = relaxation.differences()
    parts = linear_parts(relaxation, field)
    must_fall = model.form.impulses is None and is_linear(relaxation, field)
    if size == 1 or (must_fall and least_growth(parts) > 1e-9) or _has_too_many_corners(relaxation, field):
        return
    bases = list(families(relaxation, field))
    for basis in bases:
        found = best_form(basis, parts, must_fall=must_fall)
        if found is not None:
            yield {**subject, "matrix": found}
        if is_linear(relaxation, field) and len(basis) == size * (size + 1) // 2:
            # The later families lie within this one, and there is no cross term for them to avoid.
            break
    may_move = (
        claim == "bounded" and model.form.impulses is None and subject["style"] == "values" and not must_fall
    )
    if may_move and bases and (moved := best_centred_form(bases[0], float_field(model.at().form).jacobian)):
        yield {**subject, "matrix": moved[0], "point": [Fraction(f"{x:.1f}") for x in moved[1]]}


def _has_too_many_corners(relaxation: Relaxation, field: Sequence[Polynomial]) -> bool:
    """An unknown that couples two states doubles the corners, whatever the function."""
    coupling = {
        variable
        for own, entry in zip(relaxation.now, field, strict=True)
        for variable in entry.holding(relaxation.errors - {own}).variables
        if isinstance(variable, Name) and variable.name in relaxation.unknowns
    }
    return bool(2 ** len(coupling) > MOST_CORNERS)
