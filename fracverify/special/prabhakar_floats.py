"""Prabhakar's function in doubles: the power series, the asymptotic series, or Hankel's integral.

The integrand e^s s^-beta (1 - z s^-alpha)^-gamma is singular at 0 and at the roots of s^alpha = z. With
every cut laid leftwards, the contour is a hairpin round each group of them. Where no method vouches for
its result, that is NaN, and balls take over.
"""

import cmath
import math

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from fracverify.compiled import kernel
from fracverify.special.long_floats import fma
from fracverify.special.plans import coefficient, size_of

Complexes = NDArray[np.complex128]
Parameters = tuple[float, float, float]
"""alpha, beta and gamma."""
Estimate = tuple[complex, float]
"""A value, and its likely error."""

_UNIT = 2.0**-53
_GOOD, _ACCEPTED = 3e-14, 5e-13
_NEGLIGIBLE = 1e-17
_FAILED = (complex(math.nan, math.nan), math.inf)
_MOST_TERMS, _MOST_PANELS = 400, 300
_NODES, _WEIGHTS = legendre.leggauss(20)
_LAST_TERMS = (20 * legendre.legvander(_NODES, 19)[:, -2:] * _WEIGHTS[:, None]).copy()


@kernel(nogil=True)
def at_points(
    z: Complexes, alpha: float, beta: float, gamma: float, derivative: int, values: Complexes
) -> None:
    """E^(gamma + n)_(alpha, beta + n alpha), to which the n-th derivative is proportional."""
    # This decides the leading term far out, may be 0, and does not depend on n.
    far = fma(-alpha, gamma, beta)
    parameters = alpha, beta + derivative * alpha, gamma + derivative
    for i in range(len(z)):
        values[i] = _at_point(z[i], parameters, far) if cmath.isfinite(z[i]) else _FAILED[0]


@kernel()
def _at_point(z: complex, parameters: Parameters, far: float) -> complex:
    alpha, beta, gamma = parameters
    radius = math.exp(min(math.log(abs(z)) / alpha, 700.0)) if z else 0.0
    roots = singular_points(z, alpha, radius)
    rightmost = roots[1:].real.max() if len(roots) > 1 else -radius
    powers = (abs(beta) + 2 * abs(gamma) + 1) * math.log(radius / alpha + 2)
    polynomial = gamma <= 0 and gamma == np.rint(gamma)
    if rightmost > 1500 + powers and not polynomial:
        return complex(math.copysign(math.inf, coefficient(0.0, gamma, 0.0).real), math.inf if z.imag else 0)
    best, error = _FAILED
    if radius < 5 + abs(beta) or polynomial:
        best, error = _sum(z, alpha, beta, gamma)
    elif rightmost < -45 - powers:
        # The asymptotic series is the power series in 1/z, with -alpha for alpha.
        scale = cmath.exp(-gamma * cmath.log(-z))
        best, error = _sum(1 / z, -alpha, far, gamma)
        best, error = best * scale, (error + _UNIT * abs(gamma) * size_of(best)) * size_of(scale)
        # Where every algebraic term vanishes, the exponential ones are all that there is.
        error += math.exp(rightmost + powers)
    for attempt, clearance in enumerate((far, beta, gamma)):
        if error <= _GOOD * size_of(best) or radius > 1e300:
            break
        if attempt == 0 or clearance > 1.5:
            value, estimate = _integral(z, parameters, roots, max(clearance, 1.0))
            if estimate < error:
                best, error = value, estimate
    if error <= _ACCEPTED * size_of(best) and cmath.isfinite(best):
        return complex(best.real, best.imag if z.imag else 0.0)
    return _FAILED[0]


@kernel()
def singular_points(z: complex, alpha: float, radius: float) -> Complexes:
    """0, and then the roots of s^alpha = z in the plane that is cut along the negative axis."""
    phase = cmath.phase(z) / math.pi
    first, last = math.floor((-alpha - phase) / 2) + 1, math.ceil((alpha - phase) / 2) - 1
    points = np.zeros(max(last - first + 2, 1), np.complex128)
    for k in range(1, len(points)):
        points[k] = cmath.rect(radius, math.pi * (phase + 2 * (first + k - 1)) / alpha)
    return points


@kernel()
def hairpins(points: Complexes, at_zero: float, at_roots: float) -> NDArray[np.float64]:
    """Rows of (right, bottom, top) that keep the given distances from the points and from their cuts."""
    pins, count = np.empty((len(points), 3)), 0
    lows = points.imag - at_roots
    lows[0] = -at_zero
    for _ in range(len(points)):
        k = lows.argmin()
        gap = at_roots if k else at_zero
        right, top = points[k].real + gap, points[k].imag + gap
        if count and lows[k] <= pins[count - 1, 2]:
            pins[count - 1, 0], pins[count - 1, 2] = (
                max(pins[count - 1, 0], right),
                max(pins[count - 1, 2], top),
            )
        else:
            pins[count, 0], pins[count, 1], pins[count, 2] = right, lows[k], top
            count += 1
        lows[k] = math.inf
    return pins[:count]


@kernel(_nrt=False)
def _sum(z: complex, alpha: float, beta: float, gamma: float) -> Estimate:
    total, size, term, before = 0j, 0.0, 1 + 0j, math.inf
    for k in range(_MOST_TERMS):
        factor = coefficient(alpha, beta, float(k))
        if not 1e-290 < factor.imag < math.inf:
            break
        reach = size_of(term) * factor.imag
        if not term or (reach <= _NEGLIGIBLE * size and reach <= 0.9 * before):
            return total, 2 * _UNIT * size
        total += term * factor.real
        size += size_of(term) * abs(factor.real) * (1 + math.sqrt(k) / 2)
        term, before = term * z * ((gamma + k) / (k + 1)), reach
    return _FAILED


@kernel()
def _integral(z: complex, parameters: Parameters, points: Complexes, at_zero: float) -> Estimate:
    pins = hairpins(points, at_zero, max(parameters[2], 1.0))
    total, error = 0j, 0.0
    for k in range(len(pins)):
        right, bottom, top = pins[k, 0], pins[k, 1], pins[k, 2]
        # For a real z the lower half of the contour mirrors the upper one.
        if right < -2000 or (z.imag == 0 and top <= 0):
            continue
        mirrored = z.imag == 0 and bottom < 0
        start = 0.0 if mirrored else bottom
        legs = (
            (complex(right, start), 1j, top - start, 1.0),
            (complex(right, top), -1 + 0j, math.inf, 1.0),
            (complex(right, bottom), -1 + 0j, 0.0 if mirrored else math.inf, -1.0),
        )
        for corner, direction, length, sign in legs:
            value, doubt = _along(corner, direction, length, z, parameters, points, error)
            total, error = total + sign * value, error + doubt
    if z.imag == 0:
        return complex(total.imag / math.pi), error / math.pi
    return total / (2j * math.pi), error / (2 * math.pi)


@kernel(_nrt=False)
def _along(
    start: complex,
    direction: complex,
    length: float,
    z: complex,
    parameters: Parameters,
    points: Complexes,
    error_so_far: float,
) -> Estimate:
    """By Gauss's rule, on panels as long as the singular points and the last Legendre terms allow."""
    total, error, done, half = 0j, 0.0, 0.0, 1.0
    # Roots beyond the cut along the negative axis are no nearer than the point -radius.
    alpha, beta, gamma = parameters
    radius = abs(z) ** (1 / alpha)
    # Up to there a power of s, or a root of high order, may outgrow the fall of e^s.
    least = 2 * max(alpha * gamma - beta, -beta, 0.0) + (min(radius, 60 + 6 * gamma) if gamma > 2 else 0.0)
    for _ in range(_MOST_PANELS):
        if done >= length:
            return total, error
        here = start + direction * done
        half = min(half, (length - done) / 2, 0.4 * abs(here + radius))
        for point in points:
            half = min(half, 0.4 * abs(here - point))
        value, first, second, size, noise = 0j, 0j, 0j, 0.0, 0.0
        for k in range(len(_NODES)):
            term, roundings = _integrand(here + direction * half * (1 + _NODES[k]), z, parameters, points)
            value += _WEIGHTS[k] * term
            first, second = first + _LAST_TERMS[k, 0] * term, second + _LAST_TERMS[k, 1] * term
            size += _WEIGHTS[k] * size_of(term)
            noise += _WEIGHTS[k] * size_of(term) * roundings
        if not size < math.inf:
            break
        # The rule's error is about the Legendre term of twice the degree.
        miss = half * (size_of(first) + size_of(second)) ** 2 / size if size else 0.0
        allowed = max(_UNIT * half * noise, (error + error_so_far) / 8)
        if miss > allowed:
            half /= 2
            continue
        total, error, done = total + direction * half * value, error + _UNIT * half * noise, done + 2 * half
        if length == math.inf and done > least and half * size <= (error + error_so_far) / 100:
            return total, error
        half = min(half * (2 if miss < 1e-6 * allowed else 1.2), 12.0)
    return _FAILED


@kernel(_nrt=False)
def _integrand(s: complex, z: complex, parameters: Parameters, points: Complexes) -> Estimate:
    """The value, and about how many roundings its relative error comes to."""
    alpha, beta, gamma = parameters
    log_s = complex(math.log(s.real**2 + s.imag**2) / 2, math.atan2(s.imag, s.real))
    ratio = z * cmath.exp(-alpha * log_s)
    gap = 1 - ratio
    log_gap = complex(math.log(abs(gap)), math.atan2(gap.imag, gap.real))
    # The principal logarithm is cut from 0 to each root. This turns that cut leftwards.
    for root in points:
        side = math.copysign(1.0, root.imag)
        if 0 < side * s.imag < side * root.imag and side * (root.conjugate() * s).imag > 0:
            log_gap -= 2j * math.pi * side
    power = beta * log_s + gamma * log_gap
    roundings = 2 + (size_of(s) + size_of(power) + abs(gamma) * size_of(ratio) / size_of(gap)) / 2
    return cmath.exp(s - power), roundings
