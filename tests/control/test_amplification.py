"""A Cohen-Grossberg pair. The drive rests nowhere: its input keeps the bracket, and so a' F, away from 0."""

import numpy as np
import pytest

import fracverify as fv


def pair(feedback, response="2 + sin(y)"):
    equations = [
        "D(x) = (2 + sin(x))*(-x + 4*cos(40*t))",
        f"D(y) = ({response})*(-y + 4*cos(40*t)) - {feedback}*(y - x)",
    ]
    return fv.System(time="continuous", order=1, states=["x", "y"], equations=equations, error="y - x")


def test_the_rate_is_no_more_than_the_error_has_at_its_worst_moment():
    outcome = fv.certify(pair(10), cross_check=False)["synchronizes"]
    x = np.linspace(-4, 4, 2001)
    slowest = min((10 + 2 + np.sin(x) - np.cos(x) * (u - x)).min() for u in (-4, 4))
    assert 2.9 < outcome.envelope.rate <= slowest
    assert 4 <= outcome.envelope.one_start_within < 4.1


@pytest.mark.parametrize("model", [pair(3), pair(50, "2.1 + sin(y)"), pair(50, "2 + sin(2*y)")])
def test_too_little_feedback_or_another_amplification_is_not_proved(model):
    assert fv.certify(model, cross_check=False).verdict == "unknown"


def test_a_controller_on_the_kind_is_proved_and_checked():
    model = fv.CohenGrossberg(
        time="continuous",
        order=0.9,
        amplification="6 + 1/(1 + x^2)",
        behaviour="x",
        weights=[[1.8]],
        delays=[{"lag": 1, "weights": [[-1.7]]}],
        activation="tanh",
        controller={"feedback": 30},
    )
    assert fv.check(fv.certify(model, cross_check=False).certificate()).verdict == "proved"


@pytest.mark.parametrize(("wave", "expected"), [("cos", "proved"), ("sin", "unknown")])
def test_anti_synchronization_needs_an_even_amplification(wave, expected):
    equations = [f"D(x) = (2 + {wave}(x))*(cos(t) - x)", f"D(y) = (2 + {wave}(y))*(-cos(t) - y) - 9*(y + x)"]
    keys = {"time": "continuous", "order": 1, "states": ["x", "y"], "equations": equations}
    outcome = fv.certify(fv.System(error="y + x", **keys), cross_check=False)["synchronizes"]
    assert outcome.verdict == expected


@pytest.mark.parametrize(("inside", "expected"), [("x^2", "proved"), ("x", "unknown")])
def test_an_amplification_that_cancels_must_still_be_real(inside, expected):
    keys = {"order": 0.9, "behaviour": "x + sign(x)", "weights": [[0]], "activation": "tanh"}
    model = fv.CohenGrossberg(amplification=f"2 + sqrt({inside}) - sqrt({inside})", **keys)
    assert fv.certify(model, "settles", cross_check=False).verdict == expected
