"""Decides the rule's inequalities: by an exact matrix test where that is enough, and otherwise by z3."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.definite import is_semidefinite
from fracverify.checker.lyapunov.tangents import Tangents
from fracverify.checker.rule import Rejected, demand
from fracverify.exact.balls import to_fmpq
from fracverify.exact.intervals import REAL_LINE, Interval
from fracverify.exact.matrices import Rationals, diagonal, zeros
from fracverify.expressions.elementary import ONE, rational_power
from fracverify.expressions.polynomials import Polynomial, is_square
from fracverify.expressions.ranges import Box
from fracverify.expressions.solver import Answer, smt_text, solve
from fracverify.expressions.tree import Expr, Name, call

MOST_UNKNOWNS = 100
MOST_CORNERS = 1024
MOST_SOLVER_CALLS = 64
EFFORT = 500_000
_SECONDS = 10.0
"""Only a backstop: z3 should end on its effort, which is the same on every machine."""
_MOST_COFACTORS = 6


class Undecided(Rejected):
    """The solver reached its limit."""


@dataclass(frozen=True)
class Positivity:
    """The claim holds on the box, wherever every assumption does."""

    meaning: str
    claim: Expr
    box: Box
    assumptions: Sequence[Expr] = ()

    @property
    def conditions(self) -> list[Expr]:
        used = self.claim.names.union(*(assumption.names for assumption in self.assumptions))
        ends = (
            call(relation, Name(name), end)
            for name, span in self.box.items()
            for relation, end in ((">=", span.lo), ("<=", span.hi))
            if name in used and isinstance(end, Fraction)
        )
        return [*self.assumptions, *ends]

    @property
    def smt(self) -> str:
        return smt_text(self.conditions, Tangents(), unless=self.claim)

    def holds(self) -> bool:
        return self._answer(EFFORT).status == "unsat"

    def require(self, effort: int) -> None:
        answer = self._answer(effort)
        if answer.status == "unknown":
            raise Undecided(f"z3 reached its limit before it decided whether {self.meaning}")
        demand(answer.status == "unsat", f"it is not proved that {self.meaning}")

    def _answer(self, effort: int) -> Answer:
        return solve(self.conditions, Tangents(), unless=self.claim, effort=effort, seconds=_SECONDS)


Steps = Iterator[tuple[Positivity, bool]]
"""Each statement comes with whether it is already settled."""


def require_all(steps: Steps, effort: int = EFFORT) -> tuple[str, bool]:
    """What the statements mean, and whether z3 was needed."""
    calls, meaning = 0, ""
    for statement, settled in steps:
        calls, meaning = calls + (not settled), statement.meaning
        demand(
            calls <= MOST_SOLVER_CALLS, f"to show that {meaning} takes over {MOST_SOLVER_CALLS} calls to z3"
        )
        if not settled:
            statement.require(effort)
    return meaning, calls > 0


def sign_statements(
    meaning: str, slack: Polynomial, unknowns: Box, box: Box, assumptions: Sequence[Expr] = ()
) -> Steps:
    """What makes slack >= 0 for every value of the unknowns, each with whether a matrix test settles it."""
    slack, varied = _multiaffine(slack, unknowns)
    too_many = f"the {len(varied)} uncertain or nonlinear parts have over {MOST_CORNERS} corners to test"
    demand(len(varied) <= MOST_UNKNOWNS, too_many)
    corners = list(itertools.islice(_corners(slack, sorted(varied.items())), MOST_CORNERS + 1))
    demand(len(corners) <= MOST_CORNERS, too_many)
    for corner in corners:
        claim = call(">=", corner.to_expr(), 0)
        yield Positivity(meaning, claim, {**unknowns, **box}, assumptions), is_evident(corner, box)


def _multiaffine(slack: Polynomial, unknowns: Box) -> tuple[Polynomial, Box]:
    """Makes each power of an unknown an unknown of its own."""
    varied = {}

    def lowered(variable: Expr, power: int) -> tuple[Expr, int]:
        if not isinstance(variable, Name) or variable.name not in unknowns:
            return variable, power
        name = f"#{variable.name}^{power}"
        varied[name] = rational_power(unknowns[variable.name], Fraction(power))
        return Name(name), 1

    terms = ((frozenset(lowered(*item) for item in monomial), c) for monomial, c in slack.terms.items())
    return Polynomial(terms), varied


def _corners(slack: Polynomial, varied: Sequence[tuple[str, Interval]]) -> Iterator[Polynomial]:
    """An affine function is nonnegative on an interval if it is at each end and along each ray."""
    if not varied:
        yield slack
        return
    name, span = varied[0]
    rest, slope = slack.split(Name(name))
    signs = {factor > 0 for factor in slope.terms.values()}
    if len(signs) == 1 and all(map(is_square, slope.terms)):
        worst = span.lo if signs.pop() else span.hi
        span = Interval(worst, worst) if isinstance(worst, Fraction) else span
    ends = [rest + slope * end for end in dict.fromkeys((span.lo, span.hi)) if isinstance(end, Fraction)]
    rays = [slope * (1 if end > 0 else -1) for end in (span.lo, span.hi) if isinstance(end, float)]
    for part in [*(ends or [rest]), *rays] if slope.terms else [rest]:
        yield from _corners(part, varied[1:])


def is_evident(slack: Polynomial, box: Box) -> bool:
    """Whether semidefinite quadratic forms in 1 and the names lie below the polynomial, on the box.

    A term of higher degree is a product of two names times a cofactor, which ranges over an interval.
    """
    names = sorted(variable.name for variable in slack.variables if isinstance(variable, Name))
    if len(names) < len(slack.variables):
        return False
    index, size = {Name(name): i + 1 for i, name in enumerate(names)}, len(names) + 1
    forms: dict[tuple[int, ...], Rationals] = collections.defaultdict(lambda: zeros(size, size))
    for monomial, factor in slack.terms.items():
        factors = sorted(index[v] for v, power in monomial for _ in range(power) if isinstance(v, Name))
        if len(factors) <= 2 or factor < 0 or not is_square(monomial):
            i, j = [*factors, 0, 0][:2]
            forms[tuple(factors[2:])][i, j] += to_fmpq(factor / 2)
            forms[tuple(factors[2:])][j, i] += to_fmpq(factor / 2)
    base = forms.pop((), zeros(size, size))
    ends: list[tuple[Rationals, Rationals]] = []
    for cofactor, form in sorted(forms.items(), key=lambda item: (len(item[0]), item[0])):
        span = ONE
        for k in set(cofactor):
            span *= rational_power(box.get(names[k - 1], REAL_LINE), Fraction(cofactor.count(k)))
        if not span.is_finite:
            return False
        if len(ends) < _MOST_COFACTORS:
            ends.append((form * to_fmpq(span.lower), form * to_fmpq(span.upper)))
        else:
            # Diagonal dominance: the form is at least minus its absolute row sums.
            base = base - diagonal(abs(form).sum(axis=1) * to_fmpq(span.magnitude))
    return all(_is_semidefinite(sum(corner, base)) for corner in itertools.product(*ends))


def _is_semidefinite(form: Rationals) -> bool:
    """Rows of zeros are left out, since the test of a large matrix needs it to be definite."""
    used = [k for k, row in enumerate(form) if any(row)]
    return not used or is_semidefinite(form[used][:, used])
