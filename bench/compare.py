"""Times lanewise beside Thrust or CUB, a plain kernel, PyTorch and CuPy, in one process."""

import argparse
import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from cases import SUITES, Case
from library import Library
from peers import peers_of, torch_calls
from workload import Workload, make_workload

PEERS = ["Thrust", "plain", "PyTorch", "CuPy"]


def median_seconds(run: Callable[[], object]) -> float:
    """One call between two events, on an idle GPU, after a call that is not timed."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    run()
    while len(times) < 3 or (len(times) < 25 and sum(times) < 0.03):
        torch.cuda.synchronize()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(times)


def check_result(run: Callable[[], object], work: Workload) -> None:
    """Holds one call against PyTorch; sums against its sums in float64."""
    case = work.case
    wide = torch.float64 if case.operation == "add" else work.table.dtype
    reference = replace(
        work, table=work.table.to(wide, copy=True), data=work.data.to(wide, copy=True)
    )
    expected: Any = torch_calls(reference)[0]()
    run()
    got = work.data if case.operation == "gather" else work.table
    if case.operation == "add":
        additions = torch.bincount(work.indices).max().item()
        tolerance = min(torch.finfo(got.dtype).eps * (additions + 1), 0.05)
        right = torch.allclose(got.to(wide), expected, rtol=tolerance, atol=0)
    elif case.operation == "set":  # any duplicate may win
        arrived = (got[work.indices] == work.data).reshape(case.count, -1).all(dim=1)
        agreed = (got == expected).reshape(case.cells, -1).all(dim=1)
        agreed[work.indices[arrived]] = True
        right = agreed.all().item()
    else:
        right = torch.equal(got, expected)
    if not right:
        raise SystemExit(f"{case}: lanewise's result is wrong")


def measure(build: Path, library: Library, case: Case) -> dict[str, Any]:
    torch.cuda.empty_cache()  # or the other libraries may find no memory left
    work = make_workload(case)
    with library.call(work) as run:
        check_result(run, work)
        seconds = median_seconds(run)
    torch.use_deterministic_algorithms(case.deterministic)
    peers = {
        name: min(map(median_seconds, calls))
        for name, calls in peers_of(build, work).items()
        if calls
    }
    torch.use_deterministic_algorithms(False)
    return {
        **asdict(case),
        "seconds": seconds,
        "peer_seconds": peers,
        "ratio": min(peers.values()) / seconds,
        "workspace_bytes": library.workspace_bytes(work),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, default="table")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--json", type=Path, help="also save the results here")
    arguments = parser.parse_args()

    library = Library(arguments.build)
    print(torch.cuda.get_device_name())
    print("Milliseconds, the ratio to the fastest peer, and bytes of workspace for each index")
    print(f"{'':48}" + "".join(f"{name:>9}" for name in ["lanewise", *PEERS, "ratio", "bytes"]))
    results = []
    for case in SUITES[arguments.suite]:
        result = measure(arguments.build, library, case)
        results.append(result)
        times = [result["seconds"], *map(result["peer_seconds"].get, PEERS)]
        columns = "".join(f"{time * 1e3:9.3f}" if time else f"{'-':>9}" for time in times)
        each = result["workspace_bytes"] / case.count
        print(f"{case!s:48}{columns}{result['ratio']:8.2f}x{each:9.2f}", flush=True)
    if arguments.json:
        arguments.json.write_text(
            json.dumps({"device": torch.cuda.get_device_name(), "results": results})
        )


if __name__ == "__main__":
    main()
