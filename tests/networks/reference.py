"""Plain O(N^2) simulations that share no code with fracverify."""

import math

import numpy as np
from scipy.optimize import fsolve


def nabla_memory(order, past):
    steps = len(past)
    g = np.cumprod([1.0] + [(k - order) / k for k in range(1, steps)])
    weights = np.append(-np.diff(g), g[-1])
    return weights @ np.array(past[::-1])


def discrete_decay(order, rate, steps):
    values = [1.0]
    for _ in range(steps):
        values.append(nabla_memory(order, values) / (1 + rate))
    return np.array(values)


def discrete_run(order, field, start, steps, jumps):
    """`field(k, x, past)`; `jumps` maps a step to its gain matrix."""
    past = [np.array(start, dtype=float)]
    for k in range(1, steps + 1):
        if k in jumps:
            past.append(jumps[k] @ past[-1])
            continue
        memory = nabla_memory(order, past)

        def residual(x, k=k, memory=memory):
            return x - memory - field(k, x, past)

        solutions = (
            fsolve(residual, guess, xtol=1e-13, full_output=True)[0]
            for guess in (past[-1], 0 * memory, memory)
        )
        past.append(
            next(x for x in solutions if np.abs(residual(x)).max() < 1e-9 * (1 + np.abs(memory).max()))
        )
    return np.array(past)


def scalar_caputo_run(order, c, b, lag, sigma, start, step, steps, jumps, restart):
    """D x = -c x + b x(t - lag) + sigma by the implicit rectangle rule. At a jump, the larger side."""
    shares = np.diff(np.arange(steps + 1) ** order) * step**order / math.gamma(1 + order)
    states, peaks, rates, base, origin = [start], [abs(start)], np.zeros(steps + 1), start, 0
    for k in range(1, steps + 1):
        forcing = b * states[max(k - round(lag / step), 0)] + sigma if b else sigma
        history = shares[1 : k - origin] @ rates[origin + 1 : k][::-1]
        state = (base + history + shares[0] * forcing) / (1 + c * shares[0])
        rates[k], after = forcing - c * state, jumps.get(k, 1) * state
        if k in jumps:
            base, origin = (after, k) if restart else (base + after - state, 0)
        states.append(after)
        peaks.append(max(abs(state), abs(after)))
    return np.array(peaks)


def nabla_run(orders, matrix, forcing, start, steps):
    """D x = matrix x + forcing(k, past), with an order for each state."""
    past = np.zeros((steps + 1, len(start))) + start
    for k in range(1, steps + 1):
        g = np.cumprod(
            np.vstack([np.ones(len(start)), 1 - np.divide(orders, np.arange(1, k)[:, None])]), axis=0
        )
        memory = past[k - 1] - (g[1:] * np.diff(past[:k], axis=0)[::-1]).sum(axis=0)
        past[k] = np.linalg.solve(np.eye(len(start)) - matrix, memory + forcing(k, past))
    return past


def caputo_run(orders, matrix, forcing, start, steps, step):
    """The same in continuous time, by the implicit rectangle rule."""
    sizes = [step**order / math.gamma(1 + order) for order in orders]
    shares = np.diff(np.arange(steps + 1)[:, None] ** np.array(orders), axis=0) * sizes
    past, rates = np.zeros((steps + 1, len(start))) + start, np.zeros((steps + 1, len(start)))
    for k in range(1, steps + 1):
        known = (
            past[0] + (shares[1:k] * rates[1:k][::-1]).sum(axis=0) + shares[0] * (push := forcing(k, past))
        )
        past[k] = np.linalg.solve(np.eye(len(start)) - shares[0][:, None] * matrix, known)
        rates[k] = matrix @ past[k] + push
    return past
