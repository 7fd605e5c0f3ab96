"""Graph attention against a dense softmax, and its gradients against PyTorch's of that."""

import numpy as np
import pytest
from conftest import required
from lanewise import SparseMatrix
from numpy.testing import assert_allclose, assert_array_equal

SHAPE = 30, 50
RANDOM = np.random.default_rng(1)
# Unordered, with a hub, empty rows and duplicates.
ROWS = (RANDOM.random(5000) ** 60 * 27).astype("int32")
COLUMNS = RANDOM.integers(45, size=5000, dtype="int32")
COUNTS = np.zeros(SHAPE)
np.add.at(COUNTS, (ROWS, COLUMNS), 1)


def operands(shape=SHAPE, heads=(2,), width=3):
    sizes = (shape[1], *heads, width), (shape[0], *heads), (shape[1], *heads)
    return [np.random.default_rng(size).normal(size=size) for size in sizes]


def densely(xp, counts, x, row_scores, column_scores, slope=0.2):
    both = row_scores[:, None] + column_scores[None]
    shares = xp.exp(xp.where(both > 0, both, slope * both)) * counts[..., None]
    return xp.einsum("rch,chw->rhw", shares / (shares.sum(1)[:, None] + 1e-300), x)


def test_each_kind_of_array(kind):
    matrix = SparseMatrix(kind.make(ROWS), kind.make(COLUMNS), shape=SHAPE)
    for ours, counts in (matrix, COUNTS), (matrix.T, COUNTS.T):
        given = operands(counts.shape)
        found = kind.read(ours.attend(*map(kind.make, given), slope=-0.5))
        assert_allclose(found, densely(np, counts, *given, -0.5), atol=1e-12)


def test_one_head_views_and_scores_of_other_types():
    matrix = SparseMatrix(ROWS, COLUMNS, np.full(len(ROWS), np.nan), SHAPE)
    x, row_scores, column_scores = operands(heads=(1,))
    whole = column_scores.round().astype("int8")
    found = matrix.attend(np.asfortranarray(x[:, 0]), row_scores[:, 0].tolist(), whole[:, 0])
    assert_allclose(found, densely(np, COUNTS, x, row_scores, whole)[:, 0], atol=1e-12)


@pytest.mark.parametrize("mask", [-np.inf, -1e300])
def test_masks_and_large_scores(mask):
    matrix, (x, row_scores, column_scores) = SparseMatrix(ROWS, COLUMNS, shape=SHAPE), operands()
    right = densely(np, COUNTS * (np.arange(50) % 2), x, row_scores, column_scores, 1)
    column_scores[::2] = mask
    found = matrix.attend(x, row_scores + 1e4, column_scores)
    has_others = COUNTS[:, 1::2].any(1)
    assert_allclose(found[has_others], right[has_others], atol=1e-9)
    # A finite mask on all of a row's entries leaves them equal.
    means = densely(np, COUNTS, x, 0 * row_scores, np.zeros((50, 2))) * np.isfinite(mask)
    assert_allclose(matrix.attend(x, row_scores, np.full((50, 2), mask)), means, atol=1e-12)


def test_nan_and_infinity_reach_only_the_rows_that_use_them():
    matrix, (x, row_scores, column_scores) = SparseMatrix(ROWS, COLUMNS, shape=SHAPE), operands()
    x[3, 0], column_scores[4, 1] = np.inf, np.nan
    found = matrix.attend(x, row_scores, column_scores)
    assert_array_equal(np.isposinf(found[:, 0, 0]), COUNTS[:, 3] > 0)
    assert_array_equal(np.isnan(found[:, 1, 0]), COUNTS[:, 4] > 0)


def test_mistakes_are_named():
    matrix, (x, rows, columns) = SparseMatrix(ROWS, COLUMNS, shape=SHAPE), operands()
    for error, words, given in [
        (ValueError, "row_scores has shape .* 30 rows", (x, columns, rows)),
        (ValueError, "same heads", (x, rows, columns[:, 0])),
        (ValueError, "same heads", (x.reshape(50, 6), rows, columns)),
        (ValueError, "slope is nan", (x, rows, columns, np.nan)),
        (TypeError, "real floats", (x.astype(int), rows, columns)),
        (TypeError, "row_scores .* real floats", (x, rows * 1j, columns)),
    ]:
        with pytest.raises(error, match=words):
            matrix.attend(*given)


@pytest.fixture(scope="module")
def torch():
    torch = required("torch")
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        yield torch


def leaves(torch, arrays):
    return [torch.tensor(array, requires_grad=True) for array in arrays]


def with_gradients(torch, out, inputs):
    return [out, *torch.autograd.grad(out.sin().sum(), inputs)]


@pytest.mark.parametrize("compiles", [False, True])
def test_gradients(torch, compiles):
    matrix = SparseMatrix(torch.tensor(ROWS), torch.tensor(COLUMNS), shape=SHAPE)
    for ours, counts in (matrix, COUNTS), (matrix.T, COUNTS.T):
        inputs, attend = leaves(torch, operands(counts.shape)), ours.attend
        if compiles:
            attend = torch.compile(attend, fullgraph=True, backend="aot_eager")
        right = with_gradients(torch, densely(torch, torch.tensor(counts), *inputs), inputs)
        torch.testing.assert_close(with_gradients(torch, attend(*inputs), inputs), right)
        with torch.no_grad():
            torch.testing.assert_close(attend(*inputs), right[0])


@pytest.mark.parametrize(("shape", "width"), [((3, 4), 3), ((0, 4), 3), ((3, 0), 3), ((3, 4), 0)])
def test_with_nothing_to_sum_all_is_zero(torch, shape, width):
    none = torch.zeros(0, dtype=torch.int32)
    inputs = leaves(torch, operands(shape, width=width))
    found = with_gradients(torch, SparseMatrix(none, none, shape=shape).attend(*inputs), inputs)
    assert found[0].shape == (shape[0], 2, width)
    assert not any(array.any() for array in found)


def test_a_second_derivative_is_refused(torch):
    matrix = SparseMatrix(torch.tensor(ROWS), torch.tensor(COLUMNS), shape=SHAPE)
    inputs = leaves(torch, operands())
    (first,) = torch.autograd.grad(matrix.attend(*inputs).sum(), inputs[0], create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivatives"):
        first.square().sum().backward()
