"""From every start, the output of a memristive network becomes exactly the pattern of its probe.

Either s_i I_i - R_i > d_i rho_i for the pattern s under the worst noise, or the network converges to an
equilibrium with s_i x_i > rho_i. The proof is ours, and is in docs/rules/memristive.md.
"""

import math
from fractions import Fraction

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Finding, Ledger, Rule
from fracverify.checker.sentences import lower_bound_text, upper_bound_text
from fracverify.exact.balls import to_fmpq, to_fraction
from fracverify.exact.matrices import Rationals
from fracverify.exact.numbers import round_down, round_up
from fracverify.families.memristive.trusted import COVERS, basis
from fracverify.families.memristive.trusted.convergence import convergence
from fracverify.families.memristive.trusted.field import EnclosedNetwork, enclosed, largest, least, widened
from fracverify.families.memristive.trusted.gains import time_to_shrink
from fracverify.families.memristive.trusted.memory import Stored, along, stored
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

Recall = tuple[Rationals, Fraction, dict[str, Fraction]]
"""How far each drive may be moved; the time from `initial`; and the constants of the time from any start."""


def _apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    network = enclosed(model)
    memory = stored(network)
    by_box = evidence.text("route", ("saturation", "convergence")) == "saturation"
    slack, time, any_start = (
        _by_saturation(network, memory, ledger)
        if by_box
        else _by_convergence(network, memory, evidence, ledger)
    )
    figures = {"time": round_up(time, 7), "any_start": any_start}
    latest = upper_bound_text(time)
    statement = (
        "From every start, the output becomes exactly the pattern of its probe, and stays so. "
        f"From `initial`, with the model's noise, that takes at most {latest}."
    )
    driven = network.noise_gain > 0
    if driven.any() and slack[driven].all():
        margin = round_down(least(slack[driven] / network.noise_gain[driven]))
        figures["noise_margin"] = margin
        statement += (
            f" Given time, it survives constant noise below {lower_bound_text(margin)} in each entry."
        )
        if flip := 2 * largest(memory.probes.magnitude):
            flips = math.ceil(least(slack[driven] / network.entry_gain[driven]) / flip) - 1
            figures["flips"] = flips = min(flips, memory.probes.lo.shape[1])
            statement += (
                f" It also survives a change of sign in any {flips} entries, with no other noise."
                if flips
                else ""
            )
    return Finding("proved", statement, None, figures)


def _by_saturation(network: EnclosedNetwork, memory: Stored, ledger: Ledger) -> Recall:
    field, noise = network.field, network.noise_gain * to_fmpq(memory.noise.upper)
    pairs = zip(memory.patterns, network.drives(memory.probes), strict=True)
    needed = field.decay.hi * field.corner.hi + field.reach
    slacks = np.array([along(pattern, drive) - needed for pattern, drive in pairs])
    meaning = "The input outweighs the decay, the weights and the noise"
    ledger.require(meaning, "s*I - d*rho - R - noise > 0", least(slacks - noise), ">", 0)
    gaps = (slacks - noise) / field.decay.hi
    ratios = 1 + (field.corner.hi - along(memory.patterns, network.initial)) / gaps
    worst = zip(ratios.max(axis=0), field.decay.lo, strict=True)
    time = max(time_to_shrink(to_fraction(ratio), to_fraction(rate)) for ratio, rate in worst)
    gap = least(gaps)
    return slacks.min(axis=0), time, _any_start(largest(field.corner.hi) + gap, gap, least(field.decay.lo))


def _by_convergence(network: EnclosedNetwork, memory: Stored, evidence: Evidence, ledger: Ledger) -> Recall:
    field, noise = network.field, evidence.number("noise")
    ledger.require("The proof covers the stated noise", "covered >= noise", noise, ">=", memory.noise.upper)
    slack, proofs = network.noise_gain * to_fmpq(noise), evidence.parts("pairs", len(memory.patterns))
    times, constants = [], []
    for pattern, drive, proof in zip(memory.patterns, network.drives(memory.probes), proofs, strict=True):
        found = convergence(field.driven_by(widened(drive, slack)), network.longest, proof, ledger)
        gap = least(along(pattern, found.equilibrium) - field.corner.hi) / found.gain
        ledger.require("The equilibrium has the pattern as its output", "gap > 0", gap, ">", 0)
        distance = np.maximum(
            found.equilibrium.hi - network.initial.lo, network.initial.hi - found.equilibrium.lo
        )
        times.append(time_to_shrink(largest(distance) / gap, found.rate))
        constants.append((largest(found.equilibrium.magnitude), gap, found.rate))
    offsets, gaps, rates = zip(*constants, strict=True)
    return slack, max(times), _any_start(max(offsets), min(gaps), min(rates))


def _any_start(offset: Fraction, gap: Fraction, rate: Fraction) -> dict[str, Fraction]:
    """Recall takes at most ln((max |x_i(0)| + offset)/gap)/rate."""
    return {"offset": round_up(offset), "gap": round_down(gap), "rate": round_down(rate)}


RULE = Rule(basis("recall", "recall-by-saturation"), Dynamics, frozenset({"recalls"}), COVERS, _apply)
