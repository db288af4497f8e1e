"""Approximate inverses of Newton's matrix, masses - coupling x slopes, for a step with several nodes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.newton import back_substitute, factorise

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Preconditioner = Callable[[Floats], Floats]
Slopes: TypeAlias = "Floats | csr_array"

_DENSE_SHARE = 0.02


def whole(masses: Floats, products: Floats, units: Floats) -> Preconditioner:
    """Exact. `products` are coupling x slopes, by node and state of the equation and of the unknown."""
    nodes, size = products.shape[:2]
    factors, pivots = -products.reshape(nodes * size, -1), np.empty(nodes * size, dtype=np.int64)
    factors.reshape(-1)[:: nodes * size + 1] += masses[None, :].repeat(nodes, axis=0).ravel()
    factorise(factors, pivots, (1 / units)[None, :].repeat(nodes, axis=0).ravel())

    def solve(residual: Floats) -> Floats:
        move = residual.copy()
        back_substitute(factors, pivots, move.ravel())
        return move

    return solve


def diagonal(masses: Floats, coupling: Floats, slopes: Slopes) -> Preconditioner:
    """Each state alone."""
    blocks = np.eye(len(coupling))[..., None] * masses - coupling * slopes.diagonal()
    inverses = np.linalg.inv(blocks.transpose(2, 0, 1))
    return lambda residual: np.einsum("aij,ja->ia", inverses, residual, order="C")


def constrained(masses: Floats, coupling: Floats, slopes: Slopes, held: Integers) -> Preconditioner:
    """Each state alone, but for the rows and columns of the multipliers that hold it on a surface."""
    from scipy.sparse import coo_array

    nodes, size, entries = len(coupling), len(masses), coo_array(slopes)
    kept = (entries.row == entries.col) | np.isin(entries.row, held) | np.isin(entries.col, held)
    rows, columns, index = entries.row[kept], entries.col[kept], np.arange(nodes)[:, None, None]
    values = -coupling[:, :, rows] * entries.data[kept]
    places = np.broadcast_arrays(index * size + rows, index.transpose(1, 0, 2) * size + columns)
    matrix = coo_array((values.ravel(), (places[0].ravel(), places[1].ravel())), shape=(nodes * size,) * 2)
    solve = _sparse_solver(np.tile(masses, nodes), matrix.tocsr())
    return lambda residual: solve(residual.ravel()).reshape(nodes, size)


def node_by_node(masses: Floats, coupling: Floats, slopes: Slopes, units: Floats) -> Preconditioner:
    """Replaces the coupling by its lower Crout factor, so that each node needs one n-by-n inverse."""
    lower = coupling.copy()
    for j in range(len(lower) - 1):
        pivots = np.where(lower[j, j] == 0, np.inf, lower[j, j])
        lower[j:, j + 1 :] -= lower[j:, j, None] * (lower[j, j + 1 :] / pivots)
    if not isinstance(slopes, np.ndarray) and slopes.nnz > _DENSE_SHARE * len(masses) ** 2:
        slopes = slopes.toarray()
    solvers = [
        _scaled_inverse(np.diag(masses) - row[j, :, None] * slopes, units).__matmul__
        if isinstance(slopes, np.ndarray)
        else _sparse_solver(masses, slopes * -row[j, :, None])
        for j, row in enumerate(lower)
    ]

    def solve(residual: Floats) -> Floats:
        move, fields = np.empty_like(residual), np.empty_like(residual)
        for j, solver in enumerate(solvers):
            move[j] = solver(residual[j] + (lower[j, :j] * fields[:j]).sum(axis=0))
            fields[j] = slopes @ move[j]
        return move

    return solve


def _scaled_inverse(matrix: Floats, units: Floats) -> Floats:
    """In units of each state's size, so that the rounding of a large one stays out of a small one."""
    ratios = units / units[:, None]
    return np.asarray(np.linalg.inv(matrix * ratios) / ratios)


def _sparse_solver(main: Floats, rest: "csr_array") -> Preconditioner:
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    try:
        solve: Preconditioner = splu((diags_array(main) + rest).tocsc()).solve
    except RuntimeError as error:
        raise np.linalg.LinAlgError from error
    return solve
