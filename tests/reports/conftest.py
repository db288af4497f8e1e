import pytest

NETWORK = """
title = "Two neurons"
kind = "hopfield"
time = "discrete"
order = 0.9
decay = 2
weights = [[1.2, "-1.4 +- 0.01"], ["g", "3/5"]]
activation = "tanh"
input = [0.2, "sin(t)/2"]
claims = ["bounded"]

[parameters]
g = "0.5 +- 0.1"

[impulses]
every = 5
gain = ["4/5", 0.9]
"""


@pytest.fixture(scope="session")
def network_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "net.toml"
    path.write_text(NETWORK)
    return path


@pytest.fixture(scope="session")
def result(network_file):
    import fracverify as fv

    return fv.certify(fv.load(network_file))


@pytest.fixture(scope="session")
def markup():
    """Text that would mean something in each format."""
    return (
        '=1+1 </title></script><b id="bold">x</b> &amp; \\input{missing} $x^2$ 50% #panic("typst") '
        "*a* _b_ [c](d) `e` a|b ~ @f // -- \x1b[31m é α 中"
    )


@pytest.fixture(scope="session")
def everywhere(markup):
    """A document with that text in every place that takes text, and every kind of mathematics."""
    from fracverify.reports import document as doc
    from fracverify.reports.mathtree import MARKS, SYMBOLS
    from fracverify.reports.notation import formula, math

    def draw(canvas):
        axes = canvas.subplots()
        axes.semilogy([1, 1000], label="$\\missing{$")
        axes.set_title("$\\missing{$")
        axes.legend()

    text = [markup, " ", doc.Code(markup), " ", math("#", markup)]
    signs = [math(f"a \\{name} b") for name in SYMBOLS if name != "|"]
    marks = [math(f"\\{mark}{{x}}_i^2") for mark in MARKS]
    others = [
        math(r"\{x\}, \|x\|, (0, 1], x^*, x', a/b, a; b : c!"),
        math("W = #", [[1, 2], [math("[0, 1]"), 1e-30]]),
        formula("sqrt(x1^2)^3/(1 + abs(a_b_c)) <= 1 and not gamma(pi*ς) == 2 implies 变 > 1/3"),
    ]
    blocks = [
        doc.Paragraph(text),
        doc.Equations([*signs, *marks, *others]),
        doc.Bullets([text]),
        doc.Listing(f"{markup}\n```\n\n\\end{{listing}}"),
        doc.Tabular(["Key", markup], [["[1]", text], ["*", doc.Badge("not met")]]),
        doc.Figure(text, draw),
    ]
    inner = [doc.Verdict("refuted", markup, [doc.Paragraph(markup)]), doc.Section(markup, blocks)]
    return doc.Document(markup, inner, markup, lambda: {"title": markup})
