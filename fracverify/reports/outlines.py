"""How the proof goes, for each rule that has no module in `rules`. Each is a template of `Proof.say`."""

OUTLINES = {
    "adaptive": (
        r"Each adaptive gain $d$ obeys $D d = \sum_i k_i e_i^2$, or $D d = \sum_i k_i |e_i|$ for a relay, "
        r"and entry $i$ feels it with the factor $m_i = k_i/\kappa$. The function $W = \|e\|^2/2 + \sum "
        r"(d - d^*)^2/(2 \kappa)$ is convex, and in the bound on $D W$ each $d$ cancels, which leaves "
        "$d^*$ in its place. The other terms have finite slopes, so for large $d^*$ the decay of "
        r"$\|e\|^2$ outweighs them, delays included. So $W$ and the fractional integral of $\|e\|^2$ stay "
        r"bounded, and the mean of $\|e\|^2$ over $[0, t]$ is $O(t^{-\alpha})$."
    ),
    "finite-time-escape": (
        "The checker encloses the solution from one constant history that the claim covers. At a time within "
        "the horizon its norm is above the bound."
    ),
    "long-memory": (
        r"An entry of order $\alpha < 1$ is its start plus the fractional integral, or sum, of its right "
        r"side, whose kernel tends to 0. If the claim held, that right side would vanish after some time or "
        r"decay exponentially. The entry would then tend to its own start, which is not its limit."
    ),
    "switching": (
        "Each sign of the state counts as any value from -1 to 1, which covers the solutions of Filippov "
        "@filippov. Where a sign differs from its value at the equilibrium, the difference is at most a "
        "constant times the distance from there. That leaves a field with finite slopes, for which a norm of "
        "the error decays."
    ),
    "two-rest-points": "Each equilibrium is a constant solution, and two of them stay apart.",
}
