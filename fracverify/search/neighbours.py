"""Lets a search start from what it found for the model before, in a scan over models that differ little."""

import contextlib
from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from typing import Any

_hints: ContextVar[dict[Hashable, Any]] = ContextVar("hints")


@contextlib.contextmanager
def warm_starts() -> Iterator[None]:
    token = _hints.set({})
    try:
        yield
    finally:
        _hints.reset(token)


def hints() -> dict[Hashable, Any]:
    """Outside a scan nothing is kept, so that a certificate depends on its model alone."""
    return _hints.get({})
