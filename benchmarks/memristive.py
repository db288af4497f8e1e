"""A 400-pixel memory, and the readers of data files.

The memory stores 8 random images behind four dense switching matrices. The job is the recall of a probe
with 10 flipped pixels from a random start, over 80 intervals with an advanced argument. The peers sweep
each interval to a fixed point, with two matrix products an evaluation. SciPy's solve_ivp steps over the
jumps, so it runs twice: at the same nominal tolerance, and at one that brings its true error near 1e-8.
The third peer takes exponential Euler steps of 0.001. Each row gives both errors, against a run at 1e-12.
Each timed call of fracverify starts from a model that has done no work.
"""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

import fracverify as fv
from benchmarks.harness import Row, timed, timed_command
from fracverify.exact.matrices import Floats
from fracverify.models.datafiles import read_rows

PIXELS, UNTIL, STEP = 400, 8, 0.001
_WEIGHTS = ("weights", "outer_weights", "deviating_weights", "outer_deviating_weights")


def _term(inner: Floats, outer: Floats, state: Floats) -> Floats:
    output, outside = 2 * np.clip(state, -0.5, 0.5), abs(state) > 1
    return inner @ (output * ~outside) + outer @ (output * outside)


def by_euler(weights: list[Floats], state: Floats, forcing: Floats) -> Floats:
    fade = np.exp(-2 * STEP)
    for _ in range(50):
        state = fade * state + (1 - fade) / 2 * (_term(*weights[:2], state) + forcing)
    return state


def by_scipy(weights: list[Floats], state: Floats, forcing: Floats, tol: float) -> Floats:
    def field(t: float, x: Floats) -> Floats:
        return -2 * x + _term(*weights[:2], x) + forcing

    return solve_ivp(field, (0, 0.05), state, rtol=tol, atol=tol).y[:, -1]


def script(
    half_interval: Callable[..., Floats], tol: float, weights: list[Floats], drive: Floats, x: Floats
) -> Floats:
    """The state at the end of each interval."""
    rows = [x]
    for _ in range(10 * UNTIL):
        read = rows[-1]
        for _ in range(20):
            forcing = drive + _term(*weights[2:], read)
            read, before = half_interval(weights, rows[-1], forcing), read
            if abs(read - before).max() < tol * abs(read).max():
                break
        rows.append(half_interval(weights, read, forcing))
    return np.array(rows)


def measure() -> Iterator[Row]:
    random = np.random.default_rng(0)
    patterns, start = random.choice((-1, 1), (8, PIXELS)), random.uniform(-3, 3, PIXELS).round(3)
    weights = [(random.uniform(-1, 1, (PIXELS, PIXELS)) / 2 / PIXELS).round(6) for _ in _WEIGHTS]
    keys = {"decay": 2, "slope": 2, "corner": 0.5, "threshold": 1, "interval": 0.1, "advance": 0.5}
    network = fv.Memristive(**keys, **dict(zip(_WEIGHTS, weights, strict=True)), initial=start)
    probe = patterns[0] * np.where(np.arange(PIXELS) < 10, -1, 1)
    design = fv.design_memory(patterns, network=network)
    written = design.model.to_dict() | {"input": probe}
    drive = float(design.value) * np.array(written["transform"], dtype=float) @ probe

    for peer, method, tol in (
        ("solve_ivp at 1e-12", functools.partial(by_scipy, tol=1e-12), 1e-8),
        ("solve_ivp at 1e-8", functools.partial(by_scipy, tol=1e-8), 1e-8),
        ("NumPy Euler script", by_euler, 1e-5),
    ):
        yield _race(written, tol, peer, functools.partial(script, method, tol, weights, drive, start))
    for label, base in (("default weights", None), ("dense weights", network)):
        seconds = timed(lambda: fv.design_memory(patterns, network=base), 1, warm_up=False)  # noqa: B023
        yield Row(f"design_memory: 400 pixels, {label}", seconds, target="under 10 s", met=seconds < 10)
    yield _switching()
    with tempfile.TemporaryDirectory() as folder:
        yield from _commands(Path(folder), patterns)
        yield from _files(Path(folder), random.normal(size=(1000, 1000)))


def _race(keys: dict[str, object], tol: float, peer: str, run_peer: Callable[[], Floats]) -> Row:
    fresh = [fv.Memristive(**keys) for _ in range(4)]
    truth = fv.simulate(fresh[0], UNTIL, tol=1e-12, times=np.arange(10 * UNTIL + 1) / 10).state
    own = fv.simulate(fresh[0], UNTIL, tol=tol, times=np.arange(10 * UNTIL + 1) / 10).state
    note = f"errors {abs(own - truth).max():.0e} and {abs(run_peer() - truth).max():.0e}"
    ours = timed(lambda: fv.simulate(fresh.pop(), UNTIL, tol=tol), 3, warm_up=False)
    theirs = timed(run_peer, 1, warm_up=False)
    target, met = "under 10 s, 5 times the peer", ours < 10 and 5 * ours <= theirs
    return Row(f"simulate: dense 400-pixel memory, tol {tol:g}", ours, peer, theirs, target, met, note)


def _switching() -> Row:
    def certify() -> None:
        random = np.random.default_rng(0)
        inner, outer = random.uniform(-0.1, 0.1, (2, 10, 10)).round(2)
        model = fv.System(
            time="continuous",
            order=0.9,
            states={"x": 10},
            equations=["D(x) = -3*x + switch(abs(x) <= 1, A1, A2)*tanh(x(t - 1)) + 6"],
            parameters={"A1": inner, "A2": outer},
        )
        assert fv.certify(model, "stable", cross_check=False).verdict == "proved"

    return Row("certify: 10 fractional memristive neurons with a delay", timed(certify, 1))


def _commands(folder: Path, patterns: Floats) -> Iterator[Row]:
    small, large = Path(__file__).parents[1] / "proofs" / "memristive" / "worked.toml", folder / "memory.toml"
    np.savetxt(folder / "patterns.csv", patterns, fmt="%d", delimiter=",")
    design = ("design", "memory", folder / "patterns.csv", "--out", large, "--plot", folder / "recall.png")
    for label, arguments in {
        "certify: 3 memristive neurons": ("certify", small),
        "design memory --plot: 400 pixels": design,
        "certify: 400-pixel memory": ("certify", large),
        "simulate: 400-pixel memory": ("simulate", large, "--until", UNTIL),
    }.items():
        seconds = timed_command(*arguments, repeats=1)
        yield Row(f"fracverify {label}", seconds, target="under 10 s", met=seconds < 10)


def _files(folder: Path, matrix: Floats) -> Iterator[Row]:
    np.savetxt(folder / "W.csv", matrix, fmt="%.17g", delimiter=",")
    seconds = timed(lambda: read_rows("W.csv", folder), 3)
    peer = timed(lambda: np.loadtxt(folder / "W.csv", delimiter=","), 3)
    yield Row("read a 1,000 by 1,000 CSV", seconds, "numpy.loadtxt", peer, "about 1 s", seconds < 1.2)
