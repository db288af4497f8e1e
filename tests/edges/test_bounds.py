"""The numbers that the rules give, on models whose solutions or limits have a closed form."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import erfcx

import fracverify as fv
from fracverify.checker.decay.power_laws import power_law
from fracverify.checker.decay.timing import Timing
from fracverify.checker.kernel import judge
from fracverify.exact.intervals import Interval
from tests.control.test_graphs import ring
from tests.edges.twins import found, system

DECAY = {"rule": "comparison", "rate": "1/2"}


def on_graph(graph, least, *, inner=((1,),), error=None, between=(1, 1)):
    """Nodes D x = -x, with V = |x|^2 times the product of `between`."""
    count, size = len(graph), len(inner)
    star = np.hstack([-np.ones((count - 1, 1)), np.eye(count - 1)])
    model = fv.System(
        time="continuous",
        order=1,
        states={"x": count * size},
        equations="D(x) = -x - kron(L, G)*x",
        error="E*x",
        parameters={"L": graph, "G": inner, "E": np.kron(star if error is None else error, np.eye(size))},
    )
    p = (between[0] * between[1] * np.eye(size, dtype=int)).tolist()
    witness = {
        "norm": "quadratic",
        "P": p,
        "norm_between": between,
        "c": 1,
        "multipliers": [1] * size,
        "delays": [],
    }
    evidence = {"rule": "equal-nodes", "node": size, "lambda": least, "witness": witness, "decay": DECAY}
    return judge(model, "synchronizes", evidence)


LED_FROM_THE_MIDDLE = [[2, -2, 0], [0, 0, 0], [0, -3, 3]]


@pytest.mark.parametrize("graph", [ring(4), LED_FROM_THE_MIDDLE])
def test_lambda_may_reach_the_least_eigenvalue_and_no_further(graph):
    assert [on_graph(graph, least).verdict for least in (2, "2.001")] == ["proved", "unknown"]


@pytest.mark.parametrize("inner", [[[1, -3], [0, 1]], [[1, 0], [-3, 1]]])
def test_the_symmetric_part_of_the_inner_coupling_must_draw_nodes_together(inner):
    assert "draws nodes together" in on_graph(ring(3), 0, inner=inner).statement


def test_the_envelope_of_equal_nodes_pays_for_the_norm_and_for_the_nodes():
    assert on_graph(ring(4), 2, between=(2, 6)).envelope.gain == pytest.approx(3 * math.sqrt(4))
    from_the_leader = on_graph(LED_FROM_THE_MIDDLE, 2, error=[[1, -1, 0], [0, -1, 1]], between=(2, 6))
    assert from_the_leader.envelope.gain == pytest.approx(3)


def test_an_error_that_is_not_taken_from_the_leader_has_no_envelope():
    """It may start at 0 in one entry, and grow there."""
    outcome = on_graph(LED_FROM_THE_MIDDLE, 2, error=[[-1, 0, 1]])
    assert (outcome.verdict, outcome.envelope) == ("proved", None)
    assert on_graph(LED_FROM_THE_MIDDLE, 2).envelope is None


@pytest.mark.parametrize("norm", ["sum", "max"])
@pytest.mark.parametrize("weights", [("1/8", "1/2"), (2, 8)])
def test_a_controlled_envelope_holds_the_limit_and_the_ratio_of_the_weights(norm, weights):
    """y tends to 3. Weights of ratio 4 let V pass the same level at sizes of ratio 4."""
    model = system("D(x) = -x; D(y) = 3 - y; D(v) = -v", error=["y", "v"])
    witness = {"norm": norm, "p": weights}
    envelope = judge(
        model, "quasi-synchronizes", {"rule": "controlled", "witness": witness, "decay": DECAY}
    ).envelope
    assert 3 <= envelope.radius < 13 and 4 <= envelope.gain < 4.2


def test_an_envelope_is_for_the_drives_that_start_in_the_narrowest_part_of_their_box():
    model = system("D(x) = 1 - x; D(z) = 1 - z; D(y) = x + z - y", error="y")
    drive = {"norm": "max", "p": [1, 5], "level": 2}
    evidence = {"rule": "controlled", "drive": drive, "witness": {"norm": "max", "p": [1]}, "decay": DECAY}
    envelope = judge(model, "quasi-synchronizes", evidence).envelope
    assert (envelope.one_start_within, envelope.radius) == (2, 12)


@pytest.mark.parametrize(("rule", "claim"), [("controlled", "stable"), ("settling", "settles")])
def test_a_relay_is_placed_where_it_switches(rule, claim):
    outcome = found(rule, system("D(x) = 1 - x - 3*sign(x - 2)"), claim)
    assert (outcome.figures["equilibrium"], outcome.figures["equilibrium_within"]) == ([2], 0)
    assert "Filippov" in outcome.statement


def test_a_proof_names_the_starts_of_the_gains_that_it_needs():
    outcome = found(
        "controlled",
        system("D(x) = -x; D(y) = -x + (1 - d)*(y - x); D(d) = (y - x)^2", error="y - x", initial=3),
        "synchronizes",
    )
    assert outcome.figures["gains_from"] == {"d": 3} and "d(0) >= 3" in outcome.statement


def straight_line(order, c, b, lag, start, pull):
    """The least T for which start (1 - t/T) is a supersolution."""

    def room(time):
        cost = time**-order / math.gamma(2 - order) + b * min(lag / time, 1) + max(b - c, 0)
        return pull - start * cost

    return brentq(room, 1e-9, 1e9)


@pytest.mark.parametrize(
    ("field", "keys", "time"),
    [
        ("-sign(x)", {"order": "0.5 .. 1", "initial": 4}, (4 * math.gamma(1.5)) ** 2),
        ("-sign(x)", {"order": "0.5 .. 1", "initial": "-0.25 .. 0.1"}, 0.25),
        (
            "-x/2 - sign(x)",
            {"order": "0.5 .. 1", "initial": 6},
            brentq(lambda t: 8 * erfcx(t**0.5 / 2) - 2, 0, 99),
        ),
        ("x/2 - sign(x)", {"order": "0.5 .. 1", "initial": 0.2}, -2 * math.log(0.9)),
        ("x/2 - sign(x)", {"order": 1, "initial": 1.5}, 2 * math.log(4)),
        (
            "-x + 2*x(t - 2) - 5*sign(x)",
            {"order": 0.3, "initial": "exp(t)"},
            straight_line(0.3, 1, 2, 2, 1, 5),
        ),
        (
            "-3*x + 2*x(t - 1) - sign(x)",
            {"order": "0.3 .. 0.6", "initial": 2},
            straight_line(0.3, 3, 2, 1, 2, 1),
        ),
    ],
)
def test_a_settling_time_is_that_of_the_slowest_order_and_start(field, keys, time):
    model = system(f"D(x) = {field}", **keys)
    early, late = (
        judge(
            model,
            "settles",
            {"rule": "settling", "witness": {"norm": "max", "p": [3]}, "time": f"{time * share:.6f}"},
        )
        for share in (0.999, 1.4 if ".." in str(keys["order"]) else 1.001)
    )
    assert (early.verdict, late.verdict) == ("unknown", "proved")


@pytest.mark.parametrize(("time", "constant"), [("continuous", 1), ("discrete", 3)])
def test_the_scale_of_a_power_law_meets_its_constant(time, constant):
    timing = Timing(time, Interval(Fraction(1, 3), Fraction(1)), Fraction(0), None, keeps=False)
    scale = power_law(timing, Fraction(1, 7), Fraction(1, 3)).scale
    assert (7 * constant) ** 3 <= scale < (7 * constant) ** 3 * 1.001


def test_a_lure_postnikov_function_gives_its_rate_its_gain_and_its_distance():
    """With T = 3/4 the matrix is [-9/4 + 3 c/2, 5/4; 5/4, -5/4], which is semidefinite up to c = 2/3."""
    model = system("D(x) = -2*x + tanh(x) + 1")
    evidence = {
        "rule": "postnikov",
        "P": [[1]],
        "L": ["-1/2"],
        "T": ["3/4"],
        "norm_between": [0.5, 2],
        "near": [0],
    }
    outcome, too_fast = (judge(model, "stable", evidence | {"c": c}) for c in ("2/3", "0.67"))
    assert (outcome.verdict, too_fast.verdict, outcome.envelope.gain) == ("proved", "unknown", 4)
    assert outcome.figures["equilibrium_within"] == pytest.approx(2 * 4**2 * 1.5)


def test_only_a_link_that_is_a_fixed_function_has_an_integral():
    model = system("D(x) = -9*x + tanh(x) + sin(t)*x")
    evidence = {"rule": "postnikov", "P": [[1]], "T": [1, 1], "norm_between": [0.5, 2], "c": 1}
    verdicts = {judge(model, "stable", evidence | {"L": each}).verdict for each in ([0, 0.1], [0.1, 0])}
    assert verdicts == {"proved", "unknown"}


@pytest.mark.parametrize(
    ("keys", "words"), [({"time": "discrete"}, "far solutions"), ({"order": 1.5}, "must start small")]
)
def test_a_local_proof_says_what_it_leaves_out(keys, words):
    plain, narrower = (
        found("linearisation", system("D(x) = x^2 - x", **each), "locally-stable") for each in ({}, keys)
    )
    assert narrower.verdict == "proved" and words in narrower.statement and words not in plain.statement
