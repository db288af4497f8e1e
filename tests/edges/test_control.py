"""The hypotheses of the rules for control. A comment says why the claim is false for the second twin."""

import pytest

from tests.edges.twins import assert_told_apart, twins

E = {"error": "y - x", "define": {"e": "y - x"}}
TWO = {"error": ["y - x", "v - u"], "define": {"e": "y - x", "g": "v - u"}}
RESTARTS = {"every": 1, "gain": 0.5, "memory": "restart"}
adaptive = twins("adaptive", "synchronizes-on-average", **E)
unsettled = twins("long-memory", "settles", "refuted", order=0.5)
slow = twins("long-memory", "exponentially-stable", "refuted", order=0.5)
driven = twins("bounded-drive", "synchronizes", **E)
controlled = twins("controlled", "synchronizes", **E)
boxed = twins("controlled", "quasi-synchronizes", **E)
exponential = twins("exponential", "exponentially-stable")
restarted = twins("exponential", "exponentially-stable", order=0.5, impulses=RESTARTS)
jumping = twins("nonlinear-jumps", "stable")
JUMP = ["x = x", "y = x + tanh(e)/2"]
nodes = twins("equal-nodes", "synchronizes")
RING = {
    "states": {"x": 6},
    "error": "kron([-ones(2, 1), eye(2)], eye(2))*x",
    "parameters": {"L": [[1, -1, 0], [0, 1, -1], [-1, 0, 1]], "G": [[1, "{0|5}"], ["{0|-5}", 1]]},
}

ONE_NODE = {
    "node": 2,
    "lambda": "7/5",
    "witness": {"P": [[1, 0], [0, 1]], "norm_between": [1, 1], "c": 1, "multipliers": [1, 1]},
    "decay": {"rate": 1},
}

ROWS = [
    # With u = e^2, du/dd is 2 (u - d) but for the relay, so a large start blows up.
    adaptive(
        "a push with no bound",
        "D(x) = -x; D(y) = -x + {tanh(e)|e^3} - d*e - r*sign(e); D(d) = e^2; D(r) = abs(e)",
    ),
    adaptive(
        "one gain with two ratios",
        "D(x) = -x; D(y) = -x - d*e; D(u) = -u; D(v) = -u - d*g; D(d) = e^2 + {1|2}*g^2",
        **TWO,
    ),
    # g = (1 - t/2)^2 reaches 0, and e stays there.
    unsettled(
        "only an entry of order 1 starts away from 0",
        "D(x) = -x; D(y) = -y; D(u) = -u; D(v) = -u - sign(g)*abs(g)^0.5",
        order=[0.5, 0.5, "{0.5|1}", "{0.5|1}"],
        initial=[1, 1, 0, 1],
        **TWO,
    ),
    unsettled("an input that ends", "D(x) = -x + sqrt(1 {+|-} t); D(y) = -y + sqrt(1 {+|-} t)", **E),
    slow("an exponent that moves", "D(x) = -x*{2|2^x}"),
    # With e = 0 the drive obeys x' = 1 - x + x^2, and blows up.
    driven(
        "a response that acts on the drive", "D(x) = 1 - x + {0|1}*y^2; D(y) = 1 - x + {0|1}*y^2 + x*e - 5*e"
    ),
    # The error rests at 1.
    driven(
        "an error that rests away from 0",
        "D(x) = 1 - x; D(y) = 1 - x + {x*e|5} - 5*e",
        forged={"error": {"point": ["1"]}},
    ),
    driven("a factor in t", "D(x) = 1 - x; D(y) = 1 - x + x*e*{1|sin(t)} - 5*e"),
    driven("no linear rate", "D(x) = 1 - x; D(y) = 1 - x - x^2*e - {e|e^3}"),
    # A difference has the rate -1 - 3/2 + 5 sqrt(3)/2.
    nodes("a directed ring that turns the nodes", "D(x) = -x - kron(L, G)*x", forged=ONE_NODE, **RING),
    # The relay holds e at 0, and then g' = g.
    controlled(
        "a relay in an earlier entry, under a full matrix",
        "D(x) = -x; D(y) = -x - 3*e - 3*g {+ tanh(e*sin(x)^2)*0|- sign(e)}; D(u) = -u; D(v) = -u + 3*e + g",
        **TWO,
    ),
    # The gain falls, and then e grows.
    controlled("a gain that falls", "D(x) = -x; D(y) = -x + e - d*e; D(d) = {e^2|-e^2}", initial=3),
    # Each impulse sets the gain to 0, so only a large error is ever damped.
    controlled(
        "a gain that is reset",
        "D(x) = -x; D(y) = -x + e - d*e; D(d) = e^2",
        initial=3,
        then={"impulses": {"every": 0.1, "gain": [1, 1, 0], "memory": "restart"}},
    ),
    controlled(
        "a gain with a lower history",
        "D(x) = -x; D(y) = -x + e - d*e; D(d) = e^2",
        initial=[1, 1, "3 + {0|t}"],
    ),
    # x and e have the matrix [-1, 3; 0.9, -1], with a negative determinant.
    boxed("a response that acts on the drive", "D(x) = 1 - x + {0|3}*e; D(y) = 1 - 0.1*x + {0|3}*e - e"),
    # x grows by 5/e in each period, and drives the error.
    boxed(
        "impulses that move the drive",
        "D(x) = 1 - x; D(y) = 1 - 9*e",
        then={"impulses": RESTARTS | {"gain": 5}},
    ),
    boxed(
        "a delay that outweighs the drive's decay",
        "D(x) = 1 - x + {0.5|2}*x(t - 1); D(y) = 1 + {0.5|2}*x(t - 1) - e",
    ),
    boxed(
        "entries of two orders",
        "D(x) = 1 - x; D(y) = 1 - e; D(v) = -v",
        error=["y - x", "v"],
        order=[1, 1, "{1|0.5}"],
    ),
    boxed("drives of two orders", "D(x) = 1 - x; D(y) = 1 - e; D(z) = -z", order=[1, 1, "{1|0.5}"]),
    # While cos(x) is negative, a large error blows up.
    controlled("two unbounded factors", "D(x) = 0.5 - x; D(y) = 0.5 - x - e - {1|cos(x)}*e*abs(e)"),
    # Where x = 20, the step 2 y - x y/10 = y(0) has no solution.
    controlled(
        "a step that a far drive spoils",
        "D(x) = 1 - x; D(y) = -y + 0.1*{tanh(x)|x}*y",
        time="discrete",
        error="y",
        define={},
    ),
    # x = 1/sqrt(1 + 2 t).
    exponential("a cubic decay", "D(x) = {-x|-x^3}"),
    restarted(
        "a cubic decay between restarts", "D(x) = {-2*x + tanh(x)|-x^3}", impulses=RESTARTS | {"gain": 1}
    ),
    # x is at least the history's share of the integral, which falls as 1/t.
    exponential(
        "a kernel with a long tail",
        "D(x) = -x + {0|0.5*integral((1 + s)^(-2)*x(t - s), s, 0, inf)}",
        forged={"stable": {"rule": "spectrum"}},
    ),
    restarted("a delay", "D(x) = -x + 0.1*tanh({x|x(t - 1)})"),
    restarted("a decay that depends on t", "D(x) = -{3|(3 + sin(t))}*x + tanh(x)"),
    restarted("a first period of its own", "D(x) = -2*x + tanh(x)", impulses=RESTARTS | {"first": "{1|2}"}),
    restarted(
        "a gain that depends on k", "D(x) = -2*x + tanh(x)", impulses=RESTARTS | {"gain": "{0.5|1/(1 + k)}"}
    ),
    *(
        adaptive(
            f"the laws {law} and {relay}",
            f"D(x) = -x; D(y) = -x + e - d*e - r*sign(e); D(d) = {{e^2|{law}}}; D(r) = {{abs(e)|{relay}}}",
        )
        for law, relay in [("abs(e)", "abs(e)"), ("abs(e)^3", "abs(e)"), ("e^2", "e"), ("e^2", "sign(e)")]
    ),
    # With a = 0 the gain stays at 0 while e grows.
    adaptive(
        "a law that may be 0",
        "D(x) = -x; D(y) = -x + e - d*e; D(d) = a*e^2",
        parameters={"a": "{0.5|0} .. 1"},
    ),
    adaptive("a control of the wrong sign", "D(x) = -x; D(y) = -x + e {-|+} 0.5*d*e; D(d) = e^2"),
    *(
        adaptive(
            f"the law {law} for two controls",
            f"D(x) = -x; D(y) = -x - d*e; D(u) = -u; D(v) = -u + g - 2*d*g; D(d) = {{e^2 + 2*g^2|{law}}}",
            **TWO,
        )
        for law in ("e^2/2", "2*e^2 + g^2", "e^2 + g^2")
    ),
    # At order 1, g = (1 - t/2)^2.
    unsettled(
        "an order that may be 1",
        "D(x) = -x; D(g) = -sign(g)*abs(g)^0.5",
        order=[0.5, "0.5 .. {0.9|1}"],
        error="g",
    ),
    # It rests at 0 from the start.
    unsettled("a history that ends at the equilibrium", "D(x) = -x", initial="{1|0} + t"),
    # x tends to a limit at which the error grows.
    driven("a drive that settles too far out", "D(x) = {4.9|5.001} - x; D(y) = {4.9|5.001} - x + x*e - 5*e"),
    # While x is above 5, a large error blows up.
    driven(
        "a drive that multiplies a cube",
        "D(x) = 1 - x; D(y) = (x - 5)*y^{1|3} - y",
        error="y",
        define={},
    ),
    driven(
        "a second entry that rests away from 0",
        "D(x) = 1 - x; D(y) = x*y - 5*y; D(v) = {0|5} - 5*v",
        error=["y", "v"],
        define={},
        forged={"error": {"point": [0, 1]}},
    ),
    # v tends to 1.
    controlled(
        "a push on a later entry",
        "D(y) = -y - sign(y); D(v) = {0.5|2} - v - sign(v)",
        error=["y", "v"],
        define={},
    ),
    # Below order 1 the decay is a power of t.
    exponential("one order below 1", "D(x) = -x; D(y) = -y", order=[1, "{1|0.5}"]),
    exponential("an order that may be below 1", "D(x) = -x", order="{1|0.5 .. 1}"),
    # y does not tend to 0.
    *(
        controlled(f"a push from {side}", f"D(y) = -y {{- sign(y)|{sign} sin(t)^2}}", error="y", define={})
        for side, sign in {"above": "-", "below": "+"}.items()
    ),
    # 0 is unstable.
    controlled(
        "a bounded factor", "D(y) = -y + {0.5|2}*cos(y)*y; D(v) = -v - sign(v)", error=["y", "v"], define={}
    ),
    # The impulses move x away from 2.
    *(
        twins("controlled", "stable")(
            f"impulses that add {add}",
            "D(x) = 2 - x - sign(x - 2)",
            impulses=RESTARTS | {"add": f"{{1|{add}}}"},
        )
        for add in (-1, -3)
    ),
    adaptive(
        "a lag that jumps", "D(x) = -x; D(y) = -x + e(t - 2 + {sin(t)/2|step(t - 1)}) - d*e; D(d) = e^2"
    ),
    adaptive(
        "two kinds of law",
        "D(y) = y - d*y; D(v) = v - r*v; D(d) = abs(y); D(r) = {abs(v)|v^2}",
        error=["y", "v"],
        define={},
    ),
    adaptive(
        "a relay with the law of a linear control",
        "D(x) = -x; D(y) = 1 - x - d*e - r*sign(e); D(d) = e^2; D(r) = {abs(e)|e^2}",
    ),
    adaptive(
        "steps of a drive that the error pushes",
        "D(x) = -x + {0|tanh(e)}; D(y) = -x + {0|tanh(e)} - d*e; D(d) = e^2",
        time="discrete",
    ),
    unsettled("a mismatch", "D(x) = -x; D(y) = -y + {0|sin(t)}", **E),
    # Near 0 each jump triples x, which e^-1 does not undo.
    jumping(
        "a jump that expands",
        "D(x) = -x",
        impulses={"every": 1, "memory": "restart", "jump": "x = {0.5|3}*tanh(x)"},
    ),
    jumping(
        "a jump that ends",
        "D(x) = -x",
        impulses={"every": 1, "memory": "restart", "jump": "x = tanh(x)/2 + 0*sqrt(9 {+|-} k)"},
    ),
    twins("nonlinear-jumps", "synchronizes", **E)(
        "steps",
        "D(x) = -x; D(y) = -y",
        impulses={"every": 2, "memory": "restart", "jump": JUMP},
        then={"time": "discrete", "impulses": {"every": 2, "jump": JUMP}},
    ),
]


@pytest.mark.parametrize("row", ROWS)
def test_the_rule_tells_the_twins_apart(row):
    assert_told_apart(row)
