"""The commands and versions that reproduce a report."""

import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from fracverify.reports.document import Listing, Paragraph, Section

_FROM_PYTHON = "An HTML or PDF report carries the certificate. In Python, Result.save writes it."
_PACKAGES = ("fracverify", "python-flint", "z3-solver", "sympy", "mpmath", "numpy", "scipy")


def reproduction(
    source: Path | None, values: Mapping[str, object], claims: Sequence[str], out: Path, *, certified: bool
) -> Section:
    """`source` is None for a report on a Python object."""
    settings = [word for name, value in values.items() for word in ("--set", f"{name}={value}")]
    settings += [word for claim in claims for word in ("--claim", claim)]
    commands = [["report", _shared(source), *settings, "--out", _shared(Path(out.name))]] if source else []
    if certified and source and source.suffix.lower() == ".toml":
        commands.append(["certify", _shared(source), *settings, "--out", "certificate.json"])
    if certified:
        commands.append(
            ["check", _shared(source) if source and source.suffix == ".json" else "certificate.json"]
        )
    listing = "\n".join(shlex.join(["fracverify", *words]) for words in commands)
    versions = ", ".join(f"{package} {version(package)}" for package in _PACKAGES)
    made = Paragraph(f"Made with {versions} and Python {platform.python_version()}.")
    origin = [Paragraph(_FROM_PYTHON)] if certified and not source else []
    return Section("To reproduce", [*origin, Listing(listing), made] if commands else [made])


def _shared(path: Path) -> str:
    """A report is sent to others, so it does not tell where its input lay on this disk."""
    name = path.name if path.is_absolute() else path.as_posix()
    return f"./{name}" if name.startswith("-") else name
