"""The result of a simulation, and how it is written out."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fracverify import plugins
from fracverify.exact.matrices import Floats
from fracverify.files import PathLike, writing
from fracverify.models.model import Model
from fracverify.plugins import Displayable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NUMBERS_PER_WRITE = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Displayable):
    """One solution. In continuous time an impulse has two rows with one time: before it, then after."""

    REPORT = "trajectories"

    time: Floats
    state: Floats
    """One row per time. With a controller the columns are x, then y."""
    names: tuple[str, ...]
    impulse_times: Floats = field(default_factory=lambda: np.empty(0))
    model: Model[Any] | None = None
    notes: tuple[str, ...] = ()
    """What was chosen or assumed on the user's behalf."""

    def to_json(self) -> dict[str, Any]:
        return {
            "time": self.time.tolist(),
            "state": self.state.tolist(),
            "names": list(self.names),
            "impulse_times": self.impulse_times.tolist(),
            "notes": list(self.notes),
        }

    def to_csv(self, path: PathLike) -> None:
        write_csv(path, ("t", *self.names), self.time, self.state)

    def plot(self, ax: "Axes | None" = None, show: str = "states") -> "Axes":
        """Draw the "states" or the "errors" against time, or the "phase" plane, and give the axes."""
        axes: Axes = plugins.load("reports", "trajectories").plot(self, ax, show)
        return axes

    def __repr__(self) -> str:
        return f"<trajectory of {len(self.names)} states, {len(self.time)} rows, until {self.time[-1]:g}>"


def write_csv(path: PathLike, names: Sequence[str], time: Floats, rows: Floats) -> None:
    """A header, then each time with its row, in the shortest digits that read back exactly."""
    line = ",".join(["%r"] * len(names)) + "\n"
    batch = max(1, _NUMBERS_PER_WRITE // len(names))
    with writing(path) as stream:
        # A spreadsheet would run a name that starts with a sign as a formula.
        csv.writer(stream, lineterminator="\n").writerow(
            name if name[:1].isidentifier() else f"'{name}" for name in names
        )
        for first in range(0, len(time), batch):
            table = np.empty((len(time[first : first + batch]), len(names)), dtype=object)
            table[:, 0], table[:, 1:] = time[first : first + batch], rows[first : first + batch]
            stream.write(line * len(table) % tuple(table.ravel().tolist()))
