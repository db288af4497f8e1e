"""What every kind of model shares: parameters, ranges, claims, and the keys as they were written."""

import abc
import contextlib
import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast, dataclass_transform

import tomli_w

from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import exact, round_down
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Name, Number
from fracverify.models import settings
from fracverify.models.claims import CLAIMS
from fracverify.models.form import Form
from fracverify.models.keys import Section, declared, key
from fracverify.models.scope import Scope, read_name
from fracverify.models.table import Table, choose, fold, plain_data
from fracverify.plugins import Displayable

FormT_co = TypeVar("FormT_co", bound=Form, covariant=True)
Derived = TypeVar("Derived")
_COMMON_KEYS = ("kind", "title", "claims", "parameters", "narrowed", "conditions", "unknowns")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(key, dataclasses.field))
class _Declared:
    """Tells a type checker that the constructor of each subclass takes the keys that it declares."""


class Model(_Declared, Displayable, abc.ABC, Generic[FormT_co]):
    """An immutable model. Its keyword arguments are the keys of its model file, and its attributes too."""

    REPORT = "models"
    kind: ClassVar[str]
    NAME: ClassVar[str]
    """What a report calls it."""
    KEYS: ClassVar[tuple[str, ...]] = ()
    """Those that are not tables. The declared ones are added for each kind."""
    TABLES: ClassVar[Mapping[str, Collection[str]]] = {}
    """The keys of each inner table."""
    CLAIMS: ClassVar[tuple[str, ...]]

    title: str = key("The heading of reports.", default="")
    parameters: Section | None = key('Names for numbers and ranges, as in {"g": "0.5 +- 0.1"}.', default=None)
    conditions: Section | None = key('Further claims, as in {"theorem1": "norm(A, 1) < 1"}.', default=None)
    unknowns: Section | None = key('What conditions leave to be found: {"P": "symmetric 2"}.', default=None)
    stated_claims: Sequence[str] | str | None = key(
        "What `certify` decides; by default, what the model's structure suggests.",
        default=None,
        alias="claims",
    )

    form: FormT_co = dataclasses.field(init=False)
    ranges: Mapping[str, Interval] = dataclasses.field(init=False)
    """The unknown constants in `form`. A claim covers every value of them."""
    whole: frozenset[str] = dataclasses.field(init=False)
    """The ranges that count steps, and so take whole values only."""
    statements: Mapping[str, Form] = dataclasses.field(init=False)
    """The mathematics of each entry of `conditions`."""
    _written: dict[str, Any] = dataclasses.field(init=False)
    _narrowed: Mapping[str, Interval] = dataclasses.field(init=False)
    """The ranges that are narrower than `_written` has them."""
    _range_names: Mapping[str, str] = dataclasses.field(init=False)
    _derived: dict[Hashable, Any] = dataclasses.field(init=False)

    def __init_subclass__(cls) -> None:
        def construct(self: Model[Any], **keys: object) -> None:
            self._build(keys, Path())

        keys = declared(cls)
        own = (name for name in (*keys, *cls.KEYS) if name not in (*_COMMON_KEYS, *cls.TABLES))
        cls.KEYS = tuple(dict.fromkeys(own))
        meanings = "".join(
            f"\n    {name}: {each.meaning}"
            + (f" Keys: {', '.join(cls.TABLES[name])}." if name in cls.TABLES else "")
            for name, each in keys.items()
        )
        cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n\nArgs:{meanings}"
        # The reader tests the arguments, so that a wrong one gets the message that it would in a file.
        model = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        vars(construct)["__signature__"] = inspect.Signature(
            [model, *(each.parameter() for each in keys.values())]
        )
        if "__init__" not in vars(cls):
            cls.__init__ = construct  # type: ignore[method-assign]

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

    @classmethod
    def completed(cls, form: Form, table: Table) -> Form:
        """With the keys that several kinds read alike."""
        return form

    @abc.abstractmethod
    def default_claims(self) -> tuple[str, ...]:
        """The claims that follow from the model's structure alone."""

    def claims(self, asked: Iterable[str] | str | None = None) -> tuple[str, ...]:
        """The claims that are asked for, else those in the file, else the default ones."""
        asked = asked or self._written.get("claims") or (*self.default_claims(), *self.statements)
        try:
            words = [asked] if isinstance(asked, str) or not isinstance(asked, Iterable) else asked
            return tuple(dict.fromkeys(choose(word, (*self.CLAIMS, *self.statements)) for word in words))
        except InputError as error:
            raise error.at(key="claims") from None

    @property
    def written(self) -> Mapping[str, Any]:
        """The keys of a file that reads as this model."""
        return self.derived("written", self._rewritten) if self._narrowed else self._written

    @property
    def as_typed(self) -> Mapping[str, Any]:
        """The keys before any range was narrowed."""
        return self._written

    @property
    def states_claims(self) -> bool:
        """Whether it has the key `claims`."""
        return bool(self._written.get("claims"))

    def to_dict(self) -> dict[str, Any]:
        """The model file's keys, with outside files inlined and numbers as exact texts."""
        return dict(plain_data(self.written))

    def to_toml(self) -> str:
        return tomli_w.dumps(
            {name: value if name == "title" else _unquoted(value) for name, value in self.to_dict().items()}
        )

    def updated(self, values: Mapping[str, object]) -> Self:
        """The model with parameters or scalar keys, such as `order`, set to new numbers or ranges."""
        written = dict(self.written)
        if "narrowed" in written:
            replaced = {self.range_name(name) for name in values}
            written["narrowed"] = {
                name: span for name, span in written["narrowed"].items() if name not in replaced
            }
        for name, value in values.items():
            written = settings.assign(written, self._locate(name), value)
        return self.from_keys(written, Path())

    def value_of(self, name: str) -> Interval:
        """The number or the range that a parameter or a scalar key has."""
        path = self._locate(name)
        scope = Scope(self._written.get("parameters", {}))
        entry = scope.entry(settings.value_at(self._written, path), settings.label(path))
        try:
            span = value_range(entry, {**scope.ranges, **self._narrowed})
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
        """The model on part of its ranges; a point becomes a number."""
        for name, interval in ranges.items():
            inside = name in self.ranges and interval.lo <= interval.hi and self.ranges[name].covers(interval)
            if not inside or (name in self.whole and (interval.lower % 1 or interval.upper % 1)):
                raise InputError("is not within a range of the model", key=name, value=interval)
        points = {name: Number(interval.lower) for name, interval in ranges.items() if interval.is_point}
        left = {name: ranges.get(name, given) for name, given in self.ranges.items() if name not in points}
        model = copy.copy(self)
        form = self.form.substituted(points) if points else self.form
        model.__dict__.update(form=form, ranges=left, _narrowed={**self._narrowed, **ranges}, _derived={})
        if points:
            vars(model)["statements"] = {
                name: each.substituted(points) for name, each in self.statements.items()
            }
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

    def about(self, claim: str) -> Self:
        """The model whose form the claim speaks of. Rules see no other."""
        if claim not in self.statements:
            return self
        return self.derived(("condition", claim), lambda: self._with_only(self.statements[claim]))

    def _with_only(self, form: Form) -> Self:
        model, used = self.with_form(form), form.names()
        vars(model)["ranges"] = {name: span for name, span in self.ranges.items() if name in used}
        return model

    def preferred_rule(self, claim: str) -> str | None:
        """The rule to try first, as its kind of answer is what users expect here. It changes no verdict."""
        return None

    def with_form(self, form: Form, ranges: Mapping[str, Interval] | None = None) -> Self:
        """A model that a proof passes through, with any further ranges. No file reads as it."""
        model = copy.copy(self)
        model.__dict__.update(form=form, ranges={**self.ranges, **(ranges or {})}, _derived={})
        return model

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
        form = self.completed(self.read(table), table)
        statements = self._read_conditions(table)
        self._check_parameters(scope, table)
        used = form.names().union(*(each.names() for each in statements.values()))
        self.__dict__.update(
            form=form,
            statements=statements,
            title=table.text("title", ""),
            ranges={name: span for name, span in scope.ranges.items() if name in used},
            whole=frozenset(scope.whole),
            _written={
                "kind": self.kind,
                **{name: value for name, value in table.written.items() if name != "narrowed"},
            },
            _narrowed={},
            _range_names=scope.range_names,
            _derived={},
        )
        if "narrowed" in table:
            self.__dict__.update(vars(self.narrowed(_read_narrowed(table))))
        if "claims" in table:
            self.claims()

    def _read_conditions(self, table: Table) -> Mapping[str, Form]:
        if "conditions" not in table and "unknowns" not in table:
            return {}
        from fracverify.models.conditions.reading import read_conditions

        return read_conditions(table, (*self.CLAIMS, *CLAIMS))

    def _rewritten(self) -> dict[str, Any]:
        """Each range in its place if that reads back the same, as "sin(t) +- 0.1" would not. Else a table."""
        texts = {name: str(span) for name, span in self._narrowed.items()}
        written = self._written
        for label, name in self._range_names.items():
            if name in texts and (path := settings.entry_path(written, label)):
                written = settings.assign(written, path, texts[name])
        with contextlib.suppress(InputError):
            if self.from_keys(written, None) == self:
                return written
        return {**self._written, "narrowed": texts}

    def _check_parameters(self, scope: Scope, table: Table) -> None:
        """TOML puts a key under the last header above it, so a model's key can land among the parameters."""
        own_keys = {fold(name) for name in (*self.KEYS, *_COMMON_KEYS)}
        for name in scope.unused():
            if fold(name) in own_keys and fold(name) not in map(fold, table.written):
                raise InputError(
                    "is misplaced",
                    key=f"parameters.{name}",
                    remedy=f"Move `{name}` to the top of the file, above every [table].",
                )
        if unused := scope.unused():
            from fracverify.models.equations.evaluator import ArrayEvaluator

            for name in unused:
                ArrayEvaluator(table).parameter(name)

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
            and self.statements == other.statements
        )

    def __repr__(self) -> str:
        return f"<{self.kind} model{f' {self.title!r}' if self.title else ''}>"


def _unquoted(value: Any) -> Any:
    """Plain decimals as TOML's own numbers, which read back exactly."""
    if isinstance(value, dict):
        return {name: _unquoted(item) for name, item in value.items()}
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
    return Scope(parameters, is_typed=table.folder is not None)


def _read_narrowed(table: Table) -> dict[str, Interval]:
    written = table.raw("narrowed")
    if not isinstance(written, dict):
        table.fail("narrowed", "must be a table", 'Write [narrowed], then a line such as g = "0.4 .. 0.5".')
    try:
        ends = {name: str(text).split("..", 1) for name, text in written.items()}
        return {name: Interval(exact(pair[0]), exact(pair[-1])) for name, pair in ends.items()}
    except InputError as error:
        raise error.at(key="narrowed") from None


def require_model(value: object) -> None:
    if not isinstance(value, Model):
        raise InputError("is not a model", value=value, remedy="Read a file with `fracverify.load`.")
