"""The inequality D V <= -c V + b V(gamma) for V = max |y_i|/p_i, and the decay that it forces."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fracverify.checker.rule import Ledger
from fracverify.exact.balls import precision, to_ball, to_interval
from fracverify.exact.matrices import Bounds, Rationals, zeros
from fracverify.exact.numbers import round_down, round_up
from fracverify.families.memristive.trusted.equilibria import clearance
from fracverify.families.memristive.trusted.field import SwitchedField, Synapses, largest, least

BITS = 256


@dataclass(frozen=True)
class Gains:
    c: Fraction
    b: Fraction
    mu: Fraction
    """|y'| <= mu V + b V(gamma), in the same norm."""


def jump_gains(field: SwitchedField, synapses: Synapses, equilibrium: Bounds) -> Rationals:
    """For the weights that jump: one changes only if its switch is that far from the equilibrium."""
    jumps = synapses.jumps
    outputs = field.outputs(equilibrium).magnitude[synapses.sources[jumps]]
    return np.asarray(
        synapses.jump[jumps] * outputs / clearance(field, equilibrium)[synapses.switches[jumps]]
    )


def gains(field: SwitchedField, weights: Rationals, equilibrium: Bounds | None) -> Gains:
    """y is x less the equilibrium, or with None the difference of two solutions with no jumps."""
    scaled, rows = field.slope.hi * weights, []
    for synapses in field.both:
        row = synapses.total(synapses.magnitude * scaled[synapses.sources])
        if equilibrium is not None:
            across = jump_gains(field, synapses, equilibrium) * weights[synapses.switches[synapses.jumps]]
            row += synapses.total(across, synapses.jumps)
        rows.append(row / weights)
    present, deviating = rows
    return Gains(
        c=least(field.decay.lo - present + self_damping(field)),
        b=largest(deviating),
        mu=largest(field.decay.hi + present),
    )


def self_damping(field: SwitchedField) -> Rationals:
    """f rises, so a negative weight of a neuron on itself pulls y towards 0: its gain is taken back."""
    synapses = field.present
    own = synapses.targets == synapses.sources
    harmless = synapses.magnitude[own] - np.maximum(synapses.either.hi[own], zeros(1))
    return np.asarray(synapses.total(harmless, own) * field.slope.hi)


def decay_rate(found: Gains, longest: Fraction, ledger: Ledger) -> Fraction:
    """V(t) <= V(0) exp(-rate t), if no interval is longer than `longest`."""
    ledger.require("The decay outweighs the weights and their jumps", "c > b", found.c, ">", found.b)
    ledger.constants |= {"c": found.c, "b": found.b, "theta": longest}
    if not found.b:
        return round_down(found.c)
    with precision(BITS):
        share, length = to_ball(found.b / found.c), to_ball(longest)
        rate = -(share + (1 - share) * (-to_ball(found.c) * length).exp()).log() / length
        sigma = round_down(to_interval(rate).lower, 7)
    ledger.require("The rate is positive", "sigma > 0", sigma, ">", 0)
    return sigma


def deviation_factor(found: Gains, longest: Fraction) -> Fraction | None:
    """A lambda with V(gamma(t)) <= lambda V(t), where the intervals are short enough for one."""
    with precision(BITS):
        nu = to_interval(to_ball(1 + found.b / found.mu) * to_ball(found.mu * longest).expm1())
    return round_up(1 / (1 - nu.upper), 7) if nu.hi < 1 else None


def time_to_shrink(ratio: Fraction, rate: Fraction) -> Fraction:
    """At least the time at which ratio * exp(-rate t) has fallen to 1."""
    with precision(BITS):
        return to_interval(to_ball(ratio).log()).upper / rate if ratio > 1 else Fraction(0)
