"""`fracverify design memory`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, ModelOut, conclude_design, load_model
from fracverify.files import check_writable


def command(
    patterns: Annotated[
        list[str],
        typer.Argument(
            metavar="PATTERNS...", help="A file with one pattern a row, or a file for each image."
        ),
    ],
    probes: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="The inputs that are to recall them. Default: the patterns."),
    ] = None,
    layout: Annotated[str | None, typer.Option(help="What a file holds: rows, columns or images.")] = None,
    width: Annotated[int | None, typer.Option(help="The width of a pattern in the picture.")] = None,
    noise: Annotated[str, typer.Option(help="The error in each entry of a probe to be tolerated.")] = "0",
    identity: Annotated[
        bool, typer.Option("--identity", help="Use no transform, as the paper does.")
    ] = False,
    gain: Annotated[str | None, typer.Option(help="The gain on the input. Default: designed.")] = None,
    network: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="A memristive model whose weights are kept.")
    ] = None,
    out: ModelOut = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="X.png", help="Draw the recall of noisy probes.")
    ] = None,
    as_json: AsJson = False,
) -> int:
    """Make an associative memory from patterns of 1 and -1, or of 1 and 0."""
    from fracverify.families.memristive.design import design_memory
    from fracverify.reports.plots import picture_format, save_plot

    if plot is not None:
        picture_format(plot)
    check_writable(out, plot)
    design = design_memory(
        patterns if len(patterns) > 1 else patterns[0],
        probes[0] if probes and len(probes) == 1 else probes or None,
        layout=layout,
        width=width,
        noise=noise,
        identity=identity,
        gain=gain,
        network=load_model(network, None) if network else None,
    )
    if plot is not None:
        save_plot(design, plot)
    return conclude_design(design, out, as_json)
