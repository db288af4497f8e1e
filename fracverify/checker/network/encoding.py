"""What a witness claims, restated for z3 from the definitions alone. No verdict rests on this file.

It shares the enclosures of the model's entries with the checker, but none of its matrix tests:
no multipliers, and no comparison matrices.
"""

from collections.abc import Iterator
from typing import Any

import z3

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.enclosures import Coupling
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import corners, has_plain_jump, read_p
from fracverify.exact.matrices import Bounds

Vector = list[Any]


def witness_obligations(field: Field, given: Inequality, evidence: Evidence) -> Iterator[tuple[str, Any]]:
    """Each with a formula in the error e that is satisfiable exactly when it fails."""
    e = [z3.Real(f"e{i + 1}") for i in range(field.size)]
    encode = {"quadratic": _quadratic, "sum": _sum}.get(evidence.text("norm"), _max)
    yield from encode(field, given, evidence, e)


def _quadratic(field: Field, given: Inequality, evidence: Evidence, e: Vector) -> Iterator[tuple[str, Any]]:
    p = read_p(evidence, field.size)

    def inner(left: Vector, right: Vector) -> Any:
        return _dot(left, _product(p, right))

    square = inner(e, e)
    least, most = (_real(end**2) * _dot(e, e) for end in evidence.numbers("norm_between"))
    yield "V lies between two multiples of |e|", z3.Or(square < least, square > most)
    for base, weights in corners(field, evidence.flag("vertices")):
        change = _change(base, Coupling(weights, field.main.slopes), e)
        yield "V decays at the rate c", inner(e, change) > -_real(given.c) * square
    gains = [part.numbers("b")[0] for part in evidence.parts("delays")]
    for coupling, b in zip(field.delayed, gains, strict=True):
        image = _coupled(coupling, e)
        yield "a delayed term has gain at most b", inner(image, image) > _real(b**2) * square
    if field.timing.schedule:
        scalar = has_plain_jump(field, p_is_diagonal=False)
        factor = _between(field.jump.lo[0, 0], field.jump.hi[0, 0], _real(1))
        image = [factor * entry for entry in e] if scalar else _product(field.jump, e)
        yield "an impulse has gain at most mu", inner(image, image) > _real(given.mu**2) * square


def _sum(field: Field, given: Inequality, evidence: Evidence, e: Vector) -> Iterator[tuple[str, Any]]:
    p = list(map(_real, evidence.positive("p")))

    def norm(vector: Vector) -> Any:
        return _dot(p, list(map(z3.Abs, vector)))

    change = _change(field.base, field.main, e)
    outward = [
        z3.If(own > 0, rate, z3.If(own < 0, -rate, z3.Abs(rate))) for own, rate in zip(e, change, strict=True)
    ]
    yield "V decays at the rate c", _dot(p, outward) > -_real(given.c) * norm(e)
    if field.delayed:
        received = z3.Sum([norm(_coupled(coupling, e)) for coupling in field.delayed])
        yield "the delayed terms have gain at most b", received > _real(given.b) * norm(e)
    if field.timing.schedule:
        yield "an impulse has gain at most mu", norm(_product(field.jump, e)) > _real(given.mu) * norm(e)


def _max(field: Field, given: Inequality, evidence: Evidence, e: Vector) -> Iterator[tuple[str, Any]]:
    p = list(map(_real, evidence.positive("p")))
    pasts = [
        [z3.Real(f"past{term + 1}_{i + 1}") for i in range(field.size)] for term in range(len(field.delayed))
    ]
    inside = z3.And(
        [z3.Abs(entry) <= weight for vector in (e, *pasts) for entry, weight in zip(vector, p, strict=True)]
    )
    summands = [_change(field.base, field.main, e), *map(_coupled, field.delayed, pasts)]
    amplified = map(
        _between,
        field.amplification.lo,
        field.amplification.hi,
        map(z3.Sum, map(list, zip(*summands, strict=True))),
    )
    too_slow = [
        z3.And(own == weight, rate > _real(given.b - given.c) * weight)
        for own, rate, weight in zip(e, amplified, p, strict=True)
    ]
    yield "V decays at the rate c - b", z3.And(inside, z3.Or(too_slow))
    if field.timing.schedule and evidence.text("norm") == "max":
        beyond = [
            entry > _real(given.mu) * weight for entry, weight in zip(_product(field.jump, e), p, strict=True)
        ]
        yield "an impulse has gain at most mu", z3.And(inside, z3.Or(beyond))


def _change(base: Bounds, main: Coupling, e: Vector) -> Vector:
    return [left + right for left, right in zip(_product(base, e), _coupled(main, e), strict=True)]


def _coupled(coupling: Coupling, e: Vector) -> Vector:
    return _product(coupling.weights, list(map(_between, coupling.slopes.lo, coupling.slopes.hi, e)))


def _product(matrix: Bounds, vector: Vector) -> Vector:
    return [
        z3.Sum(
            [
                _real(0),
                *(_between(lo, hi, entry) for lo, hi, entry in zip(*row, vector, strict=True) if lo or hi),
            ]
        )
        for row in zip(matrix.lo, matrix.hi, strict=True)
    ]


def _between(lo: object, hi: object, value: Any) -> Any:
    """An uncertain number times a value. Each obligation is convex in the number, so its ends are enough."""
    return _real(lo) * value if lo == hi else z3.If(z3.FreshBool("end"), _real(lo) * value, _real(hi) * value)


def _dot(left: Vector, right: Vector) -> Any:
    return z3.Sum([one * other for one, other in zip(left, right, strict=True)])


def _real(value: object) -> Any:
    return z3.RealVal(str(value))
