"""A proof by the frequency rule."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Paragraph
from fracverify.reports.notation import words

_METHOD = (
    r"With each slope at the middle of its range, the error obeys a linear equation with the characteristic "
    r"matrix $M(s)$, which has no unstable root. What is left of the activations, and of any uncertain "
    r"entries, closes a loop around it through $G(s) = C M(s)^{-1} B(s)$. For the diagonal scalings in the "
    r"certificate, the norm of $Q G(i \omega) P$ is at most $\gamma$ at every frequency. The checker covers "
    r"the whole axis in ball arithmetic. A loop whose gain is below 1 lets the error die out, or keeps it "
    r"bounded under a bounded input."
)


def method(outcome: Outcome) -> list[Block]:
    return [Paragraph(words(_METHOD))]
