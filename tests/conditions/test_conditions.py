"""`[conditions]` and `[unknowns]`, against closed forms, NumPy and cvxpy."""

import json
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.models.loading import from_keys
from fracverify.studies.rounding import within_printed_digits

LYAPUNOV = ["P > 0", "A'*P + P*A < 0"]
P2 = {"P": "symmetric 2"}


def model(lines, unknowns=None, numbers=None, time="continuous", **parameters):
    return fv.System(
        time=time,
        order=0.5,
        states=["x"],
        equations="D(x) = -x",
        numbers=numbers,
        parameters=parameters,
        unknowns=unknowns,
        conditions={"c": lines},
    )


def outcome(*arguments, **keys):
    result = fv.certify(model(*arguments, **keys), "c")
    assert fv.check(json.loads(json.dumps(result.certificate()))).verdict == result.verdict
    return result["c"]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("eigmax([2, 1; 1, 2])", "3"),
        ("eigmin([2, 1; 1, 2])", "1"),
        ("eigmax(A)", "3"),
        ("eigmax(ones(12))", "12"),
        ("spectral_radius([3, -4; 4, 3])", "5"),
        ("det(A)", "-3"),
        ("trace(inv(A))", "-2/3"),
        ("norm(A, 1)", "5"),
        ("norm(A, inf)", "3"),
        ("norm([3, 0; 4, 0])", "5"),
        ("norm([1, 2; 2, 4], fro)", "5"),
        ("measure(-A, 1)", "1"),
        ("measure(-A, inf)", "3"),
        ("measure([-1, 4; 0, -1], 2)", "1"),
        ("min(diag(A))", "-1"),
        ("max(max(abs(A)))", "3"),
        ("sqrt(2)^2", "2"),
        ("trace(A^-2)", "10/9"),
        ("det(blkdiag(A, 2, A))", "18"),
        ("eigmin(A - 2*I)", "-3"),
        ("norm(I - A, 1)", "4"),
    ],
)
def test_each_function_is_exact_at_its_edge(formula, value):
    found = [
        outcome(f"{formula} {sign} {value}", A=[[-1, 2], [0, 3]]).verdict for sign in ("<", "<=", ">=", ">")
    ]
    assert found == ["refuted", "proved", "proved", "refuted"]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("[1, 1; 1, 1] >= 0", "proved"),
        ("[1, 1; 1, 1] > 0", "refuted"),
        ("[1, 1; 1, 1] ⪰ 0 and not 0 ≺ [1, 1; 1, 1]", "proved"),
        ("[1, 2; 2, 1] .> 0", "proved"),
        ("[1, 2; *, 1] > 0", "refuted"),
        ("[2, -1; -1, 2] .> 0 or [2, -1; -1, 2] >= eye(2)", "proved"),
        ("m_matrix([1, -1; -0.99, 1]) and not m_matrix([1, -1; -1, 1])", "proved"),
        ("m_matrix([1, 0.01; 0, 1])", "refuted"),
        ("[1, sqrt(2); sqrt(2), 2.000001] > 0", "proved"),
        ("[1, sqrt(2); sqrt(2), 1.999999] >= 0", "refuted"),
        ("eigmax([0, 1; -1, 0]) < 5", "unknown"),
        ("abs(E(-1, 1) - exp(1)*(1 - erf(1))) < 1e-9", "proved"),
        ("[1, i; -i, 1.01] > 0 and eigmax([0, 2*i; -2*i, 0]) == 2 and det([i, 1; 1, i]) == -2", "proved"),
        ("[1, i; -i, 0.99] >= 0", "refuted"),
        ("inv([i, 1; 0, 2])*[i, 1; 0, 2] == eye(2)", "proved"),
    ],
)
def test_relations(line, verdict):
    assert outcome(line, numbers="complex").verdict == verdict


def test_the_discrete_decay_after_one_step_is_one_over_one_minus_z():
    assert outcome("abs(E(z, 1) - 1/(1 - z)) < 1e-9", time="discrete", z=-3).verdict == "proved"


@pytest.mark.parametrize(
    ("line", "span", "verdict"),
    [
        ("[1, a; a, 1] >= 0", "-1 .. 1", "proved"),
        ("[1, a; a, 1] > 0", "-1 .. 1", "refuted"),
        ("[(a - 0.3)^2 - 0.0001, 0; 0, 1] > 0", "-1 .. 1", "refuted"),
        ("eigmax([a, 1; 1, -a]) > 0.99", "-1 .. 1", "proved"),
        ("spectral_radius([0.5, a; -a, 0.5]) < 1", "0.5 .. 0.86", "proved"),
        ("spectral_radius([0.5, a; -a, 0.5]) < 1", "0.5 .. 0.87", "refuted"),
        ("inv([2, a; a, 2]) < 1.01*eye(2)", "0 .. 1", "proved"),
        ("m_matrix([1, -a; -a, 1])", "0 .. 0.99", "proved"),
        ("m_matrix([1, -a; -a, 1])", "-0.01 .. 0.99", "refuted"),
        ("a^2 - 2*a + 1 >= 0", "0 .. 3", "proved"),
        ("log(a) < 9", "-1 .. 3", "unknown"),
    ],
)
def test_ranges(line, span, verdict):
    assert outcome(line, a=span).verdict == verdict


@pytest.mark.slow
def test_random_ranges_against_numpy():
    random, proved = np.random.default_rng(1), 0
    for _ in range(6):
        middle = np.round(random.normal(size=(3, 3)), 2)
        signs = random.choice([-1, 1], size=(4000, 3, 3))
        worst = np.linalg.norm(middle + 0.1 * signs, 2, axis=(1, 2)).max()
        bound = round(worst + random.choice([-0.01, 0.03]), 4)
        verdict = outcome(f"norm(A) < {bound}", A=[[f"{x} +- 0.1" for x in row] for row in middle]).verdict
        assert verdict == ("proved" if bound > worst else "refuted")
        proved += verdict == "proved"
    assert proved >= 2


@pytest.mark.parametrize(
    ("lines", "matrix", "verdict"),
    [
        (LYAPUNOV, "[0, 1; -2, 0]", "refuted"),
        (LYAPUNOV, "[-0.000001, 1; -2, 0]", "proved"),
        (LYAPUNOV, "[0, 1; 0, -1]", "refuted"),
        (LYAPUNOV, "[-1, 2; 1, -1]", "refuted"),
        (["P > 0", "A'*P*A < P"], "[1, 1; 1, 0]", "refuted"),
        (["P > 0", "A'*P*A - P < 0"], "[0.5, 9; 0, -0.5]", "proved"),
        (LYAPUNOV, "[sqrt(2), 1; 0, -pi]", "refuted"),
        (LYAPUNOV, [[-1, "0 +- 9"], [0, -1]], "proved"),
        (LYAPUNOV, [["-2 .. 0.5", 1], [0, -1]], "refuted"),
        (["P > 0", "A'*P + P*A <= 0"], "[1, 2; -3, -1]", "proved"),
        (["P > 0", "A'*P + P*A <= 0"], "[0, 1; 0, 0]", "refuted"),
        (["P >= eye(2)", "trace(P) <= 2"], "0", "proved"),
        (["P >= eye(2)", "trace(P) < 2"], "0", "refuted"),
        (["P > 0", "A'*P + P*A == -eye(2)"], "[-1, 3; -0.7, -2]", "proved"),
        (["P > 0", "trace(A) < 0"], "[1, 0; 0, 1]", "refuted"),
    ],
)
def test_inequalities_on_and_near_the_edge(lines, matrix, verdict):
    assert outcome(lines, P2, A=matrix).verdict == verdict


@pytest.mark.parametrize(
    ("width", "verdict"), [(0.4, "proved"), pytest.param(0.45, "refuted", marks=pytest.mark.slow)]
)
def test_nine_ranges_are_decided_by_their_worst_corner(width, verdict):
    # No member's modulus off the diagonal exceeds that of the Metzler matrix M + width, so that one decides.
    middle = np.array([[-2, 1, 0], [0.5, -3, 1], [0, 1, -2.5]])
    assert (np.linalg.eigvals(middle + width).real.max() < 0) == (verdict == "proved")
    matrix = [[f"{entry} +- {width}" for entry in row] for row in middle]
    assert outcome(LYAPUNOV, {"P": "symmetric 3"}, A=matrix).verdict == verdict


@pytest.mark.parametrize(("corner", "verdict"), [("-0.1 + 2*i", "proved"), ("0.1 + 2*i", "refuted")])
def test_hermitian_unknowns(corner, verdict):
    found = outcome(LYAPUNOV, {"P": "hermitian 2"}, "complex", A=[[corner, "3*i"], [0, "-1 - i"]])
    assert found.verdict == verdict


@pytest.mark.parametrize(("b", "verdict"), [([0.37, 1.1], "proved"), ([0.37, 0], "refuted")])
def test_feedback_exists_just_when_the_unstable_mode_is_reached(b, verdict):
    lines = ["P > 0", "A*P + P*A' + b*Y + Y'*b' < 0"]
    assert outcome(lines, P2 | {"Y": "full 1 2"}, A=[[1, 2], [0, 3]], b=b).verdict == verdict


@pytest.mark.parametrize("line", ["A'*P + P*A < 0", "A'*P*A < P"])
def test_lyapunovs_inequality_is_feasible_just_for_a_stable_matrix(line):
    random, seen, in_steps = np.random.default_rng(3), set(), "+" not in line
    for _ in range(6):
        a = np.round(random.normal(size=(5, 5)) * 0.45 - 0.7 * np.eye(5) * (not in_steps), 2)
        roots = np.linalg.eigvals(a)
        found = outcome(["P > 0", line], {"P": "symmetric 5"}, A=a)
        assert found.verdict == (
            "proved" if max(abs(roots) - 1 if in_steps else roots.real) < 0 else "refuted"
        )
        seen.add(found.verdict)
    assert len(seen) == 2


def test_lyapunovs_theorem_needs_each_hypothesis():
    def verdict(lines, a, given=None):
        part = {"positive": 0, "decay": 1, "matrix": given or a}
        return judge(model(lines, P2, A=a), "c", {"rule": "condition", "lyapunov": part}).verdict

    saddle, stable = [[-1, 2], [1, -1]], [[-1, 0], [1, -1]]
    assert verdict(LYAPUNOV, saddle) == "refuted"
    assert verdict(LYAPUNOV, stable) == verdict(LYAPUNOV, stable, saddle) == "unknown"
    assert verdict(["P >= 0", "A'*P + P*A <= 0"], saddle) == "unknown"
    assert verdict(["P > 0", "A'*P + P*A < eye(2)"], saddle) == "unknown"
    assert (
        judge(model(LYAPUNOV, P2, A=stable), "c", {"rule": "condition", "unsatisfiable": True}).verdict
        == "unknown"
    )


def test_the_quick_way_gives_the_relation_that_formulas_give():
    block = "[2*P*A*B + (2*P*A*B)' - s*eye(2), Y'*A, 0; *, -P, A*Y; *, *, -s*B'*B - P]"
    keys = {"unknowns": P2 | {"Y": "full 2 2", "s": "scalar"}, "A": [[1, 2], [3, 5]], "B": [[0, 7], [-1, 2]]}
    quick, slow = (model(f"{text} < 0", **keys).statements["c"].relations for text in (block, f"re({block})"))
    assert quick == slow and quick[0].slopes.nonzero_count > 30


def test_the_printed_unknowns_pass_as_parameters():
    matrix = [[-0.1, 7], [0, -0.3]]
    text = str(fv.certify(model(LYAPUNOV, P2, A=matrix), "c"))
    printed = text.partition('P = "')[2].partition('"')[0]
    assert len(printed) < 45 and outcome(LYAPUNOV, A=matrix, P=printed).verdict == "proved"


def test_wrong_evidence_decides_nothing():
    stable, unstable = (model(LYAPUNOV, P2, A=[[sign, 0], [0, -1]]) for sign in (-1, 1))
    duals = [
        ([[2, 0], [0, 0]], [[1, 0], [0, 0]]),
        ([[0, 0], [0, 0]], [[0, 0], [0, 0]]),
        ([[0, 0], [0, 2]], [[0, 0], [0, -1]]),
    ]
    found = [
        [
            judge(each, "c", {"rule": "condition", "dual": [{"weights": z} for z in dual]}).verdict
            for dual in duals
        ]
        for each in (stable, unstable)
    ]
    assert found == [["unknown"] * 3, ["refuted", "unknown", "unknown"]]
    assert judge(stable, "c", {"rule": "condition", "variables": [1, 2, 1]}).verdict == "unknown"
    assert judge(stable, "stable", {"rule": "condition"}).verdict == "unknown"
    loose = model(["P >= 0", "A'*P + P*A <= 0"], P2, A=[[1, 0], [0, -1]])
    assert (
        judge(loose, "c", {"rule": "condition", "dual": [{"weights": z} for z in duals[0]]}).verdict
        == "unknown"
    )


def test_a_certificate_is_for_its_own_condition():
    certificate = fv.certify(model("a < 2", a=1), "c").certificate()
    with pytest.raises(fv.InputError, match="another model"):
        fv.check(certificate, model("a < 3", a=1))
    certificate["model"]["conditions"]["c"] = "a < 1"
    with pytest.raises(fv.InputError, match="invalid"):
        fv.check(certificate)


@pytest.mark.parametrize(
    "size", [2, 4, pytest.param(9, marks=pytest.mark.slow), pytest.param(15, marks=pytest.mark.slow)]
)
def test_random_inequalities_agree_with_cvxpy(size):
    pytest.importorskip("cvxpy")
    from benchmarks.conditions import cvxpy_margin, draw, verdict

    random, seen = np.random.default_rng(size), set()
    for _ in range(8):
        data = draw(random, size)
        seen.add(found := verdict(*data))
        if abs(margin := cvxpy_margin(*data)) > 1e-6:
            assert found == ("proved" if margin > 0 else "refuted")
    assert seen == {"proved", "refuted"}


@pytest.mark.parametrize(("corner", "near"), [("0.04", "proved"), ("0.05", "refuted")])
def test_a_printed_matrix_that_fails_says_by_how_much(corner, near, cli, write):
    failing = model(LYAPUNOV, A=[[-1, 10], [0, -1]], P=[[corner, 0], [0, "0.99"]])
    ran = cli("certify", write(failing.to_toml()), "--claim", "c", "--json")
    p, a = np.diag([float(corner), 0.99]), np.array([[-1, 10], [0, -1]])
    miss = float(Fraction(ran.json["claims"]["c"]["miss"]))
    assert ran.status == 1 and miss == pytest.approx(np.linalg.eigvalsh(a.T @ p + p @ a)[-1], rel=1e-3)
    # It holds just when p_22 > 25 p_11.
    assert ran.json["notes"]["within_printed_digits"]["c"]["verdict"] == near


@pytest.mark.parametrize(
    ("printed", "near"),
    [
        ("1e3*[0.04 0; 0 0.99]", "proved"),
        ("1.0e+03 * diag(0.05, 0.99)", "refuted"),
        ("10^-2*diag([0.04 0.99])", "proved"),
        ("1.0e+03*[0.04 0.00; -0.00 0.99]", "proved"),
    ],
)
def test_the_last_digit_moves_with_a_power_of_ten(printed, near):
    failing = model(LYAPUNOV, A=[[-1, 10], [0, -1]], P=printed)
    assert within_printed_digits(failing, fv.certify(failing, "c")["c"]).outcome.verdict == near


@pytest.mark.parametrize("printed", ["diag([1.1 5.2; 3.3 1.3])", "diag(1.5 -0.2)"])
def test_a_diag_that_lists_no_entries_is_not_rounded_as_one(printed):
    failing = model("Q .< 1.3", Q=printed)
    found = fv.certify(failing, "c")["c"]
    assert found.verdict == "refuted" and within_printed_digits(failing, found) is None


@pytest.mark.parametrize(
    ("printed", "row"),
    [
        ("1e3*[1.3 -0.2]", "1300, -200"),
        ("1e3*[1.3 0.2]", "1300, 200"),
        ("-[1.3 −0.2]/2", "-0.65, 0.1"),
        ("1e3*[1.3 - 0.2]", "1100"),
    ],
)
def test_a_scaled_row_keeps_its_entries(printed, row):
    assert outcome(f"K == [{row}]", K=printed).verdict == "proved"


def test_a_scaled_row_is_refused_where_one_number_is_needed():
    keys = {"time": "continuous", "order": 0.9, "decay": "d", "weights": [[0]], "activation": "tanh"}
    with pytest.raises(fv.InputError, match=r"parameters\.d.*ambiguous"):
        fv.Hopfield(**keys, parameters={"d": "2*[1.3 -0.2]"})
    saved = fv.Hopfield(**keys, parameters={"d": 2.2}).to_dict() | {"parameters": {"d": "2*[1.3 -0.2]"}}
    assert from_keys(saved, None).form.linear.rows()[0][0].value == Fraction("-2.2")


def test_a_number_is_not_spread_over_a_bare_identity():
    """b'*S*b is 7, so I is 1 here, and the lines hold."""
    for line in ("b'*S*b - I .< 6.5", "b'*S*b .< 4*I + 4*I"):
        with pytest.raises(fv.InputError, match="ambiguous"):
            model(line, S=[[2, 1], [1, 3]], b=[1, 1])
    assert outcome(["S - I .< 2.5", "S - 1 .< 2.5"], S=[[2, 1], [1, 3]]).verdict == "proved"


def test_zero_meets_weak_inequalities_that_have_no_other_rational_solution():
    assert outcome(["P >= 0", "A'*P + P*A <= 0"], P2, A=[[1, 2], [1, -1]]).verdict == "proved"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("A < 0", "not symmetric"),
        ("P*A < 0", "not symmetric"),
        ("[P, P*A; P*A, P] < 0", "not symmetric"),
        ("[1; 2] > 0", "not symmetric"),
        ("P*P < 0", "not linear"),
        ("inv(P) > 0", "not linear"),
        ("eigmax(P) < 1", "not linear"),
        ("P > 0 or P < 0", "not linear"),
        ("P < 1", "ambiguous"),
        ("A + A' + 2 < 0", "ambiguous"),
        ("sin(t) < 2", "depend on `t`"),
        ("norm(A)", "relation is needed"),
        ("kron(I, P) > 0", "eye(n)"),
        ("norm(A) + norm(I) < 9", "eye(n)"),
        ("norm(A - 2*I) + norm(A*I) < 9", "eye(n)"),
    ],
)
def test_bad_conditions_exit_2(line, words, cli, write):
    text = model("1 < 2", P2, A=[[1, 2], [3, 4]]).to_toml().replace("1 < 2", line)
    ran = cli("certify", write(text))
    assert ran.status == 2 and words in ran.err and "conditions.c" in ran.err


def test_a_condition_cannot_take_the_name_of_a_claim():
    with pytest.raises(fv.InputError, match="taken"):
        fv.Linear(time="continuous", order=1, matrix=[[1]], conditions={"Stable": "1 < 2"})


def test_keys_and_abbreviations_share_the_ranges_of_the_model():
    net = fv.Hopfield(
        time="continuous",
        order=0.9,
        activation="tanh",
        decay=["2 .. 3", 4],
        weights=[[0, "0 +- 1"], [1, 0]],
        parameters={"room": "min(decay) - norm(weights, 1)"},
        conditions={"c": "room >= 1"},
    )
    assert len(net.ranges) == 2 and list(fv.certify(net, cross_check=False)) == ["bounded", "stable", "c"]
    assert fv.certify(net, "c").verdict == "proved"


def test_a_margin_and_a_sweep_of_an_inequality():
    # The matrix is stable just when a < 1.
    lmi = model(LYAPUNOV, P2, A=[[-1, "a"], [1, -1]], a=0)
    found = fv.margin(model("[1, a; a, 4] > 0", a=0), "a", "c")
    assert 2 - 1e-6 < found.high < 2 <= found.refuted_above
    swept = fv.sweep(lmi, {"a": [0, 0.99, 1, 2]}, ["stable", "c"], jobs=1)
    assert swept.verdicts["c"].tolist() == ["proved", "proved", "refuted", "refuted"]
    assert [text.get_text() for text in swept.plot().get_legend().get_texts()] == ["proved", "c"]
