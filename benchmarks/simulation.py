"""Simulation in both times, and the cross-check.

Discrete: the peer is the plain NumPy recurrence, with the whole memory summed at each step and Newton
steps for the implicit equation. Continuous: the peer is pycaputo's ModifiedPECE on a graded mesh, with
the fewest steps, in rungs of 20%, that give an error under 1e-8 at T. Our tolerance is the default, 1e-8
at every time. Errors are against a run at tolerance 1e-12, which the peer's own convergence confirms.
Kernels are warm, except in the last row.
"""

import math
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fracverify as fv
from benchmarks.harness import Row, run_command, timed, timed_command
from fracverify.simulation.crosscheck.observe import cross_check

WEIGHTS = np.array([[1.2, -1.4, 1.4], [-0.8, 0.6, 0.6], [0.3, 0.3, -0.2]])
START = np.array([1, -2, 1.5])
DECAY = 3.5


def net(clock, order, **keys):
    given = {"decay": DECAY, "weights": WEIGHTS, "activation": "tanh", "input": 0.2, "initial": START}
    return fv.Hopfield(time=clock, order=order, **given | keys)


def recurrence(order, steps, drive):
    counts = np.arange(1, steps + 1)
    g = np.append(1, np.cumprod((counts - order) / counts))
    weights = (g[:-1] - g[1:])[::-1].copy()
    states = np.empty((steps + 1, 3))
    states[0] = START
    for k in counts:
        known = g[k - 1] * START + weights[steps - k + 1 :] @ states[1:k] + drive(k)
        x = states[k - 1]
        for _ in range(50):
            output = np.tanh(x)
            slopes = (1 + DECAY) * np.eye(3) - WEIGHTS * (1 - output**2)
            move = np.linalg.solve(slopes, known + WEIGHTS @ output - (1 + DECAY) * x)
            x = x + move
            if np.abs(move).max() < 1e-12:
                break
        states[k] = x
    return states


def pece(order, until, steps):
    from pycaputo.controller import make_graded_controller
    from pycaputo.derivatives import CaputoDerivative
    from pycaputo.events import StepCompleted
    from pycaputo.fode.caputo import ModifiedPECE
    from pycaputo.stepping import evolve

    method = ModifiedPECE(
        ds=(CaputoDerivative(order),) * 3,
        control=make_graded_controller(0.0, until, steps, alpha=order),
        source=field,
        y0=(START,),
        corrector_iterations=1,
    )
    first = method.control.dtinit
    return [event for event in evolve(method, dtinit=first) if isinstance(event, StepCompleted)][-1]


def field(t, x):
    return -DECAY * x + WEIGHTS @ np.tanh(x) + 0.2


def once(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def growth(work, small, large, target=15):
    short, long = timed(small, 3), timed(large, 3)
    ratio = long / short
    return Row(work, long, target=f"at most {target} times", met=ratio <= target, note=f"{ratio:.1f} times")


def discrete() -> Iterator[Row]:
    for label, formula, drive in (("constant", 0.2, lambda k: 0.2), ("sin t", "sin(t)", math.sin)):
        model = net("discrete", 0.96, input=formula)
        expected, peer = once(lambda drive=drive: recurrence(0.96, 100_000, drive))
        seconds = timed(lambda model=model: fv.simulate(model, 100_000))
        error = np.abs(fv.simulate(model, 100_000).state - expected).max()
        work, met = (
            f"100,000 discrete steps, 3 neurons, input {label}",
            peer >= 300 * seconds and float(error) < 1e-8,
        )
        yield Row(work, seconds, "NumPy recurrence", peer, "300 times, 1e-8", met, f"differs by {error:.0e}")
    yield growth(
        "1,000,000 discrete steps, against 100,000",
        lambda: fv.simulate(model, 100_000),
        lambda: fv.simulate(model, 1_000_000),
    )


def continuous() -> Iterator[Row]:
    model = net("continuous", 0.8)

    def error_at(until, state):
        return np.abs(state - fv.simulate(model, until, tol=1e-12).state[-1]).max()

    steps = 1000
    while error_at((last := pece(0.8, 10.0, steps)).t, last.y) > 1e-8:
        steps = int(1.2 * steps)
    peer = timed(lambda: pece(0.8, 10.0, steps), 3, warm_up=False)
    solvers = {
        "model": lambda: fv.simulate(model, 10),
        "Python function": lambda: fv.solve(field, 0.8, START, 10),
    }
    for (label, solver), ratio in zip(solvers.items(), (200, 50), strict=True):
        seconds, error = timed(solver), error_at(10, solver().state[-1])
        work, met = (
            f"Caputo, 3 neurons, order 0.8, T = 10, as a {label}",
            peer >= ratio * seconds and float(error) < 1e-8,
        )
        note = f"error {error:.0e}; the peer takes {steps:,} steps"
        yield Row(work, seconds, "pycaputo ModifiedPECE", peer, f"{ratio} times, at 1e-8", met, note)
    forced = net("continuous", 0.8, input="sin(t)")
    yield growth(
        "Caputo, input sin t, T = 1,000, against 100",
        lambda: fv.simulate(forced, 100),
        lambda: fv.simulate(forced, 1000),
    )
    for memory in ("keep", "restart"):
        kicked = net("continuous", 0.8, impulses={"every": 1, "gain": -0.5, "memory": memory})
        yield growth(
            f"Caputo, 1,000 impulses (`{memory}`), against 100",
            lambda kicked=kicked: fv.simulate(kicked, 100),
            lambda kicked=kicked: fv.simulate(kicked, 1000),
        )


def large_nets_and_cross_checks() -> Iterator[Row]:
    for size in (3, 300, 1000):
        weights = (np.random.default_rng(size).normal(size=(size, size)) / math.sqrt(size)).round(4)
        for clock, until in (("discrete", 100), ("continuous", 10)):
            model = net(clock, 0.8, weights=weights, initial=1, input="sin(t)")
            outcomes = fv.certify(model, cross_check=False).outcomes
            repeats = 3 if size == 3 else 1
            seconds = timed(lambda m=model, o=outcomes: cross_check(m, o), repeats, warm_up=size == 3)
            limit = 0.2 if size == 3 else 5
            yield Row(
                f"cross-check, {size} neurons, {clock}", seconds, target=f"{limit} s", met=seconds < limit
            )
            if size > 3:
                seconds = once(lambda m=model, until=until: fv.simulate(m, until))[1]
                yield Row(f"simulate, {size} neurons, {clock}, until {until}", seconds)


def typed_features() -> Iterator[Row]:
    equations = {
        "sliding": "D(x) = -x + A*tanh(x) + 2*sin(t) - 0.7*sign(x)",
        "a distributed delay": "D(x) = -3*x + A*integral(tanh(x(t - s))/(1 + s)^3, s, 0, inf) + sin(t)",
        "a neutral term": "D(x - 0.3*x(t - 1)) = -3*x + A*tanh(x) + sin(t)",
    }
    for label, equation in equations.items():
        keys = {"states": {"x": 3}, "initial": {"x": START}, "parameters": {"A": WEIGHTS}}
        model = fv.System(time="continuous", order=0.8, equations=[equation], **keys)
        yield growth(
            f"Caputo with {label}, T = 200, against 20",
            lambda model=model: fv.simulate(model, 20),
            lambda model=model: fv.simulate(model, 200),
        )


def command_line() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for clock, until in (("continuous", 10), ("discrete", 1_000_000)):
            path = folder / f"{clock}.toml"
            path.write_text(net(clock, 0.8, input="sin(t)").to_toml())
            seconds = timed_command("simulate", path, "--until", until, "--out", folder / "run.csv")
            yield Row(f"`simulate --until {until} --out run.csv`, {clock}, whole process", seconds)
        cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        seconds = once(lambda: run_command("simulate", path, "--until", 10, env=cold))[1]
        yield Row("first `simulate`, compiling its kernels", seconds, target="12 s", met=seconds < 12)


def measure() -> Iterator[Row]:
    yield from discrete()
    yield from continuous()
    yield from typed_features()
    yield from large_nets_and_cross_checks()
    yield from command_line()
