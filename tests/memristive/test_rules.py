"""Each hypothesis of each rule: evidence that breaks it alone is not accepted."""

import math
from fractions import Fraction

import numpy as np
import pytest

import fracverify as fv
from fracverify.checker.kernel import judge

JUMP = {"weights": 0.1, "outer_weights": 0.5, "threshold": 3, "input": 2.7}
AHEAD = {"deviating_weights": 2, "interval": 1, "advance": 1}


def outcome(keys, claim, rule, **evidence):
    model = fv.Memristive(**{"decay": 1, "weights": 0} | keys)
    return judge(model, claim, {"rule": f"memristive-{rule}", **evidence})


def box(low, high=None):
    low, high = (end if isinstance(end, list) else [end] for end in (low, low if high is None else high))
    return {"low": low, "high": high}


def stable(keys, rest, weights=(1,), **more):
    return outcome(keys, "stable", "stability", rest=rest, weights=list(weights), **more)


def test_the_box_counts_the_larger_of_each_weight_and_the_worst_of_each_range():
    keys = {"decay": "2 .. 4", "weights": 1, "outer_weights": -2, "threshold": 1, "slope": 3, "corner": 0.5}
    found = outcome(keys | {"deviating_weights": -4, "interval": 1, "input": 11}, "bounded", "box")
    assert found.figures["box"] == box(Fraction(2, 4), Fraction(20, 2))
    assert found.envelope == fv.Envelope(gain=1, rate=2, radius=10)


def test_the_input_is_enclosed_over_all_its_ranges():
    found = outcome({"gain": "1 .. 2", "transform": "1 .. 3", "input": "1 .. 3"}, "bounded", "box")
    assert found.figures["box"]["low"][0] <= 1
    assert found.figures["box"]["high"] == [18]


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        (box(0.9, 0.95), "outflow"),
        (box(1.05, 1.1), "outflow"),
        (box(1.1, 0.9), "empty"),
        (box(0, 5), "delta"),
    ],
)
def test_a_box_must_hold_an_equilibrium_and_avoid_the_threshold(rest, reason):
    keys = {"outer_weights": 0.1, "threshold": 5, "input": 1}
    assert stable(keys, box(0.9, 1.1)).verdict == "proved"
    assert reason in stable(keys, rest).statement


def test_a_failure_is_not_worded_as_a_fact():
    def reason(weights, **keys):
        return fv.certify(fv.Memristive(decay=1, weights=weights, **keys), "stable", cross_check=False)[
            "stable"
        ].statement

    assert "does not show that the decay outweighs" in reason(
        [[0, -3], [3, 0]], deviating_weights=0.1, interval=1
    )
    assert "an entry of the model: is past the limit" in reason("-exp(g)", parameters={"g": "0 .. 1000"})


def test_a_box_counts_the_other_neurons_over_their_whole_sides():
    keys = {"weights": [[0, 0.5], [0, 0]]}
    assert stable(keys, box([-0.5, -1], [0.5, 1]), (1, 1)).verdict == "proved"
    assert "outflow" in stable(keys, box([-0.5, -1], [0.4, 1]), (1, 1)).statement


@pytest.mark.parametrize(
    "keys",
    [
        {"weights": 1},
        {"weights": 0.5, "slope": "1 .. 2"},
        {"weights": 0.5, "decay": "0.5 .. 1"},
        {"weights": -5, "outer_weights": 1, "threshold": 1},
        {"deviating_weights": -1, "interval": 1},
        {"weights": 0.5, "deviating_weights": 0.5, "interval": 1},
    ],
)
def test_contraction_must_be_strict(keys):
    assert "c > b" in stable(keys, box(0)).statement


def test_a_jump_counts_by_its_distance_from_the_equilibrium():
    assert "c > b" in stable(JUMP, box(2.8)).statement
    assert stable(JUMP | {"input": 0.9}, box(1)).constants["c"] == 1 - Fraction("0.5") - Fraction("0.4") / 2
    deviating = {"deviating_weights": 0.1, "outer_deviating_weights": 0.5, "threshold": 3, "interval": 1}
    assert stable(deviating | {"input": 0.9}, box(1)).constants["b"] == Fraction("0.7")


def test_a_jump_belongs_to_the_neuron_that_switches_it():
    keys = {
        "weights": [[0, 0], [0, 0]],
        "outer_weights": [[0, 0.5], [0, 0]],
        "threshold": 3,
        "input": [2.9, 1],
    }
    assert stable(keys, box([2.9, 1]), (1, 1)).verdict == "proved"
    assert "c > b" in stable(keys | {"switched_by": "target"}, box([2.9, 1]), (1, 1)).statement


def test_the_rate_uses_the_longest_interval_and_the_gain_the_spread_of_the_weights():
    keys = {"weights": [[0, 0], [0, 0]], "deviating_weights": 0.5, "interval": [0.1, "1 .. 2"]}
    envelope = stable(keys, box([0, 0]), (1, 3)).envelope
    assert 0 <= -math.log(0.5 + 0.5 * math.exp(-2)) / 2 - envelope.rate < 1e-6
    assert 0 <= envelope.gain - 3 * math.sqrt(2) < 1e-4
    assert "not positive" in stable(keys, box([0, 0]), (1, -1)).statement


def test_a_trap_must_have_a_margin_and_must_clear_the_bends():
    keys = {"weights": 2, "input": 4}
    assert stable(keys, box(6), stages=1, margin=1).verdict == "proved"
    assert "c > b" in stable(keys, box(6), stages=1, margin=1.01).statement
    assert "eta" in stable(keys, box(6), stages=1, margin=0).statement
    assert "stages" in stable(keys, box(6), stages=10**9, margin=1).statement
    for stages in (1, 2, 32):
        for rest in (2.8, 3.2):
            assert "c > b" in stable(JUMP, box(rest), stages=stages, margin=0.001).statement


def test_the_gain_of_a_trap_pays_for_the_time_to_reach_it():
    keys = {"deviating_weights": 2, "interval": 0.5, "input": 4}
    # The first trap is [1.5, 6.5], and each stage may wait for a new interval.
    gains = [float(stable(keys, box(6), stages=stages, margin=0.5).envelope.gain) for stages in (1, 2)]
    assert gains == pytest.approx([1 + 10 * math.exp(0.5), 1 + 10 * math.exp(1) * 10], rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        (JUMP, "unknown"),
        (AHEAD, "unknown"),
        (AHEAD | {"decay": 0.5, "deviating_weights": 1.3}, "unknown"),
        (AHEAD | {"decay": 0.5, "deviating_weights": 1.2}, "proved"),
        ({"decay": [1, 1], "outer_weights": [0, 0.5], "threshold": 1}, "unknown"),
        (AHEAD | {"advance": 0}, "proved"),
        (AHEAD | {"advance": [0, "0 .. 1"]}, "unknown"),
        (AHEAD | {"deviating_weights": 1}, "proved"),
        (AHEAD | {"weights": 1, "advance": 0.49}, "proved"),
        (AHEAD | {"weights": 1, "advance": 0.5}, "unknown"),
        (AHEAD | {"weights": 2, "advance": 0.4}, "proved"),
        (AHEAD | {"weights": 2, "advance": 0.41}, "unknown"),
    ],
)
def test_uniqueness(keys, verdict):
    weights = [1] * np.size(keys.get("decay", 1))
    assert outcome(keys, "unique", "uniqueness", weights=weights).verdict == verdict


def recall(keys, memory=(), **evidence):
    keys = keys | {"memory": {"patterns": [[1]], **dict(memory)}}
    return outcome(keys, "recalls", "recall", **evidence or {"route": "saturation"})


def test_recall_needs_a_strict_excess_for_every_pair():
    keys = {"weights": 0.5, "deviating_weights": 0.5, "interval": 1, "gain": 4}
    assert recall(keys, {"noise": 0.49}).verdict == "proved"
    assert recall(keys, {"noise": "0 .. 0.5"}).verdict == "unknown"
    assert recall(keys | {"decay": "1 .. 3"}).verdict == "unknown"
    assert recall(keys | {"corner": "1 .. 2"}).verdict == "unknown"
    assert recall(keys, {"patterns": [[1], [1]], "probes": [[1], [-1]]}).verdict == "unknown"
    assert "[memory]" in outcome(keys, "recalls", "recall", route="saturation").statement


def test_the_time_and_the_flips_are_sharp_with_no_weights():
    keys = {"transform": [[1] * 9], "decay": 2, "initial": -4}
    figures = recall(keys, {"probes": [[1] * 9]}).figures
    assert 0 <= figures["time"] - math.log(8.5 / 3.5) / 2 < 1e-6
    assert figures["any_start"] == {"offset": 4.5, "gap": 3.5, "rate": 2}
    assert (figures["flips"], figures["noise_margin"]) == (3, Fraction(7, 9))
    assert recall(keys | {"decay": 3}, {"probes": [[1] * 9]}).figures["flips"] == 2


def test_recall_by_convergence_covers_the_noise_and_ends_beyond_the_corner():
    def by_convergence(noise, rest, stated=0.25):
        pairs = [{"rest": rest, "weights": [1]}]
        return recall({"gain": 2}, {"noise": stated}, route="convergence", noise=noise, pairs=pairs)

    assert float(by_convergence(0.25, box(1.5, 2.5)).figures["time"]) == pytest.approx(math.log(5), abs=1e-5)
    assert "covered" in by_convergence(0, box(2)).statement
    assert "outflow" in by_convergence(0.25, box(2)).statement
    assert "gap" in by_convergence(0.5, box(1, 3)).statement


def test_two_equilibria_must_both_be_at_rest_and_differ():
    def refute(*rests):
        return outcome(JUMP, "stable", "rest-points", rests=list(rests))

    assert refute(box(2.8), box(3.2)).verdict == "refuted"
    assert "overlap" in refute(box(2.7, 2.8), box(2.8, 2.9)).statement
    assert "outflow" in refute(box(2.8), box(3.3)).statement


def test_a_wrong_output_must_be_certain_and_within_the_noise():
    def refute(noise, rest):
        keys = {"gain": 2, "memory": {"patterns": [[1]], "noise": 0.6}}
        return outcome(keys, "recalls", "rest-points", pair=1, noise=[noise], rest=rest)

    assert refute(-0.6, box(0.8)).verdict == "refuted"
    assert "size <= noise" in refute(-0.7, box(0.6)).statement
    assert "may be the pattern" in refute(-0.5, box(0.9, 1)).statement
    assert "outflow" in refute(0, box(0.8)).statement


def test_a_fork_at_a_threshold_needs_both_sides_to_repel():
    def fork(keys, start=(3,)):
        return outcome(JUMP | keys, "unique", "fork", route="threshold", neuron=1, start=list(start))

    assert fork({}).verdict == fork({"input": -2.7}, (-3,)).verdict == "refuted"
    assert "does not start on" in fork({}, (2.9,)).statement
    assert "v_in" in fork({"input": 2.9}).statement
    assert "v_out" in fork({"input": 2.5}).statement
    assert "another neuron" in fork({"decay": [1, 1]}, (3, 3)).statement
    deviating = {"input": 2.4, "deviating_weights": 0.3, "interval": 1}
    assert fork(deviating).verdict == "refuted"
    assert fork(deviating | {"advance": 1}).verdict == "unknown"
    # The inner speed is 0.1 or -0.3, by the deviating weight, which is on its threshold too.
    assert "v_in" in fork(deviating | {"outer_deviating_weights": 0.6, "deviating_weights": 0.2}).statement
    assert "another neuron" not in fork({"decay": [1, 1]}, (3, 2.5)).statement


def test_a_fork_through_the_advance_needs_two_states_that_the_interval_reaches():
    def fork(keys, start=0):
        rests = [box(1.2, 1.3), box(-1.3, -1.2)]
        return outcome(AHEAD | keys, "unique", "fork", route="advance", start=[start], rests=rests)

    assert fork({}).verdict == fork({"weights": 0.01}).verdict == "refuted"
    assert "outflow" in fork({}, start=1).statement
    assert "outflow" in fork({"weights": 0.5}).statement
    assert "outflow" in fork({"advance": 0.5}).statement
    assert "look ahead" in fork({"advance": [0, 1]}).statement
    assert "jump" in fork({"outer_weights": 0.01, "threshold": 0.5}).statement
