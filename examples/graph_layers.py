"""GCN, SAGE and GAT layers in PyTorch, with its own gathers and scatters and with lanewise.

python examples/graph_layers.py --rows 1000000 --width 128 --dtype bfloat16

PyTorch's spelling stores a row of features for each edge, and lanewise's does not.
bench/sparse_jobs.py times them.
"""

import argparse
import math

import lanewise
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

LAYERS = "gcn", "sage", "gat", "gat-heads"
HEADS = 8  # of the last, if they divide the width
SLOPE = 0.2  # of attention's leaky ReLU


class Edges:
    """Each node gathers from the sources of its incoming edges."""

    def __init__(self, source: Tensor, target: Tensor, nodes: int) -> None:
        self.source, self.target, self.nodes = source, target, nodes
        self.degrees = torch.bincount(target, minlength=nodes).clamp(min=1)
        self.norms = (self.degrees[source] * self.degrees[target]).float().rsqrt()

    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        terms = x[self.source] * weights[..., None]
        return terms.new_zeros(x.shape).index_add(0, self.target, terms).to(x.dtype)

    def normalised_sum(self, x: Tensor) -> Tensor:
        return self.weighted_sum(x, self.norms)

    def mean(self, x: Tensor) -> Tensor:
        return self.weighted_sum(x, 1 / self.degrees[self.target])

    def attend(self, x: Tensor, of_targets: Tensor, of_sources: Tensor) -> Tensor:
        """A sum whose weights are a softmax over each node's incoming edges."""
        scores = leaky_relu(of_targets[self.target] + of_sources[self.source], SLOPE)
        zeros = torch.zeros_like(of_targets)
        targets = self.target.view(-1, *[1] * (scores.dim() - 1)).expand_as(scores)
        tops = zeros.scatter_reduce(0, targets, scores.detach(), "amax", include_self=False)
        shares = (scores - tops[self.target]).exp()
        return self.weighted_sum(x, shares / zeros.index_add(0, self.target, shares)[self.target])


class PlannedEdges(Edges):
    def __init__(self, source: Tensor, target: Tensor, nodes: int) -> None:
        super().__init__(source, target, nodes)
        self.normalised, self.averaging = (
            lanewise.SparseMatrix(target, source, values, shape=(nodes, nodes))
            for values in (self.norms, 1 / self.degrees[target])
        )

    def normalised_sum(self, x: Tensor) -> Tensor:
        return self.normalised.multiply(x)

    def mean(self, x: Tensor) -> Tensor:
        return self.averaging.multiply(x)

    def attend(self, x: Tensor, of_targets: Tensor, of_sources: Tensor) -> Tensor:
        """Any matrix of the edges will do, since attention does not use its values."""
        return self.normalised.attend(x, of_targets, of_sources, SLOPE)


def layer(name: str, edges: Edges, x: Tensor, weights: Tensor, vectors: Tensor) -> Tensor:
    h = x @ weights
    if name == "gcn":
        return edges.normalised_sum(h)
    if name == "sage":
        return h + edges.mean(h)
    wide = torch.promote_types(h.dtype, torch.float32)
    if name == "gat":
        of_sources, of_targets = (h @ vectors).to(wide).T
        return edges.attend(h, of_targets, of_sources)
    heads = h.view(len(h), math.gcd(HEADS, h.shape[1]), -1)
    of_sources, of_targets = (
        (heads * v.view(heads.shape[1:])).sum(2, dtype=wide) for v in vectors.T
    )
    return edges.attend(heads, of_targets, of_sources).flatten(1)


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
    graphs = Edges(source, target, given.rows), PlannedEdges(source, target, given.rows)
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
