"""Which simulator serves a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from fracverify import plugins
from fracverify.checker.certificate import Observation
from fracverify.checker.kernel import Outcome
from fracverify.files import PathLike
from fracverify.models.model import Model

if TYPE_CHECKING:
    from fracverify.simulation.bounds import Run


class Simulated(Protocol):
    """What the result of any simulator can do."""

    def to_json(self) -> dict[str, Any]: ...

    def to_csv(self, path: PathLike) -> None: ...


@dataclass(frozen=True)
class Simulator:
    simulate: Callable[..., Simulated]
    """Takes the arguments of `fracverify.simulate`."""
    cross_check: Callable[[Model[Any], Mapping[str, Outcome]], dict[str, Observation]]
    runs: Callable[[Model[Any], Outcome], "list[Run]"] = lambda model, outcome: []
    """The sizes that a claim's envelope bounds, for the figure in a report."""


def simulator_for(model: Model[Any]) -> Simulator:
    if own := plugins.part(model.kind, "simulation", Simulator):
        return own
    from fracverify.simulation.crosscheck.observe import cross_check, runs
    from fracverify.simulation.running import simulate

    return Simulator(simulate, cross_check, runs)
