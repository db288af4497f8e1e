"""Proposes exact unknowns that meet linear matrix inequalities, or an exact dual that shows there are none.

With the constants times a further variable x0 > 0, one program serves both ends: the largest t with
F(x) >= t I and trace F(x) = trace I. If t > 0 its solution is strictly feasible, and if t < 0 its dual
minus t I is a definite dual. At t = 0 both lie on a face of the cone.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.conditions.truth import Setting
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Floats, Rationals, product
from fracverify.expressions.ranges import Box
from fracverify.models.conditions.statement import Statement
from fracverify.search.conditions import cones, duals
from fracverify.search.conditions.cones import Constraint


def proposals(statement: Statement, points: Sequence[Box], *, refutes: bool) -> Iterator[dict[str, Any]]:
    """Evidence, the most readable first. Unknowns serve all the points; a dual is tried for a single one."""
    refutes = refutes and len(points) == 1
    boxes = [Setting(statement, point).box for point in points]
    given = [each for box in boxes for each in cones.constraints(statement.relations, box)]
    system = cones.homogeneous(given)
    for hasty in (True, False):
        margin, x, slacks, weights = solution = cones.solved(system, hasty=hasty)
        is_edge = abs(margin) < duals.EDGE
        x = x if len(system) > len(given) else np.append(x, np.abs(x).max() or 1)
        if (margin > 0 or is_edge) and x[-1] > 0:
            yield from _rounded(statement, given, x[:-1] / x[-1])
            if is_edge and all(c.least(s) > 1e-9 for c, s in zip(system, slacks, strict=True) if c.strict):
                yield from _on_the_face(given, x / x[-1])
        if refutes and is_edge:
            yield from duals.at_an_edge(statement, boxes[0], given, solution)
        elif refutes and margin < 0:
            yield from duals.evidence(given, duals.interior(system, weights))
        if is_edge:
            break
    if not any(each.strict for each in given):
        yield {"variables": [Fraction(0)] * len(statement.variables)}
    if refutes:
        yield {"unsatisfiable": True}


def _rounded(statement: Statement, given: list[Constraint], values: Floats) -> Iterator[dict[str, Any]]:
    """Each unknown to as few digits of its largest entry as floats find enough."""
    powers, places = np.zeros(len(values), int), {name: k for k, name in enumerate(statement.variables)}
    for unknown in statement.unknowns:
        own = [places[name] for name in unknown.names()]
        powers[own] = math.floor(math.log10(np.abs(values[own]).max() or 1))
    for digits in range(16):
        counts = np.rint(values / 10.0 ** (powers - digits))
        x = np.append(counts * 10.0 ** (powers - digits), 1)
        if all(
            each.least(entries := each.columns.floats @ x)
            >= (0 if each.strict else -1e-13) * np.abs(entries).max()
            and (entries.any() or not each.strict)
            for each in given
        ):
            units = (Fraction(10) ** int(power - digits) for power in powers)
            yield {"variables": [int(count) * unit for count, unit in zip(counts, units, strict=True)]}


def _on_the_face(given: list[Constraint], x: Floats) -> Iterator[dict[str, Any]]:
    """Unknowns with F(x) N = 0 exactly, where N spans what the float solution nearly annuls."""
    slacks = [each.columns.floats @ x for each in given]
    scale = max(np.abs(each).max() for each in slacks) or 1
    for threshold in (1e-7, 1e-4):
        rows = np.vstack([_face(*pair, threshold * scale) for pair in zip(given, slacks, strict=True)])
        for digits in (1, 3, 6, 9):
            found = cones.projected(rows, cones.decimals(x, digits))
            if found is not None and found[-1] > 0:
                yield {"variables": list(map(to_fraction, found[:-1] / found[-1]))}


def _face(constraint: Constraint, slack: Floats, threshold: float) -> Rationals:
    """Equations that keep zero what is nearly zero."""
    rows = constraint.columns.numbers
    if not constraint.is_definite:
        return np.asarray(rows[np.abs(slack) <= threshold])
    values, vectors = np.linalg.eigh(slack.reshape(constraint.shape))
    null = cones.rational_rows(vectors[:, np.abs(values) <= threshold].T)
    return (
        product(np.array(null), rows.reshape(len(values), -1)).reshape(-1, rows.shape[1])
        if null
        else rows[:0]
    )
