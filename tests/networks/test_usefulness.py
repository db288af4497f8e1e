"""The envelope that `certify` chooses is one that a reader can use."""

import math

import numpy as np
import pytest
from scipy.special import erfcx

import fracverify as fv


def envelope(model, claim="stable"):
    result = fv.certify(model, claim, cross_check=False)
    return fv.check(result.certificate())[claim].envelope


def chain(size, **keys):
    defaults = {"time": "continuous", "order": 0.8, "decay": 1, "activation": "tanh"}
    return fv.Hopfield(**defaults | {"weights": np.eye(size, k=1)} | keys)


@pytest.mark.parametrize("size", [3, 5, 10, 20])
def test_a_chain_is_bounded_about_as_tightly_as_by_the_euclidean_norm(size):
    found, euclidean_rate = envelope(chain(size)), 1 - math.cos(math.pi / (size + 1))
    assert found.gain < 10
    assert found.gain / found.rate < 1.2 / euclidean_rate


def test_other_searches_weigh_a_chain_alike():
    links = np.eye(5, k=1)
    field = ["-a + tanh(b)", "-b + tanh(c)", "-c + tanh(d)", "-d + tanh(e)", "-e - e^3"]
    for model in (
        chain(5, time="discrete", weights=0 * links, delays=[{"weights": links, "lag": 2}]),
        fv.CohenGrossberg(
            order=0.8, amplification="2 + sin(x)/2", behaviour="x", weights=links, activation="tanh"
        ),
        fv.System(time="continuous", order=0.8, states=list("abcde"), field=field),
    ):
        found = envelope(model)
        assert found.gain < 10
        assert found.rate > 0.1


def test_many_impulses_lower_the_rate_and_not_raise_the_gain():
    """The gain is (1 + rate)^30, so gain/rate is least at the rate 1/29."""
    impulses = {"times": list(range(1, 31)), "gain": 1}
    found = envelope(fv.Linear(time="discrete", order=0.8, matrix=[[-2]], impulses=impulses))
    assert found.gain / found.rate < 1.05 * 29 * (30 / 29) ** 30


@pytest.mark.parametrize("order", [0.9, 0.999, 0.999999])
def test_expanding_jumps_keep_their_rate_near_the_order_one(order):
    impulses = {"min_gap": 5, "gain": 1.1, "memory": "restart"}
    assert envelope(fv.Linear(time="continuous", order=order, matrix=[[-10]], impulses=impulses)).rate > 7


def test_a_bound_under_an_amplification_holds_for_a_ball_of_starts():
    """The rate is 4.9 less 5 times the radius, as the amplification has slope 1."""
    keys = {"amplification": "2 + sin(x)", "behaviour": "5*x", "weights": [[0.1]], "activation": "tanh"}
    found = envelope(fv.CohenGrossberg(order=0.8, **keys), "contracting")
    assert (float(found.one_start_within), float(found.rate)) == pytest.approx((0.49, 2.45))


def test_an_unknown_under_keep_names_the_doubling_and_the_miss():
    impulses, delays = {"every": 1, "gain": 0.5, "memory": "keep"}, [{"weights": [[2.5]], "lag": 1}]
    outcome = fv.certify(chain(1, decay=4, impulses=impulses, delays=delays), "stable", cross_check=False)[
        "stable"
    ]
    assert "twice what it receives" in outcome.statement
    assert outcome.miss == 2 * 2.5 - 4


def test_an_envelope_is_a_function_of_time():
    """At the order 1/2 the decay is erfcx(rate sqrt(t)), and a discrete step divides by 1 + rate."""
    found, times = (
        envelope(fv.Linear(time="continuous", order=0.5, matrix=[[-2]]), "contracting"),
        np.array([[0, 1], [4, 9]]),
    )
    assert found(times, start=3) == pytest.approx(3 * erfcx(2 * np.sqrt(times)))
    assert type(found(4)) is float
    assert envelope(fv.Linear(time="discrete", order=0.5, matrix=[[-2]]), "contracting")(
        [0, 1]
    ) == pytest.approx([1, 1 / 3])
    ranged = envelope(fv.Linear(time="continuous", order="0.5 .. 1", matrix=[[-2]]), "contracting")
    assert ranged([0.01, 9]) == pytest.approx([math.exp(-0.02), erfcx(6)])
    assert fv.PowerLaw(2, 3, 0.5, radius=1, offset=4)(9) == pytest.approx(2 * 5 / 2 + 1)


@pytest.mark.parametrize("arguments", [(-1,), (0.5,), (math.nan,), ("soon",), (1, -1), (1, 2)])
def test_an_envelope_refuses_times_and_starts_that_it_does_not_cover(arguments):
    with pytest.raises(fv.InputError):
        fv.Envelope(1, 1, starts_within=1, time="discrete")(*arguments)
