"""What the checker accepted: the conditions, the witness or counterexample, and what it trusts."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice

from fracverify import plugins
from fracverify.checker.evidence import to_json
from fracverify.checker.kernel import Outcome
from fracverify.checker.rule import Basis, Condition
from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.reports.document import Block, Bullets, Code, Equations, Paragraph, Tabular, Text
from fracverify.reports.mathtree import Atom, Math, MathMatrix
from fracverify.reports.notation import formula, math, prose, words
from fracverify.reports.values import grid, listed, near, symbol, typeset

MOST_ROWS = 30
_RELATIONS = {"<": "<", "<=": r"\le", "==": "=", ">=": r"\ge", ">": ">"}


def method(outcome: Outcome) -> list[Block]:
    rule = outcome.evidence["rule"]
    return (
        plugins.load("reports.rules", rule).method(outcome) if rule in plugins.names("reports.rules") else []
    )


def conditions(outcome: Outcome) -> list[Block]:
    tested = list(dict.fromkeys(outcome.conditions))
    rows = [[prose(each.meaning), formula(each.formula), _in_numbers(each)] for each in tested[:MOST_ROWS]]
    blocks: list[Block] = [Tabular(["Condition", "In symbols", "In numbers"], rows)] if rows else []
    if len(tested) > MOST_ROWS:
        blocks.append(Paragraph(f"The checker tested {len(tested) - MOST_ROWS} more."))
    if outcome.constants:
        blocks.append(Equations([equality(symbol(name), value) for name, value in outcome.constants.items()]))
    return blocks


def evidence(outcome: Outcome) -> list[Block]:
    """The numbers that the checker was given, under their keys in the certificate."""
    entries = list(islice(_entries("", outcome.evidence | to_json(outcome.figures)), MOST_ROWS + 1))
    rows = [[Code(key), value] for key, value in entries[:MOST_ROWS] if not isinstance(value, MathMatrix)]
    matrices = [
        math("# = #", Atom(key, "function"), value)
        for key, value in entries[:MOST_ROWS]
        if isinstance(value, MathMatrix)
    ]
    cut = " the rest, and" if len(entries) > MOST_ROWS else ""
    name = "witness" if outcome.verdict == "proved" else "counterexample"
    note = f"The {name}, to four digits. The certificate holds{cut} the exact numbers."
    return [Paragraph(note), Tabular(["Key", "Value"], rows), *([Equations(matrices)] if matrices else [])]


def trusts(bases: Iterable[Basis]) -> Bullets:
    """Grouped by what they rest on."""
    groups: dict[str, list[str]] = {}
    for basis in dict.fromkeys(bases):
        groups.setdefault(basis.rests_on, []).append(f"{basis.name} (version {basis.version})")
    return Bullets([words("#: #.", ", ".join(names), prose(ground)) for ground, names in groups.items()])


def equality(left: Math, value: Fraction) -> Math:
    return math("# = #" if near(value) == value else r"# \approx #", left, near(value))


def _in_numbers(condition: Condition) -> Text:
    """With enough digits to keep two different numbers apart."""
    left, right = condition.left, condition.right
    if left is None or right is None:
        return "tested exactly"
    digits = next((n for n in range(6, 31) if left == right or near(left, n) != near(right, n)), 30)
    return math(f"# {_RELATIONS[condition.relation]} #", near(left, digits), near(right, digits))


def _entries(key: str, value: object) -> Iterator[tuple[str, Math]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _entries(f"{key}.{name}".lstrip("."), item)
    elif not isinstance(value, list):
        if value is not None and value is not False:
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
        return typeset(near(exact(value), 4))
    except InputError:
        return typeset("yes" if value is True else str(value)[:200])
