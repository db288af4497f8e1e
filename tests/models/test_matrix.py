"""Matrix algebra, against NumPy on arrays of Python fractions."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

from fracverify.exact.storage import ExactMatrix
from fracverify.expressions.tree import Name, call, number
from fracverify.models.matrix import Matrix

G = Fraction(7, 3)
NUMBERS = [0, 0, 0, 1, -1, Fraction(1, 3), Fraction(10**40), Fraction(-3, 10**50)]


def drawn(rng, rows, columns):
    """A matrix in one of its storages, and its values at g = G."""
    style = rng.choice(["doubles", "fractions", "formulas", "zero", "ones"])
    if style == "doubles":
        doubles = [
            [rng.choice([0.0, 0.1, -0.1, 1e-300, rng.random()]) for _ in range(columns)] for _ in range(rows)
        ]
        values = np.array([[Fraction(str(entry)) for entry in row] for row in doubles])
        return Matrix(ExactMatrix.from_dense(np.array(doubles)), {}), values
    pool = {"zero": [0], "ones": [0, 1]}.get(style, NUMBERS)
    values = np.array([[Fraction(rng.choice(pool)) for _ in range(columns)] for _ in range(rows)])
    entries = [[number(value) for value in row] for row in values]
    for _ in range(2 if style == "formulas" else 0):
        i, j, shift = rng.randrange(rows), rng.randrange(columns), rng.randrange(3)
        entries[i][j], values[i, j] = Name("g") + shift, G + shift
    return Matrix.from_rows(entries), values


def assert_equal(matrix, values):
    assert not any(matrix.numbers[at] for at in matrix.formulas)
    assert matrix.substituted({"g": number(G)}) == Matrix.from_rows(
        [list(map(number, row)) for row in values]
    )


@pytest.mark.parametrize("seed", range(60))
def test_algebra_is_exact(seed):
    rng = random.Random(seed)
    m, n, k = (rng.randint(1, 4) for _ in range(3))
    (a, x), (b, y), (c, z) = drawn(rng, m, n), drawn(rng, m, n), drawn(rng, n, k)
    rows, columns = rng.choices(range(m), k=3), rng.choices(range(n), k=2)
    assert_equal(a + b, x + y)
    assert_equal(a - b, x - y)
    assert_equal(a - a, 0 * x)
    assert_equal(-a, -x)
    assert_equal(a * b, x * y)
    assert_equal(a * Name("g"), x * G)
    assert_equal(a * Fraction(2, 7), x * Fraction(2, 7))
    assert_equal(a @ c, x @ z)
    assert_equal(a.transposed, x.T)
    assert_equal(a.kron(c), np.kron(x, z))
    assert_equal(Matrix.block([[a, b], [b, a]]), np.block([[x, y], [y, x]]))
    assert_equal(a.take(rows, columns), x[np.ix_(rows, columns)])
    assert_equal(pickle.loads(pickle.dumps(a)), x)
    assert a.nonzero_rows() == np.flatnonzero((x != 0).any(axis=1)).tolist()
    assert a.nonzero_columns() == np.flatnonzero((x != 0).any(axis=0)).tolist()
    assert a.is_zero == (not (x != 0).any())
    assert Matrix.from_entries(a.shape, dict(a.entries())) == a
    assert a.diagonal() == tuple(a[i, i] for i in range(min(m, n)))
    assert np.allclose(a.evaluated({"g": float(G)}), x.astype(float), atol=0)
    assert np.array_equal(a.sparse_floats().toarray(), a.floats)


def test_a_dense_product_is_exact():
    x = np.random.default_rng(0).integers(1, 99, (20, 20))
    a = Matrix(ExactMatrix.from_dense(x / 10), {})
    assert_equal(a @ a, (x @ x).astype(object) * Fraction(1, 100))


def test_a_product_with_zero_keeps_the_domain_of_a_formula():
    partial, zero = Matrix.from_diagonal([call("log", Name("t"))] * 2), Matrix.zeros(2)
    products = [partial @ zero, zero @ partial, partial * zero, partial * 0, zero * partial[0, 0]]
    assert all("t" in product.names for product in [*products, zero.kron(partial), partial.kron(zero)])


def test_shapes_that_do_not_fit_are_refused():
    wide, square = Matrix.zeros(2, 3), Matrix.identity(3)
    for operation in (
        wide.__add__,
        wide.__mul__,
        square.__matmul__,
        lambda other: Matrix.block([[wide, other]]),
    ):
        with pytest.raises(ValueError, match="do not fit"):
            operation(wide if operation == square.__matmul__ else square)


def test_nothing_can_be_written():
    matrix = pickle.loads(pickle.dumps(Matrix.from_diagonal([number(2), Name("g")])))
    for array in (matrix.floats, matrix.numbers, matrix.stored.values, matrix.stored.keys):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(TypeError):
        matrix.formulas[0, 0] = number(1)
