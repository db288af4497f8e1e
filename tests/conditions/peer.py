"""The inequalities of printed.toml in cvxpy, by a translation that shares nothing with fracverify."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import fracverify as fv

cp = pytest.importorskip("cvxpy")

THEOREMS = tomllib.loads(Path(__file__).with_name("printed.toml").read_text())
ORDER = 0.7


def data(seed, n):
    """A has real eigenvalues of both signs, so that a large g makes a saddle."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, n, n)) / n**0.5
    given = {
        "A": 0.4 * a + np.diag(np.linspace(1.2, -0.6, n)),
        "B": b,
        "C": np.diag(random.uniform(1, 3, n)),
        "L": np.diag(random.uniform(0.5, 1, n)),
        "I": np.eye(n),
        "b": random.normal(size=(n, 1)),
        "h": random.normal(size=(n, 1)),
    }
    return {name: value.round(2) for name, value in given.items()}


def shapes(theorem, given):
    return {name: re.sub(r"\bn\b", str(len(given["A"])), kind) for name, kind in theorem["unknowns"].items()}


def model(theorem, given):
    return fv.System(
        time="continuous",
        order=ORDER,
        states=["x"],
        equations="D(x) = -x",
        numbers="complex" if "hermitian n" in theorem["unknowns"].values() else "real",
        parameters=given,
        unknowns=shapes(theorem, given),
        conditions={"c": theorem["lines"]},
    )


class Term:
    """With MATLAB's product."""

    __array_ufunc__ = None

    def __init__(self, value):
        self.value = value.value if isinstance(value, Term) else cp.Expression.cast_to_const(value)

    def __mul__(self, other):
        left, right = self.value, Term(other).value
        return Term(left @ right if left.ndim and right.ndim else left * right)

    def __add__(self, other):
        return Term(self.value + Term(other).value)

    def __neg__(self):
        return Term(-self.value)

    def __sub__(self, other):
        return self + -other

    __rmul__, __radd__ = __mul__, __add__

    @property
    def H(self):
        return Term(self.value.H)


def _block(*rows):
    cells = [
        [Term(rows[j][i]).H if c is None else Term(c) for j, c in enumerate(r)] for i, r in enumerate(rows)
    ]
    sizes = [(row[i].value.shape or (1,))[0] for i, row in enumerate(cells)]
    return Term(
        cp.bmat([[c.value + np.zeros((h, w)) for c, w in zip(r, sizes)] for r, h in zip(cells, sizes)])  # noqa: B905
    )


def _variable(kind):
    word, *sizes = kind.split()
    shape = tuple(map(int, (sizes * 2)[:2]))
    if word == "diagonal":
        return cp.diag(cp.Variable(shape[0]))
    if word == "skew":
        return (free := cp.Variable(shape)) - free.T
    return cp.Variable(shape, symmetric=word == "symmetric", hermitian=word == "hermitian")


def is_feasible(theorem, given):
    """With each strict inequality held 1e-3 clear of its edge. None if the solver is unsure."""
    names = {
        "i": 1j,
        "pi": np.pi,
        "alpha": ORDER,
        "sin": np.sin,
        "cos": np.cos,
        "exp": np.exp,
        "block": _block,
    }
    for name, function in {"re": cp.real, "conj": cp.conj, "abs": cp.abs, "kron": cp.kron}.items():
        names[name] = lambda *terms, function=function: Term(function(*(each.value for each in terms)))
    names |= {name: Term(value) for name, value in given.items()} | {"eye": lambda n: Term(np.eye(n))}
    names |= {name: Term(_variable(kind)) for name, kind in shapes(theorem, given).items()}
    constraints = []
    for line in theorem["lines"]:
        text = re.sub(r"(?<=[,;]) \*(?=,)", "None", line).replace("'", ".H")
        text = text.replace("[", "block((").replace(";", "), (").replace("]", "))")
        left, sign, right = re.split(r" (\.?[<>=]=?) ", text)
        gap = (Term(eval(left, names)) - Term(eval(right, names))).value * (-1 if "<" in sign else 1)
        room = 1e-3 * ("=" not in sign)
        if sign == "==":
            constraints.append(gap == 0)
        elif "." in sign or not gap.ndim:
            constraints.append(gap >= room)
        else:
            constraints.append((gap + gap.H) / 2 >> room * np.eye(gap.shape[0]))
    problem = cp.Problem(cp.Minimize(0), constraints)
    try:
        problem.solve(cp.CLARABEL, max_threads=1)
    except cp.SolverError:
        return None
    return {"optimal": True, "infeasible": False}.get(problem.status)
