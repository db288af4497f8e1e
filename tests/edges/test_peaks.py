"""The peak that the finite-time rule proves, against the worst solution's."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import erfcx

from fracverify.checker.kernel import judge
from fracverify.checker.rules.finite_time_escape import size_of
from fracverify.exact.intervals import Interval
from tests.edges.twins import system

E, SUM = math.e, {"norm": "sum", "p": [1]}


def peak(equations, witness=SUM, *, start=1, until=1, norm="inf", **keys):
    model = system(
        equations, finite_time={"start": start, "bound": 9999, "until": until, "norm": norm}, **keys
    )
    outcome = judge(
        model,
        "finite-time-stable",
        {"rule": "finite-time", "witness": witness, "horizon": str(until).split()[-1]},
    )
    assert outcome.verdict == "proved", outcome.statement
    return outcome.figures["peak"]


def restarts(gain, **schedule):
    return {"impulses": {"gain": gain, "memory": "restart", **schedule}}


@pytest.mark.parametrize("norm", ["1", "2", "inf"])
@pytest.mark.parametrize("kind", ["sum", "max", "quadratic"])
@pytest.mark.parametrize("weights", [(0.25, 0.3125), (4, 5)])
def test_the_peak_pays_for_both_changes_of_norm(norm, kind, weights):
    """From the largest V on the unit sphere, to the largest norm at that V."""
    p, angles = np.array(weights), np.linspace(0, np.pi / 2, 2001)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    sizes = {"sum": points @ p, "max": (points / p).max(axis=1), "quadratic": np.hypot(*(points * p).T)}
    ratios = sizes[kind] / np.linalg.norm(points, float(norm), axis=1)
    witness = {"norm": kind, "p": weights, "P": np.diag(p**2).tolist(), "norm_between": weights}
    witness |= {"c": 0, "multipliers": [1, 1], "delays": []}
    found = peak("D(x) = -x; D(y) = -y", witness, norm=norm)
    assert 0.9999 * ratios.max() / ratios.min() <= found < 2.3


@pytest.mark.parametrize(
    ("equations", "keys", "worst"),
    [
        ("D(x) = -x/2 - 3; D(y) = -y/2", {"witness": {"norm": "max", "p": [0.25, 0.25]}}, 6 - 5 / E**0.5),
        ("D(x) = (1.5 - tanh(99*x)/2)*(-x/2 - 3)", {"witness": {"norm": "max", "p": [1]}}, 6 - 5 / E - 1e-9),
        ("D(x) = -20*x + 19.5*x(t - 0.001) + 1", {"until": 4}, 2 - E**-1.9),
        ("D(x) = x", {"until": "1 .. 2"}, E**2),
        ("D(x) = x", {"until": 0.5, "order": "0.5 .. 1"}, erfcx(-(0.5**0.5))),
        ("D(x) = x/2", {"until": 4, "order": "0.5 .. 1", "time": "discrete"}, 16),
        ("D(x) = 3 - x/2", {"until": 4, "order": "0.5 .. 1", "time": "discrete"}, 6 - 5 / 1.5**4),
        ("D(x) = x/2", {"until": 4, "time": "discrete", "impulses": {"times": [2], "gain": 3}}, 24),
        ("D(x) = x", restarts(2, every=9, first="0.5 .. 1.5"), 2 * E),
        ("D(x) = x", restarts(2, every=9, first=1), 2 * E),
        ("D(x) = x", restarts(2, every=0.6, first="0.2 .. 0.8"), 4 * E),
        ("D(x) = x", restarts(2, every="0.5 .. 1", first=0.5) | {"until": 1.9}, 8 * E**1.9),
        ("D(x) = x", restarts(0.1, every=0.1, first="0.5 .. 1.5") | {"until": 2}, E**1.5),
        ("D(x) = x", restarts(0.5, every="0.5 .. 2", first=0.1) | {"until": 2.1}, E**2.1 / 2),
        ("D(x) = x", restarts(2, min_gap=0.4, max_gap=9), 8 * E),
    ],
)
def test_the_peak_is_at_least_that_of_the_worst_solution(equations, keys, worst):
    assert worst * (1 - 1e-12) <= peak(equations, **keys) < 30 * worst


def test_a_bound_for_all_time_is_at_least_the_limit():
    """x tends to 2."""
    evidence = {"rule": "finite-time", "witness": SUM, "for_ever": True}
    models = (
        system("D(x) = 1 - x + x(t - 1)/2", finite_time={"start": 1, "bound": bound, "until": 1})
        for bound in (2, 1.99)
    )
    assert [judge(model, "finite-time-stable", evidence).verdict for model in models] == ["proved", "unknown"]


@pytest.mark.parametrize(("norm", "ends"), [("1", (7, 17)), ("2", (5, 13)), ("inf", (4, 12))])
def test_the_size_of_a_box_runs_from_its_nearest_corner_to_its_farthest(norm, ends):
    size = size_of([Interval(Fraction(3), Fraction(5)), Interval(Fraction(-12), Fraction(-4))], norm)
    assert (size.lo, size.hi) == pytest.approx(ends)
