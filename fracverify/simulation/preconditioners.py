"""Approximate inverses of Newton's matrix, masses - coupling x slopes, for a step with several nodes."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers
from fracverify.simulation.caputo_kernel import mix_nodes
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
    return functools.partial(_mixed, _inverses(masses, coupling * slopes.diagonal()))


class Constrained:
    """Each state alone, but for the multipliers that hold the states on surfaces.

    To eliminate the states leaves a matrix over pairs of a node and a multiplier. It is taken to be the
    product of one over the nodes, for each multiplier, and one over the multipliers. That is exact where each
    multiplier acts on its own surface alone, or where the states that they act through are alike.
    """

    def __init__(self, masses: Floats, slopes: Slopes, held: Integers, neutral: Integers) -> None:
        """The `neutral` states have no rate of their own, and follow others at once."""
        is_free = np.ones(len(masses))
        is_free[held] = 0
        self._masses, self._held, self._own = masses + (1 - is_free), held, slopes.diagonal() * is_free
        entries: Any = slopes
        self._neutral, self._links, self._give = neutral, entries[neutral], entries[held][:, held]
        self._pushes = entries[:, held] * is_free[:, None]
        self._gaps = (entries[held] + entries[held][:, neutral] @ self._links) * is_free
        if not isinstance(slopes, np.ndarray):
            self._pushes, self._gaps = self._pushes.tocsr(), self._gaps.tocsr()
        self._own_share = self._gaps * self._pushes.T

    def at(self, coupling: Floats) -> Preconditioner:
        held, inverses = self._held, _inverses(self._masses, coupling * self._own)
        responses = np.array([_mixed(inverses, coupling[:, j]) for j in range(len(coupling))]).T
        reach = responses[:, -1].sum(axis=1)
        own = (self._own_share @ responses.reshape(len(reach), -1)).T.reshape(*coupling.shape[:2], -1)
        over_nodes = _inverses(-self._give.diagonal(), np.ascontiguousarray(own))
        direct = (self._gaps * reach) @ self._pushes + self._give
        diagonal = direct.diagonal()[:, None]
        over_multipliers = _solver(direct / diagonal)

        def solve(residual: Floats) -> Floats:
            move, gaps = _mixed(inverses, residual), residual[:, held].T
            levels = over_multipliers(_mixed(over_nodes, (gaps + self._gaps @ move.T).T).T)
            mix_nodes(inverses, _mixed(coupling, (self._pushes @ levels).T), move)
            # What the product misses is put right on the surfaces, since to be off them would jolt.
            further = over_multipliers((gaps + self._gaps @ move.T + self._give @ levels) / -diagonal)
            move += reach * (self._pushes @ further).T
            move[:, held] = (levels + further).T
            if len(self._neutral):
                move[:, self._neutral] += (self._links @ move.T).T
            return move

        return solve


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


def _mixed(matrices: Floats, values: Floats) -> Floats:
    out = np.zeros(values.shape)
    mix_nodes(matrices, np.ascontiguousarray(values), out)
    return out


def _inverses(masses: Floats, products: Floats) -> Floats:
    """Of masses - products, for each state. They take the place of `products`."""
    _invert(masses, products, np.empty(len(masses)))
    return products


@kernel(_nrt=False, fastmath={"contract"})
def _invert(masses: Floats, blocks: Floats, factors: Floats) -> None:
    """By Gauss-Jordan with no exchanges, which the leading minors of a coupling allow."""
    nodes, size = len(blocks), len(masses)
    for i in range(nodes):
        for j in range(nodes):
            for a in range(size):
                blocks[i, j, a] = (masses[a] if i == j else 0.0) - blocks[i, j, a]
    for k in range(nodes):
        for step in range(nodes):
            i = (k + step) % nodes
            for a in range(size):
                # The pivot's own row comes first, and is scaled.
                factors[a] = -blocks[i, k, a] if step else 1 / blocks[k, k, a]
                blocks[i, k, a] = 0.0 if step else 1.0
            for j in range(nodes):
                for a in range(size):
                    blocks[i, j, a] = factors[a] * blocks[k, j, a] + (blocks[i, j, a] if step else 0.0)


def _solver(matrix: Any) -> Preconditioner:
    """For a matrix whose diagonal is 1."""
    if np.count_nonzero(matrix if isinstance(matrix, np.ndarray) else matrix.data) == matrix.shape[0]:
        return lambda right: right
    if isinstance(matrix, np.ndarray):
        return np.linalg.inv(matrix).__matmul__
    return _sparse_solver(np.zeros(matrix.shape[0]), matrix)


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
