"""The Mittag-Leffler function of a square matrix, by the Schur-Parlett method (Davies and Higham, 2003).

Close eigenvalues share a block, whose function is Cauchy's integral round a circle. A made-up rounding error
goes through every step beside the result, and the blocks are widened until it stays small.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracverify import limits
from fracverify.errors import InputError
from fracverify.special import arguments
from fracverify.special.classical import mittag_leffler

Complexes = NDArray[np.complex128]
Function = Callable[[NDArray[Any]], Any]
Noisy = tuple[Complexes, Complexes]
"""A result, and a sample of its error."""

_ROUNDING = 1e-15
_GOOD, _ACCEPTED = 1e-13, 1e-8
_GAPS = (0.0, 0.1, 0.5, 2.5, 12.5, np.inf)
_MOST_NODES = 2048


def matrix_mittag_leffler(matrix: ArrayLike, alpha: float, beta: float = 1) -> NDArray[Any]:
    """The sum of A^k/Gamma(alpha k + beta), for a square matrix A or a stack of them in the last two axes.

    So D^alpha x = A x has the solution `matrix_mittag_leffler(A * t**alpha, alpha) @ x0`, for alpha <= 1.
    A real matrix gives a real result. Eigenvalues may repeat.
    """
    stack = arguments.doubles("matrix", matrix, real=False)
    if stack.ndim < 2 or not stack.shape[-2] == stack.shape[-1] <= limits.NEURONS:
        remedy = f"Give a square matrix of at most {limits.NEURONS} rows."
        raise InputError(f"has the shape {stack.shape}", key="matrix", remedy=remedy)
    if not np.isfinite(stack).all():
        raise InputError("has an entry that is not finite", key="matrix", remedy="Give finite numbers.")
    order, shift = float(arguments.exact_real("alpha", alpha)), float(arguments.exact_real("beta", beta))
    arguments.check_order(order)
    function = functools.partial(mittag_leffler, alpha=order, beta=shift)
    values = np.empty_like(stack)
    with np.errstate(all="ignore"):
        for index in np.ndindex(stack.shape[:-2]) if stack.size else ():
            value = _of_matrix(function, stack[index])
            values[index] = value if stack.dtype.kind == "c" else value.real
    return values


def _of_matrix(function: Function, matrix: NDArray[Any]) -> NDArray[Any]:
    from scipy import linalg

    if np.array_equal(matrix, matrix.conj().T):
        eigenvalues, basis = linalg.eigh(matrix)
        return np.asarray(basis * _finite(function(eigenvalues)) @ basis.conj().T)
    # Turning a lower triangle over keeps its eigenvalues exact.
    if not np.triu(matrix, 1).any() and np.tril(matrix, -1).any():
        return _of_matrix(function, matrix.T).T
    schur: Any = linalg.schur(matrix)
    triangle, basis = schur if matrix.dtype.kind == "c" else linalg.rsf2csf(*schur)
    _finite(function(np.diag(triangle)))
    best, least = matrix, np.inf
    for labels in _groupings(np.diag(triangle)):
        ordered, turned, sorted_labels = _reordered(triangle, basis, labels)
        value, noise = _Parlett(function, ordered, sorted_labels).between(0, len(matrix))
        error = abs(noise).max() / max(abs(value).max(), 1e-300)
        if error < least:
            best, least = turned @ value @ turned.conj().T, error
        if least <= _GOOD:
            break
    if not least <= _ACCEPTED:
        raise InputError(
            "is so far from normal that doubles give fewer than 8 digits of its function",
            key="matrix",
            remedy="Rescale the states, or simulate the linear system.",
        )
    return best


def _finite(values: NDArray[Any]) -> NDArray[Any]:
    if not np.isfinite(values).all():
        raise InputError("has a function that overflows a double", key="matrix", remedy="Scale it down.")
    return values


def _groupings(eigenvalues: Complexes) -> Iterator[NDArray[np.int32]]:
    """Ever coarser, each as a label for each eigenvalue."""
    from scipy.sparse.csgraph import connected_components

    distances, before = abs(eigenvalues[:, None] - eigenvalues), 0
    for gap in _GAPS:
        count, labels = connected_components(distances <= gap, directed=False)
        if count != before:
            yield labels
        before = count


def _reordered(
    triangle: Complexes, basis: Complexes, labels: NDArray[np.int32]
) -> tuple[Complexes, Complexes, list[int]]:
    from scipy.linalg import lapack

    triangle, basis = (np.array(each, np.complex128, order="F") for each in (triangle, basis))
    order = labels.tolist()
    for place, label in enumerate(sorted(order)):
        if (found := order.index(label, place)) != place:
            triangle, basis, _ = lapack.ztrexc(
                triangle, basis, found + 1, place + 1, overwrite_a=1, overwrite_q=1
            )
            order.insert(place, order.pop(found))
    return triangle, basis, order


class _Parlett:
    def __init__(self, function: Function, triangle: Complexes, labels: list[int]) -> None:
        self.function, self.triangle = function, triangle
        self.cuts = np.flatnonzero(np.diff(labels)) + 1
        self.diagonal = function(np.diag(triangle))
        self.random = np.random.default_rng(0)

    def between(self, start: int, end: int) -> Noisy:
        """Of one stretch of the diagonal. Its halves fix the corner, as f(T) commutes with T."""
        from scipy.linalg import lapack

        cuts, block = self.cuts[(start < self.cuts) & (self.cuts < end)], self.triangle[start:end, start:end]
        if not len(cuts):
            if np.triu(block, 1).any():
                return self._by_cauchy(block)
            value = np.diag(self.diagonal[start:end])
            return value, self._rounding(abs(value))
        cut = int(cuts[len(cuts) // 2])
        upper, lower, k = self.between(start, cut), self.between(cut, end), cut - start
        corner = block[:k, k:]
        sizes = abs(upper[0]) @ abs(corner) + abs(corner) @ abs(lower[0])
        roundings = np.zeros_like(corner), self._rounding(sizes / 4)
        value, noise = np.zeros((2, *block.shape), np.complex128)
        for whole, first, second, rounding in zip((value, noise), upper, lower, roundings, strict=True):
            side = first @ corner - corner @ second + rounding
            solved, scale, _ = lapack.ztrsyl(block[:k, :k], block[k:, k:], side, isgn=-1)
            whole[:k, :k], whole[:k, k:], whole[k:, k:] = first, solved / scale, second
        return value, noise

    def _rounding(self, sizes: Any) -> Complexes:
        return np.asarray(_ROUNDING * sizes * np.exp(2j * np.pi * self.random.random(sizes.shape)))

    def _by_cauchy(self, block: Complexes) -> Noisy:
        """On the circle where the integrand is least, with the nodes doubled until the sum settles."""
        from scipy.linalg import lapack

        eigenvalues, identity = np.diag(block), np.eye(len(block))
        centre = complex(*((part.min() + part.max()) / 2 for part in (eigenvalues.real, eigenvalues.imag)))
        spread = abs(eigenvalues - centre).max()

        def summed(radius: float, turns: NDArray[np.float64]) -> tuple[Complexes, NDArray[np.float64]]:
            offsets = radius * np.exp(2j * np.pi * turns)
            total, size = np.zeros_like(block), np.zeros(block.shape)
            for offset, value in zip(offsets, self.function(centre + offsets), strict=True):
                term = value * offset * lapack.ztrtri((centre + offset) * identity - block)[0]
                total, size = total + term, size + abs(term)
            return total / len(turns), size / len(turns)

        radii = 1.03 * spread + np.geomspace(0.02, 2 * abs(block).max() + 1, 14)
        radius = min(
            radii,
            key=lambda radius: np.nan_to_num(
                summed(radius, np.arange(6) / 6)[1].max(), nan=np.inf, posinf=np.inf
            ),
        )
        count = 16
        value, size = summed(radius, np.arange(count) / count)
        while True:
            more, more_size = summed(radius, (np.arange(count) + 0.5) / count)
            change, value, size = (more - value) / 2, (more + value) / 2, (more_size + size) / 2
            count *= 2
            if not abs(change).max() > 10 * _ROUNDING * size.max() or count >= _MOST_NODES:
                return value, self._rounding(size) + change / 4
