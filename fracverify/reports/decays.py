"""From the scalar inequality for V to a bound on V: a text for each envelope rule."""

from fracverify.checker.decay.inequality import Decay, Inequality
from fracverify.checker.decay.rules import decay_of
from fracverify.checker.decay.timing import Timing
from fracverify.checker.evidence import Evidence
from fracverify.checker.rule import Ledger
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.values import LARGEST_SHOWN

_PROFILE = (
    r"We show $V \le u_r (V_0 E + \sigma/(\lambda u_{\max}))$ by induction, where $r$ counts the steps "
    r"since the last impulse. The profile $u = #$ starts at $r = 0$, and lies between $u_{\min}$ and "
    r"$u_{\max}$. A free step has $(1 + c) V \le \mem V + b V^* + \sigma$. Split each past value of $E$ "
    r"into the present one and a nonnegative rest; those rests mix to $\lambda E$. Let $\mem_u$ bound the "
    r"mix of the past values of $u$, and $u_{\last}$ its value before an impulse. "
)
_RULES = {
    "comparison": (
        r"Put $B = V_0 E{radius}$. By the conditions, $D B \ge -c B{forcing}$. Suppose that on some $[0, "
        r"t_1]$ the maximum $\varepsilon$ of $V - B$ is positive, and is reached at $t$. Then $D V \ge D "
        r"B$ there, by Lemma @@maximum, while @scalar gives $D V \le D B - {net} \varepsilon$. So $V \le "
        "B$."
    ),
    "finitely-many": (
        "Between impulses, $V$ stays under any positive multiple of $E$ that it starts under, plus "
        r"$\sigma/(c - b)$ or more: at a positive maximum of the excess, Lemma @@maximum would contradict "
        "@scalar. Each of the finitely many impulses multiplies that bound by at most {factor}."
    ),
    "runs": (
        r"At most $m$ impulses come in a row. Let $k_0 = \max(1, \mu)^m$, $k_1 = \max(1, \mu (1 + "
        r"\lambda))^m$ and $\rho_0 = \sigma/(1 + c - k_0 (1 + b))$. If $V \le V_0 E + \rho_0$ at the free "
        r"steps so far, then $V \le k_1 V_0 E + k_0 \rho_0$ at all steps so far. The next free step has "
        r"$(1 + c) V \le \mem V + b V^* + \sigma$, and $\mem E \le (1 + \lambda) E$, so the induction "
        "goes on."
    ),
    "phases": _PROFILE
    + "The mix is taken with the weights folded by the period. The conditions close the induction.",
    "ages": _PROFILE
    + r"All that lies before the last impulse counts as $u_{\max}$. The conditions close the induction.",
    "bounded-gaps": (
        "The gaps lie in $[t_1, t_2]$, and the derivative restarts at each impulse $t_k$. At the time "
        r"$s$ after it, @scalar gives $V \le V(t_k^+) E_c(s) + h \sup (b V^* + \sigma)$, where $h$ bounds "
        r"the solution of $D y = 1 - c y$ from $y(0) = 0$ up to $t_2$. Let $A \ge \max(1, E_c(t_2))$ and "
        r"$q \ge \mu \max(E_c(t_1), E_c(t_2))$. Let $K = A/(E(t_2) - h b \kappa)$, or $K = 1$ if $b = 0$ "
        r"and $\lambda \le c$. By the conditions and Lemma @@decay, induction over the gaps keeps $V$ "
        "under $V_0 E$ just after each impulse, and under $K V_0 E$ between them, up to a multiple of "
        r"$\sigma$."
    ),
    "long-gaps": (
        "The gaps are at least $t_1$, and the derivative restarts at each impulse. Over a gap $s$ and "
        r"its jump, $V$ is multiplied by at most $\mu E_c(s)$, up to a multiple of $\sigma$. So by Lemma "
        r"@@decay it is enough that $\mu E_c(s) \le E(s)$ for $s \ge t_1$. Both sides fall, so up to the "
        "time $T$ that is tested on stretches $[s_1, s_2]$. Beyond $T$ it follows from bounds on the two "
        r"tails. Let $q \ge \max(1, \mu) E_c(t_1)$."
    ),
    "no-rate": (
        "Comparison with a constant keeps $V$ bounded; let $L$ be its upper limit. The times that the "
        r"lags read tend to infinity, so in the end $V^* \le L + \varepsilon$. Comparison with a slow "
        r"power law, by Lemmas @@maximum and @@power, then gives $L \le (b (L + \varepsilon) + \sigma)/c$ "
        r"for every $\varepsilon > 0$. So $L \le \sigma/(c - b)$."
    ),
}
_RADII = {
    "bounded-gaps": r" That multiple is $\rho = g \sigma/(1 - g b)$, with $g = h (1 + A \mu/(1 - q))$.",
    "long-gaps": r" Then $\rho = \max(1, \mu) \sigma/(c (1 - q))$.",
}
_JUMPS = {
    "continuous": (
        r" A jump with $\mu \le 1$ cannot raise $V - B$, and a restart only raises $D B$, as $B$ falls."
    ),
    "discrete": r" No impulse reaches that maximum, since $\mu < 1$ and $\mu B(t - 1) \le B(t)$.",
}


def bound(proof: Proof, given: Inequality, timing: Timing, evidence: Evidence) -> Decay:
    """After the display `scalar`."""
    rate, decay = decay_of(given, timing, evidence, ledger := Ledger(), slow=True)
    rule, schedule, facts = evidence.text("rule"), timing.schedule, []
    start = "Let $V_0$ be the supremum of $V$ over the history. " if given.b else "Let $V_0 = V(0)$. "
    if decay.power:
        proof.say(
            start
            + r"Let $E(t) = (1 + t/T)^{-\beta}$, and $E = 1$ before 0. With $T$ as below, Lemma @@power "
            r"gives $D E \ge -\lambda E$ at every order of the model."
            + r" Each lag reads a time from $q t - \tau$ on, so $E^* \le \kappa E$ with $\kappa = ((1 + "
            r"\tau/T)/q)^\beta$." * bool(given.b)
        )
    elif rate:
        proof.say(
            start
            + r"Let $E = E_\lambda$, which falls to 0 by Lemma @@decay."
            + r" No lag exceeds $\tau$, so with $E = 1$ before 0 that lemma gives $E^* \le \kappa E$ for "
            r"$\kappa = 1/E(\tau)$."
            * bool(given.b)
            + " Each condition is tested at the worst order in its range." * (not timing.order.is_point)
        )
        facts = [equality(math(r"E(\tau)"), timing.decay(rate, timing.lag).lower)] * bool(given.b)
    text = _RULES[rule]
    if rule == "comparison":
        net = "(c - b)" if given.b else "c"
        forcing = " + b B^*" * bool(given.b) + r" + \sigma" * bool(given.sigma)
        text = text.format(radius=rf" + \sigma/{net}" * bool(given.sigma), forcing=forcing, net=net)
        text += _JUMPS[timing.time] * bool(schedule)
    else:
        grown = r"\max(1, \mu (1 + \lambda))" if timing.time == "discrete" else r"\max(1, \mu)"
        text = text.replace("{factor}", r"$1 + \mu$" if timing.keeps else f"${grown}$")
        text += _RADII.get(rule, "") * bool(given.sigma)
        text += " Here $b = 0$." * (not given.b and rule != "long-gaps") + r" Here $\sigma = 0$." * (
            not given.sigma
        )
        text = text.replace(r"$b = 0$. Here $\sigma = 0$", r"$b = \sigma = 0$").replace(
            r" - h b \kappa" * (not given.b), ""
        )
    if (
        schedule
        and rule in ("phases", "ages", "bounded-gaps", "long-gaps")
        and not schedule.gap.covers(schedule.first)
    ):
        text += (
            " The first impulse may come after a gap unlike the others, which the constants below allow for."
        )
        proof.is_outline = True
    proof.is_outline |= rule == "long-gaps" or timing.keeps
    profile = evidence.numbers("profile") if "profile" in evidence else []
    proof.is_outline |= len(profile) > LARGEST_SHOWN
    proof.say(text, profile)
    proof.say("The numbers are")
    new = {name: value for name, value in ledger.constants.items() if (name, value) not in proof.printed}
    proof.show(*(proof.value(name, value) for name, value in new.items()), *facts)
    proof.conditions(ledger.conditions, "and the conditions are:")
    if rate:
        proof.say("Hence")
        radius = [proof.value("rho", decay.radius)] * bool(decay.radius)
        proof.show(
            r"V(t) \le C V_0 E(t)" + r" + \rho" * bool(radius),
            proof.value("C", decay.gain),
            *radius,
            label="bound",
        )
    return decay
