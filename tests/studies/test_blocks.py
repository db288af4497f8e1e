"""What lets a sweep decide, or pass over, many points at once."""

import itertools

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge, unknown
from fracverify.studies import tiles


def bistable(field="-x + a*tanh(x)", a="2 .. 5", **keys):
    return fv.System(
        time="continuous", order=0.9, states=["x"], equations=[f"D(x) = {field}"], parameters={"a": a}, **keys
    )


def traps(*spans):
    boxes = [((low + high) / 2, (high - low) / 2) for low, high in spans]
    points = [{"point": [c], "within": r, "radii": [r], "trapped": True} for c, r in boxes]
    return {"rule": "two-rest-points", "points": points}


def test_two_traps_refute_every_value_of_a_range():
    """The outer equilibria are at 1.915 for a = 2, and just below 5 for a = 5."""
    found = judge(bistable(), "stable", traps((1.5, 5.5), (-5, -1.875)))
    assert found.verdict == "refuted" and "within 2 of 3.5;" in found.statement


@pytest.mark.parametrize(
    ("model", "spans", "reason"),
    [
        (bistable(), [(2, 5), (-5, -1.875)], "does not point"),
        (bistable(), [(1.875, 4.875), (-5, -1.875)], "does not point"),
        (bistable(a="0.1 .. 0.5"), [(0, 5), (-5, 0)], "may be the same"),
        (
            bistable("-sign(x - 2) - sign(x + 2) + a*x/(1 + x^2) + 0.1", "4 .. 5"),
            [(1, 9), (-9, -1)],
            "continuous",
        ),
        (bistable("-x + a*tanh(x) + 0.01*sin(t)"), [(1.5, 6), (-6, -1.5)], "steady"),
        (
            bistable(impulses={"every": 1, "gain": 0, "memory": "restart"}),
            [(1.5, 6), (-6, -1.5)],
            "no impulses",
        ),
        (bistable("-x + a*tanh(x) + 0*(1/(x - 3))"), [(1.5, 6), (-6, -1.5)], "real"),
    ],
)
def test_each_hypothesis_of_a_trap_is_needed(model, spans, reason):
    outcome = judge(model, "stable", traps(*spans))
    assert (outcome.verdict, reason in outcome.statement) == ("unknown", True), outcome.statement


def test_a_small_network_is_proved_at_the_corners_of_its_ranges():
    """With a b < 0 each such network is diagonally stable."""
    weights = [[0, "2.5 .. 3.5"], ["-3.5 .. -2.5", 0]]
    model = fv.Hopfield(time="continuous", order=0.9, decay=1, weights=weights, activation="tanh")
    result = fv.certify(model, "stable", cross_check=False)
    assert len(result["stable"].evidence["corners"]) == 4
    assert fv.check(result.certificate()).verdict == "proved"


def test_a_thin_tongue_is_followed_through_an_unknown_area(monkeypatch):
    """It is one point wide, meets no searched point but its root, and crosses several tiles."""
    keys = {"states": ["x"], "equations": ["D(x) = -x + a*tanh(x) + b"], "parameters": {"a": 3, "b": 0}}
    model, asked = fv.System(time="continuous", order=0.9, **keys), set()
    refuted = fv.certify(model, "stable", cross_check=False)["stable"]
    tongue = {(i, 1) for i in range(90)} | {(0, 0)}

    def decided(point, claim):
        asked.add(place := tuple(int(point.value_of(name).lower) for name in "ab"))
        return refuted if place in tongue else unknown(claim, "")

    monkeypatch.setattr(tiles, "decide_quickly", decided)
    monkeypatch.setattr(tiles, "refute_throughout", lambda *_: None)
    found = fv.sweep(model, {"a": (0, 99, 100), "b": (0, 49, 50)}, "stable", jobs=1).verdicts["stable"]
    assert set(map(tuple, np.argwhere(found == "refuted").tolist())) == tongue
    assert set(found.ravel()) == {"refuted", "unknown"}
    assert len(asked) < found.size / 2
    asked.clear()
    fv.sweep(model, {"a": (0, 19, 20), "b": (0, 19, 20)}, "stable", jobs=1)
    assert asked == set(itertools.product(range(20), repeat=2))
