"""`falsify` and `derive`."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.starters import EXAMPLES

FALSE = EXAMPLES["false-theorem"]
CLOCK = {"time": "continuous", "order": 0.5}


def test_a_theorem_that_omits_the_uncertainty_off_the_diagonal_is_broken(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("falsify", FALSE, "theorem3", "--json")
    assert ran.status == 1 and not list(tmp_path.iterdir())
    c, d, p, q = (float(Fraction(ran.json["at"][name])) for name in "cdpq")
    assert 0.75 + abs(d) < c <= np.linalg.eigvals([[0.5 + d, 0.2 + p], [0.3 + q, 0.5 + d]]).real.max()
    assert all(len(text) <= 6 for text in ran.json["at"].values())
    assert [each.verdict for each in fv.check(ran.json["certificate"]).values()] == ["proved", "refuted"]


def test_a_true_theorem_is_not_broken(cli):
    ran = cli("falsify", FALSE, "mended", "--trials", 12, "--json")
    assert ran.status == 3 and ran.json["at"] is None and ran.json["tried"] >= 5


def test_a_narrow_condition_is_found_by_its_slack():
    conditions = {"c": "abs(a - 0.31237) + abs(b + 7.7777) < 0.001"}
    model = fv.Linear(
        **CLOCK, matrix=[["a"]], parameters={"a": "0 +- 9", "b": "0 +- 9"}, conditions=conditions
    )
    at = fv.falsify(model, "c", "stable", trials=10).at
    assert abs(at["a"] - 0.31237) + abs(at["b"] + 7.7777) < 0.001


def verdicts(model, found, values):
    keys = model.updated(values).to_dict() | {"conditions": {"derived": list(found.condition)}}
    result = fv.certify(type(model)(**keys), ["derived", found.claim], cross_check=False)
    return result["derived"].verdict, result[found.claim].verdict


def test_two_linear_states_get_the_exact_criterion():
    model = fv.Linear(**CLOCK, matrix=[["a", 1], ["-b", "a"]], parameters={"a": -1, "b": 1})
    found = fv.derive(model, ["a", "b"], "stable")
    for a, b in itertools.product((-1, 0.9, 1.1), (-2, -0.5, 1)):
        is_stable = all(abs(np.angle(np.linalg.eigvals([[a, 1], [-b, a]]))) > np.pi / 4)
        assert verdicts(model, found, {"a": a, "b": b}) == (("proved" if is_stable else "refuted"),) * 2


def test_the_minors_are_exact_for_positive_weights(cli, write):
    delay = {"weights": [[0, "b"], [0, 0]], "lag": 1}
    model = fv.Hopfield(
        **CLOCK, decay=3, activation="tanh", weights=[[1, 0], [2, 0]], delays=[delay], parameters={"b": 1}
    )
    found = fv.derive(model, ["decay", "b"])
    assert cli("derive", write(model.to_toml()), "decay", "b", "--json").json["condition"] == list(
        found.condition
    )
    # The edge is (decay - 1) decay = 2 |b|.
    assert verdicts(model, found, {"decay": 2, "b": 0.99}) == ("proved", "proved")
    assert verdicts(model, found, {"decay": 2, "b": 1.01}) == ("refuted", "refuted")
    assert verdicts(model, found, {"decay": -3, "b": 1})[0] == "refuted"


@pytest.mark.parametrize(
    "keys",
    [
        {"activation": "tanh(a*x)*tanh(x)"},
        {"input": "sin(t)*a", "claims": "stable"},
        {"impulses": {"every": 1, "gain": 3, "memory": "restart"}},
        {"impulses": {"every": 1, "gain": -0.9, "memory": "keep"}},
        {"weights": np.eye(5)},
    ],
)
def test_nothing_is_derived_where_a_hypothesis_may_fail(keys):
    plain = {"decay": 3, "activation": "tanh", "weights": [["a"]], "parameters": {"a": 0}}
    assert fv.derive(fv.Hopfield(**CLOCK, **plain), "a").condition == ("3 - max(0, a) > 0",)
    assert fv.derive(fv.Hopfield(**CLOCK, **plain | keys), "a").condition is None


def test_a_papers_criteria_take_a_line_each_and_only_for_its_own_form(cli, write):
    keys = {"time": "discrete", "order": 0.9, "decay": 2, "weights": [[1]], "activation": "tanh"}
    own, other = (str(fv.certify(fv.Hopfield(**keys, input=u), cross_check=False)) for u in (0, "sin(t)"))
    assert "- Theorem 2: not met, at (18)." in own and "Product Form" in own and "paper" not in other
