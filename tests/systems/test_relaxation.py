"""The polynomial with unknown coefficients takes the field's true value, and the sign tests are sound."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from fracverify.checker.lyapunov.positivity import require_all, sign_statements
from fracverify.checker.lyapunov.relaxation import STYLES, Relaxation
from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import REAL_LINE, ZERO, Interval, at_least
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse, parse_condition
from fracverify.expressions.polynomials import polynomial
from fracverify.expressions.ranges import enclose
from fracverify.expressions.tree import Name
from fracverify.models.kinds.system import System

NAMES = {name: Name(name) for name in "xyza"}
FIELDS = [
    "x/(2 + sin(t)) - a*y/3 + (a - 1)^2*sin(t)*cos(t)",
    "x^2*y - (x - y)^3",
    "tanh(2*x - y + 1)",
    "exp(cos(x))*sin(t)",
    "x*cos(y)",
    "x/(3 + sin(y)) + 2/(3 + y)",
    "cos(y)*(x - 1)",
    "(x - 1)/(3 + sin(y))",
    "(2 + cos(x))/(y + 9)",
    "sin(x)*cos(y) + sin(x)",
    "cos(y) + x*cos(y)",
    "max(x, y + 1)",
    "x^25/1e9",
    "x(t - 1) - 2*x(t - 2) + 3*x(t - 1/2 - 1/2) + tanh(y(t - 1))",
]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "centre",
    [
        *(pytest.param(point, marks=pytest.mark.slow) for point in (ZERO, Interval.point(1))),
        Interval(Fraction(1), Fraction(2)),
    ],
)
@pytest.mark.parametrize("field", FIELDS)
def test_the_true_field_lies_in_the_relaxed_one(field, centre, style):
    keys = {"time": "continuous", "order": 0.5, "states": ["x", "y"], "parameters": {"a": "0 .. 2"}}
    model = System(field=[field, "a"], **keys)
    relaxation = Relaxation(model, [centre, ZERO], [Interval(Fraction(-1), Fraction(1))] * 2, style)
    whole, change = (entries[0].to_expr() for entries in (relaxation.field(), relaxation.differences()))
    for x, y, time, middle in itertools.product((-1, 0.5), (-0.25, 1), (0, 4.5), {centre.lo, centre.hi}):
        errors = {"x": x, "y": y}
        for lag, names in zip(relaxation.lags, relaxation.past, strict=True):
            errors |= {name.name: e / (1 + lag.value) for name, e in zip(names, (x, y), strict=True)}
        states = {"x": (0, 0), "y": (1, 0)} | {d.name: (d.state, d.lag.value) for d in model.form.delayed}
        here, there = (
            evaluate(
                model.form.field[0],
                {"t": time, "a": 2}
                | {
                    n: float((middle, 0)[i] + moved * (x, y)[i] / (1 + lag)) for n, (i, lag) in states.items()
                },
            )
            for moved in (1, 0)
        )
        box = relaxation.unknowns | {name: Interval.point(error) for name, error in errors.items()}
        for expr, value in [(whole, here)] + [(change, here - there)] * (style != "values"):
            span = enclose(expr, box)
            assert span.lo - 1e-9 <= value <= span.hi + 1e-9


@pytest.mark.parametrize(
    "text", ["-(x - 2*y)^3/4 + x*(y + 1)", "x^-1 + x^0.5*y^0 + x/y + abs(x)^2", "x^24 - x^25"]
)
def test_multiplying_out_keeps_the_value(text):
    expr, point = parse(text, NAMES), {"x": 1.25, "y": -0.5}
    assert np.isclose(evaluate(polynomial(expr).to_expr(), point), evaluate(expr, point))


def test_a_long_polynomial_keeps_each_term():
    assert evaluate(polynomial(parse("(x - y + 2)^9", NAMES)).to_expr(), {"x": 1, "y": 1}) == 512


def span(lo, hi):
    return Interval(Fraction(lo), Fraction(hi))


@pytest.mark.parametrize(
    ("slack", "a", "holds"),
    [
        ("a*x^2", at_least(0), True),
        ("-a*x^2", -at_least(0), True),
        ("a*x^2", span(-1, 1), False),
        ("-a*x^2", span(-1, 1), False),
        ("x^2 - a*x^2", at_least(0), False),
        ("x^2 + a*x^2", -at_least(0), False),
        ("x^2 + a*x", REAL_LINE, False),
        ("-x^2 + a*0", REAL_LINE, False),
        ("a*(x - y)^2", at_least(0), True),
        ("a*(x - y)^2 - x^2", at_least(0), False),
        ("a*(x^2 - y^2)", span(0, 1), False),
        ("a*(y^2 - x^2)", span(-1, 0), False),
        ("a*(x^2 + x*y)", span(0, 1), False),
        ("a*(x^2*y)", span(0, 1), False),
        ("(a^2 - 1)*x^2", span(-1, 2), False),
        ("(4 - a^2)*x^2", span(-1, 2), True),
        ("(3 - a^2)*x^2", span(-1, 2), False),
        ("(1 - a/2)*x^2", span(0, 3), False),
        ("-abs(x)", ZERO, False),
        ("1 - abs(x)", ZERO, False),
        ("x^2 - abs(x)", ZERO, False),
        ("x^2 - x^4/9", ZERO, False),
        ("x^2 + x^3", ZERO, False),
        ("x^2 + 2*x + 1", ZERO, True),
        ("x^2 + 2*x + 0.99", ZERO, False),
        ("x^2 + y^2 + 2.01*x*y", ZERO, False),
        ("x*y", ZERO, False),
    ],
)
def test_the_sign_for_every_value_of_an_unknown(slack, a, holds):
    steps = sign_statements("", polynomial(parse(slack, NAMES)), {"a": a}, {})
    if holds:
        assert require_all(steps) == ("", False)
    else:
        with pytest.raises(Rejected, match="not proved"):
            require_all(steps)


@pytest.mark.parametrize(
    ("slack", "holds"),
    [
        ("x^2*(2 - y)", True),
        ("x^2*(1.9 - y)", False),
        ("x^2*(1 + y)", True),
        ("x^2*(0.9 + y)", False),
        ("x^2*(4 - y^2)", True),
        ("x^2*(3.9 - y^2)", False),
        ("x^2*(2 + y*z)", True),
        ("x^2*(3.9 - y*z)", False),
    ],
)
def test_the_matrix_test_uses_both_ends_of_the_box(slack, holds):
    box = dict.fromkeys("yz", span(-1, 2))
    ((_, settled),) = sign_statements("", polynomial(parse(slack, NAMES)), {}, box)
    assert settled == holds


def test_an_unbounded_unknown_whose_factor_vanishes_leaves_the_rest_to_test():
    slack, flat = polynomial(parse("a*y - x^2", NAMES)), parse_condition("y == 0", NAMES)
    with pytest.raises(Rejected, match="not proved"):
        require_all(sign_statements("", slack, {"a": REAL_LINE}, {}, [flat]))


def test_many_cofactors_are_bounded_by_their_magnitudes():
    names = {name: Name(name) for name in "abcdefghi"}
    slack = polynomial(parse("a^2*(7.9 + b + c + d + e + f + g + h + i)", names))
    assert not next(sign_statements("", slack, {}, dict.fromkeys(names, span(-1, 0))))[1]


def test_too_many_corners_are_refused_and_not_left_out():
    names = {name: Name(name) for name in "xyabcdefghijk"}
    slack = polynomial(parse("99*(x^2 + y^2) + x*y*(a+b+c+d+e+f+g+h+i+j+k)", names))
    with pytest.raises(Rejected, match="corners"):
        require_all(sign_statements("", slack, dict.fromkeys("abcdefghijk", span(0, 1)), {}))
