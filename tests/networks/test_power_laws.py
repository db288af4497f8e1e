"""Power-law envelopes: the supersolution, the lags, each hypothesis at its edge, and plain simulations."""

import math
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.decay.power_laws import power_law
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Timing, timing_of
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Ledger, Rejected
from tests.networks.reference import caputo_run, nabla_memory, nabla_run
from tests.networks.test_decay_rules import every, gaps, span

HAIR = F(1, 10**5)


def clock(time="continuous", order=("1/2", "3/4"), lag=0, pace=1, schedule=None, keeps=False):
    return Timing(time, span(*order), F(lag), schedule, keeps, mixed=True, pace=F(pace))


def accepts(timing, given, *, slow=True, **evidence):
    try:
        decay_of(
            Inequality(**{k: F(v) for k, v in given.items()}), timing, Evidence(evidence), Ledger(), slow=slow
        )
    except Rejected:
        return False
    return True


@pytest.mark.parametrize("rate", [F(1, 20), F(30)])
@pytest.mark.parametrize(("orders", "exponent"), [((0.1, 0.9), 0.1), ((0.5, 1), 0.5), ((0.95, 0.95), 0.95)])
def test_the_power_law_falls_no_faster_than_its_rate_at_any_order(orders, exponent, rate):
    """Caputo's integral is a hypergeometric function, and the nabla operator a plain sum."""
    scale = float(power_law(clock(order=orders), rate, F(exponent)).scale)
    for alpha in orders:
        for u in np.geomspace(1e-3, 1e8, 12):
            fall = exponent * u ** (1 - alpha) * mpmath.hyp2f1(exponent + 1, 1, 2 - alpha, -u)
            assert fall / math.gamma(2 - alpha) / scale**alpha <= rate * (1 + u) ** -alpha
    scale = float(power_law(clock("discrete", orders), rate, F(exponent)).scale)
    values = list((1 + np.arange(200) / scale) ** -exponent)
    for alpha in orders:
        for k in (1, 2, 3, 10, 199):
            assert nabla_memory(alpha, values[:k]) - values[k] <= rate * (1 + k / scale) ** -alpha


def test_the_edges_of_a_power_law():
    """At the rate 1/2 the scale is 4, and a lag of 5 at the pace 1/4 costs (9/4 * 4)^(1/2) = 3."""
    keys = {"rule": "comparison", "rate": F(1, 2), "exponent": F(1, 2)}
    timing = clock(lag=5, pace="1/4")
    assert accepts(timing, {"c": F(7, 2) + 10 * HAIR, "b": 1}, **keys)
    assert not accepts(timing, {"c": F(7, 2) - HAIR, "b": 1}, **keys)
    for change in ({"exponent": F(1, 2) + HAIR}, {"exponent": 0}, {"slow": False}, {"rate": 0}):
        assert not accepts(timing, {"c": 99, "b": 1}, **keys | change)
    assert not accepts(clock(pace=0), {"c": 99, "b": 1}, **keys)
    assert not accepts(timing, {"c": 99}, rule="comparison", rate=1)
    assert not accepts(clock(schedule=every(1)), {"c": 99}, **keys | {"rule": "bounded-gaps"})
    listed = keys | {"rule": "finitely-many"}
    assert accepts(clock(schedule=gaps(1, count=2)), {"c": 9, "mu": 2}, **listed)
    assert not accepts(clock(schedule=gaps(1, count=2), keeps=True), {"c": 9, "mu": 2}, **listed)


def test_the_edges_of_convergence_with_no_rate():
    keys, given = {"rule": "no-rate", "rate": 0}, {"c": 1 + HAIR, "b": 1, "mu": 1}
    assert accepts(clock(pace=0, schedule=every(1)), given, **keys)
    for change in ({"c": 1}, {"mu": 1 + HAIR}):
        assert not accepts(clock(pace=0, schedule=every(1)), given | change, **keys)
    assert not accepts(clock("discrete", pace=0, schedule=every(1)), given, **keys)
    assert not accepts(clock(pace=0, schedule=every(1), keeps=True), given, **keys)
    assert not accepts(clock(pace=0), given, **keys | {"rate": 1})
    assert not accepts(clock(pace=0), given, **keys, slow=False)


def lagged(lag, time="continuous", **keys):
    defaults = {"order": 0.7, "decay": 2, "weights": [[0]], "activation": "tanh"}
    return fv.Hopfield(time=time, delays=[{"weights": [[1]], "lag": lag}], **defaults | keys)


def reach(lag, time="continuous"):
    model = lagged(lag, time)
    timing = timing_of(model, model.form, model.form.lags, slow=True)
    return timing.pace, timing.lag


@pytest.mark.parametrize(
    ("lag", "expected"),
    [
        ("t/2", (F(1, 2), 0)),
        ("0.9*t + 3", (F(1, 10), 3)),
        ("t/3 + 1 + sin(t)", (F(2, 3), 2)),
        ("t - 2*floor(t/2)", (1, 2)),
        ("t - sqrt(t + 1) + 1", (0, 0)),
    ],
)
def test_how_far_back_a_lag_reads(lag, expected):
    assert reach(lag) == expected


@pytest.mark.parametrize("lag", ["sqrt(t)", "log(1 + t)", "t*abs(sin(t))/2", "t^2/(2*t + 1)"])
def test_the_pace_bounds_a_lag_that_is_not_affine(lag):
    (pace, back), t = reach(lag), np.geomspace(1e-3, 1e9, 999)
    lags = eval(lag.replace("^", "**"), {**vars(np), "t": t})
    assert pace > 0.4
    assert (lags <= (1 - pace) * t + back).all()


@pytest.mark.parametrize("lag", ["t", "t + 1", "2*t", "t*abs(sin(t))", "t - t/(t + 1)"])
def test_a_lag_that_keeps_reading_the_start_is_not_proved(lag):
    assert fv.certify(lagged(lag), "stable", cross_check=False).verdict != "proved"


def test_a_lag_with_no_power_law_gives_a_verdict_that_says_so():
    outcome = fv.check(fv.certify(lagged("t - sqrt(t + 1) + 1"), "stable").certificate())["stable"]
    assert (outcome.verdict, outcome.envelope) == ("proved", None)
    assert "no envelope" in outcome.statement


def test_only_the_max_norm_covers_several_orders():
    model = fv.Hopfield(time="continuous", order=[0.5, 0.9], decay=9, weights=np.eye(2), activation="tanh")
    decay = {"rule": "comparison", "rate": 1, "exponent": 0.5}
    verdicts = [
        judge(
            model, "stable", {"rule": "network", "witness": {"norm": norm, "p": [1, 1]}, "decay": decay}
        ).verdict
        for norm in ("max", "sum")
    ]
    assert verdicts == ["proved", "unknown"]


def test_a_certificate_may_state_a_weaker_power_law_but_no_stronger_one():
    certificate = fv.certify(lagged("t/2"), "stable", cross_check=False).certificate()
    record = certificate["claims"]["stable"]
    stated = record["envelope"]
    assert set(stated) == {"gain", "scale", "exponent", "radius"}
    for name, stronger in (("scale", F(9, 10)), ("exponent", F(11, 10))):
        record["envelope"] = stated | {name: str(F(stated[name]) / stronger)}
        assert fv.check(certificate).verdict == "proved"
        record["envelope"] = stated | {name: str(F(stated[name]) * stronger)}
        with pytest.raises(fv.InputError, match="does not follow"):
            fv.check(certificate)


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_cooperative_networks_stay_under_their_power_laws(time):
    """Positive weights make a linear network its own worst case."""
    random, closest = np.random.default_rng(3), 0
    for _ in range(6):
        orders, share = random.uniform(0.3, 1, 2).round(2), random.choice([1, 2, 3])
        now, late = (random.uniform(0, 0.5, (2, 2)).round(2) for _ in range(2))
        now -= np.diag(now.sum(axis=1) + late.sum(axis=1) + random.uniform(0.2, 2, 2)).round(2)
        lag = f"floor({share}*t/4)" if time == "discrete" else f"{share}*t/4"
        model = fv.Linear(
            time=time, order=orders, matrix=now.round(2), delays=[{"weights": late, "lag": lag}]
        )
        envelope = fv.certify(model, "contracting", cross_check=False)["contracting"].envelope

        def forcing(k, past, late=late, share=share):
            return late @ past[min(k - share * k // 4, k - 1)]

        step = 1 if time == "discrete" else 0.05
        run = nabla_run if time == "discrete" else lambda *given: caputo_run(*given, step=0.05)
        sizes = np.linalg.norm(run(orders, now, forcing, [1, 1], 600), axis=1)
        shares = sizes / envelope(step * np.arange(601), start=math.sqrt(2))
        assert shares.max() <= 1 + 1e-9
        closest = max(closest, shares[20:].max())
    assert closest > (0.3 if time == "continuous" else 0.1)


def test_a_power_law_is_printed_cross_checked_and_reported(tmp_path):
    model = fv.Hopfield(
        time="continuous", order=[0.8, 0.9], decay=10, weights=[[0, 0.1], [0.1, 0]], activation="tanh"
    )
    result = fv.certify(model, "stable")
    assert result["stable"].envelope.exponent == F(4, 5)
    assert 0.1 < result.observations["stable"].tightness <= 1
    assert float(result["stable"].envelope.scale) == pytest.approx(9.9 ** (-1 / 0.9), rel=1e-4)
    assert "(1 + t/0.0783)^-0.8" in str(result)
    fv.report(result, tmp_path / "report.html")
    assert "The proved bound over simulated trajectories" in (tmp_path / "report.html").read_text()
