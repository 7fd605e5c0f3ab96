"""Finds the NVRTC that PyTorch's and CuPy's wheels bring, which is on no loader path."""

import sys
from pathlib import Path


def find_in_wheels() -> Path | None:
    found = (
        file
        for folder in sys.path
        for file in Path(folder).glob("nvidia/*/lib/libnvrtc.so.*")
        if folder
    )
    return max(found, key=lambda file: file.name, default=None)
