"""The verdicts on a model's claims, and all that stands behind them."""

from collections.abc import Iterator

from fracverify.checker.certificate import Result
from fracverify.checker.envelope import Envelope
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.reports import envelopes, models, proofs
from fracverify.reports.dispatch import wording_for
from fracverify.reports.document import Block, Code, Details, Document, Paragraph, Section, Verdict
from fracverify.reports.notation import prose

_PARTS = {"proved": "Proof of ", "refuted": "Counterexample to "}
_TRUSTED = (
    "The search and the simulations decide nothing. The checker tested every condition in exact or "
    "ball arithmetic (FLINT), so a verdict trusts the checker's code and these rules:"
)


def document(result: Result) -> Document:
    """A terminal states the model and then answers. A report begins with the answers."""
    from fracverify.reports import criteria

    equation, decided = (
        _equation(result),
        [*verdicts(result, searching=True), *criteria.summary(result.model)],
    )
    return _titled(result, [Details(lambda: [*decided, *equation, *evidence(result)], [*equation, *decided])])


def checked(result: Result) -> Document:
    """What `check` prints: only what the certificate establishes, so not its title."""
    blocks = [*_equation(result), *verdicts(result), Paragraph("The certificate is valid.")]
    return Document(
        result.model.NAME, blocks, models.subtitle(result.model, titled=False), result.certificate
    )


def verdicts(result: Result, *, searching: bool = False) -> list[Block]:
    blocks: list[Block] = [
        Verdict(outcome.verdict, claim, list(_verdict(result, claim, searching)))
        for claim, outcome in result.items()
    ]
    if any(outcome.envelope for outcome in result.values()):
        with_decay = any(isinstance(outcome.envelope, Envelope) for outcome in result.values())
        blocks.append(envelopes.legend(result.model, with_decay=with_decay))
    return blocks


def evidence(result: Result) -> list[Block]:
    """The sections of a full report that follow the equation."""
    from fracverify.reports import comparison, criteria, digits

    model, sections = result.model, list[Block]()
    for claim, outcome in result.items():
        if outcome.verdict != "unknown":
            checked = [*proofs.method(outcome), *proofs.conditions(outcome), *proofs.evidence(outcome)]
            sections.append(Section([_PARTS[outcome.verdict], Code(claim)], checked))
        if outcome.envelope is not None:
            shown = [*comparison.picture(model, outcome), *digits.table(model, outcome.envelope)]
            sections.append(Section(["The bound for ", Code(claim)], shown))
        elif outcome.verdict != "proved" and claim not in model.statements:
            sections.append(Section(["What was seen for ", Code(claim)], comparison.picture(model, outcome)))
    sections.append(Section("The paper's criterion", criteria.tables(model)))
    if bases := [basis for outcome in result.values() for basis in outcome.trusts]:
        sections.append(Section("What the verdicts trust", [Paragraph(_TRUSTED), proofs.trusts(bases)]))
    return sections


def sentence(text: str) -> str:
    """A reason that was written as a clause. A first word that may be a symbol keeps its case."""
    first = text.partition(" ")[0]
    is_word = first in ("a", "an", "no", "in", "at", "it") or (len(first) > 2 and first.isalpha())
    return (text[0].upper() + text[1:] if is_word else text) + ("" if text.endswith(".") else ".")


def _titled(result: Result, blocks: list[Block]) -> Document:
    return Document(models.title(result.model), blocks, models.subtitle(result.model), result.certificate)


def _equation(result: Result) -> list[Block]:
    blocks: list[Block] = [Section("Equation", models.statement(result.model))]
    if isinstance(result.model.form, Dynamics) and any(
        claim in CLAIMS and CLAIMS[claim].error is Error.STATED for claim in result
    ):
        from fracverify.reports import error_systems

        blocks += error_systems.sections(result.model)
    return blocks


def _verdict(result: Result, claim: str, searching: bool) -> Iterator[Block]:
    outcome = result[claim]
    yield Paragraph(prose(sentence(outcome.statement)))
    if claim in result.model.statements:
        from fracverify.reports import conditions

        yield from conditions.explanation(result.model, outcome)
        yield from conditions.printed_digits(result.model, outcome) if searching else ()
        return
    if outcome.envelope is not None:
        yield from envelopes.bound(result.model, claim, outcome.envelope)
    yield from wording_for(result.model).explain(result, claim)
    if (seen := result.observations.get(claim)) is not None:
        closest = f" The closest reaches {seen.tightness:.0%} of the bound." if seen.tightness else ""
        yield Paragraph(["Simulation (evidence only): ", prose(seen.summary), closest])
