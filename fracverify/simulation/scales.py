"""For each state, the size under which its errors count as absolute.

One such size for all states would lose a state that starts tiny, or one that is tiny but weighs heavily
on another. And it would ask of a small state more digits than the large ones that feed it have.
"""

import numpy as np
from numpy.typing import NDArray

from fracverify.exact.matrices import Floats
from fracverify.simulation.problem import natural_scale

_SPREAD = 1e3
_LEVERAGE = 10.0
_ROUNDING = 1e-14
_LEAST = 1e-280


class Scales:
    def __init__(self, start: Floats, moves: Floats | float = 0.0, levels: int = 0) -> None:
        """`moves` say how far the first rates would carry each state. The `levels` of switches come last."""
        self._common = natural_scale(start)
        own = np.abs(start) + np.abs(moves)
        self._own = np.where((own > 0) & (own < self._common / _SPREAD), own, self._common)
        self.values: Floats = np.append(np.maximum(self._own, _LEAST), np.ones(levels))
        """Changed in place."""
        self._values = self.values[: len(own)]
        self._is_plain = bool(self._own.min() == self._common)

    def grow(self, sizes: Floats) -> None:
        """A state that started tiny takes the greatest size that it has had, up to the common scale."""
        if not self._is_plain:
            self._own = np.clip(sizes[: len(self._own)], self._own, self._common)
            self._is_plain = bool(self._own.min() == self._common)
            self._values[:] = np.maximum(self._own, _LEAST)

    def are_apart(self, sizes: Floats) -> bool:
        """Whether the states differ enough in size, from each other or from 1, for `weigh` to matter."""
        listed = sizes.tolist()
        return _SPREAD * min(listed) < max(*listed, self._common) or len(set(self._values.tolist())) > 1

    def weigh(self, sizes: Floats, pulls: Floats, tol: float) -> None:
        """`pulls[a, b]` is how far state a moves in a step for each unit of state b, and 0 if a is b."""
        felt = (_LEVERAGE * (self._values + sizes)[:, None] / pulls).min(axis=0)
        noise = _ROUNDING * np.minimum(pulls @ sizes, sizes.max())
        self._values[:] = np.maximum(np.minimum(self._own, felt), noise / tol + _LEAST)

    def relax(self, failing: NDArray[np.bool_]) -> None:
        """A small state for which steps keep failing may be rounding noise, or about to be thrown far."""
        failing = failing[: len(self._own)]
        self._own[failing] = self._common
        self._values[failing] = np.maximum(self._values[failing], self._common)
