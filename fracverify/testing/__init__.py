"""Property-based testing for your own pytest suite. See docs/property-testing.md."""

from fracverify.lemmas.strategies import networks, numbers, orders, schedules, sequences
from fracverify.testing.assertions import assert_holds, assert_proved
from fracverify.testing.operators import caputo, decay, frac_integral, memory, nabla, solve_linear

__all__ = [
    "assert_holds",
    "assert_proved",
    "caputo",
    "decay",
    "frac_integral",
    "memory",
    "nabla",
    "networks",
    "numbers",
    "orders",
    "schedules",
    "sequences",
    "solve_linear",
]
