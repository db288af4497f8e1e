"""Which search serves a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from fracverify import plugins
from fracverify.checker.kernel import Outcome
from fracverify.models.model import Model

Found_co = TypeVar("Found_co", covariant=True)


class QuickSearch(Protocol[Found_co]):
    def __call__(self, model: Model[Any], claim: str, *, thorough: bool) -> Found_co: ...


@dataclass(frozen=True)
class Search:
    """Only `decide` is needed. The others make scans over many models quicker."""

    decide: Callable[[Model[Any], str], Outcome]
    prove: QuickSearch[Outcome] | None = None
    refute: QuickSearch[Outcome | None] | None = None
    refute_throughout: Callable[[Model[Any], str], Outcome | None] | None = None
    has_bounds: bool = True
    """Whether `decide` may give a rate, a radius or a time that a sweep tabulates."""


def search_for(model: Model[Any], claim: str) -> Search:
    if claim in model.statements:
        from fracverify.search.conditions.strategy import SEARCH

        return SEARCH
    if own := plugins.part(model.kind, "search", Search):
        return own
    from fracverify.search import dynamics, refutations

    return Search(dynamics.decide, dynamics.prove, refutations.refute, refutations.refute_throughout)
