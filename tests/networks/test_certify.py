from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import z3

import fracverify as fv

PROOFS = Path(__file__).parents[2] / "proofs"
WEIGHTS = [[0.5, -1.0], [1.0, 0.3]]


def hopfield(**keys):
    return fv.Hopfield(
        **{"time": "discrete", "order": 0.9, "decay": 1.5, "weights": WEIGHTS, "activation": "tanh"} | keys
    )


def outcome(model, claim):
    result = fv.certify(model, claim, cross_check=False)
    assert fv.check(result.certificate())[claim].verdict == result[claim].verdict
    return result[claim]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_discrete_papers_examples_are_bounded_and_contracting(cli, number):
    ran = cli("certify", PROOFS / f"discrete-impulsive/example{number}.toml", "--json")
    assert ran.status == 0
    assert {claim: record["verdict"] for claim, record in ran.json["claims"].items()} == {
        "bounded": "proved",
        "contracting": "proved",
    }


def test_example_3_is_stable_without_impulses():
    assert fv.certify(fv.load(PROOFS / "discrete-impulsive/example3-free.toml"))["stable"].verdict == "proved"


@pytest.mark.parametrize(
    ("name", "claim", "rate", "box"),
    [
        ("example1-repaired", "bounded", "53/25", "35/211"),
        ("example1-surfaces", "bounded", "53/25", "35/211"),
        ("example1-repaired", "contracting", "6791/10550", "0"),
        ("example1-repaired", "almost-periodic", "6791/10550", "0"),
        ("example1-keep", "bounded", "18/25", "5/3"),
        ("example2-repaired", "bounded", "21/10", "77/415"),
        ("example2-repaired", "contracting", "0.448", "0"),
    ],
)
def test_the_repaired_cohen_grossberg_examples_match_the_constants_found_by_hand(name, claim, rate, box):
    envelope = outcome(fv.load(PROOFS / f"cohen-grossberg/{name}.toml"), claim).envelope
    assert envelope.rate >= Fraction(rate)
    assert envelope.radius**2 <= 2 * Fraction(box) ** 2


@pytest.mark.parametrize("claim", ["bounded", "stable", "contracting"])
def test_the_ring_is_never_proved(claim):
    assert outcome(fv.load(PROOFS / "cohen-grossberg/ring.toml"), claim).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        (
            "contracting",
            {
                "time": "continuous",
                "input": 1,
                "impulses": {"surface": "norm(x) + k", "gain": 0.5, "memory": "restart"},
            },
        ),
        (
            "contracting",
            {
                "time": "continuous",
                "input": 1,
                "impulses": {"surface": "k + x2/9", "gain": 0.5, "memory": "restart"},
            },
        ),
        ("contracting", {"activation": "tanh(x) + 0.1*tanh(1000*(x - 1e6))"}),
        ("contracting", {"activation": "tanh(x) + 0.001*step(x - 50)"}),
        ("bounded", {"activation": "sqrt(x)"}),
        ("bounded", {"activation": "sign(x)"}),
        ("bounded", {"input": "t"}),
        ("contracting", {"input": "sqrt(100 - t)"}),
        ("stable", {"input": "sin(t)"}),
        ("stable", {"impulses": {"times": list(range(1, 700)), "gain": 5}}),
        (
            "stable",
            {"time": "continuous", "impulses": {"surface": "1 - 1/k", "gain": 0.5, "memory": "restart"}},
        ),
        (
            "stable",
            {
                "time": "continuous",
                "impulses": {"surface": "5*k + norm(x)", "gain": 1.1, "memory": "restart"},
            },
        ),
        ("stable", {"input": 1, "impulses": {"every": 3, "gain": 0.5}}),
        ("stable", {"impulses": {"min_gap": 1, "gain": -1}}),
        ("stable", {"impulses": {"every": 5, "gain": "k/100"}}),
        ("stable", {"decay": "1.5 - t/1e9"}),
        ("stable", {"delays": [{"weights": [[0.1, 0], [0, 0.1]], "lag": "t"}]}),
        ("stable", {"delays": [{"weights": [[0.1, 0], [0, 0.1]], "lag": "2 + sin(t)"}]}),
        ("synchronizes", {}),
        (
            "synchronizes",
            {
                "time": "continuous",
                "controller": {"feedback": 1},
                "impulses": {"surface": "norm(x) + k", "gain": 0.5, "memory": "restart"},
            },
        ),
        ("almost-periodic", {"input": "exp(-t)"}),
        ("almost-periodic", {"input": "sin(t)", "impulses": {"every": 5, "gain": 0.5}}),
        (
            "almost-periodic",
            {"time": "continuous", "impulses": {"min_gap": 1, "gain": 0.5, "memory": "restart"}},
        ),
        (
            "almost-periodic",
            {"time": "continuous", "impulses": {"every": 1, "first": 2, "gain": 0.5, "memory": "restart"}},
        ),
        (
            "almost-periodic",
            {"time": "continuous", "impulses": {"every": 1, "gain": "1/k", "memory": "restart"}},
        ),
        ("almost-periodic", {"time": "continuous", "impulses": {"every": 1, "gain": 0.5, "memory": "keep"}}),
        (
            "almost-periodic",
            {"time": "continuous", "delays": [{"weights": [[0.1, 0], [0, 0.1]], "lag": "1/(1 + t)"}]},
        ),
    ],
)
def test_a_model_outside_the_rules_is_unknown(claim, keys):
    found = outcome(hopfield(**keys), claim)
    assert found.verdict == "unknown"
    assert found.statement


@pytest.mark.parametrize(
    ("claim", "keys", "rule"),
    [
        ("stable", {"decay": 0.5, "impulses": {"every": 3, "gain": 0.2}}, "phases"),
        ("stable", {"decay": 0.6, "impulses": {"every": 3, "first": 10, "gain": 0.2}}, "phases"),
        ("stable", {"decay": 0.7, "impulses": {"min_gap": 2, "max_gap": 4, "gain": 0.2}}, "ages"),
        ("stable", {"decay": -5, "impulses": {"every": 1, "gain": 0.5}}, "phases"),
        ("stable", {"impulses": {"min_gap": 10, "gain": 2.5}}, "ages"),
        ("stable", {"impulses": {"min_gap": 2, "gain": -1}}, "runs"),
        ("stable", {"decay": "2 + t"}, "comparison"),
        ("stable", {"decay": "g", "weights": [["g - 1"]], "parameters": {"g": "2 .. 1000"}}, "comparison"),
        (
            "stable",
            {
                "time": "continuous",
                "impulses": {"surface": "5*k + tanh(norm(x))", "gain": 1.1, "memory": "restart"},
            },
            "",
        ),
        ("stable", {"impulses": {"times": [1, 2, 9], "gain": 30}}, "finitely-many"),
        ("stable", {"impulses": {"every": 4, "gain": [[0, 0.9], [-0.9, 0.1]]}}, ""),
        (
            "stable",
            {"delays": [{"weights": [[0.3, "0 +- 0.1"], [0, -0.3]], "lag": "1 + mod(t, 3)"}]},
            "comparison",
        ),
        (
            "stable",
            {
                "time": "continuous",
                "decay": 0.1,
                "impulses": {"every": 0.3, "gain": 0.5, "memory": "restart"},
            },
            "bounded-gaps",
        ),
        (
            "stable",
            {
                "time": "continuous",
                "decay": 0.1,
                "impulses": {"surface": "k/4 + sin(k)/10", "gain": 0.5, "memory": "restart"},
            },
            "bounded-gaps",
        ),
        (
            "stable",
            {"time": "continuous", "impulses": {"min_gap": 2, "gain": 1.5, "memory": "restart"}},
            "long-gaps",
        ),
        (
            "stable",
            {"time": "continuous", "decay": 4, "impulses": {"min_gap": 0.1, "gain": 0.5, "memory": "keep"}},
            "comparison",
        ),
        (
            "stable",
            {"time": "continuous", "impulses": {"times": [1, 2], "gain": -2, "memory": "keep"}},
            "finitely-many",
        ),
        (
            "stable",
            {"time": "continuous", "order": 1, "impulses": {"every": 1, "gain": -1, "memory": "keep"}},
            "comparison",
        ),
        ("bounded", {"decay": 0.1, "weights": [[9, 9], [9, 9]], "input": "sin(t)"}, "comparison"),
        ("synchronizes", {"decay": -1, "controller": {"feedback": [2, 3]}}, "comparison"),
        (
            "synchronizes",
            {
                "decay": 0.2,
                "input": 1,
                "controller": {"impulses": True},
                "impulses": {"every": 2, "gain": 0.3},
            },
            "phases",
        ),
        ("almost-periodic", {"time": "continuous", "input": "sin(t) + cos(sqrt(2)*t)"}, "comparison"),
        (
            "stable",
            {
                "weights": [["0.5 +- 0.1", "-1 +- 0.1"], ["1 +- 0.1", "0.3 +- 0.1"]],
                "decay": ["1 .. 2", "1.2 .. 2"],
                "order": "0.2 .. 1",
            },
            "comparison",
        ),
        (
            "stable",
            {"weights": [[0, "g"], ["-g", 0]], "activation": "x", "parameters": {"g": "-50 .. 50"}},
            "comparison",
        ),
        ("stable", {"weights": [[0, "g"], ["1/g", 0]], "parameters": {"g": "0.2 .. 5"}}, "comparison"),
    ],
)
def test_each_rule_proves_the_kind_of_model_that_it_is_for(claim, keys, rule):
    model = hopfield(**keys)
    result = fv.certify(model, claim)
    assert result[claim].verdict == fv.check(result.certificate()).verdict == "proved"
    assert any(basis.name.startswith(rule) for basis in result[claim].trusts)


def test_an_unknown_says_by_how_much_it_missed():
    found = outcome(hopfield(weights=[[1.75]], input="sin(t)"), "contracting")
    assert found.verdict == "unknown"
    assert found.miss == pytest.approx(0.25, abs=1e-5)
    assert "0.25" in found.statement


@pytest.mark.parametrize("size", [3, 7, 12, 30])
def test_normal_weights_are_proved_up_to_the_circle_criterions_limit(size):
    """For W = r Q with Q skew and orthogonal in pairs, the limit is |w| + Re w = 2 decay, so r = 2."""
    basis, _ = np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))
    turns = np.diag(np.arange(size - 1) % 2 == 0, 1) * 1.0
    model = hopfield(decay=1, weights=0.97 * 2 * basis @ (turns - turns.T) @ basis.T)
    assert outcome(model, "stable").verdict == "proved"


def test_a_result_prints_as_the_program_does():
    assert "stable: proved" in str(fv.certify(hopfield(), cross_check=False))


def test_certificates_are_deterministic(tmp_path):
    for name in ("one.json", "two.json"):
        fv.certify(fv.load(PROOFS / "discrete-impulsive/example1.toml"), cross_check=False).save(
            tmp_path / name
        )
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()


@pytest.mark.parametrize(
    "name",
    ["discrete-impulsive/example1", "cohen-grossberg/example1-repaired", "cohen-grossberg/example1-keep"],
)
def test_z3_confirms_the_obligations(cli, tmp_path, name):
    assert (
        cli("certify", PROOFS / f"{name}.toml", "--smt", tmp_path / "out.smt2", "--no-cross-check").status
        == 0
    )
    solver = z3.Solver()
    solver.from_file(str(tmp_path / "out.smt2"))
    assert "declare-fun" in (tmp_path / "out.smt2").read_text()
    assert solver.check() == z3.unsat
