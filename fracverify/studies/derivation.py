"""A sufficient condition for a claim, as formulas in some parameters. See docs/rules/conditions.md.

sympy builds it, and z3 confirms that its printed text implies the hypothesis of a rule: positive weights
for the comparison matrix, or no eigenvalue in the unstable sector.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from fracverify.checker.existence import require_lasting_drive
from fracverify.checker.kernel import require_covered
from fracverify.checker.network.claims import require_constant_data
from fracverify.checker.network.field import Field
from fracverify.checker.rule import demand
from fracverify.checker.rules.network import RULE, field_for
from fracverify.errors import InputError
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.numbers import exact_text, round_down, round_up
from fracverify.expressions.parser import parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.solver import follows, solve
from fracverify.expressions.summands import scaled, summands, summed
from fracverify.expressions.symbolic import sympy_text, to_sympy
from fracverify.expressions.tree import Call, Expr, Name, Number, call, is_zero, number, substitute, total
from fracverify.models.matrix import Matrix
from fracverify.models.model import Model, require_model
from fracverify.plugins import Displayable
from fracverify.search.declines import DECLINED, why_declined

MOST_STATES = 4
_CLAIMS = ("stable", "contracting", "bounded", "synchronizes")
_FAR = Fraction(10**6)
_EFFORT = 5_000_000
_ZERO, _ONE = number(0), number(1)
Rows = list[list[Expr]]


@dataclass(frozen=True)
class Derivation(Displayable):
    """Where each formula of `condition` holds, so does the claim. None if nothing was derived."""

    REPORT = "derivations"

    model: Model[Any]
    claim: str
    condition: tuple[str, ...] | None
    reason: str
    """What the condition rests on, or why there is none."""
    latex: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return "unknown" if self.condition is None else "proved"

    def to_json(self) -> dict[str, Any]:
        keys = ("verdict", "claim", "condition", "latex", "reason")
        return {key: list(each) if isinstance(each := getattr(self, key), tuple) else each for key in keys}


class _Argument(NamedTuple):
    sides: list[Expr]
    """Each is to be positive."""
    hypotheses: list[Expr]
    reason: str


def derive(model: Model[Any], names: Iterable[str] | str, claim: str | None = None) -> Derivation:
    """A sufficient condition on these parameters or scalar keys, for every value of the other ranges.

    The claim is by default the last of the model's own that is no condition.
    """
    require_model(model)
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise InputError("no parameter is named", remedy="Name those that the condition is to be about.")
    own = [each for each in model.claims(claim) if claim or each not in model.statements]
    claim = (own or model.default_claims())[-1]
    shown = _shown(model, names)
    try:
        demand(claim in _CLAIMS, f"conditions are derived for the claims {', '.join(_CLAIMS)}")
        require_covered(RULE, model, claim)
        demand(_field(model, claim).size <= MOST_STATES, f"it takes up to {MOST_STATES} states")
    except DECLINED as problem:
        return Derivation(model, claim, None, why_declined(problem))
    wide, limits = model, list[str]()
    for name, text in shown.items():
        wide, low, high = _widened(wide, name, claim)
        limits += [f"{text} >= {exact_text(low)}"] * (low > -_FAR) + [f"{text} <= {exact_text(high)}"] * (
            high < _FAR
        )
    symbols: dict[str, Expr] = {str(wide.range_name(name)): Name(text) for name, text in shown.items()}
    try:
        field = _field(wide, claim)
        _require_structure(wide.about(claim), field, claim, set(symbols))
        form = field.form
        is_linear = not (form.remainder or form.behaviour or form.amplification or form.impulses)
        is_linear &= all(term.weights.is_zero for term in form.terms) and form.linear.names <= set(symbols)
        order = substitute(form.orders[0], symbols)
        if is_linear and all(name.isidentifier() for name in order.names):
            argument = _by_eigenvalues(form.linear.substituted(symbols).rows())
        else:
            argument = _by_comparison(field, symbols)
        found = _confirmed(argument, limits)
    except DECLINED as problem:
        return Derivation(model, claim, None, why_declined(problem))
    written = to_text(order) if not isinstance(order, Call) else f"({to_text(order)})"
    texts = tuple(re.sub(r"\balpha\b", written, text) for text in found)
    return Derivation(model, claim, texts, argument.reason, tuple(found.values()))


def _shown(model: Model[Any], names: list[str]) -> dict[str, str]:
    """The word for each name in the condition, where it must stand for that one real number alone."""
    labels = {model.label_of(name): name for name in names}
    others = {*labels, *(f"parameters.{name}" for name in model.written.get("parameters", {}))}
    for label, name in labels.items():
        try:
            model.value_of(name)
        except InputError:
            remedy = "Make a factor or an entry of it a parameter, and name that."
            raise InputError("is not one constant real number", key=name, remedy=remedy) from None
        word = label.rpartition(".")[2]
        twins = sorted(each for each in others - {label} if each.rpartition(".")[2] == word)
        if twins and not label.startswith("parameters."):
            remedy = "Make it a parameter with another name, and name that."
            raise InputError(f"would read as `{twins[0]}` in the condition", key=name, remedy=remedy)
    return {name: label.rpartition(".")[2] for label, name in labels.items()}


def _field(model: Model[Any], claim: str) -> Field:
    """It raises unless each entry is real, each amplification positive and each behaviour continuous."""
    field = field_for(model.about(claim), claim)
    _ = field.amplification, field.base, field.main, field.delayed
    return field


def _widened(model: Model[Any], name: str, claim: str) -> tuple[Model[Any], Fraction, Fraction]:
    """The name gets the widest range that makes sense, so that no hypothesis rests on its present value."""
    tiny, one = 1 / _FAR, Fraction(1)
    for low, high in (
        (-_FAR, _FAR),
        (0 * one, _FAR),
        (tiny, _FAR),
        (one, _FAR),
        (tiny, one),
        (one, 1000 * one),
    ):
        with contextlib.suppress(InputError, *DECLINED):
            wide = model.updated({name: f"{exact_text(low)} .. {exact_text(high)}"})
            _field(wide, claim)
            return wide, low, high
    span = model.value_of(name)
    if model.range_name(name) is None:
        raise InputError("cannot be varied freely", key=name, remedy="Give it the range that is of interest.")
    return model, span.lower, span.upper


def _require_structure(model: Model[Any], field: Field, claim: str, names: set[str]) -> None:
    """The rule's hypotheses beside its inequality. None of them may turn on the named parameters."""
    form, whole, impulses = field.form, model.form, model.form.impulses
    demand(
        not field.timing.mixed and field.timing.is_plain, "it needs one order, of at most 1, and bounded lags"
    )
    inner = (
        *whole.amplification,
        *form.remainder,
        *(each for term in form.terms for each in term.activation),
    )
    inner += tuple(bound for each in form.classes for bound in (each.low, each.high))
    demand(
        all(each.names.isdisjoint(names) for each in inner),
        "a named parameter stands inside a nonlinear function; it must be a factor or a summand",
    )
    demand(
        not any("t" in lag.names and lag.names & names for lag in form.lags), "a named parameter varies a lag"
    )
    demand(
        not form.amplification or claim in ("stable", "bounded"),
        "an amplification varies between two solutions",
    )
    if impulses is not None:
        is_plain = impulses.gain.is_diagonal and all(map(is_zero, impulses.add)) and not field.timing.keeps
        demand(is_plain and not impulses.depend_on_state, "impulses must be diagonal gains at given times")
        demand(impulses.carried is None or not whole.amplification, "an amplification meets the impulses")
    if claim == "stable" and not whole.rests_at_zero(
        field.box | dict.fromkeys(names, REAL_LINE), field.whole
    ):
        require_constant_data(field)
    if claim == "bounded":
        for entry in form.bracket_at_zero:
            _enclosed(entry, field, names)
    if claim == "synchronizes":
        only_some_starts = require_lasting_drive(model, error_steps_contract=True)
        demand(not only_some_starts, "the drive's implicit step may have no solution")


def _enclosed(formula: Expr, field: Field, names: Iterable[str], *, slope: bool = False) -> tuple[Expr, Expr]:
    """A lower and an upper bound on the value, or on the slope in x, as formulas in the names alone."""
    lows, highs = list[Expr](), list[Expr]()
    for part, factor in summands(formula, {*formula.names} - {*names}).items():
        demand(part.names.isdisjoint(names), "a named parameter cannot be parted from t, x or another range")
        span = field.slopes(part) if slope else field.values(part)
        ends = [scaled(factor, end) for end in _ends(span)]
        lows.append(call("min", *ends) if ends[0] != ends[1] else ends[0])
        highs.append(call("max", *ends) if ends[0] != ends[1] else ends[0])
    return total(lows), total(highs)


def _ends(span: Interval) -> tuple[Expr, Expr]:
    if span.is_point:
        return Number(span.lower), Number(span.lower)
    return Number(round_down(span.lower)), Number(round_up(span.upper))


def _by_comparison(field: Field, symbols: Mapping[str, Expr]) -> _Argument:
    """M has the least decay of each state on its diagonal, less the largest gain from each other one."""
    form, size = field.form, field.size
    pulls: list[list[list[Expr]]] = [[[] for _ in range(size)] for _ in range(size)]

    def add(i: int, j: int, entry: Expr, slopes: Interval, *, is_present: bool) -> None:
        ends = list(dict.fromkeys(_enclosed(entry, field, symbols)))
        if is_present and i == j:
            products = [scaled(end, slope) for end in ends for slope in dict.fromkeys(_ends(slopes))]
        else:
            products = [scaled(Number(round_up(slopes.magnitude)), call("abs", end)) for end in ends]
        pulls[i][j].append(functools.reduce(functools.partial(call, "max"), products))

    one = Interval.point(1)
    for (i, j), entry in form.linear.entries():
        add(i, j, entry, one, is_present=True)
    for term in form.terms:
        for (i, k), weight in term.weights.entries():
            for j, inner in enumerate((term.argument or Matrix.identity(size)).rows()[k]):
                if not is_zero(inner):
                    add(
                        i,
                        j,
                        scaled(inner, weight),
                        field.slopes(term.activation[k]),
                        is_present=term.lag is None,
                    )
    for lag, spans in field.remainder_slopes.items():
        for (i, j), span in spans.items():
            add(i, j, _ONE, _capped(span), is_present=lag is None)
    for i, behaviour in enumerate(form.behaviour):
        parts = summands(behaviour, behaviour.names - {*symbols})
        named = {part: factor for part, factor in parts.items() if (part.names | factor.names) & {*symbols}}
        rest = summed({part: factor for part, factor in parts.items() if part not in named})
        least = Number(round_down(field.slopes(rest).lower))
        pulls[i][i].append(-least - _enclosed(summed(named), field, symbols, slope=True)[0])
    matrix = [[substitute(-total(each), symbols) for each in row] for row in pulls]
    gains = form.impulses.gain.diagonal() if form.impulses else ()
    spare = [
        _ONE - call("abs", substitute(end, symbols)) for g in gains for end in _enclosed(g, field, symbols)
    ]
    # With the sums of the rows of the adjugate as weights, M times them is the determinant in each entry.
    weights = [total([_cofactor(matrix, j, i) for j in range(size)]) for i in range(size)]
    pulled = [total(list(map(scaled, row, weights))) for row in matrix]
    sides = [*(_determinant([row[:k] for row in matrix[:k]]) for k in range(1, size + 1)), *spare]
    # With four states z3 stops at the minors, from which the weights follow by a theorem on M-matrices.
    positive = [*weights, *pulled, *spare] if size < MOST_STATES else sides
    reason = "the leading minors of the comparison matrix are positive, so a weighted max norm decays"
    return _Argument(sides, [call(">", each, 0) for each in positive], reason)


def _capped(span: Interval) -> Interval:
    """Only a state's own decay can lack a bound, and only its least counts."""
    return span if span.is_finite else Interval.point(span.upper)


def _by_eigenvalues(matrix: Rows) -> _Argument:
    """Two states get the exact criterion of their order, and more get that of Routh and Hurwitz."""
    size, x, y = len(matrix), Name("#x"), Name("#y")
    terms = [
        total(
            [
                _determinant([[-matrix[i][j] for j in some] for i in some])
                for some in itertools.combinations(range(size), k)
            ]
        )
        for k in range(size + 1)
    ]
    c: list[Expr] = [_ONE, *(Name(f"#c{k}") for k in range(1, size + 1))]
    real: Expr = _ZERO
    imaginary: Expr = _ZERO
    for term in c:
        real, imaginary = real * x - imaginary * y + term, real * y + imaginary * x
    root = [call("==", real, 0), call("==", imaginary, 0), call(">=", x, 0)]
    if size == 2:
        cosine = call("cos", Name("alpha") * call("pi") / 2)
        sides = [c[2], c[1] + cosine * call("sqrt", call("abs", c[2])) * 2]
        root += [call(">=", x**2, cosine**2 * (x**2 + y**2)), call(">=", cosine, 0), call("<=", cosine, 1)]
    else:
        padded = [*c, *[_ZERO] * size]
        hurwitz = [
            [padded[2 * j - i + 1] if 2 * j >= i - 1 else _ZERO for j in range(size)] for i in range(size)
        ]
        sides = [*(_determinant([row[:k] for row in hurwitz[:k]]) for k in range(1, size)), c[size]]
    # z3 takes this step for all coefficients at once, which is far easier than in the parameters.
    no_root = call("not", functools.reduce(functools.partial(call, "and"), root))
    demand(
        follows(no_root, [call(">", each, 0) for each in sides], effort=_EFFORT),
        "z3 could not confirm the criterion",
    )
    sides = [substitute(each, {f"#c{k}": term for k, term in enumerate(terms)}) for each in sides]
    place = "lies outside the sector |arg s| <= alpha pi/2" if size == 2 else "has a negative real part"
    reason = f"each eigenvalue {place}"
    return _Argument(sides, [call(">", each, 0) for each in sides], reason)


def _determinant(rows: Rows) -> Expr:
    terms = [scaled(row[0], _cofactor(rows, i, 0)) for i, row in enumerate(rows) if not is_zero(row[0])]
    return total(terms) if rows else _ONE


def _cofactor(rows: Rows, i: int, j: int) -> Expr:
    minor = _determinant([row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]])
    return -minor if (i + j) % 2 else minor


def _confirmed(argument: _Argument, limits: list[str]) -> dict[str, str]:
    """Each formula with its LaTeX. z3 is given the text as it reads back."""
    import sympy

    texts = list(limits)
    for side in argument.sides:
        text = sympy_text(sympy.expand(to_sympy(side)).as_content_primitive()[1]).replace("**", "^")
        texts.append(re.sub(r"\b(Abs|Max|Min)\(", lambda found: found[0].lower(), text) + " > 0")
    names = {word: Name(word) for text in texts for word in re.findall(r"\b(?!pi\b)[^\W\d]\w*\b(?!\()", text)}
    found = {text: parse_condition(text, names) for text in texts}
    demand(solve(found.values()).status != "unsat", f"at no values is it true that {argument.reason}")
    demand(
        all(follows(each, found.values(), effort=_EFFORT) for each in argument.hypotheses),
        f"z3 could not confirm the condition {' and '.join(found)}",
    )
    for text in reversed(list(found)):
        if len(found) > 1 and follows(found[text], [found[other] for other in found if other != text]):
            del found[text]
    return {text: sympy.latex(to_sympy(condition)) for text, condition in found.items()}
