"""What the usual argument for adaptive gains proves: synchronization in the mean.

Each entry has the control -m d e_i with D d = k e_i^2, and may have -m r sign(e_i) with D r = k |e_i|, where
m, k > 0. With V = |e|^2/2 plus multiples of (d - d*)^2 and (r - r*)^2, and d*, r* large, D V <= -c |e|^2 plus
delayed terms. So V and I^alpha |e|^2 are bounded, and the mean of |e|^2 over [0, t] is O(t^-alpha). It needs
continuous time, one order, constant lags and no impulses. The proof is in docs/rules/control.md.
"""

import functools
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.control.forcing import ForcedField
from fracverify.checker.control.subject import rising_states
from fracverify.checker.error_system import error_system, moving_names, shown
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_lasting_drive
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.rules.controlled import COVERS, PROOF
from fracverify.checker.sentences import scope_text
from fracverify.exact.intervals import INFINITY, ZERO
from fracverify.expressions.normal import normal_parts
from fracverify.expressions.ranges import value_range
from fracverify.expressions.summands import ONE, content
from fracverify.expressions.tree import Expr, Name, call, number, total
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.terms import products

_STATEMENT = (
    "From every start, the error and the gains stay bounded, and the mean of the squared error over [0, t] "
    "tends to 0. That is all that the usual Lyapunov argument for adaptive gains proves: below order 1 "
    "Barbalat's lemma fails, so it does not show that the error itself tends to 0."
)


@dataclass(frozen=True)
class Control:
    """The term -factor gain e in an entry's equation, or with sign(e), and the term rate e^2 or rate |e|."""

    gain: str
    entry: str
    kind: str
    factor: Expr
    rate: Expr


def laws_of(model: Model[Dynamics]) -> dict[str, Expr]:
    system = error_system(model)
    names = dict(zip(system.drives, system.drive_names, strict=True))
    return {names[j]: system.right_sides[j] for j in rising_states(model)}


def uncontrolled(model: Model[Dynamics]) -> ForcedField:
    """With the gains at 0, what is left of the error's equation must be what large gains outweigh."""
    return ForcedField(model, error_system(model), dict.fromkeys(laws_of(model), ZERO))


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    system, form = error_system(model), model.form
    demand(bool(rising_states(model)), "no state is an adaptive gain")
    demand(not any("t" in lag.names for lag in form.lags), "the rule needs constant lags")
    field = uncontrolled(model)
    field.timing.require_plain()
    demand(
        len({form.orders[j] for j in (*system.responses, *rising_states(model))}) == 1,
        "the rule needs one order",
    )
    slopes = (field.base, field.main, field.delayed)
    served = {(each.entry, each.kind) for each in controls_of(model)}
    for row, own in enumerate(system.error_names):
        demand(
            bool(slopes) and (own, "linear") in served,
            f"entry {row + 1} of the error has no gain with D d = k e^2",
        )
        limit = INFINITY if (own, "relay") in served else Fraction(0)
        is_outweighed = field.outward[row] <= limit and field.outward[row] < INFINITY
        demand(is_outweighed, f"no gain outweighs {field.push_text(row)}")
    require_lasting_drive(model, error_steps_contract=False)
    return Finding("proved", _STATEMENT + scope_text(form))


def controls_of(model: Model[Dynamics]) -> list[Control]:
    """Every use of a gain in the error's equation must be one."""
    system, laws = error_system(model), laws_of(model)
    controls: dict[str, dict[tuple[str, str], Expr]] = {gain: {} for gain in laws}
    gains_named = functools.cache(lambda name: [gain for gain in laws if name.startswith(gain)])
    for own, entry in zip(system.error_names, products(system.error, system.right_sides), strict=True):
        for part, factor in _parts(entry).items():
            if not (gains := [gain for name in part.names for gain in gains_named(name)]):
                continue
            shapes = {"linear": Name(own), "relay": call("sign", Name(own))}
            kinds = [kind for kind, shape in shapes.items() if _parts(Name(gains[0]) * shape) == {part: ONE}]
            demand(bool(kinds), f"the gain in {shown(part)} multiplies neither the entry nor its sign")
            controls[gains[0]][own, kinds[0]] = -factor
    return [each for gain, law in laws.items() for each in _matched(model, gain, law, controls[gain])]


def _matched(
    model: Model[Dynamics], gain: str, law: Expr, uses: dict[tuple[str, str], Expr]
) -> list[Control]:
    """D gain is one positive multiple of the sum of e_i times its controls."""
    found = _parts(law)
    controls = []
    for (own, kind), factor in uses.items():
        e = Name(own)
        spellings = (
            [e**2, e * e, call("abs", e) ** 2] if kind == "linear" else [call("abs", e), e * call("sign", e)]
        )
        rate = total([found.pop(next(iter(_parts(each))), number(0)) for each in spellings])
        is_positive = all(value_range(each, model.ranges).lo > 0 for each in (rate, factor))
        demand(is_positive, f"the law of {shown(Name(gain))} does not match its control")
        controls.append(Control(gain, own, kind, factor, rate))
    rates = ((content(each.rate), content(each.factor)) for each in controls)
    ratios = {(rate[0] / factor[0], rate[1], factor[1]) for rate, factor in rates}
    demand(not found and len(ratios) == 1, f"the law of {shown(Name(gain))} does not match its control")
    return controls


def _parts(formula: Expr) -> dict[Expr, Expr]:
    return normal_parts(formula, moving_names(formula))


RULE = Rule(
    Basis("adaptive", 1, PROOF),
    Dynamics,
    frozenset({"synchronizes-on-average"}),
    COVERS - {"time=discrete"},
    apply,
)
