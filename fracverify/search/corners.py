"""A network's Jacobians with each slope at an end, in floats. They tell a scan which searches to spare."""

import itertools
from typing import Any

import numpy as np

from fracverify.checker.network.field import field_of
from fracverify.exact.matrices import Floats
from fracverify.expressions.numeric import float_of
from fracverify.models.dynamics import Dynamics
from fracverify.models.model import Model
from fracverify.models.terms import Lag
from fracverify.search.declines import FAILED_ATTEMPT

_ALL_CORNERS_UP_TO, _LARGEST = 7, 200


def is_network(form: Dynamics) -> bool:
    """Whether it is a linear part and weighted activations of single states, with no impulses."""
    return not (form.remainder or form.behaviour or form.amplification or form.impulses) and all(
        isinstance(term.read, Lag | None) and not (term.argument or term.switching) for term in form.terms
    )


def has_one_equilibrium(model: Model[Dynamics]) -> bool:
    """For small networks, at the middle of any ranges: whether the determinant has one sign at all slopes."""
    functions = {term.activation for term in model.form.terms}
    is_small = model.form.size <= _ALL_CORNERS_UP_TO and len(functions) <= 1
    jacobians = _jacobians(model, stated=False) if is_small else None
    return jacobians is not None and bool(abs(np.linalg.slogdet(jacobians)[0].mean()) == 1)


def has_unstable_slopes(model: Model[Dynamics], claim: str) -> bool:
    """Whether some constant slopes make the error grow. Then no rule that knows only their bounds applies."""
    form = model.form
    if claim not in ("stable", "contracting", "synchronizes") or model.ranges or form.neutral:
        return False
    if (jacobians := _jacobians(model, stated=claim == "synchronizes")) is None or not form.is_steady:
        return False
    eigenvalues = np.linalg.eigvals(jacobians).astype(complex)
    least = 1e-6 * abs(jacobians).max()
    if form.order is not None and not form.has_delays and danger(eigenvalues, form) > least:
        return True
    signs = np.linalg.slogdet(jacobians)[0][abs(eigenvalues).min(axis=1) > least]
    return len(set(signs)) > 1


def danger(eigenvalues: Any, form: Dynamics) -> float:
    """About how far the worst eigenvalue lies inside the unstable set of the largest order."""
    order = max(float_of(order) for order in set(form.orders))
    angles, moduli = abs(np.angle(eigenvalues)), abs(eigenvalues)
    depths = moduli * np.sin(np.maximum(order * np.pi / 2 - angles, -np.pi / 2))
    if form.time == "discrete":
        depths = np.minimum(
            depths, np.maximum(2 * np.cos(np.minimum(angles / order, np.pi)), 0) ** order - moduli
        )
    return float(depths.max())


def _jacobians(model: Model[Dynamics], *, stated: bool) -> Floats | None:
    """Where the past equals the present. A larger network has all slopes low, and all high."""

    def computed() -> Floats | None:
        try:
            field = field_of(model, stated=stated)
            couplings, size = (field.main, *field.delayed), field.size
            ends = itertools.product((0, 1), repeat=size if size <= _ALL_CORNERS_UP_TO else 1)
            is_high = np.array(list(ends))[:, None, :]
            found = sum(field.base.floats) / 2 + sum(
                sum(each.weights.floats) / 2 * np.where(is_high, *each.slopes.floats[::-1])
                for each in couplings
            )
        except FAILED_ATTEMPT:
            return None
        # Any further term would be in `base` as an interval.
        is_whole = is_network(field.form) and sum(term.read is None for term in field.form.terms) <= 1
        return np.asarray(found) if is_whole and np.isfinite(found).all() else None

    fits = is_network(model.form) and model.form.size <= _LARGEST
    return model.derived((_jacobians, stated), computed) if fits else None
