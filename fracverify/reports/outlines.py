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
    "bounded-drive": (
        r"One Lyapunov function shows that the drive $z$ enters a box $Z$ and stays there. A second, a "
        r"quadratic $V$ of the error, has $D V \le -c V$ for every $z$ in $Z$. Each monomial of the error's "
        r"equation that holds $z$ is of degree 1 in $e$, so until then $V$ stays bounded. Hence "
        r"$D V \le -c V + h$ for a bounded $h$ that vanishes after some time, and $V \to 0$."
    ),
    "equal-nodes": (
        "A quadratic norm with the matrix $P$ decays for the difference of two copies of one node, under "
        r"the feedback $-\lambda \Gamma$, where $\Gamma$ is the inner coupling. Let $V^2$ sum its squares "
        "over the differences from the leader or, with no leader, over all pairs of nodes. The graph "
        "damps $V^2$ at least as much as that feedback would, by the semidefinite conditions below. So "
        "$V$ obeys the inequality of one node."
    ),
    "finite-time": (
        r"A norm $V$ of the state obeys $D V \le -c V + b V^* + \sigma$, where $V^*$ is its supremum over "
        r"the lags, and an impulse multiplies it by at most $\mu$. Let $V_0$ bound it on the history, let "
        r"$g = b - c$, and let $D h = g h + 1$ with $h(0) = 0$. Then $V_0 + \max(g V_0 + \sigma, 0) h(t)$ "
        "rises, so it bounds $V$ whatever the lags. With a factor for the impulses, it stays under the "
        "bound up to the horizon."
    ),
    "finite-time-escape": (
        "The checker encloses the solution from one constant history that the claim covers. At a time within "
        "the horizon its norm is above the bound."
    ),
    "frequency": (
        "With each slope at the middle of its range, the error obeys a linear equation whose "
        "characteristic matrix $M(s)$ has no unstable root. What is left of the activations, and of any "
        "uncertain entries, reads $y = C e$ and acts through $B(s)$, so it closes a loop around $G(s) = "
        r"C M(s)^{-1} B(s)$. Link $l$ of that loop has a gain $g_l$ and a scaling $\theta_l$. Let $Q$ and "
        r"$P$ be diagonal, where $Q_{jj}^2$ sums $\theta_l^2$ over the links from $j$, and $P_{ii}^2$ "
        r"sums $g_l^2/\theta_l^2$ over those to $i$. The norm of $Q G P$ is at most $\gamma$ at every "
        "frequency, which the checker shows in ball arithmetic. A loop whose gain is below 1 lets the "
        "error die out, or keeps it bounded under a bounded input."
    ),
    "long-memory": (
        r"An entry of order $\alpha < 1$ is its start plus the fractional integral, or sum, of its right "
        r"side, whose kernel tends to 0. If the claim held, that right side would vanish after some time or "
        r"decay exponentially. The entry would then tend to its own start, which is not its limit."
    ),
    "postnikov": (
        "With each slope at the middle of its range, the distance from the equilibrium obeys $D e = K e "
        r"+ B u$, where $|u_l| \le |y_l|$ and $y = C e$. Let $V$ be $e^\top P e$ plus $2 L_l$ times the "
        "integral of each $u_l$ from 0 to $y_l$. It is convex, so by Lemma @@convexity $D V$ is at most "
        r"the form of $F + F^\top$ with $F = [P; L C] [K, B]$. The matrix $S$ has the diagonal blocks $c "
        r"(P + C^\top |L| C) + C^\top T C$ and $-T$, so the inequality below gives $D V \le -c V$."
    ),
    "switching": (
        "Each sign of the state counts as any value from -1 to 1, which covers the solutions of Filippov "
        "@filippov. Where a sign differs from its value at the equilibrium, the difference is at most a "
        "constant times the distance from there. That leaves a field with finite slopes, for which a norm of "
        "the error decays."
    ),
    "two-rest-points": (
        "Two constant solutions stay apart. Each equilibrium is exact, or lies within $r$ of the given "
        r"point: there Newton's map has Lipschitz constant $\kappa$, and moves that point by at most "
        "`step`."
    ),
}
