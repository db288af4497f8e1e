"""The arguments that several commands share, and how a command ends."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fracverify.errors import InputError

if TYPE_CHECKING:
    from fracverify.models.model import Model
    from fracverify.studies.controllers import Design

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file (TOML).")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of text.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter or a scalar key, such as order."),
]
Claims = Annotated[
    list[str] | None,
    typer.Option("--claim", metavar="C", help="A claim to decide, such as stable. May be repeated."),
]
CertificateOut = Annotated[Path | None, typer.Option(metavar="CERT.json", help="Write the certificate.")]
ModelOut = Annotated[Path | None, typer.Option(metavar="MODEL.toml", help="Write the designed model.")]

EXIT_STATUS = {"proved": 0, "refuted": 1, "unknown": 3}


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The NAME=VALUE arguments of an option."""
    values = {}
    for text in texts or []:
        name, sign, value = (part.strip() for part in text.partition("="))
        if not (name and sign and value):
            raise InputError(
                "is not of the form NAME=VALUE", key=option, value=text, remedy="Add the = sign."
            )
        values[name] = value
    return values


def load_model(path: Path, settings: list[str] | None) -> "Model[Any]":
    from fracverify.models.loading import load

    return load(path, pairs("--set", settings))


def print_json(data: Mapping[str, Any]) -> None:
    sys.stdout.write(json.dumps(data, allow_nan=False) + "\n")


def present(subject: object, data: Callable[[], Mapping[str, Any]], as_json: bool) -> None:
    """Print a result: as the JSON object that `data` makes, or as the reports layer words it."""
    if as_json:
        print_json(data())
    else:
        from fracverify.reports.terminal import show

        show(subject)


def conclude_design(design: "Design", out: Path | None, as_json: bool) -> int:
    if out is not None and design.verdict == "proved":
        design.save(out)
    present(design, design.to_json, as_json)
    return EXIT_STATUS[design.verdict]
