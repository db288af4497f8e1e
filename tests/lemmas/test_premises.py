"""A verdict is about the lemma as typed, and a proof names whatever it adds."""

import pytest

import fracverify as fv

SQUARE = "D(x^2) <= 2*x*D(x)"


@pytest.mark.parametrize(
    ("assume", "claim"),
    [
        ("0 < alpha < 2", SQUARE),
        ("1.5 >= alpha", SQUARE),
        ("alpha > 1", SQUARE),
        ("alpha >= 1", SQUARE),
        ("alpha == 3/2", SQUARE),
        ("2*alpha < 3", SQUARE),
        ("alpha^2 < 4", SQUARE),
        ("p*alpha < 2; p >= 1", SQUARE),
        ("abs(alpha - 1) < 1/2", SQUARE),
        ("0 <= alpha < 1", SQUARE),
        ("n >= 1; n - 1 < alpha < n", SQUARE),
        ("alpha < p; p < 2", SQUARE),
        ("alpha < 1/2 or alpha > 1", SQUARE),
        ("not (alpha >= 2)", SQUARE),
        ("alpha == 1/2 and x > 0 or alpha == 3/2 and x < 0", SQUARE),
        ("", f"1 < alpha < 2 implies {SQUARE}"),
        ("", f"x > 0 implies (alpha > 1 implies {SQUARE})"),
        ("", f"{SQUARE} or alpha <= 1"),
        ("", f"alpha <= 1 or {SQUARE}"),
        ("", "D(x^2, 3/2) <= 2*x*D(x, 3/2)"),
        ("p > 0", "D(x^2, p) <= 2*x*D(x, p)"),
        ("", "frac_integral(x^2, 2*alpha) >= 0"),
    ],
)
def test_an_order_outside_the_range_is_refused(assume, claim, lemma_of):
    with pytest.raises(fv.InputError, match=r"lie in \(0, 1\]"):
        lemma_of(f"c | x | p : n | {assume} | | | {claim}")


@pytest.mark.parametrize(
    ("assume", "orders"),
    [
        ("", "0 < alpha < 1"),
        ("alpha > 1/2", "0 < alpha < 1"),
        ("0 < p < alpha", "0 < alpha < 1"),
        ("p*gamma(1 + alpha) < 3", "0 < alpha < 1"),
        ("alpha <= 1", "0 < alpha <= 1"),
        ("0 < alpha <= p; p <= 1", "0 < alpha <= 1"),
        ("alpha == 1", "alpha == 1"),
    ],
)
def test_a_proof_names_its_orders(assume, orders, lemma_of):
    result = fv.prove(lemma_of(f"c | x | p | {assume} | | | {SQUARE}"))
    assert (result.verdict, result.premises[0]) == ("proved", f"`{orders}`")


@pytest.mark.parametrize(
    ("line", "premise"),
    [
        ("c | x | | D(x) == -x^(3/5) | | | x >= 0", "`x >= 0`, so that"),
        ("d | x | | | D(x) <= log(x) | x == 1 | x > 0", "`x > 0`, so that"),
        ("| | x | sqrt(x - 1) <= 9 | | | x >= 1", "`x - 1 >= 0`, so that"),
        ("| | x | 1/x < 9 | | | x^2 > 0", "`x != 0`, so that"),
        ("| | x | asin(x) < 9 | | | x <= 1", "`abs(x) <= 1`, so that"),
        ("| | x p | x^p < 9 | | | x != 0 or p >= 0", "`x^p` is real"),
        ("c | | t | t <= 5 | | | t^2 <= 25", "with `t <= 5`"),
        ("c | x | | x >= 0 and D(x) <= 0 | | | delayed(x, 1) >= 0", "before time 0 that meets `x >= 0`"),
        ("c | x | | | | | sup(x, 1) >= x", "any continuous history"),
        ("restart | x | | | | x == 0 | D(x^2) <= 2*x*D(x)", "nothing is claimed of D just after a jump"),
        ("| | x | x < alpha/2; x > 0; alpha < 1 | | | x < 1/2", "`0 < alpha < 1`"),
    ],
)
def test_a_proof_names_what_it_adds(line, premise, lemma_of):
    result = fv.prove(lemma_of(line))
    assert result.verdict == "proved"
    assert premise in result.statement
    assert any(premise in item for item in result.to_json()["premises"])


@pytest.mark.parametrize("assume", ["x > 0; log(x) < 1", "x <= 0 or log(x) < 1", "1/(1 + x^2) > 1/9"])
def test_a_domain_that_was_typed_is_no_added_premise(assume, lemma_of):
    assert fv.prove(lemma_of(f"| | x | {assume} | | | x^2 >= 0")).premises == ()


def test_a_step_keeps_the_premise_of_its_case(lemma_of):
    result = fv.prove(lemma_of("d | x | | D(x) == -x | | | initial(x) >= 0 implies x >= 0"))
    assert result.steps[-1].startswith("Where `initial(x) >= 0`: `x >= 0`")


def test_a_vacuous_part_is_named():
    result = fv.prove(fv.Lemma(reals=["x"], assume="x > 0", claim=["x^3 > 0", "x < 0 implies x == 7"]))
    assert result.verdict == "proved"
    assert "`x < 0` cannot all hold. So a part of the claim is vacuous." in result.statement


def test_at_order_one_a_mittag_leffler_function_takes_a_negative_base(lemma_of):
    assert (
        fv.prove(lemma_of("c | | c | alpha == 1; ML(alpha, c^alpha) < 3 | | | c >= 0")).verdict == "refuted"
    )
