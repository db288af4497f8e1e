"""`locally-stable`, and the instability of an equilibrium with delays."""

import math
from fractions import Fraction

import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.spectra.test_delays import encloses, hopf_delay, typed

LOCAL = "locally-stable"


def system(*field, order=0.5, time="continuous", **keys):
    return fv.System(time=time, order=order, states=list("xyz"[: len(field)]), field=list(field), **keys)


def local(model, claim=LOCAL):
    result = fv.certify(model, claim, cross_check=False)
    assert fv.check(result.certificate())[claim].verdict == result.verdict
    return result[claim]


def linearised(model, *point, within=0):
    return judge(model, LOCAL, {"rule": "linearisation", "point": list(point), "within": within}).verdict


@pytest.mark.parametrize(("order", "verdict"), [(0.9365, "proved"), (0.9366, "refuted")])
def test_the_linearisation_decides_and_gives_the_critical_order(order, verdict):
    outcome = local(system("x/10 + y - x^3", "-x + y/10", order=order))
    low, high = outcome.figures["critical_order"]
    assert outcome.verdict == verdict and outcome.figures["equilibrium"] == [0, 0]
    assert low <= 2 * math.atan(10) / math.pi <= high <= low + Fraction(1, 10**6)


@pytest.mark.parametrize(
    ("keys", "verdict", "place"),
    [
        ({}, "refuted", 0),
        ({"equilibrium": [19]}, "proved", 20),
        ({"equilibrium": [9.9]}, "refuted", 0),
        ({"region": ["15 .. 30"]}, "proved", 20),
        ({"region": "(x - 19)^2 <= 4", "equilibrium": [1]}, "proved", 20),
    ],
)
def test_which_equilibrium_is_meant(keys, verdict, place):
    outcome = local(system("x*(1 - x/20)", **keys))
    assert (outcome.verdict, outcome.figures["equilibrium"]) == (verdict, [place])


def test_a_far_equilibrium_among_many_is_found():
    outcome = local(system("sin(x)", equilibrium=[317.9]))
    assert outcome.verdict == "proved" and outcome.figures["equilibrium"][0] == pytest.approx(101 * math.pi)


def test_a_range_in_which_the_choice_changes_is_not_proved():
    """The origin is stable throughout, but from c = 2 down the unstable equilibrium c is nearer to 1."""
    model = system("-x*(1 - x/c)", equilibrium=[1], parameters={"c": "1.5 .. 9"})
    assert local(model).verdict == "refuted"
    assert local(model.updated({"c": "2.1 .. 9"})).verdict == "proved"


def test_several_equilibria_need_a_choice():
    outcome = local(system("(x - 1)*(x - 2)"))
    assert outcome.verdict == "unknown" and "`equilibrium`" in outcome.statement


def test_evidence_for_another_equilibrium_is_refused():
    field = "x*(1 - x/20)"
    assert linearised(system(field, equilibrium=[19]), 20) == "proved"
    for keys in (
        {},
        {"equilibrium": [0]},
        {"equilibrium": [1]},
        {"equilibrium": [19], "region": "x <= 19.9"},
    ):
        assert linearised(system(field, **keys), 20) == "unknown"


@pytest.mark.parametrize(
    "model",
    [
        system("-x^3"),
        system("-x + 2*abs(x)"),
        system("-x + 3*abs(x - x(t - 1))"),
        system("-x + x*sign(sign(x) + 0.5)/2"),
        system("-x + 2*(x + 1)*abs(x)"),
        system("-x + x^2*t"),
        system("-x + x(t - 2 - sin(t))/2"),
        system("-x + 1"),
        system("-x + x^2", impulses={"every": 1, "gain": 0.5, "memory": "keep"}),
        system("x + x^2", time="discrete"),
        typed("D(x - 2*x(t - 1)) = -x + x^2"),
    ],
)
def test_what_the_linearisation_does_not_decide(model):
    assert linearised(system("-x + x^2", time=model.form.time), 0) == "proved"
    assert linearised(model, 0) == "unknown"


def test_quadratic_damping_is_smooth_enough():
    verdicts = [linearised(system("x/10 + y", "-x + y/10 - 3*y*abs(y)", order=q), 0, 0) for q in (0.93, 0.94)]
    assert verdicts == ["proved", "refuted"]


def test_a_marginal_linear_equation_is_refuted():
    assert local(system("y", "-x", order=1)).verdict == "refuted"


def test_a_global_proof_serves_where_the_linearisation_does_not():
    kinked = fv.Hopfield(time="continuous", order=0.5, decay=1, weights=[[0.5]], activation="relu")
    assert local(kinked).verdict == "proved"
    evidence = {"rule": "global-stability", "stable": local(kinked, "stable").evidence}
    assert judge(kinked, LOCAL, evidence).verdict == "proved"
    assert judge(kinked.updated({"decay": 0.4}), LOCAL, evidence).verdict == "unknown"
    refuting = {"rule": "global-stability", "stable": {"rule": "spectrum"}}
    assert judge(system("x"), LOCAL, refuting).verdict == "unknown"


def around(critical):
    return round(critical - 1e-6, 9), round(critical + 1e-6, 9)


def test_mackey_glass_has_the_delay_of_its_linearisation():
    """At x = 1 the slopes are -1 in the present and -4 in the past."""
    models = (
        system(f"-x + 2*x(t - {lag})/(1 + x(t - {lag})^10)", order=0.8, equilibrium=[1.1])
        for lag in around(hopf_delay(0.8, 1, 4)[0])
    )
    assert [local(model).verdict for model in models] == ["proved", "refuted"]


def test_an_amplification_scales_the_delayed_terms_too():
    def net(lag):
        delays = [{"weights": [[-1.5]], "lag": lag}]
        keys = {"amplification": "1 + cos(x)^2", "behaviour": "x/2", "weights": [[0]], "activation": "tanh"}
        return fv.CohenGrossberg(order=0.8, delays=delays, **keys)

    lags = around(hopf_delay(0.8, 1, 3)[0])
    assert [local(net(lag)).verdict for lag in lags] == ["proved", "refuted"]
    assert local(net(lags[1]), "stable").verdict == "refuted"


def test_a_kernel_inside_a_product():
    """The logistic equation with the strong kernel loses its equilibrium 1 at the rate 2."""
    field = "x*(1 - integral(s*exp(-s)*x(t - s), s, 0, inf))"
    models = (typed(f"D(x) = {rate}*{field}", order=1, equilibrium=[1]) for rate in around(2))
    assert [local(model).verdict for model in models] == ["proved", "refuted"]


def test_the_logistic_map_loses_its_fixed_point_at_three():
    models = (typed(f"D(x) = {r}*x*(1 - x) - x", order=1, time="delta", equilibrium=[0.6]) for r in around(3))
    assert [local(model).verdict for model in models] == ["proved", "refuted"]


def test_a_pendulum_of_an_order_above_one():
    outcomes = [local(typed("D(x, 1.5) = -sin(x)", equilibrium=[place])) for place in (6, 3)]
    assert [outcome.verdict for outcome in outcomes] == ["proved", "refuted"]
    assert outcomes[0].figures["equilibrium"] == [pytest.approx(2 * math.pi)]


def test_weights_that_switch_elsewhere_do_not_matter():
    assert local(typed("D(x) = -x + switch(abs(x) <= 1, 0.5, 3)*tanh(x(t - 1))")).verdict == "proved"
    keys = {"decay": 1, "weights": [[2]], "outer_weights": [[3]], "threshold": 0.5}
    outcomes = [local(fv.Memristive(**keys, equilibrium=place)) for place in (2.5, 0.1)]
    assert [(each.verdict, *each.figures["equilibrium"]) for each in outcomes] == [
        ("proved", 3),
        ("refuted", 0),
    ]


def test_restarts_near_an_equilibrium():
    models = (
        system("-x + x^2", order=1, impulses={"every": 1, "gain": gain, "memory": "restart"})
        for gain in around(math.e)
    )
    assert [local(model).verdict for model in models] == ["proved", "refuted"]


def test_an_unstable_equilibrium_in_the_region_refutes_stable():
    assert local(system("x*(x - 1)", region=["0.9 .. 1.1"]), "stable").verdict == "refuted"


def test_a_range_may_move_the_equilibrium():
    """The Brusselator rests at (1, b), and at order 0.8 it is stable up to b = 2.618."""
    field = "1 - (b + 1)*x + x^2*y", "b*x - x^2*y"
    outcomes = [local(system(*field, order=0.8, parameters={"b": b})) for b in ("2.5 .. 2.6", "2.5 .. 2.62")]
    assert [outcome.verdict for outcome in outcomes] == ["proved", "refuted"]
    model, evidence = system(*field, order=0.8, parameters={"b": "1.5 .. 1.52"}), {"rule": "linearisation"}
    boxes = ({"point": [1, 1.51], "within": 0.02, "radii": [0.005, reach]} for reach in (0.02, 0.0099, 0.021))
    assert [judge(model, LOCAL, evidence | box).verdict for box in boxes] == ["proved", "unknown", "unknown"]


@pytest.mark.slow
def test_a_margin_follows_an_equilibrium_that_moves():
    """The Brusselator rests at (1, b). At order 0.8 the trace b - 2 may reach 2 cos(0.4 pi)."""
    keys = {"order": 0.8, "parameters": {"b": 1.5}, "claims": [LOCAL]}
    found = fv.margin(system("1 - (b + 1)*x + x^2*y", "b*x - x^2*y", **keys), "b")
    assert encloses(found, 2 + 2 * math.cos(0.4 * math.pi))
    assert found.frequency == pytest.approx(1, rel=1e-6)
    assert fv.check(found.result.certificate()).verdict == "proved"


@pytest.mark.parametrize(
    ("keys", "has_one"),
    [
        ({"matrix": [["g - 0.6"]], "parameters": {"g": 0.5}}, True),
        ({"matrix": [[-1]], "order": "q", "parameters": {"q": 0.5}}, True),
        ({"matrix": [["alpha - 0.6"]]}, False),
        ({"matrix": [["α - 0.6"]]}, False),
        ({"matrix": [["q - 0.6"]], "order": "q", "parameters": {"q": 0.5}}, False),
        ({"matrix": [["g"]], "order": "2*q", "parameters": {"q": 0.25, "g": "q - 0.3"}}, False),
        ({"matrix": [[-1]], "input": "alpha"}, False),
    ],
)
def test_no_critical_order_where_more_depends_on_the_order(keys, has_one):
    outcome = local(fv.Linear(**{"time": "continuous", "order": 0.5} | keys), "stable")
    assert outcome.verdict == "proved"
    assert ("critical_order" in outcome.figures) == ("order" in outcome.statement) == has_one


def test_the_order_of_a_typed_derivative_counts_as_the_order():
    outcomes = (local(typed(f"D(x, q) = -{rate}*x", parameters={"q": 0.5})) for rate in ("2", "2^q"))
    assert ["critical_order" in outcome.figures for outcome in outcomes] == [True, False]


def test_a_released_certificate_opens_without_its_misleading_critical_order():
    model = {"kind": "linear", "time": "continuous", "order": "0.5", "matrix": [["alpha - 0.6"]]}
    record = {"verdict": "proved", "critical_order": ["2", "2"], "trusts": ["spectrum, version 1"]}
    claims = {"stable": record | {"evidence": {"rule": "spectrum"}}}
    outcome = fv.check({"format": 1, "model": model, "claims": claims})["stable"]
    assert outcome.verdict == "proved" and "critical_order" not in outcome.figures
    with pytest.raises(fv.InputError, match="critical_order"):
        record["critical_order"] = ["1", "1"]
        claims = {"stable": record | {"evidence": {"rule": "spectrum"}}}
        fv.check({"format": 1, "model": model | {"matrix": [["-0.1"]]}, "claims": claims})


def test_a_lyapunov_function_on_a_ball_comes_with_the_critical_order():
    outcome = fv.certify(system("-x + y + x^2", "-x - y", region="x^2 + y^2 <= 1"), LOCAL, cross_check=False)[
        LOCAL
    ]
    low, high = outcome.figures["critical_order"]
    assert outcome.envelope is not None and low <= 1.5 <= high <= low + 2e-6


def test_the_frequency_rule_serves_at_a_kink():
    assert local(system("-2*x(t - 0.1) + relu(x)")).verdict == "proved"
    assert local(system("-2*x(t - 0.1) + 2.1*relu(x)")).verdict != "proved"


@pytest.mark.parametrize(
    "equation",
    ["D(x, 1.5) = -x - 2*D(x, 1) + 0.5*tanh(x(t - 1) - 1) + 1", "D(x, 2) = -D(x, 1) - x - 3*tanh(x - 1) + 1"],
)
def test_the_equilibrium_of_a_chain_leaves_out_its_links(equation):
    assert fv.certify(typed(equation), "stable")["stable"].figures["equilibrium"] == [pytest.approx(1)]


@pytest.mark.parametrize("condition", ["y == 0", "y != 0"])
def test_a_region_with_an_equality_is_cross_checked(condition):
    assert fv.certify(system("-x", "-y", region=[condition]), "stable").verdict == "proved"


def test_a_loose_box_cannot_stand_for_another_equilibrium():
    """The origin is unstable, and is the one that is meant."""
    evidence = {"rule": "linearisation", "point": [1, 1], "within": 100, "radii": ["0.01", 100]}
    field = "x - x^3", "x - y"
    assert judge(system(*field, equilibrium=[1, 1]), LOCAL, evidence).verdict == "proved"
    assert judge(system(*field, equilibrium=[0, 0]), LOCAL, evidence).verdict == "unknown"
    assert (
        judge(system(*field, equilibrium=[1, 1], region=["y <= 0.5"]), LOCAL, evidence).verdict == "unknown"
    )


@pytest.mark.parametrize(
    ("field", "near", "found"), [("x*(1e-8 - x)", 0.9e-8, 1e-8), ("(x - 1)*(1.00005 - x)", 1.0001, 1.00005)]
)
def test_a_round_equilibrium_does_not_displace_a_nearer_one(field, near, found):
    outcome = local(system(field, equilibrium=near))
    assert outcome.verdict == "proved"
    assert outcome.figures["equilibrium"] == [pytest.approx(found, rel=1e-6)]


def test_an_eigenvalue_0_gives_no_critical_order():
    outcome = local(system("-x^3"))
    assert outcome.verdict == "proved" and "critical_order" not in outcome.figures


def test_a_tiny_equilibrium_is_not_printed_with_digits_that_are_not_proved():
    evidence = {"rule": "linearisation", "point": ["1.4e-10"], "within": "1e-11"}
    assert "within 1e-11 of 1.4e-10" in judge(system("2e-20 - x^2"), LOCAL, evidence).statement
