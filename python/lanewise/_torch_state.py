"""Whether PyTorch must see a call, or it may simply run on the tensors' memory.

This asks PyTorch's internals, since it has no public way to. tests/python/test_torch.py runs every
transform, so a change there is found.
"""

import sys
from typing import Any


def has_tangents_or_batches(torch: Any) -> bool:
    """Under torch.func, or forward-mode autograd."""
    return bool(
        torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0
    )


def _is_recording(core: Any) -> bool:
    if core._get_tracing_state():
        return True
    # Tracing before dispatch also puts a mode on this stack, and asking for that is quicker.
    if core._len_torch_function_stack() and core._dispatch_tls_is_dispatch_key_included(
        core.DispatchKey.PreDispatch
    ):
        return True
    if not core._len_torch_dispatch_stack():
        return False
    keys = core._TorchDispatchModeKey
    return any(core._get_dispatch_mode(key) for key in (keys.PROXY, keys.FAKE, keys.FUNCTIONAL))


def is_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def _needs_an_operator(torch: Any, arrays: tuple[Any, ...], minds_gradients: bool) -> bool:
    if torch.compiler.is_compiling() or has_tangents_or_batches(torch) or _is_recording(torch._C):
        return True
    plain = torch.Tensor
    for array in arrays:
        kind = type(array)
        if kind is not plain:
            if array is None or not isinstance(array, plain):
                continue
            # A subclass that handles operators itself, as a fake tensor does, may have no memory.
            if kind.__torch_dispatch__ is not plain.__torch_dispatch__:
                return True
        if array.is_meta or (minds_gradients and array.requires_grad and torch.is_grad_enabled()):
            return True
    return False


def is_watched(torch: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether anything but autograd may want to see the call."""
    return _needs_an_operator(torch, arguments, False) or torch._C._len_torch_dispatch_stack() > 0


def is_traced(*arrays: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(arrays[0], torch.Tensor):
        return False
    return _needs_an_operator(torch, arrays, True)


def note_change(array: Any) -> None:
    """Autograd refuses a saved tensor that has changed since, if it is told."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor) and not array.is_inference():
        torch.autograd.graph.increment_version(array)
