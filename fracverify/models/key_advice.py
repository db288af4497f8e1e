"""What to write in place of a key that people try, as the symbol or the word of their paper."""

from collections.abc import Collection, Mapping

_MEANT = {
    "order": "alpha α q orders fractional_order",
    "initial": "x0 x_0 y0 init initial_state initial_value initial_condition initial_conditions history phi",
    "initial_rate": "v0 dx0 initial_velocity initial_derivative",
    "input": "bias biases i j inputs external_input forcing",
    "weights": "w a weight connections",
    "matrix": "a weights",
    "decay": "c d leak leakage self_feedback",
    "activation": "f g function activation_function activations",
    "lag": "tau τ delay",
    "equations": "equation rhs dynamics",
    "define": "definitions functions",
    "states": "variables",
    "every": "period interval",
}
_DELAY = "tau τ delay lag delays"
_CLASS = "lipschitz lipschitz_constant l slopes sector"
_IN_EQUATIONS = {
    _DELAY: "Write the delay in the equations, as x(t - tau), and give tau under [parameters].",
    _CLASS: "Give the class under [define], as in f = { lipschitz = 1 } or f = { slopes = [0, 1] }.",
    _MEANT["activation"] + " activation": 'Define it under [define], as in "f(s)" = "tanh(s)".',
    _MEANT["input"] + " input": "Add it in the equations, and give its value under [parameters].",
}


def advice(word: str, keys: Collection[str], tables: Mapping[str, Collection[str]]) -> str:
    """For an unknown key, in lower case, of a table that takes `keys`. It is empty if there is none."""
    if meant := next((key for key, words in _MEANT.items() if key in keys and word in words.split()), None):
        return f"Did you mean `{meant}`?"
    if "equations" in keys:
        return next((remedy for words, remedy in _IN_EQUATIONS.items() if word in words.split()), "")
    if "delays" in tables and word in _DELAY.split():
        return "Give it as `lag` in a [[delays]] table, with that delay's `weights`."
    if "delays" in tables and "activation" in keys and word in _CLASS.split():
        return "Give the class as the `activation`, as in { lipschitz = 1 } or { slopes = [0, 1] }."
    return ""
