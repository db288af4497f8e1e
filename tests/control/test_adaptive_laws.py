"""Adaptive laws, lags and times beyond the plainest, and a decay that switches."""

import numpy as np
import pytest

import fracverify as fv

CLAIM = "synchronizes-on-average"


def pair(control="d*e", law="e^2", lag="1", drive="2*tanh({0})", **keys):
    def field(state):
        return f"-{state} + {drive.format(state)} - 1.5*tanh({state}(t - ({lag})))"

    return fv.System(
        order=0.8,
        states=["x", "y", "d"],
        equations=[f"D(x) = {field('x')}", f"D(y) = {field('y')} - ({control})", f"D(d) = {law}"],
        error="y - x",
        define={"e": "y - x"},
        **{"time": "continuous"} | keys,
    )


def complex_pair(control="d*e", law="conj(e)*e"):
    equations = ["D(x) = split(tanh, x)", f"D(y) = split(tanh, y) - ({control})", f"D(d) = {law}"]
    keys = {"states": ["x", "y", "d"], "error": "y - x", "define": {"e": "y - x"}}
    return fv.System(time="continuous", order=0.8, numbers="complex", equations=equations, **keys)


@pytest.mark.parametrize(
    "model",
    [
        pair(law="3*abs(e)"),
        pair(lag="1 + 0.5*sin(t)"),
        pair(control="d*y - d*x"),
        pair(control="(d + 1)*e"),
        pair(time="discrete"),
        pair(time="discrete", law="abs(e)"),
        complex_pair(),
    ],
)
def test_the_mean_square_of_a_proved_error_falls(model):
    assert fv.check(fv.certify(model, CLAIM, cross_check=False).certificate()).verdict == "proved"
    run = fv.simulate(model, until=200, **({} if model.form.time == "discrete" else {"tol": 1e-4}))
    parts = run.state.shape[1] // 3
    errors = np.linalg.norm(run.state[:, parts : 2 * parts] - run.state[:, :parts], axis=1)
    assert errors[run.time > 100].max() < errors[0] / 10


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (pair(lag="1 + sin(t)"), "below 1"),
        (pair(lag="mod(t, 1)"), "below 1"),
        (pair(lag="1 + mod(t, 2)", time="discrete"), "constant lags"),
        (pair(law="abs(e)", control="d*e + 0.1*sin(t)"), "outweighs"),
        (pair(control="(d - e^2)*e"), "outweighs"),
        (pair(law="abs(e) + e^2"), "does not match"),
        (pair(law="abs(e(t - 1))"), "does not match"),
        (pair(control="d(t - 1)*e"), "multiplies neither"),
        (pair(time="discrete", drive="2*{0}"), "may have no solution"),
        (pair(time="delta"), "multiplies neither"),
        (complex_pair(control="d*e + im(d)*e"), "outweighs"),
        (complex_pair(law="conj(e)*e + i"), "outweighs"),
    ],
)
def test_each_hypothesis_is_needed(model, reason):
    outcome = fv.certify(model, CLAIM, cross_check=False)[CLAIM]
    assert (outcome.verdict, reason in outcome.statement) == ("unknown", True), outcome.statement


@pytest.mark.parametrize(("relay", "verdict"), [(0.62, "proved"), (0.59, "unknown")])
def test_a_relay_must_outweigh_a_switching_decay_over_the_drives_box(relay, verdict):
    """The drive tends to 3, where the two decays differ by 0.2."""
    own = "-switch(abs({0}) <= 3, 1, 1.2)*{0} + 3"
    equations = [f"D(x) = {own.format('x')}", f"D(y) = {own.format('y')} - (y - x) - {relay}*sign(y - x)"]
    model = fv.System(time="continuous", order=0.9, states=["x", "y"], equations=equations, error="y - x")
    assert fv.certify(model, cross_check=False).verdict == verdict


@pytest.mark.parametrize(("at_zero", "verdict"), [(0, "proved"), (0.1, "unknown"), (None, "unknown")])
def test_a_class_of_controls_must_vanish_with_the_error(at_zero, verdict):
    members = {"slopes": [0.8, 1.2]} | ({} if at_zero is None else {"at_zero": at_zero})
    equations = ["D(x) = tanh(x)", "D(y) = tanh(y) - 2*q(y - x)"]
    keys = {"states": ["x", "y"], "error": "y - x", "define": {"q": members}}
    model = fv.System(time="continuous", order=0.9, equations=equations, **keys)
    assert (fv.certify(model, cross_check=False).verdict == "proved") == (verdict == "proved")


def test_a_distributed_delay_counts_with_its_mass_up_to_a_horizon():
    """D x = 2 x bounds it, and reaches 10 times its start at log(10)/2."""
    equations, limits = ["D(x) = 4*integral(x(t - s), s, 0, 0.5)"], {"start": 0.1, "bound": 1, "until": 1}
    model = fv.System(time="continuous", order=1, states=["x"], equations=equations, finite_time=limits)
    figures = fv.certify(model, cross_check=False)["finite-time-stable"].figures
    assert figures["horizon"] == pytest.approx(np.log(10) / 2, 1e-3)


def test_a_drive_at_rest_is_no_part_of_a_gain():
    equations = ["D(x) = 0", "D(y) = (y - x) - d*(y - x)", "D(d) = abs(y - x)"]
    keys = {"states": ["x", "y", "d"], "equations": equations, "error": "y - x"}
    model = fv.System(time="continuous", order=0.8, **keys)
    assert fv.certify(model, CLAIM, cross_check=False).verdict == "proved"
