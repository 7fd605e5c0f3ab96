"""An Inductor pass that keeps a gather or a scatter out of a fused kernel where lanewise is faster.

The node becomes a custom operator, which passes a gate when the graph runs.
"""

import operator
from array import array
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor import config
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files
from torch._inductor.virtualized import V
from torch.fx import Graph, Node
from torch.fx.node import map_arg
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves

from . import _core
from ._accelerate_gates import compiled_gate, state
from ._frameworks import HOST

aten = torch.ops.aten
_library = torch.library.Library("lanewise", "FRAGMENT")


def _define(schema: str, gate_name: str, fake: Callable[..., Tensor] | None = None) -> Any:
    """Without `fake`, it changes `table` and returns nothing."""
    name, gate = schema.partition("(")[0], compiled_gate(gate_name)

    def change(*arguments: Any, **named: Any) -> None:
        gate(*arguments, **named)

    # Exact strides keep an expanded index from being written out.
    _library.define(schema, tags=[torch.Tag.needs_exact_strides])
    _library.impl(name, gate if fake else change, "CompositeExplicitAutograd")
    torch.library.register_fake(f"lanewise::{name}", fake or (lambda *_, **__: None), lib=_library)
    return gate_name, getattr(torch.ops.lanewise, name).default


_INDEX = _define("index(Tensor table, Tensor?[] indices) -> Tensor", "index.Tensor", aten.index)
_GATHER = _define("gather(Tensor table, int dim, Tensor index) -> Tensor", "gather", aten.gather)
_INDEX_PUT = _define(
    "index_put_(Tensor(a!) table, Tensor?[] indices, Tensor values, bool accumulate=False) -> ()",
    "_index_put_impl_",
)
_SCATTER_ADD = _define(
    "scatter_add_(Tensor(a!) table, int dim, Tensor index, Tensor values) -> ()", "scatter_add_"
)
_SCATTER_REDUCE = _define(
    "scatter_reduce_(Tensor(a!) table, int dim, Tensor index, Tensor values, str reduce, *,"
    " bool include_self=True) -> ()",
    "scatter_reduce_.two",
)

# Inductor has turned the other operators into these, or leaves them to the eager gates.
_REPLACEMENTS = {
    aten.index.Tensor: _INDEX,
    aten._unsafe_index.Tensor: _INDEX,
    aten.embedding.default: _INDEX,
    aten.gather.default: _GATHER,
    aten.index_put.default: _INDEX_PUT,
    aten._unsafe_index_put.default: _INDEX_PUT,
    aten.scatter_add.default: _SCATTER_ADD,
    aten.scatter_reduce.two: _SCATTER_REDUCE,
}


def _hint(size: Any) -> int | None:
    """A dynamic size counts as that of the first call. One that depends on data has no hint."""
    hint: int | None = size if isinstance(size, int) else size.node.hint
    return hint


def _sizes(tensor: Tensor) -> list[Any]:
    return [_hint(size) for size in (*tensor.shape, *tensor.stride())]


def _described(value: Any) -> Any:
    """As accelerate/arguments.h asks."""
    if isinstance(value, list):
        return [_described(item) for item in value]
    if not isinstance(value, Tensor):
        return value
    with _disable_current_modes():
        return torch.empty(0, dtype=value.dtype, device="cpu"), array("q", _sizes(value)).tobytes()


def _gains(gate_name: str, arguments: tuple[Any, ...]) -> bool:
    values = map_arg(arguments, lambda node: node.meta.get("val"))
    tensors = [value for value in tree_leaves(values) if isinstance(value, Tensor)]
    device = tensors[0].device
    if device.type not in ("cpu", "cuda") or (device.type == "cuda" and torch.version.hip):
        return False
    if any(
        t.device != device or t.layout is not torch.strided or None in _sizes(t) for t in tensors
    ):
        return False
    number = HOST if device.type == "cpu" else device.index
    return _core.gains_over_fusion(gate_name, tuple(map(_described, values)), number)


def _replace(graph: Graph, node: Node) -> None:
    gate_name, target = _REPLACEMENTS[node.target]
    table, result = node.args[0], node.meta.get("val")
    arguments = (table, [node.args[1]]) if node.target is aten.embedding.default else node.args
    named = {} if node.target is aten.embedding.default else dict(node.kwargs)
    named.pop("sparse_grad", None)
    if result is None or not _gains(gate_name, arguments):
        return
    if not target._schema.is_mutable:
        if result.is_contiguous():
            node.target, node.args, node.kwargs = target, arguments, named
        return
    if _sizes(table.meta["val"]) != _sizes(result):
        return
    # In this form, Inductor copies the table only if its old values are still needed.
    fields = target._schema.arguments
    given = {field.name: value for field, value in zip(fields, arguments, strict=False)} | named
    every = {field.name: given.get(field.name, field.default_value) for field in fields}
    with graph.inserting_before(node):
        change = graph.call_function(torch.ops.higher_order.auto_functionalized, (target,), every)
    change.meta["val"] = None, result
    node.target, node.args, node.kwargs = operator.getitem, (change, 1), {}


class LanewisePass(CustomGraphPass):
    """Inductor has room for one pass, so this runs the program's own first."""

    def install(self) -> None:
        self.earlier = config.post_grad_custom_post_pass
        config.post_grad_custom_post_pass = self

    def remove(self) -> None:
        if config.post_grad_custom_post_pass is self:
            config.post_grad_custom_post_pass = self.earlier

    def __call__(self, graph: Graph) -> None:
        if self.earlier is not None:
            self.earlier(graph)
        if V.aot_compilation is True or config.cpp_wrapper:  # that code runs without Python
            return
        for node in list(graph.nodes):
            if node.op == "call_function" and node.target in _REPLACEMENTS:
                _replace(graph, node)

    def uuid(self) -> Any:
        """What the graph depends on, for Inductor's cache. None turns that off."""
        if self.earlier is not None and not isinstance(self.earlier, CustomGraphPass):
            return None
        earlier = "" if self.earlier is None else self.earlier.uuid()
        own = get_hash_for_files((__file__, _core.__file__))
        return None if earlier is None else (own, state.is_forced, earlier)
