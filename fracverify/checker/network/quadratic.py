"""The quadratic norm, V = sqrt(e' P e)."""

import functools
import json
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.enclosures import Coupling
from fracverify.checker.evidence import Evidence, to_json
from fracverify.checker.network.arithmetic import EXACT, Arithmetic, Square, holds
from fracverify.checker.network.field import Field
from fracverify.checker.network.vertices import vertices
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Ledger, Rejected, demand
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.deferred import bounds_of
from fracverify.exact.matrices import Bounds, Rationals, is_diagonal, rationals, zeros
from fracverify.exact.numbers import decimal_below, sqrt_up
from fracverify.exact.storage import ExactMatrix
from fracverify.models.claims import Error


def quadratic_norm(field: Field, error: Error, evidence: Evidence, ledger: Ledger) -> Witness:
    demand(not field.form.amplification, "only the max norm covers an amplification that varies")
    p = read_p(evidence, field.size)
    least, most = evidence.positive("norm_between", 2)
    _require(ledger, "V is a norm", "least^2*I <= P", p, lambda on, p: on.plus_diagonal(p, -(least**2)))
    _require(
        ledger,
        "V is bounded by the Euclidean norm",
        "P <= most^2*I",
        p,
        lambda on, p: on.plus_diagonal(-p, most**2),
    )
    c = evidence.number("c")
    ledger.require_matrix(
        "V decays at the rate c for every slope",
        "2*c*P + P*A + A_T*P + P*X*P + T <= 0",
        lambda: _dissipates(field, p, evidence),
    )
    delays = zip(field.delayed, evidence.parts("delays", len(field.delayed)), strict=True)
    is_full = "P" in evidence and not is_diagonal(p.lo)
    demand(not (is_full and field.needs_diagonal), "a control with no finite slopes needs a diagonal P")
    demand(not (is_full and field.is_steep), "a decay with no upper bound needs a diagonal P")
    inequality = Inequality(
        c=c,
        b=sum((_delay_gain(p, coupling, part, ledger) for coupling, part in delays), Fraction(0)),
        sigma=_largest_norm(p, is_full, _offset(field, evidence)) if error is Error.STATE else Fraction(0),
        mu=_jump_gain(p, is_full, field, evidence, ledger) if field.timing.schedule else Fraction(0),
    )
    return Witness(inequality, field.timing, to_fraction(least), to_fraction(most))


def read_p(evidence: Evidence, size: int) -> Bounds:
    """P, as bounds whose ends agree."""
    if "P" not in evidence:
        return bounds_of(ExactMatrix.from_diagonal(evidence.positive("P_diagonal", size)))
    p = evidence.matrix("P", size, size)
    demand(np.array_equal(p, p.T), "V is a norm: the matrix P is not symmetric")
    return Bounds(p, p)


def corners(field: Field, by_vertices: bool) -> list[tuple[Bounds, Bounds]]:
    """Pairs of a linear part and main weights. The test is convex in them, so it holds between them."""
    found = vertices(field) if by_vertices else [(field.base, field.main.weights)]
    if found is None:
        raise Rejected("the uncertain entries have too many vertices")
    return found


def has_plain_jump(field: Field, p_is_diagonal: bool) -> bool:
    """Whether the jump commutes with P, so that its largest entry is its norm."""
    gain = field.form.impulses.gain if field.form.impulses else None
    return gain is None or (gain.is_diagonal and (p_is_diagonal or len(set(gain.diagonal())) == 1))


def _require(
    ledger: Ledger, meaning: str, formula: str, p: Bounds, slack: Callable[[Arithmetic, Square], Square]
) -> None:
    ledger.require_matrix(meaning, formula, lambda: holds(p, slack))


def _dissipates(field: Field, p: Bounds, evidence: Evidence) -> bool:
    """The costly test. Several claims often share one witness, so its result is kept."""
    written = json.dumps(to_json(evidence.data))
    if written not in field.dissipative:
        field.dissipative[written] = all(
            holds(p, functools.partial(dissipation, base, Coupling(weights, field.main.slopes), evidence))
            for base, weights in corners(field, evidence.flag("vertices"))
        )
    return field.dissipative[written]


def dissipation(base: Bounds, main: Coupling, evidence: Evidence, on: Arithmetic, p: Square) -> Square:
    """Minus the matrix of the test. Each uncertain product 2 y z is bounded by m y^2 + z^2/m."""
    size = base.shape[0]
    multipliers = evidence.positive("multipliers", size)
    outer = on.weighted_square(on.product(p, on.middle(main.weights)), main.slopes.radius**2 * multipliers)
    inner = np.where(main.slopes.radius > 0, _reciprocals(multipliers), zeros(size))
    if not (base.is_exact and main.weights.is_exact):
        spread = on.radius(base) + on.radius(main.weights) * main.slopes.magnitude
        by_row, by_column = (evidence.positive(f"{side}_multipliers", size) for side in ("row", "column"))
        outer = outer + on.weighted_square(p, by_row * on.sizes_times(spread, by_column))
        inner = inner + _reciprocals(by_column) * on.sizes_times(spread.T, _reciprocals(by_row))
    flow = on.middle(main.weights) * main.slopes.middle
    flow = flow + on.plus_diagonal(on.middle(base), to_fmpq(evidence.number("c")))
    flow = on.product(p, flow)
    flow = flow + flow.T
    flow = flow + outer
    del outer
    return -on.plus_diagonal(flow, inner)


def _delay_gain(p: Bounds, coupling: Coupling, evidence: Evidence, ledger: Ledger) -> Fraction:
    (b,), weights, slopes = evidence.positive("b", 1), coupling.weights, coupling.slopes
    meaning = "a delayed term has gain at most b"
    if "S" not in evidence:
        matrix = coupling.product
        _require(
            ledger, meaning, "U_T*P*U <= b^2*P", p, lambda on, p: p * b**2 - gram(p, matrix, evidence, on)
        )
        return to_fraction(b)
    s = evidence.positive("S", p.shape[0])
    _require(
        ledger, meaning, "U_T*P*U <= S", p, lambda on, p: on.plus_diagonal(-gram(p, weights, evidence, on), s)
    )
    _require(
        ledger,
        meaning,
        "L*S*L <= b^2*P",
        p,
        lambda on, p: on.plus_diagonal(p * b**2, -s * slopes.magnitude**2),
    )
    return to_fraction(b)


def _jump_gain(p: Bounds, is_full: bool, field: Field, evidence: Evidence, ledger: Ledger) -> Fraction:
    jump = field.jump
    if has_plain_jump(field, p_is_diagonal=not is_full):
        return to_fraction(max(jump.diagonal().magnitude))
    part = evidence.part("jump")
    (mu,) = part.positive("mu", 1)
    meaning = "an impulse has gain at most mu"
    _require(ledger, meaning, "G_T*P*G <= mu^2*P", p, lambda on, p: p * mu**2 - gram(p, jump, part, on))
    return to_fraction(mu)


def gram(p: Square, matrix: Bounds, evidence: Evidence, on: Arithmetic = EXACT) -> Square:
    """An upper bound on M' P M for every M within the bounds."""
    middle = on.middle(matrix)
    middle = on.product(middle.T, on.product(p, middle))
    if matrix.is_exact:
        return middle
    (share,) = evidence.positive("share", 1)
    radius = on.radius(matrix)
    spread = on.sizes_times(p, on.sizes_times(radius, rationals([1]).repeat(matrix.shape[1])))
    return on.plus_diagonal(middle * (1 + share), on.sizes_times(radius.T, spread) * (1 + 1 / share))


def _offset(field: Field, evidence: Evidence) -> Bounds:
    return field.rounded_offset if evidence.flag("rounded") else field.offset


def _largest_norm(p: Bounds, is_full: bool, vector: Bounds) -> Fraction:
    middle, radius = vector.middle, vector.radius
    entries, times = (p.lo, np.matmul) if is_full else (p.diagonal().lo, np.multiply)
    image = times(entries, middle)
    square = middle @ image + (2 * np.abs(image) + times(np.abs(entries), radius)) @ radius
    return sqrt_up(max(Fraction(0), to_fraction(square)))


def _reciprocals(values: Rationals) -> Rationals:
    """Upper bounds with decimal denominators, which keep the common denominator of a large matrix short."""
    return rationals(-decimal_below(-1 / to_fraction(value), 14) for value in values)
