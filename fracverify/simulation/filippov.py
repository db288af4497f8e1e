"""Assembles a field that jumps with the state, so that it can be read in Filippov's sense.

Each `sign`, `step` or `floor` of the state becomes an unknown, its level. See switches.py.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from fracverify.errors import InputError
from fracverify.expressions.functions import expand
from fracverify.expressions.summands import factors, product, scaled, summands
from fracverify.expressions.tree import Call, Expr, Name, Number, call, calls, number, rewrite, total
from fracverify.simulation.assembler import Assembler, Names

_JUMPS = ("sign", "step", "floor")
_PLAIN_SIGN = "plain sign"
_MOST_MIXED = 4


class Switch(NamedTuple):
    function: str
    gap: int
    """The register of the function's argument."""
    level: int
    may_be_flat: bool


class FilippovAssembler(Assembler):
    def __init__(self, *, is_discrete: bool) -> None:
        super().__init__()
        self._is_discrete = is_discrete
        self.switches: dict[tuple[str, int], Switch] = {}
        self.past: dict[int, tuple[int, Expr]] = {}
        """For the register of a delayed state, that of the state itself, and the lag."""
        self.past_levels: dict[tuple[int, Expr], int] = {}
        """The register of each delayed level, by that of the level and the lag."""

    def formula(self, expr: Expr, names: Names) -> int:
        is_plain = not _has_jumps(expr) or (
            self._is_discrete and not self.switches and self._varying.isdisjoint(_read(expr, names))
        )
        return self._primitive(expand(expr) if is_plain else _multilinear(expr), names)

    def _primitive(self, expr: Expr, names: Names) -> int:
        if isinstance(expr, Call) and expr.function == _PLAIN_SIGN:
            return self.apply("sign", self._primitive(expr.args[0], names))
        if not (isinstance(expr, Call) and expr.function in _JUMPS and expr.names):
            return super()._primitive(expr, names)
        one, level = self.constant(1.0), self._past_level(expr, names)
        if level is None:
            level = self._level(expr, names)
        if level is None:
            value = self.apply(
                "floor" if expr.function == "floor" else "sign", self._primitive(expr.args[0], names)
            )
            return self.apply("min", self.apply("+", value, one), one) if expr.function == "step" else value
        if expr.function == "floor":
            return self.apply("copy", level)
        return self.apply("+", self.apply("+", level, level) if expr.function == "sign" else level, one)

    def _level(self, jump: Call, names: Names) -> int | None:
        """None where the jump's plain value serves: it is a function of t, or no step solves for it."""
        gap = self._primitive(jump.args[0], names)
        if self._is_discrete and (gap not in self._varying or jump.function == "floor"):
            return None
        if gap not in self._varying and self.past.keys().isdisjoint(_read(jump, names)):
            return None
        if (jump.function, gap) not in self.switches:
            level = self.inputs(1, unknown=True)[0]
            self.switches[jump.function, gap] = Switch(jump.function, gap, level, _may_be_flat(jump.args[0]))
        return self.switches[jump.function, gap].level

    def _past_level(self, jump: Call, names: Names) -> int | None:
        """A delayed activation repeats what the same activation gave at the time, on its surface too."""
        reads = [self.past.get(register) for register in _read(jump, names)]
        if None in reads or len({read[1] for read in reads if read}) != 1:
            return None
        present = {name: self.past[names[name]][0] for name in jump.names}
        twin = self.switches.get((jump.function, self._known_register(jump.args[0], present)))
        if twin is None or reads[0] is None:
            return None
        if (twin.level, reads[0][1]) not in self.past_levels:
            self.past_levels[twin.level, reads[0][1]] = self.inputs(1)[0]
        return self.past_levels[twin.level, reads[0][1]]

    def _known_register(self, expr: Expr, names: Names) -> int:
        return -1 if _signs(expr) else self._primitive(expr, names)


def _read(expr: Expr, names: Mapping[str, int]) -> list[int]:
    return [names[name] for name in expr.names]


@functools.lru_cache(maxsize=4096)
def _has_jumps(expr: Expr) -> bool:
    return any(node.function in _JUMPS and node.names - {"t"} for node in calls(expand(expr)))


def _may_be_flat(gap: Expr) -> bool:
    """Whether it may stay on a surface over a whole region of states, where the jump has its plain value."""
    functions = [node.function for node in calls(gap) if node.names]
    return not {*_JUMPS, "min", "max"}.isdisjoint(functions) or functions.count("abs") > 1


@functools.lru_cache(maxsize=4096)
def _multilinear(expr: Expr) -> Expr:
    """The same formula, but linear in each sign, so that levels between -1 and 1 mix its two sides.

    `step` is a primitive here.
    """

    def straighten(node: Call) -> Expr:
        match node:
            case Call("min", (Call("+", (Call("sign", (gap,)), one)), top)) if one == top == number(1):
                return Call("step", (gap,)) if gap.names - {"t"} else node
        return node

    def split(node: Call) -> Expr:
        if node.function != "sign" or not node.names - {"t"}:
            return node
        match node.args[0]:
            case gap if _may_be_flat(gap):
                return Call("step", (gap,)) - Call("step", (-gap,))
            case Call("-", (Name(first), Name(second))) if first > second:
                return -call("sign", Name(second) - Name(first))
        return node

    return functools.reduce(rewrite, (straighten, _spare_continuous, split, _mixed), expand(expr))


def _spare_continuous(node: Call) -> Expr:
    """A sign does not jump where its factor vanishes with the gap, as in sign(e) abs(e)^p."""
    if node.function != "*":
        return node
    parts = factors(node)
    for place, sign in enumerate(parts):
        if isinstance(sign, Call) and sign.function == "sign":
            rest = product(parts[:place] + parts[place + 1 :])
            addends = [scaled(weight, atom) for atom, weight in summands(rest, sign.names).items()]
            vanishing = [each for each in addends if _vanishes(each, sign.args[0])]
            if vanishing:
                others = [each for each in addends if each not in vanishing]
                return total(
                    [
                        Call(_PLAIN_SIGN, sign.args) * total(vanishing),
                        *([sign * total(others)] if others else []),
                    ]
                )
    return node


def _vanishes(expr: Expr, gap: Expr) -> bool:
    match expr:
        case _ if gap in (expr, -expr) or expr == -gap:
            return True
        case Call("^", (base, Number(power))):
            return power > 0 and _vanishes(base, gap)
        case Call("abs" | "sqrt" | "neg" | "tanh" | "/", (first, *_)):
            return _vanishes(first, gap)
        case Call("*" | "+" | "-" as operator, args):
            return (any if operator == "*" else all)(_vanishes(arg, gap) for arg in args)
    return False


def _mixed(node: Call) -> Expr:
    if node.function in ("+", "-", "neg", *_JUMPS):
        return node
    inner = [_signs(arg) for arg in node.args]
    bent = [sign for signs in inner for sign in signs]
    if node.function in ("*", "/"):
        bent = [sign for sign in inner[1] if node.function == "/" or sign in inner[0]]
    if not 0 < len(set(bent)) <= _MOST_MIXED:
        return node
    sign = bent[0]
    try:
        low, high = (_with_value(node, sign, value) for value in (-1 if sign.function == "sign" else 0, 1))
    except InputError:
        return node
    return low + (high - low) * ((sign + 1) / 2 if sign.function == "sign" else sign)


def _with_value(expr: Expr, sign: Call, value: int) -> Expr:
    return rewrite(rewrite(expr, lambda node: number(value) if node == sign else node), _mixed)


def _signs(expr: Expr) -> list[Call]:
    """The outermost two-valued jumps in the state."""
    if not isinstance(expr, Call) or expr.function == "floor" or not expr.names - {"t"}:
        return []
    return [expr] if expr.function in _JUMPS else [sign for arg in expr.args for sign in _signs(arg)]
