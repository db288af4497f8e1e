"""Boxes that a field points into for all values of its ranges, found in floats from their vertices."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from fracverify.checker.equilibria.points import Point
from fracverify.exact.matrices import Floats
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.search.float_fields import MOMENT, float_field

_LARGEST, _MOST_RANGES, _MOST_WIDENINGS = 8, 3, 25
_ROOM = 0.004


def traps(model: Model[Dynamics], zeros: Iterable[Floats]) -> Iterator[Point]:
    """Around those zeros of the middle model that attract strongly, as saturated ones do."""
    form, size = model.form, model.form.size
    if size > _LARGEST or len(model.ranges) > _MOST_RANGES or form.impulses:
        return
    ends = itertools.product(*((span.lower, span.upper) for span in model.ranges.values()))
    corners = [model.at(dict(zip(model.ranges, each, strict=True))).form for each in ends]
    decays = -np.array([each.linear.evaluated(MOMENT).diagonal() for each in corners])
    if not decays.min() > 0:
        return
    fields, zeros = list(map(float_field, corners)), list(zeros)
    is_high = np.array(list(itertools.product((False, True), repeat=size)))
    for zero in zeros:
        low = high = zero
        others = [other for other in zeros if other is not zero]
        for _ in range(_MOST_WIDENINGS):
            vertices = np.where(is_high, high, low)
            # Where each state would rest, if the others stayed at a vertex.
            aims = np.vstack([vertices + f.values(vertices) / d for f, d in zip(fields, decays, strict=True)])
            least, most = aims.min(axis=0), aims.max(axis=0)
            room = _ROOM * (most - least + abs(zero).max() / 10)
            if (low + room / 4 < least).all() and (most < high - room / 4).all():
                yield _box(low, high)
                break
            low, high = np.minimum(low, least - room), np.maximum(high, most + room)
            if any(((low < other) & (other < high)).all() for other in others):
                break


def _box(low: Floats, high: Floats) -> Point:
    centre, radii = (tuple(Fraction(f"{x:.6g}") for x in each / 2) for each in (low + high, high - low))
    return Point(centre, max(radii), radii)
