"""Evidence that may prove a claim about a memristive network."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger, Rejected
from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Bounds, Rationals, to_floats
from fracverify.exact.numbers import round_down
from fracverify.families.memristive.equilibria import EquilibriumSearch, as_evidence, dense, short
from fracverify.families.memristive.trusted.convergence import MOST_STAGES, confined, convergence, traps
from fracverify.families.memristive.trusted.equilibria import clearance, nearest
from fracverify.families.memristive.trusted.field import SwitchedField, enclosed, least, widened
from fracverify.families.memristive.trusted.gains import jump_gains, self_damping
from fracverify.families.memristive.trusted.memory import along, stored
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

Proposals = Iterator[dict[str, Any]]
_TRAPS = ((1, 3), (1, 100), (3, 10), (8, 30), (MOST_STAGES, 1000))
"""The number of stages, and the share of the equilibrium's room that serves as their margin."""


def equilibrium_search(model: Model[Dynamics]) -> EquilibriumSearch:
    return model.derived(EquilibriumSearch, lambda: EquilibriumSearch(enclosed(model).field))


def bounded(model: Model[Dynamics]) -> Proposals:
    yield {"rule": "memristive-box"}


def stable(model: Model[Dynamics]) -> Proposals:
    network = enclosed(model)
    equilibrium = model.derived(stable, lambda: _equilibrium(model, network.field))
    for proposal in _convergence(network.field, equilibrium):
        yield {"rule": "memristive-stability", **proposal}


def unique(model: Model[Dynamics]) -> Proposals:
    for weights in _weightings(enclosed(model).field, None):
        yield {"rule": "memristive-uniqueness", "weights": weights}


def recalls(model: Model[Dynamics]) -> Proposals:
    yield {"rule": "memristive-recall", "route": "saturation"}
    if enclosed(model).network.memory is None:
        return
    network = enclosed(model)
    memory = stored(network)
    drives, stated = network.drives(memory.probes), memory.noise.upper
    wider = [Fraction(1, 2**halvings) for halvings in range(1, 8) if model.form.size * len(drives) <= 200]
    for noise in [*(noise for noise in wider if noise > stated), stated]:
        slack = network.noise_gain * to_fmpq(noise)
        pairs = []
        for pattern, drive in zip(memory.patterns, drives, strict=True):
            if (proof := _recall(model, network.field.driven_by(widened(drive, slack)), pattern)) is None:
                break
            pairs.append(proof)
        else:
            yield {"rule": "memristive-recall", "route": "convergence", "noise": noise, "pairs": pairs}


def _recall(model: Model[Dynamics], field: SwitchedField, pattern: Rationals) -> dict[str, Any] | None:
    equilibrium = _equilibrium(model, field)
    if (along(pattern, equilibrium) > field.corner.hi).all():
        for proposal in _convergence(field, equilibrium):
            with contextlib.suppress(Rejected):
                convergence(field, enclosed(model).longest, Evidence(proposal), Ledger())
                return proposal
    return None


def _equilibrium(model: Model[Dynamics], field: SwitchedField) -> Bounds:
    """The invariant box always holds an equilibrium, and will do where it meets no threshold."""
    return next(equilibrium_search(model).boxes(field.drive), None) or field.box


def _convergence(field: SwitchedField, equilibrium: Bounds) -> Proposals:
    """Contraction everywhere, and then inside ever later traps."""
    common = {"rest": as_evidence(equilibrium)}
    yield from (common | {"weights": weights} for weights in _weightings(field, equilibrium))
    if (clearance(field, equilibrium)[field.switching] <= 0).any():
        return
    bends = np.concatenate(
        [clearance(field, equilibrium)[field.switching], nearest(equilibrium) - field.corner.hi]
    )
    room = least(bends[bends > 0] if (bends > 0).any() else field.corner.lo)
    affordable = MOST_STAGES if len(field.present.targets) + len(field.deviating.targets) < 2000 else 2
    for stages, share in _TRAPS:
        if stages <= affordable:
            margin = round_down(room / share, 2)
            weights = _weightings(confined(field, traps(field, stages, margin)[-1]), equilibrium)[-1]
            yield common | {"weights": weights, "stages": stages, "margin": margin}


def _weightings(field: SwitchedField, equilibrium: Bounds | None) -> list[Rationals]:
    """Equal weights, and the Perron vector of the gains relative to the decay."""
    size = len(field.decay.lo)
    coupling = np.diag(-to_floats(self_damping(field)))
    clear = equilibrium is not None and (clearance(field, equilibrium)[field.switching] > 0).all()
    for synapses in field.both:
        sizes = np.max(np.abs([*synapses.inner.floats, *synapses.outer.floats]), axis=0)
        coupling += dense(synapses, sizes) * field.slope.floats[1]
        if equilibrium is not None and clear:
            where = synapses.targets[synapses.jumps], synapses.switches[synapses.jumps]
            np.add.at(coupling, where, to_floats(jump_gains(field, synapses, equilibrium)))
    relative = np.maximum(coupling, 0) / field.decay.floats[0][:, None]
    equal = np.ones(size)
    if relative.sum(axis=1).max() < 0.5:
        return [short(equal)]
    # Just above the spectral radius, the resolvent is positive even where the network falls into parts.
    radius = abs(np.linalg.eigvals(relative)).max()
    shift = radius + (1 - radius) / 4 if radius < 1 else 1.01 * radius
    perron = abs(np.linalg.lstsq(shift * np.eye(size) - relative, equal)[0]) + 1e-300
    return [short(equal), short(np.maximum(perron / perron.max(), 1e-60), 9)]
