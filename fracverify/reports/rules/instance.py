"""A refutation at one value of the ranges."""

from typing import Any

from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome, judge, parts
from fracverify.models.model import Model
from fracverify.reports import statements
from fracverify.reports.document import Text, joined
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof
from fracverify.reports.values import symbol


def statement(model: Model[Any], outcome: Outcome) -> Text:
    ((point, evidence),) = parts(model, Evidence(outcome.evidence))
    values = [math("# = #", symbol(name), value) for name, value in outcome.figures["at"].items()]
    return ["Take ", joined(values), ". ", statements.of(judge(point, outcome.claim, evidence.data))]


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    ((point, evidence),) = parts(model, Evidence(outcome.evidence))
    proof.say("Fix the ranges at the values in the statement.")
    proof.within(point, outcome.claim, evidence.data)
