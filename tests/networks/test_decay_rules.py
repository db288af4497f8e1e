"""Each envelope rule gives the bound of its written proof, and stops at the edge of each hypothesis."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.special import erfcx

import fracverify as fv
from fracverify.checker.decay.inequality import Decay, Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Schedule, Timing, timing_of
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger, Rejected
from fracverify.exact.intervals import INFINITY, Interval
from fracverify.expressions.ranges import Undefined
from tests.networks.reference import discrete_decay

TINY = F(1, 10**25)
CONTINUOUS = {"time": "continuous"}


def span(lo, hi=None):
    return Interval(F(lo), hi if hi == INFINITY else F(lo if hi is None else hi))


def every(period, first=None):
    return Schedule(first or span(period), span(period), periodic=True)


def gaps(lo, hi=INFINITY, first=None, **more):
    return Schedule(first or span(lo), span(lo, hi), **more)


def bound(rule, rate, schedule=None, *, time="discrete", order=None, lag=1, keeps=False, profile=(), **given):
    timing = Timing(time, order or span("1/2"), F(lag), schedule, keeps)
    inequality = Inequality(**{name: F(value) for name, value in given.items()})
    evidence = Evidence({"rule": rule, "rate": F(rate), "profile": profile})
    return decay_of(inequality, timing, evidence, Ledger())[1]


def accepts(*arguments, **keys):
    try:
        bound(*arguments, **keys)
    except Rejected:
        return False
    return True


def edge(name, value, *arguments, **keys):
    """Whether the rule accepts just below, and just above, a value of one of its constants."""
    return tuple(accepts(*arguments, **keys, **{name: value + shift}) for shift in (-1e-6, 1e-6))


def near(decay):
    return pytest.approx((float(decay.gain), float(decay.radius)), rel=1e-9)


def half(rate, t):
    """E_rate(t) in continuous time at the order 1/2."""
    return erfcx(rate * math.sqrt(t))


def tails(order, count):
    return np.cumprod(np.append(1, 1 - order / np.arange(1, count)))


def test_comparison():
    """At a lag of one step, the cost is lam + b (1 + lam)."""
    assert bound("comparison", "5/3", c=3, b="1/2", sigma=7) == Decay(1, F(14, 5))
    assert not accepts("comparison", F(5, 3) + TINY, c=3, b="1/2")
    assert not any(accepts("comparison", rate, c=3) for rate in (0, "-1/2"))
    assert edge("mu", 1, "comparison", 1, every(2), c=3, **CONTINUOUS) == (True, False)
    assert edge("mu", 1 / 3, "comparison", 2, every(2), c=3) == (True, False)


def test_a_lag_costs_most_at_the_order_that_decays_fastest():
    cost = 0.5 + 0.25 / discrete_decay(0.9, 0.5, 5)[5]
    assert edge("c", cost, "comparison", 0.5, b=0.25, lag=5, order=span("0.3", "0.9")) == (False, True)
    assert edge("c", 0.75, "comparison", 0.5, b=0.25, lag=0) == (False, True)
    assert not accepts("comparison", 1, c=9, b=0.25, lag=10**6, order=span(1), **CONTINUOUS)


@pytest.mark.parametrize("negative", ["b", "sigma", "mu"])
def test_the_constants_of_the_inequality_cannot_be_negative(negative):
    assert not accepts("comparison", 1, c=3, **{negative: "-1/10"})


@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize(
    ("keys", "of_gain", "of_radius"),
    [
        (CONTINUOUS | {"mu": "7/5"}, F(7, 5), F(7, 5)),
        (CONTINUOUS | {"mu": "1/2"}, 1, 1),
        (CONTINUOUS | {"mu": "7/5", "keeps": True}, F(12, 5), F(12, 5)),
        ({"mu": "7/5"}, F(28, 15), F(7, 5)),
    ],
)
def test_each_of_finitely_many_impulses_costs_a_factor(count, keys, of_gain, of_radius):
    decay = bound("finitely-many", "1/3", gaps(1, count=count), c=3, b="1/2", sigma=7, **keys)
    assert (of_gain**count, of_radius**count * F(14, 5)) == near(decay)
    assert decay.gain >= of_gain**count


def test_finitely_many_needs_a_list_and_a_network_that_decays():
    assert edge("c", 2, "finitely-many", 2, gaps(1, count=1)) == (False, True)
    assert not accepts("finitely-many", 1, every(2), c=3)
    assert not accepts("finitely-many", 1, c=3)


def test_runs():
    """k0 = (3/2)^3, k1 = (3/2 * 4/3)^3 = 8 and the cost is 1/3 + 5/4 * 4/3 = 2, so c must be 23."""
    keys = {"schedule": gaps(1, longest_run=3), "mu": "3/2", "b": "5/4", "sigma": 7}
    assert bound("runs", "1/3", c=23, **keys) == Decay(8, F(27, 8) * 7 / (24 - F(27, 8) * F(9, 4)))
    assert not accepts("runs", "1/3", c=23 - TINY, **keys)
    assert not accepts("runs", "1/3", gaps(1), c=23, mu="1/2")


@pytest.mark.parametrize(
    ("rule", "time"),
    [
        *((rule, "discrete") for rule in ("runs", "phases", "ages")),
        *((rule, "continuous") for rule in ("bounded-gaps", "long-gaps")),
    ],
)
def test_a_rule_for_impulses_needs_them_and_its_own_kind_of_time(rule, time):
    schedule = Schedule(span(2), span(2), periodic=True, longest_run=1)
    keys = {"c": 9, "mu": "1/2", "profile": [1, 1]}
    assert accepts(rule, "1/10", schedule, time=time, **keys)
    assert not accepts(rule, "1/10", None, time=time, **keys)
    assert not accepts(rule, "1/10", schedule, time=time, keeps=True, **keys)
    assert not accepts(rule, "1/10", schedule, time=({"discrete", "continuous"} - {time}).pop(), **keys)


def least_c_of_phases(order, profile, cost):
    """The folded weights by plain summation, with the far tail shared evenly."""
    period, u = len(profile), np.array(profile)
    g = tails(order, 60_000)
    folded = np.append(0, -np.diff(g)).reshape(-1, period).sum(axis=0) + g[-1] / period
    mixes = [folded @ u[(r - np.arange(period)) % period] for r in range(period)]
    return max((mixes[r] + cost * u.max()) / u[r] for r in range(1, period)) - 1


def least_c_of_ages(order, profile, cost):
    u, g = np.array(profile), tails(order, len(profile))
    mixes = [-np.diff(g)[:r] @ u[:r][::-1] + g[r] * u.max() for r in range(len(u))]
    return max((mixes[r] + cost * u.max()) / u[r] for r in range(1, len(u))) - 1


PROFILES = [[1.5, 3.5], [4, 1.5, 3], [1.5, 2, 5], [2, 5, 3, 1.5], [3, 1.25, 4, 2, 5]]
PROFILE_RULES = [("phases", least_c_of_phases), ("ages", least_c_of_ages)]


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(("rule", "least_c"), PROFILE_RULES)
def test_a_profile_holds_at_each_free_step_and_each_impulse(rule, least_c, profile):
    keys = {"schedule": every(len(profile)), "profile": profile, "b": "1/10"}
    assert edge("c", least_c(0.5, profile, 0.25 + 0.125), rule, "1/4", **keys) == (False, True)
    assert edge("mu", profile[0] / profile[-1] / 1.25, rule, "1/4", c=9, **keys) == (True, False)
    assert bound(rule, "1/4", c=9, sigma=7, mu="1/5", **keys) == Decay(max(profile), 28)


@pytest.mark.parametrize(("rule", "least_c"), PROFILE_RULES)
def test_a_profile_holds_for_each_order_of_a_range(rule, least_c):
    keys = {"schedule": every(3), "profile": [4, 1.5, 3], "order": span("0.49", "0.51")}
    worst = max(least_c(order, keys["profile"], 0.25) for order in (0.49, 0.51))
    assert accepts(rule, "1/4", c=worst + 0.1, **keys)
    assert not accepts(rule, "1/4", c=worst - 1e-6, **keys)


@pytest.mark.parametrize("rule", ["phases", "ages"])
def test_the_ends_of_a_profile(rule):
    assert bound(rule, 1, every(1), c=-5, mu="1/2", sigma=7, profile=[3]) == Decay(3, 0)
    assert accepts(rule, 1, every(2), c=9, profile=[1, 2])
    for profile in ([1 - TINY, 2], [], [2]):
        assert not accepts(rule, 1, every(2), c=9, profile=profile)
    assert not accepts(rule, 1, every(401), c=9, profile=[1] * 401)


def test_phases_need_one_period():
    for schedule in (gaps(2, 2), gaps(2, 3, periodic=True), every(3)):
        assert not accepts("phases", 1, schedule, c=9, profile=[1, 1])


@pytest.mark.parametrize("rate", [0.1, 0.01])
@pytest.mark.parametrize("first", [3, 5])
def test_free_steps_before_a_late_first_impulse(first, rate):
    """Each multiplies V by at most 1/(1 + c - b) = 10/7."""
    keys = {"c": "-1/5", "b": "1/10", "sigma": 7, "mu": "1/4", "profile": [1, 3]}
    grown = 3 * (10 / 7) ** (first - 1)
    expected = grown / discrete_decay(0.5, rate, first - 1)[-1], max(7 / rate, grown * (first - 1) * 7)
    assert expected == near(bound("phases", rate, every(2, span(1, first)), **keys))


def test_free_steps_before_a_first_impulse_must_be_solvable():
    keys = {"schedule": every(1, span(3)), "b": "1/4", "profile": [1]}
    assert edge("c", -0.75, "phases", 1, **keys) == (False, True)
    assert not accepts("phases", 1, c="-3/4", **keys)


@pytest.mark.parametrize(
    ("schedule", "before"),
    [(gaps(0, 5, span(1)), 6), (gaps(1, 5), 6), (gaps(2, 5), 5), (gaps(3, 5), 4), (gaps(4), 3), (gaps(9), 2)],
)
def test_an_impulse_may_follow_any_age_from_the_shortest_gap_on(schedule, before):
    keys = {"schedule": schedule, "c": 20, "profile": [6, 5, 4, 3, 2]}
    assert edge("mu", 6 / before / 1.25, "ages", "1/4", **keys) == (True, False)


def test_ages_cover_every_age_that_can_occur():
    keys = {"c": 9, "profile": [1, 2, 3]}
    assert edge("mu", 1 / 6, "ages", 1, gaps(1, 3), **keys) == (True, False)
    assert not accepts("ages", 1, gaps(2, 4), **keys)
    assert not accepts("ages", 1, gaps(2, 3, first=span(1, 4)), **keys)
    assert accepts("ages", 1, gaps(2, 3, first=span(1, 3)), **keys)
    assert accepts("ages", 1, gaps(2), c=9, profile=[2, 1])
    assert not accepts("ages", 1, gaps(2), c=9, profile=[2, 1, 2])


@pytest.mark.parametrize(("mu", "factor"), [("6/5", F(6, 5) * F(5, 4) * F(5, 3)), ("1/5", 1)])
def test_an_early_first_impulse_may_meet_the_top_of_the_profile(mu, factor):
    keys = {"c": 9, "mu": mu, "sigma": 7, "profile": [3, 5, 2]}
    assert bound("ages", "1/4", gaps(3, first=span(1, 4)), **keys) == Decay(5 * factor, 28 * factor)


def written_bounded_gaps(rate, c, b, mu):
    """Gaps from 2 to 3, a lag of 1/2 and sigma = 7. Gives the gain, the radius and the largest mu."""
    h, overshoot = (1 - half(c, 3)) / c, max(1, half(c, 3))
    slowest, beta = max(half(c, 2), half(c, 3)), h * b / half(rate, 0.5)
    gain = 1 if not b and rate <= c else overshoot / (half(rate, 3) - beta)
    spread = h * (1 + overshoot * mu / (1 - mu * slowest))
    return gain, spread * 7 / (1 - spread * b), half(rate, 3) / (slowest + gain * beta)


BOUNDED_GAPS = [(0.1, 3, 0.2, 1.5), (0.1, -0.3, 0.02, 0.2), (0.1, 3, 0, 1.5), (0.5, 0.3, 0, 0.4)]


@pytest.mark.parametrize(("rate", "c", "b", "mu"), BOUNDED_GAPS)
def test_bounded_gaps(rate, c, b, mu):
    gain, radius, largest_mu = written_bounded_gaps(rate, c, b, mu)
    keys = CONTINUOUS | {"schedule": gaps(2, 3), "lag": 0.5, "c": c, "b": b}
    assert (gain, radius) == near(bound("bounded-gaps", rate, mu=mu, sigma=7, **keys))
    assert edge("mu", largest_mu, "bounded-gaps", rate, **keys) == (True, False)


@pytest.mark.parametrize("first", [span(0, 3), span(2, 5)])
@pytest.mark.parametrize(("rate", "c", "b", "mu"), BOUNDED_GAPS)
def test_a_first_gap_of_another_length_is_a_lead_in(first, rate, c, b, mu):
    gain, radius, _ = written_bounded_gaps(rate, c, b, mu)
    h = (1 - half(c, first.hi)) / c
    factor = gain * max(1, mu) / (1 - h * b)
    expected = factor * max(1, half(c, first.hi)) / half(rate, first.hi), radius + factor * h * 7
    keys = CONTINUOUS | {"lag": 0.5, "c": c, "b": b, "mu": mu, "sigma": 7}
    assert expected == near(bound("bounded-gaps", rate, gaps(2, 3, first), **keys))


def test_the_delays_must_add_little_within_each_gap():
    """With c = 0 at the order 1, h(t) = t."""
    keys = CONTINUOUS | {"order": span(1), "c": 0, "lag": 0}
    assert edge("b", math.exp(-1) / 2, "bounded-gaps", 0.5, every(2), **keys) == (True, False)
    assert edge("b", 1 / 8, "bounded-gaps", 0.5, every(2, span(8)), **keys) == (True, False)
    assert not accepts("bounded-gaps", 0.5, every(2, span(8)), b="1/8", **keys)
    assert not accepts("bounded-gaps", 0.5, gaps(2), **keys)


@pytest.mark.parametrize(("c", "mu"), [(3, 1.2), (-0.3, 0.1)])
def test_bounded_gaps_hold_for_each_order_of_a_range(c, mu):
    keys = CONTINUOUS | {"schedule": gaps(2, 3), "c": c}
    ranged = bound("bounded-gaps", "1/100", order=span("0.5", "0.501"), mu=mu, sigma=7, **keys)
    for order in ("0.5", "0.501"):
        single = bound("bounded-gaps", "1/100", order=span(order), mu=mu, sigma=7, **keys)
        assert ranged.gain >= single.gain
        assert ranged.radius >= single.radius
    largest_mu = written_bounded_gaps(0.01, c, 0, mu)[2]
    assert not accepts("bounded-gaps", "1/100", order=span("0.499", "0.501"), mu=largest_mu, **keys)


@pytest.mark.parametrize(
    ("first", "mu", "gain"), [(span(2), 1.5, 1), (span(0, 9), 1.5, 1.5), (span(0), 0.5, 1)]
)
def test_the_bound_of_long_gaps(first, mu, gain):
    radius = max(1, mu) * 7 / (3 * (1 - max(1, mu) * half(3, 2)))
    assert (gain, radius) == near(
        bound("long-gaps", 0.1, gaps(2, first=first), c=3, mu=mu, sigma=7, **CONTINUOUS)
    )


def test_long_gaps_at_the_order_one():
    keys = CONTINUOUS | {"schedule": gaps(2), "order": span(1)}
    assert edge("mu", math.exp(3), "long-gaps", 1.5, c=3, **keys) == (True, False)
    assert not accepts("long-gaps", 1, c=3, b="1/100", **keys)
    assert not accepts("long-gaps", 1, gaps(0), c=3, order=span(1), **CONTINUOUS)


@pytest.mark.parametrize("order", [span("0.5"), span("0.999"), span("0.95", 1)])
@pytest.mark.parametrize(("mu", "shortest"), [(1.1, 5), (2, 0.3), (30, 4000)])
def test_long_gaps_accept_only_rates_that_every_gap_allows(order, mu, shortest):
    """The reference is mu E_c(s) <= E_rate(s) in floats, from the shortest gap to far out on the tail."""
    keys = CONTINUOUS | {"schedule": gaps(shortest), "order": order, "c": 10, "mu": mu}
    accepted = [share for share in (0.01, 0.1, 0.8, 1.001) if accepts("long-gaps", share * 10 / mu, **keys)]
    assert max(accepted) == 0.8 if order.is_point else max(accepted) >= 0.01
    for alpha in map(float, {order.lo, order.hi}):
        powers = np.geomspace(shortest, 1e9, 300) ** alpha
        fast, slow = (fv.mittag_leffler(-rate * powers, alpha) for rate in (10, max(accepted) * 10 / mu))
        assert (mu * fast <= slow).all()


def test_long_gaps_must_shrink_over_the_shortest_gap():
    largest = half(1.2, 2) / half(3, 2)
    assert accepts("long-gaps", 1.2, gaps(2), c=3, mu=largest * 0.95, **CONTINUOUS)
    assert not accepts("long-gaps", 1.2, gaps(2), c=3, mu=largest * 1.0001, **CONTINUOUS)


def test_long_gaps_need_ordered_tails():
    """Near the order 1 the tail starts late, and all gaps up to there are fine."""
    keys = CONTINUOUS | {"schedule": gaps(1), "order": span("0.999999"), "c": 10}
    assert 2 * fv.mittag_leffler(-20, 0.999999) < fv.mittag_leffler(-12, 0.999999)
    assert accepts("long-gaps", 4, mu=2, **keys)
    assert not accepts("long-gaps", 5, mu=2, **keys)


def timing(time="discrete", order=0.5, lags=(), **keys):
    delays = [{"weights": [[1]], "lag": lag} for lag in lags]
    model = fv.Linear(time=time, order=order, matrix=[[-1]], delays=delays, **keys)
    return timing_of(model, model.form, [term.lag for term in model.form.terms])


@pytest.mark.parametrize(
    ("time", "keys", "schedule"),
    [
        ("discrete", {"every": 2}, Schedule(span(2), span(2), periodic=True, longest_run=1)),
        ("discrete", {"every": "1 .. 3", "first": 7}, Schedule(span(7), span(1, 3), periodic=True)),
        ("discrete", {"min_gap": "2 .. 3", "max_gap": "4 .. 5"}, gaps(2, 5, span(1, 5), longest_run=1)),
        ("discrete", {"min_gap": 1}, gaps(1, first=span(1, INFINITY))),
        ("discrete", {"times": ["3 .. 4"]}, gaps(3, first=span(3, 4), count=1, longest_run=1)),
        ("discrete", {"times": [2, 4, 6, 11]}, gaps(2, count=4, longest_run=1)),
        ("discrete", {"times": [3, 4, 7, 8, "9 .. 10", 12]}, gaps(1, first=span(3), count=6, longest_run=3)),
        ("continuous", {"times": [3, 3.25]}, gaps("1/4", first=span(3), count=2, longest_run=2)),
        (
            "continuous",
            {"times": ["g + 1", "g + 4", "g + 5"]},
            gaps(0, first=span(1, 3), count=3, longest_run=3),
        ),
        ("continuous", {"surface": "3*k + saturation(x1)/2"}, gaps(2, 4, span("5/2", "7/2"))),
        ("continuous", {"surface": "3*k + saturation(norm(x))"}, gaps(2, 4, span(3, 4))),
        ("continuous", {"min_gap": 0.5, "max_gap": 3}, gaps("1/2", 3, span(0, 3))),
        ("continuous", {"surface": "k/2 - 1/4"}, gaps("1/2", "1/2", span("1/4"))),
        *(
            ("continuous", {"surface": surface}, gaps(0, first=span(0, INFINITY)))
            for surface in ("2*k + tanh(x1)", "k - 1", "k - g", "sqrt(k)")
        ),
    ],
)
def test_what_a_schedule_allows(time, keys, schedule):
    memory = {"memory": "restart"} if time == "continuous" else {}
    assert timing(time, impulses=keys | memory | {"gain": 1}, parameters={"g": "0 .. 2"}).schedule == schedule


def on_surfaces(surface):
    impulses = {"surface": surface, "gain": 1, "memory": "restart"}
    return timing("continuous", impulses=impulses, parameters={"g": "0 .. 2"})


@pytest.mark.parametrize(
    "surface",
    [
        *("2 - 1/k", "1 - 1/(k + 1) + norm(x)/100", "min(k, 5) + norm(x)", "atan(k)*exp(x1)", "g*k + 1"),
        *("k*norm(x)", "k*sin(x1)", "k/(1 + k*norm(x))", "k^norm(x)", "k - k*tanh(k*norm(x))", "k*x1^2 + 1"),
        *("k*(1 + sin(x1))", "log(k) - x1*log(k)", "max(x1, 1/k)", "k*exp(-k*x1^2)", "k - k*floor(x1)"),
    ],
)
def test_impulses_must_not_pile_up(surface):
    """Each stays bounded as k grows, at some state or some value of g."""
    with pytest.raises(Rejected, match="pile up"):
        on_surfaces(surface)


@pytest.mark.parametrize(
    "surface",
    [
        *("k + x1", "sqrt(k) + x1^10", "log(k) - x1", "k/(1 + norm(x))", "k*exp(-norm(x))", "k^2 + k*x1"),
        *("k + 2*sin(k)", "k + (-1)^k/3", "floor(k/2) + norm(x)", "2^k + x1", "k - floor(x1)", "k/1e9 - g"),
    ],
)
def test_surfaces_that_recede_from_every_bounded_set_are_accepted(surface):
    assert on_surfaces(surface).schedule is not None


@pytest.mark.parametrize("surface", ["k + sqrt(2 - k)", "k + log(x1)"])
def test_a_surface_must_be_real(surface):
    with pytest.raises(Undefined, match="not proved to be real"):
        on_surfaces(surface)


@pytest.mark.parametrize(
    ("time", "order", "memory", "keeps"),
    [
        ("continuous", "0.9 .. 1", "keep", True),
        ("continuous", 1, "keep", False),
        ("continuous", 0.5, "restart", False),
        ("discrete", 0.5, "keep", False),
    ],
)
def test_where_the_memory_is_kept_across_jumps(time, order, memory, keeps):
    assert timing(time, order, impulses={"every": 1, "gain": 1, "memory": memory}).keeps == keeps
    assert not timing(time, order).keeps


@pytest.mark.parametrize(
    ("time", "lags", "longest"),
    [
        ("discrete", [2, "0 .. 5", 3], 5),
        ("discrete", ["floor(4/t)"], 4),
        ("discrete", ["mod(t, 3)"], 2),
        ("continuous", ["0.25 .. 0.75"], 0.75),
        ("continuous", ["3/(1 + t)"], 3),
        ("continuous", ["mod(t, 1)"], 1),
        ("continuous", [], 0),
    ],
)
def test_the_longest_lag(time, lags, longest):
    assert timing(time, lags=lags).lag == longest


@pytest.mark.parametrize(("time", "lag"), [("continuous", "t/2"), ("discrete", "2 + sin(t)")])
def test_a_lag_must_be_bounded_not_negative_and_in_discrete_time_whole(time, lag):
    with pytest.raises(Rejected, match="lag"):
        timing(time, lags=[lag])
