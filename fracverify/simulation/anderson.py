"""Anderson's acceleration of x -> x + move: the mixture of recent images whose move would be least."""

import numpy as np

from fracverify.compiled import kernel
from fracverify.exact.matrices import Floats
from fracverify.simulation.bytecode import Integers, dot
from fracverify.simulation.newton import back_substitute, factorise

_REMEMBERED = 20
_RIDGE = 1e-11


class Anderson:
    def __init__(self, units: Floats) -> None:
        self._units, self._count = units.ravel(), 0
        self._space = (
            np.empty((_REMEMBERED + 1, 2, units.size)),
            np.empty((2 * _REMEMBERED + 2, _REMEMBERED)),
            np.empty(_REMEMBERED, dtype=np.int64),
        )

    def following(self, x: Floats, move: Floats) -> Floats:
        image = (x + move).ravel()
        _mix(*self._space, self._count, move.ravel() / self._units, image)
        self._count += 1
        return image.reshape(x.shape)


@kernel(_nrt=False, fastmath={"contract"})
def _mix(history: Floats, scratch: Floats, pivots: Integers, count: int, move: Floats, image: Floats) -> None:
    """Changes `image` to the mixture, by least squares.

    A row of `history` is a move and an image: first a ring of their changes, and then the last pair itself.
    `scratch` holds the Gram matrix of the moves' changes, its factors, and two vectors.
    """
    kept, newest, last = min(count, _REMEMBERED), (count - 1) % _REMEMBERED, history[_REMEMBERED]
    largest = 1e-300
    for m in range(len(move) if count else 0):
        largest = max(largest, abs(move[m] - last[0, m]))
    for m in range(len(move)):
        history[newest, 0, m] = (move[m] - last[0, m]) / largest
        history[newest, 1, m] = (image[m] - last[1, m]) / largest
        last[0, m], last[1, m] = move[m], image[m]
    factors, shares, weights = scratch[_REMEMBERED : _REMEMBERED + kept], scratch[-2, :kept], scratch[-1]
    for k in range(kept):
        scratch[k, newest] = scratch[newest, k] = dot(history[k, 0], history[newest, 0])
        shares[k], weights[k] = dot(history[k, 0], move), 1.0
    for k in range(kept):
        for j in range(kept):
            factors[k, j] = scratch[k, j] + (_RIDGE if j == k else 0.0)
    factorise(factors, pivots, weights)
    back_substitute(factors, pivots, shares)
    for k in range(kept):
        for m in range(len(move)):
            image[m] -= shares[k] * history[k, 1, m]


@kernel(_nrt=False)
def measure(x: Floats, move: Floats, floors: Floats, units: Floats, residual: Floats) -> tuple[float, float]:
    """Puts the residual in `units`, and gives its 1-norm and the largest entry of move/(|x| + floors)."""
    norm = length = 0.0
    for i in range(len(x)):
        for a in range(len(floors)):
            residual[i, a] /= units[i, a]
            norm += abs(residual[i, a])
            share = abs(move[i, a]) / (abs(x[i, a]) + floors[a])
            length = share if share > length or share != share else length
    return norm, length
