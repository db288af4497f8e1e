"""From the error's equation to one scalar inequality for a norm V."""

import numpy as np

from fracverify.checker.enclosures import Coupling
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.arithmetic import EXACT
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import corners, dissipation, has_plain_jump, read_p
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.network import witness_of
from fracverify.exact.matrices import Bounds, is_diagonal
from fracverify.models.claims import Error
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed, equality
from fracverify.reports.values import LARGEST_SHOWN

_MOST_CORNERS = 4


def error_system(proof: Proof, field: Field, error: str, *, forced: bool) -> None:
    """`forced` says whether the equation has a further term r."""
    lagged = r" + \sum_k U_k S_k e(t - \tau_k)" * bool(field.delayed)
    right = f"J e{lagged}{' + r' * forced}"
    proof.say(
        "Let $e$ be #. Write the change of each function as a slope times that of its argument. Then", error
    )
    amplified = bool(field.form.amplification)
    proof.show(f"D e = a ({right})" if amplified else f"D e = {right}", "J = J_0 + W S", label="error")
    matrices = "$S$ and each $S_k$ are diagonal matrices" if field.delayed else "$S$ is a diagonal matrix"
    proof.say(
        f"along solutions, where {matrices} of slopes, and $J_0$ holds all other present terms. "
        + "The amplification $a$ is diagonal. " * amplified
        + "A bounded activation counts as a part of $r$, with the slope 0. " * field.saturated
        + "A diagonal entry of $J_0$ may be lower than its bounds, which only helps. " * field.is_steep
        + (
            "At all times and states the entries have these values, or lie in these intervals:"
            if field.size <= LARGEST_SHOWN
            else "The checker encloses each entry over all times and states. They are too many to print."
        )
    )
    if field.size > LARGEST_SHOWN:
        return
    parts = [
        enclosed("J_0 =", field.base),
        enclosed("W =", field.main.weights),
        enclosed(r"S = \diag", field.main.slopes),
    ]
    for k, term in enumerate(field.delayed, 1):
        parts += [enclosed(f"U_{{{k}}} =", term.weights), enclosed(rf"S_{{{k}}} = \diag", term.slopes)]
    parts += [enclosed(r"a = \diag", field.amplification)] if amplified else []
    proof.show(*parts, label="data")


def inequality(proof: Proof, field: Field, error: Error, evidence: Evidence) -> Witness:
    """After `error_system`. It labels the inequality `scalar`."""
    witness = witness_of(field, error, evidence, ledger := Ledger())
    norm, given = evidence.text("norm"), witness.inequality
    if error is Error.STATE and field.size <= LARGEST_SHOWN:
        proof.say(r"The term $r$ counts within the following bounds, whose moduli are $\overline{r}_i$:")
        proof.show(enclosed("r =", field.offset))
    elif error is Error.STATE:
        proof.say(r"Let $\overline{r}_i$ bound the modulus of what counts of $r_i$.")
    if field.timing.schedule:
        proof.say(
            f"At an impulse, $e$ {'changes by' if field.timing.keeps else 'becomes'} $G e$, apart from "
            f"what is added."
        )
        proof.show(*([enclosed("G =", field.jump)] if field.size <= LARGEST_SHOWN else []))
    proof.lacks_data |= field.size > LARGEST_SHOWN
    if norm == "quadratic":
        _quadratic(proof, field, evidence, witness)
        proof.printed.update(ledger.conditions)
    else:
        (_sum if norm == "sum" else _max)(proof, field, evidence, witness)
        proof.conditions(ledger.conditions, "This needs:")
    proof.say(
        "So"
        + (r", with $\max(V - R, 0)$, which is convex too, in the place of $V$," if witness.floor else "")
    )
    jump = [r"V(t_k^+) \le \mu V(t_k^-)"] if witness.timing.schedule and not witness.timing.keeps else []
    scalar = r"D V \le -c V" + " + b V^*" * bool(given.b) + r" + \sigma" * bool(given.sigma)
    proof.show(scalar + r" - \eta" * ("pull" in proof.labels), *jump, label="scalar")
    if given.b:
        proof.say("where $V^*$ is the supremum of $V$ over the times that the lags read, up to the present.")
    return witness


def _sum(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    given = witness.inequality
    proof.say("Take the norm")
    proof.show(r"V = \sum_i p_i |e_i|", math("p = #", evidence.positive("p", field.size)))
    proof.say(
        r"Apply Lemma @@convexity to @error, with the subgradient $p_i \sign e_i$, and collect each $|e_j|$. "
        r"With each supremum over the bounds on the entries, the constants are"
    )
    column = r"\sup \sum_i p_i |%s|/p_j"
    definitions = {
        "c": (given.c, r"-\max_j \sup (J_{jj} + \sum_{i \ne j} p_i |J_{ij}|/p_j)"),
        "b": (given.b, r"\sum_k \max_j " + column % "(U_k S_k)_{ij}"),
        "sigma": (given.sigma, r"\sum_i p_i \overline{r}_i"),
        "mu": (given.mu, r"\max_j " + column % "G_{ij}"),
    }
    proof.show(*(proof.value(name, *each) for name, each in definitions.items() if each[0] or name == "c"))


def _max(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    given, keeps = witness.inequality, evidence.text("norm") == "keep"
    proof.say("Take the norm")
    proof.show(r"V = \max_i |e_i|/p_i", math("p = #", evidence.positive("p", field.size)))
    proof.say("With each supremum over the bounds on the entries, put")
    delayed = r"d_i = \sum_k \sum_j \sup |(U_k S_k)_{ij}| p_j/p_i" if field.delayed else "d_i = 0"
    proof.show(delayed, r"m_i = -\sup J_{ii} - \sum_{j \ne i} \sup |J_{ij}| p_j/p_i - d_i")
    a = "a_i " * bool(field.form.amplification)
    forced = bool(given.sigma or witness.floor)
    rate = r"-m_i V + d_i (V^* - V)" + r" + \overline{r}_i/p_i" * forced
    proof.say(
        f"At an entry $i$ that attains the maximum, Lemma @@convexity and @error bound "
        f"${'D |e_i|/p_i' if field.timing.mixed else 'D V'}$ by "
        f"${f'a_i ({rate})' if a else rate}$, where $V^* \\ge V$ is the supremum of $V$ over the lags. "
        + r"For $R$ as below, $\overline{r}_i/p_i \le m_i R$. " * bool(witness.floor and not keeps)
        + "Each $a_i$ is taken at its worse end. " * bool(a)
        + "That holds at the entry's own order, and the comparison below is made at that entry. "
        * field.timing.mixed
    )
    definitions = {
        "b": (given.b, rf"\max_i {a}d_i"),
        "c": (given.c, rf"{'b + ' * bool(given.b)}\min_i {a}m_i"),
        "sigma": (given.sigma, rf"\max_i {a}\overline{{r}}_i/p_i"),
        "R": (witness.floor or witness.reach or witness.floor, r"\max_i \overline{r}_i/(p_i m_i)"),
        "mu": (given.mu, r"\max_i \sum_j \sup |G_{ij}| p_j/p_i"),
    }
    if keeps:
        proof.say(
            "The impulses keep the memory, and their gains are diagonal and from 0 to 1. Such jumps at most "
            "double each entry's response to what it receives. So the bounds are those of a network with no "
            r"jumps in which all that an entry receives is doubled. Its margins $m_i$ are called $n_i$, and"
        )
    elif witness.reach is not None:
        proof.say(
            "The amplifications of two solutions differ. While one of them stays in an invariant box "
            r"$V \le R$, that costs each entry's rate a Lipschitz constant of $a_i$ times a bound on the "
            "bracket. Every solution approaches such a one. What is left is"
        )
    else:
        proof.say("The constants are")
    proof.is_outline |= (changed := keeps or witness.reach is not None)
    shown = ((name, *each) for name, each in definitions.items() if each[0] or name == "c")
    proof.show(*(proof.value(name, value, "" if changed else text) for name, value, text in shown))


def _quadratic(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    given, p = witness.inequality, read_p(evidence, field.size)
    is_small, by_vertices = field.size <= LARGEST_SHOWN, evidence.flag("vertices")
    pairs = corners(field, by_vertices) if is_small else []
    by_vertices &= len(pairs) != 1
    proof.say("Take the norm")
    proof.show(r"V = \sqrt{e^\top P e}", *([enclosed("P =", p)] if is_small else []))
    proof.say(
        r"Write $\hat{Z}$ for the middle of the bounds on any $Z$, and $\tilde{Z}$ for their half width. "
        r"For a positive diagonal $\Theta$, the inequality $2 y z \le \theta y^2 + z^2/\theta$ bounds $2 "
        r"e^\top P \hat{W} (S - \hat{S}) e$ by $e^\top (P X P + Y) e$, where"
    )
    proof.show(
        r"X = \hat{W} \tilde{S}^2 \Theta \hat{W}^\top",
        r"Y = \Theta^{-1}",
        _diagonal(r"\Theta", evidence, "multipliers", field),
    )
    if not field.main.slopes.radius.all():
        proof.say(r"except that $Y_{ii} = 0$ where $\tilde{S}_{ii} = 0$.")
    if "row_multipliers" in evidence and not (pairs and all(a.is_exact and b.is_exact for a, b in pairs)):
        proof.say(
            r"The other entries vary by at most $\Delta = \tilde{J}_0 + \tilde{W} \sup |S|$. In the same "
            r"way, that adds $\sum_j \Delta_{ij} u_i v_j$ to $X_{ii}$, and $\sum_i \Delta_{ij}/(u_i v_j)$ "
            "to $Y_{jj}$, with"
        )
        proof.show(
            *(
                math(f"{name} = #", evidence.positive(f"{side}_multipliers", field.size))
                for name, side in (("u", "row"), ("v", "column"))
            )
        )
    proof.say(
        r"With $\hat{J} = \hat{J}_0 + \hat{W} \hat{S}$, we get $e^\top P J e \le -c V^2$ if, in the "
        "semidefinite order,"
    )
    proof.show(
        r"M = 2 c P + P \hat{J} + \hat{J}^\top P + P X P + Y \le 0", proof.value("c", given.c), label="matrix"
    )
    if by_vertices:
        proof.say(
            "This is convex in $J_0$ and $W$, so it is enough to test it at each vertex of a polytope "
            "that holds them, where entries that share an uncertain quantity move together."
        )
    for base, weights in pairs if len(pairs) <= _MOST_CORNERS else ():
        matrix = -dissipation(base, Coupling(weights, field.main.slopes), evidence, EXACT, p.lo)
        top = np.linalg.eigvalsh(floats := Bounds(matrix, matrix).floats[0])[-1]
        at = [enclosed("J_0 =", base), enclosed("W =", weights)] if evidence.flag("vertices") else []
        proof.say("At one vertex," if by_vertices else "Here")
        proof.show(*at, math(r"M \approx #", floats), math(r"\max \eig M \approx #", float(f"{top:.3g}")))
    proof.is_outline |= len(pairs) > _MOST_CORNERS
    for k, part in enumerate(evidence.parts("delays", len(field.delayed)), 1):
        (gain,), own = part.positive("b", 1), f"_{{{k}}}"
        proof.say(
            f"Delayed term {k} has a gain of at most $b{own}$ in this norm, since for all values of its "
            f"entries"
        )
        tests: list[Math | str] = [rf"(U{own} S{own})^\top P U{own} S{own} \le b{own}^2 P"]
        if "S" in part:
            tests = [rf"U{own}^\top P U{own} \le Q{own}", rf"S{own} Q{own} S{own} \le b{own}^2 P"]
            tests.append(_diagonal(f"Q{own}", part, "S", field))
        proof.show(*tests, math(f"b{own} = #", gain))
    constants = [proof.value("b", given.b, r"\sum_k b_k")] * bool(given.b)
    constants += [proof.value("sigma", given.sigma)] * bool(given.sigma)
    if field.timing.schedule:
        is_plain = has_plain_jump(field, "P" not in evidence or is_diagonal(p.lo))
        constants.append(proof.value("mu", given.mu, r"\max_i \sup |G_{ii}|" * is_plain))
    proof.say(
        "Apply Lemma @@convexity to @error, with the subgradient $P e/V$, and use @matrix. "
        + "The Cauchy-Schwarz inequality bounds the other terms. " * bool(given.b or given.sigma)
        + r"Here $r^\top P r \le \sigma^2$. " * bool(given.sigma)
        + r"At an impulse, $G^\top P G \le \mu^2 P$. " * bool(field.timing.schedule)
        + "The constants are" * bool(constants)
    )
    proof.show(*constants)


def _diagonal(name: str, evidence: Evidence, key: str, field: Field) -> Math:
    return math(rf"{name} = \diag #", evidence.positive(key, field.size))


def equivalence(proof: Proof, witness: Witness) -> None:
    proof.say("The norm $V$ lies between two multiples of the Euclidean norm:")
    ends = (equality(math(name), end) for name, end in (("k_1", witness.least), ("k_2", witness.most)))
    proof.show(r"k_1 \|e\| \le V \le k_2 \|e\|", *ends)
