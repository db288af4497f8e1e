"""`bounded` and `stable` for large tanh networks with an input, from a file, with no cross-check.

Each row is a process of its own, and its figure is CPU time after the imports. The dense weights are normal,
with a 2-norm of about 0.85. The peer reads the file and finds its eigenvalues, which proves nothing.
"""

import importlib
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

import fracverify as fv
from benchmarks.harness import Row


def cpu_time(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def certified(weights):
    model = fv.Hopfield(time="discrete", order=0.9, decay=1, weights=weights, activation="tanh", input=0.1)
    result = fv.certify(model, cross_check=False)
    assert result.verdict == "proved"
    return result


def timings(path, with_check):
    """Seconds to load and certify, the peak in GB, and seconds to check."""
    certified([[0.5]])
    for name in ("scipy.linalg", "scipy.sparse.linalg", "scipy.sparse.csgraph"):
        importlib.import_module(name)
    seconds, result = cpu_time(lambda: certified(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    if with_check:
        result.save(path.with_suffix(".json"))
        del result
    return seconds, peak, cpu_time(lambda: fv.check(path.with_suffix(".json")))[0] if with_check else None


def alone(path, with_check=False):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(timings, (path, with_check))


def dense(rng, size):
    return rng.normal(size=(size, size)) * 0.425 / size**0.5


def scattered(rng, size, each):
    places = np.repeat(np.arange(size), each), rng.integers(size, size=size * each)
    return sparse.csr_array((rng.uniform(-0.9, 0.9, size * each) / each, places), shape=(size, size))


def measure():
    rng = np.random.default_rng(2027)
    with tempfile.TemporaryDirectory() as folder:
        text, binary, archive = (Path(folder, f"W.{suffix}") for suffix in ("csv", "npy", "npz"))
        np.savetxt(text, dense(rng, 1000), delimiter=",")
        peer, _ = cpu_time(lambda: np.linalg.eigvals(np.loadtxt(text, delimiter=",")))
        seconds, _, checking = alone(text, with_check=True)
        work = "1,000 dense neurons from CSV"
        yield Row(work, seconds, "loadtxt and eigvals", peer, "at most 2 times as long", seconds <= 2 * peer)
        yield Row("`check` of that certificate", checking, target="no slower", met=checking <= seconds)

        np.save(binary, dense(rng, 5000))
        seconds, peak, _ = alone(binary)
        met, note = seconds < 60 and peak < 3, f"{peak:.2f} GB"
        yield Row("5,000 dense neurons from .npy", seconds, target="60 s, 3 GB", met=met, note=note)

        sparse.save_npz(
            archive,
            sparse.diags_array([0.4, -0.3, 0.4, -0.3], offsets=[1, -1, -1999, 1999], shape=(2000, 2000)),
        )
        seconds = alone(archive)[0]
        yield Row("a sparse ring of 2,000", seconds, target="1 s", met=seconds < 1)

        sparse.save_npz(archive, scattered(rng, 100_000, 5))
        few, peak, checking = alone(archive, with_check=True)
        met, note = few < 10 and peak < 1, f"{peak:.2f} GB"
        yield Row("100,000 neurons with 5 weights each", few, target="10 s, 1 GB", met=met, note=note)
        yield Row("`check` of that certificate", checking)

        sparse.save_npz(archive, scattered(rng, 100_000, 50))
        many, peak, _ = alone(archive)
        target, note = "at most 15 times as long", f"{peak:.2f} GB"
        yield Row("the same with 50 weights each", many, target=target, met=many <= 15 * few, note=note)
