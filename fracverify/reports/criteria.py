"""What the source paper's own criterion says of a model, to set beside the verdicts."""

from typing import Any

from fracverify.exact.intervals import Interval
from fracverify.models.model import Model
from fracverify.reports.document import Badge, Block, Bullets, Paragraph, Tabular, Text, Verdict, joined
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math, prose
from fracverify.reports.proofs import equality
from fracverify.reports.values import down, near, symbol, up
from fracverify.studies.criteria import Criterion, paper_criteria


def summary(model: Model[Any]) -> list[Block]:
    criteria = paper_criteria(model)
    if not criteria:
        return []
    source = f"These criteria decide no verdict. They come from the paper {criteria[0].paper}."
    return [
        *(
            Verdict(each.status, "the paper's criterion", [_outline(each), *_failures(each)])
            for each in criteria
        ),
        Paragraph(source),
    ]


def tables(model: Model[Any]) -> list[Block]:
    """Every hypothesis of every criterion."""
    blocks: list[Block] = []
    for criterion in paper_criteria(model):
        rows: list[list[Text]] = [
            [each.label, Badge(each.status), formula(each.formula) if each.formula else prose(each.reason)]
            for each in criterion.hypotheses
        ]
        blocks += [_outline(criterion), Tabular(["Hypothesis", "Status", "Condition or reason"], rows)]
    return blocks


def _outline(criterion: Criterion) -> Paragraph:
    figures = [_figure(symbol(name), span) for name, span in criterion.figures.items()]
    name = criterion.name[:1].upper() + criterion.name[1:]
    return Paragraph([name, ", with " * bool(figures), joined(figures), "."])


def _failures(criterion: Criterion) -> list[Block]:
    """Why each hypothesis fails, with a shared reason given once, and then the labels of the others."""
    labels: dict[tuple[str, str], list[str]] = {}
    for each in criterion.hypotheses:
        if each.holds is False:
            labels.setdefault((each.formula, "" if each.formula else each.reason), []).append(each.label)
    items: list[Text] = [
        [f"{', '.join(names)} not met: ", ["it needs ", formula(needed)] if needed else prose(reason), "."]
        for (needed, reason), names in labels.items()
    ]
    for status in ("met", "undecided") if items else ():
        if others := [each.label for each in criterion.hypotheses if each.status == status]:
            items.append(f"{', '.join(others)} {status}.")
    return [Bullets(items)] if items else []


def _figure(name: Math, span: Interval) -> Math:
    if span.is_finite and near(span.lower) == near(span.upper):
        return equality(name, span.middle)
    return math(r"# \in #", name, Interval(down(span.lower), up(span.upper)) if span.is_finite else span)
