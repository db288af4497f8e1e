"""A proof that no unknowns meet some inequalities F_k(x) >= 0: weights Z_k with sum <Z_k, F_k(x)> < 0."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from fracverify.checker.conditions.matrices import Family, definiteness
from fracverify.checker.rule import demand
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Rationals, zeros
from fracverify.expressions.ranges import Box, value_range
from fracverify.expressions.tree import Number
from fracverify.models.conditions.statement import Relation
from fracverify.models.matrix import Matrix


def require_infeasible(relations: list[Relation], weights: list[Rationals], box: Box) -> None:
    """What the weights leave of a variable is taken up at an entry that holds no other variable."""
    middles, radii = [each.copy() for each in weights], [zeros(*each.shape) for each in weights]
    left: dict[int, Interval] = defaultdict(lambda: ZERO)
    for relation, weight in zip(relations, weights, strict=True):
        assert relation.slopes is not None
        demand(relation.kind != "definite" or np.array_equal(weight, weight.T), "a dual is not symmetric")
        for (_, variable), entry in (Matrix.of(weight.reshape(1, -1), {}) @ relation.slopes).entries():
            left[variable] += value_range(entry, box)
    places = pivots(relations) if any(span != ZERO for span in left.values()) else {}
    for variable, span in left.items():
        if span != ZERO:
            demand(variable in places, "the dual does not cancel an unknown")
            k, entries, factor = places[variable]
            for at in entries:
                middles[k][at] -= to_fmpq(span.middle / factor / len(entries))
                radii[k][at] += to_fmpq(span.radius / abs(factor) / len(entries))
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


def pivots(relations: list[Relation]) -> Mapping[int, tuple[int, set[tuple[int, int]], Fraction]]:
    """For a variable: a relation, an entry with its mirror in which it alone stands, and its factor there."""
    found = {}
    for k, relation in sorted(enumerate(relations), key=lambda item: -item[1].matrix.nonzero_count):
        assert relation.slopes is not None
        if relation.slopes.nonzero_count > relation.slopes.shape[0]:
            continue
        rows = defaultdict(list)
        for (row, variable), factor in relation.slopes.entries():
            rows[divmod(row, relation.matrix.shape[1])].append((variable, factor))
        if any(len(row) > 1 for row in rows.values()):
            continue
        for (i, j), ((variable, factor),) in rows.items():
            entries = {(i, j), (j, i)} if relation.kind == "definite" else {(i, j)}
            is_mirrored = all(rows.get(at) == rows[i, j] for at in entries)
            if isinstance(factor, Number) and is_mirrored and (relation.strict or variable not in found):
                found[variable] = k, entries, factor.value
    return found
