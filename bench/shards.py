"""One rank's own work on a table with eight owners, beside the same exchange written in PyTorch.

python bench/shards.py

It needs one device. The other ranks are taken to have the same indices and shard as this one, so
what this rank sends to each is also what it receives. A copy on the device stands for each
transfer. Each case is timed twice: by the wall clock, with those copies and every wait, and as the
sum of its kernels, which is the rank's own work.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lanewise
import timing
import torch
from lanewise import _shard_groups as groups
from torch import Tensor

OWNERS = 8


class Mirror(groups.Group):
    rank, ranks = 0, OWNERS

    def connect(self, device: int, device_pointers: bool) -> int:
        self.device = device
        return groups.ON_STREAM if timing.ON_GPU else groups.THROUGH_HOST

    def all_gather(self, own: Any) -> list[Any]:
        return [own] * OWNERS

    def all_to_all(
        self, send: groups.Parcels, receive: groups.Parcels, item_bytes: int, stream: int
    ) -> None:
        if not timing.ON_GPU:
            groups.bytes_on_host(receive, item_bytes).copy_(groups.bytes_on_host(send, item_bytes))
            return
        size = sum(send[1]) * item_bytes
        with torch.cuda.stream(torch.cuda.ExternalStream(stream, self.device)):
            to, source = (
                groups.bytes_on_gpu(side[0], size, self.device) for side in (receive, send)
            )
            to.copy_(source)


def partition(idx: Tensor, length: int) -> tuple[Tensor, Tensor, Tensor]:
    """Sorting bytes takes one pass, and the sorted owners give the counts."""
    owners, order = (idx // length).to(torch.uint8).sort(stable=True)
    starts = torch.searchsorted(owners, torch.arange(OWNERS, dtype=torch.uint8, device=idx.device))
    return idx.index_select(0, order) % length, order, starts


def restore(rows: Tensor, order: Tensor) -> Tensor:
    return torch.empty_like(rows).index_copy_(0, order, rows)


def by_hand(compiles: bool, shard: Tensor, idx: Tensor, values: Tensor | None) -> Callable[[], Any]:
    split, put_back = (torch.compile(f) if compiles else f for f in (partition, restore))

    def run() -> Tensor:
        keys, order, starts = split(idx, len(shard))
        starts.tolist()  # an all-to-all needs its counts on the host
        if values is None:
            return put_back(shard.index_select(0, keys.clone()).clone(), order)
        return shard.index_add_(0, keys.clone(), values.index_select(0, order).clone())

    return run


def with_lanewise(table: Any, idx: Tensor, values: Tensor | None) -> Tensor:
    if values is None:
        return table.take(idx)
    table.scatter(idx, values)
    return table.shard


def run_case(name: str, law: str, count: int, length: int, width: int, given: Any) -> bool:
    bound, row = OWNERS * length, (width,) * (width > 1)
    idx = (timing.zipf(count, bound) if law == "Zipf" else torch.randint(bound, (count,))).int()
    shard = torch.rand(length, *row)
    values = torch.rand(count, *row) if name.startswith("add") else None
    table = lanewise.ShardedTable(shard.clone(), Mirror())
    ours = partial(with_lanewise, table, idx, values)
    is_right = timing.agree([ours()], [by_hand(False, shard, idx, values)()])
    modes = [False] if given.no_compile else [False, True]
    peers = [by_hand(mode, shard, idx, values) for mode in modes]
    found = [
        f"{table.last_call.bytes_sent / (4 * count * (1 + width) * (1 - 1 / OWNERS)):.0%} sent"
    ]
    for what, timer in ("whole", timing.wall_seconds), ("kernels", timing.kernel_seconds):
        own, theirs = timer(ours), min(map(timer, peers))
        found.append(
            f"{what} {own * 1e3:.2f} ms, PyTorch {theirs * 1e3:.2f} ms, {theirs / own:.2f}x"
        )
    print(f"{name}: {'; '.join(found)}{'' if is_right else ' WRONG'}", flush=True)
    return is_right


def all_cases(given: argparse.Namespace) -> Iterator[tuple[str, str, int, int, int]]:
    for law, count, length, width in [
        ("uniform", 1 << 27, 1 << 27, 1),
        ("uniform", 150_000_001, 90_000_007, 1),
        ("uniform", 4_000_000, 8_000_000, 64),
        ("Zipf", 4_000_000, 8_000_000, 64),
    ]:
        for call in "gather", "add":
            name = f"{call}, {count:.3g} {law} ids, shards of {length:.3g} rows of {width}"
            if timing.is_wanted(given, name):
                yield name, law, count >> given.shrink, length >> given.shrink, width


def main() -> None:
    parser = timing.parser_for(__doc__)
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    given = parser.parse_args()
    cases = list(all_cases(given))
    timing.begin()
    outcomes = [run_case(*case, given) for case in cases]
    raise SystemExit(0 if all(outcomes) else "a result was wrong")


if __name__ == "__main__":
    main()
