"""Exponential convergence to an equilibrium: the network contracts, everywhere or inside a trap."""

import dataclasses
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger
from fracverify.exact.balls import precision, to_ball, to_fmpq, to_fraction, to_interval
from fracverify.exact.matrices import Bounds, rationals, zeros
from fracverify.exact.numbers import round_down, round_up
from fracverify.families.memristive.trusted.equilibria import clearance, equilibrium_box, is_outside, nearest
from fracverify.families.memristive.trusted.field import SwitchedField, largest, least, take, widened
from fracverify.families.memristive.trusted.gains import (
    BITS,
    decay_rate,
    deviation_factor,
    gains,
    time_to_shrink,
)

MOST_STAGES = 32
_LARGEST_EXPONENT = 100
"""A lower rate is as true, and keeps the gain a number that a certificate can hold."""


@dataclass(frozen=True)
class Convergence:
    """|y(t)| <= gain |y(0)| exp(-rate t) in the maximum norm, where y is x less the equilibrium."""

    equilibrium: Bounds
    gain: Fraction
    rate: Fraction
    deviation_factor: Fraction | None = None


def convergence(field: SwitchedField, longest: Fraction, evidence: Evidence, ledger: Ledger) -> Convergence:
    equilibrium = equilibrium_box(field, evidence.part("rest"), ledger)
    weights = evidence.positive("weights", len(equilibrium.lo))
    spread = largest(weights) / least(weights)
    if "stages" not in evidence:
        found = gains(field, weights, equilibrium)
        return Convergence(
            equilibrium, spread, decay_rate(found, longest, ledger), deviation_factor(found, longest)
        )
    stages, eta = evidence.whole("stages", 1, MOST_STAGES), evidence.number("margin")
    ledger.require("Each trap has room around the box that it follows", "eta > 0", eta, ">", 0)
    boxes = traps(field, stages, eta)
    rate = decay_rate(gains(confined(field, boxes[-1]), weights, equilibrium), longest, ledger)
    width, decay = 2 * max(largest(box.radius) for box in boxes), least(field.decay.lo)
    wait = longest if len(field.deviating.targets) else 0
    delay = stages * wait + (stages - 1) * time_to_shrink(width / eta, decay)
    rate = round_down(min(rate, _LARGEST_EXPONENT / delay), 7) if delay else rate
    with precision(BITS):
        growth = to_interval(to_ball(rate * delay).exp()).upper
    return Convergence(equilibrium, round_up(1 + spread * width * growth / eta), rate)


def traps(field: SwitchedField, stages: int, margin: Fraction) -> list[Bounds]:
    """Boxes that every solution enters in turn, never to leave."""
    boxes: list[Bounds] = []
    for _ in range(stages):
        box = widened(_image(field, boxes[-1]) if boxes else field.box, to_fmpq(margin))
        lo, hi = (map(to_fraction, end) for end in (box.lo, box.hi))
        boxes.append(
            Bounds(rationals(round_down(end, 15) for end in lo), rationals(round_up(end, 15) for end in hi))
        )
    return boxes


def _image(field: SwitchedField, box: Bounds) -> Bounds:
    """The box that draws in a solution which stays in the given one."""
    settled, outputs = _settled(field, box), field.outputs(box)
    total = field.drive
    for synapses in settled.both:
        total += synapses.enclose_total(synapses.either * take(outputs, synapses.sources))
    return total * field.inverse_decay


def _settled(field: SwitchedField, box: Bounds) -> SwitchedField:
    """The same field on the box, where the weights whose switch cannot reach its threshold are fixed."""
    outside, clear = is_outside(field, box), clearance(field, box) > 0
    present, deviating = (
        dataclasses.replace(
            synapses,
            inner=synapses.weights(outside),
            outer=synapses.weights(outside | ~clear),
            jump=np.where(clear[synapses.switches], zeros(1), synapses.jump),
        )
        for synapses in field.both
    )
    return dataclasses.replace(field, present=present, deviating=deviating)


def confined(field: SwitchedField, box: Bounds) -> SwitchedField:
    """The field less the terms that are constant on the box."""
    steep = nearest(box) < field.corner.hi
    present, deviating = (
        synapses.only(steep[synapses.sources] | synapses.jumps) for synapses in _settled(field, box).both
    )
    return dataclasses.replace(field, present=present, deviating=deviating)
