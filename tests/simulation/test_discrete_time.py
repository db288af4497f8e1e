import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import fsolve

import fracverify as fv
from fracverify.simulation.nabla_memory import nabla_modes

W = np.array([[1.2, -1.4, 1.4], [-0.8, 0.6, 0.6], [0.3, 0.3, -0.2]])
START = np.array([1, -2, 1.5])


def net(**keys):
    given = {"order": 0.7, "decay": 3.5, "weights": W, "activation": "tanh", "input": 0.2, "initial": START}
    return fv.Hopfield(time="discrete", **given | keys)


def reference(field, orders, start, steps, jump=lambda k, last, ordinary: ordinary):
    """The definition, in O(N^2). The field takes the step, the unknown and all earlier states."""
    counts = np.arange(1, steps + 1)[:, None]
    g = np.vstack([np.ones(len(start)), np.cumprod((counts - np.ones(len(start)) * orders) / counts, axis=0)])
    states = [np.array(start, dtype=float)]
    for k in range(1, steps + 1):
        memory = g[k - 1] * states[0] + sum((g[j - 1] - g[j]) * states[k - j] for j in range(1, k))
        equation = lambda x, k=k, memory=memory: x - memory - field(k, x, states)  # noqa: E731
        ordinary = fsolve(equation, states[-1], xtol=1e-13, full_output=True)[0]
        states.append(jump(k, states[-1], ordinary))
    return np.array(states)


def plain(k, x, states):
    return -3.5 * x + W @ np.tanh(x) + 0.2


@pytest.mark.parametrize("order", [0, 0.01, 0.5, 0.96, 1])
def test_the_modes_give_the_weights(order):
    steps, lags = 100_000, np.array([2, 3, 50, 100_000])
    counts = np.arange(1, steps)
    weights = order * np.cumprod(np.append(1, (counts - order) / (counts + 1)))
    ratios, shares = nabla_modes(np.array([float(order)]), steps)
    assert (shares * ratios ** (lags[:, None] - 2)).sum(axis=1) == pytest.approx(weights[lags - 1], rel=1e-10)


def test_the_decay_has_its_exact_values():
    run = fv.simulate(fv.Linear(time="discrete", order=0.5, matrix=[[-0.5]]), 4)
    exact = [1, Fraction(2, 3), Fraction(5, 9), Fraction(53, 108), Fraction(289, 648)]
    assert run.time.tolist() == [0, 1, 2, 3, 4]
    assert run.state[:, 0] == pytest.approx(np.array(exact, dtype=float), rel=1e-12)


def test_an_order_per_state_with_data_that_vary():
    orders = [0.2, 1, 0.85]
    run = fv.simulate(net(order=orders, decay="3 + cos(t)", input=["sin(t)", 0, 1]), 80)
    expected = reference(
        lambda k, x, _: -(3 + np.cos(k)) * x + W @ np.tanh(x) + [np.sin(k), 0, 1], orders, START, 80
    )
    assert run.state == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("schedule", "steps"),
    [
        ({"every": 5}, [5, 10, 15]),
        ({"every": 7, "first": 1}, [1, 8, 15]),
        ({"times": [2, 3, 11, 99]}, [2, 3, 11]),
        ({"min_gap": 6, "max_gap": 9}, [6, 12]),
    ],
)
def test_each_schedule(schedule, steps):
    def jump(k, last, ordinary):
        return np.array([1 / (steps.index(k) + 2), -0.5, 2]) * last if k in steps else ordinary

    run = fv.simulate(net(impulses=schedule | {"gain": ["1/(k + 1)", -0.5, 2]}), 15)
    assert run.impulse_times.tolist() == steps
    assert run.state == pytest.approx(reference(plain, 0.7, START, 15, jump), abs=1e-10)


@pytest.mark.parametrize(("lag", "value"), [(3, lambda k: 3), ("mod(t, 4)", lambda k: k % 4)])
def test_delays_read_the_history_the_past_and_the_present(lag, value):
    def field(k, x, states):
        moment = k - value(k)
        past = x if moment == k else states[moment] if moment >= 0 else START + moment
        return plain(k, x, states) + 0.5 * W.T @ np.sin(past)

    delays = [{"weights": 0.5 * W.T, "lag": lag, "activation": "sin"}]
    run = fv.simulate(net(delays=delays, initial=[f"{x} + t" for x in START]), 30)
    assert run.state == pytest.approx(reference(field, 0.7, START, 30), abs=1e-10)


@pytest.mark.parametrize("on_error", [True, False])
def test_a_controller(on_error):
    def field(k, both, states):
        x, y = both[:3], both[3:]
        return np.append(plain(k, x, states), plain(k, y, states) - 2 * (y - x))

    def jump(k, last, ordinary):
        if k % 4:
            return ordinary
        return np.append(ordinary[:3], ordinary[:3] + 0.5 * (last[3:] - last[:3])) if on_error else 0.5 * last

    controller = {"feedback": 2, "impulses": on_error, "initial": 4}
    run = fv.simulate(net(impulses={"every": 4, "gain": 0.5}, controller=controller), 70)
    assert run.names == ("x1", "x2", "x3", "y1", "y2", "y3")
    assert run.state == pytest.approx(reference(field, 0.7, [*START, 4, 4, 4], 70, jump), abs=1e-10)


def test_a_system_and_a_function_agree_with_the_definition():
    def field(k, x, states):
        return np.array([-(x[0] ** 3) + x[1], -x[0] - x[1] + 0.3 * states[max(k - 2, 0)][0]])

    expected = reference(field, 0.6, [2, 1], 25)
    formulas = ["-x^3 + y", "-x - y + 0.3*x(t - 2)"]
    system = fv.System(time="discrete", order=0.6, states=["x", "y"], field=formulas, initial=[2, 1])
    function = fv.solve(lambda t, x, past: field(2, x, past), 0.6, [2, 1], 25, time="discrete", lags=[2])
    assert fv.simulate(system, 25).state == pytest.approx(expected, abs=1e-10)
    assert function.state == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("strength", [0.4, 30])
def test_a_large_net_satisfies_its_steps(strength):
    half = np.random.default_rng(0).normal(size=(170, 170)).round(2) / 20
    weights = strength * (half - half.T)
    x = fv.simulate(net(order=1, decay=1, weights=weights, initial=1), 5).state
    assert x[1:] - x[:-1] == pytest.approx(-x[1:] + np.tanh(x[1:]) @ weights.T + 0.2, abs=1e-9)


@pytest.mark.parametrize(
    ("weights", "activation", "function"),
    [
        ([[0, 1e4], [-1e4, 0]], "saturation", lambda x: np.clip(x, -1, 1)),
        ([[0, 50], [-50, 0]], "relu", lambda x: np.maximum(x, 0)),
        ([[-1e4]], "tanh", np.tanh),
        ([[1.9]], "tanh", np.tanh),
        ([[7, 1], [0, 4]], "x", lambda x: x),
    ],
)
def test_a_unique_step_need_not_be_a_contraction(weights, activation, function):
    model = net(order=1, decay=1, weights=weights, activation=activation, input="9*sin(t)", initial=5)
    run = fv.simulate(model, 100)
    x, drive = run.state, 9 * np.sin(run.time[1:, None])
    assert x[1:] - x[:-1] == pytest.approx(-x[1:] + function(x[1:]) @ np.transpose(weights) + drive, abs=1e-7)
    assert run.notes == ()


@pytest.mark.parametrize(
    "model",
    [
        net(decay=1, weights=[[5]], initial=1),
        net(decay=1, weights=[[5]], initial=0, input=0),
        net(decay=1, weights=[[0, 5], [5, 0]], initial=0.1, activation="saturation"),
        net(decay=1, weights=np.diag([0] * 11 + [5]), initial=1),
        net(decay=1, weights=[[0]], initial=1, delays=[{"weights": [[5]], "lag": "abs(t - 1)"}]),
        fv.Linear(time="discrete", order=0.5, matrix=[[1]]),
        fv.Linear(time="discrete", order=0.5, matrix=[[1]], initial=0),
        fv.Linear(time="discrete", order=0.5, matrix=[[0.7, 0.3], [0.3, 0.7]], initial=[1, 2]),
        fv.System(time="discrete", order=0.5, states=["x"], field=["x^2"], initial=1),
    ],
)
def test_a_step_with_several_solutions_or_none_is_reported(model):
    with pytest.raises(fv.SimulationError, match="step 1 has no unique solution") as caught:
        fv.simulate(model, 10)
    assert caught.value.time == 1


def test_uniqueness_is_judged_step_by_step():
    keys = {"order": 1, "decay": 1, "weights": [[5]], "initial": 10}
    assert "search" in fv.simulate(net(input=0, **keys), 300).notes[0]
    assert "step 152 has another" in fv.simulate(net(input="-3*step(t - 151)", **keys), 300).notes[0]
    with pytest.raises(fv.SimulationError, match="step 1 has no unique solution"):
        fv.solve(lambda t, x: -x + 5 * np.tanh(x), 0.5, 1, 10, time="discrete")


@pytest.mark.parametrize("rate", [0.1, 2])
def test_the_branch_from_the_last_state_is_followed(rate):
    """At rate 2 the other root is the nearer one, and Newton's iteration leads to it."""
    keys = {"time": "discrete", "order": 0.9, "initial": [0.1, 0.1]}
    formulas = [f"{rate}*x*(1 - x)", f"{rate}*y*(1 - y)"]
    first = (rate - 1 + np.sqrt((rate - 1) ** 2 + 0.4 * rate)) / (2 * rate)
    for run in (
        fv.simulate(fv.System(states=["x", "y"], field=formulas, **keys), 90),
        fv.solve(lambda t, x: rate * x * (1 - x), until=3, **keys),
    ):
        assert run.state[1] == pytest.approx([first, first], rel=1e-11)
        assert np.all(np.diff(run.state, axis=0) > 0)
        assert "follows the branch" in run.notes[0]


def test_a_large_state_leaves_a_small_one_its_digits():
    formulas = ["x/2", "-y^3", "x*y - z"]
    model = fv.System(time="discrete", order=1, states=["x", "y", "z"], field=formulas, initial=[1e20, 1, 0])
    alone = reference(lambda k, y, _: -(y**3), 1, [1], 60)
    assert fv.simulate(model, 60).state[:, 1] == pytest.approx(alone[:, 0], rel=1e-9)


def test_overflow_is_reported_with_its_step():
    with pytest.raises(fv.SimulationError, match="blows up") as caught:
        fv.simulate(fv.Linear(time="discrete", order=1, matrix=[[0.9]]), 1000)
    assert caught.value.time in (300, 301)


@pytest.mark.parametrize(("lag", "complaint"), [("t/2", "is 0.5 at t = 1"), ("3 - t", "is -1 at t = 4")])
def test_a_lag_must_be_a_whole_number_of_steps(lag, complaint):
    with pytest.raises(fv.InputError, match=complaint):
        fv.solve(lambda t, x, past: -past[0], 0.5, [1], 10, time="discrete", lags=[lag])


def test_chosen_steps_need_no_memory_for_the_others():
    model = net(input="sin(t)", delays=[{"weights": W / 9, "lag": 700}], impulses={"times": [9], "gain": 2})
    full = fv.simulate(model, 400_000)
    tracemalloc.start()
    part = fv.simulate(model, 400_000, times=[70_000, 3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert part.time.tolist() == [3, 8, 9, 70_000, 400_000]
    assert np.array_equal(part.state, full.state[part.time])
    assert peak < full.state.nbytes / 2


def test_a_field_that_stops_being_stiff():
    formula = fv.simulate(net(order=1, decay="1 + 1e15*step(3 - t)", weights=[[0]], initial=1, input="t"), 5)
    function = fv.solve(lambda t, x: t - (1 + 1e15 * (t <= 3)) * x, 1, 1, 5, time="discrete")
    for run in (formula, function):
        assert run.state[4:, 0] == pytest.approx([2, 3.5])
