"""`fracverify sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, Claims, ModelFile, Settings, load_model, pairs, present
from fracverify.files import check_writable

# So that one --vary may be followed by several grids.
CONTEXT = {"allow_extra_args": True}


def command(
    context: typer.Context,
    model: ModelFile,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUES", help="A list, tau=0.1,0.5,2, or a grid, tau=LO:HI:COUNT. May be repeated."
        ),
    ],
    claims: Claims = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="X.csv", help="Write the table: .csv, .tex or .md. It can be resumed."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="X.png", help="Draw the map of verdicts.")] = None,
    figures: Annotated[
        bool | None,
        typer.Option(
            "--figures/--no-figures", help="Give rates, radii and times. Default: up to 100 points."
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Processes to use. Default: all cores.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a dask.distributed cluster.")
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> int:
    """Decide the claims over a grid of parameter values."""
    from fracverify.reports.plots import picture_format, save_plot
    from fracverify.studies.sweeps import sweep

    if plot is not None:
        picture_format(plot)
    check_writable(out, plot)
    grids = pairs("--vary", [*vary, *context.args])
    result = sweep(
        load_model(model, settings), grids, claims, out=out, figures=figures, jobs=jobs, scheduler=scheduler
    )
    if plot is not None:
        save_plot(result, plot)
    present(result, result.to_json, as_json)
    return 0
