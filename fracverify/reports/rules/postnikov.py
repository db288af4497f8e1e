"""A proof by a Lur'e-Postnikov function."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Paragraph
from fracverify.reports.notation import words

_METHOD = (
    r"With each slope at the middle of its range, the distance from the equilibrium obeys $D e = K e + B u$, "
    r"where $|u_l| \le |y_l|$ and $y = C e$. Let $V$ be $e^T P e$ plus $2 L_l$ times the integral of "
    r"each $u_l$ from 0 to $y_l$. It is convex, so $D V$ is at most the form of $F + F^T$ with "
    r"$F = [P; L C] [K, B]$. The matrix $S$ has the diagonal blocks $c (P + C^T |L| C) + C^T T C$ and $-T$, "
    r"so the inequality below gives $D V \le -c V$. The checker decides it exactly."
)


def method(outcome: Outcome) -> list[Block]:
    return [Paragraph(words(_METHOD))]
