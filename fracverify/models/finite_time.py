"""The table [finite_time]: a history within `start` is to stay within `bound` until `until`."""

from dataclasses import dataclass
from typing import Literal

from fracverify.expressions.tree import Expr
from fracverify.models.form import Form
from fracverify.models.table import Table

FINITE_TIME_KEYS = ("start", "bound", "until", "norm")
Norm = Literal["1", "2", "inf"]
_NORMS: dict[str, Norm] = {"1": "1", "2": "2", "inf": "inf"}


@dataclass(frozen=True)
class FiniteTime(Form):
    RESTATED = FINITE_TIME_KEYS

    start: Expr
    bound: Expr
    until: Expr
    norm: Norm


def read_finite_time(model: Table) -> FiniteTime | None:
    from fracverify.models.dynamics_keys import enclosure

    table = model.table("finite_time", FINITE_TIME_KEYS)
    if table is None:
        return None
    sizes = {key: table.scalar(key) for key in FINITE_TIME_KEYS[:3]}
    for key, size in sizes.items():
        span = enclosure(table, size)
        if not span.is_finite or span.lo < 0 or (span.lo == 0 and key != "start"):
            table.fail(key, "is not a positive number", "Give a finite value above 0.")
    norm = _NORMS.get(str(table.raw("norm", 2)).lower())
    if norm is None:
        table.fail("norm", "is not a norm that is known", 'Write 1, 2 or "inf".')
    if table.imaginary and norm != "2":
        remedy = "Write 2, or type the real and imaginary parts as states."
        table.fail("norm", "may be a norm of the moduli or of the real and imaginary parts", remedy)
    return FiniteTime(sizes["start"], sizes["bound"], sizes["until"], norm)
