"""A condition on the certified bounds of a fuzzy network at its horizon.

lower1 and upper1 bound the support of x1, and core_lower1 and core_upper1 its core.
"""

from fracverify.exact.intervals import Interval
from fracverify.expressions.conditions import truth
from fracverify.studies.papers.criterion import stated_in
from fracverify.studies.statement import MODEL_KEYS, Decision, Entry

KEYS = (*MODEL_KEYS, "of")


def decide(entry: Entry) -> Decision:
    model = entry.model()
    if model.kind != "fuzzy":
        entry.table.fail("cut", "needs a fuzzy model", "Use `figure` for other kinds.")
    outcome = entry.outcome("of")
    if outcome.verdict != "proved":
        return Decision("unknown", f"`{outcome.claim}` is unknown, so it has no cuts: {outcome.statement}")
    if (reached := outcome.figures["horizon"]) < model.form.horizon:
        return Decision("unknown", f"The cuts pass 1e100 at step {reached + 1}, before the horizon.")
    bounds = {
        f"{prefix}{end}{neuron}": Interval.point(value)
        for prefix, cut in (("", 0), ("core_", -1))
        for end in ("lower", "upper")
        for neuron, value in enumerate(outcome.figures[end][cut][-1], 1)
    }
    condition = entry.condition("cut", bounds)
    values = stated_in(condition, bounds)
    found = f"Certified at step {reached}: {values}."
    if truth(condition, bounds):
        return Decision("proved", found)
    return Decision("unknown", f"{found} These bounds do not show it, but closer ones may.")
