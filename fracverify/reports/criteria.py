"""What the source paper's own criterion says of a model, to set beside the verdicts."""

from typing import Any

from fracverify.exact.intervals import Interval
from fracverify.models.model import Model
from fracverify.reports.document import Badge, Block, Bullets, Paragraph, Tabular, Text, joined
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math, prose
from fracverify.reports.proofs import equality
from fracverify.reports.values import down, near, symbol, up
from fracverify.studies.criteria import Criterion, paper_criteria


def summary(model: Model[Any]) -> list[Block]:
    """A line for each criterion, with its source."""
    lines: list[Text] = []
    for each in _of_its_form(model):
        failed = ", ".join(one.label for one in each.hypotheses if one.holds is False)
        name = each.name[:1].upper() + each.name[1:]
        lines.append(f'{name}: {each.status}{failed and f", at {failed}"}. From "{each.paper}".')
    return [Paragraph("A paper's criteria, which decide no verdict:"), Bullets(lines)] if lines else []


def tables(model: Model[Any]) -> list[Block]:
    """Every hypothesis of every criterion."""
    blocks: list[Block] = []
    for criterion in _of_its_form(model):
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


def _of_its_form(model: Model[Any]) -> tuple[Criterion, ...]:
    criteria = paper_criteria(model)
    return criteria if criteria and criteria[0].hypotheses[0].holds else ()


def _figure(name: Math, span: Interval) -> Math:
    if span.is_finite and near(span.lower) == near(span.upper):
        return equality(name, span.middle)
    return math(r"# \in #", name, Interval(down(span.lower), up(span.upper)) if span.is_finite else span)
