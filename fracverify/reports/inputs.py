"""From a path to the subject of its report: a model, a certificate, a lemma or an audit."""

import decimal
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fracverify.errors import InputError
from fracverify.files import PathLike, read_text, read_toml
from fracverify.models.table import fold
from fracverify.reports.writers.html import CERTIFICATE_TAG

AUDIT_FILE = "audit.toml"


def subject_at(path: Path, values: Mapping[str, object], claims: Sequence[str] = ()) -> object:
    """The decided subject. `values` sets a model's parameters, as `--set` does."""
    import fracverify
    from fracverify.lemmas import catalogue

    is_certificate = path.suffix.lower() in (".json", ".html")
    is_catalogued = not path.exists() and str(path) in catalogue.names()
    keys = set() if is_certificate or is_catalogued or path.is_dir() else set(map(fold, read_toml(path)))
    is_audit = path.is_dir() or (path.name == AUDIT_FILE and "kind" not in keys)
    is_lemma = is_catalogued or ("claim" in keys and "kind" not in keys)
    if not (is_certificate or is_audit or is_lemma):
        return fracverify.certify(fracverify.load(path, values), claims or None)
    if values:
        raise InputError("applies to a model file only", key="--set", file=str(path), remedy="Leave it out.")
    if is_audit:
        return fracverify.audit(path if path.is_dir() else path.parent)
    if is_lemma:
        return fracverify.prove(str(path) if is_catalogued else path)
    try:
        return fracverify.check(certificate_in(path) if path.suffix.lower() == ".html" else path)
    except InputError as error:
        raise error.at(file=str(path)) from None


def expanded(path: Path) -> list[Path]:
    """A folder of audit folders stands for all of them."""
    inner = (
        [] if (path / AUDIT_FILE).exists() else sorted(file.parent for file in path.glob(f"*/{AUDIT_FILE}"))
    )
    return inner or [path]


def certificate_in(report: PathLike) -> dict[str, Any]:
    """The certificate that an HTML report carries. It is not yet verified."""
    text = read_text(report).partition(CERTIFICATE_TAG)[2].partition("</script>")[0]
    try:
        return dict(json.loads(text, parse_float=decimal.Decimal))
    except (ValueError, TypeError, RecursionError, decimal.InvalidOperation):
        remedy = "Give a model's report from `fracverify report`."
        raise InputError("carries no certificate", file=str(report), remedy=remedy) from None
