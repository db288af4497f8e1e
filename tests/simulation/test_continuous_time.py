import math

import mpmath
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import erfcx

import fracverify as fv

W = np.array([[1.2, -1.4, 1.4], [-0.8, 0.6, 0.6], [0.3, 0.3, -0.2]])


def scalar(field, order, initial=1, **keys):
    return fv.System(time="continuous", order=order, states=["x"], field=[field], initial=initial, **keys)


def half_decay(t):
    """The solution of D^(1/2) x = -x from 1."""
    return erfcx(np.sqrt(np.maximum(t, 0)))


def error(run, exact):
    return np.abs(run.state[:, 0] - exact).max()


def jumps_passed(run):
    """How many impulses lie behind each row."""
    return np.append(0, np.cumsum(np.diff(run.time) == 0))


@pytest.mark.parametrize("rate", [1, 1e6])
@pytest.mark.parametrize("tol", [1e-3, 1e-8, 1e-12])
def test_closed_forms_stiff_or_not(rate, tol):
    half, whole = (fv.simulate(scalar(f"-{rate}*x", order), 10, tol=tol) for order in (0.5, 1))
    assert error(half, erfcx(rate * np.sqrt(half.time))) < tol
    assert error(whole, np.exp(-rate * whole.time)) < tol
    assert (half.time[0], half.time[-1]) == (0, 10)
    assert np.all(np.diff(half.time) > 0)


def test_growth_and_oscillation():
    saddle = fv.simulate(fv.Linear(time="continuous", order=1, matrix=[[0, 1], [1, 0]], initial=[1, 0]), 20)
    circle = fv.simulate(fv.Linear(time="continuous", order=1, matrix=[[0, 1], [-1, 0]], initial=[1, 0]), 300)
    rising = fv.simulate(scalar("x", 0.5, 1e-9), 20)
    assert saddle.state[:, 0] == pytest.approx(np.cosh(saddle.time), rel=1e-8)
    assert error(circle, np.cos(circle.time)) < 1e-8
    assert rising.state[:, 0] == pytest.approx(1e-9 * erfcx(-np.sqrt(rising.time)), rel=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_the_error_is_under_the_tolerance_for_random_orders(seed):
    random = np.random.default_rng(seed)
    order, tol = round(random.uniform(0.05, 1), 3), 10.0 ** -random.integers(4, 12)
    # Built so that x = 1 + t^order + t^2/4.
    wanted = "(1 + t^alpha + t^2/4)"
    derivative = "gamma(1 + alpha) + t^(2 - alpha)/(2*gamma(3 - alpha))"
    run = fv.simulate(scalar(f"{derivative} + {wanted}^3 - x^3", order), 2, tol=tol)
    assert error(run, 1 + run.time**order + run.time**2 / 4) < tol


def test_an_order_per_state_at_the_times_asked_for():
    def exact(t):
        # The Laplace transform of the second state, driven by the first.
        return mpmath.invertlaplace(lambda s: s**-0.7 / (s**0.3 + 1) / (s**0.9 + 500) * 500, t)

    model = fv.Linear(time="continuous", order=[0.3, 0.9], matrix=[[-1, 0], [500, -500]], initial=[1, 0])
    run = fv.simulate(model, 1e4, times=[1e-9, 3, 0.01])
    assert run.time.tolist() == [1e-9, 0.01, 3, 1e4]
    assert run.state[:, 1] == pytest.approx([float(exact(t)) for t in run.time], abs=1e-8)


def test_a_cohen_grossberg_net_with_kinks_against_scipy():
    def field(t, x):
        return -(2 + np.sin(x)) * ((2 + np.cos(t)) * x - W @ np.clip(x, -1, 1) - 3 * np.sin(t))

    keys = {"amplification": "2 + sin(x)", "behaviour": "(2 + cos(t))*x", "input": "3*sin(t)"}
    model = fv.CohenGrossberg(order=1, weights=W, activation="saturation", initial=[2, 0, -3], **keys)
    run = fv.simulate(model, 6, times=np.arange(7))
    peer = solve_ivp(field, (0, 6), [2, 0, -3], "DOP853", run.time, rtol=1e-13, atol=1e-13)
    assert run.state == pytest.approx(peer.y.T, abs=2e-8)


@pytest.mark.parametrize(("order", "lag"), [(0.2, 1), (0.7, 0.3), (1, 0.01)])
def test_a_delay_by_the_method_of_steps(order, lag):
    run = fv.simulate(scalar(f"-x(t - {lag})", order), 3)
    exact = sum(
        (-1) ** k * np.maximum(run.time - (k - 1) * lag - 1e-14, 0) ** (k * order) / math.gamma(k * order + 1)
        for k in range(1, 40)
    )
    assert error(run, 1 + exact) < 1e-8


def test_a_lag_that_varies_and_vanishes():
    run, order = fv.simulate(scalar("-x(t - t/2)", 0.6), 4), 0.6
    terms = (
        (-1) ** k * 0.5 ** (order * k * (k - 1) / 2) * run.time ** (k * order) / math.gamma(k * order + 1)
        for k in range(30)
    )
    assert error(run, sum(terms)) < 1e-8


def test_several_delays_read_the_history():
    # Built so that x = 2 + t, before 0 too.
    field = "2*sqrt(t/pi) + x(t - 1) - 3*x(t - (1 + sin(t))) + 2*t + 2 - 3*sin(t)"
    run = fv.simulate(scalar(field, 0.5, "2 + t"), 6)
    assert error(run, 2 + run.time) < 1e-7


@pytest.mark.parametrize(
    ("drive", "edges"),
    [
        ("step(t - 1.25) - step(t - 1.2501)", [(1.25, 1), (1.2501, -1)]),
        ("floor(t)", [(1, 1), (2, 1), (3, 1)]),
        ("sign(sin(pi*t))", [(0, 1), (1, -2), (2, 2), (3, -2)]),
    ],
)
def test_a_discontinuous_input(drive, edges):
    run = fv.simulate(scalar(f"-x + {drive}", 0.5, 0), 3.5, times=np.arange(0.03, 3.5, 0.1))
    assert error(run, sum(size * (1 - half_decay(run.time - edge)) for edge, size in edges)) < 1e-8


def test_a_narrow_smooth_pulse_is_not_stepped_over():
    run = fv.simulate(scalar("1000*exp(-(1000*(t - 50))^2)", 1, 0), 100)
    assert run.state[-1, 0] == pytest.approx(math.sqrt(math.pi), abs=1e-8)


def test_a_function_with_jumps_that_are_found_or_named():
    found = fv.simulate(lambda t, x: -x + (t > 1.2345), 3, order=0.5, initial=0)
    named = fv.solve(lambda t, x: -x + (1 < t < 1.0001), 0.5, 0, 3, breaks=[1, 1.0001])
    assert error(found, 1 - half_decay(found.time - 1.2345)) < 1e-8
    assert error(named, half_decay(named.time - 1.0001) - half_decay(named.time - 1)) < 1e-8


def test_kept_memory_superposes_the_jumps():
    run = fv.simulate(scalar("-x", 0.5, impulses={"every": 0.1, "gain": "-1/k", "memory": "keep"}), 3)
    moments, sizes = np.arange(31) / 10, [1.0]
    for k in range(1, 31):
        sizes.append((-1 / k - 1) * (half_decay(moments[k] - moments[:k]) @ sizes))
    acting = np.arange(31) <= jumps_passed(run)[:, None]
    assert run.impulse_times.tolist() == moments[1:].tolist()
    assert error(run, (half_decay(run.time[:, None] - moments) * acting) @ sizes) < 1e-8


def test_restarted_memory_repeats_itself():
    impulses = {"every": 1, "gain": 2, "memory": "restart"}
    for run in (
        fv.simulate(scalar("-x", 0.5, impulses=impulses), 4.5, times=[0.5, 2, 2.000001]),
        fv.solve(lambda t, x: -x, 0.5, 1, 4.5, impulses=impulses),
    ):
        passed = jumps_passed(run)
        assert passed[-1] == 4
        assert error(run, (2 * half_decay(1)) ** passed * half_decay(run.time - passed)) < 1e-8


def test_surfaces_are_located():
    impulses = {"surface": "norm(x) + k", "gain": 3, "memory": "restart"}
    run = fv.simulate(scalar("-x", 0.5, impulses=impulses), 6)
    moments, size = [0.0], 1.0
    for k in range(1, len(run.impulse_times) + 1):
        moments.append(
            brentq(lambda t, k=k, x=size: t - k - x * half_decay(t - moments[-1]), k, 99, xtol=1e-14)
        )
        size *= 3 * half_decay(moments[-1] - moments[-2])
    assert len(moments) == 6
    assert run.impulse_times == pytest.approx(moments[1:], abs=1e-8)
    assert run.state[-1, 0] == pytest.approx(size * half_decay(6 - moments[-1]), abs=1e-8)


def test_surfaces_that_a_jump_passes_fire_once_each_in_order():
    impulses = {"surface": "x + k", "gain": "1/(k + 1)", "memory": "keep"}
    run = fv.simulate(scalar("0", 0.7, 6, impulses=impulses), 7.001)
    assert run.impulse_times == pytest.approx([7] * 6, abs=1e-8)
    assert run.state[-1, 0] == pytest.approx(6 / math.factorial(7))


def test_impulses_on_the_error_restart_the_drive_too():
    impulses, controller = {"every": 1, "gain": 0.5, "memory": "restart"}, {"feedback": 2, "impulses": True}
    run = fv.simulate(
        fv.Linear(time="continuous", order=0.5, matrix=[[-1]], impulses=impulses, controller=controller), 2.5
    )
    passed = jumps_passed(run)
    gap = -((0.5 * erfcx(3)) ** passed) * erfcx(3 * np.sqrt(run.time - passed))
    assert error(run, half_decay(1) ** passed * half_decay(run.time - passed)) < 1e-8
    assert run.state[:, 1] - run.state[:, 0] == pytest.approx(gap, abs=1e-8)


@pytest.mark.parametrize("stiffness", [0.3, 1e4])
def test_a_large_net(stiffness):
    matrix = stiffness * (np.eye(40, k=1) + np.eye(40, k=-1) - 2 * np.eye(40))
    run = fv.simulate(fv.Linear(time="continuous", order=0.5, matrix=matrix), 2)
    values, vectors = np.linalg.eigh(matrix)
    exact = (erfcx(-values * np.sqrt(run.time[:, None])) * vectors.sum(axis=0)) @ vectors.T
    assert run.state == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize(
    ("model", "complaint", "moment"),
    [
        (scalar("x^2", 1), "blows up", 1),
        (scalar("50*x", 0.1), "blows up", 280 * math.log(10) / 50**10),
        (scalar("sqrt(2 - t)", 0.5), "cannot be reached", 2),
        (scalar("-x", 1, impulses={"surface": "1/k", "gain": 1, "memory": "keep"}), "pile up", 1),
    ],
)
def test_a_run_that_cannot_go_on_gives_the_time(model, complaint, moment):
    with pytest.raises(fv.SimulationError, match=complaint) as caught:
        fv.simulate(model, 5)
    assert caught.value.time == pytest.approx(moment, rel=0.01, abs=0)


def test_a_negative_lag_is_refused():
    with pytest.raises(fv.InputError, match=r"lag .* at t = 3\.14"):
        fv.solve(lambda t, x, past: -past[0], 0.5, [1], 5, lags=["sin(t)"])


@pytest.mark.parametrize("order", [0.1, 0.3])
def test_a_time_just_after_an_echo_is_accurate(order):
    run = fv.simulate(scalar("-x(t - 1)", order), 2.5, times=[1 + 2**-30, 2 + 2**-20])
    terms = (
        (-1) ** k * np.maximum(run.time - k + 1, 0) ** (k * order) / math.gamma(k * order + 1)
        for k in (1, 2, 3)
    )
    assert error(run, 1 + sum(terms)) < 1e-8


def test_a_transient_of_extreme_speed():
    run = fv.simulate(scalar("-x^3", 1, 1e15), 2)
    assert run.state[:, 0] == pytest.approx((1e-30 + 2 * run.time) ** -0.5, rel=1e-7)


@pytest.mark.parametrize(
    ("field", "initial", "until", "exact"),
    [
        (["0", "x*z^2", "z"], [1, 1, 1], 50, (math.exp(100) + 1) / 2),
        (["-x", "sqrt(x)*exp(t)"], [2, 1], 80, 1 + math.sqrt(8) * math.expm1(40)),
        (["-x", "sqrt(x(t - 1))*exp(t)"], ["exp(-t)", 0], 80, 2 * math.exp(0.5) * math.expm1(40)),
        (["-x", "log(x)"], [1, 0], 200, -20_000),
        (["-x", "sqrt(x)"], [2, 1], 2000, 1 + math.sqrt(8)),
        (["-x", "y"], [1, 1e-30], 60, 1e-30 * math.exp(60)),
        (["-x", "-1e20*y^2"], [1e20, 1e-20], 9, 1e-21),
        (["x", "y", "x/3*3 - y - z"], [1, 1, 1], 60, math.exp(60)),
        (["sin(t)^2 + cos(t)^2 - 1", "-y/50"], [1e-25, 1], 50, math.exp(-1)),
    ],
)
def test_states_of_very_different_sizes(field, initial, until, exact):
    model = fv.System(time="continuous", order=1, states=[*"xyz"][: len(field)], field=field, initial=initial)
    assert fv.simulate(model, until).state[-1, 1] == pytest.approx(exact, rel=1e-7, abs=0)


def test_a_function_with_states_of_very_different_sizes():
    run = fv.solve(lambda t, x: [0, x[0] * x[2] ** 2, x[2]], 1, [1, 1, 1], 50)
    assert run.state[-1] == pytest.approx([1, (math.exp(100) + 1) / 2, math.exp(50)], rel=1e-7)


def test_robertson_s_stiff_reaction_against_scipy():
    def rates(t, x):
        return np.array([[-0.04, 1e4, 0], [0.04, -1e4, -3e7], [0, 0, 3e7]]) @ [x[0], x[1] * x[2], x[1] ** 2]

    field = ["-0.04*x + 1e4*y*z", "0.04*x - 1e4*y*z - 3e7*y^2", "3e7*y^2"]
    model = fv.System(time="continuous", order=1, states=[*"xyz"], field=field, initial=[1, 0, 0])
    run = fv.simulate(model, 1e11)
    peer = solve_ivp(rates, (0, 1e11), [1, 0, 0], "LSODA", rtol=1e-10, atol=1e-18)
    assert run.state[-1] == pytest.approx(peer.y[:, -1], abs=1e-9)
    assert len(run.time) < 2000


def test_a_large_state_is_not_taken_for_a_blow_up():
    model = fv.System(time="continuous", order=1, states=["x", "y"], field=["x", "sqrt(20 - t)"], initial=1)
    with pytest.raises(fv.SimulationError, match="cannot be reached at t = 20"):
        fv.simulate(model, 30)


@pytest.mark.parametrize("order", [0.5, 1])
@pytest.mark.parametrize("start", [3.3, 50.01, 99.8])
def test_a_pulse_of_a_thousandth_of_the_run_is_seen_unaided(order, start):
    run = fv.solve(lambda t, x: [10.0 * (start < t < start + 0.1)], order, [0], 100)
    exact = 10 * ((100 - start) ** order - (99.9 - start) ** order) / math.gamma(1 + order)
    assert run.state[-1, 0] == pytest.approx(exact, abs=1e-8)


def test_a_pulse_that_a_state_sets_off_is_seen():
    field = ["1", "exp(-1000*(x - 50)*(x - 50))"]
    run = fv.simulate(fv.System(time="continuous", order=1, states=["x", "y"], field=field, initial=0), 100)
    assert run.state[-1, 1] == pytest.approx(math.sqrt(math.pi / 1000), abs=1e-8)
