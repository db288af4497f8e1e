"""What every kind of model shares: parameters, ranges, claims, and the keys as they were written."""

import abc
import copy
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import tomli_w

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import round_down
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Name, Number
from fracverify.models import settings
from fracverify.models.form import Form
from fracverify.models.scope import Scope, read_name
from fracverify.models.table import Table, choose, fold, plain_data
from fracverify.plugins import Displayable

FormT_co = TypeVar("FormT_co", bound=Form, covariant=True)
Derived = TypeVar("Derived")
_COMMON_KEYS = ("kind", "title", "claims", "parameters")


class Model(Displayable, abc.ABC, Generic[FormT_co]):
    """An immutable model. Its keyword arguments are the keys of its model file."""

    REPORT = "models"
    kind: ClassVar[str]
    NAME: ClassVar[str]
    """What a report calls it."""
    KEYS: ClassVar[tuple[str, ...]]
    TABLES: ClassVar[Mapping[str, Collection[str]]] = {}
    """The keys of each inner table."""
    CLAIMS: ClassVar[tuple[str, ...]]

    form: FormT_co
    title: str
    ranges: Mapping[str, Interval]
    """The unknown constants in `form`. A claim covers every value of them."""
    whole: frozenset[str]
    """The ranges that count steps, and so take whole values only."""
    _written: dict[str, Any]
    _range_names: Mapping[str, str]
    _derived: dict[Hashable, Any]

    def __init__(self, **keys: object) -> None:
        self._build(keys, Path())

    @classmethod
    def from_keys(cls, keys: Mapping[str, object], folder: Path | None) -> Self:
        """Files are looked for in `folder`, and refused if it is None."""
        model = cls.__new__(cls)
        model._build(keys, folder)
        return model

    @classmethod
    @abc.abstractmethod
    def read(cls, table: Table) -> FormT_co:
        """The mathematics of a model of this kind."""

    @abc.abstractmethod
    def default_claims(self) -> tuple[str, ...]:
        """The claims that follow from the model's structure alone."""

    def claims(self, asked: Iterable[str] | str | None = None) -> tuple[str, ...]:
        """The claims that are asked for, else those in the file, else the default ones."""
        asked = asked or self._written.get("claims") or self.default_claims()
        try:
            words = [asked] if isinstance(asked, str) or not isinstance(asked, Iterable) else asked
            return tuple(dict.fromkeys(choose(word, self.CLAIMS) for word in words))
        except InputError as error:
            raise error.at(key="claims") from None

    def to_dict(self) -> dict[str, Any]:
        """The model file's keys, with outside files inlined and numbers as exact texts."""
        return dict(plain_data(self._written))

    def to_toml(self) -> str:
        return tomli_w.dumps(
            {key: value if key == "title" else _unquoted(value) for key, value in self._written.items()}
        )

    def updated(self, values: Mapping[str, object]) -> Self:
        """The model with parameters or scalar keys, such as `order`, set to new numbers or ranges."""
        written = self._written
        for name, value in values.items():
            written = settings.assign(written, self._locate(name), value)
        return self.from_keys(written, Path())

    def value_of(self, name: str) -> Interval:
        """The number or the range that a parameter or a scalar key has."""
        path = self._locate(name)
        scope = Scope(self._written.get("parameters", {}))
        entry = scope.entry(settings.value_at(self._written, path), settings.label(path))
        try:
            span = value_range(entry, scope.ranges)
        except Undefined:
            span = REAL_LINE
        if not span.is_finite:
            raise InputError("has no finite value", key=name, remedy="Give it a number.")
        return span if isinstance(entry, Number | Name) else Interval.point(round_down(span.middle))

    def range_name(self, name: str) -> str | None:
        """The entry of `ranges` for a parameter or a scalar key, if that is a range."""
        return self._range_names.get(self.label_of(name))

    def label_of(self, name: str) -> str:
        """The full name of a parameter or a scalar key, such as `impulses.every`."""
        return settings.label(self._locate(name))

    def narrowed(self, ranges: Mapping[str, Interval]) -> Self:
        """The model on part of its ranges; a point becomes a number. `to_dict` is not affected."""
        for name, interval in ranges.items():
            inside = name in self.ranges and interval.lo <= interval.hi and self.ranges[name].covers(interval)
            if not inside or (name in self.whole and (interval.lower % 1 or interval.upper % 1)):
                raise InputError("is not within a range of the model", key=name, value=interval)
        points = {name: Number(interval.lower) for name, interval in ranges.items() if interval.is_point}
        left = {name: ranges.get(name, given) for name, given in self.ranges.items() if name not in points}
        model = copy.copy(self)
        form = self.form.substituted(points) if points else self.form
        model.__dict__.update(form=form, ranges=left, _derived={})
        return model

    def at(self, values: Mapping[str, Fraction] | None = None) -> Self:
        """The model with no ranges: each at its given value, or else at its middle."""
        middles = {
            name: interval.middle // 1 if name in self.whole else interval.middle
            for name, interval in self.ranges.items()
        }
        return self.narrowed(
            {name: Interval.point(value) for name, value in {**middles, **(values or {})}.items()}
        )

    def derived(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Work that depends on the model and `key` alone, done once."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(Derived, self._derived[key])

    def _build(self, keys: Mapping[str, object], folder: Path | None) -> None:
        own_keys = (*_COMMON_KEYS, *self.KEYS, *self.TABLES)
        table = Table(keys, own_keys, folder=folder, elsewhere={"": own_keys, **self.TABLES})
        table.choice("kind", (self.kind,), self.kind)
        table.scope = scope = _read_parameters(table)
        form = self.read(table)
        self._check_parameters(scope, table)
        used = form.names()
        self.__dict__.update(
            form=form,
            title=table.text("title", ""),
            ranges={name: span for name, span in scope.ranges.items() if name in used},
            whole=frozenset(scope.whole),
            _written={"kind": self.kind, **table.written},
            _range_names=scope.range_names,
            _derived={},
        )
        if "claims" in table:
            self.claims()

    def _check_parameters(self, scope: Scope, table: Table) -> None:
        """TOML puts a key under the last header above it, so a model's key can land among the parameters."""
        own_keys = {fold(key) for key in (*self.KEYS, *_COMMON_KEYS)}
        for name in scope.unused():
            if fold(name) in own_keys and fold(name) not in map(fold, table.written):
                raise InputError(
                    "is misplaced",
                    key=f"parameters.{name}",
                    remedy=f"Move `{name}` to the top of the file, above every [table].",
                )
        for name in scope:
            scope[name]

    def _locate(self, name: str) -> settings.Path:
        return settings.locate(self._written, name, self.KEYS, self.TABLES)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model cannot be changed; `updated` makes a new one")

    def __eq__(self, other: object) -> bool:
        """Whether two models state the same mathematics, however it was written."""
        return (
            isinstance(other, Model)
            and self.kind == other.kind
            and self.ranges == other.ranges
            and self.form == other.form
        )

    def __repr__(self) -> str:
        return f"<{self.kind} model{f' {self.title!r}' if self.title else ''}>"


def _unquoted(value: Any) -> Any:
    """Plain decimals as TOML's own numbers, which read back exactly."""
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    decimal = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", value)
    return value if not decimal else Decimal(value) if decimal[2] else int(value)


def _read_parameters(table: Table) -> Scope:
    written = table.raw("parameters", {})
    if not isinstance(written, dict):
        table.fail("parameters", "must be a table", "Write [parameters], then a line such as g = 0.5.")
    try:
        parameters = {read_name(name): value for name, value in written.items()}
    except InputError as error:
        raise error.at(key="parameters") from None
    if len(parameters) < len(written):
        table.fail("parameters", "two of its names read the same", "Rename one.")
    if "parameters" in table:
        table.written["parameters"] = parameters
    return Scope(parameters)


def require_model(value: object) -> None:
    if not isinstance(value, Model):
        raise InputError("is not a model", value=value, remedy="Read a file with `fracverify.load`.")
