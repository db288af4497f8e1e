"""Conditions on real numbers, decided by z3.

A relation with a side that is not real (1/0, sqrt(-1)) neither holds nor fails, and the connectives
follow Kleene: `x == 0 or 1/x != 0` holds everywhere. A call that z3 does not know stands for an unknown
number, of which only a `Theory` says anything. So `unsat` is a proof, while `sat` is a guess to re-check.
"""

import itertools
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from flint import fmpq

from fracverify.exact.balls import to_fraction
from fracverify.expressions.functions import PRIMITIVE, expand
from fracverify.expressions.parser import RELATIONS
from fracverify.expressions.tree import Call, Expr, Name, Number, call

EFFORT = 300_000
"""z3's resource limit for one attempt. Unlike a time limit, it gives the same answer on every machine."""
SECONDS = 3.0
LARGEST_POWER = 64
LARGEST_ROOT = 12
TRUE, FALSE = call("==", 0, 0), call("!=", 0, 0)

_TACTICS = ("qfnra-nlsat", "smt")
_OPERATORS = {"+": "(+ {} {})", "-": "(- {} {})", "*": "(* {} {})", "neg": "(- {})"}
_OPERATORS |= {"min": "(ite (<= {0} {1}) {0} {1})", "max": "(ite (<= {0} {1}) {1} {0})"}
_OPERATORS |= {
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "sign": "(ite (< {0} 0.0) (- 1.0) (ite (> {0} 0.0) 1.0 0.0))",
}
_SIGNS = {"==": "=", "!=": "distinct"}


class Theory:
    """What is known about the calls that z3 does not know. Subclass it to say more."""

    def domain(self, node: Call) -> tuple[Expr, Expr]:
        """A condition on real arguments that is enough for the call to be real, and one that is needed."""
        if node.function not in PRIMITIVE and node.function != "^":
            return FALSE, TRUE
        x = node.args[0] if node.args else node
        match node.function:
            case "log":
                return call(">", x, 0), call(">", x, 0)
            case "asin" | "acos":
                return call("<=", call("abs", x), 1), call("<=", call("abs", x), 1)
            case "tan":
                return call("<", call("abs", x), Fraction(157, 100)), TRUE
            case "ML":
                return call(">", x, 0), TRUE
            case "gamma":
                return call(">", x, 0), call("!=", x, 0)
            case "^":
                at_zero = call("and", call("==", x, 0), call(">=", node.args[1], 0))
                return call("or", call(">", x, 0), at_zero), call("or", call("!=", x, 0), at_zero)
        return TRUE, TRUE

    def facts(self, nodes: Sequence[Call]) -> Iterable[Expr]:
        """Conditions that never fail, about any of the calls in a problem."""
        return ()


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "unknown"]
    values: Mapping[str, Fraction] = field(default_factory=dict)
    """For `sat`, a value for each name. An irrational one is rounded."""


def follows(
    claim: Expr, assumptions: Iterable[Expr] = (), theory: Theory | None = None, *, effort: int = EFFORT
) -> bool:
    """Whether z3 proves that the claim holds wherever every assumption does."""
    return solve(assumptions, theory, unless=claim, effort=effort).status == "unsat"


def solve(
    conditions: Iterable[Expr],
    theory: Theory | None = None,
    *,
    unless: Expr = FALSE,
    effort: int = EFFORT,
    seconds: float = SECONDS,
) -> Answer:
    """Look for real values at which every condition holds and `unless` does not."""
    script = _written(conditions, theory, unless)
    for tactic in _TACTICS:
        answer = _run(script, tactic, effort, seconds)
        if answer.status != "unknown":
            break
    return answer


def smt_text(conditions: Iterable[Expr], theory: Theory | None = None, *, unless: Expr = FALSE) -> str:
    """The declarations and assertions that `solve` gives to z3, in SMT-LIB."""
    return "\n".join(_written(conditions, theory, unless).lines)


def _written(conditions: Iterable[Expr], theory: Theory | None, unless: Expr) -> "_Script":
    script = _Script(theory or Theory())
    for condition in conditions:
        script.state(script.truth(expand(condition))[0])
    script.state(f"(not {script.truth(expand(unless))[0]})")
    script.add_facts()
    return script


class _Script:
    """SMT-LIB text. Every symbol in it is made here, so no text of a user reaches z3."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.lines: list[str] = []
        self.symbols: dict[str, str] = {}
        self.opaque: list[Call] = []
        self._terms: dict[Expr, tuple[str, str]] = {}

    def state(self, text: str) -> None:
        self.lines.append(f"(assert {text})")

    def fresh(self, sort: str = "Real", meaning: str = "") -> str:
        symbol = f"v{len(self.lines)}"
        self.lines.append(
            f"(define-fun {symbol} () {sort} {meaning})" if meaning else f"(declare-const {symbol} {sort})"
        )
        return symbol

    def both(self, *conditions: str) -> str:
        needed = [text for text in dict.fromkeys(conditions) if text != "true"]
        return self.fresh("Bool", f"(and {' '.join(needed)})") if needed else "true"

    def truth(self, node: Expr) -> tuple[str, str]:
        """When the condition holds, and when it fails."""
        if not isinstance(node, Call):
            raise TypeError(f"{node} is not a condition")
        if node.function in RELATIONS:
            (left, left_real), (right, right_real) = map(self.term, node.args)
            real = self.both(left_real, right_real)
            relation = f"({_SIGNS.get(node.function, node.function)} {left} {right})"
            return f"(and {real} {relation})", f"(and {real} (not {relation}))"
        holds, fails = self.truth(node.args[0])
        if node.function == "not":
            return fails, holds
        if node.function == "implies":
            holds, fails = fails, holds
        other_holds, other_fails = self.truth(node.args[1])
        joint, dual = ("and", "or") if node.function == "and" else ("or", "and")
        return f"({joint} {holds} {other_holds})", f"({dual} {fails} {other_fails})"

    def term(self, node: Expr) -> tuple[str, str]:
        """The value, and when it is real."""
        if node not in self._terms:
            self._terms[node] = self._translate(node)
        return self._terms[node]

    def _translate(self, node: Expr) -> tuple[str, str]:
        if isinstance(node, Number):
            size = f"(/ {abs(node.value.numerator)}.0 {node.value.denominator}.0)"
            return f"(- {size})" if node.value < 0 else size, "true"
        if isinstance(node, Name):
            self.symbols[node.name] = self.fresh()
            return self.symbols[node.name], "true"
        values = [self.term(arg)[0] for arg in node.args]
        real = [self.term(arg)[1] for arg in node.args]
        if node.function in _OPERATORS:
            value, own = self.fresh(meaning=_OPERATORS[node.function].format(*values)), "true"
        elif node.function == "/":
            value, own = self._quotient(*values, by_number=isinstance(node.args[1], Number))
        elif (exponent := algebraic_exponent(node)) is not None:
            value, own = self._power(values[0], exponent)
        else:
            value, own = self._unknown(node)
        return value, self.both(*real, own)

    def _quotient(self, top: str, bottom: str, *, by_number: bool = False) -> tuple[str, str]:
        real = f"(distinct {bottom} 0.0)"
        if by_number:
            return self.fresh(meaning=f"(/ {top} {bottom})"), real
        value = self.fresh()
        self.state(f"(=> {real} (= (* {value} {bottom}) {top}))")
        return value, real

    def _power(self, base: str, exponent: Fraction) -> tuple[str, str]:
        real = "true"
        if exponent.denominator > 1:
            root, real = self.fresh(), f"(>= {base} 0.0)"
            self.state(f"(and (>= {root} 0.0) (=> {real} (= {_times(root, exponent.denominator)} {base})))")
            base = root
        value = self.fresh(meaning=_times(base, abs(exponent.numerator)))
        if exponent >= 0:
            return value, real
        value, nonzero = self._quotient("1.0", value)
        return value, self.both(real, nonzero)

    def _unknown(self, node: Call) -> tuple[str, str]:
        self.opaque.append(node)
        enough, needed = self.theory.domain(node)
        if enough == TRUE:
            return self.fresh(), "true"
        real = self.fresh("Bool")
        self.state(f"(=> {self.truth(enough)[0]} {real})")
        self.state(f"(=> {real} (not {self.truth(needed)[1]}))")
        return self.fresh(), real

    def add_facts(self) -> None:
        for fact in self.theory.facts([node for node in self._terms if isinstance(node, Call)]):
            self.state(f"(not {self.truth(expand(fact))[1]})")
        for one, other in itertools.combinations(self.opaque, 2):
            if (one.function, len(one.args)) == (other.function, len(other.args)):
                same = " ".join(map(self._equal, one.args, other.args))
                self.state(f"(=> (and {same}) {self._equal(one, other)})")

    def _equal(self, one: Expr, other: Expr) -> str:
        (left, left_real), (right, right_real) = self.term(one), self.term(other)
        return f"(and (= {left} {right}) (= {left_real} {right_real}))"


def algebraic_exponent(node: Call) -> Fraction | None:
    """The exponent of a power or root that z3 is given exactly."""
    if node.function == "sqrt":
        return Fraction(1, 2)
    if node.function == "^" and isinstance(exponent := node.args[1], Number):
        small = abs(exponent.value.numerator) <= LARGEST_POWER and exponent.value.denominator <= LARGEST_ROOT
        return exponent.value if small else None
    return None


def _times(base: str, count: int) -> str:
    return f"(* 1.0 {' '.join([base] * count)})" if count else "1.0"


def _run(script: _Script, tactic: str, effort: int, seconds: float) -> Answer:
    """One attempt, in a thread, so that this one stays free for Ctrl-C and for the clock."""
    import z3

    context = z3.Context()
    solver = z3.Then("simplify", tactic, ctx=context).solver()
    solver.set(rlimit=effort, ctrl_c=False)
    solver.from_string("\n".join(script.lines))
    outcomes: list[Any] = []

    def check() -> None:
        try:
            outcomes.append(solver.check())
        except z3.Z3Exception:
            outcomes.append(z3.unknown)

    worker = threading.Thread(target=check, daemon=True)
    worker.start()
    try:
        worker.join(seconds)
    finally:
        finished = list(outcomes)
        if not finished:
            context.interrupt()
            worker.join(1)
    if finished != [z3.sat]:
        return Answer("unsat" if finished == [z3.unsat] else "unknown")
    model, values = solver.model(), {}
    for name, symbol in script.symbols.items():
        value = model.eval(z3.Real(symbol, context), model_completion=True)
        value = value.approx(20) if z3.is_algebraic_value(value) else value
        # z3's own conversion goes through `int`, which refuses more than 4300 digits.
        values[name] = to_fraction(fmpq(value.as_string()))
    return Answer("sat", values)
