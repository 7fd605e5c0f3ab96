"""GCN, SAGE and GAT layers in PyTorch, with its own gathers and scatters and with lanewise.

python examples/graph_layers.py --rows 1000000 --width 128 --dtype bfloat16

PyTorch's spelling stores a row of features for each edge, and lanewise's does not.
bench/sparse_jobs.py times them.
"""

import argparse

import lanewise
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

LAYERS = "gcn", "sage", "gat"


class Edges:
    """Each node gathers from the sources of its incoming edges."""

    def __init__(self, source: Tensor, target: Tensor, nodes: int) -> None:
        self.source, self.target, self.nodes = source, target, nodes
        self.degrees = torch.bincount(target, minlength=nodes).clamp(min=1)
        self.norms = (self.degrees[source] * self.degrees[target]).float().rsqrt()

    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        terms = x[self.source] * weights[:, None]
        return terms.new_zeros(x.shape).index_add(0, self.target, terms).to(x.dtype)

    def normalised_sum(self, x: Tensor) -> Tensor:
        return self.weighted_sum(x, self.norms)

    def mean(self, x: Tensor) -> Tensor:
        return self.weighted_sum(x, 1 / self.degrees[self.target])

    def take(self, of_nodes: Tensor, ends: Tensor) -> Tensor:
        return of_nodes[ends]

    def sum_into_targets(self, of_edges: Tensor) -> Tensor:
        return of_edges.new_zeros(self.nodes).index_add(0, self.target, of_edges)

    def max_into_targets(self, of_edges: Tensor) -> Tensor:
        zeros = of_edges.new_zeros(self.nodes)
        return zeros.scatter_reduce(0, self.target, of_edges, "amax", include_self=False)


def by_target(source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """In this order, what a layer keeps for each edge is read and written as a stream."""
    target, order = target.sort()
    return source[order], target


class PlannedEdges(Edges):
    """For torch.compile, which fuses the gathers of single numbers with the arithmetic on them."""

    def __init__(self, source: Tensor, target: Tensor, nodes: int) -> None:
        source, target = by_target(source.int(), target.int())
        super().__init__(source, target, nodes)
        self.ones, self.normalised, self.averaging = (
            lanewise.SparseMatrix(target, source, values, shape=(nodes, nodes))
            for values in (None, self.norms, 1 / self.degrees[target])
        )

    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        return self.ones.multiply(x, values=weights)

    def normalised_sum(self, x: Tensor) -> Tensor:
        return self.normalised.multiply(x)

    def mean(self, x: Tensor) -> Tensor:
        return self.averaging.multiply(x)

    def max_into_targets(self, of_edges: Tensor) -> Tensor:
        """The matrices have checked the edges, so the call need not wait."""
        return lanewise.reduce(of_edges, self.target, self.nodes, "max", check="deferred")


class EagerEdges(PlannedEdges):
    """Without the compiler, lanewise serves those too."""

    def take(self, of_nodes: Tensor, ends: Tensor) -> Tensor:
        return lanewise.take(of_nodes, ends, check="deferred")

    def sum_into_targets(self, of_edges: Tensor) -> Tensor:
        return lanewise.reduce(of_edges, self.target, self.nodes, "add", check="deferred")


def attention(edges: Edges, h: Tensor, vectors: Tensor) -> Tensor:
    """A softmax over each node's incoming edges."""
    of_source, of_target = (h @ vectors).to(torch.promote_types(h.dtype, torch.float32)).T
    scores = edges.take(of_source, edges.source) + edges.take(of_target, edges.target)
    scores = leaky_relu(scores, 0.2)
    shares = (scores - edges.take(edges.max_into_targets(scores.detach()), edges.target)).exp()
    return shares / edges.take(edges.sum_into_targets(shares), edges.target)


def layer(name: str, edges: Edges, x: Tensor, weights: Tensor, vectors: Tensor) -> Tensor:
    h = x @ weights
    if name == "gcn":
        return edges.normalised_sum(h)
    if name == "sage":
        return h + edges.mean(h)
    return edges.weighted_sum(h, attention(edges, h, vectors))


def draw_inputs(nodes: int, width: int, dtype: torch.dtype) -> list[Tensor]:
    """The features, the layer's weights, and the two vectors of attention."""
    x, weights, vectors = (
        torch.randn(shape) for shape in [(nodes, width), (width, width), (width, 2)]
    )
    scaled = x, weights / width**0.5, vectors / width**0.5
    return [tensor.to(dtype).requires_grad_() for tensor in scaled]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=100_000, help="nodes, with ten edges each")
    parser.add_argument("--width", type=int, default=16)
    parser.add_argument("--dtype", choices=["bfloat16", "float32", "float64"], default="float32")
    given = parser.parse_args()
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        source, target = torch.randint(given.rows, (2, 10 * given.rows))
        inputs = draw_inputs(given.rows, given.width, getattr(torch, given.dtype))
    graphs = Edges(source, target, given.rows), EagerEdges(source, target, given.rows)
    tolerance = 0.05 if given.dtype == "bfloat16" else 1e-4
    for name in LAYERS:
        found = []
        for edges in graphs:
            out = layer(name, edges, *inputs)
            found.append([out, *torch.autograd.grad(out.square().sum(), inputs[:2])])
        for theirs, ours in zip(*found, strict=True):
            if not (ours - theirs).norm() <= tolerance * theirs.norm():
                raise SystemExit(f"{name}: the results differ")
        print(f"{name}: the results and gradients agree")


if __name__ == "__main__":
    main()
