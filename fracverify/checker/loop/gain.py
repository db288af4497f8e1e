"""Bounds the norm of Q C M^-1 B P at every frequency. The proofs are in docs/rules/frequency.md."""

import functools
from fractions import Fraction

import numpy as np

from fracverify.checker.loop.links import Loop
from fracverify.checker.loop.solving import SolutionBalls, norms_by_squaring, solved, spectral_norms
from fracverify.checker.rule import Rejected
from fracverify.checker.spectra.axis import Budget, Cells, Uncovered, cover, in_batches
from fracverify.checker.spectra.float_balls import FloatBalls, above, around_zero
from fracverify.checker.spectra.invertible import MatrixSets
from fracverify.checker.spectra.transforms import KernelTransform
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Floats, Rationals, to_floats

_TAIL_STARTS = np.concatenate([np.arange(0.0, 12), 12 * 1.25 ** np.arange(32)])
_PROBES, _BY_FACTORS_FROM = 24, 12
_HOPELESS = 0.9
"""A single frequency with this figure leaves the cells around it too little room."""
_AT_REST = Cells(np.array([-np.inf]), np.array([-np.inf]))


class TooLarge(Rejected):
    """The gain is not proved to be below 1 at these values of u (see `Characteristic`)."""

    def __init__(self, places: Floats) -> None:
        super().__init__("the loop's gain is not proved to stay below 1 at every frequency")
        self.places = places


class Transfer:
    """G = C M^-1 B, and the gains of the links, in balls."""

    def __init__(self, loop: Loop) -> None:
        self.linear, self.sources = loop.linear, FloatBalls.within(loop.sources)
        self.targets = [FloatBalls.within(each)[None] for each in loop.targets]
        self.size = max(loop.linear.size, *loop.sources.shape, *loop.targets[0].shape)
        self.starts, self.ends = np.array([(link.source, link.target) for link in loop.links]).T
        self.gains = FloatBalls.of(Interval.point(link.gain) for link in loop.links).magnitude

    def equations(self, cells: Cells) -> tuple[MatrixSets, FloatBalls]:
        """Sets that hold M, and B where each read is at the centre of its ball."""
        samples = self.linear.on_axis(cells.low, cells.high)
        parts = (samples.reads[:, k, None, None].centre * each for k, each in enumerate(self.targets[1:]))
        return self.linear.matrices(samples), sum(parts, self.targets[0])

    def weights(self, scalings: Floats) -> tuple[Floats, Floats]:
        """Upper bounds on the diagonals of Q and P."""
        squares = np.bincount(self.starts, scalings**2), np.bincount(self.ends, (self.gains / scalings) ** 2)
        q, p = (above(np.sqrt(above(each.astype(float), len(scalings) + 2))) for each in squares)
        return q, p


class ScaledGain:
    def __init__(self, transfer: Transfer, scalings: Rationals) -> None:
        self._transfer = transfer
        q, self._p = transfer.weights(to_floats(scalings))
        self._left = FloatBalls.exact(q[:, None]) * transfer.sources
        self._largest = 0.0
        self.cells, self.tail = 0, (0.0, 0.0)
        """Once it is bounded: how many cells passed, and the u at which they end with the bound beyond it."""

    @functools.cached_property
    def bound(self) -> Fraction:
        """Below 1, and at least the norm at every frequency. Raises Rejected."""
        size = self._transfer.size
        try:
            self.cells = len(cover(self._test, Cells.up_to(self._top()), size, Budget.for_size(size)))
        except Uncovered:
            raise Rejected("the loop's gain is too near 1 to be bounded at every frequency") from None
        return Fraction(self._largest)

    def distance(self, sizes: Rationals) -> Fraction | None:
        """In each entry, from the equilibrium to a constant state with at most this right side."""
        residual = above(to_floats(np.minimum(sizes, 10**200)))
        sets, right = self._transfer.equations(_AT_REST)
        looped = solved(sets, right, self._transfer.targets[1:]).whole
        direct = solved(sets, around_zero(residual[None, :, None]), None).whole
        # |Q y| is at most |Q C M^-1 residual| + gain |Q y|, and |v_i| is at most p_i |Q y|.
        gain = above(np.add(*self._norms(looped)))
        spread = above(np.add(*spectral_norms(self._left @ direct)) / (1 - gain)) if gain < 1 else np.inf
        error = looped @ around_zero(above(self._p * spread)[:, None]) + direct
        radius = error.magnitude.max()
        return Fraction(radius) if radius < np.inf and residual.max() < 1e199 else None

    def _top(self) -> float:
        """A u beyond which a norm bound holds. It also shows that the neutral terms have a stable inverse."""
        linear, (present, *delayed) = self._transfer.linear, self._transfer.targets
        if linear.time == "discrete":
            return 0.0
        masses = (each.read.mass if isinstance(each.read, KernelTransform) else 1.0 for each in linear.delays)
        total = sum(
            (each * around_zero(np.array(m)) for each, m in zip(delayed, masses, strict=True)), present
        )
        for starts in np.array_split(_TAIL_STARTS, 4):
            shrinks = (FloatBalls.exact(-starts[:, None]) * FloatBalls.of(linear.orders)).exp().magnitude
            right = around_zero(above(shrinks[:, :, None] * total.magnitude))
            bounds = above(np.add(*self._norms(solved(linear.beyond(starts), right, None).whole)))
            if (good := bounds < 1).any():
                self._largest = max(self._largest, bounds[good.argmax()])
                self.tail = float(starts[good.argmax()]), float(bounds[good.argmax()])
                return self.tail[0]
        raise Uncovered

    def _test(self, cells: Cells) -> Floats:
        figures, sizes = self._figures(cells)
        failed = np.flatnonzero(~(figures < 1))
        if len(failed):
            worst = failed[np.argsort(-np.nan_to_num(sizes[failed]))]
            chosen = np.zeros(len(cells), dtype=bool)
            chosen[worst[:4]] = chosen[failed[:: 1 + len(failed) // _PROBES]] = True
            points = cells[chosen].middles
            own = in_batches(lambda part: self._figures(part)[0], points, self._transfer.size)
            if not (own < _HOPELESS).all():
                raise TooLarge(points.low[~(own < _HOPELESS)])
        return figures

    def _figures(self, cells: Cells) -> tuple[Floats, Floats]:
        """The share of the room below 1 that each cell takes, and the norm at its centre."""
        sets, right = self._transfer.equations(cells)
        found = solved(sets, right, self._transfer.targets[1:])
        sizes, spreads = self._norms(found.whole)
        if self._transfer.size >= _BY_FACTORS_FROM:
            spreads = np.fmin(spreads, self._spread_by_factors(found))
        bounds = above(sizes + spreads)
        self._largest = bounds[bounds < 1].max(initial=self._largest)
        shares = np.where(sizes < 1, spreads / (1 - sizes), np.inf)
        return np.where(bounds < 1, np.minimum(shares, 0.99), np.maximum(shares, 1)), sizes

    def _norms(self, matrices: FloatBalls) -> tuple[Floats, Floats]:
        return spectral_norms((self._left @ matrices) * FloatBalls.exact(self._p))

    def _spread_by_factors(self, found: SolutionBalls) -> Floats:
        """Moduli overstate a dense X Delta Y many times. The norms of its factors do not. t is a hint."""
        scales = np.linalg.norm(self._left.middle, axis=0)[:, None]
        t = np.sqrt(found.swings) * np.maximum(scales, scales.max() / 30) + 1e-100
        before = (self._left @ found.inverse) * FloatBalls.exact(above(found.swings / t).swapaxes(1, 2))
        after = FloatBalls.exact(t) * found.whole.centre * FloatBalls.exact(self._p)
        rest = (self._left @ found.whole.centre.widened(found.rest)) * FloatBalls.exact(self._p)
        first, second = (
            norms_by_squaring(each.middle, 4) + norms_by_squaring(each.radius, 0) for each in (before, after)
        )
        return above(first * second + norms_by_squaring(rest.radius, 1))
