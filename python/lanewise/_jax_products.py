"""Sparse products for JAX's arrays, under any transform. This checks the arguments."""

from typing import Any

import jax.numpy as jnp

from . import _jax_product_rules as rules
from . import _products
from ._eager import waits
from ._frameworks import Array
from ._jax_arrays import as_array, as_floats, as_integers, signed
from ._jax_loans import Loan
from ._jax_product_rules import Product, nothing
from ._products import LAYOUTS, REDUCTIONS, Matrix


def product_of(matrix: Matrix, **how: Any) -> Product:
    """Its coordinates are known to be good, so it does not wait."""
    if matrix.jax_loan is None:
        matrix.jax_loan = Loan("matrix", matrix, matrix.handle, matrix.device)
    return Product(
        matrix.shape, matrix.count, matrix.jax_loan, matrix.value_type, waits=False, **how
    )


def _values(name: str, values: Any, count: int) -> Array:
    if values is None:
        return nothing()
    values = as_array(name, values)
    _products.check_flat(name, values, count)
    if jnp.iscomplexobj(values):
        raise TypeError(f"{name} has type {values.dtype}: it must hold real numbers")
    return values


def multiply(
    matrix: Matrix,
    is_transposed: bool,
    x: Any,
    values: Any,
    reduce: str,
    deterministic: bool,
    layout: str,
) -> Array:
    x = as_floats("x", x)
    _products.check_rows("x", x, matrix.shape[not is_transposed])
    how = product_of(
        matrix,
        transposed=is_transposed,
        reduction=REDUCTIONS[reduce],
        layout=LAYOUTS[layout],
        deterministic=bool(deterministic),
    )
    return rules.multiply(x, _values("values", values, matrix.count), nothing(), nothing(), how)[0]


def sampled_dot(matrix: Matrix, is_transposed: bool, u: Any, v: Any) -> Array:
    u, v = as_floats("u", u), as_floats("v", v)
    _products.check_factors(u, v, (matrix.shape[is_transposed], matrix.shape[not is_transposed]))
    u, v = (v, u) if is_transposed else (u, v)
    return rules.sampled_dot(u, v, nothing(), nothing(), product_of(matrix)).astype(u.dtype)


def embedding_bag(
    table: Any, idx: Any, offsets: Any, reduce: str, weights: Any, check: str
) -> Array:
    table, idx = as_floats("table", table), as_integers("idx", idx)
    _products.check_rows("table", table, None)
    weights = None if weights is None else as_array("weights", weights)
    if offsets is None:
        numbers = jnp.arange(len(idx) if idx.shape else 0)
        idx, offsets, weights = _products.flatten_bags(idx, numbers, weights)
    offsets = signed(as_integers("offsets", offsets))
    _products.check_flat("idx", idx)
    _products.check_flat("offsets", offsets)
    starts = jnp.pad(offsets, (0, 1), constant_values=offsets.dtype.type(len(idx)))
    shape = len(offsets), len(table)
    how = Product(shape, len(idx), reduction=REDUCTIONS[reduce], waits=waits(check))
    return rules.multiply(table, _values("weights", weights, len(idx)), starts, idx, how)[0]
