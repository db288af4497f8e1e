"""Lyapunov's method: a formula in several functions obeys an inequality of its own, which then bounds it."""

from collections.abc import Iterator
from dataclasses import replace

from fracverify.expressions.tree import Expr, Name, call, number
from fracverify.lemmas.integrals import integrals_leave_0_continuously
from fracverify.lemmas.language import PREV, D, E, LemmaStatement, T, is_real, occurrences
from fracverify.lemmas.logic import relations
from fracverify.lemmas.reasoner import Reasoner
from fracverify.lemmas.tactics import over_time

_MEASURE = Name("the measure")


def decay_bounds(reasoner: Reasoner) -> Iterator[Expr]:
    """Proved bounds W <= initial(W)*E(z), for each W that the claim compares with some E(z)."""
    statement = reasoner.statement
    for gap in relations([statement.claim]):
        if len(gap.low.names.intersection(statement.functions)) > 1 and statement.is_operand(gap.low):
            for decay in occurrences([gap.high], E):
                if _decays(reasoner, gap.low, decay.args[0]):
                    yield _bound(statement, gap.low, decay.args[0])


def _bound(statement: LemmaStatement, measure: Expr, rate: Expr) -> Expr:
    return call("<=", measure, statement.initial(measure) * call(E, rate, T, statement.order))


def _step(statement: LemmaStatement, measure: Expr, rate: Expr, *, impulse: bool) -> Expr:
    if not impulse:
        return call("<=", call(D, measure, statement.order), rate * measure)
    return call("<=", measure * (number(1) - rate) if statement.discrete else measure, call(PREV, measure))


def _decays(reasoner: Reasoner, measure: Expr, rate: Expr) -> bool:
    """The measure meets the assumptions of a lemma about one function, and that lemma is proved."""
    statement = reasoner.statement
    if not rate.names.isdisjoint(statement.functions) or not integrals_leave_0_continuously(reasoner):
        return False

    def always(condition: Expr) -> bool:
        return reasoner.at_start(condition) and reasoner.shows(condition)

    if not always(is_real(measure)) or not all(
        reasoner.shows(_step(statement, measure, rate, impulse=kind), statement.premises(impulse=kind))
        for kind in statement.kinds
    ):
        return False
    between, *at = (_step(statement, _MEASURE, rate, impulse=kind) for kind in statement.kinds)
    sign = [call(">=", _MEASURE, 0)] * always(call(">=", measure, 0))
    assume = (*statement.restrictions, *sign)
    single = replace(statement, functions=(_MEASURE.name,), assume=assume, between=(between,), at=tuple(at))
    single = replace(single, history=None, claim=_bound(single, _MEASURE, rate))
    alone = Reasoner(single, reasoner.work)
    return alone.at_start(single.claim) and over_time(alone, single.claim) is not None
