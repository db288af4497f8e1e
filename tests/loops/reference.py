"""Random delayed networks, and their limits in floats. It shares no code with fracverify's rule."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

import fracverify as fv


@dataclass(frozen=True)
class Net:
    """D x = -x + scale (present tanh(x) + delayed tanh(x(t - lag)))."""

    present: np.ndarray
    delayed: np.ndarray
    orders: np.ndarray
    lag: float
    time: str = "continuous"

    @staticmethod
    def random(rng, size, time="continuous"):
        present, delayed = rng.normal(size=(2, size, size)).round(3) / 2
        lag = int(rng.integers(1, 5)) if time == "discrete" else round(rng.uniform(0.1, 2), 2)
        return Net(present, delayed, rng.uniform(0.5, 1, size).round(2), lag, time)

    def model(self, scale):
        present, delayed = ((scale * each).round(7).tolist() for each in (self.present, self.delayed))
        return fv.Hopfield(
            time=self.time,
            order=self.orders.tolist(),
            decay=1,
            weights=present,
            activation="tanh",
            delays=[{"weights": delayed, "lag": self.lag}],
        )

    def open_loop(self, count=200):
        """(s^order + 1)^-1 (present + delayed exp(-i w lag)) on a grid."""
        w = np.append(0, np.geomspace(1e-2, np.pi if self.time == "discrete" else 30, count - 1))
        s = 1 - np.exp(-1j * w) if self.time == "discrete" else 1j * w
        weights = self.present + self.delayed * np.exp(-1j * w * self.lag)[:, None, None]
        return weights / (s[:, None, None] ** self.orders[:, None] + 1)

    def limit(self):
        """The largest scale with T - scale Herm(T open_loop) > 0 for some diagonal T."""
        loop, logs, rows = self.open_loop(), np.zeros(len(self.orders)), [0]

        def scaled(logs, rows):
            matrices = np.exp(logs)[:, None] * loop[rows] * np.exp(-logs)
            return matrices, (matrices + matrices.conj().swapaxes(1, 2)) / 2

        def smooth(logs):
            matrices, hermitian = scaled(logs, rows)
            values, vectors = np.linalg.eigh(hermitian)
            shares = np.exp(300 * (values - values.max()))
            outer = (vectors * (shares / shares.sum())[:, None]) @ vectors.conj().swapaxes(1, 2)
            slopes = (matrices * outer.conj()).real.sum(0)
            return values.max() + np.log(shares.sum()) / 300, slopes.sum(1) - slopes.sum(0)

        for _ in range(5):
            tops = np.linalg.eigvalsh(scaled(logs, slice(None))[1])[:, -1]
            rows = np.union1d(rows, np.argsort(-tops)[:18:3])
            logs = minimize(smooth, logs, jac=True, method="L-BFGS-B", bounds=[(-9, 9)] * len(logs)).x
        return 1 / np.linalg.eigvalsh(scaled(logs, slice(None))[1]).max()
