import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import binom

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.exact.intervals import Interval
from fracverify.families.fuzzy.trusted import affine
from fracverify.special.weights import lag_weights, tail_weights

PROOFS = Path(__file__).parents[2] / "proofs" / "fuzzy"
FUNCTIONS = {
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "saturation": lambda z: np.clip(z, -1, 1),
    "-atan(x)": lambda z: -np.arctan(z),
    "sin(2*x)": lambda z: np.sin(2 * z),
}
# At steps 1, 2 and 10: the two cores, then the supports of x1 and of x2.
TABLES = {
    "exact": [
        [0.621360, -0.661899, 0.435496, 0.792988, -0.915359, -0.398521],
        [0.871534, -1.128694, 0.598573, 1.101727, -1.445326, -0.778139],
        [3.210443, -6.010625, 3.005134, 3.344103, -6.329410, -5.582793],
    ],
    "wide": [
        [0.062254, -0.190042, -0.127477, 0.260021, -0.469886, 0.088381],
        [0.111711, -0.268299, -0.206279, 0.428670, -0.679241, 0.149434],
        [0.013174, -0.356279, -2.554737, 2.642199, -4.686517, 4.131261],
    ],
}


def bounds(figures):
    return (np.vectorize(lambda text: float(Fraction(text)))(figures[end]) for end in ("lower", "upper"))


def crisp(orders, weights, activation, start, inputs, steps):
    """Straight from the binomial series of (1 - backshift)^order."""
    lags = np.arange(steps + 1)[:, None]
    series, states = (
        (-1.0) ** lags * binom(np.array(orders, dtype=float), lags),
        [np.array(start, dtype=float)],
    )
    for step in range(1, steps + 1):
        states.append(activation(weights @ states[-1] + inputs) - (series[step:0:-1] * states).sum(axis=0))
    return np.array(states)


def network(**keys):
    return fv.Fuzzy(**{"order": 0.5, "weights": [[-0.5]], "activation": "tanh", "initial": [-1, 0, 1]} | keys)


@pytest.mark.parametrize("name", TABLES)
def test_the_worked_examples(cli, tmp_path, name):
    path, out = PROOFS / f"{name}.toml", tmp_path / "cert.json"
    run = cli("simulate", path, "--until", 10, "--json").json
    posed = cli("certify", path, "--json", "--out", out).json["claims"]["well-posed"]
    assert cli("check", out).status == 0
    assert run["cuts"] == pytest.approx(np.linspace(0, 1, 11))
    assert run["exact"] == posed["exact"] == (name == "exact")
    for lower, upper in (bounds(run), bounds(posed)):
        rows = [
            [*lower[-1, t], lower[0, t, 0], upper[0, t, 0], lower[0, t, 1], upper[0, t, 1]]
            for t in (1, 2, 10)
        ]
        assert np.abs(np.array(rows) - TABLES[name]).max() < 1e-6


def test_the_true_spread_is_enclosed_closely():
    lower, upper = bounds(fv.certify(fv.load(PROOFS / "wide.toml"))["spread"].figures)
    for t, low, high in ((1, -0.054296, 0.180573), (2, 0.013353, 0.210030), (10, -0.092503, 0.118941)):
        assert lower[0, t, 0] < low + 1e-6 < high - 1e-6 < upper[0, t, 0]
        assert upper[0, t, 0] - lower[0, t, 0] < 1.05 * (high - low)


def test_the_gap_can_grow_without_bound():
    result = fv.certify(network(order=1, activation="identity", horizon=20))
    assert result["well-posed"].figures["upper"][0][20][0] == pytest.approx(1.5**20)
    assert result["spread"].figures["upper"][0][20][0] == pytest.approx(0.5**20)


def test_wide_data_are_subdivided():
    model = network(initial=[-3, 0, 3], input=[-1, 0, 1], weights=[[-1.2]], horizon=6, cuts=2)
    lower, upper = bounds(fv.certify(model)["spread"].figures)
    grid = itertools.product(np.linspace(-3, 3, 21), np.linspace(-1, 1, 9))
    ends = [crisp([0.5], np.array([[-1.2]]), np.tanh, [x], p, 6)[-1, 0] for x, p in grid]
    assert lower[0, -1, 0] <= min(ends) < max(ends) <= upper[0, -1, 0] < lower[0, -1, 0] + 1.3 * np.ptp(ends)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(list(FUNCTIONS)), st.integers(1, 3))
def test_no_crisp_run_leaves_a_certified_bound(seed, activation, size):
    rng = np.random.default_rng(seed)
    orders, weights = rng.choice([0, 0.3, 0.75, 1], size), rng.normal(size=(size, size)).round(1)
    start, inputs = np.sort(0.3 * rng.normal(size=(2, size, 4)).round(2))
    keys = {"order": orders, "weights": weights, "activation": activation, "horizon": 5, "cuts": 2}
    model = fv.Fuzzy(**keys, initial=start, input=inputs)
    grid = [2] + [1] * (len(affine.fuzzy_data(model.form)) - 1)
    posed = fv.certify(model, "well-posed")["well-posed"]
    spread = judge(model, "spread", {"rule": "fuzzy", "cuts": [{"grid": grid}] * 2})
    (lower, upper), (least, most), run = bounds(posed.figures), bounds(spread.figures), fv.simulate(model, 5)
    assert (lower - 1e-12 <= run.lower).all() and (run.upper <= upper + 1e-12).all()
    assert np.abs(run.upper - upper).max() < (1e-2 if "sin" in activation else 1e-6)
    assert (np.diff(lower, axis=0) >= 0).all() and (lower <= least).all() and (most <= upper).all()
    for cut, ends in enumerate(([0, 3], [1, 2])):
        corners = np.array(list(itertools.product(*start[:, ends], *inputs[:, ends])))
        points = [*corners, *rng.dirichlet([0.1] * len(corners), 10) @ corners]
        runs = np.array(
            [crisp(orders, weights, FUNCTIONS[activation], x[:size], x[size:], 5) for x in points]
        )
        assert (least[cut] - 1e-12 <= runs).all() and (runs <= most[cut] + 1e-12).all()
        if posed.figures["exact"]:
            assert np.abs(runs.max(axis=0) - upper[cut]).max() < 1e-6


@pytest.mark.parametrize(
    ("weights", "activation", "exact"),
    [
        ([[1, -1], [-1, 0]], "tanh", True),
        ([[1, -1], [1, 0]], "tanh", False),
        ([[-1, 0], [0, 1]], "tanh", False),
        ([[-1, 1], [-1, 1]], ["-x", "x"], True),
        ([[1, "-1 .. 1"], [0, 1]], "tanh", False),
        ([[1, 1], [1, 1]], "sin(x)", False),
        ([[-1, -1], [-1, -1]], "sin(x)", False),
    ],
)
def test_when_the_recursion_is_called_exact(weights, activation, exact):
    model = network(weights=weights, activation=activation, initial=[[0, 1, 2]], cuts=2, horizon=1)
    assert fv.certify(model, "well-posed")["well-posed"].figures["exact"] is exact


def test_ranges_and_an_input_in_time_are_covered():
    model = network(
        order="0.4 .. 0.6",
        weights=[["-0.6 .. 0.1"]],
        input="g*sin(t)",
        parameters={"g": "1 .. 2"},
        horizon=4,
        cuts=2,
    )
    lower, upper = bounds(judge(model, "spread", {"rule": "fuzzy", "cuts": [{"grid": [1]}] * 2}).figures)
    for ends in itertools.product(*((span.lower, span.upper) for span in model.ranges.values())):
        run = fv.simulate(model.at(dict(zip(model.ranges, ends, strict=True))), 4)
        assert (lower[1] - 1e-12 <= run.lower[1]).all() and (run.upper[1] <= upper[1] + 1e-12).all()
    assert fv.simulate(model, 1).lower[1, 1, 0] == pytest.approx(np.tanh(1.5 * np.sin(1)))


@pytest.mark.parametrize("order", [0, 1])
def test_the_two_limits_of_the_order_symbolically(order):
    a, q = sympy.Symbol("a"), sympy.Symbol("q")
    x = sympy.symbols("x0:7")
    sums = [sum(g * past for g, past in zip(tail_weights(a, t + 1), x[t::-1], strict=True)) for t in (5, 6)]
    (solved,) = sympy.solve(sums[1] - sums[0] - q, x[6])
    assert (
        sympy.expand(solved - q - sum(c * past for c, past in zip(lag_weights(a, 7), x[::-1], strict=True)))
        == 0
    )
    assert sympy.limit(solved, a, order) == order * x[5] + q


def test_a_long_run_keeps_its_memory_and_its_one_point_core():
    run = fv.simulate(fv.load(PROOFS / "wide.toml"), 400)
    weights = np.array([[-0.4, 0.3], [0.2, -0.5]])
    assert np.array_equal(run.lower[-1], run.upper[-1])
    assert (
        np.abs(run.lower[-1] - crisp([0.5, 0.8], weights, np.tanh, [0.5, -0.3], [0.1, -0.2], 400)).max()
        < 1e-10
    )


def test_the_h_difference_is_the_activation():
    run = fv.simulate(network(input=[0, 0.1, 0.2, 0.4]), 8)
    low, high = run.lower[:, :, 0], run.upper[:, :, 0]
    sums = np.array([np.convolve(ends, tail_weights(0.5, 9))[:9] for ends in low])
    assert np.abs(np.diff(sums) - np.tanh(-0.5 * high[:, :-1] + 0.1 * run.cuts[:, None])).max() < 1e-11


@pytest.mark.parametrize(
    "keys", [{"activation": "sign"}, {"activation": "sqrt(x + 50)"}, {"input": "1/(t - 99)"}]
)
def test_a_model_outside_the_rule_simulates_and_is_unknown(keys):
    assert fv.certify(network(**keys)).verdict == "unknown"
    assert np.isfinite(fv.simulate(network(**keys), 3).upper).all()


def test_blow_up():
    model = network(activation="x^3", weights=[[2]], horizon=10)
    result = fv.certify(model)
    assert [outcome.verdict for outcome in result.values()] == ["proved", "unknown"]
    assert result["well-posed"].figures["horizon"] < 10
    with pytest.raises(fv.SimulationError):
        fv.simulate(model, 10)


@pytest.mark.parametrize("grid", [[0], [1.5], [10**6], [10**9], [1, 1]])
def test_a_forged_grid_is_rejected(grid):
    assert (
        judge(network(cuts=2), "spread", {"rule": "fuzzy", "cuts": [{"grid": grid}, {}]}).verdict == "unknown"
    )


def test_the_cross_check_catches_a_bound_that_is_too_narrow(monkeypatch):
    honest, shrunk = affine.spread, np.frompyfunc(lambda span: Interval(span.lo, span.middle), 1, 1)
    monkeypatch.setattr(affine, "spread", lambda *arguments: shrunk(honest(*arguments)))
    with pytest.raises(fv.InternalError, match="spread"):
        fv.certify(network(cuts=2, horizon=2))


@pytest.mark.parametrize(
    ("initial", "lower", "upper"),
    [
        ([1, 2, 3], [1, 2, 3], [1, 2, 3]),
        ([[1, 2, 3, 4]], [1, 1, 1], [4, 4, 4]),
        ([[1, 2, 3], 4, [5, 6, 7, 8]], [1, 4, 5], [3, 4, 8]),
        ("[1; 2; 3]", [1, 2, 3], [1, 2, 3]),
    ],
)
def test_ways_to_write_the_start(initial, lower, upper):
    run = fv.simulate(network(weights=np.eye(3), initial=initial, time="discrete"), 1)
    assert (run.lower[0, 0].tolist(), run.upper[0, 0].tolist()) == (lower, upper)


@pytest.mark.parametrize(
    "keys",
    [
        {"time": "continuous"},
        {"order": 1.1},
        {"order": -0.1},
        {"initial": [[1, 0, 2]]},
        {"initial": [[1, 2]]},
        {"initial": [[1, 2, 3]], "weights": np.eye(3)},
        {"input": [1, 2]},
        {"cuts": 1},
        {"cuts": [0, 0.5]},
        {"cuts": [0, 0.7, 0.5, 1]},
        {"horizon": 0.5},
        {"horizon": 10**6},
    ],
)
def test_bad_keys_are_named(keys):
    with pytest.raises(fv.InputError) as raised:
        network(**keys)
    assert raised.value.key == next(iter(keys))


def test_the_fan_chart_and_the_table(cli, write, tmp_path):
    model, plot, table = write(cli("new", "fuzzy").out), tmp_path / "fan.svg", tmp_path / "fan.csv"
    assert cli("simulate", model, "--until", 10, "--plot", plot, "--out", table).status == 0
    last = np.genfromtxt(table, delimiter=",", names=True)[-1]
    assert (last["x1_upper_0"], last["x2_lower_1"]) == pytest.approx((2.642199, -0.356279), abs=1e-6)
    assert plot.read_text().count("PolyCollection") == 2 * 11
