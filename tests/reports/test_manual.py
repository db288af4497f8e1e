"""The pages of docs/rules/ are the one source of every report's lemmas."""

import re
from pathlib import Path

import pytest

import fracverify as fv
from fracverify import plugins
from fracverify.reports import manual, numbering
from fracverify.reports.document import Document, Theorem
from fracverify.reports.mathtree import MARKS, SYMBOLS
from fracverify.reports.preliminaries import Preliminaries
from fracverify.reports.writers import markdown, pdf

PACKAGE = Path(fv.__file__).parent
WORDS = (
    "frac tfrac text mathrm mathbb begin end cr tag left right big Big bigl bigr qquad bar leq geq neq dots "
    "lbrace rbrace lVert rVert max min sup inf lim limsup liminf exp log ln sin cos tan cot tanh arg det deg "
    "dim ker arctan arccos arcsin sinh cosh Re Im"
)


def whole(time):
    lemmas = Preliminaries(time)
    for name in manual.entries():
        lemmas.label(name)
    return Document("", numbering.numbered([block for part in lemmas.blocks() for block in part]))


def test_every_rule_has_a_text():
    assert set(plugins.names("checker.rules")) <= set(plugins.names("reports.rules"))


def test_every_result_that_a_rule_cites_exists():
    code = "".join(
        file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py") if file.name != "proofs.py"
    )
    cited = re.findall(r"@@(\w+(?:-\w+)*)(?::(\w+))?", code)
    assert len(cited) > 10
    for name, tag in cited:
        assert not tag or rf"\tag{{{tag}}}" in "".join(manual.entries()[name].statement)
        assert name in manual.entries()


@pytest.mark.parametrize("name", manual.entries())
def test_a_result_is_proved_and_its_links_and_commands_exist(name):
    entry = manual.entries()[name]
    text = " ".join(entry.statement + entry.proof)
    assert bool(entry.proof) == (entry.kind == "lemma")
    for _, page, cited in manual.LINK.findall(text):
        is_source = page == manual.SOURCES_PAGE
        assert (
            cited in manual.sources() if is_source else manual.entries()[cited].page == (page or entry.page)
        )
    assert not re.search(r"\.md\b|\]\(#", manual.LINK.sub("", text))
    assert set(re.findall(r"(?<!\\)\\([A-Za-z]+)", text)) <= {*SYMBOLS, *MARKS, *WORDS.split()}


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_the_whole_manual_is_typeset_with_no_circular_proof(time):
    text = markdown.markdown(whole(time), str)
    assert not re.search(r"(Lemma|Definition) (?!\d)", text)
    assert ("Caputo nabla difference" in text) == (time == "discrete")


@pytest.mark.slow
def test_the_whole_manual_compiles():
    assert pdf.pdf(whole(None)).startswith(b"%PDF")


def test_a_report_takes_what_its_lemmas_depend_on_and_no_more():
    lemmas = Preliminaries("discrete")
    lemmas.label("comparison")
    assert [block.title for part in lemmas.blocks() for block in part if block.title] == ["Comparison"]
    lemmas = Preliminaries("continuous")
    lemmas.label("comparison")
    stated, appendix = (
        [each.title for each in part if isinstance(each, Theorem)] for part in lemmas.blocks()
    )
    assert (stated, appendix) == (["Comparison"], ["Mean of differences", "", "Convexity", "", ""])
