"""A proof by a convex Lyapunov function."""

from fractions import Fraction
from typing import Any

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.lyapunov.conclusion import for_the_norm
from fracverify.checker.lyapunov.subject import argument_of
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.models.claims import CLAIMS
from fracverify.models.model import Model
from fracverify.reports import decays
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math
from fracverify.reports.proofs import Proof, equality

_STRICT = (
    r"The checker decides that $\nabla V \cdot D e < 0$ wherever $e \ne 0$ and no delayed value of $V$ is "
    "above the present one. By Lemmas @@convexity and @@maximum, $V$ never passes its supremum over the "
    r"history. Suppose that its upper limit $L$ were positive. By compactness there are $\delta, \eta > "
    r"0$ such that, in the end, $D V \le -\eta$ wherever $V \ge L - \delta$. Then $V$ stays under $L - "
    r"\delta$ plus a slow power law, by Lemma @@power, which is a contradiction. So $V \to 0$."
)
_SLOW = (
    "The checker decides that $V$ falls at least as its power $p = #$, with $c = #$, as stated below. By "
    "Lemmas @@convexity and @@maximum, a multiple of a power law as in Lemma @@power then bounds $V$."
)
_RAZUMIKHIN = (
    r"Let $E = E_\lambda$, and let no lag exceed $\tau$. Suppose that the norm $\sqrt{V}$ first meets a "
    r"multiple of $E$ that starts above its history. By Lemma @@decay, $V^* \le V/E(\tau)^2$ there. So by "
    r"the condition below $D \sqrt{V} < -\lambda \sqrt{V}$, against Lemma @@maximum. Hence $V \le V_0 "
    "E^2$, where $V_0$ is the supremum of $V$ over the history."
)


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    argument = argument_of(model, outcome.claim, evidence, Ledger())
    error = "the state minus the centre named above, if any" if outcome.claim == "bounded" else ""
    if is_by_pairs := outcome.claim == "stable" and "point" not in evidence:
        error = "the difference of two solutions"
    function = formula(argument.text)
    proof.say(
        "Let $e$ be #. The following function is convex where it is finite, and positive except at $e = 0$."
        + " In it each state stands for its entry of $e$." * (argument.of_the_state is None),
        error or CLAIMS[outcome.claim].error.value,
    )
    proof.show(math("V = #", function if isinstance(function, Math) else argument.text))
    if "strict" not in evidence:
        _proportionally(proof, model, evidence, is_quadratic=argument.is_quadratic)
    elif "p" in (strict := evidence.part("strict")):
        proof.is_outline = True
        proof.say(_SLOW, strict.number("p"), strict.number("c"))
    else:
        proof.say(_STRICT)
    if "least" in evidence:
        proof.say(
            r"Since $m \|e\|^# \le V \le M \|e\|^#$, a bound on $V$ is one on $\|e\|$.",
            *[2 if argument.is_quadratic else evidence.number("degree")] * 2,
        )
        proof.show(proof.value("m", evidence.number("least")), proof.value("M", evidence.number("most")))
    if argument.local is not None:
        proof.say(
            "All this is decided on the set where $V$ is at most the level $#$. From the starts in the "
            "statement the bound, whose gain for $V$ is $K$, keeps $V$ below that level. So no solution "
            "leaves the set.",
            argument.local.level,
        )
    if is_by_pairs:
        proof.say(
            "As $b < c$, the right side is strongly monotone on constant states, so it has exactly one zero."
        )
    inequalities = [
        each for each in outcome.conditions if each.formula.startswith(("D(V) <= -c*V", "V(G*e)"))
    ]
    proof.printed.update(inequalities if "strict" not in evidence else ())
    proof.constants(outcome.constants)
    proof.conditions(
        [each for each in outcome.conditions if "Newton" not in each.meaning],
        "The checker decides these by exact semidefinite tests, or with the solver z3:",
    )


def _proportionally(proof: Proof, model: Model[Any], evidence: Evidence, *, is_quadratic: bool) -> None:
    timing, decay = timing_for(model), evidence.part("decay")
    mu = evidence.number("mu") if timing.schedule else Fraction(0)
    given = Inequality(
        evidence.number("c"), sum(evidence.numbers("b"), Fraction(0)), evidence.number("sigma"), mu
    )
    proof.say(
        "Bound each coefficient by its range and each other function by its sector, so that $D e$ is a "
        r"polynomial. The checker decides that $\nabla V \cdot D e$ is at most the right side below, for "
        "all errors and all such values. So by Lemma @@convexity,"
    )
    scalar = r"D V \le -c V" + " + b V^*" * bool(given.b) + r" + \sigma" * bool(given.sigma)
    numbers = [proof.value(name, value) for name, value in vars(given).items() if value or name == "c"]
    proof.show(scalar, *[r"V(t_k^+) \le \mu V(t_k^-)"] * bool(timing.schedule), *numbers, label="scalar")
    if given.b:
        proof.say("where $V^*$ is the supremum of $V$ over the times that the lags read.")
    if decay.text("rule") == "razumikhin":
        proof.say(_RAZUMIKHIN)
        proof.show(equality(math(r"E(\tau)"), timing.decay(decay.number("rate"), timing.lag).lower))
        return
    if is_quadratic and (norm := for_the_norm(given)):
        excess = r"\max(\sqrt{V} - \sqrt{\sigma/c}, 0)" if given.sigma else r"\sqrt{V}"
        proof.say(
            f"The function ${excess}$ is convex too. It obeys @scalar with no constant term, half of $c$, "
            f"and the root "
            r"of any $\mu$. Up to the bound $C V_0 E$ below, the letters stand for that function and its "
            "constants."
        )
        given = norm
    decays.bound(proof, given, timing, decay)
