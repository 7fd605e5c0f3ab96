"""Times each command from start to exit: cold, with empty kernel caches, and then warm.

python3 bench/commands.py build/lanewise [DEVICE]
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WITHOUT_A_DEVICE = [
    "--help",
    "cards",
    "explain a[2*x] --card h100",
    "explain a[y][x]+a[x][y] --threads 9000x7000 --card h100",
    "explain a[idx[x]] --indices edges.csv --column to",
    "explain a[idx[x]] --indices large.npy",
    "compare a100 h100",
    "report h100 h200 -o page.html",
]
ON_THE_DEVICE = [
    "probe --quick",
    "probe",
    "try a[3*x] --threads 1000",
    "try a[idx[x]]+=v --indices edges.csv --column to",
    "try b[x][y]=a[y][x] --threads 3000x5000",
    "try a[idx[x]] --indices large.npy",
    "try --matrix edges.csv",
    "try --matrix large.csv",
]
ON_A_PROGRAM = ["trace --save app.trace --force --", "tune --"]
FIRST_CALLS = {"take": "take(a, a)", "SparseMatrix": "SparseMatrix(a, a) @ a.astype('f')"}
FIRST_CALL = (
    "import {0}, time, lanewise; a = {0}.arange(999); a.astype('f'); start = time.perf_counter();"
    "lanewise.{1}; print(time.perf_counter() - start)"
)
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def write_inputs(folder: Path) -> None:
    generator = np.random.default_rng(7)
    np.save(folder / "large.npy", generator.integers(45_000_000, size=70_000_000, dtype="int32"))
    for name, scale in ("edges.csv", 1), ("large.csv", 10):
        edges = generator.integers(900_000 * scale, size=(2, 1_300_000 * scale)).tolist()
        (folder / name).write_text("from,to\n" + "".join(map("{},{}\n".format, *edges)))


def example_program(command: str, device: str, folder: Path) -> list[str]:
    if device == "cpu":
        return [str(Path(command).with_name("transpose_opencl")), str(EXAMPLES / "transpose.cl")]
    source = str(EXAMPLES / "transpose.cu")
    subprocess.check_call(["nvcc", "-lineinfo", "-arch=native", source, "-o", "app"], cwd=folder)
    return ["./app"]


def run(words: list[str], folder: Path, cache: str) -> tuple[float, str]:
    caches = {
        name: f"{cache}/{name}" for name in ("LANEWISE_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
    }
    start = time.perf_counter()
    output = subprocess.check_output(words, cwd=folder, env=os.environ | caches, text=True)
    return time.perf_counter() - start, output


def main() -> None:
    command, device = str(Path(sys.argv[1]).resolve()), [*sys.argv[2:], "gpu"][0]
    os.environ["PYTHONPATH"] = str(Path(command).with_name("python"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        program = example_program(command, device, folder)
        lines: dict[str, list[str]] = {line: [] for line in WITHOUT_A_DEVICE}
        lines |= dict.fromkeys(ON_A_PROGRAM, program) | {"trace --load app.trace": []}
        lines |= {line: [f"--device={device}"] for line in ON_THE_DEVICE}
        print("| seconds | cold | warm |\n|---|---|---|")
        for line, more in lines.items():
            words = [command, *shlex.split(line), *more]
            cache = tempfile.mkdtemp(dir=folder)
            cold, warm = (run(words, folder, cache)[0] for _ in range(2))
            print(f"| `{line}` | {cold:.3f} | {warm:.3f} |", flush=True)
        for title, call in FIRST_CALLS.items():
            module = "numpy" if device == "cpu" else "cupy"
            words = [sys.executable, "-c", FIRST_CALL.format(module, call)]
            cache = tempfile.mkdtemp(dir=folder)
            cold, warm = (float(run(words, folder, cache)[1]) for _ in range(2))
            print(f"| a process's first `{title}` | {cold:.3f} | {warm:.3f} |", flush=True)


if __name__ == "__main__":
    main()
