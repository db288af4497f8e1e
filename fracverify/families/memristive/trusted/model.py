"""Memristive networks with a deviating argument, and the patterns that they are to recall."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import tomli_w

from fracverify import limits
from fracverify.exact.intervals import Interval
from fracverify.expressions.tree import Expr
from fracverify.families.memristive.trusted.network import (
    MemristiveDynamics,
    MemristiveNetwork,
    StoredPatterns,
    SwitchedWeights,
    lowered,
)
from fracverify.models.datafiles.cells import NUMBER
from fracverify.models.dynamics import numbered
from fracverify.models.dynamics_keys import enclosure, read_equilibrium
from fracverify.models.keys import Array, Scalar, Section, Vector, key
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model
from fracverify.models.table import Table

OWN_CLAIMS = ("bounded", "rest-point", "stable", "unique", "recalls")
"""Those that the memristive rules decide."""
_MEMORY_KEYS = ("patterns", "probes", "noise")
_PLAIN_ROW = re.compile(f"{NUMBER}(?:,{NUMBER})*+")
_REQUIREMENTS: dict[str, Callable[[Interval], bool]] = {
    "above 0": lambda span: span.lo > 0,
    "at least 0": lambda span: span.lo >= 0,
    "from 0 to 1": lambda span: span.lo >= 0 and span.hi <= 1,
}


class Memristive(Model[MemristiveDynamics]):
    """x' = -D x + A(x) f(x) + B(x(gamma)) f(x(gamma)) + g T u, with weights that switch at a threshold."""

    kind = "memristive"
    NAME = "Memristive network"
    TABLES: ClassVar = {"memory": _MEMORY_KEYS}
    CLAIMS = (*OWN_CLAIMS, "contracting", "locally-stable", "exponentially-stable")

    decay: Vector = key("D, above 0.")
    weights: Array = key("A below the threshold. A number or a list is its diagonal.")
    outer_weights: Array | None = key("A above the threshold; by default it does not switch.", default=None)
    deviating_weights: Array = key("B below the threshold.", default=0)
    outer_deviating_weights: Array | None = key("B above the threshold.", default=None)
    threshold: Vector | None = key("The |x| at which weights switch; needed with outer ones.", default=None)
    switched_by: Literal["source", "target"] = key("Weight (i, j) follows x_j, or x_i.", default="source")
    slope: Vector = key("Of f(x) = slope clip(x, -corner, corner), above 0.", default=1)
    corner: Vector = key("Where f saturates, above 0.", default=1)
    interval: Vector | None = key("How long gamma stays constant; a list repeats. B needs it.", default=None)
    advance: Vector = key("Where gamma lies in its interval, from 0 (retarded) to 1.", default=0)
    gain: Scalar = key("g.", default=1)
    transform: Array = key("T.", default=1)
    input: Vector | None = key("u; by default the first probe, or 0.", default=None)
    initial: Vector = key("x(0), for simulation and for the time of recall.", default=0)
    equilibrium: Vector | None = key("`locally-stable` is about the one nearest to this.", default=None)
    memory: Section | None = key("What is to be recalled.", default=None)

    def default_claims(self) -> tuple[str, ...]:
        left_out = {"unique": self.form.network.switches, "recalls": self.form.network.memory is None}
        return tuple(claim for claim in OWN_CLAIMS if not left_out.get(claim))

    def to_toml(self) -> str:
        """A memory's matrices are large, so each is written a row to a line."""
        return tomli_w.dumps(_with_literals(self.to_dict()), multiline_strings=True)

    @classmethod
    def read(cls, table: Table) -> MemristiveDynamics:
        stored = table.table("memory", _MEMORY_KEYS)
        memory = None if stored is None else _read_memory(stored)
        size = _count_neurons(table) if memory is None else memory.patterns.shape[1]
        present, deviating = (_read_switching(table, key, size) for key in ("weights", "deviating_weights"))
        switches = "outer_weights" in table or "outer_deviating_weights" in table
        deviates = "deviating_weights" in table or "outer_deviating_weights" in table
        intervals, advances = _read_schedule(table, needed=deviates)
        transform = _read_transform(table, size)
        network = MemristiveNetwork(
            decay=_bounded(table, "decay", size, "above 0"),
            present=present,
            deviating=deviating,
            threshold=_bounded(table, "threshold", size, "above 0", None if switches else 1),
            by_target=table.choice("switched_by", ("source", "target"), "source") == "target",
            slope=_bounded(table, "slope", size, "above 0", 1),
            corner=_bounded(table, "corner", size, "above 0", 1),
            intervals=intervals,
            advances=advances,
            gain=table.scalar("gain", default=1),
            transform=transform,
            input=_read_input(table, transform, memory),
            initial=table.vector("initial", size, default=0),
            memory=memory,
        )
        form = lowered(network, numbered("x", size, list(table.scope)))
        return dataclasses.replace(form, equilibrium=read_equilibrium(table, size))


def _with_literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_literals(item) for key, item in value.items()}
    is_matrix = isinstance(value, list) and value and isinstance(value[0], list)
    if is_matrix and all(_PLAIN_ROW.fullmatch(",".join(row)) for row in value):
        return "[\n" + "\n".join(map(" ".join, value)) + "\n]"
    return value


def _count_neurons(table: Table) -> int:
    table.raw("weights")
    lists = [table.items(key, 0) for key in ("weights", "deviating_weights", "decay")]
    lists += [table.array("transform", 0), table.items("input", 0)]
    size = next((len(value) for value in lists if isinstance(value, list)), 1)
    if not 0 < size <= limits.NEURONS:
        table.fail("weights", f"gives {size} neurons", f"The limit is {limits.NEURONS}, and the least is 1.")
    return size


def _bounded(
    table: Table, key: str, size: int | None, requirement: str, default: object = None
) -> tuple[Expr, ...]:
    entries = table.vector(key, size, default=default)
    spans = [enclosure(table, entry) for entry in set(entries)]
    if not spans or not all(span.is_finite and _REQUIREMENTS[requirement](span) for span in spans):
        table.fail(key, "is out of range", f"Give values that are {requirement}.")
    return entries


def _read_switching(table: Table, key: str, size: int) -> SwitchedWeights:
    inner = table.multiplier(key, size, default=0)
    return SwitchedWeights(
        inner, table.multiplier(f"outer_{key}", size) if f"outer_{key}" in table else inner
    )


def _read_schedule(table: Table, *, needed: bool) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    intervals = _bounded(table, "interval", None, "above 0", None if needed else 1)
    advances = _bounded(table, "advance", None, "from 0 to 1", 0)
    count = max(len(intervals), len(advances))
    if {len(intervals), len(advances)} - {1, count}:
        table.fail("advance", "has another length than `interval`", "Give one value, or one for each.")
    return intervals * (count // len(intervals)), advances * (count // len(advances))


def _read_rows(table: Table, key: str) -> Matrix:
    """A matrix of any shape. A plain list is one row."""
    rows = table.array(key)
    nested = isinstance(rows, list) and bool(rows) and isinstance(rows[0], list)
    first = rows[0] if nested else rows
    if not isinstance(first, list) or not 0 < len(first) <= limits.NEURONS:
        table.fail(key, "is not a list of rows", f"Give rows of 1 to {limits.NEURONS} entries.")
    return table.matrix(key, (len(rows) if nested else 1, len(first)))


def _read_transform(table: Table, size: int) -> Matrix:
    rows = table.array("transform", 1)
    if isinstance(rows, list) and len(rows) == size and isinstance(rows[0], list):
        return _read_rows(table, "transform")
    return table.multiplier("transform", size, default=1)


def _read_input(table: Table, transform: Matrix, memory: StoredPatterns | None) -> tuple[Expr, ...]:
    width = transform.shape[1]
    if memory is not None and memory.probes.shape[1] != width:
        remedy = f"Give a matrix of {transform.shape[0]} by {memory.probes.shape[1]}."
        table.fail("transform", "does not take the probes to the patterns", remedy)
    if memory is None or "input" in table:
        return table.vector("input", width, default=0)
    return tuple(memory.probes[0, j] for j in range(width))


def _read_memory(table: Table) -> StoredPatterns:
    patterns = _read_rows(table, "patterns")
    if patterns.formulas or any(abs(entry) != 1 for entry in patterns.numbers.flat):
        table.fail("patterns", "has an entry that is not 1 or -1", "Give one pattern of 1 and -1 a row.")
    probes = _read_rows(table, "probes") if "probes" in table else patterns
    if probes.shape[0] != patterns.shape[0]:
        table.fail("probes", f"has {probes.shape[0]} row(s)", "Give one probe for each pattern.")
    return StoredPatterns(patterns, probes, _bounded(table, "noise", 1, "at least 0", 0)[0])


MODEL = Memristive

STARTER = """\
# A memristive network with a deviating argument:
#   x' = -decay x + A(x) f(x(t)) + B(x(gamma)) f(x(gamma(t))) + gain transform input
# Next: fracverify certify net.toml, or fracverify simulate net.toml --until 3 --plot net.png

kind = "memristive"
decay = 2                  # one value for every neuron, or a list
slope = 2                  # f(x) = slope * clip(x, -corner, corner)
corner = 0.5

threshold = 1              # a weight is its inner value while |x| < threshold, then its outer one
switched_by = "source"     # weight (i, j) follows x_j; or "target", x_i
weights = "[0.1 -0.1 0.05; 0.05 0.1 -0.1; -0.1 0.05 0.1]"                  # A, inner
outer_weights = "[0.05 -0.05 0.025; 0.025 0.05 -0.05; -0.05 0.025 0.05]"   # default: no switch
deviating_weights = "[0.1 0.05 -0.1; -0.1 0.1 0.05; 0.05 -0.1 0.1]"        # B, inner; default 0
outer_deviating_weights = "[0.05 0.025 -0.05; -0.05 0.05 0.025; 0.025 -0.05 0.05]"

interval = 0.1             # gamma(t) is constant on intervals of this length; a list repeats
advance = 0.5              # and lies this far into each: 0 is retarded, 1 is advanced

gain = "g"
input = [1, -1, 1]         # default: the first probe
# transform = "T.csv"      # default: the identity
initial = [-3, 3, -3]      # for simulation, and for the time of recall
# claims = ["bounded", "rest-point", "stable", "unique", "recalls"]

[parameters]
g = 4                      # a number, or a range such as "4 +- 0.5" that the claims must cover

[memory]                   # optional; `fracverify design memory` writes one from a file of patterns
patterns = [[1, -1, 1]]    # one a row: the output that each probe is to give
# probes = [[1, -1, 1]]    # default: the patterns themselves
# noise = 0.5              # the error in each entry of a probe that must be tolerated
"""
