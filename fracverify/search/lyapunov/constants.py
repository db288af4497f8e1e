"""Estimates the constants of a candidate in floats, and lowers them until the checker's tests pass."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.timing import Timing
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.conclusion import delayed_cost, for_the_norm
from fracverify.checker.lyapunov.positivity import Steps, Undecided, require_all
from fracverify.checker.rule import Rejected, demand
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.exact.intervals import REAL_LINE
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import decimal_below
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.polynomials import Polynomial
from fracverify.expressions.tree import Expr, total
from fracverify.search.lyapunov.extremes import Points, above, below, lowest
from fracverify.search.lyapunov.quadratics import growth, is_linear, linear_parts, seen_by
from fracverify.search.rates import best_decay

_SHARES = (0, 0.002, 0.03, 0.25, 0.9)
_FAR = 300.0
_FEW_STATES = 5
_PATIENCE = 2
_EFFORT = 120_000
"""Less than the checker allows, since the search tries many options."""
T = TypeVar("T")


class Estimates:
    """Extreme values of ratios over the errors and the unknowns of an argument."""

    def __init__(self, argument: Argument) -> None:
        self.argument, self.function = argument, argument.function
        self.square = total([error**2 for error in argument.relaxation.now])

    @functools.cached_property
    def pasts(self) -> list[Expr]:
        return [self.argument.at(past) for past in self.argument.relaxation.past]

    @functools.cached_property
    def linear(self) -> Floats | None:
        """The corners of the field, where V is quadratic and they tell all. Then nothing is sampled."""
        argument = self.argument
        if argument.is_quadratic and is_linear(argument.relaxation, argument.field):
            return linear_parts(argument.relaxation, argument.field)
        return None

    @property
    def noise(self) -> float:
        """A rate below this is taken for one that tends to 0 beyond the samples."""
        if self.linear is not None:
            return 1e-12 * float(abs(self.linear).max())
        return 1e-7 * float(min(map(abs, self.argument.flow.terms.values()), default=1))

    def least(self, ratio: Expr, keep: Callable[[Points], Any] | None = None) -> float:
        relaxation, local = self.argument.relaxation, self.argument.local
        sizes = [
            self.function,
            *(past for past in self.pasts if not past.names.isdisjoint(ratio.names - self.function.names)),
        ]
        names = ratio.names.union(*(size.names for size in sizes))
        spans = {**relaxation.unknowns, **relaxation.box}

        def values(points: Points) -> Floats:
            counts = evaluate(self.function, points) > 1e-14
            for size in sizes if local else ():
                counts = counts & (evaluate(size, points) <= float(local.level if local else 0))
            return np.where(counts & (keep(points) if keep else True), evaluate(ratio, points), np.nan)

        return lowest(values, {name: spans.get(name, REAL_LINE) for name in sorted(names)})[0]

    def most(self, ratio: Expr) -> float:
        return -self.least(-ratio)

    def excess(self, b: Iterable[Fraction]) -> Expr:
        """The bound on D V, less what the delays may add."""
        return self.argument.flow.to_expr() - total([past * w for past, w in zip(self.pasts, b, strict=True)])

    def rate(self, *, far: bool = False) -> tuple[float, list[Fraction]]:
        """The largest c, with the weights b that leave the most of it. If `far`, for large errors only."""
        if self.linear is not None:
            return _rate_at_corners(seen_by(matrix_of(self.argument), self.linear))

        def keep(points: Points) -> Any:
            return evaluate(self.square, points) >= _FAR**2

        gains = []
        for past, size in zip(self.argument.relaxation.past, self.pasts, strict=True):
            part: Polynomial = self.argument.flow.holding(past)
            gains.append(max(-self.least(-part.to_expr() / (self.function + size), keep if far else None), 0))
        options = []
        for factor in (1.01, 0.6, 1.6) if any(gains) else (1,):
            b = [above(gain * factor) for gain in gains]
            options.append((self.least(-self.excess(b) / self.function, keep if far else None), b))
        return max(options, key=lambda option: option[0] - sum(option[1]))


def _rate_at_corners(seen: Floats) -> tuple[float, list[Fraction]]:
    """By a Schur complement, a delayed part U with the weight b adds U U'/b."""
    own, delayed = seen[:, 0] + seen[:, 0].swapaxes(1, 2), seen[:, 1:] @ seen[:, 1:].swapaxes(2, 3)
    gains, options = np.sqrt(np.abs(np.linalg.eigvalsh(delayed)[..., -1])).max(axis=0), []
    for factor in (1, 0.6, 1.6) if gains.any() else (1,):
        b = [above(gain * factor) for gain in gains]
        shares = np.array([1 / float(weight) if weight else 0 for weight in b])
        options.append((-float(np.linalg.eigvalsh(own + np.tensordot(shares, delayed, (0, 1))).max()), b))
    return max(options, key=lambda option: option[0] - sum(option[1]))


class Trials:
    """Tests options in turn. Once z3 has reached its limit a few times, only the matrix test is used."""

    def __init__(self, patience: int = _PATIENCE) -> None:
        self._patience = patience

    def require(self, steps: Steps) -> None:
        try:
            require_all(steps if self._patience else self._settled(steps), _EFFORT)
        except Undecided:
            self._patience = max(self._patience - 1, 0)
            raise

    def first_passing(self, options: Iterable[T], steps: Callable[[T], Steps]) -> T:
        """Raises the last rejection if none passes."""
        *bold, safest = options
        stalled = False
        for option in bold:
            try:
                require_all(self._settled(steps(option))) if stalled else self.require(steps(option))
            except Undecided:
                stalled = True
            except Rejected:
                continue
            else:
                return option
        self.require(steps(safest))
        return safest

    @staticmethod
    def _settled(steps: Steps) -> Steps:
        for statement, settled in steps:
            if not settled:
                raise Undecided(
                    f"the matrix test does not show that {statement.meaning}, and z3 was not of use"
                )
            yield statement, settled


def constants_of(argument: Argument, trials: Trials, *, thorough: bool) -> dict[str, Any]:
    """The evidence's bounds on V, its inequality and its envelope rule."""
    estimates = Estimates(argument)
    timing = timing_for(argument.model)
    # The matrix test of many states needs a little slack.
    shares = _SHARES[int(argument.model.form.size > _FEW_STATES) :] if thorough else _SHARES[2:]
    mu = Fraction(0)
    if estimates.linear is not None:
        # The matrix test decides a quadratic form, so z3 could add nothing.
        trials = Trials(patience=0)
    if timing.schedule is not None:
        jump = _jump_gain(estimates)
        if estimates.linear is not None:
            rate, weights = estimates.rate()
            hoped = Inequality(below(rate), sum(weights, Fraction(0)), mu=below(jump))
            _decay(hoped, timing, as_norm=True, thorough=False)
        mu = Trials().first_passing([above(jump, share) for share in _SHARES], argument.jumps)
    c, b, sigma = (_rates if argument.of_differences else _rates_with_radius)(
        estimates, trials, timing, mu, shares
    )
    given = Inequality(c, sum(b, Fraction(0)), sigma, mu)
    decay = _decay(given, timing, as_norm=argument.is_quadratic, thorough=thorough)
    return {**bounds_of(estimates), "c": c, "b": b, "sigma": sigma, "mu": mu, "decay": decay}


def _jump_gain(estimates: Estimates) -> float:
    argument, impulses = estimates.argument, estimates.argument.model.form.impulses
    if argument.is_quadratic and impulses is not None and not impulses.gain.formulas:
        return float(np.linalg.norm(seen_by(matrix_of(argument), impulses.gain.floats), 2) ** 2)
    return estimates.most(argument.at(argument.relaxation.jumped()) / argument.function)


_Rates = tuple[Fraction, list[Fraction], Fraction]


def _rates(
    estimates: Estimates, trials: Trials, timing: Timing, mu: Fraction, shares: Iterable[float]
) -> _Rates:
    c, b = estimates.rate()
    argument, spent = estimates.argument, float(sum(b))
    if estimates.linear is None and argument.is_quadratic and not b and argument.centre[0].is_finite:
        # Sampling misses the slowest direction among many states; the linear part shows it.
        c = min(c, -2 * growth(matrix_of(argument), linear_parts(argument.relaxation, argument.field)))
    margin = min(c, 1e6) - spent
    impulses_help = timing.schedule is not None and mu < 1 and margin > -1e3
    if margin <= estimates.noise and not impulses_help:
        raise _shortfall(c, spent)
    options = [(below(spent + margin - share * abs(margin)), b, Fraction(0)) for share in shares]
    return trials.first_passing(options, lambda option: estimates.argument.decreases(*option))


def _shortfall(c: float, b: float) -> Rejected:
    """The numbers are estimates, as they only explain."""
    reason = "V does not decrease at a rate in proportion to itself"
    if not 1e-6 < b - c < 1e3:
        return Rejected(reason)
    rates = (
        f"V falls at a rate of about {c:.4g}, and the delays add {b:.4g}"
        if b
        else f"the bounds on the field let V grow at a rate of about {-c:.4g}"
    )
    return Rejected(f"{rates}, a miss of {b - c:.3g}", Fraction(f"{b - c:.4g}"))


def _rates_with_radius(
    estimates: Estimates, trials: Trials, timing: Timing, mu: Fraction, shares: Iterable[float]
) -> _Rates:
    if not any(
        entry.terms.keys() - entry.holding(estimates.argument.relaxation.errors).terms
        for entry in estimates.argument.field
    ):
        with contextlib.suppress(Rejected):
            return _rates(estimates, trials, timing, mu, shares)
    far, b = estimates.rate(far=True)
    b = [weight * Fraction(21, 20) for weight in b]
    margin = far - float(sum(b))
    impulses_help = timing.schedule is not None and mu < 1 and margin > -1e3
    demand(margin > estimates.noise or impulses_help, "V does not decrease far from the centre")
    # Where the damping outgrows V, any rate is possible, at the price of a larger ball.
    c = below(float(sum(b)) + (margin - abs(margin) / 2 if margin < _FAR else 2))
    sigma = max(estimates.most(estimates.excess(b) + estimates.function * c), 1e-9)
    options = [(c, b, above(sigma, share)) for share in (0.002, 0.05, 1, 100)]
    return trials.first_passing(options, lambda option: estimates.argument.decreases(*option))


def bounds_of(estimates: Estimates) -> dict[str, Any]:
    """Multiples of one power of the norm between which V lies, if there are any."""
    argument, function = estimates.argument, estimates.function
    for exponent in (2,) if argument.is_quadratic else (2, 1, 4, 6):
        ratio = function / estimates.square ** Fraction(exponent, 2)
        least, most = (
            _spectrum(argument) if argument.is_quadratic else (estimates.least(ratio), estimates.most(ratio))
        )
        if argument.is_quadratic or most < 1e3 * least:
            demand(least > 0, "V is not positive away from the centre")
            options = [(below(least, share), above(most, share), exponent) for share in _SHARES[:4]]
            with contextlib.suppress(*([] if argument.is_quadratic else [Rejected])):
                found = Trials().first_passing(options, lambda option: argument.between(*option))
                return dict(zip(("least", "most", "degree"), found, strict=True))
    return {}


def matrix_of(argument: Argument) -> Floats:
    """The symmetric matrix of a quadratic V."""
    states, unit = argument.model.form.states, np.eye(argument.model.form.size)
    sums, gaps = (
        evaluate(
            argument.function, dict(zip(states, unit[:, :, None] + sign * unit[:, None, :], strict=True))
        )
        for sign in (1, -1)
    )
    return np.broadcast_to((sums - gaps) / 4, unit.shape)


def _spectrum(argument: Argument) -> tuple[float, float]:
    values = np.linalg.eigvalsh(matrix_of(argument))
    return float(values[0]), float(values[-1])


def _decay(given: Inequality, timing: Timing, *, as_norm: bool, thorough: bool) -> dict[str, Any]:
    if as_norm and given.b and not given.sigma and timing.schedule is None and timing.is_plain:
        rate, highest = Fraction(0), (given.c - given.b) / 2
        for _ in range(40):
            middle = decimal_below((rate + highest) / 2, 5)
            rate, highest = (
                (middle, highest) if delayed_cost(given, timing, middle) < given.c else (rate, middle)
            )
            if highest < rate * Fraction(101, 100):
                break
        return {"rule": "razumikhin", "rate": rate}
    return best_decay((as_norm and for_the_norm(given)) or given, timing, thorough=thorough).evidence
