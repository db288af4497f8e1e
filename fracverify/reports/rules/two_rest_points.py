"""A refutation by two constant solutions."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Paragraph
from fracverify.reports.notation import words

_METHOD = (
    "Two constant solutions stay apart. Each equilibrium is exact, or lies within $r$ of the given point: "
    r"there Newton's map has Lipschitz constant $\kappa$, and moves that point by at most `step`."
)


def method(outcome: Outcome) -> list[Block]:
    return [Paragraph(words(_METHOD))]
