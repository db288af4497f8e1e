"""The memory of a distributed delay, for any kernel, in time that grows as the logarithm of the past."""

import math

import numpy as np
from numpy.polynomial import legendre

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.printing import to_text
from fracverify.simulation import panels
from fracverify.simulation.collocation import Collocation
from fracverify.simulation.convolution_kernel import Density, Tree, integrate, plant
from fracverify.simulation.problem import Convolution, Rows

_SHARE_OF_TOL = 0.02
_TIMES_FOR_LIMITS = 4097


class ConvolutionMemory:
    def __init__(
        self, convolution: Convolution, history: Rows, scheme: Collocation, until: float, tol: float
    ) -> None:
        self.states, self._kernel, self._scheme = convolution.states, convolution.kernel, scheme
        self._integrands, self._history = convolution.integrands, history
        self._basis = panels.to_chebyshev(tuple(scheme.nodes))
        times = np.linspace(0, until, _TIMES_FOR_LIMITS)
        starts, ends = self._limits(times).T
        # A limit that varies may pass its sampled extremes a little.
        low = 0.0 if self._kernel.start.names else float(starts[0])
        high = float(ends.max() + (np.abs(np.diff(ends)).max() if ends[0] < math.inf else 0))
        reach = float((ends - times).max() + (high - ends.max())) if high < math.inf else high
        edges, masses = panels.masses_by_octave(self._density_at, (low, max(high, low + 1e-280)))
        tails, mass = np.append(np.cumsum(masses[::-1])[::-1], 0), float(masses.sum())
        if not mass < math.inf:
            raise self._refusal("is not real and integrable over its range")
        allowed = _SHARE_OF_TOL * tol * mass
        if high == math.inf:
            high = reach = self._cut_off(low, allowed)
        self._density = self._fit_density((low, max(high, low + 1e-280)), allowed)
        self._tree = Tree(
            np.zeros(1), np.empty((0, len(scheme.nodes), len(self.states))), np.empty((0, 0, 0))
        )
        self._count = 0
        if reach > 0:
            self._add_history(reach, edges, tails, allowed)

    def at_start(self) -> Floats:
        return np.asarray(self._integrate(np.zeros(1), np.zeros(1), 1.0)[0][0])

    def step(self, start: float, length: float) -> tuple[Floats, Floats]:
        """The integrals at the nodes of a step if the integrands were 0 on it, and the weights of those."""
        ahead = length * self._scheme.nodes
        return self._integrate(start + ahead, ahead, length)

    def greatest_mass(self, length: float) -> float:
        """About the most that the kernel weighs on any range of this length."""
        return float(np.interp(length, *self._sorted_masses))

    def advance(self, end: float, integrands: Floats) -> None:
        self._append(np.array([end]), (self._basis @ integrands)[None])

    def _integrate(self, times: Floats, ahead: Floats, length: float) -> tuple[Floats, Floats]:
        past, own = np.zeros((len(times), len(self.states))), np.zeros((len(times), len(self._basis)))
        windows = np.column_stack([ahead, self._limits(times)])
        integrate(self._density, self._tree, self._count, windows, length, self._basis, past, own)
        return past, own

    def _limits(self, times: Floats) -> Floats:
        limits, end = np.empty((len(times), 2)), self._kernel.end
        limits[:, 0] = evaluate(self._kernel.start, {"t": times})
        limits[:, 1] = math.inf if end is None else evaluate(end, {"t": times})
        return limits

    def _density_at(self, lags: Floats) -> Floats:
        values = np.broadcast_to(evaluate(self._kernel.density, {"s": lags}), lags.shape)
        # Far out, s^2 exp(-s) is infinity times 0.
        return np.where(np.isnan(values) & ((lags > 700) | (lags < 1e-100)), 0.0, values)[:, None]

    def _past_at(self, lags: Floats) -> Floats:
        return self._integrands(self._history(-lags[:, None]))

    def _cut_off(self, low: float, allowed: float) -> float:
        """The lag beyond which nothing matters, even if the history grows towards the past."""

        def weighted(lags: Floats) -> Floats:
            density, past = np.abs(self._density_at(lags)), np.abs(self._past_at(lags))
            return np.where(density > 0, density * np.maximum(past / max(1.0, past[0].max()), 1), 0)

        edges, masses = panels.masses_by_octave(weighted, (low, math.inf))
        tails = np.cumsum(masses[::-1])[::-1]
        if not (tails[0] < math.inf and tails[-len(tails) // 20] <= allowed):
            raise self._refusal("times the history falls too slowly, or is not real, far in the past")
        return float(edges[max(1, int(np.argmax(tails <= allowed)))])

    def _fit_density(self, span: tuple[float, float], allowed: float) -> Density:
        points = panels.CHEBYSHEV_POINTS
        edges, values = panels.fit(
            self._density_at, span, points, lambda low, high: 0.1 * allowed / (high - low)
        )
        if not np.isfinite(values).all():
            raise self._refusal("is not real over its range")
        gauss, shares = legendre.leggauss(panels.TERMS)
        sizes = np.abs(values).mean(axis=(1, 2))
        order = np.argsort(-sizes)
        widths = np.append(0, np.diff(edges)[order])
        self._sorted_masses = np.cumsum(widths), np.cumsum(widths * np.append(0, sizes[order]))
        series = values[..., 0] @ panels.to_chebyshev(tuple(points)).T
        lagrange = np.ascontiguousarray(panels.to_chebyshev(tuple((gauss + 1) / 2)).T)
        return Density(edges, series, (gauss + 1) / 2, shares / 2, lagrange)

    def _add_history(self, reach: float, octaves: Floats, tails: Floats, allowed: float) -> None:
        size = max(1e-280, float(np.abs(self._past_at(np.linspace(0, min(reach, 1), 9))).max()))

        def allowed_error(low: Floats, high: Floats) -> Floats:
            beyond = tails[np.maximum(octaves.searchsorted(low, "right") - 1, 0)]
            weight = np.minimum(beyond, np.interp(high - low, *self._sorted_masses))
            return np.asarray(size * allowed / (weight + 1e-300))

        # Lags run backwards, so these points are the nodes in time.
        edges, values = panels.fit(self._past_at, (0.0, reach), 1 - self._scheme.nodes, allowed_error)
        if not np.isfinite(values).all():
            remedy = "It must be real as far back as the integral reaches."
            raise InputError("gives an integrand that is not a finite number", key="initial", remedy=remedy)
        self._tree.edges[0] = -reach
        self._append(-edges[-2::-1], self._basis @ values[::-1])

    def _append(self, ends: Floats, series: Floats) -> None:
        first, last, tree = self._count, self._count + len(ends), self._tree
        if last > len(tree.series):
            room = max(64, 2 * last)
            shapes = (room + 1,), (room, *series.shape[1:]), (2 * room, panels.TERMS, len(self.states))
            self._tree = Tree(*map(np.zeros, shapes))
            for old, new in zip(tree, self._tree, strict=True):
                new.flat[: old.size] = old.ravel()
        self._tree.edges[first + 1 : last + 1], self._tree.series[first:last], self._count = (
            ends,
            series,
            last,
        )
        plant(self._density, self._tree, first, last)

    def _refusal(self, why: str) -> InputError:
        return InputError(
            f"the kernel {to_text(self._kernel.density)} {why}", remedy="Shorten the integral's range."
        )
