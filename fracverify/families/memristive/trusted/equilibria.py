"""Boxes that hold an equilibrium, by the Poincaré-Miranda theorem."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger, demand
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Bounds, Rationals, rationals
from fracverify.exact.numbers import decimal_text
from fracverify.families.memristive.trusted.field import SwitchedField, largest, least, take

_ENTRIES_SHOWN = 6


def clearance(field: SwitchedField, box: Bounds) -> Rationals:
    """For each neuron, the distance from the box to the threshold. It is not positive if they may meet."""
    return np.asarray(np.maximum(field.threshold.lo - box.magnitude, nearest(box) - field.threshold.hi))


def is_outside(field: SwitchedField, box: Bounds) -> NDArray[np.bool_]:
    return np.asarray(nearest(box) > field.threshold.hi)


def outflow(field: SwitchedField, box: Bounds) -> Rationals:
    """For each neuron, at least the outward velocity on its two faces of a box that meets no threshold."""
    outside, outputs = is_outside(field, box), field.outputs(box)
    faces = [Bounds(end, end) for end in (box.lo, box.hi)]
    velocities = [field.drive - face * field.decay for face in faces]
    for synapses in field.both:
        weights, own = synapses.weights(outside), synapses.targets == synapses.sources
        others = synapses.enclose_total(take(weights, ~own) * take(outputs, synapses.sources[~own]), ~own)
        for index, face in enumerate(faces):
            feedback = take(weights, own) * take(field.outputs(face), synapses.sources[own])
            velocities[index] += others + synapses.enclose_total(feedback, own)
    return np.asarray(np.maximum(-velocities[0].lo, velocities[1].hi))


def equilibrium_box(field: SwitchedField, evidence: Evidence, ledger: Ledger) -> Bounds:
    """The evidence's box, once it is shown to hold an equilibrium for every value of the ranges."""
    box = Bounds(*(rationals(evidence.numbers(end, field.present.size)) for end in ("low", "high")))
    demand(bool((box.lo <= box.hi).all()), "the box around the equilibrium is empty")
    if field.switching.any():
        delta = least(clearance(field, box)[field.switching])
        ledger.require("The equilibrium is off every threshold", "delta > 0", delta, ">", 0)
    speed = largest(outflow(field, box))
    ledger.require("The field points into the box around the equilibrium", "outflow <= 0", speed, "<=", 0)
    return box


def are_apart(first: Bounds, second: Bounds) -> bool:
    return bool(((first.hi < second.lo) | (second.hi < first.lo)).any())


def two_equilibria(field: SwitchedField, evidence: Evidence, ledger: Ledger) -> tuple[Bounds, Bounds]:
    first, second = (equilibrium_box(field, part, ledger) for part in evidence.parts("rests", 2))
    demand(are_apart(first, second), "the two boxes overlap")
    return first, second


def as_figure(box: Bounds) -> dict[str, Any]:
    return {"low": list(map(to_fraction, box.lo)), "high": list(map(to_fraction, box.hi))}


def in_words(box: Bounds) -> str:
    """The middle of the box, and how far it reaches."""
    entries = [decimal_text(to_fraction(entry)) for entry in box.middle[:_ENTRIES_SHOWN]]
    point = f"({', '.join(entries + ['...'] * (len(box.lo) > _ENTRIES_SHOWN))})"
    radius = largest(box.radius)
    return f"{point}, give or take about {decimal_text(radius, 2)}" if radius else point


def nearest(box: Bounds) -> Rationals:
    """The least |x| on the box, where that is positive."""
    return np.asarray(np.maximum(box.lo, -box.hi))
