"""That some equilibrium of a model meets a condition."""

import functools

from fracverify.checker.equilibria.points import EQUILIBRIUM_FEATURES, equilibrium
from fracverify.checker.features import require_features
from fracverify.checker.rule import Rejected
from fracverify.checker.solutions.problem import as_written
from fracverify.exact.intervals import ZERO
from fracverify.expressions.conditions import truth
from fracverify.search.equilibria import verified, zeros_of
from fracverify.search.float_fields import float_field
from fracverify.studies.statement import MODEL_KEYS, Decision, Entry

KEYS = MODEL_KEYS


def decide(entry: Entry) -> Decision:
    model, points = entry.model().about("stable"), []
    try:
        require_features(model.form.features(), EQUILIBRIUM_FEATURES | {"region"}, "test for an equilibrium")
    except Rejected as rejection:
        return Decision("unknown", rejection.reason)
    condition = entry.condition("rest_point", as_written(model.form, [ZERO] * model.form.size))
    for state in zeros_of(float_field(model.at().form)):
        if found := verified(state, functools.partial(equilibrium, model)):
            if truth(condition, as_written(model.form, found.box)):
                return Decision("proved", f"There is an equilibrium at {found}, which meets the condition.")
            points.append(str(found))
    return Decision(
        "unknown", f"No such equilibrium was found. Those that were: {', '.join(points) or 'none'}."
    )
