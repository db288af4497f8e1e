"""`stable` without delays, by a Lur'e-Postnikov function.

With its slopes centred, the distance from the equilibrium obeys D e = K e + B u, with |u_l| <= |y_l| and
y = C e. Where u_l is a fixed function of y_l, the function V = e' P e + 2 sum L_l (the integral of u_l up to
y_l) lies between the forms of P - C' |L| C and P + C' |L| C. If the first is positive, V is convex. So in
both times D V <= -c V if, for a diagonal T >= 0,

    [P; L C] [K, B] + its transpose + diag(c (P + C' |L| C) + C' T C, -T) <= 0.

That is affine in K, B and T. So where ranges enter K and B affinely, each corner of them may have its own T.

Source: Lur'e and Postnikov (1944). The proof for the Caputo operator is in docs/rules/frequency.md.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from flint import fmpq

from fracverify.checker import features
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import timing_of
from fracverify.checker.definite import is_definite, is_semidefinite
from fracverify.checker.evidence import Evidence
from fracverify.checker.loop.claims import concluded, loop_for
from fracverify.checker.loop.links import Loop
from fracverify.checker.network.arithmetic import SCALED_FROM
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.deferred import scaled
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import (
    Bounds,
    Rationals,
    diagonal,
    dot,
    plus_diagonal,
    product,
    rationals,
    zeros,
)
from fracverify.exact.numbers import round_up, sqrt_up
from fracverify.exact.scaled import Scaled
from fracverify.expressions.phases import frequency
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

MOST_LINKS, _MOST_RANGES = 400, 3
_Enclosure = TypeVar("_Enclosure", Bounds, Scaled)
_Lift = Callable[[Bounds], Any]
"""Into the arithmetic of a test: fractions, or scaled integers."""


def corner_loops(model: Model[Dynamics], claim: str) -> list[Loop]:
    """At the corners of the ranges in the matrices. [K, B] is always in the convex hull of theirs."""
    return model.derived((corner_loops, claim), lambda: _corner_loops(model, claim))


def corner_values(model: Model[Dynamics]) -> list[dict[str, Fraction]]:
    names = sorted(model.form.linear.names | model.form.terms[0].weights.names)
    ends = itertools.product(*((model.ranges[name].lower, model.ranges[name].upper) for name in names))
    return [dict(zip(names, each, strict=True)) for each in ends]


def _corner_loops(model: Model[Dynamics], claim: str) -> list[Loop]:
    form = model.form
    is_plain = not (form.remainder or form.behaviour or form.amplification or form.classes or form.auxiliary)
    demand(is_plain and form.is_steady and len(form.terms) == 1, "corners are for a steady network")
    (term,) = form.terms
    entries = {*form.linear.formulas.values(), *term.weights.formulas.values()}
    names = sorted(form.linear.names | term.weights.names)
    demand(0 < len(names) <= _MOST_RANGES, f"corners are for 1 to {_MOST_RANGES} ranges")
    slopes = (frequency(entry, name) for entry in entries for name in entry.names)
    demand(
        all(each is not None and not each.names for each in slopes), "a weight is not affine in the ranges"
    )
    is_fixed = term.argument is None and all(each.names.isdisjoint(names) for each in term.activation)
    demand(is_fixed, "with corners, each activation is a fixed function of its own state")
    parts = (
        model.narrowed({name: Interval.point(end) for name, end in each.items()})
        for each in corner_values(model)
    )
    loops = [loop_for(part, claim) for part in parts]
    demand(
        all(each.links == loops[0].links and _same(each.sources, loops[0].sources) for each in loops)
        and all(link.is_static for link in loops[0].links),
        "the corners do not have the same links",
    )
    return loops


def matrices_of(loop: Loop) -> tuple[Bounds, Bounds]:
    """[K, B] and C, with a column of B and a row of C for each link. Its gain is taken into B."""
    demand(len(loop.links) <= MOST_LINKS, f"the rule is limited to {MOST_LINKS} links")
    ends, starts = [link.target for link in loop.links], [link.source for link in loop.links]
    (targets,), sources = loop.targets, loop.sources
    inputs = targets[:, ends] * _exact(rationals(k.gain for k in loop.links))
    return _block([[loop.linear.present, inputs]]), sources[starts]


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    timing, loop = timing_of(model, model.form, ()), loop_for(model, claim)
    loops = corner_loops(model, claim) if "corners" in evidence else [loop]
    parts = evidence.parts("corners", len(loops)) if "corners" in evidence else [evidence]
    matrices, size, links = list(map(matrices_of, loops)), model.form.size, loops[0].links
    count = len(links)
    p, (least, most) = read_p(evidence, size), evidence.positive("norm_between", 2)
    integrals = rationals(evidence.numbers("L", count))
    demand(
        all(link.is_static or not weight for link, weight in zip(links, integrals, strict=True)),
        "only an activation that does not depend on t has an integral in V",
    )

    sources, c = matrices[0][1], evidence.number("c")

    def weighted(lift: _Lift, weights: Rationals) -> Any:
        return lift(sources) * lift(_exact(weights[:, None]))

    @functools.cache
    def form(lift: _Lift, sign: int) -> Any:
        return lift(p) + _times(_transposed(lift(sources)), weighted(lift, sign * abs(integrals)))

    def slack(field: Bounds, multipliers: Rationals, lift: _Lift) -> Any:
        flow = _times(_block([[lift(p)], [weighted(lift, integrals)]]), lift(field))
        own = form(lift, 1) * lift(_exact(rationals([c])))
        own += _times(_transposed(lift(sources)), weighted(lift, multipliers))
        beside = lift(_exact(zeros(size, count)))
        rest = _block([[own, beside], [_transposed(beside), lift(_exact(diagonal(-multipliers)))]])
        return -(flow + _transposed(flow) + rest)

    meaning, formula = "V is convex and positive", "least^2*I <= P - C_T*abs(L)*C"
    _require(ledger, meaning, formula, size, lambda lift: form(lift, -1), -(least**2))
    meaning, formula = "V is bounded by the Euclidean norm", "P + C_T*abs(L)*C <= most^2*I"
    _require(ledger, meaning, formula, size, lambda lift: -form(lift, 1), most**2)
    for (field, _), part in zip(matrices, parts, strict=True):
        build = functools.partial(slack, field, part.positive("T", count))
        _require(ledger, "V decays at the rate c for every slope", "F + F_T + S <= 0", size, build, fmpq())
    rate, decay = decay_of(Inequality(c), timing, Evidence({"rule": "comparison", "rate": c}), ledger)
    gain = to_fraction(most / least)

    def distance(residual: Rationals) -> Fraction:
        return 2 * gain**2 * sqrt_up(dot(residual, residual)) / c

    finding = concluded(model, claim, loop, evidence, ledger, distance)
    return dataclasses.replace(finding, envelope=decay.envelope(rate, Fraction(1, 2), gain=round_up(gain)))


def _require(
    ledger: Ledger, meaning: str, formula: str, size: int, build: Callable[[_Lift], Any], shift: fmpq
) -> None:
    """Each symmetric matrix within the built bounds, plus the shift times I, is semidefinite."""

    def exactly() -> bool:
        matrix = build(_plain)
        middle, radius = ((each + each.T) / 2 for each in (matrix.middle, matrix.radius))
        return is_semidefinite(plus_diagonal(middle, shift - radius.sum(axis=1)))

    def quickly() -> bool | None:
        return is_definite(lambda: build(scaled).plus_diagonal(shift)) if size >= SCALED_FROM else None

    ledger.require_matrix(meaning, formula, lambda: quickly() or exactly())


def _plain(matrix: Bounds) -> Bounds:
    return matrix[:]


def _same(one: Bounds, other: Bounds) -> bool:
    return np.array_equal(one.lo, other.lo) and np.array_equal(one.hi, other.hi)


def _exact(entries: Rationals) -> Bounds:
    return Bounds(entries, entries)


def _transposed(matrix: _Enclosure) -> _Enclosure:
    return type(matrix)(matrix.lo.T, matrix.hi.T)


def _times(left: _Enclosure, right: _Enclosure) -> Any:
    if isinstance(left, Bounds) and isinstance(right, Bounds) and left.is_exact and right.is_exact:
        return _exact(product(left.lo, right.lo))
    return left @ right


def _block(rows: Sequence[Sequence[_Enclosure]]) -> _Enclosure:
    lo, hi = (np.block([[getattr(each, end) for each in row] for row in rows]) for end in ("lo", "hi"))
    return type(rows[0][-1])(lo, hi)


RULE = Rule(
    Basis("postnikov", 1, "a written proof in docs/rules/frequency.md"),
    Dynamics,
    frozenset({"stable"}),
    features.CLOCK
    | features.AFFINE
    | features.NONLINEAR
    | features.CLASSES
    | {"error", "auxiliary", "region"},
    apply,
)
