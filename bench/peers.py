"""Every way that people serve a case today. Conversions that a peer needs are not timed."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p
from functools import partial
from pathlib import Path

import cupy
import torch
from workload import Workload

Calls = list[Callable[[], object]]
OPERATIONS = ["gather", "set", "add", "max", "bincount"]


class Call(ctypes.Structure):
    _fields_ = (
        ("operation", c_int),
        ("element_bytes", c_int),
        ("index_bytes", c_int),
        ("width", c_uint),
        ("table", c_void_p),
        ("indices", c_void_p),
        ("data", c_void_p),
        ("length", c_size_t),
        ("count", c_size_t),
    )


def compiled_calls(build: Path, entry: str, work: Workload) -> Calls:
    case, tensors = work.case, (work.table, work.indices, work.data)
    call = Call(
        OPERATIONS.index(case.operation),
        work.data.element_size(),
        work.indices.element_size(),
        case.width,
        *(tensor.data_ptr() for tensor in tensors),
        case.cells,
        case.count,
    )
    run = partial(ctypes.CDLL(str(build / "bench" / "libpeers.so"))[entry], byref(call))
    return [] if run() else [run]


def torch_calls(work: Workload) -> Calls:
    """The first one is also the reference for results."""
    table, indices, data = work.table, work.indices, work.data
    long = indices.long()
    spread = long[:, None].expand_as(data) if work.case.width > 1 else long
    calls: dict[str, Calls] = {
        "gather": [
            lambda: torch.index_select(table, 0, indices, out=data),
            lambda: torch.gather(table, 0, spread, out=data),
        ],
        "set": [lambda: table.index_copy_(0, long, data), lambda: table.scatter_(0, spread, data)],
        "add": [
            lambda: table.index_add_(0, indices, data),
            lambda: table.scatter_add_(0, spread, data),
        ],
        "max": [lambda: table.scatter_reduce_(0, spread, data, "amax")],
        "bincount": [lambda: torch.bincount(indices, minlength=len(table))],
    }
    return calls[work.case.operation]


def cupy_calls(work: Workload) -> Calls:
    table, indices, data = map(cupy.from_dlpack, (work.table, work.indices, work.data))
    calls: dict[str, Calls] = {
        "gather": [lambda: cupy.take(table, indices, axis=0, out=data)],
        "set": [lambda: table.__setitem__(indices, data)],
        "add": [lambda: cupy.add.at(table, indices, data)],
        "max": [lambda: cupy.maximum.at(table, indices, data)],
        # With many bins it asks CUB for more workspace than a GPU has.
        "bincount": [lambda: cupy.bincount(indices, minlength=len(table))] * (len(table) <= 2**16),
    }
    return calls[work.case.operation]


def peers_of(build: Path, work: Workload) -> dict[str, Calls]:
    if work.case.deterministic:
        return {"PyTorch": torch_calls(work)}
    return {
        "Thrust": compiled_calls(build, "run_thrust", work),
        "plain": compiled_calls(build, "run_plain", work),
        "PyTorch": torch_calls(work),
        "CuPy": cupy_calls(work),
    }
