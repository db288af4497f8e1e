"""A proof as it is written down: sentences, displays, and the conditions that the checker tested."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from fracverify import plugins
from fracverify.checker.kernel import Outcome, judge
from fracverify.checker.rule import Basis, Condition
from fracverify.exact.balls import to_fraction
from fracverify.exact.intervals import Interval
from fracverify.exact.matrices import Bounds
from fracverify.models.model import Model
from fracverify.reports.document import Block, Bullets, Equations, Label, Paragraph, Text
from fracverify.reports.manual import sources
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import formula, math, prose, words
from fracverify.reports.preliminaries import Preliminaries
from fracverify.reports.values import down, grid, near, own, symbol, typeset, up

MOST_ROWS = 30
_MARK = r"@+\w+(?:-\w+)*(?::\w+)?"
_RELATIONS = {"<": "<", "<=": r"\le", "==": "=", ">=": r"\ge", ">": ">"}


@dataclass
class Proof:
    lemmas: Preliminaries
    """Those that any proof in the report has used."""
    blocks: list[Block] = field(default_factory=list)
    lacks_data: bool = False
    """Whether some of the certificate's numbers are not in the text."""
    labels: dict[str, Label] = field(default_factory=dict)
    printed: set[object] = field(default_factory=set)

    def of(self, outcome: Outcome) -> None:
        """The rule's own text, then whatever that has left out of what the checker tested."""
        plugins.load("reports.rules", outcome.evidence["rule"]).prove(self, outcome.model, outcome)
        self.constants(outcome.constants)
        newton = [each for each in outcome.conditions if each.meaning.startswith("Newton's map")]
        self.printed.update(newton)
        if newton and "krawczyk-test" not in self.lemmas.used:
            self.say("An equilibrium that is not exact is enclosed by Lemma @@krawczyk-test.")
        self.conditions(outcome.conditions, "The checker also verifies:")

    def within(self, model: Model[Any], claim: str, evidence: Mapping[str, Any]) -> None:
        """The proof of a verdict that this one rests on."""
        self.printed.clear()
        self.of(judge(model, claim, evidence))

    def say(self, template: str, *values: object) -> None:
        """As `words`. @name is a source, or an equation that has been shown.

        @@name is the number of a result in the manual, and @@name:tag that of a display in its statement.
        """
        given = iter(values)
        filled = [
            next(given) if mark == "#" else [self._label(mark)] for mark in re.findall(f"#|{_MARK}", template)
        ]
        self.blocks.append(Paragraph(words(re.sub(_MARK, "#", template), *filled)))

    def show(self, *parts: Math | str, label: str = "") -> None:
        if label:
            self.labels[label] = Label()
        shown = [math(part) if isinstance(part, str) else part for part in parts]
        self.blocks += [Equations(shown, self.labels.get(label))] if shown else []

    def constants(self, values: Mapping[str, Fraction]) -> None:
        self.show(
            *(self.value(name, value) for name, value in values.items() if (name, value) not in self.printed)
        )

    def value(self, name: str, value: Fraction, definition: str = "") -> Math:
        self.printed.add((name, value))
        return equality(math(f"# = {definition}", symbol(name)) if definition else symbol(name), value)

    def conditions(self, conditions: Iterable[Condition], opening: str) -> None:
        tested = [each for each in dict.fromkeys(conditions) if each not in self.printed]
        self.printed.update(tested)
        items: list[Text] = [*map(_condition, tested[:MOST_ROWS])]
        items += [f"{len(tested) - MOST_ROWS} more conditions."] * (len(tested) > MOST_ROWS)
        if items:
            self.say(opening)
            self.blocks.append(Bullets(items))

    def _label(self, mark: str) -> Label:
        name = mark.lstrip("@")
        if mark.startswith("@@"):
            name, _, tag = name.partition(":")
            return self.lemmas.equation(name, tag) if tag else self.lemmas.label(name)
        return self.labels[name] if name in self.labels or name not in sources() else Label("source", name)


def trusts(bases: Iterable[Basis], manual: str = "fracverify's manual") -> Bullets:
    """Grouped by what they rest on."""
    groups: dict[str, list[str]] = {}
    for basis in dict.fromkeys(bases):
        ground = re.sub(r"docs/[\w/-]+\.md(#[\w-]+)?", manual, basis.rests_on)
        groups.setdefault(ground, []).append(f"{basis.name} (version {basis.version})")
    return Bullets([words("#: #.", ", ".join(names), prose(ground)) for ground, names in groups.items()])


def equality(left: Math, value: Fraction) -> Math:
    return math("# = #" if own(value) == value else r"# \approx #", left, own(value))


def enclosed(name: str, bounds: Bounds) -> Math:
    """A matrix or vector. An entry that is not one short number is an interval, rounded outwards."""

    def entry(*at: int) -> Interval:
        return Interval(own(to_fraction(bounds.lo[at]), down), own(to_fraction(bounds.hi[at]), up))

    shape = bounds.shape
    if len(shape) == 1:
        return math(f"{name} #", [entry(i) for i in range(shape[0])])
    return math(f"{name} #", typeset(entry(0, 0)) if shape == (1, 1) else grid((shape[0], shape[1]), entry))


def _condition(condition: Condition) -> Text:
    """With enough digits to keep two different numbers apart."""
    left, right = condition.left, condition.right
    meaning = [math("V") if part == "V" else prose(part) for part in re.split(r"\b(V)\b", condition.meaning)]
    text = [
        meaning if "`" not in condition.meaning else prose(condition.meaning),
        *([": ", formula(condition.formula)] if condition.formula else []),
    ]
    if left is None or right is None:
        return [text, "."]
    roundings = ((own(left), own(right)), *((near(left, n), near(right, n)) for n in range(10, 31)))
    sides = next((pair for pair in roundings if left == right or pair[0] != pair[1]), (left, right))
    return [text, ", that is ", math(f"# {_RELATIONS[condition.relation]} #", *sides), "."]
