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
import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from fracverify.checker import features
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import timing_of
from fracverify.checker.evidence import Evidence
from fracverify.checker.loop.claims import concluded, loop_for
from fracverify.checker.loop.links import Loop
from fracverify.checker.network.quadratic import read_p
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.exact.balls import to_fmpq, to_fraction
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
from fracverify.expressions.phases import frequency
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

MOST_LINKS, _MOST_RANGES = 400, 3


def corner_loops(model: Model[Dynamics], claim: str) -> list[Loop]:
    """At the corners of the ranges in the matrices. [K, B] is always in the convex hull of theirs."""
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
    ends = itertools.product(*((model.ranges[name].lower, model.ranges[name].upper) for name in names))
    parts = (model.narrowed(dict(zip(names, map(Interval.point, each), strict=True))) for each in ends)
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
    inputs = Bounds(targets.lo[:, ends], targets.hi[:, ends]) * _exact(rationals(k.gain for k in loop.links))
    return _block([[loop.linear.present, inputs]]), Bounds(sources.lo[starts], sources.hi[starts])


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    timing, loop = timing_of(model, model.form, ()), loop_for(model, claim)
    loops = corner_loops(model, claim) if "corners" in evidence else [loop]
    parts = evidence.parts("corners", len(loops)) if "corners" in evidence else [evidence]
    sources, size, links = matrices_of(loops[0])[1], model.form.size, loops[0].links
    count = len(links)
    p, (least, most) = read_p(evidence, size), evidence.positive("norm_between", 2)
    integrals = rationals(evidence.numbers("L", count))
    demand(
        all(link.is_static or not weight for link, weight in zip(links, integrals, strict=True)),
        "only an activation that does not depend on t has an integral in V",
    )

    def weighted(weights: Rationals) -> Bounds:
        return _exact(weights[:, None]) * sources

    bend, c = _times(_transposed(sources), weighted(abs(integrals))), evidence.number("c")
    _require(ledger, "V is convex and positive", "least^2*I <= P - C_T*abs(L)*C", p - bend, -(least**2))
    _require(
        ledger, "V is bounded by the Euclidean norm", "P + C_T*abs(L)*C <= most^2*I", -(p + bend), most**2
    )
    for corner, part in zip(loops, parts, strict=True):
        multipliers = part.positive("T", count)
        flow = _times(_block([[p], [weighted(integrals)]]), matrices_of(corner)[0])
        own = (p + bend) * _exact(rationals([c])) + _times(_transposed(sources), weighted(multipliers))
        beside = _exact(zeros(size, count))
        rest = _block([[own, beside], [_transposed(beside), _exact(diagonal(-multipliers))]])
        meaning = "V decays at the rate c for every slope"
        _require(ledger, meaning, "F + F_T + S <= 0", -(flow + _transposed(flow) + rest), to_fmpq(0))
    rate, decay = decay_of(Inequality(c), timing, Evidence({"rule": "comparison", "rate": c}), ledger)
    gain = to_fraction(most / least)

    def distance(residual: Rationals) -> Fraction:
        return 2 * gain**2 * sqrt_up(dot(residual, residual)) / c

    finding = concluded(model, claim, loop, evidence, ledger, distance)
    return dataclasses.replace(finding, envelope=decay.envelope(rate, Fraction(1, 2), gain=round_up(gain)))


def _require(ledger: Ledger, meaning: str, formula: str, matrix: Bounds, shift: object) -> None:
    """Each symmetric matrix within the bounds, plus the shift times I, is semidefinite."""
    middle, radius = ((each + each.T) / 2 for each in (matrix.middle, matrix.radius))
    ledger.require_semidefinite(meaning, formula, lambda: plus_diagonal(middle, shift - radius.sum(axis=1)))


def _same(one: Bounds, other: Bounds) -> bool:
    return np.array_equal(one.lo, other.lo) and np.array_equal(one.hi, other.hi)


def _exact(entries: Rationals) -> Bounds:
    return Bounds(entries, entries)


def _transposed(matrix: Bounds) -> Bounds:
    return Bounds(matrix.lo.T, matrix.hi.T)


def _times(left: Bounds, right: Bounds) -> Bounds:
    return _exact(product(left.lo, right.lo)) if left.is_exact and right.is_exact else left @ right


def _block(rows: Sequence[Sequence[Bounds]]) -> Bounds:
    return Bounds(*(np.block([[getattr(each, end) for each in row] for row in rows]) for end in ("lo", "hi")))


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
