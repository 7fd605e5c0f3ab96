"""The gate before each of PyTorch's operators, which serves a call or passes it on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from . import _core, _devices
from ._accelerate_kernels import KERNELS, serve

_Key, _Keys = torch._C.DispatchKey, torch._C.DispatchKeySet
_BELOW_GATES = torch._C._dispatch_keyset_full_after(_Key.BackendSelect)


@dataclass
class _State:
    is_on: bool = False
    is_forced: bool = False


state = _State()


def switch(is_on: bool, is_forced: bool) -> None:
    state.is_on, state.is_forced = is_on, is_forced
    _core.force_gates(is_forced)


def operator_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _redispatch_any(redispatch: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """For tensors that are not strided, or not on the CPU or a CUDA device."""
    keys = torch._C._dispatch_tls_local_include_set()
    for argument in arguments:
        for item in argument if isinstance(argument, list) else [argument]:
            if isinstance(item, torch.Tensor):
                keys |= torch._C._dispatch_keys(item)
    keys -= torch._C._dispatch_tls_local_exclude_set()
    return redispatch(keys & _BELOW_GATES, *arguments, **named)


def eager_gate(name: str) -> Callable[..., Any]:
    # Asking the dispatcher for the call's own keys would cost a further microsecond.
    redispatch = operator_named(name)._handle.redispatch_boxed
    on_host, on_gpu = partial(redispatch, _Keys(_Key.CPU)), partial(redispatch, _Keys(_Key.CUDA))
    elsewhere = partial(_redispatch_any, redispatch)
    return _core.make_gate(name, False, partial(serve, KERNELS[name]), on_host, on_gpu, elsewhere)


def compiled_gate(name: str) -> Callable[..., Any]:
    """A compiled graph may outlive accelerate(), and then calls PyTorch's operator."""
    own = operator_named(name)
    gate = _core.make_gate(name, True, partial(serve, KERNELS[name]), own, own, own)
    return lambda *arguments, **named: (gate if state.is_on else own)(*arguments, **named)


_core.prepare_gates(torch, _devices.handle_of, torch._C._get_deterministic_algorithms)
