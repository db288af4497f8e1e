"""Proposes exact unknowns that meet linear matrix inequalities, or an exact dual that shows there are none.

With the constants times a further variable x0 > 0, one program serves both ends: the largest t with
F(x) >= t I and trace F(x) = trace I. If t > 0 its solution is strictly feasible, and if t < 0 its dual
minus t I is a definite dual. At t = 0 both lie on a face of the cone, and are projected onto it exactly.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from fracverify.checker.conditions.truth import Setting
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Floats, Rationals, from_flint, rationals, to_flint, zeros
from fracverify.expressions.ranges import Box, enclose
from fracverify.expressions.tree import number
from fracverify.models.conditions.statement import Relation, Statement
from fracverify.models.matrix import Matrix
from fracverify.search.lmi import widest_margin

_TOLERANCES = (2e-3, 1e-6, 1e-11)
_EDGE = 1e-7
_MOST_PROJECTED = 700
_SMALL = 5


@dataclass(frozen=True)
class _Pencil:
    """A relation at one value of the ranges. Its last column is the constant."""

    relation: Relation
    columns: Matrix

    @property
    def is_definite(self) -> bool:
        return self.relation.kind == "definite"

    def shaped(self, entries: Any) -> Any:
        return entries.reshape(self.relation.matrix.shape)

    def least(self, entries: Floats) -> float:
        return float(np.linalg.eigvalsh(self.shaped(entries))[0] if self.is_definite else entries.min())


def proposals(statement: Statement, points: Sequence[Box]) -> Iterator[dict[str, Any]]:
    """Evidence, the most readable first. Unknowns serve all the points; a dual is tried for a single one."""
    pencils = [each for point in points for each in _pencils(statement, point)]
    blocks = [(each.columns.floats, each.is_definite) for each in pencils]
    is_homogeneous = not any(block[:, -1].any() for block, _ in blocks)
    last = np.eye(1, len(statement.variables) + 1, len(statement.variables))
    for tolerance in _TOLERANCES:
        if is_homogeneous:
            # Here x0 alone would always reach t = 0.
            margin, x, duals = widest_margin([(block[:, :-1], kind) for block, kind in blocks], tolerance)
            x, duals = np.append(x, 1), [*duals, np.zeros(1)]
        else:
            margin, x, duals = widest_margin([*blocks, (last, False)], tolerance)
        if not (np.isfinite(x).all() and all(np.isfinite(each).all() for each in duals)):
            continue
        is_edge = tolerance == _TOLERANCES[-1] and abs(margin) < 10 * _EDGE
        if x[-1] > 0:
            values = x[:-1] / ((np.abs(x[:-1]).max() or 1) if is_homogeneous else x[-1])
            if margin > 0 or is_edge:
                yield from _rounded(statement, pencils, values)
            if is_edge:
                yield from _on_the_face(pencils, values)
        if len(points) == 1 and (margin < 0 or is_edge):
            yield from _duals(pencils, duals[:-1], duals[-1][0], is_edge=is_edge)
    if len(points) == 1:
        yield from _lyapunov_matrices(pencils)
        yield {"unsatisfiable": True}


def _lyapunov_matrices(pencils: list[_Pencil]) -> Iterator[dict[str, Any]]:
    """For each pair of inequalities, the A for which they may be P > 0 and A'P + PA < 0, or A'PA < P."""
    for (j, positive), (k, decay) in itertools.permutations(enumerate(pencils), 2):
        size, rows = positive.relation.matrix.shape[0], decay.relation.matrix.shape[0]
        if not (positive.is_definite and decay.is_definite and 1 < size <= rows):
            continue
        # images[i, j] is the leading block of the second where the first is (E_ij + E_ji)/2.
        maps = decay.columns.floats[:, :-1] @ np.linalg.pinv(positive.columns.floats[:, :-1])
        images = maps.T.reshape(size, size, rows, rows)[:, :, :size, :size]
        places = np.arange(size)
        flow = -images[places, places, places] / (1 + np.eye(size))
        units = np.eye(size * size).reshape((size,) * 4)
        squares = (units + units.swapaxes(2, 3)) / 2 - images
        top = np.einsum("iijj->i", squares).argmax()
        values, vectors = np.linalg.eigh(squares[top, top])
        row, length = vectors[:, -1], np.sqrt(abs(values[-1])) or 1
        pushed = squares[top] @ row / length
        steps = 2 * pushed - np.outer(pushed @ row, row)
        for a, in_steps in ((flow, False), (steps, True)):
            matrix = [[Fraction(entry).limit_denominator(10**6) for entry in each] for each in a]
            yield {"lyapunov": {"positive": j, "decay": k, "matrix": matrix, "in_steps": in_steps}}


def _pencils(statement: Statement, point: Box) -> Iterator[_Pencil]:
    box = Setting(statement, point).box
    for relation in statement.relations:
        if relation.slopes is not None:
            width = relation.matrix.shape[1]
            constant = {(i * width + j, 0): entry for (i, j), entry in relation.matrix.entries()}
            columns = Matrix.block(
                [[relation.slopes, Matrix.from_entries((relation.slopes.shape[0], 1), constant)]]
            )
            yield _Pencil(relation, columns.with_formulas(lambda entry: number(enclose(entry, box).middle)))


def _rounded(statement: Statement, pencils: list[_Pencil], values: Floats) -> Iterator[dict[str, Any]]:
    """Each unknown to as few digits of its largest entry as floats find enough."""
    powers, places = np.zeros(len(values), int), {name: k for k, name in enumerate(statement.variables)}
    for unknown in statement.unknowns:
        own = [places[name] for name in unknown.names()]
        powers[own] = math.floor(math.log10(np.abs(values[own]).max() or 1))
    for digits in range(16):
        counts = np.rint(values / 10.0 ** (powers - digits))
        x = np.append(counts * 10.0 ** (powers - digits), 1)
        if all(
            each.least(entries := each.columns.floats @ x) >= -1e-13 * np.abs(entries).max()
            for each in pencils
        ):
            units = (Fraction(10) ** int(power - digits) for power in powers)
            yield {"variables": [int(count) * unit for count, unit in zip(counts, units, strict=True)]}


def _on_the_face(pencils: list[_Pencil], values: Floats) -> Iterator[dict[str, Any]]:
    """Unknowns with F(x) N = 0 exactly, where N spans what the float solution nearly annuls."""
    x = np.append(values, 1)
    for threshold in (1e-7, 1e-4):
        size = threshold * max(np.abs(each.columns.floats @ x).max() for each in pencils)
        rows = np.vstack(
            [
                _face(each, each.columns.floats @ x, size or threshold, each.columns.numbers)
                for each in pencils
            ]
        )
        for digits in (1, 3, 6, 9):
            found = _projected(rows, _decimals(x, digits))
            if found is not None and found[-1] > 0:
                yield {"variables": list(map(to_fraction, found[:-1] / found[-1]))}


def _duals(
    pencils: list[_Pencil], duals: list[Floats], spare: float, *, is_edge: bool
) -> Iterator[dict[str, Any]]:
    """First as they are, since the checker can often take up what is left, and then projected."""

    def evidence(flat: Rationals) -> dict[str, Any]:
        parts = zip(pencils, np.split(flat, ends[:-1]), strict=True)
        return {"dual": [{"weights": each.shaped(part).tolist()} for each, part in parts]}

    ends, whole = np.cumsum([len(each) for each in duals]), np.concatenate(duals)
    columns = np.vstack([each.columns.floats for each in pencils])
    if not is_edge:
        slopes = columns[:, :-1]
        whole = whole - slopes @ np.linalg.lstsq(slopes.T @ slopes, whole @ slopes)[0]
    scale = np.abs(whole).max()
    least = min(each.least(z) for each, z in zip(pencils, np.split(whole, ends[:-1]), strict=True))
    if not scale or (least < -_EDGE if is_edge else least <= 0 or whole @ columns[:, -1] > 0):
        return
    digits = min(
        14, 3 + math.ceil(math.log10(scale * max(1, np.abs(columns).max()) / max(least, 1e-14 * scale)))
    )
    if not is_edge:
        yield evidence(_decimals(whole, digits))
    if len(whole) > _MOST_PROJECTED * (1 if is_edge else 10):
        return
    cancel = np.vstack([each.columns.numbers for each in pencils]).T
    for threshold, places in itertools.product((0, 1e-7, 1e-4), (3, 7)) if is_edge else [(0, digits)]:
        rows = [cancel if spare < threshold * scale else cancel[:-1]]
        for each, z, end in zip(pencils, duals, ends, strict=True) if threshold else ():
            own = zeros(len(z), len(whole))
            np.fill_diagonal(own[:, end - len(z) : end], fmpq(1))
            rows.append(_face(each, z, threshold * scale, own))
            if each.is_definite:
                rows.append(own - own[each.shaped(np.arange(len(z))).T.ravel()])
        if (found := _projected(np.vstack(rows), _decimals(whole, places))) is not None:
            yield evidence(found)


def _face(pencil: _Pencil, entries: Floats, threshold: float, rows: Rationals) -> Rationals:
    """Equations that keep zero what is nearly zero in `entries`. `rows` has a row for each entry."""
    if not pencil.is_definite:
        return np.asarray(rows[np.abs(entries) <= threshold])
    from scipy.linalg import qr

    values, vectors = np.linalg.eigh(pencil.shaped(entries))
    null = vectors[:, np.abs(values) <= threshold].T
    if not len(null):
        return rows[:0]
    # In echelon form, a rational space has rational entries.
    null = np.linalg.solve(null[:, qr(null, pivoting=True)[2][: len(null)]], null)
    basis = rationals(Fraction(entry).limit_denominator(1000) for entry in null.flat).reshape(null.shape)
    if len(values) > _SMALL and math.lcm(*(int(entry.q) for entry in basis.flat)) > 10**4:
        # The space is irrational, and exact work with such fractions would take minutes.
        return rows[:0]
    return from_flint(to_flint(basis) * to_flint(rows.reshape(len(values), -1))).reshape(-1, rows.shape[1])


def _decimals(values: Floats, digits: int) -> Rationals:
    counts = np.rint(values / np.abs(values).max() * 10**digits).astype(np.int64)
    return rationals(counts.tolist())


def _projected(equations: Rationals, point: Rationals) -> Rationals | None:
    """The nearest point with equations @ point = 0, or None if that is 0."""
    if not len(equations):
        return point
    echelon, rank = to_flint(equations.T).rref()
    independent = [int(np.flatnonzero(row)[0]) for row in from_flint(echelon)[:rank]]
    rows, column = to_flint(equations[independent]), to_flint(point[:, None])
    if rank:
        column -= rows.transpose() * (rows * rows.transpose()).solve(rows * column)
    found = from_flint(column)[:, 0]
    return found if found.any() else None
