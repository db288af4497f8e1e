"""A proof that no unknowns meet some inequalities F_k(x) >= 0: weights Z_k with sum <Z_k, F_k(x)> < 0."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from fracverify.checker.conditions.matrices import Family, definiteness, is_positive
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Rationals, dot, plus_diagonal, to_floats, zeros
from fracverify.exact.numbers import round_up
from fracverify.expressions.ranges import Box, require_real, value_range
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Expr, Number
from fracverify.models.conditions.algebra import shares
from fracverify.models.conditions.statement import Relation
from fracverify.models.matrix import Matrix, Position


class _Pivot(NamedTuple):
    relation: int
    entries: set[Position]
    """An entry, with its mirror."""
    factors: dict[int, Interval]
    """Of each variable, in the sum of these entries."""


def require_infeasible(relations: list[Relation], weights: list[Rationals], box: Box) -> None:
    """What the weights leave of each variable is taken up, so that some dual nearby is exact."""
    middles, radii = [each.copy() for each in weights], [zeros(*each.shape) for each in weights]
    left: dict[int, Interval] = defaultdict(lambda: ZERO)
    for relation, weight in zip(relations, weights, strict=True):
        assert relation.slopes is not None
        demand(relation.kind != "definite" or np.array_equal(weight, weight.T), "a dual is not symmetric")
        for atom, share in shares(relation.slopes).items():
            require_real(atom, box)
            for variable, value in (Matrix.of(weight.reshape(1, -1), {}) @ share).stored.row(0):
                left[variable] += _times(value, atom, box)
    uncancelled = {variable for variable, span in left.items() if span != ZERO}
    pivots = _pivots(relations, weights, box, uncancelled)
    if not uncancelled <= pivots.keys():
        reach = _least_correction(relations, left)
        radii, pivots, left = [each + reach for each in radii], {}, {}
    for variable, (k, entries, factors) in reversed(pivots.items()):
        own, span = factors[variable], left.pop(variable, ZERO)
        ends = {-top / bottom for top in {span.lower, span.upper} for bottom in {own.lower, own.upper}}
        step = Interval(min(ends), max(ends))
        low, high = to_fmpq(step.lower), to_fmpq(step.upper)
        for at in entries:
            middles[k][at] += (low + high) / 2
            radii[k][at] += (high - low) / 2
        for other in factors.keys() - {variable}:
            left[other] += step * factors[other]
    demand(all(span == ZERO for span in left.values()), "the dual does not cancel an unknown")
    constant, is_strict = ZERO, False
    for relation, middle, radius in zip(relations, middles, radii, strict=True):
        if relation.kind == "definite":
            demand(
                definiteness(Family(middle, [], radius), strict=False) is True, "a dual is not semidefinite"
            )
        else:
            demand(bool((middle >= radius).all()), "a dual has a negative entry")
        is_strict |= relation.strict and bool((middle > radius).any())
        for atom, share in shares(relation.matrix).items():
            centre, spread = (
                dot(middle.ravel(), share.numbers.ravel()),
                dot(radius.ravel(), abs(share.numbers).ravel()),
            )
            constant += Interval(centre - spread, centre + spread) * value_range(atom, box)
    demand(constant.hi < 0 or (constant.hi == 0 and is_strict), "the dual gives no contradiction")


def _least_correction(relations: list[Relation], left: Mapping[int, Interval]) -> fmpq:
    """With G the map of the variables, a change of the weights by at most |left|/sigma_min(G) cancels."""
    slopes = Matrix.block([[each.slopes] for each in relations if each.slopes])
    demand(not slopes.formulas, "the dual does not cancel an unknown")
    slopes = slopes.take(columns=slopes.nonzero_columns())
    gram, square = slopes.transposed @ slopes, sum(span.magnitude**2 for span in left.values())
    top = max(gram.numbers.diagonal())
    least = Fraction(max(np.linalg.eigvalsh(to_floats(gram.numbers / top))[0], 1e-30)) * to_fraction(top)
    reach = round_up(value_range(Number(4 * square / least) ** Fraction(1, 2), {}).upper, 3)
    is_enough = is_positive(plus_diagonal(gram.numbers, -to_fmpq(round_up(square / reach**2))), strict=True)
    demand(is_enough is True, "the dual does not cancel an unknown")
    return to_fmpq(reach)


def _pivots(
    relations: list[Relation], weights: list[Rationals], box: Box, needed: Collection[int]
) -> dict[int, _Pivot]:
    """Each holds only its variable and earlier ones. Simple relations whose weight has room come first."""

    def preference(k: int) -> tuple[bool, bool, bool, int, int]:
        relation, weight = relations[k], to_floats(weights[k] / (abs(weights[k]).max() or 1))
        assert relation.slopes is not None
        room = np.linalg.eigvalsh(weight)[0] if relation.kind == "definite" else weight.max()
        is_mixed = relation.slopes.nonzero_count > relation.slopes.shape[0]
        return bool(room < 1e-15), is_mixed, not relation.strict, relation.matrix.nonzero_count, -k

    found: dict[int, _Pivot] = {}
    order, offered = (
        sorted(range(len(relations)), key=preference) if needed else [],
        dict[int, dict[Position, set[int]]](),
    )
    while not all(variable in found for variable in needed):
        count = len(found)
        for k in order:
            if k not in offered:
                offered[k] = _offered(relations[k], weights[k])
            for at, variables in offered[k].items():
                if len(fresh := variables - found.keys()) == 1:
                    pivot, variable = _pivot(k, relations[k], at, box), fresh.pop()
                    if 0 not in pivot.factors.get(variable, ZERO):
                        found[variable] = pivot
            if len(found) > count:
                break
        else:
            break
    return found


def _offered(relation: Relation, weight: Rationals) -> dict[Position, set[int]]:
    """The variables of each entry at which the weight is free to move both ways."""
    assert relation.slopes is not None
    stored, found = relation.slopes.stored, defaultdict[Position, set[int]](set)
    is_free = weight.astype(bool)
    if relation.kind == "definite":
        is_free = np.triu(np.outer(is_free.diagonal(), is_free.diagonal()))
    is_open = is_free.ravel().tolist()
    for row, variable in (
        *zip(stored.rows.tolist(), stored.columns.tolist(), strict=True),
        *relation.slopes.formulas,
    ):
        if is_open[row]:
            found[divmod(row, weight.shape[1])].add(variable)
    return found


def _pivot(k: int, relation: Relation, at: Position, box: Box) -> _Pivot:
    assert relation.slopes is not None
    entries, factors = {at, at[::-1]} if relation.kind == "definite" else {at}, dict[int, Interval]()
    for i, j in entries:
        for atom, share in shares(relation.slopes).items():
            for variable, value in share.stored.row(i * relation.matrix.shape[1] + j):
                span = _times(value, atom, box)
                factors[variable] = factors[variable] + span if variable in factors else span
    return _Pivot(k, entries, factors)


def _times(value: fmpq, atom: Expr, box: Box) -> Interval:
    point = Interval.point(to_fraction(value))
    return point if atom == ONE else point * value_range(atom, box)
