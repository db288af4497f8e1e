import math
from fractions import Fraction

import fracverify as fv


def scalar(**keys):
    plain = {
        "time": "discrete",
        "order": 0.5,
        "decay": 1,
        "weights": [["g"]],
        "activation": "sin(x)",
        "parameters": {"g": 0.2},
    }
    return fv.Hopfield(**plain | keys)


def test_a_margin_reaches_the_edge_and_names_a_refuted_value(cli, write, tmp_path):
    ran = cli(
        "margin", write(scalar(time="continuous").to_toml()), "g", "--json", "--out", tmp_path / "out.json"
    )
    assert ran.status == 0
    # The least of sin(x)/x is -0.217234, so further equilibria appear at g = -4.6033.
    assert -4.6034 < Fraction(ran.json["low"]) < -4.55
    assert 0.99 < Fraction(ran.json["high"]) <= 1 < Fraction(ran.json["refuted_above"]) < 1.000001
    checked = fv.check(tmp_path / "out.json")
    assert checked.verdict == "proved"
    assert checked.model.ranges["g"].upper == Fraction(ran.json["high"])


def test_a_margin_stops_at_a_hole_between_proved_values():
    """The determinant 1 - g (3 - g) is negative between the roots (3 +- sqrt(5))/2."""
    model = fv.Linear(time="continuous", order=1, matrix=[[-1, "g"], ["3 - g", -1]], parameters={"g": 0})
    root = (3 - math.sqrt(5)) / 2
    assert 0.99 * root < fv.margin(model, "g").high < root


def test_the_margin_of_the_order_is_matignons():
    model = fv.Linear(time="continuous", order=0.2, matrix=[[1, 1], [-1, 1]])
    found = fv.margin(model, "order")
    assert found.low < 0.01
    assert 0.495 < found.high < 0.5 <= found.refuted_above < 0.505


def test_the_margin_of_a_period_is_whole():
    """At order 1 a period of p multiplies by gain/(1 + c)^(p - 1), which is 0.5 * 1.25^(p - 1)."""
    model = scalar(order=1, parameters={"g": 1.2}, impulses={"every": 2, "gain": 0.5})
    found = fv.margin(model, "every", "stable")
    assert (found.low, found.high) == (1, 4)
    assert fv.check(found.result.certificate()).verdict == "proved"


def test_a_margin_that_goes_on_says_so(cli, write):
    ran = cli("margin", write(scalar().to_toml()), "decay")
    assert ran.status == 0
    assert "stopped at the high end" in ran.out


def test_no_margin_is_unknown_or_refuted(cli, write):
    ran = cli("margin", write(scalar(weights=[["2 + g^2"]]).to_toml()), "g", "--json", "--claim", "stable")
    assert (ran.status, ran.json["low"]) == (1, None)
