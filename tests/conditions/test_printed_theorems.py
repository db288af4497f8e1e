"""Matrix inequalities as papers print them, and the ways in which the checker refutes them."""

import json
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.conditions.eigenvectors import restricted
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.search.conditions import cones
from tests.conditions.peer import THEOREMS, data, is_feasible, model

SLOW = pytest.mark.slow


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(
    ("seed", "n"), [(1, 3), pytest.param(2, 4, marks=SLOW), pytest.param(5, 7, marks=SLOW)]
)
@pytest.mark.parametrize("name", THEOREMS)
def test_each_is_decided_both_ways(name, seed, n):
    theorem = THEOREMS[name]
    for g, verdict in zip(theorem["g"], ("proved", "refuted"), strict=False):
        result = fv.certify(model(theorem, given := data(seed, n) | {"g": g}), "c")
        assert result.verdict == verdict
        if n > 3:
            assert is_feasible(theorem, given) in (verdict == "proved", None)
            assert fv.check(json.loads(json.dumps(result.certificate()))).verdict == verdict


@pytest.mark.parametrize(("sign", "verdict"), [(">", "refuted"), (">=", "proved")])
@pytest.mark.parametrize("n", [12, pytest.param(30, marks=SLOW)])
def test_a_dense_inequality_exactly_on_the_edge(n, sign, verdict):
    # v' F(x) v = 0 for every x, and F(1, 2) is semidefinite.
    random = np.random.default_rng(n)
    v, (g, *slopes) = np.append(1, random.integers(-2, 3, n - 1)), random.integers(-2, 3, (3, n, n))
    f1, f2 = (each + each.T - np.diag(2 * (v @ each @ v) * (np.arange(n) == 0)) for each in slopes)
    root = (v @ v * np.eye(n, dtype=int) - np.outer(v, v)) @ g
    theorem = {"lines": [f"A + a*F1 + b*F2 {sign} 0"], "unknowns": {"a": "scalar", "b": "scalar"}}
    assert (
        fv.certify(model(theorem, {"A": root @ root.T - f1 - 2 * f2, "F1": f1, "F2": f2}), "c").verdict
        == verdict
    )


def planar(lines, a, unknowns=None):
    return model({"lines": lines, "unknowns": unknowns or {"P": "symmetric n"}}, {"A": a})


@pytest.mark.parametrize(("order", "verdict"), [("0.4999", "proved"), ("0.5001", "refuted")])
def test_the_sector_inequality_ends_at_the_critical_order(order, verdict):
    # The eigenvalues are 1 +- i and -2 +- sqrt(2), so it is stable just below order 1/2.
    a = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [-4, -4, 4, -2]]
    mixed = f"A*(sin({order}*pi/2)*P + cos({order}*pi/2)*Q)"
    lines = ["[P, Q; -Q, P] > 0", f"{mixed} + ({mixed})' < 0"]
    assert fv.certify(planar(lines, a, {"P": "symmetric n", "Q": "skew n"}), "c").verdict == verdict


@pytest.mark.parametrize("name", ["lyapunov", "stein", "order-above-one", "order-below-one", "norm-bounded"])
def test_what_is_feasible_stays_so_along_each_eigenvector(name):
    given = data(3, 3) | {"g": 0.1}
    statement = model(THEOREMS[name], given).statements["c"]
    for a in (0.1 * given["A"] - given["C"], given["A"], given["B"].T):
        for root in np.linalg.eigvals(a):
            rows = [[Fraction(f"{x:.3f}") for x in row] for row in a]
            part = {"size": 3, "matrix": rows, "near": [Fraction(root.real), Fraction(root.imag)]}
            small = cones.constraints(*restricted(statement, Evidence(part), {}))
            assert cones.solved(cones.homogeneous(small)).margin > 1e-6


def test_an_eigenvector_refutes_only_its_own_inequality():
    # The eigenvalues of A are -1 +- sqrt(2), and sqrt(2) - 1 = 0.414213...
    def shifted(by, sign="<"):
        return planar([f"P {sign.replace('<', '>')} 0", f"A'*P + P*A {sign} 2*{by}*P"], [[-1, 2], [1, -1]])

    found = fv.certify(shifted(0.4142), "c")["c"].evidence
    stable_root = found | {"eigenvector": found["eigenvector"] | {"near": [-2, 0]}}
    assert judge(shifted(0.4142), "c", found).verdict == "refuted"
    assert judge(shifted(0.4142), "c", stable_root).verdict == "unknown"
    assert judge(shifted(0.4143), "c", found).verdict == "unknown"
    assert judge(shifted(0.4142, "<="), "c", found).verdict == "unknown"


@pytest.mark.parametrize(("last", "verdict"), [("-0.01", "refuted"), ("0.000001", "unknown")])
def test_a_residual_with_no_pivot_is_spread_over_the_weights(last, verdict):
    # The left sides add up to 0, so there is a solution just when `last` is positive.
    lines = ["a + b > 0", "a - 2*b > 0", f"b - 2*a + {last} > 0"]
    dual = [{"weights": [[weight]]} for weight in (1, 1, Fraction(1001, 1000))]
    pair = planar(lines, [[0]], {"a": "scalar", "b": "scalar"})
    assert judge(pair, "c", {"rule": "condition", "dual": dual}).verdict == verdict


@pytest.mark.parametrize(("bound", "verdict"), [("1.4142", "refuted"), ("1.4143", "unknown")])
def test_a_residual_is_passed_from_pivot_to_pivot(bound, verdict):
    # b > sqrt(2) a and b < bound * a have a solution with a > 0 just when bound > sqrt(2).
    lines = ["a > 0", "b > sqrt(2)*a", f"b < {bound}*a"]
    dual = [{"weights": [[weight]]} for weight in (Fraction(1, 1000), 1, Fraction(1001, 1000))]
    pair = planar(lines, [[0]], {"a": "scalar", "b": "scalar"})
    assert judge(pair, "c", {"rule": "condition", "dual": dual}).verdict == verdict
