"""A verdict by eigenvalues or characteristic roots."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Paragraph
from fracverify.reports.notation import words

_REGION = (
    " has no zero in a closed region: the right half plane in continuous time, the disc $|s - 1| \\le 1$ in "
    "discrete time. "
)
_PLAIN = (
    r"The difference of two solutions of $D x = A x$ decays exactly when $\det(\diag(s^{\alpha_i}) - A)$"
    f"{_REGION}The checker encloses the eigenvalues of $A$, or counts those zeros, in ball arithmetic."
)
_DELAYED = (
    r"Let $K(s)$ be the transform of the linear right side, and $N(s)$ that of any neutral term. The "
    r"difference of two solutions decays exactly when $\det(\diag(s^{\alpha_i}) (I - N(s)) - K(s))$"
    f"{_REGION}The checker counts those zeros by the argument principle, in ball arithmetic."
)
_RESTARTED = (
    r"Over a period $T$ the difference of two solutions of $D x = A x$ is multiplied by "
    r"$G E_\alpha(A T^\alpha)$. The checker encloses the spectral radius of that matrix in ball arithmetic."
)


def method(outcome: Outcome) -> list[Block]:
    form = outcome.model.about(outcome.claim).form if outcome.model else None
    text = (
        _PLAIN if form is None else _RESTARTED if form.impulses else _DELAYED if form.has_delays else _PLAIN
    )
    return [Paragraph(words(text))]
