"""Graph attention for JAX's arrays, under jit, grad and vmap."""

import struct
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.interpreters import batching

from . import _jax_ffi as ffi
from ._frameworks import Array
from ._jax_arrays import as_array, as_floats
from ._jax_products import product_of
from ._jax_rules import sum_type
from ._products import Matrix, check_attention

Parameters = tuple[tuple[str, Any], ...]  # a dictionary's items, which can be hashed


def _results(x: Any, row_scores: Any, _: Any, *, keeps: bool, **__: Any) -> ffi.Results:
    out = (row_scores.shape[0], *x.shape[1:]), x.dtype
    return [out, ((*row_scores.shape, 2), row_scores.dtype), out] if keeps else [out]


def _gradients(*arrays: Any, **_: Any) -> ffi.Results:
    return [(array.shape, array.dtype) for array in arrays[:3]]


_forward_p = ffi.define("attend", _results)
_backward_p = ffi.define("attend_backward", _gradients)


def _batch(primitive: Any, arrays: Any, axes: Any, **params: Any) -> tuple[list[Array], list[int]]:
    results = ffi.map_batch(partial(ffi.bind, primitive, **params), arrays, axes)
    return results, [0] * len(results)


batching.primitive_batchers[_forward_p] = partial(_batch, _forward_p)
batching.primitive_batchers[_backward_p] = partial(_batch, _backward_p)


def _forward(how: Parameters, *arrays: Array) -> Array:
    return ffi.bind(_forward_p, *arrays, keeps=False, **dict(how))[0]


def _forward_and_keep(how: Parameters, *arrays: Array) -> tuple[Array, list[Array]]:
    results = ffi.bind(_forward_p, *arrays, keeps=True, **dict(how))
    return results[0], [*arrays, *results]


def _backward(how: Parameters, kept: list[Array], gradient: Array) -> tuple[Array, ...]:
    return tuple(ffi.bind(_backward_p, *kept, gradient, **dict(how)))


_attend = jax.custom_vjp(_forward, nondiff_argnums=(0,))
_attend.defvjp(_forward_and_keep, _backward)


def attend(
    matrix: Matrix, is_transposed: bool, x: Any, row_scores: Any, column_scores: Any, slope: float
) -> Array:
    x = as_floats("x", x)
    scores = as_array("row_scores", row_scores), as_array("column_scores", column_scores)
    check_attention(x, *scores, (matrix.shape[is_transposed], matrix.shape[not is_transposed]))
    if any(map(jnp.iscomplexobj, scores)):
        raise TypeError("the scores must be real numbers")
    if not x.size or not scores[0].size:
        return ffi.zeros(x, (len(scores[0]), *x.shape[1:]), x.dtype)
    how = vars(product_of(matrix, transposed=is_transposed))
    slope_bits = int.from_bytes(struct.pack("<d", slope), "little", signed=True)
    arrays = ffi.alike(x, *(given.astype(sum_type(x)) for given in scores))
    return _attend((*how.items(), ("slope_bits", slope_bits)), *arrays)
