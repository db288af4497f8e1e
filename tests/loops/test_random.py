"""The frequency rule and its arithmetic against independent calculations."""

import itertools

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.loop.gain import ScaledGain, Transfer
from fracverify.checker.loop.links import loop_of
from fracverify.checker.loop.solving import solved, spectral_norms
from fracverify.checker.spectra.axis import Cells
from fracverify.checker.spectra.float_balls import FloatBalls
from fracverify.search import frequency
from tests.loops.reference import Net
from tests.spectra.independent import root_count


@pytest.mark.parametrize("size", [3, 4, 6, 10, 20])
def test_nets_are_proved_near_the_limit_in_floats_and_not_beyond(size):
    net = Net.random(np.random.default_rng(size), size, "discrete" if size == 4 else "continuous")
    limit = net.limit()
    assert frequency.prove(net.model(0.95 * limit), "stable").verdict == "proved"
    assert frequency.prove(net.model(1.03 * limit), "stable").verdict == "unknown"


@pytest.mark.parametrize("count", [16, pytest.param(400, marks=pytest.mark.slow)])
def test_no_proof_survives_a_slope_vertex_with_an_unstable_root(count):
    rng, proved = np.random.default_rng(1), 0
    for _ in range(count):
        size = int(rng.integers(2, 4))
        net = Net.random(rng, size, rng.choice(["continuous", "discrete"]).item())
        scale = net.limit() * rng.uniform(0.9, 1.06)
        if frequency.prove(net.model(scale), "contracting").verdict == "proved":
            proved += 1
            for slopes in scale * np.array(list(itertools.product((0, 1), repeat=size))):
                delays = [(net.delayed * slopes, net.lag, False)]
                assert root_count(net.time, net.orders, net.present * slopes - np.eye(size), delays) == 0
    assert proved >= 0.4 * count


@np.errstate(all="ignore")
def test_a_cell_holds_the_transfer_matrix_at_each_of_its_frequencies():
    equations = [
        "D(x - 0.3*y(t - 2), 0.7) = -2*x + tanh(y) - 2*tanh(y(t - 1))",
        "D(y, 0.7) = -2*y + x(t - 1) + 3*integral(exp(-s)*tanh(y(t - s)), s, 0, inf)",
    ]
    transfer = Transfer(
        loop_of(fv.System(time="continuous", order=0.7, states=["x", "y"], equations=equations))
    )
    low = np.linspace(-3, 3, 40)
    held = solved(*transfer.equations(Cells(low, low + 0.01)), transfer.targets[1:]).whole
    assert np.isfinite(held.radius).all()
    for share in (0, 0.3, 1):
        for s, middle, radius in zip(1j * np.exp(low + 0.01 * share), held.middle, held.radius, strict=True):
            column = np.array([[1 - 2 * np.exp(-s)], [3 / (s + 1)]])
            matrix = s**0.7 * np.array([[1, -0.3 * np.exp(-2 * s)], [0, 1]]) + [[2, 0], [-np.exp(-s), 2]]
            assert (abs(np.linalg.solve(matrix - column * [0, 0.5], column) - middle) <= radius).all()


@np.errstate(all="ignore")
@pytest.mark.parametrize("skew", [0, 1])
def test_the_spread_of_a_dense_loop_holds_at_the_ends_of_each_cell(skew):
    rng, size = np.random.default_rng(1), 16
    weights, orders = rng.normal(0, 0.25, (size, size)).round(2), rng.choice([0.6, 0.9], size)
    model = fv.Hopfield(time="continuous", order=orders, decay=1, weights=weights, activation="tanh")
    transfer, scalings = Transfer(loop_of(model)), np.exp(skew * rng.normal(size=size)).round(3)
    gain, low = ScaledGain(transfer, scalings), np.linspace(-3, 2, 12)
    found = solved(*transfer.equations(Cells(low, low + 0.02)), [])
    q, p = transfer.weights(scalings)
    for u, middle, spread in zip(low, found.whole.middle, gain._spread_by_factors(found), strict=True):
        ends = (np.diag((1j * np.exp(end)) ** orders + 1) - weights / 2 for end in (u, u + 0.02))
        moved = max(np.linalg.norm(q[:, None] * (np.linalg.solve(m, weights) - middle) * p, 2) for m in ends)
        assert moved <= spread <= (6 + 24 * skew) * moved


@pytest.mark.parametrize("scale", [1e-40, 1, 1e40])
def test_spectral_norms_are_tight_upper_bounds(scale):
    rng = np.random.default_rng(0)
    middles = scale * (rng.normal(size=(20, 7, 4)) + 1j * rng.normal(size=(20, 7, 4)))
    middles[0] = scale * np.eye(7, 4)
    found = spectral_norms(FloatBalls(middles, abs(middles)))
    for bounds, matrices, slack in zip(found, (middles, abs(middles)), (1.001, 1.1), strict=True):
        exact = np.linalg.norm(matrices, 2, axis=(1, 2))
        assert ((exact <= bounds) & (bounds <= slack * exact)).all()
