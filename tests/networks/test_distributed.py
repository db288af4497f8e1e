"""Distributed delays and additive jumps in the norm rules."""

import math

import numpy as np
import pytest

import fracverify as fv


def outcome(equations, claim="stable", **keys):
    model = fv.System(**{"time": "continuous", "order": 0.8, "states": ["x"], "equations": equations} | keys)
    result = fv.certify(model, claim, cross_check=False)
    assert fv.check(result.certificate()).verdict == result.verdict
    return result[claim]


@pytest.mark.parametrize(
    ("integral", "mass"),
    [
        ("exp(-2*s)*tanh(x(t - s)), s, 0, inf", 0.5),
        ("s*exp(-s)*tanh(x(t - s)), s, 0, inf", 1),
        ("exp(-s)*tanh(x(t - s)), s, 1, 2", math.exp(-1) - math.exp(-2)),
        ("s^(-0.5)*tanh(x(t - s)), s, 0, 4", 4),
        ("tanh(x(s)), s, t - 1 - sin(t)/2, t", 1.5),
        ("exp(s - t)*tanh(x(s)), s, 0, t", 1),
    ],
)
def test_the_decay_must_exceed_the_mass(integral, mass):
    """Past that, 0 is unstable at the largest range of the kernel."""
    for share, is_proved in ((1.01, True), (0.999, False)):
        found = outcome([f"D(x) = -{share * mass:.6f}*x + integral({integral})"], "contracting")
        assert (found.verdict == "proved") == is_proved


def test_an_endless_kernel_gives_a_power_law_that_holds():
    """At order 1 the equation is x' = -2 x + y, y' = x - y, from x = y = 1."""
    found = outcome(["D(x) = -2*x + integral(exp(-s)*max(x(t - s), 0), s, 0, inf)"], order=1)
    rates, vectors = np.linalg.eigh([[-2, 1], [1, -1]])
    times = np.linspace(0, 30, 200)
    exact = (vectors[0] * vectors.sum(axis=0)) @ np.exp(np.outer(rates, times))
    assert "history must be bounded" in found.statement and (exact <= found.envelope(times) + 1e-12).all()


@pytest.mark.parametrize(("end", "is_endless"), [("2*t", True), ("t + 1", False), ("2 + sin(t)", False)])
def test_a_kernel_whose_end_outruns_t_needs_a_bounded_history(end, is_endless):
    """With the end 2 t, the history exp(-2 t) adds 1 - exp(-t) to the right side, and x tends to 1."""
    found = outcome([f"D(x) = -2*x + integral(exp(-s)*x(t - s), s, 0, {end})"], order=1)
    assert (found.verdict, "history must be bounded" in found.statement) == ("proved", is_endless)


def test_a_kernel_of_both_signs_counts_in_size():
    """Its integral is 0, and that of its size is 4."""
    assert (
        outcome(["D(x) = -1.5*x + integral(sin(s)*tanh(x(t - s)), s, 0, 2*pi)"]).evidence.get("rule")
        != "distributed"
    )


def test_a_range_that_varies_moves_the_equilibrium():
    equations = ["D(x) = -3*x + integral(sigmoid(x(s)), s, t - 1 - sin(t)/2, t)"]
    assert [outcome(equations, claim).verdict for claim in ("stable", "contracting")] == ["unknown", "proved"]


def test_an_integral_inside_a_function_is_not_taken_for_an_input():
    equations = ["D(x) = -x + 5*tanh(integral(x(t - s), s, 0, 1))"]
    assert outcome(equations, "contracting").verdict != "proved"


@pytest.mark.parametrize(("kernel", "verdict"), [("exp(-s)", "proved"), ("exp(-2*s)", "unknown")])
def test_only_equal_kernels_cancel_from_an_error(kernel, verdict):
    equations = [
        "D(x) = -x + 3*integral(exp(-s)*tanh(x(t - s)), s, 0, 2)",
        f"D(y) = -y + 3*integral({kernel}*tanh(y(t - s)), s, 0, 2) - 4*(y - x)",
    ]
    keys = {"states": ["x", "y"], "error": "y - x"}
    assert (outcome(equations, "synchronizes", **keys).verdict == "proved") == (verdict == "proved")
    assert outcome(equations, "quasi-synchronizes", **keys).verdict == "proved"


@pytest.mark.parametrize(("gain", "memory"), [(0.5, "restart"), (1, "restart"), (2, "restart")])
def test_the_radius_of_additive_jumps_is_their_fixed_point(gain, memory):
    impulses = {"every": 1, "gain": gain, "add": 3, "memory": memory}
    radius = outcome(["D(x) = -x"], "bounded", order=1, impulses=impulses).envelope.radius
    assert radius == pytest.approx(3 / (1 - gain / math.e), rel=1e-4)


def test_additive_jumps_that_keep_the_memory_are_not_bounded():
    impulses = {"every": 1, "gain": 1, "add": 1, "memory": "keep"}
    assert outcome(["D(x) = -x"], "bounded", impulses=impulses).verdict == "unknown"
