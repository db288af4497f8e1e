"""What a system's keys say at a glance: its states, and whether it needs the matrix language."""

import re

from fracverify.errors import InputError
from fracverify.models.scope import read_name
from fracverify.models.table import Table, fold

WORD = re.compile(r"[^\W\d]\w*")
OPERATORS = {"D": (1, 2), "integral": (4,), "switch": (3,), "split": (2,)}
"""The functions that equations add, with their numbers of arguments."""
_OWN_KEYS = ("equations", "define", "numbers", "error", "initial_rate")
_OWN_FUNCTION = re.compile(rf"\b({'|'.join(OPERATORS)})\s*\(")


def needs_the_matrix_language(table: Table) -> bool:
    """Whether a system has anything beyond a `field` of scalar formulas."""
    impulses, field = table.raw("impulses", {}), str(table.raw("field", ""))
    declared = {*WORD.findall(str(table.raw("states"))), *table.scope}
    parameters = [table.scope.written[word] for word in set(WORD.findall(field)) if word in table.scope]
    return (
        any(key in table for key in _OWN_KEYS)
        or any(isinstance(table.raw(key, ""), dict) for key in ("states", "order", "initial", "equilibrium"))
        or any(isinstance(value, list) for value in parameters)
        or (isinstance(impulses, dict) and "jump" in map(fold, impulses))
        or fold(str(table.raw("time", ""))) == "delta"
        or not declared.issuperset(_OWN_FUNCTION.findall(field))
    )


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


def _size(table: Table, written: object) -> int:
    size = getattr(table.scope.entry(written, "states"), "value", 0)
    if size < 1 or size % 1:
        raise InputError("a size must be a whole number from 1 up", value=written, remedy="Write { x = 3 }.")
    return int(size)
