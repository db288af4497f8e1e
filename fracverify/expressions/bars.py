"""Pairs the bars of absolute values. The same sign opens and closes, so a text may pair in two ways."""

from typing import NamedTuple

from fracverify import limits
from fracverify.errors import InputError
from fracverify.expressions.tokens import END, Token

OPEN, CLOSE = "abs(", "|"
_OPERAND_ENDS = (")", "]", "'", ".'", "⊤")
_OPERAND_STARTS = ("(", "[", "√", "|", "+", "-")
_SEPARATORS = (",", ";", "<", "<=", "==", "=", "!=", ">=", ">", "and", "or", "not", "implies")
_Pairing = tuple[bool, ...]
"""For each bar, whether it opens."""


class _Bar(NamedTuple):
    place: int
    before: Token
    own: Token
    after: Token


def paired(tokens: list[Token]) -> list[Token]:
    """The tokens with each bar that opens renamed to `OPEN`."""
    if all(token.text != "|" for token in tokens):
        return tokens
    groups: list[list[_Bar]] = [[]]
    inside, padded = [groups[0]], [END, *tokens, END]
    for index, token in enumerate(tokens):
        if token.text in (")", "]", *_SEPARATORS) and len(inside) > 1:
            inside.pop()
        if token.text in ("(", "[", *_SEPARATORS):
            groups.append([])
            inside.append(groups[-1])
        if token.text == "|":
            inside[-1].append(_Bar(index, *padded[index : index + 3]))
    opening = {bar.place for bars in groups for bar in _opening(bars, tokens)}
    return [token._replace(text=OPEN) if index in opening else token for index, token in enumerate(tokens)]


def _opening(bars: list[_Bar], tokens: list[Token]) -> list[_Bar]:
    """One pairing must be the only one, or else close each bar at once and be the only natural one."""
    readings = _pairings(bars, natural=False)
    if len(readings) > 1:
        natural = _pairings(bars, natural=True)
        readings = natural if natural == readings[:1] else [readings[0], (natural or readings)[-1]]
    if not readings:
        raise InputError("the bars | do not pair up", remedy="Match them, or write abs(...).")
    if len(readings) > 1:
        first, second = (_spelled(bars, reading, tokens) for reading in readings)
        raise InputError("the bars | are ambiguous", remedy=f"Write {first} or {second}.")
    return [bar for bar, opens in zip(bars, readings[0], strict=True) if opens]


def _pairings(bars: list[_Bar], *, natural: bool) -> list[_Pairing]:
    """The first two, with those that close early first. `natural` is as in `_may_open`."""
    found: dict[tuple[int, bool], list[_Pairing]] = {(0, False): [()]}
    for bar in bars:
        further: dict[tuple[int, bool], list[_Pairing]] = {}
        for (depth, opened), pairings in found.items():
            before = bar.before
            is_word = before.kind in ("name", "number") and before.text not in _SEPARATORS
            follows_operand = not opened if before.text == "|" else is_word or before.text in _OPERAND_ENDS
            if depth and follows_operand and bar.after.kind != "number":
                further.setdefault((depth - 1, False), []).extend((*p, False) for p in pairings)
            if depth < limits.FORMULA_NESTING and _may_open(bar, natural and follows_operand):
                further.setdefault((depth + 1, True), []).extend((*p, True) for p in pairings)
        found = {state: sorted(pairings)[:2] for state, pairings in further.items()}
    return found.get((0, False), [])


def _may_open(bar: _Bar, natural: bool) -> bool:
    """After an operand, a bar before a sign closes, as in |x| - 2|y|. So does one that is spaced to."""
    if natural and (bar.after.text in ("+", "-") or (bar.after.spaced and not bar.own.spaced)):
        return False
    return bar.after.kind in ("name", "number") or bar.after.text in _OPERAND_STARTS


def _spelled(bars: list[_Bar], pairing: _Pairing, tokens: list[Token]) -> str:
    signs = {bar.place: " abs(" if opens else ")" for bar, opens in zip(bars, pairing, strict=True)}
    text = "".join(
        signs.get(index) or " " * tokens[index].spaced + tokens[index].text
        for index in range(bars[0].place, bars[-1].place + 1)
    )
    return text.strip()[:200]
