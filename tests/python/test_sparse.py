"""Sparse products against SciPy, and their gradients against PyTorch's own operations."""

import contextlib
import copy
import gc
import runpy
import weakref
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import required
from lanewise import SparseMatrix, embedding_bag
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
REAL = ROOT.parent / "shared/data/indices"
LAYOUTS = "whole-rows", "one-pass", "two-passes"


def odd_matrix(rows=300, columns=500, entries=9000):
    """Unordered, with a hub, empty rows and duplicates."""
    random = np.random.default_rng(entries)
    row = (random.random(entries) ** 12 * rows * 0.9).astype("int32")
    column = random.integers(columns, size=entries, dtype="int32")
    return scipy.sparse.coo_matrix((random.normal(size=entries), (row, column)), (rows, columns))


def numbers(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def check_against_scipy(ours, theirs):
    x, y = numbers(theirs.shape[1]), numbers(theirs.shape[0])
    for layout in LAYOUTS:
        assert_allclose(ours.multiply(x, layout=layout), theirs @ x, atol=1e-9, rtol=1e-9)
        assert_allclose(ours.T.multiply(y, layout=layout), theirs.T @ y, atol=1e-9, rtol=1e-9)
        assert ours.last_layout == layout
    x = numbers(theirs.shape[1], 3)
    assert_allclose(ours @ x, theirs @ x, atol=1e-9, rtol=1e-9)


@pytest.mark.parametrize("name", ["bcspwr10.mtx", "jagmesh7.mtx", "rajat01.mtx", "git_edges.csv"])
def test_real_matrices(name):
    if not REAL.is_dir():
        pytest.skip("../shared/data is absent")
    if name.endswith(".csv"):
        edges = np.loadtxt(REAL / name, "int32", delimiter=",", skiprows=1).T
        theirs = scipy.sparse.coo_matrix((numbers(edges.shape[1]), tuple(edges)))
    else:
        theirs = scipy.io.mmread(REAL / name)
        theirs.data = numbers(theirs.nnz)
    check_against_scipy(SparseMatrix.from_sparse(theirs), theirs)


@pytest.mark.parametrize("sizes", [(300, 500, 9000), (1, 70000, 300), (70000, 2, 50)])
@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil"])
def test_odd_matrices(sizes, form):
    theirs = odd_matrix(*sizes).asformat(form)
    check_against_scipy(SparseMatrix.from_sparse(theirs), theirs)


def test_each_kind_of_array(kind):
    theirs, make = odd_matrix(), kind.make
    ours = SparseMatrix(make(theirs.row), make(theirs.col), make(theirs.data), theirs.shape)
    x, u = numbers(500, 3), numbers(300, 3)
    assert_allclose(kind.read(ours @ make(x)), theirs @ x, atol=1e-9)
    dots = (u[theirs.row] * x[theirs.col]).sum(axis=1)
    assert_allclose(kind.read(ours.sampled_dot(make(u), make(x))), dots, atol=1e-9)
    assert_allclose(kind.read(ours.T.sampled_dot(make(x), make(u))), dots, atol=1e-9)
    idx = theirs.col[:20].reshape(5, 4)
    assert_allclose(kind.read(embedding_bag(make(x), make(idx))), x[idx].sum(axis=1))


def test_views_and_out():
    theirs = odd_matrix()
    ours, x, out = SparseMatrix.from_sparse(theirs), numbers(3, 500).T, np.zeros((300, 6))
    assert ours.multiply(x, out=out[:, ::2]).base is out
    assert_allclose(out[:, ::2], theirs @ x, atol=1e-9)
    assert not out[:, 1::2].any()
    assert (ours @ numbers(500, 0)).shape == (300, 0)
    assert_array_equal(ours.sampled_dot(numbers(300, 0), numbers(500, 0)), np.zeros(ours.nnz))
    assert ours.nbytes < 1.5 * (12 * theirs.nnz + 4 * 300)


def test_mistakes_are_named():
    places = np.array([0, 1], "int32")
    matrix, x = SparseMatrix(places, places), np.ones(2)
    assert matrix.shape == (2, 2)
    for error, words, call in [
        (IndexError, "columns: index 1 at", lambda: SparseMatrix(places, places, shape=(2, 1))),
        (IndexError, "rows: index -1 at", lambda: SparseMatrix(-places, places, shape=(2, 2))),
        (TypeError, "rows has type float64", lambda: SparseMatrix(x, places)),
        (TypeError, "real numbers", lambda: SparseMatrix(places, places, x * 1j)),
        (ValueError, "shape is", lambda: SparseMatrix(places, places, shape=(-2, 2))),
        (TypeError, "not a sparse matrix", lambda: SparseMatrix.from_sparse(x)),
        (ValueError, "must have 2 rows", lambda: matrix @ np.ones(3)),
        (TypeError, "real floats", lambda: matrix @ places),
        (ValueError, "values has shape", lambda: matrix.multiply(x, np.ones(3))),
        (ValueError, "reduce is 'sum'", lambda: matrix.multiply(x, reduce="sum")),
        (ValueError, "overlap", lambda: matrix.multiply(x, out=x)),
        (IndexError, "index 2 at", lambda: embedding_bag(numbers(2, 3), places + 1, places)),
        (IndexError, "bag starts", lambda: embedding_bag(numbers(2, 3), places, places + 1)),
    ]:
        with pytest.raises(error, match=words):
            call()


# ---- PyTorch ----


@pytest.fixture(scope="module")
def torch():
    module = required("torch")
    with module.device("cuda") if module.cuda.is_available() else contextlib.nullcontext():
        yield module


def leaves(torch, *shapes):
    return [torch.tensor(numbers(*shape), requires_grad=True) for shape in shapes]


def coordinates(torch):
    matrix = odd_matrix(30, 50, 400)
    return torch.tensor(matrix.row), torch.tensor(matrix.col)


def by_scatter(torch, rows, columns, values, x, reduce):
    terms, places = values[:, None] * x[columns], rows.long()[:, None].expand(-1, x.shape[1])
    name = {"add": "sum", "mean": "mean", "min": "amin", "max": "amax"}[reduce]
    return x.new_zeros(30, x.shape[1]).scatter_reduce(0, places, terms, name, include_self=False)


def assert_same_with_gradients(torch, got, wanted, inputs):
    torch.testing.assert_close(got, wanted)
    weights = torch.tensor(numbers(*got.shape))
    found = (torch.autograd.grad(result, inputs, weights) for result in (got, wanted))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("reduce", ["add", "mean", "max"])
def test_gradients(torch, reduce):
    rows, columns = coordinates(torch)
    x, values = leaves(torch, (50, 3), (400,))
    order = rows.argsort(stable=True)
    offsets = torch.searchsorted(rows[order], torch.arange(30, dtype=rows.dtype)).int()
    for got in (
        SparseMatrix(rows, columns, shape=(30, 50)).multiply(x, values, reduce),
        SparseMatrix(columns, rows, values, (50, 30)).T.multiply(x, reduce=reduce),
        embedding_bag(x, columns[order], offsets, reduce, values[order]),
    ):
        wanted = by_scatter(torch, rows, columns, values, x, reduce)
        assert_same_with_gradients(torch, got, wanted, (x, values))
    got = SparseMatrix(rows, columns, values.detach(), (30, 50)).multiply(x, reduce=reduce)
    assert_same_with_gradients(torch, got, by_scatter(torch, rows, columns, values, x, reduce), x)


def test_the_mean_of_a_row_longer_than_float16_counts(torch):
    zeros = torch.zeros(70000, dtype=torch.int32)
    x = torch.ones(1, dtype=torch.float16, requires_grad=True)
    mean = SparseMatrix(zeros, zeros).multiply(x, reduce="mean")
    mean.backward(torch.full_like(mean, 1000))
    assert (mean.item(), x.grad.item()) == (1, pytest.approx(1000, rel=0.01))


def test_compiled_without_a_graph_break(torch):
    rows, columns = coordinates(torch)
    matrix, offsets = SparseMatrix(rows, columns, shape=(30, 50)), torch.arange(30).int() * 9
    u, v = leaves(torch, (30, 3), (50, 3))

    def layer(u, v):
        scores = matrix.T.sampled_dot(v, u)
        mixed = matrix.multiply(v, scores, "mean") + matrix.multiply(v, scores, "max")
        return matrix.T.multiply(mixed + embedding_bag(v, columns, offsets, weights=scores))

    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    assert_same_with_gradients(torch, compiled(u, v), layer(u, v), (u, v))
    broken = torch.compile(lambda v: matrix @ v.sin(), backend="aot_eager")
    assert_same_with_gradients(torch, broken(v), matrix @ v.sin(), v)
    wanted = (u[rows] * v[columns]).sum(1)
    assert_same_with_gradients(torch, matrix.sampled_dot(u, v), wanted, (u, v))


def test_a_graph_keeps_its_matrix_and_no_longer(torch):
    (x,) = leaves(torch, (50, 3))
    matrix = copy.deepcopy(SparseMatrix(*coordinates(torch), shape=(30, 50)))
    total, planned = (matrix @ x).sum(), weakref.ref(matrix._matrix)
    del matrix
    gc.collect()
    total.backward()
    assert x.grad.sum() == 1200
    assert planned() is None


def test_pytorchs_matrices_and_its_deterministic_flag(torch):
    theirs = odd_matrix()
    dense, x = torch.tensor(theirs.toarray()), torch.tensor(numbers(500))
    for sparse in (dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_csc()):
        ours = SparseMatrix.from_sparse(sparse)
        torch.testing.assert_close(ours @ x, dense @ x)
    with pytest.raises(ValueError, match=r"torch\.func"):
        torch.func.jvp(ours.multiply, (x,), (x,))
    torch.use_deterministic_algorithms(True)
    try:
        with pytest.raises(ValueError, match="not deterministic"):
            ours.multiply(x, layout="one-pass")
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("name", ["graph_layers.py", "embedding_bags.py"])
def test_examples(torch, name, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name, "--rows=300", "--width=3", "--dtype=float64"])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert "results and gradients agree" in capsys.readouterr().out
