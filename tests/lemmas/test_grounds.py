"""The facts given to z3, and the arithmetic that confirms counterexamples, against second methods."""

import random
from fractions import Fraction

import mpmath
import pytest

from fracverify.exact.intervals import Interval
from fracverify.expressions.tree import Name, call, number
from fracverify.lemmas import facts
from fracverify.lemmas.curves import CurveExample
from fracverify.lemmas.enclosures import enclosure
from fracverify.lemmas.evaluation import BEGINNING, Evaluation, When
from fracverify.lemmas.language import ALPHA, MEM, ML, PREV, D, E, F
from fracverify.lemmas.lyapunov import decay_bounds
from fracverify.lemmas.paths import Equation, LinearPiece, ramp
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.sequences import Recurrence, SequenceExample
from fracverify.lemmas.subdivision import Subdivision

HALF, ONE = Fraction(1, 2), Fraction(1)
POINTS = [Fraction(text) for text in ["-3", "-1", "-1/2", "0", "1/4", "1/2", "1", "3/2", "2", "3"]]
X = Name("x")


def arguments(function, chance):
    if function in (E, F):
        return chance.choice([-2, -HALF, 0, HALF, 3]), chance.randrange(4), Fraction(3, 5)
    if function == ML:
        return chance.choice([HALF, 1, 2]), chance.choice([HALF, 1, 1, 3 * HALF]), chance.choice(POINTS)
    return [chance.choice(POINTS) for _ in range(2 if function == "^" else 1)]


@pytest.mark.parametrize(("time", "function"), [("d", E), *(("c", function) for function in facts._OF_ONE)])
def test_no_fact_fails(time, function, lemma_of):
    statement, chance = lemma_of(f"{time} | | | | | | 0 < 1").statement, random.Random(1)
    theory, decided = facts.Facts(statement), 0
    for _ in range(25 if function in (E, ML, "^") else 8):
        values, nodes = {}, []
        for i in range(3):
            given = {f"a{i}{j}": Fraction(value) for j, value in enumerate(arguments(function, chance))}
            values |= given
            nodes.append(call(function, *map(Name, given)))
        stated = [*theory.facts(nodes), *theory._stated(facts._OF_THREE.get(function, ""), *nodes)]
        stated += theory._stated(";".join(facts._OF_ML.values()), nodes[0]) if function == ML else []
        stated += theory._stated(facts._RISING_INTEGRAL, nodes[0]) if function == F else []
        truths = [Evaluation(statement, values).truth([fact], BEGINNING) for fact in stated]
        assert False not in truths, values
        decided += truths.count(True)
    assert decided > 20


@pytest.mark.parametrize("orders", [(0, HALF), (Fraction(3, 10), Fraction(2, 5)), (HALF, 1)])
@pytest.mark.parametrize("z", [-2, -HALF, HALF, ONE])
def test_the_enclosure_over_orders_holds_the_series(orders, z):
    low, high = map(Fraction, orders)
    found = enclosure(call(ML, ALPHA, 1, z), {"alpha": Interval(low, high)})
    for order in (max(low, Fraction(3, 10)), high):
        with mpmath.workdps(30):
            a = mpmath.mpf(order.numerator) / order.denominator
            value = float(sum(mpmath.mpf(float(z)) ** k * mpmath.rgamma(a * k + 1) for k in range(250)))
        assert found.lo - 1e-12 <= value <= found.hi + 1e-12
    assert found.lo > 0
    assert z > 0 or found.hi < 1


@pytest.mark.parametrize(("premise", "expected"), [("x > 0", True), ("x + y > 0", False)])
def test_a_strict_bound_may_touch_only_on_a_face_that_is_ruled_out(premise, expected, lemma_of):
    line = f"| | x y | 0 <= x <= 1; 0 <= y <= 1; {premise} | | | sin(x) + y*x > 0"
    assert Subdivision(lemma_of(line).statement, Work(), effort=2000).proves() is expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("D(x) == -x; D(y) == -y | x == prev(y)/2; y == 0", True),
        ("D(x) == -x; D(y) == -y/2 | x == prev(y)/2; y == 0", False),
        ("D(x) == -x; D(y) == -y | x == prev(y); y == 0", False),
    ],
)
def test_a_measure_must_decay_between_impulses_and_at_them(rules, expected, lemma_of):
    statement = lemma_of(f"d | x y | | | {rules} | x^2 + y^2 <= 2*initial(x^2 + y^2)*E(-2)").statement
    assert bool(list(decay_bounds(Reasoner(statement, Work())))) is expected


def test_a_measure_has_no_bound_past_the_pole(lemma_of):
    statement = lemma_of("d | x y | | D(x + y) <= 2*(x + y) | | | x + y <= initial(x + y)*E(2)").statement
    assert not list(decay_bounds(Reasoner(statement, Work())))


@pytest.mark.parametrize(("memory", "first"), [("keep", 0), ("restart", 1)])
def test_the_enclosure_of_d_holds_the_integral(memory, first, lemma_of):
    statement = lemma_of(f"{memory} | x | | | | x < 9 | x < 9").statement
    knots = [BEGINNING, When(ONE, True), When(2 * ONE)]
    path = ramp(knots, [0 * ONE, ONE, 2 * ONE], LinearPiece(-HALF, 0 * ONE))
    found = CurveExample(statement, {"alpha": Fraction(1, 3)}, knots, {"x": path}).slope(
        X**2, ONE / 3, When(3 * ONE)
    )
    slopes = [lambda s: 2 * s, lambda s: 5 * (2.5 * s - 3)]
    parts = [mpmath.quad(lambda s, k=k: slopes[k](s) * (3 - s) ** (-1 / 3), [k, k + 1]) for k in (0, 1)]
    assert float(found.lo) == float(found.hi) == pytest.approx(sum(parts[first:]) / mpmath.gamma(2 / 3))


def test_a_long_run_holds_the_exact_values(lemma_of):
    statement = lemma_of("d | x | | | | | x < 9").statement
    run = SequenceExample(
        statement, {"alpha": HALF, "x@0": ONE}, 0, Recurrence({"x": call(MEM, X, HALF) / Fraction(3, 2)})
    )
    assert run.function("x", When(4 * ONE)).lower == Fraction(289, 648)
    assert 0 in run.value(call(D, X, HALF) + X / 2, When(60 * ONE))
    difference = run.value(X - call(E, -HALF, 60, HALF), When(60 * ONE))
    assert 0 in difference
    assert difference.radius < 1e-25


@pytest.mark.parametrize(
    ("assume", "law", "expected"),
    [
        ("x >= 0; D(x) <= -x", Recurrence({"x": number(0)}), True),
        ("x >= 0; D(x) <= -x", Recurrence({"x": call(PREV, X)}), False),
        ("x >= 0; x <= prev(x) - 1/1000", Recurrence({"x": call(PREV, X) - Fraction(1, 1000)}), False),
        ("x == 1/(5 - t) or t < 2", Recurrence({"x": number(1) / (number(5) - Name("t"))}), False),
        ("x^2 == prev(x) - 3", Recurrence({}, root=X**2 - call(PREV, X) + 3), False),
        ("x^3 == prev(x) - 3", Recurrence({}, root=X**3 - call(PREV, X) + 3), True),
    ],
)
def test_a_sequence_must_be_able_to_go_on(assume, law, expected, lemma_of):
    statement = lemma_of(f"d | x | | {assume} | | | x < 0").statement
    assert (
        SequenceExample(statement, {"alpha": HALF, "x@0": ONE}, 0, law).keeps_assumptions(Work()) is expected
    )


@pytest.mark.parametrize(
    ("between", "at", "expected"),
    [
        ("D(x) <= -x; x > 0", "x <= prev(x)/2", True),
        ("D(x) <= -x; x > 1e-9", "x <= prev(x)/2", False),
        ("D(x) <= -1.01*x", "x <= prev(x)/2", False),
        ("D(x) <= -x", "x < prev(x)/2", False),
        ("x < 1", "x <= prev(x)", False),
    ],
)
def test_a_curve_must_meet_the_assumptions_for_ever(between, at, expected, lemma_of):
    statement = lemma_of(f"restart | x | | | {between} | {at} | x < 0").statement
    knots = [BEGINNING, When(ONE, True)]
    path = Equation(-ONE, [0 * ONE] * 2, HALF, restarts=True).solution(
        "x", knots, ONE, LinearPiece(HALF, 0 * ONE)
    )
    assert CurveExample(statement, {"alpha": HALF}, knots, {"x": path}).keeps_assumptions(Work()) is expected
