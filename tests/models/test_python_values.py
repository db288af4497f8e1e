from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from scipy import sparse

import fracverify as fv
from fracverify.exact.intervals import Interval
from fracverify.expressions.parser import parse
from fracverify.expressions.ranges import value_range
from fracverify.expressions.tree import Name
from fracverify.models.values import plain_data

x = sympy.Symbol("x")


def linear(matrix):
    return fv.Linear(time="continuous", order=0.8, matrix=matrix)


@pytest.mark.parametrize(
    "formula",
    [
        *(sympy.Heaviside(x, at_zero) for at_zero in (sympy.S.Half, 0, 1, sympy.Rational(1, 3))),
        1 / (1 + sympy.Heaviside(1 - x)) ** 2,
        -sympy.Mod(x, 3) * sympy.ceiling(x / 2) + 2 ** sympy.frac(x),
        sympy.Max(x, 1, -x) - sympy.Abs(x) * sympy.sign(x),
        sympy.log(x + 3, 2, evaluate=False) ** 2,
        sympy.E**x / sympy.GoldenRatio + sympy.pi * sympy.E,
        sympy.erfc(x) / sympy.sec(x) + sympy.cot(x + 3) ** 2 - sympy.coth(x + 3) * sympy.factorial(x + 3),
        sympy.Float(-1e-30) * x - sympy.Float(0.25) ** x,
    ],
    ids=str,
)
def test_a_sympy_formula_has_the_values_that_sympy_gives(formula):
    read = parse(plain_data(formula), {"x": Name("x")})
    for point in map(Fraction, ("-2.5", "0", "1", "1.25")):
        span = value_range(read, {"x": Interval.point(point)})
        assert float(span.middle) == pytest.approx(float(formula.subs(x, point)), abs=1e-9)


def test_long_floats_keep_their_digits():
    near_one = 1 + Fraction(1, 10**45)
    with mpmath.workdps(50):
        decimal, binary, tenth = 1 + mpmath.mpf("1e-45"), 1 + mpmath.mpf(2) ** -100, mpmath.mpf("0.1")
    assert Fraction(plain_data(decimal)) == near_one
    assert Fraction(plain_data(binary)) == 1 + Fraction(1, 2**100)
    assert Fraction(plain_data(tenth)) == Fraction(plain_data(mpmath.mpf("0.1"))) == Fraction(1, 10)
    assert linear([[sympy.Float(sympy.Rational(near_one), 50)]]) == linear([[near_one]])
    assert linear([[sympy.Float(1 - 2**-53)]]) == linear([[1 - Fraction(1, 2**53)]])
    longest = np.nextafter(np.longdouble(1), 2)
    assert np.longdouble(str(float(Fraction(plain_data(longest)) - 1))) + 1 == longest


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "convert",
    [np.matrix, np.ma.array, np.float32, np.complex64, sparse.csr_array, sympy.Matrix, mpmath.matrix],
)
def test_arrays_of_any_library_are_the_same_matrix(convert):
    rows = [[0.1, -2.0], [0.0, 3.5]]
    assert linear(convert(rows)) == linear(rows)


def test_an_array_of_truth_values_is_a_graph():
    assert linear(np.eye(2) > 0) == linear("[1 0; 0 1]")


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (np.ma.masked_less([[-1.0]], 0), "masked"),
        ([[np.ma.masked]], "masked"),
        ([[1j]], "not real"),
        ([[sympy.I]], "not real"),
        ([[True]], "not a finite number"),
        ([[np.True_]], "not a finite number"),
        ([[np.timedelta64(5, "ms")]], "not a number"),
        ([[mpmath.inf]], "not a finite number"),
        ([[sympy.Symbol("pi")]], "Rename"),
        ([[sympy.Symbol("1+2") * 3]], "Rename"),
        ([[sympy.oo]], "`oo`"),
        ([[sympy.sinc(x)]], "`sinc`"),
        ([[sympy.Piecewise((1, x > 0), (0, True))]], "`Piecewise`"),
    ],
)
def test_a_value_with_no_faithful_text_is_refused(value, named):
    with pytest.raises(fv.InputError, match=named):
        linear(value)


def test_a_number_has_one_reading_beside_a_name_e(write):
    keys = (
        'kind = "linear"\ntime = "continuous"\norder = 0.8\nmatrix = {}\n[parameters]\ne = 1\nE = 2\ne2 = 3'
    )
    write("1e-12,3e2\n2E+1,1e-7\n", "W.csv")
    expected = linear([[Fraction(1, 10**12), 300], [20, Fraction(1, 10**7)]])
    for matrix in ('"W.csv"', "[[1e-12, 3e2], [2E+1, 1e-7]]"):
        assert fv.load(write(keys.format(matrix))) == expected
