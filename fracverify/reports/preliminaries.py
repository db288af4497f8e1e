"""The notation and the lemmas that proofs share."""

from fracverify.models.dynamics import Time
from fracverify.reports.document import Block, Label, Theorem
from fracverify.reports.proofs import Proof

_OPERATORS = {
    "continuous": (
        r"$D$ is the Caputo derivative of order $\alpha \in (0, 1]$. At order 1 it is the ordinary one, and "
        r"below that, from the lower limit $t_0$, which is 0 or the last restart,",
        r"D u(t) = \frac{u(t) - u(t_0)}{\Gamma(1 - \alpha) (t - t_0)^\alpha} + \frac{\alpha}{\Gamma(1 - "
        r"\alpha)} \int_{t_0}^t \frac{u(t) - u(r)}{(t - r)^{1 + \alpha}} \, \mathrm{d} r",
        r"Write $E_\alpha(z) = \sum_{k \ge 0} z^k/\Gamma(\alpha k + 1)$ for the Mittag-Leffler function, "
        r"and $E_c(t) = E_\alpha(-c t^\alpha)$ for any letter but $\alpha$, which is then a rate. It "
        "solves $D E_c = -c E_c$ from $E_c(0) = 1$.",
    ),
    "discrete": (
        r"$D$ is the Caputo nabla difference of order $\alpha \in (0, 1]$. With $g_0 = 1$, "
        r"$g_j = g_{j-1} (j - \alpha)/j$ and $w_j = g_{j-1} - g_j$, it is $D u = u - \mem u$, where",
        r"\mem u(t) = \sum_{j=1}^{t-1} w_j u(t - j) + g_{t-1} u(0)",
        r"These weights are nonnegative and sum to 1. For a rate $c$, let $E_c$ solve $D E_c = -c E_c$ from "
        r"$E_c(0) = 1$.",
    ),
}
_LEMMAS = {
    "convexity": (
        r"Let $V$ be convex, with a subgradient $q$ at $e(t)$. Then $D V(e)(t) \le q^\top D e(t)$.",
        r"For each past time $r$, $V(e(t)) - V(e(r)) \le q^\top (e(t) - e(r))$, and $D$ mixes these "
        r"differences with nonnegative weights. For the Caputo derivative see also @liliu.",
    ),
    "maximum": (
        r"If $u(r) \le u(t)$ at every time $r$ from the lower limit to $t$, then $D u(t) \ge 0$.",
        r"$D u(t)$ mixes the differences $u(t) - u(r)$ with nonnegative weights.",
    ),
    "decay": (
        r"For $\lambda > 0$, $E_\lambda$ is positive, falls to 0, and has "
        r"$E_\lambda(s) E_\lambda(t) \le E_\lambda(s + t)$.",
        r"The function $E_\alpha(-x)$ of Mittag-Leffler is completely monotone @pollard. So $E_\lambda$ is a "
        r"mixture of falling exponentials, hence log-convex, and $E_\lambda(0) = 1$.",
    ),
    "power": (
        r"Let $B(t) = (1 + t/T)^{-\beta}$ with $T > 0$ and $0 < \beta \le \alpha$. Then "
        r"$D B \ge -\nu T^{-\alpha} B$, where $\nu$ is 1 in continuous time and 3 in discrete time.",
        "At order 1 in continuous time, differentiate. Below it, scale time so that $T = 1$, and put $w "
        r"= (t - r)/(1 + r)$ in Caputo's integral. Then $-\Gamma(1 - \alpha) D B$ is $\beta (1 + "
        r"t)^{-\alpha - \beta}$ times $\int_0^t w^{-\alpha} (1 + w)^{\alpha + \beta - 1} \mathrm{d} w$. "
        r"This integral is at most $t^\beta/\beta$ if $\alpha + \beta \le 1$, and otherwise at most $(1 + "
        r"t)^\beta/(1 - \alpha)$. So $-D B \le \theta (T + t)^{-\alpha}$ with $\theta = \max(\beta, 1 - "
        r"\alpha)/\Gamma(2 - \alpha) \le 1$. In discrete time the last step adds at most $(T + "
        r"t)^{-\alpha}$, and the weights of the earlier ones are at most $2^\alpha \Gamma(2 - \alpha)$ "
        r"times Caputo's kernel. Finally $(T + t)^{-\alpha} \le T^{-\alpha} B$.",
    ),
    "roots": (
        r"Let a linear equation with unique solutions have the characteristic matrix $M$. Call $\Omega$ "
        r"the half plane $\Re s \ge 0$ in continuous time, and the disc $|s - 1| \le 1$ in discrete time. "
        r"If $\det M$ has no zero in $\Omega$ and any neutral part is stable, then $M^{-1}$ is the "
        "transform of a summable kernel, and each solution is at most a constant times its history and "
        r"tends to 0. With a zero inside $\Omega$, some solution grows exponentially. For one order and "
        "no delays, see @matignon.",
        r"The transform of a solution is $M^{-1}$ times $\diag(s^{\alpha_i}) e(0)/s$ plus terms from the "
        r"history. With no zero in $\Omega$, the theorem of Paley and Wiener, or in discrete time "
        r"Wiener's lemma, makes $M^{-1} \diag(s^{\alpha_i} + 1)$ the transform of a finite measure. The "
        "solution is that measure applied to bounded functions that tend to 0, so it tends to 0 by "
        r"dominated convergence. At a zero inside $\Omega$ the transform has a pole for some start, which "
        "slower growth would forbid.",
    ),
}


def blocks(time: Time, used: dict[str, Label]) -> list[Block]:
    text = Proof(used)
    opening, definition, closing = _OPERATORS[time]
    text.say(opening)
    text.show(definition)
    text.say(closing)
    shown = text.blocks
    for name in (name for name in _LEMMAS if name in used):
        for label, template in zip((used[name], Label("proof")), _LEMMAS[name], strict=True):
            (text := Proof(used)).say(template)
            shown.append(Theorem(label, text.blocks))
    return shown
