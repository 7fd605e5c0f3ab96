import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pagerank(*options):
    return subprocess.check_output(
        [sys.executable, ROOT / "examples/pagerank.py", *options], text=True
    )


def test_on_a_random_graph():
    assert "20,000 edges: the ranks agree" in pagerank("--vertices=5000")


def test_on_a_real_graph():
    edges = ROOT.parent / "shared/data/indices/git_edges.csv"
    if not edges.exists():
        pytest.skip("../shared/data is absent")
    assert "37,700 vertices, 289,003 edges: the ranks agree" in pagerank("--edges", edges)
