"""Errors under a mismatch, switching weights, and relay, power or adaptive control.

With D e = J e + sum of U e(t - lag) + push and sign(e_i) push_i <= s_i, a norm that weighs each entry by
itself obeys D V <= -c V + b (sup of V over the lags) + sigma, where sigma is the norm of max(s, 0). The error
tends to 0 if sigma is 0, and otherwise approaches a ball. Solutions are those of Filippov (1960). The proof
is in docs/rules/control.md.
"""

from fractions import Fraction

from fracverify.checker import features
from fracverify.checker.control.subject import Subject, subject_of
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.equilibria.points import Point, located
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_continuous_steps, require_lasting_drive
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Basis, Finding, Ledger, Rejected, Rule, demand
from fracverify.checker.rules.network import witness_of
from fracverify.checker.sentences import GAINS_FROM, PROVED, scope_text, upper_bound_text
from fracverify.exact.numbers import exact_text, round_down, round_up
from fracverify.expressions.ranges import value_range
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model

PROOF = "a written proof in docs/rules/control.md"
COVERS = (
    features.CLOCK | features.AFFINE | features.NONLINEAR | features.DELAYS | features.CLASSES | {"error"}
)


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    subject = subject_of(model, claim, evidence, ledger)
    witness = forced_witness(subject, claim, evidence.part("witness"), ledger)
    rate, decay = decay_of(witness.inequality, witness.timing, evidence.part("decay"), ledger, slow=True)
    demand(not subject.box or not witness.timing.mixed, "a bound on the drive needs one order")
    if subject.box:
        subject.field.split.require_tame_beyond_limits()
    text = require_solutions(model, subject, witness)
    radius = round_up((witness.floor + decay.radius) / witness.least)
    envelope = decay.envelope(
        rate,
        gain=round_up(decay.gain * witness.most / witness.least),
        radius=radius,
        one_start_within=round_down(min(subject.box)) if subject.box else None,
    )
    if not CLAIMS[claim].vanishes:
        demand(not text, "the drive's implicit step may have no solution")
        text = f"From every start, the error approaches the ball of radius {upper_bound_text(radius)}."
    text = (text or PROVED[claim]) + gains_text(model, subject) + scope_text(model.form)
    text += " There is no envelope, as a lag may leave the start behind too slowly." * (envelope is None)
    finding = Finding(
        "proved", text, envelope, {"gains_from": _gains(model, subject)} if subject.gains else {}
    )
    return finding if subject.is_stated else located(finding, centre_of(model, subject))


def forced_witness(subject: Subject, claim: str, evidence: Evidence, ledger: Ledger) -> Witness:
    field = subject.field
    demand(not (field.needs_diagonal and field.timing.keeps), 'no rule covers such a control under "keep"')
    if not CLAIMS[claim].vanishes:
        return witness_of(field, Error.STATE, evidence, ledger)
    require_outweighed(subject, "<=", ledger)
    return witness_of(field, Error.STATED, evidence, ledger)


def require_outweighed(subject: Subject, relation: str, ledger: Ledger) -> None:
    """That no push drives an entry away from 0. The largest stands in the ledger for all."""
    field = subject.field
    row = max(range(field.size), key=field.outward.__getitem__)
    largest = field.outward[row]
    demand(isinstance(largest, Fraction), f"no bound was proved on {field.push_text(row)}")
    if largest > 0:
        miss = Fraction(largest)
        raise Rejected(
            f"{field.push_text(row)}, may push it away from 0 by up to {upper_bound_text(miss)}", miss
        )
    demand(
        largest < 0 or relation == "<=", f"entry {row + 1} of the error has no sign term with gain to spare"
    )
    ledger.require("no push drives the error away from 0", f"s {relation} 0", Fraction(largest), relation, 0)


def require_solutions(model: Model[Dynamics], subject: Subject, witness: Witness) -> str:
    """Returns the words for the starts, if only some are proved to have a solution."""
    require_continuous_steps(model)
    contracts = witness.inequality.c - witness.inequality.b > -1
    return require_lasting_drive(model, error_steps_contract=contracts) if subject.is_stated else ""


def centre_of(model: Model[Dynamics], subject: Subject) -> Point:
    centre = tuple(value_range(entry, {}).lower for entry in subject.system.centre)
    return Point(centre, Fraction(0)) if centre else Point.origin(model.form.size)


def gains_text(model: Model[Dynamics], subject: Subject) -> str:
    starts = [f"{name}(0) >= {exact_text(value)}" for name, value in _gains(model, subject).items()]
    shown = ", ".join(starts[:6] + ["..."] * (len(starts) > 6))
    return f" {GAINS_FROM}: {shown}." if starts else ""


def _gains(model: Model[Dynamics], subject: Subject) -> dict[str, Fraction]:
    return {model.form.states[j]: value for j, value in subject.gains.items()}


RULE = Rule(
    Basis("controlled", 1, PROOF),
    Dynamics,
    frozenset({"synchronizes", "quasi-synchronizes", "stable"}),
    COVERS | features.JUMPS | features.STATED_ERROR | {"impulses.add", "auxiliary", "region"},
    apply,
)
