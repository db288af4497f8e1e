"""Enclosures of a field and of its zeros, against values worked out by hand."""

from fractions import Fraction

import pytest

import fracverify as fv
from fracverify.checker.equilibria.points import Point
from fracverify.checker.equilibria.steady import steady_field, vanishes
from fracverify.checker.equilibria.zeros import require_zero
from fracverify.checker.rule import Ledger, Rejected
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds


def spans(*ends):
    return [Interval(Fraction(str(lo)), Fraction(str(hi))) for lo, hi in ends]


def square(*ends):
    flat = Bounds.of(spans(*ends))
    return Bounds(flat.lo.reshape(2, 2), flat.hi.reshape(2, 2))


def listed(bounds):
    return list(zip(*(end.ravel().tolist() for end in bounds.floats), strict=True))


@pytest.mark.parametrize(("entry", "first"), [(-2, (-2, 1)), ("-3 .. -2", (-6, 1))])
def test_the_values_of_a_linear_network(entry, first):
    field = steady_field(fv.Linear(time="continuous", order=1, matrix=[[1, entry], [5, 0]], input=[5, -1]))
    assert listed(field.values(spans((1, 2), (3, 4)))) == [first, (4, 9)]


def test_the_jacobian_of_a_cohen_grossberg_network():
    model = fv.CohenGrossberg(
        order=1, amplification="x + 1", behaviour="x^2", weights=[[0, 3], [1, 0]], activation="2*x", input=1
    )
    field, box = steady_field(model), spans((1, 2), (3, 4))
    assert listed(field.values(box)) == [(15, 24), (-13, -4)]
    assert listed(field.jacobians(box)[None]) == [(-12, -4), (12, 18), (8, 10), (-40, -24)]


@pytest.mark.parametrize(
    ("formula", "smooth", "kinked"),
    [
        ("abs(x - 1)", (0, 0.9), (0, 1)),
        ("max(x, 1)", (-2, 0), (0, 2)),
        ("floor(x)", (1.1, 1.9), (0.9, 1.1)),
        ("floor(x)", (1.1, 1.9), (1, 1.1)),
        ("asin(x)", (-0.9, 0.9), (-1, 0)),
        ("x^(1/2)", (0.1, 1), (0, 1)),
        ("x^x", (0.1, 1), (0, 1)),
        ("x^3 + abs(x - 5)", (-1, 1), (4, 6)),
    ],
)
def test_where_a_field_is_smooth(formula, smooth, kinked):
    field = steady_field(fv.System(time="continuous", order=1, states=["x"], field=[formula]))
    assert [field.is_smooth(spans(ends)) for ends in (smooth, kinked)] == [True, False]


def test_every_end_of_every_entry_must_vanish():
    assert vanishes(Bounds.of(spans((0, 0), (0, 0))))
    assert not any(vanishes(Bounds.of(spans((0, 0), ends))) for ends in ((-1, 0), (0, 1)))


def test_a_point_reaches_both_ways():
    small, large = Point((Fraction(0),), Fraction(1)), Point((Fraction(3),), Fraction(2))
    assert large.box == spans((1, 5))
    assert not small.is_apart_from(large)
    assert not large.is_apart_from(small)


def test_krawczyk_takes_the_worst_row_value_and_slope():
    values, slopes = Bounds.of(spans((0, 0), (0, 0.5))), square((1, 1), (0, 0), (0, 0), (1, 3))
    # With the value 1/2 and the slope 1, the zero is 1/2 away.
    assert 0.5 <= require_zero(values, slopes, Fraction("0.51"), Ledger()) < 0.501
    with pytest.raises(Rejected, match="keeps the box"):
        require_zero(values, slopes, Fraction("0.49"), Ledger())


@pytest.mark.parametrize(("slope", "reason"), [((0, 2), "kappa < 1"), ((-1, 1), "singular")])
def test_krawczyk_needs_slopes_of_one_sign(slope, reason):
    with pytest.raises(Rejected, match=reason):
        require_zero(
            Bounds.of(spans((0, 0), (0, 0))), square((1, 1), (0, 0), (0, 0), slope), Fraction(1), Ledger()
        )
