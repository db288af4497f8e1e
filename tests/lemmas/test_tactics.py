"""Each hypothesis of a tactic at its edge: a true lemma is proved, and its false neighbour is not."""

import re

import pytest

from fracverify.lemmas import prover
from fracverify.lemmas.reasoner import Work

HALANAY = "V >= 0; D(V) <= -2*V"
SETTLING = "V >= 0; V > 0 implies D(V) <= -1"
POWERS = "a >= 0; b >= 0"

EDGES = [
    # Limits
    f"c | V | | {HALANAY} + [1.9:2]*sup(V, 1) | | | limit(V) == 0",
    f"d | V | | {HALANAY} + [1.9:2]*prev(V) | | | limit(V) == 0",
    f"c | V | | {HALANAY} + delayed(V, [t/2:t]) | | | limit(V) == 0",
    f"c | V | | {HALANAY} + sup(V[, 1:]) | | | limit(V) == 0",
    f"c | V | | {HALANAY} + 1 | | | limit(V) [<=:<] 1/2",
    f"c | V w | | {HALANAY} + w; [limit:liminf](w) == 0 | | | limit(V) == 0",
    f"c | V | | {HALANAY} + [exp(-t):sin(t)^2] | | | limit(V) == 0",
    "restart | V | | V >= 0 | D(V) <= -V | V <= prev(V)[: + 1] | limit(V) == 0",
    "c | V | | V >= 0; D(V) <= -V[:*exp(-t)] | | | limit(V) == 0",
    "c | V | | V >= 0; [1:exp(t)]*D(V) <= -V | | | limit(V) == 0",
    "c | V | | V >= 0; D(V) <= -V + [0*:]V^2 | | | limit(V) == 0",
    "c | V W | | V >= 0; W >= 0; D(V + [0*:]W) <= -V | | | limit(V) == 0",
    "c | V | | V >= 0; V <= 1/(1 + t) | | | limit([V:sign(V)]) == 0",
    "c | V | | V == exp(-t) | | | limit(exp(-t - [V:log(V)])) == 0",
    "c | V | | V == exp(-t) | | | limit(V^[0:(1/(1 + t))]) == 1",
    "d | | z | -1 < z [<:<=] 0 | | | limit(E(z)) == 0",
    # Integrals and several orders
    "c | u | b | b >= [0:-1]; u <= 1 + b*frac_integral(u) | | | u <= E(b)",
    "d | u | | u <= 1 + [0.5:1.5]*frac_integral(u) | | | u <= E([0.5:1.5])",
    "c | u a | | u >= 0; a >= [sup(a):0]; u <= a + frac_integral(u) | | | u <= a*E(1)",
    "c | u | | u <= 1 + frac_integral(u, [1/2:1/3]) | | | u <= ML(1/2, t^(1/2))",
    "c | x | | D(x, [2/3:1/3]) >= 0 | | | D(x, 1/2) >= 0",
    "c | x | | | | | D(x^2, 1/2) <= 2*x*D(x, [1/2:1/3])",
    "c | x | | | | | frac_integral(frac_integral(x, 1/4), 1/4) == frac_integral(x, [1/2:1/4])",
    "d | x | | | | | frac_integral(D(x, 1), [1/3:1/2]) == D(x, 2/3)",
    "c | V | q | 0 < q [<:<=] 1; V >= 0; initial(V) > 0; V == 0 implies D(V, q) == 0 | | | V > 0",
    "c | x | | | | | D(x^3, [1:0.99]) == 3*x^2*D(x, [1:0.99])",
    # Delays and settling
    "c | x y | | D(x) <= delayed(x, 1); D(y) >= delayed(y, [1:1/2]); t <= 0 implies x <= y | | | x <= y",
    "c | x y | | D(x) <= delayed(x, 2); D(y) >= delayed(y, 2); [-2:-1] <= t <= 0 implies x <= y | | | x <= y",
    f"c | V | | {SETTLING} | | | t^alpha >= [1:0.99]*gamma(1 + alpha)*initial(V) implies V == 0",
    # Power means
    f"| | a b p | {POWERS}; p >= [1:0.9] | | | (a + b)^p <= 2^(p - 1)*(a^p + b^p)",
    f"| | a b p | {POWERS}; p >= 1 | | | (a + b)^p <= [2:1.99]^(p - 1)*(a^p + b^p)",
    f"| | a b p | {POWERS}; 0 < p <= [1:1.1] | | | (a + b)^p <= a^p + b^p",
    f"| | a b p | {POWERS}; 0 < p < 1 | | | (a + b)^p [<=:<] a^p + b^p",
    f"| | a b p | {POWERS}; 0 < p < 1 | | | (a + [:2*]b)^p <= a^p + b^p",
    f"| | a b p | {POWERS}; p > 1 | | | (a/3 + 2*b/3)^p <= [a^p/3 + 2*b^p/3:2*a^p/3 + b^p/3]",
    "| | a b : n | a >= 0; b >= [0:-1]; n >= 1 | | | (a + b)^n <= 2^(n - 1)*(a^n + b^n)",
]
"""In the columns of variants.txt, with [true:false] where the two differ."""


def is_proved(lemma):
    """By the tactics alone, which a search would otherwise forestall."""
    proof = prover._Proof(lemma.statement, Work(), ())
    proof.begin()
    proof.freeze()
    return proof.is_done


@pytest.mark.parametrize("pattern", EDGES)
def test_a_false_neighbour_is_not_proved(pattern, lemma_of):
    true, false = (re.sub(r"\[(.*?):(.*?)\]", side, pattern) for side in (r"\1", r"\2"))
    assert is_proved(lemma_of(true))
    assert not is_proved(lemma_of(false))
