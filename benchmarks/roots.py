"""Characteristic roots of linear systems with delays and an order per state, from Python, in CPU time.

The independent count follows the determinant's phase on a grid in floats, which proves nothing.
"""

import statistics
import time

import numpy as np

import fracverify as fv
from benchmarks.harness import Row
from tests.spectra.independent import random_system, root_count

SYSTEMS = 500


def cpu_time(work):
    start = time.process_time()
    return work(), time.process_time() - start


def linear(time, orders, present, delays):
    tables = [{"weights": weights, "lag": lag} for weights, lag, _ in delays]
    return fv.Linear(time=time, order=orders, matrix=present, delays=tables)


def delayed_feedback(rng, size):
    """Stable at a short lag only, so that no norm rule proves it."""
    present, weights = (rng.normal(0, 0.5 / size**0.5, (size, size)) - own * np.eye(size) for own in (0.5, 2))
    orders = rng.uniform(0.6, 1, size).round(2).tolist()
    return linear("continuous", orders, present.round(2).tolist(), [(weights.round(2).tolist(), 0.1, False)])


def verdicts(rng, size, count):
    found = [
        cpu_time(lambda: fv.certify(delayed_feedback(rng, size), cross_check=False)) for _ in range(count)
    ]
    proved = sum(result.verdict == "proved" for result, _ in found)
    return statistics.median(seconds for _, seconds in found), f"{proved} of {count} proved"


def measure():
    rng = np.random.default_rng(2027)
    verdicts(rng, 2, 1)
    seconds, note = verdicts(rng, 10, 9)
    yield Row("a verdict on 10 delayed states", seconds, target="0.2 s", met=seconds < 0.2, note=note)
    seconds, note = verdicts(rng, 100, 1)
    yield Row("a verdict on 100 delayed states", seconds, note=note)
    found = [cpu_time(lambda: fv.margin(delayed_feedback(rng, 10), "lag")) for _ in range(5)]
    seconds = statistics.median(seconds for _, seconds in found)
    gap = max(float(margin.refuted_above - margin.high) for margin, _ in found)
    met = seconds < 2 and gap <= 1e-6
    yield Row("the Hopf delay of 10 states", seconds, target="2 s", met=met, note=f"enclosed to {gap:.0e}")
    matrix = (rng.normal(0, 300**-0.5, (300, 300)) - 1.5 * np.eye(300)).round(4)
    result, seconds = cpu_time(lambda: fv.certify(linear("continuous", 0.9, matrix, []), cross_check=False))
    peer = cpu_time(lambda: np.linalg.eigvals(matrix))[1]
    yield Row(
        "a verdict on 300 rows",
        seconds,
        "eigvals",
        peer,
        "at most 10 times as long",
        seconds <= 10 * peer,
        result.verdict,
    )
    decided = counted = agreed = total = 0
    for _ in range(SYSTEMS):
        system = random_system(rng, lowest_order=0.2)
        result, seconds = cpu_time(lambda system=system: fv.certify(linear(*system), cross_check=False))
        roots, total = root_count(*system), total + seconds
        decided += result.verdict != "unknown"
        counted += roots is not None
        agreed += roots is not None and result.verdict == ("refuted" if roots else "proved")
    note = f"{decided} decided; the grid counted {counted}, and agrees on {agreed}"
    met = decided >= 0.99 * SYSTEMS and agreed >= counted - (SYSTEMS - decided)
    yield Row(f"each of {SYSTEMS} random systems", total / SYSTEMS, target="99% decided", met=met, note=note)
