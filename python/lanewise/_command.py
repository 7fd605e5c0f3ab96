"""The entry point that pip installs as `lanewise`."""

import os
import signal
import sys
from pathlib import Path

from ._nvrtc import find_in_wheels


def main() -> None:
    if nvrtc := find_in_wheels():
        os.environ.setdefault("LANEWISE_NVRTC", str(nvrtc))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(Path(__file__).parent / "bin" / "lanewise", ["lanewise", *sys.argv[1:]])
