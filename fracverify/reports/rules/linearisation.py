"""A verdict on one equilibrium, by the roots of its linearisation."""

from fracverify.checker.kernel import Outcome
from fracverify.reports.document import Block, Paragraph
from fracverify.reports.rules import spectrum

_METHOD = (
    "The field is smooth at the equilibrium, which is exact or enclosed. So a linearisation that decays "
    "makes it stable, and one that grows exponentially makes it unstable."
)


def method(outcome: Outcome) -> list[Block]:
    return [Paragraph(_METHOD), *spectrum.method(outcome)]
