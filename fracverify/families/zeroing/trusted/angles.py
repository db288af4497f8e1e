"""Sines and cosines of an unbounded time, rewritten in angles that stay within one turn."""

from collections.abc import Iterable
from fractions import Fraction

from fracverify.exact.intervals import Interval
from fracverify.expressions.functions import expand
from fracverify.expressions.ranges import Box, enclose, value_range
from fracverify.expressions.tree import Call, Expr, Name, call, calls, number, rewrite, substitute, total
from fracverify.expressions.wholeness import common_step
from fracverify.families.zeroing.trusted.blocks import Pair
from fracverify.families.zeroing.trusted.polynomials import Ring

ANGLE = "angle "
"""Starts the name of each angle. No name in a model has a space."""
_TURN = Interval(Fraction(0), Fraction(51, 8))
"""A little more than 2 pi."""
_HIGHEST_HARMONIC = 200


def in_angles(pair: Pair, box: Box) -> tuple[Pair, dict[str, Interval]]:
    """A pair and a box on which it takes every value that `pair` takes on `box`, and perhaps more."""
    pair = pair.changed(expand)
    phases = dict.fromkeys(node.args[0] for entry in pair.entries for node in calls(entry) if _is_wave(node))
    ring = Ring(phases)
    terms = {phase: ring.terms(ring.polynomial(phase)) for phase in phases}
    multiples: dict[tuple[Expr, Fraction], Expr] = {}
    angles: dict[str, Interval] = {}
    for clock in dict.fromkeys(clock for parts in terms.values() for clock in parts):
        if "t" in clock.names and not value_range(clock, box).is_finite:
            for base, members in _harmonics(parts[clock] for parts in terms.values() if clock in parts):
                angle = Name(f"{ANGLE}{len(angles)}")
                angles[angle.name] = _TURN
                multiples |= {(clock, frequency): angle * (frequency / base) for frequency in members}

    def lift(node: Call) -> Expr:
        if not _is_wave(node) or node.args[0] not in terms:
            return node
        parts = terms[node.args[0]].items()
        return call(node.function, total([multiples.get((clock, k)) or clock * k for clock, k in parts]))

    return pair.changed(lambda entry: rewrite(entry, lift)), {**box, **angles}


def at_time(formula: Expr, time: Expr) -> Expr:
    """The value at one time, with each part that is seen to be rational written as a fraction."""

    def evaluate(node: Call) -> Expr:
        if node.names:
            return node
        if (span := enclose(node, {})).is_point:
            return number(span.lower)
        if node.function not in ("sin", "cos"):
            return node
        ring = Ring(node.args)
        terms = ring.terms(ring.polynomial(node.args[0]))
        half_turns = terms.pop(call("pi"), Fraction(0))
        return node if terms else _sine(half_turns + Fraction(node.function == "cos", 2))

    return rewrite(substitute(expand(formula), {"t": time}), evaluate)


def _sine(half_turns: Fraction) -> Expr:
    """sin(pi half_turns), in the first quadrant, so that equal values are equal formulas."""
    within = min(half_turns % 1, -half_turns % 1)
    rational = {Fraction(0): Fraction(0), Fraction(1, 6): Fraction(1, 2), Fraction(1, 2): Fraction(1)}
    value = number(rational[within]) if within in rational else call("sin", call("pi") * within)
    return value if half_turns % 2 < 1 else -value


def _is_wave(node: Call) -> bool:
    return node.function in ("sin", "cos") and "t" in node.names


def _harmonics(frequencies: Iterable[Fraction]) -> list[tuple[Fraction, list[Fraction]]]:
    """Groups of frequencies, each with a base of which its members are small whole multiples."""
    groups: list[list[Fraction]] = []
    for frequency in sorted(set(frequencies), key=abs):
        fitting = (
            group for group in groups if abs(frequency) <= _HIGHEST_HARMONIC * common_step(*group, frequency)
        )
        home = next(fitting, None)
        if home is None:
            groups.append([frequency])
        else:
            home.append(frequency)
    return [(common_step(*group), group) for group in groups]
