"""Prabhakar's function, the matrix function and the operators, beside pymittagleffler and pycaputo.

pymittagleffler has two parameters and scalars only, so it is used as people do: the derivative as
E_(alpha,alpha)/alpha, and a matrix through its eigenvectors. Times are CPU times.
"""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath
import numpy as np
import pymittagleffler
from pycaputo.differentiation import caputo, diff
from pycaputo.grid import make_uniform_points
from pycaputo.quadrature import quad, riemann_liouville
from scipy.special import erf

import fracverify as fv
from benchmarks.harness import Row


def measure() -> Iterator[Row]:
    draw = np.random.default_rng(2027)
    z = -draw.uniform(0, 50, 100_000)
    for count in (100_000, 100):
        yield _beside(
            f"first derivative at {count:,} points",
            partial(fv.mittag_leffler, z[:count], 0.7, derivative=1),
            "pymittagleffler",
            partial(pymittagleffler.mittag_leffler, z[:count], 0.7, 0.7),
        )
    yield _beside(
        "gamma = 1.4 at 20 points",
        partial(fv.mittag_leffler, z[:20], 0.7, 1, 1.4),
        "mpmath's Laplace inversion",
        lambda: [mpmath.invertlaplace(partial(_transform, point), 1) for point in z[:20].tolist()],
    )
    matrix = draw.normal(size=(200, 200)) / 15
    yield _beside(
        "a 200 by 200 matrix",
        partial(fv.matrix_mittag_leffler, matrix, 0.7),
        "pymittagleffler and eig",
        partial(_by_eigenvectors, matrix),
    )
    chain = np.eye(100, k=1) - np.eye(100)
    yield Row("a Jordan block of 100", _cpu(partial(fv.matrix_mittag_leffler, chain, 0.7))[0])

    grid = make_uniform_points(10_000, a=0, b=2)
    t = grid.x
    exact = np.exp(t) * erf(np.sqrt(t))
    by_l1 = partial(diff, caputo.L1(alpha=0.5), np.exp, grid)
    for work, f in (("10,000 samples", np.exp(t)), ("a function at 10,000 times", np.exp)):
        ours = partial(fv.caputo_derivative, f, 0.5, t)
        yield _beside(f"Caputo derivative of {work}", ours, "pycaputo, L1", by_l1, exact)
    ours = partial(fv.fractional_integral, np.exp(t), 0.5, t)
    by_trapezoids = partial(quad, riemann_liouville.Trapezoidal(alpha=-0.5), np.exp, grid)
    yield _beside("integral of 10,000 samples", ours, "pycaputo, trapezoids", by_trapezoids, exact)
    t = np.linspace(0, 2, 10**6)
    yield Row(
        "Caputo derivative of a million samples", _cpu(partial(fv.caputo_derivative, np.exp(t), 0.5, t))[0]
    )


def _beside(
    work: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any], exact: Any = None
) -> Row:
    (seconds, found), (peer_seconds, peer_found) = _cpu(ours), _cpu(theirs)
    errors = [] if exact is None else [abs(values - exact)[1:].max() for values in (found, peer_found)]
    note = "error {:.0e}; the peer's {:.0e}".format(*errors) if errors else ""
    return Row(work, seconds, peer, peer_seconds, note=note)


def _cpu(work: Callable[[], Any]) -> tuple[float, Any]:
    least = math.inf
    for _ in range(2):
        start, result = time.process_time(), work()
        least = min(least, time.process_time() - start)
    return least, result


def _transform(z: float, s: Any) -> Any:
    return (1 - z * s**-0.7) ** -1.4 / s


def _by_eigenvectors(matrix: Any) -> Any:
    values, vectors = np.linalg.eig(matrix)
    return vectors * pymittagleffler.mittag_leffler(values, 0.7, 1.0) @ np.linalg.inv(vectors)
