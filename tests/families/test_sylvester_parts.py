"""Each step of the zeroing rules by itself, against plain floating-point computations."""

import re
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Interval, at_least
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import Undefined
from fracverify.expressions.tree import Name, number
from fracverify.families.zeroing.trusted import cover, separation, singularity
from fracverify.families.zeroing.trusted.angles import at_time, in_angles
from fracverify.families.zeroing.trusted.blocks import Pair, pairs
from fracverify.families.zeroing.trusted.polynomials import Ring, resultant_factors
from fracverify.families.zeroing.trusted.smoothness import demand_smooth

ALL_TIME = {"t": at_least(0)}


def formula(text):
    return parse(str(text), {name: Name(name) for name in "tg"})


def pair(a, b=0):
    blocks = (each if isinstance(each, list) else [[each]] for each in (a, b))
    return Pair(*(tuple(tuple(map(formula, row)) for row in block) for block in blocks))


def span(low, high):
    return Interval(Fraction(low), Fraction(high))


def spans(rows):
    return [[span(*each) if isinstance(each, tuple) else span(each, each) for each in row] for row in rows]


def determinant(blocks, time):
    a, b = (np.array([[evaluate(e, {"t": time}) for e in row] for row in m]) for m in (blocks.a, blocks.b))
    return np.linalg.det(np.kron(a, np.eye(len(b))) - np.kron(np.eye(len(a)), b.T))


@pytest.mark.parametrize(
    ("text", "smooth"),
    [
        *((text, True) for text in ("abs(t)", "abs(-t)", "min(t, t/2 - 3)", "sign(t + 1)", "sqrt(1 + t)")),
        *((text, True) for text in ("asin(sin(t)/2)", "sin(t)^3", "(1 + t)^0.5", "t^1.5", "t^(1 + g)")),
        *((text, False) for text in ("abs(t - 0.5)", "abs(0.5 - t)", "max(t + 1, 2)", "min(2, t + 1)")),
        *((text, False) for text in ("t^(1 + t)", "(t - 1)^1.5", "(t - 1)^(1 + g)")),
        *((text, False) for text in ("sign(t)", "floor(t)", "sqrt(t)", "acos(exp(-t))", "asin(-exp(-t))")),
        *((text, False) for text in ("t^0.5", "t^(0.5 + g)", "(sin(t)^2)^0.5", "1/(t - 1)", "log(g)")),
    ],
)
def test_smoothness(text, smooth):
    try:
        demand_smooth([formula(text)], ALL_TIME | {"g": span(0, 1)})
    except (Rejected, Undefined):
        assert not smooth
    else:
        assert smooth


def test_blocks_follow_cycles_of_any_length():
    a = [[1, "t", 0, 0], [0, 2, -1, 0], [1, 0, 3, 0], [5, 0, 0, 4]]
    found = pairs(fv.Zeroing(A=a, B=[[6, 1], [0, 7]], C=np.ones((4, 2))).form)
    assert found == [pair(block, b) for block in ([row[:3] for row in a[:3]], 4) for b in (6, 7)]


@pytest.mark.parametrize(
    "text",
    [
        "(2*t - sin(t))^3/5 + -cos(t)^2*t",
        "t^0 + t^9 + t^-1 + t^1.5 + 2^t + 3/t",
        "sin(t)^2*cos(2*t) + 3*sin(t)^4 + cos(t) + sigmoid(t)",
        "exp(t)^2*sin(t)^2 + cos(exp(t))",
    ],
)
def test_a_polynomial_keeps_the_value_of_its_formula(text):
    ring = Ring([formula(text)])
    rebuilt = ring.formula(ring.reduced(ring.polynomial(formula(text))))
    assert evaluate(rebuilt, {"t": 0.7}) == pytest.approx(evaluate(formula(text), {"t": 0.7}))


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_the_resultant_is_the_determinant_of_the_equation(size):
    a = [["t", 2, -1, 3], [1, "sin(t)", 4, 1], [3, -2, 1, 5], [2, 7, "cos(t)", -3]]
    blocks, times = pair([row[:size] for row in a[:size]], [[1, 2], [-3, 0]]), (0.3, 1.1, 2.9)
    factors = resultant_factors(blocks)
    ratios = [np.prod([evaluate(f, {"t": t}) for f in factors]) / determinant(blocks, t) for t in times]
    assert ratios == pytest.approx([ratios[0]] * 3) and ratios[0] != 0


def test_the_factors_of_a_product_and_of_zero():
    assert len(resultant_factors(pair("t*exp(t)*(t - 2)"))) == 3
    assert resultant_factors(pair("sin(t)^2 + cos(t)^2", 1)) == [number(0)]


@pytest.mark.parametrize("a", ["(1 + t + sin(t) + exp(t) + tanh(t))^8", "(t^8)^8", [["t"] * 5] * 5])
def test_long_formulas_are_not_multiplied_out(a):
    with pytest.raises(Rejected, match="too long"):
        resultant_factors(pair(a))


@pytest.mark.parametrize("function", ["sin", "cos", "atan"])
def test_values_at_multiples_of_pi(function):
    for twelfths in range(-25, 26, 1 if function != "atan" else 17):
        value = at_time(formula(f"{function}(t) + sin(t + 1)/3 + g"), formula(f"{twelfths}*pi/12"))
        time = twelfths * np.pi / 12
        expected = evaluate(formula(f"{function}(t)"), {"t": time}) + np.sin(time + 1) / 3 + 2
        assert evaluate(value, {"g": 2}) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["sin(t/5)", "sin(t/7)", "cos(t - pi)", "sin(t^2)"])
def test_other_values_at_pi(text):
    value = at_time(formula(text), formula("pi"))
    assert evaluate(value, {}) == pytest.approx(evaluate(formula(text), {"t": np.pi}))


def test_only_sines_and_cosines_get_an_angle():
    lifted, _ = in_angles(pair("pi + sin(sin(t)) + atan(t)"), ALL_TIME)
    (angle,) = lifted.names - {"t"}
    value = evaluate(lifted.a[0][0], {"t": 9, angle: 9 - 2 * np.pi})
    assert value == pytest.approx(np.pi + np.sin(np.sin(9)) + np.arctan(9))


def test_angles_take_every_value_that_time_does():
    text = "sin(2*t/3 + 1) + 2*cos(t/2 - 3*g) + 3*sin(401*t) + cos(g*t + t^2) + exp(-t) + sin(1/(1 + t))"
    lifted, box = in_angles(pair(text), ALL_TIME | {"g": span(1, 2)})
    angles = [name for name in box if name not in ("t", "g")]
    assert all(box[name].covers(span(0, "6.2832")) for name in angles)
    t, g = 70.3, 1.5
    turned = np.array([t / 6, 401 * t, t**2, g * t]) % (2 * np.pi)
    values = [
        evaluate(lifted.a[0][0], {"t": t, "g": g} | dict(zip(angles, turned[order], strict=True)))
        for order in ([0, 1, 2, 3], [0, 1, 3, 2])
    ]
    assert pytest.approx(evaluate(formula(text), {"t": t, "g": g})) in values


@pytest.mark.parametrize(
    ("a", "b", "apart"),
    [
        ("exp(-t)", 0, True),
        ("t", "t + exp(-t)", True),
        (1, 2, True),
        (2, 2, False),
        ("t", 0, False),
        ("exp(-t)*(t - 9)", 0, False),
        ("(1 + t)*(t - 9)", 0, False),
        ([["t"] * 5] * 5, 1, False),
    ],
)
def test_the_tests_that_need_no_cover(a, b, apart):
    assert cover.is_apart_at_once(pair(a, b), ALL_TIME) is apart


@pytest.mark.parametrize("tail", [0, Fraction(1, 2), 3])
@pytest.mark.parametrize("a", ["t", "t - 0.3", "t - 0.5", "t - 2.9", "t - 70", "1", "t + g", "t + 1 - g"])
def test_a_cover_leaves_out_no_time_and_no_value(a, tail):
    with pytest.raises(cover.Stuck):
        cover.Cover(work=3000).half_line(pair(a, int(a == "1")), {"g": span(0, 1)}, Fraction(tail))


def test_a_cover_stops_when_its_work_is_spent():
    arguments = pair("0.8 + sin(t) - cos(2*t)/2 + 0.1"), {}, Fraction(0)
    with pytest.raises(cover.Stuck):
        cover.Cover(work=10).half_line(*arguments)
    enough = cover.Cover(work=3000)
    enough.half_line(*arguments)
    assert 0 < enough.work < 3000


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([[(0, 1)]], [[(1, 2)]]),
        ([[(1, 2)]], [[(0, 1)]]),
        ([[3, -1], [-1, 3]], [[2]]),
        ([[3, (-1, 0)], [(-1, 0), 3]], [[4]]),
        ([[9, 0], [0, 2]], [[2, 0], [0, -9]]),
        ([[4, 1, 1], [1, 4, 1], [1, 1, 4]], [[6]]),
        ([[3, (0, 10**130)], [1, 3]], [[2]]),
    ],
)
def test_a_shared_eigenvalue_on_the_edge_of_the_intervals(a, b):
    assert not separation.are_separated(spans(a), spans(b))


def test_an_unbounded_entry_off_the_diagonal_has_no_disc():
    one = span(1, 1)
    assert not separation.are_separated([[span(5, 5), at_least(0)], [one, span(5, 5)]], [[one]])
    assert not separation.are_separated(
        [[span(5, 5), one, at_least(0)], *spans([[0, 5, 0], [1, 0, 5]])], [[one]]
    )


def test_gershgorins_discs():
    discs = separation._shadows(spans([[9, (-2, 1), 4], [1, (0, 1), -2], [3, 5, -7]]))
    assert discs == [span(3, 15), span(-3, 4), span(-15, 1)]


@pytest.mark.parametrize(
    ("rows", "regular"),
    [
        ([[1, 0], [0, 0]], False),
        ([[1, 1], [1, 1]], False),
        ([[1, 2], [2, 4]], False),
        ([[-2, 1], [1, 2]], True),
    ],
)
def test_regularity_does_not_trust_the_inverse(monkeypatch, rows, regular):
    monkeypatch.setattr(np.linalg, "inv", lambda _: np.eye(2))
    assert separation._is_regular(arb_mat(rows)) is regular


def test_the_kronecker_matrix():
    a, b, x = np.arange(4).reshape(2, 2), np.arange(9).reshape(3, 3) ** 2, np.array([[1, -2, 4], [3, 7, 5]])
    matrix = np.array(separation._kronecker(arb_mat(a.tolist()), arb_mat(b.tolist())).tolist(), dtype=float)
    assert (matrix @ x.ravel() == (a @ x - x @ b).ravel()).all()


def test_discs_hold_the_eigenvalues_of_every_member():
    wide = arb_mat([[0, arb(0, 2)], [arb(0, 2), 10]])
    # The members have eigenvalues up to 5 + sqrt(29), which is 10.385.
    assert not separation._eigenvalue_discs_are_apart(wide, arb_mat([[10.3]]))
    assert not separation._eigenvalue_discs_are_apart(arb_mat([[10.3]]), wide)
    assert not separation._eigenvalue_discs_are_apart(arb_mat([[1, 2], [3, 2]]), arb_mat([[4]]))
    assert not separation._eigenvalue_discs_are_apart(arb_mat([[4]]), arb_mat([[4]]))
    assert separation._eigenvalue_discs_are_apart(wide, arb_mat([[5]]))
    assert separation._eigenvalue_discs_are_apart(arb_mat([[1, 20], [3, 2]]), arb_mat([[4]]))


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(("reach", "parted"), [("2.6", True), ("3", False)])
def test_a_line_must_clear_both_radii(swapped, reach, parted):
    a, b = spans([[(3, 7), 4], [-4, 20]]), spans([[(-1, reach), 0], [0, -9]])
    assert separation._a_line_parts(*((b, a) if swapped else (a, b))) is parted


def test_the_distance_from_the_symmetric_part():
    middle, distance = separation._symmetric_part(spans([[(0, 6), 1], [(-1, 7), 5]]))
    assert (middle.tolist(), distance) == ([[3, 2], [2, 5]], 5)


@pytest.mark.parametrize("lies", [(9, 0), (0.5, 0), (0, -0.5), (0, -9), (Fraction(3, 4), Fraction(-3, 4))])
def test_a_line_that_floats_propose_is_verified(monkeypatch, lies):
    a, b = spans([[3, 2], [2, 3]]), spans([[-1, 2], [2, -1]])
    told = iter([1 + lies[0], 1 + lies[1]])
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda _: [float(next(told))])
    assert not separation._a_line_parts(a, b)


def test_a_failure_of_the_floats_separates_nothing():
    assert not separation.are_separated(spans([[0, 1], [0, 0]]), spans([[0]]))
    jordan = spans(np.eye(9, k=1, dtype=int).tolist())
    assert not separation.are_separated(jordan, jordan)


@pytest.mark.parametrize("swapped", [False, True])
def test_the_sign_of_the_resultant(swapped):
    a, b = [["t", 2, -1], [1, "sin(t)", 4], [3, -2, 1]], [["4*t - 9", "t"], [3, -5]]
    blocks = pair(b, a) if swapped else pair(a, b)
    times = [Fraction(k, 2) for k in range(12)]
    signs = [singularity._resultant_sign(blocks, time) for time in times]
    assert signs == [np.sign(determinant(blocks, float(time))) for time in times]
    assert len(set(signs)) == 2


@pytest.mark.parametrize(
    ("a", "b", "sign"), [(-1, -2, 1), ("t - 0.1", 0, -1), ("sin(pi + t)", 0, 0), (1, 1, 0)]
)
def test_small_resultants(a, b, sign):
    assert singularity._resultant_sign(pair(a, b), Fraction(0)) == sign


@pytest.mark.parametrize(
    ("a", "changes"),
    [
        ("t - 1", True),
        ("(t - 1)^2*exp(t)", True),
        ("t + 1", False),
        ("t - 3", False),
        ("t", False),
        ("sin(pi + t)", False),
    ],
)
def test_a_change_of_sign_must_be_certain(a, changes):
    assert singularity.changes_sign(pair(a), Fraction(0), Fraction(2)) is changes


@pytest.mark.parametrize(
    ("a", "b", "singular"),
    [
        ("exp(t)", "exp(1)", True),
        ("exp(t)", 2, False),
        ("2*exp(t)", "exp(t) + exp(t)", True),
        ("t", 2, False),
    ],
)
def test_a_singular_time_must_be_certain(a, b, singular):
    assert singularity.is_singular_at(pair(a, b), number(1)) is singular


def settles(**keys):
    return judge(fv.Zeroing(**keys), "settles", {"rule": "sylvester", "tail": 0}).figures


def test_the_initial_error_is_the_largest_entry_of_the_residual():
    a, b = np.array([[9, 1], [-2, 8]]), np.array([[1, 0, 2], [-1, 0, 1], [0, 3, 1]])
    x, c = np.array([[1, -2, 0], [-7, 3, 2]]), np.array([[1, 2, 3], [-4, 5, 6]])
    assert settles(A=a, B=b, C=c, initial=x)["initial_error"] == np.abs(a @ x - x @ b + c).max()
    assert 0 < settles(A=1, B=0, C="t - pi")["initial_error"] - Fraction(np.pi) < 1e-11


def test_the_times_in_words_are_rounded_up_too():
    statement = fv.certify(fv.Zeroing(A=1, B=0, C=1, activation="static", gain=900))["settles"].statement
    time, any_start = map(Fraction, re.findall(r"t = (\S+) on", statement))
    assert 2 < 900 * time < 2.001 and 3 < 900 * any_start < 3.001


def test_times_are_rounded_up_at_the_worst_gain_and_exponent():
    figures = settles(A=1, B=0, C=1, activation="static", gain="1234567891 .. 2e9")
    assert 0 < figures["time"] * 1234567891 - 2 < 1e-7
    assert settles(A=1, B=0, C=1, activation="power", exponent="1 .. 2")["time"] > np.log(4)


@pytest.mark.parametrize(("activation", "share"), [("sign-bi-power", Fraction(1, 2)), ("linear", 1)])
def test_the_rate_is_rounded_down(activation, share):
    model = fv.Zeroing(A=1, B=0, C=1, gain="pi", activation=activation)
    envelope = judge(model, "converges", {"rule": "sylvester", "tail": 0}).envelope
    assert envelope.gain == 1 and 0 < Fraction(np.pi) * share - envelope.rate < 1e-11


@pytest.mark.parametrize(("a", "c"), [("t", "1"), ("2", "1/t"), ("2", "abs(t - 0.5)"), ("sin(t) + 0.9", "1")])
def test_solvability_starts_at_time_zero(a, c):
    assert judge(fv.Zeroing(A=a, B=0, C=c), "solvable", {"rule": "sylvester", "tail": 0}).verdict == "unknown"
