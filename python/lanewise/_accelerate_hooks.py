"""Puts a gate before PyTorch's kernel for each operator that lanewise can serve.

The gates are at the dispatch key BackendSelect, the last before the device's own. So autograd,
autocast, torch.func, modes and subclasses have all had their turn, on any thread, and no other
operator pays anything. Replacing the device's kernel would do that too, but PyTorch can call a
replaced kernel only while it holds the GIL.
"""

from collections import deque
from typing import Any

import torch

from ._accelerate_gates import eager_gate, operator_named
from ._accelerate_kernels import KERNELS
from ._after_import import after_import

_COMPILER = "torch._inductor.compile_fx"

_library: Any = None
_compiler_pass: Any = None
# Another thread may be in a gate, waiting for the GIL, when it is removed. These keep it alive for
# far longer than that wait.
_removed_gates: deque[object] = deque(maxlen=64 * len(KERNELS))


def _join_compiler() -> None:
    global _compiler_pass
    from ._accelerate_inductor import LanewisePass

    _compiler_pass = LanewisePass()
    if _library is not None:
        _compiler_pass.install()


def install() -> None:
    global _library
    if _library is not None:
        return
    is_first = not _removed_gates
    _library = torch.library.Library("aten", "IMPL")
    for name in KERNELS:
        _library.impl(operator_named(name), eager_gate(name), "BackendSelect")
    if is_first:  # Importing the compiler takes seconds, which an eager program must not pay.
        after_import(_COMPILER, _join_compiler)
    elif _compiler_pass is not None:
        _compiler_pass.install()


def remove() -> None:
    global _library
    if _compiler_pass is not None:
        _compiler_pass.remove()
    _removed_gates.extend(
        torch.library.get_kernel(operator_named(name), torch._C.DispatchKey.BackendSelect)
        for name in KERNELS
    )
    _library._destroy()
    _library = None
