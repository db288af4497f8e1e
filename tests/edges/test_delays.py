"""The hypotheses of the rules for switches, distributed delays, finite times and loops."""

from functools import partial

import pytest

import fracverify as fv
from fracverify.checker.loop.links import loop_of
from tests.edges.twins import assert_told_apart, twins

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
    postnikov("a weight that is a product of ranges", "D(x) = -x + (0.5 + {0*a|8*a*(1 - a)})*tanh(x)"),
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
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)


@pytest.mark.parametrize(("behaviour", "is_static"), [("2*x + tanh(x)", True), ("2*x + tanh(x + t)", False)])
def test_a_function_that_depends_on_t_has_no_integral_in_a_lyapunov_function(behaviour, is_static):
    model = fv.CohenGrossberg(order=1, amplification=1, behaviour=behaviour, weights=[[0]], activation="tanh")
    assert [link.is_static for link in loop_of(model).links] == [is_static]
