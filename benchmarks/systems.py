"""Ranges of formulas, and `certify` on general systems without the cross-check.

Each formula and each system has a fresh random coefficient, so no cache answers for it. The peer for
ranges is mpmath's interval arithmetic, in one pass; its slopes are those of the derivative by sympy.
The large system is a ring of cubic oscillators.
"""

import random
import tempfile
from pathlib import Path

import mpmath
import sympy

import fracverify as fv
from benchmarks.harness import Row, timed, timed_command
from fracverify.exact.intervals import REAL_LINE
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import slope_range
from fracverify.expressions.symbolic import to_sympy
from fracverify.expressions.tree import Name

RANDOM = random.Random(0)
FORMULAS = ("2*x + sin(#*x)", "1/(1 + exp(-#*x))", "x/(1 + #*x^2)")
SYSTEMS = {
    "an oscillator with tanh": {"field": ["-x0 + #*x1 - x0^3", "-#*x0 - x1 + tanh(x1)/2"]},
    "the Lorenz field": {"field": ["10*(x1 - x0)", "#*x0/3 - x1 - x0*x2", "x0*x1 - 8/3*x2"]},
    "a pendulum, in a region": {"field": ["x1", "-sin(x0) - #*x1"], "region": "x0^2 + x1^2 <= 4"},
    "slow decay": {"field": ["-x0^3 - #*x1^2", "#*x0*x1 - x1^3"]},
    "a quartic function": {"field": ["-x0 + #*x1^3", "-x0 - x1"]},
    "two orders, with a power law": {"field": ["-3*x0 + #*tanh(x1)", "tanh(x0) - 2*x1"], "order": [0.7, 0.9]},
    "a finite horizon": {
        "field": ["#*tanh(x1(t - 1))", "x0/2 - x1"],
        "finite_time": {"start": 1, "bound": 10, "until": 1},
    },
    "20 cubic states": {"field": [f"-x{i} - x{i}^3 + #*x{(i + 1) % 20}/3" for i in range(20)]},
}


def fresh(*texts):
    coefficient = f"{RANDOM.uniform(1, 2):.4f}"
    return [text.replace("#", coefficient) for text in texts]


def formula(text):
    return parse(*fresh(text), {"x": Name("x")})


def peer_slopes(text):
    x = sympy.Symbol("x", real=True)
    functions = {name: getattr(mpmath.iv, name) for name in ("exp", "sin", "cos", "mpf")}
    slope = sympy.lambdify(x, to_sympy(formula(text)).diff(x), [functions, "mpmath"])
    return slope(mpmath.iv.mpf(["-inf", "inf"]))


def model(keys):
    states = [f"x{i}" for i in range(len(keys["field"]))]
    return fv.System(
        time="continuous", states=states, **{"order": 0.9, **keys, "field": fresh(*keys["field"])}
    )


def measure():
    for text in FORMULAS:
        seconds = timed(lambda text=text: slope_range(formula(text), "x", {"x": REAL_LINE}))
        ours, theirs = slope_range(formula(text), "x", {"x": REAL_LINE}), peer_slopes(text)
        note = f"finite enclosure: {ours.is_finite}; the peer's: {bool(mpmath.isfinite(theirs.delta.b))}"
        peer = timed(lambda text=text: peer_slopes(text))
        yield Row(f"slopes of {text.replace('#', 'a')}", seconds, "sympy and mpmath.iv", peer, note=note)
    for name, keys in SYSTEMS.items():
        verdict = fv.certify(model(keys), cross_check=False).verdict
        seconds = timed(lambda keys=keys: fv.certify(model(keys), cross_check=False), 3)
        yield Row(f"certify {name}", seconds, note=verdict)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "system.toml"
            path.write_text(model(keys).to_toml())
            seconds = timed_command("certify", path, "--no-cross-check")
        yield Row(f"certify {name}, whole process", seconds, target="under 2 s", met=seconds < 2)
