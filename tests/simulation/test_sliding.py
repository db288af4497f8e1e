"""Fields that jump with the state, in Filippov's sense."""

import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import betainc

import fracverify as fv

ORDERS = [0.3, 0.9, 1]


def system(equations, initial, order=1, time="continuous", **keys):
    keys.setdefault("states", [*"xyz"][: len(equations)])
    return fv.System(time=time, order=order, equations=equations, initial=initial, **keys)


def falling(t, order, speed=1):
    """The solution of D x = -speed sign(x) from 1."""
    return np.maximum(1 - speed * t**order / math.gamma(1 + order), 0)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("term", ["sign(x)", "2*step(x) - 1", "switch(x > 0, 1, -1)", "sign(x)^3"])
def test_the_state_reaches_the_surface_and_stays(order, term):
    run = fv.simulate(system([f"D(x) = -({term})"], 1, order), 4)
    assert run.state[:, 0] == pytest.approx(falling(run.time, order), abs=1e-8)


@pytest.mark.parametrize("order", ORDERS)
def test_it_leaves_when_the_input_outgrows_the_gain(order):
    run = fv.simulate(system(["D(x) = t - sign(x)"], 0, order), 3)
    exact = np.maximum(run.time - 1, 0) ** (1 + order) / math.gamma(2 + order)
    assert run.state[:, 0] == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize(("order", "gain"), [(0.5, 0.6), (0.9, 0.15), (0.7, 0.05)])
def test_below_order_one_a_crossing_sticks_for_a_while(order, gain):
    """On the surface the derivative is an incomplete beta function, until it reaches the other side's."""
    arrival = (math.gamma(1 + order) / (1 + gain)) ** (1 / order)

    def rate(t):
        return -(1 + gain) * betainc(order, 1 - order, arrival / t)

    departure = brentq(lambda t: rate(t) + 1 - gain, arrival, 50, xtol=1e-15)
    push = quad(
        lambda t: gain - 1 - rate(t), departure, 9, weight="alg", wvar=(0, order - 1), limit=500, epsabs=1e-11
    )
    run = fv.simulate(system([f"D(x) = -1 - {gain}*sign(x)"], 1, order), 9)
    assert run.state[-1, 0] == pytest.approx(push[0] / math.gamma(order), abs=2e-8)


def test_a_disturbance_is_followed_while_it_is_cancelled():
    """It outgrows the gain only for a moment, long after the steps could have grown."""
    run = fv.simulate(system(["D(x) = 1.001*sin(t/20) - sign(x)"], 0), 32)
    start = 20 * math.asin(1 / 1.001)
    assert run.state[-1, 0] == pytest.approx(
        20.02 * (math.cos(start / 20) - math.cos(1.6)) - 32 + start, abs=1e-8
    )


@pytest.mark.parametrize("order", [0.6, 1])
def test_a_response_slides_onto_a_moving_drive(order):
    equations = ["D(x) = sin(t)", "D(y) = sin(t) - 0.5*sign(y - x)"]
    run = fv.simulate(system(equations, {"x": [0, 3], "y": [1, 2.5]}, order, states={"x": 2, "y": 2}), 8)
    expected = np.column_stack([falling(run.time, order, 0.5), -falling(run.time, order) / 2])
    assert run.state[:, 2:] - run.state[:, :2] == pytest.approx(expected, abs=1e-8)


def test_many_surfaces_at_once():
    starts = np.linspace(1, 2, 4).repeat(10)
    model = fv.Hopfield(
        time="continuous", order=0.7, decay=0, weights=-np.eye(40), activation="sign", initial=starts
    )
    run = fv.simulate(model, 3, tol=1e-6)
    assert run.state == pytest.approx(starts * falling(run.time[:, None], 0.7, 1 / starts), abs=1e-6)


def test_surfaces_that_coincide_share_the_load():
    pulls = ["sign(y - x) + sign(z - x) + cos(t)", "sign(x - y) + sign(z - y)", "sign(x - z) + sign(y - z)"]
    run = fv.simulate(
        system([f"D({name}) = {pull}" for name, pull in zip("xyz", pulls, strict=True)], [1, 2, -3]), 9
    )
    assert run.state[-1] == pytest.approx([math.sin(9) / 3] * 3, abs=1e-8)


def test_a_curved_surface():
    equations = ["D(x) = -y - x*sign(x^2 + y^2 - 1)", "D(y) = x - y*sign(x^2 + y^2 - 1)"]
    run = fv.simulate(system(equations, [2, 0]), 10)
    exact = np.maximum(2 * np.exp(-run.time), 1) * np.exp(1j * run.time)
    assert run.state @ [1, 1j] == pytest.approx(exact, abs=1e-8)


def test_the_two_sides_are_mixed_and_not_their_signs():
    """On the surface x spends 3/4 of the time above it, so y gains 3/4 of e and 1/4 of 1/e."""
    run = fv.simulate(system(["D(x) = 0.5 - sign(x)", "D(y) = exp(sign(x))"], 0), 2)
    assert run.state[-1] == pytest.approx([0, 1.5 * math.e + 0.5 / math.e], abs=1e-8)


def test_a_switching_weight_holds_the_state_at_its_threshold():
    run = fv.simulate(system(["D(x) = switch(abs(x) <= 1, 1, -2)*x"], 0.5), 3)
    assert run.state[:, 0] == pytest.approx(np.minimum(0.5 * np.exp(run.time), 1), abs=1e-8)


def test_a_delayed_activation_repeats_its_value_on_the_surface():
    """x slides from t = 1, with sign(x) at 1/2."""
    run = fv.simulate(system(["D(x) = 0.5 - sign(x)", "D(y) = sign(x(t - 2))"], [0.5, 0]), 5)
    assert run.state[-1] == pytest.approx([0, 4], abs=1e-8)


def test_a_staircase():
    """x waits on each whole number n until t reaches n, and then climbs as (t - n)^2/2."""
    run = fv.simulate(system(["D(x) = t - floor(x)"], 0), 2)
    assert run.state[-1, 0] == pytest.approx(1 + (1 - (math.sqrt(2) - 1) ** 2) / 2, abs=1e-8)


@pytest.mark.parametrize("time", ["continuous", "discrete"])
@pytest.mark.parametrize(("term", "value"), [("sign(x)", 0), ("step(x)", 1), ("floor(x + 2)", 2)])
def test_a_state_that_rests_on_a_surface_gives_the_plain_value(time, term, value):
    run = fv.simulate(system(["D(x) = -x", f"D(y) = {term}"], 0, time=time), 3)
    assert run.state[-1] == pytest.approx([0, 3 * value], abs=1e-8)


def test_a_gap_that_is_flat_at_zero():
    run = fv.simulate(system(["D(x) = -1", "D(y) = sign(relu(x))"], [1, 0]), 3)
    assert run.state[-1] == pytest.approx([-2, 1], abs=1e-8)


@pytest.mark.parametrize("power", [0.2, 0.5, 0.8])
def test_a_power_of_the_error_settles_in_finite_time(power):
    equations = ["D(x) = cos(t)", f"D(y) = cos(t) - sign(y - x)*abs(y - x)^{power}"]
    run = fv.simulate(system(equations, [0, 1]), 20)
    exact = np.maximum(1 - (1 - power) * run.time, 0) ** (1 / (1 - power))
    assert run.state[:, 1] - run.state[:, 0] == pytest.approx(exact, abs=1e-8)
    assert len(run.time) < 2000


def test_a_power_of_the_error_settles_in_few_steps_in_a_large_network():
    start = np.linspace(0.2, 1, 10)
    model = fv.System(
        time="continuous",
        order=1,
        states={"x": 10, "y": 10},
        equations=["D(x) = cos(t)", "D(y) = cos(t) - sign(y - x).*abs(y - x).^0.5"],
        initial={"x": 0, "y": start},
    )
    run = fv.simulate(model, 3)
    exact = np.maximum(np.sqrt(start) - run.time[:, None] / 2, 0) ** 2
    assert run.state[:, 10:] - run.state[:, :10] == pytest.approx(exact, abs=1e-8)
    assert len(run.time) < 5000


@pytest.mark.parametrize("size", [1, 20])
def test_an_impulse_throws_the_state_off_the_surface(size):
    kicks = {"every": 2, "add": -1.5, "memory": "keep"}
    run = fv.simulate(system(["D(x) = -sign(x)"], 1, states={"x": size}, impulses=kicks), 5)
    assert run.state[-1] == pytest.approx(-0.5, abs=1e-9)


@pytest.mark.parametrize("size", [1, 170])
def test_a_discrete_step_is_a_soft_threshold(size):
    steps, order = 60 if size == 1 else 8, 0.7
    g = np.cumprod(np.append(1, (np.arange(1, steps) - order) / np.arange(1, steps)))
    x = [3.0]
    for k in range(1, steps + 1):
        pushed = g[k - 1] * x[0] + sum((g[j - 1] - g[j]) * x[k - j] for j in range(1, k)) + math.sin(k)
        x.append(math.copysign(max(abs(pushed) - 0.7, 0), pushed) / 2)
    model = system(["D(x) = -x + sin(t) - 0.7*sign(x)"], 3, order, "discrete", states={"x": size})
    assert fv.simulate(model, steps).state[:, -1] == pytest.approx(x, abs=1e-10)
    assert 0 < x.count(0) < steps


@pytest.mark.slow
def test_switching_times_that_pile_up_are_reported():
    """The twisting controller reaches the origin at t = 4.46, after infinitely many turns."""
    with pytest.raises(fv.SimulationError, match="pile up") as caught:
        fv.simulate(system(["D(x) = y", "D(y) = -2*sign(x) - sign(y)"], [1, 0]), 10, tol=1e-10)
    assert caught.value.time == pytest.approx(4.46, abs=0.05)


def test_a_spiral_ends_on_two_surfaces_at_once():
    """|x| + |y| falls at the rate 2, through infinitely many turns."""
    run = fv.simulate(system(["D(x) = -sign(x) + 3*sign(y)", "D(y) = -3*sign(x) - sign(y)"], [1, 1]), 2)
    assert np.abs(run.state).sum(axis=1) == pytest.approx(np.maximum(2 - 2 * run.time, 0), abs=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_each_discrete_step_solves_its_inclusion(seed):
    weights = np.random.default_rng(seed).normal(size=(3, 3)).round(2)
    keys = {"states": {"x": 3}, "parameters": {"A": weights}}
    run = fv.simulate(system(["D(x) = -x + A*sign(x) + sin(t)"], 1, 1, "discrete", **keys), 25)
    x = run.state
    signs = np.linalg.solve(weights, (2 * x[1:] - x[:-1] - np.sin(run.time[1:, None])).T).T
    assert np.abs(signs).max() <= 1 + 1e-8
    assert signs * x[1:] == pytest.approx(np.abs(x[1:]), abs=1e-8)


@pytest.mark.parametrize(
    "equations",
    [
        ["D(x, 0.9) = -x - (eye(3) + A)*sign(x)", "D(y, 0.9) = x - y"],
        ["D(x, 0.6) = -x - 0.5*sign(x + y)", "D(y, 0.95) = -y - (eye(3) + A)*sign(x + y)"],
        ["D(x - 0.2*x(t - 1), 0.9) = -x + A*tanh(x) - sign(x)", "D(y, 0.9) = x - y"],
    ],
)
def test_the_iteration_for_large_networks_slides_as_newtons_does(equations, monkeypatch):
    model = fv.System(
        time="continuous",
        states={"x": 3, "y": 3},
        equations=equations,
        parameters={"A": [[0, 0.2, -0.1], [-0.3, 0, 0.1], [0.2, 0.1, 0]]},
        initial={"x": [0.1, -0.2, 0.3], "y": 0.05},
    )
    times = np.linspace(0, 0.8, 9)
    expected = fv.simulate(model, 0.8, times=times).state
    monkeypatch.setattr("fracverify.simulation.implicit._DENSE_UNKNOWNS", 0)
    assert np.abs(fv.simulate(model, 0.8, times=times).state - expected).max() < 1e-8


def test_a_discrete_step_places_hundreds_of_coupled_switches():
    random = np.random.default_rng(200)
    weights = (0.5 * np.eye(200) + random.normal(size=(200, 200)) / 150).round(3)
    start = random.uniform(-1, 1, 200).round(3)
    model = fv.Hopfield(
        time="discrete", order=0.9, decay=0.5, weights=-weights, activation="sign", initial=start
    )
    x = fv.simulate(model, 1).state[1]
    levels, is_off = np.linalg.solve(weights, start - 1.5 * x), np.abs(x) > 1e-9
    assert 50 < is_off.sum() < 150
    assert np.abs(levels).max() < 1 + 1e-8
    assert np.abs(levels - np.sign(x))[is_off].max() < 1e-8
