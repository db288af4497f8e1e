"""`finite-time-stable`: horizons against closed forms, each hypothesis at its edge, and plain simulations."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import erfcx

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.networks.reference import caputo_run, discrete_decay, nabla_run

CLAIM = "finite-time-stable"
RESTART = {"every": 1, "memory": "restart"}


def linear(matrix, start=1, bound=10, until=1, norm=2, **keys):
    limits = {"start": start, "bound": bound, "until": until, "norm": norm}
    return fv.Linear(**{"time": "continuous", "order": 0.5} | keys, matrix=matrix, finite_time=limits)


def decide(model):
    result = fv.certify(model, cross_check=False)
    assert fv.check(result.certificate()).verdict == result.verdict
    return result[CLAIM]


def accepts(model, horizon, norm="max", **more):
    witness = {"norm": norm, "p": more.pop("p", [1] * model.form.size)}
    reach = {"for_ever": True} if horizon is None else {"horizon": horizon}
    return (
        judge(model, CLAIM, {"rule": "finite-time", "witness": witness, **reach, **more}).verdict == "proved"
    )


def test_the_horizon_of_a_scalar_equation_is_the_true_one():
    """D x = x + 2 from 1 has the solution 3 erfcx(-sqrt(t)) - 2."""
    true = brentq(lambda t: 3 * erfcx(-math.sqrt(t)) - 2 - 10, 0.1, 9)
    assert true * 0.999 < decide(linear([[1]], input=2, until=0.1)).figures["horizon"] <= true
    assert decide(linear([[1]], input=2, until=true * 1.001)).verdict == "refuted"
    steps = int((discrete_decay(0.5, -0.2, 99) <= 10).sum()) - 1
    assert decide(linear([[0.2]], time="discrete")).figures["horizon"] == steps
    late = decide(linear([[0.2]], time="discrete", until=steps + 1))
    assert (late.verdict, late.figures["time"]) == ("refuted", steps + 1)


def test_an_unknown_gives_the_horizon_and_the_time_that_is_lacking():
    outcome = decide(linear([[0]], until=5, order=1, delays=[{"weights": [[1]], "lag": 1}]))
    assert outcome.verdict == "unknown"
    assert float(outcome.figures["horizon"]) == pytest.approx(math.log(10), rel=1e-3)
    assert outcome.miss == 5 - outcome.figures["horizon"]


def test_the_edges_of_a_horizon():
    assert accepts(linear([[1]], order=1), 2.3025) and not accepts(linear([[1]], order=1), 2.3026)
    assert not accepts(linear([[1]], order=1), 0.999)
    assert not accepts(linear([[1]], order=1, start="1 .. 1.001"), 2.3025)
    assert not accepts(linear([[1]], order=1, bound="9.99 .. 10"), 2.3025)
    assert accepts(linear([[-1]], input=10), None) and not accepts(linear([[-1]], input=10.001), None)
    assert accepts(linear([[0]]), None) and not accepts(linear([[0]], input=1e-9), None)
    assert accepts(linear([[0.9]], time="discrete"), 1)
    assert not any(accepts(linear([[g]], time="discrete", bound=1e9), 1) for g in (1, 3))
    assert accepts(linear(-np.eye(2), order=[0.5, 1]), None) and not accepts(
        linear(np.eye(2) / 99, order=[0.5, 1]), 1
    )


@pytest.mark.parametrize(
    ("witness", "norm", "ratio"),
    [
        ("max", "inf", 3),
        ("max", 1, 4),
        ("max", 2, 10**0.5),
        ("sum", "inf", 4),
        ("sum", 1, 3),
        ("sum", 2, 10**0.5),
    ],
)
def test_each_norm_pays_for_the_weights(witness, norm, ratio):
    verdicts = [
        accepts(linear(-np.eye(2), bound=ratio * k, norm=norm), None, witness, p=[1, 3])
        for k in (0.999, 1.001)
    ]
    assert verdicts == [False, True]


@pytest.mark.parametrize(("norm", "ratio"), [(2, 1), (1, 2**0.5), ("inf", 2**0.5)])
def test_a_rotation_keeps_the_euclidean_norm_only(norm, ratio):
    keys = {"matrix": [[-0.01, 5], [-5, -0.01]], "order": 1, "norm": norm}
    assert decide(linear(bound=ratio * 1.001, **keys)).figures["horizon"] == "inf"
    assert decide(linear(bound=ratio * 0.95, **keys)).verdict != "proved"


def test_impulses_are_counted():
    doubling = RESTART | {"gain": 2}
    assert accepts(linear([[0]], impulses=doubling), 3.999) and not accepts(
        linear([[0]], impulses=doubling), 4
    )
    assert not accepts(linear([[0]], impulses=doubling), None)
    assert not accepts(linear([[0]], impulses={"min_gap": 1, "gain": 2, "memory": "restart"}), 3)
    stepped = linear([[0]], time="discrete", impulses={"every": 2, "gain": 2})
    assert accepts(stepped, 7) and not accepts(stepped, 8)
    assert not accepts(linear([[0]], impulses=RESTART | {"gain": 0.5, "memory": "keep"}), 1)
    assert not accepts(linear([[0]], impulses=RESTART | {"gain": 0.5, "add": 20}), 1)
    assert not accepts(linear([[0]], impulses={"surface": "k + norm(x)", "gain": 2, "memory": "restart"}), 1)


def test_shrinking_jumps_count_unless_a_lag_reads_past_them():
    shrinking = {"order": 1, "impulses": RESTART | {"gain": 0.3}}
    assert accepts(linear([[1]], **shrinking), 10**6)
    assert not accepts(linear([[0]], delays=[{"weights": [[1]], "lag": 9}], **shrinking), 2.31)


def test_a_polynomial_field_is_confined_to_the_bound():
    """x' = x^2 from 1 reaches 2 at t = 1/2. Within 2 its slope is at most 4."""
    limits = {"start": 1, "bound": 2, "until": 0.1}
    model = fv.System(time="continuous", order=1, states=["x"], field=["x^2"], finite_time=limits)
    assert math.log(2) / 4 * 0.999 < decide(model).figures["horizon"] <= 0.5
    assert not accepts(model.updated({"time": "discrete", "finite_time.until": 1}), 1, confined=True)
    assert accepts(linear([[0]], bound=1), 1) and not accepts(linear([[0]], bound=1), 1, confined=True)


def test_a_refutation_needs_an_allowed_start_and_time():
    def verdict(start, time):
        evidence = {"rule": "finite-time-escape", "start": start, "time": time}
        return judge(linear(np.eye(2), order=1, bound=2, norm=1), CLAIM, evidence).verdict

    assert verdict([F(1, 2), F(-1, 2)], 0.694) == "refuted"
    assert {verdict([0.5, -0.5], 0.693), verdict([0.5, -0.501], 1), verdict([1, 0], 1.001)} == {"unknown"}


def test_an_implicit_step_may_leave_a_start_at_0():
    """x = 2 tanh(x) has the root 1.915."""
    limits = {"start": 0, "bound": 1, "until": 1}
    model = fv.System(time="discrete", order=0.5, states=["x"], field=["2*tanh(x)"], finite_time=limits)
    assert decide(model).verdict != "proved"


def test_a_refutation_starts_in_the_region():
    """x' = x + 1 passes 2 by t = 1 just if it starts above 3/e - 1."""
    keys = {"time": "continuous", "order": 1, "states": ["x"], "field": ["x + 1"]}
    keys["finite_time"] = {"start": 1, "bound": 2, "until": 1}
    assert [decide(fv.System(**keys, region=r)).verdict for r in ("x > 0", "x < 0")] == ["refuted", "unknown"]


def test_complex_states_take_only_the_euclidean_norm():
    """z tends to 1 + i, whose parts are within the bound and whose modulus is not."""
    keys = {"time": "continuous", "order": 1, "numbers": "complex", "states": ["z"], "field": ["1 + i - z"]}
    limits = {"start": 0.5, "bound": 1.1, "until": 10}
    assert decide(fv.System(**keys, finite_time=limits)).verdict == "refuted"
    with pytest.raises(fv.InputError, match="moduli"):
        fv.System(**keys, finite_time=limits | {"norm": "inf"})


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_delayed_networks_stay_under_their_peak(time):
    random, closest = np.random.default_rng(5), 0
    for norm in (1, 2, "inf") * 2:
        now, late, push = (random.uniform(-0.1, 0.2, shape).round(2) for shape in ((2, 2), (2, 2), 2))
        keys = {"time": time, "order": 0.6, "input": push, "delays": [{"weights": late, "lag": 1}]}
        peak = decide(linear(now, bound=1e4, until=5, norm=norm, **keys)).figures["peak"]
        back = 1 if time == "discrete" else 40
        run = nabla_run if time == "discrete" else lambda *given: caputo_run(*given, step=1 / 40)

        def forcing(k, past, late=late, push=push, back=back):
            return late @ past[max(k - back, 0)] + push

        for start in ([1, 0], [0, 1], np.ones(2) / np.linalg.norm([1, 1], float(norm))):
            share = (
                np.linalg.norm(run([0.6] * 2, now, forcing, start, 5 * back), float(norm), axis=1).max()
                / peak
            )
            assert share <= 1.001
            closest = max(closest, share)
    assert closest > 0.7


def test_the_cross_check_starts_on_the_edge_and_stops_at_the_horizon():
    seen = fv.certify(linear([[1]], order=1)).observations[CLAIM]
    assert "reaches 2.718 by t = 1" in seen.summary and seen.tightness > 0.999


@pytest.mark.parametrize("change", [{"norm": 3}, {"bound": 0}, {"until": -1}, {"start": -1}])
def test_bad_limits_are_refused(change):
    with pytest.raises(fv.InputError, match=f"finite_time.{next(iter(change))}"):
        linear([[1]], **change)


def test_the_claim_needs_its_table():
    model = fv.Linear(time="continuous", order=0.5, matrix=[[1]])
    assert "[finite_time]" in fv.certify(model, CLAIM)[CLAIM].statement
