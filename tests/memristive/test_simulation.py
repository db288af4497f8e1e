import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import fracverify as fv
from fracverify.families.memristive.simulation import cross_check

PROOFS = Path(__file__).parents[2] / "proofs" / "memristive"


def test_the_worked_memory_recalls_at_0_610():
    run = fv.simulate(fv.load(PROOFS / "worked.toml"), 1)
    assert run.time[(run.state * [1, -1, 1] >= 0.5).all(axis=1)][0] == pytest.approx(0.610)


@pytest.mark.parametrize("advance", [0, 0.3, 1])
@pytest.mark.parametrize("weight", [0.5, -30])
def test_a_linear_neuron_matches_its_closed_form(advance, weight):
    model = fv.Memristive(
        decay=1,
        weights=0,
        deviating_weights=weight,
        corner=1e9,
        interval=[0.5, 0.25],
        advance=advance,
        initial=1,
    )
    expected = 1
    for length in (0.5, 0.25, 0.5):
        early, whole = math.exp(-advance * length), math.exp(-length)
        expected *= whole + (1 - whole) * weight * early / (1 - weight * (1 - early))
    assert fv.simulate(model, 1.25, tol=1e-10).state[-1, 0] == pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("switched_by", ["source", "target"])
@pytest.mark.parametrize("seed", range(4))
def test_crossing_and_sliding_match_a_steep_ramp_in_place_of_the_jump(seed, switched_by):
    random = np.random.default_rng(seed)
    inner = random.uniform(-0.4, 0.4, (3, 3)).round(2) + np.eye(3)
    outer = inner - 2 * np.eye(3) + random.uniform(-0.3, 0.3, (3, 3)).round(2)
    drive, start = random.uniform(-2, 2, 3).round(2), random.uniform(-3, 3, 3).round(2)

    def field(t, x):
        share = np.clip((abs(x) - 1.2) * 1e6, 0, 1)
        weights = inner + (outer - inner) * (share if switched_by == "source" else share[:, None])
        return -x + weights @ np.clip(x, -1, 1) + drive

    keys = {"weights": inner, "outer_weights": outer, "threshold": 1.2, "input": drive, "initial": start}
    run = fv.simulate(fv.Memristive(decay=1, switched_by=switched_by, **keys), 4)
    reference = solve_ivp(field, (0, 4), start, "LSODA", run.time, rtol=1e-10, atol=1e-12)
    assert (abs(run.state[-1]) == 1.2).any()
    assert abs(run.state - reference.y.T).max() < 1e-5


def test_identical_neurons_slide_together():
    ones = np.ones((2, 2))
    model = fv.Memristive(decay=1, weights=ones, outer_weights=-ones, threshold=1, initial=0.5)
    run = fv.simulate(model, 2)
    assert run.state == pytest.approx(np.minimum(0.5 * np.exp(run.time), 1)[:, None] * [1, 1], abs=1e-8)


def test_the_state_that_is_read_may_lie_on_the_threshold():
    # With the inner weight x(1) would be 1.9, and with the outer one 0.63: only a weight between them fits.
    keys = {"deviating_weights": 1, "outer_deviating_weights": -1, "threshold": 1.2, "input": 2}
    run = fv.simulate(fv.Memristive(decay=1, weights=0, interval=1, advance=1, **keys), 1)
    assert run.state[:, 0] == pytest.approx(1.2 * np.expm1(-run.time) / math.expm1(-1), abs=1e-7)


def test_an_advanced_argument_that_does_not_converge_is_reported():
    # From the repelling threshold the state leaves to the side that its own future then rules out.
    keys = {"outer_weights": 1, "threshold": 1, "corner": 9, "initial": 1, "input": 4}
    model = fv.Memristive(decay=1, weights=0, deviating_weights=-2, interval=1, advance=1, **keys)
    with pytest.raises(fv.SimulationError, match="did not converge on the interval from t = 0"):
        fv.simulate(model, 1)


def test_an_endless_run_is_refused():
    with pytest.raises(fv.InputError, match="limit"):
        fv.simulate(fv.load(PROOFS / "worked.toml"), 1e9)


@pytest.mark.parametrize(
    ("claim", "change"),
    [
        ("stable", {"envelope": fv.Envelope(1, 5)}),
        ("bounded", {"figures": {"box": {"low": [0, 0, 0], "high": [1, 1, 1]}}}),
        ("recalls", {"figures": {"time": 0.5}}),
    ],
)
def test_the_cross_check_catches_a_false_bound(claim, change):
    model = fv.load(PROOFS / "worked.toml")
    fields = {
        field.name: getattr(fv.certify(model)[claim], field.name) for field in dataclasses.fields(fv.Outcome)
    }
    with pytest.raises(fv.InternalError):
        cross_check(model, {claim: type("Forged", (), fields | change)})
