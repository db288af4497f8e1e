"""No rule overlooks a feature: one that makes a claim false keeps the evidence from proving it."""

import functools
import re

import pytest

from fracverify.checker.kernel import judge
from tests.edges.twins import found, system

SYNCHRONIZED = {"error": "y - x"}
PAIR = "D(x) = -x; D(y) = "
PROVED = {
    "adaptive": (
        "synchronizes-on-average",
        "D(x) = -x; D(d) = (y - x)^2; D(y) = -x - d*(y - x)",
        SYNCHRONIZED,
    ),
    "bounded-drive": ("synchronizes", "D(x) = 1 - x; D(y) = 1 - x + (x - 5)*(y - x)", SYNCHRONIZED),
    "controlled": ("synchronizes", PAIR + "-y - sign(y - x)", SYNCHRONIZED),
    "distributed": ("stable", PAIR + "-y + integral(y(t - s), s, 0, 0.5)", {}),
    "equal-nodes": ("synchronizes", "D(x) = y - x; D(y) = x - y", SYNCHRONIZED),
    "exponential": ("exponentially-stable", PAIR + "-y", {}),
    "finite-time": ("finite-time-stable", PAIR + "-y", {"finite_time": {"start": 1, "bound": 2, "until": 9}}),
    "frequency": ("stable", PAIR + "-2*y + tanh(y)", {}),
    "global-stability": ("locally-stable", PAIR + "-2*y + tanh(y)", {}),
    "linearisation": ("locally-stable", PAIR + "-y + y^2", {}),
    "network": ("stable", PAIR + "-2*y + tanh(y)", {}),
    "postnikov": ("stable", PAIR + "-2*y + tanh(y)", {}),
    "settling": ("settles", PAIR + "-y - sign(y - x)", SYNCHRONIZED),
    "spectrum": ("stable", PAIR + "-y", {}),
    "switching": ("stable", PAIR + "-y + sign(x - 1)*tanh(y)/2", {}),
}
NODES = {
    "rule": "equal-nodes",
    "node": 1,
    "lambda": 2,
    "witness": {
        "norm": "quadratic",
        "P": [[1]],
        "c": 1,
        "norm_between": [1, 1],
        "multipliers": [1],
        "delays": [],
    },
    "decay": {"rule": "comparison", "rate": 1},
}
EVERY = {"every": 0.1, "memory": "restart"}
SPOILERS = {
    "a lag": (r"$", " + 99*e(t - 1)", {}),
    "a kernel": (r"$", " + 99*integral(e(t - s), s, 0, 2)", {}),
    "a neutral term": (r"D\(y\)", "D(y - 9*e(t - 1))", {}),
    "impulses": (r"$", "", {"impulses": EVERY | {"jump": "y = y + 999*e"}}),
    "impulses that add": (r"$", "", {"impulses": EVERY | {"jump": "y = y + 9"}}),
    "jumps that are not affine": (r"$", "", {"impulses": EVERY | {"jump": "y = y + 999*e + e^3"}}),
    "a trigger": (
        r"$",
        "",
        {"impulses": {"when": "abs(y - x) <= 0.9", "jump": "y = x + 9", "memory": "restart"}},
    ),
    "a class": (r"$", " + 99*f(e)", {}),
}
REFUTED = {
    "finite-time-escape": (
        "finite-time-stable",
        "D(y) = y",
        {"finite_time": {"start": 1, "bound": 2, "until": 1}},
    ),
    "linearisation": ("locally-stable", "D(y) = y + y^2", {}),
    "long-memory": ("settles", "D(y) = -y", {"order": 0.5}),
    "member": ("stable", "D(y) = f(y)", {"define": {"f": {"slopes": [0, 1], "at_zero": 0}}}),
    "spectrum": ("stable", "D(y) = y", {}),
    "two-rest-points": ("stable", "D(y) = y - y^3", {}),
}
RESETS = {"a gain": {"gain": 0}, "a formula": {"jump": "y = min(max(y - 99, 0), 0)"}}


@functools.cache
def evidence_of(rule, verdict):
    claim, equations, keys = (PROVED if verdict == "proved" else REFUTED)[rule]
    model = system(equations, **keys)
    outcome = judge(model, claim, NODES) if rule == "equal-nodes" else found(rule, model, claim)
    assert (outcome.verdict, outcome.evidence.get("rule")) == (verdict, rule), outcome.statement
    return outcome.evidence


def spoilt(rule, spoiler):
    (_, equations, keys), (place, text, more) = PROVED[rule], SPOILERS[spoiler]
    define = {"e": keys.get("error", "y"), "f": {"slopes": [0, 1], "at_zero": 0}}
    return system(re.sub(place, text, equations), define=define, **keys, **more)


def reset(rule, jump):
    _, equations, keys = REFUTED[rule]
    return system(equations, **keys, impulses=EVERY | RESETS[jump])


@pytest.mark.parametrize("rule", PROVED)
def test_evidence_for_a_proof_does_not_outlast_a_feature_that_drives_the_state_away(rule):
    claim, evidence = PROVED[rule][0], evidence_of(rule, "proved")
    # An adaptive gain outgrows any delayed term.
    spoilers = SPOILERS.keys() - ({"a lag", "a kernel", "a class"} if rule == "adaptive" else set())
    assert [each for each in spoilers if judge(spoilt(rule, each), claim, evidence).verdict == "proved"] == []


@pytest.mark.parametrize("rule", REFUTED)
def test_evidence_for_a_refutation_does_not_outlast_impulses_that_reset_the_state(rule):
    claim, evidence = REFUTED[rule][0], evidence_of(rule, "refuted")
    assert [each for each in RESETS if judge(reset(rule, each), claim, evidence).verdict == "refuted"] == []
