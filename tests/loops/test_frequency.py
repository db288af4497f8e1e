"""The frequency rule: each hypothesis at an edge that is known in closed form."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.checker.loop.claims import loop_for
from fracverify.search import frequency


def typed(*equations, order=0.8, time="continuous", states=("x",), **keys):
    return fv.System(time=time, order=order, states=list(states), equations=list(equations), **keys)


def proves(model, claim="stable"):
    return frequency.prove(model, claim).verdict == "proved"


def accepts(model, claim="stable", **evidence):
    """The checker alone, with every scaling 1."""
    links = len(loop_for(model.about(claim), claim).links)
    return judge(model, claim, {"rule": "frequency", "scalings": [1] * links, **evidence}).verdict == "proved"


def circle_limit(transfer, top=200.0):
    """The largest k for which -k transfer(w), with slopes in [0, 1], meets the circle criterion."""
    return 1 / (-transfer(np.geomspace(1e-6, top, 200_000)).real).max()


def assert_edge(model_at, limit, claim="stable"):
    assert proves(model_at(round(0.99 * limit, 5)), claim)
    beyond = model_at(round(1.002 * limit, 5))
    assert not proves(beyond, claim)
    assert not accepts(beyond, claim)


@pytest.mark.parametrize(("order", "lag"), [(0.8, 0.3), (1, 1), (0.4, 2)])
def test_a_lag_in_continuous_time(order, lag):
    limit = circle_limit(lambda w: np.exp(-1j * w * lag) / ((1j * w) ** order + 1))
    assert limit > 1.3
    assert_edge(lambda k: typed(f"D(x) = -x - {k}*tanh(x(t - {lag})) + 1", order=order), limit)


def test_a_lag_in_discrete_time():
    limit = circle_limit(lambda w: np.exp(-2j * w) / ((1 - np.exp(-1j * w)) ** 0.7 + 1), np.pi)
    assert_edge(lambda k: typed(f"D(x) = -x - {k}*tanh(x(t - 2))", order=0.7, time="discrete"), limit)


def test_delta_steps():
    limit = circle_limit(lambda w: 1 / ((1 - np.exp(-1j * w)) ** 0.7 * np.exp(1j * w) + 0.5), np.pi)
    assert_edge(lambda k: typed(f"D(x) = -0.5*x - {k}*tanh(x)", order=0.7, time="delta"), limit)


@pytest.mark.parametrize(
    ("limits", "transform"),
    [
        ("s*exp(-s)*tanh(x(t - s)), s, 0, inf", lambda s: 1 / (s + 1) ** 2),
        ("tanh(x(t - s)), s, 0, 2", lambda s: (1 - np.exp(-2 * s)) / s),
    ],
)
def test_a_kernel(limits, transform):
    limit = circle_limit(lambda w: transform(1j * w) / ((1j * w) ** 0.8 + 1))
    assert_edge(lambda k: typed(f"D(x) = -x - {k}*integral({limits}) + 1"), limit)


def test_a_neutral_term():
    limit = circle_limit(lambda w: np.exp(-0.5j * w) / ((1j * w) ** 0.8 * (1 - 0.4 * np.exp(-1j * w)) + 1))
    assert_edge(lambda k: typed(f"D(x - 0.4*x(t - 1)) = -x - {k}*tanh(x(t - 0.5))"), limit)
    assert not accepts(typed("D(x - x(t - 1)) = -x - 0.01*tanh(x)"))
    assert not proves(typed("D(x - 0.1*x(t - 1 - sin(t)/2)) = -x - 0.01*tanh(x)"))


def test_an_inertial_neuron():
    limit = circle_limit(lambda w: 1 / ((1j * w) ** 1.8 + (1j * w) ** 0.9 + 1))
    assert_edge(lambda k: typed(f"D(x, 1.8) + D(x, 0.9) = -x - {k}*tanh(x) + 1"), limit)


def test_an_order_for_each_state_and_an_argument():
    def model_at(k):
        return typed(f"D(x, 0.9) = -x - {k}*tanh(y(t - 1) + 0.5*x(t - 1))", "D(y, 0.5) = x - y", states="xy")

    limit = circle_limit(
        lambda w: np.exp(-1j * w) * (0.5 + 1 / ((1j * w) ** 0.5 + 1)) / ((1j * w) ** 0.9 + 1)
    )
    assert_edge(model_at, limit)


def test_one_function_at_two_lags_shares_a_link_and_two_functions_do_not():
    def model(other):
        classes = {name: {"slopes": [0, 1]} for name in {"f", other}}
        return typed(f"D(x) = -x + 3*f(x) - 3*{other}(x(t - 0.02))", define=classes)

    assert proves(model("f"))
    # With f(x) = x and g = 0 this is D x = 2 x.
    assert not proves(model("g"))
    assert not accepts(model("g"))


def test_arguments_that_differ_by_a_drive_share_no_link():
    def model(argument):
        response = (
            f"D(y) = -y + 3*tanh(y) - 3*tanh(x) - 3*tanh({argument}) + 3*tanh({argument.replace('y', 'x')})"
        )
        return typed("D(x) = -x", response, "D(z) = 0", states="xyz", error="y - x")

    assert proves(model("y(t - 0.02)"), "synchronizes")
    # Where z is large the last two terms vanish, and near x = 0 the error grows.
    assert not proves(model("y(t - 0.02) + z(t - 0.02)"), "synchronizes")


def test_a_small_gain_needs_a_stable_linear_part():
    assert not accepts(typed("D(x) = x + 0.1*tanh(x(t - 1))"))
    hopf = math.pi * (1 - 0.8 / 2)
    assert proves(typed(f"D(x) = -x(t - {0.98 * hopf:.4f}) + 0.001*tanh(x)"))
    assert not accepts(typed(f"D(x) = -x(t - {1.02 * hopf:.4f}) + 0.001*tanh(x)"))


def test_a_narrow_resonance_between_the_searchs_frequencies_is_found():
    def model_at(k):
        return typed("D(x) = -0.001*x + 7*y", f"D(y) = -7*x - 0.001*y + {k}*tanh(y)", states="xy", order=1)

    # At slope 1 the trace is k - 0.002.
    assert proves(model_at(0.0019))
    assert not proves(model_at(0.00201))
    assert not accepts(model_at(0.00201))


def test_a_lag_that_varies_costs_the_root_of_its_crowding():
    assert_edge(lambda k: typed(f"D(x) = -x + {k}*tanh(x(t - 1 - 0.64*sin(t))) + 1"), 0.6)
    assert_edge(lambda k: typed(f"D(x) = -x + {k}*tanh(x(t - 2 - (-1)^t))", time="discrete"), 3**-0.5)


@pytest.mark.parametrize("lag", ["3*(t/3 - floor(t/3))", "1 + sin(t)", "floor(2 + sin(t))", "t/2"])
def test_a_lag_that_keeps_pace_with_time_or_has_no_bound_is_refused(lag):
    outcome = judge(typed(f"D(x) = -x + 0.1*tanh(x(t - ({lag})))"), "stable", {"rule": "frequency"})
    assert outcome.verdict == "unknown"
    assert "the lag" in outcome.statement


def test_a_sawtooth_destabilises_what_every_constant_lag_leaves_stable():
    def model(lag):
        return typed(f"D(x) = -x - 1.25*x(t - ({lag}))", order=1)

    # Holding x for a time T multiplies it by (1 + k) exp(-T) - k.
    assert abs(2.25 * math.exp(-3) - 1.25) > 1
    assert all(proves(model(lag)) for lag in (0.5, 1.5, 3))
    assert not proves(model("3*(t/3 - floor(t/3))"))


def test_a_kernel_whose_limits_vary_counts_by_its_mass():
    def model_at(k, constant=0):
        return typed(f"D(x) = -x + {k}*integral(tanh(x(s)), s, t - 1 - sin(t)^2, t) + {constant}")

    assert_edge(model_at, 0.5)
    assert proves(model_at(0.1, 1), "contracting")
    assert not proves(model_at(0.1, 1))
    assert not proves(typed("D(x) = -x + 0.1*integral(exp(-s)*tanh(x(t - s)), s, 0, t) + 1"))


def test_an_entry_that_varies_in_time_is_a_link():
    limit = (
        1
        / abs(
            1 / ((1j * np.geomspace(1e-3, 50, 10**5)) ** 0.8 + np.exp(-1j * np.geomspace(1e-3, 50, 10**5)))
        ).max()
    )
    assert_edge(lambda k: typed(f"D(x) = {k}*sin(t)*x - x(t - 1)"), limit)
    assert_edge(lambda k: typed(f"D(x) = {k}*sin(t)*tanh(x(t - 2)) - x(t - 1)"), limit)
    assert_edge(lambda k: typed(f"D(x) = {k}*sin(x + t) - x(t - 1)"), limit, "contracting")


def test_ranges_of_weights_lags_and_orders():
    def model(**parameters):
        values = {"k": 2, "h": 0.3, "q": 0.8, **parameters}
        return typed("D(x) = -x - k*tanh(x(t - h))", order="q", parameters=values)

    assert proves(model(k="1.5 .. 2.2", h="0.25 .. 0.32", q="0.78 .. 0.82"))
    for wide in ({"k": "-1.01 .. 1"}, {"h": "0.3 .. 9"}):
        assert not accepts(model(**wide))


@pytest.mark.parametrize("term", ["x(t - 1)^3", "sign(x(t - 1))", "sin(x*x(t - 1))", "0*log(x(t - 1))"])
def test_slopes_must_be_finite_and_functions_real(term):
    try:
        model = typed(f"D(x) = -x + 0.01*{term}")
    except fv.InputError:
        assert "log" in term
    else:
        assert not proves(model)


def test_an_integral_inside_a_function_is_not_dropped():
    assert not proves(typed("D(x) = -x + 9*tanh(integral(x(t - s), s, 0, 1))"))


def test_impulses_and_a_varying_amplification_are_not_covered():
    assert not proves(typed("D(x) = -x + 0.1*tanh(x)", impulses={"every": 1, "gain": 9, "memory": "restart"}))
    assert not proves(typed("D(x) = (2 + sin(x))*(-x + 0.1*tanh(x(t - 1)))"))


def test_bounded_needs_a_bounded_input_and_may_ignore_bounded_activations():
    assert proves(typed("D(x) = -x(t - 1) + 50*tanh(x(t - 2)) + sin(t)"), "bounded")
    assert proves(typed("D(x) = -x(t - 1) + 0.1*abs(x) + sin(t)"), "bounded")
    assert not proves(typed("D(x) = -x(t - 1) + 0.1*tanh(x) + t"), "bounded")
    assert not proves(typed("D(x) = -x(t - 1) + t*tanh(x)"), "bounded")
    assert not accepts(typed("D(x) = -x(t - 1) + 50*tanh(x)"), "contracting", saturated=True)


def test_stable_needs_an_equilibrium_and_encloses_it():
    moving = typed("D(x) = -x - 2*tanh(x(t - 0.3)) + sin(t)")
    assert proves(moving, "contracting")
    assert not proves(moving)
    model = typed("D(x) = -x - 2*tanh(x(t - 0.3)) + 1")
    exact = brentq(lambda x: 1 - x - 2 * math.tanh(x), 0, 1, xtol=1e-15)
    assert frequency.prove(model, "stable").figures["equilibrium"][0] == pytest.approx(exact, abs=1e-10)
    for guess in (-30, 0, 0.4, 30):
        figures = judge(model, "stable", {"rule": "frequency", "scalings": [1], "near": [guess]}).figures
        assert figures["equilibrium_within"] >= abs(guess - exact)


def test_a_mismatch_or_a_drive_that_blows_up_is_refused():
    def pair(drive, extra=""):
        equations = (
            f"D(x) = {drive} - tanh(x(t - 0.3))",
            f"D(y) = {drive} + x - y - tanh(y(t - 0.3)){extra}",
        )
        return typed(*equations, states="xy", error="y - x")

    assert proves(pair("sin(x)"), "synchronizes")
    assert not proves(pair("sin(x)", " + 0.1"), "synchronizes")
    assert not proves(pair("x^2"), "synchronizes")


@pytest.mark.parametrize(
    "scalings", [[0], [-1], [1, 1], ["nan"], [Fraction(10) ** 400], [Fraction(1, 10**400)]]
)
def test_bad_scalings_prove_nothing(scalings):
    model = typed("D(x) = -x + 1.01*tanh(x(t - 1))")
    assert judge(model, "stable", {"rule": "frequency", "scalings": scalings}).verdict == "unknown"
