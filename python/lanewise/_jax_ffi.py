"""Makes a JAX primitive of each call that python/xla/calls.c serves."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from . import _core, _devices
from ._frameworks import HOST, Array
from ._jax_loans import Loan

# The shape and the type of each of a call's results.
Results: TypeAlias = list[tuple[tuple[int, ...], Any]]
# In place of a type: the library writes int64, and JAX gets int32 unless 64 bits are turned on.
POSITION = object()

_BAD_INDEX = "OUT_OF_RANGE: lanewise: "
_compiled: dict[Any, Any] = {}


@cache
def _open_devices(platform: str) -> list[int]:
    """A handler could not open one: only Python knows where to find NVRTC."""
    on_host = platform == "cpu"
    devices = (
        [HOST] if on_host else [d.local_hardware_id for d in jax.local_devices(backend="cuda")]
    )
    for device in devices:
        _core.xla_add_device(device, _devices.handle_of(device))
    return devices


@cache
def _register(target: str, platform: str) -> None:
    on_host = platform == "cpu"
    jax.ffi.register_ffi_target(target, _core.xla_handler(on_host), "cpu" if on_host else "CUDA")


def _call(name: str, platform: str, ctx: Any, operands: Any, params: dict[str, Any]) -> Any:
    devices, loan = _open_devices(platform), params.get("loan")
    if loan and loan.device not in devices:
        there, here = _devices.name_of(loan.device), _devices.name_of(devices[0])
        raise ValueError(f"the {loan.kind} is on {there}, but this computation runs on {here}")
    if loan:
        loan.begin()
        ctx.module_context.add_keepalive(loan)
        params["loan"] = loan.number
    if not params["waits"] and platform != "cpu":
        _devices.deferring.update(devices)
    target = f"lanewise_{name}"
    _register(target, platform)
    numbers = {key: np.int64(value) for key, value in params.items() if isinstance(value, int)}
    return jax.ffi.ffi_lowering(target)(ctx, *operands, call=name, **numbers)


def _lower(
    name: str,
    results: Callable[..., Results],
    platform: str,
    ctx: Any,
    *operands: Any,
    **params: Any,
) -> list[Any]:
    types = [dtype for _, dtype in results(*ctx.avals_in, **params)]
    written = [
        aval.update(dtype=np.dtype("int64")) if dtype is POSITION else aval
        for aval, dtype in zip(ctx.avals_out, types, strict=True)
    ]
    values = _call(name, platform, ctx.replace(avals_out=written), operands, params)
    int32 = ir.IntegerType.get_signless(32)
    return [
        value
        if aval.dtype == wanted.dtype
        else stablehlo.convert(ir.RankedTensorType.get(aval.shape, int32), value)
        for value, aval, wanted in zip(values, written, ctx.avals_out, strict=True)
    ]


def _run_now(primitive: Primitive, *arrays: Array, **params: Any) -> Any:
    """Outside jit, a bad index is an IndexError, as it is for any other array."""
    loan: Loan | None = params.get("loan")
    kept = loan.compiled if loan else _compiled
    compiled = {} if kept is None else kept
    key = primitive, *params.items()
    if key not in compiled:
        compiled[key] = jax.jit(partial(primitive.bind, **params))
    try:
        with jax.disable_jit(False):
            results = compiled[key](*arrays)
        return jax.block_until_ready(results) if params["waits"] else results
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if _BAD_INDEX not in str(error):
            raise
        raise IndexError(str(error).partition(_BAD_INDEX)[2].splitlines()[0]) from None


def _whole(aval: Any) -> Any:
    """The sharding in which each device of the array's mesh has all of it."""
    return jax.NamedSharding(aval.sharding.mesh, jax.sharding.PartitionSpec())


def _type_of(dtype: Any) -> Any:
    return jax.dtypes.canonicalize_dtype(np.int64) if dtype is POSITION else np.dtype(dtype)


def _describe(results: Callable[..., Results], *avals: Any, **params: Any) -> list[Any]:
    like = next((aval for aval in avals if not aval.sharding.mesh.empty), avals[0])
    return [
        like.update(shape=shape, dtype=_type_of(dtype), weak_type=False, sharding=_whole(like))
        for shape, dtype in results(*avals, **params)
    ]


def define(name: str, results: Callable[..., Results]) -> Primitive:
    """Parameters that are numbers, and a `loan`, reach the handler as attributes."""
    primitive = Primitive(f"lanewise_{name}")
    primitive.multiple_results = True
    primitive.def_impl(partial(_run_now, primitive))
    primitive.def_abstract_eval(partial(_describe, results))
    for platform in ("cpu", "cuda"):
        mlir.register_lowering(
            primitive, partial(_lower, name, results, platform), platform=platform
        )
    return primitive


def unsharded(array: Array) -> Array:
    """XLA joins the shards for a foreign call by itself, but not along a mesh's explicit axes."""
    aval = jax.typeof(array)
    return jax.sharding.reshard(array, _whole(aval)) if any(aval.sharding.spec) else array


def alike(*arrays: Array) -> list[Array]:
    """Under shard_map, an array that all devices share is first marked as varying like the others.
    JAX then knows to sum its gradient over the devices."""
    avals = [jax.typeof(array) for array in arrays]
    if any(aval.sharding.mesh.manual_axes for aval in avals):
        varying = [aval.manual_axis_type.varying for aval in avals]
        every = frozenset().union(*varying)
        arrays = tuple(
            jax.lax.pcast(array, tuple(every - own), to="varying") if every - own else array
            for array, own in zip(arrays, varying, strict=True)
        )
    return [unsharded(array) for array in arrays]


def bind(primitive: Primitive, *arrays: Array, **params: Any) -> list[Array]:
    return list(primitive.bind(*alike(*arrays), **params))


def check_positions(count: int) -> None:
    if count > 2**31 and not jax.config.jax_enable_x64:
        raise OverflowError("a position may be too large for int32: turn jax_enable_x64 on")


def zeros(like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
    """Under shard_map, they vary over the same devices as `like`."""
    return jax.numpy.zeros_like(unsharded(like), _type_of(dtype), shape)


def batch_size(arrays: Any, axes: Any) -> int:
    return int(
        next(a.shape[axis] for a, axis in zip(arrays, axes, strict=True) if axis is not None)
    )


def batch_at(array: Array, axis: int | None, place: int, size: int) -> Array:
    """Moves the batch's axis to that place. An array that lacks one is repeated."""
    if axis is None:
        array, axis = jax.lax.broadcast(array, (size,)), 0
    return jax.numpy.moveaxis(unsharded(array), axis, place)


def within_members(positions: Array, axis: int, count: int) -> Array:
    """From positions in a whole batch to those in each member, which has `count`."""
    firsts = jax.lax.broadcasted_iota(positions.dtype, positions.shape, axis) * count
    return jax.numpy.where(positions < 0, -1, positions - firsts)


def map_batch(function: Callable[..., Any], arrays: Any, axes: Any) -> Any:
    """A vmap that calls the function once for each member of the batch. That axis comes first."""
    batched = {i: batch_at(arrays[i], a, 0, 0) for i, a in enumerate(axes) if a is not None}
    return jax.lax.map(
        lambda own: function(*(own.get(i, a) for i, a in enumerate(arrays))), batched
    )
