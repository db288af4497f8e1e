"""The parts of an equation that the kinds share: the derivative, definitions, and impulses."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from fracverify.expressions.parser import OWN
from fracverify.expressions.tree import Call, Expr, Name, Number, call, number, substitute
from fracverify.models.dynamics import Dynamics, Time
from fracverify.models.impulses import Impulses
from fracverify.models.matrix import Matrix
from fracverify.reports.document import Block, Equations, Paragraph, Text, joined
from fracverify.reports.mathtree import Math, Script
from fracverify.reports.notation import math, words
from fracverify.reports.values import LARGEST_SHOWN, grid, listed, near, shown, symbol, typeset
from fracverify.reports.writers.text import extent

ALPHA = Name("α")
_WIDEST = 64
"""In characters. A wider matrix or list has its long entries written on their own."""
_LONGEST_ENTRY, _LONGEST_NUMBER = 14, 8


def derivative(time: Time, order: object) -> Math:
    """The Caputo operator. With no `order`, each state i has its own."""
    exponent = (
        math(r"\alpha_i") if order is None else math(r"\alpha") if isinstance(order, Name | Call) else order
    )
    return math(r"\nabla^#" if time == "discrete" else "D^#", exponent)


def orders(form: Dynamics) -> list[Math]:
    """The order, if it is not one number."""
    return (
        []
        if isinstance(form.order, Number) or form.order == ALPHA
        else definition("alpha", form.order or form.orders)
    )


def definition(name: str | Math, value: Matrix | Sequence[Expr] | object) -> list[Math]:
    """`name = value`, in as many parts as keep it readable. A list is indexed by i."""
    head = symbol(name) if isinstance(name, str) else name
    if isinstance(value, Matrix):
        return _matrix(head, value)
    return _list(head, value) if isinstance(value, list | tuple) else [math("# = #", head, value)]


def grouped(definitions: Iterable[list[Math]]) -> list[Block]:
    """Short definitions share a line. One in several parts gets its own."""
    blocks: list[Block] = []
    for is_long, run in groupby(filter(None, definitions), lambda parts: len(parts) > 1):
        group = list(run)
        blocks += map(Equations, group) if is_long else [Equations([parts[0] for parts in group])]
    return blocks


def functions(name: str | Math, formulas: Sequence[Expr], arguments: str = "x") -> list[Math]:
    """One function per neuron, or one for all."""
    head = symbol(name) if isinstance(name, str) else name
    template = f"#({arguments}) = #"
    if len(set(formulas)) == 1:
        return [math(template, indexed(head, "i"), formulas[0])]
    parts = [math(template, indexed(head, str(i + 1)), formulas[i]) for i in _kept(len(formulas))]
    return _each(len(formulas), parts)


def multiplier(name: str, matrix: Matrix) -> list[Math]:
    """A gain, as the number or the diagonal that it usually is."""
    if not matrix.is_diagonal:
        return definition(name, matrix)
    diagonal = matrix.diagonal()
    if len(set(diagonal)) == 1:
        return definition(name, diagonal[0])
    if extent(typeset(diagonal)) <= _WIDEST:
        return [math(r"# = \diag #", symbol(name), diagonal)]
    return [math(r"# = \diag(#)", symbol(name), indexed(symbol(name), "i")), *definition(name, diagonal)]


def impulses(
    jumps: Impulses | None, time: Time = "continuous", state: str = "x", states: Sequence[str] = ()
) -> list[Block]:
    """When the impulses come, and what they do to `state`."""
    if jumps is None:
        return []
    rule = "#(t_k) = G #(t_k - 1)" if time == "discrete" else "#(t_k^+) = G #(t_k)"
    parts = [
        math(rule + " + h" * bool(jumps.add), symbol(state), symbol(state)),
        *multiplier("G", jumps.gain),
    ]
    return [
        impulse_times(jumps, time, state, states),
        Equations(parts + (definition("h", jumps.add) if jumps.add else [])),
    ]


def impulse_times(jumps: Impulses, time: Time, state: str, states: Sequence[str]) -> Paragraph:
    lower_limit = "stays at 0" if jumps.memory == "keep" else "restarts at each"
    memory = (
        "Each replaces that step of the equation:"
        if time == "discrete"
        else f"The lower limit of every state's derivative {lower_limit}:"
    )
    return Paragraph(["Impulses come ", _schedule(jumps, state, states), f". {memory}"])


def classes(form: Dynamics) -> list[Block]:
    blocks: list[Block] = []
    for each in form.classes[: 2 * LARGEST_SHOWN]:
        name = symbol(each.name)
        facts = [words("slopes from $#$ to $#$", each.low, each.high)]
        facts += [words(r"$|#| \le #$", name, each.bound)] if each.bound else []
        facts += [words("$#(0) = #$", name, each.at_zero)] if each.at_zero else []
        blocks.append(Paragraph([words("Here $#$ is any function with ", name), joined(facts), "."]))
    return blocks


def _schedule(jumps: Impulses, state: str, states: Sequence[str]) -> Text:
    if jumps.when is not None:
        return words("at the times $t_k$ at which $#$ is reached", jumps.when)
    if jumps.surface is not None:
        names: dict[str, Expr] = {f"x{i + 1}": Name(name) for i, name in enumerate(states)}
        surface = substitute(
            jumps.surface, names | {"norm": call(OWN + "norm", Name("x" if state == "e" else state))}
        )
        return words(r"when $t$ reaches $t_k = #$ (for $k = 1, 2, \ldots$)", surface)
    if jumps.times:
        return words(r"at $t_k \in #$", listed(jumps.times, "{", "}"))
    if jumps.every is not None and jumps.first is not None:
        steps = Name("k") if jumps.first == jumps.every else Name("k") - 1
        time = steps if jumps.every == number(1) else jumps.every * steps
        time = time if jumps.first == jumps.every else jumps.first + time
        return words(r"at $t_k = #$ (for $k = 1, 2, \ldots$)", time)
    if jumps.max_gap is None:
        return words("at any times $t_k$ that are at least $#$ apart", jumps.min_gap)
    return words(
        r"at any times $t_k$ with gaps from $#$ to $#$, the first at $t_1 \le #$",
        *(jumps.min_gap, jumps.max_gap, jumps.max_gap),
    )


def indexed(head: Math, index: str) -> Math:
    if isinstance(head, Script) and head.below is None:
        return Script(head.base, math(index), head.above)
    if isinstance(head, Script) and head.above is None:
        return Script(head.base, math(f"#, {index}", head.below))
    return Script(head, math(index))


def _kept(count: int) -> list[int]:
    return [i for i in shown(count) if i is not None]


def _each(count: int, parts: list[Math]) -> list[Math]:
    return parts if len(parts) == count else [*parts[:-1], math(r"\ldots"), parts[-1]]


def _shortened(entry: Expr) -> Expr:
    """A long number to four digits, as floats from a data file are too wide to stand side by side."""
    if isinstance(entry, Number) and extent(typeset(entry)) > _LONGEST_NUMBER:
        return number(near(entry.value, 4))
    return entry


def _equality(head: Math, value: object, *, is_exact: bool) -> Math:
    return math("# = #" if is_exact else r"# \approx #", head, value)


def _list(head: Math, entries: Sequence[Expr]) -> list[Math]:
    if all(entry == entries[0] for entry in entries):
        return definition(indexed(head, "i"), entries[0])
    for version in (list(entries), [*map(_shortened, entries)]):
        if extent(typeset(version)) <= _WIDEST:
            return [_equality(head, version, is_exact=version == list(entries))]
    return _each(
        len(entries), [math("# = #", indexed(head, str(i + 1)), entries[i]) for i in _kept(len(entries))]
    )


def _matrix(head: Math, matrix: Matrix) -> list[Math]:
    if matrix.shape == (1, 1):
        return definition(head, matrix[0, 0])
    if extent(typeset(matrix)) <= _WIDEST:
        return [math("# = #", head, matrix)]
    rows, columns = map(_kept, matrix.shape)
    short = {(i, j): _shortened(matrix[i, j]) for i in rows for j in columns}
    comma, longest = "," * (max(matrix.shape) > 9), min(_LONGEST_ENTRY, _WIDEST // len(columns))
    apart = {
        (i, j): indexed(head, f"{i + 1}{comma}{j + 1}")
        for (i, j), entry in short.items()
        if not isinstance(entry, Number) and extent(typeset(entry)) > longest
    }
    entries = [math("# = #", name, matrix[position]) for position, name in apart.items()]
    if len(apart) == matrix.shape[0] * matrix.shape[1]:
        return entries
    outline = grid(matrix.shape, lambda i, j: apart.get((i, j), short[i, j]))
    return [
        _equality(head, outline, is_exact=all(matrix[at] == entry for at, entry in short.items())),
        *entries,
    ]
