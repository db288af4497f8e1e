"""The numbers that the checker was given, under their names in the certificate, for an appendix."""

from collections.abc import Iterator, Mapping
from itertools import islice

from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.reports.document import Block, Equations, Paragraph
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import MOST_ROWS
from fracverify.reports.values import grid, listed, typeset


def data(outcome: Outcome) -> list[Block]:
    entries = list(islice(_entries("", outcome.evidence), MOST_ROWS + 1))
    shown = [math("# = #", name.replace("_", " "), value) for name, value in entries[:MOST_ROWS]]
    rest = [Paragraph("The certificate holds the rest.")] * (len(entries) > MOST_ROWS)
    return [Equations(shown), *rest] if shown else []


def _entries(key: str, value: object) -> Iterator[tuple[str, Math]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _entries(f"{key} {name}".strip(), item)
    elif not isinstance(value, list):
        if value is not None and value is not False and key != "rule":
            yield key, _scalar(value)
    elif _is_flat(value):
        if value:
            yield key, listed([_scalar(item) for item in value]) if value[1:] else _scalar(value[0])
    elif all(_is_flat(item) and len(item) == len(value[0]) > 0 for item in value):
        yield key, grid((len(value), len(value[0])), lambda i, j: _scalar(value[i][j]))
    else:
        for place, item in enumerate(value, 1):
            yield from _entries(f"{key}[{place}]", item)


def _is_flat(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | Mapping) for item in value)


def _scalar(value: object) -> Math:
    try:
        return typeset(exact(value))
    except InputError:
        return typeset("yes" if value is True else str(value)[:200])
