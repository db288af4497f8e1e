"""The equation of a Hopfield, Cohen-Grossberg or linear model."""

from collections.abc import Iterator

from fracverify.expressions.tree import Call, Expr, Name, is_zero
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.terms import Term
from fracverify.reports.document import Block, Equations, Paragraph
from fracverify.reports.dynamics import (
    classes,
    definition,
    derivative,
    functions,
    grouped,
    impulses,
    indexed,
    multiplier,
    orders,
)
from fracverify.reports.mathtree import Math, Row
from fracverify.reports.notation import math, words
from fracverify.reports.values import symbol, typeset

_Part = tuple[Math, list[list[Math]]]
"""A summand of the right side, and the definitions of its symbols."""


def equation(model: Model[Dynamics]) -> list[Block]:
    network = model.form
    (first, *others), definitions = zip(*_parts(network), strict=True)
    right: Math = Row((first, *(math("{} + #", summand) for summand in others)))
    defined = [part for parts in definitions for part in parts]
    if network.amplification:
        right = math(r"a_i(x_i(t)) \, [#]", right)
        defined.insert(0, functions("a", network.amplification))
    return [
        Equations([math("# x_i(t) = #", derivative(network.time, network.order), right)]),
        *grouped([orders(network), *defined]),
        *classes(network),
        *_rates(network),
        *_controller(network),
        *impulses(network.impulses, network.time, "e" if _on_error(network) else "x"),
    ]


def _parts(network: Dynamics) -> Iterator[_Part]:
    if network.behaviour:
        yield math("-b_i(t, x_i(t))"), [functions("b", network.behaviour, "t, x")]
    elif network.linear.is_diagonal and network.terms and network.terms[0].lag is None:
        yield math("-d_i x_i(t)"), [definition("d", [*map(_negated, network.linear.diagonal())])]
    else:
        yield math(r"\sum_j A_{ij} x_j(t)"), [definition("A", network.linear)]
    main = network.terms[0] if network.terms and network.terms[0].lag is None else None
    if main is not None:
        yield _term(main, symbol("W"), symbol("f"), is_new=True)
    delayed = network.terms[main is not None :]
    for place, term in enumerate(delayed, 1):
        weights, own = (math(f"{name}^{{({place})}}" if len(delayed) > 1 else name) for name in "Uh")
        is_new = main is None or term.activation != main.activation
        yield _term(term, weights, own if is_new else symbol("f"), is_new=is_new)
    if not all(map(is_zero, network.input)):
        varies = any("t" in entry.names for entry in network.input)
        yield math("I_i(t)" if varies else "I_i"), [definition("I", network.input)]


def _term(term: Term, weights: Math, activation: Math, *, is_new: bool) -> _Part:
    state = math("x_j(#)", Name("t") if term.lag is None else Name("t") - term.lag)
    defined = [definition(weights, term.weights)]
    if set(term.activation) != {Name("x")}:
        state = math("#(#)", indexed(activation, "j"), state)
        defined += [functions(activation, term.activation)] if is_new else []
    return math(r"\sum_j # #", indexed(weights, "ij"), state), defined


def _negated(entry: Expr) -> Expr:
    return entry.args[0] if isinstance(entry, Call) and entry.function == "neg" else -entry


def _rates(network: Dynamics) -> list[Block]:
    if not network.auxiliary:
        return []
    meaning = "A state of order above 1 stands here as itself and its rate. The states are "
    return [Paragraph([meaning, typeset([*map(Name, network.states)]), "."])]


def _on_error(network: Dynamics) -> bool:
    return network.controller is not None and network.controller.impulses


def _controller(network: Dynamics) -> list[Block]:
    if network.controller is None:
        return []
    feedback = network.controller.feedback
    jumps = "Impulses act on $e$, and $x$ does not jump." if _on_error(network) else "Impulses act on both."
    if network.impulses and network.impulses.memory == "restart":
        jumps += " The drive $x$ and the response $y$ both restart at each."
    follows = "The response $y$ is a copy of the drive $x$, with the error $e = y - x$. "
    blocks: list[Block] = [Paragraph(words(follows + (jumps if network.impulses else "")))]
    if feedback.formulas or feedback.numbers.any():
        added = math(r"\text{added to the equation of } y: \quad {-K e(t)}")
        blocks.append(Equations([added, *multiplier("K", feedback)]))
    return blocks
