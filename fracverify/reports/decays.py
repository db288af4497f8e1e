"""From the scalar inequality for V to a bound on V: the numbers for each envelope rule's lemma."""

from dataclasses import dataclass
from fractions import Fraction

from fracverify.checker.decay.inequality import Decay, Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Timing
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Condition, Ledger
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.values import LARGEST_SHOWN, near
from fracverify.special.enclosures import response_enclosure

_LEMMAS = {
    "comparison": "@@halanay-inequality",
    "finitely-many": "@@finitely-many-impulses",
    "runs": "@@runs-of-impulses",
    "phases": "@@periodic-impulses",
    "ages": "@@ages-of-the-last-impulse",
    "bounded-gaps": "@@bounded-gaps",
    "long-gaps": "@@long-gaps",
    "no-rate": "@@no-rate",
}
_IN_THE_LEMMAS = {"t1": "theta1", "t2": "theta2", "k0": "K0", "k1": "C", "u_max": "U", "u_0": ""}
"""The checker's names that a lemma has another letter for, or does without."""
_FORMULAS = {"t2": "theta2", "k1": "C", "u_max": "U", "mem_u": "m_r"}


def bound(proof: Proof, given: Inequality, timing: Timing, evidence: Evidence, lemma: str = "") -> Decay:
    """After the display `scalar`. It labels the result `bound`. A `lemma` replaces the rule's own."""
    rate, decay = decay_of(given, timing, evidence, ledger := Ledger(), slow=True)
    rule = evidence.text("rule")
    is_general = bool(lemma) or not (timing.keeps or rule.endswith("gaps"))
    facts = _decay_function(proof, given, timing, rate, decay, is_general) if rate else []
    lemma = lemma or ("@@finitely-many-kept-jumps" if timing.keeps else _LEMMAS[rule])
    zero = ["b"] * (not given.b) + [r"\sigma"] * (not given.sigma)
    proof.say(f"We apply Lemma {lemma}, with " + (f"${' = '.join(zero)} = 0$ and" if zero else "the numbers"))
    named = {_IN_THE_LEMMAS.get(name, name): value for name, value in ledger.constants.items()}
    new = {name: value for name, value in named.items() if name and (name, value) not in proof.printed}
    proof.printed.update(ledger.constants.items())
    case = _Case(proof, given, timing, evidence, rate, ledger)
    proof.show(*(proof.value(name, value) for name, value in new.items()), *facts, *case.numbers(rule))
    proof.conditions(map(_reworded, ledger.conditions), "Its conditions hold:")
    proof.printed.update(ledger.conditions)
    case.remarks(rule)
    if not rate:
        proof.say(r"So $\limsup V \le \sigma/(c - b)$." if given.sigma else "So $V$ tends to 0.")
        return decay
    proof.say("Hence")
    radius = [proof.value("rho", decay.radius)] * bool(decay.radius)
    inequality = r"V(t) \le C V_0 E(t)" + r" + \rho" * bool(radius)
    proof.show(inequality, proof.value("C", decay.gain), *radius, label="bound")
    return decay


def jump(timing: Timing) -> list[str]:
    """What the scalar inequality says of an impulse, if there are any."""
    before = r"V(t_k) \le \mu V(t_k - 1)" if timing.time == "discrete" else r"V(t_k^+) \le \mu V(t_k^-)"
    return [before] if timing.schedule and not timing.keeps else []


def _decay_function(
    proof: Proof, given: Inequality, timing: Timing, rate: Fraction, decay: Decay, is_general: bool
) -> list[Math]:
    """Says what E is, and gives the values that the conditions use. A general lemma takes any such E."""
    start = "Let $V_0$ be the supremum of $V$ over the history. " if given.b else "Let $V_0 = V(0)$. "
    if decay.power:
        proof.say(
            start + r"Let $E(t) = (1 + t/T)^{-\beta}$, where $\nu T^{-\alpha} \le \lambda$ and $\beta \le "
            r"\alpha$ at "
            r"every order of the model. By Lemma @@power this is a decay function with the rate $\lambda$."
            + r" Each lag reads a time from $q t - \tau$ on, so $\kappa = ((1 + \tau/T)/q)^\beta$."
            * bool(given.b)
        )
        return []
    general = (
        r"By Lemma @@decay, $E$ meets Definition @@decay-function"
        + r", with $\kappa = 1/E(\tau)$" * bool(given.b)
        + ". "
    )
    proof.say(
        start
        + r"Let $E = E_\lambda$. "
        + r"No lag exceeds $\tau$. " * bool(given.b)
        + general * is_general
        + "Each value of $E$ below is the worst over the range of the order." * (not timing.order.is_point)
    )
    return [equality(math(r"E(\tau)"), timing.decay(rate, timing.lag).lower)] * bool(given.b)


def _reworded(condition: Condition) -> Condition:
    text = condition.formula
    for name, letter in _FORMULAS.items():
        text = text.replace(name, letter)
    return Condition(
        condition.meaning.replace("from t1 to T", "up to T"),
        text,
        condition.left,
        condition.relation,
        condition.right,
    )


@dataclass(frozen=True)
class _Case:
    """What a lemma needs to know of the impulses, beyond the checker's constants."""

    proof: Proof
    given: Inequality
    timing: Timing
    evidence: Evidence
    rate: Fraction
    ledger: Ledger

    def numbers(self, rule: str) -> list[Math]:
        if (schedule := self.timing.schedule) is None:
            return []
        if rule == "finitely-many":
            return [math("N = #", schedule.count)]
        if rule == "bounded-gaps":
            longest = schedule.gap.upper
            kept = equality(math("E(\\theta_2)"), self.timing.decay(self.rate, longest).lower)
            return [kept, equality(math("E_c(\\theta_2)"), self.timing.decay(self.given.c, longest).upper)]
        if rule not in ("phases", "ages"):
            return []
        profile = self.evidence.numbers("profile")
        self.proof.lacks_data |= len(profile) > LARGEST_SHOWN
        times = (
            [math("f = #", schedule.first)]
            if rule == "phases"
            else [math("\\theta_1 = #", schedule.gap.lo), math("\\theta_2 = #", schedule.gap.hi)]
        )
        return [math("n = #", len(profile)), *times, math("u = #", profile)]

    def remarks(self, rule: str) -> None:
        proof, schedule = self.proof, self.timing.schedule
        if schedule is None:
            return
        if rule in ("phases", "ages"):
            proof.say(r"Here $u_{\last}$ is the largest $u_r$ that can come before an impulse.")
        if rule in ("ages", "long-gaps") and schedule.first.lo < schedule.gap.lo:
            proof.say("The first impulse may come before $\\theta_1$, which costs the factor in that lemma.")
        if rule == "long-gaps":
            self._tails()
        if rule == "bounded-gaps" and not schedule.gap.covers(schedule.first):
            first, c = schedule.first.upper, self.given.c
            proof.say("The first impulse comes by the time $f$, so Lemma @@first-gap widens the bound, with")
            proof.show(
                math("f = #", first),
                equality(math("A_0"), max(Fraction(1), self.timing.decay(c, first).upper)),
                equality(math("h_0"), response_enclosure(self.timing.order, c, first).upper),
                equality(math("E(f)"), self.timing.decay(self.rate, first).lower),
            )

    def _tails(self) -> None:
        constants = self.ledger.constants
        opening = r"It remains to show $\mu E_c(s) \le E(s)$ for $s \ge \theta_1$. "
        if self.given.mu <= 1:
            self.proof.say(opening + r"We may raise $\mu$ to 1, and then this follows from $\lambda \le c$.")
        elif self.timing.order.lo == 1:
            self.proof.say(
                opening + r"At order 1, $E_c/E$ does not rise, so the test at $s = \theta_1$ is enough."
            )
        else:
            covered = (
                r" Both sides fall, so before $T$ it follows from $\mu E_c(s_1) \le E(s_2)$ on stretches "
                "$[s_1, s_2]$ that cover $[\\theta_1, T]$. The tightest of them is shown above."
            )
            self.proof.say(
                opening
                + r"From $T \approx #$ on, Lemma @@ordered-tails gives it."
                + covered * ("s1" in constants),
                near(constants["T"]),
            )
