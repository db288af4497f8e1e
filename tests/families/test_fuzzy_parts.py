"""Each step of the fuzzy rule by itself, against plain floating-point computations."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.exact.intervals import Interval
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse
from fracverify.expressions.tree import Name
from fracverify.families.fuzzy.trusted import affine
from fracverify.families.fuzzy.trusted.activations import Activation
from fracverify.families.fuzzy.trusted.recursion import is_exact
from fracverify.families.fuzzy.trusted.rules.fuzzy import cuts, enclosed

GAINS = {"g": Interval(Fraction(1), Fraction(2))}


def activation(text):
    return Activation(parse(text, {name: Name(name) for name in "xg"}), GAINS)


def network(**keys):
    usual = {"order": 0.5, "weights": [[-0.5]], "activation": "x", "initial": [-1, 0, 2], "horizon": 2}
    return fv.Fuzzy(**usual | {"cuts": 2} | keys)


def ends(spans):
    return np.array([[float(span.lo), float(span.hi)] for span in np.ravel(spans)])


def run(orders, weights, q, start, inputs):
    """Steps 0 to 3, with the memory written out."""
    a, states = np.array(orders), [np.array(start)]
    lags = [a, a * (1 - a) / 2, a * (1 - a) * (2 - a) / 6]
    for step in (1, 2, 3):
        memory = sum(lag * past for lag, past in zip(lags, states[::-1], strict=False))
        states.append(memory + q(np.array(weights) @ states[-1] + inputs(step)))
    return np.ravel(states)


@pytest.mark.parametrize(
    ("text", "direction"),
    [("relu(x)", 1), ("-relu(x)", -1), ("x + 1.1*sin(x)", 0), ("-x + 1.1*sin(x)", 0), ("log(x)", 0)],
)
def test_the_direction_of_an_activation(text, direction):
    assert activation(text).direction == direction


@pytest.mark.parametrize(
    "text", ["tanh(3*x)", "-exp(x)", "sin(5*x)", "sqrt(abs(x))", "abs(x - 0.3)", "g*x^2"]
)
@pytest.mark.parametrize(("low", "high"), [(-1, 2), (-9, 5), (2, 3), (1, 1)])
def test_the_image_and_the_line_hold_every_value(text, low, high):
    q, span, x = activation(text), Interval(Fraction(low), Fraction(high)), np.linspace(low, high, 1681)
    values, (slope, rest) = evaluate(q.formula, {"x": x, "g": [[1], [2]]}), q.line(span)
    for bound, seen in ((q.image(span), values), (rest, values - float(slope) * x)):
        assert bound.lo - 1e-12 <= seen.min() and seen.max() <= bound.hi + 1e-12


@pytest.mark.parametrize("slope", [-9, 9])
def test_the_line_holds_where_the_slope_has_no_bound(slope):
    rest = activation("sqrt(abs(x))")._rest(Fraction(slope), (Fraction(0), Fraction(4)), ())
    assert 0 in rest and 2 - 4 * slope in rest


def test_the_recursion_with_ranges_takes_the_worst_of_each():
    model = network(
        order="0.25 .. 0.5",
        weights=[["-1 .. 0.5"]],
        initial=[["-2 .. -1", 0, 1, "3 .. 4"]],
        cuts=3,
        horizon=1,
    )
    start, (first,) = ends(cuts(model)[0]), cuts(model)[1]
    assert start.tolist() == [[-2, 4], [-1, 2.5], [0, 1]]
    for (low, high), bound in zip(start, first, strict=True):
        steps = [(a + w) * x for a in (0.25, 0.5) for w in (-1, 0.5) for x in (low, high)]
        assert bound.lo <= min(steps) and max(steps) <= bound.hi
        assert bound.lo <= 0.5 * low - high and 0.5 * high - low <= bound.hi


@pytest.mark.parametrize("sign", [1, -1])
def test_the_cuts_of_a_monotone_network_are_its_corner_runs(sign):
    orders, weights = [0.3, 0.8], sign * np.array([[0.5, -0.25], [-1, 0.1]])
    keys = {"initial": [[-1, 0, 2], [1, 2, 3, 5]], "input": [[0, 1, 3], "t^2"], "cuts": [0, 0.25, 1]}
    model = network(order=orders, weights=weights, activation=f"{sign}*x", horizon=3, **keys)
    runs = [
        run(orders, weights, lambda z: sign * z, start, lambda t, p=p: np.array([p, t**2]))
        for *start, p in itertools.product((-0.75, 1.5), (1.25, 4.5), (0.25, 2.5))
    ]
    expected = np.column_stack([np.min(runs, axis=0), np.max(runs, axis=0)])
    assert is_exact(enclosed(model)) and ends(cuts(model)[:, :, 1]) == pytest.approx(expected)


@pytest.mark.parametrize("grid", [(1, 1), (2, 3)])
def test_affine_forms_are_exact_for_a_linear_network(grid):
    orders, weights = [0.3, 0.8], [[-0.5, 0.25], [-1, 0.1]]
    keys = {"initial": [2, [1, 3, 5]], "input": [[0, 1, 3], "t^2"]}
    model = network(order=orders, weights=weights, activation="3*x + 1", horizon=3, **keys)
    runs = [
        run(orders, weights, lambda z: 3 * z + 1, (2, x), lambda t, p=p: np.array([p, t**2]))
        for x, p in itertools.product((2, 4), (0.5, 2))
    ]
    expected = np.column_stack([np.min(runs, axis=0), np.max(runs, axis=0)])
    assert ends(affine.spread(enclosed(model), Fraction(1, 2), grid)) == pytest.approx(expected)


def test_affine_forms_keep_what_the_line_leaves_out():
    model = network(weights=[[-1, 1], [1, 1]], activation="abs(x)", initial=[[-1, 0, 1]], horizon=3)
    grid = itertools.product(np.linspace(-1, 1, 5), repeat=2)
    runs = np.array([run([0.5] * 2, [[-1, 1], [1, 1]], np.abs, start, lambda _: 0) for start in grid])
    low, high = ends(affine.spread(enclosed(model), Fraction(0), (1, 1))).T
    assert (low <= runs).all() and (runs <= high).all()


@pytest.mark.parametrize("keys", [{"weights": [["1e60"]]}, {"activation": "exp(300*x^2)"}])
def test_affine_forms_claim_nothing_once_they_blow_up(keys):
    assert not affine.spread(enclosed(network(horizon=3, **keys)), Fraction(0), (1,))[-1, 0].is_finite


@pytest.mark.parametrize(
    ("weights", "activations", "exact"),
    [
        ([[0, 1, 0], [0, 0, -1], [-1, 0, 0]], "x", True),
        ([[0, 0.5, 0], [0, 0, 0.5], [-0.5, 0, 0]], "x", False),
        ([[0, -0.5, 0], [0, 0, -0.5], [-0.5, 0, 0]], "x", False),
        ([[0, 0, 0], [-1, 0, 0], [1, 0, 0]], "x", True),
        ([[0, "0 .. 0.5"], ["-0.5 .. 0", 0]], "x", False),
        ([[0, 0], [0, 0.5]], ["x", "-x"], False),
        ([[0, 0], [0, -0.5]], ["x", "-x"], True),
        ([[0, 0], [0, 0]], ["x", "x^2"], False),
    ],
)
def test_the_sign_pattern_of_an_exact_recursion(weights, activations, exact):
    model = network(weights=weights, activation=activations, initial=[0] * len(weights), input=[[0, 0, 1, 1]])
    assert is_exact(enclosed(model)) is exact


def test_the_figures_are_rounded_outwards():
    figures = judge(network(initial=["-pi", 0, "pi"]), "well-posed", {"rule": "fuzzy"}).figures
    assert figures["lower"][0][0][0] == -figures["upper"][0][0][0] == Fraction("-3.141592654")
    assert (figures["horizon"], figures["exact"]) == (2, False)


def test_each_cut_gets_its_own_bounds():
    model = network(order=1, weights=-np.eye(2) / 2, initial=[0, [-4, 0, 8]], cuts=3, horizon=1)
    figures = judge(model, "spread", {"rule": "fuzzy", "cuts": [{}, {"grid": [1]}, {}]}).figures
    assert np.array(figures["upper"], dtype=float)[:, 1, 1] == pytest.approx([10, 2, 0])


@pytest.mark.parametrize(
    "keys", [{"activation": "sign"}, {"activation": "log(x + 9)"}, {"input": "1/(t - 3)"}]
)
def test_the_hypotheses_hold_beyond_the_horizon(keys):
    assert judge(network(**keys), "well-posed", {"rule": "fuzzy"}).verdict == "unknown"


def test_a_spread_must_reach_the_horizon():
    model = network(weights=[["1e60"]])
    assert judge(model, "spread", {"rule": "fuzzy", "cuts": [{}, {}]}).verdict == "unknown"


def test_a_grid_costs_work_even_with_no_step():
    model = fv.Fuzzy(order=1, weights=np.zeros((220, 220)), activation="x", cuts=1001)
    assert model.form.horizon == 0 and affine.work_per_box(model.form) > 220


@pytest.mark.parametrize("claim", ["well-posed", "spread"])
@pytest.mark.parametrize("weight", [-1, 1])
def test_only_an_exact_recursion_is_said_to_be_exact(claim, weight):
    outcome = judge(network(weights=[[weight]]), claim, {"rule": "fuzzy", "cuts": [{}, {}]})
    assert ("is exact here" in outcome.statement) == outcome.figures["exact"] == (weight > 0)


def test_with_ranges_exactness_is_claimed_only_at_each_value():
    outcome = fv.certify(network(order=1, initial="0 .. 1", horizon=9))["spread"]
    assert "at each value of the ranges" in outcome.statement
    assert 0.5**9 <= outcome.figures["upper"][0][9][0] < 0.01


def test_an_audit_does_not_take_an_earlier_step_for_the_horizon(write, tmp_path):
    write('kind = "fuzzy"\norder = 0\nweights = [[1e60]]\nactivation = "x"\nhorizon = 3\n')
    statement = (
        'label = "Small"\nexpect = "unknown"\ncut = "upper1 < 1e70"\nof = "well-posed"\nmodel = "model.toml"'
    )
    write(f'title = "Blow-up"\n[[statement]]\n{statement}\n', "audit.toml")
    assert [each["verdict"] for each in fv.audit(tmp_path).to_json()["statements"]] == ["unknown"]
