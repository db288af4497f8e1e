"""Each feature of typed equations, at 3 and 100 neurons with fresh random weights in CSV files.

A row's time is the `certify` command at 100 neurons, with its cross-check. The note has the same at 3, and
then at both sizes from Python: reading and `certify` with no cross-check, and `simulate` until 5. All are
CPU times.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import tomli_w

import fracverify as fv
from benchmarks.harness import Row, cpu_timed, run_command

SIZES = (3, 100)
NET = "-2*x + A*tanh(x)"
DELAYED = "B*tanh(x(t - 0.5))"
KICKS = {"every": 0.5, "memory": "restart"}


def single(claim, equation, **keys):
    return {"claims": [claim], "states": ["x"], "equations": [equation], **keys}


def pair(claim, control, error="y - x", weights="A", **keys):
    drive = "D(x) = -x + 3*A*tanh(x) + B*tanh(x(t - 1))"
    response = f"D(y) = -y + 3*{weights}*tanh(y) + B*tanh(y(t - 1)) + {control}"
    given = {"states": ["x", "y"], "equations": [drive, response], "error": error, "define": {"e": error}}
    return {"claims": [claim], **given, **keys}


ADAPTIVE = pair("synchronizes-on-average", "-d.*e", states=["x", "y", "d"])
ADAPTIVE["equations"].append("D(d) = 3*e.^2")
FEATURES = {
    "a delay": single("stable", f"D(x) = {NET} + {DELAYED} + 1"),
    "complex": single("stable", "D(x) = -2*x + (A + i*B)*split(tanh, x) + 1", numbers="complex"),
    "quaternion": single("stable", "D(x) = -2*x + (A + j*B)*split(tanh, x) + k", numbers="quaternion"),
    "inertial": single("stable", f"D(x, 2) + 3*D(x, 1) = {NET}", order=None),
    "multi-term": single("stable", f"D(x, 1.6) + 3*D(x, 0.8) = {NET}", order=None),
    "neutral": single("stable", f"D(x - 0.2*x(t - 1)) = {NET}"),
    "a distributed delay": single("stable", f"D(x) = {NET} + B*integral(exp(-s)*tanh(x(t - s)), s, 0, inf)"),
    "a proportional delay": single("stable", f"D(x) = {NET} + B*tanh(x(0.5*t))"),
    "switching weights": single("bounded", "D(x) = -2*x + switch(abs(x) <= 1, A, M)*tanh(x) + 1"),
    "sliding": single("bounded", f"D(x) = {NET} + 0.3*sin(t) - 0.7*sign(x)"),
    "impulses that add": single("bounded", f"D(x) = {NET}", impulses=KICKS | {"gain": 1, "add": 0.5}),
    "impulses by formula": pair(
        "synchronizes", 0, impulses=KICKS | {"every": 0.1, "jump": ["y = x + 0.2*e"]}
    ),
    "a trigger": single(
        "bounded", f"D(x) = {NET} + 3", impulses={"when": "x1 >= 1.2", "gain": 0.2, "memory": "restart"}
    ),
    "roots": single("stable", "D(x) = -x - 1.2*x(t - 0.3) + A*x(t - 0.3)"),
    "linearisation": single("locally-stable", "D(x) = -x + (A - 2*eye(n))*tanh(x(t - 0.2)) + 0.1"),
    "the frequency rule": single("stable", "D(x) = -x + (A - 1.1*eye(n))*tanh(x(t - 0.1))"),
    "linear control": pair("synchronizes", "-3*e"),
    "a mismatch": pair("quasi-synchronizes", "-3*e", weights="M"),
    "projective": pair("synchronizes", "-3*e - 2*n*sign(e)", error="y - 2*x"),
    "settling": pair("settles", "-12*e - 2*sign(e)", weights="M"),
    "adaptive": ADAPTIVE,
    "pinning": {
        "claims": ["synchronizes"],
        "states": ["s", "x"],
        "equations": ["D(s) = -s + 1.5*tanh(s)", "D(x) = -x + 1.5*tanh(x) - 20*L*x - 20*P*(x - s)"],
        "error": "x - s",
    },
    "a finite horizon": single(
        "finite-time-stable",
        f"D(x) = -0.1*x + A*tanh(x) + {DELAYED}",
        finite_time={"start": 0.1, "bound": 1, "until": 1},
    ),
}


def written(folder, keys, size):
    random = np.random.default_rng(size)
    a, b = (each * 0.4 / np.linalg.norm(each, 2) for each in random.normal(size=(2, size, size)))
    ring = np.roll(np.eye(size), 1, axis=0)
    pinned = np.diag(np.arange(size) % 4 == 0)
    matrices = {"A": a, "B": b, "M": a + b / 20, "L": 2 * np.eye(size) - ring - ring.T, "P": pinned}
    text = str(keys["equations"])
    parameters = {name: f"{name}.csv" for name in matrices if f"{name}" in text}
    for name, file in parameters.items():
        np.savetxt(folder / file, matrices[name], "%.4f", ",")
    states = {name: 1 if name == "s" else size for name in keys["states"]}
    initial = {name: random.uniform(-1, 1, count).round(2).tolist() for name, count in states.items()}
    model = {"kind": "system", "time": "continuous", "order": 0.9, **keys, "states": states}
    model |= {
        "initial": initial | ({"d": 0.1} if "d" in states else {}),
        "parameters": parameters | {"n": size},
    }
    path = folder / "model.toml"
    path.write_text(tomli_w.dumps({key: value for key, value in model.items() if value is not None}))
    return path


def times(path, repeats):
    certify = cpu_timed(lambda: fv.certify(fv.load(path), cross_check=False), repeats)
    simulate = cpu_timed(functools.partial(fv.simulate, fv.load(path), 5), repeats)
    return cpu_timed(lambda: run_command("certify", path), repeats), certify, simulate


def measure():
    for name, keys in FEATURES.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = (times(written(Path(folder), keys, size), 2 if size < 10 else 1) for size in SIZES)
        pairs = (f"{small[k]:.2g} and {large[k]:.2g} s" for k in (1, 2))
        yield Row(name, large[0], note="{:.2g} s; `certify` {}; `simulate` {}".format(small[0], *pairs))
