"""Scaled integers must enclose what fractions give, tightly, whether dense or sparse and at any sizes."""

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from scipy.sparse import csr_array

from fracverify.checker.definite import is_definite, is_semidefinite
from fracverify.exact.deferred import Deferred, bounds_of, bounds_with, scaled
from fracverify.exact.intervals import Interval, Unbounded
from fracverify.exact.matrices import Bounds, identity, minus_identity, product, rationals
from fracverify.exact.scaled import Scaled, dense, fractions, upper_product
from fracverify.exact.storage import ExactMatrix

STORAGES = pytest.mark.parametrize("store", [np.array, csr_array])


def drawn(rng, shape, orders=0, filled=0.6):
    """Fractions that no double holds, over so many orders of magnitude."""
    entries = [
        Fraction(int(rng.integers(-(10**17), 10**17)), 3 * 10**16)
        * Fraction(10) ** -int(rng.integers(orders + 1))
        for _ in range(np.prod(shape))
    ]
    return rationals(entry * bool(rng.random() < filled) for entry in entries).reshape(shape)


def enclosure(exact, store=np.array, width=0):
    ends = Scaled.around(exact - abs(exact) * width, exact + abs(exact) * width)
    return Scaled(store(ends.lo), store(ends.hi))


def assert_encloses(found, exact, width=np.inf):
    lo, hi = dense(found.lo), dense(found.hi)
    assert (fractions(lo.ravel()) <= exact.ravel()).all()
    assert (fractions(hi.ravel()) >= exact.ravel()).all()
    assert (hi - lo).max() <= width


@STORAGES
@pytest.mark.parametrize("orders", [0, 30, 400])
@pytest.mark.parametrize("size", [1, 4, 17])
def test_operations_enclose_the_exact_result(store, orders, size):
    rng = np.random.default_rng(size + orders)
    x, y, v = drawn(rng, (size, size), orders), drawn(rng, (size, size), orders), drawn(rng, (size,), orders)
    a, b = enclosure(x, store), enclosure(y, store)
    assert_encloses(a + b, x + y, 1e-13)
    assert_encloses(a - enclosure(y), x - y, 1e-13)
    assert_encloses(-a.T * v, -x.T * v, 1e-13)
    assert_encloses(enclosure(abs(x), store) * abs(v), abs(x * v), 1e-13)
    assert_encloses(a.plus_diagonal(v), x + identity(size) * v, 1e-13)
    assert_encloses(a @ b, product(x, y), 1e-10)
    assert_encloses(a @ enclosure(y), product(x, y), 1e-10)
    assert_encloses(a.gram(), product(x, x.T), 1e-10)
    diagonal = identity(size) * v
    assert_encloses(enclosure(diagonal, store) @ a, product(diagonal, x), 1e-13)
    assert_encloses(a @ enclosure(diagonal, store), product(x, diagonal), 1e-13)
    sums, exact = upper_product(a.magnitude, enclosure(abs(v)).hi), abs(x) @ abs(v)
    assert (fractions(sums) >= exact).all()
    assert np.allclose(sums, exact.astype(float), rtol=1e-12, atol=1e-130)


@STORAGES
def test_wide_operands_are_enclosed_at_their_corners(store):
    x = abs(drawn(np.random.default_rng(0), (6, 6)))
    wide, far = enclosure(x, store, fmpq(3)), 4 * x
    assert_encloses(wide @ wide, product(far, far))
    assert_encloses(wide * wide, -2 * x * far)
    middle, radius = (fractions(dense(part.lo).ravel()) for part in wide.centred())
    assert (middle + radius >= far.ravel()).all()
    assert (middle - radius <= -2 * x.ravel()).all()


def test_too_large_a_number_is_refused():
    large = enclosure(rationals([10**100]))
    for overflow in (lambda: large * large, lambda: enclosure(rationals([10**400]))):
        with pytest.raises(Unbounded):
            overflow()


def laplacian(size, least):
    """Of a ring, with its least eigenvalue moved from 0 to `least`."""
    shift = np.roll(identity(size), 1, axis=0)
    return (2 + least) * identity(size) - shift - shift.T


@STORAGES
@pytest.mark.parametrize("orders", [0, 40])
@pytest.mark.parametrize(
    ("least", "verdict"),
    [(fmpq(1, 10**4), True), (fmpq(0), None), (fmpq(-1, 10**20), None), (fmpq(-1, 10**4), False)],
)
def test_definiteness_at_the_edge(store, orders, least, verdict):
    size = 260 if store is csr_array and not orders else 30
    ring, scales = laplacian(size, fmpq(0)), rationals(10 ** (i * orders // size) for i in range(size))
    matrix = (product(ring, ring) + least * identity(size)) * scales * scales[:, None]
    assert is_definite(lambda: enclosure(matrix, store)) is verdict


def test_an_enclosure_with_an_indefinite_member_is_not_definite():
    matrix = laplacian(30, fmpq(1, 100))
    assert is_semidefinite(matrix)
    assert is_definite(lambda: enclosure(matrix, width=fmpq(1, 1000)))
    assert not is_definite(lambda: enclosure(matrix, width=fmpq(1, 390)))


def test_deferred_bounds_agree_with_plain_ones():
    rng, size = np.random.default_rng(1), 33
    x, y, v = drawn(rng, (size, size)), drawn(rng, (size, size)), drawn(rng, (size,))
    lo, hi = y.copy(), y.copy()
    lo[0, 0], hi[0, 0], lo[2, 1], hi[2, 1] = fmpq(-1), fmpq(2), fmpq(0), fmpq(1, 3)
    spans = Bounds.of([Interval(Fraction(-1), Fraction(2)), Interval(Fraction(0), Fraction(1, 3))])
    large = (
        bounds_of(ExactMatrix.from_dense(x)),
        bounds_with(ExactMatrix.from_dense(y), [(0, 0), (2, 1)], spans),
    )
    slopes, nothing = Bounds(v, v + 1), Bounds(0 * v, 0 * v)
    for build in (
        lambda a, b: a - b * slopes,
        lambda a, b: minus_identity(slopes * a) + Bounds(x, x),
        lambda a, b: a + b * nothing,
        lambda a, b: b.plus_diagonal(slopes),
    ):
        found, plain = build(*large), build(Bounds(x, x), Bounds(lo, hi))
        assert isinstance(found, Deferred)
        assert found.is_exact == plain.is_exact
        assert np.array_equal([found.lo, found.hi], [plain.lo, plain.hi])
        assert np.array_equal(found.diagonal().hi, plain.hi.diagonal())
        assert np.allclose(found.floats, plain.floats)
        assert_encloses(scaled(found), plain.lo)
        assert_encloses(scaled(found), plain.hi)
        for bounds in (found, plain):
            arrays = [
                bounds.lo,
                bounds.hi,
                bounds.middle,
                bounds.radius,
                *bounds.floats,
                bounds.diagonal().lo,
            ]
            assert not any(array.flags.writeable for array in arrays)
