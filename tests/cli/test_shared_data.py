"""Real files that cannot be part of the project. These tests skip where they are absent."""

import csv

import pytest


def test_agrees_with_the_h100s_counters(lanewise, shared_data):
    assert lanewise.disagreements_with_counters(shared_data / "h100-counters.jsonl") == []


@pytest.mark.parametrize(
    ("name", "options", "count", "largest", "distinct"),
    [
        ("rajat01.mtx", [], 43250, 6832, 6833),
        ("bcspwr10.mtx", [], 21842, 5299, 5300),
        ("jagmesh7.mtx", [], 7450, 1137, 1138),
        ("git_edges.csv", ["--column=id_2"], 289003, 37699, 30195),
    ],
)
def test_serves_real_indices(lanewise, shared_data, name, options, count, largest, distinct):
    source = ["--indices", shared_data / "indices" / name, *options]
    explained = lanewise.json("explain", "a[idx[x]]", *source)
    assert explained["indices"] == {"count": count, "max": largest, "distinct": distinct}
    tried = lanewise.json("try", "a[idx[x]] += v", *source, "--budget=0.3")
    assert {candidate["verified"] for candidate in tried["candidates"]} == {True}


def test_spatters_suite_has_the_expected_sizes(lanewise, shared_data):
    keys = {"L": "length", "table_elems": "table_elements", "spatter_bytes": "bytes"}
    with (shared_data / "spatter/EXPECTED.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        suite = shared_data / "spatter" / row.pop("file")
        entry = lanewise.json("try", "--spatter", suite, "--list")["entries"][int(row["entry"])]
        assert {key: str(entry[keys.get(key, key)]) for key in row} == row
