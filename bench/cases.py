"""What the benchmark times."""

from dataclasses import dataclass, replace

Operation = str  # gather, set, add, max or bincount


@dataclass(frozen=True)
class Case:
    operation: Operation
    count: int = 2**28
    cells: int = 2**28
    law: str = "uniform"
    dtype: str = "float32"
    index_dtype: str = "int32"
    width: int = 1
    planned: bool = False
    deterministic: bool = False

    def __str__(self) -> str:
        usual = Case(self.operation)
        words = [self.operation, size_name(self.count), "of", size_name(self.cells)]
        words += [self.law] * (self.law != usual.law)
        words += [self.dtype] * (self.dtype != usual.dtype)
        words += [f"{self.index_dtype} indices"] * (self.index_dtype != usual.index_dtype)
        words += [f"rows of {self.width}"] * (self.width > 1)
        words += ["planned"] * self.planned + ["deterministic"] * self.deterministic
        return " ".join(words)


def size_name(size: int) -> str:
    return (
        f"2^{size.bit_length() - 1}"
        if size & (size - 1) == 0
        else f"{size:.3g}".replace("e+0", "e")
    )


def both(case: Case) -> list[Case]:
    return [replace(case, operation="gather"), replace(case, operation="add")]


HEADLINE = both(Case(""))

TABLE = [
    *HEADLINE,
    *both(Case("", cells=2**26)),
    *both(Case("", cells=2**24)),
    *both(Case("", count=2**30, cells=2**30)),
    *both(Case("", count=300_000_007, cells=199_999_991)),
    *both(Case("", law="permutation")),
    *both(Case("", index_dtype="int64")),
    *both(Case("", planned=True)),
    Case("set"),
    Case("max"),
    Case("bincount"),
    Case("add", deterministic=True),
    *both(Case("", law="zipf")),
    *both(Case("", cells=2**8)),
    *both(Case("", cells=2**14)),
    Case("bincount", cells=2**8),
    *both(Case("", law="sorted")),
    *both(Case("", law="clustered")),
    *both(Case("", count=2**22)),
    *both(Case("", dtype="float64")),
    *both(Case("", dtype="float16")),
    Case("add", law="sorted", dtype="float16"),
    Case("add", cells=2**23, law="sorted", dtype="float16"),
    *both(Case("", count=2**22, cells=2**22, width=64)),
    Case("set", count=2**22, cells=2**22, width=64, law="permutation"),
    *both(Case("", count=2**26, cells=2**26, width=3)),
    *both(Case("", count=2**10, cells=2**20)),
    *both(Case("", count=2**16, cells=2**20)),
    *both(Case("", count=2**19, cells=2**28)),
]

# No size here is a power of two, and none was used for tuning.
MAP = [
    Case(operation, count, cells, law)
    for operation in ("gather", "add")
    for law in ("uniform", "zipf", "sorted", "clustered")
    for count in (1_100_000, 3_700_000, 11_000_000, 37_000_000, 110_000_000, 370_000_000)
    for cells in (
        1_000,
        50_000,
        700_000,
        5_000_000,
        12_000_000,
        50_000_000,
        230_000_000,
        700_000_000,
    )
]

SUITES = {"headline": HEADLINE, "table": TABLE, "map": MAP}
