"""A proof by a convex Lyapunov function."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from fracverify.checker.decay.inequality import Inequality
from fracverify.checker.envelope import AnyEnvelope, PowerLaw
from fracverify.checker.evidence import Evidence
from fracverify.checker.kernel import Outcome
from fracverify.checker.lyapunov.argument import Argument
from fracverify.checker.lyapunov.conclusion import bound_of, for_the_norm
from fracverify.checker.lyapunov.strict import Descent
from fracverify.checker.lyapunov.subject import ABOUT_A_POINT, argument_of
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.lyapunov import timing_for
from fracverify.exact.intervals import Interval
from fracverify.expressions.polynomials import Polynomial
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Expr, Name, substitute
from fracverify.models.claims import CLAIMS
from fracverify.models.model import Model
from fracverify.reports import decays
from fracverify.reports.equilibria import checked
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math
from fracverify.reports.proofs import Proof, equality
from fracverify.reports.values import down, own, up

_LONGEST_FIELD = 400


def prove(proof: Proof, model: Model[Any], outcome: Outcome) -> None:
    model, evidence = model.about(outcome.claim), Evidence(outcome.evidence)
    argument = argument_of(model, outcome.claim, evidence, Ledger())
    error = CLAIMS[outcome.claim].error.value
    if is_by_pairs := outcome.claim == "stable" and "point" not in evidence:
        error = "the difference of two solutions"
    elif "strict" in evidence or outcome.claim in ABOUT_A_POINT:
        checked(proof, model, evidence)
        error = "the state minus that equilibrium"
    elif outcome.claim == "bounded" and any(centre := evidence.numbers("point")):
        proof.say("Take the centre $z = #$.", centre)
        error = "the state minus that centre"
    function = formula(argument.text)
    proof.say(
        "Let $e$ be #. The following function is convex where it is finite, and least at $e = 0$ alone."
        + (
            " In it each state stands for its entry of $e$."
            if argument.of_the_state is None
            else " We subtract its least value."
        ),
        error,
    )
    proof.show(math("V = #", function if isinstance(function, Math) else argument.text))
    if "strict" in evidence:
        _strictly(proof, argument, evidence.part("strict"), outcome.envelope)
    else:
        _proportionally(proof, argument, evidence)
    if "least" in evidence:
        proof.say(
            r"A bound on $V$ is one on $\|e\|$, since $m \|e\|^# \le V \le M \|e\|^#$ with",
            *[2 if argument.is_quadratic else evidence.number("degree")] * 2,
        )
        proof.show(proof.value("m", evidence.number("least")), proof.value("M", evidence.number("most")))
    if "least" in evidence and "strict" not in evidence and outcome.envelope is not None:
        proof.say(
            r"Solve for $\|e\|$, and use that roots are subadditive. If $K$ is the gain of the bound on "
            r"$V$, that in the statement is the root of $K M/m$."
            + " The radius is the root of the constant term of that bound over $m$."
            * bool(outcome.envelope.radius)
            + r" Going back from $e$ to the state adds $\|z\|$ times 1 plus the gain."
            * (outcome.claim == "bounded" and any(evidence.numbers("point")))
        )
    if argument.local is not None:
        proof.say(
            r"All this is decided on the set $V \le L = #$, on which the entries of $e$ are at most $#$ in "
            "modulus. The starts in the statement have $K V_0 < L$, where $K$ is the gain of the bound on "
            "$V$. "
            "So by Lemma @@sublevel-set their solutions stay in that set.",
            argument.local.level,
            list(argument.local.reach),
        )
    if is_by_pairs:
        proof.say(
            r"As $b < c$, Lemma @@one-equilibrium for the norm $\sqrt{V}$ gives exactly one equilibrium."
        )
    proof.say(
        "The checker decides each of these inequalities by an exact semidefinite test, or with the solver z3."
    )
    proof.printed.update(
        each
        for each in outcome.conditions
        if each.left is None or each.formula in ("0 < m", "m <= M", "b < c")
    )


def _strictly(proof: Proof, argument: Argument, evidence: Evidence, envelope: AnyEnvelope | None) -> None:
    descent = Descent(argument)
    _field(proof, argument, descent.field, descent.flow, descent.unknowns)
    impulses = " No impulse raises $V$." * bool(argument.model.form.impulses)
    if "p" not in evidence:
        proof.say(
            r"The gradient of $V$ times $D e$ is negative as @@strict-descent:a asks."
            + impulses
            + " So by Lemma "
            r"@@strict-descent, $V$ never passes its start, and $e \to 0$."
        )
        return
    proof.say(r"The gradient of $V$ times $D e$ is at most the right side below. So by Lemma @@convexity,")
    proof.show(
        r"D V \le -c V^p" + "/(1 + V)^{p - 1}" * evidence.flag("damped"),
        *(proof.value(name, evidence.number(name)) for name in "cp"),
    )
    proof.say("So Lemma @@slow-decay bounds $V$ by a power law." + impulses)
    if isinstance(envelope, PowerLaw):
        proof.say(
            "Take as $V_1$ the upper bound on $V$ at the distance $#$ from 0, which is the offset in the "
            "statement. "
            "Then $T = #$ serves, and the exponent in the statement is $\\beta$ over the degree of the "
            "bounds below.",
            envelope.offset,
            envelope.scale,
        )


def _field(
    proof: Proof,
    argument: Argument,
    field: Sequence[Expr],
    flow: Polynomial,
    unknowns: Mapping[str, Interval],
) -> None:
    """D e and the gradient of V times it, if they are short."""
    formulas = [*field, flow.to_expr()]
    if sum(len(to_text(each)) for each in formulas) > _LONGEST_FIELD:
        proof.say("The right side of $D e$ follows from the model, and is too long to print.")
        return
    used = [name for name in unknowns if any(name in each.names for each in formulas)]
    names: dict[str, Expr] = {
        name: Name(f"theta_{k}") for k, name in enumerate(used, 1) if not name.isidentifier()
    }
    others = sorted({name for each in formulas for name in each.names if name.startswith("the other ")})
    names |= {name: Name(f"{name.removeprefix('the other ')}_hat") for name in others}
    *rows, product = (substitute(each, names) for each in formulas)
    proof.say("With $e$ in the place of the state" + ", and hats for the other solution" * bool(others) + ",")
    proof.show(
        *(
            math("D # = #", Name(state), row)
            for state, row in zip(argument.model.form.states, rows, strict=True)
        ),
        math(r"\nabla V^\top D e = #", product),
        *(math(r"# \in #", names.get(name, Name(name)), _outwards(unknowns[name])) for name in used),
    )


def _outwards(span: Interval) -> Interval:
    low, high = (
        own(end, how) if isinstance(end, Fraction) else end for end, how in ((span.lo, down), (span.hi, up))
    )
    return Interval(low, high)


def _proportionally(proof: Proof, argument: Argument, evidence: Evidence) -> None:
    timing, decay = timing_for(argument.model), evidence.part("decay")
    mu = evidence.number("mu") if timing.schedule else Fraction(0)
    gains = evidence.numbers("b")
    given = Inequality(evidence.number("c"), sum(gains, Fraction(0)), evidence.number("sigma"), mu)
    proof.say(
        "Bound each coefficient by its range, and the change of each other function by its slopes, so that "
        "$D e$ is a polynomial in $e$ and in unknowns that lie in intervals."
    )
    _field(
        proof,
        argument,
        [each.to_expr() for each in argument.field],
        argument.flow,
        argument.relaxation.unknowns,
    )
    proof.say(
        "For all errors and all values of the unknowns, @@lyapunov-function:a holds"
        + ", with $b_j = #$ for the lags in turn" * (len(gains) > 1)
        + ". So by Lemma @@lyapunov-function,",
        gains,
    )
    scalar = r"D V \le -c V" + " + b V^*" * bool(given.b) + r" + \sigma" * bool(given.sigma)
    numbers = [proof.value(name, value) for name, value in vars(given).items() if value or name == "c"]
    proof.show(scalar, *decays.jump(timing), *numbers, label="scalar")
    if decay.text("rule") == "razumikhin":
        bound_of(given, timing, decay, ledger := Ledger(), as_norm=True)
        proof.say(r"Lemma @@razumikhin-bound gives $V \le V_0 E^2$ for $E = E_\lambda$, where")
        proof.constants(ledger.constants)
        proof.show(equality(math(r"E(\tau)"), timing.decay(decay.number("rate"), timing.lag).lower))
        proof.conditions(ledger.conditions, "since its condition holds:")
        return
    if argument.is_quadratic and (norm := for_the_norm(given)):
        excess = r"\max(\sqrt{V} - \sqrt{\sigma/c}, 0)" if given.sigma else r"\sqrt{V}"
        proof.say(
            f"By Lemma @@root-of-a-quadratic-function, ${excess}$ obeys @scalar with no constant term, "
            f"half of "
            r"$c$, and the root of any $\mu$. Up to the bound $C V_0 E$ below, the letters stand for that "
            r"function "
            "and its constants."
        )
        given = norm
    decays.bound(proof, given, timing, decay)
