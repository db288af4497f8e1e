"""`fracverify simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, ModelFile, Settings, load_model, present
from fracverify.errors import InputError
from fracverify.files import check_writable

GRID_TIMES = 10_000_000


def command(
    model: ModelFile,
    until: Annotated[str, typer.Option(metavar="T", help="The last time, or the number of steps.")],
    tol: Annotated[str, typer.Option(metavar="1e-8", help="The error allowed in continuous time.")] = "1e-8",
    times: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Output times: 0.5,1,2 or FIRST:LAST:COUNT. May be repeated."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="X.csv", help="Write the trajectory as CSV.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="X.png", help="Draw it: .png, .svg or .pdf.")] = None,
    show: Annotated[
        str | None,
        typer.Option(
            metavar="states",
            help="What --plot draws: states, errors, phase, or states by name: x1,y1 or phase:x1,x3.",
        ),
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Compute one trajectory from the model's `initial`."""
    from fracverify.simulation.api import simulate
    from fracverify.simulation.trajectory import Trajectory

    if plot is None and show is not None:
        raise InputError("has nothing to act on", key="show", value=show, remedy="Add --plot X.pdf.")
    loaded = load_model(model, settings)
    if plot is not None:
        from fracverify.reports.plots import picture_format, save_plot
        from fracverify.reports.trajectories import check_view, save_view

        picture_format(plot)
        check_view(loaded, show or "states")
    check_writable(out, plot)
    wanted = [moment for text in times for moment in _read_times(text)] if times else None
    run = simulate(loaded, _number("until", until), tol=_number("tol", tol), times=wanted)
    if plot is not None:
        if type(run) is Trajectory:
            save_view(run, plot, show or "states")
        elif show not in (None, "states"):
            raise InputError(
                "is not drawn for this kind of model", key="show", value=show, remedy="Leave it out."
            )
        else:
            save_plot(run, plot)
    if out is not None:
        run.to_csv(out)
    present(run, run.to_json, as_json)
    return 0


def _number(key: str, text: str) -> float:
    """A constant formula, such as 1e-8 or 2*pi."""
    from fracverify.expressions.numeric import float_of
    from fracverify.expressions.parser import parse

    try:
        return float_of(parse(text, {}))
    except InputError as error:
        raise error.at(key=key, value=text) from None


def _read_times(text: str) -> list[float]:
    if ":" not in text:
        return [_number("times", part) for part in text.split(",")]
    numbers = [_number("times", part) for part in text.split(":")]
    if len(numbers) != 3 or not 2 <= numbers[2] <= GRID_TIMES or numbers[2] % 1:
        remedy = f"Write FIRST:LAST:COUNT, with a whole COUNT from 2 to {GRID_TIMES:,}."
        raise InputError("is not a grid", key="times", value=text, remedy=remedy)
    first, last, gaps = numbers[0], numbers[1], int(numbers[2]) - 1
    return [first + (last - first) * index / gaps for index in range(gaps + 1)]
