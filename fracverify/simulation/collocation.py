"""The constants of Radau collocation for the fractional integral, on a step scaled to [0, 1]."""

import functools
import math

import numpy as np
from numpy.polynomial import legendre

from fracverify.exact.matrices import Floats

_LARGE_EXPONENT = 40.0


class Interpolation:
    """Polynomials through values at the given points."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        gaps = points[:, None] - points + np.eye(len(points))
        self._weights = 1 / gaps.prod(axis=1)

    def at(self, where: Floats) -> Floats:
        """The weight of each value, along a new last axis, by the barycentric formula."""
        gaps = where[..., None] - self.points
        terms = self._weights / np.where(gaps == 0, 1e-200, gaps)
        return np.asarray(terms / terms.sum(axis=-1, keepdims=True))


class Collocation:
    """On each step the field is the polynomial through its values at the nodes, the last of which is 1."""

    def __init__(self, count: int) -> None:
        roots = np.sort(legendre.legroots([0] * (count - 1) + [-1, 1]).real)
        self.nodes: Floats = np.append((roots[:-1] + 1) / 2, 1.0)
        self.field = Interpolation(self.nodes)
        self.state = Interpolation(np.append(0.0, self.nodes))
        between = (self.nodes[:-1] + self.nodes[1:]) / 2
        self.probes = np.array([1e-9, between[count // 3], between[2 * count // 3], 1.0])
        """Where the polynomial is held against the field itself. The last keeps a step within its domain."""
        self.points = np.concatenate([self.nodes, self.probes])
        self.field_at_probes, self.state_at_probes = self.field.at(self.probes), self.state.at(self.probes)
        self.at_start = self.field.at(np.zeros(1))[0]
        points, weights = legendre.leggauss(40)
        self._ages = (1 - points) / 2
        self._quadrature = weights[:, None] / 2 * self.field.at(1 - self._ages)
        # Derivative k of the shifted Legendre polynomial of degree m, at 1, is (m + k)!/(k! (m - k)!).
        derivatives = [
            [math.comb(m + k, k) * math.perm(m, k) * (-1) ** k for m in range(count)] for k in range(count)
        ]
        to_legendre = np.linalg.inv(legendre.legvander(2 * self.nodes - 1, count - 1))
        self._end_derivatives = np.array(derivatives, dtype=np.float64) @ to_legendre

    def integrals(self, order: float) -> Floats:
        """From the field at the nodes to its fractional integral there, by Gauss-Jacobi quadrature."""
        k, power = np.arange(1, len(self.nodes)), order - 1
        twice = 2 * k + power
        diagonal = np.append(-power / (power + 2), -(power**2) / (twice * (twice + 2)))
        beside = 2 * k * (k - 1 + order) / twice / np.sqrt((2 * k - 2 + order) * (twice + 1))
        points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))
        means = vectors[0] ** 2 @ self.field.at(self.nodes[:, None] * (points + 1) / 2)
        return np.asarray(self.nodes[:, None] ** order / math.gamma(order + 1) * means)

    def fading_integrals(self, exponents: Floats) -> Floats:
        """From the field at the nodes to its integral against exp(-z (1 - s)), for each of the rising z."""
        small = int(np.searchsorted(exponents, _LARGE_EXPONENT))
        by_quadrature = np.exp(-exponents[:small, None] * self._ages) @ self._quadrature
        powers = np.repeat(1 / exponents[small:, None], len(self.nodes), axis=1).cumprod(axis=1)
        return np.concatenate([by_quadrature, powers @ self._end_derivatives])


@functools.cache
def collocation(count: int) -> Collocation:
    return Collocation(count)
