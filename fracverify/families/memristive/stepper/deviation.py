"""The state that an interval reads. If it lies ahead, it is a fixed point of the interval's flow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fracverify.exact.matrices import Floats

_SWEEPS = 60
_LARGEST_NEWTON = 100


@dataclass(frozen=True)
class Deviation:
    """The term B(v) f(v), where v is the state that is read."""

    inner: Floats
    jump: Floats
    threshold: Floats
    by_target: bool
    output: Callable[[Floats], Floats]
    jump_reach: Floats

    def term(self, read: Floats, outer_share: Floats) -> Floats:
        output = self.output(read)
        jumped = outer_share * (self.jump @ output) if self.by_target else self.jump @ (outer_share * output)
        return self.inner @ output + jumped

    def solve(
        self, arrive: Callable[[Floats], Floats], guess: Floats, response: Floats, allowed: Floats
    ) -> float | None:
        """Leaves `arrive` last called with a term that leads to the state that it reads, or gives the error.

        That state may have to lie on a threshold, with weights between their two values. So the unknown
        is a position along the graph of the switch, whose riser is as wide as the jump's effect.
        `response` is about how far a unit of the term moves the arrival.
        """
        own = (
            self.jump @ self.output(guess)
            if self.by_target
            else self.jump.diagonal() * self.output(self.threshold)
        )
        width = (abs(own) + 1e-4 * self.jump_reach) * response + 1e-300

        def residual(position: Floats) -> Floats:
            risen = np.clip(abs(position) - self.threshold, 0, width)
            read = position - np.sign(position) * risen
            return arrive(self.term(read, risen / width)) - read

        return _find_zero(residual, guess + np.sign(guess) * width * (abs(guess) > self.threshold), allowed)


def _find_zero(residual: Callable[[Floats], Floats], start: Floats, allowed: Floats) -> float | None:
    position, previous, damping = start, np.zeros_like(start), 1.0
    for _ in range(_SWEEPS):
        step = residual(position)
        if (abs(step) <= allowed).all():
            return None
        if step @ previous < -0.5 * (previous @ previous):
            damping /= 2
        position, previous = position + damping * step, step
    from scipy.optimize import root

    for guess in (position, start):
        if len(start) <= _LARGEST_NEWTON:
            solution = root(residual, guess, method="hybr", tol=1e-13)
        else:
            solution = root(residual, guess, method="df-sane", options={"fatol": allowed.min(), "ftol": 0})
        if (abs(step := residual(solution.x)) <= allowed).all():
            return None
    return float(abs(step).max())
