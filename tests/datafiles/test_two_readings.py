import io
import re
import struct
from fractions import Fraction

import numpy as np
import pytest
from scipy.io import savemat

import fracverify as fv
from fracverify.models.datafiles import read_rows
from fracverify.models.table import Table


def linear(matrix, **keys):
    return fv.Linear(time="continuous", order=0.8, matrix=matrix, **keys)


@pytest.fixture
def table(write):
    return lambda text, **keys: Table(
        {"W": "W.csv", **keys}, ("W", *keys), folder=write(text, "W.csv").parent
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[100-2^3^2]", "(a^b)^c in MATLAB"),
        ("[2^-1^2]", "(a^b)^c"),
        ("[exp(1 + (2) ^ (1 + 2) ^ 2)]", "(a^b)^c"),
        ("[2^sqrt(4)^3]", "(a^b)^c"),
        ("[2^1e+0^3]", "(a^b)^c"),
        ("[round(-0.5)]", "-1 in MATLAB"),
        ("[round(-5/2)]", "-1 in MATLAB"),
        ("[round(g)]", "-1 in MATLAB"),
        ("[heaviside(0)]", "1/2 in MATLAB"),
        ("[\n%{\n1 2\n%}\n3 4]", "a comment to MATLAB"),
        ("[1 2\r\n  %{  \r\n% note\r\n\r\n3 4\r\n  %}\r\n]", "a comment to MATLAB"),
        ("[1\n%{\n%{\n%}\n2\n%}\n]", "a comment to MATLAB"),
        ("[5%3\n]", "remainder"),
        ("[2d+1]", "power of ten"),
        ("[0x10]", "whole number in MATLAB"),
        ("[2\\g]", "division from the left"),
        ("[1 2 ... 9\n]", "entries left out"),
        ("[1,05]", "one number or two"),
        ("[[1; 2] [3; 4]]", "blocks"),
        ("[[1, 2], [3, 4]; [5, 6], [7, 8]]", "blocks"),
        ("2*[g -1]", "2 entries"),
        ("[g g]/2", "2 entries"),
    ],
)
def test_what_matlab_reads_otherwise_is_refused(text, named):
    with pytest.raises(fv.InputError, match=f"ambiguous.*{re.escape(named)}"):
        linear(text, parameters={"g": 1, "d": 1})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[(2^3)^2]", 64),
        ("[2^(3^2)]", 512),
        ("[-2^2 + 3^-1*2^2]", Fraction(-8, 3)),
        ("[round(2.5) + round(-1.4)]", "round(2.5) + round(-1.4)"),
        ("%{ not a block\n[1 % 2^3^2, 1,05 ... 7\n]", 1),
        ("%{\n% words\n%}\n[1]", 1),
        ("[[1]; ]", 1),
        ("2*[3 - 1]", 4),
        ("2*[sin 1]", "2*sin(1)"),
    ],
)
def test_what_both_read_alike_is_read(text, value):
    assert linear(text) == linear([[value]])


def test_a_comment_ends_at_any_line_end():
    assert read_rows("[1 % old\r2]", None) == [["1"], ["2"]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("0,8\n0,9\n", "decimal commas"),
        ("gain\r\n-0,8\r\n1,25E-1\r\n", "decimal commas"),
        ("1,200.5\n3,400.5\n", "thousands"),
        ("1 200\n3 400\n", "thousands"),
        ('"x"\n"1" 0.8\n"2" 0.9\n', "row names"),
        ('"x"\n"4",0.8\n"7",0.9\n', "row names"),
        ("x\n4 0.8\n7 0.9\n", "row names"),
        ("0,0.8\n1,0.9\n", "row names"),
        ("node,gain\n1,0.8\n2,0.9\n", "row names"),
        ("0,1\n0.8,0.9\n", "column numbers"),
        ("0.5,pi\n0.2,pi\n", "`pi` as an entry"),
        ("pi/2,sqrt(2)\n0.8,0.9\n", "`pi/2` as an entry"),
        (",b,a\na,1.0,2\nb,3,4\n", "different orders"),
        ("%{\n1.5,2\n%}\n3,4\n", "a comment to MATLAB"),
    ],
)
def test_a_table_is_refused_where_it_may_be_a_list_or_a_matrix(table, text, named):
    with pytest.raises(fv.InputError, match=f"ambiguous.*{named}"):
        table(text).multiplier("W", 2)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,8\n0,9\n", [[0, 8], [0, 9]]),
        ("Weights\n0.5 0.8\n2 0.9\n", [[0.5, 0.8], [2, 0.9]]),
        ("a,b\n1,0.8\n2,0.9\n", [[1, 0.8], [2, 0.9]]),
        ('"V1" "V2"\n"1" 1.2 -1.4\n"2" 0.8 3\n', [[1.2, -1.4], [0.8, 3]]),
        (",a,b\na,1,2\nb,3,4\n", [[1, 2], [3, 4]]),
    ],
)
def test_the_shape_leaves_one_reading(table, text, rows):
    assert table(text).matrix("W").floats.tolist() == rows


@pytest.mark.parametrize("text", ["0;8\n0;9\n", "0.0,8\n0,9\n", "0, 8\n0, 9\n", "a,b\n0,8\n0,9\n"])
def test_each_remedy_leaves_one_reading(table, text):
    assert table(text).multiplier("W", 2).floats.tolist() == [[0, 8], [0, 9]]


def test_a_look_at_the_rows_does_not_settle_their_reading(table):
    keys = table("0,8\n0,9\n")
    assert len(keys.items("W")) == 2
    with pytest.raises(fv.InputError, match="decimal commas"):
        keys.multiplier("W", 2)


def test_complex_entries_need_a_complex_model(table, tmp_path):
    text = "1+2i,(-3.5e+00-4e-01j)\n-2i,7\n"
    rows = table(text, numbers="complex").array("W")
    assert rows == [["1 + (2)*i", "-3.5e+00 - (4e-01)*i"], ["0 - (2)*i", "7"]]
    np.save(tmp_path / "W.npy", [1 - 2j])
    assert read_rows("W.npy", tmp_path, imaginary=True) == [["1.0 + (-2.0)*i"]]
    with pytest.raises(fv.InputError, match="not a number"):
        table(text, numbers="real").array("W")


def element(kind, body):
    return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)


def test_a_mat_file_opens_beside_strings_and_handles(tmp_path):
    """As MATLAB stores them: class 17 with no size, and their contents in a last array with no name."""
    savemat(stream := io.BytesIO(), {"W": [[1.5, -2.0]]})
    header, matrix = stream.getvalue()[:128], stream.getvalue()[128:]
    sizes = element(5, struct.pack("<ii", 1, 8))
    nameless = element(
        14, element(6, struct.pack("<II", 9, 0)) + sizes + element(1, b"") + element(2, bytes(8))
    )
    names = b"".join(element(1, name) for name in (b"note", b"MCOS", b"string"))
    string = element(14, element(6, struct.pack("<II", 17, 0)) + names + nameless)
    (tmp_path / "data.mat").write_bytes(header + string + string + matrix + nameless)
    assert read_rows("data.mat", tmp_path) == [["1.5", "-2.0"]]


def test_a_damaged_first_entry_is_not_taken_for_a_heading(table):
    with pytest.raises(fv.InputError, match="damaged entry"):
        table("time\nabout 0.8\n1.5\n").vector("W", None)


def test_spaces_group_thousands_where_they_separate_nothing_else(table):
    assert table("1 200,5;2\n3;4\u202f000\n").array("W") == [["1200.5", "2"], ["3", "4000"]]
