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


CLAIMS = {
    "bounded": Claim(Error.STATE, vanishes=False),
    "stable": Claim(Error.FROM_EQUILIBRIUM),
    "locally-stable": Claim(Error.FROM_EQUILIBRIUM),
    "contracting": Claim(Error.PAIR),
    "synchronizes": Claim(Error.STATED),
    "almost-periodic": Claim(Error.PAIR),
}
