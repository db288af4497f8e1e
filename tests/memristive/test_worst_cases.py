"""Whatever the checker computes must hold at each value of a range, and for each neuron and pattern."""

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge
from fracverify.exact.matrices import Bounds, rationals
from fracverify.exact.numbers import exact
from fracverify.families.memristive.trusted.convergence import confined, traps
from fracverify.families.memristive.trusted.equilibria import clearance, is_outside, outflow
from fracverify.families.memristive.trusted.field import enclosed
from fracverify.families.memristive.trusted.gains import gains

WEIGHTS = ("weights", "outer_weights", "deviating_weights", "outer_deviating_weights")
BASE = {"decay": 1, "slope": 1, "corner": 1, "threshold": 2, "input": 1} | dict.fromkeys(WEIGHTS, 0.1)
BOXES = [(0.3, 0.6), (0.9, 1.1), (1.2, 1.4), (1.7, 1.9), (2.1, 2.3), (3, 4), (-3, 4)]


def bounds(low, high):
    return Bounds(rationals([exact(low)]), rationals([exact(high)]))


def measures(model, box):
    """Numbers that can only rise when less is known."""
    field = enclosed(model).field
    trap, outputs = traps(field, 2, exact(0.01))[-1], field.outputs(box)
    found = [-trap.lo, trap.hi, -outputs.lo, outputs.hi, -clearance(field, box), ~is_outside(field, box)]
    found = [float(values[0]) for values in found] + [len(confined(field, box).present.targets)]
    if clearance(field, box)[0] > 0:
        rates = gains(field, rationals([1]), box)
        found += [float(outflow(field, box)[0]), -rates.c, rates.b, rates.mu]
    return found


@pytest.mark.parametrize("key", BASE)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_range_is_no_better_than_either_end(key, sign):
    keys = BASE | {"weights": 0.3 * sign, "outer_weights": 0.2 * sign, "interval": 1, "input": 2 * sign}
    ends = (keys[key] - 0.25, keys[key] + 0.25)
    whole = fv.Memristive(**keys | {key: "{} .. {}".format(*ends)})
    for end in ends:
        part = fv.Memristive(**keys | {key: end})
        for low, high in BOXES:
            for box in (bounds(low, high), bounds(-high, -low)):
                assert all(a >= b for a, b in zip(measures(whole, box), measures(part, box), strict=False))


def test_a_box_is_no_better_than_its_ends():
    field = enclosed(fv.Memristive(**BASE, interval=1)).field
    assert clearance(field, bounds(-4, -3))[0] == 1
    assert list(field.outputs(bounds(-0.5, 3)).floats) == [-0.5, 1]


def evidence_for(route, rests):
    if route == "saturation":
        return {"rule": "memristive-recall", "route": route}
    pairs = [{"rest": {"low": low, "high": high}, "weights": [1] * len(low)} for low, high in rests]
    return {"rule": "memristive-recall", "route": route, "noise": 0.25, "pairs": pairs}


@pytest.mark.parametrize("route", ["saturation", "convergence"])
def test_recall_is_no_better_than_for_its_worst_neuron_pattern_and_value(route):
    probes, decays, corners, starts = [[1] * 9, [2] * 9], (1, 2), (1, 0.5), (-30, -5)
    rows = ([1] * 9, [3] + [0.5] * 8)

    def figures(neurons, pairs, **keys):
        transform = np.array([rows[i] for i in neurons])
        keys = {"decay": decays, "corner": corners, "initial": starts} | keys
        keys = {key: [values[i] for i in neurons] for key, values in keys.items()}
        memory = {
            "patterns": [[1] * len(neurons)] * len(pairs),
            "probes": [probes[k] for k in pairs],
            "noise": 0.25,
        }
        model = fv.Memristive(weights=0, transform=transform, memory=memory, **keys)
        drives = transform.sum(axis=1) / [decays[i] for i in neurons]
        rests = [((k + 0.5) * drives, (k + 1.5) * drives) for k in pairs]
        found = judge(model, "recalls", evidence_for(route, rests)).figures
        bound = found["any_start"]
        return found["time"], -found["noise_margin"], -found["flips"], -bound["gap"], -bound["rate"]

    def no_better(whole, part):
        return all(a >= b for a, b in zip(whole, part, strict=True))

    for neuron in (0, 1):
        for pair in (0, 1):
            assert no_better(figures((0, 1), (0, 1)), figures((neuron,), (pair,)))
    for key, ends in {"decay": (0.95, 1.05), "corner": (0.5, 1.5), "initial": (-30, 90)}.items():
        whole = figures((0,), (0,), **{key: ["{} .. {}".format(*ends)]})
        assert all(no_better(whole, figures((0,), (0,), **{key: [end]})) for end in ends)


def test_the_worst_neuron_decides():
    model = fv.Memristive(decay=[1, 3], weights=0, deviating_weights=[0.5, 0.1], interval=0.01)
    rest = {"low": [0, 0], "high": [0, 0]}
    outcome = judge(model, "stable", {"rule": "memristive-stability", "rest": rest, "weights": [1, 1]})
    assert (outcome.constants["c"], outcome.constants["b"]) == (1, 0.5)
    nu = (1 + 0.5 / 3) * np.expm1(0.03)
    assert float(outcome.figures["deviation_factor"]) == pytest.approx(1 / (1 - nu))
    assert judge(model, "bounded", {"rule": "memristive-box"}).envelope.rate == 1


@pytest.mark.parametrize(("low", "high", "reason"), [([0, 1], [0, -1], "empty"), ([0, -1], [0, 3], "delta")])
def test_one_bad_side_spoils_a_box(low, high, reason):
    model = fv.Memristive(decay=[1, 1], weights=0, outer_weights=0.1, threshold=2)
    evidence = {"rule": "memristive-stability", "rest": {"low": low, "high": high}, "weights": [1, 1]}
    assert reason in judge(model, "stable", evidence).statement


def test_one_large_entry_of_noise_spoils_a_counterexample():
    model = fv.Memristive(decay=1, weights=0, gain=2, memory={"patterns": [[1, 1]], "noise": 0.1})
    rest = {"low": [0, 2], "high": [0, 2]}
    evidence = {"rule": "memristive-rest-points", "pair": 1, "noise": [-1, 0], "rest": rest}
    assert "size <= noise" in judge(model, "recalls", evidence).statement


def test_boxes_that_overlap_in_either_order_are_one_equilibrium():
    model = fv.Memristive(decay=1, weights=0)
    boxes = [{"low": [-2], "high": [0]}, {"low": [-1], "high": [1]}]
    for rests in (boxes, boxes[::-1]):
        assert (
            "overlap" in judge(model, "stable", {"rule": "memristive-rest-points", "rests": rests}).statement
        )


@pytest.mark.parametrize("drive", [2.45, 2.85])
def test_a_fork_must_hold_whatever_the_advanced_term_is(drive):
    keys = {"weights": 0.1, "outer_weights": 0.5, "threshold": 3, "interval": 1, "advance": 1}
    model = fv.Memristive(decay=1, deviating_weights=0.1, input=drive, **keys)
    evidence = {"rule": "memristive-fork", "route": "threshold", "neuron": 1, "start": [3]}
    assert judge(model, "unique", evidence).verdict == "unknown"


def test_the_box_takes_the_steepest_slope():
    model = fv.Memristive(decay=1, weights=1, slope="1 .. 2")
    assert judge(model, "bounded", {"rule": "memristive-box"}).envelope.radius == 2


def test_the_time_between_traps_takes_the_widest_side_and_the_slowest_decay():
    model = fv.Memristive(decay=["1 .. 2", 4], weights=0, input=[2, 0])
    rest = {"low": [1, 0], "high": [2, 0]}
    evidence = {"rule": "memristive-stability", "rest": rest, "weights": [1, 1], "stages": 2, "margin": 0.5}
    # Each trap is [0.5, 2.5] by [-0.5, 0.5], so W/eta = 4, and exp(sigma D) = 4 too.
    assert float(judge(model, "stable", evidence).envelope.gain) == pytest.approx(17 * 2**0.5, rel=1e-4)


def test_flips_take_the_largest_entries_and_any_start_the_farthest_equilibrium():
    memory = {"patterns": [[1], [1]], "probes": [[1, 1, 1, 2], [2, 2, 2, 4]], "noise": 0.25}
    model = fv.Memristive(decay=1, weights=0, transform=[[4, 4, 4, 1]], memory=memory)
    assert judge(model, "recalls", evidence_for("saturation", ())).figures["flips"] == 0
    figures = judge(model, "recalls", evidence_for("convergence", [([10], [18]), ([24], [32])])).figures
    assert figures["any_start"]["offset"] == 32
