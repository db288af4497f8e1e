"""Allowances for rounding, against mpmath. The inputs are exact doubles, so nothing else hides an error."""

import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from fracverify.checker.loop.solving import norms_by_squaring, solved
from fracverify.checker.spectra.discs import disc_enclosures
from fracverify.checker.spectra.float_balls import PI, FloatBalls, modulus
from fracverify.checker.spectra.invertible import MatrixSets
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, rationals

precise = np.vectorize(mpmath.mpc, otypes=[object])


@pytest.fixture(autouse=True)
def _fifty_digits():
    with mpmath.workdps(50), np.errstate(all="ignore"):
        yield


def drawn(seed, *shape):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]


def assert_holds(balls, values):
    misses = abs(precise(balls.middle) - values)
    assert (misses <= balls.radius).all()
    assert misses.max() > 0
    assert balls.radius.max() < 1e-5 * abs(values).max()


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.matmul])
@pytest.mark.parametrize("scale", [1, 1e-170])
def test_two_operands(operation, scale):
    left, right = drawn(0, 12, 12), drawn(1, 12, 12)
    found = operation(FloatBalls.exact(scale * left), FloatBalls.exact(scale * right))
    misses = abs(precise(found.middle) - operation(precise(scale * left), precise(scale * right)))
    assert (misses <= found.radius).all()
    assert misses.max() > 0


@pytest.mark.parametrize(
    ("name", "function"), [("reciprocal", lambda z: 1 / z), ("exp", mpmath.exp), ("log", mpmath.log)]
)
def test_one_operand(name, function):
    points = (drawn(2, 60) + 4) * np.geomspace(1e-3, 30, 60)
    found = getattr(FloatBalls.exact(points), name)()
    assert_holds(found, np.array([function(z) for z in precise(points)]))


def test_sums_moduli_and_conversions():
    terms = drawn(3, 8, 200)
    assert_holds(FloatBalls.exact(terms).sum(1), precise(terms).sum(axis=1))
    assert (modulus(terms) >= abs(precise(terms))).all()
    thirds = FloatBalls.of(Interval.point(Fraction(k, 3)) for k in (1, 2, 10**9))
    assert_holds(thirds, np.array([mpmath.mpf(k) / 3 for k in (1, 2, 10**9)]))
    assert abs(mpmath.pi - mpmath.mpc(complex(PI.middle))) <= float(PI.radius)


@pytest.mark.parametrize("steps", [0, 3, 11])
def test_the_norm_of_a_column_leaves_no_slack_but_the_allowance(steps):
    columns = drawn(4, 200, 9, 1)
    lengths = [mpmath.sqrt(sum(abs(entry) ** 2 for entry in column.ravel())) for column in precise(columns)]
    assert (norms_by_squaring(columns, steps) >= np.array(lengths)).all()


def test_a_solution_of_an_ill_conditioned_system():
    places = np.arange(6)
    matrix, right = 1 / (1 + places[:, None] + places) + 0j, drawn(5, 6, 1)
    sets = MatrixSets(FloatBalls.exact(matrix[None]), [], np.zeros((1, 0)))
    exact = mpmath.lu_solve(mpmath.matrix(matrix.tolist()), mpmath.matrix(right.tolist()))
    assert_holds(solved(sets, FloatBalls.exact(right[None]), None).whole[0], np.array(exact.tolist()))


def test_discs_in_floats_hold_eigenvalues_that_rounding_moves_far():
    """An integer matrix that is similar to a triangle with 1 to 14 on its diagonal."""
    size, rng = 14, np.random.default_rng(0)
    change = np.tril(rng.integers(-1, 2, (size, size)), -1) + np.eye(size, dtype=int)
    triangle = np.triu(rng.integers(-3, 4, (size, size)), 1) + np.diag(np.arange(1, size + 1))
    matrix = change @ triangle @ np.linalg.inv(change).round().astype(int)
    entries = rationals(matrix.ravel().tolist()).reshape(size, size)
    boxes = [box for cluster in next(disc_enclosures(Bounds(entries, entries))) for box in cluster]
    assert all(any(box.contains(k) for box in boxes) for k in range(1, size + 1))
    assert not all(box.mid() == round(float(box.real.mid())) for box in boxes)
