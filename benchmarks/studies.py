"""A 100 by 100 sweep of two weights of a fresh 3-neuron tanh network on one core, and the other studies.

The peer builds and solves the quadratic witness at the rate 0.01 with cvxpy and Clarabel, point by point,
on every 23rd point. It proves nothing and refutes nothing.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import fracverify as fv
from benchmarks import peers
from benchmarks.harness import Row, timed, timed_command

VARY = {"a": "-3:3:100", "b": "-3:3:100"}


def network(matrix, **keys):
    entries = matrix.tolist()
    entries[0][1], entries[1][0] = "a", "b"
    keys = {"decay": 1.5, "claims": ["stable"]} | keys
    return fv.Hopfield(
        time="discrete",
        order=0.9,
        weights=entries,
        activation="tanh",
        parameters={"a": 0.3, "b": 0.2},
        **keys,
    )


def beside_cvxpy(matrix, label, vary=VARY, **keys):
    model = network(matrix, **keys)
    fv.certify(model, cross_check=False)
    start = time.process_time()
    result = fv.sweep(model, vary, jobs=1)
    seconds = (time.process_time() - start) / 100**2
    sample, missed = list(np.ndindex(100, 100))[::23], 0
    start = time.process_time()
    for i, j in sample:
        matrix[0, 1], matrix[1, 0] = result.grid.values[0][i], result.grid.values[1][j]
        found = peers.is_feasible(
            np.full(3, keys.get("decay", 1.5)), matrix, 0.01, diagonal=False, solver="CLARABEL"
        )
        missed += found and result.verdicts["stable"][i, j] != "proved"
    peer = (time.process_time() - start) / len(sample)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in result.counts("stable").items())
    met = peer >= 20 * seconds and not missed
    return Row(
        f"sweep, per point, {label}",
        seconds,
        "cvxpy",
        peer,
        "20 times, none missed",
        met,
        f"{counts}; {missed} missed",
    )


def at_size(rng, size=100):
    weights = rng.normal(0, 0.5 / size**0.5, (size, size)).round(3)

    def large(decay):
        return fv.Hopfield(
            time="continuous", order=0.9, decay=decay, weights=weights, activation="tanh", input=0.1
        )

    once = timed(lambda: fv.certify(large(1.5), "stable", cross_check=False), 3)
    for name, work in (
        ("margin", lambda: fv.margin(large(1.5), "decay", "stable")),
        ("design_feedback", lambda: fv.design_feedback(large(0.1))),
    ):
        seconds = timed(work, 1, warm_up=False)
        note = f"{seconds / once:.0f} times one `certify`"
        yield Row(
            f"`{name}`, {size} neurons", seconds, target="20 times", met=seconds <= 20 * once, note=note
        )


def fuzzy_sweep():
    model = fv.Fuzzy(
        order=[0.5, 0.8],
        weights=[["a", 0.3], [0.2, -0.5]],
        activation="tanh",
        initial=[[0.4, 0.5, 0.6], [-0.5, -0.3, -0.1]],
        input=[[0.05, 0.1, 0.15], -0.2],
        horizon=10,
        parameters={"a": -0.4},
    )
    seconds = timed(lambda: fv.sweep(model, {"a": "-1:1:100"}, jobs=1), 1, warm_up=False) / 100
    return Row("fuzzy sweep, per point", seconds, target="37 ms", met=seconds <= 0.037)


def measure():
    rng = np.random.default_rng(2027)
    yield beside_cvxpy(rng.normal(0, 0.5, (3, 3)).round(2), "no input")
    yield beside_cvxpy(matrix := rng.normal(0, 0.5, (3, 3)).round(2), "input 0.2", input=0.2)
    wide = dict.fromkeys(VARY, "-6:6:100")
    yield beside_cvxpy(rng.normal(0, 0.5, (3, 3)).round(2), "wide, decay 1", wide, decay=1)
    exciting = rng.normal(0, 0.5, (3, 3)).round(2)
    exciting[2, 2] = 1.6
    yield beside_cvxpy(exciting, "a large unknown area", input=0.2)
    model, unstable = network(matrix), network(matrix, decay=-0.1)
    yield Row("`margin`, Python", timed(lambda: fv.margin(model, "a"), 1))
    yield Row("`design_impulses`, Python", timed(lambda: fv.design_impulses(unstable, every=2), 1))
    yield Row("`design_feedback`, Python", timed(lambda: fv.design_feedback(unstable), 1))
    yield from at_size(rng)
    yield fuzzy_sweep()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "net.toml")
        path.write_text(model.to_toml())
        grids = [f"--vary={name}={grid}" for name, grid in VARY.items()]
        yield Row("that sweep on all cores, whole process", timed_command("sweep", path, *grids, repeats=1))
        yield Row("`margin`, whole process", timed_command("margin", path, "a"))
        yield Row(
            "`design feedback`, whole process",
            timed_command("design", "feedback", path, "--set", "decay=-0.1"),
        )
