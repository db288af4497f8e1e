"""Random search by Hypothesis, which shrinks a counterexample to a small one."""

import contextlib
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, find
from hypothesis import settings as options
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import NoSuchExample, Unsatisfiable

from fracverify.lemmas.language import ALPHA, LemmaStatement, Values
from fracverify.lemmas.reasoner import Work
from fracverify.lemmas.result import Counterexample
from fracverify.lemmas.sequence_search import confirmed, fails_at_last
from fracverify.lemmas.starting_values import starting_values
from fracverify.lemmas.strategies import numbers, orders

EXAMPLES = 400
LONGEST_SAMPLE = 6


def by_sampling(statement: LemmaStatement, work: Work) -> Counterexample | None:
    """Each constant and start is drawn, or taken from a setting that is known to meet the assumptions."""
    known = starting_values(statement, work)
    if not known:
        return None

    @st.composite
    def cases(draw: st.DrawFn) -> tuple[Values, int]:
        values = {}
        for name, value in draw(st.sampled_from(known)).items():
            whole = st.integers(-20, 20).map(Fraction)
            fresh = orders() if name == ALPHA.name else whole if name in statement.integers else numbers()
            values[name] = draw(st.just(value) | fresh)
        last = draw(st.integers(1, LONGEST_SAMPLE)) if statement.time else 0
        later = {f"{x}@{step}": draw(numbers()) for step in range(1, last + 1) for x in statement.functions}
        return values | later, last

    def refutes(case: tuple[Values, int]) -> bool:
        work.go_on()
        work.cases += 1
        work.horizon = max(work.horizon, case[1])
        return fails_at_last(statement, *case)

    quiet = options(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    # In a thread of its own, the search is no part of a caller's `@given`.
    with contextlib.suppress(NoSuchExample, Unsatisfiable), _scratch_storage(), ThreadPoolExecutor(1) as pool:
        try:
            found = pool.submit(find, cases(), refutes, settings=quiet, random=random.Random(0)).result()
        except KeyboardInterrupt:
            work.share = 0
            raise
        return confirmed(statement, work, *found)
    return None


@contextlib.contextmanager
def _scratch_storage() -> Iterator[None]:
    """Hypothesis would otherwise leave a cache in the user's folder."""
    storage: Any = storage_directory(intent_to_write=False)
    # Older versions of Hypothesis give the path itself.
    home = getattr(storage, "home_directory", storage)
    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            set_hypothesis_home_dir(home)
