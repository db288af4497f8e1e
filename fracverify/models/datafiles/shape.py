"""What every reader of arrays gives, and the sizes that it refuses before it reads the entries."""

from fracverify import limits
from fracverify.errors import InputError

Rows = list[list[str]]

MOST_LINES = 3 * limits.SPARSE_NEURONS
"""Empty ones included."""
PACKED_FROM = 100
"""The rows and columns from which a matrix of numbers is held with no text for each entry."""


def check_size(rows: int, columns: int, *, sparse: bool = False, packed: bool = False) -> None:
    if not rows * columns:
        raise InputError("holds no numbers", remedy="Give at least one row of numbers.")
    most = limits.DENSE_NEURONS if packed and min(rows, columns) >= PACKED_FROM else limits.NEURONS
    is_thin = min(rows, columns) == 1 or (sparse and most > limits.NEURONS)
    if max(rows, columns) > (limits.SPARSE_NEURONS if is_thin else most):
        raise too_large(f"{rows} by {columns}")


def too_large(size: str) -> InputError:
    return InputError(
        f"has {size} entries, past the limit of {limits.NEURONS} by {limits.NEURONS} for a matrix as text "
        f"and {limits.SPARSE_NEURONS} for a list",
        remedy=limits.LARGER,
    )


def check_counts(lines: int, separators: int) -> None:
    """A first, cheap test of a text, which keeps the splitting of it bounded."""
    if lines > MOST_LINES or separators > 2 * limits.NEURONS**2:
        raise too_large(f"about {max(lines, separators)}")
