"""Where the state stands to each surface on which the field jumps, and how that changes.

A switch is a staircase u = floor(gap), cut off at `lowest` and `highest`: sign(gap) is 2 u + 1 with u from -1
to 0. Its position p is odd between two surfaces, where u is (p - 1)/2, and even on the surface gap = p/2.
There the state slides: u is an unknown between the levels on the two sides, and its equation is that of the
surface. A step is solved with the positions fixed, and so is smooth. Either way, a (gap - c) = b (u - d).
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Evaluator, Integers

_SOFTNESS = 0.01
"""In slacks, how far a surface gives for each unit of level. So surfaces that coincide share their load."""
_FLAT_SHIFT = 3.0
_ASTRAY = 10.0
_CLEAR = 1e3
_FLIPS_BEFORE_JOINING, _CHATTER = 8, 1000
NUDGE = 1e-6


@functools.lru_cache(maxsize=8)
def nudges(count: int) -> Floats:
    """Three rows of small relative changes, which no formula is likely to be blind to."""
    random = np.random.default_rng(0)
    return np.asarray(NUDGE * random.uniform(0.5, 1, (3, count)) * random.choice((-1, 1), (3, count)))


@dataclass(frozen=True, eq=False)
class Switches:
    gaps: Evaluator
    """From the field's inputs."""
    lowest: Floats
    highest: Floats
    rest: Floats
    """The level on surface 0 where nothing else decides it."""
    may_be_flat: NDArray[np.bool_]

    def plain_levels(self, gaps: Floats) -> Floats:
        return np.where(gaps == 0, self.rest, np.clip(np.floor(gaps), self.lowest, self.highest))


class Positions:
    def __init__(self, switches: Switches, accuracy: float, scale: float) -> None:
        """A gap's slack is what it changes by if each input moves by `accuracy` of its size."""
        count = len(switches.rest)
        self._switches, self._accuracy = switches, accuracy
        self._slack = np.full(count, accuracy * scale)
        self._positions = np.zeros(count)
        self._edges = np.zeros((2, count))
        """The ends of the gap's range, or of the level's where it slides."""
        self._is_near = np.zeros(count, dtype=np.bool_)
        self._flips = np.zeros(count, dtype=np.int64)
        """Since the state last stood clear of the surface."""
        self._tried: dict[int, set[float]] = {}
        self.sliding = np.zeros(count, dtype=np.bool_)
        self.coefficients = np.zeros((4, count))
        """a, b, c and d."""

    def measure(self, row: Floats, sizes: Floats) -> Floats:
        """Sets the slacks, and gives the gaps. `sizes` are those of the inputs that follow the time."""
        rows = row[None, :].repeat(4, axis=0)
        rows[1:, 1 : 1 + len(sizes)] += sizes * nudges(len(sizes))
        gaps = self._switches.gaps(rows)
        change = np.fmax.reduce(np.abs(gaps[1:] - gaps[0]), axis=0) / NUDGE
        self._slack = np.where(change > 0, self._accuracy * change, self._slack)
        return np.asarray(gaps[0])

    def start(self, gaps: Floats, drift: Floats) -> None:
        """On a surface, `drift` says to which side the state sets out, if any."""
        for j, gap in enumerate(gaps):
            self._place(j, gap, drift[j])

    def settle(self, gaps: Floats) -> bool:
        """After a jump, place each switch that is astray by its gap. Says whether there were any."""
        offsets = np.abs(gaps - self.coefficients[2]) / self._slack
        outside = np.maximum(self._edges[0] - gaps, gaps - self._edges[1]) / self._slack
        astray = np.flatnonzero(np.where(self.sliding, offsets, outside) > _ASTRAY)
        for j in astray.tolist():
            self._place(j, gaps[j], 0.0)
        return len(astray) > 0

    def levels(self, sliding_levels: Floats) -> Floats:
        return np.where(self.sliding, sliding_levels, self.coefficients[3])

    def leads(self, gaps: Floats, levels: Floats, weights: Floats | float) -> Floats:
        """How far each row is beyond each lower edge, then each upper one. Up to 1 does not matter.

        `weights` say how much a level that is wrong by 1 matters.
        """
        values = np.where(self.sliding, levels, gaps)
        factors = np.where(self.sliding, _SOFTNESS + weights, 1 / self._slack)
        return np.hstack([(self._edges[0] - values) * factors, (values - self._edges[1]) * factors])

    def is_on_a_surface(self, gaps: Floats) -> NDArray[np.bool_]:
        """In the order of `leads`: which gaps are just 0 while their level is not the plain one."""
        is_off = ~self.sliding & (gaps == 0) & (self.coefficients[3] != self._switches.rest)
        return np.hstack([is_off & (self._positions > 0), is_off & (self._positions < 0)])

    def flip(self, edges: Integers, gaps: Floats, *, crossing_first: bool) -> bool:
        """Move past these edges, numbered as in `leads`. False if a switch has tried every position."""
        is_new = True
        for edge in edges:
            j, way = int(edge % len(gaps)), 1 if edge >= len(gaps) else -1
            here, tried = self._positions[j], self._tried.setdefault(int(edge % len(gaps)), set())
            choices = [here + way, here - way if self.sliding[j] else here + 2 * way]
            if crossing_first and not self._is_near[j] and not self.sliding[j]:
                choices.reverse()
            tried.add(here)
            fresh = [choice for choice in choices if choice not in tried]
            if not fresh:
                tried.clear()
            surface = (here if self.sliding[j] else here + way) / 2
            self._set(j, (fresh or choices)[0], surface, gaps[j] if crossing_first else surface)
            self._flips[j] += 1
            self._is_near[j], is_new = True, is_new and bool(fresh)
        if crossing_first and self._flips[edges % len(gaps)].max() % _FLIPS_BEFORE_JOINING == 0:
            self._join(gaps)
        return is_new

    def _join(self, gaps: Floats) -> None:
        """A state that circles the meeting of several surfaces within their slacks may slide on all."""
        surfaces = np.clip(np.rint(gaps), self._switches.lowest + 1, self._switches.highest)
        is_circling = self._is_near & (self._flips > 1) & (np.abs(gaps - surfaces) <= _ASTRAY * self._slack)
        for j in np.flatnonzero(is_circling).tolist() if is_circling.sum() > 1 else ():
            self._set(j, 2 * surfaces[j], surfaces[j], gaps[j])

    def choices(self) -> Iterator[None]:
        """Puts the two-valued switches that have moved in this step through all their positions, in turn."""
        moved = list(self._tried)
        for positions in itertools.product((0, -1, 1), repeat=len(moved)):
            for j, position in zip(moved, positions, strict=True):
                self._set(j, position)
            yield

    @property
    def chatters(self) -> bool:
        """Whether a switch keeps going to and fro within its slack, as one does that acts on its gap through
        several integrals: the true switching times then pile up."""
        return bool(self._flips.max() > _CHATTER)

    def include(self, edges: Integers) -> None:
        """Count the switches of these edges among those that have moved."""
        for edge in edges.tolist():
            self._tried.setdefault(edge % len(self._slack), set())

    def accept(self, leads: Floats | None = None) -> None:
        """A step was taken, and ended with these leads."""
        self._tried.clear()
        if leads is not None and self._is_near.any():
            for j in np.flatnonzero(
                self._is_near & ~self.sliding & (leads.reshape(2, -1).max(axis=0) < -_CLEAR)
            ).tolist():
                self._is_near[j], self._flips[j] = False, 0
                self._set(j, self._positions[j])

    def _shift(self, j: int) -> float:
        """A gap that may be flat at 0 must count as past the surface there."""
        return -_FLAT_SHIFT * float(self._slack[j]) if self._switches.may_be_flat[j] else 0.0

    def _place(self, j: int, gap: float, drift: float) -> None:
        lowest, highest = self._switches.lowest[j], self._switches.highest[j]
        gap = np.nan_to_num(gap) - self._shift(j)
        self._is_near[j] = gap % 1 == 0 and lowest < gap <= highest
        level = np.clip(np.floor(gap), lowest, highest)
        self._set(j, 2 * gap + np.sign(np.nan_to_num(drift)) if self._is_near[j] else 2 * level + 1)

    def _set(self, j: int, position: float, surface: float = np.nan, gap: float = np.nan) -> None:
        """`surface` is taken to lie at `gap` if that is close, since to correct the difference would jolt."""
        level, shift, switches = position // 2, self._shift(j), self._switches
        is_close = abs(gap - surface - shift) <= _ASTRAY * self._slack[j]
        low, high = (gap if is_close and n == surface else n + shift for n in (level, level + 1))
        self._positions[j], self.sliding[j] = position, position % 2 == 0
        if self.sliding[j]:
            self._edges[:, j] = level - 1, level
            self.coefficients[:, j] = 1, _SOFTNESS * self._slack[j], low, level + switches.rest[j]
        else:
            self._edges[0, j] = low if level > switches.lowest[j] else -np.inf
            self._edges[1, j] = high if level < switches.highest[j] else np.inf
            self.coefficients[:, j] = 0, 1, 0, level
