"""The declared states, and the real scalar states that they stand for."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

from fracverify import limits
from fracverify.expressions.tree import Name
from fracverify.models.equations.arrays import Array
from fracverify.models.equations.outline import read_sizes
from fracverify.models.equations.reals import column_of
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


def read_states(table: Table, dimension: int, taken: Collection[str]) -> States:
    """The scalars get names that differ from each other and from those `taken`."""
    sizes = read_sizes(table, limits.DENSE_NEURONS // dimension)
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
