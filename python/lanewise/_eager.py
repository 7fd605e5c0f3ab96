"""Turns lists, scalars and tuples into arrays for python/calls.c.

The library works on views where they lie. It refuses a few: unaligned ones, those with many axes,
and those that weave through another operand. The call is then made again on dense copies.
"""

import importlib
import operator
from typing import Any, NamedTuple

from . import _core
from ._frameworks import Array, as_array, dense, framework_for, framework_of
from ._shapes import check_index_parts, index_shape, lengths_of, shape_reduced
from ._types import INTEGER_RANGES

OPERATIONS = {
    **{op: getattr(_core, op.upper()) for op in ("set", "add", "min", "max", "and", "or", "xor")},
    "prod": _core.MULTIPLY,
}
REDUCTIONS = {
    op: getattr(_core, f"REDUCE_{'PRODUCT' if op == 'prod' else op.upper()}")
    for op in ("add", "mean", "prod", "min", "max", "argmin", "argmax")
}


class Indices(NamedTuple):
    """With several coordinates, the array's last axis holds them. It may also be a plan."""

    array: Array
    coordinates: int = 1


def number_of(name: str, value: str, known: dict[str, int]) -> int:
    if value not in known:
        raise ValueError(f"{name} is {value!r}, not one of {', '.join(known)}")
    return known[value]


def waits(check: str) -> bool:
    if check not in ("now", "deferred"):
        raise ValueError(f"check is {check!r}, not 'now' or 'deferred'")
    return check == "now"


def _indices(idx: Any, name: str, like: Array) -> tuple[Array, int]:
    if type(idx) is Indices:
        return idx
    if not isinstance(idx, tuple):
        return as_array("idx", idx, name, like), 1
    check_index_parts(idx)
    parts = [as_array("idx", part, name, like) for part in idx]
    for part in parts:  # stacking would turn bools into numbers, and move arrays
        _core.describe("idx", part, name, like)
        _core.check_integers("idx", part)
    return framework_for(name, like).stack(parts) if len(parts) > 1 else parts[0], len(parts)


def _dense_indices(idx: Array) -> Array:
    return dense(idx) if framework_of(type(idx)) else idx


def create_plan(idx: Array, table_length: int, skip: int | None) -> Indices:
    if isinstance(idx, tuple):
        raise TypeError("idx is a tuple, but a plan takes one array, for the first axis")
    try:
        return Indices(_core.create_plan(idx, table_length, skip))
    except _core.UnusableView:
        return Indices(_core.create_plan(dense(idx), table_length, skip))


def take(
    table: Array, idx: Any, out: Array | None, check: str, axis: int = 0, skip: int | None = None
) -> Array:
    idx, coordinates = (idx, 1) if type(idx) is type(table) else _indices(idx, "table", table)
    try:
        return _core.take(table, idx, coordinates, out, axis, skip, check)
    except _core.UnusableView:
        if out is not None:
            _core.check_writable("out", out)
    copy = None if out is None else dense(out)
    taken = _core.take(dense(table), _dense_indices(idx), coordinates, copy, axis, skip, check)
    if out is None or copy is out:
        return taken
    framework_for("out", out).assign(out, ..., taken)
    return out


def take_each(
    tables: tuple[Array, ...], idx: Any, check: str, axis: int, skip: int | None
) -> list[Array]:
    idx, coordinates = _indices(idx, "tables[0]", tables[0])
    try:
        return _core.take_each(tables, idx, coordinates, axis, skip, check)
    except _core.UnusableView:
        return _core.take_each(
            tuple(map(dense, tables)), dense(idx), coordinates, axis, skip, check
        )


def scatter(
    table: Array,
    idx: Any,
    values: Any,
    op: str,
    deterministic: bool,
    check: str,
    axis: int = 0,
    skip: int | None = None,
) -> None:
    number, kind = number_of("op", op, OPERATIONS), type(table)
    idx, coordinates = (idx, 1) if type(idx) is kind else _indices(idx, "table", table)
    if type(values) is not kind:
        values = as_array("values", values, "table", table, has_its_type=True)
    try:
        _core.scatter(table, idx, coordinates, values, number, deterministic, axis, skip, check)
        return
    except _core.UnusableView:
        _core.check_writable("table", table)
    copy, where = dense(table), (_dense_indices(idx), coordinates)
    _core.scatter(copy, *where, dense(values), number, deterministic, axis, skip, check)
    if copy is table:
        return
    # Only the named rows go back, since another thread may be changing the others.
    framework, first = framework_for("table", table), axis % len(table.shape)
    no, yes = (framework.convert(table, truth, None) for truth in (False, True))
    is_named = framework.dense_copy(no, tuple(table.shape)[: first + coordinates])
    _core.scatter(is_named, *where, yes, _core.SET, False, first, skip, check)
    framework.assign(table, is_named, copy)


def reduce(
    values: Array,
    idx: Any,
    length: Any,
    op: str,
    deterministic: bool,
    check: str,
    axis: int = 0,
    skip: int | None = None,
) -> Array:
    number = number_of("op", op, REDUCTIONS)
    if framework_of(type(values)) is None and framework_of(type(idx)) is not None:
        values = as_array("values", values, "idx", idx)
    framework = framework_for("values", values)
    idx, coordinates = _indices(idx, "values", values)
    lengths = tuple(map(operator.index, lengths_of(length, coordinates)))
    shape, axis = shape_reduced(values, index_shape(idx, coordinates), lengths, axis)
    finds_positions = op.startswith("arg")
    out = (framework.empty_int64 if finds_positions else framework.empty_like)(values, shape)
    how = number, deterministic, axis, skip, check
    try:
        _core.reduce(out, idx, coordinates, values, *how)
    except _core.UnusableView:
        _core.reduce(out, dense(idx), coordinates, dense(values), *how)
    return framework.from_int64(out) if finds_positions else out


def bincount(idx: Array, weights: Any, minlength: int) -> Array:
    if minlength < 0:
        raise ValueError(f"minlength is {minlength}")
    if framework_of(type(idx)) is None:
        like = weights if framework_of(type(weights)) else importlib.import_module("numpy").empty(0)
        idx = as_array("idx", idx, "weights", like)
    framework, weight_type = framework_for("idx", idx), "bool"
    if _core.describe("idx", idx)[1] != "bool":
        _core.check_integers("idx", idx)  # the largest index must be an integer
    if weights is not None:
        weights = as_array("weights", weights, "idx", idx)
        weight_type = _core.describe("weights", weights, "idx", idx)[1]
        if tuple(weights.shape) != tuple(idx.shape):
            raise ValueError(f"weights has shape {tuple(weights.shape)}, not {tuple(idx.shape)}")
    shape = (max(0 if 0 in idx.shape else framework.largest(idx) + 1, minlength),)
    is_int64 = weight_type in INTEGER_RANGES and weight_type != "uint64"
    sums = framework.empty_int64(idx, shape) if is_int64 else framework.empty_like(weights, shape)
    try:
        _core.bincount(sums, idx, weights)
    except _core.UnusableView:
        _core.bincount(sums, dense(idx), None if weights is None else dense(weights))
    return framework.from_int64(sums) if is_int64 else sums
