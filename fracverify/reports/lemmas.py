"""A lemma, the verdict on it, and the catalogue."""

from fracverify.lemmas.lemma import Lemma
from fracverify.lemmas.result import Catalogue, Counterexample, LemmaResult
from fracverify.reports.document import (
    Badge,
    Block,
    Bullets,
    Code,
    Document,
    Paragraph,
    Section,
    Tabular,
    Text,
    Verdict,
    joined,
)
from fracverify.reports.notation import formula, math, prose, words
from fracverify.reports.proofs import trusts
from fracverify.reports.values import symbol

_OPENINGS = {"assume": "Assume", "between_impulses": "Between impulses", "at_impulses": "At impulses"}
_MEMORIES = {"keep": "the memory is kept at impulses", "restart": "the memory restarts at impulses"}


def document(subject: Lemma | LemmaResult | Catalogue) -> Document:
    if isinstance(subject, Catalogue):
        return Document("The catalogue of lemmas", [_listing(subject)])
    lemma = subject if isinstance(subject, Lemma) else subject.lemma
    blocks = statement(lemma)
    if isinstance(subject, LemmaResult):
        blocks.append(
            Verdict(subject.verdict, "vacuous" if subject.vacuous else "the claim", findings(subject))
        )
        blocks += [Section("This verdict trusts", [trusts(subject.trusts)])] if subject.trusts else []
    return Document(lemma.title or "Lemma", blocks, _setting(lemma))


def statement(lemma: Lemma) -> list[Block]:
    return [Paragraph([f"{opening}: ", formulas]) for opening, formulas in _parts(lemma)]


def findings(result: LemmaResult) -> list[Block]:
    blocks: list[Block] = [Paragraph(prose(result.statement))]
    if result.steps:
        blocks.append(Bullets(list(map(prose, result.steps))))
    return blocks + (_counterexample(result.counterexample) if result.counterexample else [])


def _parts(lemma: Lemma) -> list[tuple[str, Text]]:
    keys = {**_OPENINGS, "claim": "Claim"}
    return [(keys[key], joined(map(formula, lemma.texts(key)))) for key in keys if lemma.texts(key)]


def _setting(lemma: Lemma) -> str:
    time = lemma.statement.time
    if time is None:
        return "A plain inequality"
    meanings = ", or ".join(_MEMORIES[reading.memory] for reading in lemma.readings if reading.memory)
    return f"{time.capitalize()} time" + (meanings and f"; {meanings}")


def _counterexample(example: Counterexample) -> list[Block]:
    values = [math("# = #", symbol(name), value) for name, value in example.values.items()]
    blocks: list[Block] = [Paragraph(words("Take #.", joined(values)))] if values else []
    if example.columns:
        blocks.append(Tabular(list(map(formula, example.columns)), example.rows))
    return blocks + [Paragraph(prose(note)) for note in example.notes]


def _listing(catalogue: Catalogue) -> Tabular:
    rows: list[list[Text]] = []
    for name, result in catalogue.results.items():
        parts: list[Text] = [[f"{opening}: ", formulas, "."] for opening, formulas in _parts(result.lemma)]
        parts += [prose(f"Read with: {'; '.join(result.premises)}.")] if result.premises else []
        rows.append([Code(name), Badge(result.verdict), joined([f"{result.lemma.title}.", *parts], " ")])
    return Tabular(["name", "status", "statement"], rows)
