"""A model, stated as it was understood."""

import re
from typing import Any

from fracverify.expressions.tree import Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.reports.dispatch import wording_for
from fracverify.reports.document import Block, Document, Paragraph, joined
from fracverify.reports.dynamics import ALPHA
from fracverify.reports.notation import words
from fracverify.reports.values import typeset
from fracverify.reports.writers.text import line

_MOST_RANGES = 24
_VERDICT_WORDS = re.compile("proved|refuted|unknown|valid", re.IGNORECASE)
_DERIVATIVES = {
    "delta": "discrete time (explicit steps)",
    "discrete": "discrete time (Caputo nabla)",
    "continuous": "continuous time (Caputo)",
}


def document(model: Model[Any]) -> Document:
    return Document(title(model), statement(model), subtitle(model))


def title(model: Model[Any]) -> str:
    """A title is anybody's text, so one that might pass for a verdict is quoted."""
    given = " ".join(model.title.split())
    return f'A model titled "{given}"' if _VERDICT_WORDS.search(given) else given or model.NAME


def subtitle(model: Model[Any], *, titled: bool = True) -> str:
    facts = [model.NAME] if titled and model.title.strip() else []
    if isinstance(form := model.form, Dynamics):
        size = form.size - form.auxiliary
        facts += [f"{size} state{'s' * (size > 1)}", _DERIVATIVES[model.written.get("time", form.time)]]
    return ", ".join(facts)


def statement(model: Model[Any]) -> list[Block]:
    """The equation and its ranges. A range that has no name of its own stands in its place."""
    named = [name for name in model.ranges if name.rstrip("'").isidentifier()]
    unnamed = model.ranges.keys() - set(named)
    labels = {name: Name(line(typeset(model.ranges[name]))) for name in unnamed}
    if getattr(model.form, "order", None) == Name("order"):
        labels["order"] = ALPHA
    relabelled = model.narrowed({})
    vars(relabelled)["form"] = model.form.substituted(labels) if labels else model.form
    covered = [
        words(
            r"every #$# \in #$",
            "whole " * (name in model.whole),
            labels.get(name, Name(name)),
            model.ranges[name],
        )
        for name in named[:_MOST_RANGES]
    ]
    covered += [f"{len(named) - _MOST_RANGES} more ranges"] * (len(named) > _MOST_RANGES)
    covered += ["every constant in each interval above"] * bool(unnamed)
    blocks = wording_for(model).equation(relabelled)
    return [*blocks, Paragraph(["The claims cover ", joined(covered), "."])] if covered else blocks
