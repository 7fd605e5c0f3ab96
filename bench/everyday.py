"""Everyday calls from Python, beside the fastest of PyTorch's eager and compiled spellings.

python bench/everyday.py                  # every case
python bench/everyday.py 'rows of' --no-compile

Times are by the wall clock, with the device synchronised after each call. No size is a power of
two. Each result is held against PyTorch's first spelling, and the exit status is 1 if lanewise's is
wrong.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import lanewise
import timing
import torch
from torch import Tensor

Spelling = Callable[..., Any]
# The arguments, lanewise's spelling, and PyTorch's. Those named "compiled" are to be compiled.
Job = tuple[tuple[Any, ...], Spelling, dict[str, Spelling]]


def indices(count: int, bound: int) -> Tensor:
    return torch.randint(bound, (count,), dtype=torch.int32)


def rows(length: int, width: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.rand((length, width) if width > 1 else (length,), dtype=dtype)


def gather(count: int, length: int, width: int = 1, dtype: torch.dtype = torch.float32) -> Job:
    peers: dict[str, Spelling] = {
        "index_select": lambda table, idx: table.index_select(0, idx),
        "subscript": lambda table, idx: table[idx],
        "compiled": lambda table, idx: table[idx],
    }
    return (rows(length, width, dtype), indices(count, length)), lanewise.take, peers


def add(count: int, length: int, width: int = 1, dtype: torch.dtype = torch.float32) -> Job:
    def ours(table: Tensor, idx: Tensor, values: Tensor) -> Tensor:
        lanewise.scatter(table, idx, values, "add")
        return table

    def theirs(table: Tensor, idx: Tensor, values: Tensor) -> Tensor:
        return table.index_add_(0, idx, values)

    arguments = rows(length, width, dtype), indices(count, length), rows(count, width, dtype)
    return arguments, ours, {"index_add_": theirs, "compiled": theirs}


def columns(count: int, length: int) -> Job:
    kinds = ["int8", "int16", "float16", "int32", "float32", "float32", "int64", "float64"]
    tables = [(rows(length, 1) * 100).to(getattr(torch, kind)) for kind in kinds]

    def theirs(idx: Tensor, *tables: Tensor) -> list[Tensor]:
        return [table.index_select(0, idx) for table in tables]

    def ours(idx: Tensor, *tables: Tensor) -> list[Tensor]:
        return lanewise.take_each(tables, idx)

    return (indices(count, length), *tables), ours, {"index_select": theirs, "compiled": theirs}


def reduction(op: lanewise.Reduction, count: int, length: int) -> Job:
    def mean(values: Tensor, idx: Tensor) -> Tensor:
        return values.new_zeros(length).scatter_reduce_(0, idx, values, "mean", include_self=False)

    def mean_in_pairs(values: Tensor, idx: Tensor) -> Tensor:
        """Each sum lies beside its count, so one miss serves both."""
        pairs = torch.stack([values, torch.ones_like(values)], 1)
        sums, counts = values.new_zeros(length, 2).index_add_(0, idx, pairs).unbind(1)
        return sums / counts.clamp(min=1)

    def argmax(values: Tensor, idx: Tensor) -> Tensor:
        tops = values.new_full((length,), -torch.inf).scatter_reduce_(0, idx, values, "amax")
        places = torch.arange(count, device=idx.device).where(values == tops[idx], count)
        firsts = idx.new_full((length,), count).scatter_reduce_(0, idx, places, "amin")
        return firsts.where(firsts < count, -1)

    theirs = mean if op == "mean" else argmax
    peers: dict[str, Spelling] = {"scatter_reduce": theirs, "compiled": theirs}
    if op == "mean":
        peers["compiled, in pairs"] = mean_in_pairs
    arguments = rows(count, 1), indices(count, length).long()
    return arguments, partial(lanewise.reduce, length=length, op=op), peers


def embedding(count: int, length: int, width: int) -> Job:
    def theirs(table: Tensor, idx: Tensor) -> Tensor:
        return torch.nn.functional.embedding(idx, table)

    arguments = rows(length, width).requires_grad_(), indices(count, length).long()
    return (
        arguments,
        partial(lanewise.take, check="deferred"),
        {"eager": theirs, "compiled": theirs},
    )


def left_alone(count: int, length: int) -> Job:
    arguments, _, peers = gather(count, length)
    return arguments, peers["index_select"], {"index_select": peers["index_select"]}


def all_jobs(shrink: int) -> Iterator[tuple[str, Callable[[], Job]]]:
    def job(name: str, make: Callable[..., Job], count: float, length: float, *rest: Any) -> Any:
        sizes = (max(int(size) >> shrink, 3) for size in (count, length))
        return f"{name}, {count:.3g} of {length:.3g}", partial(make, *sizes, *rest)

    for count in 1e3, 3e4, 1e6:
        yield job("small gather", gather, count, count)
        yield job("small add", add, count, count)
    yield job("accelerate leaves it", left_alone, 1e3, 1e3)
    for length in 2.7e5, 1.03e6:
        yield job("cached gather", gather, 1.1e8, length)
    yield job("large gather", gather, 2.7e8, 2.66e8)
    yield job("large gather", gather, 1e9, 9e8)
    yield job("large add", add, 2.7e8, 2.66e8)
    for name, make in ("gather", gather), ("add", add):
        for count in 1.4e8, 3e8:
            yield job(f"float64 {name}", make, count, count, 1, torch.float64)
        for width in 2, 3, 4:
            yield job(f"{name} rows of {width}", make, 7e7, 6.5e7, width)
    for length in 4e6, 6.7e7:
        yield job("eight columns", columns, length, length)
    yield job("mean", partial(reduction, "mean"), 6.8e7, 6.6e7)
    yield job("argmax", partial(reduction, "argmax"), 6.8e7, 6.6e7)
    for width in 16, 64, 128:
        yield job(f"embedding of {width}, forward and back", embedding, 4e6, 8e6, width)


def with_gradient(spelling: Spelling, arguments: tuple[Any, ...]) -> Callable[[], list[Tensor]]:
    """Also runs the backward pass, where the first argument wants one."""
    gradient: list[Tensor] = []

    def run() -> list[Tensor]:
        out = spelling(*arguments)
        if not arguments[0].requires_grad:
            return out if isinstance(out, list) else [out]
        if not gradient:
            gradient.append(out.detach().cos())
        return [out.detach(), *torch.autograd.grad(out, arguments[0], gradient[0])]

    return run


def run_job(name: str, job: Job, given: argparse.Namespace) -> bool:
    (first, *others), ours, peers = job
    seconds: dict[str, float] = {}
    right: list[Tensor] = []
    is_right = True
    for spelling, function in (peers | {"lanewise": ours}).items():
        if spelling.startswith("compiled"):
            if given.no_compile:
                continue
            torch.compiler.reset()
            function = torch.compile(function, dynamic=False)
        # An add changes its first argument.
        run = with_gradient(
            function, (first.detach().clone().requires_grad_(first.requires_grad), *others)
        )
        is_accelerated = spelling == "lanewise" and name.startswith("accelerate")
        mode = lanewise.accelerate() if is_accelerated else nullcontext()
        with timing.as_in_a_plain_program(), mode:
            if not right:
                right = [result.clone() for result in run()]
            elif spelling == "lanewise":
                is_right = timing.agree(run(), right)
            seconds[spelling] = timing.steady_wall_seconds(run)
    own = seconds.pop("lanewise")
    peer, theirs = min(seconds.items(), key=lambda pair: pair[1])
    times = f"{own * 1e6:,.1f} µs; {peer} {theirs * 1e6:,.1f} µs"
    print(f"{name}: {times}; {theirs / own:.2f}x{'' if is_right else ' WRONG'}", flush=True)
    return is_right


def main() -> None:
    parser = timing.parser_for(__doc__)
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    given = parser.parse_args()
    jobs = [job for job in all_jobs(given.shrink) if timing.is_wanted(given, job[0])]
    timing.begin()
    outcomes = [run_job(name, make(), given) for name, make in jobs]
    raise SystemExit(0 if all(outcomes) else "a result was wrong")


if __name__ == "__main__":
    main()
