"""Networks that are tested on scaled integers, against closed forms and against fractions."""

import copy
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import fracverify as fv
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.network import arithmetic
from fracverify.checker.network.field import field_of
from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.rules import postnikov
from fracverify.checker.rules.network import witness_of
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, rationals
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse
from fracverify.expressions.pointwise import slopes_on, values_at
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Name, number, substitute
from fracverify.models.claims import Error
from fracverify.search import postnikov as postnikov_search
from fracverify.search.witnesses import level


def shift(size):
    return sparse.eye_array(size, k=1) + sparse.eye_array(size, k=1 - size)


def hopfield(weights, **keys):
    keys = {"time": "continuous", "order": 0.9, "decay": 1, "activation": "tanh"} | keys
    return fv.Hopfield(weights=weights, **keys)


def witness(model, evidence):
    return witness_of(field_of(model), Error.STATE, Evidence(evidence), Ledger())


def full_featured(size, *, ranged):
    rng = np.random.default_rng(size)
    weights, delayed, gain = (rng.normal(size=(3, size, size)) / size**0.5 / 9).round(5).tolist()
    if ranged:
        weights[0][1], delayed[2][2], gain[3][0] = "0.01*sin(t)", "-0.01 .. 0.02", "0.01*cos(k)"
    return hopfield(
        weights,
        decay=rng.uniform(1, 2, size).round(2),
        activation="logistic",
        input=rng.normal(size=size).round(2),
        delays=[
            {"weights": delayed, "lag": 1},
            {"weights": [*gain[:3], [0] * size, *gain[4:]], "lag": 2, "activation": "x"},
        ],
        impulses={"every": 1, "gain": gain, "memory": "restart"},
    )


@pytest.mark.parametrize("size", [1000, 7000])
def test_a_ring_has_the_rate_and_the_equilibrium_of_one_neuron(size, tmp_path):
    """Both follow from D x = -x + 0.6 tanh(x) + u, which has the equilibrium 1."""
    model = hopfield(0.6 * shift(size), input=1 - 0.6 * np.tanh(1))
    fv.certify(model, "stable", cross_check=False).save(tmp_path / "proof.json")
    outcome = fv.check(tmp_path / "proof.json")["stable"]
    assert 0.399 < outcome.envelope.rate <= Fraction(2, 5)
    error = max(abs(entry - 1) for entry in outcome.figures["equilibrium"])
    assert error - 1e-15 <= outcome.figures["equilibrium_within"] < 1e-6
    assert (tmp_path / "proof.json").stat().st_size < 200 * size


def test_a_ring_past_its_limit_is_not_proved():
    assert fv.certify(hopfield(1.000001 * shift(2500)), "stable", cross_check=False).verdict != "proved"


def test_a_large_error_system():
    model = hopfield(1.5 * shift(2100), time="discrete", controller={"feedback": 1})
    assert fv.certify(model, cross_check=False).verdict == "proved"


@pytest.mark.parametrize("norm", ["sum", "max"])
def test_rounded_constants_are_on_the_safe_side_of_the_exact_ones(norm):
    model = full_featured(34, ranged=True)
    evidence = {"norm": norm, "p": (10 ** np.random.default_rng(0).uniform(-9, 0, 34)).tolist()}
    exact, rounded = (witness(model, evidence | {"rounded": flag}).inequality for flag in (False, True))
    for name, side in (("c", -1), ("b", 1), ("sigma", 1), ("mu", 1)):
        assert 0 < side * (getattr(rounded, name) - getattr(exact, name)) < 1e-12 * abs(getattr(exact, name))


def test_rounding_keeps_the_gain_of_an_average_at_one():
    impulses = {"every": 1, "gain": 0.7 * shift(101) + 0.3 * shift(101).T, "memory": "restart"}
    evidence = {"norm": "max", "p": [1.0] * 101, "rounded": True}
    assert witness(hopfield(0.5 * shift(101), impulses=impulses), evidence).inequality.mu == 1


@pytest.mark.parametrize("ranged", [False, True])
def test_both_arithmetics_accept_the_level_norm_and_refuse_a_better_one(ranged, monkeypatch):
    (proposal,) = level.quadratic_norms(field_of(full_featured(34, ranged=ranged)), thorough=True)
    better = [copy.deepcopy(proposal.evidence) for _ in range(4)]
    better[0]["c"] *= 1.001
    better[1]["delays"][0]["S"] = [entry * 0.999 for entry in better[1]["delays"][0]["S"]]
    better[2]["delays"][1]["b"][0] *= 0.999
    better[3]["jump"]["mu"][0] *= 0.999
    for name, value in (("is_semidefinite", None), ("SCALED_FROM", 99)):
        with monkeypatch.context() as patch:
            patch.setattr(arithmetic, name, value)
            model = full_featured(34, ranged=ranged)
            assert witness(model, proposal.evidence).inequality.c > 0.5
            for evidence in better:
                with pytest.raises(Rejected, match="does not hold"):
                    witness(model, evidence)


@pytest.mark.parametrize(
    ("c", "holds"), [(Fraction(2, 5), True), (Fraction(2, 5) + Fraction(1, 10**40), False)]
)
def test_a_large_witness_exactly_on_the_edge(c, holds):
    """With weights 0.6 I the matrix of the test is (2c - 2 + 0.6 + 0.3 + 0.3) I."""
    evidence = {"norm": "quadratic", "P_diagonal": [1] * 40, "norm_between": [1, 1], "c": c, "delays": []}
    evidence["multipliers"] = [Fraction(10, 3)] * 40
    try:
        assert witness(hopfield(0.6 * np.eye(40)), evidence).inequality.c == c
    except Rejected:
        assert not holds
    else:
        assert holds


def test_a_p_that_is_not_symmetric_is_refused():
    p = np.eye(30) + 0.01 * np.eye(30, k=1)
    with pytest.raises(Rejected, match="not symmetric"):
        witness(hopfield(0.6 * np.eye(30)), {"norm": "quadratic", "P": p.tolist()})


@pytest.mark.parametrize("text", ["tanh(x)", "logistic(2*x)", "sat(x)/3", "elu(x)", "gelu(x)", "softsign(x)"])
def test_a_formula_at_many_points(text):
    formula, points = parse(text, {"x": Name("x")}), [Fraction(k, 7) for k in range(-9, 9)]
    found = values_at(formula, "x", rationals(points))
    for point, lo, hi in zip(points, found.lo, found.hi, strict=True):
        span = value_range(substitute(formula, {"x": number(point)}), {})
        below, above = rationals([span.lo, span.hi])
        assert max(lo, below) <= min(hi, above)
        assert float(hi - lo) < 1e-30


@pytest.mark.parametrize("text", ["tanh(x)", "logistic(2*x)", "sat(x)/3", "x^3 - abs(x)", "softsign(x)"])
def test_slopes_on_many_intervals_hold_the_difference_quotients(text):
    formula, width = parse(text, {"x": Name("x")}), Fraction(1, 1000)
    middles = [Fraction(k, 2) for k in range(-3, 4)]
    found = slopes_on(formula, "x", Bounds.of(Interval(x - width, x + width) for x in middles))
    for x, lo, hi in zip(middles, found.lo, found.hi, strict=True):
        left, here, right = evaluate(formula, {"x": [float(x + side * width) for side in (-1, 0, 1)]})
        quotients = (here - left) / width, (right - here) / width
        assert float(lo) - 1e-9 <= min(quotients) <= max(quotients) <= float(hi) + 1e-9
        assert float(hi - lo) <= abs(quotients[0] - quotients[1]) + 0.05


@pytest.mark.parametrize("text", ["sign(x)", "floor(x)", "0*(1/x)", "sqrt(x)", "x^0.5", "x^-2"])
def test_no_slopes_across_a_jump_or_a_pole(text):
    around = Bounds.of([Interval(Fraction(-1, 10**9), Fraction(1, 10**9))])
    assert slopes_on(parse(text, {"x": Name("x")}), "x", around) is None


@pytest.mark.parametrize(
    "text", ["atan(1/x)", "atan(1/sin(x))", "min(sqrt(x - 1), 0)", "exp(exp(exp(x + 9)))"]
)
def test_a_formula_with_no_value_at_one_of_the_points(text):
    assert values_at(parse(text, {"x": Name("x")}), "x", rationals([1, 0])) is None


def test_both_arithmetics_accept_a_large_postnikov_function_and_refuse_a_better_one(monkeypatch):
    weights = np.random.default_rng(0).normal(0, 0.1, (30, 30)).round(2)
    model = fv.Hopfield(time="continuous", order=0.9, decay=0.8, weights=weights, activation="tanh")
    found = postnikov_search.prove(model, "stable", thorough=False).given
    least, most = found["norm_between"]
    better = [{"c": found["c"] * 2}, {"norm_between": [least * 2, most]}, {"norm_between": [least, most / 2]}]
    for name, value in (("is_semidefinite", lambda matrix: False), ("SCALED_FROM", 99)):
        with monkeypatch.context() as patch:
            patch.setattr(postnikov, name, value)
            verdicts = [judge(model, "stable", found | change).verdict for change in ({}, *better)]
        assert verdicts == ["proved", "unknown", "unknown", "unknown"]


def test_a_power_keeps_an_exact_equilibrium_of_many_neurons_exact():
    model = fv.Hopfield(time="continuous", order=1, decay=1, weights=np.eye(40), activation="x^2", input=0.09)
    points = [{"point": [root] * 40, "within": "0"} for root in ("0.1", "0.9")]
    assert judge(model, "stable", {"rule": "two-rest-points", "points": points}).verdict == "refuted"
