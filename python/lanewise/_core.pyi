from collections.abc import Callable
from typing import Any

VERSION: str

def __getattr__(name: str) -> int: ...  # the values of the library's enumerations, without LW_
def open_device(name: str, /) -> int: ...
def synchronize(device: int, /) -> None: ...
def fail_at_exit() -> None: ...

# The library cannot use a view where it lies. Nothing has changed, and a dense copy will do.
class UnusableView(ValueError): ...

# The device, the type's name, and whether the array is dense. It must belong with `first`.
def describe(
    name: str, array: Any, first_name: str = ..., first: Any = ..., /
) -> tuple[int, str, bool]: ...
def check_integers(name: str, array: Any, /) -> None: ...

# Also refuses a view whose elements share memory.
def check_writable(name: str, array: Any, /) -> None: ...

# In the calls below, `idx` is an array, with any coordinates along its last axis. For take and
# scatter it may be a plan. With `shards`, the table is a shard, and the call is collective.
def create_plan(idx: Any, table_length: int, skip: int | None, /) -> object: ...
def take(
    table: Any,
    idx: Any,
    coordinates: int,
    out: Any,
    axis: int,
    skip: int | None,
    check: str,
    shards: object = None,
    /,
) -> Any: ...
def take_each(
    tables: tuple[Any, ...], idx: Any, coordinates: int, axis: int, skip: int | None, check: str, /
) -> list[Any]: ...
def scatter(
    table: Any,
    idx: Any,
    coordinates: int,
    values: Any,
    op: int,
    deterministic: bool,
    axis: int,
    skip: int | None,
    check: str,
    shards: object = None,
    /,
) -> None: ...

reduce = scatter  # into a new array, by an lw_reduction, and without `shards`

def bincount(counts: Any, idx: Any, weights: Any, /) -> None: ...

# matrices.c lists the calls and their arrays.
def create_matrix(call: str, arrays: tuple[Any, ...], shape: tuple[int, int], /) -> object: ...
def matrix_bytes(matrix: object, /) -> int: ...

# `device` is the matrix's. Returns the layout that served.
def run_sparse(
    call: str,
    matrix: object,
    device: int,
    arrays: tuple[Any, ...],
    reduce: int = ...,
    transposed: bool = ...,
    layout: int = ...,
    deterministic: bool = ...,
    check: str = ...,
    slope: float = ...,
    /,
) -> int: ...

# For benchmarks and tests: sets a field of matrix_tuning for later matrices, and returns the old.
def tune_matrices(device: int, name: str, value: int, /) -> int: ...

# For XLA: a capsule of its handler, and the devices, matrices and plans that it may use.
def xla_handler(on_host: bool, /) -> object: ...
def xla_add_device(number: int, device: int, /) -> None: ...
def xla_lend(number: int, device: int, matrix_or_plan: object, /) -> None: ...
def xla_take_back(number: int, /) -> None: ...

# For accelerate(). A gate takes an operator's arguments. It calls serve(is_repeatable, arguments,
# named), which may return None, or else the one of PyTorch's kernels that suits the tensors.
def prepare_gates(
    torch: object, handle_of: Callable[[int], int], is_deterministic: Callable[[], bool], /
) -> None: ...
def make_gate(
    operator: str,
    is_compiled: bool,
    serve: Callable[..., object],
    on_host: Callable[..., object],
    on_gpu: Callable[..., object],
    elsewhere: Callable[..., object],
    /,
) -> Callable[..., object]: ...
def force_gates(forces: bool, /) -> None: ...
def gate_counts() -> list[tuple[str, str, int]]: ...  # an operator, a verdict and its calls
def gains_over_fusion(operator: str, arguments: tuple[object, ...], device: int, /) -> bool: ...

# For tests: decides for the CPU as for a GPU with these units, and bytes of L2 and shared memory.
def imagine_gpu(limits: tuple[int, int, int] | None, /) -> None: ...

# `all_to_all` gets what is sent, what is received, an item's bytes and the stream.
def create_shards(
    device: int,
    rank: int,
    ranks: int,
    kind: int,
    all_to_all: Callable[..., None],
    length: int,
    piece_bytes: int,
    merging: int,
    /,
) -> object: ...
def plan_shards(shards: object, shard: Any, idx: Any, /) -> object: ...
def refuse_shards(table: object, reason: str, /) -> None: ...  # it always raises
def shards_report(table: object, /) -> tuple[int, int, int, int, bool]: ...
def trim_shards(table: object, /) -> None: ...
