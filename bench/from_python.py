"""Times the Python package beside a framework's own calls, by the wall clock, both synchronised."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import lanewise
import numpy as np

Call = Callable[[], object]
GPU_SIZES = [(10, 16), (16, 20), (28, 28)]  # powers of two: indices and cells
CPU_SIZES = [(count, cells) for count in (16, 22, 25) for cells in (10, 18, 22, 26)]


def median_seconds(call: Call, wait: Call) -> float:
    times: list[float] = []
    while len(times) < 4 or (len(times) < 500 and sum(times[1:]) < 0.2):
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def pairs(xp: Any, count: int, cells: int) -> dict[str, tuple[Call, Call]]:
    place = {"device": "cuda"} if xp.__name__ == "torch" else {}
    idx = xp.asarray(np.random.default_rng(1).integers(cells, size=count, dtype="int32"), **place)
    table, values = (xp.ones(size, dtype=xp.float32, **place) for size in (cells, count))
    return {
        "take": (
            lambda: lanewise.take(table, idx),
            lambda: table.index_select(0, idx) if place else table.take(idx),
        ),
        "add": (
            lambda: lanewise.scatter(table, idx, values, "add"),
            lambda: table.index_add_(0, idx, values) if place else xp.add.at(table, idx, values),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=["numpy", "torch", "cupy"])
    name = parser.parse_args().framework
    xp = importlib.import_module(name)
    wait = (
        (lambda: None)
        if name == "numpy"
        else xp.cuda.synchronize
        if name == "torch"
        else xp.cuda.runtime.deviceSynchronize
    )
    print(f"{name} {xp.__version__}: microseconds for lanewise and for {name}, and their ratio")
    for count, cells in CPU_SIZES if name == "numpy" else GPU_SIZES:
        print(f"2^{count} of 2^{cells}", end="")
        for operation, calls in pairs(xp, 2**count, 2**cells).items():
            ours, theirs = (median_seconds(call, wait) for call in calls)
            print(
                f"  {operation} {ours * 1e6:9.1f} {theirs * 1e6:9.1f} {theirs / ours:5.2f}x", end=""
            )
        print(flush=True)


if __name__ == "__main__":
    main()
