"""Sparse products beside cuSPARSE's fastest preprocessed CSR algorithm, with every result checked.

python bench/sparse.py                                  # every case
python bench/sparse.py 'uniform-22x16 float32' --layouts --set one_pass_quads=1
python bench/sparse.py web-Google --matrix web-Google.mtx

Each line has lanewise's speed over cuSPARSE's, and the time to plan from shuffled coordinates, in
cuSPARSE products. The exit status is 1 if a result is wrong.
"""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cusparse
import lanewise
import sparse_common as common
import timing
import torch
from torch import Tensor

# A matrix is its kind, the logarithm of its side, and its degree. With each goes the speed over
# cuSPARSE's that a prototype of the kernels had on an H100, for a vector or for these widths.
VECTORS = {
    "uniform-18x32": 2.06,
    "uniform-20x32": 2.45,
    "uniform-22x16": 2.21,
    "uniform-24x16": 3.99,
    "uniform-26x4": 4.02,
    "kronecker-20x32": 2.23,
    "kronecker-22x16": 2.10,
    "kronecker-24x16": 2.28,
    "ordered-kronecker-24x16": 1.75,
    "kronecker-25x16": 2.58,
}
WIDE_ROWS = {
    "kronecker-18x256": {16: 2.15, 64: 1.71, 256: 1.32},
    "kronecker-21x32": {16: 2.84, 64: 2.10, 256: 1.59},
    "kronecker-23x16": {16: 2.60, 64: 1.86, 256: 1.45},
}
OTHERS = "stencil-24x7", "mesh-22x7", "words-20x32", "stencil-18x7", "uniform-17x8"
LAYOUTS = "whole-rows", "one-pass", "two-passes"


@dataclass
class Case:
    matrix: str
    values: str  # a type, or "ones" for a matrix without values
    width: int
    floor: float  # the least speed over cuSPARSE's that is wanted

    @property
    def name(self) -> str:
        return f"{Path(self.matrix).name} {self.values} width {self.width}"


def all_cases(files: list[str]) -> Iterator[Case]:
    for matrix, prototype in VECTORS.items():
        yield Case(matrix, "float32", 1, 0.95 * prototype)
        yield Case(matrix, "ones", 1, 2.5)
        yield Case(matrix, "float64", 1, 1.5)
    yield from (Case(matrix, "float32", 1, 0.95) for matrix in OTHERS)
    yield from (Case(file, "float32", width, 0.95) for file in files for width in (1, 64))
    for matrix in (*WIDE_ROWS, "uniform-18x256", "uniform-21x32"):
        if "-18x" not in matrix:
            yield from (Case(matrix, "float32", width, 1.5) for width in (2, 4, 8))
        for width in (16, 64, 256):
            floor = 0.95 * WIDE_ROWS[matrix][width] if matrix in WIDE_ROWS else 1
            yield Case(matrix, "float32", width, floor)


Structure = tuple[Tensor, Tensor, tuple[int, int]]  # rows and columns in CSR order, and the shape


def make_structure(name: str, given: argparse.Namespace) -> Structure:
    if name in given.matrix:
        import scipy.io

        read = scipy.io.mmread(name)
        edges, shape = (torch.tensor(read.row).long(), torch.tensor(read.col).long()), read.shape
    else:
        kind, _, sizes = name.rpartition("-")
        scale, degree = map(int, sizes.split("x"))
        side = 1 << max(scale - given.shrink, 4)
        edges, shape = common.draw_edges(kind, side, degree), (side, side)
    return *common.in_csr_order(*edges, shape[1]), shape


def small_numbers(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """Whole and of either sign, so that sums are exact in any order."""
    return torch.randint(-3, 4, shape, dtype=dtype)


class Comparison:
    def __init__(self, case: Case, structure: Structure) -> None:
        self.rows, self.columns, self.shape = structure
        dtype = torch.float64 if case.values == "float64" else torch.float32
        count, row = (len(self.rows),), (case.width,) if case.width > 1 else ()
        values = torch.ones(count) if case.values == "ones" else small_numbers(count, dtype)
        self.values = None if case.values == "ones" else values
        self.x = small_numbers((self.shape[1], *row), dtype)
        self.right, self.y = (self.x.new_empty(self.shape[0], *row) for _ in range(2))
        csr = common.row_starts(self.rows, self.shape[0]), self.columns, values
        self.csr_bytes = sum(array.nbytes for array in csr)
        self.peer = min(map(timing.device_seconds, cusparse.products(csr, self.x, self.right)))
        self.is_right = True

    def speed(self, layout: Any) -> tuple[float, str]:
        matrix = lanewise.SparseMatrix(self.rows, self.columns, self.values, self.shape)
        self.y.fill_(torch.nan)
        seconds = timing.device_seconds(partial(matrix.multiply, self.x, out=self.y, layout=layout))
        is_right = torch.equal(self.y, self.right)
        self.is_right &= is_right
        size = f"{matrix.nbytes / self.csr_bytes:.2f} of CSR's bytes"
        text = f"{self.peer / seconds:.2f}x, {matrix.last_layout}, {size}"
        return self.peer / seconds, text if is_right else f"{text}, WRONG"

    def planning(self) -> float:
        """It includes one product, and the freeing of the matrix."""
        order = torch.randperm(len(self.rows))
        entries = self.rows[order], self.columns[order], self.values
        del order

        def plan() -> None:
            lanewise.SparseMatrix(*entries, self.shape).multiply(self.x, out=self.y)

        return timing.wall_seconds(plan, turns=2) / self.peer


def run_case(case: Case, structure: Structure, given: argparse.Namespace) -> bool:
    compared = Comparison(case, structure)
    speed, text = compared.speed("automatic")
    verdict = f"{'BELOW' if speed < case.floor else 'meets'} {case.floor:.2f}x"
    plan = f", plan {compared.planning():.0f}" if case.values == "float32" else ""
    peer = f"{len(compared.rows):,} entries, peer {compared.peer * 1e3:.3f} ms"
    print(f"{case.name}: {peer}; {text}{plan}; {verdict}", flush=True)
    layouts = ["automatic", *(LAYOUTS if given.layouts else ())]
    for settings, layout in list(itertools.product(["", *given.set], layouts))[1:]:
        try:
            text = common.with_tuning(settings, partial(compared.speed, layout))[1]
        except (ValueError, MemoryError) as refusal:
            text = str(refusal)
        print(f"    {settings or layout}: {text}", flush=True)
    return compared.is_right


def main() -> None:
    parser = common.parser_for(__doc__)
    parser.add_argument("--layouts", action="store_true", help="also force each layout")
    parser.add_argument("--matrix", action="append", default=[], help="a Matrix Market file")
    given = parser.parse_args()
    cases = [case for case in all_cases(given.matrix) if timing.is_wanted(given, case.name)]
    timing.begin()
    all_right = True
    for name, of_matrix in itertools.groupby(cases, lambda case: case.matrix):
        structure = make_structure(name, given)
        for case in of_matrix:
            torch.cuda.empty_cache()  # lanewise cannot use what PyTorch keeps
            all_right &= run_case(case, structure, given)
    raise SystemExit(0 if all_right else "a result was wrong")


if __name__ == "__main__":
    main()
