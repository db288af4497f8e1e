"""Linear models with delays or restarts, through the public interface."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.spectra.independent import random_system, root_count


def linear(matrix, *delays, order=0.9, time="continuous", **keys):
    tables = [{"weights": weights, "lag": lag} for weights, lag, *_ in delays]
    return fv.Linear(time=time, order=order, matrix=matrix, **({"delays": tables} if tables else {}), **keys)


def typed(*equations, order=0.9, time="continuous", states=("x",), **keys):
    return fv.System(time=time, order=order, states=list(states), equations=list(equations), **keys)


def by_roots(model, claim="stable"):
    outcome = judge(model, claim, {"rule": "spectrum"})
    if outcome.verdict != "unknown":
        assert fv.check(fv.Result(model, {claim: outcome}).certificate())[claim].verdict == outcome.verdict
    return outcome.verdict


def hopf_delay(order, decay, gain):
    """Of D x = -decay x - gain x(t - lag), with its frequency."""
    turn = mpmath.expjpi(order / 2)
    size = -decay * turn.real + mpmath.sqrt(gain**2 - (decay * turn.imag) ** 2)
    frequency = size ** (1 / order)
    return float((mpmath.pi - mpmath.arg(size * turn + decay)) / frequency), float(frequency)


@pytest.mark.parametrize(
    ("lag", "verdict"), [(1.7278, "proved"), (1.7279, "refuted"), ("0 .. 1.7278", "proved")]
)
def test_the_size_of_a_delay_decides(lag, verdict):
    result = fv.certify(linear([[0]], ([[-1]], lag)), cross_check=False)
    assert result.verdict == fv.check(result.certificate()).verdict == verdict


def test_a_range_of_lags_is_refuted_at_a_named_value():
    outcome = fv.certify(linear([[0]], ([[-1]], "0 .. 2")), cross_check=False)["stable"]
    assert outcome.verdict == "refuted" and max(outcome.figures["at"].values()) > 1.7278


def test_a_norm_rule_keeps_its_envelope():
    assert fv.certify(linear([[-2]], ([[1]], 1)), cross_check=False)["stable"].envelope is not None


@pytest.mark.parametrize("count", [6, pytest.param(500, marks=pytest.mark.slow)])
def test_random_systems_are_decided_as_an_independent_count_has_them(count):
    rng, agreed = np.random.default_rng(14), 0
    for _ in range(count):
        time, orders, present, delays = system = random_system(rng)
        verdict, roots = by_roots(linear(present, *delays, order=orders, time=time)), root_count(*system)
        assert verdict == "unknown" or roots is None or (verdict == "proved") == (roots == 0), system
        agreed += verdict != "unknown" and roots is not None
    assert agreed >= 0.99 * count


@pytest.mark.parametrize("lag", [1, 4])
def test_discrete_lags_have_levin_and_mays_bound(lag):
    """x(k) - x(k - 1) = -g x(k - lag) is stable exactly for 0 < g < 2 sin(pi/(4 lag - 2))."""
    bound = 2 * math.sin(math.pi / (4 * lag - 2))
    models = (
        linear([[0]], ([[-round(bound + gap, 8)]], lag), order=1, time="discrete") for gap in (-1e-6, 1e-6)
    )
    assert list(map(by_roots, models)) == ["proved", "refuted"]


def test_each_whole_lag_of_a_range_counts():
    def verdict(lags):
        return fv.certify(
            linear([[0]], ([[-0.4]], lags), order=1, time="discrete"), cross_check=False
        ).verdict

    assert (verdict("0 .. 4"), verdict("0 .. 5")) == ("proved", "refuted")


def test_a_step_with_no_unique_solution_is_not_refuted():
    verdicts = [by_roots(linear([[own]], ([[-3]], 1), time="discrete")) for own in (0.99, 1, "0.9 .. 1.1")]
    assert verdicts == ["refuted", "unknown", "unknown"]


def test_a_leading_factor_that_crosses_zero_is_not_stepped_over():
    """x(k) = x(k - 1)/(1 - a), which is stable for a < 0 and for a > 2."""
    verdicts = [by_roots(linear([[a]], order=1, time="discrete")) for a in ("-3 .. -1", "3 .. 9", "-3 .. 9")]
    assert verdicts == ["proved", "proved", "unknown"]


@pytest.mark.parametrize(
    ("claim", "keys", "verdicts"),
    [
        ("contracting", {"input": "t"}, ["proved", "refuted"]),
        ("stable", {"input": "sin(t)"}, ["unknown", "refuted"]),
        ("bounded", {"input": "sin(t)"}, ["proved", "refuted"]),
        ("bounded", {"input": "t"}, ["unknown", "refuted"]),
        ("synchronizes", {"controller": {"feedback": 0}}, ["proved", "refuted"]),
        ("synchronizes", {"controller": {"feedback": 0.5}}, ["proved", "proved"]),
        ("stable", {"impulses": {"every": 1, "gain": 1, "memory": "restart"}}, ["unknown", "unknown"]),
    ],
)
def test_what_follows_for_each_claim(claim, keys, verdicts):
    assert [by_roots(linear([[0]], ([[-1]], lag), **keys), claim) for lag in (1.7, 1.8)] == verdicts


def test_a_root_at_zero_refutes_convergence_but_not_a_bound():
    model = linear([[-1]], ([[1]], 1))
    assert (by_roots(model), by_roots(model, "bounded")) == ("refuted", "unknown")


@pytest.mark.parametrize(
    "equation",
    [
        "D(x) = -x(t - 0.1 - sin(t)^2/10)",
        "D(x) = -(2 + sin(t))*x(t - 0.1)",
        "D(x) = -x + (x - x(t - 1))*(x - x(t - 2))",
        "D(x) = -x + abs(x - x(t - 1))",
        "D(x) = -x + integral(x(t - s), s, 0, sin(t)^2/2)",
        "D(x - x(t - 1 - sin(t)^2)/9) = -x",
    ],
)
def test_only_constant_linear_equations_are_covered(equation):
    assert by_roots(typed(equation), "contracting") == "unknown"


@pytest.mark.parametrize(
    ("kernel", "critical"),
    [
        ("integral(x(t - s), s, 0, 1)", math.pi**2 / 2),
        ("integral(s*exp(-s)*x(t - s), s, 0, inf)", 2),
        ("integral(exp(-s)*sqrt(s)*x(t - s), s, 0, inf)", math.sqrt(3) * 2**1.5 / math.gamma(1.5)),
    ],
)
def test_distributed_delays_have_their_closed_form_gains(kernel, critical):
    verdicts = [by_roots(typed(f"D(x) = -{critical + gap:.9f}*{kernel}", order=1)) for gap in (-1e-6, 1e-6)]
    assert verdicts == ["proved", "refuted"]


def test_a_neutral_term_has_its_closed_form_delay():
    """D(x - c x(t - lag)) = -x(t - lag) at order 1 crosses where w^2 = 1/(1 - c^2), and cos(w lag) = c."""
    critical = math.acos(0.5) * math.sqrt(0.75)
    equations = (
        f"D(x - x(t - {critical + gap:.9f})/2) = -x(t - {critical + gap:.9f})" for gap in (-1e-6, 1e-6)
    )
    assert [by_roots(typed(equation, order=1)) for equation in equations] == ["proved", "refuted"]


@pytest.mark.parametrize(("size", "verdict"), [(0.7, "proved"), (0.72, "refuted")])
def test_a_neutral_matrix_needs_a_spectral_radius_below_one(size, verdict):
    model = fv.System(
        time="continuous",
        order=1,
        states={"x": 2},
        equations=["D(x - N*x(t - 1)) = -9*x"],
        parameters={"N": [[size, size], [-size, size]]},
    )
    assert by_roots(model) == verdict
    assert by_roots(typed("D(x - x(t - 1)) = -x", order=1)) == "unknown"


@pytest.mark.parametrize(
    ("equation", "claim", "verdict"),
    [
        ("D(x, 1.8) + 0.5*D(x, 0.9) = -x(t - 0.1)", "stable", "proved"),
        ("D(x, 1.8) = -x(t - 0.4)", "stable", "refuted"),
        ("D(x, 1.8) = -x(t - 0.3)", "stable", "proved"),
        ("D(x, 2) = -x", "stable", "refuted"),
        ("D(x, 1.5) = x", "bounded", "refuted"),
        # The root s = 1 is never excited: every solution is constant.
        ("D(x, 0.9) - D(x, 0.5) = 0", "bounded", "unknown"),
        ("D(x, 0.9) - D(x, 0.5) = 0", "stable", "refuted"),
    ],
)
def test_a_chain_is_refuted_only_by_a_start_of_the_equation(equation, claim, verdict):
    assert by_roots(typed(equation), claim) == verdict


def test_an_error_can_be_linear_although_the_drive_is_not():
    def verdict(lag):
        equations = "D(x) = -x + 3*tanh(x)", f"D(y) = -x + 3*tanh(x) - (y(t - {lag}) - x(t - {lag}))"
        return by_roots(typed(*equations, states="xy", error="y - x"), "synchronizes")

    assert (verdict(1.7), verdict(1.8)) == ("proved", "refuted")


@pytest.mark.parametrize(("weight", "verdict"), [(0.3, "proved"), (1.5, "refuted")])
def test_an_error_keeps_its_neutral_term(weight, verdict):
    equations = f"D(x - {weight}*x(t - 1)) = x", f"D(y - {weight}*y(t - 1)) = y - 3*(y - x)"
    assert by_roots(typed(*equations, states="xy", error="y - x"), "synchronizes") == verdict


def mittag_leffler(matrix, order):
    with mpmath.workdps(60):
        power, total = mpmath.eye(len(matrix)), mpmath.zeros(len(matrix))
        for k in range(150):
            total, power = total + power * mpmath.rgamma(order * k + 1), power * mpmath.matrix(matrix)
        return np.array(total.tolist(), dtype=float)


@pytest.mark.parametrize("matrix", [[[-1]], [[0.3, 2], [-2, -1]], [[-1, 3], [0, -1]]], ids=str)
@pytest.mark.parametrize("order", [0.6, 1])
def test_the_period_map_decides_restarts(matrix, order):
    shape = np.array([[1, 0.5], [-1, 2]])[: len(matrix), : len(matrix)]
    flow = mittag_leffler((np.array(matrix) * 0.7**order).tolist(), order)
    critical = 1 / abs(np.linalg.eigvals(shape @ flow)).max()

    def verdict(share):
        gain = (shape * critical * share).round(12).tolist()
        return by_roots(
            linear(matrix, order=order, impulses={"every": 0.7, "gain": gain, "memory": "restart"})
        )

    assert (verdict(1 - 1e-7), verdict(1 + 1e-7)) == ("proved", "refuted")


@pytest.mark.parametrize(
    ("impulses", "keys", "claim", "verdict"),
    [
        ({"gain": 10}, {}, "bounded", "refuted"),
        ({"gain": 10, "first": 0.3}, {}, "stable", "refuted"),
        ({"gain": 10, "memory": "keep"}, {"order": 1}, "stable", "refuted"),
        ({"gain": 10, "memory": "keep"}, {}, "stable", "unknown"),
        ({"gain": "10/k"}, {}, "stable", "unknown"),
        ({"gain": 10, "every": "0.5 .. 30"}, {}, "stable", "unknown"),
        ({"gain": 2, "add": 1}, {}, "stable", "unknown"),
        ({"gain": 2, "add": 1}, {}, "bounded", "proved"),
        ({"gain": 2, "add": "k"}, {}, "bounded", "unknown"),
        ({"gain": 2, "add": "k"}, {}, "contracting", "proved"),
        ({"gain": 2}, {"input": 1}, "stable", "unknown"),
    ],
)
def test_the_hypotheses_of_the_period_map(impulses, keys, claim, verdict):
    model = linear([[-1]], impulses={"every": 1, "memory": "restart"} | impulses, **keys)
    assert by_roots(model, claim) == verdict


def test_a_first_stretch_that_may_wipe_out_the_state_refutes_nothing():
    """E_(1/2) has a zero at 1.35481 + 1.99147 i."""
    near = [["1.35481 +- 0.00001", 1.991467], [-1.991467, 1.35481]]
    impulses = {"every": 0.01, "gain": 10, "memory": "restart"}
    verdicts = [by_roots(linear(near, order=0.5, impulses=impulses | {"first": first})) for first in (0.5, 1)]
    assert verdicts == ["refuted", "unknown"]


def encloses(found, critical, end="high"):
    proved, refuted = (found.high, found.refuted_above) if end == "high" else (found.low, found.refuted_below)
    return (
        min(proved, refuted) < critical <= max(proved, refuted) <= min(proved, refuted) + Fraction(1, 10**6)
    )


def test_a_margin_encloses_the_hopf_delay_with_its_frequency(cli, write):
    lag, frequency = hopf_delay(0.8, 1, 3)
    model = linear([[-1]], ([[-3]], 0.1), order=0.8)
    ran = cli("margin", write(model.to_toml()), "lag", "--json")
    assert (
        Fraction(ran.json["high"])
        < lag
        < Fraction(ran.json["refuted_above"])
        < Fraction(ran.json["high"]) + 1e-6
    )
    assert ran.json["low"] == "0" and ran.json["frequency"] == pytest.approx(frequency, rel=1e-6)
    assert fv.check(ran.json["certificate"]).verdict == "proved"


@pytest.mark.slow
def test_a_margin_encloses_both_ends_of_a_gain():
    found = fv.margin(linear([[0]], ([["-g"]], 1), order=0.5, parameters={"g": 1}), "g")
    assert encloses(found, math.sqrt(0.75 * math.pi))
    assert found.refuted_below <= 0 < found.low <= 1e-6
    assert (found.frequency_below, found.frequency) == (None, pytest.approx(0.75 * math.pi, rel=1e-6))


@pytest.mark.slow
def test_a_margin_stops_at_the_first_of_several_switches():
    found = fv.margin(linear([[0, 1], [-1, -0.1]], ([[0, 0], [-0.11, 0]], 0.5), order=1), "lag")
    square = (1.99 + math.sqrt(1.99**2 - 4 * (1 - 0.11**2))) / 2
    assert encloses(found, math.atan2(0.1 * math.sqrt(square), square - 1) / math.sqrt(square))


@pytest.mark.slow
def test_a_margin_encloses_a_period():
    model = linear([[-1]], order=1, impulses={"every": 3, "gain": 10, "memory": "restart"})
    assert encloses(fv.margin(model, "every"), math.log(10), "low")


def test_a_root_that_no_start_excites_refutes_no_bound():
    """The first step reads (1 - 2) (x(1) - x(0)) = 0, and so on: every solution is constant."""
    keys = {"time": "discrete", "order": 0.5}
    still = typed("D(x) = 2*x - 2*x(t - 1)", **keys)
    assert by_roots(still, "bounded") == "unknown"
    assert "never converge" in judge(still, "stable", {"rule": "spectrum"}).statement
    bent = typed("D(x) = 2*tanh(x) - 2*tanh(x(t - 1))", **keys)
    assert (
        judge(bent, "locally-stable", {"rule": "linearisation", "point": [0], "within": 0}).verdict
        == "unknown"
    )
    assert by_roots(typed("D(x) = 0.9*x - 0.9*x(t - 2)", **keys), "bounded") == "refuted"


@pytest.mark.slow
def test_a_lightly_damped_mode_is_not_taken_for_the_crossing():
    mode = "D(y) = -1e-9*y + 7*z", "D(z) = -1e-9*z - 7*y"
    keys = {"order": 1, "states": "xyz", "claims": ["stable"]}
    found = fv.margin(typed("D(x) = -x + a*x(t - 1)", *mode, parameters={"a": 0.1}, **keys), "a")
    # At a = 1 a real root crosses. At the other end tan(w) = -w.
    assert found.frequency_above is None
    assert math.tan(found.frequency_below) == pytest.approx(-found.frequency_below, rel=1e-5)


@pytest.mark.slow
def test_a_long_hopf_delay_is_enclosed_to_nine_digits():
    found = fv.margin(linear([[0]], ([[-0.001]], 10**6), order=0.5, claims=["stable"]), "lag")
    assert found.high < 0.75e6 * math.pi < found.refuted_above < found.high * (1 + 2e-9)
    assert found.frequency == pytest.approx(1e-6, rel=1e-6)


def test_an_endless_kernel_needs_a_bounded_history():
    for end, is_said in (("inf", True), (5, False)):
        model = typed(f"D(x) = -x - integral(exp(-s)*x(t - s), s, 0, {end})")
        assert (
            "history must be bounded" in judge(model, "stable", {"rule": "spectrum"}).statement
        ) == is_said
