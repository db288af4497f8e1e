from fractions import Fraction
from pathlib import Path

import mpmath
import pytest

import fracverify as fv
from fracverify.lemmas import catalogue, prover, refutation, sampling, sequence_search
from fracverify.lemmas.reasoner import Work

RULES = sorted((Path(__file__).parents[2] / "proofs" / "rules").glob("*.toml"))
FALSE_ONES = {
    *("impulsive", "impulsive-forced-restart", "impulsive-forced-keep", "square-across-jumps", "semigroup"),
    *("product-rule", "chain-rule", "cube", "monotonicity", "monotonicity-continuous", "exponential-decay"),
    *("finite-time", "fixed-time", "halanay-difference", "razumikhin", "partial-decay", "barbalat"),
}


def test_variants(expected, variant, lemma_of, monkeypatch):
    if expected == "open":
        monkeypatch.setattr(sampling, "EXAMPLES", 10)
        monkeypatch.setattr(prover, "PATIENCE", 1)
        monkeypatch.setattr(sequence_search, "_LONG_RUNS", 1)
        monkeypatch.setattr(refutation, "_FURTHER_CURVES", range(100, 110))
    result = fv.prove(lemma_of(variant))
    assert result.vacuous == (expected == "vacuous")
    assert result.verdict == ("unknown" if expected in ("open", "vacuous") else expected)
    assert "No example" not in result.statement


@pytest.mark.slow
def test_cited_lemmas(expected, cited, lemma_of, monkeypatch):
    """Besides, no search refutes a true one, and no tactic proves a false one."""
    lemma = lemma_of(cited)
    assert fv.prove(lemma).verdict == expected.replace("open", "unknown")
    if expected == "proved":
        assert refutation.search(lemma.statement, Work(share=10), thorough=False) is None
    else:
        monkeypatch.setattr(refutation, "search", lambda *arguments, **keys: None)
        monkeypatch.setattr(prover, "PATIENCE", 1)
        assert fv.prove(lemma).verdict == "unknown"


@pytest.mark.parametrize("name", catalogue.names())
def test_catalogue(name):
    assert fv.prove(name).verdict == ("refuted" if name in FALSE_ONES else "proved")


@pytest.mark.parametrize("path", RULES, ids=lambda path: path.stem)
def test_our_own_rules(path):
    result = fv.prove(path)
    assert result.verdict == "proved"
    assert "No example" not in result.statement
    assert path.name in path.with_name("README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["square", "comparison", "impulsive-restart", "impulsive-repaired"])
def test_no_search_refutes_a_true_lemma(name):
    assert refutation.search(catalogue.entry(name).statement, Work(), thorough=False) is None


def test_the_table_of_a_discrete_counterexample_meets_the_lemma():
    example = fv.prove("impulsive").counterexample
    start, after = (Fraction(row[1]) for row in example.rows)
    rate = example.values["L"]
    assert example.rows[1][0] == "1 (impulse)"
    assert 0 < rate < 1
    assert start / (1 + rate) < after <= start
    assert Fraction(example.rows[1][2]) == start / (1 + rate)


def test_without_memory_both_meanings_must_agree(lemma_of):
    result = fv.prove(lemma_of("c | V | L | L > 0 | D(V) <= L*V | V <= prev(V) | V <= initial(V)*E(L)"))
    assert result.verdict == "unknown"
    assert 'proved with memory = "keep"' in result.statement
    assert 'refuted with memory = "restart"' in result.statement


def test_a_failure_at_step_500_is_found_there(lemma_of):
    result = fv.prove(lemma_of("d | x | | initial(x) == 0; x == prev(x) + 1 | | | x < 500"))
    assert result.counterexample.time == 500
    assert result.counterexample.rows[-1] == ("500", "500")


def test_a_continuous_counterexample_agrees_with_the_closed_form(lemma_of):
    def decay(t):
        return mpmath.exp(t) * mpmath.erfc(-mpmath.sqrt(t))

    line = "keep | x | | alpha == 1/2; initial(x) == 1 | D(x) == x | x == -0.9*prev(x) | abs(x) <= E(1)"
    example = fv.prove(lemma_of(line)).counterexample
    assert [row[0] for row in example.rows] == ["0", "1", "1+", "2"]
    assert float(example.rows[-1][1][1:]) == pytest.approx(decay(2) - 1.9 * decay(1) ** 2, rel=1e-9)


def test_hypothesis_finds_and_shrinks(lemma_of):
    statement = lemma_of("d | x | | | | | sin(D(x)) < 0.9").statement
    example = sampling.by_sampling(statement, Work())
    first, second = (Fraction(row[1]) for row in example.rows)
    assert mpmath.sin(float(second - first)) >= 0.9
    assert max(first.denominator, second.denominator) <= 2


def test_unknown_says_how_far_it_looked(lemma_of, monkeypatch):
    monkeypatch.setattr(sampling, "EXAMPLES", 10)
    result = fv.prove(lemma_of("d | | | | | | t < 10^9"))
    assert (result.verdict, result.horizon) == ("unknown", 1100)
    assert f"{result.cases} cases, up to step 1100" in result.statement


def test_the_time_limit_gives_unknown(monkeypatch):
    monkeypatch.setattr("fracverify.lemmas.reasoner.SECONDS", -1)
    result = fv.prove("square")
    assert result.verdict == "unknown"
    assert "time limit" in result.statement
