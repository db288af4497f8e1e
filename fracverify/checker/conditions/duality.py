"""A proof that no unknowns meet some inequalities F_k(x) >= 0: weights Z_k with sum <Z_k, F_k(x)> < 0."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fracverify.checker.conditions.matrices import Family, definiteness
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Rationals, to_floats, zeros
from fracverify.expressions.ranges import Box, value_range
from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Number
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
    """What the weights leave of each variable is taken up at a pivot, so some dual nearby is exact."""
    middles, radii = [each.copy() for each in weights], [zeros(*each.shape) for each in weights]
    left: dict[int, Interval] = defaultdict(lambda: ZERO)
    for relation, weight in zip(relations, weights, strict=True):
        assert relation.slopes is not None
        demand(relation.kind != "definite" or np.array_equal(weight, weight.T), "a dual is not symmetric")
        for atom, share in shares(relation.slopes).items():
            span = value_range(atom, box)
            for variable, value in (Matrix.of(weight.reshape(1, -1), {}) @ share).stored.row(0):
                point = Interval.point(to_fraction(value))
                left[variable] += point if atom == ONE else point * span
    uncancelled = {variable for variable, span in left.items() if span != ZERO}
    for variable, (k, entries, factors) in reversed(_pivots(relations, weights, box, uncancelled).items()):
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
        for at, entry in relation.matrix.entries():
            weight_span = Interval(to_fraction(middle[at] - radius[at]), to_fraction(middle[at] + radius[at]))
            constant += weight_span * value_range(entry, box)
    demand(constant.hi < 0 or (constant.hi == 0 and is_strict), "the dual gives no contradiction")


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
        dict[int, list[_Pivot]](),
    )
    while not all(variable in found for variable in needed):
        count = len(found)
        for k in order:
            if k not in offered:
                offered[k] = _offered(k, relations[k], weights[k], box)
            for pivot in offered[k]:
                fresh = [variable for variable in pivot.factors if variable not in found]
                if len(fresh) == 1 and 0 not in pivot.factors[fresh[0]]:
                    found[fresh[0]] = pivot
            if len(found) > count:
                break
        else:
            break
    return found


def _offered(k: int, relation: Relation, weight: Rationals, box: Box) -> list[_Pivot]:
    """The entries at which the weight is free to move both ways."""
    assert relation.slopes is not None
    found: dict[Position, _Pivot] = {}
    for (row, variable), entry in relation.slopes.entries():
        i, j = divmod(row, relation.matrix.shape[1])
        entries = {(i, j), (j, i)} if relation.kind == "definite" else {(i, j)}
        if weight[i, i] and weight[j, j] if relation.kind == "definite" else weight[i, j]:
            factors = found.setdefault(min(entries), _Pivot(k, entries, {})).factors
            span = Interval.point(entry.value) if isinstance(entry, Number) else value_range(entry, box)
            factors[variable] = factors[variable] + span if variable in factors else span
    return list(found.values())
