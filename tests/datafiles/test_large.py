"""Large and sparse matrices mean the same as their entries written out, in every format."""

import json
import re
from fractions import Fraction

import numpy as np
import pytest
import scipy.io
from scipy import sparse

import fracverify as fv
from fracverify import limits
from fracverify.expressions.tree import Name, number
from fracverify.models.loading import from_keys

SIZE = 120
THIN = sparse.random_array((SIZE, SIZE), density=0.03, rng=np.random.default_rng(0), format="csr")
MARKET = "%%MatrixMarket matrix "


def linear(matrix, **keys):
    return fv.Linear(time="continuous", order=0.9, matrix=matrix, **keys)


def decimals(array):
    """The entries that a model should have, by Python's own fractions."""
    return {(i, j): number(Fraction(str(array[i, j]))) for i, j in zip(*array.nonzero(), strict=True)}


WRITERS = {
    **{
        f"{style}.npz": lambda path, style=style: sparse.save_npz(path, THIN.asformat(style))
        for style in ("csr", "csc", "coo", "bsr")
    },
    "named.npz": lambda path: np.savez_compressed(path, W=THIN.toarray()),
    "W.npy": lambda path: np.save(path, np.asfortranarray(THIN.toarray())),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"W": THIN}),
    "sparse.mtx": lambda path: scipy.io.mmwrite(path, THIN),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, THIN.toarray()),
    "W.csv": lambda path: np.savetxt(path, THIN.toarray(), fmt="%s", delimiter=","),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_numbers(tmp_path, name):
    WRITERS[name](tmp_path / name)
    model = linear(tmp_path / name)
    assert dict(model.form.linear.entries()) == decimals(THIN.toarray())
    assert from_keys(json.loads(json.dumps(model.to_dict())), None) == model == linear(THIN)


@pytest.mark.parametrize("kind", [np.float32, np.float16, np.int64, np.uint8, bool, np.longdouble])
def test_each_type_means_the_decimal_that_it_prints_as(kind):
    array = (THIN.toarray() * 3).astype(kind)
    assert dict(linear(array).form.linear.entries()) == decimals(array * np.uint8(1))


def test_an_integer_that_no_double_holds_stays_exact():
    assert linear(np.eye(SIZE, dtype=np.int64) * (2**53 + 1)).form.linear[5, 5] == number(2**53 + 1)


@pytest.mark.parametrize(
    "text", ["1e-350", "1/3", "0.1234567890123456789012345", "-0.0", "2e95", "g", "0*g + 2"]
)
def test_an_odd_entry_among_many_plain_ones(text):
    rows = [["0.5"] * 40 for _ in range(40)]
    rows[30][7] = text
    large, small = (linear(each, parameters={"g": "1 .. 2"}).form.linear for each in (rows, [[text]]))
    assert large[30, 7] == small[0, 0]
    assert large[30, 8] == number(Fraction(1, 2))
    assert large.floats[30, 7] == small.floats[0, 0]
    assert (large[30, 7] == Name("g")) == (text == "g")


@pytest.mark.parametrize("text", ["nan", "1_0", "1e500", "1e101", "", "1e", True])
def test_a_bad_entry_among_many_plain_ones(text):
    rows = [["0.5"] * 40 for _ in range(40)]
    rows[30][7] = text
    with pytest.raises(fv.InputError, match=re.escape("matrix[31][8]")):
        linear(rows)


def test_a_sparse_matrix_stays_sparse_and_is_copied(tmp_path):
    given = THIN.copy()
    model = linear(given)
    given.data[:] = 0
    assert len(model.to_dict()["matrix"]["values"]) == THIN.nnz
    assert np.array_equal(model.matrix, THIN.toarray())
    (tmp_path / "model.toml").write_text(model.to_toml())
    assert fv.load(tmp_path / "model.toml") == model == model.updated({"order": 0.9})


def test_a_dense_matrix_past_the_limit_for_text_is_written_as_doubles(monkeypatch):
    monkeypatch.setattr(limits, "NEURONS", 100)
    model = linear(np.random.default_rng(0).normal(size=(SIZE, SIZE)))
    assert set(model.to_dict()["matrix"]) == {"shape", "doubles"}
    assert from_keys(model.to_dict(), None) == model


def test_a_typed_system_takes_a_sparse_parameter():
    keys = {"time": "continuous", "order": 0.9, "states": {"x": SIZE}, "equations": ["D(x) = A*x"]}
    model = fv.System(**keys, parameters={"A": THIN})
    assert model.form.linear == linear(THIN).form.linear
    assert from_keys(model.to_dict(), None) == model


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "coordinate real general\n% note\n\n2 2 2\n1 2 0.10000000000000000001\n2 1 -3\n",
            "[0 0.10000000000000000001; -3 0]",
        ),
        ("coordinate pattern symmetric\n2 2 2\n1 1\n2 1", "[1 1; 1 0]"),
        ("coordinate integer skew-symmetric\r\n2 2 1\r\n2 1 -4\r\n", "[0 4; -4 0]"),
        ("array real general\n2 2\n1\n2\n3\n4\n", "[1 3; 2 4]"),
        ("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "[1 2 3; 2 4 5; 3 5 6]"),
        ("array real skew-symmetric\n2 2\n7\n", "[0 -7; 7 0]"),
        ("coordinate real general\n2 2 0\n", "[0 0; 0 0]"),
    ],
)
def test_matrix_market(tmp_path, text, rows):
    (tmp_path / "A.mtx").write_bytes((MARKET + text).encode())
    assert linear(tmp_path / "A.mtx") == linear(rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("coordinate real general\n2 2 2\n1 1 1\n", "should have 2 lines"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "outside the shape"),
        ("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "given twice"),
        ("coordinate real general\n2 2 1\n1 1 nan\n", "not a finite number"),
        ("coordinate real general\n2 2 1\n1.5 1 1\n", "not a whole number"),
        ("coordinate complex general\n1 1 1\n1 1 1 1\n", "Give real numbers"),
        ("coordinate real general\n200001 200001 0\n", "past the limit"),
        ("coordinate real general\n9000 9000 10000001\n", "past the limit"),
        ("array real general\n2 2 4\n", "line of sizes"),
    ],
)
def test_a_bad_matrix_market_file(tmp_path, text, cause):
    (tmp_path / "A.mtx").write_text(MARKET + text)
    with pytest.raises(fv.InputError, match=cause):
        linear(tmp_path / "A.mtx")


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ({"shape": [2, 2], "rows": [1], "columns": [3], "values": [1]}, "outside the shape"),
        ({"shape": [2, 2], "rows": [1], "columns": [1, 2], "values": [1]}, "one row and one column"),
        ({"shape": [2, 2], "rows": [1.5], "columns": [1], "values": [1]}, "not a well-formed"),
        ({"shape": [2, 2], "rows": [1], "columns": [1], "values": [[1]]}, "not a finite number"),
        ({"shape": [2, 3], "rows": [], "columns": [], "values": []}, "must be 2 by 2"),
        ({"shape": [2, 2], "doubles": "AAAA"}, "not a well-formed"),
        ({"shape": [2, 2]}, "keys of a sparse matrix"),
        (THIN * np.inf, "row 1, column .* not finite"),
        (np.broadcast_to(1.0, (6001, 6001)), "past the limit"),
        (sparse.coo_array((200_001, 200_001)), "past the limit"),
    ],
)
def test_a_bad_large_matrix(matrix, cause):
    with pytest.raises(fv.InputError, match=cause):
        linear(matrix)


def test_an_archive_with_bad_indices_or_several_arrays(tmp_path):
    np.savez(tmp_path / "bad.npz", format=b"csr", shape=[2, 2], data=[1.0], indices=[7], indptr=[0, 1, 1])
    np.savez(tmp_path / "two.npz", A=[[1.5]], B=[[2]])
    with pytest.raises(fv.InputError, match="damaged"):
        linear(tmp_path / "bad.npz")
    with pytest.raises(fv.InputError, match=r"data\.npz:A"):
        linear(tmp_path / "two.npz")
    assert linear(f"{tmp_path / 'two.npz'}:B") == linear([[2]])


def test_too_large_an_inline_matrix_is_refused_unparsed(tmp_path):
    row = f"[{'0, ' * 2000}0],\n"
    (tmp_path / "model.toml").write_text(f"matrix = [\n{row * 2001} not TOML")
    with pytest.raises(fv.InputError, match="past the limit of 2000 rows"):
        fv.load(tmp_path / "model.toml")
