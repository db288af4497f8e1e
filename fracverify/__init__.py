"""Prove or refute stability claims about fractional-order and impulsive neural networks."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi and load on first use, which keeps start-up short.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    globals()[name] = _load(name)
    return globals()[name]
