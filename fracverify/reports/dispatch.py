"""Which wording serves a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fracverify import plugins
from fracverify.checker.certificate import Result
from fracverify.models.model import Model
from fracverify.reports.document import Block, Text


@dataclass(frozen=True)
class Wording:
    equation: Callable[[Model[Any]], list[Block]]
    """States the model as it was understood."""
    explain: Callable[[Result, str], list[Block]] = lambda result, claim: []
    """Further blocks that go under a claim's verdict."""
    errors: Mapping[str, Text] = field(default_factory=dict)
    """The e(t) of each claim that is the kind's own."""


def wording_for(model: Model[Any]) -> Wording:
    if own := plugins.part(model.kind, "report", Wording):
        return own
    if model.form.typed is not None:
        from fracverify.reports import systems

        return Wording(systems.equation)
    from fracverify.reports import eigenvalues, networks

    if "characteristic" in model.written:
        from fracverify.reports import typed

        return Wording(typed.characteristic)
    return Wording(networks.equation, eigenvalues.explain)
