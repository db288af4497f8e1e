"""What a proof takes for granted beyond the typed conditions, read off the statement that was decided."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Call, Expr, Number, call, calls
from fracverify.lemmas.enclosures import is_total
from fracverify.lemmas.language import (
    ALPHA,
    INITIAL,
    LIMSUP,
    ML,
    WINDOWS,
    D,
    E,
    F,
    LemmaStatement,
    all_of,
    is_real,
    occurrences,
    uses,
)
from fracverify.lemmas.logic import clauses
from fracverify.lemmas.reasoner import Reasoner, Work
from fracverify.lemmas.wording import as_typed

_MEMORIES = {"keep": "D reaches back to time 0", "restart": "D restarts at each impulse"}
_ELSEWHERE = (D, INITIAL, LIMSUP, *WINDOWS)
_PARTIAL = ("/", "^", "sqrt", "log", "asin", "acos", "tan", "gamma", ML, E, F)


def added_premises(readings: Sequence[LemmaStatement], work: Work) -> tuple[str, ...]:
    """One phrase for each premise of these readings of one lemma."""
    first = readings[0]
    has_one, has_less = (any(reading.order == order for reading in readings) for order in (ONE, ALPHA))
    found = []
    if has_one or ALPHA.name in all_of(first.formulas[2:]).names:
        found.append(f"`0 < alpha {'<=' if has_one else '<'} 1`" if has_less else "`alpha == 1`")
    if first.time:
        found += [*_times(first), *_functions(first), *_impulses(readings)]
    found += _domains(first, work)
    return tuple(dict.fromkeys(found))


def _listed(conditions: Sequence[Expr], statement: LemmaStatement) -> str:
    return " and ".join(f"`{as_typed(condition, statement)}`" for condition in conditions)


def _times(statement: LemmaStatement) -> Iterator[str]:
    moments = "steps `t >= 1`" if statement.discrete else "times `t > 0`"
    yield moments + (f" with {_listed(statement.span, statement)}" if statement.span else "")
    if statement.lags:
        yield "lags that are not negative"
        bound = list(filter(statement.varies, statement.of_history))
        history = f"{'continuous ' * statement.continuous}history before time 0"
        yield f"a {history} that meets {_listed(bound, statement)}" if bound else f"any {history}"


def _functions(statement: LemmaStatement) -> Iterator[str]:
    slopes = occurrences(statement.formulas, D)
    if statement.discrete and statement.integrals:
        yield "sums over the steps 1 to t"
    if statement.continuous and statement.functions:
        yield "continuous functions" + " between impulses" * bool(statement.at)
    if statement.continuous and slopes:
        is_regular = statement.integrals or len(statement.orders) > 1
        yield "each D exists" + ", is continuous after 0 and is integrable" * bool(is_regular)


def _impulses(readings: Sequence[LemmaStatement]) -> Iterator[str]:
    first = readings[0]
    if not first.at:
        yield "no impulses"
    elif first.discrete:
        yield "any schedule of impulses"
    else:
        yield "any schedule with finitely many impulses in a bounded time"
        if memories := [_MEMORIES[reading.memory] for reading in readings if reading.memory]:
            yield ", or ".join(memories)
        if uses(first.claim, D):
            yield "nothing is claimed of D just after a jump"


def _domains(statement: LemmaStatement, work: Work) -> Iterator[str]:
    """An assumption holds only where it is real. That is a premise unless the earlier ones imply it."""

    def partial(item: Expr) -> list[Call]:
        inner = reversed(occurrences([item], *_PARTIAL))
        return [node for node in inner if not is_total(node)]

    common = [item for item in statement.assume if not partial(item)]
    for group in (statement.assume, statement.between, statement.at):
        given = common + [item for item in group if not partial(item)]
        for item in filter(partial, group):
            reasoner = Reasoner(replace(statement, assume=tuple(given), between=(), at=()), work)
            for premises, relation in clauses(item):
                for part in (*premises, relation):
                    guards = [guard for guard in premises if guard != part and not partial(guard)]
                    for node in partial(part):
                        inner = [is_real(arg) for arg in node.args]
                        # A guard speaks of the present only.
                        is_past = any(node in calls(outer) for outer in occurrences([part], *_ELSEWHERE))
                        if not reasoner.shows(is_real(node), inner if is_past else inner + guards):
                            yield _domain(node, statement)
            given.append(item)
        common = given if group is statement.assume else common


def _domain(node: Call, statement: LemmaStatement) -> str:
    x, needed = node.args[0], None
    match node:
        case Call("/", (_, bottom)):
            needed = call("!=", bottom, 0)
        case Call("^", (_, Number(power))):
            needed = call("!=" if power.denominator == 1 else ">" if power < 0 else ">=", x, 0)
        case Call("sqrt" | "log" as function, _):
            needed = call(">" if function == "log" else ">=", x, 0)
        case Call("asin" | "acos", _):
            needed = call("<=", call("abs", x), 1)
    real = f"`{as_typed(node, statement)}` is real"
    if node.function == "^" and needed is None:
        return f"{real}, so {_listed([call('>=', x, 0)], statement)} unless the exponent is whole"
    return f"{_listed([needed], statement)}, so that {real}" if needed else real
