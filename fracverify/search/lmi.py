"""Linear matrix inequalities, solved in floats by Clarabel. An answer is only a hint."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fracverify.exact.matrices import Floats


def maximised(objective: Floats, inequalities: Sequence[tuple[Floats, Floats]], positive: Floats) -> Floats:
    """The x with the largest objective . x for which each constant + sum x_k slopes[k] is semidefinite.

    Also positive @ x >= 0. If there is no such x, the answer is of no use.
    """
    import clarabel

    rows, ends = [-positive], list[Floats]([np.zeros(len(positive))])
    cones = [clarabel.NonnegativeConeT(len(positive))]
    for constant, slopes in inequalities:
        i, j = np.tril_indices(len(constant))
        factors = np.where(i == j, 1, np.sqrt(2))
        rows.append(-(slopes[:, i, j] * factors).T)
        ends.append(constant[i, j] * factors)
        cones.append(clarabel.PSDTriangleConeT(len(constant)))
    return np.array(_solution(-objective, np.vstack(rows), np.concatenate(ends), cones).x)


class Optimum(NamedTuple):
    margin: float
    """NaN if the solver failed."""
    x: Floats
    slacks: list[Floats]
    """Each B x, with the blocks scaled alike."""
    duals: list[Floats]


def widest_margin(blocks: Sequence[tuple[Floats, bool]], *, hasty: bool = False) -> Optimum:
    """The largest t with each B x >= t I and their traces adding up to that of I; x; and the duals minus t I.

    A block B maps x to the entries of a symmetric matrix if it is marked True, and else to separate numbers.
    If `hasty`, it stops once the sign of t is clear.
    """
    import clarabel

    scales = [np.abs(block).max(initial=0) or 1.0 for block, _ in blocks]
    rows, units, cones, unpacking = [], [], [clarabel.ZeroConeT(1)], []
    for (block, is_symmetric), scale in zip(blocks, scales, strict=True):
        size = math.isqrt(len(block)) if is_symmetric else len(block)
        i, j = np.tril_indices(size) if is_symmetric else (np.arange(size),) * 2
        factors, places = np.where(i == j, 1, np.sqrt(2)), np.zeros(len(block), int)
        for entries in (j * size + i, i * size + j) if is_symmetric else (i,):
            places[entries] = np.arange(len(i))
        rows.append(block[entries] * factors[:, None] / scale)
        units.append(1.0 * (i == j))
        cones.append((clarabel.PSDTriangleConeT if is_symmetric else clarabel.NonnegativeConeT)(size))
        unpacking.append((places, factors * scale))
    matrix, unit = np.vstack(rows), np.concatenate(units)
    trace, margin, x, z = unit @ matrix, -1.0, np.zeros(matrix.shape[1]), np.zeros(len(unit))
    if np.abs(trace).max(initial=0) > 1e-14:
        system = np.block([[trace, 0], [-matrix, unit[:, None]]])
        objective, ends = -np.eye(1, len(x) + 1, len(x))[0], np.append(unit.sum(), z)
        found = _solution(objective, system, ends, cones, 1e-11, hasty=hasty)
        margin, x, z = found.x[-1], np.array(found.x[:-1]), np.array(found.z[1:])
        z = z - found.z[0] * unit
    else:
        z = unit
    parts = np.split(z, np.cumsum([len(each) for each in units])[:-1])
    return Optimum(
        margin if np.isfinite(x).all() and np.isfinite(z).all() else np.nan,
        x,
        [block @ x / scale for (block, _), scale in zip(blocks, scales, strict=True)],
        [(part / factors)[places] for part, (places, factors) in zip(parts, unpacking, strict=True)],
    )


def _solution(
    objective: Floats,
    matrix: Floats,
    ends: Floats,
    cones: list[Any],
    tolerance: float = 1e-8,
    *,
    hasty: bool = False,
) -> Any:
    import clarabel
    from scipy.sparse import csc_matrix

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 50
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    nothing = csc_matrix((len(objective), len(objective)))
    for regularization in (1e-8, 1e-6):
        settings.static_regularization_constant = regularization
        solver = clarabel.DefaultSolver(nothing, objective, csc_matrix(matrix), ends, cones, settings)
        if hasty:
            solver.set_termination_callback(_is_clear)
        found = solver.solve()
        if found.iterations > 2 or found.status != clarabel.SolverStatus.NumericalError:
            break
    return found


def _is_clear(state: Any) -> bool:
    least = min(abs(state.cost_primal), abs(state.cost_dual))
    return bool(max(4 * state.gap_abs, 25 * state.res_primal, 25 * state.res_dual) < least)
