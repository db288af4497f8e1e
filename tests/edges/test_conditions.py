"""Evidence that would refute a feasible condition, and functions whose value has a closed form."""

import re

import numpy as np
import pytest
from scipy.special import erfcx

import fracverify as fv
from fracverify.checker.kernel import judge
from tests.conditions.test_conditions import P2, model, outcome

S, SU = {"s": "scalar"}, {"s": "scalar", "u": "scalar"}
ONE = {"positive": 0, "decay": 1, "matrix": [[1]]}
TWO = {"positive": 0, "decay": 1, "matrix": [[1, 0], [0, 1]]}


def dual(*weights):
    return {"dual": [{"weights": each if isinstance(each, list) else [[each]]} for each in weights]}


@pytest.mark.parametrize(
    ("lines", "unknowns", "evidence"),
    [
        # A negative weight turns an inequality round.
        (["s >= 0", "s >= -1"], S, dual(1, -1)),
        # The sum is 1 > 0.
        (["s > 0", "s < 1"], S, dual(1, 1)),
        # s is left over, and stands alone in no entry.
        (["s + u >= 1"], SU, dual(1)),
        (["[s + u; 0] .>= [1; 0]"], SU, dual([[1], [0]])),
        (["sqrt(2)*s >= 1"], S, dual(1)),
        # Only the symmetric part of a weight counts.
        (["P > 0"], P2, dual([[0, 1], [-1, 0]])),
        # Lyapunov's theorem is about definiteness, and about all of each entry.
        (
            ["P .> 0", "[0, 1; 1, 0]*P + P*[0, 1; 1, 0] .>= 0"],
            P2,
            {"lyapunov": TWO | {"matrix": [[0, -1], [-1, 0]]}},
        ),
        (["[s, 0; 0, u] > 0", "[-2*s + a*u, 0; 0, 0] >= 0"], SU, {"lyapunov": ONE}),
        (["P > 0", "-2*P + a*eye(2) >= 0"], P2, {"lyapunov": TWO}),
        (["P + a*eye(2) > 0", "-2*P >= 0"], P2, {"lyapunov": TWO}),
    ],
)
def test_no_evidence_refutes_a_feasible_condition(lines, unknowns, evidence):
    feasible = model(lines, unknowns, **({"a": "3 .. 4"} if "a*" in str(lines) else {}))
    assert judge(feasible, "c", {"rule": "condition", **evidence}).verdict == "unknown"


@pytest.mark.parametrize(
    "line",
    [
        "det([a, 1; 1, 2]) >= 5",
        "norm([3, 0; 0, 4], fro) == 5",
        "[1, 2; 3, 4]^2 == [7, 10; 15, 22]",
        "1 != 2 and not 2 != 2",
        "eigmax([a, 2; 0, 1]) < 4.5 and eigmax([a, 2; 0, 1]) > 2.5",
        "eigmax(ones(9) + diag([1, 0, 0, 0, 0, 0, 0, 0, 0])) > 5 + sqrt(17) - 1e-9",
        "eigmax(ones(9) + diag([1, 0, 0, 0, 0, 0, 0, 0, 0])) < 5 + sqrt(17) + 1e-9",
    ],
)
def test_a_true_line_is_proved(line):
    keys = {"a": "3 .. 4"} if "a," in line else {}
    assert outcome(line, **keys).verdict == "proved"


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        # The eigenvalues are not real.
        ("eigmax([0, a; -a, 0]) < 9", {"a": "3 .. 3.01"}),
        # 1/(1 - z) has a pole in the range.
        ("E(a, 1) < 9", {"a": "0 .. 2", "time": "discrete"}),
        # After five steps it is below 0.3.
        ("E(-1, a) > 0.4", {"a": "1 .. 5", "time": "discrete"}),
    ],
)
def test_a_line_that_fails_or_means_nothing_is_not_proved(line, keys):
    assert judge(model(line, **keys), "c", {"rule": "condition"}).verdict == "unknown"


@pytest.mark.parametrize(
    ("line", "unknowns", "keys", "cause"),
    [
        ("eigmax([1, 2, 3]) < 9", None, {}, "square"),
        ("det([i, j; k, 1]) == 1", None, {"numbers": "quaternion"}, "no quaternions"),
        ("norm([1, 2; 3, 4], 3) < 9", None, {}, "that norm"),
        ("measure([1, 2; 3, 4], fro) < 9", None, {}, "that norm"),
        ("E(-1, 1) < 9", None, {"time": "delta"}, "explicit steps"),
        ("m_matrix(1) + 1 > 0", None, {}, "relation|expected"),
        ("P^-1 > 0", P2, {}, "not linear"),
        ("m_matrix(P)", P2, {}, "not linear"),
        ("not (P > 0 and P < 0)", P2, {}, "not linear"),
        ("P != 0", P2, {}, "not linear"),
        ("[P, 1; 1, P] > 0", P2, {}, "do not fit"),
        ("[P, s; s, P] > 0", P2 | S, {}, "do not fit"),
        ("[P, [0, 0]; 0, P] > 0", P2, {}, "do not fit"),
        ("[P, 0; 0] > 0", P2, {}, "do not fit"),
        ("[P; 0]'*[P; 0] > 0", P2, {}, "do not fit"),
        ("P*[1, 2, 3] > 0", P2, {}, "do not fit"),
        ("P + [0, 1; 0, 0] > 0", P2, {}, "not symmetric"),
        ("[1, 0]*P > 0", P2, {}, "not symmetric"),
        *(
            (f"[1, {one}; {other}, 1] > 0", None, {"a": "1 .. 2", "b": "1 .. 2"}, "not symmetric")
            for one, other in [("a/b", "a"), ("a^2 + b", "a + b"), ("a*b", "b"), ("a", "b")]
        ),
        ("i > 0", None, {"numbers": "complex"}, "not symmetric"),
        ([], None, {}, "from 1"),
        ("A > 0", {"A": "scalar"}, {"A": -1}, "taken"),
        ("P > 0", {"P": "symmetric 2 3"}, {}, "not a kind"),
    ],
)
def test_a_line_with_no_one_meaning_is_refused(line, unknowns, keys, cause):
    with pytest.raises(fv.InputError, match=cause):
        model(line, unknowns, **keys)


def test_a_complex_unknown_has_an_imaginary_diagonal():
    assert outcome("im(z) >= 1", {"z": "complex 1"}, "complex").verdict == "proved"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (["P == eye(2)", "trace(P) > 3"], "refuted"),
        (["P .> 0", "P + P' <= eye(2)", "[1, -1]*P*[1; -1] < 0"], "proved"),
    ],
)
def test_a_relation_of_entries_is_not_read_as_definiteness(lines, verdict):
    assert outcome(lines, P2).verdict == verdict


def test_a_condition_keeps_the_unknowns_that_it_names():
    assert outcome(["u > 1", "u < 2"], {"s": "scalar", "u": "scalar"}).figures["unknowns"].keys() == {"u"}


@pytest.mark.parametrize(
    ("line", "verdict"),
    [("s >= 1.02", "refuted"), ("s >= 1", "unknown"), ("a*s >= 1.2", "unknown")],
)
def test_what_a_dual_leaves_of_an_unknown_is_taken_up_in_full(line, verdict):
    """The first line says that s is at most 1."""
    lines = model(["[1, s; s, 1] >= 0", line], S, **({"a": "0.5 .. 1.5"} if "a" in line else {}))
    assert judge(lines, "c", {"rule": "condition", **dual([[1, -0.99], [-0.99, 1]], 1.99)}).verdict == verdict


def top(matrix):
    return np.linalg.eigvals(matrix).real.max()


def radius(matrix):
    return abs(np.linalg.eigvals(matrix)).max()


NINE = np.ones((9, 9)) + np.diag(np.arange(9) % 4)


@pytest.mark.parametrize(
    ("formula", "function", "keys"),
    [
        ("eigmax([a, 1; 1, -2*a])", lambda a: top([[a, 1], [1, -2 * a]]), {}),
        ("eigmin([1, a; a, 3])", lambda a: -top([[-1, -a], [-a, -3]]), {}),
        ("eigmax([a, 1, 0; 0.5, -9, 0; 0, 1, -4])", lambda a: top([[a, 1], [0.5, -9]]), {}),
        ("eigmax(N + a*eye(9))", lambda a: top(NINE) + a, {"N": NINE}),
        ("eigmax(N) + a", lambda a: top(NINE) + a, {"N": NINE}),
        ("spectral_radius([a, 1; 2, 1])", lambda a: radius([[a, 1], [2, 1]]), {}),
        ("spectral_radius([a, -9; 9, 1])", lambda a: radius([[a, -9], [9, 1]]), {}),
        ("norm([a, 1; -2, 1])", lambda a: np.linalg.norm([[a, 1], [-2, 1]], 2), {}),
        (
            "eigmax([a, i + j; -i - j, 0])",
            lambda a: top([[a, 2**0.5], [2**0.5, 0]]),
            {"numbers": "quaternion"},
        ),
        ("det([a, 1, 2; 0, 3, 1; 5, 1, 1])", lambda a: 2 * a - 25, {}),
        ("trace(inv(diag(a, 2)))", lambda a: 1 / a + 0.5, {}),
        ("max(1, a) + min(7, 9, a + 1)", lambda a: 2 * a + 1, {}),
        ("E(-a, 4)", lambda a: erfcx(2 * a), {}),
        ("E(-a, 1)", lambda a: 1 / (1 + a), {"time": "discrete"}),
    ],
)
def test_a_function_of_a_range_reaches_both_of_its_ends(formula, function, keys):
    """Each of these is monotone in a."""
    low, high = sorted(map(function, (3, 3.25)))
    lines = [
        f"{low - 1} < {formula} and {formula} < {high + 1}",
        f"{formula} > {low + 1e-6}",
        f"{formula} < {high - 1e-6}",
    ]
    verdicts = [
        judge(model(line, a="3 .. 3.25", **keys), "c", {"rule": "condition"}).verdict for line in lines
    ]
    assert verdicts == ["proved", "unknown", "unknown"]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("2*eye(9) - ones(9)/4 > 0", "refuted"),
        ("2*eye(9) - ones(9)/5 > 0", "proved"),
        ("m_matrix([1, -2, 0; -2, 1, 0; 0, 0, 1])", "refuted"),
        ("m_matrix([3.1, -a; -1, 1])", "unknown"),
        ("[1, 100 + a; 100 + a, 103.2^2] > 0", "unknown"),
        ("a^2 - 6*a + 8.99 > 0", "unknown"),
    ],
)
def test_a_matrix_on_either_side_of_an_edge(line, verdict):
    lines = model(line, **({"a": "3 .. 3.25"} if re.search(r"\ba\b", line) else {}))
    assert judge(lines, "c", {"rule": "condition", "solver": True}).verdict == verdict


@pytest.mark.parametrize(
    ("matrix", "verdict"),
    [
        ([[0.5, 0], [0, -0.9]], "unknown"),
        ([[0.5, 0.6], [-1, 0.5]], "unknown"),
        ([[0.5, 0], [0, -1.1]], "refuted"),
    ],
)
def test_steps_are_unstable_only_outside_the_unit_circle(matrix, verdict):
    evidence = {"rule": "condition", "lyapunov": TWO | {"matrix": matrix, "in_steps": True}}
    assert judge(model(["P > 0", "A'*P*A < P"], P2, A=matrix), "c", evidence).verdict == verdict


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (["[1, s; s, 1] >= 0", "s >= 1"], "unknown"),
        (["[1, s; s, 1] > 0", "s >= 1"], "refuted"),
        (["[2 - s, -1; -1, 3] > 0", "s > 1.6"], "unknown"),
        (["-([s, 1; 1, 0] - [2, 0; 0, 3]) > 0", "s > 1.7"], "refuted"),
        (["[2, s, 0; s, 2, 1; 0, 1, 1] > 0", "s > 1.41"], "unknown"),
        (["[2, s, 0; s, 2, 1; 0, 1, 1] > 0", "s > 1.42"], "refuted"),
        (["[0, 0; 0, -s] >= 0", "s > 0"], "refuted"),
    ],
)
def test_minors_refute_just_what_is_infeasible(lines, verdict):
    assert judge(model(lines, S), "c", {"rule": "condition", "unsatisfiable": True}).verdict == verdict


def test_an_inequality_with_an_imaginary_part_keeps_it():
    lines = model(["[s, 2*i; -2*i, 1] > 0"], S, "complex")
    verdicts = [judge(lines, "c", {"rule": "condition", "variables": [s]}).verdict for s in (4.1, 3.9)]
    assert verdicts == ["proved", "unknown"]


def test_an_inequality_of_entries_says_nothing_along_an_eigenvector():
    lines = model(["P .> 0", "A*P + P*A .<= 0"], P2, A=[[0, -1], [-1, 0]])
    along = {"eigenvector": {"size": 2, "matrix": [[0, -1], [-1, 0]], "near": [1, 0]}}
    assert (
        "no inequality has blocks"
        in judge(lines, "c", {"rule": "condition", **along, **dual(2, 1)}).statement
    )


def test_a_constant_keeps_its_sign_beside_an_unknown():
    lines = model("2*P > P + eye(2)", P2)
    verdicts = [judge(lines, "c", {"rule": "condition", "variables": [p, 0, p]}).verdict for p in (1.1, 0.9)]
    assert verdicts == ["proved", "unknown"]
