"""Sparse matrices and embedding bags, as users call them."""

import copy
import sys
from typing import Any, Literal, TypeAlias, TypeVar, cast

from . import _core, _products
from ._eager import number_of
from ._frameworks import as_array, framework_for
from ._jax_state import is_tracer, needs_xla, outside_traces, refuse_out, register_pytree
from ._torch_state import is_traced, note_change

Array = TypeVar("Array")
Reduction: TypeAlias = Literal["add", "mean", "min", "max"]
Layout: TypeAlias = Literal["automatic", "whole-rows", "one-pass", "two-passes"]


class SparseMatrix:
    """A copy of the entries, planned for products. Entry i lies at (rows[i], columns[i]).

    Entries may come in any order, and duplicates add. Without values each is 1. A coordinate out of
    range raises IndexError. Values that require a gradient, or that JAX is tracing, are not copied:
    each product reads them.
    """

    __array_ufunc__ = None  # else NumPy would take it for an array of one object

    def __init__(
        self, rows: Any, columns: Any, values: Any = None, shape: tuple[int, int] | None = None
    ) -> None:
        self._plan(rows, columns, values, shape, is_compressed=False)

    @staticmethod
    def from_csr(
        starts: Any, columns: Any, values: Any = None, shape: tuple[int, int] | None = None
    ) -> "SparseMatrix":
        """Row r has the entries from starts[r] to before starts[r + 1]."""
        made = SparseMatrix.__new__(SparseMatrix)
        made._plan(starts, columns, values, shape, is_compressed=True)
        return made

    @staticmethod
    def from_sparse(matrix: Any) -> "SparseMatrix":
        """From SciPy's, CuPy's or PyTorch's. COO, CSR and CSC keep the order of their values."""
        is_tensor = hasattr(matrix, "crow_indices")
        kind = str(matrix.layout if is_tensor else getattr(matrix, "format", "")).split("_")[-1]
        if kind == "torch.strided" or not (is_tensor or hasattr(matrix, "tocoo")):
            raise TypeError(f"a {type(matrix).__name__} is not a sparse matrix")
        shape = tuple(matrix.shape)
        if len(shape) != 2:
            raise ValueError(f"the sparse array has shape {shape}, but must have two axes")
        if kind == "csc":
            return SparseMatrix.from_sparse(matrix.t() if is_tensor else matrix.T).T
        if kind == "csr" and is_tensor:
            parts = matrix.crow_indices(), matrix.col_indices(), matrix.values()
            return SparseMatrix.from_csr(*parts, shape)
        if kind == "csr":
            return SparseMatrix.from_csr(matrix.indptr, matrix.indices, matrix.data, shape)
        if not is_tensor:
            matrix = matrix.tocoo()
            return SparseMatrix(matrix.row, matrix.col, matrix.data, shape)
        matrix = matrix.to_sparse_coo()
        # Only the values of a coalesced tensor have a gradient.
        matrix = matrix.coalesce() if matrix.requires_grad else matrix
        values = matrix.values() if matrix.requires_grad else matrix._values()
        return SparseMatrix(matrix._indices()[0], matrix._indices()[-1], values, shape)

    def _plan(self, rows: Any, columns: Any, values: Any, shape: Any, is_compressed: bool) -> None:
        if is_traced(columns, rows):
            raise ValueError("make a SparseMatrix outside torch.compile and other transforms")
        if is_tracer(rows) or is_tracer(columns):
            raise ValueError("the coordinates are traced: make a SparseMatrix outside jit and vmap")
        is_learned = is_tracer(values) or getattr(values, "requires_grad", False)
        self._learned: Any = values if is_learned else None
        fixed = None if is_learned else values
        with outside_traces():
            self._matrix = _products.Matrix(rows, columns, fixed, shape, is_compressed)
        self._is_transposed = False
        self.shape: tuple[int, int] = self._matrix.shape
        self.nnz: int = self._matrix.count
        if self._learned is not None:
            _products.check_flat("values", values, self.nnz)
        # torch.compile could not trace the making of this.
        self._token = _operators().token_of(self._matrix) if "torch" in sys.modules else None
        register_pytree(SparseMatrix)

    @property
    def T(self) -> "SparseMatrix":
        """It shares this matrix's plan, and its entries are in the same order."""
        return _view(self._matrix, not self._is_transposed, self._learned, self._token)

    @property
    def nbytes(self) -> int:
        """The device memory that the matrix and its transpose hold now."""
        return _core.matrix_bytes(self._matrix.handle)

    @property
    def last_layout(self) -> str | None:
        """The layout that served the latest product, in either direction."""
        return self._matrix.last_layout

    def __repr__(self) -> str:
        return f"<SparseMatrix of shape {self.shape} with {self.nnz} entries>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "SparseMatrix":
        """A plan never changes, so the copy shares it."""
        made = copy.copy(self)
        made._learned = copy.deepcopy(self._learned, memo)
        return made

    def __matmul__(self, x: Array) -> Array:
        """torch.compile breaks its graph at `@` on what is no tensor, and not at multiply()."""
        return self.multiply(x)

    def tree_flatten(self) -> tuple[Any, Any]:
        """Makes it a pytree, which a JAX function can take. Each matrix is compiled for anew."""
        return (self._learned,), (self._matrix, self._is_transposed)

    @staticmethod
    def tree_unflatten(fixed: Any, leaves: Any) -> "SparseMatrix":
        return _view(fixed[0], fixed[1], leaves[0], None)

    def _token_for_torch(self) -> Any:
        if self._token is None:
            self._token = _operators().token_of(self._matrix)
        return self._token

    def multiply(
        self,
        x: Array,
        values: Any = None,
        reduce: Reduction = "add",
        out: Array | None = None,
        *,
        deterministic: bool = False,
        layout: Layout = "automatic",
    ) -> Array:
        """For each row, the reduction of value * x[column] over its entries; 0 if it has none.

        `values` serve for this call, in the order given. The result has x's type. With
        `deterministic` it has the same bits on every run. Force a `layout` only to measure it.
        """
        number_of("reduce", reduce, _products.REDUCTIONS)
        number_of("layout", layout, _products.LAYOUTS)
        values = self._learned if values is None else values
        how = reduce, deterministic, layout
        if is_traced(x, values, out):
            where = self._token_for_torch(), self._is_transposed, self.shape, self.nnz
            return cast("Array", _operators().multiply(*where, x, values, out, *how))
        if needs_xla(x, values):
            refuse_out(out)
            return cast(
                "Array", _for_jax().multiply(self._matrix, self._is_transposed, x, values, *how)
            )
        note_change(out)
        return cast("Array", self._matrix.multiply(self._is_transposed, x, values, *how, out))

    def sampled_dot(self, u: Array, v: Array) -> Array:
        """The dot product of u[row] and v[column] for each entry, in the order given."""
        traced = is_traced(u, v)
        if not traced and needs_xla(u, v):
            return cast("Array", _for_jax().sampled_dot(self._matrix, self._is_transposed, u, v))
        if traced or self._is_transposed:
            _products.check_factors(u, v, self.shape)
        u, v = (v, u) if self._is_transposed else (u, v)
        if traced:
            token = self._token_for_torch()
            return cast("Array", _operators().sampled_dot(token, self.nnz, u, v))
        return cast("Array", self._matrix.sampled_dot(u, v))

    def attend(self, x: Array, row_scores: Any, column_scores: Any, slope: float = 0.2) -> Array:
        """Graph attention: for each row, the sum of weight * x[column] over its entries.

        The weights are the row's softmax of leaky_relu(row_scores[row] + column_scores[column],
        slope). For several heads, the scores are (n, heads) and x is (n, heads, width). The
        matrix's values are not used, and nothing is stored for each entry.
        """
        scores, slope = (row_scores, column_scores), float(slope)
        if is_traced(x, *scores):
            from . import _torch_attention

            where = self._token_for_torch(), self._is_transposed, self.shape
            return cast("Array", _torch_attention.attend(*where, x, *scores, slope))
        if needs_xla(x, *scores):
            from . import _jax_attention

            return cast(
                "Array", _jax_attention.attend(self._matrix, self._is_transposed, x, *scores, slope)
            )
        return cast("Array", self._matrix.attend(self._is_transposed, x, scores, slope))


def _view(matrix: _products.Matrix, is_transposed: bool, learned: Any, token: Any) -> SparseMatrix:
    """Another SparseMatrix with the same plan."""
    made = object.__new__(SparseMatrix)
    made._matrix, made._is_transposed = matrix, is_transposed
    made._learned, made._token, made.nnz = learned, token, matrix.count
    rows, columns = matrix.shape
    made.shape = (columns, rows) if is_transposed else (rows, columns)
    return made


def _for_jax() -> Any:
    from . import _jax_products

    return _jax_products


def _operators() -> Any:
    from . import _torch_products

    return _torch_products


def embedding_bag(
    table: Array,
    idx: Any,
    offsets: Any = None,
    reduce: Reduction = "add",
    weights: Any = None,
    *,
    check: Literal["now", "deferred"] = "now",
) -> Array:
    """For each bag, the reduction of weight * table[index]; 0 for an empty one. It needs no plan.

    Bag b starts at idx[offsets[b]], as in PyTorch. Without offsets, each row of idx is a bag. An
    index that is negative or too large raises IndexError, as in take().
    """
    number_of("reduce", reduce, _products.REDUCTIONS)
    arguments = table, idx, offsets, reduce, weights, check
    if is_traced(table, weights):
        return cast("Array", _operators().embedding_bag(*arguments))
    if needs_xla(table, idx, offsets, weights):
        return cast("Array", _for_jax().embedding_bag(*arguments))
    if offsets is None:
        idx = as_array("idx", idx, "table", table)
        weights = None if weights is None else as_array("weights", weights, "table", table)
        numbers = framework_for("table", table).count_up(table, len(idx) if idx.shape else 0)
        idx, offsets, weights = _products.flatten_bags(idx, numbers, weights)
    return cast("Array", _products.embedding_bag(table, idx, offsets, reduce, weights, check))
