"""`simulate` for models, and `solve` for a field that is a Python function."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike

from fracverify.errors import InputError
from fracverify.models.model import Model, require_model
from fracverify.simulation.dispatch import Simulated, simulator_for
from fracverify.simulation.trajectory import Trajectory

if TYPE_CHECKING:
    from fracverify.families.fuzzy.simulation import FuzzyTrajectory
    from fracverify.families.fuzzy.trusted.model import Fuzzy
    from fracverify.families.zeroing.simulation import ZeroingTrajectory
    from fracverify.families.zeroing.trusted.model import Zeroing

PythonField = Callable[..., ArrayLike]


@overload
def simulate(model: "Fuzzy", until: float, **options: Any) -> "FuzzyTrajectory": ...
@overload
def simulate(model: "Zeroing", until: float, **options: Any) -> "ZeroingTrajectory": ...
@overload
def simulate(model: Model[Any] | PythonField, until: float, **options: Any) -> Trajectory: ...


def simulate(
    model: Model[Any] | PythonField,
    until: float,
    *,
    tol: float = 1e-8,
    times: ArrayLike | None = None,
    **options: Any,
) -> Simulated:
    """One solution from the model's `initial`, with each range at its middle, from time 0 to `until`.

    The result is a `Trajectory`, unless the model's kind has a class of its own. In continuous time
    each step's error is held under `tol` (1 + |x|). `times` chooses the rows of the output; `until`
    and both sides of each jump are always among them. A function in place of a model goes to `solve`.
    """
    if not callable(model):
        require_model(model)
        return simulator_for(model).simulate(model.at(), until, tol=tol, times=times, **options)
    for key in ("order", "initial"):
        if key not in options:
            raise InputError("is missing", key=key, remedy="A function needs `order` and `initial`.")
    return solve(model, until=until, tol=tol, times=times, **options)


def solve(
    field: PythonField,
    order: ArrayLike,
    initial: ArrayLike,
    until: float,
    *,
    tol: float = 1e-8,
    times: ArrayLike | None = None,
    time: str = "continuous",
    lags: Sequence[float | str] = (),
    impulses: Mapping[str, object] | None = None,
    breaks: Sequence[float] = (),
    unique: bool = False,
    initial_rate: ArrayLike | None = None,
) -> Trajectory:
    """Solve D x = field(t, x), where x is a NumPy vector.

    `order`, `initial`, `initial_rate`, `time` and `impulses` are as in a model file. With `lags` the call is
    field(t, x, past), where past[j] is x(t - lags[j]). `breaks` are times that a step must end on,
    such as the edges of a narrow pulse. In discrete time, `unique` vouches that each implicit step
    has one solution, and so spares the search for a second.
    """
    from fracverify.simulation.callables import function_problem
    from fracverify.simulation.request import read_request
    from fracverify.simulation.running import trajectory

    problem = function_problem(field, order, initial, time, lags, impulses, breaks, unique, initial_rate)
    return trajectory(problem, read_request(problem.time, until, tol, times))
