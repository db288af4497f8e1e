"""A fuzzy network with no ranges in floating point, and its crisp runs: an inner estimate of the spread."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import evaluate, float_of, floats_of
from fracverify.expressions.tree import Expr
from fracverify.families.fuzzy.trusted.model import Corners, FuzzyNetwork
from fracverify.special.weights import lag_weights

_SAMPLE_WORK = 2_000_000


@dataclass(frozen=True, eq=False)
class Numeric:
    form: FuzzyNetwork

    @functools.cached_property
    def orders(self) -> Floats:
        return floats_of(self.form.orders)

    @functools.cached_property
    def weights(self) -> Floats:
        return self.form.weights.evaluated({})

    @functools.cached_property
    def groups(self) -> dict[Expr, list[int]]:
        """The neurons that have each activation."""
        groups: dict[Expr, list[int]] = {}
        for i, formula in enumerate(self.form.activation):
            groups.setdefault(formula, []).append(i)
        return groups

    def ends(self, numbers: Sequence[Corners]) -> Floats:
        """By [lower or upper][cut][neuron]. An entry that varies in time counts as 0 here."""
        corners = np.array([[0 if entry.names else float_of(entry) for entry in four] for four in numbers]).T
        levels = np.array(self.form.cuts, dtype=np.float64)[:, None]
        return np.stack([(1 - levels) * corners[k] + levels * corners[core] for k, core in ((0, 1), (3, 2))])

    def drive(self, steps: int) -> Callable[[int], Floats]:
        """The inputs that vary in time, at a step from 1 to `steps`."""
        varying = [i for i, corners in enumerate(self.form.input) if corners[0].names]
        table = np.array([evaluate(self.form.input[i][0], {"t": np.arange(steps + 1)}) for i in varying])

        def at(step: int) -> Floats:
            values = np.zeros(self.form.size)
            values[varying] = table[:, step] if varying else 0
            return values

        return at

    def box(self, cut: int) -> Floats:
        """The lower and upper ends of the starts, followed by those of the inputs."""
        return np.concatenate([self.ends(self.form.initial), self.ends(self.form.input)], axis=2)[:, cut]

    def runs(self, data: Floats, steps: int) -> Floats:
        """By [time][run][neuron], with a row of `data`, laid out as in `box`, for each run."""
        size, drive = self.form.size, self.drive(steps)
        lags, states = np.array(lag_weights(self.orders, steps + 1)), np.empty((steps + 1, len(data), size))
        states[0] = data[:, :size]
        with np.errstate(all="ignore"):
            for step in range(1, steps + 1):
                sums = states[step - 1] @ self.weights.T + data[:, size:] + drive(step)
                states[step] = np.einsum("si,sri->ri", lags[step:0:-1], states[:step])
                for formula, members in self.groups.items():
                    states[step][:, members] += evaluate(formula, {"x": sums[:, members]})
        return states

    def sampled(self, cut: int, steps: int, nudge: float = 0.0) -> Floats:
        """Runs from seeded corners and inner points of a cut, each moved by a relative `nudge`."""
        (low, high), size = self.box(cut), self.form.size
        count = min(512, max(8, _SAMPLE_WORK // (size * (steps + 1) * (steps + 10))))
        shares, moves = np.random.default_rng(cut).random((2, count, 2 * size))
        shares[::2] = shares[::2].round()
        data = low + shares * (high - low)
        return self.runs(data + nudge * (1 + np.abs(data)) * (2 * moves - 1), steps)
