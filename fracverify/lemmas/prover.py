"""`prove`: the tactics and the searches for a counterexample, the cheap ones first."""

import os
from collections.abc import Iterable
from dataclasses import replace

from fracverify.checker.rule import Basis
from fracverify.errors import InputError
from fracverify.expressions.functions import PRIMITIVE
from fracverify.expressions.solver import algebraic_exponent
from fracverify.expressions.tree import Expr
from fracverify.files import PathLike
from fracverify.lemmas import catalogue, invariants, refutation
from fracverify.lemmas.language import ALPHA, ML, E, F, LemmaStatement, any_of, occurrences
from fracverify.lemmas.lemma import Lemma
from fracverify.lemmas.logic import opposite
from fracverify.lemmas.lyapunov import decay_bounds
from fracverify.lemmas.reasoner import OutOfTime, Reasoner, Work
from fracverify.lemmas.result import Catalogue, LemmaResult
from fracverify.lemmas.subdivision import Subdivision
from fracverify.lemmas.tactics import at_each_instant, cases, has_real_operands, over_time
from fracverify.lemmas.vacuity import contradiction, has_constant_example
from fracverify.lemmas.wording import as_typed

PATIENCE = 5
"""The factor on the effort of the last attempt."""

_WRITTEN = "the written proofs in docs/rules/tactics.md"
_Z3 = Basis("z3", 1, "the solver's decisions in real arithmetic")
_BALLS = Basis("exact and ball arithmetic", 1, "the Arb library")
_FACTS = Basis("facts about special functions", 1, _WRITTEN)
_TACTICS = {
    "two-point": "reduction to two points",
    "induction": "induction over the memory",
    "comparison": "comparison at the first crossing",
    "lyapunov": "Lyapunov's method",
    "pointwise": "real arithmetic",
    "subdivision": "interval subdivision",
}
_ALGEBRAIC = ("abs", "sign", "min", "max", "sqrt")


def prove(lemma: Lemma | PathLike) -> LemmaResult:
    """Prove or refute a lemma, given as such, as a file, or by its name in the catalogue."""
    if not isinstance(lemma, Lemma | str | os.PathLike):
        raise InputError("is not a lemma", value=lemma, remedy="Give a Lemma, a path or a catalogue name.")
    lemma = lemma if isinstance(lemma, Lemma) else catalogue.find(lemma)
    results = [_result(lemma, statement) for statement in lemma.readings]
    return results[0] if len(results) == 1 else _of_both(*results)


def prove_catalogue() -> Catalogue:
    return Catalogue({name: prove(catalogue.entry(name)) for name in catalogue.names()})


def _result(lemma: Lemma, statement: LemmaStatement) -> LemmaResult:
    work = Work(share=1 / len(lemma.readings))
    try:
        result = _decided(lemma, statement, work)
    except OutOfTime:
        result = LemmaResult(lemma, "unknown", f"The time limit was reached. {_tried(statement, work)}")
    except InputError as error:
        result = LemmaResult(lemma, "unknown", f"While the lemma was worked out, {error.problem}.")
    return replace(result, horizon=work.horizon, cases=work.cases)


def _of_both(keep: LemmaResult, restart: LemmaResult) -> LemmaResult:
    """Without `memory`, a verdict stands only if it is the same under both meanings of an impulse."""
    meanings = ('memory = "keep" (D reaches back to time 0)', 'memory = "restart" (to the last impulse)')
    one, other = ("vacuous" if result.vacuous else result.verdict for result in (keep, restart))
    cases = keep.cases + restart.cases
    if one != other:
        words = (
            f"The lemma is {one} with {meanings[0]}, and {other} with {meanings[1]}. Add the one you mean."
        )
        return LemmaResult(keep.lemma, "unknown", f"{words} {cases} cases were tried.", cases=cases)
    words = f"With {meanings[0]}: {keep.statement} It is also {other} with {meanings[1]}."
    return replace(
        keep, statement=words, trusts=tuple(dict.fromkeys(keep.trusts + restart.trusts)), cases=cases
    )


class _Proof:
    """The proof of one part of the claim, as far as it has come."""

    def __init__(self, statement: LemmaStatement, work: Work) -> None:
        self.statement, self.reasoner = statement, Reasoner(statement, work)
        self.steps: list[tuple[str, Expr]] = []
        self.is_real = has_real_operands(statement, work, statement.claim)
        self.is_done = False

    def attempt(self) -> None:
        if self.is_real and not self.is_done:
            claim = self.statement.claim
            self._finish("pointwise" if claim in self.reasoner.known else over_time(self.reasoner, claim))

    def subdivide(self) -> None:
        if not self.is_done and Subdivision(self.statement, self.reasoner.work).proves():
            self._finish("subdivision")

    def strengthen(self, guesses: Iterable[Expr]) -> None:
        for guess in guesses if self.is_real else ():
            if not self.is_done and (tactic := invariants.invariant_tactic(self.reasoner, guess)):
                self._learn(tactic, guess)

    def measure(self) -> None:
        for bound in decay_bounds(self.reasoner) if self.is_real and not self.is_done else ():
            self._learn("lyapunov", bound)

    def _learn(self, tactic: str, bound: Expr) -> None:
        self.reasoner.learn(bound)
        self.steps.append((tactic, bound))
        self.attempt()

    def _finish(self, tactic: str | None) -> None:
        if tactic and not (self.steps and self.steps[-1][1] == self.statement.claim):
            self.steps.append((tactic, self.statement.claim))
        self.is_done = bool(tactic)


def _decided(lemma: Lemma, statement: LemmaStatement, work: Work) -> LemmaResult:
    is_consistent = has_constant_example(statement, work)
    if not is_consistent and (where := contradiction(statement, work)) is not None:
        return _vacuous(lemma, statement, where)
    work.hints.clear()
    proofs = [_Proof(part, work) for part in cases(statement, work)]
    for proof in proofs:
        proof.attempt()
        proof.measure()
        proof.strengthen(invariants.solutions(proof.statement))
    for thorough in (False, True):
        if all(proof.is_done for proof in proofs):
            break
        if found := refutation.search(statement, work, thorough=thorough):
            words = f"`{found.fails}` fails" + (f" at t = {found.time}." if statement.time else ".")
            trusts = (_BALLS, *_trusts(statement, ["continuation"])) if statement.functions else (_BALLS,)
            return LemmaResult(lemma, "refuted", words, trusts=trusts, counterexample=found)
        work.patience = PATIENCE if thorough else 1
        for proof in proofs:
            proof.subdivide()
            if thorough:
                proof.attempt()
            else:
                proof.strengthen(invariants.guesses(proof.statement))
    if not all(proof.is_done for proof in proofs):
        return LemmaResult(lemma, "unknown", _obstacle(proofs) + _tried(statement, work))
    words = _scope(statement)
    if not (is_consistent or refutation.has_example(statement, work)):
        words += " No example that meets the assumptions was found, so the lemma may be vacuous."
    steps = [step for proof in proofs for step in proof.steps]
    texts = tuple(
        f"`{as_typed(condition, statement)}`, by {_TACTICS[tactic]}." for tactic, condition in steps
    )
    return LemmaResult(lemma, "proved", words, texts, _trusts(statement, [tactic for tactic, _ in steps]))


def _vacuous(lemma: Lemma, statement: LemmaStatement, where: str) -> LemmaResult:
    words = f"The lemma is vacuous: its assumptions cannot all hold{where}, so it says nothing."
    if any(map(statement.limits_time, statement.assume)):
        words += (
            " An assumption holds at every time: to restrict time, start the claim with `t <= 5 implies`."
        )
    return LemmaResult(lemma, "unknown", words, trusts=_trusts(statement, []), vacuous=True)


def _scope(statement: LemmaStatement) -> str:
    if statement.time is None:
        order = ", with `alpha` in (0, 1)" * (ALPHA.name in statement.claim.names)
        return f"The claim holds wherever the assumptions do{order}."
    moment = "step" if statement.discrete else "time"
    schedules = "and for every schedule of impulses" if statement.at else "without impulses"
    return f"The claim holds at every {moment} after 0, for every order that is allowed, {schedules}."


def _obstacle(proofs: list[_Proof]) -> str:
    for proof in proofs:
        claim = proof.statement.claim
        if not (
            proof.is_done
            or (proof.is_real and at_each_instant(proof.reasoner, any_of([claim, opposite(claim)])))
        ):
            return (
                "The claim was not shown to be real wherever the assumptions hold: look for a division by 0, "
                "a root or logarithm of a negative number, or the discrete E at its pole 1. "
            )
    return "No tactic proves the claim. "


def _tried(statement: LemmaStatement, work: Work) -> str:
    reach = f", up to step {work.horizon}" if statement.discrete else ""
    return f"No counterexample was confirmed in {work.cases} cases{reach}."


def _trusts(statement: LemmaStatement, tactics: list[str]) -> tuple[Basis, ...]:
    special = [ML, E, F, "^", *(name for name in PRIMITIVE if name not in _ALGEBRAIC)]
    unknown = [node for node in occurrences(statement.formulas, *special) if algebraic_exponent(node) is None]
    bases = [
        Basis(tactic, 1, _WRITTEN)
        for tactic in dict.fromkeys(tactics)
        if statement.time or tactic == "subdivision"
    ]
    bases += [_FACTS] * bool(unknown or len(tactics) > 1) + [_BALLS] * ("subdivision" in tactics)
    return (*bases, _Z3)
