"""The whole trusted interface: `judge` is the only source of a `proved` or a `refuted` for a model.

Evidence names a rule in `checker.rules`, or one of two ways to handle a model's ranges:
`instance` refutes a claim at one value of them, and `cases` proves it on both sides of a cut.
"""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from fractions import Fraction
from typing import Any, Literal

from fracverify import limits, plugins
from fracverify.checker.envelope import AnyEnvelope, weakest
from fracverify.checker.evidence import Evidence, to_json
from fracverify.checker.features import require_features
from fracverify.checker.rule import Basis, Condition, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.sentences import joined_text
from fracverify.errors import InputError, InternalError
from fracverify.exact.intervals import Interval, Unbounded
from fracverify.exact.numbers import bits, exact_text, formattable
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.models.claims import CLAIMS
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

Verdict = Literal["proved", "refuted", "unknown"]
DEEPEST_CASE = 60
_LONGEST_NUMBER = 3 * limits.NUMBER_DIGITS
"""In bits. A certificate with a longer one could not be read back."""
_NO_ENVELOPE = " The proof gives no envelope."
_SEAL = object()


@dataclass(frozen=True)
class Outcome:
    """The verdict on one claim. Anyone may make an `unknown`; only `judge` makes the other two."""

    claim: str
    verdict: Verdict
    statement: str
    """What was established; for `unknown`, what came closest and why it failed."""
    envelope: AnyEnvelope | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()
    constants: Mapping[str, Fraction] = field(default_factory=dict)
    trusts: tuple[Basis, ...] = ()
    miss: Fraction | None = None
    """For `unknown`, by how much the closest attempt failed."""
    given: Mapping[str, Any] = field(default_factory=dict, repr=False)
    model: Model[Any] | None = field(default=None, repr=False, compare=False)
    """What a `proved` or a `refuted` is about."""
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        if self.verdict != "unknown" and seal is not _SEAL:
            raise InternalError("only the checker may say proved or refuted")

    @functools.cached_property
    def evidence(self) -> dict[str, Any]:
        """What the checker accepted, as it stands in the certificate."""
        return dict(to_json(self.given))


def unknown(claim: str, reason: str, miss: Fraction | None = None) -> Outcome:
    return Outcome(claim, "unknown", reason, miss=miss)


def judge(model: Model[Any], claim: str, evidence: Mapping[str, Any]) -> Outcome:
    """The verdict that the evidence establishes, or `unknown` with the hypothesis that failed."""
    ledger = Ledger()
    try:
        finding = _establish(model, claim, Evidence(evidence), ledger, depth=0)
        sizes = finding.envelope.numbers.values() if finding.envelope else ()
        demand(
            all(bits(size) <= _LONGEST_NUMBER for size in sizes if size),
            "the bound is too large to write down",
        )
    except Rejected as rejection:
        return unknown(claim, rejection.reason, rejection.miss)
    except (Undefined, InputError) as problem:
        return unknown(claim, str(problem))
    except Unbounded:
        return unknown(claim, "no finite bound could be proved for a quantity that the rule needs")
    return Outcome(
        claim,
        finding.verdict,
        finding.statement + _NO_ENVELOPE * _owes_an_envelope(finding, model, claim),
        finding.envelope and _with_clock(finding.envelope, model),
        formattable(finding.figures),
        tuple(ledger.conditions),
        ledger.constants,
        tuple(ledger.trusts),
        given=evidence,
        model=model,
        seal=_SEAL,
    )


def parts(model: Model[Any], evidence: Evidence) -> list[tuple[Model[Any], Evidence]]:
    """The narrower models that `instance` or `cases` evidence speaks of, each with its own evidence."""
    if evidence.text("rule") == "instance":
        return [(model.at(_values(model, evidence)), evidence.part("evidence"))]
    name, cut = evidence.text("range", model.ranges), evidence.number("at")
    span = model.ranges[name]
    halves = {"below": Interval(span.lo, cut), "above": Interval(cut + (name in model.whole), span.hi)}
    return [(model.narrowed({name: half}), evidence.part(side)) for side, half in halves.items()]


def require_covered(rule: Rule, model: Model[Any], claim: str) -> None:
    subject, name = model.about(claim), rule.basis.name
    demand(isinstance(subject.form, rule.form), f"the {name} rule is not for {model.kind} models")
    demand(claim in rule.claims or claim in model.statements, f"the {name} rule does not decide `{claim}`")
    require_features(subject.derived("features", subject.form.features), rule.covers, f"{name} rule")


def covers(rule: Rule, model: Model[Any], claim: str) -> bool:
    try:
        require_covered(rule, model, claim)
    except Rejected:
        return False
    return True


def _establish(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger, depth: int) -> Finding:
    demand(depth <= DEEPEST_CASE, "the cases are nested too deeply")
    name = evidence.text("rule", ("instance", "cases", *plugins.names("checker.rules")))
    if name == "instance":
        return _instance(model, claim, evidence, ledger, depth)
    if name == "cases":
        return _cases(model, claim, evidence, ledger, depth)
    rule: Rule = plugins.load("checker.rules", name).RULE
    require_covered(rule, model, claim)
    ledger.trust(rule.basis)
    finding = rule.apply(model.about(claim), claim, evidence, ledger)
    demand(
        finding.verdict == "proved" or not model.ranges or rule.refutes_throughout,
        "a refutation must name a value for each range",
    )
    form = model.about(claim).form
    has_function = isinstance(form, Dynamics) and form.lyapunov is not None
    if has_function and finding.verdict == "proved" and name != "lyapunov":
        return dataclasses.replace(
            finding, statement=f"{finding.statement} The given `lyapunov` was not used."
        )
    return finding


def _owes_an_envelope(finding: Finding, model: Model[Any], claim: str) -> bool:
    expected = finding.verdict == "proved" and isinstance(model.form, Dynamics) and claim in CLAIMS
    expected = expected and CLAIMS[claim].has_envelope
    return expected and finding.envelope is None and "no envelope" not in finding.statement.lower()


def _with_clock(envelope: AnyEnvelope, model: Model[Any]) -> AnyEnvelope:
    """Any model without dynamics of its own is an ordinary differential equation."""
    if not isinstance(model.form, Dynamics):
        return envelope
    orders = (value_range(order, model.ranges) for order in set(model.form.orders))
    return dataclasses.replace(envelope, time=model.form.time, order=functools.reduce(Interval.hull, orders))


def _values(model: Model[Any], evidence: Evidence) -> dict[str, Fraction]:
    return {name: evidence.part("values").number(name) for name in model.ranges}


def _instance(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger, depth: int) -> Finding:
    ((point, its_evidence),) = parts(model, evidence)
    finding, values = _establish(point, claim, its_evidence, ledger, depth + 1), _values(model, evidence)
    demand(finding.verdict == "refuted", "one value of a range proves nothing about the others")
    where = ", ".join(f"{name} = {exact_text(value)}" for name, value in values.items())
    return Finding("refuted", f"At {where}: {finding.statement}", figures={**finding.figures, "at": values})


def _cases(model: Model[Any], claim: str, evidence: Evidence, ledger: Ledger, depth: int) -> Finding:
    findings = []
    for half, its_evidence in parts(model, evidence):
        own = Ledger()
        findings.append(_establish(half, claim, its_evidence, own, depth + 1))
        ledger.trust(*own.trusts)
        demand(findings[-1].verdict == "proved", "each case must be proved")
    envelopes = [finding.envelope for finding in findings if finding.envelope]
    below, above = findings
    figures = _weaker_figures(below.figures, above.figures)
    statement = joined_text(claim, below.statement, above.statement, figures.get("time"))
    whole = Finding("proved", statement, weakest(envelopes) if len(envelopes) == 2 else None, figures)
    if not all("equilibrium_within" in finding.figures for finding in findings):
        return whole
    from fracverify.checker.equilibria.points import Point, located

    boxes = (
        Point(tuple(one.figures["equilibrium"]), one.figures["equilibrium_within"]).box for one in findings
    )
    hull = list(map(Interval.hull, *boxes))
    return located(whole, Point(tuple(span.middle for span in hull), max(span.radius for span in hull)))


def _weaker_figures(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """The later settling time, and the higher start of each adaptive gain."""
    figures = {"time": max(one["time"], other["time"])} if "time" in one and "time" in other else {}
    starts = [*one.get("gains_from", {}).items(), *other.get("gains_from", {}).items()]
    return figures | ({"gains_from": dict(sorted(starts))} if starts else {})
