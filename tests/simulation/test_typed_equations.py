"""Each feature of typed equations, against a closed form or a Laplace inversion."""

import math

import mpmath
import numpy as np
import pytest
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.special import erfcx

import fracverify as fv


def system(equations, initial=1, order=1, time="continuous", **keys):
    keys.setdefault("states", [*"xyz"][: len(equations)])
    return fv.System(time=time, order=order, equations=equations, initial=initial, **keys)


def inverted(transform, times):
    return [float(mpmath.invertlaplace(transform, t)) for t in times]


@pytest.mark.parametrize("order", [0.6, 1])
@pytest.mark.parametrize(
    ("density", "end", "transform"),
    [
        ("exp(-s)", "inf", lambda s: 1 / (s + 1)),
        ("s*exp(-s)", "inf", lambda s: 1 / (s + 1) ** 2),
        ("1/(1 + s)^2", "inf", lambda s: 1 - s * mpmath.exp(s) * mpmath.e1(s)),
        ("exp(-s)*s^-0.5/sqrt(pi)", "inf", lambda s: (s + 1) ** -0.5),
        ("1000*exp(-1000*s)", 50, lambda s: 1000 / (s + 1000)),
    ],
)
def test_a_distributed_delay_of_unit_mass(order, density, end, transform):
    def solution(s):
        return (s ** (order - 1) + (1 - transform(s)) / s) / (s**order + 2 - transform(s))

    run = fv.simulate(
        system([f"D(x) = -2*x + integral({density}*x(t - s), s, 0, {end})"], order=order), 5, times=[1]
    )
    assert run.state[:, 0] == pytest.approx(inverted(solution, run.time), abs=1e-8)


def test_an_integral_from_the_start():
    run = fv.simulate(system(["D(x) = -integral(x(s), s, 0, t)"]), 40)
    assert run.state[:, 0] == pytest.approx(np.cos(run.time), abs=1e-8)


@pytest.mark.parametrize(("near", "far"), [("0", "2"), ("0.3", "0.31"), ("0.2", "(1 + sin(t)/2)")])
def test_a_finite_window_over_a_history_that_swings(near, far):
    """Built so that x = cos(3 t), before 0 too."""
    window = f"(sin(3*(t - {near})) - sin(3*(t - {far})))/3"
    equation = f"D(x) = -3*sin(3*t) - integral(x(t - s), s, {near}, {far}) + {window}"
    run = fv.simulate(system([equation], "cos(3*t)"), 4)
    assert run.state[:, 0] == pytest.approx(np.cos(3 * run.time), abs=1e-8)


def test_a_nonlinear_distributed_delay_against_its_extra_state():
    weights = np.array([[0.5, -2], [1.5, 0.3]])
    equation = "D(x) = -x + A*integral(exp(-2*s)*tanh(x(t - s)), s, 0, inf) + sin(t)"
    model = system([equation], {"x": [1, -2]}, states={"x": 2}, parameters={"A": weights})
    run = fv.simulate(model, 30, times=np.arange(31))

    def rates(t, y):
        return np.append(-y[:2] + weights @ y[2:] + np.sin(t), np.tanh(y[:2]) - 2 * y[2:])

    start = [1, -2, *np.tanh([1, -2]) / 2]
    peer = solve_ivp(rates, (0, 30), start, "DOP853", run.time, rtol=1e-12, atol=1e-12)
    assert run.names == ("x1", "x2")
    assert run.state == pytest.approx(peer.y[:2].T, abs=1e-8)


def test_a_history_that_outgrows_the_kernel_is_refused():
    with pytest.raises(fv.InputError, match="far in the past"):
        fv.simulate(system(["D(x) = integral(exp(-s)*x(t - s), s, 0, inf)"], "exp(-2*t)"), 1)


@pytest.mark.parametrize("order", [0.3, 0.8, 1])
@pytest.mark.parametrize("times", [None, [1 + 2**-20, 3 + 2**-12]])
def test_a_neutral_term_by_the_method_of_steps(order, times):
    run = fv.simulate(system(["D(x - 0.8*x(t - 1)) = 1"], 0, order), 5.5, times=times)
    echoes = sum(0.8**k * np.maximum(run.time - k - 1e-14, 0) ** order for k in range(6))
    assert run.state[:, 0] == pytest.approx(echoes / math.gamma(1 + order), abs=2e-8)


def test_a_neutral_term_echoes_an_impulse():
    impulses = {"times": [0.5], "add": 1, "memory": "keep"}
    run = fv.simulate(system(["D(x - 0.5*x(t - 1)) = 0"], 2, 0.7, impulses=impulses), 3, times=[1, 2])
    assert run.state[:, 0] == pytest.approx([2, 3, 3, 3.5, 3.75], abs=1e-8)


def test_a_discrete_neutral_term():
    x = [1.0, 1.0, 1.0]
    for _ in range(20):
        x.append((x[-1] + 0.5 * (x[-2] - x[-3])) / 2)
    assert fv.simulate(system(["D(x - 0.5*x(t - 2)) = -x"], time="discrete"), 20).state[
        :, 0
    ] == pytest.approx(x[2:])


def test_several_orders_hide_their_chain():
    def solution(s):
        return (s**0.8 + 0.3 * s**-0.2 + 0.5 * s**-0.1) / (s**1.8 + 0.5 * s**0.9 + 1)

    run = fv.simulate(system(["D(x, 1.8) + 0.5*D(x, 0.9) = -x"], initial_rate=0.3), 8, times=[1, 3])
    assert run.names == ("x",)
    assert run.state.T.tolist() == [pytest.approx(inverted(solution, run.time), abs=1e-8)]


def test_a_function_of_orders_up_to_two():
    run = fv.solve(lambda t, x: -x, [2, 0.5, 1.5], 1, 3, initial_rate=[1, 0, 0])
    last = inverted(lambda s: s**0.5 / (s**1.5 + 1), [3])[0]
    assert run.state[-1] == pytest.approx([math.cos(3) + math.sin(3), erfcx(3**0.5), last], abs=1e-8)


def test_delta_steps_are_explicit():
    x, g = [1.0], np.cumprod(np.append(1, (np.arange(1, 30) - 0.4) / np.arange(1, 30)))
    for k in range(1, 31):
        rates = [-0.3 * value - 0.1 * np.sign(value) for value in x]
        x.append(x[0] + g[:k] @ rates[::-1])
    run = fv.simulate(system(["D(x) = -0.3*x - 0.1*sign(x)"], order=0.6, time="delta"), 30)
    assert run.state[:, 0] == pytest.approx(x, abs=1e-10)


def test_a_class_says_which_member_it_took():
    run = fv.simulate(system(["D(x) = -f(x)"], define={"f": {"slopes": [0, 1]}}), 2)
    assert "f(x) = " in run.notes[0]
    assert "tanh(x)" in run.notes[0]
    assert run.state[:, 0] == pytest.approx(np.arcsinh(math.sinh(1) * np.exp(-run.time)), abs=1e-8)


def test_additive_jumps_superpose():
    impulses = {"every": 1, "add": "1/k", "memory": "keep"}
    run = fv.simulate(system(["D(x) = -x"], order=0.5, impulses=impulses), 3.5)
    exact = sum(erfcx((3.5 - k) ** 0.5) / max(k, 1) for k in range(4))
    assert run.state[-1, 0] == pytest.approx(exact, abs=1e-8)


def test_a_jump_formula():
    impulses = {"every": 1, "jump": ["y = y^2 + x"], "memory": "restart"}
    assert fv.simulate(system(["D(x) = 1", "D(y) = 0"], impulses=impulses), 2.5).state[-1] == pytest.approx(
        [3.5, 12]
    )


@pytest.mark.parametrize("order", [0.4, 1])
def test_a_threshold_resets_the_state(order):
    impulses = {"when": "x >= 1", "jump": ["x = 0"], "memory": "restart"}
    run = fv.simulate(system(["D(x) = 1"], 0, order, impulses=impulses), 4.2)
    period = math.gamma(1 + order) ** (1 / order)
    assert run.impulse_times == pytest.approx(period * np.arange(1, 4.2 / period), abs=1e-8)


def test_a_threshold_that_is_only_grazed_or_approached():
    impulses = {"when": "x >= 1", "jump": ["x = 0"], "memory": "keep"}
    grazed = fv.simulate(system(["D(x) = 1.001*cos(t)"], 0, impulses=impulses), 2)
    approached = fv.simulate(system(["D(x) = 1 - x"], 0, 0.9, impulses=impulses), 100)
    assert grazed.impulse_times == pytest.approx([math.asin(1 / 1.001)], abs=1e-7)
    assert len(approached.impulse_times) == 0


def test_a_ball_bounces_until_its_bounces_pile_up():
    ball = system(
        ["D(x) = y", "D(y) = -2"], [1, 0], impulses={"when": "x <= 0", "jump": ["y = -y/2"], "memory": "keep"}
    )
    assert fv.simulate(ball, 2.8).impulse_times == pytest.approx([1, 2, 2.5, 2.75], abs=1e-8)
    with pytest.raises(fv.SimulationError, match="pile up") as caught:
        fv.simulate(ball, 5)
    assert caught.value.time == pytest.approx(3, abs=1e-3)


def test_a_trigger_fires_for_as_long_as_it_holds():
    impulses = {"when": "x > 1", "gain": 0.5, "memory": "keep"}
    run = fv.simulate(system(["D(x) = 0"], 7, impulses=impulses), 1)
    assert (run.impulse_times.tolist(), run.state[-1, 0]) == ([0, 0, 0], 0.875)


def test_a_discrete_trigger_replaces_the_next_step():
    model = system(["D(x) = 0.3"], 0, time="discrete", impulses={"when": "x >= 1", "gain": 0})
    full, part = fv.simulate(model, 200), fv.simulate(model, 12, times=[2])
    assert full.state[:, 0] == pytest.approx(0.3 * (np.arange(201) % 5))
    assert full.impulse_times.tolist() == list(range(5, 201, 5))
    assert part.time.tolist() == [2, 4, 5, 9, 10, 12]
    assert part.state == pytest.approx(full.state[part.time])


@pytest.mark.parametrize("time", ["continuous", "discrete"])
@pytest.mark.parametrize("stiffness", [0.3, 1000])
def test_a_sparse_ring_stays_sparse(time, stiffness):
    """A wave on the ring is a mode."""
    size = 2500
    ring = sparse.diags([1.0, 1, -2, 1, 1], [1 - size, -1, 0, 1, size - 1], shape=(size, size)) * stiffness
    wave = np.tile([1, 0, -1, 0], size // 4)
    model = fv.Hopfield(time=time, order=0.5, decay=1, weights=ring.tocsr(), activation="x", initial=wave)
    rate = 1 + 2 * stiffness
    exact = erfcx(rate) if time == "continuous" else 1 / (1 + rate)
    assert fv.simulate(model, 1, tol=1e-4, times=[1]).state[-1] == pytest.approx(exact * wave, abs=1e-5)
