"""A memristive network as it was understood, and the figures that its verdicts carry."""

from fracverify.checker.certificate import Result
from fracverify.families.memristive.trusted.network import (
    MemristiveDynamics,
    SwitchedWeights,
)
from fracverify.models.model import Model
from fracverify.reports.dispatch import Wording
from fracverify.reports.document import Block, Equations, Paragraph
from fracverify.reports.dynamics import definition, multiplier
from fracverify.reports.mathtree import Math
from fracverify.reports.notation import math, words
from fracverify.reports.values import down, up

_MOST_SIDES = 6


def equation(model: Model[MemristiveDynamics]) -> list[Block]:
    form = model.form.network
    deviates = form.deviates
    deviating = r"+ \sum_j B_{ij} f_j(x_j(\gamma(t)))" * deviates
    square = form.transform.shape[0] == form.transform.shape[1]
    blocks: list[Block] = [
        Equations(
            [math(rf"\dot{{x}}_i = -d_i x_i + \sum_j A_{{ij}} f_j(x_j(t)) {deviating} + g \, (T u)_i")]
        ),
        Equations([math(r"f_j(x) = L_j \, \clip(x, -\rho_j, \rho_j)")]),
        Equations(
            [*definition("d", form.decay), *definition("L", form.slope), *definition("rho", form.corner)]
        ),
        Equations(_weights("A", form.present) + (_weights("B", form.deviating) if deviates else [])),
        Equations(
            [
                *definition("g", form.gain),
                *(multiplier if square else definition)("T", form.transform),
                *definition("u", form.input),
            ]
        ),
    ]
    if form.switches:
        index = "i" if form.by_target else "j"
        rule = (
            f"Weight $(i, j)$ has its inner value while $|x_{index}| < S_{index}$, "
            "at the time that it reads, its outer value above, and any value between at the threshold."
        )
        blocks += [Paragraph(words(rule)), Equations(definition("S", form.threshold))]
    if deviates:
        lengths, shares = (
            values if len(set(values)) > 1 else values[0] for values in (form.intervals, form.advances)
        )
        schedule = r"On intervals of length $#$, $\gamma(t)$ is the point at the share $#$ of the interval."
        blocks.append(Paragraph(words(schedule, lengths, shares)))
    if form.memory is not None:
        stored = "Stored patterns: $#$. Noise to be tolerated in each entry of $u$: $#$."
        blocks.append(Paragraph(words(stored, form.memory.patterns.shape[0], form.memory.noise)))
    return blocks


def _weights(name: str, weights: SwitchedWeights) -> list[Math]:
    if not weights.switches:
        return multiplier(name, weights.inner)
    return [*multiplier(f"{name}_inner", weights.inner), *multiplier(f"{name}_outer", weights.outer)]


def explain(result: Result, claim: str) -> list[Block]:
    figures = result[claim].figures
    if box := figures.get("box"):
        sides = zip(range(_MOST_SIDES), box["low"], box["high"], strict=False)
        parts = [math(r"# \le x_{#} \le #", down(low), i + 1, up(high)) for i, low, high in sides]
        return [Equations(parts + [math(r"\ldots")] * (len(box["low"]) > _MOST_SIDES))]
    if bound := figures.get("any_start"):
        time = r"From any start it takes at most $\ln((\max_i |x_i(0)| + #)/#)/#$."
        return [Paragraph(words(time, up(bound["offset"]), down(bound["gap"]), down(bound["rate"])))]
    return []


REPORT = Wording(equation, explain)
