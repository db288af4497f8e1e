"""Switching weights get their verdict however they were typed, and in fractional time too."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.expressions.numeric import evaluate
from fracverify.search import switching

SATURATIONS = ("saturation({0})", "(abs({0} + 1) - abs({0} - 1))/2", "max(-1, min({0}, 1))")


def system(*field, order=1, **keys):
    states = ["x", "y"][: len(field)]
    return fv.System(**{"time": "continuous", "order": order, "states": states, "field": list(field)} | keys)


def stable(model):
    result = fv.certify(model, "stable", cross_check=False)
    assert fv.check(result.certificate()).verdict == result.verdict
    return result["stable"]


def by_switching(model, claim="stable"):
    return switching.prove(model, claim, thorough=True)


def random_keys(rng, scale):
    def matrix():
        return [[round(rng.uniform(-scale, scale), 1) for _ in "xy"] for _ in "xy"]

    drive = [round(rng.uniform(-4, 4) * scale, 1) for _ in "xy"]
    by = rng.choice(["source", "target"])
    return {
        "decay": 2,
        "weights": matrix(),
        "outer_weights": matrix(),
        "threshold": 0.5,
        "switched_by": by,
        "input": drive,
    }


def typed(keys, activation=SATURATIONS[0], past=""):
    def weight(i, j):
        inner, outer = keys["weights"][i][j], keys["outer_weights"][i][j]
        switch = "xy"[i if keys["switched_by"] == "target" else j]
        return f"({inner} + ({outer} - ({inner}))*step(abs({switch}) - 0.5))"

    def row(i):
        return " + ".join(f"{weight(i, j)}*{activation.format('xy'[j] + past)}" for j in range(2))

    return [f"-2*{'xy'[i]} + {row(i)} + ({keys['input'][i]})" for i in range(2)]


@pytest.mark.parametrize("by", ["source", "target"])
def test_the_lowered_form_is_the_equation_as_typed(by):
    keys = random_keys(random.Random(0), 2) | {"switched_by": by}
    transform, slope, corner = np.array([[1, 2], [0, -1]]), np.array([2, 3]), np.array([0.25, 1])
    form = fv.Memristive(**keys, transform=transform, gain=3, slope=slope, corner=corner).form
    for x in np.random.default_rng(0).uniform(-1.5, 1.5, (30, 2)):
        outside = abs(x[:, None] if by == "target" else x) > 0.5
        weights = np.where(outside, keys["outer_weights"], keys["weights"])
        expected = -2 * x + weights @ (slope * np.clip(x, -corner, corner)) + 3 * transform @ keys["input"]
        values = dict(zip(form.states, x, strict=True))
        assert [evaluate(row, values) for row in form.field] == pytest.approx(expected)


@pytest.mark.slow
def test_a_memristive_network_is_proved_as_a_system_too():
    rng, proved = random.Random(1), 0
    for case in range(9):
        keys = random_keys(rng, 1.5)
        own = stable(fv.Memristive(**keys))
        if own.verdict == "proved":
            proved += 1
            other = stable(system(*typed(keys, SATURATIONS[case % 3])))
            assert other.verdict == "proved"
            assert np.allclose(*(np.array(each.figures["equilibrium"], float) for each in (own, other)))
    assert proved >= 5


def test_a_switch_in_equations_gets_the_verdict_of_the_memristive_kind():
    keys = {"A1": [[3, 1], [1, 3]], "A2": [[2, 1], [0, 2]], "J": [8, -8]}
    equation = "D(x) = -x + switch(abs(x) <= 1, A1, A2)*(abs(x + 1) - abs(x - 1))/2 + J"
    model = fv.System(time="continuous", order=1, states={"x": 2}, equations=[equation], parameters=keys)
    own = fv.Memristive(
        decay=1,
        weights=keys["A1"],
        outer_weights=keys["A2"],
        input=keys["J"],
        threshold=1,
        switched_by="target",
    )
    assert stable(model).figures["equilibrium"] == stable(own).figures["equilibrium"] == [9, -10]


def test_a_strong_input_settles_a_hopfield_network_as_it_does_a_memristive_one():
    keys = {"decay": 1, "weights": [[3, 1], [1, 3]], "input": [8, -8]}
    plain = {"time": "continuous", "order": 1, "activation": "saturation"}
    for model in (fv.Memristive(**keys), fv.Hopfield(**keys, **plain)):
        assert stable(model).figures["equilibrium"] == [10, -10]


@pytest.mark.parametrize(
    "change",
    [
        {"order": 0.9},
        {"time": "discrete"},
        {"input": "8 + sin(t)"},
        {"activation": "tanh"},
        {"activation": "saturation(x) + 0.01"},
        {"activation": "saturation(x) + max(0, x - 50)"},
        {"activation": "max(-2, min(x, 1))"},
        {"decay": "0 .. 1"},
        {"delays": [{"weights": 0.1, "lag": 1}]},
        {"impulses": {"every": 1, "gain": 2, "memory": "keep"}},
    ],
)
def test_the_memristive_rules_serve_no_other_equation(change):
    keys = {
        "time": "continuous",
        "order": 1,
        "decay": 1,
        "weights": 3,
        "input": 8,
        "activation": "saturation",
    }
    assert judge(fv.Hopfield(**keys), "bounded", {"rule": "memristive-box"}).verdict == "proved"
    assert judge(fv.Hopfield(**keys | change), "bounded", {"rule": "memristive-box"}).verdict == "unknown"


@pytest.mark.parametrize(
    "row",
    [
        "-x + sign(x - 1)*saturation(x)",
        "-x + sign(abs(x) - 1)*saturation(x) + sign(abs(x) - 2)*saturation(x)",
        "-x + sign(abs(x) - 1) + saturation(x)",
        "-x + sign(abs(x) - 1)*x/2 + saturation(x)",
        "-x + y + saturation(x)",
        "-x + sign(abs(y) - 1)*saturation(x)",
        "-x + sign(abs(x) - 1)*sign(abs(y) - 1)*saturation(y)",
    ],
)
def test_other_switches_are_not_taken_for_thresholds(row):
    second, evidence = "-y + sign(abs(y) - 1)*saturation(x)", {"rule": "memristive-box"}
    assert (
        judge(system("-x + sign(abs(x) - 1)*saturation(y)", second), "bounded", evidence).verdict == "proved"
    )
    assert judge(system(row, second), "bounded", evidence).verdict == "unknown"


def test_the_general_rules_serve_a_memristive_network():
    rotation = {"decay": 1, "weights": [[0, 3], [-3, 0]]}
    result = fv.certify(
        fv.Memristive(decay=1, weights=[[0.5, 0.6], [-0.6, 0.5]]),
        ["stable", "contracting"],
        cross_check=False,
    )
    assert result.verdict == "proved"
    assert result["stable"].trusts[0].name == "network"
    ahead = fv.Memristive(**rotation, deviating_weights=0.1, interval=1, advance=1)
    assert (
        "piecewise constant" in fv.certify(ahead, "contracting", cross_check=False)["contracting"].statement
    )


def test_claims_that_follow_from_stable_are_cross_checked_about_the_equilibrium():
    model = fv.Memristive(decay=2, weights=0.5, outer_weights=0.2, threshold=1, input=5)
    result = fv.certify(model, ["locally-stable", "exponentially-stable"])
    assert result.verdict == "proved"
    assert 0 < result.observations["exponentially-stable"].tightness <= 1


@pytest.mark.parametrize(("jump", "verdict"), [(0.49, "proved"), (0.51, "other")])
def test_a_jump_counts_by_its_distance_from_the_equilibrium(jump, verdict):
    # From a jump of 0.5 on, x = 1 + jump is a second equilibrium.
    found = by_switching(system(f"-x + 1 + {jump}*step(x - 1.5)", order=0.7))
    assert (found.verdict == "proved") == (verdict == "proved")
    if verdict == "proved":
        assert found.figures["equilibrium"] == [1]
        assert Fraction(1, 100) < found.envelope.rate <= Fraction(2, 100)


def test_a_surface_may_pass_through_an_equilibrium_at_which_nothing_jumps():
    assert by_switching(system("-x + (1 + sign(x))*0.49*tanh(x)", order=0.7)).verdict == "proved"
    assert by_switching(system("1 - x + (1 + sign(x - 1))*0.49*tanh(x - 1)", order=0.7)).verdict == "proved"
    evidence = by_switching(system("-x + 1 + 0.1*step(x - 1.5)", order=0.7)).evidence
    for field in ("-x + 1 + 0.1*sign(x - 1)", "-x + 0.9 + 0.1*step(x - 1)", "-x + 1.2 + 0.1*step(x - 1.5)"):
        assert judge(system(field, order=0.7), "stable", evidence).verdict == "unknown"
    del evidence["equilibrium"]
    assert judge(system("-x + 0.1*sign(x)", order=0.7), "stable", evidence).verdict == "unknown"


def test_an_implicit_step_that_jumps_may_have_no_solution():
    assert by_switching(system("-x + 1 - 0.1*step(x - 2)", order=0.7, time="discrete")).verdict != "proved"
    assert (
        by_switching(system("-x + 1 - 0.1*step(x(t - 1) - 2)", order=0.7, time="discrete")).verdict
        == "proved"
    )


def test_ranges_move_the_equilibrium_within_its_box():
    found = by_switching(system("-x + u + 0.1*step(x - 3)", order=0.7, parameters={"u": "1 +- 0.1"}))
    assert found.figures["equilibrium_within"] >= Fraction(1, 10)


def fractional_run(keys, order, start, lag, step, count):
    """By the explicit Grünwald-Letnikov scheme, which shares no code with the program."""
    memory = np.cumprod([1, *(1 - (1 + order) / np.arange(1, count))])
    states = np.tile(start, (count, 1))
    for k in range(1, count):
        now, past = states[k - 1], states[max(0, k - 1 - lag)]
        outside = abs(now[:, None] if keys["switched_by"] == "target" else now) > 0.5
        field = (
            -2 * now
            + np.where(outside, keys["outer_weights"], keys["weights"]) @ np.tanh(past)
            + keys["input"]
        )
        states[k] = start + step**order * field - memory[1 : k + 1] @ (states[k - 1 :: -1] - start)
    return states


def test_no_envelope_of_a_fractional_memristive_network_is_crossed():
    rng, proved = random.Random(2), 0
    for case in range(10):
        keys, order, lag = random_keys(rng, 0.8), rng.choice([0.6, 0.9]), 50 * (case % 2)
        model = system(*typed(keys, "tanh({0})", "(t - 0.5)" * bool(lag)), order=order)
        assert by_switching(model, "bounded").verdict == "proved"
        if (found := by_switching(model)).verdict != "proved":
            continue
        proved += 1
        centre = np.array(found.figures["equilibrium"], float)
        for size, angle in ((0.05, case), (0.7, 2 * case), (5, 3 * case)):
            start = centre + size * np.array([math.cos(angle), math.sin(angle)])
            errors = np.linalg.norm(fractional_run(keys, order, start, lag, 0.01, 600) - centre, axis=1)
            for k in range(20, 600, 60):
                assert errors[k] <= 1.02 * found.envelope(k / 100, start=size) + 1e-6
    assert proved >= 5
