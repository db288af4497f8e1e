"""Results, the certificate file that records them, and `check`, which verifies one with no search."""

import decimal
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fracverify import limits
from fracverify.checker.envelope import AnyEnvelope, Envelope, PowerLaw
from fracverify.checker.evidence import Evidence, to_json
from fracverify.checker.kernel import DEEPEST_CASE, Outcome, Verdict, judge, unknown
from fracverify.checker.rule import Rejected, demand
from fracverify.errors import InputError
from fracverify.files import PathLike, read_text, write_text
from fracverify.models.loading import from_keys
from fracverify.models.model import Model
from fracverify.plugins import Displayable, load

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT = 1


@dataclass(frozen=True)
class Observation:
    """What floating-point trajectories showed about a claim. It is evidence, and decides nothing."""

    summary: str
    trajectories: int = 0
    tightness: float | None = None
    """The largest share of a proved bound that a trajectory reached after the start."""


@dataclass(frozen=True, eq=False)
class Result(Displayable, Mapping[str, Outcome]):
    """The outcome of each claim about a model, by the claim's name."""

    REPORT = "results"

    model: Model[Any]
    outcomes: Mapping[str, Outcome]
    observations: Mapping[str, Observation] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for claim, outcome in self.outcomes.items():
            about = outcome.model
            if outcome.claim != claim or not (about is None or about is self.model or about == self.model):
                raise InputError(
                    "the outcome is about another model or claim", key=claim, remedy="Use `certify`."
                )
        object.__setattr__(self, "outcomes", dict(self.outcomes))

    @property
    def verdict(self) -> Verdict:
        """Of all claims together: `refuted` outranks `unknown`, which outranks `proved`."""
        verdicts = {outcome.verdict for outcome in self.values()}
        return "refuted" if "refuted" in verdicts else "proved" if verdicts == {"proved"} else "unknown"

    def certificate(self) -> dict[str, Any]:
        claims = {claim: _record(outcome) for claim, outcome in self.items()}
        return {"format": FORMAT, "model": self.model.to_dict(), "claims": claims}

    def save(self, path: PathLike) -> None:
        text = json.dumps(self.certificate(), indent=1) + "\n"
        if len(text) > limits.FILE_BYTES:
            raise InputError("would be too large to read back", remedy="Check it in memory.", file=str(path))
        write_text(path, text)

    def plot(self, ax: "Axes | None" = None, claim: str | None = None) -> "Axes":
        """Draw simulated errors under the proved bound, by default of the first claim that has one."""
        axes: Axes = load("reports", "comparison").plot(self, ax, claim)
        return axes

    def __getitem__(self, claim: str) -> Outcome:
        return self.outcomes[claim]

    def __iter__(self) -> Iterator[str]:
        return iter(self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)


def check(
    certificate: PathLike | Mapping[str, Any], model: Model[Any] | None = None, claims: Iterable[str] = ()
) -> Result:
    """Verify a certificate, given as a file or as its JSON object, with no search.

    Raises InputError if it is invalid, or if `model` is given and the certificate is for another.
    It must hold each of `claims`, which are by default those that `model` states.
    """
    file = "" if isinstance(certificate, Mapping) else str(certificate)
    try:
        result = _verify(certificate if isinstance(certificate, Mapping) else _read_json(certificate))
        if model is not None and model != result.model:
            raise InputError("the certificate is for another model", remedy="Certify the model again.")
        wanted = claims or (model.claims() if model is not None and model.states_claims else ())
        if missing := [claim for claim in wanted if claim not in result]:
            remedy = "Certify the model again, or name the claims that you want with --claim."
            raise InputError(f"the certificate leaves out the model's claim `{missing[0]}`", remedy=remedy)
    except InputError as error:
        raise error.at(file=file) from None
    return result


def _record(outcome: Outcome) -> dict[str, Any]:
    if outcome.verdict == "unknown":
        return {"verdict": "unknown", "reason": outcome.statement, "miss": to_json(outcome.miss)}
    return _statement(outcome) | {"evidence": outcome.evidence}


def _statement(outcome: Outcome) -> dict[str, Any]:
    return {
        "verdict": outcome.verdict,
        **({"envelope": outcome.envelope.to_json()} if outcome.envelope else {}),
        **to_json(outcome.figures),
        "trusts": [f"{basis.name}, version {basis.version}" for basis in outcome.trusts],
    }


def _read_json(path: PathLike) -> object:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return dict(pairs)

    text = read_text(path)
    try:
        return json.loads(text, parse_float=decimal.Decimal, object_pairs_hook=once_each)
    except (ValueError, RecursionError, decimal.InvalidOperation) as error:
        raise InputError(f"is not valid JSON: {error}", remedy="Give a file from `certify --out`.") from None


def _verify(certificate: object) -> Result:
    remedy = "Write it again with `fracverify certify --out`."
    if not isinstance(certificate, Mapping) or not all(
        isinstance(certificate.get(key), Mapping) and certificate[key] for key in ("model", "claims")
    ):
        raise InputError("is not a certificate: it needs `model` and `claims`", remedy=remedy)
    version = certificate.get("format")
    if version != FORMAT or isinstance(version, bool):
        raise InputError(f"this version reads format {FORMAT}", key="format", value=version, remedy=remedy)
    model, outcomes = from_keys(certificate["model"], None), {}
    for written, record in certificate["claims"].items():
        claim = "locally-stable" if _is_local_proof(written, record) else written
        try:
            demand(claim not in outcomes, "the claim is given twice")
            demand(claim in model.CLAIMS or claim in model.statements, "the model has no such claim")
            outcomes[claim] = _verify_claim(model, claim, Evidence(record))
        except Rejected as rejection:
            problem = f"the certificate is invalid: {rejection.reason}"
            raise InputError(problem, key=f"claims.{claim}", remedy=remedy) from None
    return Result(model, outcomes)


def _is_local_proof(claim: str, record: object) -> bool:
    """Release 0.1.0 filed a proof on a small ball under `stable`. One for a whole region says `covers`."""
    evidence = record.get("evidence") if claim == "stable" and isinstance(record, Mapping) else None
    local = (
        evidence.get("local")
        if isinstance(evidence, Mapping) and evidence.get("rule") == "lyapunov"
        else None
    )
    return isinstance(local, Mapping) and "covers" not in local


def _verify_claim(model: Model[Any], claim: str, record: Evidence) -> Outcome:
    if record.text("verdict", ("proved", "refuted", "unknown")) == "unknown":
        demand("envelope" not in record, "an unknown claim has no envelope")
        return unknown(claim, "the certificate holds no proof and no counterexample for this claim")
    demand(_nesting(record.data) <= 2 * DEEPEST_CASE, "it is nested too deeply")
    outcome = judge(model, claim, record.part("evidence").data)
    demand(outcome.verdict != "unknown", outcome.statement)
    stated, earned = dict(record.data), _statement(outcome)
    if outcome.envelope is not None:
        demand(
            outcome.envelope.implies(_read_envelope(record.part("envelope"))), "its envelope does not follow"
        )
    # Release 0.1.0 did not say where the equilibrium is.
    unstated = {"equilibrium", "equilibrium_within"} if "equilibrium" not in stated else set()
    stated, earned = _shared_critical_orders(stated, earned, model)
    for key in sorted(
        {*stated, *(earned.keys() - unstated)} - {"evidence", *(["envelope"] if outcome.envelope else [])}
    ):
        demand(stated.get(key) == earned.get(key), f"its `{key}` is not what the evidence gives")
    return outcome


def _shared_critical_orders(
    stated: dict[str, Any], earned: dict[str, Any], model: Model[Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Release 0.1.0 gave fewer critical orders, and also some that another use of the order spoils."""
    key, points = "critical_order", (stated.get("rest_points"), earned.get("rest_points"))
    is_compared = key in stated
    if is_compared:
        from fracverify.checker.spectra.order_use import uses_order_elsewhere

        is_compared = not uses_order_elsewhere(model)
    if not is_compared:
        stated, earned = ({name: each[name] for name in each.keys() - {key}} for each in (stated, earned))
    if all(isinstance(each, list) and all(isinstance(point, dict) for point in each) for each in points):
        pairs = itertools.zip_longest(
            stated["rest_points"], earned["rest_points"], fillvalue=dict[str, Any]()
        )
        shared = [_shared_critical_orders(own, its, model) for own, its in pairs]
        stated, earned = (
            {**each, "rest_points": [pair[side] for pair in shared]}
            for side, each in enumerate((stated, earned))
        )
    return stated, earned


def _nesting(data: object) -> int:
    depth, level = 0, [data]
    while level and depth <= 2 * DEEPEST_CASE:
        inner = (
            item.values() if isinstance(item, Mapping) else item
            for item in level
            if isinstance(item, Mapping | list)
        )
        depth, level = depth + 1, [item for items in inner for item in items]
    return depth


def _read_envelope(record: Evidence) -> AnyEnvelope:
    shape = PowerLaw if "scale" in record else Envelope
    needed, given = {"gain", *shape.SHAPE, "radius"}, set(record.data)
    further = {"offset", "starts_within", "one_start_within"}
    demand(needed <= given <= needed | further, "its envelope has the wrong keys")
    numbers: dict[str, Any] = {name: record.number(name) for name in given}
    return shape(**numbers)
