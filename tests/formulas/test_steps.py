"""Each step of an enclosure by itself, against dense samples in floating point."""

import itertools
from fractions import Fraction
from math import inf

import mpmath
import numpy as np
import pytest

from fracverify.exact.intervals import Interval
from fracverify.expressions import subdivision
from fracverify.expressions.calculus import slope_formula
from fracverify.expressions.enclosure import Pass, prepared
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse
from fracverify.expressions.phases import in_phases
from fracverify.expressions.pieces import Piece, SharedWork
from fracverify.expressions.ranges import Undefined, enclose, sector_range, slope_range, value_range
from fracverify.expressions.tails import Tail
from fracverify.expressions.tree import Name

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
NAMES = {name: Name(name) for name in "xyk"}


def span(lo, hi):
    return Interval(*(end if end in (inf, -inf) else Fraction(str(end)) for end in (lo, hi)))


def spans(*ends):
    pairs = itertools.combinations_with_replacement(ends, 2)
    return [span(lo, hi) for lo, hi in pairs if lo != inf and hi != -inf]


def samples(interval, count=121):
    lo, hi = float(max(interval.lo, -40)), float(min(interval.hi, 40))
    inner = [point for point in (-1, 0, 1, 2) if lo < point < hi]
    return np.unique([*np.linspace(lo, hi, count), *np.linspace(lo, min(hi, lo + 2), count // 4), *inner])


def holds(found, values, slack=1e-11):
    assert all(isinstance(end, Fraction) or abs(end) == inf for end in (found.lo, found.hi))
    lo, hi = (float(min(max(end, -(10**300)), 10**300)) for end in (found.lo, found.hi))
    values = np.clip(values, -1e300, 1e300)
    room = slack * (1 + abs(values))
    return bool(np.all((lo <= values + room) & (values - room <= hi)))


def is_sound(enclosure, text, boxes, count=121):
    """Each box is refused, or the formula is real and enclosed on it. Some are not refused."""
    expr, enclosed = parse(text, NAMES), 0
    for box in boxes:
        try:
            found = enclosure(expr, box)
        except Undefined:
            continue
        axes = (np.unique(samples(s).round()) if n == "k" else samples(s, count) for n, s in box.items())
        values = evaluate(expr, dict(zip(box, np.meshgrid(*axes), strict=True)))
        assert holds(found, values) and not (found.is_finite and np.isinf(values).any()), box
        enclosed += 1
    return enclosed > 0


UNARY = "sin cos tan asin acos atan sinh cosh tanh exp log sqrt softplus erf gamma abs sign floor"
POWERS = ["x^0", "x^2", "x^3", "x^-1", "x^-2", "x^1.5", "x^(-1/3)", "x^0.01", "x*x", "pi*x"]


@pytest.mark.parametrize("text", [*(f"{name}(x)" for name in UNARY.split()), *POWERS])
def test_functions_of_one_interval(text):
    ends = spans(-inf, -4.5, -1, -0.6, -0.25, 0, 0.5, 1, 1.4, 1.5, 2.25, 4, inf)
    assert is_sound(enclose, text, [{"x": x} for x in ends])


@pytest.mark.parametrize("text", ["x*y", "x/y", "x^y", "min(x, y)", "max(x, y)", "mod(x, y)"])
def test_functions_of_two_intervals(text):
    boxes = itertools.product(spans(-3, 0, 0.5, 1, 2, inf), spans(-inf, -2, 0, 0.5, 3))
    assert is_sound(enclose, text, [{"x": x, "y": y} for x, y in boxes], count=9)


@pytest.mark.parametrize(
    "text", ["x^k", "mod(k, 3) + x", "mod(k, -3) + x", "mod(k + x, 3)", "mod(k, 1.5) + x"]
)
def test_functions_of_a_whole_number(text):
    boxes = itertools.product(spans(-inf, -2, -0.5, 0, 0.5, 3), spans(-2, -1, 0, 1, 4))
    assert is_sound(lambda *given: enclose(*given, "k"), text, [{"x": x, "k": k} for x, k in boxes], count=9)


TAILS = [
    "x^2 - 3*x + 1/x",
    "(x - 2)^2 - x^2",
    "(x - 2)^3/x^3",
    "(x - 2)^4",
    "1/(x - 2)",
    "sqrt(4*x^2 + 1)/x",
    "abs(2 - x)/x",
    "x^3*exp(-x)",
    "x^3*exp(-x/2)",
    "exp(x)/x^3",
    "sqrt(1 + exp(x))*exp(-x/2)",
    "(1 + exp(x))^4*exp(-4*x)",
    "exp(-x*(2 + sin(x)))",
    "softplus(x*(0.5 + sin(x))/2)",
    "tanh(x*(0.5 + sin(x))/4)",
    "erf(x)",
    "erf(x*(0.5 + sin(x))/4)",
    "exp(2*x + sin(x))*exp(-2*x)",
    "exp(-x^2/9)*exp(x)",
    "exp(x^2/9)*exp(-x)",
    "exp(x*(sin(x) - 2))*exp(x)",
    "exp(x*(sin(x) + 2))*exp(-2*x)",
    "exp(x*sin(x)/2)",
    "log(abs(x))",
    "log(1/x^2)",
    "log(abs(x))/sqrt(abs(x))",
    "log(2 + exp(x)) - x",
    "log(x - 1)",
    "cosh(x)*exp(-x)",
    "sinh(x)*exp(-x)",
    "tanh(x/4)",
    "(1 - tanh(x/9))*exp(2*x/9)",
    "tanh(x - 3)",
    "erf(x/4)",
    "(1 - erf(x/19))*exp(x/9)",
    "softplus(x) - x",
    "softplus(-x/9)*exp(x/9)",
    "atan(x)*sin(x)",
    "2^x/3^x",
    "abs(x)^(1/x)",
    "max(x, 3)/x",
    "-x/2 + floor(x)",
    "(1 + 1/x + x^-2 + x^-3)^3",
]


@pytest.mark.parametrize("text", TAILS)
def test_tails(text):
    far = [
        span(0.01, 0.6),
        span(1, 1.001),
        span(0.25, inf),
        span(1, inf),
        span(4, inf),
        span(2.5, 9),
        span(5, 5.1),
        span(-inf, -3),
        span(-2, -0.5),
    ]
    assert is_sound(lambda expr, box: Tail(Pass(box), "x")(expr), text, [{"x": x} for x in far])


SMOOTH = [f"{name}(0.7*x)" for name in UNARY.split()] + POWERS
SMOOTH += ["-x", "x - 3*x", "(x + 1)/(x + 2)", "sin(x)/(2*x + 1)^3", "2/x^2", "(x + 1)^(2*x)", "3^x", "x/3"]
SMOOTH += ["min(2*x, 1)", "max(2*x, x + 1)", "mod(3*x, x + 1)", "abs(1 - 3*x)", "x*sin(x)", "(2*x)^pi"]


@pytest.mark.parametrize("text", SMOOTH)
def test_derivatives(text):
    expr = parse(text, NAMES)
    slope = slope_formula(prepared(expr, frozenset()), "x")
    for point in (0.3, 1.1):
        quotient = (evaluate(expr, {"x": point + 1e-6}) - evaluate(expr, {"x": point - 1e-6})) / 2e-6
        plain = Pass({"x": span(point, point)})
        assert holds(plain(slope), quotient, 1e-6) and holds(Tail(plain, "x")(slope), quotient, 1e-6)


SWITCHED = ["abs(x) - x/2", "min(x, 1 - x)", "max(x^2, x) - x", "sign(x) - x", "x - floor(x)", "x*mod(x, 2)"]
SWITCHED += [
    "abs(x)",
    "tanh(x)*x",
    "sin(x) - x/2",
    "x*(1 - x)",
    "x^3 - x",
    "sqrt(abs(x)) - x",
    "mod(1, x + 4) + x",
]


@pytest.mark.parametrize("text", SWITCHED)
def test_one_piece(text):
    def bound(expr, box):
        piece = Piece(box, SharedWork())
        return piece.bound(piece.resolved(prepared(expr, frozenset())), order=2)

    assert is_sound(bound, text, [{"x": x} for x in spans(-inf, -2.5, -0.5, 0, 0.75, 1, 2.5, inf)])


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(subdivision, "WORK", 150)
    monkeypatch.setattr(subdivision, "WORK_IN_ALL", 400)


@pytest.mark.parametrize(
    "text",
    [
        *SWITCHED,
        "sin(x) + cos(2*x)/3",
        "x*y - x^2",
        "1/(x^2 - x + 1)",
        "1/(x^2 - x)",
        "(k - x)^2 - k/7",
        "k*(7 - k)",
    ],
)
def test_values_and_slopes_wherever_the_work_stops(text, little_work):
    box = {"x": span(-1.5, 2.25), "y": span(-1, 2), "k": span(0, 9)}
    assert is_sound(lambda *given: value_range(*given, "k"), text, [box, box | {"x": span(2, inf)}], count=21)


@pytest.mark.parametrize(
    "text",
    [
        *SWITCHED,
        "-sign(x)",
        "tanh(floor(2*x))",
        "1/(2 + sign(x))^2",
        "mod(-x, 1)",
        "relu(0.01 - abs(x - 0.52))",
        "relu(0.01 - abs(x - 0.48))",
    ],
)
def test_slopes_and_sectors(text, little_work):
    expr, box, x = parse(text, NAMES), {"x": span(-1.5, 2.25)}, np.arange(-96, 145) / 64
    values = evaluate(expr, {"x": x})
    assert holds(slope_range(expr, "x", box), np.diff(values) * 64)
    for lo, hi in ((0.5, 0.5), (3, 3), (-1, 1)):
        found = sector_range(expr, "x", span(lo, hi), box)
        for pivot in (lo, hi):
            assert holds(found, ((values - evaluate(expr, {"x": pivot})) / (x - pivot))[x != pivot])


@pytest.mark.parametrize("text", ["(-1)^k", "mod(k, 3)", "k^2", "1/(2*k - 5)"])
def test_slopes_in_a_whole_number(text, little_work):
    expr = parse(text, NAMES)
    found = slope_range(expr, "k", {"k": span(0.5, 6.5)}, "k")
    assert holds(found, np.diff(evaluate(expr, {"k": np.arange(1.0, 7)})))


@pytest.mark.parametrize(
    "text",
    [
        "sin(x/3 + 1) - cos(x/2)",
        "sin(2*x) + sin(-2*x + 1)",
        "sin(x) - sin(pi*x)",
        "sin(pi*x) - sin(x/pi)",
        "sin(x/pi) - sin(pi*x/2) + sin(2*(pi*x))",
        "mod(x, 3) - mod(2*x + 1, 4)",
        "mod(x, 1) + sin(x)",
        "mod(x, 3)",
        "mod(x, 3) - mod(x + 1, 3)",
        "sin(x/9)",
        "sin(pi*x) - sin(0 - pi*x)",
        "sin(2*(2*pi*x)) - sin(pi*x)",
        "sin(x) - sin(-x)",
        "sin(x*2) - sin(x/2)",
        "sin(x*2) - sin(x)",
        "sin((2*x)*3) - sin(3*x)",
        "sin(x*(2*pi)) - sin(x*2)",
        "sin(pi*(x*sqrt(2))) - sin(x*sqrt(2))",
        "sin(2*(pi*x)) - sin(pi*x/2)",
        "sin(2*(pi*x)) - sin(pi*x)",
        "sin(3*(2*pi*x)) - sin(3*(pi*x))",
        "sin(pi*x) - sin(-(pi*x))",
        "sin(pi*x*2) - sin(pi*x/2)",
        "sin(pi*x*2) - sin(pi*x)",
        "sin(2*pi*x*3) - sin(pi*x*3)",
        "sin(x) - sin(x^2)",
        "sin(x) + mod(x, x + 1)",
    ],
)
def test_phases_take_every_value(text):
    expr = parse(text, NAMES)
    phased, box = in_phases(prepared(expr, frozenset()), "x")
    box |= {"x": span(0, 40)} if "x" in phased.names else {}
    assert holds(Pass(dict.fromkeys(box, span(0, 0)))(phased), evaluate(expr, {"x": 0}))
    cuts = 48 // len(box) ** 2
    cells = [
        [Interval(s.lo + s.hi * i / cuts, s.hi * (i + 1) / cuts) for i in range(cuts)] for s in box.values()
    ]
    found = [Pass(dict(zip(box, cell, strict=True)))(phased) for cell in itertools.product(*cells)]
    values = evaluate(expr, {"x": np.linspace(0, 40, 999)})
    assert holds(Interval(min(s.lo for s in found), max(s.hi for s in found)), values)


def test_huge_and_tiny_values_are_rounded_outwards():
    for point in (3001, 10**9):
        large, small = (enclose(parse("exp(x)", NAMES), {"x": span(x, x)}) for x in (point, -point))
        assert 10**1200 < large.lo < 10**1303 and large.hi == inf and small.lo == 0 < small.hi < 1e-300
    for text in ("x^90", "-x^90", "x^3000"):
        expr, lo, hi = parse(text, NAMES), Fraction(2, 3), Fraction(5, 7)
        found, power = value_range(expr, {"x": Interval(lo, hi)}), int(text.partition("^")[2])
        assert all((-1 if "-" in text else 1) * end**power in found for end in (lo, hi))


@pytest.mark.parametrize(
    ("text", "function", "points"),
    [
        ("x^1.5", lambda x: x**1.5, "0.3 0.7"),
        ("x^1001", lambda x: x**1001, "-0.97 0.99"),
        ("x^(1 + x)", lambda x: x ** (1 + x), "1.1 1.3"),
        ("gamma(x)", mpmath.gamma, "0.3 0.7"),
        ("gamma(x)", mpmath.gamma, "0.3 1.6"),
        ("gamma(x)", mpmath.gamma, "1.2 3.3"),
        ("gamma(x)", mpmath.gamma, "1.7 3.3"),
        ("gamma(x)", mpmath.gamma, "1.4616321 1.461632145 1.46163215"),
        ("gamma(x)", mpmath.gamma, "1.46163214 1.461632145 1.4616322"),
        ("softplus(x)", lambda x: mpmath.log1p(mpmath.exp(x)), "-0.3 0.7"),
        ("atan(x)", mpmath.atan, "0.3 0.7"),
        ("sin(x)", mpmath.sin, "0.3 0.7"),
    ],
)
def test_ends_are_rounded_outwards(text, function, points):
    points = points.split()
    found = enclose(parse(text, NAMES), {"x": span(points[0], points[-1])})
    with mpmath.workdps(80):
        assert all(Fraction(str(function(mpmath.mpf(point)))) in found for point in points)


@pytest.mark.parametrize(("lo", "pivot", "hi"), [(1, 2, 4), (-4, -3, -1), (-1, 0, 1)])
@pytest.mark.parametrize("offset", [-0.04, 0.5])
def test_a_sector_sees_a_bump_beside_its_pivot(lo, pivot, hi, offset, little_work):
    bump = parse(f"relu(0.01 - abs(x - ({pivot} + {offset})))", NAMES)
    assert holds(sector_range(bump, "x", span(pivot, pivot), {"x": span(lo, hi)}), 0.01 / offset)


def test_a_sector_divides_by_the_distance_from_its_pivot():
    ramp = parse("relu(x - 3)", NAMES)
    assert Fraction(1, 2) in sector_range(ramp, "x", span(2, 2), {"x": span(1, 4)})
