from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.exact.intervals import Interval
from fracverify.families.zeroing.trusted.separation import are_separated

PROOFS = Path(__file__).parents[2] / "proofs" / "zeroing"
ZERO = [[0, 0], [0, 0]]


def rotation(angle="t"):
    return [[f"sin({angle})", f"cos({angle})"], [f"-cos({angle})", f"sin({angle})"]]


def network(a, b=0, c="cos(t)", **keys):
    a, b = ([[each]] if not isinstance(each, list) else each for each in (a, b))
    return fv.Zeroing(A=a, B=b, C=[[c] * len(b)] * len(a), **keys)


def waving(diagonal, size, seed):
    rng = np.random.default_rng(seed)
    return [
        [
            f"{entry * (i == j)} + ({size * rng.normal():.3f})*{rng.choice(['sin', 'cos'])}(t)"
            for j in range(len(diagonal))
        ]
        for i, entry in enumerate(diagonal)
    ]


def verdict(model, claim="settles"):
    result = fv.certify(model, claim)
    assert fv.check(result.certificate())[claim].verdict == result[claim].verdict
    return result[claim].verdict


@pytest.mark.parametrize(
    ("activation", "time"),
    [("sign-bi-power", 3.953273), ("static", 2.5), ("power", 1.617202), ("exponential", 1.420230)],
)
def test_the_classical_example(cli, tmp_path, activation, time):
    out = tmp_path / "cert.json"
    ran = cli(
        "certify", PROOFS / "classical.toml", "--set", f"activation={activation}", "--json", "--out", out
    )
    settles = ran.json["claims"]["settles"]
    assert ran.status == cli("check", out).status == 0
    assert Fraction(settles["time"]) == pytest.approx(time, abs=1e-6)
    assert Fraction(settles["time_any_start"]) > Fraction(settles["time"])


def test_the_linear_activation_has_a_rate_and_does_not_settle():
    model = network(rotation(), ZERO, activation="linear", gain="3 .. 4")
    result = fv.certify(model)
    assert (list(result), result.verdict, verdict(model)) == (["solvable", "converges"], "proved", "refuted")
    assert (result["converges"].envelope.gain, result["converges"].envelope.rate) == (1, 3)


@pytest.mark.parametrize("activation", ["sign-bi-power", "static", "power", "exponential"])
@pytest.mark.parametrize("error", [0.1, 0.8, 1, 5])
def test_every_activation_keeps_to_its_rate(activation, error):
    model = network(1, c=0, activation=activation, initial=error, gain=2, power=0.2)
    rate = float(fv.certify(model, "converges", cross_check=False)["converges"].envelope.rate)
    run = fv.simulate(model, 1, times=[0.01, 0.1, 0.5])
    assert rate >= 1 and (run.residual <= error * np.exp(-rate * run.time)).all()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (rotation(), ZERO),
        (rotation("t^2"), [["0.3*sin(3*t)", "0.2*exp(-t)"], [0.1, "0.2*cos(pi*t)"]]),
        ("1.000001 + sin(t)", 0),
        ("1.2 + sin(t) + 0.5*cos(2*t + pi)", 0),
        ("exp(-t)", 0),
        ([["1/(1 + t)", "t"], [0, "-exp(-t)"]], 0),
        ([["t + 1", "t"], ["-t", "t + 1"]], "-1 - sin(t)"),
        ("t + 1", "t"),
        ("2 + abs(t) + t^1.5 + sqrt(1 + t)", 0),
        ([[1, 2], [3, 4]], [[4, 3], [2, 1.001]]),
        ([["0.5 + 2*exp(-t)*sin(t)", "0.1*cos(t)"], [0.1, "2 + sin(t/3)"]], 0),
        (waving([30] * 20, 0.5, 1), waving([-3] * 20, 0.5, 2)),
        (waving([4] * 9, 0.4, 3), waving([0] * 9, 0.3, 4)),
        (waving(range(0, 36, 4), 0.2, 5), waving(range(2, 38, 4), 0.2, 6)),
    ],
)
def test_solvable_equations_are_proved(a, b):
    assert verdict(network(a, b)) == "proved"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1 - t/1000000", 0),
        ([["2 - exp(t/1000)", 0], [1, 3]], ZERO),
        ("1 + sin(t)", 0),
        ("1 + cos(t/1000)", 0),
        ("(t - 1000)^2", 0),
        ("(t^2 - 2)^2", 0),
        ("t", 0),
        (rotation(), 1),
        ("1 - 2*exp(-100*(t - 1234.5)^2)", 0),
        ("1 - 1.000001*exp(-1e12*(t - 777.7)^2)", 0),
        ("1.99 + sin(t) + sin(sqrt(2)*t)", 0),
        ("1.99 + sin(t) + sin(1.0001*t + 3)", 0),
        ([[0, "t"], [-1, 0]], [[0, 7], [-1, 0]]),
        ([[1, 2], [3, 4]], [[4, 3], [2, 1]]),
    ],
)
def test_singular_equations_are_refuted_and_cannot_be_proved(a, b):
    model = network(a, b)
    assert verdict(model) == "refuted"
    assert judge(model, "settles", {"rule": "sylvester", "tail": 0}).verdict == "unknown"


@pytest.mark.parametrize(
    "entry",
    [
        "abs(t - 500)",
        "sqrt(t)",
        "t^0.5",
        "floor(t)",
        "sign(t - 9)",
        "max(t, 70)",
        "1/(t - 500)",
        "asin(sin(t))",
        "log(t)",
    ],
)
def test_data_that_are_not_smooth_are_not_proved(entry):
    assert verdict(network(2, c=entry)) == "unknown"


def test_a_crossing_of_large_blocks_is_refuted():
    assert verdict(network(waving([1] * 9, 0.4, 7), waving([0] * 9, 0.4, 8))) == "refuted"


def test_ranges_are_covered_as_a_whole():
    ranges = {"g": "0 .. 0.9", "w": "1 .. 2"}
    model = network(rotation("w*t"), "g*sin(t)", parameters=ranges, initial="1 .. 3", gain="2 .. 3")
    ends = [
        fv.certify(model.at({"gain": Fraction(2), "initial": Fraction(x)}))["settles"].figures["time"]
        for x in (1, 3)
    ]
    assert fv.certify(model)["settles"].figures["time"] == max(ends) > min(ends)


def test_a_refutation_names_the_value_of_a_range():
    outcome = fv.certify(network("g", "1/3", parameters={"g": "-1 .. 2"}))["solvable"]
    assert (outcome.verdict, outcome.figures["at"]) == ("refuted", {"g": Fraction(1, 3)})


@pytest.mark.parametrize(("c", "initial"), [("-2*cos(t)", 1), ("cos(t + pi/2)", 0)])
def test_a_start_on_the_solution_has_settled(c, initial):
    assert fv.certify(network(2, c=c, initial=initial))["settles"].figures["time"] == 0


@pytest.mark.parametrize("keys", [{"power": "1 - 1e-12"}, {"gain": "1e-390"}])
def test_a_law_past_floating_point_is_proved_but_not_simulated(keys, tmp_path):
    assert verdict(network(2, **keys)) == "proved"
    fv.report(fv.certify(network(2, **keys)), tmp_path / "report.md")
    with pytest.raises(fv.SimulationError, match="needs a gain"):
        fv.simulate(network(2, **keys), 1)


def test_an_unknown_says_where_the_eigenvalues_meet():
    outcome = fv.certify(network("g^2 - 2", parameters={"g": "0 .. 2"}))["solvable"]
    assert outcome.verdict == "unknown" and outcome.statement.endswith("near g = 1.41421")


@pytest.mark.parametrize(
    ("model", "claim", "evidence"),
    [
        (network(2, activation="linear"), "settles", {"rule": "sylvester", "tail": 0}),
        (network("t - 1"), "solvable", {"rule": "sylvester", "tail": 5}),
        (network("t + 1"), "solvable", {"rule": "sylvester", "tail": -0.5}),
        (network("sin(t) + tanh(t)"), "solvable", {"rule": "sylvester", "tail": "1e399"}),
        (
            network("t - g", parameters={"g": "1 .. 2"}),
            "solvable",
            {"because": "crossing", "between": [0, 3]},
        ),
        (network(2), "settles", {"because": "linear"}),
        (network(2, activation="linear"), "converges", {"because": "linear"}),
        (network("t + 1"), "solvable", {"because": "singular", "time": -1}),
        (network("t + 1"), "solvable", {"because": "singular", "time": 1}),
        (network("1 + sin(t)"), "solvable", {"because": "singular", "time": 0.5, "times_pi": True}),
        (network("1 + sin(t)"), "solvable", {"because": "singular", "time": 1.5}),
        (network("t + 1"), "solvable", {"because": "crossing", "between": [0, -2]}),
        (network("t + 1"), "solvable", {"because": "crossing", "between": [0, 2]}),
        (network("t + 0.1"), "solvable", {"because": "crossing", "between": [-0.2, 2]}),
        (network("t"), "solvable", {"because": "singular", "time": 0, "pair": 1}),
        (network("t"), "solvable", {"because": "singular", "time": 0, "pair": -1}),
        (network("floor(t) - 0.5"), "solvable", {"because": "crossing", "between": [0, 2]}),
    ],
)
def test_false_evidence_decides_nothing(model, claim, evidence):
    assert judge(model, claim, {"rule": "sylvester-failure", "pair": 0} | evidence).verdict == "unknown"


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        ({"because": "singular", "time": 2, "times_pi": True}, "at t = 2*pi,"),
        ({"because": "singular", "time": 0}, "at t = 0,"),
        ({"because": "crossing", "between": [3.2, 3.1]}, "between t = 3.1 and 3.2,"),
    ],
)
def test_true_evidence_names_the_time(evidence, words):
    outcome = judge(network("sin(t)"), "solvable", {"rule": "sylvester-failure", "pair": 0} | evidence)
    assert outcome.verdict == "refuted" and words in outcome.statement


def test_a_shortened_time_is_not_accepted():
    certificate = fv.certify(fv.load(PROOFS / "classical.toml")).certificate()
    certificate["claims"]["settles"]["time"] = "3"
    with pytest.raises(fv.InputError, match="time"):
        fv.check(certificate)


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(1, 1), (2, 3), (9, 9)]),
    st.sampled_from([1e-3, 0.05]),
    st.booleans(),
)
def test_intervals_that_hold_a_shared_eigenvalue_are_not_separated(seed, sizes, radius, ordered):
    rng = np.random.default_rng(seed)
    spans = []
    for side, size in zip((1, -1), sizes, strict=True):
        matrix = rng.integers(-9, 10, (size, size))
        if ordered:
            matrix = side * matrix @ matrix.T
        # A column of zeros gives both the eigenvalue 0. It lies at the very edge of the intervals.
        matrix[:, 0] = 0
        matrix[0] *= not ordered
        reach = Fraction(radius)
        spans.append([[Interval.point(int(x)) for x in row] for row in matrix])
        spans[-1][0][0] = Interval(*sorted((Fraction(0), side * reach)))
    assert not are_separated(*spans)


@settings(max_examples=20)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["sign-bi-power", "static", "power", "exponential"]),
    st.sampled_from([0.2, 0.5, 0.8]),
    st.sampled_from([0.01, 1, 300]),
)
def test_no_trajectory_settles_after_its_certified_time(seed, activation, power, scale):
    start = scale * np.random.default_rng(seed).normal(size=(2, 3))
    model = network(
        waving([3, 4], 0.3, seed),
        waving([0, -1, 1], 0.2, seed + 1),
        initial=start,
        activation=activation,
        power=power,
    )
    figures = fv.certify(model)["settles"].figures
    time = float(figures["time"])
    run = fv.simulate(model, float(figures["time_any_start"]), times=[time / 2, time])
    assert run.residual[0] > 1e-12 > run.residual[1:].max()
    assert 0.99 * time <= run.settles_at <= time


@pytest.mark.parametrize(
    "keys",
    [
        {"time": "discrete"},
        {"order": 0.5},
        {"power": 1},
        {"power": "0 .. 0.5"},
        {"gain": 0},
        {"exponent": -1},
        {"activation": "tanh"},
        {"C": [[1, 2]]},
        {"A": []},
        {"initial": [1, 2]},
    ],
)
def test_bad_keys_are_named(keys):
    with pytest.raises(fv.InputError) as raised:
        fv.Zeroing(**{"A": 1, "B": 0, "C": 1, "time": "continuous", "order": 1} | keys)
    assert raised.value.key == next(iter(keys))
