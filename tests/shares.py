"""Property tests that cannot pass by proving nothing."""

import functools
import inspect

from hypothesis import given, settings
from hypothesis import strategies as st


def proving(share, *strategies, examples):
    """Like `given`. The test returns whether its case was proved, and at least `share` of them must be."""

    def decorate(case):
        @functools.wraps(case)
        def test():
            found = []

            @settings(max_examples=examples)
            @given(st.tuples(*strategies))
            def each(arguments):
                found.append(bool(case(*arguments)))

            each()
            assert sum(found) >= share * len(found), f"{sum(found)} of {len(found)} cases were proved"

        test.__signature__ = inspect.Signature()
        return test

    return decorate
