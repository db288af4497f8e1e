"""A derived condition, ready for a model file and for a paper."""

import json

from fracverify.reports import models
from fracverify.reports.document import Block, Code, Document, Listing, Paragraph, Verdict
from fracverify.reports.results import sentence
from fracverify.studies.derivation import Derivation


def document(found: Derivation) -> Document:
    blocks: list[Block] = [Paragraph(sentence(found.reason))]
    if found.condition is not None:
        blocks = [
            Listing(f"[conditions]\nderived = {json.dumps(list(found.condition), ensure_ascii=False)}"),
            Paragraph(f"Then {found.reason}. z3 has confirmed that step. In LaTeX:"),
            Listing(", \\quad\n".join(found.latex)),
        ]
    verdict = Verdict(found.verdict, ["a condition that implies ", Code(found.claim)], blocks)
    return Document("Sufficient condition", [verdict], models.title(found.model))
