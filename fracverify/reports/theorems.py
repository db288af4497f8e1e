"""A result as a journal prints it: the numbered model, lemmas, and a theorem and proof for each verdict."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fracverify.checker.certificate import Result
from fracverify.checker.envelope import Envelope
from fracverify.checker.kernel import Outcome
from fracverify.expressions.tree import Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.reports import envelopes, manual, results, statements, typed, witnesses
from fracverify.reports.document import (
    Block,
    Equations,
    Figure,
    Label,
    Paragraph,
    Section,
    Text,
    Theorem,
    joined,
)
from fracverify.reports.notation import words
from fracverify.reports.preliminaries import Preliminaries
from fracverify.reports.proofs import Proof
from fracverify.reports.values import symbol
from fracverify.reports.writers.text import line

_NUMBERS = (
    r"Each proof has its own symbols, and the lemmas are proved at the end. In a proof, a number after "
    r"$=$ is exact. One after $\approx$, or on a side of a "
    r"tested inequality, is rounded; the checker of the program fracverify decides each test in exact or "
    r"ball arithmetic."
)
_CLASH = (
    " is a new symbol, and not the model's parameter.",
    " are new symbols, and not the model's parameters.",
)
_CHAINS = (
    "In the proofs, an equation of an order above 1, or with several derivatives, counts as a chain of "
    "states. "
    "Each is the derivative of an earlier one, at an order of at most 1, and the last rows hold the equation."
)


class Paper:
    def __init__(self, result: Result) -> None:
        form = result.model.form
        self._result, self._rows = result, list[Label]()
        self._lemmas = Preliminaries(form.time if isinstance(form, Dynamics) else None)
        model, *errors = results.equation(result)
        self.equations = [
            Section(model.title, [*_with_labels(model.blocks, self._rows)]),
            *(Section(each.title, [*_with_labels(each.blocks, [])]) for each in errors),
        ]
        self.theorems: dict[str, list[Block]] = {}
        self.data: dict[str, list[Block]] = {}
        """The certificate's numbers, for each proof that does not print them."""
        for claim, outcome in result.items():
            if outcome.verdict != "unknown":
                self.theorems[claim] = [
                    Theorem(Label("theorem"), [*self._statement(outcome)]),
                    *self._proof(outcome),
                ]
        pages = {manual.entries()[name].page for name in self._lemmas.used}
        uses_operator = isinstance(form, Dynamics) and bool(self.theorems) and not pages & {"memristive"}
        self._stated, proofs = self._lemmas.blocks(["operator"] * uses_operator)
        self.appendix = Section("Proofs of the lemmas", proofs)

    def preliminaries(self) -> Section:
        shared = list(self._stated)
        if shared and self._result.model.written.get("time") == "delta":
            shared.insert(
                0, Paragraph(words("An explicit step is a nabla step whose right side is read at $t - 1$."))
            )
        if shared and isinstance(form := self._result.model.form, Dynamics) and form.auxiliary:
            shared.insert(0, Paragraph(words(_CHAINS)))
        if shared and self._result.model.written.get("numbers", "real") != "real":
            shared.insert(
                0,
                Paragraph(
                    "In the proofs, each number of the model counts as the vector of its real components."
                ),
            )
        return Section("Preliminaries", [Paragraph(words(_NUMBERS)), *shared] if self.theorems else [])

    def _statement(self, outcome: Outcome) -> Iterator[Block]:
        model, rows = self._result.model, self._rows
        named: Text = [rows[0], ["–", rows[-1]] if rows[1:] else ""] if rows else "above"
        ranges = ", at every value of its ranges" * bool(model.ranges and outcome.verdict == "proved")
        further = ["impulses"] * bool(getattr(model.form, "impulses", None)) + ["definitions"] * (
            "define" in model.written
        )
        stated = f", with the {' and '.join(further)} stated there" * bool(further)
        opening: Text = ["Consider the model ", named, stated, ranges, "."]
        if outcome.claim in model.statements:
            yield from _condition(model, outcome, named)
            return
        if outcome.verdict == "refuted":
            opening = [opening, f" The claim “{outcome.claim}” is false."]
        yield Paragraph([opening, " ", statements.of(outcome), " Moreover," * bool(outcome.envelope)])
        if "`initial`" in outcome.statement and isinstance(form := model.about(outcome.claim).form, Dynamics):
            yield Paragraph(
                words(
                    "That start is $# = #$" + ", at every time of the history" * form.has_delays + ".",
                    [*map(Name, form.states)],
                    form.initial,
                )
            )
        if outcome.envelope is not None:
            yield from envelopes.bound(model, outcome.claim, outcome.envelope, full=True, spelled=True)
            yield envelopes.legend(model, with_decay=isinstance(outcome.envelope, Envelope), spelled=True)

    def _proof(self, outcome: Outcome) -> list[Block]:
        """Its figures follow it."""
        (proof := Proof(self._lemmas)).of(outcome)
        if proof.lacks_data:
            self.data[outcome.claim] = witnesses.data(outcome)
        model = self._result.model
        own = {line(symbol(name)) for name in model.written.get("parameters", ()) if name not in model.ranges}
        clashes = [] if outcome.claim in model.statements else sorted(own & _letters(proof.blocks) - {"τ"})
        warning = ["In this proof and its lemmas, ", joined(map(symbol, clashes)), _CLASH[len(clashes) > 1]]
        figures = [block for block in proof.blocks if isinstance(block, Figure)]
        text = [block for block in proof.blocks if not isinstance(block, Figure)]
        return [Theorem(Label("proof"), [*[Paragraph(warning)] * bool(clashes), *text]), *figures]


def _letters(blocks: Iterable[Block]) -> set[str]:
    """Those that a display defines."""
    parts = (part for block in blocks if isinstance(block, Equations) for part in block.parts)
    return {found[1] for part in parts if (found := re.match(r"(\w+) [=≈] ", line(part)))}


def _condition(model: Model[Any], outcome: Outcome, named: Text) -> Iterator[Block]:
    subject = model.about(outcome.claim)
    yield Paragraph(["With the parameters of the model ", named, ", consider the condition"])
    yield Equations([statements.relation(each.text) for each in subject.form.lines])
    if getattr(model.form, "typed", None) is None and (values := typed.parameters(model, subject.form.lines)):
        yield from (Paragraph("where"), *values)
    if any(each.kind == "definite" and each.matrix.shape != (1, 1) for each in subject.form.relations):
        yield Paragraph(
            "An inequality between symmetric matrices means definiteness, and a star is the transposed block."
        )
    throughout = " That is so at every value of the ranges." * bool(
        subject.ranges and outcome.verdict == "proved"
    )
    is_joined = outcome.evidence["rule"] == "cases"
    yield Paragraph([statements.of(outcome), throughout * is_joined])


def _with_labels(blocks: Sequence[Block], labels: list[Label]) -> Iterator[Block]:
    """The displays that hold a derivative or a jump get a number. With no derivative, the first gets it."""
    displays = [block for block in blocks if isinstance(block, Equations) and block.parts]
    chosen = [
        each for each in displays if line(each.parts[0]).lstrip().startswith(("D^", "D(", "∇"))
    ] or displays[:1]
    chosen += [each for each in displays if re.search(r"→|^\w+\(t_k", line(each.parts[0]))]
    for block in blocks:
        if isinstance(block, Equations) and any(block is each for each in chosen):
            labels.append(Label())
            yield dataclasses.replace(block, label=labels[-1])
        else:
            yield block
