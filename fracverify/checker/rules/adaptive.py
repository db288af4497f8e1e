"""What the usual argument for adaptive gains proves: synchronization in the mean.

Each entry has the control -m d e_i with D d = k e_i^2, and may have -m r sign(e_i) with D r = k |e_i|, where
m, k > 0. With V = |e|^2/2 plus multiples of (d - d*)^2 and (r - r*)^2, and d*, r* large, D V <= -c |e|^2 plus
delayed terms. So V and I^alpha |e|^2 are bounded, and the mean of |e|^2 over [0, t] is O(t^-alpha). The law
D d = k |e_i| serves likewise, with the sum norm in V. The proof is in docs/rules/control.md.
"""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.control.forcing import ForcedField
from fracverify.checker.control.subject import rising_states
from fracverify.checker.error_system import error_system, moving_names, shown
from fracverify.checker.evidence import Evidence
from fracverify.checker.existence import require_lasting_drive, require_own_steps
from fracverify.checker.rule import Basis, Finding, Ledger, Rule, demand
from fracverify.checker.rules.controlled import COVERS, PROOF
from fracverify.checker.sentences import scope_text
from fracverify.exact.intervals import INFINITY, ZERO
from fracverify.expressions.normal import normal_parts
from fracverify.expressions.polynomials import polynomial
from fracverify.expressions.ranges import slope_range, value_range
from fracverify.expressions.summands import ONE, Summands, content, summed
from fracverify.expressions.tree import Expr, Name, call, is_zero, number, substitute, total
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
    """The term -factor gain e in an entry's equation, or with sign(e), and the term rate |e|^power."""

    gain: str
    entry: str
    kind: str
    factor: Expr
    rate: Expr
    power: int


def laws_of(model: Model[Dynamics]) -> dict[str, Expr]:
    system = error_system(model)
    names = dict(zip(system.drives, system.drive_names, strict=True))
    return {names[j]: system.right_sides[j] for j in rising_states(model)}


def idle_states(model: Model[Dynamics]) -> list[str]:
    """Those whose right side is 0, such as the imaginary part of a gain."""
    system = error_system(model)
    pairs, moving = zip(system.drives, system.drive_names, strict=True), system.form.linear.nonzero_rows()
    return [name for j, name in pairs if j not in moving and not _multiplied_out(system.right_sides[j])]


def uncontrolled(model: Model[Dynamics]) -> ForcedField:
    """With the gains at 0, what is left of the error's equation must be what large gains outweigh."""
    limits = dict.fromkeys([*laws_of(model), *turning_states(model)], ZERO)
    return ForcedField(model, error_system(model), limits)


def turning_states(model: Model[Dynamics]) -> list[str]:
    """The idle states whose terms are orthogonal to the error, and vanish with them."""
    errors, found = list(map(Name, error_system(model).error_names)), []
    for name in idle_states(model):
        terms = [summed(_parts_with(entry, [name])) for entry in _error_rows(model)]
        if all(map(is_zero, terms)):
            continue
        is_factor = not any(_multiplied_out(substitute(each, {name: number(0)})) for each in terms)
        if is_factor and not _multiplied_out(
            total([e * each for e, each in zip(errors, terms, strict=True)])
        ):
            found.append(name)
    return found


def apply(model: Model[Dynamics], claim: str, evidence: Evidence, ledger: Ledger) -> Finding:
    system, form = error_system(model), model.form
    demand(bool(rising_states(model)), "no state is an adaptive gain")
    field = uncontrolled(model)
    field.timing.require_plain()
    for lag in (lag for lag in form.lags if "t" in lag.names):
        demand(form.time == "continuous", "in discrete time the rule needs constant lags")
        pace = slope_range(lag, "t", field.box, field.whole)
        demand(pace.is_finite and pace.hi < 1, f"the slopes of the lag {shown(lag)} are not proved below 1")
    demand(
        len({form.orders[j] for j in (*system.responses, *rising_states(model))}) == 1,
        "the rule needs one order",
    )
    slopes, controls = (field.base, field.main, field.delayed), controls_of(model)
    served = {(each.entry, each.kind) for each in controls}
    if norm_power(controls) == 1:
        is_alike = all(each.kind == "linear" and each.power == 1 for each in controls)
        demand(is_alike and not turning_states(model), "the law D d = k |e| must be the only kind")
    for row, own in enumerate(system.error_names):
        demand(
            bool(slopes) and (own, "linear") in served,
            f"entry {row + 1} of the error has no gain with D d = k e^2",
        )
        limit = INFINITY if (own, "relay") in served else Fraction(0)
        is_outweighed = field.outward[row] <= limit and field.outward[row] < INFINITY
        demand(is_outweighed, f"no gain outweighs {field.push_text(row)}")
    if form.time == "continuous":
        require_lasting_drive(model, error_steps_contract=False)
    else:
        require_own_steps(model, apart_from=laws_of(model))
    return Finding("proved", _STATEMENT + scope_text(form))


def norm_power(controls: list[Control]) -> int:
    """The p of the p-norm whose power stands in V."""
    return min((each.power for each in controls if each.kind == "linear"), default=2)


def controls_of(model: Model[Dynamics]) -> list[Control]:
    """Every use of a gain in the error's equation must be one."""
    system, laws = error_system(model), laws_of(model)
    controls: dict[str, dict[tuple[str, str], Expr]] = {gain: {} for gain in laws}
    for own, entry in zip(system.error_names, _error_rows(model), strict=True):
        for part, factor in _parts_with(entry, laws).items():
            gain = min(laws.keys() & part.names, default=next(iter(laws)))
            shapes = {"linear": Name(own), "relay": call("sign", Name(own))}
            kinds = [kind for kind, shape in shapes.items() if _parts(Name(gain) * shape) == {part: ONE}]
            demand(bool(kinds), f"the gain in {shown(part)} multiplies neither the entry nor its sign")
            controls[gain][own, kinds[0]] = -factor
    return [each for gain, law in laws.items() for each in _matched(model, gain, law, controls[gain])]


def _matched(
    model: Model[Dynamics], gain: str, law: Expr, uses: dict[tuple[str, str], Expr]
) -> list[Control]:
    """D gain is one positive multiple of the sum of its controls, each times e_i or its sign."""
    found, controls = _multiplied_out(law), []
    for (own, kind), factor in uses.items():
        e = Name(own)
        power = 2 if kind == "linear" and _rate(dict(found), e, 2) != number(0) else 1
        rate = _rate(found, e, power)
        is_positive = all(value_range(each, model.ranges).lo > 0 for each in (rate, factor))
        demand(is_positive, f"the law of {shown(Name(gain))} does not match its control")
        controls.append(Control(gain, own, kind, factor, rate, power))
    rates = ((content(each.rate), content(each.factor)) for each in controls)
    ratios = {(rate[0] / factor[0], rate[1], factor[1]) for rate, factor in rates}
    demand(not found and len(ratios) == 1, f"the law of {shown(Name(gain))} does not match its control")
    return controls


def _rate(law: Summands, e: Name, power: int) -> Expr:
    """Takes the factor of |e|^power out of the law."""
    spellings = [e**2, e * e, call("abs", e) ** 2] if power == 2 else [call("abs", e), e * call("sign", e)]
    return total([law.pop(next(iter(_parts(each))), number(0)) for each in spellings])


def _error_rows(model: Model[Dynamics]) -> list[Expr]:
    system = error_system(model)
    return model.derived(_error_rows, lambda: products(system.error, system.right_sides))


def _parts_with(formula: Expr, states: Collection[str]) -> Summands:
    """The summands that read one of these states, now or in the past."""
    prefixes = tuple(states)

    def held(parts: Summands) -> Summands:
        return {part: parts[part] for part in parts if any(name.startswith(prefixes) for name in part.names)}

    return held(_multiplied_out(summed(held(_parts(formula)))))


def _multiplied_out(formula: Expr) -> Summands:
    return _parts(polynomial(summed(_parts(formula))).to_expr())


def _parts(formula: Expr) -> Summands:
    return normal_parts(formula, moving_names(formula))


RULE = Rule(
    Basis("adaptive", 1, PROOF),
    Dynamics,
    frozenset({"synchronizes-on-average"}),
    COVERS,
    apply,
)
