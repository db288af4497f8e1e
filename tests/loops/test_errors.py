"""Synchronization under neutral and distributed delays."""

import pytest

import fracverify as fv
from fracverify.search import frequency

SPREAD = "integral(exp(-s)*{}, s, 0, inf)"


def pair(drive, response, **keys):
    return fv.System(
        time="continuous", order=0.8, states=["x", "y"], equations=[drive, response], error="y - x", **keys
    )


def copies(equation, control, **keys):
    return pair(equation, f"{equation.replace('(x', '(y').replace('*x', '*y')} + {control}", **keys)


def outcome_of(model):
    return frequency.prove(model, "synchronizes")


@pytest.mark.parametrize(
    "equation",
    [f"D(x) = {SPREAD.format('2*tanh(x(t - s))')}", "D(x - 0.3*x(t - 1)) = 2*tanh(x)"],
)
def test_feedback_must_outweigh_the_slope_at_rest(equation):
    verdicts = [
        fv.certify(copies(equation, f"{gain}*(x - y)"), "synchronizes", cross_check=False).verdict
        for gain in (2.05, 1.95)
    ]
    assert verdicts == ["proved", "refuted"]


def test_a_neutral_term_of_the_error_counts():
    assert outcome_of(copies("D(x - 0.9*x(t - 1)) = 0.01*tanh(x)", "x - y")).verdict == "proved"
    assert outcome_of(copies("D(x - 1.1*x(t - 1)) = 0.01*tanh(x)", "x - y")).verdict == "unknown"


def test_neutral_terms_must_agree():
    model = pair("D(x - 0.3*x(t - 1)) = sin(t)", "D(y - 0.2*y(t - 1)) = sin(t) + x - y")
    assert "neutral term" in outcome_of(model).statement


def test_an_integral_cancels_only_against_its_own_kernel():
    drive = f"D(x) = {SPREAD.format('tanh(x(t - s))')}"
    for other in ("tanh(y)", "integral(2*exp(-2*s)*tanh(y(t - s)), s, 0, inf)"):
        assert "distributed delay" in outcome_of(pair(drive, f"D(y) = {other} + 9*(x - y)")).statement
    constant = "D(y) = integral(sigmoid(y(t - s) - x(t - s)), s, 0, 2) - 1/2 + 9*(x - y)"
    assert outcome_of(pair("D(x) = 0", constant)).verdict == "unknown"


def test_a_drive_that_may_blow_up_through_an_integral_is_refused():
    growth = SPREAD.format("x(t - s)^2")
    assert "all time" in outcome_of(pair(f"D(x) = {growth}", f"D(y) = {growth} + x - y")).statement
