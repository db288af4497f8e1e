"""A simulator for D x = f(t, x, x(t - lag)) - relay sign(E x) that shares no code with fracverify."""

import math

import numpy as np


def run(field, order, start, until, *, relay=0.0, drives=0, lag=0.0, steps=1500):
    """The explicit rectangle rule, with the relay on y - x taken implicitly so that it can slide."""
    step, size = until / steps, len(start)
    shares = np.diff(np.arange(steps + 1) ** order) * step**order / math.gamma(1 + order)
    states, rates = np.empty((steps + 1, size)), np.zeros((steps, size))
    states[0] = start
    for k in range(steps):
        rates[k] = field(k * step, states[k], states[max(k - round(lag / step), 0)])
        free = start + shares[k::-1] @ rates[: k + 1]
        if np.any(relay):
            error = free[drives:] - (free[:drives] if drives else 0)
            pull = np.clip(error / shares[0], -relay, relay)
            rates[k, drives:] -= pull
            free[drives:] -= pull * shares[0]
        states[k + 1] = free
    return np.linspace(0, until, steps + 1), states
