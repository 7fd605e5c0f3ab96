"""Compares the winner of a default `lanewise try` with that of an exhaustive search."""

import argparse
import json
import shlex
import subprocess
import time
from typing import Any

PATTERNS = [
    "'a[x]' --threads 2^25",
    "'a[x*17]' --threads 2^22",
    "'a[rand(x) % 4096]' --threads 2^24",
    "'a[rand(x) % 100000000]' --threads 2^24",
    "'a[idx[x]]' --indices zipf --threads 2^23 --shape 2^24",
    "'a[idx[x]] += v' --indices uniform --threads 2^23 --shape 2^20",
    "'a[3*x] + a[3*x+1] + a[3*x+2]' --threads 2^23 --type double",
    "'a[x+k] * w[k]' --threads 2^22 --loop 16",
    "'a[x]' --threads 2^26 --type char",
    "'dst[x][y] = src[y][x]' --threads 4096x4096",
    "'a[y-1][x] + a[y+1][x] + a[y][x-1] + a[y][x+1]' --threads 4096x4096",
    "'a[(x+y)/2][(x-y+3000)/2]' --threads 3000x3000",
]


def run_try(command: str, arguments: str) -> tuple[list[dict[str, Any]], float]:
    start = time.monotonic()
    output = subprocess.check_output([command, "try", "--json", *shlex.split(arguments)])
    return json.loads(output)["candidates"], time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/lanewise")
    command = parser.parse_args().command
    print("default: seconds, candidates; exhaustive: the same; the winners' times as a ratio")
    for pattern in PATTERNS:
        staged, staged_seconds = run_try(command, pattern)
        # Here the budget only sets how long each candidate is timed for.
        every, every_seconds = run_try(command, pattern + " --exhaustive --budget 0.7")
        ratio = staged[0]["seconds"] / every[0]["seconds"]
        print(
            f"{staged_seconds:5.1f} {len(staged):4} {every_seconds:5.1f} {len(every):5}"
            f" {ratio:6.3f}  {pattern}: {staged[0]['path']}, {every[0]['path']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
