"""The frequency rule on random delayed tanh networks, at 95% of its limit in floats. Times are CPU times.

fracverify builds the model, finds the scalings, and checks every frequency. The peer asks cvxpy for a
diagonal T with T - Herm(T G) > 0 at 200 frequencies, which proves nothing of the others. It runs SCS in a
process of its own, which is stopped after 120 s.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import fracverify as fv
from benchmarks.harness import Row
from fracverify.search import frequency, postnikov
from tests.loops.reference import Net

_PEER_SECONDS = 120


def measure() -> Iterator[Row]:
    for size in (3, 10, 30):
        net = Net.random(np.random.default_rng(size), size)
        scale = 0.95 * net.limit()
        own = _cpu_seconds(partial(_prove, net, scale))
        peer, finished = _peer_seconds(scale * net.open_loop(200))
        note = "" if finished else "the peer was stopped"
        yield Row(f"{size} neurons", own, "cvxpy", peer, "10 times faster", peer >= 10 * own, note)
        yield Row(
            f"{size} neurons, given up at twice the limit", _cpu_seconds(partial(_give_up, net, 2 * scale))
        )
    for size in (2, 10, 100):
        yield Row(f"a Lur'e-Postnikov function for {size} neurons", _cpu_seconds(partial(_rotation, size)))


def _cpu_seconds(work: Callable[[], None]) -> float:
    times = []
    for _ in range(4):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times[1:]))


def _prove(net: Net, scale: float) -> None:
    assert frequency.prove(net.model(scale), "stable").verdict == "proved"


def _give_up(net: Net, scale: float) -> None:
    assert frequency.prove(net.model(scale), "stable").verdict == "unknown"


def _rotation(size: int) -> None:
    entries = np.random.default_rng(size).normal(size=(size, size)).round(2)
    weights = (3 * (entries - entries.T)).round(2)
    model = fv.Hopfield(time="continuous", order=0.8, decay=1, weights=weights, activation="tanh")
    assert postnikov.prove(model, "stable").verdict == "proved"


def _peer_seconds(loop: np.ndarray) -> tuple[float, bool]:
    seconds = multiprocessing.Value("d", 0.0)
    process = multiprocessing.Process(target=_on_a_grid, args=(loop, seconds))
    process.start()
    process.join()
    if process.exitcode is not None and process.exitcode > 0:
        raise RuntimeError("the peer failed")
    return seconds.value or _PEER_SECONDS, bool(seconds.value)


def _on_a_grid(loop: np.ndarray, seconds: "multiprocessing.sharedctypes.Synchronized[float]") -> None:
    import cvxpy as cp

    start, size = time.process_time(), loop.shape[1]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (int(start) + _PEER_SECONDS + 1,) * 2)
    weights = cp.Variable(size)
    doubled = cp.diag(cp.hstack([weights, weights]))
    real = (np.eye(2 * size) - np.block([[each.real, -each.imag], [each.imag, each.real]]) for each in loop)
    constraints = [doubled @ each + each.T @ doubled >> 0 for each in real]
    problem = cp.Problem(cp.Minimize(0), [weights >= 1, *constraints])
    problem.solve(solver="SCS")
    assert problem.status == "optimal"
    seconds.value = time.process_time() - start
