"""Every statement of a paper, each decided by one of the checks in `studies.checks`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from fracverify import plugins
from fracverify.checker.kernel import Verdict
from fracverify.errors import InputError
from fracverify.files import PathLike, read_toml
from fracverify.models.model import Model
from fracverify.models.table import Table
from fracverify.plugins import Displayable
from fracverify.progress import progress
from fracverify.studies.statement import VERDICTS, Decision, Entry

AUDIT_FILE = "audit.toml"
MOST_STATEMENTS = 500
_KEYS = ("label", "says", "expect", "note", "repairs", "denied")
_OPPOSITE: Mapping[Verdict, Verdict] = {"proved": "refuted", "refuted": "proved", "unknown": "unknown"}


@dataclass(frozen=True)
class AuditedStatement:
    label: str
    says: str
    expected: str
    verdict: Verdict
    """Of what the paper says. It is the opposite of the decision's if the paper denies what was checked."""
    decision: Decision
    check: str
    """The key that decided it."""
    note: str = ""
    repairs: str = ""
    """The label of the statement that this one replaces."""

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "expected": self.expected,
            "says": self.says,
            "check": self.check,
            "found": self.decision.found,
            "from_floats": self.decision.from_floats,
            **({"details": self.decision.details} if self.decision.details else {}),
            **{key: text for key, text in (("note", self.note), ("repairs", self.repairs)) if text},
        }


@dataclass(frozen=True)
class Audit(Displayable):
    REPORT = "audits"

    title: str
    source: str
    statements: tuple[AuditedStatement, ...]

    @property
    def surprises(self) -> list[AuditedStatement]:
        return [statement for statement in self.statements if not statement.as_expected]

    @property
    def as_expected(self) -> bool:
        return not self.surprises

    def to_json(self) -> dict[str, Any]:
        statements = [statement.to_json() for statement in self.statements]
        return {
            "title": self.title,
            "source": self.source,
            "as_expected": self.as_expected,
            "statements": statements,
        }

    def __getitem__(self, label: str) -> AuditedStatement:
        return {statement.label: statement for statement in self.statements}[label]


def audit(folder: PathLike) -> Audit:
    """Decide each statement in the folder's audit.toml. The file itself may be named instead."""
    path = Path(folder) / AUDIT_FILE if Path(folder).is_dir() else Path(folder)
    try:
        table = Table(read_toml(path), ("title", "source", "statement"))
        title, source = table.text("title", path.resolve().parent.name), table.text("source", "")
        checks = {
            name.replace("-", "_"): plugins.load("studies.checks", name)
            for name in plugins.names("studies.checks")
        }
        planned = _planned(table, checks)
        models: dict[str, Model[Any]] = {}
        statements = []
        with progress("Auditing", len(planned)) as report:
            for key, own in planned:
                statements.append(_decided(key, checks[key], Entry(own, path.parent, models)))
                report(len(statements))
    except InputError as error:
        raise error.at(file=str(path)) from None
    return Audit(title, source, tuple(statements))


def _planned(table: Table, checks: Mapping[str, ModuleType]) -> list[tuple[str, Table]]:
    """Each statement with the key of its check. Mistakes in the file's layout show before any work starts."""
    every_key = (*_KEYS, *checks, *(key for check in checks.values() for key in check.KEYS))
    planned: list[tuple[str, Table]] = []
    labels: list[str] = []
    for own in table.tables("statement", every_key, MOST_STATEMENTS):
        given = [key for key in checks if key in own]
        if len(given) != 1:
            remedy = f"Give one of: {', '.join(checks)}."
            raise InputError("needs exactly one check", key=own.prefix.rstrip("."), remedy=remedy)
        for stray in sorted(own.written.keys() - {*_KEYS, *given, *checks[given[0]].KEYS}):
            own.fail(stray, f"has no meaning beside `{given[0]}`", "Remove it.")
        if own.text("label") in labels:
            own.fail("label", "is used twice", "Give each statement its own.")
        if "repairs" in own:
            own.choice("repairs", labels)
        own.choice("expect", VERDICTS.values(), "proved")
        labels.append(own.text("label"))
        planned.append((given[0], own))
    return planned or table.fail(
        "statement", "is missing", "Add a [[statement]]; `fracverify new audit` prints some."
    )


def _decided(key: str, check: ModuleType, entry: Entry) -> AuditedStatement:
    table = entry.table
    says, note, repairs = (table.text(name, "") for name in ("says", "note", "repairs"))
    denied = table.flag("denied", False)
    try:
        decision: Decision = check.decide(entry)
    except InputError as error:
        if not error.file and not error.key.startswith(table.prefix):
            error.key = f"{table.prefix.rstrip('.')}: {error.key or key}"
        raise
    verdict = _OPPOSITE[decision.verdict] if denied else decision.verdict
    return AuditedStatement(
        table.text("label"), says, table.text("expect", "proved"), verdict, decision, key, note, repairs
    )
