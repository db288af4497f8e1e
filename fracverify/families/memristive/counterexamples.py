"""Evidence that may refute a claim about a memristive network with no ranges."""

from itertools import islice

import numpy as np

from fracverify.checker.rule import Rejected
from fracverify.exact.balls import to_fmpq
from fracverify.exact.matrices import Bounds, Floats, rationals
from fracverify.families.memristive.equilibria import EquilibriumSearch, as_evidence, dense, middle, short
from fracverify.families.memristive.proofs import Proposals, equilibrium_search
from fracverify.families.memristive.trusted.field import EnclosedNetwork, enclosed, take
from fracverify.families.memristive.trusted.memory import stored
from fracverify.families.memristive.trusted.rules.memristive_fork import first_interval
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

_MOST_TRIES = 8


def two_equilibria(model: Model[Dynamics]) -> Proposals:
    drive = enclosed(model).field.drive
    boxes = model.derived(two_equilibria, lambda: list(islice(equilibrium_search(model).boxes(drive), 2)))
    if len(boxes) == 2:
        yield {"rule": "memristive-rest-points", "rests": list(map(as_evidence, boxes))}


def wrong_output(model: Model[Dynamics]) -> Proposals:
    if enclosed(model).network.memory is None:
        return
    network, finder = enclosed(model), equilibrium_search(model)
    memory, transform = stored(network), middle(network.transform) * middle(network.gain)
    for index, drive in enumerate(network.drives(memory.probes)):
        signs, noises = memory.patterns[index].astype(float), [np.zeros(transform.shape[1])]
        if memory.noise.lower:
            spare = signs * middle(drive) - float(memory.noise.lower) * abs(transform).sum(axis=1)
            weakest = np.argsort(spare / finder.decay - finder.corner)[:3]
            noises += [-signs[i] * np.sign(transform[i]) for i in weakest]
        for direction in noises:
            noise = rationals(map(int, direction)) * to_fmpq(memory.noise.lower)
            noisy = network.drives(take(memory.probes, [index]) + Bounds(noise, noise))[0]
            for box in islice(finder.boxes(noisy), _MOST_TRIES):
                if (signs * middle(box) < finder.corner).any():
                    found = {"pair": index + 1, "noise": noise, "rest": as_evidence(box)}
                    yield {"rule": "memristive-rest-points", **found}


def two_solutions(model: Model[Dynamics]) -> Proposals:
    yield from islice(_at_a_threshold(enclosed(model), equilibrium_search(model)), _MOST_TRIES)
    yield from _through_the_advance(enclosed(model), equilibrium_search(model))


def _at_a_threshold(network: EnclosedNetwork, finder: EquilibriumSearch) -> Proposals:
    """Starts with one neuron on its threshold, and the others set so that its jump straddles zero."""
    field, size = network.field, len(finder.decay)
    inner, outer = (dense(field.present, middle(side)) for side in (field.present.inner, field.present.outer))
    retarded = network.leads[0].upper == 0
    random, extent = np.random.default_rng(0), 2 * np.maximum(finder.corner, finder.threshold)
    for neuron in np.flatnonzero(field.switching)[:50]:
        for sign in (1, -1):
            slant = np.sign(inner[neuron]) * np.linspace(-1, 1, 2000 // size + 20)[:, None]
            starts = np.vstack([slant * finder.corner, random.uniform(-1, 1, slant.shape) * extent])
            starts[:, neuron] = sign * finder.threshold[neuron]
            outputs, outside = finder.output(starts), abs(starts) > finder.threshold
            base = middle(field.drive)[neuron] - finder.decay[neuron] * starts[:, neuron]
            if retarded:
                base += outputs @ dense(field.deviating, middle(field.deviating.either))[neuron]
            speeds: list[Floats] = []
            for side in (False, True):
                outside[:, neuron] = side
                weights = np.where(outside[:, finder.switches[neuron]], outer[neuron], inner[neuron])
                speeds.append(sign * (base + (weights * outputs).sum(axis=1)))
            room = np.minimum(-speeds[0], speeds[1])
            if room.max() > 0:
                start = short(starts[room.argmax()], 6)
                start[neuron] = sign * field.threshold.lo[neuron]
                yield {
                    "rule": "memristive-fork",
                    "route": "threshold",
                    "start": start,
                    "neuron": int(neuron) + 1,
                }


def _through_the_advance(network: EnclosedNetwork, finder: EquilibriumSearch) -> Proposals:
    """The start that cancels the input leaves the deviating weights the most say."""
    lead = float(network.leads[0].lower)
    start = short(
        -middle(network.field.drive) / finder.decay * np.expm1(np.minimum(finder.decay * lead, 50)), 9
    )
    try:
        field = first_interval(network, Bounds(start, start))
    except Rejected:
        return
    boxes = list(islice(EquilibriumSearch(field).boxes(field.drive), 2))
    if len(boxes) == 2:
        found = {"start": start, "rests": list(map(as_evidence, boxes))}
        yield {"rule": "memristive-fork", "route": "advance", **found}
