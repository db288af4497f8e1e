"""Random matrix inequalities, from the matrices to a verdict, against cvxpy with the same solver.

The times are CPU times, as medians. cvxpy gives a margin in floats, and fracverify a checked certificate.
"""

import math
import statistics
import time

import numpy as np

import fracverify as fv
from benchmarks.harness import Row
from fracverify.starters import EXAMPLES

LINES = ["P > 0", "Q > 0", "[P*A + A'*P + Q, P*B; B'*P, -Q] < 0"]


def draw(random, size):
    a, b = np.round(random.normal(size=(2, size, size)) / size**0.5, 3)
    return np.round(a - random.uniform(0.5, 3) * np.eye(size), 3), b


def verdict(a, b, lines=LINES):
    model = fv.Linear(
        time="continuous",
        order=1,
        matrix=[[-1]],
        parameters={"A": a, "B": b},
        unknowns={"P": f"symmetric {len(a)}", "Q": f"diagonal {len(a)}"},
        conditions={"lmi": lines},
    )
    return fv.certify(model, "lmi").verdict


def cvxpy_margin(a, b):
    import cvxpy as cp

    size, margin = len(a), cp.Variable()
    p, q = cp.Variable((size, size), symmetric=True), cp.diag(cp.Variable(size))
    block = cp.bmat([[p @ a + a.T @ p + q, p @ b], [b.T @ p, -q]])
    above = [each >> margin * np.eye(each.shape[0]) for each in (p, q, -(block + block.T) / 2)]
    try:
        return cp.Problem(cp.Maximize(margin), [*above, cp.trace(p) == 1]).solve(cp.CLARABEL, max_threads=1)
    except cp.SolverError:
        return math.nan


def draw_pencil(random, size):
    halves = random.normal(size=(2 + size // 3, size, size)).round(2)
    matrices = np.triu(halves) + np.triu(halves, 1).swapaxes(1, 2)
    return (matrices[0] + random.uniform(0.2, 2.5) * size**0.5 * np.eye(size)).round(2), *matrices[1:]


def pencil_verdict(*matrices):
    counted = range(1, len(matrices))
    model = fv.Linear(
        time="continuous",
        order=1,
        matrix=[[-1]],
        parameters={f"F{k}": matrix for k, matrix in enumerate(matrices)},
        unknowns={f"x{k}": "scalar" for k in counted},
        conditions={"lmi": " + ".join(["F0", *(f"x{k}*F{k}" for k in counted)]) + " > 0"},
    )
    return fv.certify(model, "lmi").verdict


def pencil_margin(constant, *slopes):
    import cvxpy as cp

    x, margin = cp.Variable(len(slopes)), cp.Variable()
    above = constant + sum(x[k] * each for k, each in enumerate(slopes)) >> margin * np.eye(len(constant))
    return cp.Problem(cp.Maximize(margin), [above, margin <= 1]).solve(cp.CLARABEL, max_threads=1)


def cpu(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def measure():
    random = np.random.default_rng(0)
    kinds = [(f"an inequality of {2 * n} rows", n, draw, verdict, cvxpy_margin) for n in (2, 5, 10, 15)]
    kinds += [
        (f"F0 + sum of x_k F_k, {n} rows", n, draw_pencil, pencil_verdict, pencil_margin)
        for n in (4, 10, 20, 30)
    ]
    for label, size, drawn, ours, theirs in kinds:
        runs = [(cpu(ours, *data), cpu(theirs, *data)) for data in (drawn(random, size) for _ in range(21))]
        runs = [run for run in runs if not math.isnan(run[1][0])]
        clear = [(found, margin) for (found, _), (margin, _) in runs if abs(margin) > 1e-6]
        agreed = sum(found == ("proved" if margin > 0 else "refuted") for found, margin in clear)
        seconds, peer = (statistics.median(run[side][1] for run in runs) for side in (0, 1))
        note = f"{agreed} of {len(clear)} agree; cvxpy fails on {21 - len(runs)}"
        met = seconds <= peer and agreed == len(clear)
        yield Row(label, seconds, "cvxpy", peer, "no slower", met, note)
    saddle = draw(random, 10)[1]
    found, seconds = cpu(verdict, saddle, saddle, ["[P, (2*A)'*P; *, P] > 0"])
    yield Row("Stein's inequality at a saddle, 20 rows", seconds, note=found)
    found, seconds = cpu(fv.falsify, fv.load(EXAMPLES["false-theorem"]), "theorem3")
    yield Row("falsify a theorem", seconds, target="10 s", met=seconds < 10 and found.at is not None)
