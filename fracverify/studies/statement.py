"""What a check in `studies.checks` reads, and what it answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from fracverify.certification import decide
from fracverify.checker.kernel import Outcome, Verdict
from fracverify.errors import InputError
from fracverify.expressions.conditions import Truth
from fracverify.expressions.parser import Arities, parse_condition
from fracverify.expressions.tree import Expr, Name
from fracverify.models.loading import from_keys, load
from fracverify.models.model import Model
from fracverify.models.table import Table

MODEL_KEYS = ("model", "set")
VERDICTS: dict[Truth, Verdict] = {True: "proved", False: "refuted", None: "unknown"}


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    found: str
    """What the check established or saw, in words."""
    subject: object = None
    """The result behind it, where a report can show one."""
    from_floats: bool = False
    details: Mapping[str, Any] | None = None
    """That result in JSON."""


@dataclass(frozen=True)
class Entry:
    """One [[statement]] of an audit file."""

    table: Table
    folder: Path
    models: dict[str, Model[Any]]
    """Those that earlier statements have read, so that work on a model is done once."""

    def model(self, changes: Mapping[str, Any] | None = None) -> Model[Any]:
        """From `model` and `set`, unless `changes` gives either."""
        keys = {"model": self.table.raw("model"), "set": self.table.raw("set", {}), **(changes or {})}
        source, values = keys["model"], keys["set"]
        if not isinstance(source, str | dict):
            self.table.fail("model", "must be a file or a table of keys", 'Write model = "net.toml".')
        if not isinstance(values, dict):
            self.table.fail("set", "must be a table", "Write set = { order = 0.5 }.")
        if repr(keys) not in self.models:
            model = load(self.folder / source) if isinstance(source, str) else from_keys(source, self.folder)
            self.models[repr(keys)] = model.updated(_flattened(values)) if values else model
        return self.models[repr(keys)]

    def outcome(self, key: str) -> Outcome:
        """Of the model's claim that stands under `key`."""
        model = self.model()
        claim = self.table.choice(key, (*model.CLAIMS, *model.statements))
        return model.derived((Entry, claim), lambda: decide(model, claim))

    def condition(self, key: str, names: Collection[str], functions: Arities | None = None) -> Expr:
        text = self.table.text(key)
        try:
            return parse_condition(text, {name: Name(name) for name in names}, functions)
        except InputError as error:
            raise error.at(key=self.table.prefix + key, value=text) from None

    def time(self, key: str) -> Fraction:
        time = self.table.number(key)
        return time if time > 0 else self.table.fail(key, "is not after the start", "Give a time above 0.")


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `impulses.every = 1` as a table inside a table."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
