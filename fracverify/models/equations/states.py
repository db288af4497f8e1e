"""The declared states, and the real scalar states that they stand for."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.tree import Name
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.reals import column_of
from fracverify.models.scope import read_name
from fracverify.models.table import Table

_PARTS = {1: ("",), 2: ("_re", "_im"), 4: ("_re", "_i", "_j", "_k")}


@dataclass(frozen=True)
class States:
    sizes: dict[str, int]
    dimension: int
    scalars: tuple[str, ...]
    """In the order declared, with the parts of each entry side by side: z1_re, z1_im, z2_re, ..."""

    @property
    def entries(self) -> int:
        return len(self.scalars) // self.dimension

    def vectors(self) -> dict[str, Array]:
        found, names = {}, map(Name, self.scalars)
        for name, size in self.sizes.items():
            own = list(itertools.islice(names, size * self.dimension))
            parts = [own[unit :: self.dimension] for unit in range(self.dimension)]
            found[name] = Array.of(*(column_of(part) if size > 1 else part[0] for part in parts))
        return found


def read_sizes(table: Table, most: int) -> dict[str, int]:
    """A list of names means scalars, and a table gives the size of each column."""
    written = table.raw("states")
    if isinstance(written, dict):
        given = list(written.items())
    else:
        given = [(name, "1") for name in (written if isinstance(written, list) else [written])]
    try:
        sizes = {read_name(name): _size(table, size) for name, size in given}
    except InputError as error:
        raise error.at(key="states") from None
    if not 0 < len(sizes) == len(given) or any(name in table.scope for name in sizes):
        table.fail("states", f"needs 1 to {most} names", "Use each once, and not for a parameter.")
    if sum(sizes.values()) > most:
        table.fail("states", f"is past the limit of {most} states", "Use a smaller model.")
    return sizes


def read_states(table: Table, dimension: int, taken: Collection[str]) -> States:
    """The scalars get names that differ from each other and from those `taken`."""
    sizes = read_sizes(table, limits.NEURONS // dimension)
    for gap in ("", "_", "__"):
        scalars = tuple(
            name + (f"{gap or '_' * name[-1].isdigit()}{entry + 1}" if size > 1 else "") + part
            for name, size in sizes.items()
            for entry in range(size)
            for part in _PARTS[dimension]
        )
        own = set(scalars) - {name for name, size in sizes.items() if size * dimension == 1}
        if len(set(scalars)) == len(scalars) and own.isdisjoint((*taken, *sizes, *table.scope)):
            return States(sizes, dimension, scalars)
    return table.fail("states", "the names of its entries are in use", "Rename the states.")


def _size(table: Table, written: object) -> int:
    size = getattr(table.scope.entry(written, "states"), "value", 0)
    if size < 1 or size % 1:
        raise InputError("a size must be a whole number from 1 up", value=written, remedy="Write { x = 3 }.")
    return int(size)
