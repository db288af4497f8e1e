"""The papers' own criteria, against their printed figures and plain NumPy."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import fracverify as fv
from fracverify.studies.criteria import criterion_met
from fracverify.studies.papers.discrete import criteria

PROOFS = Path(__file__).parents[2] / "proofs"


def discrete(**keys):
    return fv.Hopfield(
        **{"time": "discrete", "order": 0.5, "decay": 1, "weights": [[0.6]], "activation": "tanh", **keys}
    )


def grossberg(**keys):
    return fv.CohenGrossberg(
        **{
            "order": 0.5,
            "amplification": 2,
            "behaviour": "x",
            "weights": [[0.5]],
            "activation": "tanh",
            **keys,
        }
    )


def jumps(gain, **keys):
    return {"impulses": {"gain": gain, "memory": "keep", **(keys or {"every": 2})}}


def hypotheses(model):
    return {one.label: one for criterion in fv.paper_criteria(model) for one in criterion.hypotheses}


def failing(model):
    return {label: one.status for label, one in hypotheses(model).items() if one.status != "met"}


@pytest.mark.parametrize(
    ("name", "figures", "statuses"),
    [
        ("example1", ("7", "6.3", "0.7", "1.2"), ["met", "not met"]),
        ("example2", ("5.4", "4.2", "1.2", "0.7"), ["not met", "met"]),
        ("example3", ("7.6", "7.2", "0.4", "0.2"), ["met", "met"]),
    ],
)
def test_the_discrete_examples(name, figures, statuses):
    criteria = fv.paper_criteria(fv.load(PROOFS / "discrete-impulsive" / f"{name}.toml"))
    computed = {name: value for one in criteria for name, value in one.to_json()["figures"].items()}
    assert computed == {
        name: str(Fraction(text)) for name, text in zip(("L1", "L2", "L", "L_hat"), figures, strict=True)
    }
    assert [one.status for one in criteria] == statuses
    for criterion in criteria:
        for label, relation in criterion.to_sympy().items():
            values = {symbol: criterion.figures[symbol.name].lower for symbol in relation.free_symbols}
            assert bool(relation.subs(values)) == next(
                one.holds for one in criterion.hypotheses if one.label == label
            )


def test_lipschitz_constants_scale_the_columns():
    first, second = fv.paper_criteria(
        discrete(decay=[4, 9], weights=[[0, 1], [-2, 1]], activation=["x", "3*x"])
    )
    assert (first.figures["L1"].lower, first.figures["L2"].lower, second.figures["L_hat"].lower) == (8, 11, 2)


@pytest.mark.parametrize(
    ("keys", "broken"),
    [
        (jumps(-1), {}),
        (jumps("0.9*sin(k)"), {}),
        (jumps(1), {"H2": "not met"}),
        (jumps("-k/5"), {"H2": "not met"}),
        ({"activation": "tanh(x) + 1"}, {"H1": "not met"}),
        ({"input": 1}, {"(11)": "undecided"}),
        ({"input": "sin(t)"}, {"Model (5)": "not met", "(11)": "undecided"}),
        ({"delays": [{"weights": [[0.1]], "lag": 1}]}, {"Model (5)": "not met"}),
        ({"controller": {"feedback": 1}}, {"Model (5)": "not met"}),
        ({"order": 1}, {"Model (5)": "not met"}),
        ({"weights": [[0.5]]}, {"(10)": "not met"}),
        ({"weights": [[1]]}, dict.fromkeys(("(9)", "(10)", "(18)"), "not met")),
        ({"weights": [["0.6 .. 0.9"]]}, {}),
        ({"weights": [["-0.7 .. 0.6"]]}, dict.fromkeys(("(9)", "(10)", "(18)"), "undecided")),
        ({"activation": "x^3"}, dict.fromkeys(("H1", "(9)", "(10)", "(18)"), "undecided")),
        ({"activation": "log(x)"}, dict.fromkeys(("H1", "(9)", "(10)", "(18)"), "undecided")),
    ],
)
def test_each_discrete_hypothesis(keys, broken):
    assert failing(discrete(**keys)) == broken


def test_criterion_met():
    models = (
        discrete(input=1),
        discrete(weights=[[0.5]]),
        discrete(weights=[[1]]),
        discrete(time="continuous"),
    )
    assert list(map(criterion_met, models)) == [True, True, False, None]
    assert [criterion_met(grossberg(weights=[[weight]])) for weight in (0.99, 1)] == [True, False]
    assert fv.paper_criteria(discrete(time="continuous")) == ()


@pytest.mark.parametrize(
    ("keys", "broken"),
    [
        (jumps(0.9), ""),
        ({"amplification": 1}, "A1 A7"),
        ({"amplification": "3 + sin(x)"}, "(i) A2 A3 A8"),
        ({"amplification": "5 + tanh(x)", "activation": "0*x"}, "A1 A2 A8"),
        ({"amplification": "2 +- 0.1"}, "A8"),
        ({"behaviour": "x + x^3"}, "A2 A8"),
        ({"behaviour": "sin(t)*x"}, "(i) A2 A8"),
        ({"activation": "x"}, "A3"),
        ({"activation": "sigmoid"}, "A3"),
        ({"activation": "tanh(x) + g", "parameters": {"g": "0 +- 1"}}, "A10"),
        ({"input": "exp(-t)"}, "A4 A9"),
        ({"input": "g*t", "parameters": {"g": "0 .. 1"}}, "A4 A9"),
        (jumps(-1), "A5 (ii) A11"),
        (jumps("0.5 +- 0.6"), "A11"),
        (jumps(0.5, times=[1, 2]), "A6"),
        ({"weights": [["0 +- 1"]]}, "(i)"),
    ],
)
def test_each_cohen_grossberg_assumption(keys, broken):
    assert failing(grossberg(**keys)) == dict.fromkeys(broken.split(), "not met")


def test_the_printed_example_is_told_what_it_breaks():
    told = hypotheses(fv.load(PROOFS / "cohen-grossberg" / "example1-printed.toml"))
    assert [told[f"A{number}"].status for number in range(1, 7)] == ["not met"] * 3 + [
        "met",
        "met",
        "undecided",
    ]
    assert "a_2 is -0.1" in told["A1"].reason
    assert f"f_1 at 0 is {-60 / 91:.4f}" in told["A3"].reason
    assert "f_2 is unbounded" in told["A3"].reason


@pytest.mark.parametrize(
    "corner", ["0.3*cos(t)", "0.4*sin(t)*cos(t)", "0.5*exp(-t)", "0.2*sin(t)^2 + cos(2*t)"]
)
def test_the_top_eigenvalue_is_enclosed_over_all_time(corner):
    weights = [["0.5*sin(t)", corner], ["0.4*cos(t) - 0.3*sin(t)", -0.2]]
    model = grossberg(
        amplification=["2 + sin(x)", 2], behaviour=["(3 + cos(t))*x", "x + x^3"], weights=weights
    )
    t = np.linspace(0, 2 * np.pi, 20001)
    names = {"t": t, "sin": np.sin, "cos": np.cos, "exp": np.exp}
    sizes = [[abs(eval(str(entry).replace("^", "**"), names)) + 0 * t for entry in row] for row in weights]
    first, last = 3 * sizes[0][0] - (3 + np.cos(t)), 2 * sizes[1][1] - 2
    top = ((first + last) / 2 + np.hypot((first - last) / 2, (2 * sizes[0][1] + 3 * sizes[1][0]) / 2)).max()
    mu = fv.paper_criteria(model)[0].figures["mu"]
    assert mu.lower - 1e-6 <= top <= mu.upper
    assert mu.upper - top < (0.003 if corner == "0.3*cos(t)" else 0.7)


@pytest.mark.parametrize(
    "keys",
    [
        {"weights": [["t"]]},
        {"weights": [["1/(t - 1)"]]},
        {"weights": [["1/g"]], "parameters": {"g": "-1 .. 1"}},
        {"behaviour": "sign(x)"},
        {"behaviour": "gamma(x^2 + 1)"},
        {"amplification": "exp(x^2)"},
        {"activation": "sqrt(x)"},
        {"weights": [["1e100*exp(700 + sin(t))"]], "amplification": 1e100},
    ],
)
def test_awkward_models_are_never_met(keys):
    model = grossberg(**keys)
    assert fv.paper_criteria(model)[0].status != "met"
    assert not criterion_met(model)


@pytest.mark.parametrize(("decay", "status"), [("1.000000001", True), ("1", False), ("0.999999999", False)])
def test_the_figures_of_a_large_network_are_enclosed_and_exact_on_an_edge(decay, status):
    ring = np.roll(np.eye(201), 1, axis=0)
    model = fv.Hopfield(
        time="discrete", order=0.9, decay=decay, weights=0.3 * ring - 0.7 * ring.T, activation="tanh"
    )
    second = criteria(model)[1]
    assert Fraction(decay) - 1 in second.figures["L_hat"]
    assert next(each.holds for each in second.hypotheses if each.label == "(18)") is status
