"""Designs a memristive network that recalls given patterns."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fracverify.certification import certify
from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.exact.numbers import exact, exact_text, round_up
from fracverify.families.memristive.patterns import Signs, read_patterns
from fracverify.families.memristive.transforms import transform_for
from fracverify.families.memristive.trusted.field import enclosed, largest
from fracverify.families.memristive.trusted.model import Memristive
from fracverify.models.model import Model
from fracverify.studies.controllers import Design

_NETWORK = {
    "decay": 2,
    "slope": 2,
    "corner": "0.5",
    "threshold": 1,
    "interval": "0.1",
    "advance": "0.5",
    "weights": "0.1",
    "outer_weights": "0.05",
    "deviating_weights": "0.1",
    "outer_deviating_weights": "0.05",
}
_DESIGNED_KEYS = ("kind", "claims", "gain", "transform", "input", "memory")


@dataclass(frozen=True)
class Recollection:
    """A simulated recall from a damaged probe and a random start."""

    probe: Floats
    times: Floats
    outputs: Floats
    """One row per time, from -1 to 1."""
    pattern: Floats


@dataclass(frozen=True)
class MemoryDesign(Design):
    REPORT = "families.memristive.design_report"

    width: int | None = None
    """Of a pattern as an image."""

    def recollect(self, pair: int = 0) -> Recollection:
        """The probe has as many flipped entries as were proved harmless or, if none were, as much noise."""
        from fracverify.families.memristive.stepper.intervals import Stepper

        network, figures = self.model.at().form.network, self.result["recalls"].figures
        stepper, random = Stepper(network, 1e-6), np.random.default_rng(pair)
        probe, start = (
            network.memory.probes.evaluated({})[pair],
            stepper.corner * random.uniform(-2, 2, network.size),
        )
        if flips := figures.get("flips"):
            probe[random.choice(len(probe), flips, replace=False)] *= -1
        else:
            probe += float(figures.get("noise_margin", 0)) * random.uniform(-1, 1, len(probe))
        pattern = network.memory.patterns.evaluated({})[pair]
        until = 10 / stepper.decay.min()
        if bound := figures.get("any_start"):
            until += math.log1p((abs(start).max() + bound["offset"]) / bound["gap"]) / bound["rate"]
        times = np.r_[0, np.geomspace(until / 10_000, until, 200)]
        outputs = np.clip(stepper.run(start, probe, times) / stepper.corner, -1, 1)
        recalled = np.flatnonzero((outputs == pattern).all(axis=1))
        last = times[recalled[0]] if len(recalled) else until
        shown = np.searchsorted(times, last * np.array([0, 0.2, 0.5, 1]))
        return Recollection(probe, times[shown], outputs[shown], pattern)


def design_memory(
    patterns: object,
    probes: object = None,
    *,
    layout: str | None = None,
    width: int | None = None,
    noise: object = 0,
    identity: bool = False,
    gain: object = None,
    network: Model[Any] | None = None,
) -> MemoryDesign:
    """A memory that answers each probe with its pattern. With no `probes`, each pattern is its own.

    Both are arrays, files or lists of files, of 1 and -1 or of 1 and 0, laid out as "rows", "columns"
    or "images". `noise` is the error in each entry of a probe that must be tolerated. `identity` leaves
    out the transform, so that flipped entries are not corrected. `network` supplies the weights.
    Raises InputError, with the reason, if no linear transform can recall the pairs.
    """
    targets, image_width = read_patterns(patterns, layout, "patterns")
    inputs = targets if probes is None else read_patterns(probes, layout, "probes")[0]
    tolerated = _check_request(targets, inputs, noise, width, identity)
    transform = np.eye(targets.shape[1]) if identity else transform_for(inputs, targets, tolerated)
    memory = {"patterns": targets.tolist(), "noise": exact_text(tolerated)}
    keys: dict[str, Any] = _network_keys(network) | {"memory": memory}
    if gain is None:
        bare = network if network and network.form.size == targets.shape[1] else Memristive(**keys)
        gain = exact_text(_gain(bare, transform, inputs, targets, tolerated))
    keys |= {"gain": gain} | ({} if identity else {"transform": transform + 0.0})
    memory |= {} if probes is None else {"probes": inputs.tolist()}
    result = certify(Memristive(**keys, claims=["bounded", "rest-point", "stable", "recalls"]))
    kind = "An auto" if np.array_equal(inputs, targets) else "A hetero"
    summary = f"{kind}-associative memory of {len(targets)} pattern(s) in {targets.shape[1]} neurons."
    return MemoryDesign("gain", exact(gain), summary, result, width=width or image_width)


def _check_request(
    targets: Signs, inputs: Signs, noise: object, width: int | None, identity: bool
) -> Fraction:
    if len(inputs) != len(targets):
        problem = f"there are {len(inputs)} probe(s) and {len(targets)} pattern(s)"
        raise InputError(problem, key="probes", remedy="Give one probe for each pattern.")
    if identity and not np.array_equal(inputs, targets):
        raise InputError("cannot turn a probe into another pattern", key="identity", remedy="Leave it out.")
    if width is not None and (width < 1 or targets.shape[1] % width):
        problem = f"does not divide the {targets.shape[1]} entries of a pattern"
        raise InputError(problem, key="width", value=width, remedy="Give the image's width in pixels.")
    if not 0 <= (tolerated := exact(noise)) < 1:
        remedy = "Give at least 0 and less than 1, since noise of 1 can erase a probe."
        raise InputError("is out of range", key="noise", value=noise, remedy=remedy)
    return tolerated


def _network_keys(network: Model[Any] | None) -> dict[str, Any]:
    if network is None:
        return dict(_NETWORK)
    if not isinstance(network, Memristive):
        raise InputError(
            "is not a memristive model", key="network", remedy="See `fracverify new memristive`."
        )
    return {key: value for key, value in network.to_dict().items() if key not in _DESIGNED_KEYS}


def _gain(bare: Model[Any], transform: Floats, inputs: Signs, targets: Signs, noise: Fraction) -> Fraction:
    """Ten times what carries every neuron past its corner and its threshold, under the worst noise."""
    field = enclosed(bare).field
    needed = largest(field.decay.hi * np.maximum(field.corner.hi, field.threshold.hi) + field.reach)
    drive = (targets.T * (transform @ inputs.T)).min(axis=1) - float(noise) * abs(transform).sum(axis=1)
    return round_up(10 * needed / exact(f"{max(drive.min(), 1e-9):.2g}"), 2)
