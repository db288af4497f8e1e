"""Two solutions from one start: at a threshold that repels, or through an advanced argument.

Either |x_k| falls with the inner weights and rises with the outer ones, or two disjoint boxes each hold a
state v at which the first interval, reading v, arrives at v (Poincaré-Miranda).
The proof is ours, and is in docs/rules/memristive.md.
"""

import dataclasses

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule, demand
from fracverify.exact.balls import precision, to_ball, to_fraction, to_interval
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, rationals, zeros
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.equilibria import clearance, in_words, is_outside, two_equilibria
from fracverify.families.memristive.trusted.field import (
    EnclosedNetwork,
    SwitchedField,
    enclosed,
    take,
    widened,
)
from fracverify.families.memristive.trusted.gains import BITS
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    network, point = enclosed(model), rationals(evidence.numbers("start", model.form.size))
    start = Bounds(point, point)
    if evidence.text("route", ("threshold", "advance")) == "threshold":
        neuron = evidence.whole("neuron", 1, model.form.size)
        inward, outward = departures(network, start, neuron - 1)
        ledger.require("Below the threshold the state moves inwards", "v_in < 0", inward.upper, "<", 0)
        ledger.require("Above the threshold the state moves outwards", "v_out > 0", outward.lower, ">", 0)
        how = f"neuron {neuron} may leave its threshold to either side"
    else:
        first, second = two_equilibria(first_interval(network, start), evidence, ledger)
        how = f"the first interval may read the state {in_words(first)}, or {in_words(second)}"
    return Finding("refuted", f"Two solutions start at {in_words(start)}: {how}.")


def departures(network: EnclosedNetwork, start: Bounds, neuron: int) -> list[Interval]:
    """The speed of |x| for a neuron on its threshold, with the inner and with the outer weights."""
    field, own = network.field, np.arange(len(start.lo)) == neuron
    position = start.lo[neuron]
    on_it = field.threshold.lo[neuron] == abs(position) == field.threshold.hi[neuron]
    demand(bool(on_it), "the neuron does not start on its threshold")
    demand(bool((clearance(field, start)[field.switching & ~own] > 0).all()), "another neuron is on its own")
    outside, outputs, speeds = is_outside(field, start), field.outputs(start), []
    unswitched = field.drive - start * field.decay
    synapses = field.deviating
    if network.leads[0].upper == 0:
        unswitched += synapses.enclose_total(synapses.either * take(outputs, synapses.sources))
    else:
        unswitched = widened(unswitched, field.reach_of(synapses))
    for side in (outside, outside | own):
        terms = field.present.weights(side) * take(outputs, field.present.sources)
        velocity = unswitched + field.present.enclose_total(terms)
        span = Interval(to_fraction(velocity.lo[neuron]), to_fraction(velocity.hi[neuron]))
        speeds.append(span if position > 0 else -span)
    return speeds


def first_interval(network: EnclosedNetwork, start: Bounds) -> SwitchedField:
    """A field whose equilibria are the states v at which the first interval, reading v, arrives at v."""
    field, lead = network.field, network.leads[0]
    demand(lead.lo > 0, "the first interval does not look ahead")
    demand(not field.present.jumps.any(), "the weights on the present state jump")
    decays = (Interval(*map(to_fraction, ends)) for ends in zip(field.decay.lo, field.decay.hi, strict=True))
    with precision(BITS):
        pull = Bounds.of(to_interval(to_ball(decay) / to_ball(decay * lead).expm1()) for decay in decays)
    nothing = zeros(len(field.present.targets))
    absent = Bounds(nothing, nothing)
    return dataclasses.replace(
        field,
        decay=field.decay + pull,
        present=dataclasses.replace(field.present, inner=absent, outer=absent),
        drive=widened(field.drive + start * pull, field.reach_of(field.present)),
    )


RULE = Rule(basis("fork", "repelling-threshold"), Dynamics, frozenset({"unique"}), COVERS, _apply)
