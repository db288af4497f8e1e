"""`certify` on the papers' examples, and on fresh random tanh networks.

The rows for Python use unit decay, weights of 2-norm 0.9 and no cross-check.
The peer is cvxpy with SCS: a diagonal P and seven solves of a bisection on the rate. Each figure is the
median of three networks, or one network at 100 neurons. The power test scales networks of 3 to 12 neurons
to 95% of the largest scale at which cvxpy with Clarabel finds a full P.
"""

import resource
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import fracverify as fv
from benchmarks import peers
from benchmarks.harness import Row, run_command, timed, timed_command

PROOFS = Path(__file__).parents[1] / "proofs"
LARGE = """kind = "hopfield"
time = "discrete"
order = 0.9
decay = 1
weights = "W.csv"
activation = "tanh"
input = 0.1
"""
EXAMPLES = {
    "discrete-impulsive": (1.5, ["example1", "example2", "example3"]),
    "cohen-grossberg": (
        2,
        ["example1-repaired", "example1-surfaces", "example1-keep", "example2-repaired", "ring"],
    ),
}


def weights(rng, size, norm):
    matrix = rng.normal(size=(size, size))
    return matrix * norm / np.linalg.norm(matrix, 2)


def stable(decay, matrix):
    model = fv.Hopfield(time="discrete", order=0.9, decay=decay, weights=matrix, activation="tanh")
    return fv.certify(model, ["stable"], cross_check=False)["stable"]


def beside_scs(rng, size):
    ours, theirs, shares = [], [], []
    for _ in range(3 if size < 100 else 1):
        matrix = weights(rng, size, 0.9)
        ours.append(timed(lambda: stable(1, matrix), 3))  # noqa: B023
        start = time.perf_counter()
        rate = peers.diagonal_rate(np.ones(size), matrix)
        theirs.append(time.perf_counter() - start)
        shares.append(stable(1, matrix).envelope.rate / rate)
    seconds, peer = statistics.median(ours), statistics.median(theirs)
    met = peer >= 5 * seconds and min(shares) >= 0.9
    note = f"rate at least {min(shares):.0%} of the peer's"
    return Row(f"{size} neurons, Python", seconds, "cvxpy", peer, "5 times, rate within 10%", met, note)


def power(rng):
    cases = [
        (np.round(rng.uniform(0.5, 3, size), 2), rng.normal(size=(size, size)))
        for size in [*range(3, 13)] * 2
    ]
    scaled = [(decay, 0.95 * peers.largest_scale(decay, matrix) * matrix) for decay, matrix in cases]
    start = time.perf_counter()
    proved = sum(stable(*case).verdict == "proved" for case in scaled)
    seconds = (time.perf_counter() - start) / len(cases)
    return Row(
        "power test, per network",
        seconds,
        target="all proved",
        met=proved == len(cases),
        note=f"{proved} of {len(cases)}",
    )


def thousand_neurons(rng):
    with tempfile.TemporaryDirectory() as folder:
        model, certificate = Path(folder, "net.toml"), Path(folder, "proof.json")
        np.savetxt(Path(folder, "W.csv"), weights(rng, 1000, 0.85), delimiter=",")
        model.write_text(LARGE)
        runs = []
        seconds = timed(
            lambda: runs.append(run_command("certify", model, "--out", certificate)), 1, warm_up=False
        )
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        met = runs[0].returncode == 0 and seconds < 30 and peak < 2
        work = "1,000 neurons from CSV, `bounded` and `stable`, cross-check, whole process"
        yield Row(work, seconds, target="30 s, 2 GB", met=met, note=f"{peak:.2f} GB")
        checking = timed(lambda: run_command("check", certificate), 1, warm_up=False)
        yield Row(
            "`check` of that certificate", checking, target="faster than `certify`", met=checking < seconds
        )


def shipped_examples():
    paths = sorted((Path(fv.__file__).parent / "examples").glob("*.toml"))
    times = [timed_command("certify", path, repeats=1) for path in paths]
    note = f"median {statistics.median(times):.2g} s; {sum(each > 2 for each in times)} take longer than 2 s"
    work = f"the slowest of the {len(paths)} shipped examples, whole process"
    return Row(work, max(times), target="2 s", met=max(times) <= 2, note=note)


def measure():
    rng = np.random.default_rng(2027)
    for folder, (limit, names) in EXAMPLES.items():
        for name in names:
            seconds = timed_command("certify", PROOFS / folder / f"{name}.toml")
            yield Row(
                f"{folder}/{name}, cross-check, whole process",
                seconds,
                target=f"{limit} s",
                met=seconds < limit,
            )
    yield shipped_examples()
    yield from thousand_neurons(rng)
    yield from (beside_scs(rng, size) for size in (3, 30, 100))
    yield power(rng)
