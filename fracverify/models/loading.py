"""From a model file, or the model inside a certificate, to a model of the right kind."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fracverify import plugins
from fracverify.errors import InputError
from fracverify.files import PathLike, read_toml
from fracverify.models.form import Form
from fracverify.models.model import Model
from fracverify.models.table import Table, fold


def load(path: PathLike, values: Mapping[str, object] | None = None) -> Model[Form]:
    """Read a model file. `values` sets parameters or scalar keys, as `--set` does."""
    try:
        model = from_keys(read_toml(path), Path(path).parent)
        return model.updated(values) if values else model
    except InputError as error:
        raise error.at(file=str(path)) from None


def from_keys(keys: Mapping[str, object], folder: Path | None) -> Model[Any]:
    named = Table({key: value for key, value in keys.items() if fold(key) == "kind"}, ("kind",))
    model_class: type[Model[Any]] = plugins.load("models.kinds", named.choice("kind", kinds())).MODEL
    return model_class.from_keys(keys, folder)


def kinds() -> tuple[str, ...]:
    return plugins.names("models.kinds")
