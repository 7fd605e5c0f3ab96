"""Whole jobs with sparse products, beside PyTorch's CSR, eager and compiled spellings.

python bench/sparse_jobs.py                   # every job
python bench/sparse_jobs.py 'gat 128' --no-compile

The jobs are those of examples/. Times are by the wall clock, and every spelling's result is held
against the eager one's. The exit status is 1 if lanewise's is wrong.
"""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sparse_common as common
import timing
import torch
from torch import Tensor

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
import embedding_bags
import graph_layers
import pagerank

PAGERANK_TURNS = 50
Job = Callable[[], list[Tensor]]
Spellings = dict[str, Callable[[], Job]]  # each sets its job up, which is not timed


def csr_of(rows: Tensor, columns: Tensor, values: Tensor | None, side: int) -> Tensor:
    ordered, order = rows.int().sort()
    values = torch.ones_like(rows, dtype=torch.float32) if values is None else values[order]
    parts = common.row_starts(ordered, side), columns.int()[order], values
    return torch.sparse_csr_tensor(*parts, size=(side, side), device=rows.device)


def pagerank_spellings(shrink: int, scale: int, degree: int) -> Spellings:
    side = 1 << max(scale - shrink, 4)
    source, target = (ends.int() for ends in common.draw_edges("uniform", side, degree))
    graph = source, target, torch.bincount(source, minlength=side).float()

    def by_csr(xp: Any, source: Tensor, target: Tensor, vertices: int) -> pagerank.Spread:
        return csr_of(target, source, None, vertices).mv  # type: ignore[no-any-return]

    def job(make_spread: Callable[..., pagerank.Spread]) -> Job:
        return lambda: [pagerank.pagerank(torch, make_spread, graph, PAGERANK_TURNS)]

    def compiled() -> Job:
        spread = torch.compile(pagerank.framework_spread(torch, source, target, side))
        return job(lambda *_: spread)

    return {
        "eager": partial(job, pagerank.framework_spread),
        "CSR": partial(job, by_csr),
        "compiled": compiled,
        "lanewise": partial(job, pagerank.matrix_spread),
    }


def forward_and_back(forward: Callable[..., Tensor], leaves: list[Tensor], compiles: bool) -> Job:
    torch.compiler.reset()
    forward = torch.compile(forward, dynamic=False) if compiles else forward
    torch.manual_seed(2)
    with timing.as_in_a_plain_program():
        gradient = torch.randn_like(forward(*leaves))

    def run() -> list[Tensor]:
        out = forward(*leaves)
        found = torch.autograd.grad(out, leaves, gradient, allow_unused=True)
        return [out.detach(), *(one for one in found if one is not None)]

    return run


class _CsrProduct(torch.autograd.Function):
    """With the transpose made once. PyTorch's own gradient would make it each time."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.transposed @ gradient, None, None


class CsrEdges(graph_layers.Edges):
    def __init__(self, source: Tensor, target: Tensor, nodes: int, dtype: torch.dtype) -> None:
        super().__init__(source, target, nodes)
        self.normalised, self.averaging = (
            (csr_of(target, source, values, nodes), csr_of(source, target, values, nodes))
            for values in (self.norms.to(dtype), (1 / self.degrees[target]).to(dtype))
        )

    def normalised_sum(self, x: Tensor) -> Tensor:
        return _CsrProduct.apply(x, *self.normalised)

    def mean(self, x: Tensor) -> Tensor:
        return _CsrProduct.apply(x, *self.averaging)


def ordered_edges(source: Tensor, target: Tensor, nodes: int) -> graph_layers.Edges:
    """By their target, so that what a layer keeps for each edge is read and written as a stream."""
    target, order = target.int().sort()
    return graph_layers.Edges(source.int()[order], target, nodes)


def layer_spellings(shrink: int, name: str, width: int, dtype: torch.dtype, law: str) -> Spellings:
    nodes = 1 << max(20 - shrink, 4)
    graph = *common.draw_edges(law, nodes, 10), nodes
    leaves = graph_layers.draw_inputs(nodes, width, dtype)

    def job(kind: Callable[..., graph_layers.Edges], compiles: bool) -> Job:
        return forward_and_back(partial(graph_layers.layer, name, kind(*graph)), leaves, compiles)

    fixed = {} if "gat" in name else {"CSR": partial(job, partial(CsrEdges, dtype=dtype), False)}
    return {
        "eager": partial(job, graph_layers.Edges, False),
        **fixed,
        "compiled": partial(job, graph_layers.Edges, True),
        "compiled, by target": partial(job, ordered_edges, True),
        "lanewise": partial(job, graph_layers.PlannedEdges, False),
        "lanewise compiled": partial(job, graph_layers.PlannedEdges, True),
    }


def bag_spellings(shrink: int, law: str) -> Spellings:
    torch.manual_seed(1)
    rows = 1 << max(23 - shrink, 6)
    ids = timing.zipf(rows // 2, rows) if law == "zipf" else torch.randint(rows, (rows // 2,))
    offsets, table = embedding_bags.draw_offsets(len(ids)), torch.randn(rows, 64).requires_grad_()

    def by_gathers(table: Tensor, ids: Tensor, offsets: Tensor) -> Tensor:
        bags = torch.bucketize(torch.arange(len(ids), device=ids.device), offsets, right=True) - 1
        return table.new_zeros(len(offsets), table.shape[1]).index_add(0, bags, table[ids])

    def job(bags: Callable[..., Tensor], compiles: bool) -> Job:
        return forward_and_back(lambda table: bags(table, ids, offsets), [table], compiles)

    return {
        "eager": partial(job, embedding_bags.with_pytorch, False),
        "compiled": partial(job, embedding_bags.with_pytorch, True),
        "compiled gathers": partial(job, by_gathers, True),
        "lanewise": partial(job, embedding_bags.with_lanewise, False),
    }


def all_jobs(shrink: int) -> Iterator[tuple[str, float, Callable[[], Spellings]]]:
    """Each with the least speed over the fastest other spelling's that is wanted."""
    for scale, degree in (22, 16), (26, 4):
        yield f"pagerank {scale}", 1.7, partial(pagerank_spellings, shrink, scale, degree)
    layers = [
        *itertools.product(["gcn", "sage", "gat"], [16, 128], ["float32", "bfloat16"], ["uniform"]),
        *itertools.product(["gat-heads"], [64], ["float32"], ["uniform", "kronecker"]),
    ]
    for name, width, dtype, law in layers:
        spellings = partial(layer_spellings, shrink, name, width, getattr(torch, dtype), law)
        yield f"{name} {width} {dtype} {law}", 1.5 if "gat" in name else 1.2, spellings
    for law in "uniform", "zipf":
        yield f"bags {law}", 1, partial(bag_spellings, shrink, law)


def run_job(name: str, floor: float, spellings: Spellings, given: argparse.Namespace) -> bool:
    for settings in given.set:
        spellings[f"lanewise {settings}"] = spellings["lanewise"]
    right, all_right, seconds, notes = spellings["eager"]()(), True, {}, []
    for spelling, set_up in spellings.items():
        is_ours = spelling.startswith("lanewise")
        if given.no_compile and "compiled" in spelling:
            continue

        def measure(set_up: Callable[[], Job] = set_up) -> tuple[float, bool]:
            job = set_up()
            with timing.as_in_a_plain_program():
                return timing.steady_wall_seconds(job), timing.agree(job(), right)

        torch.cuda.empty_cache()
        try:
            taken, is_right = common.with_tuning(spelling.split()[-1] * ("=" in spelling), measure)
        except RuntimeError as refusal:  # PyTorch lacks some types for CSR
            if is_ours:
                raise
            notes.append(f"{spelling} fails ({str(refusal).splitlines()[0][:60]})")
            continue
        seconds[spelling], all_right = taken, all_right and (is_right or not is_ours)
        notes.append(f"{spelling} {taken * 1e3:.2f} ms{'' if is_right else ' WRONG'}")
    ours, theirs = (
        min(t for spelling, t in seconds.items() if spelling.startswith("lanewise") == side)
        for side in (True, False)
    )
    verdict = f"{'BELOW' if theirs / ours < floor else 'meets'} {floor}x"
    print(f"{name}: {', '.join(notes)}; {theirs / ours:.2f}x; {verdict}", flush=True)
    return all_right


def main() -> None:
    parser = common.parser_for(__doc__)
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    given = parser.parse_args()
    jobs = [job for job in all_jobs(given.shrink) if timing.is_wanted(given, job[0])]
    timing.begin()
    outcomes = [run_job(name, floor, spellings(), given) for name, floor, spellings in jobs]
    raise SystemExit(0 if all(outcomes) else "a result was wrong")


if __name__ == "__main__":
    main()
