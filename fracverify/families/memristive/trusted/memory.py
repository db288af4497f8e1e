"""The stored pairs of a memory, as the rules need them."""

from dataclasses import dataclass

import numpy as np

from fracverify.checker.rule import Rejected
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds, Rationals
from fracverify.families.memristive.trusted.field import EnclosedNetwork


@dataclass(frozen=True)
class Stored:
    patterns: Rationals
    probes: Bounds
    noise: Interval


def stored(network: EnclosedNetwork) -> Stored:
    memory = network.network.memory
    if memory is None:
        raise Rejected("the model has no [memory] table, so there is nothing to recall")
    return Stored(memory.patterns.numbers, network.matrix(memory.probes), network.values(memory.noise))


def along(signs: Rationals, values: Bounds) -> Rationals:
    """The least value of sign times entry."""
    return np.asarray(np.minimum(signs * values.lo, signs * values.hi))
