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


def proved(claim, figures=None, **numbers):
    """An outcome that no checker has seen, and that may well be false."""
    exact = {name: Fraction(str(value)) for name, value in ({"gain": 1} | numbers).items()}
    envelope = fv.Envelope(**exact) if numbers else None
    return SimpleNamespace(
        claim=claim, verdict="proved", envelope=envelope, given={}, figures=figures or {}, model=None
    )


def observe(model, claim, **numbers):
    return cross_check(model, {claim: proved(claim, **numbers)})[claim]


def seen(model, claim, **figures):
    return cross_check(model, {claim: proved(claim, figures) if figures else unknown(claim, "")})[
        claim
    ].summary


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


def typed(equations, **keys):
    keys = {"time": "continuous", "order": 0.8, "states": [*"xyz"][: len(equations)]} | keys
    return fv.System(equations=equations, **keys)


@pytest.mark.parametrize(
    ("equation", "rate"),
    [
        ("D(x) = -2*x + 6 - 1e-9*sign(x)", 2),
        ("D(x) = -2*x + 6 + 1e-9*integral(exp(-s)*tanh(x(t - s)), s, 0, inf)", 2),
        ("D(x - 1e-9*x(t - 1)) = -2*x + 6", 2),
    ],
)
def test_a_false_bound_is_caught_beside_each_feature(equation, rate):
    assert observe(typed([equation]), "stable", rate=rate).tightness == pytest.approx(1, abs=0.02)
    with pytest.raises(fv.InternalError):
        observe(typed([equation]), "stable", rate=1.02 * rate)


def test_the_equilibrium_counts_the_mass_of_a_kernel():
    model = typed(["D(x) = -4*x + 7 + integral(exp(-2*s)*x(t - s), s, 0, inf)"], order=1)
    assert all(run.size[-1] < 1e-3 * run.start for run in runs(model, proved("stable", rate=1)))


def test_a_stated_error_is_measured():
    model = typed(["D(x) = sin(t)", "D(y) = 2*sin(t) - 3*(y - 2*x)"], error="y - 2*x")
    assert observe(model, "synchronizes", rate=3).tightness == pytest.approx(1, abs=0.02)
    with pytest.raises(fv.InternalError):
        observe(model, "quasi-synchronizes", rate=3.1)


def test_a_settling_time_is_held_against_the_model_s_own_start():
    model = typed(["D(x) = sin(t)", "D(y) = sin(t) - sign(y - x)"], order=1, error="y - x", initial=[0, 2])

    def check(time):
        return cross_check(model, {"settles": proved("settles", figures={"time": Fraction(time)})})["settles"]

    assert check(2).tightness == pytest.approx(1, abs=0.02)
    with pytest.raises(fv.InternalError, match="has not settled"):
        check("1.9")


def test_no_run_starts_or_goes_on_outside_the_region():
    inside = typed(["D(x) = x*(1 - x)"], region="x > 0", initial=-5)
    leaving = typed(["D(x) = x^3"], region="abs(x) < 1")
    assert "In every run, the distance from the equilibrium settles" in seen(
        inside, "stable", equilibrium=[1]
    )
    assert "blows up" not in seen(leaving, "stable")
    assert "leaves the region" in seen(leaving, "stable")
    assert all(run.size.max() < 1 for run in runs(leaving, unknown("stable", "")))


def test_a_local_claim_is_tried_close_to_its_equilibrium():
    model = typed(["D(x) = x - x^3"], equilibrium=[-0.9])
    assert "In every run, the distance from the equilibrium settles" in seen(model, "locally-stable")
