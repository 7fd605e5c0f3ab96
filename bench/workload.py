"""A case's arrays on the GPU."""

from dataclasses import dataclass

import torch
from cases import Case

CLUSTER_CELLS = 2**16


@dataclass
class Workload:
    case: Case
    table: torch.Tensor
    indices: torch.Tensor
    data: torch.Tensor  # a gather's output, or a scatter's values


def draw_indices(case: Case) -> torch.Tensor:
    def uniform(bound: int) -> torch.Tensor:
        return torch.randint(bound, (case.count,), device="cuda")

    if case.law == "sorted":
        return uniform(case.cells).int().sort().values
    if case.law == "permutation":
        return torch.randperm(case.cells, device="cuda")[: case.count]
    if case.law == "clustered":  # uniform within a stretch that moves through the table
        starts = torch.arange(case.count, device="cuda") * case.cells // case.count
        return (starts + uniform(CLUSTER_CELLS)) % case.cells
    if case.law == "zipf":  # s = 1, with the ranks scattered over the table
        fractions = torch.rand(case.count, device="cuda", dtype=torch.float64)
        return ((case.cells**fractions).long() - 1) * 2654435761 % case.cells
    return uniform(case.cells)


def make_workload(case: Case) -> Workload:
    def rows(length: int) -> torch.Tensor:
        shape = (length, case.width) if case.width > 1 else (length,)
        return torch.rand(shape, device="cuda", dtype=getattr(torch, case.dtype))

    torch.manual_seed(1)
    indices = draw_indices(case).to(getattr(torch, case.index_dtype))
    table = rows(case.cells)
    return Workload(
        case, table.long() if case.operation == "bincount" else table, indices, rows(case.count)
    )
