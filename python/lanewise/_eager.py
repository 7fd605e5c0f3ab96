"""NumPy's shapes, on the C library's rows."""

from math import prod
from typing import Any

from . import _core
from ._call import Call
from ._frameworks import Array

OPERATIONS = {
    op: getattr(_core, op.upper()) for op in ("set", "add", "min", "max", "and", "or", "xor")
}


class PlannedIndices:
    def __init__(self, idx: Array, table_length: int) -> None:
        if table_length < 0:
            raise ValueError(f"table_length is {table_length}")
        call = Call("idx", idx)
        operand, idx = call.indices(idx)
        self.plan = call.create_plan(operand, table_length)
        self.device, self.shape = call.device, tuple(idx.shape)
        self.operand = (0, operand[1], operand[2], 1, 0)  # for its sizes alone


def _indices(call: Call, idx: Any) -> "tuple[_core.Operand, tuple[int, ...], object]":
    if not isinstance(idx, PlannedIndices):
        operand, array = call.indices(idx)
        return operand, tuple(array.shape), None
    if idx.device != call.device:
        raise ValueError("table is not on the device of the plan's indices")
    return idx.operand, idx.shape, idx.plan


def _row_shape(table: Array) -> tuple[int, ...]:
    if not table.shape:
        raise ValueError("table must have at least one axis")
    return tuple(table.shape)[1:]


def _check_type(name: str, array: Array, table: Array) -> None:
    if array.dtype != table.dtype:
        raise TypeError(f"{name} has type {array.dtype}, but table has {table.dtype}")


def take(table: Array, idx: Any, out: Array | None, check: str) -> Array:
    call = Call("table", table)
    indices, index_shape, plan = _indices(call, idx)
    row = _row_shape(table)
    shape, width = index_shape + row, prod(row)
    source, _ = call.operand("table", table, table.shape[0], width)
    if out is None:
        out = call.framework.empty(table, shape, table.dtype)
    else:
        call.check_writable("out", call.array("out", out))
        _check_type("out", out, table)
        if tuple(out.shape) != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, not {shape}")
    target, copy = call.operand("out", out, indices[1], width)
    if width:
        call.run(_core.CALL_GATHER, (source, indices, target), check, plan=plan)
    if copy is not None:
        out[...] = copy
    return out


def _values(
    call: Call, table: Array, value: Any, index_shape: tuple[int, ...], row: tuple[int, ...]
) -> "_core.Operand":
    values, shape = call.array("values", value, table.dtype), index_shape + row
    _check_type("values", values, table)
    given = tuple(values.shape)
    if given != shape:
        pairs = zip(reversed(given), reversed(shape), strict=False)
        if len(given) > len(shape) or any(have not in (1, want) for have, want in pairs):
            raise ValueError(f"values has shape {given}, which does not broadcast to {shape}")
        if len(given) <= len(row):  # one row serves every index
            shape = row
    if given != shape:
        values = call.framework.dense_copy(values, shape)
    return call.operand("values", values, prod(shape[: len(shape) - len(row)]), prod(row))[0]


def scatter(table: Array, idx: Any, values: Any, op: str, deterministic: bool, check: str) -> None:
    if op not in OPERATIONS:
        raise ValueError(f"op is {op!r}, not one of {', '.join(OPERATIONS)}")
    call = Call("table", table)
    call.check_writable("table", table)
    indices, index_shape, plan = _indices(call, idx)
    row = _row_shape(table)
    width = prod(row)
    target, copy = call.operand("table", table, table.shape[0], width)
    if target[3] != width and op not in ("set", "add"):
        raise TypeError(f"table is complex, so it has no {op}")
    operands = target, indices, _values(call, table, values, index_shape, row)
    if width:
        call.run(_core.CALL_SCATTER, operands, check, OPERATIONS[op], deterministic, plan)
    if copy is not None:
        table[...] = copy


def bincount(idx: Array, weights: Any, minlength: int) -> Array:
    if minlength < 0:
        raise ValueError(f"minlength is {minlength}")
    call = Call("idx", idx)
    indices, idx = call.indices(idx)
    data, dtype = None, call.framework.dtype(idx, "int64")
    if weights is not None:
        weights = call.array("weights", weights)
        if tuple(weights.shape) != tuple(idx.shape):
            raise ValueError(f"weights has shape {tuple(weights.shape)}, not {tuple(idx.shape)}")
        data, dtype = call.operand("weights", weights, indices[1], 1)[0], weights.dtype
    length = max(call.framework.largest(idx) + 1 if indices[1] else 0, minlength)
    counts = call.framework.empty(idx, (length,), dtype)
    target, _ = call.operand("counts", counts, length, 1)
    call.run(_core.CALL_BINCOUNT, (target, indices, data), "now")
    return counts
