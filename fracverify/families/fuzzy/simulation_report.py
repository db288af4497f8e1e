"""A simulated fuzzy solution: its fan chart, and its cuts at the last step."""

from fracverify.families.fuzzy.report import MOST_PANELS, draw_fan
from fracverify.families.fuzzy.simulation import FuzzyTrajectory
from fracverify.reports import models
from fracverify.reports.document import Block, Details, Document, Figure, Paragraph, Section, Tabular, Text
from fracverify.reports.notation import words
from fracverify.reports.values import listed, shown, symbol

_EXACT = "They are exact: the true spread of the outputs."
_WIDER = (
    "They hold the true spread of the outputs, but may be much wider. The claim `spread` encloses it closely."
)


def document(run: FuzzyTrajectory) -> Document:
    size, end = run.lower.shape[2], int(run.time[-1])
    drawn = "each neuron" if size <= MOST_PANELS else f"the first {MOST_PANELS} neurons"
    header: list[Text] = [words("At $t = #$", end), "Cut 0 (support)", "Cut 1 (core)"]
    rows: list[list[Text]] = [
        [
            symbol(f"x{i + 1}"),
            *(listed((run.lower[k, -1, i], run.upper[k, -1, i]), "[", "]") for k in (0, -1)),
        ]
        for i in shown(size)
        if i is not None
    ]
    blocks: list[Block] = [
        Paragraph(
            words("# cuts up to $t = #$. " + (_EXACT if run.exact else _WIDER), str(len(run.cuts)), end)
        ),
        Figure(
            f"The cuts of {drawn}. Darker bands are higher cuts.",
            lambda canvas: draw_fan(canvas, run.time, run.cuts, run.lower, run.upper),
        ),
        Tabular(header, rows),
        Details(lambda: [Section("Equation", models.statement(run.model))]),
    ]
    return Document(models.title(run.model), blocks, models.subtitle(run.model))
