"""Each witness gives the constants of its written proof, on networks with no symmetry to hide a slip."""

import itertools
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.linalg import eigh

import fracverify as fv
from fracverify.checker import definite
from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.definite import is_semidefinite
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.field import field_of
from fracverify.checker.network.vertices import vertices
from fracverify.checker.rule import Ledger, Rejected
from fracverify.checker.rules.network import witness_of
from fracverify.exact.matrices import rationals
from fracverify.models.claims import Error
from fracverify.search.lbfgs import minimise

SLOPED = "max(-3*x, x) + 2"
"""Its slopes fill [-3, 1], and it is 2 at 0."""
PLAIN = {"time": "continuous", "order": 0.5, "activation": SLOPED}
WEIGHTED = PLAIN | {
    "weights": [[-1, "-2 .. 1"], [0.5, 1]],
    "input": ["-9 .. 1", 4],
    "delays": [{"weights": [["-1 .. 0.5", 0.5], [0, 2]], "lag": 1, "activation": "max(-x/2, x/4)"}],
}
"""With decay d, |J| <= [[3 - d, 6], [3/2, 1 - d]] and |U| <= [[1/2, 1/4], [0, 1]]; |offset| <= (15, 7)."""
SHRINKING = {"every": 1, "gain": [["-0.5 .. 0.25", 0.1], [0.3, 0.2]], "memory": "restart"}
KEPT = {"every": 1, "gain": [0, 1], "memory": "keep"}


def hopfield(**keys):
    return fv.Hopfield(**WEIGHTED | {"decay": [40, 30]} | keys)


def amplified(**keys):
    """The amplifications fill [2, 5] and [3, 4], with slopes down to -3 and -1/2."""
    amplification = ["max(2, min(5, -3*x))", "max(3, min(4, -x/2))"]
    return fv.CohenGrossberg(
        **WEIGHTED | {"amplification": amplification, "behaviour": ["40*x", "30*x"]} | keys
    )


def witness(model, norm, error=Error.STATE, **evidence):
    return witness_of(field_of(model), error, Evidence({"norm": norm, "p": [2, 5]} | evidence), Ledger())


def accepts(*arguments, **keys):
    try:
        witness(*arguments, **keys)
    except Rejected:
        return False
    return True


def test_the_sum_norm():
    """Columns at their worse slope: 37 - 15/4 and 29 - 4/5; delays 1/2 and 11/10; gains 5/4 and 6/25."""
    found = witness(hopfield(impulses=SHRINKING), "sum")
    assert found.inequality == Inequality(F(141, 5), F(11, 10), 2 * 15 + 5 * 7, F(5, 4))
    assert (found.least, found.most, found.floor) == (2, pytest.approx(29**0.5), 0)
    assert found.most**2 >= 29
    assert witness(hopfield(), "sum", Error.PAIR).inequality == Inequality(F(141, 5), F(11, 10))


def test_the_max_norm():
    """Rows: own decay 37 and 29, others 15 and 3/5, delays 9/8 and 1, offsets 15/2 and 7/5."""
    found = witness(hopfield(impulses=SHRINKING), "max")
    assert found.inequality == Inequality(22, F(9, 8), 0, F(3, 4))
    assert (found.least, found.most) == (pytest.approx(29**-0.5), F(1, 2))
    assert (found.floor, found.reach) == (F(15, 2) / F(167, 8), None)
    assert witness(hopfield(), "max", Error.FROM_EQUILIBRIUM).floor == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"behaviour": ["19.125*x", "30*x"]},
        {"impulses": {"every": 1, "gain": 1.5, "memory": "restart"}},
        {"impulses": KEPT},
    ],
)
def test_there_is_no_invariant_box_if_a_neuron_does_not_decay_or_a_jump_may_leave_it(keys):
    found = witness(amplified(**keys), "max")
    assert (found.floor, found.inequality.sigma) == (0, 5 * F(15, 2))
    assert not accepts(amplified(**keys), "max", Error.PAIR)


def test_each_amplification_is_taken_at_its_worse_end():
    assert witness(amplified(), "max").inequality == Inequality(F(45, 8) + 2 * F(167, 8), F(45, 8))
    growing = witness(amplified(behaviour=["18*x", "30*x"]), "max", Error.FROM_EQUILIBRIUM)
    assert growing.inequality == Inequality(F(45, 8) - 5 * F(9, 8), F(45, 8))


def test_two_solutions_pay_for_an_amplification_that_varies():
    """In the box, the first bracket is at most 15 + (41*2 + 6*5 + 9/4) R."""
    found, radius = witness(amplified(), "max", Error.PAIR), F(60, 167)
    assert found.reach == radius
    assert found.inequality.c == F(45, 8) + 2 * F(167, 8) - 3 * (15 + F(457, 4) * radius)
    assert witness(amplified(amplification=["2 + sin(x)", 1]), "max", Error.PAIR).reach == radius
    assert witness(amplified(amplification="1 .. 2"), "max", Error.PAIR).reach is None


def test_the_keep_norm_doubles_what_a_neuron_receives():
    """n = 2*137 - 2*5*129/8 and 3*129 - 2*4*8/5."""
    model = amplified(behaviour=["140*x", "130*x"], impulses=KEPT)
    found = witness(model, "keep")
    assert found.inequality == Inequality(F(451, 4) + F(45, 4), F(45, 4))
    assert (found.least, found.most, found.floor) == (pytest.approx(29**-0.5), F(1, 2), 75 / F(451, 4))
    assert witness(model, "keep", Error.FROM_EQUILIBRIUM).floor == 0
    assert not accepts(model, "keep", Error.PAIR)


@pytest.mark.parametrize(
    ("keys", "accepted"),
    [
        ({"decay": [35.26, 30]}, True),
        ({"decay": [35.25, 30]}, False),
        ({"impulses": KEPT | {"memory": "restart"}}, False),
        *(({"impulses": KEPT | {"gain": [0.5, gain]}}, False) for gain in ("-0.1 .. 0.5", "0.5 .. 1.1")),
        ({"impulses": KEPT | {"gain": [[0.5, "-0.1 .. 0"], [0, 0.5]]}}, False),
    ],
)
def test_the_hypotheses_of_the_keep_norm(keys, accepted):
    assert accepts(hopfield(**{"impulses": KEPT} | keys), "keep", Error.PAIR) == accepted


def ends(bounds):
    return bounds.lo.tolist(), bounds.hi.tolist()


def test_under_keep_the_jump_is_the_gain_less_the_identity():
    model = hopfield(impulses=KEPT | {"gain": [["-2 .. 3", 4], [0, 7]]})
    assert ends(field_of(model).jump) == ([[-3, 4], [0, 6]], [[2, 4], [0, 6]])


def test_a_gain_is_enclosed_over_the_impulses_that_occur():
    impulses = {"times": [1, 2, 3], "gain": ["k", "-k"], "memory": "restart"}
    assert ends(field_of(hopfield(impulses=impulses)).gain) == ([[1, 0], [0, -3]], [[3, 0], [0, -1]])
    endless = SHRINKING | {"gain": ["6/k", 0]}
    assert field_of(hopfield(impulses=endless)).gain.hi[0, 0] == 6


def test_a_zero_lag_and_the_feedback_belong_to_the_linear_part():
    delays = [{"weights": [[2, 0], [0, 0]], "lag": 0}]
    model = hopfield(delays=delays, controller={"feedback": [[1, 2], [3, 4]]})
    assert ends(field_of(model.about("stable")).base) == ([[-46, 0], [0, -30]], [[-38, 0], [0, -30]])
    assert ends(field_of(model.about("synchronizes"), stated=True).base) == (
        [[-47, -2], [-3, -34]],
        [[-39, -2], [-3, -34]],
    )


def test_a_constant_amplification_multiplies_all_but_the_feedback():
    model = amplified(amplification=[2, 3], behaviour="max(4*x, 5*x)", controller={"feedback": 1})
    field = field_of(model.about("synchronizes"), stated=True)
    assert ends(field.base) == ([[-11, 0], [0, -16]], [[-9, 0], [0, -13]])
    assert ends(field_of(model.about("bounded")).offset) == ([-30, 21], [2, 21])
    assert field.main.weights.lo[0].tolist() == [-2, -4]


def test_only_a_bounded_continuous_activation_counts_as_an_input():
    keys = {"weights": [[2, "-3 .. 1"], [0, 1]], "input": [1, 0], "delays": []}
    field = field_of(hopfield(**keys, activation=["saturation(x) + 3", SLOPED]), saturated=True)
    assert ends(field.offset) == ([1 + 4 - 6, 2], [1 + 8 + 2, 2])
    assert ends(field.main.slopes) == ([0, -3], [0, 1])
    with pytest.raises(Rejected):
        ends(field_of(hopfield(activation="sign"), saturated=True).main.slopes)


@pytest.mark.parametrize(
    "keys",
    [
        {"amplification": ["abs(sin(x))", 1]},
        {"amplification": "2 + sign(x)"},
        {"behaviour": "40*x + sign(x)"},
        {"behaviour": ["40*x", "-x^3"]},
    ],
)
def test_an_amplification_or_a_behaviour_outside_the_rules(keys):
    assert not accepts(amplified(**keys), "max")


def test_a_steep_behaviour_counts_by_its_least_slope_and_only_from_above():
    steep = {"behaviour": ["40*x + x^3", "30*x"]}
    assert witness(amplified(amplification=1, **steep), "max").inequality.c == 22
    assert not accepts(amplified(**steep), "max", Error.PAIR)
    assert accepts(amplified(amplification=1, delays=[]), "quadratic", **QUADRATIC)
    assert not accepts(amplified(amplification=1, delays=[], **steep), "quadratic", **QUADRATIC)


def test_a_decay_that_grows_without_bound_counts_by_its_least_value():
    model = hopfield(decay=["40 + t", 30], delays=[])
    assert witness(model, "max").inequality.c == 22
    assert not accepts(model, "quadratic", **QUADRATIC)
    assert not accepts(hopfield(decay=["40 - t", 30]), "max")
    assert not accepts(coupled([[-9, "-t"], [0, -9]]), "max")


@pytest.mark.parametrize("norm", ["sum", "quadratic"])
def test_only_the_max_norm_covers_an_amplification(norm):
    assert not accepts(amplified(delays=[]), norm, **QUADRATIC)


P = np.array([[3, -1], [-1, 5]])
THETA, BY_ROW, BY_COLUMN = np.array([0.3, 0.7]), np.array([0.6, 1.7]), np.array([1.3, 0.4])
QUADRATIC = {
    "norm_between": [1.5, 2.5],
    "P": P,
    "c": -100,
    "multipliers": THETA,
    "row_multipliers": BY_ROW,
    "column_multipliers": BY_COLUMN,
    "delays": [],
}
A, W = np.array([[-9, 2], [0.5, -7]]), np.array([[-1, 2], [0.5, 3]])


def best_rate(linear, weights, spread=0 * P):
    """The largest c that passes the written test, for slopes -1 +- 2."""
    x = 4 * weights * THETA @ weights.T + np.diag((spread * np.outer(BY_ROW, BY_COLUMN)).sum(axis=1))
    t = np.diag(1 / THETA + (spread / np.outer(BY_ROW, BY_COLUMN)).sum(axis=0))
    flow = P @ (linear - weights)
    return -eigh(flow + flow.T + P @ x @ P + t, 2 * P)[0].max()


def edge(model, evidence_at, value):
    """Whether the quadratic witness is accepted just below, and just above, a value."""
    return tuple(
        accepts(model, "quadratic", **QUADRATIC | evidence_at(value + shift)) for shift in (-1e-7, 1e-7)
    )


def coupled(linear=A, weights=W, delays=(), **keys):
    present = {"weights": weights, "lag": 0, "activation": SLOPED}
    return fv.Linear(time="continuous", order=0.5, matrix=linear, delays=[present, *delays], **keys)


def spread_out(middle, radius):
    return [[f"{m} +- {r}" for m, r in zip(*rows, strict=True)] for rows in zip(middle, radius, strict=True)]


RADIUS = np.array([[0.25, 0.5], [0, 0.75]])


@pytest.mark.parametrize(("of_linear", "of_weights"), [(0, 0), (1, 0), (0, 1), (2, 1)])
def test_the_rate_of_the_quadratic_norm(of_linear, of_weights):
    model = coupled(spread_out(A, of_linear * RADIUS.T), spread_out(W, of_weights * RADIUS))
    rate = best_rate(A, W, of_linear * RADIUS.T + 3 * of_weights * RADIUS)
    assert edge(model, lambda c: {"c": c}, rate) == (True, False)


def test_the_multiplier_of_a_narrow_sector_counts():
    """With slopes 1/2 +- 1/2, the test is 2 c - 3 + 1/4 + 1 <= 0."""
    model = fv.Hopfield(time="continuous", order=0.5, decay=2, weights=[[1]], activation="relu")
    scalar = {"P": [[1]], "norm_between": [1, 1], "multipliers": [1]}
    assert edge(model, lambda c: scalar | {"c": c}, 7 / 8) == (True, False)


def test_the_test_is_made_at_every_vertex():
    ranges = {"g": "-1 .. 2", "h": "0 .. 1"}
    model = coupled([[-9, "2*g"], [0.5, "-7 + h"]], [[-1, 2], ["g", 3]], parameters=ranges)
    rate = min(
        best_rate(np.array([[-9, 2 * g], [0.5, h - 7]]), np.array([[-1, 2], [g, 3]]))
        for g, h in itertools.product((-1, 2), (0, 1))
    )
    assert edge(model, lambda c: {"c": c, "vertices": True}, rate) == (True, False)


@pytest.mark.parametrize(
    ("entry", "values"),
    [
        ("-g", [-3, -2]),
        ("g*5 - 3*g + 1", [5, 7]),
        ("(g + g)/4", [1, 1.5]),
        ("2*(1 - (g - 7*g))", [26, 38]),
        ("3*g^2 - 2*g^3", [-27, -4]),
        ("5*saturation(t)", [0, 5]),
        ("g^2 + g", [6, 7, 11, 12]),
    ],
)
def test_the_vertices_of_an_entry(entry, values):
    corners = vertices(field_of(coupled([[entry]], [[0]], parameters={"g": "2 .. 3"})))
    assert sorted(float(base.lo[0, 0]) for base, _ in corners) == pytest.approx(values, abs=0.1)


def test_there_are_no_vertices_for_too_many_or_unbounded_atoms():
    many = coupled(spread_out(A, RADIUS + 1), spread_out(W, RADIUS))
    assert len(many.ranges) == 7
    assert len(vertices(field_of(coupled(spread_out(A, RADIUS), spread_out(W, RADIUS))))) == 64
    for model in (many, coupled([["t", "0 .. 1"], [0, -1]])):
        assert not accepts(model, "quadratic", **QUADRATIC, vertices=True)


def gram(middle, radius, share=0.3):
    row_sums = (radius.T @ np.abs(P) @ radius).sum(axis=1)
    return (1 + share) * middle.T @ P @ middle + (1 + 1 / share) * np.diag(row_sums)


def norm_of(square):
    return eigh(square, P)[0].max() ** 0.5


@pytest.mark.parametrize(
    ("gain", "mu"),
    [
        (W, norm_of(W.T @ P @ W)),
        ([2, -3], norm_of(np.diag([2, -3]) @ P @ np.diag([2, -3]))),
        ([[2, 1], [0, 2]], norm_of(np.array([[2, 0], [1, 2]]) @ P @ np.array([[2, 1], [0, 2]]))),
        (spread_out(W, RADIUS), norm_of(gram(W, RADIUS))),
    ],
)
def test_the_gain_of_an_impulse_in_the_quadratic_norm(gain, mu):
    model = coupled(impulses=SHRINKING | {"gain": gain})
    assert edge(model, lambda mu: {"jump": {"mu": [mu], "share": [0.3]}}, mu) == (False, True)
    assert witness(model, "quadratic", **QUADRATIC, jump={"mu": [9], "share": [0.3]}).inequality.mu == 9


@pytest.mark.parametrize("gain", ["-3 .. 2", "-2 .. 3"])
def test_a_gain_that_commutes_with_p_needs_no_evidence(gain):
    assert witness(coupled(impulses=SHRINKING | {"gain": gain}), "quadratic", **QUADRATIC).inequality.mu == 3


def test_the_gain_of_a_delayed_term_in_the_quadratic_norm():
    term = {"weights": W, "lag": 1, "activation": SLOPED}
    model, b = coupled(delays=[term]), norm_of(gram(-W, 2 * np.abs(W)))
    assert edge(model, lambda b: {"delays": [{"b": [b], "share": [0.3]}]}, b) == (False, True)
    b = norm_of(9 * np.diag([30, 70]))
    assert edge(model, lambda b: {"delays": [{"b": [b], "S": [30, 70]}]}, b) == (False, True)
    s = np.linalg.eigvalsh(W.T @ P @ W).max()
    assert edge(model, lambda s: {"delays": [{"b": [99], "S": [s, s]}]}, s) == (False, True)
    both = QUADRATIC | {"delays": [{"b": [99], "S": [99, 99]}, {"b": [77], "share": [1]}]}
    assert witness(coupled(delays=[term, term]), "quadratic", **both).inequality.b == 176


def test_the_offset_in_the_quadratic_norm():
    """The corner (-4, 3) is the longest: 48 + 24 + 45."""
    model = coupled(weights=0 * W, input=["-4 .. 1", "2 .. 3"])
    found = witness(model, "quadratic", **QUADRATIC)
    assert found.inequality == Inequality(-100, 0, pytest.approx(117**0.5), 0)
    assert (found.least, found.most) == (1.5, 2.5)
    assert witness(model, "quadratic", Error.PAIR, **QUADRATIC).inequality.sigma == 0
    assert witness(coupled(weights=0 * W), "quadratic", **QUADRATIC).inequality.sigma == 0


def test_the_quadratic_norm_lies_between_two_euclidean_ones():
    least, most = np.linalg.eigvalsh(P) ** 0.5
    assert edge(coupled(), lambda low: {"norm_between": [low, 9]}, least) == (True, False)
    assert edge(coupled(), lambda high: {"norm_between": [1, high]}, most) == (False, True)


@pytest.mark.parametrize("size", [2, 13])
def test_a_matrix_that_is_not_symmetric_or_has_a_negative_diagonal_is_not_semidefinite(size):
    for position, entry in (((0, 1), F(1, 100)), ((1, 1), F(-1, 100))):
        matrix = np.eye(size, dtype=int).astype(object)
        matrix[position] = entry
        assert not is_semidefinite(rationals(matrix.ravel()).reshape(size, size))


def test_rounding_to_integers_cannot_hide_a_negative_eigenvalue(monkeypatch):
    """2 * 0.72^2 > 1, but in sixteenths 2 * 11^2 < 16^2."""
    monkeypatch.setattr(definite, "_ENTRY_BITS", 4)
    matrix = np.eye(13, dtype=int).astype(object)
    matrix[2, :2] = matrix[:2, 2] = F("0.72")
    assert not is_semidefinite(rationals(matrix.ravel()).reshape(13, 13))


@pytest.mark.parametrize("corner", [(1, -2, 1), (1, 2, 1), (1, 1, 0), (4, -3, 2)])
@pytest.mark.parametrize("first", [0, 1])
def test_a_bad_floating_point_factor_cannot_pass_an_indefinite_matrix(monkeypatch, first, corner):
    matrix = np.eye(13, dtype=int)
    matrix[0, 0], matrix[0, 1], matrix[1, 1] = corner
    matrix[1, 0] = matrix[0, 1]
    monkeypatch.setattr(np.linalg, "cholesky", lambda _: np.eye(13))
    monkeypatch.setattr(np.linalg, "inv", lambda _: np.diag([first] + [1] * 12))
    assert not is_semidefinite(rationals(matrix.ravel().tolist()).reshape(13, 13))


def test_the_descent_finds_the_bottom_of_rosenbrocks_valley():
    def valley(x):
        rise = x[1:] - x[:-1] ** 2
        gradient = np.append(-400 * x[:-1] * rise + 2 * (x[:-1] - 1), 0) + np.append(0, 200 * rise)
        return float(100 * rise @ rise + ((x[:-1] - 1) ** 2).sum()), gradient

    point, used = minimise(valley, np.full(10, -1.2), 200, least_fall=0)
    assert np.abs(point - 1).max() < 1e-5
    assert used < 200
