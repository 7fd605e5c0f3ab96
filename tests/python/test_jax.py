"""JAX's transforms of lanewise's calls, against the same transforms of JAX's own spellings."""

import gc
import itertools
import os
import weakref
from functools import partial

import lanewise
import numpy as np
import pytest
from conftest import required
from lanewise import SparseMatrix, embedding_bag, reduce, take
from numpy.testing import assert_allclose, assert_array_equal

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2 " + os.getenv("XLA_FLAGS", "")
jax = required("jax")
jnp, P = jax.numpy, jax.sharding.PartitionSpec

IS_THOROUGH = bool(os.environ.get("LANEWISE_TEST_THOROUGH"))
thorough = pytest.mark.skipif(not IS_THOROUGH, reason="it compiles many kernels")
RUN_FAILS = jax.errors.JaxRuntimeError, ValueError  # the second where JAX runs it in this thread

IDX = np.array([4, 0, -1, 2, 0, 2, -7, 2], "i4")  # of 7 rows, of which 1, 3 and 5 are not named


@pytest.fixture(autouse=True)
def without_64_bits():
    """As JAX starts. Other files' fixtures turn them on."""
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", False)
    yield
    jax.config.update("jax_enable_x64", before)


def numbers(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("f4")


def integers(bound, *shape):
    return np.random.default_rng(shape).integers(bound, size=shape, dtype="i4")


def assert_same(ours, theirs, *arguments):
    got, wanted = jax.jit(ours)(*arguments), jax.jit(theirs)(*arguments)
    assert jax.tree.structure(got) == jax.tree.structure(wanted)
    for one, other in zip(jax.tree.leaves(got), jax.tree.leaves(wanted), strict=True):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        assert_allclose(np.asarray(one, "c16"), np.asarray(other, "c16"), rtol=2e-4, atol=2e-4)


def with_derivatives(function):
    """Its value, a forward and a reverse derivative, and a second derivative."""

    def every(*arguments):
        tangents = tuple(jnp.cos(a) for a in arguments)
        gradient = jax.grad(lambda a: jnp.sin(function(*a)).sum())
        return jax.jvp(function, arguments, tangents), jax.jvp(gradient, (arguments,), (tangents,))

    return every


def assert_same_derivatives(ours, theirs, *arguments):
    assert_same(with_derivatives(ours), with_derivatives(theirs), *arguments)


def own_reduce(values, idx, length, op="add", axis=0, skip=None):
    """By a mask of (length, count), so that it shares no scatter with the code under test."""
    names = (idx % length == jnp.arange(length)[:, None]) & (True if skip is None else idx != skip)
    values = jnp.moveaxis(values, axis, 0)
    names = names.reshape(*names.shape, *[1] * (values.ndim - 1))
    neutral = {"prod": 1, "min": np.inf, "max": -np.inf}.get(op.removeprefix("arg"), 0)
    terms, counts = jnp.where(names, values, neutral), names.sum(1)
    out = getattr(terms, "sum" if op in ("add", "mean") else op)(axis=1)
    out = out / jnp.maximum(counts, 1) if op == "mean" else out
    out = jnp.where(counts > 0, out, -1 if op.startswith("arg") else int(op == "prod"))
    return jnp.moveaxis(out, 0, axis)


# ---- take ----


def test_take_and_its_derivatives():
    idx = IDX.reshape(2, 4)
    assert_same_derivatives(lambda t: take(t, idx), lambda t: t[idx], numbers(7, 3))
    assert_same_derivatives(lambda t: take(t, idx, axis=-2), lambda t: t[:, idx], numbers(2, 7, 3))


def test_take_skips():
    own = lambda t: t[IDX] * (IDX != 2)[:, None]  # noqa: E731
    assert_same_derivatives(partial(take, idx=IDX, skip=2), own, numbers(7, 3))
    assert_same(partial(take, idx=IDX, skip=2**70), lambda t: t[IDX], numbers(7, 3))


def test_take_with_a_tuple_a_list_and_a_number():
    assert_same(
        lambda t, i: (take(t, (i[:, None], [1, -1])), take(t, 3), take(t, [i[0], 1])),
        lambda t, i: (t[i[:, None], np.array([1, -1])], t[3], t[jnp.array([i[0], 1])]),
        *(numbers(7, 2, 3), IDX),
    )


@pytest.mark.parametrize("dtype", ["bfloat16", pytest.param("complex64", marks=thorough)])
def test_take_keeps_its_type_in_the_gradient(dtype):
    table = jnp.asarray(integers(4, 7, 3), dtype)
    ours, theirs = (lambda t: take(t, IDX)), (lambda t: t[IDX])
    assert_same(*(lambda t, f=f: jax.vjp(f, t)[1](f(t)) for f in (ours, theirs)), table)


def test_take_each_has_gradients_for_its_floats():
    def loss(take_each):
        def of(a, b):
            x, y, z = take_each([a, jnp.arange(7), b], IDX)
            return x * (y * z)[:, None]

        return of

    own = loss(lambda tables, idx: [table[idx] for table in tables])
    assert_same_derivatives(loss(lanewise.take_each), own, numbers(7, 3), numbers(7))


@pytest.mark.parametrize("axis", [0, pytest.param(1, marks=thorough)])
def test_take_under_vmap(axis):
    shape = (2, 7, 3)[1 - axis :]
    for of_table, of_idx in itertools.product([None, *range(len(shape) + 1)], [None, 1]):
        if of_table is None and of_idx is None:
            continue
        table = numbers(*(shape if of_table is None else np.insert(shape, of_table, 4)))
        idx = IDX if of_idx is None else integers(14, 8, 4) - 7
        both = partial(take, axis=axis), partial(jnp.take, axis=axis)
        assert_same(*(jax.vmap(f, (of_table, of_idx)) for f in both), table, idx)


@thorough
def test_take_each_under_vmap():
    own = lambda tables, idx: [table[idx] for table in tables]  # noqa: E731
    ours = lambda tables, idx: list(lanewise.take_each(tables, idx))  # noqa: E731
    many = [numbers(7, 3)] * 9
    for axes, idx in [(None, IDX), (0, integers(7, 4, 8))]:
        batched = (jax.vmap(f, ([0, *[None] * 9], axes)) for f in (ours, own))
        assert_same(*batched, [numbers(4, 7), *many], idx)


def test_gradients_for_each_example_and_inside_a_loop():
    def gradients(index):
        loss = jax.checkpoint(lambda t, i: jnp.sin(index(t, i)).sum())
        looped = lambda t, ids: jax.lax.scan(lambda c, i: (c * loss(t, i), None), 1.0, ids)[0]  # noqa: E731
        return lambda t, ids: (
            jax.vmap(jax.grad(loss), (None, 0))(t, ids),
            jax.grad(looped)(t, ids),
        )

    assert_same(gradients(take), gradients(lambda t, i: t[i]), numbers(7, 3), integers(7, 4, 8))


def test_a_plan_serves_jit_grad_and_vmap():
    plan = lanewise.Plan(jnp.asarray(IDX.reshape(2, 4)), 7)
    own = lambda t: t[IDX.reshape(2, 4)]  # noqa: E731
    assert_same_derivatives(plan.take, own, numbers(7, 3))
    assert_same_derivatives(jax.vmap(plan.take), jax.vmap(own), numbers(4, 7, 3))
    with pytest.raises(ValueError, match="length"):
        jax.jit(plan.take)(numbers(8, 3))


def test_arrays_that_a_compiled_function_captured():
    table, idx = jnp.asarray(numbers(7, 3)), jnp.asarray(IDX)
    assert_same(lambda: take(table, idx), lambda: table[idx])


# ---- reduce ----


@pytest.mark.parametrize("op", ["add", "mean", "prod", "max", pytest.param("min", marks=thorough)])
def test_reduce_and_its_derivatives(op):
    values = numbers(8, 3)
    values[3, 0] = values[5, 0] = 9 if op == "max" else -2  # a tie
    values[3, 1] = values[5, 1:] = 0  # two zeros in one product, and one in another
    both = (partial(f, idx=IDX, length=7, op=op, skip=-1) for f in (reduce, own_reduce))
    assert_same_derivatives(*both, values)


@pytest.mark.parametrize("has_64_bits", [False, True])
def test_positions_have_jaxs_integer_type_and_no_gradient(has_64_bits):
    jax.config.update("jax_enable_x64", has_64_bits)

    def pooled(f):
        return lambda v: v[f(v, IDX, 7, "argmax"), jnp.arange(3)]

    both = (partial(f, idx=IDX, length=7, op="argmax") for f in (reduce, own_reduce))
    assert_same(*both, numbers(8, 3))
    assert_same_derivatives(pooled(reduce), pooled(own_reduce), numbers(8, 3))


@pytest.mark.parametrize(
    ("op", "axis", "index_type"),
    [
        ("add", 0, "i4"),
        *(
            pytest.param(*case, marks=thorough)
            for case in [
                ("argmin", 1, "i1"),
                ("mean", 1, "u4"),
                ("max", 0, "u1"),
                ("prod", 1, "i4"),
            ]
        ),
    ],
)
def test_reduce_under_vmap(op, axis, index_type):
    """A member of the batch has the number that is skipped."""
    shape = (2, 8, 3)[1 - axis :]
    for of_values, of_idx in itertools.product([None, *range(len(shape) + 1)], [None, 1]):
        if of_values is None and of_idx is None:
            continue
        values = numbers(*(shape if of_values is None else np.insert(shape, of_values, 4)))
        idx = (integers(7, 8) if of_idx is None else integers(7, 8, 4)).astype(index_type)
        both = (partial(f, length=7, op=op, axis=axis, skip=2) for f in (reduce, own_reduce))
        both = [jax.vmap(f, (of_values, of_idx)) for f in both]
        assert_same(*both, values, idx)
        if op in ("mean", "max"):
            assert_same_derivatives(*(lambda v, f=f, i=idx: f(v, i) for f in both), values)


@thorough
def test_a_mean_of_many_16_bit_floats_has_a_gradient():
    values, idx = jnp.ones(100_000, "float16"), jnp.zeros(100_000, "int32")
    gradient = jax.grad(lambda v: 1000 * reduce(v, idx, 1, "mean")[0])(values)
    assert_allclose(np.asarray(gradient), 0.01, rtol=1e-3)


# ---- Bad and empty input ----


@pytest.mark.parametrize("bad", [7, -8])
def test_a_bad_index_is_an_error_under_every_transform(bad):
    table, idx = jnp.asarray(numbers(7, 3)), jnp.asarray(IDX).at[5].set(bad)
    gradient = jax.grad(lambda t, i: take(t, i).sum())  # under jit, only its sum is left
    summed = lambda t, i: reduce(t, i[1:], 7)  # noqa: E731
    # In a batch, it must not reach the next member's table.
    batched = lambda t, i: jax.vmap(take)(jnp.stack([t] * 3), jnp.stack([IDX, i, IDX]))  # noqa: E731
    words = f"index {bad} at position .* out of range for a table of length 7"
    for function in (take, gradient, summed, batched):
        with pytest.raises(IndexError, match=words):
            function(table, idx)
        with pytest.raises(RUN_FAILS, match=words):
            jax.jit(function)(table, idx).block_until_ready()
    assert_same(take, lambda t, i: t[i], table, IDX)


def test_wrong_arguments_fail_while_tracing():
    for function, error, words in [
        (lambda t: take(t, t), TypeError, "must hold integers"),
        (lambda t: take(t, [True]), TypeError, "must hold integers"),
        (lambda t: take(t, np.array([2**32 + 1])), OverflowError, "jax_enable_x64"),
        (lambda t: take(t, (0, 0, 0)), IndexError, "axes"),
        (lambda t: take(t[0, 0], 0), ValueError, "at least one axis"),
        (lambda t: take(t.astype("float8_e5m2"), 0), TypeError, "does not support"),
        (lambda t: take(t, 0, axis=2), (IndexError, ValueError), "axis"),
        (lambda t: take(t, 0, out=t), TypeError, "immutable"),
        (lambda t: lanewise.take_each([t, t.T], 0), ValueError, "length"),
        (lambda t: reduce(t, IDX, 7), ValueError, "shape"),
        (lambda t: reduce(t, IDX[1:], 7, "median"), ValueError, "median"),
        (lambda t: reduce(t, IDX[1:], 0), IndexError, "length 0"),
        (lambda t: reduce(t + 1j, IDX[1:], 7, "max"), TypeError, "complex"),
        (lambda t: SparseMatrix(t[0].astype(int), [0, 1, 2]), ValueError, "outside jit"),
    ]:
        with pytest.raises(error, match=words):
            jax.jit(function)(numbers(7, 3))


def test_empty_arrays():
    none = IDX[:0]
    for table, idx in [(numbers(7, 3), none), (numbers(7, 0), IDX), (numbers(0, 3), none)]:
        assert_same_derivatives(partial(take, idx=idx), lambda t, i=idx: t[i], table)
    assert_same(lambda v: reduce(v, none, 7, "prod"), lambda v: jnp.ones((7, 3)), numbers(0, 3))
    assert jax.vmap(take)(jnp.zeros((0, 7, 3)), jnp.zeros((0, 8), int)).shape == (0, 8, 3)
    with pytest.raises(RUN_FAILS, match="length 0"):
        jax.jit(take)(numbers(0, 3), IDX).block_until_ready()
    empty = SparseMatrix(jnp.asarray(none), jnp.asarray(none), shape=(2, 7))
    for function in (
        partial(empty.multiply, reduce="max"),
        partial(embedding_bag, idx=none, offsets=[0, 0]),
    ):
        assert_same_derivatives(function, lambda x: 0 * x[:2], numbers(7, 3))


# ---- Sparse products ----

ROWS, COLUMNS = integers(5, 20), integers(7, 1, 20)[0]  # with duplicates; row 5 is empty


def matrix_of(values=None):
    return SparseMatrix(jnp.asarray(ROWS), jnp.asarray(COLUMNS), values, (6, 7))


def own_product(x, values, reduce="add", rows=ROWS, columns=COLUMNS, length=6):
    return own_reduce(values[:, None] * x[columns], rows, length, reduce)


@pytest.mark.parametrize("how", ["add", "mean", "max"])
def test_products_and_their_derivatives(how):
    matrix, values = matrix_of(jnp.asarray(numbers(20))), jnp.asarray(numbers(20))
    ours, own = partial(matrix.multiply, reduce=how), partial(own_product, reduce=how)
    assert_same_derivatives(ours, own, numbers(7, 3), numbers(1, 20)[0])
    back = partial(own, values=values, rows=COLUMNS, columns=ROWS, length=7)
    assert_same_derivatives(partial(matrix.T.multiply, reduce=how), back, numbers(6, 3))


def test_sampled_dot_and_its_derivatives():
    own = lambda v, u: (u[ROWS] * v[COLUMNS]).sum(1)  # noqa: E731
    assert_same_derivatives(matrix_of().T.sampled_dot, own, numbers(7, 3), numbers(6, 3))


@pytest.mark.parametrize("how", ["add", pytest.param("min", marks=thorough)])
def test_products_under_vmap(how):
    ours, own = partial(matrix_of().multiply, reduce=how), partial(own_product, reduce=how)
    for axes, x, values in [
        ((0, None), numbers(3, 7, 1), numbers(20)),
        ((2, 1), numbers(7, 3, 4), numbers(20, 4)),
    ]:
        assert_same_derivatives(jax.vmap(ours, axes), jax.vmap(own, axes), x, values)
        both = (jax.vmap(with_derivatives(f), axes) for f in (ours, own))
        assert_same(*both, x, values)


def own_attention(x, row_scores, column_scores):
    scores = jax.nn.leaky_relu(row_scores[ROWS] + column_scores[COLUMNS], 0.3)
    shares = jnp.exp(scores)
    weights = shares / jnp.zeros_like(row_scores).at[ROWS].add(shares)[ROWS]
    return jnp.zeros((6, *x.shape[1:])).at[ROWS].add(weights[..., None] * x[COLUMNS])


def test_attention_under_grad_and_vmap():
    def with_gradients(function):
        return jax.value_and_grad(lambda *given: jnp.sin(function(*given)).sum(), (0, 1, 2))

    both = partial(matrix_of().attend, slope=0.3), own_attention
    arguments = numbers(7, 2, 3), numbers(6, 2), numbers(7, 2)
    assert_same(*both, *arguments)
    assert_same(*map(with_gradients, both), *arguments)
    batched = (jax.vmap(with_gradients(f), (None, 2, None)) for f in both)
    assert_same(*batched, arguments[0], numbers(6, 2, 4), arguments[2])


def test_a_matrix_may_be_an_argument_or_have_traced_values():
    rows, columns = jnp.asarray(ROWS), jnp.asarray(COLUMNS)

    def made_inside(x, values):
        return jax.jit(lambda matrix: matrix.T @ x)(SparseMatrix(columns, rows, values, (7, 6)))

    assert_same_derivatives(made_inside, own_product, numbers(7, 3), numbers(20))


@thorough
@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
def test_products_in_other_types(dtype):
    jax.config.update("jax_enable_x64", True)
    x, values = jnp.asarray(integers(3, 7, 3), dtype), jnp.asarray(integers(3, 20), "float32")
    own = lambda x, values: own_product(x, values).astype(dtype)  # noqa: E731
    both = (lambda *a, f=f: jax.vjp(f, *a)[1](f(*a) % 3) for f in (matrix_of().multiply, own))
    assert_same(*both, x, values)


OFFSETS = np.array([0, 3, 3, 12], "i4")


def own_bags(table, idx, offsets, reduce, weights):
    bags = jnp.searchsorted(offsets, jnp.arange(len(idx)), side="right") - 1
    return own_product(table, weights, reduce, bags, idx, len(offsets))


@pytest.mark.parametrize("how", ["mean", pytest.param("max", marks=thorough)])
def test_bags_their_derivatives_and_their_batches(how):
    def bags(f, idx=COLUMNS, offsets=OFFSETS):
        return lambda table, weights: f(table, idx, offsets, how, weights)

    def batch(f):
        idx, offsets = integers(7, 2, 20), np.stack([OFFSETS, [0, 20, 20, 20]])
        return lambda *a: jax.vmap(lambda i, at: bags(f, i, at)(*a))(idx, offsets)

    for form in (bags, batch):
        assert_same_derivatives(form(embedding_bag), form(own_bags), numbers(7, 3), numbers(20))


def test_bags_report_bad_indices_and_offsets():
    table, rows = numbers(7, 3), COLUMNS.reshape(4, 5)
    assert_same(embedding_bag, lambda t, i: t[i].sum(1), table, rows)
    gradient = jax.grad(lambda t, i: embedding_bag(t, i).sum())
    late = lambda t, at: jax.vmap(partial(embedding_bag, t, COLUMNS))(at)  # noqa: E731
    for function, argument, words in [
        (embedding_bag, rows - 1, "index -1 at"),
        (gradient, rows - 1, "index -1 at"),
        (late, np.stack([OFFSETS, OFFSETS + 1]), "where a row or a bag starts"),
    ]:
        with pytest.raises(RUN_FAILS, match=words):
            jax.jit(function)(table, argument).block_until_ready()


def test_a_compiled_function_keeps_its_matrix_and_no_longer():
    matrix, x = matrix_of(), jnp.asarray(numbers(7, 3))
    planned, wanted = weakref.ref(matrix._matrix), own_product(x, jnp.ones(20))
    turns = 2**24 if jax.default_backend() == "cpu" else 2**16  # a GPU launches a kernel for each

    def slow(x, matrix=matrix):
        spin = jax.lax.fori_loop(0, turns, lambda _, y: jnp.sin(y) + 1, x[0, 0])
        return matrix @ jnp.where(spin > 9, 0, x)

    jax.grad(lambda x, matrix=matrix: (matrix @ x).sum())(x)
    compiled, loan = jax.jit(slow).lower(x).compile(), weakref.ref(matrix._matrix.jax_loan)
    del matrix, slow
    gc.collect()
    assert planned() is None
    assert loan() is not None
    result = compiled(x)
    del compiled  # while it runs
    gc.collect()
    assert loan() is None
    assert_allclose(result, wanted, rtol=1e-5, atol=1e-5)


# ---- Several devices ----


@pytest.mark.skipif(jax.device_count() < 2, reason="there is one device")
@pytest.mark.parametrize("kind", ["Auto", "Explicit", "Manual"])
def test_sharded_indices_and_a_shared_table(kind):
    axis_type = getattr(jax.sharding.AxisType, "Auto" if kind == "Manual" else kind)
    mesh = jax.make_mesh((2,), ("d",), axis_types=(axis_type,))
    ours = lambda t, i: reduce(take(t, i), i, 7, "mean")  # noqa: E731
    own = lambda t, i: own_reduce(t[i], i, 7, "mean")  # noqa: E731
    if kind == "Manual":
        ours, own = (
            jax.shard_map(f, mesh=mesh, in_specs=(P(), P("d")), out_specs=P("d"))
            for f in (ours, own)
        )
    table = numbers(7, 3)
    wanted = jax.jit(with_derivatives(lambda t: own(t, IDX)))(table)
    with jax.set_mesh(mesh):
        idx = jax.device_put(IDX, jax.NamedSharding(mesh, P("d")))
        got = jax.jit(lambda t, i: with_derivatives(lambda t: ours(t, i))(t))(table, idx)
        jax.tree.map(partial(assert_allclose, rtol=1e-4, atol=1e-5), got, wanted)
        wide = jax.device_put(numbers(8, 3), jax.NamedSharding(mesh, P("d")))
        assert_array_equal(take(wide, idx), numbers(8, 3)[IDX])
        batch = jax.device_put(IDX.reshape(2, 4), jax.NamedSharding(mesh, P("d")))
        assert_array_equal(jax.vmap(partial(take, wide))(batch), numbers(8, 3)[IDX.reshape(2, 4)])
