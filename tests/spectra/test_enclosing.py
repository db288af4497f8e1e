"""The parts of the eigenvalue criterion, each against floats, on cases where a loose step would show."""

import cmath
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import acb, acb_mat, arb, fmpq_poly

from fracverify.checker.graphs import components
from fracverify.checker.spectra import winding
from fracverify.checker.spectra.criterion import examine, with_critical_order
from fracverify.checker.spectra.discs import disc_enclosures
from fracverify.checker.spectra.squares import is_invertible, is_singular
from fracverify.checker.spectra.unstable_set import (
    any_on_edge,
    cluster_side,
    critical_order,
    isolated_roots,
    side,
)
from fracverify.exact.balls import precision
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds

HALF = Fraction(1, 2)


def span(entry):
    """A number, or a pair of ends."""
    return Interval(*(Fraction(str(end)) for end in (entry if isinstance(entry, tuple) else (entry, entry))))


def bounds(rows):
    flat = Bounds.of(span(entry) for row in rows for entry in row)
    return Bounds(flat.lo.reshape(len(rows), -1), flat.hi.reshape(len(rows), -1))


def examined(rows, orders, time="continuous"):
    shared = not isinstance(orders, list)
    found = examine(
        bounds(rows), list(map(span, [orders] * len(rows) if shared else orders)), time, shared=shared
    )
    return with_critical_order(found, time) if found.clusters else found


@pytest.mark.parametrize(
    ("corner", "time", "side"),
    [
        ((1.01, 30), "continuous", "inside"),
        ((0.99, 30), "continuous", "undecided"),
        ((1.01, 3.9), "discrete", "inside"),
        ((4.1, 5.8), "discrete", "inside"),
        ((4.1, 5.9), "discrete", "undecided"),
    ],
)
def test_a_real_root_is_found_by_the_sign_of_the_determinant(corner, time, side):
    """The eigenvalues are -1 +- sqrt(corner), and in discrete time the set ends at sqrt(2)."""
    assert examined([["-1", corner], ["1", "-1"]], "0.5", time).side == side


@pytest.mark.parametrize("order", ["0.3", "0.8", "1", "1.6"])
def test_a_point_is_placed_by_its_root(order):
    for modulus, angle in itertools.product((0.1, 0.9, 1.3, 2.5), (0, 0.4, -0.6, 1.2, -1.4, 2, -3)):
        turn = angle / float(order)
        in_sector = abs(turn) < math.pi / 2
        in_disc = in_sector and abs(cmath.rect(modulus ** (1 / float(order)), turn) - 1) < 1
        for time, inside in (("continuous", in_sector), ("discrete", in_disc)):
            found = side(acb(cmath.rect(modulus, angle)), Fraction(order), time)
            assert found == ("inside" if inside else "outside")


@pytest.mark.parametrize(
    ("ball", "order", "time"),
    [
        (acb(arb(0, 0.1)), HALF, "continuous"),
        (acb(arb(0.25, 0.25)), HALF, "continuous"),
        (acb(0, 1), Fraction(1), "continuous"),
        (acb(1, arb(1, 0.01)), HALF, "continuous"),
        (acb(2), Fraction(1), "discrete"),
        (acb(arb(2, 0.01)), Fraction(1), "discrete"),
        (acb(arb(0, 0.01), 0.01), Fraction(1), "discrete"),
    ],
)
def test_a_ball_that_meets_the_edge_is_undecided(ball, order, time):
    assert side(ball, order, time) == "undecided"


def test_a_cluster_has_a_side_only_if_all_of_it_has():
    for cluster in ([acb(1), acb(-1)], [acb(0), acb(-1)], [acb(0), acb(1)]):
        assert cluster_side(cluster, span(0.5), "continuous") == "undecided"
    assert cluster_side([acb(1, 1)], span((0.4, 0.6)), "continuous") == "undecided"


@pytest.mark.parametrize(
    ("ball", "time", "least", "most"),
    [
        (acb(1, 2), "continuous", 2 * math.atan(2) / math.pi, 2 * math.atan(2) / math.pi),
        (acb(-1, 2), "continuous", 2 - 2 * math.atan(2) / math.pi, 2 - 2 * math.atan(2) / math.pi),
        (acb(1, arb(1.5, 0.5)), "continuous", 0.5, 2 * math.atan(2) / math.pi),
        (acb(1, arb(1, 3e-6)), "continuous", 0.5 - 9e-7, 0.5 + 9e-7),
        (acb(1, arb(1 + 2.5e-6, 1e-6)), "continuous", 0.5 + 5e-7, 0.5 + 1.1e-6),
        (acb(-1), "continuous", 2, 2),
        (acb(1), "continuous", 0, 0),
        (acb(1.9), "discrete", math.log2(1.9), math.log2(1.9)),
    ],
)
def test_the_critical_order_covers_the_whole_ball(ball, time, least, most):
    found = critical_order([[ball], [acb(-5)]], time)
    assert least - 2e-6 <= found.lo <= least <= most <= found.hi <= most + 2e-6


@pytest.mark.parametrize(
    ("coefficients", "order", "time", "on_edge"),
    [
        ([2, -2, 1], "1/2", "continuous", True),
        ([2, -2, 1], "1/3", "continuous", False),
        ([2, -2, 1], "1", "discrete", True),
        ([2, -2, 1], "1/2", "discrete", False),
        ([1, -1, 1], "2/3", "continuous", True),
        ([3, -2, 1], "1/2", "continuous", False),
        ([-2, 0, 1], "1/2", "discrete", True),
        ([-3, 0, 1], "1/2", "discrete", False),
        # The roots -1 +- i have imaginary squares, but on another sheet.
        ([2, 2, 1], "1/2", "continuous", False),
        ([-1, 1], "1", "continuous", False),
    ],
)
def test_the_edge_is_proved_only_where_a_root_is_on_it(coefficients, order, time, on_edge):
    polynomial = fmpq_poly(coefficients)
    with precision(100):
        assert any_on_edge(isolated_roots(polynomial), polynomial, Fraction(order), time) == on_edge


def test_a_wide_ball_proves_no_edge():
    for ball in (acb(arb(0, 0.2), 1), acb(arb(0.03, 0.08), 1)):
        assert not any_on_edge([ball], fmpq_poly([101, -20, 100]), Fraction(1), "continuous")


def test_a_root_beside_one_on_the_edge_is_not_on_it():
    polynomial = fmpq_poly([101, -20, 100]) * fmpq_poly([1, 0, 1])
    assert not any_on_edge([acb(arb(0.05, 0.06), 1)], polynomial, Fraction(1), "continuous")


def test_long_entries_near_the_edge_are_placed_by_digits_alone():
    with precision(400):
        near = arb.cot_pi(arb(298) / 598).str(100, radius=False)
    assert examined([[near, 1], [-1, near]], "298/299").side in ("inside", "outside")


@pytest.mark.parametrize(
    "rows", [[[-1, (-2, 2)], [(-2, 2), 1]], [[0, (-1, 1), 0], [0, 3, (-1, 1)], [(-9, 9), 0, 6]]]
)
def test_discs_hold_the_eigenvalues_of_every_corner(rows):
    matrix, size = bounds(rows), len(rows)
    attempts = list(disc_enclosures(matrix))
    assert attempts
    for corner in itertools.product(*map(set, zip(*(end.ravel() for end in matrix.floats), strict=True))):
        values = [acb(complex(value)) for value in np.linalg.eigvals(np.reshape(corner, (size, size)))]
        for clusters in attempts:
            held = [[any(box.overlaps(value) for box in cluster) for value in values] for cluster in clusters]
            assert np.any(held, axis=0).all()
            assert np.any(held, axis=1).all()


@pytest.mark.parametrize("width", [0, 1e-3])
def test_float_discs_hold_the_eigenvalues_that_arb_encloses(width):
    rng = np.random.default_rng(4)
    middle = rng.normal(size=(14, 14)).round(2)
    matrix = bounds([[(entry - width, entry + width) for entry in row] for row in middle.tolist()])
    clusters = next(disc_enclosures(matrix))
    assert len(clusters) > 7
    with precision(200):
        values = acb_mat(np.where(rng.random((14, 14)) < 0.5, matrix.lo, matrix.hi).tolist()).eig()
    counts = [sum(any(box.contains(value) for box in cluster) for value in values) for cluster in clusters]
    assert counts == list(map(len, clusters))


def test_entries_beyond_floats_do_not_stop_the_discs():
    rows = [[-(10**400) * (i + 1) if i == j else 1 for j in range(13)] for i in range(13)]
    assert list(disc_enclosures(bounds(rows))) == []


def test_components_follow_paths_both_ways():
    linked = np.zeros((20, 20), dtype=bool)
    cycle = [0, 19, 8, 7, 17, 16, 3]
    linked[cycle, np.roll(cycle, 1)] = linked[5, 0] = linked[0, 6] = True
    assert sorted(components(linked)) == [sorted(cycle), *([i] for i in range(20) if i not in cycle)]


def test_singular_and_invertible_hold_for_every_value():
    assert not is_singular(bounds([[(0, 1)]]))
    assert not is_invertible(bounds([[(-0.5, 1)]]))
    assert not is_invertible(bounds([[(0, 1)]]))
    assert not is_invertible(bounds([[(0, 0), 0], [0, (1, 2)]]))
    assert is_invertible(bounds([[(-0.3, -0.2)]]))


@pytest.mark.parametrize(
    ("rows", "orders", "time", "expected"),
    [
        ([[-1, (0, 2)], [(0, 2), -1]], 0.5, "continuous", "undecided"),
        ([[-1, (-2, 0)], [(-2, 0), -1]], 0.5, "continuous", "undecided"),
        ([[-1, (0, 2)], [1, -1]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (-2, 0)], [-1, -1]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (1, 2)], [1, -1]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (0, 1.1)], [(0, 1.1), -1]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (-1.1, 0)], [(-1.1, 0), -1]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (-3, 0)], [(-3, 0), -9]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (-3, 1)], [(-1, 0), -2]], [0.5, 0.6], "continuous", "undecided"),
        ([[-1, (0, 1)], [(-1, 3), -2]], [0.5, 0.6], "continuous", "undecided"),
        ([[-4, -6, -7], [6, -5, 3], [-3, 8, -2]], 1, "continuous", "outside"),
        ([[-4, -6, -7], [6, -5, 3], [-3, 8, -2]], [1, 1, 0.25], "continuous", "inside"),
        ([[0]], 0.5, "continuous", "edge"),
        ([[(-2, -1), 50], [-50, (-2, -1)]], [(0.1, 1), (0.2, 1)], "continuous", "outside"),
        ([[0, 1], [-4 - Fraction(1, 10**80), 2]], [0.5, 1], "continuous", "outside"),
        ([[1, 1], [-1, 1]], (0.5, 0.6), "continuous", "undecided"),
        ([[1, 1], [-1, 1]], (0.4, 0.5), "continuous", "undecided"),
        ([[(-1, 1)]], 0.5, "continuous", "undecided"),
        ([[1, 0], [0, 0.5]], 0.5, "discrete", "ill-posed"),
        ([[(0.9, 1.1)]], 0.5, "discrete", "ill-posed"),
        ([[1.5, 0], [0, -1]], [0.7, 0.5], "discrete", "inside"),
        ([[-1, 0], [0, 1.5]], [0.7, 0.5], "discrete", "outside"),
        ([[2, -4], [1, 0]], [1, 0.5], "continuous", "edge"),
        ([[0, 1], [-4, 2]], [0.5, 1], "continuous", "edge"),
        ([[0, 1], [-8, 0]], [1, 1], "continuous", "edge"),
        # s^(2/3) s^(1/3) s + 1 vanishes at s = i.
        ([[0, 1, 0], [0, 0, 1], [-1, 0, 0]], ["2/3", "1/3", 1], "continuous", "edge"),
        ([[2, -4], [1, 0]], [1, (0.5, 0.6)], "continuous", "undecided"),
        ([[2, 1], [0.5, 2]], [0.75, 1], "continuous", "inside"),
        ([[-1, 4, 0], [0, -1, 4], [-0.45, 0, -1]], [1, 1, 0.9], "continuous", "outside"),
        ([[1, 2], [-2, -2]], [1, 0.1], "continuous", "outside"),
        # A is stable at order 1, but A + A' is not definite.
        ([[1, 2], [-1.1, -2]], [1, 0.1], "continuous", "inside"),
    ],
)
def test_the_side_holds_for_every_matrix_and_order(rows, orders, time, expected):
    assert examined(rows, orders, time).side == expected


def test_equal_ranges_of_orders_are_not_one_order():
    # The eigenvalues are (-1 +- i sqrt(7))/4, but at the orders 1 and 0.2 there is a positive zero.
    rows = [[2.5, 2], [-4, -3]]
    assert examined(rows, (0.2, 1)).side == "outside"
    assert examined(rows, [1, 0.2]).side == "inside"
    assert examined(rows, [(0.2, 1), (0.2, 1)]).side == "undecided"


def test_a_critical_order_needs_one_order_and_every_block():
    assert examined([[-1, 0], [0, -1]], [0.5, 0.6]).critical_order is None
    rows = [[-(10**4000) if i == j else int(i > 0 < j) for j in range(14)] for i in range(14)]
    rows[0][0] = -1
    assert examined(rows, 0.5).critical_order is None


def walk_of(rows, orders):
    return winding._Walk(acb_mat(rows), list(map(arb, orders)))


@pytest.mark.parametrize(
    ("start", "direction"),
    [((0, math.pi / 2), (1, 0)), ((3, 1.5), (0, -1)), ((0.3, 1.5), (0, -1)), ((2, 1.5), (-1, 0))],
)
def test_a_step_of_the_walk_is_as_long_as_its_bound_allows(start, direction):
    matrix, orders = np.array([[-1, 6], [-0.1, -2]]), np.array([0.5, 1])
    walk = walk_of(matrix.tolist(), orders)
    walk.here = walk._station(tuple(map(arb, start)))
    here, accepted = cmath.rect(*start) ** orders, []
    for length in np.geomspace(0.01, 1.5, 60):
        point = np.add(start, np.multiply(direction, length))
        if point[0] > 0 and walk._is_near(tuple(map(arb, point))):
            change = np.diag(cmath.rect(*point) ** orders - here)
            accepted.append(np.linalg.norm(np.linalg.solve(np.diag(here) - matrix, change)))
    assert 0.65 < max(accepted) < 0.75


@pytest.mark.parametrize("modulus", [2.7, 1.3])
def test_a_step_pays_for_its_change_of_modulus_and_of_angle(modulus):
    walk = walk_of([[1.9]], [1])
    walk.here = walk._station((arb(2), arb(0.75)))
    assert walk._is_near((arb(2), arb(0.5)))
    assert walk._is_near((arb(modulus), arb(0.75)))
    assert not walk._is_near((arb(modulus), arb(0.5)))


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_the_path_is_the_edge_of_a_set_that_holds_every_zero(time):
    arcs = winding._upper_edge(bounds([[-0.2, -0.1], [0, 0]]), [span((0.25, 0.5)), span(1)], time)
    path = [[cmath.rect(*map(float, arc(arb(u)))) for u in (0, 0.6, 0.8, 1)] for arc in arcs]
    assert path[0][0] == path[-1][-1].imag == 0
    if time == "discrete":
        assert abs(np.array(path) - 1) == pytest.approx(1)
        return
    assert np.real(path[0]) == pytest.approx(0, abs=1e-9)
    assert path[0][-1] == path[1][0]
    assert abs(np.array(path[1])) == pytest.approx(abs(path[1][0]))
    assert abs(path[1][0]) >= 1


@pytest.mark.parametrize("rows", [[[-9, -9], [0, 0]], [[-9, 0], [-9, 0]]])
def test_the_far_arc_passes_the_norm_at_the_least_order(rows):
    far = winding._upper_edge(bounds(rows), [span((0.25, 0.5)), span(1)], "continuous")[1]
    assert float(far(arb(1))[0]) ** 0.25 > np.linalg.norm(rows, np.inf)


@pytest.mark.parametrize("entry", [-0.05, -0.2, -0.4, -0.7, -1])
def test_the_walk_stops_at_the_end_of_its_arc(entry):
    walk = walk_of([[entry]], [1])
    walk.follow(lambda u: (u, arb.pi() / 2))
    assert walk.here.powers[0].overlaps(acb(0, 1))


def test_a_vague_phase_ends_the_walk():
    walk = walk_of([[-100]], [1])
    walk.phase = arb(0, 2.4)
    with pytest.raises(winding._Lost):
        walk.follow(lambda u: (u, arb.pi() / 2))


def test_one_step_can_turn_by_more_than_half_a_circle():
    walk = walk_of((-np.eye(24) * 2).tolist(), [1] * 24)
    for modulus in (0.3, 0.6):
        point = arb(modulus), arb.pi() / 2
        assert walk._is_near(point)
        walk._advance(walk._station(point))
        assert float(walk.phase) == pytest.approx(24 * math.atan(modulus / 2))


@pytest.mark.parametrize(
    ("diagonal", "orders", "time", "count"),
    [
        ([3, -1], [0.3, 1], "continuous", 1),
        ([0.5, 30], [1, 0.4], "continuous", 2),
        ([0.1, 0.2], [0.9, 0.6], "continuous", 2),
        ([1.9, 1.5], [1, 0.5], "discrete", 1),
        ([0.01, 1.4], [1, 0.5], "discrete", 2),
        ([2.1, -0.01], [1, 0.5], "discrete", 0),
        ([(1, 3), -1], [0.9, 1], "discrete", None),
        ([0, -1], [0.9, 1], "continuous", None),
    ],
)
def test_the_walk_counts_each_zero(diagonal, orders, time, count):
    matrix = bounds([[diagonal[0], 0], [0, diagonal[1]]])
    assert winding.unstable_zeros(matrix, list(map(span, orders)), time) == count


def test_the_walk_encircles_the_largest_zeros():
    # The zeros are the squares of the eigenvalues 9 and 9 +- 8i.
    rows = [[-9, 0, 0, 0], [0, 9, 0, 0], [0, 0, 9, -8], [0, 0, 8, 9]]
    assert winding.unstable_zeros(bounds(rows), [span(0.5)] * 4, "continuous") == 3
    assert winding.unstable_zeros(bounds([[0, -9], [-9, 0]]), [span(0.5)] * 2, "continuous") == 1
    assert winding.unstable_zeros(bounds([[9]]), [span((0.5, 0.5001))], "continuous") == 1
