"""Lets a search start from what it found for the model before, in a scan over models that differ little."""

import contextlib
from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from typing import Any

_hints: ContextVar[dict[Hashable, Any]] = ContextVar("hints")


@contextlib.contextmanager
def warm_starts(*, splits: bool = False) -> Iterator[None]:
    """With `splits`, the scan answers a failure on a range by trying a narrower one."""
    token = _hints.set({will_split: splits})
    try:
        yield
    finally:
        _hints.reset(token)


def will_split() -> bool:
    return bool(hints().get(will_split))


def hints() -> dict[Hashable, Any]:
    """Outside a scan nothing is kept, so that a certificate depends on its model alone."""
    return _hints.get({})
