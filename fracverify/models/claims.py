"""The claims about dynamics, as data: which error each is about, and what it says of that error."""

import enum
from dataclasses import dataclass


class Error(enum.Enum):
    STATE = "the state"
    FROM_EQUILIBRIUM = "the state minus the equilibrium"
    PAIR = "the difference of two solutions"
    STATED = "the synchronization error"
    """The model's own `error`."""


@dataclass(frozen=True)
class Claim:
    error: Error
    vanishes: bool = True
    """Whether the error tends to 0. Otherwise it need only approach a ball."""
    has_envelope: bool = True
    """Whether a reader expects a bound on the error at each time."""


CLAIMS = {
    "bounded": Claim(Error.STATE, vanishes=False),
    "stable": Claim(Error.FROM_EQUILIBRIUM),
    "locally-stable": Claim(Error.FROM_EQUILIBRIUM),
    "contracting": Claim(Error.PAIR),
    "synchronizes": Claim(Error.STATED),
    "quasi-synchronizes": Claim(Error.STATED, vanishes=False),
    "synchronizes-on-average": Claim(Error.STATED, vanishes=False, has_envelope=False),
    "settles": Claim(Error.STATED, has_envelope=False),
    "exponentially-stable": Claim(Error.FROM_EQUILIBRIUM),
    "finite-time-stable": Claim(Error.STATE, vanishes=False, has_envelope=False),
    "almost-periodic": Claim(Error.PAIR),
}
