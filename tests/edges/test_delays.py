"""The hypotheses of the rules for switches, distributed delays, finite times and loops."""

from dataclasses import replace
from functools import partial

import pytest

import fracverify as fv
from fracverify.checker.loop.links import loop_of
from fracverify.checker.rules.distributed import lagged
from fracverify.checker.switches import NamedSigns
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.tree import number
from fracverify.models.terms import Switching
from tests.edges.twins import assert_told_apart, system, twins

switching = twins("switching", "stable")
distributed = twins("distributed", "stable")
within = twins("finite-time", "finite-time-stable", finite_time={"start": 1, "bound": 2, "until": 1})
escapes = twins("finite-time-escape", "finite-time-stable", "refuted")
frequency = twins("frequency", "stable")
contracts = twins("frequency", "contracting")
CORNERS = {"P": [["1"]], "L": ["0"], "c": "1/2", "norm_between": ["1", "1"], "corners": [{"T": ["1/4"]}] * 2}
postnikov = partial(twins("postnikov", "stable", parameters={"a": "0 .. 1"}), forged=CORNERS)

ROWS = [
    # Both -0.1 and 0.1 are equilibria.
    switching(
        "a box that meets the surface",
        "D(x) = -x + 0.1*sign(x - {5|0})",
        forged={"equilibrium": {"point": ["0"], "within": "1/5"}},
    ),
    switching(
        "a box with a negative radius",
        "D(x) = -x + 0.1*sign(x - {5|0})",
        forged={"equilibrium": {"point": ["1/10"], "within": "-1"}},
    ),
    switching("an amplification away from 0", "D(x) = {1|(2 + sin(x))}*(1 - x); D(y) = -y + 0.1*sign(y - 5)"),
    switching("a lag that stays at the start", "D(x) = -x + 0.1*sign(x - 5)*tanh(x({t - 1|log(1 + t)}))"),
    switching("a switch inside a switch", "D(x) = -x + 0.1*x*sign(x - 5 + {0|sign(x - 1)})"),
    # The mass is above the decay, so x grows.
    distributed("a heavy kernel", "D(x) = -x + {0.9|1.1}*integral(exp(-s)*x(t - s), s, 0, inf)"),
    distributed(
        "an integral inside a function",
        "D(x) = -x + 0.1*integral(x(t - s), s, 0, 1) + {0|2*tanh(integral(x(t - s), s, 0, 2))}",
    ),
    # No constant solves these, as the mass moves.
    *(
        row(f"the {end} limit that moves", f"D(x) = 1 - x + 0.1*integral(tanh(x(t - s)), s, {limits})")
        for row in (distributed, frequency)
        for end, limits in {"lower": "{0|sin(t)^2}, 2", "upper": "0, {2|2 + sin(t)}"}.items()
    ),
    # From 1 the step x - x^2 = 1 has no solution.
    within("a step that is cut off at the bound", "D(x) = {0.1*x^2|x^2/100}", then={"time": "discrete"}),
    # From 0.1 the step x - 0.3 + 0.5 sign(x) = 0.1 has none either.
    within("a step that jumps", "D(x) = 0.3 - 0.5*sign(x)", then={"time": "discrete"}),
    # x = x(0) exp(-t) is larger only in the past.
    escapes(
        "a time before the start",
        "D(x) = {x|-x}",
        finite_time={"start": 1, "bound": 2, "until": 1},
        forged={"time": "-1"},
    ),
    # Each entry reaches 1.1 at most, though the Euclidean norm passes 1.4.
    escapes(
        "the maximum norm",
        "D(x) = 1; D(y) = 1",
        finite_time={"start": 0.1, "bound": "{1|1.2}", "until": 1, "norm": "inf"},
        forged={"start": [0, 0], "time": 1},
    ),
    # A delayed slope near -1 makes x oscillate, if the lag is 5 and the decay 0.1.
    contracts(
        "a varying lag in a formula with t",
        "D(x) = -{2|0.1}*x - max(x(t - 5 - sin(t)/99), 1.01*x(t - 5 - sin(t)/99) + sin(t) - 9)",
    ),
    # At a = 1/2 the origin is unstable.
    postnikov("a weight that is not affine", "D(x) = -(1 + a/9)*x + (0.5 + {0|8*a*(1 - a)})*tanh(x)"),
    postnikov(
        "a class that is wider between the corners",
        "D(x) = -(1 + a/9)*x + 0.5*f(x)",
        define={"f": {"slopes": [0, "1 + {0|16}*a*(1 - a)"], "at_zero": 0}},
    ),
    twins("postnikov", "stable", parameters={"a": "0 .. 1"})(
        "an argument that is wider between the corners",
        "D(x) = -(1 + a/9)*x + 0.5*tanh((1 + {0|40}*a*(1 - a))*x + y/9); D(y) = -y",
        forged=CORNERS | {"P": [[1, 0], [0, 1]]},
    ),
    # Past a jump of 1, there is an equilibrium on each side of the nearest threshold.
    *(
        switching(
            f"a jump at {surface}",
            f"D(x) = -x {sign} {{0.98|1.01}}*sign({surface})",
            parameters={"a": "1 .. 2"},
        )
        for sign, surface in [("+", "x - a"), ("+", "x + a"), ("-", "a - x")]
    ),
    switching(
        "one sign in two summands", "D(x) = -x + {0.2|0.51}*sign(x - 1) - {0.2|0.51}*sign(x - 1)*sign(x - 99)"
    ),
    # The field is 0 at the bound, and from -1 the solution blows up.
    within("a field that is large inside the bound", "D(x) = -{0.001|1}*x^2*(x - 2)^2"),
    # It reaches the bound, and does not pass it.
    escapes(
        "a solution on the bound",
        "D(x) = {x|-x}",
        finite_time={"start": 1, "bound": 1, "until": 1},
        forged={"start": [1], "time": 0},
    ),
    twins("postnikov", "stable", parameters={"a": "0 .. 1"})(
        "one activation of two that is steeper between the corners",
        "D(x) = -(1 + a/9)*x + 0.5*tanh((1 + {0|40}*a*(1 - a))*x); D(y) = -y",
        forged=CORNERS | {"P": [[1, 0], [0, 1]]},
    ),
    # With a lag near 5, a delayed slope below -2 makes x oscillate.
    contracts(
        "slopes of both signs at a varying lag",
        "D(x) = -x - {0.1|3}*max(-x(t - 5 - sin(t)/99)/9, x(t - 5 - sin(t)/99) + sin(t)/9)",
    ),
    contracts("a steep activation at a varying lag", "D(x) = -x + 0.5*tanh(-{1|9}*x(t - 5 - sin(t)/99))"),
    # The slope is above the decay.
    contracts(
        "a narrow range of slopes in a formula with t", "D(x) = -x + {0.1|1}*max(2*x, 2.01*x + sin(t))"
    ),
    switching("a jump near the equilibrium", "D(x) = -x + {0.24|0.26}*sign(x - 0.25)"),
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)


@pytest.mark.parametrize(("behaviour", "is_static"), [("2*x + tanh(x)", True), ("2*x + tanh(x + t)", False)])
def test_a_function_that_depends_on_t_has_no_integral_in_a_lyapunov_function(behaviour, is_static):
    model = fv.CohenGrossberg(order=1, amplification=1, behaviour=behaviour, weights=[[0]], activation="tanh")
    assert [link.is_static for link in loop_of(model).links] == [is_static]


@pytest.mark.parametrize(
    ("kernel", "limits", "masses", "reach"),
    [
        ("1", "0, h", (0.1, 1), 1),
        ("1", "1 - h, 1", (0.1, 1), 1),
        ("1", "0, 2*exp(-t)", (0, 2), 2),
        ("exp(-s/4)", "0, inf", (4, 4), 4),
        ("exp(-2*s)", "0, inf", (0.5, 0.5), 0.5),
    ],
)
def test_a_kernel_is_read_as_each_of_its_masses_at_its_longest_or_its_mean_lag(kernel, limits, masses, reach):
    keys = {"parameters": {"h": "0.1 .. 1"}} if "h" in limits else {}
    ranges = lagged(system(f"D(x) = integral({kernel}*x(t - s), s, {limits})", **keys)).ranges
    assert ranges["mass 1"].lo <= masses[0] and masses[1] <= ranges["mass 1"].hi
    assert ranges["reach 1"].hi == pytest.approx(reach, rel=1e-4)


@pytest.mark.slow
def test_a_kernel_with_no_mean_is_read_at_a_lag_that_nearly_keeps_up_with_t():
    model = lagged(system("D(x) = integral((1 + s)^(-1.5)*x(t - s), s, 0, inf)"))
    (lag,) = model.form.lags
    assert 1 < 1e6 - evaluate(lag, {"t": 1e6, "reach 1": 0}) < 20


def test_weights_that_switch_beside_plain_ones_take_their_values_independently():
    model = system("D(x) = tanh(x) + sin(y(t - 1)); D(y) = tanh(x)")
    now, past = model.form.terms
    switching = replace(now, switching=Switching(now.weights * 2, (number(1),) * 2, by_target=False))
    signs = NamedSigns(model.with_form(replace(model.form, terms=(switching, past), typed=None)))
    first, second = (row.names & signs.surfaces.keys() for row in signs.rows)
    assert first and second and first.isdisjoint(second)


def test_a_kernel_with_no_end_is_read_at_its_mean_lag_and_a_share_of_t():
    (lag,) = lagged(system("D(x) = integral(exp(-s)*x(t - s), s, 0, inf)")).form.lags
    at_first, later = (evaluate(lag, {"t": t, "reach 1": 1}) for t in (0, 1e6))
    assert at_first == 1 and 1e3 < later < 1e6
