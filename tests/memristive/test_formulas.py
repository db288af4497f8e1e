"""The checker's arrays against the written proofs' formulas, taken one weight at a time.

Every entry differs from the others, and most are ranges, so that a wrong end or index shows.
"""

import functools
import itertools
import math
import random
from fractions import Fraction

import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.checker.rule import Ledger
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import ZERO, Interval
from fracverify.exact.matrices import Bounds, rationals
from fracverify.expressions.parser import parse
from fracverify.families.memristive.trusted.convergence import confined, traps
from fracverify.families.memristive.trusted.equilibria import are_apart, outflow
from fracverify.families.memristive.trusted.field import enclosed
from fracverify.families.memristive.trusted.gains import (
    Gains,
    decay_rate,
    deviation_factor,
    gains,
    time_to_shrink,
)
from fracverify.families.memristive.trusted.rules.memristive_fork import departures, first_interval

NEURONS = range(3)
LONG = Fraction(10**30, 3 * 10**30 + 1)
"""Any rounding changes it."""
LAYERS = (("weights", "outer_weights"), ("deviating_weights", "outer_deviating_weights"))


def span(lo, hi=None):
    return Interval(Fraction(str(lo)), Fraction(str(lo if hi is None else hi)))


def written(value):
    if isinstance(value, list):
        return list(map(written, value))
    return str(value.lo) if value.is_point else f"{value.lo} .. {value.hi}"


def spans(bounds):
    return [Interval(*map(to_fraction, ends)) for ends in zip(bounds.lo, bounds.hi, strict=True)]


class Plain:
    def __init__(self, seed, **fixed):
        chance = random.Random(seed)

        def draw(low, high, ranged=True):
            start = chance.randint(int(low * 100), int(high * 100))
            return Interval(Fraction(start, 100), Fraction(start + ranged * chance.randint(1, 9), 100))

        def matrix(ranged):
            return [[draw(-0.6, 0.6, ranged) for _ in NEURONS] for _ in NEURONS]

        self.by_target = seed % 2
        self.keys = {
            **{key: matrix(index != seed) for index, key in enumerate(itertools.chain(*LAYERS))},
            **{key: [draw(1.2, 1.9) for _ in NEURONS] for key in ("decay", "slope", "corner")},
            "threshold": [draw(2.1, 2.5) for _ in NEURONS],
            "transform": matrix(ranged=seed < 2),
            "input": [draw(-9, 9, ranged=seed >= 2 and j > 0) for j in NEURONS],
            "gain": draw(-3, -2),
            "interval": [draw(0.3, 0.4), draw(0.6, 0.7)],
            **fixed,
        }
        keys = {key: value if key == "advance" else written(value) for key, value in self.keys.items()}
        self.model = fv.Memristive(**keys, switched_by="target" if self.by_target else "source")
        self.network = enclosed(self.model)
        self.field = self.network.field

    def __getitem__(self, key):
        return self.keys[key]

    def drive(self, i):
        return (
            sum((t * u for t, u in zip(self["transform"][i], self["input"], strict=True)), ZERO)
            * self["gain"]
        )

    def output(self, j, x):
        corner = self["corner"][j]
        ends = [max(-at, min(end, at)) for at in (corner.lo, corner.hi) for end in (x.lo, x.hi)]
        return Interval(min(ends), max(ends)) * self["slope"][j]

    def switch(self, i, j):
        return i if self.by_target else j

    def distance(self, k, x):
        """From the threshold; 0 where they may meet."""
        at = self["threshold"][k]
        return max(0, x.lo - at.hi, -at.hi - x.hi, min(at.lo - x.hi, x.lo + at.lo))

    def weights(self, layer, i, j, box=None):
        """Those that can occur in the box."""
        inner, outer = (self[key][i][j] for key in layer)
        k = self.switch(i, j)
        if box is None or not self.distance(k, box[k]):
            return [inner, outer]
        return [outer if box[k].magnitude > self["threshold"][k].hi else inner]

    def weight(self, *place):
        return functools.reduce(Interval.hull, self.weights(*place))

    def terms(self, i, box, layers=LAYERS):
        return sum(
            (self.weight(one, i, j, box) * self.output(j, box[j]) for one in layers for j in NEURONS), ZERO
        )

    def reach(self, i, layers=LAYERS):
        size = sum(
            self.weight(layer, i, j).magnitude * self["slope"][j].hi * self["corner"][j].hi
            for layer in layers
            for j in NEURONS
        )
        return Interval(-size, size)

    def over_decay(self, i, value):
        return value * Interval(1 / self["decay"][i].hi, 1 / self["decay"][i].lo)

    def gain_of(self, layer, i, p, rest, trap=None, signed=False):
        total = 0
        for j in NEURONS:
            found, k = self.weights(layer, i, j, trap), self.switch(i, j)
            weight, jump = self.weight(layer, i, j, trap), (found[0] - found[-1]).magnitude * (len(found) - 1)
            flat = trap and max(trap[j].lo, -trap[j].hi) >= self["corner"][j].hi
            if jump or not flat:
                total += (
                    (max(weight.hi, 0) if signed and i == j else weight.magnitude)
                    * self["slope"][j].hi
                    * p[j]
                )
                total += jump * self.output(j, rest[j]).magnitude * p[k] / self.distance(k, rest[k])
        return total / p[i]


plain = functools.cache(Plain)
SEEDS = pytest.mark.parametrize("seed", range(4))
RESTS = ([span(-1.9, -1.1), span(2.7, 2.9), span(0.2, 0.5)], [span(-3, -2.8), span(-0.5, 0.3), span(1, 1.95)])


@SEEDS
def test_the_box(seed):
    net = plain(seed)
    expected = [net.over_decay(i, net.drive(i) + net.reach(i)) for i in NEURONS]
    assert spans(net.field.box) == expected
    envelope = judge(net.model, "bounded", {"rule": "memristive-box"}).envelope
    assert 1 <= envelope.radius**2 / sum(side.magnitude**2 for side in expected) < 1.001
    assert net.network.longest == net["interval"][1].hi


@SEEDS
def test_the_speed_out_of_each_face(seed):
    net = plain(seed)

    def velocity(i, box, end):
        face = Interval.point(end)
        return net.drive(i) - net["decay"][i] * face + net.terms(i, [*box[:i], face, *box[i + 1 :]])

    for box in RESTS:
        expected = [max(-velocity(i, box, box[i].lo).lo, velocity(i, box, box[i].hi).hi) for i in NEURONS]
        assert list(map(to_fraction, outflow(net.field, Bounds.of(box)))) == expected


@SEEDS
def test_the_gains_everywhere_and_in_a_trap(seed):
    net, p = plain(seed), (Fraction(2), Fraction(3), Fraction(5, 2))
    corner, threshold = net["corner"][0], net["threshold"][2]
    edges = [Interval(corner.middle, Fraction(2)), span(2.6, 3), Interval(Fraction(0), threshold.lo)]
    across = [span(-3, -2), Interval(net["corner"][1].hi, Fraction(3)), Interval(threshold.hi, Fraction(3))]
    for rest, trap in ((RESTS[0], None), (RESTS[1], None), (RESTS[0], edges), (RESTS[1], across)):
        (present, deviating), decays = LAYERS, list(enumerate(net["decay"]))
        field = confined(net.field, Bounds.of(trap)) if trap else net.field
        assert gains(field, rationals(p), Bounds.of(rest)) == Gains(
            c=min(d.lo - net.gain_of(present, i, p, rest, trap, signed=True) for i, d in decays),
            b=max(net.gain_of(deviating, i, p, rest, trap) for i in NEURONS),
            mu=max(d.hi + net.gain_of(present, i, p, rest, trap) for i, d in decays),
        )


@SEEDS
def test_each_trap_holds_the_image_of_the_one_before(seed):
    net, margin = plain(seed), Fraction(1, 7)
    boxes = list(map(spans, traps(net.field, 3, margin)))
    images = [[net.over_decay(i, net.drive(i) + net.terms(i, box)) for i in NEURONS] for box in boxes[:-1]]
    for box, image in zip(boxes, [spans(net.field.box), *images], strict=True):
        for side, inner in zip(box, image, strict=True):
            assert 0 <= inner.lo - margin - side.lo < 1e-12 > side.hi - margin - inner.hi >= 0


@SEEDS
@pytest.mark.parametrize("advance", [[0, 1], ["0 .. 1", 0]])
def test_the_speeds_on_a_threshold(seed, advance):
    net = Plain(seed, threshold=[span(0.5), span(2, 2.1), span(2.2, 2.3)], advance=advance)
    for position in (0.5, -0.5):
        start = [span(position), span(-1.7), span(2.4)]
        deviating = sum((net.weight(LAYERS[1], 0, j) * net.output(j, start[j]) for j in NEURONS), ZERO)
        shared = (
            net.drive(0)
            - net["decay"][0] * start[0]
            + (net.reach(0, LAYERS[1:]) if advance[0] else deviating)
        )
        for side, found in zip((0, 9), departures(net.network, Bounds.of(start), 0), strict=True):
            weights = [net.weight(LAYERS[0], 0, j, [span(side), *start[1:]]) for j in NEURONS]
            velocity = sum((weights[j] * net.output(j, start[j]) for j in NEURONS), shared)
            assert found == (velocity if position > 0 else -velocity)


def test_the_field_of_the_first_interval():
    keys = {"decay": "2 .. 2.5", "weights": 0.1, "input": 0.7, "deviating_weights": 2}
    field = first_interval(enclosed(fv.Memristive(**keys, interval=3, advance=0.25)), Bounds.of([span(4)]))
    (decay,), (drive,) = spans(field.decay), spans(field.drive)
    for d in (2, 2.5):
        q = d / math.expm1(0.75 * d)
        assert decay.lo <= d + q <= decay.hi < 3.5
        assert 1.5 < drive.lo <= 0.6 + 4 * q < 0.8 + 4 * q <= drive.hi < 4


def test_the_rate_and_the_factor_are_rounded_to_the_safe_side():
    found, theta = Gains(c=Fraction(3), b=Fraction(2), mu=Fraction(4)), Fraction(1, 20)
    assert 0 < -20 * math.log((2 + math.exp(-0.15)) / 3) - decay_rate(found, theta, Ledger()) < 1e-6
    assert 0 < deviation_factor(found, theta) - 1 / (1 - 1.5 * math.expm1(0.2)) < 1e-5
    assert deviation_factor(found, Fraction(13, 100)) is None
    assert decay_rate(Gains(LONG, Fraction(0), Fraction(1)), theta, Ledger()) <= LONG
    assert time_to_shrink(Fraction(3, 2), Fraction(2)) == pytest.approx(math.log(1.5) / 2)
    assert time_to_shrink(Fraction(1, 2), Fraction(2)) == 0


@pytest.mark.parametrize(("deviating", "wait"), [(0, 0), (0.01, 0.75)])
def test_the_gain_of_a_trap(deviating, wait):
    keys = {"decay": ["2 .. 2.01", "3 .. 4"], "weights": 0.5, "input": [20, 0], "interval": 0.75}
    model = fv.Memristive(**keys, deviating_weights=deviating)
    rest = {"low": [9, -1], "high": [11, 1]}
    evidence = {"rule": "memristive-stability", "rest": rest, "weights": [2, 6], "stages": 2, "margin": 0.125}
    envelope = judge(model, "stable", evidence).envelope
    width = (20.5 + deviating) / 2 - (19.5 - deviating) / 2.01 + 0.25
    delay = 2 * wait + math.log(8 * width) / 2
    expected = math.sqrt(2) * (1 + 3 * 8 * width * math.exp(envelope.rate * delay))
    assert 1 <= envelope.gain / expected < 1.001


def test_contraction_counts_in_the_last_trap_only():
    # The first trap reaches below the corner, and the second does not.
    model = fv.Memristive(decay=1, weights=[[0, 0], [3, 2]], input=[5, 2])
    evidence = {"rule": "memristive-stability", "rest": {"low": [5, 7], "high": [5, 7]}, "weights": [1, 1]}
    found = [judge(model, "stable", evidence | {"stages": stages, "margin": 0.1}) for stages in (1, 2)]
    assert [outcome.verdict for outcome in found] == ["unknown", "proved"]


def test_a_jump_is_the_widest_between_two_ranges():
    for inner, outer in itertools.permutations(["1 .. 2", "4 .. 8"]):
        model = fv.Memristive(decay=1, weights=inner, outer_weights=outer, threshold=1)
        assert enclosed(model).field.present.jump.tolist() == [7]


def test_an_input_around_0_keeps_its_width():
    model = fv.Memristive(decay=1, weights=0, input="-1 .. 1")
    assert spans(enclosed(model).field.box) == [span(-1, 1)]


def test_the_figures_of_a_recall_are_rounded_to_the_safe_side():
    keys = {"decay": LONG, "weights": 0, "gain": 1 + LONG**2}
    figures = recalled(keys, [[1]], [[1]], route="saturation").figures
    gap = keys["gain"] * Fraction(9, 10) / LONG - 1
    assert figures["noise_margin"] <= 1 - LONG / keys["gain"]
    assert figures["any_start"]["gap"] <= gap <= figures["any_start"]["offset"] - 1
    assert figures["any_start"]["rate"] <= LONG


def test_a_printed_margin_is_not_above_the_true_one():
    found = recalled({"decay": 1, "weights": 0, "gain": 3}, [[1]], [[1]], route="saturation")
    assert 0.66 < float(found.statement.partition("noise below ")[2].split()[0]) <= 2 / 3


def test_a_weak_input_limits_the_margin_too():
    keys = {"decay": 0.125, "weights": 0, "transform": [4, 0.5]}
    assert recalled(keys, [[1, 1]], [[1, 1]], route="saturation").figures["noise_margin"] == 0.75


def test_a_refutation_holds_at_both_ends_of_an_irrational_entry():
    def ends(**keys):
        model = fv.Memristive(**{"decay": 1, "weights": 0} | keys)
        return model, enclosed(model).values(parse("sqrt(2)", {}))

    model, root = ends(outer_weights=1, threshold="sqrt(2)", input=1)
    for end in (root.lo, root.hi):
        evidence = {"rule": "memristive-fork", "route": "threshold", "neuron": 1, "start": [end]}
        assert "does not start on" in judge(model, "unique", evidence).statement
    for keys, noise, rest, reason in (
        ({"memory": {"patterns": [[1]], "noise": "sqrt(2)"}}, -root.hi, 1 - root.hi, "size <= noise"),
        ({"memory": {"patterns": [[1]], "noise": 1}, "corner": "sqrt(2)"}, root.lo - 1, root.lo, "may be"),
    ):
        evidence = {"pair": 1, "noise": [noise], "rest": {"low": [rest], "high": [rest]}}
        assert (
            reason
            in judge(ends(**keys)[0], "recalls", {"rule": "memristive-rest-points", **evidence}).statement
        )


def test_the_slowest_pair_sets_the_rate_of_a_recall():
    keys = {"decay": 1, "weights": 0.5}
    pairs = [
        {"rest": {"low": [8], "high": [10]}, "weights": [1], "stages": 1, "margin": 1},
        {"rest": {"low": [8], "high": [10]}, "weights": [1]},
    ]
    found = recalled(keys, [[1], [1]], [[8], [8]], route="convergence", noise=0.1, pairs=pairs)
    assert found.figures["any_start"]["rate"] == 0.5


def test_a_neuron_with_no_input_limits_no_margin():
    keys = {"decay": 1, "weights": [[0, 0], [4, 0]], "transform": [[4], [0]]}
    pairs = [{"rest": {"low": [3, 4], "high": [5, 4]}, "weights": [1, 8]}]
    found = recalled(keys, [[1, 1]], [[1]], route="convergence", noise=0.25, pairs=pairs)
    assert found.figures["noise_margin"] == 0.25


def test_boxes_that_touch_are_not_apart():
    for first, second in itertools.permutations([Bounds.of([span(0, 1)]), Bounds.of([span(1, 2)])]):
        assert not are_apart(first, second)
    assert are_apart(Bounds.of([span(0), span(2)]), Bounds.of([span(0), span(1)]))


PATTERNS, PROBES = [[1, -1], [1, 1], [-1, -1]], [[-3, 2], [-4, -2.5], [2.5, 2]]
MEMORY = {
    "decay": ["0.5 .. 0.6", "0.7 .. 0.8"],
    "corner": ["0.9 .. 1.1", "1.2 .. 1.3"],
    "weights": 0,
    "gain": -1.5,
    "transform": [[2, 0.25], [0.125, 1.5]],
    "initial": ["-3 .. -2", "4 .. 5"],
}


def drives(probe):
    return [-1.5 * (2 * probe[0] + probe[1] / 4), -1.5 * (probe[0] / 8 + 1.5 * probe[1])]


def recalled(keys, patterns, probes, **evidence):
    model = fv.Memristive(**keys, memory={"patterns": patterns, "probes": probes, "noise": "0 .. 0.1"})
    return judge(model, "recalls", {"rule": "memristive-recall", **evidence})


def test_recall_by_saturation():
    figures = recalled(MEMORY, PATTERNS, PROBES, route="saturation").figures
    neurons = [(0.5, 0.6, 1.1, 1.5 * 2.25, (-3, -2)), (0.7, 0.8, 1.3, 1.5 * 1.625, (4, 5))]
    times, gaps, margins = [], [], []
    for pattern, probe in zip(PATTERNS, PROBES, strict=True):
        for s, drive, (slow, fast, corner, noisy, starts) in zip(
            pattern, drives(probe), neurons, strict=True
        ):
            level = (s * drive - 0.1 * noisy) / fast
            gaps.append(level - corner)
            times += [math.log(max(1, (level - s * start) / gaps[-1])) / slow for start in starts]
            margins.append((s * drive - fast * corner) / noisy)
    assert 0 < figures["time"] - max(times) < 1e-5
    assert figures["noise_margin"] == pytest.approx(min(margins), 1e-4)
    assert figures["any_start"] == pytest.approx(
        {"offset": 1.3 + min(gaps), "gap": min(gaps), "rate": 0.5}, 1e-4
    )


def test_the_flips_that_are_survived_and_one_more():
    keys = {"decay": 1, "weights": 0, "gain": -2, "transform": [[1.5] * 4 + [0.25] * 30]}
    # The drive is 81, a flip takes up to 18 of it, and 1 is needed.
    assert recalled(keys, [[1]], [[-3] * 34], route="saturation").figures["flips"] == 4


@pytest.mark.parametrize("initial", [(-30, -20), (20, 30)])
def test_recall_by_convergence(initial):
    keys = {"decay": [1, 2], "corner": "1 .. 1.5", "weights": 0, "initial": ["{} .. {}".format(*initial), 0]}
    patterns, probes = [[1, 1], [-1, 1]], [[5, 8], [-7, 12]]
    rests = [{"low": [4, 3.5], "high": [6, 4.5]}, {"low": [-8, 5], "high": [-6, 7]}]
    pairs = [{"rest": rest, "weights": [2, 6]} for rest in rests]
    figures = recalled(keys, patterns, probes, route="convergence", noise=0.2, pairs=pairs).figures
    farthest = [max(abs(x - end) for x in initial for end in ends) for ends in ((4, 6), (-8, -6))]
    assert 0 < figures["time"] - math.log(max(3 * farthest[0] / 2, 3 * farthest[1] / 3.5)) < 1e-5
    assert figures["any_start"] == pytest.approx({"offset": 8, "gap": 2 / 3, "rate": 1}, 1e-4)
    assert figures["any_start"]["gap"] <= Fraction(2, 3)
    assert (
        "covered" in recalled(keys, patterns, probes, route="convergence", noise=0.05, pairs=pairs).statement
    )


def test_a_wrong_output_belongs_to_its_own_pair():
    def refuted(pair, rest):
        model = fv.Memristive(
            decay=1, weights=0, memory={"patterns": [[1, 1], [1, -1], [-1, 1]], "probes": probes}
        )
        evidence = {"pair": pair, "noise": [0, 0], "rest": {"low": rest, "high": rest}}
        return judge(model, "recalls", {"rule": "memristive-rest-points", **evidence}).verdict == "refuted"

    probes = [[2, 2], [2, -0.5], [-2, 2]]
    assert [refuted(pair, probe) for pair, probe in enumerate(probes, 1)] == [False, True, False]


@pytest.mark.parametrize(
    ("keys", "rest", "reason"),
    [
        ({"input": [0, 0]}, {"low": [0, 0.1], "high": [0, -0.1]}, "empty"),
        (
            {"input": [0, 3], "outer_weights": [0, 0.1], "threshold": 3},
            {"low": [0, 3], "high": [0, 3]},
            "delta",
        ),
        (
            {"input": -2.5, "outer_weights": 0.1, "threshold": "2 .. 3"},
            {"low": [-3, -3], "high": [-1, -1]},
            "delta",
        ),
    ],
)
def test_one_neuron_can_spoil_a_box(keys, rest, reason):
    model = fv.Memristive(decay=[1, 1], weights=0, **keys)
    evidence = {"rule": "memristive-stability", "rest": rest, "weights": [1, 1]}
    assert reason in judge(model, "stable", evidence).statement


def test_a_shared_range_does_not_jump_but_two_equal_ones_do():
    shared = fv.Memristive(decay=1, weights="g", outer_weights="g", threshold=1, parameters={"g": "0 .. 1"})
    apart = fv.Memristive(decay=1, weights="0 .. 1", outer_weights="0 .. 1", threshold=1)
    assert [enclosed(model).field.switching.any() for model in (shared, apart)] == [False, True]
