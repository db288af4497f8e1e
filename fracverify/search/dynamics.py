"""Decides a claim about any dynamics, by the strategies whose rules cover its features."""

import functools
import importlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from fracverify import plugins
from fracverify.checker.features import in_words
from fracverify.checker.kernel import Outcome, judge, unknown
from fracverify.exact.intervals import REAL_LINE
from fracverify.expressions.ranges import slope_range
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search import norms
from fracverify.search.cases import MOST_PARTS, Prover, by_cases
from fracverify.search.corners import has_unstable_slopes, is_network
from fracverify.search.declines import DECLINED
from fracverify.search.neighbours import hints, will_split
from fracverify.search.refutations import refute
from fracverify.search.roots import by_linearisation, by_spectrum, is_linear


@dataclass(frozen=True)
class Strategy:
    rule: str
    attempt: Prover
    """Gives the checker's outcome, which may be a refutation. With nothing to add, it gives no reason."""
    is_costly: bool = False
    """If so, a counterexample is looked for first, and scans over many models try it only if need be."""
    on_parts: Prover | None = None
    """For parts of the ranges, if that is not `attempt`."""
    most_parts: Callable[[int], int] = lambda size: MOST_PARTS
    explanation: Callable[[Model[Dynamics], str], Outcome] | None = None
    needs: str = "orders"
    """A feature without which the rule adds nothing."""


def _lazily(module: str, name: str = "prove") -> Prover:
    """Most models need few of the searches, and importing one costs as much as a small proof."""

    def attempt(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
        prover: Prover = getattr(importlib.import_module(f"fracverify.{module}"), name)
        return prover(model, claim, thorough=thorough)

    return attempt


def _why_no_lyapunov(model: Model[Dynamics], claim: str) -> Outcome:
    from fracverify.search.lyapunov.strategy import explanation

    return explanation(model, claim)


def _by_global_stability(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    evidence = prove(model, "stable", thorough=thorough).given
    return judge(model, claim, {"rule": "global-stability", "stable": evidence})


def _with_no_evidence(rule: str) -> Strategy:
    return Strategy(rule, lambda model, claim, *, thorough: judge(model, claim, {"rule": rule}))


def _from_stable(model: Model[Dynamics], claim: str, *, thorough: bool) -> Outcome:
    stable = decide(model, "stable") if thorough else prove(model, "stable", thorough=False)
    if stable.verdict == "unknown":
        return unknown(claim, stable.statement, stable.miss)
    return judge(model, claim, {"rule": "exponential", "stable": stable.given})


STRATEGIES = (
    Strategy("spectrum", by_spectrum, most_parts=lambda size: 1 + 1024 // max(16, size**2)),
    Strategy("linearisation", by_linearisation),
    Strategy("equal-nodes", _lazily("search.equal_nodes"), most_parts=lambda size: 8),
    Strategy("network", norms.prove),
    _with_no_evidence("long-memory"),
    _with_no_evidence("adaptive"),
    Strategy("controlled", _lazily("search.control")),
    Strategy("settling", _lazily("search.control", "prove_settling")),
    Strategy("distributed", _lazily("search.distributed"), needs="distributed"),
    Strategy("nonlinear-jumps", _lazily("search.nonlinear_jumps"), needs="impulses.formulas"),
    Strategy("exponential", _from_stable),
    Strategy("finite-time", _lazily("search.finite_time")),
    Strategy("switching", _lazily("search.switching")),
    Strategy("memristive-stability", _lazily("families.memristive.search", "prove_any_kind")),
    Strategy("postnikov", _lazily("search.postnikov")),
    Strategy("frequency", _lazily("search.frequency")),
    Strategy("global-stability", _by_global_stability, True, most_parts=lambda size: 1),
    Strategy("bounded-drive", _lazily("search.bounded_drive"), is_costly=True, most_parts=lambda size: 1),
    Strategy(
        "lyapunov",
        _lazily("search.lyapunov.strategy"),
        True,
        _lazily("search.lyapunov.strategy", "prove_globally"),
        lambda size: 12,
        _why_no_lyapunov,
    ),
)
"""The cheapest first."""
_MAIN_RULES = (
    *("network", "distributed", "linearisation", "controlled", "settling", "adaptive"),
    *("exponential", "finite-time", "nonlinear-jumps"),
)
"""Those whose failure says most about a model. The others serve special cases."""
_BY_SLOPES = ("network", "postnikov", "frequency")
_LOOP_FIRST_FROM = 17
_UNTUNED = Strategy("network", functools.partial(norms.prove, tuned=False))


def decide(model: Model[Dynamics], claim: str) -> Outcome:
    preferred, tried = model.preferred_rule(claim), dict[Strategy, Outcome]()
    ordered = sorted(STRATEGIES, key=lambda each: each.rule != preferred)
    early = _covering(
        model, claim, (each for each in ordered if not each.is_costly or each.rule == preferred)
    )
    outcome = _first_verdict(model, claim, early, tried, thorough=True)
    if outcome and outcome.verdict == "refuted":
        # A named value, or a list of the equilibria, tells a reader more.
        return refute(model, claim) or outcome
    if outcome := outcome or refute(model, claim):
        return outcome
    strategies = list(_covering(model, claim, ordered))
    outcome = _first_verdict(
        model, claim, [each for each in strategies if each not in tried], tried, thorough=True
    )
    for each in () if outcome else strategies:
        if outcome := by_cases(model, claim, each.on_parts or each.attempt, each.most_parts(model.form.size)):
            break
    return outcome or _explanation(model, claim, tried, _gap(model, claim))


def prove(
    model: Model[Dynamics], claim: str, *, thorough: bool = True, only: Collection[str] = ()
) -> Outcome:
    """If not `thorough`, any proof will do, and a plain network is spared the costly strategies."""
    preferred, tried = model.preferred_rule(claim), dict[Strategy, Outcome]()
    ordered = [each for each in STRATEGIES if each.rule in only or not only]
    strategies: Iterable[Strategy] = (
        sorted(ordered, key=lambda each: each.rule != preferred)
        if thorough
        else _promising(model, claim, ordered)
    )
    outcome = _first_verdict(model, claim, _covering(model, claim, strategies), tried, thorough=thorough)
    if outcome and outcome.verdict == "proved":
        hints()[prove, claim] = outcome.given["rule"]
        return outcome
    closest = outcome or _closest(model, claim, tried)
    return unknown(claim, closest.statement, closest.miss) if closest else unknown(claim, _gap(model, claim))


def _promising(model: Model[Dynamics], claim: str, strategies: list[Strategy]) -> Iterator[Strategy]:
    """Without those that floats rule out. In a large network, the loop rules come before tuned norms."""
    subject, late = model.about(claim), list[Strategy]()
    is_large = subject.form.size >= _LOOP_FIRST_FROM and is_network(subject.form) and claim != "bounded"
    by_loop = is_large and any(_covering(model, claim, (s for s in strategies if s.rule == "frequency")))
    is_hopeless = functools.cache(lambda: has_unstable_slopes(subject, claim))
    # Where the last model of a scan needed a Postnikov function, the norms are likely to fail.
    needed = not is_large and hints().get((prove, claim)) == "postnikov"
    for each in sorted(strategies, key=lambda each: each.rule != "postnikov") if needed else strategies:
        if each.rule in _BY_SLOPES and is_hopeless():
            continue
        if by_loop and each.rule in ("network", "controlled"):
            late.append(each)
            yield from [_UNTUNED] * (each.rule == "network")
            continue
        yield each
        if by_loop and each.rule == "frequency":
            from fracverify.search.frequency import has_too_much_gain

            is_futile = will_split() if model.ranges else has_too_much_gain(model, claim)
            yield from () if is_futile and subject.form.is_steady else late


def _covering(model: Model[Dynamics], claim: str, strategies: Iterable[Strategy]) -> Iterator[Strategy]:
    """One at a time, so that a proof loads no later rule."""
    form = model.about(claim).form
    for strategy in (each for each in strategies if each.needs in form.features()):
        rule = plugins.load("checker.rules", strategy.rule).RULE
        if claim in rule.claims and isinstance(form, rule.form) and form.features() <= rule.covers:
            yield strategy


def _gap(model: Model[Dynamics], claim: str) -> str:
    """What the main rules do not cover."""
    subject = model.about(claim)
    present = subject.derived("features", subject.form.features)
    rules = (plugins.load("checker.rules", each.rule).RULE for each in STRATEGIES if each.rule in _MAIN_RULES)
    gap = min(
        (present - rule.covers for rule in rules if claim in rule.claims), key=len, default=frozenset[str]()
    )
    return f"no general rule for `{claim}` covers {in_words(gap)}" if gap else ""


def _first_verdict(
    model: Model[Dynamics],
    claim: str,
    strategies: Iterable[Strategy],
    tried: dict[Strategy, Outcome],
    *,
    thorough: bool,
) -> Outcome | None:
    """If `thorough`, a proof with no envelope gives way to one with an envelope, unless it is preferred."""
    bare, preferred = None, model.preferred_rule(claim)
    for strategy in strategies:
        if (
            strategy.is_costly
            and strategy.rule != preferred
            and (bare or (not thorough and (_is_plain(model) or _is_only_too_wide(model, claim))))
        ):
            continue
        tried[strategy] = outcome = strategy.attempt(model, claim, thorough=thorough)
        if outcome.verdict == "proved" and thorough and not outcome.envelope and strategy.rule != preferred:
            bare = bare or outcome
        elif outcome.verdict != "unknown":
            return outcome
    return bare


def _is_only_too_wide(model: Model[Dynamics], claim: str) -> bool:
    """Whether the linearisation proves the middle of the ranges, so that narrower ones will do."""
    if claim != "locally-stable" or not model.ranges:
        return False
    middle = model.derived(_is_only_too_wide, lambda: by_linearisation(model.at(), claim, thorough=False))
    return middle.verdict == "proved"


def _is_plain(model: Model[Dynamics]) -> bool:
    """Whether slopes say all that there is to say of each nonlinearity, as they do of tanh but not of sin."""
    form, box = model.form, {**model.ranges, "x": REAL_LINE}
    functions = {function for term in form.terms for function in term.activation}
    try:
        spans = [slope_range(function, "x", box) for function in functions if not form.classes]
    except DECLINED:
        return False
    return not (form.remainder or (form.behaviour and not form.amplification)) and all(
        span.is_finite and not span.lo < 0 < span.hi for span in spans
    )


def _closest(model: Model[Dynamics], claim: str, tried: dict[Strategy, Outcome]) -> Outcome | None:
    """The preferred attempt; else the last that says by how much it missed; else that of the norms."""

    def rank(strategy: Strategy) -> tuple[bool, ...]:
        is_preferred = strategy.rule == model.preferred_rule(claim) and strategy.explanation is not None
        outcome = tried[strategy]
        return is_preferred, outcome.miss is not None, bool(outcome.statement), strategy.rule in _MAIN_RULES

    return tried[max(reversed(tried), key=rank)] if tried else None


def _explanation(model: Model[Dynamics], claim: str, tried: dict[Strategy, Outcome], gap: str) -> Outcome:
    closest = _closest(model, claim, tried)
    if closest is None or (
        gap and closest.miss is None and not is_linear(model, claim) and not model.form.lyapunov
    ):
        return unknown(claim, gap)
    explain = next(strategy.explanation for strategy, outcome in tried.items() if outcome is closest)
    closest = explain(model, claim) if explain else closest
    exact, form = tried.get(STRATEGIES[0]), model.form
    if exact and exact is not closest and not explain and is_linear(model, claim):
        noun = "characteristic roots" if form.has_delays or form.impulses else "eigenvalues"
        return unknown(claim, f"By {noun}: {exact.statement}. By norms: {closest.statement}", closest.miss)
    return closest
