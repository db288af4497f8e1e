"""The searches for a counterexample, in the order of their cost."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from fracverify.errors import InputError
from fracverify.expressions.solver import FALSE
from fracverify.lemmas.curve_search import by_curves
from fracverify.lemmas.equation_search import FURTHER, QUICK, by_equations
from fracverify.lemmas.language import LIMSUP, WINDOWS, LemmaStatement, all_of, uses
from fracverify.lemmas.logic import conjuncts
from fracverify.lemmas.reasoner import OutOfTime, Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.sequence_search import by_laws, by_simple_numbers, by_solver

_QUICK_CURVES, _FURTHER_CURVES = range(100), range(100, 500)


def search(statement: LemmaStatement, work: Work, *, thorough: bool) -> Counterexample | None:
    return next(filter(None, (_further if thorough else _quick)(statement, work)), None)


def has_example(statement: LemmaStatement, work: Work) -> bool:
    """Whether something is found that meets the assumptions at all times."""
    with contextlib.suppress(OutOfTime, InputError):
        return (
            search(replace(statement, claim=FALSE), Work(work.share, work.start), thorough=False) is not None
        )
    return False


def _quick(statement: LemmaStatement, work: Work) -> Iterator[Counterexample | None]:
    if _has_limits(statement):
        yield by_equations(statement, work, QUICK)
    elif statement.continuous:
        # Closed forms are the plainer, but seldom meet an assumption with a lag or an integral.
        searches = [
            lambda: by_curves(statement, work, _QUICK_CURVES),
            lambda: by_equations(statement, work, QUICK),
        ]
        looks_back = statement.integrals or uses(all_of(statement.hypotheses()), *WINDOWS)
        yield from (find() for find in (searches[::-1] if looks_back else searches))
    elif statement.discrete:
        yield by_solver(statement, work, range(1, 3))
        yield by_laws(statement, work, long=False)
        yield by_equations(statement, work, QUICK)
    else:
        yield by_simple_numbers(statement, work)
        yield by_solver(statement, work, range(1))


def _has_limits(statement: LemmaStatement) -> bool:
    """The other searches evaluate formulas at finite times, and so can do nothing with such a lemma."""
    claims = (uses(part, LIMSUP) for part in conjuncts(statement.claim))
    return all(claims) or uses(all_of(statement.formulas[:-1]), LIMSUP)


def _further(statement: LemmaStatement, work: Work) -> Iterator[Counterexample | None]:
    if _has_limits(statement):
        yield by_equations(statement, work, FURTHER)
        return
    if statement.continuous:
        yield by_equations(statement, work, FURTHER)
        yield by_curves(statement, work, _FURTHER_CURVES)
        return
    if statement.discrete:
        yield by_laws(statement, work, long=True)
        yield by_solver(statement, work, range(3, 5))
    else:
        yield by_simple_numbers(statement, work)
    from fracverify.lemmas.sampling import by_sampling

    yield by_sampling(statement, work)
