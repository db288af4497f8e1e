"""Rest points: what the search finds, and what the checker refuses."""

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.certificate import Result
from fracverify.checker.kernel import judge
from fracverify.search.refutations import refute, refute_throughout

ROOT = 1.9150080481545375
"""Solves x = 2 tanh(x)."""
SPIRAL = [[1.5, -1], [1, 1.5]]
RESTART = {"every": 1, "gain": 0.5, "memory": "restart"}


def net(weights, **keys):
    return fv.Hopfield(
        **{"time": "continuous", "order": 0.9, "decay": 1, "activation": "tanh", **keys}, weights=weights
    )


def system(*field, **keys):
    return fv.System(
        **{"time": "continuous", "order": 0.9, **keys}, states=list("xyz"[: len(field)]), field=field
    )


def point(*centre, within=0):
    return {"point": list(centre), "within": within}


def two(model, *points, claim="stable"):
    return judge(model, claim, {"rule": "two-rest-points", "points": list(points)}).verdict


def unstable(model, at, claim="stable"):
    return judge(model, claim, {"rule": "unstable-rest-point", **at}).verdict


def follower(model, x, y):
    return judge(model, "synchronizes", {"rule": "two-rest-points", "x": x, "y": y}).verdict


@pytest.mark.parametrize(
    ("field", "side", "height", "published"),
    [
        (("35*(y - x)", "-7*x - x*z + 28*y", "x*y - 3*z"), 63**0.5, 21, 0.8244),
        (("10*(y - x)", "28*x - x*z - y", "x*y - 8/3*z"), 72**0.5, 27, 0.9941),
    ],
    ids=["Chen", "Lorenz"],
)
def test_published_rest_points_and_critical_orders(field, side, height, published):
    origin, left, right = refute(system(*field), "stable").figures["rest_points"]
    assert origin["point"] == [0, 0, 0]
    for found, sign in ((left, -1), (right, 1)):
        assert np.allclose(np.array(found["point"], dtype=float), [sign * side, sign * side, height])
        assert [round(float(end), 4) for end in found["critical_order"]] == [published] * 2


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (net([[2]]), "stable"),
        (net([[2]], time="discrete"), "contracting"),
        (net([[1]], activation="saturation"), "stable"),
        (net([[2]], activation="saturation", input=1), "stable"),
        (net([[2]], activation="relu", input=-1), "contracting"),
        (net([[8]], activation="sigmoid", input=-4), "almost-periodic"),
        (net([[0.5]], delays=[{"weights": [[1]], "lag": "1 + sin(t)^2"}]), "stable"),
        (net([[2, 0], [0, 0]], activation="saturation", impulses=RESTART | {"gain": [1, 0.5]}), "stable"),
        (net(SPIRAL, input=[0.1, 0]), "stable"),
        (net(SPIRAL, order=[0.8, 0.95]), "contracting"),
        (net([[1.2, -0.3], [0.3, 1.2]], time="discrete"), "stable"),
        (net([["0 .. 1.1"]]), "stable"),
        (net([["1.01 - (g - 0.37)^2"]], parameters={"g": "0 .. 1"}), "stable"),
        (net([[3]], controller={"feedback": 1}), "synchronizes"),
        (net(SPIRAL, controller={"feedback": 0.1}), "synchronizes"),
        (system("x*(1 - x)*(2 + sin(t))"), "stable"),
        (system("-x + x(t - 1)^3"), "stable"),
        (system("x - x^3", region="x^2 <= 4"), "stable"),
        (
            fv.CohenGrossberg(
                order=0.9, amplification="2 + sin(x)", behaviour="x", weights=SPIRAL, activation="tanh"
            ),
            "stable",
        ),
    ],
)
@pytest.mark.parametrize("thorough", [True, False])
def test_refutations_are_found_and_check_again(model, claim, thorough):
    outcome = refute(model, claim, thorough=thorough)
    assert outcome.verdict == "refuted"
    assert fv.check(Result(model, {claim: outcome}).certificate(), model)[claim].verdict == "refuted"


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (net([[2]]), "bounded"),
        (net([[1]]), "stable"),
        (net(SPIRAL, order=0.7), "stable"),
        (net([[2]], impulses=RESTART | {"memory": "keep"}), "stable"),
        (net([[2]], input="sin(t - 1)"), "contracting"),
        (net([[3]], controller={"feedback": 2.5}), "synchronizes"),
        (net([[2]]), "synchronizes"),
        (net([["0 .. 0.99"]]), "stable"),
        (net([[0.5]], activation="log(x)"), "stable"),
        (net([[0.5]], decay="sqrt(-1 - t)"), "stable"),
        (system("-x^3"), "stable"),
        (system("-x + x^3", region="x^2 <= 0.99"), "stable"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_nothing_is_refuted(model, claim):
    assert refute(model, claim) is None


def test_the_critical_order_of_an_unstable_rest_point():
    low, high = refute(net(SPIRAL), "stable").figures["critical_order"]
    assert low <= 2 * np.arctan2(1, 0.5) / np.pi <= high <= low + 2e-6


def test_a_memory_with_stored_patterns_has_several_rest_points():
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 80))
    assert refute(net(patterns.T @ patterns / 40, input=0.01), "stable").verdict == "refuted"


def test_one_refutation_can_cover_a_whole_range():
    assert refute_throughout(net([["2 .. 2.2"]], input="0 .. 0.05"), "stable").verdict == "refuted"
    assert refute_throughout(net([["0.9 .. 3.1"]]), "stable") is None
    assert unstable(net([["0.9 .. 3.1"]]), point(0)) == "unknown"


def test_no_contracting_network_is_refuted():
    chance = np.random.default_rng(5)
    for activation in ("tanh", "saturation", "relu", "sin") * 5:
        weights = chance.normal(size=(3, 3))
        weights = (0.999 * weights / np.linalg.norm(weights, 2)).round(5)
        assert (
            refute(net(weights, activation=activation, input=chance.normal(size=3).round(1)), "stable")
            is None
        )


def test_each_point_must_be_at_rest():
    model = net([[2]])
    assert two(model, point(0), point(ROOT, within=1e-9)) == "refuted"
    assert two(model, point(0), point(ROOT)) == "unknown"
    assert two(model, point(0), point(1.9, within=0.01)) == "unknown"
    assert two(model, point(0), point(ROOT, within=-1e-9)) == "unknown"
    assert (
        two(system("1e-9 + x^2*(x - 5)^2"), point(0.001, within=0.1), point(5.001, within=0.1)) == "unknown"
    )
    assert two(system("x^2 + 1e-3"), point(0.01, within=1), point(5, within=2.6)) == "unknown"


def test_a_box_must_hold_the_whole_newton_step():
    # Near 1 the slopes run from 1 to 3. The middle slope puts a zero at 1.07, but it is at 1.14.
    model = system("min(min(x - 1.14, 3*x - 2.96), 3 - x)")
    assert two(model, point(1, within=0.1), point(3)) == "unknown"
    assert two(model, point(1, within=0.15), point(3)) == "refuted"


@pytest.mark.parametrize(("within", "reason"), [(-1e-9, "radius is below 0"), (3, "kappa < 1")])
def test_a_box_must_be_one_on_which_newton_contracts(within, reason):
    evidence = {"rule": "two-rest-points", "points": [point(0), point(ROOT, within=within)]}
    assert reason in judge(net([[2]]), "stable", evidence).statement


def test_rest_points_under_a_delay_have_no_critical_order():
    outcome = refute(net([[0.5]], delays=[{"weights": [[1]], "lag": 1}]), "stable")
    assert [set(found) for found in outcome.figures["rest_points"]] == [{"point", "within"}] * 3


def test_the_points_must_differ():
    model = net([[0.5]])
    assert two(model, point(0)) == "unknown"
    assert two(model, point(0), point(0)) == "unknown"
    assert two(model, point(-0.01, within=0.1), point(0.01, within=0.1)) == "unknown"
    assert two(model, point(0), point(0.01, within=0.1)) == "unknown"
    assert two(net([[2]]), point(0), point(ROOT, within=1e-9), point(0)) == "unknown"


def test_rest_must_last_for_all_time():
    assert (
        two(net([[2]], input="sin(t)/1000"), point(-ROOT, within=0.1), point(ROOT, within=0.1)) == "unknown"
    )
    wandering = net([[3]], activation="saturation", input="sin(t)/1000")
    assert two(wandering, point(-3, within=1), point(3, within=1)) == "unknown"
    assert two(system("x*(1 - x) + x*step(t - 50)"), point(0), point(1)) == "unknown"


def test_impulses_must_fix_the_points():
    points = point(0), point(2)
    for gain, verdict in ((1, "refuted"), (0.5, "unknown"), ("1/k", "unknown")):
        assert two(net([[2]], activation="saturation", impulses=RESTART | {"gain": gain}), *points) == verdict


def test_the_field_must_be_real_at_the_points():
    model = fv.CohenGrossberg(
        order=0.5, amplification="1/(x - 2)", behaviour="x", weights=[[2]], activation="sat"
    )
    assert two(model, point(0), point(-2)) == "refuted"
    assert two(model, point(0), point(2)) == "unknown"


def test_rest_points_say_nothing_of_bounded_or_of_a_region():
    assert two(system("x - x^3"), point(0), point(1), claim="bounded") == "unknown"
    assert unstable(system("x - x^3"), point(0), claim="bounded") == "unknown"
    assert two(system("x^3 - x", region="x^2 <= 4"), point(0), point(1)) == "unknown"
    assert unstable(system("x^3 - x", region="x^2 <= 4"), point(1)) == "refuted"
    assert unstable(system("x^3 - x", region="x^2 <= 0.99"), point(1)) == "unknown"
    assert unstable(system("x - x^3", region="x == 0"), point(0)) == "unknown"
    assert unstable(system("x - x^3", region="x >= 0.5"), point(0)) == "unknown"
    assert unstable(system("x - x^3", region="x^2 <= 4"), point(0), claim="contracting") == "unknown"


@pytest.mark.parametrize(
    ("region", "verdict"),
    [
        ("y == 0", "unknown"),
        ("y^2 <= 0", "unknown"),
        (["x >= 0", "y > 0"], "unknown"),
        (["0 .. 1", "0 .. 1"], "refuted"),
    ],
)
def test_a_region_must_hold_starts_that_leave(region, verdict):
    model = system("-x", "y", region=region)
    assert unstable(model, point(0, 0)) == verdict
    assert judge(model, "stable", {"rule": "spectrum"}).verdict == "unknown"


@pytest.mark.parametrize(
    ("model", "claim", "verdict"),
    [
        (system("x + 1"), "bounded", "refuted"),
        (system("y", "-x", order=1), "stable", "refuted"),
        (net([[2]], activation="x"), "bounded", "refuted"),
        (net([[2]], activation="x/4 + 1"), "stable", "proved"),
        (net([[2]]), "bounded", "unknown"),
        (system("y", "-x", order=1), "bounded", "unknown"),
        (system("x", time="discrete"), "stable", "unknown"),
        (net([[0.5]], activation="x + x^3"), "stable", "unknown"),
        (net([[0, 0], [0, 0.5]], activation=["x", "x^2"]), "stable", "unknown"),
        (system("x*y - x", "-y"), "stable", "unknown"),
        (system("x + sin(t)"), "contracting", "refuted"),
        (system("x/10 + y + sin(t)", "y/10 - x"), "contracting", "proved"),
        (system("-x + sin(t)"), "stable", "unknown"),
        (system("-x*(2 + sin(t))"), "contracting", "unknown"),
        (system("-x + log(0)"), "stable", "unknown"),
        (system("-x", region="x^2 <= 1"), "stable", "proved"),
        (
            fv.CohenGrossberg(order=0.5, amplification="1 - x", behaviour="x", weights=[[0]], activation="x"),
            "stable",
            "unknown",
        ),
    ],
)
def test_eigenvalues_decide_each_affine_field_and_no_other(model, claim, verdict):
    assert judge(model, claim, {"rule": "spectrum"}).verdict == verdict
    if verdict == "refuted":
        assert refute(model, claim).verdict == "refuted"


@pytest.mark.parametrize(
    "model",
    [
        system("-x"),
        system("-x^3"),
        system("x + 1"),
        system("2*x + abs(x)"),
        system("max(x, 2*x)"),
        system("min(x, 2*x)"),
        system("x + x*sign(x)/2"),
        system("2*x + x*floor(x)/2"),
        system("x*(2 + sin(t))"),
        system("x - 3*x(t - 0.1) + 3*x(t - 2 - sin(t))"),
        system("x/10 - x(t - 0.1)"),
        system("x", impulses=RESTART | {"memory": "keep"}),
        system("x", impulses=RESTART | {"gain": 0.1}),
        system("x - x^3", time="discrete"),
        system("3*x", time="discrete"),
        fv.CohenGrossberg(order=0.5, amplification=-1, behaviour="x", weights=[[2]], activation="tanh"),
    ],
)
def test_what_is_not_an_unstable_rest_point(model):
    assert unstable(system("x/2", time=model.form.time), point(0)) == "refuted"
    assert unstable(model, point(0)) == "unknown"


def test_the_follower_rests_under_its_own_equation():
    def pair(feedback, **keys):
        return net(
            [[3]], activation="saturation", controller={"feedback": feedback, **keys.pop("on", {})}, **keys
        )

    assert follower(pair(1), point(0), point(1.5)) == "refuted"
    assert follower(pair(1), point(0), point(1.51, within=0.02)) == "refuted"
    assert follower(pair(1), point(0), point(3)) == "unknown"
    assert follower(pair(1), point(1), point(2)) == "unknown"
    assert follower(pair(1), point(3), point(3)) == "unknown"
    assert follower(pair(1, impulses=RESTART, on={"impulses": True}), point(0), point(1.5)) == "unknown"
    assert follower(pair(0.25, impulses=RESTART, on={"impulses": True}), point(-3), point(1.8)) == "unknown"
    assert follower(pair(0.25), point(-3), point(1.8)) == "refuted"
    assert unstable(pair(1), point(0), "synchronizes") == "refuted"
    assert unstable(pair(3), point(0), "synchronizes") == "unknown"
    keys = {
        "order": 0.5,
        "behaviour": "x",
        "weights": [[3]],
        "activation": "sat",
        "controller": {"feedback": 1},
    }
    assert follower(fv.CohenGrossberg(amplification=0.1, **keys), point(0), point(1.5)) == "unknown"


@pytest.mark.parametrize(
    ("on_error", "x", "y", "verdict"),
    [
        (True, (3, 3), (-3, 3), "refuted"),
        (True, (3, 3), (3, 0), "unknown"),
        (True, (3, 3), (3, -3), "unknown"),
        (False, (3, 0), (-3, 0), "refuted"),
        (False, (3, 0), (-3, 3), "unknown"),
    ],
)
def test_impulses_must_fix_what_they_multiply(on_error, x, y, verdict):
    keys = {"impulses": RESTART | {"gain": [1, 0.5]}, "controller": {"impulses": on_error}}
    assert follower(net([[3, 0], [0, 3]], activation="saturation", **keys), point(*x), point(*y)) == verdict


def test_the_only_equilibrium_of_a_region_is_found_away_from_the_origin():
    keys = {"time": "continuous", "order": 0.8, "states": ["x"], "region": ["0.5 .. 1.5"]}
    found = fv.certify(fv.System(**keys, field=["x*(x - 1)"]), cross_check=False)["locally-stable"]
    assert found.verdict == "refuted"
