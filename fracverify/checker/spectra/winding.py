"""The zeros of det(diag(s^order) - A), counted in many digits where `counting` has too few."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import acb, acb_mat, arb

from fracverify.checker.spectra.squares import to_balls
from fracverify.exact.balls import to_ball, to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds
from fracverify.models.dynamics import Time

Polar = tuple[arb, arb]
Arc = Callable[[arb], Polar]
"""From [0, 1] to the modulus and the angle of s. Both are monotone."""

LARGEST_WINDING = 60
MOST_STEPS = 4000
MOST_WORK = 10**8
"""The limit on the steps times the cube of the rows."""
_SHORTEST_STEP = Fraction(1, 2**90)
_LARGEST_CHANGE = Fraction(3, 4)
_CURVATURE = 0.64
"""At least -log(1 - 3/4) - 3/4, which bounds |log det(I + E) - trace E| at a Frobenius norm of 3/4."""


class _Lost(Exception):
    """The path comes too close to a zero."""


@dataclass(frozen=True)
class _Station:
    """A point s of the path, with M = diag(s^order) - A."""

    angle: arb
    moduli: list[arb]
    powers: list[acb]
    determinant: acb
    inverse_diagonal: list[acb]
    inverse_columns: list[arb]
    """The squared length of each column of the inverse."""


def unstable_zeros(matrix: Bounds, orders: Sequence[Interval], time: Time) -> int | None:
    """How many zeros lie in the open half plane or disc. A number also proves that none is on its edge."""
    if len(orders) > LARGEST_WINDING:
        return None
    try:
        walk = _Walk(acb_mat(to_balls(matrix)), [to_ball(order) for order in orders])
        for arc in _upper_edge(matrix, orders, time):
            walk.follow(arc)
    except (_Lost, ZeroDivisionError):
        return None
    count = (-walk.phase / arb.pi()).unique_fmpz()
    return None if count is None else int(count)


def _upper_edge(matrix: Bounds, orders: Sequence[Interval], time: Time) -> list[Arc]:
    """Clockwise from 0 to the positive axis. The lower half adds the same change of argument."""
    power, right = -(-1 // min(order.lower for order in orders)), arb.pi() / 2
    if time == "discrete":
        return [lambda u: (2 * (right * u**power).sin(), right * (1 - u**power))]
    # Past this modulus to that power, diag(s^order) dominates A, so there is no zero.
    reach = to_ball(to_fraction(matrix.magnitude.sum(axis=1).max()) * 2 + 1)
    return [lambda u: ((reach * u) ** power, right), lambda u: (reach**power, right * (1 - u))]


class _Walk:
    def __init__(self, matrix: acb_mat, orders: list[arb]) -> None:
        self.matrix, self.orders = matrix, orders
        self.here = self._station((arb(0), arb.pi() / 2))
        start = self.here.determinant.real
        if not abs(start) > 0:
            raise _Lost
        self.sign, self.phase, self.steps = 1 if start > 0 else -1, arb(0), 0

    def follow(self, arc: Arc) -> None:
        done, step = Fraction(0), Fraction(1, 4)
        while done < 1:
            step = min(2 * step, 1 - done)
            while not self._is_near(point := arc(to_ball(done + step))):
                step /= 2
                if step < _SHORTEST_STEP:
                    raise _Lost
            self._advance(self._station(point))
            done += step

    def _is_near(self, point: Polar) -> bool:
        """Whether M(s) = M(here) (I + E) with a small E, for every s on the way to the point."""
        here, (modulus, angle), total = self.here, point, arb(0)
        for order, old, column in zip(self.orders, here.moduli, here.inverse_columns, strict=True):
            change = abs(modulus**order - old) + old * order * abs(angle - here.angle)
            total += column * change * change
        return bool(total < to_ball(_LARGEST_CHANGE**2))

    def _advance(self, there: _Station) -> None:
        here, self.steps = self.here, self.steps + 1
        changes = zip(here.inverse_diagonal, here.powers, there.powers, strict=True)
        guess = self.phase + sum((own * (new - old) for own, old, new in changes), acb(0)).imag
        if (
            self.steps > min(MOST_STEPS, MOST_WORK // len(self.orders) ** 3)
            or not guess.rad() + _CURVATURE < 3
        ):
            raise _Lost
        rest = (self.sign * there.determinant * acb(0, -guess.mid()).exp()).arg()
        self.here, self.phase = there, guess.mid() + rest

    def _station(self, point: Polar) -> _Station:
        modulus, angle = point
        moduli = [arb(0) if modulus.is_zero() else modulus**order for order in self.orders]
        powers = [size * acb(0, order * angle).exp() for size, order in zip(moduli, self.orders, strict=True)]
        shifted = -self.matrix
        for index, power in enumerate(powers):
            shifted[index, index] += power
        columns = shifted.inv().transpose().tolist()
        lengths = [sum((entry.abs_upper() ** 2 for entry in column), arb(0)) for column in columns]
        own = [column[index] for index, column in enumerate(columns)]
        return _Station(angle, moduli, powers, shifted.det(), own, lengths)
