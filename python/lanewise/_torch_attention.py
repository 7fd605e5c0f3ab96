"""Graph attention as custom operators. _torch_products.py explains the token."""

from typing import Any

import torch
from torch import Tensor

from ._products import check_attention
from ._torch_operator import define
from ._torch_ops import as_tensor
from ._torch_products import held_by, refuse_transforms, sum_type

Three = tuple[Tensor, Tensor, Tensor]


def _new_kept(x: Tensor, row_scores: Tensor, keeps: bool) -> tuple[Tensor, Tensor]:
    """The normalisers and the derivatives. They are empty if no gradient is wanted."""
    rows = row_scores.shape[0] if keeps else 0
    return row_scores.new_empty((rows, *row_scores.shape[1:], 2)), x.new_empty((rows, *x.shape[1:]))


def _run_attend(
    token: Tensor,
    transposed: bool,
    slope: float,
    x: Tensor,
    row_scores: Tensor,
    column_scores: Tensor,
    keeps: bool,
) -> Three:
    kept, scores = _new_kept(x, row_scores, keeps), (row_scores, column_scores)
    return held_by(token).matrix.attend(transposed, x, scores, slope, kept if keeps else ()), *kept


def _describe_attend(*arguments: Any) -> Three:
    *_, x, row_scores, _, keeps = arguments
    return x.new_empty((row_scores.shape[0], *x.shape[1:])), *_new_kept(x, row_scores, keeps)


def _new_gradients(x: Tensor, row_scores: Tensor, column_scores: Tensor) -> Three:
    """Where x's rows are empty, no kernel runs, and the scores' gradients are 0."""
    make = Tensor.new_zeros if 0 in x.shape[1:] else Tensor.new_empty
    return (
        make(x, x.shape),
        make(row_scores, row_scores.shape),
        make(column_scores, column_scores.shape),
    )


def _run_backward(
    token: Tensor,
    transposed: bool,
    slope: float,
    x: Tensor,
    row_scores: Tensor,
    column_scores: Tensor,
    out: Tensor,
    normalisers: Tensor,
    derivatives: Tensor,
    of_out: Tensor,
) -> Three:
    gradients = _new_gradients(x, row_scores, column_scores)
    arrays = x, row_scores, column_scores, out, normalisers, derivatives, of_out, *gradients
    held_by(token).matrix.run_attention("attend_backward", transposed, arrays, slope)
    return gradients


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Three) -> None:
    ctx.how = inputs[1:3]
    ctx.save_for_backward(inputs[0], *inputs[3:6], *output)
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)  # or autograd would fill zeros for those two


def _backward(ctx: Any, gradient: Tensor | None, *_: Any) -> tuple[Tensor | None, ...]:
    token, *saved = ctx.saved_tensors
    found = (None,) * 3 if gradient is None else _attend_backward(token, *ctx.how, *saved, gradient)
    return None, None, None, *found, None


def _refuse_second_derivative(*_: Any) -> None:
    raise NotImplementedError("attend has no second derivatives: use multiply with values instead")


_attend = define("attend", _run_attend, _describe_attend, _remember, _backward)
_attend_backward = define(
    "attend_backward",
    _run_backward,
    lambda *arguments: _new_gradients(*arguments[3:6]),
    None,
    _refuse_second_derivative,
)


def attend(
    token: Tensor,
    transposed: bool,
    shape: tuple[int, int],
    x: Tensor,
    row_scores: Any,
    column_scores: Any,
    slope: float,
) -> Tensor:
    refuse_transforms()
    scores = [as_tensor(given, x, sum_type(x)) for given in (row_scores, column_scores)]
    if any(given.is_complex() for given in scores):
        raise TypeError("the scores must be real numbers")
    row_scores, column_scores = (given.to(sum_type(x)).contiguous() for given in scores)
    check_attention(x, row_scores, column_scores, shape)
    keeps = torch.is_grad_enabled() and any(given.requires_grad for given in (x, *scores))
    out: Tensor = _attend(token, transposed, slope, x, row_scores, column_scores, keeps)[0]
    return out
