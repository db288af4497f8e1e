"""Lur'e-Postnikov functions: the edges of the rule, and its envelope against plain implicit steps."""

import numpy as np
import pytest
from scipy.optimize import fsolve

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.search import postnikov


def net(weights, **keys):
    keys = {"time": "continuous", "order": 0.8, "decay": 1, "activation": "tanh", **keys}
    return fv.Hopfield(weights=np.round(weights, 4).tolist(), **keys)


def scalar(equation, **keys):
    return fv.System(time="continuous", order=0.8, states=["x"], equations=[equation], **keys)


def accepts(model, **changes):
    """For D x = -x + 0.5 tanh(x) = -0.75 x + 0.25 u, V = x^2 falls at the rate 1 and no faster."""
    evidence = {"rule": "postnikov", "P": [[1]], "L": [0], "T": [0.25], "c": 1, "norm_between": [1, 1]}
    return judge(model, "stable", evidence | changes).verdict == "proved"


PLAIN = "D(x) = -x + 0.5*tanh(x)"


@pytest.mark.parametrize("time", ["continuous", "discrete"])
@pytest.mark.parametrize("turn", [3, 30])
def test_a_rotation_is_proved_with_an_envelope_and_its_equilibrium(time, turn):
    weights = np.array([[0, turn], [-turn, 0]])
    outcome = fv.certify(net(weights, time=time, input=1), "stable", cross_check=False)["stable"]
    assert (outcome.verdict, outcome.evidence["rule"], outcome.envelope.power) == ("proved", "postnikov", 0.5)
    rest = np.array(outcome.figures["equilibrium"], float)
    assert abs(weights @ np.tanh(rest) + 1 - rest).max() < 1e-9


def test_a_large_diagonally_stable_network_is_proved():
    entries = np.random.default_rng(0).normal(size=(30, 30))
    weights = (entries - entries.T) * np.linspace(0.5, 2, 30)
    assert (
        postnikov.prove(net(weights, decay=np.linspace(1, 3, 30).round(2).tolist()), "stable").verdict
        == "proved"
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"c": 1.001},
        {"c": 0},
        {"T": [0.2501]},
        {"T": [-0.25]},
        {"norm_between": [1.001, 1.001]},
        {"norm_between": [0.999, 0.999]},
    ],
)
def test_each_number_of_a_sharp_function_is_tested(changes):
    assert accepts(scalar(PLAIN))
    assert not accepts(scalar(PLAIN), **changes)


@pytest.mark.parametrize("weight", [0.19, -0.19])
def test_an_integral_of_either_sign_widens_the_two_forms(weight):
    changes = {"L": [weight], "T": [0.5], "c": 0.1}
    assert accepts(scalar(PLAIN), **changes, norm_between=[0.9, 1.1])
    assert not accepts(scalar(PLAIN), **changes, norm_between=[0.901, 1.1])
    assert not accepts(scalar(PLAIN), **changes, norm_between=[0.9, 1.09])


def test_only_a_fixed_activation_has_an_integral():
    varying = scalar("D(x) = -0.75*x + 0.25*sin(t)*x")
    changes = {"T": [0.5], "c": 0.1, "norm_between": [0.8, 1.2]}
    assert accepts(varying, **changes)
    assert not accepts(varying, **changes, L=[0.19])


def test_delays_impulses_several_orders_and_pairs_are_not_covered():
    assert not accepts(scalar("D(x) = -x + 0.5*tanh(x(t - 1))"))
    assert not accepts(scalar(PLAIN, impulses={"every": 1, "gain": 9, "memory": "restart"}))
    rotation = [[0, 3], [-3, 0]]
    evidence = postnikov.prove(net(rotation), "stable").given
    assert judge(net(rotation, order=0.5), "stable", evidence).verdict == "proved"
    assert judge(net(rotation, order=[0.5, 0.8]), "stable", evidence).verdict == "unknown"
    assert judge(net(rotation), "contracting", evidence).verdict == "unknown"
    assert judge(net(rotation, input="sin(t)"), "stable", evidence).verdict == "unknown"


def test_the_equilibrium_is_within_the_stated_distance_of_any_guess():
    evidence = {"rule": "postnikov", "P": [[1]], "L": [0], "T": [0.25], "c": 1, "norm_between": [1, 1]}
    model = scalar("D(x) = -x + 0.5*saturation(x) + 0.25")
    assert judge(model, "stable", evidence | {"near": [0.25]}).figures["equilibrium_within"] == 0.25


def test_envelopes_hold_along_implicit_steps():
    rng, proved = np.random.default_rng(2), 0
    for _ in range(10):
        entries, order, drive = (
            rng.normal(size=(3, 3)),
            round(rng.uniform(0.3, 1), 2),
            rng.normal(size=3).round(2),
        )
        weights = (2 * (entries - entries.T) + 0.5 * rng.normal(size=(3, 3))).round(4)
        outcome = postnikov.prove(net(weights, time="discrete", order=order, input=drive.tolist()), "stable")
        if outcome.verdict != "proved":
            continue
        proved, rest = proved + 1, np.array(outcome.figures["equilibrium"], float)
        states, shares = [rest + rng.normal(size=3)], np.cumprod([1, *(1 - order / np.arange(1, 30))])
        for k in range(1, 30):
            target = states[-1] + drive - shares[k - 1 : 0 : -1] @ np.diff(states, axis=0)
            states.append(fsolve(lambda x, w, y: 2 * x - w @ np.tanh(x) - y, rest, (weights, target)))
        distances = np.linalg.norm(states - rest, axis=1)
        assert (distances <= outcome.envelope(np.arange(30), distances[0])).all()
    assert proved >= 5


def at_corners(equation, multipliers, c=1):
    """For D x = -a x + 0.5 tanh(x), V = x^2 falls at the rate 2 a - 1, with T = 0.25."""
    model = scalar(equation, parameters={"a": "1 .. 2"})
    evidence = {"rule": "postnikov", "P": [[1]], "L": [0], "c": c, "norm_between": [1, 1]}
    return judge(model, "stable", evidence | {"corners": [{"T": [each]} for each in multipliers]})


def test_each_corner_has_its_own_test():
    equation = "D(x) = -a*x + 0.5*tanh(x)"
    assert at_corners(equation, [0.25, 2]).verdict == "proved"
    for multipliers, c in (([2, 0.25], 1), ([0.25, 3], 1), ([0.25, 2], 1.001), ([0.25], 1)):
        assert at_corners(equation, multipliers, c).verdict == "unknown"


@pytest.mark.parametrize(
    ("equation", "reason"),
    [
        ("D(x) = (8*(a - 1)*(2 - a) - 1)*x + 0.5*tanh(x)", "not affine"),
        ("D(x) = -a*x + 0.5*tanh((1 + 80*(a - 1)*(2 - a))*x)", "fixed function"),
        ("D(x) = -x + 0.5*(a - 1)*tanh(x)", "same links"),
        ("D(x) = -(a + sin(t)^2)*x + 0.5*tanh(x)", "steady"),
    ],
)
def test_corners_are_refused_where_they_may_miss_the_inside(equation, reason):
    outcome = at_corners(equation, [0.25, 0.25])
    assert outcome.verdict == "unknown"
    assert reason in outcome.statement


def test_corners_prove_a_wide_range_of_a_large_network():
    entries = np.random.default_rng(1).normal(size=(12, 12))
    model = net(entries - entries.T, decay="a", parameters={"a": "0.05 .. 100"})
    outcome = postnikov.prove(model, "stable")
    assert (outcome.verdict, len(outcome.evidence["corners"])) == ("proved", 2)
    assert fv.check(fv.certify(model, "stable", cross_check=False).certificate()).verdict == "proved"
