"""Each hypothesis of the rule: evidence that passes, and one change that must make it fail."""

import math
from fractions import Fraction

import pytest
import z3

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.envelope import Envelope
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import judge
from fracverify.checker.lyapunov.conclusion import for_the_norm
from fracverify.checker.lyapunov.positivity import sign_statements
from fracverify.checker.rules.lyapunov import obligations
from fracverify.exact.intervals import Interval
from fracverify.expressions.parser import parse
from fracverify.expressions.polynomials import polynomial
from fracverify.expressions.tree import Name
from fracverify.models.kinds.system import System

HAIR = Fraction(1, 10**19)
RESTART = {"every": 1, "memory": "restart"}


def system(*field, **keys):
    return System(
        **{
            "time": "continuous",
            "order": 0.5,
            "states": list("xy")[: len(field)],
            "field": list(field),
            **keys,
        }
    )


def evidence(c=2, rate=1, size=1, without=(), **changes):
    base = {"rule": "lyapunov", "style": "sectors", "point": [0] * size, "within": 0}
    base |= {"matrix": [[int(i == j) for j in range(size)] for i in range(size)], "least": 1, "most": 1}
    base |= {"c": c, "b": [], "sigma": 0, "mu": 1, "decay": {"rule": "comparison", "rate": rate}}
    return {key: value for key, value in (base | changes).items() if key not in without}


def own(**changes):
    return evidence(**{"without": ("matrix", "least"), **changes})


def local(level, reach, **more):
    return {"local": {"level": level, "reach": [reach], **more}}


def razumikhin(rate=0.01):
    return {"decay": {"rule": "razumikhin", "rate": rate}}


CUBIC = system("-x + x^3", region="abs(x) <= 0.5")
INSIDE = {"c": 1.5, "rate": 0.75}
DELAYED = system("-2*x + x(t - 1)")
QUARTIC = system("-x", "-y", lyapunov="x^4 + y^2")
LOCAL_ABS = system("-x + x^3", lyapunov="abs(x)", region="abs(x) <= 0.5")
DOUBLE_ABS = system("-x", lyapunov="2*abs(x)")
NEAR = {"time": "discrete", "region": "abs(x) <= 1"}
LAGGED = evidence(c=1.75, b=[0.25], **razumikhin(), **local(1, 1))


def between(least, most, degree=1):
    return own(c=1, without=["matrix"], least=least, most=most, degree=degree)


ACCEPTED = [
    (system("x - x^3", region=["x > 0", "x < 2"]), "locally-stable", evidence(point=[1], **local(0.01, 0.1))),
    (system("1 - x", lyapunov="(x - 1)^2"), "stable", own(point=[1], shifted=True, without=["matrix"])),
    (DOUBLE_ABS, "stable", between(2, 2)),
    (system("-x", lyapunov="abs(x)^3/2"), "stable", between(0.5, 0.5, 3)),
    (
        system("-x", lyapunov="x^2 + x^4", region="abs(x) < 2"),
        "locally-stable",
        between(1, 2, 2) | local(2, 1, starts_within=0.9),
    ),
    (system("-x", lyapunov="sqrt(x^2)"), "stable", own(c=1)),
    (system("-x/2", **NEAR), "locally-stable", evidence(c=1, rate=0.5, **local(1, 1))),
    (system("-x + x(t - 1)/4", **NEAR), "locally-stable", LAGGED),
    (system("-x - x^3"), "contracting", evidence(style="factors")),
    (
        system("-x + x*sin(x)^2", region="abs(x) <= 0.5"),
        "locally-stable",
        evidence(**INSIDE, **local(0.25, 0.5)),
    ),
    (
        system("a - x", parameters={"a": "0 +- 0.1"}, region="-1 .. 1"),
        "locally-stable",
        evidence(within=0.2, **local(0.25, 0.5)),
    ),
    (system("-x"), "stable", evidence()),
    (system("-2*x + tanh(x)"), "contracting", evidence()),
    (system("1 - x"), "stable", evidence(without=["point"])),
    (system("-x + sin(t)"), "bounded", evidence(c=1, rate=0.5, sigma=1)),
    (system("-x", impulses={**RESTART, "gain": -1}), "stable", evidence()),
    (DELAYED, "stable", evidence(c=3, b=[1], **razumikhin())),
    (CUBIC, "locally-stable", evidence(**INSIDE, **local(0.25, 0.5))),
    (QUARTIC, "stable", own(size=2, rate=2)),
    (LOCAL_ABS, "locally-stable", own(c=0.75, rate=0.75, **local(0.5, 0.5, starts_within=0.49))),
    (system("-x", time="discrete", region="abs(x) <= 1"), "locally-stable", evidence(**local(1, 1))),
]
REJECTED = [
    (system("x"), "stable", evidence(matrix=[[-1]], c=-2, without=["least"]), "no `least`"),
    (system("-x", lyapunov="sqrt(abs(x)) + min(abs(x), 1)"), "stable", own(c=0.1, rate=0.1), "convex"),
    (
        LOCAL_ABS,
        "locally-stable",
        between(1, 1) | {"c": 0.75, "decay": {"rule": "comparison", "rate": 0.5}} | local(0.5, 0.5),
        "no `starts_within`",
    ),
    (
        system("-x", "1 - y", impulses={**RESTART, "gain": -1}),
        "bounded",
        evidence(size=2, point=[0, 1]),
        "around 0",
    ),
    (system("-k + mod(k, 1)", states=["k"]), "bounded", evidence(style="values"), "V decreases"),
    (
        system("-x", "y - y^3", region="y < 2"),
        "locally-stable",
        evidence(size=2, point=[0, 1], local={"level": 0.01, "reach": [0.1, 0.1]}),
        "equilibrium 0",
    ),
    (
        system("a + x - x^3", parameters={"a": "-0.01 .. 0"}, region="-2 .. 2"),
        "locally-stable",
        evidence(point=[1], within=0.05, **local(0.01, 0.1)),
        "equilibrium 0",
    ),
    (CUBIC, "locally-stable", evidence(**INSIDE, **local(0, 0.5)), "empty"),
    (
        system("-x - x^2", region="abs(x) <= 1"),
        "locally-stable",
        evidence(**INSIDE, **local(0.25, 0.5)),
        "V decreases",
    ),
    (
        system("-x + x^2", region="abs(x) <= 1"),
        "locally-stable",
        evidence(**INSIDE, **local(0.25, 0.5)),
        "V decreases",
    ),
    (DOUBLE_ABS, "stable", between(2 + HAIR, 3), "between its bounds"),
    (system("-x", lyapunov="abs(x)/2"), "stable", between(0.1, 0.4), "between its bounds"),
    (system("-x", lyapunov="2*abs(x) - relu(abs(x) - 1)"), "stable", own(c=0.1, rate=0.1), "convex"),
    (system("-x", lyapunov="x^2 + min(abs(x), 0.1)"), "stable", own(c=0.1, rate=0.1), "convex"),
    (system("-x", lyapunov="x^2*(1 + min(abs(x), 1))"), "stable", between(1, 2, 2), "convex"),
    (system("-x", "-y", lyapunov="x^2 + y^2 + sign(y)^2"), "stable", own(size=2), "may jump"),
    (system("-x", lyapunov="x^2 - a", parameters={"a": "0 .. 1"}), "stable", own(), "V is 0"),
    (CUBIC, "locally-stable", evidence(**INSIDE, **local(0.25, 0.49)), "within its box"),
    (
        LOCAL_ABS,
        "locally-stable",
        own(c=0.75, rate=0.75, **local(0.5, 0.5, starts_within=-0.1)),
        "starts is empty",
    ),
    (
        LOCAL_ABS,
        "locally-stable",
        own(c=0.75, rate=0.75, **local(0.5, 0.5, starts_within=0.5)),
        "small on the starts",
    ),
    (system("-x + x(t - mod(t, 2))/4", **NEAR), "locally-stable", LAGGED, "implicit step"),
    (
        system("1 - x", lyapunov="abs(x)", region="0 .. 2"),
        "locally-stable",
        own(c=1, point=[1], within=0.1, **local(0.5, 0.5, starts_within=0.1)),
        "needs a quadratic",
    ),
    (
        system("a + x - x^3", parameters={"a": "0 .. 0.01"}, region="-2 .. 2"),
        "locally-stable",
        evidence(point=[1], within=0.05, **local(0.01, 0.1)),
        "equilibrium 0",
    ),
    (system("-x + x^3"), "contracting", evidence(style="factors"), "V decreases"),
    (system("1 - x - step(y)/9", "-y"), "stable", evidence(size=2, without=["point"]), "no equilibrium"),
    (system("-x", "t - y"), "stable", evidence(size=2, without=["point"]), "no equilibrium"),
    (system("x(t - 1) - x"), "stable", evidence(c=1, b=[1], without=["point"]), "b < c"),
    (DELAYED, "stable", evidence(c=3, b=[1], rate=1.5), "lam + b/E(tau) <= c"),
    (DELAYED, "stable", evidence(c=3, b=[1], **razumikhin(-1)), "a positive rate"),
    (DELAYED, "stable", evidence(c=3, b=[1], **razumikhin(0)), "a positive rate"),
    (DELAYED, "stable", evidence(c=3, b=[-1], **razumikhin()), "negative"),
    (DELAYED.updated({"lyapunov": "abs(x)"}), "stable", own(b=[1], **razumikhin()), "a quadratic V"),
    (system("-x"), "stable", evidence(least=0), "V is definite"),
    (system("-x"), "stable", evidence(least=2), "in order"),
    (system("-x"), "stable", evidence(c=2 + HAIR), "V decreases"),
    (system("-x"), "stable", evidence(rate=1 + HAIR), "lam <= c"),
    (system("-x"), "stable", evidence(least=1 + HAIR, most=2), "between its bounds"),
    (system("-x"), "stable", evidence(least=0.5, most=1 - HAIR), "between its bounds"),
    (system("x"), "stable", evidence(matrix=[[-1]], least=-1, most=-1), "V is definite"),
    (system("-x"), "stable", evidence(sigma=1), "radius"),
    (system("1 - x"), "stable", evidence(), "vanish"),
    (system("sin(t) - x"), "stable", evidence(without=["point"]), "no equilibrium"),
    (system("0.5 - x - step(x)"), "stable", evidence(without=["point"]), "no equilibrium"),
    (
        system("1 - x", impulses={**RESTART, "gain": 0}),
        "stable",
        evidence(without=["point"]),
        "no equilibrium",
    ),
    (
        system("1 - x", lyapunov="abs(x)"),
        "stable",
        own(without=["point", "matrix", "least"]),
        "only a quadratic",
    ),
    (system("-x + 0*log(x)"), "contracting", evidence(), "not proved to be real"),
    (system("-x + x*abs(x)"), "stable", evidence(c=1, rate=0.5), "V decreases"),
    (system("-x + a*x", parameters={"a": "0 .. 1e-19"}), "stable", evidence(), "V decreases"),
    (system("-x + (1 - a^2)*x", parameters={"a": "-1 .. 1"}), "stable", evidence(), "V decreases"),
    (system("-x + tanh(x)/2"), "contracting", evidence(style="values"), "style"),
    (system("-2*x + x*sin(x)"), "contracting", evidence(c=1, rate=0.5, style="factors"), "V decreases"),
    (system("-x + sin(t)"), "bounded", evidence(c=1, rate=0.5, sigma=1 - HAIR), "V decreases"),
    (system("1 - x", impulses={**RESTART, "gain": -1}), "bounded", evidence(point=[1]), "around 0"),
    (system("-x", impulses={**RESTART, "gain": "1 + 1/k"}), "stable", evidence(), "impulses keep"),
    (
        system("-x", impulses={**RESTART, "gain": 0.5, "memory": "keep"}),
        "stable",
        evidence(),
        "keep",
    ),
    (
        system("-x", impulses={"surface": "norm(x) + k", "gain": 0.5, "memory": "restart"}),
        "contracting",
        evidence(),
        "different times",
    ),
    (system("-x", "-y", order=[0.5, 0.6]), "stable", evidence(size=2), "different orders"),
    (DELAYED, "stable", evidence(c=3, b=[1 - HAIR], **razumikhin()), "V decreases"),
    (DELAYED, "stable", evidence(c=3, b=[1], **razumikhin(0.5)), "the norm decays"),
    (DELAYED, "bounded", evidence(c=3, b=[1], sigma=1, **razumikhin()), "no constant term"),
    (system("-x", impulses={**RESTART, "gain": 9}), "stable", evidence(mu=81, **razumikhin()), "no impulses"),
    (system("-x + x(t - 1)^2 - x^2"), "contracting", evidence(c=1, b=[0], rate=0.5), "V decreases"),
    (system("-x + x^3"), "stable", evidence(**INSIDE, **local(0.25, 0.5)), "no `region`"),
    (CUBIC, "contracting", evidence(**INSIDE, **local(0.25, 0.5)), "proved locally"),
    (CUBIC, "locally-stable", evidence(**INSIDE, **local(0.25, 0.1)), "within its box"),
    (CUBIC, "locally-stable", evidence(c=1, rate=0.5, **local(0.36, 0.6)), "fits the region"),
    (CUBIC, "locally-stable", evidence(c=2, **local(-1, 0.5)), "empty"),
    (
        CUBIC.updated({"time": "discrete"}),
        "locally-stable",
        evidence(**INSIDE, **local(0.25, 0.5)),
        "implicit step",
    ),
    (
        system("x - x^3", region="abs(x) <= 2"),
        "locally-stable",
        evidence(point=[1], **local(0.01, 0.1)),
        "equilibrium 0",
    ),
    (
        LOCAL_ABS,
        "locally-stable",
        own(c=0.75, rate=0.75, **local(0.5, 0.5, starts_within=0.6)),
        "small on the starts",
    ),
    (
        LOCAL_ABS,
        "locally-stable",
        own(c=0.75, rate=0.75, **local(0.5, 0.4, starts_within=0.3)),
        "within its box",
    ),
    (QUARTIC, "stable", own(size=2, without=["matrix"], degree=2), "between its bounds"),
    (system("-x", lyapunov="sqrt(abs(x))"), "stable", own(c=0.5, rate=0.5), "convex"),
    (system("-x", "y", lyapunov="x^4"), "stable", own(size=2), "V is positive"),
    (system("-x", lyapunov="x^2 + sign(x)^2"), "stable", own(), "may jump"),
]


@pytest.mark.parametrize(("model", "claim", "given"), ACCEPTED)
def test_sound_evidence_is_accepted_and_z3_agrees(model, claim, given):
    assert judge(model, claim, given).verdict == "proved"
    failures = [failure for _, failure in obligations(model, claim, Evidence(given))]
    assert failures and z3.Solver().check(z3.Or(failures)) == z3.unsat


@pytest.mark.parametrize(("model", "claim", "given", "reason"), REJECTED)
def test_each_hypothesis_is_tested(model, claim, given, reason):
    outcome = judge(model, claim, given)
    assert outcome.verdict == "unknown" and reason in outcome.statement


@pytest.mark.parametrize("size", [2, 8])
def test_the_matrix_test_is_sharp_on_higher_terms(size):
    names = {f"x{i}": Name(f"x{i}") for i in range(size)}
    slack = polynomial(parse("x0^2*(1 - " + " - ".join(names) + ")", names))
    for reach, holds in ((Fraction(1, size), True), (Fraction(1, size) + HAIR, False)):
        box = dict.fromkeys(names, Interval(-reach, reach))
        assert [settled for _, settled in sign_statements("", slack, {}, box)] == [holds]


@pytest.mark.parametrize("scale", [Fraction(1, 10), Fraction(10)])
@pytest.mark.parametrize(("centre", "side"), [(0, 1), (3, -1)])
def test_an_enclosed_rest_point_widens_the_set_that_must_fit(scale, centre, side):
    model = system(
        "a - x",
        parameters={"a": f"{centre} +- {float(scale / 10)}"},
        region=f"{side}*(x - {centre}) <= {scale}",
    )
    for share, verdict in ((84, "proved"), (86, "unknown")):
        reach = scale * share / 100
        given = evidence(point=[centre], within=scale * 15 / 100, **local(reach**2, reach))
        assert judge(model, "locally-stable", given).verdict == verdict


def test_the_inequality_of_the_norm():
    assert for_the_norm(Inequality(Fraction(-2), mu=Fraction(4))) == Inequality(-1, mu=2)
    assert for_the_norm(Inequality(HAIR, sigma=HAIR, mu=Fraction(1))) == Inequality(HAIR / 2, mu=1)
    for c, b, sigma, mu in ((2, 1, 0, 0), (0, 0, 1, 0), (-1, 0, 1, 0), (2, 0, 1, 1 + HAIR)):
        assert for_the_norm(Inequality(*map(Fraction, (c, b, sigma, mu)))) is None


@pytest.mark.parametrize("hair", [-1, 1])
def test_the_rate_with_a_delay_is_sharp(hair):
    rate = 0.5
    c = 2 * rate + 9 / (math.exp(rate**2) * math.erfc(rate)) ** 2 + hair * 1e-9
    outcome = judge(system("-20*x + x(t - 1)"), "stable", evidence(c=c, b=[9], **razumikhin(rate)))
    assert outcome.envelope == (Envelope(Fraction(1), Fraction(1, 2)) if hair > 0 else None)


@pytest.mark.parametrize(
    ("field", "verdict"),
    [
        (("x/10 + y", "y/10 - x"), "proved"),
        (("2*x + y", "2*y - x"), "refuted"),
        (("x^2 - x", "-y"), "unknown"),
        (("x*y - x", "-y"), "unknown"),
        (("sin(t) - x", "-y"), "unknown"),
        (("log(0) - x", "-y"), "unknown"),
    ],
)
def test_eigenvalues_decide_only_affine_fields(field, verdict):
    assert judge(system(*field), "stable", {"rule": "spectrum"}).verdict == verdict


def test_a_false_obligation_is_satisfiable():
    failures = [failure for _, failure in obligations(system("-x"), "stable", Evidence(evidence(c=3)))]
    assert z3.Solver().check(z3.Or(failures)) == z3.sat


def test_the_envelope_follows_from_the_constants():
    wide = judge(system("-x", "-y"), "stable", evidence(size=2, matrix=[[1, 0], [0, 9]], most=9)).envelope
    assert (wide.gain, wide.rate, wide.power, wide.radius) == (3, 1, 1, 0)
    ball = judge(system("2*sin(t) + 3 - x"), "bounded", evidence(c=1, rate=0.5, sigma=4, point=[3])).envelope
    assert ball.radius == 2 + 3 + 3
    quartic = system("-x", lyapunov="x^4")
    assert judge(
        quartic, "stable", own(c=4, rate=4, without=["matrix"], degree=4)
    ).envelope.power == Fraction(1, 4)
    assert (
        0.499
        < judge(CUBIC, "locally-stable", evidence(**INSIDE, **local(0.25, 0.5))).envelope.starts_within
        < 0.5
    )


def test_irrational_constants_are_rounded_to_the_safe_side():
    given = evidence(c=1, rate=0.5, sigma=1, least=0.5, point=[-3])
    ball = judge(system("sin(t) - 3 - x"), "bounded", given).envelope
    assert 2 < ball.gain**2 < 2.001 and 32 < (ball.radius - 3) ** 2 < 32.01
    given = evidence(least=0.5, most=2, **local(1, 1))
    starts = judge(system("-x", region="abs(x) <= 1"), "locally-stable", given).envelope.starts_within
    assert 0.999 < 2 * starts**2 <= Fraction(9999, 10000)


def test_a_root_just_past_a_round_number_is_not_rounded_to_it():
    tiny = Fraction(1, 10**60)
    given = evidence(c=1, rate=0.5, sigma=4 + tiny, most=4 + tiny)
    ball = judge(system("sin(t) - x"), "bounded", given).envelope
    assert ball.gain > 2 and ball.radius > 2
    given = evidence(most=Fraction(39996, 10000) + tiny, **local(1, 1))
    assert judge(system("-x", region="abs(x) <= 1"), "locally-stable", given).envelope.starts_within < 0.5


def test_a_gain_shrinks_the_ball_of_starts():
    model = system("-x", region="abs(x) <= 1", impulses={"times": [0.001], "gain": 4, "memory": "restart"})
    given = evidence(mu=16, decay={"rule": "finitely-many", "rate": 1}, **local(1, 1))
    envelope = judge(model, "locally-stable", given).envelope
    assert envelope.gain == 4 and 0.249 < envelope.starts_within < 0.25


def test_the_radius_follows_from_the_constants():
    model, given = system("sin(t) - x/2"), evidence(c=0.25, rate=0.1, sigma=4)
    assert judge(model, "bounded", given).envelope.radius == 4
    wide = given | {"least": 0.25}
    assert judge(model, "bounded", wide).envelope.radius == 8


@pytest.mark.parametrize(
    ("model", "claim", "given", "words"),
    [
        (
            CUBIC,
            "locally-stable",
            evidence(**INSIDE, **local(0.25, 0.5)),
            "every solution that starts within 0.4999",
        ),
        (
            system("1 - x"),
            "stable",
            evidence(point=[1], within=0.1),
            "The equilibrium is within 0.1 of 1",
        ),
        (
            system("1 - x", "-y"),
            "stable",
            evidence(size=2, point=[1, 0]),
            "y^2, with each state measured from (1, 0).",
        ),
        (
            system("-x"),
            "contracting",
            evidence(),
            "each other. The Lyapunov function is V = x^2, with each state measured from the other",
        ),
        (
            system("sin(t) - x", lyapunov="abs(x)"),
            "bounded",
            own(c=1, sigma=3),
            "V(t) <= V(0) E(t) + 3, at the rate 1.",
        ),
        (
            system("-x", lyapunov="abs(x)", impulses={"times": [0.001], "gain": 4, "memory": "restart"}),
            "stable",
            own(c=1, mu=4, decay={"rule": "finitely-many", "rate": 1}),
            "V(t) <= 4 V(0) E(t), at",
        ),
        (DELAYED.updated({"lyapunov": "abs(x)"}), "stable", own(b=[1], rate=0.1), "value on the history"),
    ],
)
def test_the_statement_says_no_more_than_is_proved(model, claim, given, words):
    assert words in judge(model, claim, given).statement


def test_a_proportional_lag_leaves_no_mittag_leffler_bound():
    """x' = -2 x + x(t/2) decays as 1/t."""
    outcome = judge(system("-2*x + x(t/2)", order=1), "stable", evidence(c=3, b=[1], **razumikhin()))
    assert outcome.verdict == "unknown" and "finite bound" in outcome.statement


def test_the_equilibrium_is_within_the_widest_of_its_radii():
    """y + y^3 = 1 at 0.68233."""
    given = evidence(size=2, c=1, rate=0.4, point=[0.385, 0.677], within=0.01, radii=[0.001, 0.01])
    outcome = judge(system("-x + y^2/9 + 1/3", "1 - y - y^3"), "stable", given)
    assert outcome.figures["equilibrium_within"] >= 0.68233 - 0.677
    assert "measured from the equilibrium" in outcome.statement
