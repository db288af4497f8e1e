"""A result as a journal prints it: the numbered model, lemmas, and a theorem and proof for each verdict."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from fracverify.checker.certificate import Result
from fracverify.checker.envelope import Envelope
from fracverify.checker.kernel import Outcome
from fracverify.expressions.tree import Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.reports import envelopes, manual, results, statements, typed, witnesses
from fracverify.reports.document import Block, Equations, Label, Paragraph, Section, Text, Theorem
from fracverify.reports.notation import words
from fracverify.reports.preliminaries import Preliminaries
from fracverify.reports.proofs import Proof
from fracverify.reports.writers.text import line

_NUMBERS = (
    r"Each proof has its own symbols. A number after $=$ is exact. One after $\approx$, or on a side of a "
    r"tested inequality, is rounded; the checker of the program fracverify decides each test in exact or "
    r"ball arithmetic."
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
                    self._proof(outcome),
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
        opening: Text = ["Consider the model ", named, ranges, "."]
        if outcome.claim in model.statements:
            yield from _condition(model, outcome)
            return
        if outcome.verdict == "refuted":
            opening = [opening, f" The claim “{outcome.claim}” is false."]
        yield Paragraph([opening, " ", statements.of(outcome), " Moreover," * bool(outcome.envelope)])
        if "`initial`" in outcome.statement and isinstance(form := model.about(outcome.claim).form, Dynamics):
            yield Paragraph(
                words("That start, or history, is $# = #$.", [*map(Name, form.states)], form.initial)
            )
        if outcome.envelope is not None:
            yield from envelopes.bound(model, outcome.claim, outcome.envelope, full=True)
            yield envelopes.legend(model, with_decay=isinstance(outcome.envelope, Envelope))

    def _proof(self, outcome: Outcome) -> Theorem:
        (proof := Proof(self._lemmas)).of(outcome)
        if proof.lacks_data:
            self.data[outcome.claim] = witnesses.data(outcome)
        return Theorem(Label("proof"), proof.blocks)


def _condition(model: Model[Any], outcome: Outcome) -> Iterator[Block]:
    subject = model.about(outcome.claim)
    throughout = ", at every value of the ranges" * bool(subject.ranges and outcome.verdict == "proved")
    yield Paragraph(f"For the numbers above{throughout}, consider the condition")
    yield Equations([statements.relation(each.text) for each in subject.form.lines])
    if getattr(model.form, "typed", None) is None and (values := typed.parameters(model, subject.form.lines)):
        yield from (Paragraph("where"), *values)
    yield Paragraph(statements.of(outcome))


def _with_labels(blocks: Sequence[Block], labels: list[Label]) -> Iterator[Block]:
    """The displays that hold a derivative get a number. Where none does, the first gets it."""
    displays = [block for block in blocks if isinstance(block, Equations) and block.parts]
    chosen = [
        each for each in displays if line(each.parts[0]).lstrip().startswith(("D^", "D(", "∇"))
    ] or displays[:1]
    for block in blocks:
        if isinstance(block, Equations) and any(block is each for each in chosen):
            labels.append(Label())
            yield dataclasses.replace(block, label=labels[-1])
        else:
            yield block
