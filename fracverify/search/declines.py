"""The exceptions that end one attempt of a search, and are no fault."""

import numpy as np

from fracverify.checker.rule import Rejected
from fracverify.errors import InputError
from fracverify.exact.intervals import Unbounded
from fracverify.expressions.ranges import Undefined

DECLINED = (Rejected, Undefined, Unbounded, InputError)
"""The ways in which the checker's code declines evidence."""
FLOAT_FAILURES = (OverflowError, np.linalg.LinAlgError)
FAILED_ATTEMPT = (*DECLINED, *FLOAT_FAILURES)


def why_declined(problem: Exception) -> str:
    """`Unbounded` carries no message of its own."""
    return str(problem) or "an entry has no finite bound that could be proved"
