"""Settling times against closed forms, and the claims that a long memory rules out."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import erfcx

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.control import reference
from tests.control.test_synchronization import GAP, errors, outcome, pair
from tests.shares import proving


def scalar(field, **keys):
    return fv.System(
        **{"time": "continuous", "order": 0.5, "states": ["x"], "field": [field], "initial": 2} | keys
    )


@pytest.mark.parametrize(
    ("field", "order", "exact"),
    [
        # E_1/2(-z) is erfcx(z).
        ("-3*x - sign(x)", 0.5, brentq(lambda t: erfcx(3 * math.sqrt(t)) - 1 / 7, 0, 10)),
        ("x/4 - sign(x)", 0.5, brentq(lambda t: erfcx(-math.sqrt(t) / 4) - 2, 0, 100)),
        ("-0.5*sign(x)", 0.8, (4 * math.gamma(1.8)) ** 1.25),
        ("-sign(x - 1)", 0.5, math.gamma(1.5) ** 2),
        ("-x - sign(x)", 1, math.log(3)),
    ],
)
def test_a_scalar_settling_time_is_sharp(field, order, exact):
    model = scalar(field, order=order)
    found = outcome(model, "settles")
    assert exact <= found.figures["time"] <= 1.001 * exact
    assert judge(model, "settles", found.evidence | {"time": f"{0.999 * exact:.6f}"}).verdict == "unknown"


@pytest.mark.parametrize(
    ("field", "keys"),
    [
        ("x/2 - sign(x)", {}),
        ("-x - sign(x) + sin(t)", {}),
        ("-x - sign(x(t - 1))", {}),
        ("-x - sign(x) + 2*x(t - 1)", {}),
        ("-x - sign(x) + x(t/2)/2", {}),
        ("-x - sign(x)", {"time": "discrete"}),
        ("-x - sign(x)", {"impulses": {"every": 1, "gain": 1, "add": 1, "memory": "restart"}}),
        ("-x - sign(x) + x(t - 1)*0.9 + x(t - 1)^2/10", {"initial": "1 - 50*t"}),
    ],
)
def test_what_keeps_an_error_from_settling(field, keys):
    assert outcome(scalar(field, **keys), "settles").verdict == "unknown"


@proving(
    0.5, st.integers(0, 4), st.integers(-2, 2), st.integers(1, 4), st.sampled_from([0.6, 0.9]), examples=15
)
def test_a_delayed_error_is_zero_from_its_settling_time_on(c, b, relay, order):
    found = outcome(
        scalar(f"-{c}*x + ({b / 2})*x(t - 0.5) - {relay}*sign(x) + 0.5*sin(3*t)", order=order), "settles"
    )
    if found.verdict != "proved" or found.figures["time"] > 40:
        return False
    time = float(found.figures["time"])

    def field(t, now, past):
        return -c * now + b / 2 * past + 0.5 * np.sin(3 * t)

    times, states = reference.run(field, order, np.array([2.0]), 2 * time, relay=relay, lag=0.5, steps=2000)
    assert abs(states[times > 1.01 * time]).max() < 1e-12
    return True


def test_a_response_meets_its_drive_by_the_settling_time():
    time = float(outcome(pair("-12*e - 2*sign(e)", gap=GAP), "settles").figures["time"])
    times, sizes = errors(12, GAP, relay=2, until=3 * time)
    assert sizes[times >= time].max() < 1e-12 < sizes[times < time / 30].min()


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (scalar("-x - sign(x)*abs(x)^0.5"), "refuted"),
        (scalar("-x - sign(x)*abs(x)^0.5 - x^3", time="discrete"), "refuted"),
        (scalar("-x - sign(x)*abs(x)^0.5", order=1), "unknown"),
        (scalar("-x - sign(x)*abs(x)^0.5", order="0.5 .. 1"), "unknown"),
        (scalar("x - x^3", initial=1), "unknown"),
        (scalar("-x", impulses={"every": 1, "gain": 0, "memory": "restart"}), "unknown"),
        (scalar("-x - x(t/2)/2"), "unknown"),
        (pair("-12*e - sign(e).*abs(e).^0.5"), "refuted"),
        (pair("-12*e", initial=1), "unknown"),
        (pair("-12*e + exp(-t)"), "unknown"),
    ],
)
def test_no_settling_without_a_jump(model, verdict):
    assert outcome(model, "settles").verdict == verdict


RESTARTS = {"every": 1, "gain": 0.5, "memory": "restart"}


@pytest.mark.parametrize(
    ("field", "keys", "verdict"),
    [
        ("-x", {}, "refuted"),
        ("-x - x^3", {"time": "discrete"}, "refuted"),
        ("-(2 + sin(t))*x + tanh(x(t - 1))/2", {}, "refuted"),
        ("-exp(t)*x", {}, "unknown"),
        ("-x - sign(x)", {}, "unknown"),
        ("-x", {"order": 1}, "proved"),
        ("-x + x(t - 1)/2", {"order": 1}, "proved"),
        ("-x + x(t/2)/2", {"order": 1}, "unknown"),
        ("-x^3", {"order": 1}, "unknown"),
        ("x", {"order": 1}, "refuted"),
        ("-x", {"impulses": RESTARTS}, "proved"),
        ("-x", {"impulses": RESTARTS | {"memory": "keep"}}, "unknown"),
        ("-x", {"impulses": {"min_gap": 1, "gain": 0.5, "memory": "restart"}}, "unknown"),
    ],
)
def test_exponential_stability(field, keys, verdict):
    assert outcome(scalar(field, **keys), "exponentially-stable").verdict == verdict


@pytest.mark.parametrize(
    "field",
    [
        "-x - sign(sign(x - 1)*abs(x - 1) + 1)*(abs(x - 1) + 1)",  # The outer sign is sign(x), so it settles.
        "-x - sign(x) + sqrt(x*x(t - 1)) - sqrt(x(t - 1)*x)",
        "-x - sign(0*x)",
    ],
)
def test_odd_spellings_of_a_relay_get_no_verdict(field):
    model = fv.System(time="continuous", order=0.9, states=["x"], field=[field], initial=-0.5)
    assert outcome(model, "settles").verdict == "unknown"


def test_an_error_that_starts_at_zero_needs_a_relay_that_keeps_it_there():
    evidence = outcome(scalar("-x - sign(x) + sin(t)/2", initial=0), "settles").evidence
    for field, time, expected in [
        ("-x - sign(x) + sin(t)/2", "0", "proved"),
        ("-x - sign(x) + sin(t)/2", "-1/2", "unknown"),
        ("-x - sign(x) + 2*sin(t)", "0", "unknown"),
    ]:
        assert judge(scalar(field, initial=0), "settles", evidence | {"time": time}).verdict == expected


def test_a_settling_time_takes_in_the_whole_history():
    """Both histories end at 1. The second pushes with e^4/2 against a relay of 1."""
    calm, high = (scalar("-x - sign(x) + x(t - 1)/2", initial=start) for start in (1, "exp(-4*t)"))
    evidence = outcome(calm, "settles").evidence
    assert [judge(model, "settles", evidence).verdict for model in (calm, high)] == ["proved", "unknown"]


@pytest.mark.parametrize(("norm", "ratio"), [("sum", (2 * 1 + 3 * 5) / 2), ("max", (5 / 3) / (1 / 2))])
def test_the_weakest_relay_sets_the_settling_time_of_a_weighted_norm(norm, ratio):
    """With no linear part, V0 - eta t^alpha / gamma(1 + alpha) bounds V. `ratio` is V0 / eta."""
    keys = {"time": "continuous", "order": 0.5, "states": ["x", "y"], "initial": [1, -5]}
    model = fv.System(field=["-sign(x)", "-4*sign(y)"], **keys)
    evidence = outcome(model, "settles").evidence
    evidence["witness"] |= {"norm": norm, "p": ["2", "3"]}
    time = (ratio * math.gamma(1.5)) ** 2
    verdicts = [
        judge(model, "settles", evidence | {"time": f"{k * time:.6f}"}).verdict for k in (0.999, 1.001)
    ]
    assert verdicts == ["unknown", "proved"]


def test_a_relay_that_is_sized_for_the_drives_box_needs_a_start_inside_it():
    """The decays differ, so the error is pushed by x/2: by 25 at the second start, against a relay of 3."""
    field = ["-2*x + tanh(x) + 1", "-2.5*y + tanh(y) + 1 - 3*sign(y - x)"]
    near, far = (
        fv.System(time="continuous", order=0.5, states=["x", "y"], field=field, error="y - x", initial=[x, x])
        for x in (0.25, -50)
    )
    evidence = outcome(near, "settles").evidence
    assert [judge(model, "settles", evidence).verdict for model in (near, far)] == ["proved", "unknown"]
