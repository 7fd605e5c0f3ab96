"""What the two sparse benchmarks share: an option for the tuning, and seeded matrices."""

import argparse
from collections.abc import Callable
from typing import Any

import timing
import torch
from lanewise import _core, _devices, _frameworks
from torch import Tensor

GRAPH500_QUADRANTS = 0.57, 0.19, 0.19, 0.05


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = timing.parser_for(description)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=N[,FIELD=N]",
        help="also time with these fields of matrix_tuning (lib/access/tuning.h); may be repeated",
    )
    return parser


def with_tuning(settings: str, run: Callable[[], Any]) -> Any:
    """The settings serve the matrices that `run` makes."""
    device = _devices.handle_of(torch.cuda.current_device() if timing.ON_GPU else _frameworks.HOST)
    pairs = [setting.split("=") for setting in settings.split(",") if setting]
    before = [(name, _core.tune_matrices(device, name, int(value, 0))) for name, value in pairs]
    try:
        return run()
    finally:
        for name, value in reversed(before):
            _core.tune_matrices(device, name, value)


def _kronecker(side: int, count: int) -> tuple[Tensor, Tensor]:
    bounds = torch.tensor(GRAPH500_QUADRANTS[:-1]).cumsum(0)
    rows, columns = torch.zeros(2, count, dtype=torch.int32)
    for bit in range(side.bit_length() - 1):
        quadrant = torch.bucketize(torch.rand(count), bounds, out_int32=True)
        rows |= quadrant >> 1 << bit
        columns |= (quadrant & 1) << bit
    return rows.long(), columns.long()


def _neighbours(side: int, steps: list[int]) -> tuple[Tensor, Tensor]:
    offsets = torch.tensor([0, *steps, *(-step for step in steps)])
    rows = torch.arange(side)[:, None].expand(side, len(offsets))
    return rows.flatten(), (rows + offsets).flatten() % side


def draw_edges(kind: str, side: int, degree: int) -> tuple[Tensor, Tensor]:
    """In no order, and with any duplicates. A stencil or a mesh has its own degree."""
    torch.manual_seed(1)
    count = side * degree
    if kind == "uniform":
        return torch.randint(side, (count,)), torch.randint(side, (count,))
    if kind == "words":  # passages of one length, whose words follow Zipf's law
        return torch.arange(count) // degree, timing.zipf(count, side)
    if kind == "stencil":
        edge = round(side ** (1 / 3))
        return _neighbours(side, [1, edge, edge * edge])
    if kind == "mesh":  # of triangles, whose vertices are shuffled within stretches
        rows, columns = _neighbours(side, [1, round(side**0.5), round(side**0.5) + 1])
        names = (torch.arange(side) // 4096 + torch.rand(side, dtype=torch.float64)).argsort()
        return names[rows], names[columns]
    rows, columns = _kronecker(side, count)
    names = torch.arange(side) if kind == "ordered-kronecker" else torch.randperm(side)
    return names[rows], names[columns]


def in_csr_order(rows: Tensor, columns: Tensor, column_count: int) -> tuple[Tensor, Tensor]:
    """As int32, without duplicates."""
    places = torch.unique(rows * column_count + columns)
    return (places // column_count).int(), (places % column_count).int()


def row_starts(ordered_rows: Tensor, row_count: int) -> Tensor:
    bounds = torch.arange(row_count + 1, dtype=ordered_rows.dtype, device=ordered_rows.device)
    return torch.searchsorted(ordered_rows, bounds, out_int32=True)
