"""Sparse products as custom operators, for tensors that autograd or a compiler is following.

An operator takes only tensors and numbers, so a small tensor on the CPU stands for a matrix. That
token keeps the matrix alive for as long as any graph holds it.
"""

import itertools
import weakref
from typing import Any

import torch
from torch import Tensor

from . import _products
from ._products import Matrix
from ._shapes import check_out
from ._torch_operator import define
from ._torch_ops import as_tensor, scattered
from ._torch_state import has_tangents_or_batches


class _Token(bytearray):
    """The token's memory, which holds its number."""

    matrix: Matrix
    entries: tuple[Tensor, Tensor, Tensor | None] | None = None
    lengths: dict[bool, Tensor]


_tokens: "weakref.WeakValueDictionary[int, _Token]" = weakref.WeakValueDictionary()
_numbers = itertools.count(1)


def token_of(matrix: Matrix) -> Tensor:
    number = next(_numbers)
    _tokens[number] = memory = _Token(number.to_bytes(8, "little"))
    memory.matrix, memory.lengths = matrix, {}
    with torch.inference_mode(False):  # else autograd could not save it later
        return torch.frombuffer(memory, dtype=torch.int64)


def held_by(token: Tensor) -> _Token:
    if (memory := _tokens.get(int(token))) is None:
        raise RuntimeError("the SparseMatrix that this graph was traced with no longer exists")
    return memory


def _entries(matrix: Matrix, like: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
    rows, columns = (like.new_empty(matrix.count, dtype=torch.int32) for _ in range(2))
    dtype = matrix.value_type and getattr(torch, matrix.value_type)
    values = like.new_empty(matrix.count, dtype=dtype) if dtype else None
    matrix.copy_entries(rows, columns, values)
    return rows, columns, values


def sum_type(like: Tensor) -> Any:
    return torch.promote_types(like.dtype, torch.float32)


# ---- The operators ----


def _new_winners(x: Tensor, rows: int, reduce: str) -> Tensor:
    """Empty for a sum."""
    return x.new_empty((rows if reduce in ("min", "max") else 0, *x.shape[1:]), dtype=torch.int64)


def _new_results(x: Tensor, rows: int, reduce: str) -> tuple[Tensor, Tensor]:
    return x.new_empty((rows, *x.shape[1:])), _new_winners(x, rows, reduce)


def _run_multiply(
    token: Tensor,
    transposed: bool,
    rows: int,
    x: Tensor,
    values: Tensor | None,
    reduce: str,
    deterministic: bool,
    layout: str,
) -> tuple[Tensor, Tensor]:
    winners = _new_winners(x, rows, reduce)
    how = reduce, deterministic, layout, None, winners if winners.shape[0] else None
    return held_by(token).matrix.multiply(transposed, x, values, *how), winners


def _run_bags(
    table: Tensor, idx: Tensor, offsets: Tensor, weights: Tensor | None, reduce: str, check: str
) -> tuple[Tensor, Tensor]:
    winners = _new_winners(table, len(offsets), reduce)
    wanted = winners if len(winners) else None
    return _products.embedding_bag(table, idx, offsets, reduce, weights, check, wanted), winners


def _run_spread_bags(
    of_bags: Tensor, idx: Tensor, offsets: Tensor, weights: Tensor | None, rows: int
) -> Tensor:
    """The transpose of a sum over bags."""
    return _products.embedding_bag(of_bags, idx, offsets, "add", weights, "deferred", rows=rows)


def _run_sampled_dot(token: Tensor, count: int, u: Tensor, v: Tensor, dtype: torch.dtype) -> Tensor:
    return held_by(token).matrix.sampled_dot(u, v, dtype).to(dtype)


def _run_plan_bags(idx: Tensor, starts: Tensor, columns: int) -> Tensor:
    return token_of(Matrix(starts, idx, None, (len(starts) - 1, columns), is_compressed=True))


def _run_row_lengths(token: Tensor, transposed: bool, rows: int, like: Tensor) -> Tensor:
    held = held_by(token)
    if transposed not in held.lengths:
        own = _entries(held.matrix, like)[1 if transposed else 0]
        held.lengths[transposed] = torch.bincount(own, minlength=rows)
    return held.lengths[transposed].clone()


def _run_entries_at(
    token: Tensor, transposed: bool, positions: Tensor, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """Their columns, and their values in the matrix."""
    held = held_by(token)
    held.entries = held.entries or _entries(held.matrix, positions)
    rows, columns, values = held.entries
    found = (rows if transposed else columns)[positions].long()
    if values is None:
        return found, torch.ones_like(found, dtype=dtype)
    return found, values[positions].to(dtype)


_plan_bags = define(
    "plan_bags", _run_plan_bags, lambda *_: torch.empty(1, dtype=torch.int64, device="cpu")
)
_row_lengths = define(
    "row_lengths",
    _run_row_lengths,
    lambda _, __, rows, like: like.new_empty(rows, dtype=torch.int64),
)
_entries_at = define(
    "entries_at",
    _run_entries_at,
    lambda _, __, at, dtype: (at.new_empty(at.shape), at.new_empty(at.shape, dtype=dtype)),
)


# ---- Gradients. Each gives those of x and of the values, or None where one is not needed. ----

Gradients = tuple[Tensor | None, Tensor | None]


def _per_row(gradient: Tensor, lengths: Tensor) -> Tensor:
    """A 16-bit float could not hold a long row's length."""
    divisors = lengths.clamp(min=1).to(sum_type(gradient))
    return (gradient / divisors.reshape(-1, *[1] * (gradient.dim() - 1))).to(gradient.dtype)


def _dots_for(token: Tensor, values: Tensor, u: Tensor, v: Tensor) -> Tensor:
    return _sampled_dot(token, values.shape[0], u, v, sum_type(u)).to(values.dtype)


def _through_sum(
    ctx: Any, token: Tensor, gradient: Tensor, x: Tensor, values: Tensor | None
) -> Gradients:
    of_x = of_values = None
    if ctx.needs_x:
        back = token, not ctx.transposed, x.shape[0], gradient
        of_x = _multiply(*back, values, "add", ctx.deterministic, "automatic")[0]
    if ctx.needs_values and values is not None:
        of_values = _dots_for(token, values, *((x, gradient) if ctx.transposed else (gradient, x)))
    return of_x, of_values


def _starts_of(idx: Tensor, offsets: Tensor) -> Tensor:
    return torch.nn.functional.pad(offsets.long(), (0, 1), value=idx.shape[0])


def _of_weights(ctx: Any, of_bags: Tensor, of_rows: Tensor) -> Tensor | None:
    """Only this gradient of bags needs a plan."""
    _, idx, offsets, weights, *_ = ctx.saved_tensors
    if not ctx.needs_input_grad[3] or weights is None:
        return None
    token = _plan_bags(idx, _starts_of(idx, offsets), of_rows.shape[0])
    return _dots_for(token, weights, of_bags, of_rows)


def _through_extreme(
    ctx: Any,
    gradient: Tensor,
    winners: Tensor,
    columns: Tensor,
    scales: Tensor,
    x: Tensor,
    values: Tensor | None,
) -> Gradients:
    """Each result's gradient goes to the entry that won it. All here has the result's shape."""
    has_winner, wide = winners >= 0, gradient.to(sum_type(x))
    width = x.numel() // x.shape[0]
    cells = columns * width + torch.arange(width, device=x.device).reshape(x.shape[1:])

    def summed(like: Tensor, places: Tensor, terms: Tensor) -> Tensor:
        sums, terms = wide.new_zeros(like.numel()), torch.where(has_winner, terms, 0)
        sums = scattered(
            sums, places, 1, terms.to(wide.dtype), "add", ctx.deterministic, "deferred", 0, None
        )
        return sums.reshape(like.shape).to(like.dtype)

    of_x = summed(x, cells, wide * scales) if ctx.needs_x else None
    if not ctx.needs_values or values is None:
        return of_x, None
    return of_x, summed(values, winners.clamp(min=0), wide * x.reshape(-1)[cells])


def _of_nothing(x: Tensor, values: Tensor | None) -> Gradients:
    return torch.zeros_like(x), None if values is None else torch.zeros_like(values)


def _remember_product(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    token, ctx.transposed, _, x, values, ctx.reduce, ctx.deterministic, _ = inputs
    ctx.save_for_backward(token, x, values, output[1])


def _product_backward(ctx: Any, gradient: Tensor, _: Any) -> tuple[Tensor | None, ...]:
    token, x, values, winners = ctx.saved_tensors
    ctx.needs_x, ctx.needs_values = ctx.needs_input_grad[3], ctx.needs_input_grad[4]
    if ctx.reduce == "mean":
        lengths = _row_lengths(token, ctx.transposed, gradient.shape[0], gradient.detach())
        gradient = _per_row(gradient, lengths)
    if ctx.reduce in ("add", "mean"):
        found = _through_sum(ctx, token, gradient, x, values)
    elif x.numel() == 0:
        found = _of_nothing(x, values)
    else:
        positions = winners.clamp(min=0)
        columns, scales = _entries_at(token, ctx.transposed, positions, sum_type(x))
        scales = scales if values is None else values[positions]
        found = _through_extreme(ctx, gradient, winners, columns, scales, x, values)
    return None, None, None, *found, None, None, None


def _remember_bags(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.reduce, ctx.deterministic = inputs[4], False
    ctx.save_for_backward(*inputs[:4], output[1])


def _bags_backward(ctx: Any, gradient: Tensor, _: Any) -> tuple[Tensor | None, ...]:
    table, idx, offsets, weights, winners = ctx.saved_tensors
    ctx.needs_x, ctx.needs_values = ctx.needs_input_grad[0], ctx.needs_input_grad[3]
    if idx.numel() == 0 or gradient.numel() == 0 or table.numel() == 0:
        found = _of_nothing(table, weights)
    elif ctx.reduce in ("add", "mean"):
        if ctx.reduce == "mean":
            gradient = _per_row(gradient, _starts_of(idx, offsets).diff())
        bags = idx, offsets, weights, table.shape[0]
        of_table = _spread_bags(gradient, *bags) if ctx.needs_x else None
        found = of_table, _of_weights(ctx, gradient, table)
    else:
        positions = winners.clamp(min=0)
        scales = gradient.new_ones(()) if weights is None else weights[positions]
        columns = idx[positions].long().clamp(0, table.shape[0] - 1)  # a bad index may be deferred
        found = _through_extreme(ctx, gradient, winners, columns, scales, table, weights)
    return found[0], None, None, found[1], None, None


def _remember_spread(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:4])


def _spread_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    of_bags, *bags = ctx.saved_tensors
    summed = _bags(gradient, *bags, "add", "deferred")[0] if ctx.needs_input_grad[0] else None
    return summed, None, None, _of_weights(ctx, of_bags, gradient), None


def _remember_dots(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(inputs[0], *inputs[2:4])


def _dots_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    token, u, v = ctx.saved_tensors
    how = gradient, "add", False, "automatic"
    of_u = _multiply(token, False, u.shape[0], v, *how)[0] if ctx.needs_input_grad[2] else None
    of_v = _multiply(token, True, v.shape[0], u, *how)[0] if ctx.needs_input_grad[3] else None
    return None, None, of_u, of_v, None


_multiply = define(
    "multiply",
    _run_multiply,
    lambda _, __, rows, x, ___, reduce, *____: _new_results(x, rows, reduce),
    _remember_product,
    _product_backward,
)
_bags = define(
    "bags",
    _run_bags,
    lambda t, _, at, __, reduce, ___: _new_results(t, at.shape[0], reduce),
    _remember_bags,
    _bags_backward,
)
_spread_bags = define(
    "spread_bags",
    _run_spread_bags,
    lambda t, _, __, ___, rows: t.new_empty((rows, *t.shape[1:])),
    _remember_spread,
    _spread_backward,
)
_sampled_dot = define(
    "sampled_dot",
    _run_sampled_dot,
    lambda _, count, u, v, dtype: u.new_empty(count, dtype=dtype),
    _remember_dots,
    _dots_backward,
)


# ---- The calls ----


def refuse_transforms() -> None:
    """An operator would drop a tangent without a word."""
    if has_tangents_or_batches(torch):
        raise ValueError("sparse products serve neither torch.func nor forward-mode autograd")


def multiply(
    token: Tensor,
    transposed: bool,
    shape: tuple[int, int],
    count: int,
    x: Tensor,
    values: Any,
    out: Tensor | None,
    reduce: str,
    *how: Any,
) -> Tensor:
    refuse_transforms()
    _products.check_rows("x", x, shape[1])
    if values is not None:
        values = as_tensor(values, x, sum_type(x))
        _products.check_flat("values", values, count)
    # With no entries all is 0, and a sum's gradient needs no winners.
    result = _multiply(token, transposed, shape[0], x, values, reduce if count else "add", *how)[0]
    if out is None:
        return result
    check_out(out, x, tuple(result.shape), "x")
    return out.copy_(result)


def sampled_dot(token: Tensor, count: int, u: Tensor, v: Tensor) -> Tensor:
    refuse_transforms()
    return _sampled_dot(token, count, u, v, u.dtype)


def embedding_bag(
    table: Tensor, idx: Any, offsets: Any, reduce: str, weights: Any, check: str
) -> Tensor:
    refuse_transforms()
    idx = as_tensor(idx, table)
    weights = None if weights is None else as_tensor(weights, table, sum_type(table))
    if offsets is None:
        numbers = torch.arange(idx.shape[0] if idx.dim() else 0, device=table.device)
        idx, offsets, weights = _products.flatten_bags(idx, numbers, weights)
    check = "deferred" if torch.compiler.is_compiling() else check
    return _bags(table, idx, as_tensor(offsets, table), weights, reduce, check)[0]
