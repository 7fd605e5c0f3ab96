"""Custom operators, for tensors that autograd, a compiler or another transform is following.

`idx` is one tensor here. With several `coordinates`, its last axis holds them. `axis` is never
negative.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _core, _eager, _shapes
from ._frameworks import Shape, Torch
from ._torch_operator import define
from ._torch_plans import indices_or_plan
from ._torch_state import has_tangents_or_batches, is_watched
from ._types import checked_numbers


def _shape_taken(table: Tensor, idx: Tensor, coordinates: int, axis: int) -> Shape:
    return _shapes.shape_taken(table, _shapes.index_shape(idx, coordinates), coordinates, axis)


def _take(
    table: Tensor, idx: Tensor, coordinates: int, check: str, axis: int, skip: int | None
) -> Tensor:
    indices, skip = indices_or_plan(table, idx, coordinates, axis, skip)
    return _eager.take(table, indices, None, check, axis, skip)


def _scatter(
    table: Tensor,
    idx: Tensor,
    coordinates: int,
    values: Tensor,
    op: str,
    exact: bool,
    check: str,
    axis: int,
    skip: int | None,
) -> None:
    indices, skip = indices_or_plan(table, idx, coordinates, axis, skip)
    _eager.scatter(table, indices, values, op, exact, check, axis, skip)


def _scattered(
    table: Tensor,
    idx: Tensor,
    coordinates: int,
    values: Tensor,
    op: str,
    exact: bool,
    check: str,
    axis: int,
    skip: int | None,
) -> Tensor:
    # The result is copied back to the table. PyTorch refuses that only for a stride of 0.
    if 0 not in table.stride():
        _core.check_writable("table", table)
    result = table.clone(memory_format=torch.contiguous_format)
    _scatter(result, idx, coordinates, values, op, exact, check, axis, skip)
    return result


scatter_operator = torch.library.custom_op("lanewise::scatter_", _scatter, mutates_args=["table"])


# ---- Batches. Each index gets the number of its batch as a first coordinate. ----

_SKIPPED = -(2**62)  # no batch has this number


def batch_at(tensor: Tensor, batch_axis: int | None, size: int, axis: int) -> Tensor:
    """Puts the batches along `axis`."""
    if batch_axis is None:
        return tensor.expand(size, *tensor.shape).movedim(0, axis)
    return tensor.movedim(batch_axis, axis)


def with_batch_numbers(
    idx: Tensor, batch_axis: int | None, coordinates: int, size: int, skip: int | None
) -> tuple[Tensor, int | None]:
    """Also gives the new `skip`, since a batch's number may equal the old."""
    idx = batch_at(idx, batch_axis, size, 0)
    idx = _checked_integers(idx if coordinates > 1 else idx[..., None]).long()
    if skip is not None:
        idx, skip = idx.where(idx != skip, _SKIPPED), _SKIPPED
    numbers = torch.arange(size, device=idx.device).view(size, *[1] * (idx.dim() - 1))
    return torch.cat([numbers.expand(*idx.shape[:-1], 1), idx], dim=-1), skip


def _take_batches(
    info: Any, axes: Any, table: Tensor, idx: Tensor, coordinates: int, *options: Any
) -> tuple[Tensor, int]:
    check, axis, skip = options
    if axes[0] is None:
        return taken(table, idx.movedim(axes[1], 0), coordinates, *options), axis
    if axes[1] is None:
        return taken(table.movedim(axes[0], 0), idx, coordinates, check, axis + 1, skip), 0
    idx, skip = with_batch_numbers(idx, axes[1], coordinates, info.batch_size, skip)
    return taken(table.movedim(axes[0], axis), idx, coordinates + 1, check, axis, skip), axis


def _scatter_batches(
    info: Any, axes: Any, table: Tensor, idx: Tensor, coordinates: int, values: Tensor, *rest: Any
) -> tuple[Tensor, int]:
    (*options, axis, skip), size = rest, info.batch_size
    table, values = batch_at(table, axes[0], size, axis), batch_at(values, axes[3], size, axis)
    idx, skip = with_batch_numbers(idx, axes[1], coordinates, size, skip)
    return scattered(table, idx, coordinates + 1, values, *options, axis, skip), axis


# ---- Derivatives. The forward call has checked the indices, so these need not wait. ----


def _check_has_gradient(op: str) -> None:
    if op != "add":
        raise ValueError(f"op is {op!r}, but only 'add' has a gradient: use reduce")


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    table, idx, ctx.coordinates = inputs[:3]
    ctx.save_for_backward(idx)
    ctx.save_for_forward(idx)
    ctx.table_shape, ctx.options, ctx.later = table.shape, inputs[4:6], ("deferred", *inputs[-2:])


class _Take(torch.autograd.Function):
    vmap = staticmethod(_take_batches)
    setup_context = staticmethod(_remember)

    @staticmethod
    def forward(*arguments: Any) -> Tensor:
        return take_operator(*arguments)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        adding = *ctx.saved_tensors, ctx.coordinates, gradient, "add", False, *ctx.later
        if torch.is_grad_enabled() or is_watched(torch, adding):
            return scattered(gradient.new_zeros(()).expand(ctx.table_shape), *adding), *[None] * 5
        sums = gradient.new_zeros(ctx.table_shape)  # quicker than the operator's copy of a zero
        _scatter(sums, *adding)
        return sums, *[None] * 5

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        return taken(tangent, *ctx.saved_tensors, ctx.coordinates, *ctx.later)


class _Scattered(torch.autograd.Function):
    vmap = staticmethod(_scatter_batches)
    setup_context = staticmethod(_remember)

    @staticmethod
    def forward(*arguments: Any) -> Tensor:
        return scattered_operator(*arguments)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        _check_has_gradient(ctx.options[0])
        where = *ctx.saved_tensors, ctx.coordinates
        of_values = taken(gradient, *where, *ctx.later) if ctx.needs_input_grad[3] else None
        return gradient, None, None, of_values, *[None] * 5

    @staticmethod
    def jvp(ctx: Any, of_table: Tensor, _idx: Any, _n: Any, of_values: Tensor, *_: Any) -> Tensor:
        _check_has_gradient(ctx.options[0])
        if of_values is None:
            return of_table.clone()
        where = *ctx.saved_tensors, ctx.coordinates
        return scattered(of_table, *where, of_values, *ctx.options, *ctx.later)


def _fake_take(table: Tensor, idx: Tensor, coordinates: int, _: str, axis: int, __: Any) -> Tensor:
    return table.new_empty(_shape_taken(table, idx, coordinates, axis))


def _fake_scattered(table: Tensor, *_: Any) -> Tensor:
    return table.new_empty(table.shape)


take_operator = define("take", _take, _fake_take, _remember, _Take.backward)
scattered_operator = define(
    "scattered", _scattered, _fake_scattered, _remember, _Scattered.backward
)


# A custom operator has no forward derivative, and would drop a tangent without a word. So would
# torch.compile if it traced these functions.
@torch.compiler.disable
def _apply_under_transform(function: Any, *arguments: Any) -> Tensor:
    kinds = torch._C._functorch.TransformType
    active = {level.key() for level in torch._C._functorch.get_interpreter_stack() or ()}
    # Functionalization takes operators only.
    only_functionalizes = kinds.Functionalize in active and not active & {kinds.Grad, kinds.Jvp}
    return function.forward(*arguments) if only_functionalizes else function.apply(*arguments)


def applied(function: Any, operator: Any, *arguments: Any) -> Tensor:
    if has_tangents_or_batches(torch):
        return _apply_under_transform(function, *arguments)
    return operator(*arguments)


def taken(*arguments: Any) -> Tensor:
    return applied(_Take, take_operator, *arguments)


def scattered(*arguments: Any) -> Tensor:
    return applied(_Scattered, scattered_operator, *arguments)


# ---- The calls ----

_is_exporting = getattr(torch.compiler, "is_exporting", lambda: False)  # new in PyTorch 2.7


def _checked_integers(idx: Tensor) -> Tensor:
    if (idx.is_floating_point() or idx.is_complex() or idx.dtype == torch.bool) and idx.numel():
        raise TypeError(f"idx has type {idx.dtype}: it must hold integers")
    return idx


def as_tensor(value: Any, table: Tensor, dtype: Any = None) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return torch.tensor(value, dtype=dtype, device=table.device)


def as_indices(idx: Any, like: Tensor) -> tuple[Tensor, int]:
    if not isinstance(idx, tuple):
        return _checked_integers(as_tensor(idx, like)), 1
    _shapes.check_index_parts(idx)
    parts = [_checked_integers(as_tensor(part, like)) for part in idx]
    return Torch().stack(parts) if len(parts) > 1 else parts[0], len(parts)


def take(
    table: Tensor, idx: Any, out: Tensor | None, check: str, axis: int, skip: int | None
) -> Tensor:
    check = "deferred" if torch.compiler.is_compiling() else check
    idx, coordinates = as_indices(idx, table)
    axis = _shapes.first_axis(table, coordinates, axis)
    if out is None:
        return taken(table, idx, coordinates, check, axis, skip)
    _shapes.check_out(out, table, _shape_taken(table, idx, coordinates, axis))
    return out.copy_(taken(table, idx, coordinates, check, axis, skip))


def take_each(
    tables: Sequence[Any], idx: Any, check: str, axis: int, skip: int | None
) -> list[Any]:
    check = "deferred" if torch.compiler.is_compiling() else check
    idx, coordinates = as_indices(idx, tables[0])
    axis = _shapes.first_axis_of_each(tables, coordinates, axis)
    # The first call checks the indices for them all.
    checks = [check, *["deferred"] * (len(tables) - 1)]
    return [taken(t, idx, coordinates, c, axis, skip) for t, c in zip(tables, checks, strict=True)]


def _broadcast(values: Tensor, shape: Shape) -> Tensor:
    given = tuple(values.shape)
    pairs = zip(reversed(given), reversed(shape), strict=False)
    if len(given) > len(shape) or any(have not in (1, want) for have, want in pairs):
        raise ValueError(f"values has shape {given}, which does not broadcast to {shape}")
    return values.expand(shape)


def scatter(
    table: Tensor,
    idx: Any,
    values: Any,
    op: str,
    deterministic: bool,
    check: str,
    axis: int,
    skip: int | None,
) -> None:
    check = "deferred" if torch.compiler.is_compiling() else check
    idx, coordinates = as_indices(idx, table)
    axis = _shapes.first_axis(table, coordinates, axis)
    if not isinstance(values, Tensor):
        numbers = checked_numbers("values", values, str(table.dtype).removeprefix("torch."))
        values = as_tensor(numbers, table, table.dtype)
    wants_gradient = torch.is_grad_enabled() and (table.requires_grad or values.requires_grad)
    if wants_gradient:
        _check_has_gradient(op)
    options = op, deterministic, check, axis, skip
    # Only torch.compile traces again when a gradient is wanted later. Others get what has one.
    is_retraced = torch.compiler.is_dynamo_compiling() and not _is_exporting()
    if is_retraced and not wants_gradient and not has_tangents_or_batches(torch):
        scatter_operator(table, idx, coordinates, values, *options)
        return
    values = _broadcast(values, _shape_taken(table, idx, coordinates, axis))
    table.copy_(scattered(table, idx, coordinates, values, *options))
