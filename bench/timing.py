"""What the benchmarks on PyTorch's tensors share: their options and their timers."""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

ON_GPU = torch.cuda.is_available()
STEADY_SECONDS = 0.3


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the cases")
    parser.add_argument("--list", action="store_true", help="name the cases, and run nothing")
    parser.add_argument("--shrink", type=int, default=0, help="halve each size this many times")
    return parser


def is_wanted(given: argparse.Namespace, name: str) -> bool:
    matches = re.search(given.only, name) is not None
    if matches and given.list:
        print(name)
    return matches and not given.list


def begin() -> None:
    """New tensors go to the GPU from here on, except while a call is timed."""
    if ON_GPU:
        torch.set_default_device("cuda")
    print(torch.cuda.get_device_name() if ON_GPU else "No GPU: this is a dry run on the CPU")


@contextmanager
def as_in_a_plain_program() -> Iterator[None]:
    """A default device sends every PyTorch call through Python, which adds microseconds to each."""
    was_set = torch.get_default_device().type != "cpu"
    torch.set_default_device(None)
    try:
        yield
    finally:
        torch.set_default_device("cuda" if was_set else None)


@as_in_a_plain_program()
def wall_seconds(run: Callable[[], Any], turns: int = 5) -> float:
    """The median, after one run that is not counted."""
    times = []
    for _ in range(turns + 1):
        if ON_GPU:
            torch.cuda.synchronize()
        start = time.perf_counter()
        run()
        if ON_GPU:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def steady_wall_seconds(run: Callable[[], Any]) -> float:
    """A short job is timed for longer, since the host's noise is a large part of it."""
    first = wall_seconds(run)
    turns = min(int(STEADY_SECONDS / first), 300)
    return wall_seconds(run, turns) if turns > 30 else first


@as_in_a_plain_program()
def device_seconds(run: Callable[[], Any], turns: int = 7) -> float:
    """The same by the GPU's clock. The GPU is kept busy while the host queues the work."""
    if not ON_GPU:
        return wall_seconds(run, turns)
    marks = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(turns + 1)]
    for before, after in marks:
        torch.cuda._sleep(500_000)
        before.record()
        run()
        after.record()
    torch.cuda.synchronize()
    return float(statistics.median(before.elapsed_time(after) for before, after in marks[1:])) / 1e3


@as_in_a_plain_program()
def kernel_seconds(run: Callable[[], Any], turns: int = 5) -> float:
    """The mean time in kernels, without copies and without the gaps between them."""
    if not ON_GPU:
        return wall_seconds(run, turns)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(turns):
            run()
        torch.cuda.synchronize()
    kernels = [event for event in profile.key_averages() if not event.key.startswith("Memcpy")]
    return float(sum(event.self_device_time_total for event in kernels)) / turns / 1e6


def zipf(count: int, bound: int) -> Tensor:
    """s = 1, with the ranks scattered."""
    ranks = (bound ** torch.rand(count, dtype=torch.float64)).long() - 1
    return ranks * 2654435761 % bound


def agree(found: list[Tensor], right: list[Tensor]) -> bool:
    """Integers exactly, and floats by their norm."""
    tolerance = 0.05 if right[0].dtype == torch.bfloat16 else 1e-3
    return all(
        (a - b).float().norm() <= tolerance * b.float().norm()
        if b.is_floating_point()
        else torch.equal(a, b)
        for a, b in zip(found, right, strict=True)
    )
