"""Finds the module for a kind or a rule by name, so that a new one adds files and edits none."""

import functools
import importlib
from pathlib import Path
from types import ModuleType
from typing import ClassVar, Literal, TypeVar

Part = TypeVar("Part")
_ROOT = Path(__file__).parent
_IN_FAMILIES = {
    "models.kinds": "families/*/trusted/model.py",
    "checker.rules": "families/*/trusted/rules/*.py",
    "reports.rules": "families/*/rules/*.py",
}


@functools.cache
def _modules(package: str) -> dict[str, str]:
    files = [*_ROOT.glob(package.replace(".", "/") + "/*.py")]
    files += _ROOT.glob(_IN_FAMILIES[package]) if package in _IN_FAMILIES else []
    paths = (file.relative_to(_ROOT).with_suffix("").parts for file in files if file.stem != "__init__")
    return {
        (path[1] if path[-2:] == ("trusted", "model") else path[-1]).replace("_", "-"): ".".join(path)
        for path in paths
    }


@functools.cache
def names(package: str) -> tuple[str, ...]:
    """The modules of a subpackage such as "models.kinds", with hyphens for underscores."""
    return tuple(sorted(_modules(package)))


@functools.cache
def load(package: str, name: str) -> ModuleType:
    """One of the modules in `names(package)`. No other text reaches the import system."""
    if name not in _modules(package):
        raise LookupError(f"fracverify.{package} has no module for {name!r}")
    return importlib.import_module(f"fracverify.{_modules(package)[name]}")


def part(kind: str, job: Literal["search", "simulation", "report"], shape: type[Part]) -> Part | None:
    """What the kind's folder in `families` exposes for a job. None asks for the default of all dynamics."""
    if not _modules("models.kinds").get(kind, "").startswith("families."):
        return None
    found = vars(load(f"families.{kind.replace('-', '_')}", job))[job.upper()]
    if not isinstance(found, shape):
        raise TypeError(f"the {job} of {kind} is not a {shape.__name__}")
    return found


class Displayable:
    """Worded for `print` and for Jupyter by the reports layer, which lower layers may not import."""

    REPORT: ClassVar[str]
    """The module that words it: one of `reports`, or a dotted path from the top of the package."""

    def __str__(self) -> str:
        return str(load("reports", "terminal").text(self))

    def _repr_html_(self) -> str:
        return str(load("reports", "notebook").html(self))
