"""The checker's sentences, as a theorem states them."""

import re
from collections.abc import Iterator

from fracverify import plugins
from fracverify.checker.kernel import Outcome
from fracverify.errors import InputError
from fracverify.exact.numbers import exact
from fracverify.expressions.matrix_parser import parse_matrices
from fracverify.expressions.tokens import tokenize
from fracverify.reports import results
from fracverify.reports.document import Text, joined
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, with_numbers, words
from fracverify.reports.values import typeset

_REMARKS = re.compile(
    r"The proof gives no explicit bound|There is no envelope|V falls to its limit|No radius is computed|"
    r"The given `lyapunov`|It takes the place of the given|(No|An?) (eigenvalue|characteristic root) lies|"
    "The linear map from one jump"
)
"""Sentences about the program or the proof, which assert nothing more of the model."""
_FUNCTION = re.compile(r"The Lyapunov function is V = (.*?)(, with each state measured from .*)?\.")
_LEAST_START = re.compile(r"\w+\(0\) >= -?[\d./]*\d")
"""Of an adaptive gain."""
_ON_V = re.compile(r"The bound is on V itself: (.*), at the rate (\S+)\.")
_LOCAL = re.compile(
    r"The equilibrium is stable, and attracts every start that is near enough\.(.*?)"
    r" The equilibrium is ((?:at|within) .*?)\.(?= [A-Z]|$)"
)
_MIRROR = re.compile(r"(?<=[\[;,])\s*\*(?=\s*[,;\]])")


def of(outcome: Outcome) -> Text:
    """In the rule's own words, if it has any."""
    own = vars(plugins.load("reports.rules", outcome.evidence["rule"])).get("statement")
    return own(outcome.model, outcome) if own else statement(outcome)


def statement(outcome: Outcome) -> Text:
    text = results.statement(outcome, full=True)
    text = _LOCAL.sub(r"The equilibrium \2 is locally asymptotically stable.\1", text)
    text = _LEAST_START.sub(r"`\g<0>`", text)
    sentences = [each for each in re.split(r"(?<=\.) (?=[A-Z])", text) if not _REMARKS.match(each)]
    is_on_v = any(map(_ON_V.match, sentences))
    return joined(([*_typeset(each)] for each in sentences if is_on_v or not _FUNCTION.match(each)), " ")


def relation(text: str) -> Math:
    """A line of a condition, with its block matrices laid out. A star stands for the mirrored block."""
    marked = _MIRROR.sub(" ast", text)
    try:
        tokens = tokenize(marked, matrices=True)
        names = {token.text for token in tokens if token.kind == "name"} - {"and", "or", "not"}
        called = {name for name in names if re.search(rf"\b{re.escape(name)}\(", marked)}
        return typeset(parse_matrices(marked, names - called, dict.fromkeys(called, range(1, 9))))
    except InputError:
        return typeset(text)


def _typeset(sentence: str) -> Iterator[Text]:
    if found := _FUNCTION.fullmatch(sentence):
        yield ["Let ", formula(f"V == {found[1]}"), found[2] or "", "."]
    elif found := _ON_V.fullmatch(sentence):
        yield words(r"Then #, where $E = E_\lambda$ and $\lambda = #$.", [formula(found[1])], exact(found[2]))
    else:
        yield with_numbers(sentence)
