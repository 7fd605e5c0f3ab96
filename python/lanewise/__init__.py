"""Gather and scatter at random on PyTorch, CuPy, JAX, NumPy and other DLPack arrays."""

import sys
from typing import Any, Literal, TypeAlias, TypeVar, cast

from . import _core, _eager
from ._call import synchronize

__all__ = ["Plan", "bincount", "scatter", "synchronize", "take"]
__version__ = _core.VERSION

Array = TypeVar("Array")
Check: TypeAlias = Literal["now", "deferred"]
Operation: TypeAlias = Literal["set", "add", "min", "max", "and", "or", "xor"]


def _is_traced(first: Any, second: Any) -> bool:
    """Whether torch.compile or autograd must see the call."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(first, torch.Tensor):
        return False
    wants_gradient = first.requires_grad or getattr(second, "requires_grad", False)
    return bool(torch.compiler.is_compiling() or (wants_gradient and torch.is_grad_enabled()))


def _refuse_tracing(what: str, first: Any, second: Any) -> None:
    if _is_traced(first, second):
        raise ValueError(f"{what} serves neither autograd nor torch.compile: use take or scatter")


def _note_change(array: Any) -> None:
    """Autograd refuses a saved tensor that has changed since, if it is told."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor) and not array.is_inference():
        torch.autograd.graph.increment_version(array)


def take(table: Array, idx: Any, out: Array | None = None, *, check: Check = "now") -> Array:
    """table[idx], along the first axis.

    An index out of range raises IndexError. With check="deferred" the call does not wait for the
    stream, and synchronize() or a later call raises it.
    """
    if _is_traced(table, out):
        from . import _torch_ops

        return cast("Array", _torch_ops.take(table, idx, out, check))
    _note_change(out)
    return cast("Array", _eager.take(table, idx, out, check))


def scatter(
    table: Any,
    idx: Any,
    values: Any,
    op: Operation = "set",
    deterministic: bool = False,
    *,
    check: Check = "now",
) -> None:
    """table[idx] = op(table[idx], values), in place, with every duplicate index applied.

    With `deterministic`, "set" keeps the last duplicate, and float sums have the same bits on every
    run. An index out of range changes nothing, and is reported as in take().
    """
    if _is_traced(table, values):
        from . import _torch_ops

        _torch_ops.scatter(table, idx, values, op, deterministic, check)
    else:
        _eager.scatter(table, idx, values, op, deterministic, check)
        _note_change(table)


def bincount(idx: Array, weights: Any = None, minlength: int = 0) -> Array:
    """How often each number from 0 is in idx, or the sum of its weights, in the weights' type."""
    _refuse_tracing("bincount", idx, weights)
    return cast("Array", _eager.bincount(idx, weights, minlength))


class Plan:
    """A checked copy of indices that are used again and again, with their ordering done once."""

    def __init__(self, idx: Any, table_length: int) -> None:
        self._indices = _eager.PlannedIndices(idx, table_length)

    def take(self, table: Array, out: Array | None = None) -> Array:
        """As lanewise.take. The indices are known to be good, so it does not wait."""
        _refuse_tracing("a plan", table, out)
        _note_change(out)
        return cast("Array", _eager.take(table, self._indices, out, "deferred"))

    def scatter(
        self, table: Any, values: Any, op: Operation = "set", deterministic: bool = False
    ) -> None:
        """As lanewise.scatter. The indices are known to be good, so it does not wait."""
        _refuse_tracing("a plan", table, values)
        _eager.scatter(table, self._indices, values, op, deterministic, "deferred")
        _note_change(table)
