"""The verdicts on a model's claims, and all that stands behind them."""

from collections.abc import Iterator
from fractions import Fraction

from fracverify.checker.certificate import Result
from fracverify.checker.envelope import Envelope
from fracverify.checker.kernel import Outcome
from fracverify.checker.sentences import lower_bound_text, upper_bound_text
from fracverify.exact.numbers import decimal_text, exact, exact_text
from fracverify.models.claims import CLAIMS, Error
from fracverify.models.dynamics import Dynamics
from fracverify.reports import envelopes, models
from fracverify.reports.dispatch import wording_for
from fracverify.reports.document import Block, Code, Details, Document, Paragraph, Section, Verdict
from fracverify.reports.notation import prose, with_numbers
from fracverify.reports.values import down, own, up

_PARTS = {"proved": "Proof of ", "refuted": "Counterexample to "}
_QUOTED = (
    ("radius", "ball of radius {}.", upper_bound_text, up),
    ("time", "from t = {} on", upper_bound_text, up),
    ("horizon", "up to t = {}.", lower_bound_text, down),
    ("lambda", "at least {} times", lower_bound_text, down),
    ("starts_within", "within {} of it", lower_bound_text, down),
)
_SPELLED = {"`initial`": "the model's start", "gives no envelope": "gives no explicit bound"}
_TRUSTED = (
    "The search and the simulations decide nothing. The checker tested every condition in exact or "
    "ball arithmetic (FLINT), so a verdict trusts the checker's code and these rules:"
)


def document(result: Result) -> Document:
    """A terminal states the model and then answers. A report begins with the answers."""
    from fracverify.reports import criteria

    def decided(*, full: bool) -> list[Block]:
        return [*verdicts(result, searching=True, full=full), *criteria.summary(result.model)]

    body = Details(
        lambda: [*decided(full=True), *evidence(result)], [*equation(result), *decided(full=False)]
    )
    title, subtitle = models.title(result.model), models.subtitle(result.model)
    return Document(title, [body], subtitle, result.certificate, lambda: _fragment(result))


def checked(result: Result) -> Document:
    """What `check` prints: only what the certificate establishes, so not its title."""
    blocks = [*equation(result), *verdicts(result), Paragraph("The certificate is valid.")]
    return Document(
        result.model.NAME, blocks, models.subtitle(result.model, titled=False), result.certificate
    )


def verdicts(result: Result, *, searching: bool = False, full: bool = False) -> list[Block]:
    blocks: list[Block] = [
        Verdict(outcome.verdict, claim, list(_verdict(result, claim, searching, full)))
        for claim, outcome in result.items()
    ]
    if any(outcome.envelope for outcome in result.values()):
        with_decay = any(isinstance(outcome.envelope, Envelope) for outcome in result.values())
        blocks.append(envelopes.legend(result.model, with_decay=with_decay))
    return blocks


def evidence(result: Result) -> list[Block]:
    """The sections of a full report that follow the verdicts."""
    from fracverify.reports import comparison, criteria, digits, proofs, theorems

    model, paper = result.model, theorems.Paper(result)
    sections: list[Block] = [*paper.equations, paper.preliminaries()]
    appendix: list[Block] = [paper.appendix]
    for claim, outcome in result.items():
        if claim in paper.theorems:
            sections.append(Section([_PARTS[outcome.verdict], Code(claim)], paper.theorems[claim]))
            appendix.append(
                Section(["The certificate's numbers for ", Code(claim)], paper.data.get(claim, []))
            )
        if outcome.envelope is not None:
            sections.append(Section(["The bound for ", Code(claim)], comparison.picture(model, outcome)))
            appendix.append(
                Section(["Values of the bound for ", Code(claim)], digits.table(model, outcome.envelope))
            )
        elif outcome.verdict != "proved" and claim not in model.statements:
            sections.append(Section(["What was seen for ", Code(claim)], comparison.picture(model, outcome)))
    sections.append(Section("The paper's criterion", criteria.tables(model)))
    if bases := [basis for outcome in result.values() for basis in outcome.trusts]:
        sections.append(
            Section("What the verdicts trust", [Paragraph(_TRUSTED), proofs.trusts(bases, "this report")])
        )
    return [*sections, Section("Appendix", appendix)]


def _fragment(result: Result) -> list[Block]:
    from fracverify.reports import comparison, theorems

    model, paper = result.model, theorems.Paper(result)
    blocks: list[Block] = []
    for place, section in enumerate(paper.equations):
        blocks += [Paragraph("Its error system is" if place else "Consider the model"), *section.blocks]
    blocks += paper.preliminaries().blocks
    for claim, outcome in result.items():
        if outcome.verdict == "unknown":
            blocks.append(Paragraph([f"The claim “{claim}” is undecided. ", prose(statement(outcome))]))
            continue
        blocks += paper.theorems[claim]
        blocks += [] if claim in model.statements else wording_for(model).explain(result, claim)
        if data := paper.data.get(claim):
            blocks += [Paragraph("The certificate of this proof holds these numbers:"), *data]
        if outcome.envelope is not None:
            blocks += comparison.picture(model, outcome)
    return [*blocks, paper.appendix]


def statement(outcome: Outcome, *, full: bool = False) -> str:
    """In `full`, a radius or a time has the digits that it has in the proof."""
    text = sentence(outcome.statement)
    numbers = (
        {**outcome.constants, **outcome.figures, **(outcome.envelope.numbers if outcome.envelope else {})}
        if full
        else {}
    )
    centre, radius = outcome.figures.get("equilibrium", ()), outcome.figures.get("equilibrium_within")
    if full and (radius or any(exact(decimal_text(entry)) != entry for entry in centre[:6])):
        text = text.replace("The equilibrium is at ", "The equilibrium is at about ")
    for short_form, spelled in _SPELLED.items() if full else ():
        text = text.replace(short_form, spelled)
    for name, phrase, short, rounded in _QUOTED:
        if isinstance(value := numbers.get(name), Fraction):
            text = text.replace(phrase.format(short(value)), phrase.format(exact_text(own(value, rounded))))
    return text


def sentence(text: str) -> str:
    """A reason that was written as a clause. A first word that may be a symbol keeps its case."""
    first = text.partition(" ")[0]
    is_word = first in ("a", "an", "no", "in", "at", "it") or (len(first) > 2 and first.isalpha())
    return (text[0].upper() + text[1:] if is_word else text) + ("" if text.endswith(".") else ".")


def equation(result: Result) -> list[Section]:
    blocks = [Section("Equation", models.statement(result.model))]
    if isinstance(result.model.form, Dynamics) and any(
        claim in CLAIMS and CLAIMS[claim].error is Error.STATED for claim in result
    ):
        from fracverify.reports import error_systems

        blocks += error_systems.sections(result.model)
    return blocks


def _verdict(result: Result, claim: str, searching: bool, full: bool) -> Iterator[Block]:
    outcome = result[claim]
    text = statement(outcome, full=full)
    yield Paragraph(with_numbers(text) if full else prose(text))
    if claim in result.model.statements:
        from fracverify.reports import conditions

        yield from conditions.explanation(result.model, outcome)
        yield from conditions.printed_digits(result.model, outcome) if searching else ()
        return
    if outcome.envelope is not None:
        yield from envelopes.bound(result.model, claim, outcome.envelope, full=full)
    yield from wording_for(result.model).explain(result, claim)
    if (seen := result.observations.get(claim)) is not None:
        what = "the proved time" if claim == "settles" else "the bound" + " after its start" * full
        closest = f" The closest reaches {seen.tightness:.0%} of {what}." if seen.tightness else ""
        yield Paragraph(["Simulation (evidence only): ", prose(seen.summary), closest])
