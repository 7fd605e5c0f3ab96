"""Custom operators that plain autograd can do without.

Going through PyTorch's dispatcher from Python costs about 100 µs, forward and back. Only a compiler
or a tracer needs that, so other calls take an autograd.Function, or no detour at all.
"""

from collections.abc import Callable
from typing import Any

import torch

from ._torch_state import is_watched

Run = Callable[..., Any]


def define(
    name: str, run: Run, fake: Run, remember: Run | None = None, backward: Run | None = None
) -> Run:
    """Registers lanewise::NAME. `remember` and `backward` are as for register_autograd."""
    operator = torch.library.custom_op(f"lanewise::{name}", run, mutates_args=())
    operator.register_fake(fake)
    if backward:
        operator.register_autograd(backward, setup_context=remember)

    def forward(ctx: Any, *arguments: Any) -> Any:
        output = run(*arguments)
        if remember:
            remember(ctx, arguments, output)
        return output

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward or run)}
    function: Any = type(f"lanewise_{name}", (torch.autograd.Function,), methods)

    def call(*arguments: Any) -> Any:
        if is_watched(torch, arguments):
            return operator(*arguments)
        return (
            function.apply(*arguments) if backward and torch.is_grad_enabled() else run(*arguments)
        )

    return call
