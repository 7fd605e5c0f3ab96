"""reduce() as a custom operator, with the derivatives that scatter_reduce has."""

from typing import Any, Sequence  # noqa: UP035 (PyTorch 2.4 knows no other)

import torch
from torch import Tensor

from . import _eager
from ._shapes import index_shape, lengths_of, shape_reduced
from ._torch_operator import define
from ._torch_ops import applied, as_indices, batch_at, taken, with_batch_numbers


def _reduce(
    values: Tensor,
    idx: Tensor,
    lengths: Sequence[int],
    op: str,
    exact: bool,
    check: str,
    axis: int,
    skip: int | None,
) -> Tensor:
    indices = _eager.Indices(idx, len(lengths))
    return _eager.reduce(values, indices, lengths, op, exact, check, axis, skip)


def _fake(values: Tensor, idx: Tensor, lengths: list[int], op: str, *options: Any) -> Tensor:
    shape, _ = shape_reduced(values, index_shape(idx, len(lengths)), tuple(lengths), options[2])
    return values.new_empty(shape, dtype=torch.int64 if op.startswith("arg") else values.dtype)


def _reduce_batches(
    info: Any, axes: Any, values: Tensor, idx: Tensor, lengths: list[int], op: str, *rest: Any
) -> tuple[Tensor, int]:
    (*options, axis, skip), size = rest, info.batch_size
    if axes[1] is None:
        return reduced(values.movedim(axes[0], 0), idx, lengths, op, *options, axis + 1, skip), 0
    idx, skip = with_batch_numbers(idx, axes[1], len(lengths), size, skip)
    values = batch_at(values, axes[0], size, axis)
    out = reduced(values, idx, [size, *lengths], op, *options, axis, skip)
    if op.startswith("arg"):  # the positions were counted through all the batches
        out = out.where(out < 0, out % max(idx[:1, ..., 0].numel(), 1))
    return out, axis


class _Derivative:
    """Each value's share of its cell is `of_cell * of_value`. Either is None where it is 1.

    The forward call has checked the indices, so these calls need not wait.
    """

    def __init__(self, ctx: Any) -> None:
        self.idx, *saved = ctx.saved_tensors
        self.lengths, op, self.exact, _, self.axis, self.skip = ctx.options
        self.of_cell: Tensor | None = None
        self.of_value: Tensor | None = None
        if op == "mean":
            self.of_cell = 1 / self._counts(ctx.rank).clamp(min=1).to(_wide(ctx.dtype).to_real())
        elif op in ("min", "max"):
            values, out = saved
            self.of_value = values == self.spread(out)
            # Equal extremes share the gradient.
            self.of_cell = 1 / self.collect(self.of_value.to(_wide(ctx.dtype))).clamp(min=1)
        elif op == "prod":
            self._of_product(saved[0].to(_wide(ctx.dtype)))

    def spread(self, cells: Tensor) -> Tensor:
        return taken(cells, self.idx, len(self.lengths), "deferred", self.axis, self.skip)

    def collect(self, values: Tensor, op: str = "add") -> Tensor:
        options = self.exact, "deferred", self.axis, self.skip
        return reduced(values, self.idx, self.lengths, op, *options)

    def _counts(self, rank: int) -> Tensor:
        shape = index_shape(self.idx, len(self.lengths))
        ones = self.idx.new_ones((), dtype=torch.int64).expand(shape)
        counts = reduced(ones, self.idx, self.lengths, "add", False, "deferred", 0, self.skip)
        return counts.view(*counts.shape, *[1] * (rank - self.axis - counts.dim()))

    def _of_product(self, values: Tensor) -> None:
        """The product of the other factors. Zeros are kept apart, since nothing divides by them."""
        is_zero = values == 0
        factors, zeros = values.where(~is_zero, 1), values.where(is_zero, 0)
        other_zeros = self.spread(self.collect(is_zero.int())) - is_zero.int()
        # This is 0, but it carries the second derivative.
        the_other_zero = self.spread(self.collect(zeros)) - zeros
        of_zeros = torch.where(
            other_zeros == 1, the_other_zero, (other_zeros == 0).to(values.dtype)
        )
        self.of_cell, self.of_value = self.collect(factors, "prod"), of_zeros / factors


def _wide(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def _times(tensor: Tensor, factor: Tensor | None) -> Tensor:
    if factor is None:
        return tensor
    return tensor.where(factor, 0) if factor.dtype == torch.bool else tensor * factor


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    values, idx, *ctx.options = inputs
    ctx.dtype, ctx.rank = values.dtype, output.dim()
    saved = (idx,) if ctx.options[1] in ("add", "mean") else (idx, values, output)
    ctx.save_for_backward(*saved)
    ctx.save_for_forward(*saved)


class _Reduce(torch.autograd.Function):
    vmap = staticmethod(_reduce_batches)
    setup_context = staticmethod(_remember)

    @staticmethod
    def forward(*arguments: Any) -> Tensor:
        return reduce_operator(*arguments)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        share = _Derivative(ctx)
        of_cells = _times(gradient, share.of_cell)
        if ctx.options[1] != "prod":  # so that 16-bit gradients are spread in 16 bits
            of_cells = of_cells.to(ctx.dtype)
        return _times(share.spread(of_cells), share.of_value).to(ctx.dtype), *[None] * 7

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Tensor:
        share = _Derivative(ctx)
        return _times(share.collect(_times(tangent, share.of_value)), share.of_cell).to(ctx.dtype)


reduce_operator = define("reduce", _reduce, _fake, _remember, _Reduce.backward)


def reduced(*arguments: Any) -> Tensor:
    return applied(_Reduce, reduce_operator, *arguments)


def reduce(
    values: Tensor,
    idx: Any,
    length: Any,
    op: str,
    deterministic: bool,
    check: str,
    axis: int,
    skip: int | None,
) -> Tensor:
    check = "deferred" if torch.compiler.is_compiling() else check
    _eager.number_of("op", op, _eager.REDUCTIONS)
    idx, coordinates = as_indices(idx, values)
    lengths = lengths_of(length, coordinates)
    _, axis = shape_reduced(values, index_shape(idx, coordinates), lengths, axis)
    values = values.detach() if op.startswith("arg") else values
    return reduced(values, idx, list(lengths), op, deterministic, check, axis, skip)
