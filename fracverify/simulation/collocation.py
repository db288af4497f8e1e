"""The constants of Radau collocation for the fractional integral, on a step scaled to [0, 1]."""

import functools
import math

import numpy as np
from numpy.polynomial import legendre

from fracverify.exact.matrices import Floats
from fracverify.simulation.caputo_kernel import barycentric, fade

_AGES = 40


class Interpolation:
    """Polynomials through values at the given points."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        gaps = points[:, None] - points + np.eye(len(points))
        self._weights = 1 / gaps.prod(axis=1)

    def at(self, where: Floats) -> Floats:
        """The weight of each value, along a new last axis, by the barycentric formula."""
        weights = np.empty((where.size, len(self.points)))
        barycentric(self.points, self._weights, where.ravel(), weights)
        return weights if where.ndim == 1 else weights.reshape(*where.shape, len(self.points))


class Collocation:
    """On each step the field is the polynomial through its values at the nodes, the last of which is 1."""

    def __init__(self, count: int) -> None:
        roots = np.sort(legendre.legroots([0] * (count - 1) + [-1, 1]).real)
        self.nodes: Floats = np.append((roots[:-1] + 1) / 2, 1.0)
        self.field = Interpolation(self.nodes)
        self.state = Interpolation(np.append(0.0, self.nodes))
        between = (self.nodes[:-1] + self.nodes[1:]) / 2
        self.points = np.append(self.nodes, [1e-9, between[count // 3], between[2 * count // 3], 1.0])
        """The nodes, then the probes of the polynomial's defect. The last keeps a step within its domain."""
        self.at_start = self.field.at(np.zeros(1))[0]
        points, weights = legendre.leggauss(_AGES)
        self._ages = (1 - points) / 2
        self._rules = np.zeros((3, _AGES, count))
        self._rules[1] = weights[:, None] / 2 * self.field.at(1 - self._ages)
        self._rules[0] = [self._ages**k / float(math.factorial(k)) for k in range(_AGES)] @ self._rules[1]
        # Derivative k of the shifted Legendre polynomial of degree m, at 1, is (m + k)!/(k! (m - k)!).
        derivatives = [
            [math.comb(m + k, k) * math.perm(m, k) * (-1) ** k for m in range(count)] for k in range(count)
        ]
        to_legendre = np.linalg.inv(legendre.legvander(2 * self.nodes - 1, count - 1))
        self._rules[2, :count] = np.array(derivatives, dtype=np.float64) @ to_legendre
        sizes = np.abs(self._rules).max(axis=2, keepdims=True)
        self._rules = np.concatenate([self._rules, sizes / sizes[:, :1]], axis=2)

    def integrals(self, order: float) -> Floats:
        """From the field at the nodes to its fractional integral there, by Gauss-Jacobi quadrature."""
        k, power = np.arange(1, len(self.nodes)), order - 1
        twice = 2 * k + power
        diagonal = np.append(-power / (power + 2), -(power**2) / (twice * (twice + 2)))
        beside = 2 * k * (k - 1 + order) / twice / np.sqrt((2 * k - 2 + order) * (twice + 1))
        points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))
        means = vectors[0] ** 2 @ self.field.at(self.nodes[:, None] * (points + 1) / 2)
        return np.asarray(self.nodes[:, None] ** order / math.gamma(order + 1) * means)

    def fading(self, rates: Floats, length: float) -> tuple[Floats, Floats]:
        """Each mode's decay at the nodes of a step, and what it gains from the field at each."""
        fading, intake = np.zeros((len(self.nodes), len(rates))), np.zeros((len(rates), len(self.nodes)))
        fade(rates, length, self.nodes, self._ages, self._rules, fading, intake)
        return fading, intake


@functools.cache
def collocation(count: int) -> Collocation:
    return Collocation(count)
