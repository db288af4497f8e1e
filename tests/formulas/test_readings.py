"""Text with one reading gets it, text with two is refused, and a printed formula reads back."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fracverify as fv
from fracverify import InputError
from fracverify.expressions.matrix_parser import parse_matrices
from fracverify.expressions.numeric import evaluate
from fracverify.expressions.parser import parse, parse_condition
from fracverify.expressions.printing import to_text
from fracverify.expressions.tree import Call, Name, Number, call

VALUES = {"x": 3, "y": -2, "t": 0.5, "u": 7, "x_1": 5}
NAMES = {name: Name(name) for name in VALUES}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("|x| - 2|y|", -1),
        ("x|x| + y|y|", 5),
        ("|x||y|", 6),
        ("||y| - x|", 1),
        ("|1 - |y||", 1),
        ("|2|y||", 4),
        ("|x| y + 2|y|", -2),
        ("2|-x|", 6),
        ("|y*|x| - 1|", 7),
        (r"\left|2\left|y\right| - 5\right|", 1),
        (r"\lvert y\rvert + \big|y\big|", 4),
        ("3e2 + 2e+1 + 1e-3x", 320.003),
        ("2*10-3", 17),
        ("10 − 3x", 1),
        ("2×10^-3 + 2×10⁻³ + 2 × 100", 200.004),
        ("2ʸ + 2ᵗ⁺¹", 0.25 + 2**1.5),
        ("-2^2 + 2^3^2 + sin(x)^2", 508 + math.sin(3) ** 2),
        (r"\sin^2 x + \cos^{2}(x) + sin²y", 1 + math.sin(2) ** 2),
        (r"\sin x \cos y", math.sin(3) * math.cos(2)),
        (r"\operatorname{sgn}(y) + \mathrm{sgn}\,y", -2),
        (r"\dfrac{1}{1 + \frac{1}{\sqrt{x^{2}}}} + \frac12", 1.25),
        (r"2\mathrm{e}^{-x} + {\rm e}^t + e^{y}", 2 * math.exp(-3) + math.exp(0.5) + math.exp(-2)),
        (r"x_{1} + \lfloor t \rfloor + ⌈t⌉", 6),
        ("max(0,1 - x,y) + min(x, 0, 5)", 0),
        ("x +\n  u", 10),
    ],
)
def test_text_with_one_reading_has_it(text, expected):
    assert evaluate(parse(text, NAMES), VALUES) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "names", "readings"),
    [
        ("-e1 + 3e2", "e1 e2", r"3\*10\^\(2\) or 3\*e2"),
        ("0.5E1", "E1", r"0.5\*E1"),
        ("3e2x", "x e2x", r"3\*e2x"),
        ("2e+1", "e", r"2\*10\^\(\+1\) or 2\*e \+ 1"),
        ("x*1.5e-2", "x e", r"1.5\*e - 2"),
        ("e^(2t)", "e t", "exp"),
        ("1/(1 + e^(-x))", "e x", "exp"),
        ("−2×10−3 + 1", "", "power of ten"),
        ("2 × 10 − 3", "", "power of ten"),
        ("1.5·10-3", "", "power of ten"),
        ("x + 10–3", "x", "power of ten"),
        ("2×103", "", "power of ten"),
        ("2^2π", "", r"a\^\(2\*t\)"),
        ("2^2gamma", "gamma", r"a\^\(2\*t\)"),
        ("|2|x| - 1|", "x", r"abs\(2\)x abs\( - 1\) or abs\(2 abs\(x\) - 1\)"),
        ("|x|y|x|", "x y", "bars"),
        ("|x|y|-x|", "x y", "bars"),
        ("|x - 2 |y| + 1|", "x y", "bars"),
        ("5% + x", "x", "percentage"),
        ("max(x, 0,5)", "x", "0.5"),
        ("2₁", "", "index"),
        (r"\sin{x}^2", "x", r"sin\(x\^2\) or sin\(x\)\^2"),
        (r"\sin{2}x", "x", "round brackets"),
        (r"\sin^{-1} x", "x", "inverse"),
        (r"\sin^2 2x", "x", "ambiguous"),
        ("sin x^2", "x", "ambiguous"),
        (r"\gamma x", "x", "define the name"),
        (r"\mathrm{e}^2t", "t", "exponent"),
        ("x + \nu", "x u", "single quotes"),
        ("\tanh(x)", "x", "single quotes"),
        ("\frac{1}{2}", "", "single quotes"),
        ("2*\beta", "eta", "single quotes"),
    ],
)
def test_text_with_two_readings_is_refused_with_both(text, names, readings):
    with pytest.raises(InputError, match=readings):
        parse(text, {name: Name(name) for name in names.split()})


def test_a_float_stays_a_number_beside_a_parameter_named_e():
    keys = {"time": "continuous", "order": 0.5}
    model = fv.Linear(**keys, matrix=[["-e", 1e-7], [1e20, "-E"]], input=1e-7, parameters={"e": 1, "E": 2})
    assert model.form.input[0] == model.form.linear[0, 1] == Number(Fraction(1, 10**7))
    with pytest.raises(InputError, match="ambiguous"):
        fv.Linear(**keys, matrix=[["3e2"]], parameters={"e2": -1})


def _applied(function, *args):
    try:
        return call(function, *args)
    except InputError:
        return args[0]


def _trees(unary, binary):
    numbers = st.fractions(max_denominator=20, min_value=-9, max_value=9) | st.just(Fraction(3, 10**7))
    leaves = st.sampled_from([Name("x"), Name("e"), Name("e2"), call("pi")]) | numbers.map(Number)
    return st.recursive(
        leaves,
        lambda inner: (
            st.builds(_applied, st.sampled_from(unary), inner)
            | st.builds(_applied, st.sampled_from(binary), inner, inner)
        ),
        max_leaves=8,
    )


UNARY, BINARY = ["neg", "neg", "abs", "sin"], [*"+-*/^", "max", "mod"]
FORMULAS = _trees(UNARY, BINARY)
CONDITIONS = st.recursive(
    st.builds(call, st.sampled_from(["<", "==", ">="]), FORMULAS, FORMULAS),
    lambda inner: (
        st.builds(call, st.just("not"), inner)
        | st.builds(call, st.sampled_from(["and", "or", "implies"]), inner, inner)
    ),
    max_leaves=3,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(FORMULAS, CONDITIONS, _trees([*UNARY, "'", ".'"], [*BINARY, ".*", "./", ".^"]))
def test_printing_and_parsing_again_gives_the_same_tree(formula, condition, entry):
    block = Call("[;]", (Call("[,]", (entry, formula)), Call("[,]", (entry,))))
    for read, tree in ((parse, formula), (parse_condition, condition), (parse_matrices, block)):
        assert read(to_text(tree), {name: Name(name) for name in tree.names}, {}) == tree


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("-A x + 2.*x.^2", "-A*x + 2.*x.^2"),
        ("A^T*A + A^{\\top} + Aᵀ + A^H", "A.'*A + A.' + A.' + A'"),
        ("[A -B; A' - B, 0] < 0", "[A, -B; A' - B, 0] < 0"),
        ("[1 -2 3]", "[1, -2, 3]"),
        ("A[x - f(x)]", "A*(x - f(x))"),
        (r"\begin{pmatrix} 1 & -2 \\ 2 x & \frac{1}{2} \\ \end{pmatrix} x", "[1, -2; 2*x, 0.5]*x"),
        ("(A ⊗ B) x", "kron(A, B)*x"),
        ("D^{0.9} x + D^B (x) = A .* B", "D(x, 0.9) + D(x, B) == A.*B"),
        ("f(|x| <= 1) .< 2", "f(abs(x) <= 1) .< 2"),
    ],
)
def test_the_matrix_grammar_reads_a_paper_and_matlab(text, meaning):
    assert to_text(parse_matrices(text, "ABx", {"f": (1,), "D": (1, 2)})) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "2^3^2",
        "x^2'",
        "[A -B]",
        "[2 x]",
        "x[1]",
        "||x||",
        "A^T",
        "A*B ⊗ A",
        "[0,5 1,5]",
        "[t]",
        "x./2A",
        "[1 2\n3 4]",
        "[[1, 2], [3, 4]]",
        "[round(-0.5), 0]",
        "A(x)",
    ],
)
def test_the_matrix_grammar_refuses_two_readings(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_matrices(text, "ABTxt", {})


def test_latex_in_a_model_file(tmp_path):
    head = 'kind = "linear"\ntime = "continuous"\norder = 0.5\nmatrix = '
    path = tmp_path / "model.toml"
    path.write_text(head + r"'\begin{pmatrix} -1 & \frac{1}{2} \\ 0 & -2 \end{pmatrix}'")
    assert fv.load(path) == fv.Linear(time="continuous", order=0.5, matrix=[[-1, 0.5], [0, -2]])
    for eaten in (r'"-\sqrt{2}"', r'"-\frac{1}{2}"'):
        path.write_text(head + eaten)
        with pytest.raises(InputError, match="single quotes"):
            fv.load(path)


@pytest.mark.parametrize("left", ["D(x²(t))", "D(x^2)(t)", "D(x(t - 1)^2)", "D(x(2)^2)"])
def test_the_time_in_a_lemma_is_no_factor(left):
    def lemma(left):
        return fv.Lemma(time="continuous", functions=["x"], claim=f"{left} <= 2*x(t)*D(x)")

    assert fv.prove(lemma("D(x(t)^2)")).verdict == "proved"
    with pytest.raises(fv.InputError, match="ambiguous"):
        lemma(left)
