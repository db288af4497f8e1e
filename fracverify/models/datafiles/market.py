"""Matrix Market files. The entries are kept as the decimals that the file has, which SciPy would round."""

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.storage import ExactMatrix, negated
from fracverify.models.datafiles import packed
from fracverify.models.datafiles.shape import Rows, check_size

_MIRRORS = {"general": 0, "symmetric": 1, "skew-symmetric": -1}


def read(text: str) -> ExactMatrix | Rows:
    banner, _, text = text.partition("\n")
    words = banner.lower().split()
    if (
        words[:2] != ["%%matrixmarket", "matrix"]
        or len(words) != 5
        or words[2] not in ("coordinate", "array")
    ):
        raise _damaged("its first line is not `%%MatrixMarket matrix coordinate real general` or the like")
    is_sparse, is_pattern = words[2] == "coordinate", words[3] == "pattern"
    if words[3] not in ("real", "double", "integer", "pattern") or words[4] not in _MIRRORS:
        raise InputError(f"holds a {words[3]} {words[4]} matrix", remedy="Give real numbers.")
    mirror, start = _MIRRORS[words[4]], 0
    while (end := text.find("\n", start) + 1) and text[start:end].strip()[:1] in ("", "%"):
        start = end
    end = end or len(text)
    try:
        height, width, *count = map(int, text[start:end].split())
        if len(count) != is_sparse or min(height, width) < 0 or (mirror and height != width):
            raise ValueError
    except ValueError:
        raise _damaged("its line of sizes does not fit its first line") from None
    check_size(height, width, sparse=is_sparse, packed=is_sparse)
    packed.check_weights(sum(count))
    cells = text[end:].split()
    if is_sparse:
        step = 2 if is_pattern else 3
        if len(cells) != step * count[0]:
            raise _damaged(f"it should have {count[0]} lines of {step} numbers")
        try:
            rows, columns = (np.array(cells[first::step], dtype=np.int64) for first in (0, 1))
        except (ValueError, OverflowError):
            raise _damaged("a row or a column is not a whole number") from None
        values = ["1"] * count[0] if is_pattern else cells[2::step]
    else:
        # Column by column and, with a mirror, the lower triangle only.
        listed = np.triu(np.ones((width, height), bool), {0: -width, 1: 0, -1: 1}[mirror])
        (columns, rows), values = np.add(listed.nonzero(), 1), cells
        if len(values) != len(rows):
            raise _damaged(f"it should have {len(rows)} entries")
    if mirror:
        off = np.flatnonzero(rows != columns)
        values += [values[index] if mirror > 0 else str(negated(values[index])) for index in off.tolist()]
        rows, columns = np.append(rows, columns[off]), np.append(columns, rows[off])
    return packed.as_written(packed.from_triples((height, width), rows, columns, values))


def _damaged(fault: str) -> InputError:
    return InputError(f"is not a whole Matrix Market file: {fault}", remedy="Save it again.")
