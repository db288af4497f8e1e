"""Whether matrices that fail a condition as printed may be the rounded values of some that meet it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

from fracverify.certification import decide
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError
from fracverify.exact.numbers import exact_text, literal_ratio
from fracverify.models.loading import from_keys
from fracverify.models.model import Model

_MOST_ENTRIES = 400
_PRINTED = re.compile(
    r"(?:(?:1(?:\.0*)?[eE]|10\^)\(?(?P<power>[-+]?\d{1,2})\)? *\* *)?"
    r"(?:\[(?P<matrix>[^][]+)\]|diag\((?:\[(?P<vector>[^][]+)\]|(?P<entries>[^][()]+))\))"
)
"""As in 1e3*[0.21 0.03; 0.03 0.19] and diag(1.15, 1.2)."""
_WORDS = {
    "proved": "Some values within half a unit of the last printed digit of {} meet the condition, so "
    "rounding may be the cause:",
    "refuted": "No values within half a unit of the last printed digit of {} meet the condition.",
    "unknown": "It is undecided whether values within half a unit of the last printed digit of {} meet it.",
}


@dataclass(frozen=True)
class Rounding:
    names: tuple[str, ...]
    outcome: Outcome
    """For the model in which these parameters are unknowns, each entry held near its printed value."""

    @property
    def sentence(self) -> str:
        return _WORDS[self.outcome.verdict].format(", ".join(self.names))


def within_printed_digits(model: Model[Any], outcome: Outcome) -> Rounding | None:
    """Frees the decimals that only conditions read, the longest first, while the condition stays linear."""
    claim = outcome.claim
    if outcome.verdict != "refuted" or model.about(claim).ranges:
        return None
    return model.derived(("rounding", claim), lambda: _loosened(model, claim))


def _loosened(model: Model[Any], claim: str) -> Rounding | None:
    keys, free, names = model.to_dict(), None, list[str]()
    lines = keys["conditions"][claim]
    keys |= {"conditions": {claim: lines if isinstance(lines, list) else [lines]}, "claims": claim}
    printed = {name: _rows(keys["parameters"][name]) for name in model.about(claim).form.printed}
    # Whole numbers count as exact, unless a power of ten made them so.
    places = {name: max(map(_places, chain(*rows))) for name, rows in printed.items() if rows}
    places = {name: k for name, k in places.items() if k > 0 or "." in str(keys["parameters"][name])}
    for name in sorted(places, key=places.__getitem__, reverse=True):
        trial = _freed(keys, claim, name, printed[name], Fraction(10) ** -places[name] / 2)
        try:
            free, keys = from_keys(trial, None), trial
        except InputError:
            continue
        names.append(name)
    return None if free is None else Rounding(tuple(names), decide(free, claim))


def _freed(
    keys: dict[str, Any], claim: str, name: str, rows: list[list[str]], half: Fraction
) -> dict[str, Any]:
    values, size = [[Fraction(cell) for cell in row] for row in rows], len(rows)
    shape = f"full {size} {len(rows[0])}"
    if values == [list(column) for column in zip(*values, strict=True)]:
        is_diagonal = not any(cell for i, row in enumerate(values) for cell in row[:i])
        shape = f"{'diagonal' if is_diagonal else 'symmetric'} {size}"
    literal = "[" + "; ".join(", ".join(map(exact_text, row)) for row in values) + "]"
    near = f"{exact_text(-half)} .<= {name} - {literal} .<= {exact_text(half)}"
    return keys | {
        "parameters": {other: value for other, value in keys["parameters"].items() if other != name},
        "unknowns": {**keys.get("unknowns", {}), name: shape},
        "conditions": {claim: [*keys["conditions"][claim], near]},
    }


def _rows(written: object) -> list[list[str]]:
    """The entries as they are printed, times any power of ten in front. Nothing unless all are decimals."""
    power, listed = 0, written if isinstance(written, list) else [written]
    if isinstance(written, str) and (found := _PRINTED.fullmatch(written.strip())):
        power, body = int(found["power"] or 0), found["matrix"] or found["vector"] or ""
        listed = [row for line in body.split(";") if (row := line.replace(",", " ").split())]
        if not found["matrix"]:
            entries = list(chain(*listed)) or [entry.strip() for entry in (found["entries"] or "").split(",")]
            # The diag of a matrix takes its diagonal out.
            if 1 < len(listed) < len(entries):
                return []
            listed = [
                [entry if i == j else "0" for j in range(len(entries))] for i, entry in enumerate(entries)
            ]
    rows = [[str(cell) for cell in (row if isinstance(row, list) else [row])] for row in listed]
    cells = list(chain(*rows))
    if len(cells) > _MOST_ENTRIES or not all("/" not in cell and literal_ratio(cell) for cell in cells):
        return []
    return [
        [str(Decimal(cell).scaleb(power)) if power and cell != "0" else cell for cell in row] for row in rows
    ]


def _places(cell: str) -> int:
    """A bare 0 says nothing of the precision."""
    return -100 if cell == "0" else -int(Decimal(cell).as_tuple().exponent)
