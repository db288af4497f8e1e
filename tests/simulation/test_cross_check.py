import dataclasses
from fractions import Fraction
from types import SimpleNamespace

import pytest

import fracverify as fv
from fracverify.checker.kernel import unknown
from fracverify.simulation.crosscheck.observe import cross_check, runs

TIMES = ("discrete", "continuous")


def scalar(time, decay=2, weight=0, **keys):
    return fv.Hopfield(
        time=time, decay=decay, weights=[[weight]], **{"order": 0.6, "activation": "tanh"} | keys
    )


def observe(model, claim, **numbers):
    """The cross-check of a bound that no checker has seen, and that may well be false."""
    envelope = fv.Envelope(**{name: Fraction(str(value)) for name, value in ({"gain": 1} | numbers).items()})
    outcome = SimpleNamespace(claim=claim, verdict="proved", envelope=envelope, given={}, figures={})
    return cross_check(model, {claim: outcome})[claim]


def seen(model, claim):
    return cross_check(model, {claim: unknown(claim, "")})[claim].summary


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("bounded", {}),
        ("stable", {"input": 7}),
        ("contracting", {"input": "sin(t)"}),
        ("synchronizes", {"decay": -0.5, "controller": {"feedback": 2.5}}),
    ],
)
def test_an_exact_bound_is_tight_and_a_slightly_false_one_is_caught(time, claim, keys):
    model = scalar(time, **keys)
    assert observe(model, claim, rate=2).tightness == pytest.approx(1, abs=0.02)
    with pytest.raises(fv.InternalError, match=f"crosses the proved bound for `{claim}`"):
        observe(model, claim, rate=2.01)


@pytest.mark.parametrize("time", TIMES)
def test_the_corners_of_a_range_are_tried(time):
    model = scalar(time, decay="2 +- 0.5")
    assert observe(model, "stable", rate=1.5).tightness == pytest.approx(1, abs=1e-3)
    with pytest.raises(fv.InternalError):
        observe(model, "stable", rate=1.9)


def test_the_longest_gaps_of_a_family_are_tried():
    def model(longest):
        impulses = {"min_gap": 1, "max_gap": longest, "gain": 0.1, "memory": "restart"}
        return scalar("continuous", decay=-1, order=1, impulses=impulses)

    assert observe(model(1), "stable", gain=8, rate=1).tightness > 0.9
    with pytest.raises(fv.InternalError):
        observe(model(3), "stable", gain=8, rate=1)


def test_a_local_bound_is_tried_only_from_its_starts():
    model = fv.System(time="continuous", order=0.8, states=["x"], field=["-x + x^3"], initial=5)
    assert 0.8 < observe(model, "stable", rate=0.75, starts_within=0.5).tightness <= 1
    with pytest.raises(fv.InternalError):
        observe(model, "stable", rate=0.75, starts_within=0.9)


def test_the_radius_and_the_offset_count():
    model = scalar("continuous", input=4)
    assert observe(model, "bounded", rate=2, radius=2).tightness > 0.99
    assert observe(scalar("continuous"), "bounded", gain=0.5, rate=2, offset=300).tightness > 0.99
    with pytest.raises(fv.InternalError):
        observe(model, "bounded", rate=2, radius=1.9)


@pytest.mark.parametrize(
    "keys",
    [
        {"decay": 1e9, "input": 1e12},
        {"decay": 1e-9, "order": 0.05},
        {"order": 1, "input": "sin(10000*t)"},
        {"impulses": {"every": 1e-6, "gain": -1, "memory": "restart"}},
        {"impulses": {"every": 1e9, "gain": 0, "memory": "restart"}},
        {"weight": 1, "delays": [{"weights": [[0.5]], "lag": "1 + sin(t)"}]},
    ],
)
def test_extreme_models_raise_no_alarm(keys):
    result = fv.certify(scalar("continuous", **keys), ["bounded", "contracting"])
    assert result.verdict == "proved"
    assert all(observation.trajectories >= 2 for observation in result.observations.values())


@pytest.mark.parametrize(
    ("model", "claim", "words"),
    [
        (
            scalar("continuous", order=0.3),
            "stable",
            "In every run, the distance between two solutions settles",
        ),
        (scalar("continuous", decay=-0.2), "bounded", "In every run, |x| grows"),
        (scalar("continuous", decay=0.001, order=0.1), "stable", "falls slowly"),
        (scalar("continuous", weight=5), "contracting", "two regimes"),
        (scalar("continuous", weight=5), "bounded", "no growth"),
        (scalar("discrete", decay=1, weight=5), "stable", "step 1 has no unique solution"),
        (scalar("continuous", weight=1, activation="x^3"), "bounded", "blows up"),
        (scalar("discrete", delays=[{"weights": [[1]], "lag": "t/2"}]), "bounded", "whole number of steps"),
    ],
)
def test_an_unknown_claim_is_told_what_was_seen(model, claim, words):
    assert words in seen(model, claim)


def test_the_runs_are_seeded():
    model = scalar("discrete", decay="2 +- 1", impulses={"min_gap": 2, "gain": 0.5})
    first, second = (runs(model, unknown("bounded", "")) for _ in range(2))
    assert len({tuple(run.impulse_times) for run in first}) == 4
    assert [str(dataclasses.astuple(run)) for run in first] == [
        str(dataclasses.astuple(run)) for run in second
    ]
