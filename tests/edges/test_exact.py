"""The short cuts of large exact matrices, against plain fractions."""

from fractions import Fraction

import numpy as np
import pytest

from fracverify.exact.matrices import rationals
from fracverify.exact.scaled import Scaled
from fracverify.exact.storage import ExactMatrix


def stored(rows):
    return ExactMatrix.from_dense(np.array(rows, float))


def test_a_product_with_a_factor_of_either_sign_reaches_its_corners():
    product = Scaled(np.array([1.0]), np.array([2.0])) * Scaled(np.array([-3.0]), np.array([-1.0]))
    assert product.lo[0] <= -6 and product.hi[0] >= -1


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
