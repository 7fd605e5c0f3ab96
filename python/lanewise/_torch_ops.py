"""Custom operators, for tensors that autograd or torch.compile is following."""

from typing import Any

import torch
from torch import Tensor

from . import _eager


def _take(table: Tensor, idx: Tensor, check: str) -> Tensor:
    return _eager.take(table, idx, None, check)


def _scatter(
    table: Tensor, idx: Tensor, values: Tensor, op: str, deterministic: bool, check: str
) -> None:
    _eager.scatter(table, idx, values, op, deterministic, check)


def _added(table: Tensor, idx: Tensor, values: Tensor, deterministic: bool, check: str) -> Tensor:
    result = table.clone(memory_format=torch.contiguous_format)
    _eager.scatter(result, idx, values, "add", deterministic, check)
    return result


take_operator = torch.library.custom_op("lanewise::take", _take, mutates_args=())
scatter_operator = torch.library.custom_op("lanewise::scatter_", _scatter, mutates_args=["table"])
added_operator = torch.library.custom_op("lanewise::added", _added, mutates_args=())
take_operator.register_fake(lambda table, idx, _: table.new_empty(idx.shape + table.shape[1:]))
added_operator.register_fake(lambda table, *_: table.new_empty(table.shape))


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(inputs[1])
    ctx.table_shape = inputs[0].shape


# The forward call has checked the indices, so the backward ones need not wait.
def _take_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    zeros, exact = gradient.new_zeros(ctx.table_shape), torch.are_deterministic_algorithms_enabled()
    return added_operator(zeros, *ctx.saved_tensors, gradient, exact, "deferred"), None, None


def _added_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    return gradient, None, take_operator(gradient, *ctx.saved_tensors, "deferred"), None, None


take_operator.register_autograd(_take_backward, setup_context=_remember)
added_operator.register_autograd(_added_backward, setup_context=_remember)


def _tensor(value: Any, table: Tensor, dtype: Any = None) -> Tensor:
    return (
        value
        if isinstance(value, Tensor)
        else torch.tensor(value, dtype=dtype, device=table.device)
    )


def take(table: Tensor, idx: Any, out: Tensor | None, check: str) -> Tensor:
    check = "deferred" if torch.compiler.is_compiling() else check
    taken = take_operator(table, _tensor(idx, table), check)
    return taken if out is None else out.copy_(taken)


def scatter(table: Tensor, idx: Any, values: Any, op: str, deterministic: bool, check: str) -> None:
    check = "deferred" if torch.compiler.is_compiling() else check
    idx, values = _tensor(idx, table), _tensor(values, table, table.dtype)
    if not (torch.is_grad_enabled() and (table.requires_grad or values.requires_grad)):
        scatter_operator(table, idx, values, op, deterministic, check)
    elif op == "add":
        values = values.expand(idx.shape + table.shape[1:])
        table.copy_(added_operator(table, idx, values, deterministic, check))
    else:
        raise ValueError(f"op is {op!r}, but only 'add' has a gradient")
