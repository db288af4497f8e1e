"""Nonlinear jumps and steep decays. At order 1 the flow between jumps is an exponential."""

import dataclasses
import math

import numpy as np
import pytest
import z3

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.expressions.tree import number
from fracverify.models.matrix import Matrix


def scalar(jump, growth=0.5):
    impulses = {"every": 1, "memory": "restart", "jump": [f"x = {jump}"]}
    keys = {"states": ["x"], "equations": [f"D(x) = {growth}*x"]}
    return fv.System(time="continuous", order=1, impulses=impulses, **keys)


def pair(*jump):
    equations = ["D(x) = 0.5*tanh(x)", "D(y) = 0.5*tanh(y)"]
    impulses = {"every": 1, "memory": "restart", "jump": list(jump)}
    return fv.System(
        time="continuous", order=1, states=["x", "y"], equations=equations, error="y - x", impulses=impulses
    )


def verdict(model, claim):
    return fv.certify(model, claim, cross_check=False).verdict


def test_the_envelope_holds_along_the_exact_solution():
    result = fv.certify(scalar("0.3*x + 0.25*sin(x)"), "stable", cross_check=False)
    assert fv.check(result.certificate()).verdict == "proved"
    for start in (1e-3, 2, 50):
        x = start
        for k in range(1, 30):
            x *= math.exp(0.5)
            assert abs(x) <= result["stable"].envelope(k - 1e-9, start=start)
            x = 0.3 * x + 0.25 * math.sin(x)


def test_the_radius_holds_the_orbit_that_the_jumps_keep_up():
    radius = fv.certify(scalar("0.2*x + 0.3*cos(x) + 2", -0.1), "bounded")["bounded"].envelope.radius
    x = 0.0
    for _ in range(60):
        x *= math.exp(-0.1)
        x = 0.2 * x + 0.3 * math.cos(x) + 2
    assert x <= radius <= 3 * x


@pytest.mark.parametrize(
    ("jump", "claim"),
    [
        ("0.3*x + 0.31*sin(x)", "stable"),  # 0.61 exp(0.5) > 1 at 0
        ("0.65*x - 0.2*tanh(x)", "bounded"),  # and far away
        ("0.1*x + 0.1*sign(x)", "stable"),
        ("0.1*x^2", "stable"),
        ("0.1*cos(x)", "stable"),
        ("0.1*k*tanh(x)", "stable"),
        ("0.1*tanh(x) + k", "bounded"),
        ("0.1*tanh(x) + 0*sqrt(x)", "stable"),
    ],
)
def test_a_false_claim_is_not_proved(jump, claim):
    assert verdict(scalar(jump), claim) == "unknown"


@pytest.mark.parametrize(
    ("jump", "expected"),
    [
        (["y = x + 0.3*(y - x) + 0.2*sin(y - x)"], "proved"),
        (["x = 0.5*tanh(x) + 1/k", "y = 0.5*tanh(y) + 1/k"], "proved"),
        (["y = x + 0.3*(y - x) + 0.4*sin(y - x)"], "unknown"),
        (["y = x + 0.3*(y - x) + 0.01*sin(x)"], "unknown"),
        (["y = x + x*tanh(y - x)"], "unknown"),
        (["x = 0.5*tanh(x)", "y = 0.5*tanh(y) + 1/k"], "unknown"),
    ],
)
def test_a_stated_error(jump, expected):
    assert verdict(pair(*jump), "synchronizes") == expected


def test_a_solver_confirms_the_gain_of_the_jump():
    script = fv.to_smt(fv.certify(scalar("0.3*x + 0.25*sin(x)"), "stable", cross_check=False))
    solver = z3.Solver()
    solver.from_string(script)
    assert "an impulse has gain at most mu" in script
    assert solver.check() == z3.unsat


def test_the_uncertain_gain_is_not_cut_into_cases():
    model = scalar("0.3*x + 0.25*sin(x)")
    inner = fv.certify(model, "stable", cross_check=False)["stable"].given["linear"]
    cases = {"rule": "cases", "range": "jump 1,1", "at": "0.3", "below": inner, "above": inner}
    assert judge(model, "stable", {"rule": "nonlinear-jumps", "linear": cases}).verdict == "unknown"


def test_a_steep_decay_takes_a_diagonal_p_and_no_other():
    def rotation(decay):
        equations = [f"D(v) = -v - {decay} - 4*w", "D(w) = v - 0.1*w"]
        return fv.System(time="continuous", order=0.9, states=["v", "w"], equations=equations)

    steep = fv.certify(rotation("v^3"), "contracting")["contracting"]
    assert "P_diagonal" in steep.given["witness"]
    mild = fv.certify(rotation("0.01*tanh(v)"), "contracting", cross_check=False)["contracting"].given
    p = np.array(mild["witness"]["P"], dtype=float)
    # For a large enough decay of v, this form grows.
    jacobian = np.array([[-1000, -4], [1, -0.1]])
    assert np.linalg.eigvalsh(p @ jacobian + jacobian.T @ p)[-1] > 0
    assert judge(rotation("v^3"), "contracting", mild).verdict == "unknown"


def test_a_steep_decay_is_finite_time_stable_by_a_diagonal_p():
    # v^2 + 4 w^2 falls, so the norm at most doubles.
    keys = {"states": ["v", "w"], "equations": ["D(v) = -v - v^3 - 4*w", "D(w) = v - 0.1*w"]}
    model = fv.System(time="continuous", order=1, finite_time={"start": 1, "bound": 2.1, "until": 9}, **keys)
    assert verdict(model, "finite-time-stable") == "proved"


@pytest.mark.parametrize(("inside", "expected"), [("y - a*x", "proved"), ("y - x", "unknown")])
def test_a_range_in_the_error_cancels_inside_the_jump(inside, expected):
    impulses = {"every": 1, "memory": "restart", "jump": [f"y = a*x + 0.5*tanh({inside})"]}
    keys = {"states": ["x", "y"], "equations": ["D(x) = 0.5*x", "D(y) = 0.5*y"], "error": "y - a*x"}
    model = fv.System(time="continuous", order=1, parameters={"a": "1 .. 2"}, impulses=impulses, **keys)
    assert verdict(model, "synchronizes") == expected


def evidence(model, claim="stable"):
    return fv.certify(model, claim, cross_check=False)[claim].given


def test_the_proof_for_a_small_jump_does_not_serve_a_large_one():
    given = evidence(scalar("0.3*x + 0.25*sin(x)"))
    assert judge(scalar("0.3*x + 0.31*sin(x)"), "stable", given).verdict == "unknown"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"gain": Matrix.identity(1)}, "outside its formulas"),
        ({"add": (number(1),)}, "outside its formulas"),
        ({"gain": Matrix.identity(1), "formulas": ()}, "the jumps are affine"),
    ],
)
def test_no_part_of_a_jump_is_dropped(change, reason):
    model = scalar("0.3*x + 0.25*sin(x)")
    form = dataclasses.replace(model.form, impulses=dataclasses.replace(model.form.impulses, **change))
    outcome = judge(model.with_form(form, {}), "stable", evidence(model))
    assert outcome.verdict == "unknown"
    assert reason in outcome.statement


def test_a_kick_to_one_state_of_two_counts():
    impulses = {"every": 1, "memory": "restart", "jump": ["x = 0.2*tanh(x)", "y = 0.2*tanh(y) + 2"]}
    keys = {"states": ["x", "y"], "equations": ["D(x) = -x", "D(y) = -y"]}
    model = fv.System(time="continuous", order=1, impulses=impulses, **keys)
    assert fv.certify(model, "bounded", cross_check=False)["bounded"].envelope.radius >= 2


@pytest.mark.parametrize(("kick", "expected"), [(0, "proved"), (1, "unknown")])
def test_a_kick_to_one_entry_of_the_error_counts(kick, expected):
    jump = ["u = x + 0.2*tanh(u - x)", f"v = y + 0.2*tanh(v - y) + {kick}"]
    keys = {"states": list("xyuv"), "equations": [f"D({name}) = 0.5*{name}" for name in "xyuv"]}
    impulses = {"every": 1, "memory": "restart", "jump": jump}
    model = fv.System(time="continuous", order=1, error=["u - x", "v - y"], impulses=impulses, **keys)
    assert verdict(model, "synchronizes") == expected


def test_a_stated_error_needs_continuous_time():
    jump = "y = x + 0.3*(y - x) + 0.2*sin(y - x)"
    keys = {"states": ["x", "y"], "equations": ["D(x) = -x", "D(y) = -y"], "error": "y - x"}
    model = fv.System(time="discrete", order=1, impulses={"every": 2, "jump": ["x = x", jump]}, **keys)
    assert "continuous time" in judge(model, "synchronizes", evidence(pair(jump), "synchronizes")).statement
