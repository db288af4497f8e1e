"""From the error's equation to one scalar inequality for a norm V."""

import numpy as np

from fracverify.checker.enclosures import Coupling
from fracverify.checker.evidence import Evidence
from fracverify.checker.network.arithmetic import EXACT
from fracverify.checker.network.claims import adds
from fracverify.checker.network.field import Field
from fracverify.checker.network.quadratic import corners, dissipation, has_plain_jump, read_p
from fracverify.checker.network.weighted import rows_of
from fracverify.checker.network.witness import Witness
from fracverify.checker.rule import Ledger
from fracverify.checker.rules.network import witness_of
from fracverify.exact.balls import to_fraction
from fracverify.exact.matrices import Bounds, Rationals, is_diagonal
from fracverify.models.claims import Error
from fracverify.reports import decays
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math
from fracverify.reports.proofs import Proof, enclosed, equality
from fracverify.reports.values import LARGEST_SHOWN, near, own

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
    proof.lemmas.label("error-system")
    matrices = "$S$ and each $S_k$ are diagonal matrices" if field.delayed else "$S$ is a diagonal matrix"
    proof.say(
        f"along solutions, where {matrices} of slopes, and $J_0$ holds all other present terms. "
        + r"The $\tau_k$ are the model's lags, in their order. " * bool(field.delayed)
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
    main = [enclosed("W =", field.main.weights), enclosed(r"S = \diag", field.main.slopes)]
    parts = [
        enclosed("J_0 =", field.base),
        *(main if field.main.weights.magnitude.any() else [math("W = 0")]),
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
            f"At an impulse, $e$ {'changes by' if field.timing.keeps else 'becomes'} $G e$"
            + (", apart from what is added." if adds(field) else ".")
        )
        proof.show(*([enclosed("G =", field.jump)] if field.size <= LARGEST_SHOWN else []))
    proof.lacks_data |= field.size > LARGEST_SHOWN
    if norm == "quadratic":
        _quadratic(proof, field, evidence, witness)
        proof.printed.update(ledger.conditions)
    else:
        {"sum": _sum, "max": _max, "keep": _keep}[norm](proof, field, evidence, witness)
        proof.conditions(ledger.conditions, "This needs:")
    if norm == "keep":
        return witness
    proof.say("So" + (r", with $\max(V - R, 0)$ in the place of $V$," if witness.floor else ""))
    scalar = r"D V \le -c V" + " + b V^*" * bool(given.b) + r" + \sigma" * bool(given.sigma)
    proof.show(scalar + r" - \eta" * ("pull" in proof.labels), *decays.jump(witness.timing), label="scalar")
    if field.timing.mixed:
        proof.say("in the form for several orders of Definition @@scalar-inequality.")
    return witness


def _sum(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    _weighted(proof, r"V = \sum_i p_i |e_i|", evidence, field)
    proof.say("By Lemma @@sum-norm, applied to @error, the constants of @@sum-norm:a are")
    proof.show(*_constants(proof, witness))


def _max(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    _weighted(proof, r"V = \max_i |e_i|/p_i", evidence, field)
    proof.say("Apply Lemma @@max-norm to @error. The quantities of @@max-norm:a and @@max-norm:b are")
    if witness.reach is None:
        floor = [proof.value("R", witness.floor)] * bool(witness.floor)
        proof.show(*_margins(field, evidence), *_constants(proof, witness), *floor)
        return
    proof.show(*_margins(field, evidence), *_constants(proof, witness)[1:])
    proof.say(
        "The two solutions have different amplifications. Let one of them start in the box "
        r"$V \le R$, which no impulse leaves. Then Lemma @@varying-amplification gives the rate $c$ of "
        "@@varying-amplification:a, with"
    )
    slopes = Bounds.of(map(field.slopes, field.form.amplification[:LARGEST_SHOWN])).magnitude
    data = [enclosed(r"\ell =", Bounds(slopes, slopes)), enclosed("r =", field.offset)]
    proof.show(
        *data * (field.size <= LARGEST_SHOWN),
        proof.value("R", witness.reach),
        proof.value("c", witness.inequality.c),
    )


def _keep(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    _weighted(proof, r"V = \max_i |e_i|/p_i", evidence, field)
    proof.say(
        "The impulses keep the memory, so we use Lemma @@max-norm-with-kept-jumps. For @error, its margins "
        "@@max-norm-with-kept-jumps:a give"
    )
    proof.show(*_constants(proof, witness), *[proof.value("R", witness.floor)] * bool(witness.floor))
    if witness.floor:
        proof.say(r"Up to the bound $C V_0 E$ below, $V$ stands for $\max(V - R, 0)$.")


def _weighted(proof: Proof, definition: str, evidence: Evidence, field: Field) -> None:
    proof.say("Take the norm")
    proof.show(definition, math("p = #", evidence.positive("p", field.size)))


def _constants(proof: Proof, witness: Witness) -> list[Math]:
    """c comes first."""
    return [
        proof.value(name, value) for name, value in vars(witness.inequality).items() if value or name == "c"
    ]


def _margins(field: Field, evidence: Evidence) -> list[Math]:
    if field.size > LARGEST_SHOWN:
        return []
    rows = rows_of(field, evidence.positive("p", field.size))
    vectors = {"d": rows.delayed, "m": rows.own - rows.others - rows.delayed}
    return [_vector(name, values) for name, values in vectors.items() if name == "m" or field.delayed]


def _vector(name: str, values: Rationals) -> Math:
    entries = [*map(to_fraction, values)]
    is_exact = all(own(entry) == entry for entry in entries)
    return math(f"{name} = #", entries) if is_exact else math(rf"{name} \approx #", [*map(near, entries)])


def _quadratic(proof: Proof, field: Field, evidence: Evidence, witness: Witness) -> None:
    given, p = witness.inequality, read_p(evidence, field.size)
    is_small, is_exact = field.size <= LARGEST_SHOWN, field.base.is_exact and field.main.weights.is_exact
    proof.say("Take the norm")
    proof.show(r"V = \sqrt{e^\top P e}", *([enclosed("P =", p)] if is_small else []))
    proof.say("Apply Lemma @@quadratic-norm to @error, with" + r" $\Delta = 0$ and" * is_exact)
    is_spread = not is_exact and "row_multipliers" in evidence
    sides = (("u", "row"), ("v", "column")) * is_spread
    proof.show(
        proof.value("c", given.c),
        _diagonal(r"\Theta", evidence, "multipliers", field),
        *(math(f"{name} = #", evidence.positive(f"{side}_multipliers", field.size)) for name, side in sides),
    )
    if is_small:
        _dissipation(proof, field, evidence, p)
    else:
        proof.say("The checker decides @@quadratic-norm:a exactly, or by Lemma @@definiteness.")
    for k, part in enumerate(evidence.parts("delays", len(field.delayed)), 1):
        _delay_gain(proof, field, part, k)
    constants = [proof.value("b", given.b, r"\sum_k b_k")] * bool(given.b)
    constants += [proof.value("sigma", given.sigma)] * bool(given.sigma)
    tests = [r"r^\top P r \le \sigma^2"] * bool(given.sigma)
    if field.timing.schedule:
        constants.append(proof.value("mu", given.mu))
        tests.append(r"G^\top P G \le \mu^2 P")
    if constants:
        holds = f", with ${'$ and $'.join(tests)}$ throughout," * bool(tests)
        proof.say(f"The other constants{holds} are")
        proof.show(*constants)
    if "jump" in evidence and not has_plain_jump(field, is_diagonal(p.lo)):
        _share(proof, evidence.part("jump"), "G", field.jump)


def _dissipation(proof: Proof, field: Field, evidence: Evidence, p: Bounds) -> None:
    """The matrix of the test at each vertex, or at the tightest of many."""
    by_vertices, tests = evidence.flag("vertices"), []
    for base, weights in corners(field, by_vertices):
        matrix = -dissipation(base, Coupling(weights, field.main.slopes), evidence, EXACT, p.lo)
        floats = Bounds(matrix, matrix).floats[0]
        tests.append((np.linalg.eigvalsh(floats)[-1], floats, base, weights))
    opening = "Here"
    if tests[1:]:
        opening = "At vertex {},"
        proof.say(
            f"The pair $(J_0, W)$ is an affine function of a few uncertain quantities of the model. Their "
            f"extreme values give the {len(tests)} vertices of a polytope, and each is tested."
        )
    if len(tests) > _MOST_CORNERS:
        opening, tests = "At the tightest,", [max(tests, key=lambda test: test[0])]
    for place, (top, floats, base, weights) in enumerate(tests, 1):
        at = [enclosed("J_0 =", base), enclosed("W =", weights)] * (opening != "Here")
        dropped = r", without $\Theta^{-1}$ where $\tilde{S} = 0$," * (not field.main.slopes.radius.all())
        proof.say(
            f"{opening.format(place)} the matrix of @@quadratic-norm:a{dropped} is negative semidefinite:"
        )
        proof.show(
            *at, math(r"M \approx #", floats), math(r"\lambda_{\max}(M) \approx #", float(f"{top:.3g}"))
        )


def _delay_gain(proof: Proof, field: Field, evidence: Evidence, k: int) -> None:
    (gain,), at, term = evidence.positive("b", 1), f"_{{{k}}}", field.delayed[k - 1]
    proof.say(f"Delayed term {k} has the gain $b{at}$, since for all values of its entries")
    tests: list[Math | str] = [rf"(U{at} S{at})^\top P U{at} S{at} \le b{at}^2 P"]
    name, matrix = f"U{at} S{at}", term.product
    if "S" in evidence:
        tests = [rf"U{at}^\top P U{at} \le Q{at}", rf"S{at} Q{at} S{at} \le b{at}^2 P"]
        tests.append(_diagonal(f"Q{at}", evidence, "S", field))
        name, matrix = f"U{at}", term.weights
    proof.show(*tests, math(f"b{at} = #", gain))
    _share(proof, evidence, name, matrix)


def _share(proof: Proof, evidence: Evidence, name: str, matrix: Bounds) -> None:
    if not matrix.is_exact:
        proof.say(
            f"That is tested through the bound @@uncertain-gain:a, for $Z = {name}$ and $s = #$.",
            *evidence.positive("share", 1),
        )


def _diagonal(name: str, evidence: Evidence, key: str, field: Field) -> Math:
    return math(rf"{name} = \diag #", evidence.positive(key, field.size))


def equivalence(proof: Proof, witness: Witness) -> None:
    proof.say("The norm $V$ lies between two multiples of the Euclidean norm:")
    ends = (equality(math(name), end) for name, end in (("k_1", witness.least), ("k_2", witness.most)))
    proof.show(r"k_1 \|e\| \le V \le k_2 \|e\|", *ends)
