import os
import subprocess

import pytest

QUICKLY = ["--budget=0.5"]


@pytest.mark.parametrize("pattern", ["a[idx[x]]", "a[idx[x]] += v"])
def test_ranks_checked_candidates(lanewise, pattern):
    result = lanewise.json("try", pattern, "--indices=zipf", "--threads=70001", *QUICKLY)
    times = [candidate["seconds"] for candidate in result["candidates"]]
    assert times == sorted(times)
    assert {"global", "binned"} <= {candidate["path"] for candidate in result["candidates"]}
    for candidate in result["candidates"]:
        assert candidate["verified"]
        ratio = result["baseline"]["seconds"] / candidate["seconds"]
        assert candidate["speedup"] == pytest.approx(ratio, rel=1e-4)


def test_a_path_that_cannot_apply_is_listed_with_its_limit(lanewise):
    result = lanewise.json("try", "a[x*64]", "--threads=2^16", *QUICKLY)
    reasons = {way["path"]: way["reason"] for way in result["skipped"]}
    assert "16 MiB" in reasons["constant"]
    assert "constant" not in {candidate["path"] for candidate in result["candidates"]}


@pytest.mark.parametrize(
    "words",
    [
        ["dst[x][y] = src[y][x]", "--threads=300x200"],
        ["int[idx[x]] += v", "--indices=uniform", "--threads=50000"],
    ],
)
def test_the_emitted_opencl_program_builds_and_checks_itself(lanewise, tmp_path, words):
    source, program = tmp_path / "best.c", tmp_path / "best"
    lanewise.text("try", *words, "--device=cpu", "--emit", source, *QUICKLY)
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O2", source, "-o", program, "-lOpenCL", "-lm"], check=True)
    assert ", verified" in subprocess.check_output([program], text=True)


@pytest.mark.parametrize(
    "keys",
    [
        [],
        ["kernel=scatter"],
        ["kernel=gs", "pattern-gather=UNIFORM:8:1", "pattern-scatter=MS1:8:4:32"],
        ["kernel=multigather", "pattern-gather=3,1,0"],
        ["kernel=multiscatter", "pattern-scatter=7,0"],
    ],
)
def test_runs_each_spatter_kernel(lanewise, keys):
    settings = [f"--set={key}" for key in ["count=1000", *keys]]
    (entry,) = lanewise.json("try", "--spatter=UNIFORM:8:4:NR", *settings)["entries"]
    assert entry["accesses"] == 1000 * entry["length"]
    assert all(candidate["verified"] for candidate in entry["candidates"])
    assert entry["bytes_per_s"] > 0


@pytest.mark.parametrize(
    ("pattern", "length", "delta", "max_offset"),
    [
        ("UNIFORM:8:4:NR", 8, 32, 28),
        ("UNIFORM:8:4:3", 8, 3, 28),
        ("MS1:8:4:32", 8, 8, 38),
        ("LAPLACIAN:2:1:100", 5, 1, 200),
        ("0,5,11", 3, 8, 11),
    ],
)
def test_expands_spatter_pattern_strings(lanewise, pattern, length, delta, max_offset):
    (entry,) = lanewise.json("try", "--spatter", pattern, "--list")["entries"]
    assert (entry["length"], entry["delta"], entry["max_offset"]) == (length, delta, max_offset)
