"""The searches for a counterexample, in the order of their cost."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from fracverify.errors import InputError
from fracverify.expressions.solver import FALSE
from fracverify.expressions.tree import Call
from fracverify.lemmas.curve_search import by_curves
from fracverify.lemmas.definitions import without_definitions
from fracverify.lemmas.equation_search import FURTHER, QUICK, by_equations
from fracverify.lemmas.language import LIMSUP, WINDOWS, LemmaStatement, all_of, uses
from fracverify.lemmas.logic import conjuncts
from fracverify.lemmas.polynomials import coefficients
from fracverify.lemmas.reasoner import OutOfTime, Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.sequence_search import by_laws, by_simple_numbers, by_solver
from fracverify.lemmas.slope_terms import slope_bounds

_QUICK_CURVES, _FURTHER_CURVES = range(100), range(100, 500)


def search(statement: LemmaStatement, work: Work, *, thorough: bool) -> Counterexample | None:
    def first(statement: LemmaStatement) -> Counterexample | None:
        return next(filter(None, (_further if thorough else _quick)(statement, work)), None)

    return without_definitions(statement, first, functions=False)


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
        is_linear = _is_linear(statement)
        yield None if is_linear else by_equations(statement, work, QUICK)
        yield by_curves(statement, work, _QUICK_CURVES)
        yield by_equations(statement, work, QUICK) if is_linear else None
    elif statement.discrete:
        yield by_solver(statement, work, range(1, 3))
        yield by_laws(statement, work, long=False)
        yield by_equations(statement, work, QUICK)
    else:
        yield by_simple_numbers(statement, work)
        yield by_solver(statement, work, range(1))


def _is_linear(statement: LemmaStatement) -> bool:
    """Whether closed forms, which are the plainer, have a good chance to meet the assumptions."""
    bounds = list(slope_bounds(statement.hypotheses(), statement))
    parts = (part for bound in bounds for part in coefficients(bound.rate, statement.varies))
    looks_back = statement.integrals or uses(all_of(statement.hypotheses()), *WINDOWS)
    is_coupled = any(len(bound.operand.names.intersection(statement.functions)) > 1 for bound in bounds)
    return bool(statement.at) or not (
        looks_back or is_coupled or any(isinstance(part, Call) for part in parts)
    )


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
