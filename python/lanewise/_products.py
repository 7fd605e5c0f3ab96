"""Sparse products on the arrays' memory. The C library takes dense arrays, so views are copied."""

import importlib
from math import prod
from typing import Any

from . import _core
from ._frameworks import (
    HOST,
    Array,
    as_array,
    dense,
    framework_for,
    framework_of,
    is_dense,
    type_of,
)
from ._shapes import check_out

REDUCTIONS = {
    name: getattr(_core, f"REDUCE_{name.upper()}") for name in ("add", "mean", "min", "max")
}
LAYOUTS = {
    name: getattr(_core, f"LAYOUT_{name.upper().replace('-', '_')}")
    for name in ("automatic", "whole-rows", "one-pass", "two-passes")
}
_LAYOUT_NAMES = {code: name for name, code in LAYOUTS.items()}


def check_rows(name: str, array: Array, length: int | None) -> None:
    if not array.shape or length not in (None, array.shape[0]):
        wanted = "at least one axis" if length is None else f"{length} rows"
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but must have {wanted}")


def check_flat(name: str, array: Array, length: int | None = None) -> None:
    if len(array.shape) != 1 or length not in (None, array.shape[0]):
        wanted = "flat" if length is None else f"({length},)"
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but must be {wanted}")


def check_factors(u: Array, v: Array, shape: tuple[int, int]) -> None:
    check_rows("u", u, shape[0])
    check_rows("v", v, shape[1])
    if u.dtype != v.dtype:
        raise TypeError(f"u has type {u.dtype}, but v has {v.dtype}")
    if tuple(u.shape[1:]) != tuple(v.shape[1:]):
        raise ValueError(f"u has rows of shape {tuple(u.shape[1:])}, but v {tuple(v.shape[1:])}")


def check_attention(
    x: Array, row_scores: Array, column_scores: Array, shape: tuple[int, int]
) -> None:
    check_rows("x", x, shape[1])
    check_rows("row_scores", row_scores, shape[0])
    check_rows("column_scores", column_scores, shape[1])
    heads = tuple(row_scores.shape[1:])
    if tuple(column_scores.shape[1:]) != heads or tuple(x.shape[1 : 1 + len(heads)]) != heads:
        shapes = (tuple(array.shape) for array in (x, row_scores, column_scores))
        raise ValueError(
            "x has shape {}, row_scores {} and column_scores {}: ".format(*shapes)
            + "each must have the same heads after its first axis"
        )


def _as_scores(name: str, scores: Any, x: Array) -> Array:
    """In the type of x's sums. Anything but real numbers is left for the call to refuse."""
    scores, wanted = (
        as_array(name, scores, "x", x),
        "float64" if type_of(x) == "float64" else "float32",
    )
    if type_of(scores) in (wanted, "other") or type_of(scores).startswith("complex"):
        return scores
    framework = framework_for(name, scores)
    return framework.convert(scores, scores, getattr(framework.namespace(scores), wanted))


def _flat(name: str, value: Any, first_name: str, first: Array, length: int | None = None) -> Array:
    """A list becomes an array beside `first`. None stays None."""
    if value is None:
        return None
    array = as_array(name, value, first_name, first)
    check_flat(name, array, length)
    return array


def _largest(array: Array) -> int:
    return framework_for("an array", array).largest(array)


def _copies(arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    return tuple(None if array is None else dense(array) for array in arrays)


def _run(call: str, matrix: object, device: int, arrays: tuple[Array, ...], *how: Any) -> int:
    """The arrays that it writes are dense."""
    try:
        return _core.run_sparse(call, matrix, device, arrays, *how)
    except _core.UnusableView:
        return _core.run_sparse(call, matrix, device, _copies(arrays), *how)


class Matrix:
    """The C library's matrix."""

    def __init__(
        self, rows: Any, columns: Any, values: Any, shape: Any, is_compressed: bool
    ) -> None:
        # The first that is an array decides the framework. Where all are lists, NumPy serves.
        first = next((a for a in (columns, rows, values) if framework_of(type(a))), None)
        first = importlib.import_module("numpy").empty(0) if first is None else first
        names = "starts" if is_compressed else "rows", "columns"
        sides = zip(names, (rows, columns), strict=True)
        rows, columns = (_flat(name, side, "columns", first) for name, side in sides)
        self.count, self.device = int(columns.shape[0]), _core.describe("columns", columns)[0]
        values = _flat("values", values, "columns", first, self.count)
        if shape is None:
            _core.check_integers(names[0], rows)
            _core.check_integers(names[1], columns)
            reach = [_largest(a) + 1 if a.shape[0] else 0 for a in (rows, columns)]
            shape = max(rows.shape[0] - 1 if is_compressed else reach[0], 0), max(reach[1], 0)
        if len(shape) != 2 or min(shape) < 0 or any(side != int(side) for side in shape):
            raise ValueError(f"shape is {tuple(shape)}, not the numbers of rows and columns")
        self.shape = int(shape[0]), int(shape[1])
        self.value_type = None if values is None else type_of(values)
        self.last_layout: str | None = None
        self.jax_loan: Any = None
        call = "create_csr" if is_compressed else "create"
        self.handle = _core.create_matrix(call, _copies((rows, columns, values)), self.shape)

    def multiply(
        self,
        is_transposed: bool,
        x: Array,
        values: Any,
        reduce: str,
        deterministic: bool,
        layout: str,
        out: Array | None = None,
        winners: Array | None = None,
    ) -> Array:
        framework = framework_for("x", x)
        check_rows("x", x, self.shape[not is_transposed])
        shape = self.shape[is_transposed], *x.shape[1:]
        values = _flat("values", values, "x", x, self.count)
        if out is not None:
            _core.describe("out", out, "x", x)
            _core.check_writable("out", out)
            check_out(out, x, shape, "x")
        result = out if out is not None and is_dense(out) else framework.empty_like(x, shape)
        how = REDUCTIONS[reduce], is_transposed, LAYOUTS[layout], deterministic
        if used := _run("multiply", self.handle, self.device, (result, winners, x, values), *how):
            self.last_layout = _LAYOUT_NAMES[used]
        if out is None or out is result:
            return result
        framework.assign(out, ..., result)
        return out

    def sampled_dot(self, u: Array, v: Array, dtype: Any = None) -> Array:
        framework, v = framework_for("u", u), as_array("v", v, "u", u)
        check_factors(u, v, self.shape)
        if not prod(u.shape[1:]):
            return framework.dense_copy(as_array("0", 0.0, "u", u, True), (self.count,))
        dots = framework.empty(u, (self.count,), dtype or u.dtype)
        _run("sampled_dot", self.handle, self.device, (dots, u, v))
        return dots

    def attend(
        self,
        is_transposed: bool,
        x: Array,
        scores: tuple[Any, Any],
        slope: float,
        kept: tuple[Array, ...] = (),
    ) -> Array:
        """It fills the normalisers and the derivatives, if they are in `kept`."""
        framework, shape = (
            framework_for("x", x),
            (self.shape[is_transposed], self.shape[not is_transposed]),
        )
        scores = _as_scores("row_scores", scores[0], x), _as_scores("column_scores", scores[1], x)
        check_attention(x, *scores, shape)
        out = framework.empty_like(x, (shape[0], *x.shape[1:]))
        self.run_attention("attend", is_transposed, (x, *scores, out, *kept), slope)
        return out

    def run_attention(
        self, call: str, is_transposed: bool, arrays: tuple[Array, ...], slope: float
    ) -> None:
        """The arrays come in the order of python/request.h."""
        how = REDUCTIONS["add"], is_transposed, LAYOUTS["automatic"], False, "deferred", slope
        _run(call, self.handle, self.device, arrays, *how)

    def copy_entries(self, rows: Array, columns: Array, values: Array | None) -> None:
        _run("entries", self.handle, self.device, (rows, columns, values))


def flatten_bags(idx: Array, numbers: Array, weights: Any) -> tuple[Array, Array, Any]:
    """The indices, offsets and weights of bags that are the rows of idx. `numbers` counts those."""
    if len(idx.shape) != 2:
        raise ValueError(f"idx has shape {tuple(idx.shape)}: without offsets it needs two axes")
    if weights is not None and tuple(weights.shape) != tuple(idx.shape):
        raise ValueError(f"weights has shape {tuple(weights.shape)}, not {tuple(idx.shape)}")
    return idx.reshape(-1), numbers * idx.shape[1], None if weights is None else weights.reshape(-1)


def embedding_bag(
    table: Array,
    idx: Any,
    offsets: Any,
    reduce: str,
    weights: Any,
    check: str,
    winners: Array | None = None,
    rows: int | None = None,
) -> Array:
    """With `rows`, it is the transpose: `table` has a row for each bag, and the result `rows`."""
    framework = framework_for("table", table)
    check_rows("table", table, None)
    idx, offsets = _flat("idx", idx, "table", table), _flat("offsets", offsets, "table", table)
    weights = _flat("weights", weights, "table", table, idx.shape[0])
    out = framework.empty_like(
        table, (offsets.shape[0] if rows is None else rows, *table.shape[1:])
    )
    how = REDUCTIONS[reduce], rows is not None, LAYOUTS["automatic"], False, check
    _run("bags", None, HOST, (out, winners, table, weights, idx, offsets), *how)
    return out
