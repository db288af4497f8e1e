"""Audits, eigenvalue verdicts, refutations and the papers' criteria.

Each audit runs as a whole process, and from Python. Every other timed call gets a model that has done no
work, and reading the model is not timed. Random matrices have entries of variance 1/n, to six places.
The peer for a linear verdict is NumPy's eigenvalues, which prove nothing, and sympy's exact roots of the
characteristic polynomial at 8 rows.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sympy

import fracverify as fv
from benchmarks.harness import Row, timed, timed_command
from fracverify.exact.matrices import Floats
from fracverify.search.refutations import refute
from fracverify.studies.criteria import criterion_met

PROOFS = Path(__file__).parents[1] / "proofs"
CHEN = [[-35, 35, 0], [-28, 28, "-sqrt(63)"], ["sqrt(63)", "sqrt(63)", -3]]


def _random(size: int) -> Floats:
    return (np.random.default_rng(size).normal(size=(size, size)) / size**0.5).round(6)


def _fresh(work: Callable[[fv.Model[Any]], object], model: fv.Model[Any], repeats: int = 5) -> float:
    return timed(lambda: work(model.at()), repeats, warm_up=repeats > 1)


def _certify(model: fv.Model[Any]) -> None:
    if fv.certify(model, "stable", cross_check=False).verdict == "unknown":
        raise RuntimeError(f"{model} was not decided")


def _audits() -> Iterator[Row]:
    for paper in ("discrete-impulsive", "cohen-grossberg"):
        seconds = timed_command("audit", PROOFS / paper, repeats=1)
        yield Row(f"audit {paper}, command", seconds, target="under 30 s", met=seconds < 30)
        yield Row(
            f"audit {paper}, Python", timed(lambda paper=paper: fv.audit(PROOFS / paper), 1, warm_up=False)
        )


def _linear() -> Iterator[Row]:
    for size in (8, 100, 300):
        matrix = (_random(size) - 1.2 * np.eye(size)).round(6)
        model = fv.Linear(time="continuous", order=0.9, matrix=matrix)
        seconds = _fresh(_certify, model, 5 if size < 100 else 1)
        yield Row(
            f"linear, {size} rows",
            seconds,
            "numpy.linalg.eigvals",
            timed(lambda m=matrix: np.linalg.eigvals(m)),
        )
        if size == 8:
            exact = sympy.Matrix((matrix * 10**6).round().astype(int)) / 10**6
            peer = timed(lambda m=exact: m.charpoly().intervals(all=True, eps=1e-3), 1, warm_up=False)
            yield Row("linear, 8 rows, exactly", seconds, "sympy root isolation", peer)
    chen = fv.Linear(time="continuous", order=[0.97, 0.98, 0.99], matrix=CHEN)
    yield Row("Chen's Jacobian, orders 0.97, 0.98, 0.99", _fresh(_certify, chen))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "chen.toml")).write_text(chen.updated({"order": 0.8}).to_toml())
        seconds = timed_command("certify", path)
    yield Row("Chen's Jacobian, command", seconds, target="under 2 s", met=seconds < 2)


def _networks() -> Iterator[Row]:
    for size in (3, 1000):
        repeats = 21 if size == 3 else 1
        keys = {"time": "discrete", "order": 0.9, "decay": 1, "activation": "tanh", "input": 0.1}
        model = fv.Hopfield(weights=(_random(size) * 0.4).round(6), **keys)
        yield Row(f"no refutation, {size} neurons", _fresh(lambda m: refute(m, "stable"), model, repeats))
        yield Row(f"the paper's criterion, {size} neurons", _fresh(criterion_met, model, repeats))
        pattern = np.resize([1, -1, 1], size)
        memory = fv.Hopfield(weights=(3 * np.outer(pattern, pattern) / size).round(6), **keys)
        seconds = _fresh(lambda m: refute(m, "stable").verdict, memory, repeats)
        yield Row(f"two equilibria, {size} neurons", seconds)
    example = fv.load(PROOFS / "cohen-grossberg" / "example1-repaired.toml")
    yield Row(
        "eigenvalue criterion and A1 to A11", timed(lambda: fv.paper_criteria(example.at()), 1, warm_up=False)
    )


def measure() -> Iterator[Row]:
    yield from _networks()
    yield from _linear()
    yield from _audits()
