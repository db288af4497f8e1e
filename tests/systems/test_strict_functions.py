"""Lyapunov functions with no linear rate, and proofs for a whole region."""

import copy
import json
import math
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.checker.lyapunov.tangents import _FACTS, _fact
from fracverify.checker.sentences import joined_text
from fracverify.expressions.conditions import truth
from fracverify.expressions.tree import Name, call, substitute
from tests.networks.reference import nabla_memory
from tests.systems.test_lyapunov_rule import HAIR, RESTART, evidence, local, system

ORTHANT = ["x > 0", "y > 0"]
VOLTERRA = "x - 1 - log(x)"


def decide(model, claim="stable"):
    result = fv.certify(model, claim, cross_check=False)
    assert fv.check(result.certificate()).verdict == result.verdict
    return result[claim]


def strict(size=1, own=False, **changes):
    base = evidence(size=size, without=("c", "b", "sigma", "mu", "decay", *["matrix", "least"] * own))
    return base | {"strict": {}} | changes


@pytest.mark.parametrize(
    ("model", "function"),
    [
        (system("-x^3 - y^2", "x*y - y^3"), "x^2 + y^2"),
        (system("-x + y^3", "-x - y"), "y^4"),
        (system("-x^3 + 0.37*y", "-1.3*x^3 - y", time="discrete"), "x^4"),
        (system("-x + tanh(x)"), "x^2"),
        (system("-x^3 + x(t/2)^3/2"), "x^2"),
        (system("-tanh(x)", lyapunov="log(cosh(x))"), "log(cosh(x))"),
        (system("-x^3", "-y^3", lyapunov="abs(x) + abs(y)"), "abs(x)"),
        (system("x*(3 - 2*x - y)", "y*(4 - x - 3*y)", region=ORTHANT), "log(y)"),
        (
            system(
                "2 - x*y - x",
                "x*y - y",
                region=ORTHANT,
                lyapunov=f"{VOLTERRA} + y - log(y) + (x + y - 2)^2/9",
            ),
            "/9",
        ),
        (system("x*(x - 1)", region="-5 .. 0.9"), "max("),
        (system("-y", "x + (x^2 - 1)*y", region="x^2 + y^2 <= 0.3"), "x*y"),
        (system("2 - x^2", region="1 .. 2"), "x^2"),
    ],
)
def test_a_function_is_found_or_taken_as_given(model, function):
    outcome = decide(model)
    assert outcome.verdict == "proved" and function in outcome.figures["lyapunov"]
    assert (outcome.envelope is None) == ("no envelope" in outcome.statement)
    assert "takes the place" not in outcome.statement


@pytest.mark.parametrize("claim", ["bounded", "contracting"])
def test_convergence_to_one_point_gives_the_weaker_claims(claim):
    outcome = decide(system("-x + y^3", "-x - y"), claim)
    assert (outcome.verdict, outcome.envelope) == ("proved", None)


def test_a_replaced_function_is_named():
    assert (
        "takes the place of the given `lyapunov`, 1 - cos(x)"
        in decide(system("-x", lyapunov="1 - cos(x)")).statement
    )
    spectral = judge(system("-x", lyapunov="x^2"), "stable", {"rule": "spectrum"})
    assert "`lyapunov` was not used" in spectral.statement


def rate(c, p=2, damped=False):
    return {"strict": {"c": c, "p": p, "damped": damped}}


LOGISTIC = system("x*(1 - x)", region="x > 0", lyapunov=VOLTERRA)
AT_ONE = strict(own=True, point=[1], shifted=True)
WHOLE = evidence(c=F(1, 100), rate=F(1, 200), **local(F(1, 4), F(1, 2)))
EDGES = [
    # The model and evidence that pass, a change of each, and what the refusal says.
    (system("-x^3"), strict(**rate(2)), {}, rate(2 + HAIR), "V decreases"),
    (system("-x^3", "-y"), strict(2, **rate(1, damped=True)), {}, rate(F(1, 10**6)), "V decreases"),
    (system("-x^3"), strict(**rate(2)), {}, rate(0), "c > 0"),
    (system("-x^3 - x"), strict(**rate(2)), {}, rate(1, p=1), "above 1"),
    (system("-x^3", "-y^3"), strict(2), {"field": ["-x^3", "-y^3*(y - 1)^2"]}, {}, "V decreases"),
    (system("-x^3"), strict(), {"field": ["-x^3*(x - 1)^2"]}, {}, "V decreases"),
    (system("y - x^3", "-x - y^3"), strict(2), {"field": ["y", "-x - y^3"]}, {}, "V decreases"),
    (system("y - x^3", "-x - y^3"), strict(2), {"order": [0.5, 0.6]}, {}, "one order"),
    (system("-x^3*(1.01 + sin(t))"), strict(), {"field": ["-x^3*exp(-t)"]}, {}, "V decreases"),
    (system("-x^3*(2 + sin(t))"), strict(), {"field": ["-x^3*(2 + sin(t*x))"]}, {}, "no bound"),
    (system("-x^3 + 0.99*x(t - 1)^3"), strict(), {"field": ["-x^3 + x(t - 1)^3"]}, {}, "V decreases"),
    (system("-x^3 + x(t - 1)^3/2"), strict(), {}, rate(F(1, 100)), "no delays"),
    (system("-x^3 + x(t/2)^3/2"), strict(), {"field": ["-x^3 + x(t*abs(sin(t)))^3/2"]}, {}, "the lag"),
    (system("-x^3"), strict(), {"field": ["-x*(1 + abs(x) - floor(abs(x)))"]}, {}, "continuous"),
    (system("-x^3"), strict(), {"field": ["-x/(x - 1)^2"]}, {}, "is real"),
    (system("-x^3", lyapunov="abs(x)"), strict(own=True, **rate(1, 3)), {}, {"strict": {}}, "kink"),
    (
        system("-x^3", impulses={**RESTART, "gain": -1}),
        strict(),
        {"impulses.gain": "1.0001"},
        {},
        "impulses keep V",
    ),
    (system("-x^3", impulses={**RESTART, "gain": 0.5}), strict(), {"impulses.memory": "keep"}, {}, "keep"),
    (
        system("-x^3", impulses={"every": 1, "gain": 1, "memory": "keep"}, order=1),
        strict(),
        {"time": "discrete"},
        {},
        "discrete",
    ),
    (LOGISTIC, AT_ONE, {"region": "x >= 0"}, {}, "its edge included"),
    (LOGISTIC, AT_ONE, {"time": "discrete"}, {}, "implicit step"),
    (LOGISTIC, AT_ONE, {"lyapunov": "x - 1.01*log(x)"}, {}, "least at the equilibrium"),
    (LOGISTIC, AT_ONE, {"lyapunov": "x*log(x) - x"}, {}, "real"),
    (LOGISTIC, AT_ONE, {"lyapunov": f"{VOLTERRA} + log(1 + (x - 1)^2)"}, {}, "convex"),
    (LOGISTIC, AT_ONE, {"lyapunov": f"{VOLTERRA} - (x - 1)^4"}, {}, "convex"),
    (LOGISTIC, AT_ONE, {}, local(1, 1), "transcendental"),
    (LOGISTIC, AT_ONE, {}, {"within": F(1, 100)}, "real|exact"),
    (
        system("x*(x - 1)", region="abs(x) <= 0.4999"),
        WHOLE,
        {"region": "-0.4999 .. 0.5"},
        {},
        "holds the region",
    ),
]


@pytest.mark.parametrize(("model", "given", "keys", "change", "reason"), EDGES)
def test_each_hypothesis_is_tested_at_its_edge(model, given, keys, change, reason):
    assert judge(model, "stable", given).verdict == "proved"
    outcome = judge(model.updated(keys), "stable", given | change)
    assert outcome.verdict == "unknown" and any(words in outcome.statement for words in reason.split("|"))


def test_volterras_function_proves_nothing_for_every_start():
    model = system("x*(1 - x)", lyapunov=VOLTERRA)
    assert {judge(model, claim, AT_ONE).verdict for claim in ("stable", "contracting", "bounded")} == {
        "unknown"
    }
    assert "every solution that starts where x > 0" in judge(LOGISTIC, "locally-stable", AT_ONE).statement


def test_a_region_must_fit_after_a_jump_and_from_the_farthest_equilibrium():
    jumping = system(
        "-x", region="abs(x) <= 0.249", impulses={"times": [0.001], "gain": 2, "memory": "restart"}
    )
    given = WHOLE | {"mu": 4, "decay": {"rule": "finitely-many", "rate": F(1, 200)}}
    assert judge(jumping, "stable", given).verdict == "proved"
    assert judge(jumping.updated({"region": "abs(x) <= 0.25"}), "stable", given).verdict == "unknown"
    moving, given = (
        system("a - x", parameters={"a": "0 +- 0.1"}, region="abs(x) <= 0.34"),
        WHOLE | {"within": 0.15},
    )
    assert judge(moving, "stable", given).verdict == "proved"
    assert judge(moving.updated({"region": "abs(x) <= 0.35"}), "stable", given).verdict == "unknown"


@pytest.mark.parametrize("function", sorted(_FACTS))
def test_what_z3_is_told_of_a_function_holds(function):
    fact = substitute(_fact(function), {"u": call(function, Name("x"))})
    points = [sign * F(size) for size in ("1/1000", "1/2", "3/2", "3.13", "3.15", "5") for sign in (1, -1)]
    for x in (point for point in points if point > 0 or function != "log"):
        assert truth(fact, {"x": fv.Interval.point(x)})


@pytest.mark.parametrize("start", [0.01, 1, 30])
def test_slow_decay_stays_under_its_power_law(start):
    """At the order 1 the solution is known. In discrete time each step is solved by itself."""
    times = np.geomspace(1e-3, 1e6, 50)
    bound = decide(system("-x^3", order=1)).envelope(times, start)
    shares = (start**-2 + 2 * times) ** -0.5 / bound
    assert 0.03 < shares.max() <= 1
    past, envelope = [start], decide(system("-x^3", time="discrete")).envelope
    for _ in range(300):
        memory = nabla_memory(0.5, past)
        past.append(brentq(lambda x, memory=memory: x + x**3 - memory, 0, start))
    assert (past <= envelope(np.arange(301), start)).all()
    assert envelope.exponent == F(1, 8) and envelope.offset == 1


@pytest.mark.slow
@pytest.mark.parametrize("field", [("-x^3", "-y"), ("-2*x - x^3 + y^2", "-2*y - x*y + y(t/2)")])
def test_the_cross_check_holds_trajectories_against_a_power_law(field):
    result = fv.certify(system(*field), "stable")
    assert isinstance(result["stable"].envelope, fv.PowerLaw)
    assert 0.1 < result.observations["stable"].tightness <= 1


def test_an_unknown_gives_the_miss_at_a_point_of_the_region():
    outcome = decide(system("-x + 10*y", "-y", lyapunov="x^2 + y^2", region=["-0.1 .. 0.1"] * 2))
    x, y = outcome.figures["fails_at"].values()
    assert max(abs(x), abs(y)) <= F(1, 10)
    assert math.isclose(outcome.miss, 2 * (10 * x * y - x * x - y * y), rel_tol=1e-5)


def test_a_semidefinite_decrease_is_named_as_the_cause():
    assert "LaSalle" in decide(system("y", "-x - y^3", lyapunov="x^2 + y^2")).statement


def test_a_released_local_proof_opens_as_locally_stable():
    certificate = json.loads((Path(__file__).parent / "local-0.1.0.json").read_text())
    assert list(fv.check(certificate)) == ["locally-stable"]
    forged = copy.deepcopy(certificate)
    forged["claims"]["stable"]["evidence"]["local"]["covers"] = True
    with pytest.raises(fv.InputError, match="holds the region"):
        fv.check(forged)


def test_cases_keep_their_caveats_and_enclose_the_equilibrium():
    model = system("a - x", parameters={"a": "0 .. 0.2"}, lyapunov="x^2")
    below, above = evidence(point=[0.05], within=0.06), evidence(point=[0.15], within=0.06)
    del above["matrix"]
    outcome = judge(
        model, "stable", {"rule": "cases", "range": "a", "at": 0.1, "below": below, "above": above}
    )
    assert (outcome.figures["equilibrium"], outcome.figures["equilibrium_within"]) == ([F(1, 10)], F(11, 100))
    assert outcome.statement.count("The equilibrium is") == 1
    assert outcome.statement.endswith("The equilibrium is within 0.11 of 0.1.")
    parts = ("It holds. The radius is 3.", "It holds. Only steps near 0 have solutions.")
    assert joined_text("stable", *parts) == "It holds. On some parts, only steps near 0 have solutions."
