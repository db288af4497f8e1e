"""Typed equations against the same network as a `hopfield` model: read it, then certify or simulate it.

The times are CPU times. Each network has fresh random weights and one delay, and is read anew in each run.
"""

import statistics
import time

import numpy as np

import fracverify as fv
from benchmarks.harness import Row

RANDOM = np.random.default_rng(0)
COMMON = {"time": "continuous", "order": 0.9}
WORK = {
    "certify": lambda model: fv.certify(model, "stable", cross_check=False),
    "simulate": lambda model: fv.simulate(model, 5),
}


def weights(size, scale):
    return np.round(RANDOM.normal(size=(size, size)) * scale / size**0.5, 4)


def typed(size):
    return fv.System(
        **COMMON,
        states={"x": size},
        equations="D(x) = -2*x + A*f(x) + B*f(x(t - 0.5)) + 1",
        parameters={"A": weights(size, 0.3), "B": weights(size, 0.1)},
        define={"f(s)": "tanh(s)"},
    )


def twin(size):
    delay = {"weights": weights(size, 0.1), "lag": 0.5}
    return fv.Hopfield(
        **COMMON, decay=2, weights=weights(size, 0.3), activation="tanh", input=1, delays=[delay]
    )


def cpu_time(work, build, size):
    times = []
    for _ in range(4 if size > 100 else 12):
        start = time.process_time()
        work(build(size))
        times.append(time.process_time() - start)
    return statistics.median(times[1:])


def measure():
    for size in (3, 300):
        for name, work in WORK.items():
            seconds, peer = cpu_time(work, typed, size), cpu_time(work, twin, size)
            target = "within 1.5 times the twin"
            yield Row(
                f"{name} {size} typed neurons", seconds, "hopfield", peer, target, seconds <= 1.5 * peer
            )
