"""What a proved claim says, built from what the proof assumed, and how a bound stands in a sentence."""

import re
from fractions import Fraction

from fracverify.exact.intervals import INFINITY, REAL_LINE, at_least
from fracverify.exact.numbers import decimal_below, decimal_text
from fracverify.expressions.ranges import Undefined, value_range
from fracverify.expressions.tree import Name
from fracverify.models.dynamics import Dynamics
from fracverify.models.terms import Kernel

PROVED = {
    "bounded": "Every solution approaches a ball around 0.",
    "stable": "There is exactly one equilibrium, and every solution converges to it.",
    "locally-stable": "The equilibrium is stable, and attracts every start that is near enough.",
    "contracting": "Any two solutions converge to each other.",
    "synchronizes": "The synchronization error tends to 0, from every start.",
    "almost-periodic": "There is exactly one almost periodic solution, and every solution converges to it.",
}
GAINS_FROM = "The adaptive gains must start no lower than given"
_FROM_MINUS_INFINITY = (
    "Every solution converges to one almost periodic function. That function solves the equation with the "
    "derivative's lower limit at minus infinity, and need not solve it with the lower limit at 0."
)
_WHEREABOUTS = re.compile("The equilibrium is (at|within) ")
_GAINS = re.compile(f"(?<={GAINS_FROM}): .*")
_SETTLED = re.compile(r"(?<=exactly 0 from t = )\S+")
_OF_ONE_PART = re.compile("[1-9]|Lyapunov function is")
_ON_SOME = "On some parts, "
_SHOWN_DIGITS = 7
"""More than `decimal_below` keeps here, so that printing does not round a second time."""


def proved_text(form: Dynamics, claim: str, *, has_memory: bool = True) -> str:
    """`has_memory` is False where the derivative's lower limit at 0 is known to make no difference."""
    text = _FROM_MINUS_INFINITY if claim == "almost-periodic" and has_memory else PROVED[claim]
    return text + scope_text(form)


def scope_text(form: Dynamics) -> str:
    """What a reader must know of the solutions that a proof speaks of."""
    from fracverify.checker.enclosures import may_jump

    sentences = []
    if form.classes:
        sentences.append(
            f"This holds for every {' and '.join(each.name for each in form.classes)} of the class."
        )
    if form.time == "continuous" and may_jump(form):
        sentences.append("Where the right side jumps, solutions are meant in Filippov's sense.")
    if form.auxiliary:
        sentences.append("The state includes the lower derivatives that occur, and a start includes theirs.")
    return "".join(f" {sentence}" for sentence in sentences)


def history_text(form: Dynamics) -> str:
    reads = (*(term.read for term in form.terms), *(past.kernel for past in form.distributed))
    is_endless = any(isinstance(read, Kernel) and _may_read_all_the_past(read) for read in reads)
    return " The history must be bounded." * is_endless


def _may_read_all_the_past(kernel: Kernel) -> bool:
    """As a kernel with no end does, and one whose end outruns t."""
    from fracverify.expressions.polynomials import polynomial

    if kernel.end is None or "t" not in kernel.end.names:
        return kernel.end is None
    box = dict.fromkeys(kernel.end.names, REAL_LINE) | {"t": at_least(0)}
    try:
        return value_range(polynomial(kernel.end - Name("t")).to_expr(), box).hi == INFINITY
    except Undefined:
        return True


def joined_text(claim: str, first: str, second: str, settled: Fraction | None = None) -> str:
    """For two parts of the ranges: what both say, and each caveat of one that quotes no number of its own.

    `settled` is the later of their settling times.
    """

    def sentences_of(text: str) -> list[str]:
        text = text if settled is None else _SETTLED.sub(upper_bound_text(settled), text)
        found = re.split(r"(?<=\.) (?=[A-Z])", text)
        return [_GAINS.sub(".", each) for each in found if not _WHEREABOUTS.match(each)]

    one, other = sentences_of(first), sentences_of(second)
    sentences = [] if one[0] == other[0] else [f"`{claim}` holds on every part of the ranges."]
    for each in one + other:
        if each in one and each in other:
            sentences.append(each)
        elif not (each in (*PROVED.values(), *sentences) or _OF_ONE_PART.search(each)):
            sentences.append(each if each.startswith(_ON_SOME) else f"{_ON_SOME}{each[0].lower()}{each[1:]}")
    return " ".join(dict.fromkeys(sentences))


def upper_bound_text(value: Fraction) -> str:
    return decimal_text(-decimal_below(-value, 5), _SHOWN_DIGITS)


def lower_bound_text(value: Fraction) -> str:
    return decimal_text(decimal_below(value, 4), _SHOWN_DIGITS)
