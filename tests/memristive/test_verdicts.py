import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.shares import proving

PROOFS = Path(__file__).parents[2] / "proofs" / "memristive"


def decided(model, claims=None):
    result = fv.certify(model, claims)
    checked = fv.check(json.loads(json.dumps(result.certificate())), model)
    assert [outcome.verdict for outcome in checked.values()] == [
        outcome.verdict for outcome in result.values()
    ]
    return result


def test_the_worked_memory():
    result = decided(fv.load(PROOFS / "worked.toml"))
    assert list(result) == ["bounded", "rest-point", "stable", "recalls"]
    assert result.verdict == "proved"
    assert result["bounded"].figures["box"] == {"low": [1.75, -2.25, 1.75], "high": [2.25, -1.75, 2.25]}
    rest = [Fraction("2.05"), Fraction("-2.075"), Fraction("2.05")]
    assert result["rest-point"].figures["rest_point"] == {"low": rest, "high": rest}
    assert result["stable"].envelope.rate == 2
    assert 0 <= result["recalls"].figures["time"] - math.log(4.75 / 1.25) / 2 < 1e-6
    assert result["recalls"].figures["noise_margin"] == Fraction("0.625")


def test_the_worked_constants_with_one_distance_for_all_neurons():
    rest = {"low": ["2.05", "-2.075", "2.05"], "high": ["2.05", "-2.05", "2.05"]}
    evidence = {"rule": "memristive-stability", "rest": rest, "weights": [1, 1, 1]}
    outcome = judge(fv.load(PROOFS / "worked.toml"), "stable", evidence)
    c, b, factor = outcome.constants["c"], outcome.constants["b"], outcome.figures["deviation_factor"]
    found = [c, b, factor, 1 - 1 / factor, c - factor * b, outcome.envelope.rate]
    expected = [1.380952, 0.619048, 1.587732, 0.370171, 0.398071, 0.738228]
    assert list(map(float, found)) == pytest.approx(expected, abs=1.5e-6)


def test_a_jump_makes_two_equilibria_and_two_solutions_but_still_recalls():
    model = fv.load(PROOFS / "two-rest-points.toml")
    result = decided(model, ["bounded", "rest-point", "stable", "unique", "recalls"])
    verdicts = [outcome.verdict for outcome in result.values()]
    assert verdicts == ["proved", "refuted", "refuted", "refuted", "proved"]
    assert {box["low"][0] for box in result["stable"].figures["rests"]} == {Fraction("2.8"), Fraction("3.2")}


def test_uniqueness_ends_where_the_advance_feeds_back_with_gain_one():
    model = fv.load(PROOFS / "three-solutions.toml")
    assert "1.26424" in decided(model, "unique")["unique"].statement
    # 2 (1 - exp(-h)) = 1 at h = ln 2 = 0.6931.
    assert decided(model.updated({"advance": 0.693}), "unique").verdict == "proved"
    assert decided(model.updated({"advance": 0.694}), "unique").verdict == "refuted"


def test_ranges_are_covered_or_refuted_at_a_value():
    model = fv.load(PROOFS / "worked.toml")
    result = decided(model.updated({"gain": "4 +- 0.5", "decay": "1.9 .. 2.1"}))
    assert result.verdict == "proved"
    assert result["recalls"].figures["noise_margin"] <= (3.5 - 1.55) / 3.5
    assert decided(model.updated({"gain": "0.5 .. 4"}), "recalls")["recalls"].figures["at"] == {"gain": 0.5}
    shared = fv.Memristive(decay=1, weights="w", outer_weights="w", threshold=1, parameters={"w": "0 .. 0.9"})
    assert decided(shared, shared.CLAIMS[:4]).verdict == "proved"


def test_traps_prove_what_contraction_everywhere_cannot():
    result = decided(fv.load(PROOFS / "worked.toml").updated({"gain": 1.4, "noise": 0.1}))
    assert result.verdict == "proved"
    assert "stages" in result["stable"].evidence


def test_unequal_weights_and_self_inhibition_prove_a_lopsided_network():
    model = fv.Memristive(
        decay=1, weights=[[-3, 20], [0.01, 0]], deviating_weights="pi/10", interval=1, advance=1
    )
    assert decided(model).verdict == "proved"


def test_noise_is_tolerated_up_to_the_margin_and_refuted_beyond():
    model = fv.load(PROOFS / "hetero.toml")
    assert decided(model, "recalls").verdict == "proved"
    assert decided(model.updated({"noise": 0.9}), "recalls").verdict == "refuted"


@proving(0.6, st.integers(0, 10**6), examples=20)
def test_no_trajectory_leaves_a_certified_bound(seed):
    random = np.random.default_rng(seed)
    size, scale = random.integers(1, 4), random.choice([0.1, 0.3, 0.8])
    names = ("weights", "outer_weights", "deviating_weights", "outer_deviating_weights")
    pattern = random.choice([-1, 1], size)
    model = fv.Memristive(
        **{name: (scale * random.uniform(-1, 1, (size, size))).round(2) for name in names},
        **{name: random.uniform(0.3, 2, size).round(1) for name in ("decay", "threshold", "corner")},
        switched_by=random.choice(["source", "target"]),
        interval=random.choice([0.05, 0.5, 3]),
        advance=random.choice([0, 0.5, 1]),
        gain=random.choice([0.3, 2, 6]),
        initial=random.uniform(-5, 5, size).round(2),
        memory={"patterns": [pattern]},
    )
    result = fv.certify(model)
    try:
        run = fv.simulate(model, 10)
    except fv.SimulationError:
        return False
    for claim in ("bounded", "stable"):
        if (envelope := result[claim].envelope) is not None:
            centre = np.array(result[claim].figures.get("rest_point", {"low": 0})["low"], dtype=float)
            size = np.linalg.norm(run.state - centre, axis=1)
            bound = float(envelope.gain) * size[0] * np.exp(-float(envelope.rate) * run.time)
            assert (size <= bound + float(envelope.radius) + 1e-6).all()
    if result["recalls"].verdict == "proved":
        late = run.state[run.time >= float(result["recalls"].figures["time"])]
        assert (late * pattern >= np.array(model.to_dict()["corner"], dtype=float) - 1e-6).all()
    return result["bounded"].verdict == "proved"


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"decay": 0}, "decay"),
        ({"corner": "-1 .. 1"}, "corner"),
        ({"outer_weights": 1}, "threshold"),
        ({"deviating_weights": 1}, "interval"),
        ({"advance": 1.5}, "advance"),
        ({"interval": [1, 2], "advance": [0, 0, 1]}, "advance"),
        ({"memory": {"patterns": [[1, 0]]}}, "memory.patterns"),
        ({"memory": {"patterns": [[1, 1]], "probes": [[1, 1], [1, -1]]}}, "memory.probes"),
        ({"memory": {"patterns": [[1, 1]], "probes": [[1, 1, 1]]}}, "transform"),
        ({"input": "sin(t)"}, "input"),
        ({"weights": []}, "weights"),
    ],
)
def test_bad_keys_are_named(keys, named):
    with pytest.raises(fv.InputError) as caught:
        fv.Memristive(**{"decay": 1, "weights": 0.1} | keys)
    assert caught.value.key == named


def test_the_starter_certifies_checks_and_simulates(cli, write, tmp_path):
    model = write(cli("new", "memristive").out)
    ran = cli("certify", model, "--out", tmp_path / "c.json")
    assert ran.status == 0
    assert "(2.05, -2.075, 2.05)" in ran.out
    assert cli("check", tmp_path / "c.json", "--model", model).status == 0
    state = cli("simulate", model, "--until", 8, "--json").json["state"]
    assert state[-1] == pytest.approx([2.05, -2.075, 2.05], abs=6e-7)


def test_the_audit_has_the_expected_verdicts(cli):
    ran = cli("audit", PROOFS, "--json")
    assert ran.status == 0
    assert [statement["verdict"] for statement in ran.json["statements"][:2]] == ["refuted", "proved"]
