"""The short cuts of large exact matrices, against plain fractions."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array

from fracverify.exact.matrices import rationals
from fracverify.exact.scaled import Scaled, dense, fractions
from fracverify.exact.storage import ExactMatrix


def stored(rows):
    return ExactMatrix.from_dense(np.array(rows, float))


SIZE = 16
ONES, EYE = np.ones((SIZE, SIZE)), np.eye(SIZE)
RAGGED = np.tril(ONES)
BOXES = {
    "a point": (8 * ONES, 8 * ONES),
    "positive": (ONES, 3 * ONES),
    "narrow": (8 * RAGGED, 8.125 * RAGGED),
    "negative": (-3 * ONES, -ONES),
    "of both signs": (-2 * RAGGED, 5 * RAGGED),
    "of either sign": (2 * RAGGED - 1, 2 * RAGGED - 0.5),
    "diagonal": (EYE, 2 * EYE),
    "diagonal at one end": (EYE, ONES),
}


@pytest.mark.parametrize("store", [np.array, csr_array])
@pytest.mark.parametrize("name", BOXES)
def test_operations_on_wide_enclosures_hold_their_corners(store, name):
    """Doubles hold every number here exactly."""

    def assert_holds(found, value):
        assert (dense(found.lo) <= value).all() and (value <= dense(found.hi)).all()

    left = Scaled(*map(store, BOXES[name]))
    middle, radius = left.centred()
    for x in BOXES[name]:
        assert (abs(x - dense(middle.lo)) <= dense(radius.lo)).all()
        assert_holds(left.row_sums(), x.sum(axis=1))
        assert_holds(left.gram(), x @ x.T)
    for box in BOXES.values():
        right = Scaled(*map(store, box))
        found = left + right, left - right, left * right, left @ right
        for x, y in itertools.product(BOXES[name], box):
            for each, value in zip(found, (x + y, x - y, x * y, x @ y), strict=True):
                assert_holds(each, value)


def test_a_root_and_a_difference_are_rounded_outwards():
    root = Scaled(np.array([2.0, 3]), np.array([5.0, 3])).sqrt()
    assert (fractions(root.lo) ** 2 < [2, 3]).all() and (fractions(root.hi) ** 2 > [5, 3]).all()
    one, tiny = (Scaled(np.array([value] * 2), np.array([value] * 2)) for value in (1.0, 2.0**-70))
    assert ((one - tiny).lo < 1).all() and ((one - -tiny).hi > 1).all()


def test_a_wide_matrix_is_not_diagonal():
    wide, square = (np.array(rows, float) for rows in ([[2, 0, 0], [0, 3, 0]], np.ones((3, 3))))
    product = Scaled(wide, wide) @ Scaled(square, square)
    assert product.lo == pytest.approx(wide @ square)


@pytest.mark.parametrize(
    ("rows", "is_diagonal"),
    [([[1, 0], [0, 2]], True), ([[0, 1], [0, 2]], False), ([[1, 0, 0], [2, 0, 0]], False)],
)
def test_only_a_square_matrix_with_nothing_beside_its_diagonal_is_diagonal(rows, is_diagonal):
    assert stored(rows).is_diagonal == is_diagonal


@pytest.mark.parametrize("other", [[[1, 0], [0, 2]], [[1], [2], [0], [0]], [[1, 3], [0, 0]]])
def test_equal_matrices_agree_in_shape_places_and_values(other):
    assert stored([[1, 2], [0, 0]]) != stored(other)


def test_a_double_means_the_decimal_that_it_prints_as():
    binary = ExactMatrix.from_dense(rationals([Fraction(0.1)]).reshape(1, 1))
    assert stored([[0.1]]) != binary


def test_a_part_keeps_its_corner():
    whole = ExactMatrix.assembled((2, 2), [((1, 1), stored([[3]]))])
    assert whole == stored([[0, 0], [0, 3]])


def test_every_row_of_a_large_matrix_is_summed():
    entries = np.arange(600.0)[:, None] * np.ones(600)
    assert Scaled(entries, entries).row_sums().hi == pytest.approx(entries.sum(axis=1))


def test_entries_at_one_place_are_added_and_those_that_cancel_are_gone():
    rows, columns = np.array([0, 1, 0, 1, 1]), np.array([0, 1, 0, 0, 1])
    matrix = ExactMatrix.from_entries(
        (2, 2), rows, columns, np.array(["12.5", "-23", "-12.5", "-45", "1"], object)
    )
    assert (matrix, -matrix) == (stored([[0, 0], [-45, -22]]), stored([[0, 0], [45, 22]]))
