"""Counterexamples with no closed form: their existence, enclosures and bounds, against second methods."""

from dataclasses import replace
from fractions import Fraction

import mpmath
import pytest

import fracverify as fv
from fracverify.expressions.tree import number
from fracverify.lemmas import pulses
from fracverify.lemmas.equation_search import QUICK, by_equations
from fracverify.lemmas.reasoner import Work
from fracverify.lemmas.systems import EqualityCase
from fracverify.lemmas.volterra import EnclosedSolution

ONE, HALF = Fraction(1), Fraction(1, 2)


def case_of(lemma):
    statement = lemma.statement.pinned({"alpha": HALF})
    return EqualityCase.of(statement, dict.fromkeys(statement.functions, ONE), last=False)


def decay(z):
    """E(z) at order 1/2 and time 1."""
    return mpmath.exp(z**2) * mpmath.erfc(-z)


@pytest.mark.parametrize(
    ("equations", "level", "expected"),
    [
        ("D(x) == -2*x + sup(x, 1)", 1, (decay(-2) + 1) / 2),
        ("D(x) == x/2", 1, decay(0.5)),
        ("D(x) == -y; D(y) == x", 1, decay(1j).real - decay(1j).imag),
        ("D(x) == -x + delayed(x, 2)", 3, 3 - 2 * decay(-1)),
        ("D(x, 1) == -x^3", 1, 3**-0.5),
        ("D(x, 1) == -delayed(x, 1/2)", 1, 1 / 8),
        ("D(x, 1) == -sup(x, 1/2)", 1, 1 / 8),
        ("D(x, 1) == cos(t)*x", 1, mpmath.exp(mpmath.sin(1))),
    ],
)
def test_an_enclosure_holds_the_closed_form(equations, level, expected, lemma_of):
    case = case_of(lemma_of(f"c | x {'y' * ('y)' in equations)} | | {equations} | | | x < 9"))
    case = replace(case, levels={**case.levels, "x": Fraction(level)})
    solution = EnclosedSolution(case.statement, {"alpha": HALF}, case, Fraction(1, 40))
    found = solution.function("x", [solution.advance() for _ in range(40)][-1])
    assert found.lo - 1e-14 <= float(expected) <= found.hi + 1e-14
    assert found.radius < 0.2


@pytest.mark.parametrize(
    ("line", "exists"),
    [
        ("c | x | | D(x) == 3*x", True),
        ("c | x | | D(x) == -x^2", True),
        ("c | x | | D(x) == x^2", False),
        ("c | x | | D(x) == -sqrt(x)", True),
        ("c | x | | D(x) == -sqrt(x) - 1", False),
        ("c | x | | D(x) == 1/(1 - t)", False),
        ("c | x | | D(x) == delayed(x, 1 - t)", False),
        ("d | x | | D(x) == x/2", True),
        ("d | x | | D(x) == x", False),
    ],
)
def test_a_solution_must_exist_for_ever(line, exists, lemma_of):
    assert (case_of(lemma_of(f"{line} | | | x < 9")).proved(Work()) is not None) is exists


@pytest.mark.parametrize("order", [0.1, 0.5, 0.9])
def test_the_integral_of_the_pulses_stays_below_its_bound(order):
    """Each pulse is raised to a box, whose integral is known."""
    bound = pulses._mass(number(Fraction(str(order))))
    for n in range(1, 30):
        t = mpmath.mpf(2**n + 1)
        boxes = sum((t - 2**k) ** order - (t - 2**k - 1) ** order for k in range(1, n + 1))
        tail = t**order * mpmath.hyp1f1(1, order + 1, -t)
        assert 1 < (boxes + tail) / mpmath.gamma(1 + order) < float(bound)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "c | f | | f >= 0; integral(f) <= 1; abs(D(f, 1)) <= 1 | | | limit(f) == 0",
        "c | f | | f >= 0; frac_integral(f) <= 1; D(f, 1) <= 0 | | | limit(f) == 0",
        "c | V | | V >= 1/1000000; D(V) <= -sqrt(V) | | | t >= 1 implies V == 0",
    ],
)
def test_an_example_that_breaks_an_assumption_is_no_counterexample(line, lemma_of):
    assert by_equations(lemma_of(line).statement, Work(), QUICK) is None


def test_the_halanay_counterexample_agrees_with_the_closed_form():
    example = fv.prove("halanay-difference").counterexample
    alpha, a, b, tau = map(float, example.values.values())
    time, value, bound = example.rows[-1]
    root = float(Fraction(time)) ** 0.5
    assert alpha == 0.5
    assert Fraction(time) <= tau
    assert float(value[1:]) == pytest.approx(b / a + (1 - b / a) * decay(-a * root), rel=1e-8)
    assert float(bound[1:]) == pytest.approx(decay((b - a) * root), rel=1e-8)
    assert float(value[1:]) > float(bound[1:])
